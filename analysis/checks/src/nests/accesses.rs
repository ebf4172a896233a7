//! What a statement reads and writes of the variables that the nest assigns, and under which conditions.

use facts::{Class, Classes};
use hir::body::{BinaryOp, LoopKind, Node, Op, Selector, ValueId, VariableId};
use loops::{Access, Affine, Effect};

use super::model::{Guard, Model, Outside, Touch};

const SIZE_QUERIES: [&str; 5] = ["size", "numel", "length", "ndims", "isempty"];

impl Model<'_> {
    /// Goes backwards, so that an expression is met before the operands that it accounts for.
    pub fn touches(&mut self, nodes: &[Node], guard: &Guard, out: &mut Vec<Touch>) {
        for node in nodes.iter().rev() {
            base::with_stack(|| match node {
                Node::Value(value) => self.operation(*value, guard, out),
                Node::ShortCircuit(circuit) => self.touches(&circuit.right_side.nodes, &guard.clone().uncertain(), out),
                Node::If(branch) => {
                    for (arm, holds) in [(&branch.then, true), (&branch.otherwise, false)] {
                        let guard = self.guarded(guard, branch.condition, holds);
                        self.touches(&arm.nodes, &guard, out);
                    }
                }
                Node::Try(guarded) => {
                    self.touches(&guarded.body.nodes, &Guard { rests_on_data: true, ..guard.clone() }, out);
                    self.touches(&guarded.handler.nodes, &guard.clone().uncertain(), out);
                }
                Node::Loop(inner) => {
                    let mut within = guard.clone().uncertain();
                    match &inner.kind {
                        LoopKind::While { test, .. } => self.touches(&test.nodes, &within, out),
                        &LoopKind::For { iterable, element, .. } => {
                            if let Some((value, bounds, is_exact)) = self.element_of(iterable) {
                                self.affine.insert(element, Some(value));
                                within = guard.and(&[bounds]);
                                within.is_certain &= is_exact && !inner.may_leave_early;
                            }
                        }
                    }
                    self.touches(&inner.body.nodes, &within, out);
                }
            });
        }
    }

    fn guarded(&mut self, guard: &Guard, condition: ValueId, holds: bool) -> Guard {
        let conditions = if holds { self.body.conjuncts(condition) } else { vec![condition] };
        conditions.into_iter().fold(guard.clone(), |guard, condition| match self.cases(condition, holds) {
            Some(cases) => guard.and(&cases),
            // Some data will take the branch; but a test on the loop variables may be what keeps iterations apart.
            None if self.tests_data(condition, 0) => Guard { rests_on_data: true, ..guard },
            None => guard.uncertain(),
        })
    }

    fn tests_data(&self, value: ValueId, depth: usize) -> bool {
        let is_element = matches!(self.body.op(value), Op::Index { selector: Selector::Paren(_), .. });
        let sources = || self.body.sources(value).into_iter().filter(|&source| source > self.root.id);
        is_element || depth < 4 && sources().any(|source| self.tests_data(source, depth + 1))
    }

    fn cases(&mut self, condition: ValueId, holds: bool) -> Option<Vec<Vec<Affine>>> {
        use BinaryOp::*;
        let Op::Binary(operator, left, right) = *self.body.op(condition) else { return None };
        let gap = self.affine(left)?.minus(&self.affine(right)?);
        self.is_whole(&gap).then_some(())?;
        let (above, below) = (gap.shifted(-1), gap.scaled(-1).shifted(-1));
        Some(match (operator, holds) {
            (Greater, true) | (LessEqual, false) => vec![vec![above]],
            (Less, true) | (GreaterEqual, false) => vec![vec![below]],
            (GreaterEqual, true) | (Less, false) => vec![vec![gap]],
            (LessEqual, true) | (Greater, false) => vec![vec![gap.scaled(-1)]],
            (Equal, true) | (NotEqual, false) => vec![vec![gap.scaled(-1), gap]],
            (NotEqual, true) | (Equal, false) => vec![vec![above], vec![below]],
            _ => return None,
        })
    }

    fn operation(&mut self, value: ValueId, guard: &Guard, out: &mut Vec<Touch>) {
        let (body, inference) = (self.body, self.inference);
        let is_dead = |value: ValueId| !inference.is_reached(value);
        if matches!(self.root.kind, LoopKind::For { iterable, .. } if !is_dead(iterable)) && is_dead(value) {
            return;
        }
        if let Some(outside) = self.effect(value) {
            out.push(Touch::outside(outside, value, guard.is_certain && outside != Outside::Unseen));
        }
        if self.absorbed.contains(&value) {
            return;
        }
        let mut touch = |model: &mut Self, variable: Option<VariableId>, effect, path: &[Selector], value| {
            let is_assigned = |variable: &VariableId| model.root.carried.iter().any(|it| it.variable == *variable);
            if let Some(variable) = variable.filter(is_assigned) {
                out.extend(model.touch(variable, effect, path, value, guard));
            }
        };
        match body.op(value) {
            &Op::Assign { variable, value: source, .. } => match body.op(source) {
                Op::Store { path, value: Some(_), .. } => touch(self, Some(variable), Effect::Write, path, source),
                Op::Store { .. } => touch(self, Some(variable), Effect::Write, &[], source),
                _ => {
                    let effect = self.folding(variable, source).map_or(Effect::Write, Effect::Fold);
                    touch(self, Some(variable), effect, &[], value);
                }
            },
            Op::Index { tentative: true, .. } => {}
            Op::Index { .. } => {
                let (mut path, mut inner) = (Vec::new(), value);
                while let Op::Index { base, selector, .. } = body.op(inner) {
                    path.insert(0, selector.clone());
                    inner = *base;
                    self.absorbed.extend(matches!(body.op(inner), Op::Index { .. } | Op::Read(..)).then_some(inner));
                }
                touch(self, body.variable_of(inner), Effect::Read, &path, value);
            }
            &Op::End { mut base, .. } if self.affine(value).is_none() => {
                while let Op::Index { base: inner, .. } = body.op(base) {
                    base = *inner;
                }
                touch(self, body.variable_of(base), Effect::Read, &[], value);
            }
            Op::Call(call) if SIZE_QUERIES.contains(&&*call.name) && self.affine(value).is_some() => {
                self.absorbed.extend(call.arguments.first().filter(|&&it| matches!(body.op(it), Op::Read(..))));
            }
            &Op::Read(variable, _) => touch(self, Some(variable), Effect::Read, &[], value),
            &Op::IsSet(state) => touch(self, body.variable_of(state), Effect::Read, &[], value),
            _ => {}
        }
    }

    fn touch(
        &mut self,
        variable: VariableId,
        effect: Effect,
        path: &[Selector],
        value: ValueId,
        guard: &Guard,
    ) -> Vec<Touch> {
        let (field, path) = match path {
            [Selector::Field(name), rest @ ..] => (Some(name.clone()), rest),
            _ => (None, path),
        };
        let (mut guard, mut subscripts) = (guard.clone(), Vec::new());
        match path.first() {
            Some(Selector::Paren(list) | Selector::Brace(list)) => {
                subscripts = list.iter().map(|&subscript| self.subscript(subscript, &mut guard)).collect();
            }
            Some(_) => guard.is_certain = false,
            None => {}
        }
        // A size that is asked for may well stay the same.
        let is_certain = guard.is_certain && path.len() <= 1 && !matches!(self.body.op(value), Op::End { .. });
        let is_sure = is_certain && !guard.rests_on_data;
        let touch = |guards| {
            let access = Access { array: 0, effect, subscripts: subscripts.clone(), guards, is_certain };
            Touch { variable: Some(variable), field: field.clone(), outside: None, value, access, is_sure }
        };
        guard.cases.into_iter().map(touch).collect()
    }

    fn subscript(&mut self, value: ValueId, guard: &mut Guard) -> Option<Affine> {
        // As a value, `:` is a character, which has a constant code.
        if *self.body.op(value) == Op::Colon || self.inference.fact(value).text() == Some(":") {
            return Some(self.new_local());
        } else if self.inference.fact(value).is(Class::Logical) {
            return None;
        } else if let Some(scalar) = self.affine(value) {
            return Some(scalar);
        }
        match *self.body.op(value) {
            Op::Binary(..) if self.may_saturate(value) => None,
            Op::Binary(operator @ (BinaryOp::Add | BinaryOp::Subtract), left, right) => {
                let sign = if operator == BinaryOp::Add { 1 } else { -1 };
                match self.affine(left) {
                    Some(left) => Some(left.plus(&base::with_stack(|| self.subscript(right, guard))?, sign)),
                    None => Some(
                        self.affine(right)?.scaled(sign).plus(&base::with_stack(|| self.subscript(left, guard))?, 1),
                    ),
                }
            }
            _ => {
                let (element, bounds, is_exact) = self.element_of(value)?;
                *guard = guard.and(&[bounds]);
                guard.is_certain &= is_exact;
                Some(element)
            }
        }
    }

    /// The operator, if `value` is `variable` with other values folded into it. That read is then absorbed.
    fn folding(&mut self, variable: VariableId, value: ValueId) -> Option<char> {
        let (body, fact) = (self.body, self.inference.fact(value));
        // Integer classes saturate, and `+` joins strings, so for those the order matters.
        let is_associative = !fact.has_value() || !fact.is(Classes::INTEGER) && !fact.is(Class::String);
        let parts = |value: ValueId| match *body.op(value) {
            Op::Binary(BinaryOp::Add, left, right) if is_associative => Some(('+', vec![left, right])),
            Op::Binary(BinaryOp::Subtract, left, _) if is_associative => Some(('+', vec![left])),
            Op::Binary(BinaryOp::Times, left, right) if is_associative => Some(('*', vec![left, right])),
            Op::Binary(BinaryOp::MatrixTimes, left, right)
                if is_associative && [left, right].iter().any(|&it| self.inference.fact(it).is_scalar()) =>
            {
                Some(('*', vec![left, right]))
            }
            Op::Binary(BinaryOp::And, left, right) | Op::ShortCircuit { is_and: true, left, right, .. } => {
                Some(('&', vec![left, right]))
            }
            Op::Binary(BinaryOp::Or, left, right) | Op::ShortCircuit { is_and: false, left, right, .. } => {
                Some(('|', vec![left, right]))
            }
            Op::Call(ref call) if call.arguments.len() == 2 && matches!(&*call.name, "max" | "min") => {
                Some((if call.name == "max" { '>' } else { '<' }, call.arguments.clone()))
            }
            // `parfor` takes joining, and any function of the variable, for a reduction too.
            Op::Binary(..) | Op::Call(_) | Op::Matrix(_) | Op::Cell(_) if self.is_parfor() => {
                Some(('?', body.sources(value)))
            }
            _ => None,
        };
        let (operator, mut pending) = parts(value)?;
        while let Some(operand) = pending.pop() {
            if matches!(*body.op(operand), Op::Read(read, _) if read == variable) {
                self.absorbed.insert(operand);
                return Some(operator);
            }
            pending.extend(parts(operand).filter(|(inner, _)| *inner == operator).into_iter().flat_map(|it| it.1));
        }
        None
    }
}
