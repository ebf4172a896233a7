//! One `for` loop and its facts in; its `Model` out.
//!
//! What was computed before the loop is a symbol. An inner loop is a loop of the nest if it stands directly in the body,
//! has affine bounds and runs to its end. Any other is part of a statement.

use base::Db;
use hir::body::{Block, Exit, Loop, LoopKind, Node, Op, Storage, ValueId, VariableId, body, source_map};
use infer::{Context, infer};
use loops::{Access, Affine, Nest, Unknown};
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::{Guard, Model, Statement, Symbol, Touch};
use crate::budgets::DEEPEST_NEST;

impl<'a> Model<'a> {
    pub fn of(db: &'a dyn Db, context: &'a Context, root: &'a Loop) -> Self {
        let mut model = Self {
            db,
            context,
            body: body(db, &context.function),
            inference: infer(db, context),
            map: source_map(db, &context.function),
            root,
            nest: Nest::default(),
            statements: Vec::new(),
            arrays: vec![None],
            symbols: Vec::new(),
            fractional: FxHashSet::default(),
            affine: FxHashMap::default(),
            invariant: FxHashMap::default(),
            absorbed: FxHashSet::default(),
            unknowns: 0,
            counts_columns: false,
            has_unknown_step: false,
        };
        let header = model.counted(root).unwrap_or_else(|| model.over_columns());
        let mut tree = vec![model.filled(root, header, Vec::new(), 1)];
        if model.has_unknown_step {
            model.doubt_moving_accesses(&tree, &mut Vec::new());
        }
        model.number_arrays(&mut tree);
        model.nest.tree = tree;
        model.mark_scratch_arrays();
        model
    }

    fn name_of(&self, repeated: &Loop) -> &'a str {
        match repeated.kind {
            LoopKind::For { variable: Some(variable), .. } => &self.body.variable(variable).name,
            _ => "",
        }
    }

    /// The header of a loop over a range with affine ends and a constant step.
    fn counted(&mut self, repeated: &Loop) -> Option<loops::Loop> {
        let LoopKind::For { iterable, element, .. } = repeated.kind else { return None };
        let (start, step, limit) = self.range(iterable)?;
        let (start, limit) = (start?, limit?);
        // A step that is not known still gives different values, which is all that it takes to be parallel.
        let is_loose = step.is_none() && repeated.id == self.root.id && repeated.directive.is_none();
        let (mut header, value) = loops::Loop::counted(
            self.name_of(repeated),
            element.index(),
            &start,
            step.or(is_loose.then_some(1))?,
            &limit,
        );
        header.bounds.retain(|_| !is_loose);
        self.has_unknown_step |= is_loose;
        self.fractional.extend(
            (is_loose || !self.is_whole(&start) && step.is_some_and(|step| step.abs() == 1)).then_some(header.position),
        );
        self.affine.insert(element, Some(value));
        Some(header)
    }

    fn over_columns(&mut self) -> loops::Loop {
        let LoopKind::For { iterable, element, .. } = self.root.kind else { unreachable!("only `for` has a model") };
        self.counts_columns = true;
        self.symbols.push((Symbol::Columns, iterable));
        let columns = Unknown::Symbol(self.symbols.len() - 1).into();
        loops::Loop::counted(self.name_of(self.root), element.index(), &1.into(), 1, &columns).0
    }

    fn filled(
        &mut self,
        repeated: &'a Loop,
        mut header: loops::Loop,
        mut bindings: Vec<(VariableId, Affine)>,
        depth: usize,
    ) -> loops::Node {
        let is_private = |carried: &&hir::body::Carried| {
            !self.body.is_live(carried.header) && self.body.variable(carried.variable).storage == Storage::Local
        };
        header.private = repeated.carried.iter().filter(is_private).map(|carried| carried.variable.index()).collect();
        let inside = self.body.bound.iter().filter(|bound| (repeated.id..repeated.end).contains(&bound.from));
        header.private.extend(inside.map(|bound| bound.variable.index()));
        let is_whole_body = has_jumps(&repeated.body);
        let (nodes, mut first) = (&repeated.body.nodes, 0);
        for (position, node) in nodes.iter().enumerate().take(if is_whole_body { 1 } else { usize::MAX }) {
            let inner = match node {
                Node::Loop(inner) if !inner.may_leave_early && depth < DEEPEST_NEST => {
                    self.counted(inner).zip(Some(inner))
                }
                _ => None,
            };
            if let Some((counted, inner)) = inner {
                header.body.push(self.filled(inner, counted, bindings.clone(), depth + 1));
            } else if let Some(binding) = self.binding(node) {
                bindings.push(binding);
            } else if let Some(inside) = self.ends_statement(node, nodes.get(position + 1)).filter(|_| !is_whole_body) {
                let mut touches = Vec::new();
                self.touches(&nodes[first..=position], &Guard::none(), &mut touches);
                header.body.push(self.statement(touches, (repeated.id, Some(inside)), &bindings));
            } else {
                continue;
            }
            first = position + 1;
        }
        if is_whole_body {
            let mut touches = Vec::new();
            self.touches(&nodes[first..], &Guard::none().uncertain(), &mut touches);
            touches.extend(repeated.may_leave_early.then(|| Touch::early_exit(repeated.id)));
            header.body.push(self.statement(touches, (repeated.id, None), &bindings));
        }
        loops::Node::Loop(header)
    }

    /// An assignment of an affine value to a variable that the nest sets in no other way, and reads only from there.
    fn binding(&mut self, node: &Node) -> Option<(VariableId, Affine)> {
        let &Node::Value(assignment) = node else { return None };
        let Op::Assign { variable, value, shown: false } = *self.body.op(assignment) else { return None };
        let affine = self.affine(value).filter(|_| self.body.variable(variable).storage == Storage::Local)?;
        let is_plain = |op: &Op| match *op {
            Op::Read(read, state) if read == variable => matches!(self.body.op(state), Op::Assign { .. }),
            Op::Store { base, .. } => self.body.variable_of(base) != Some(variable),
            Op::Assign { variable: assigned, value: other, .. } if assigned == variable => {
                other == value || [value, other].iter().all(|&it| *self.body.op(it) == Op::Element)
            }
            _ => true,
        };
        let is_binding = self.body.ops[self.root.id.index()..self.root.end.index()].iter().all(is_plain);
        is_binding.then_some((variable, affine))
    }

    /// A value inside the statement, if `node` is the last of one.
    fn ends_statement(&self, node: &Node, next: Option<&Node>) -> Option<ValueId> {
        let continues = matches!(next, Some(&Node::Value(next)) if matches!(self.body.op(next), Op::Output { .. }));
        match node {
            Node::Value(value) => match self.body.op(*value) {
                Op::Assign { .. } if !continues => Some(*value),
                Op::Discard { .. } | Op::Opaque(..) => Some(*value),
                Op::Call(call) if call.outputs == 0 && next.is_none() => Some(*value),
                _ => None,
            },
            Node::If(branch) => Some(branch.condition),
            Node::Loop(inner) => Some(inner.id),
            Node::Try(guarded) => Some(guarded.id),
            Node::ShortCircuit(_) => None,
        }
    }

    fn statement(
        &mut self,
        touches: Vec<Touch>,
        place: (ValueId, Option<ValueId>),
        bindings: &[(VariableId, Affine)],
    ) -> loops::Node {
        self.statements.push(Statement { touches, place, bindings: bindings.to_vec() });
        loops::Node::Statement(self.statements.len() - 1)
    }

    /// The model of a root with an unknown step visits every number, so what meets there may never meet with the true step. `moving` holds
    /// the root's position, and those of the loops around here whose bounds follow it.
    fn doubt_moving_accesses(&mut self, nodes: &[loops::Node], moving: &mut Vec<Unknown>) {
        for node in nodes {
            let moves = |affine: &Affine| affine.terms().any(|(unknown, _)| moving.contains(&unknown));
            match node {
                loops::Node::Loop(header) => {
                    let follows = moving.is_empty() || header.bounds.iter().any(moves);
                    moving.extend(follows.then_some(header.position));
                    self.doubt_moving_accesses(&header.body, moving);
                }
                loops::Node::Statement(number) => {
                    for Touch { access, .. } in &mut self.statements[*number].touches {
                        access.is_certain &= !access.subscripts.iter().flatten().chain(&access.guards).any(moves);
                    }
                }
            }
        }
    }

    /// A struct that is only ever used by its fields is one array for each of them.
    fn number_arrays(&mut self, tree: &mut [loops::Node]) {
        let touches = self.statements.iter().flat_map(|statement| &statement.touches);
        let whole: FxHashSet<_> = touches.filter(|it| it.field.is_none()).filter_map(|it| it.variable).collect();
        for statement in &self.statements {
            let access = |touch: &Touch| {
                let is_merged = touch.field.is_some() && touch.variable.is_some_and(|it| whole.contains(&it));
                let key = touch.variable.map(|variable| (variable, touch.field.clone().filter(|_| !is_merged)));
                let array = loops::numbered(&mut self.arrays, key);
                let mut access = Access { array, ..touch.access.clone() };
                access.subscripts.retain(|_| !is_merged);
                access.is_certain &= !is_merged;
                access
            };
            self.nest.statements.push(statement.touches.iter().map(access).collect());
        }
        self.renumber_private(tree);
    }

    fn renumber_private(&self, nodes: &mut [loops::Node]) {
        for node in nodes {
            let loops::Node::Loop(header) = node else { continue };
            let is_private =
                |array: &usize| self.arrays[*array].as_ref().is_some_and(|it| header.private.contains(&it.0.index()));
            header.private = (0..self.arrays.len()).filter(is_private).collect();
            self.renumber_private(&mut header.body);
        }
    }
}

/// Whether an iteration may end before the end of `block`.
fn has_jumps(block: &Block) -> bool {
    let jumps = |node: &Node| match node {
        Node::If(branch) => base::with_stack(|| has_jumps(&branch.then) || has_jumps(&branch.otherwise)),
        Node::Try(guarded) => has_jumps(&guarded.body) || has_jumps(&guarded.handler),
        Node::Loop(inner) => returns(&inner.body),
        _ => false,
    };
    !matches!(block.exit, Exit::Next(_)) || block.nodes.iter().any(jumps)
}

fn returns(block: &Block) -> bool {
    let holds_return = |node: &Node| match node {
        Node::If(branch) => returns(&branch.then) || returns(&branch.otherwise),
        Node::Try(guarded) => returns(&guarded.body) || returns(&guarded.handler),
        Node::Loop(inner) => returns(&inner.body),
        _ => false,
    };
    matches!(block.exit, Exit::Return(_)) || base::with_stack(|| block.nodes.iter().any(holds_return))
}
