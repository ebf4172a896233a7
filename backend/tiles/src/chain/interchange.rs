//! A tile owns whole columns, so two loops change places where that lets it keep to them: for a pipeline through a nest that
//! goes down each column in turn, and for a parallel nest that goes along the rows.

use scode::{Expr, For, Induction, Operand, Stmt, StmtKind, Var, written_in};

use super::code::{Code, at_most, equal, less, nonzero};
use super::uses::Use;
use super::{Chainer, Form, scalars};
use crate::distribute::stored_in;
use crate::mcode::LoopKey;
use crate::select::{Footprint, Step};

impl Chainer<'_> {
    pub(super) fn interchanged_pipeline(&mut self, nest: &Stmt, outer: &For) -> Option<(Form, Vec<Use>)> {
        let (before, [Stmt { kind: StmtKind::For(inner), origin }]) =
            outer.body.split_at(outer.body.len().checked_sub(1)?)
        else {
            return None;
        };
        (outer.parallel.is_none() && outer.may_reorder() && !scode::has_jump(&outer.body)).then_some(())?;
        // A scalar that either loop carried would have another value.
        self.reductions(outer, &[])?;
        let [new_outer, new_inner] = exchanged(outer, before, inner)?;
        let is_legal = keeps_dependences(&mut self.code, nest, inner)?;
        let body = vec![Stmt { kind: StmtKind::For(new_inner), origin: nest.origin }];
        let changed = Stmt { kind: StmtKind::For(For { body, ..new_outer }), origin: *origin };
        let StmtKind::For(counted) = &changed.kind else { return None };
        self.code.open();
        let way = self.pipeline(&changed, counted, LoopKey::of(&counted.body[0]))?;
        let (then, otherwise, is_legal) = (self.code.close(), self.on_every_tile(nest)?, self.code.likely(is_legal));
        self.code.push(StmtKind::If { condition: nonzero(is_legal), then, otherwise });
        Some(way)
    }
}

/// A perfect nest of two parallel loops with the inner one, which must be `divided`, outside.
pub fn turned(nest: &Stmt, outer: &For, divided: &Stmt) -> Option<Stmt> {
    let [only @ Stmt { kind: StmtKind::For(inner), origin }] = &outer.body[..] else { return None };
    let [new_outer, new_inner] = exchanged(outer, &[], inner).filter(|_| std::ptr::eq(only, divided))?;
    let body =
        vec![Stmt { kind: StmtKind::For(For { parallel: outer.parallel.clone(), ..new_inner }), origin: *origin }];
    Some(Stmt { kind: StmtKind::For(For { body, parallel: outer.parallel.clone(), ..new_outer }), origin: nest.origin })
}

/// The header of the new outer loop, and the new inner loop, which starts with the statements `before` the old one.
fn exchanged(outer: &For, before: &[Stmt], inner: &For) -> Option<[For; 2]> {
    let (body, stored) = ([before, &inner.body].concat(), stored_in(&inner.body));
    let (written, reads) = (written_in(&outer.body), scalars::reads(&body));
    let of_outer = |operand: Operand| outer.inductions.iter().find(|each| operand == each.var.into());
    let is_fixed =
        |operand: Operand| of_outer(operand).is_none() && operand.as_var().is_none_or(|it| !written.contains(&it));
    let is_inners = |var: &Var| inner.inductions.iter().any(|each| each.var == *var);
    let can_repeat = |stmt: &Stmt| match stmt.kind {
        StmtKind::Assign(_, Expr::Load(from)) => !stored.contains(&from.object),
        ref other => matches!(other, StmtKind::Assign(..)) && stmt.folding().is_none(),
    };
    let (carried, rewritten) = (scalars::inputs(&inner.body), written_in(&inner.body));
    let is_fold =
        |var: &Var| scalars::folds(&inner.body).iter().any(|it| it.0.var == *var) && !written_in(before).contains(var);
    let carries = carried.iter().any(|var| rewritten.contains(var) && !is_inners(var) && !is_fold(var));
    (before.iter().all(can_repeat) && is_fixed(inner.trips) && !carries).then_some(())?;

    let (mut outside, mut inside) = (Vec::<Induction>::new(), Vec::from_iter(outer.inductions.iter().copied()));
    inside.retain(|each| reads.contains_key(&each.var));
    for &own in &inner.inductions {
        is_fixed(own.step).then_some(())?;
        match of_outer(own.start) {
            // The variable that started each column now starts each row.
            Some(start) if !reads.contains_key(&start.var) && outside.iter().all(|it| it.var != start.var) => {
                outside.push(Induction { step: own.step, ..*start });
                inside.push(Induction { step: start.step, ..own });
            }
            _ => outside.push(is_fixed(own.start).then_some(own)?),
        }
    }
    let counted = |trips, inductions, body| For { trips, inductions, body, parallel: None, notes: Default::default() };
    Some([counted(inner.trips, outside, Vec::new()), counted(outer.trips, inside, body)])
}

/// Is 1 if no two accesses to a stored block, one of them a store, meet in a later column and an earlier row.
fn keeps_dependences(code: &mut Code, nest: &Stmt, inner: &For) -> Option<Operand> {
    let stored = stored_in(&inner.body);
    let (steps, mut holds) = (Footprint::steps(code, nest, &stored)?, Operand::Int(1));
    let last = code.sub(inner.trips, 1);
    let mut require = |code: &mut Code, condition| {
        let is_met = code.test(condition);
        holds = code.and(holds, is_met);
    };
    for &Step { object, start, by: [across, down], .. } in steps.iter().filter(|each| each.stores) {
        let span = code.mul(down, last);
        let slack = code.sub(across, span);
        [less(0, down), less(0, slack)].into_iter().for_each(|it| require(code, it));
        for other in steps.iter().filter(|other| other.object == object) {
            [equal(other.by[0], across), equal(other.by[1], down)].into_iter().for_each(|it| require(code, it));
            let (ahead, behind) = (code.sub(other.start, start), code.sub(start, other.start));
            let distance = code.max(ahead, behind);
            let past_a_column = code.sub(distance, across);
            let rest = code.select(at_most(across, distance), past_a_column, distance);
            require(code, less(rest, slack));
        }
    }
    (holds != 0.into()).then_some(holds)
}
