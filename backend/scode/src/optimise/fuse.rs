//! Joins reductions that follow one another and run equally long, so that they share their loads and hide each other's
//! latency.

use super::usage::shares_scalars;
use super::{Context, with_stack};
use crate::budgets::LARGEST_FUSED_REDUCTION;
use crate::model::*;

pub(super) fn reductions(function: &mut Function, _: Context) {
    in_block(&mut function.body);
}

fn in_block(block: &mut Block) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| with_stack(|| in_block(inner)));
        let earlier = as_reduction(&stmt)
            .and_then(|_| block.iter().rposition(|other| !matches!(other.kind, StmtKind::Assign(..))));
        match earlier.and_then(|position| Some((position, needed_first(&block[position..], &stmt)?))) {
            Some((position, is_needed)) => {
                let between = block.split_off(position + 1).into_iter().zip(is_needed);
                let (before, after): (Vec<_>, Vec<_>) = between.partition(|(_, is_needed)| *is_needed);
                if let (StmtKind::For(first), StmtKind::For(second)) = (&mut block[position].kind, stmt.kind) {
                    first.inductions.extend(second.inductions);
                    first.body.extend(second.body);
                    first
                        .parallel
                        .get_or_insert_default()
                        .reductions
                        .extend(second.parallel.unwrap_or_default().reductions);
                }
                block.splice(position..position, before.into_iter().map(|(stmt, _)| stmt));
                block.extend(after.into_iter().map(|(stmt, _)| stmt));
            }
            None => block.push(stmt),
        }
    }
}

fn as_reduction(stmt: &Stmt) -> Option<&For> {
    let StmtKind::For(counted @ For { parallel: Some(_), body, .. }) = &stmt.kind else { return None };
    (counted.notes.placing.is_none()
        && body.len() <= LARGEST_FUSED_REDUCTION
        && body.iter().all(|inner| matches!(inner.kind, StmtKind::Assign(..))))
    .then_some(counted)
}

/// `run` is a loop and the assignments after it. If `second` can join the loop: which of those must come before both.
fn needed_first(run: &[Stmt], second: &Stmt) -> Option<Vec<bool>> {
    let (first, between) = run.split_first()?;
    if as_reduction(first)?.trips != as_reduction(second)?.trips {
        return None;
    }
    let mut staying = vec![first];
    let mut moves = |stmt| {
        let is_free = !staying.iter().any(|earlier| shares_scalars(earlier, stmt));
        staying.extend((!is_free).then_some(stmt));
        is_free
    };
    let is_needed = between.iter().map(&mut moves).collect();
    (!staying.iter().any(|earlier| shares_scalars(earlier, second))).then_some(is_needed)
}
