//! Where each value comes from, and which states of a variable are ever looked at.

use rustc_hash::FxHashSet;

use super::{Block, Body, Carried, Exit, LoopKind, Node, Op, Selector, ValueId};

impl Body {
    /// The values that `value` is made from: an operation's operands, or all that a merge may take.
    pub fn sources(&self, value: ValueId) -> Vec<ValueId> {
        let selected = |selector: &Selector| selector.operands().to_vec();
        match self.op(value) {
            Op::Merge(_) | Op::Element => self.merged(value).collect(),
            &Op::Read(_, only) | &Op::IsSet(only) | &Op::Validated(only, _) | &Op::Unary(_, only) => vec![only],
            &Op::Assign { value, .. }
            | &Op::Discard { value, .. }
            | &Op::Output { of: value, .. }
            | &Op::End { base: value, .. } => vec![value],
            &Op::Binary(_, left, right)
            | &Op::ShortCircuit { left, right, .. }
            | &Op::Matches { subject: left, case: right } => vec![left, right],
            &Op::Range { start, step, limit } => [start, limit].into_iter().chain(step).collect(),
            Op::Matrix(rows) | Op::Cell(rows) => rows.concat(),
            Op::Table(table) => table.names.clone(),
            Op::Lambda { captures: operands, .. } | Op::Opaque(_, operands) => operands.clone(),
            Op::Call(call) => call.arguments.clone(),
            Op::Generator(it) => it.shape.into_iter().chain([it.lower, it.upper]).collect(),
            Op::Index { base, selector, .. } => [*base].into_iter().chain(selected(selector)).collect(),
            Op::Store { base, path, value } => {
                [*base].into_iter().chain(path.iter().flat_map(selected)).chain(*value).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The conditions that must all hold for `condition` to.
    pub fn conjuncts(&self, condition: ValueId) -> Vec<ValueId> {
        let (mut pending, mut found) = (vec![condition], Vec::new());
        while let Some(value) = pending.pop() {
            match *self.op(value) {
                Op::ShortCircuit { is_and: true, left, right, .. } => pending.extend([right, left]),
                _ => found.push(value),
            }
        }
        found
    }

    /// The state of `s`, if `value` is `s.x` or `s.x.y`.
    pub fn struct_read_by(&self, value: ValueId) -> Option<ValueId> {
        let field_of = |&value: &ValueId| match *self.op(value) {
            Op::Index { base, selector: Selector::Field(_) | Selector::DynamicField(_), .. } => Some(base),
            _ => None,
        };
        let root = std::iter::successors(field_of(&value), field_of).last()?;
        if let Op::Read(_, state) = *self.op(root) { Some(state) } else { None }
    }

    /// The states with a field that is used where only one value fits, which a struct array would not give.
    pub fn single_structs(&self) -> FxHashSet<ValueId> {
        let single_operands = |op: &Op| match *op {
            Op::Unary(_, only) | Op::Index { base: only, .. } => [Some(only), None],
            Op::Binary(_, left, right) | Op::ShortCircuit { left, right, .. } => [Some(left), Some(right)],
            Op::Call(ref call) if call.name == "isempty" => [call.arguments.first().copied(), None],
            _ => [None, None],
        };
        self.ops.iter().flat_map(single_operands).flatten().filter_map(|operand| self.struct_read_by(operand)).collect()
    }

    fn merged(&self, value: ValueId) -> impl Iterator<Item = ValueId> {
        let first = self.merged.partition_point(|&(merge, _)| merge < value);
        self.merged[first..].iter().take_while(move |&&(merge, _)| merge == value).map(|&(_, source)| source)
    }

    /// Finds the merges' sources, and each value that a read, an indexed assignment or an output may see.
    pub(super) fn trace(&mut self) {
        let mut flow = Flow { sources: Vec::new(), pending: Vec::new() };
        flow.block(&self.block, &[], (&[], false));
        flow.sources.sort_unstable();
        self.merged = flow.sources;
        flow.pending.extend(self.ops.iter().filter_map(|op| match *op {
            Op::Read(_, state) | Op::IsSet(state) | Op::Validated(state, _) | Op::Store { base: state, .. } => {
                Some(state)
            }
            _ => None,
        }));
        self.live = vec![false; self.ops.len()];
        while let Some(value) = flow.pending.pop() {
            if !std::mem::replace(&mut self.live[value.index()], true) {
                flow.pending.extend(self.merged(value));
            }
        }
    }
}

struct Flow {
    /// Each merge, with a value that it may take.
    sources: Vec<(ValueId, ValueId)>,
    pending: Vec<ValueId>,
}

/// The innermost loop's variables, and whether it can end straight after an iteration, with no test between.
type Enclosing<'a> = (&'a [Carried], bool);

impl Flow {
    fn block(&mut self, block: &Block, merges: &[ValueId], enclosing: Enclosing<'_>) {
        for node in &block.nodes {
            base::with_stack(|| self.node(node, enclosing));
        }
        let (carried, ends_after_iteration) = enclosing;
        let afters = carried.iter().map(|carried| carried.after);
        match &block.exit {
            Exit::Next(values) if !merges.is_empty() => self.pass(merges.iter().copied(), values),
            Exit::Next(values) | Exit::Continue(values) => {
                self.pass(carried.iter().map(|carried| carried.header), values);
                self.pass(afters.filter(|_| ends_after_iteration), values);
            }
            Exit::Break(values) => self.pass(afters, values),
            Exit::Return(values) => self.pending.extend(values),
            Exit::Unreachable => {}
        }
    }

    fn node(&mut self, node: &Node, enclosing: Enclosing<'_>) {
        match node {
            Node::Value(_) | Node::ShortCircuit(_) => {}
            Node::If(branch) => {
                self.block(&branch.then, &branch.merges, enclosing);
                self.block(&branch.otherwise, &branch.merges, enclosing);
            }
            Node::Try(guarded) => {
                self.block(&guarded.body, &guarded.merges, enclosing);
                self.block(&guarded.handler, &guarded.merges, enclosing);
                for (merge, candidates) in &guarded.interrupted {
                    self.pass(std::iter::repeat(*merge), candidates);
                }
            }
            Node::Loop(repeated) => {
                let is_for = matches!(repeated.kind, LoopKind::For { .. });
                if let LoopKind::For { iterable, element, .. } = repeated.kind {
                    self.sources.push((element, iterable));
                }
                for carried in &repeated.carried {
                    self.sources.push((carried.header, carried.before));
                    self.sources.push((carried.after, if is_for { carried.before } else { carried.header }));
                }
                self.block(&repeated.body, &[], (&repeated.carried, is_for));
            }
        }
    }

    fn pass(&mut self, merges: impl Iterator<Item = ValueId>, values: &[ValueId]) {
        self.sources.extend(merges.zip(values.iter().copied()));
    }
}
