//! Which variables point into which object's blocks, and from which block's start each address is computed.

use rustc_hash::{FxHashMap, FxHashSet};
use scode::{Binary, Expr, ObjectId, Operand, Program, Stmt, StmtKind, TableId, Var, walk};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    /// Only 0 so far, which may be a number or a pointer to nothing.
    #[default]
    Zero,
    Number,
    Pointer(Pointer),
    /// Made from pointers in some other way.
    Untraced,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Pointer {
    pub object: ObjectId,
    /// It may point past the start of its block.
    pub is_inside: bool,
    /// The block, if it is always this table.
    pub table: Option<TableId>,
}

impl Kind {
    fn join(self, other: Kind) -> Kind {
        match (self, other) {
            (Kind::Zero, kind) | (kind, Kind::Zero) => kind,
            (Kind::Pointer(one), Kind::Pointer(other)) if one.object == other.object => Kind::Pointer(Pointer {
                object: one.object,
                is_inside: one.is_inside || other.is_inside,
                table: one.table.filter(|_| one.table == other.table),
            }),
            (Kind::Number, Kind::Number) => Kind::Number,
            _ => Kind::Untraced,
        }
    }

    fn is_plain(self) -> bool {
        matches!(self, Kind::Zero | Kind::Number)
    }

    fn plus(self, other: Kind) -> Kind {
        match (self, other) {
            (Kind::Pointer(it), rest) | (rest, Kind::Pointer(it)) if rest.is_plain() => {
                Kind::Pointer(Pointer { is_inside: true, ..it })
            }
            (Kind::Number, Kind::Number) => Kind::Number,
            _ if self.is_plain() && other.is_plain() => Kind::Zero,
            _ => Kind::Untraced,
        }
    }

    /// Only the start of a block is followed into a call or out of one.
    fn passed(self) -> Kind {
        if matches!(self, Kind::Pointer(it) if it.is_inside) { Kind::Untraced } else { self }
    }
}

pub struct Pointers<'a> {
    program: &'a Program,
    /// By function and then by variable.
    kinds: Vec<Vec<Kind>>,
}

/// Where the block of an access in some statement comes from.
#[derive(Clone, Copy, PartialEq)]
pub enum Root {
    /// This operand points into it before the statement.
    Before(Operand),
    /// The statement makes it.
    Made,
}

impl<'a> Pointers<'a> {
    pub fn new(program: &'a Program) -> Pointers<'a> {
        let zeros = |count: usize| vec![Kind::Zero; count];
        let kinds = program.functions.iter().map(|function| zeros(function.variables.len())).collect();
        let mut results: Vec<_> = program.functions.iter().map(|function| zeros(function.results.len())).collect();
        let (mut pointers, mut has_changed) = (Pointers { program, kinds }, true);
        while std::mem::take(&mut has_changed) {
            for (number, function) in program.functions.iter().enumerate() {
                walk(&function.body, &mut |stmt| {
                    let mut admit = |known: &mut Kind, kind: Kind| {
                        has_changed |= known.join(kind) != *known;
                        *known = known.join(kind);
                    };
                    if let StmtKind::Return(values) = &stmt.kind {
                        let kinds = values.iter().map(|&value| pointers.kind(number, value).passed());
                        results[number].iter_mut().zip(kinds).for_each(|(known, kind)| admit(known, kind));
                    }
                    for (function, var, kind) in pointers.written_by(number, stmt, &results) {
                        admit(&mut pointers.kinds[function][var.index()], kind);
                    }
                });
            }
        }
        pointers
    }

    fn written_by(&self, function: usize, stmt: &Stmt, results: &[Vec<Kind>]) -> Vec<(usize, Var, Kind)> {
        let kind = |operand: Operand| self.kind(function, operand);
        let own = |var: Var, kind: Kind| (function, var, kind);
        match &stmt.kind {
            &StmtKind::Assign(var, expr) => vec![own(var, self.of_expr(function, expr))],
            &StmtKind::Allocate { target, object, .. } => {
                vec![own(target, Kind::Pointer(Pointer { object, is_inside: false, table: None }))]
            }
            StmtKind::For(counted) => {
                counted.inductions.iter().map(|each| own(each.var, kind(each.start).plus(kind(each.step)))).collect()
            }
            StmtKind::Call { function: callee, arguments, results: targets } => {
                let parameters = self.program.function(*callee).parameters.iter().zip(arguments);
                let passed = parameters.map(|(&var, &argument)| (callee.index(), var, kind(argument).passed()));
                passed.chain(targets.iter().zip(&results[callee.index()]).map(|(&var, &it)| own(var, it))).collect()
            }
            StmtKind::Service { result, .. } => Vec::from_iter(result.map(|var| own(var, Kind::Number))),
            _ => Vec::new(),
        }
    }

    fn of_expr(&self, function: usize, expr: Expr) -> Kind {
        let kind = |operand: Operand| self.kind(function, operand);
        match expr {
            Expr::Copy(only) => kind(only),
            Expr::Select(_, yes, no) => kind(yes).join(kind(no)),
            Expr::Binary(operator, left, right) => match operator.unchecked() {
                Binary::Add => kind(left).plus(kind(right)),
                Binary::Sub if kind(right).is_plain() => kind(left).plus(kind(right)),
                _ if kind(left).is_plain() && kind(right).is_plain() => Kind::Number,
                _ => Kind::Untraced,
            },
            _ => Kind::Number,
        }
    }

    fn kind(&self, function: usize, operand: Operand) -> Kind {
        match operand {
            Operand::Var(var) => self.kinds[function][var.index()],
            Operand::Int(0) => Kind::Zero,
            Operand::Table(id) => Kind::Pointer(Pointer {
                object: self.program.tables[id.index()].object,
                is_inside: false,
                table: Some(id),
            }),
            _ => Kind::Number,
        }
    }

    pub fn pointer(&self, function: usize, operand: Operand) -> Option<Pointer> {
        if let Kind::Pointer(pointer) = self.kind(function, operand) { Some(pointer) } else { None }
    }

    /// By object: whether the block of each access to it can be told, in the functions that are `reached`.
    pub fn traceable(&self, reached: &[bool]) -> Vec<bool> {
        let mut traceable = vec![true; self.program.objects.len()];
        for (number, function) in self.program.functions.iter().enumerate().filter(|it| reached[it.0]) {
            walk(&function.body, &mut |stmt| {
                if let Some(address) = stmt.kind.accessed() {
                    let pointer = self.pointer(number, address.base);
                    traceable[address.object.index()] &= pointer.is_some_and(|it| it.object == address.object);
                }
            });
        }
        traceable
    }

    /// For each pointer that is written once, before any read, from a pointer of the same kind: that one.
    pub fn parents(&self, function: usize) -> FxHashMap<Var, Operand> {
        let own = &self.program.functions[function];
        let (mut writes, unwritten) = (FxHashMap::<Var, Vec<&Stmt>>::default(), super::scalars::inputs(&own.body));
        walk(&own.body, &mut |stmt| stmt.each_written(&mut |var| writes.entry(var).or_default().push(stmt)));
        let is_settled = |var: Var| {
            writes
                .get(&var)
                .is_none_or(|all| all.len() == 1 && !unwritten.contains(&var) && !own.parameters.contains(&var))
        };
        let parent = |(&var, all): (&Var, &Vec<&Stmt>)| match self.sources(function, all[0], var)?[..] {
            [only] if is_settled(var) && only.as_var().is_none_or(is_settled) && !is_choice(all[0]) => {
                Some((var, only))
            }
            _ => None,
        };
        writes.iter().filter_map(parent).collect()
    }

    /// The operands from which `stmt` computes the pointer `var`, or `None` if it makes a block for it.
    pub fn sources(&self, function: usize, stmt: &Stmt, var: Var) -> Option<Vec<Operand>> {
        let mut operands = match &stmt.kind {
            StmtKind::Assign(_, Expr::Copy(only)) => vec![*only],
            StmtKind::Assign(_, Expr::Binary(_, one, other) | Expr::Select(_, one, other)) => vec![*one, *other],
            StmtKind::For(counted) => counted.inductions.iter().filter(|it| it.var == var).map(|it| it.start).collect(),
            _ => return None,
        };
        operands.retain(|&operand| self.pointer(function, operand).is_some());
        Some(operands)
    }
}

fn is_choice(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Assign(_, Expr::Select(..)))
}

/// Follows the pointers of one statement back to its start.
pub struct Roots<'a> {
    pointers: &'a Pointers<'a>,
    function: usize,
    writes: FxHashMap<Var, Vec<&'a Stmt>>,
    /// The variables that it may read before it writes them.
    inputs: FxHashSet<Var>,
}

impl<'a> Roots<'a> {
    pub fn new(pointers: &'a Pointers<'a>, function: usize, stmt: &'a Stmt) -> Roots<'a> {
        let (alone, mut writes) = (std::slice::from_ref(stmt), FxHashMap::<Var, Vec<&Stmt>>::default());
        walk(alone, &mut |inner| inner.each_written(&mut |var| writes.entry(var).or_default().push(inner)));
        Roots { pointers, function, writes, inputs: super::scalars::inputs(alone) }
    }

    /// `None` if it may be one of several blocks.
    pub fn of(&self, base: Operand) -> Option<Root> {
        let (mut pending, mut seen, mut root) = (vec![base], FxHashSet::default(), None);
        while let Some(operand) = pending.pop() {
            let table = self.pointers.pointer(self.function, operand)?.table.map(Operand::Table);
            let writes =
                operand.as_var().filter(|_| table.is_none()).and_then(|var| Some((var, self.writes.get(&var)?)));
            let mut found = Vec::new();
            if writes.is_none_or(|(var, _)| self.inputs.contains(&var)) {
                found.push(Root::Before(table.unwrap_or(operand)));
            }
            for (var, stmt) in writes.iter().flat_map(|&(var, all)| all.iter().map(move |stmt| (var, stmt))) {
                match self.pointers.sources(self.function, stmt, var) {
                    Some(sources) => pending.extend(sources.into_iter().filter(|&source| seen.insert(source))),
                    None => found.push(Root::Made),
                }
            }
            found.into_iter().all(|found| *root.get_or_insert(found) == found).then_some(())?;
        }
        root
    }
}
