//! Makes a nest plain again where [`invariants`](super::invariants) has put its inner loop under a test that it runs at all.
//!
//! The test moves outside the outer loop, and a copy of that without the inner loop stands in the other arm. The inner loop's
//! checks can then move out too, and the two loops can change places or form a pipeline.

use rustc_hash::FxHashMap;

use super::usage::{Usage, size};
use super::{Context, jam, with_stack};
use crate::budgets::LARGEST_UNSWITCHED;
use crate::model::*;
use crate::visit::{any, written_in};

pub(super) fn unswitch(function: &mut Function, _: Context) {
    let (usage, mut body) = (Usage::of(function), std::mem::take(&mut function.body));
    in_block(&mut body, &usage, function);
    function.body = body;
}

fn in_block(block: &mut Block, usage: &Usage, function: &mut Function) {
    for stmt in block {
        let guard = steady_guard(stmt).map(|position| (position, usage.private_to(std::slice::from_ref(stmt))));
        stmt.blocks_mut().for_each(|inner| with_stack(|| in_block(inner, usage, function)));
        let (Some((position, private)), StmtKind::For(outer)) = (guard, &mut stmt.kind) else { continue };
        let StmtKind::If { condition, then, .. } = outer.body.remove(position).kind else { continue };
        let idle = StmtKind::For(For { notes: Notes::default(), ..outer.clone() });
        let mut otherwise = vec![Stmt { kind: idle, origin: stmt.origin }];
        jam::rename_own(&mut otherwise, &private, &mut FxHashMap::default(), function);
        outer.body.splice(position..position, then);
        let then = vec![Stmt { kind: std::mem::replace(&mut stmt.kind, StmtKind::Break), origin: stmt.origin }];
        stmt.kind = StmtKind::If { condition, then, otherwise };
    }
}

/// Where the test stands in the body of a counted loop that does not change it, and that does little else.
fn steady_guard(stmt: &Stmt) -> Option<usize> {
    let StmtKind::For(For { body, .. }) = &stmt.kind else { return None };
    let has_loop =
        |inner: &Stmt| any(std::slice::from_ref(inner), &|kind| matches!(kind, StmtKind::For(_) | StmtKind::Loop(_)));
    let position = body.iter().position(has_loop)?;
    let StmtKind::If { condition, then, otherwise } = &body[position].kind else { return None };
    let StmtKind::For(For { trips: trips @ Operand::Var(count), .. }) = then.last()?.kind else { return None };
    let is_guard = *condition == Condition::new(Compare::Less, 0, trips) && otherwise.is_empty();
    let is_light = !body[position + 1..].iter().any(has_loop)
        && size(&body[..position]) + size(&body[position + 1..]) <= LARGEST_UNSWITCHED;
    (is_guard && is_light && !written_in(std::slice::from_ref(stmt)).contains(&count)).then_some(position)
}
