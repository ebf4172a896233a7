//! What a statement reads, writes and contains. The methods on one statement do not enter its blocks.

use rustc_hash::FxHashSet;

use crate::model::*;

/// Calls `visit` on every statement of `block` at any depth, parents first.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks() {
            walk(inner, visit);
        }
    }
}

pub fn walk_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        for inner in stmt.blocks_mut() {
            walk_mut(inner, visit);
        }
    }
}

/// Lists the operands by value and by mutable reference from one description of where they are.
macro_rules! operands {
    ($name:ident, $operand:ty, $iter:ident, $($mutable:tt)?) => {
        impl Address {
            pub fn $name(&$($mutable)? self, visit: &mut impl FnMut($operand)) {
                visit(&$($mutable)? self.base);
                for Axis { at, size } in self.subscripts.leading.$iter().flatten() {
                    visit(at);
                    visit(size);
                }
                visit(&$($mutable)? self.subscripts.last);
            }
        }

        impl Expr {
            pub fn $name(&$($mutable)? self, visit: &mut impl FnMut($operand)) {
                match self {
                    Expr::Copy(operand) | Expr::Unary(_, operand) => visit(operand),
                    Expr::Binary(_, left, right) | Expr::Test(Condition { left, right, .. }) => {
                        [left, right].into_iter().for_each(visit)
                    }
                    Expr::Select(Condition { left, right, .. }, yes, no) => {
                        [left, right, yes, no].into_iter().for_each(visit)
                    }
                    Expr::Math(_, first, second) => std::iter::once(first).chain(second).for_each(visit),
                    Expr::Load(address) => address.$name(visit),
                }
            }
        }

        impl Stmt {
            pub fn $name(&$($mutable)? self, visit: &mut impl FnMut($operand)) {
                match &$($mutable)? self.kind {
                    StmtKind::Assign(_, expr) => expr.$name(visit),
                    StmtKind::Store(address, value) => {
                        address.$name(visit);
                        visit(value);
                    }
                    StmtKind::Allocate { words: operand, .. } | StmtKind::Free { pointer: operand, .. } => visit(operand),
                    StmtKind::Check { holds: Condition { left, right, .. }, .. }
                    | StmtKind::If { condition: Condition { left, right, .. }, .. } => {
                        [left, right].into_iter().for_each(visit)
                    }
                    StmtKind::Service { argument, .. } => argument.$iter().for_each(visit),
                    StmtKind::Call { arguments: operands, .. } | StmtKind::Return(operands) => {
                        operands.$iter().for_each(visit)
                    }
                    StmtKind::For(For { trips, inductions, .. }) => {
                        visit(trips);
                        for Induction { start, step, .. } in inductions {
                            visit(start);
                            visit(step);
                        }
                    }
                    StmtKind::Loop(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Transfer { .. } => {}
                }
            }
        }
    };
}

operands!(each_operand, &Operand, iter,);
operands!(each_operand_mut, &mut Operand, iter_mut, mut);

impl Address {
    /// Whether it may be another word once `variables` have changed.
    pub fn depends_on(&self, variables: &FxHashSet<Var>) -> bool {
        let mut depends = false;
        self.each_operand(&mut |operand| depends |= operand.as_var().is_some_and(|var| variables.contains(&var)));
        depends
    }
}

impl StmtKind {
    /// The address of a load or store.
    pub fn accessed(&self) -> Option<&Address> {
        match self {
            StmtKind::Assign(_, Expr::Load(address)) | StmtKind::Store(address, _) => Some(address),
            _ => None,
        }
    }

    pub fn accessed_object(&self) -> Option<ObjectId> {
        self.accessed().map(|address| address.object)
    }
}

impl Stmt {
    /// Visits the variables that the statement reads.
    pub fn each_read(&self, visit: &mut impl FnMut(Var)) {
        self.each_operand(&mut |operand| operand.as_var().into_iter().for_each(&mut *visit));
    }

    /// Visits the variables that the statement assigns, a loop's inductions among them.
    pub fn each_written(&self, visit: &mut impl FnMut(Var)) {
        match &self.kind {
            StmtKind::Assign(target, _)
            | StmtKind::Allocate { target, .. }
            | StmtKind::Service { result: Some(target), .. } => visit(*target),
            StmtKind::Call { results, .. } => results.iter().copied().for_each(visit),
            StmtKind::For(counted) => counted.inductions.iter().for_each(|induction| visit(induction.var)),
            _ => {}
        }
    }

    pub fn each_written_mut(&mut self, visit: &mut impl FnMut(&mut Var)) {
        match &mut self.kind {
            StmtKind::Assign(target, _)
            | StmtKind::Allocate { target, .. }
            | StmtKind::Service { result: Some(target), .. } => visit(target),
            StmtKind::Call { results, .. } => results.iter_mut().for_each(visit),
            StmtKind::For(counted) => counted.inductions.iter_mut().for_each(|induction| visit(&mut induction.var)),
            _ => {}
        }
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        let blocks = match &self.kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::For(For { body, .. }) | StmtKind::Loop(body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }

    pub fn blocks_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let blocks = match &mut self.kind {
            StmtKind::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            StmtKind::For(For { body, .. }) | StmtKind::Loop(body) => [Some(body), None],
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

/// The variables that are assigned at any depth.
pub fn written_in(block: &[Stmt]) -> FxHashSet<Var> {
    let mut written = FxHashSet::default();
    walk(block, &mut |stmt| stmt.each_written(&mut |var| _ = written.insert(var)));
    written
}

/// Whether `block` holds `jump` (`Break` or `Continue`) for the loop that directly encloses it.
pub fn jumps(block: &[Stmt], jump: &StmtKind) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => jumps(then, jump) || jumps(otherwise, jump),
        other => other == jump,
    })
}

/// Whether `block` holds either jump for the loop that directly encloses it.
pub fn has_jump(block: &[Stmt]) -> bool {
    jumps(block, &StmtKind::Break) || jumps(block, &StmtKind::Continue)
}

/// Whether any statement at any depth passes `test`.
pub fn any(block: &[Stmt], test: &impl Fn(&StmtKind) -> bool) -> bool {
    block.iter().any(|stmt| test(&stmt.kind) || stmt.blocks().any(|inner| any(inner, test)))
}

impl Expr {
    /// The operator with which it folds a value into `total`.
    pub fn folding(self, total: Var) -> Option<Binary> {
        use Binary::*;
        let Expr::Binary(operator, left, right) = self else { return None };
        match operator {
            Sub if left == total.into() => Some(Add),
            CheckedSub if left == total.into() => Some(CheckedAdd),
            Add | CheckedAdd | Mul | CheckedMul | Min | Max | And | Or if [left, right].contains(&total.into()) => {
                Some(operator)
            }
            _ => None,
        }
    }
}

impl Stmt {
    /// The operator with which it folds a value into its target.
    pub fn folding(&self) -> Option<Binary> {
        if let StmtKind::Assign(target, expr) = self.kind { expr.folding(target) } else { None }
    }
}

impl For {
    /// Its header alone, with no notes.
    pub fn without_body(&self) -> For {
        let For { trips, inductions, parallel, .. } = self;
        For {
            trips: *trips,
            inductions: inductions.clone(),
            body: Block::new(),
            parallel: parallel.clone(),
            notes: Notes::default(),
        }
    }

    /// A serial loop has none.
    pub fn reductions(&self) -> &[Reduction] {
        self.parallel.as_ref().map_or(&[][..], |parallel| &parallel.reductions)
    }

    /// Whether nothing but a fault leaves the loop early.
    pub fn runs_to_its_end(&self) -> bool {
        !any(&self.body, &|kind| matches!(kind, StmtKind::Return(_))) && !jumps(&self.body, &StmtKind::Break)
    }

    /// Whether the body is free of the statements that [`Parallel`] rules out.
    pub fn may_reorder(&self) -> bool {
        use StmtKind::*;
        let is_ordered = |kind: &StmtKind| {
            matches!(kind, Allocate { .. } | Free { .. } | Service { .. } | Call { .. } | Return(_) | Transfer { .. })
        };
        !any(&self.body, &is_ordered) && !jumps(&self.body, &Break)
    }
}

impl Program {
    /// By function: the positions of those that it calls.
    pub fn callees(&self) -> Vec<Vec<usize>> {
        let called_by = |function: &Function| {
            let mut called = Vec::new();
            walk(&function.body, &mut |stmt| {
                if let StmtKind::Call { function, .. } = stmt.kind {
                    called.push(function.index());
                }
            });
            called
        };
        self.functions.iter().map(called_by).collect()
    }

    /// Whether the function at this position may come to call itself.
    pub fn is_recursive(&self, index: usize) -> bool {
        let (mut reached, mut waiting) = (FxHashSet::default(), vec![index]);
        while let Some(caller) = waiting.pop() {
            walk(&self.functions[caller].body, &mut |stmt| {
                if let StmtKind::Call { function, .. } = stmt.kind
                    && reached.insert(function.index())
                {
                    waiting.push(function.index());
                }
            });
        }
        reached.contains(&index)
    }
}
