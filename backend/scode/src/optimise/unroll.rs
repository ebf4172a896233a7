//! Writes out in full the innermost loops that go over a few elements, such as the taps of a small filter, and pairs
//! the iterations of loops around recurrences. Other unrolling is left to the code generators.

use rustc_hash::FxHashMap;

use super::usage::{Usage, size};
use super::{Context, jam, with_stack};
use crate::budgets::{LARGEST_FUNCTION, LARGEST_NESTED, LARGEST_OUTERMOST, MOST_TRIPS_OF_A_SUM, MOST_TRIPS_UNROLLED};
use crate::model::*;
use crate::visit::{any, has_jump, walk};

pub(super) fn short_loops(function: &mut Function, _: Context) {
    if size(&function.body) <= LARGEST_FUNCTION {
        let (usage, mut body) = (Usage::of(function), std::mem::take(&mut function.body));
        in_block(&mut body, LARGEST_OUTERMOST, &usage, function);
        function.body = body;
    }
}

fn in_block(block: &mut Block, largest: usize, usage: &Usage, function: &mut Function) {
    for mut stmt in std::mem::take(block) {
        match &stmt.kind {
            StmtKind::For(counted) if short_trips(counted, largest).is_some() => {
                block.extend(written_out(&stmt, usage, function))
            }
            kind => {
                let largest = if matches!(kind, StmtKind::If { .. }) { largest } else { LARGEST_NESTED };
                stmt.blocks_mut().for_each(|inner| with_stack(|| in_block(inner, largest, usage, function)));
                block.push(stmt);
            }
        }
    }
}

pub(super) fn can_write_out(counted: &For) -> bool {
    !has_jump(&counted.body) && has_literal_steps(counted) && counted.notes.placing.is_none_or(|it| !it.is_demand())
}

/// Every iteration of a loop with a literal count, in a line.
pub(super) fn written_out(stmt: &Stmt, usage: &Usage, function: &mut Function) -> Block {
    let StmtKind::For(counted @ For { trips: Operand::Int(trips), .. }) = &stmt.kind else { return vec![stmt.clone()] };
    let private = usage.private_to(std::slice::from_ref(stmt));
    let copy = |trip| {
        let mut copy = next_iteration(counted, trip, stmt.origin);
        jam::rename_own(&mut copy, &private, &mut FxHashMap::default(), function);
        copy
    };
    (0..*trips).flat_map(copy).collect()
}

/// A loop that touches no array is left alone: unrolled, it would be computed here rather than when the program runs.
fn short_trips(counted: &For, largest: usize) -> Option<i64> {
    let only_reads = !any(&counted.body, &|kind| !matches!(kind, StmtKind::Assign(..)));
    let trips = counted
        .trips
        .as_int()
        .filter(|&trips| trips <= if only_reads { MOST_TRIPS_OF_A_SUM } else { MOST_TRIPS_UNROLLED })?;
    let is_long = |kind: &StmtKind| {
        matches!(kind, StmtKind::For(_) | StmtKind::Loop(_) | StmtKind::Call { .. } | StmtKind::Allocate { .. })
    };
    let mut touches_memory = false;
    walk(&counted.body, &mut |stmt| touches_memory |= stmt.kind.accessed().is_some());
    let is_plain = !any(&counted.body, &is_long) && can_write_out(counted);
    (is_plain && touches_memory && size(&counted.body) * trips as usize <= largest).then_some(trips)
}

/// Runs two iterations of a parallel loop side by side where each is one long recurrence, whose latencies would
/// otherwise leave the tile idle.
pub(super) fn jam_recurrences(function: &mut Function, _: Context) {
    let mut body = std::mem::take(&mut function.body);
    jam_in(&mut body, function);
    function.body = body;
}

fn jam_in(block: &mut Block, function: &mut Function) {
    for mut stmt in std::mem::take(block) {
        if recurrence_in(&stmt).is_some() {
            let rest = jam::unroll(stmt, 2, function, block, &jam::in_turn);
            block.extend(rest);
        } else {
            stmt.blocks_mut().for_each(|inner| with_stack(|| jam_in(inner, function)));
            block.push(stmt);
        }
    }
}

/// Where the one inner loop stands, if `stmt` is a parallel loop of an even count around a serial one that only computes.
fn recurrence_in(stmt: &Stmt) -> Option<usize> {
    let StmtKind::For(outer @ For { trips: Operand::Int(trips), parallel: Some(parallel), .. }) = &stmt.kind else {
        return None;
    };
    let is_plain = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Store(..));
    let position = outer.body.iter().position(|stmt| !is_plain(stmt))?;
    let StmtKind::For(For { trips: Operand::Int(_), parallel: None, body, .. }) = &outer.body[position].kind else {
        return None;
    };
    let is_recurrence =
        body.len() <= LARGEST_OUTERMOST && body.iter().all(|stmt| matches!(stmt.kind, StmtKind::Assign(..)));
    let is_regular = trips % 2 == 0 && parallel.reductions.is_empty() && has_literal_steps(outer);
    (is_recurrence && is_regular && outer.body[position + 1..].iter().all(is_plain)).then_some(position)
}

fn has_literal_steps(counted: &For) -> bool {
    counted.inductions.iter().all(|induction| induction.step.as_int().is_some_and(|step| step.abs() < 1 << 24))
}

/// The iteration that is `trip` after the first: an assignment to each induction, and then the body.
fn next_iteration(counted: &For, trip: i64, origin: Origin) -> Block {
    let assign = |induction: &Induction| {
        let moved = Operand::Int(trip * induction.step.as_int().unwrap_or(0));
        Stmt { kind: StmtKind::Assign(induction.var, Expr::Binary(Binary::Add, induction.start, moved)), origin }
    };
    counted.inductions.iter().map(assign).chain(counted.body.clone()).collect()
}
