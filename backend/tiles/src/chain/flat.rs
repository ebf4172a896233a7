//! Two parallel loops that are divided as one, so that a share may start and end within a column. That keeps the tiles even
//! where a matrix has few columns.

use scode::{For, Induction, Operand, Stmt, StmtKind, Type};

use super::code::{Code, at_most, equal};
use super::holdings::{Reach, Routine, Share};
use super::independent::inner_loops;
use super::uses::{Use, are_apart};
use super::{Chainer, Form, interchange, shares};
use crate::mcode::{Link, LoopKey};
use crate::select::may_fault;

/// A use, and how it moves from one iteration of the inner loop to the next.
struct Stream {
    whole: Use,
    /// 0 unless the addresses rise through the whole nest.
    step: Operand,
    /// By how much one iteration's reach may run past the start of the next.
    excess: Operand,
}

/// An iteration of each loop, the outer first.
type Position = [Operand; 2];

impl Chainer<'_> {
    /// The loop `first`, which is one of the two, is to be the outer.
    pub(super) fn flat(&mut self, nest: &Stmt, outer: &For, first: LoopKey) -> Option<(Form, Vec<Use>)> {
        let &divided = inner_loops(nest).first()?;
        if first != LoopKey::of(nest) {
            let turned @ Stmt { kind: StmtKind::For(outer), .. } = &interchange::turned(nest, outer, divided)? else {
                return None;
            };
            return self.flat(turned, outer, LoopKey::of(turned));
        }
        let position = outer.body.iter().position(|stmt| std::ptr::eq(stmt, divided))?;
        let (before, [Stmt { kind: StmtKind::For(inner), .. }, after @ ..]) = outer.body.split_at(position) else {
            return None;
        };
        // Two tiles that share a column both run these.
        let can_repeat = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Check { .. });
        before.iter().chain(after).all(can_repeat).then_some(())?;
        self.code.open();
        let uses = self.uses(nest, Some((LoopKey::of(nest), outer.trips)), &|_, _| true)?;
        let downwards = self.uses(nest, Some((LoopKey::of(divided), inner.trips)), &|_, _| true)?;
        let (code, stored) = (&mut self.code, Vec::from_iter(uses.iter().filter(|each| each.stores).cloned()));
        let streams = Vec::from_iter(uses.iter().map(|each| Stream::new(code, each, &downwards, inner.trips)));
        let mut holds = are_apart(code, &stored, |_| false);
        for Stream { whole, excess, .. } in streams.iter().filter(|each| each.whole.stores) {
            (stored.iter().filter(|other| other.copy.base == whole.copy.base).count() == 1).then_some(())?;
            let is_apart = code.test(at_most(*excess, 0));
            holds = code.and(holds, is_apart);
        }
        let (trips, tiles) = (code.mul(outer.trips, inner.trips), shares::most_tiles(code, outer));
        let [first, end] = shares::equal_parts(code, trips, 1, tiles);
        let share = shares::provided(code, holds, Share { first, end, trips })?;
        let edges = [share.first, share.end].map(|iteration| {
            let column = code.quotient(iteration, inner.trips);
            let passed = code.mul(column, inner.trips);
            [column, code.sub(iteration, passed)]
        });
        for routine in [Routine::Fetch, Routine::Claim] {
            for each in streams.iter().filter(|each| each.whole.stores == matches!(routine, Routine::Claim)) {
                each.call(code, routine, edges, outer.trips);
            }
        }
        code.start_reductions(outer.reductions());

        let [low, high] = [(); 2].map(|()| code.variable(Type::Int));
        code.open();
        code.function.body.extend_from_slice(before);
        let rows = Share { first: code.max(low, 0), end: code.min(high, inner.trips), trips: inner.trips };
        shares::push(code, divided, LoopKey::of(divided), rows, &|body| body.to_vec());
        code.function.body.extend_from_slice(after);
        let (body, step, mut counted) = (code.close(), code.sub(0, inner.trips), outer.without_body());
        counted.inductions.extend([(low, share.first), (high, share.end)].map(|(var, start)| Induction {
            var,
            start,
            step,
        }));
        let (cut, part) = (Stmt { kind: StmtKind::For(counted), origin: nest.origin }, code.min(edges[1][1], 1));
        let columns = Share { first: edges[0][0], end: code.add(edges[1][0], part), trips: outer.trips };
        shares::push(code, &cut, LoopKey::of(&cut), columns, &|_| body.clone());
        if may_fault(outer) {
            code.link(Link::Barrier, &[], None);
        }
        outer.reductions().iter().for_each(|&reduction| code.finish_reduction(reduction));
        let divided = code.close();
        let fewest = code.min(outer.trips, inner.trips);
        self.push_unless_empty(nest, fewest, divided, true)?;
        Some((Form::Independent, uses))
    }
}

impl Stream {
    /// `downwards` are the same accesses as the inner loop moves them, over its `rows` iterations.
    fn new(code: &mut Code, whole: &Use, downwards: &[Use], rows: Operand) -> Stream {
        let stride_of = |key| downwards.iter().find(|it| it.statements.contains(key)).map(|it| it.reach.stride);
        let mut strides = Vec::from_iter(whole.statements.iter().map(stride_of));
        strides.dedup();
        let step = if let ([Some(only)], false) = (&strides[..], whole.is_scattered()) { *only } else { 0.into() };
        let last = code.sub(rows, 1);
        let travel = code.mul(step, last);
        let rises = at_most(travel, whole.reach.stride);
        let [step, travel] = [step, travel].map(|it| code.select(rises, it, 0));
        let (width, turn) = (code.sub(whole.reach.length, travel), code.sub(whole.reach.stride, travel));
        let least_step = code.min(step, turn);
        Stream { whole: whole.clone(), step, excess: code.sub(width, least_step) }
    }

    /// The routine is told the share in bytes.
    fn call(&self, code: &mut Code, routine: Routine, edges: [Position; 2], columns: Operand) {
        if self.whole.reach.stride == 0.into() && !self.whole.stores {
            return self.whole.call(code, routine, Share::ONCE);
        }
        let [first, end, trips] = [edges[0], edges[1], [columns, 0.into()]].map(|[column, row]| {
            let (across, down) = (code.mul(column, self.whole.reach.stride), code.mul(row, self.step));
            // The end lies past the start even where the use stands still.
            let (within, word) = (code.add(across, down), code.word());
            let beyond = code.select(equal(column, columns), word, 0);
            code.add(within, beyond)
        });
        let reach = Reach { length: code.add(self.excess, 1), stride: 1.into(), ..self.whole.reach };
        Use { reach, ..self.whole.clone() }.call(code, routine, Share { first, end, trips });
    }
}
