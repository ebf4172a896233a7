//! Fuses a loop that fills an array with the loop that then reads it, where the array would not stay in the cache.
//!
//! The two must count alike, and the fused loop must carry no dependence. That makes the fusion legal, and keeps the loop
//! parallel. An element is then read while it is still in a register, and an array that nothing else reads disappears.

use loops::Cache;
use rustc_hash::FxHashSet;

use super::Outside;
use super::model::Model;
use super::parts::{Parts, is_plain_loop};
use crate::budgets::LARGEST_FUSED;
use crate::model::*;
use crate::optimise::usage::{Effects, is_harmless, shares_scalars, size};
use crate::optimise::{Context, with_stack};
use crate::visit::walk;

/// Returns whether any were fused.
pub(super) fn producers_with_consumers(
    function: &mut Function,
    context: Context,
    cache: Cache,
    choices: &mut Vec<Warning>,
) -> bool {
    let (outside, mut body) = (Outside::of(function, context.precision), std::mem::take(&mut function.body));
    // The producer reads at least as much as it writes.
    Fuser { function, outside: &outside, choices }.block(&mut body, cache.bytes / 2 / context.precision.word_bytes());
    function.body = body;
    function.body != outside.whole
}

struct Fuser<'a> {
    function: &'a Function,
    outside: &'a Outside,
    choices: &'a mut Vec<Warning>,
}

impl Fuser<'_> {
    /// A producer is left alone if it stores no more words than `fitting`.
    fn block(&mut self, block: &mut Block, fitting: i64) {
        for mut stmt in std::mem::take(block) {
            stmt.blocks_mut().for_each(|inner| with_stack(|| self.block(inner, fitting)));
            let earlier = is_plain_loop(&stmt).then(|| block.iter().rposition(|it| it.blocks().next().is_some()));
            match earlier.flatten().and_then(|at| Some((at, self.fused(&block[at..], &stmt, fitting)?))) {
                Some((at, fused)) => {
                    let message = "two loops are fused, so that one reads what the other has just made".to_owned();
                    self.choices.push(Warning { origin: block[at].origin, message });
                    block.splice(at.., fused);
                }
                None => block.push(stmt),
            }
        }
    }

    /// What stands in place of `run`, which is the producer and the statements after it, and of `consumer`.
    fn fused(&mut self, run: &[Stmt], consumer: &Stmt, fitting: i64) -> Option<Block> {
        let (producer, between) = run.split_first().filter(|(producer, _)| is_plain_loop(producer))?;
        let (StmtKind::For(first), StmtKind::For(second)) = (&producer.kind, &consumer.kind) else { return None };
        let is_free = |it: &For| it.may_reorder() && it.notes == Notes::default();
        let fits = size(&first.body) + size(&second.body) <= LARGEST_FUSED;
        (first.trips == second.trips && is_free(first) && is_free(second) && fits).then_some(())?;
        let produced = Effects::of(&first.body).objects;
        let is_large = stored_words(producer, 1).is_some_and(|words| words > fitting);
        (is_large && !loaded(consumer).is_disjoint(&produced) && !shares_scalars(producer, consumer)).then_some(())?;

        let (frees, mut result): (Block, Block) =
            between.iter().cloned().partition(|stmt| matches!(stmt.kind, StmtKind::Free { .. }));
        let may_come_first = |stmt: &Stmt| {
            let is_movable = match &stmt.kind {
                StmtKind::Assign(_, expr) => is_harmless(expr, |it| self.function.type_of(it)),
                other => matches!(other, StmtKind::Allocate { .. }),
            };
            is_movable && !shares_scalars(producer, stmt) && !frees.iter().any(|free| shares_scalars(free, stmt))
        };
        let may_come_last = |free: &Stmt| !shares_scalars(free, consumer);
        (result.iter().all(may_come_first) && frees.iter().all(may_come_last)).then_some(())?;

        let mut fused = Stmt { kind: StmtKind::For(joined(first, second, consumer.origin)?), origin: producer.origin };
        let parts = Parts::of(&fused, self.function, &self.outside.usage, false);
        let model = Model::of(&parts, self.function, self.outside, &["fuse"])?;
        loops::is_parallel(&model.nest).then_some(())?;
        fused.blocks_mut().for_each(|body| with_stack(|| self.block(body, 0)));
        result.push(fused);
        result.extend(frees);
        Some(result)
    }
}

/// The first loop, with the second's body after its own.
fn joined(first: &For, second: &For, origin: Origin) -> Option<For> {
    let ([one], [other]) = (&first.inductions[..], &second.inductions[..]) else { return None };
    let gap = if one.start == other.start { 0 } else { other.start.as_int()?.checked_sub(one.start.as_int()?)? };
    (one.step == other.step && i32::try_from(gap).is_ok()).then_some(())?;
    let follow = StmtKind::Assign(other.var, Expr::Binary(Binary::Add, one.var.into(), gap.into()));
    let body = [&first.body[..], &[Stmt { kind: follow, origin }], &second.body].concat();
    Some(For { body, ..first.clone() })
}

/// How many stores run in `stmt`, if it runs so many times. `None` where the trips are not known.
fn stored_words(stmt: &Stmt, times: i64) -> Option<i64> {
    let times =
        if let StmtKind::For(counted) = &stmt.kind { times.checked_mul(counted.trips.as_int()?)? } else { times };
    let own = if matches!(stmt.kind, StmtKind::Store(..)) { times } else { 0 };
    stmt.blocks().flatten().try_fold(own, |sum, inner| sum.checked_add(stored_words(inner, times)?))
}

/// The objects that `stmt` loads from.
fn loaded(stmt: &Stmt) -> FxHashSet<ObjectId> {
    let mut objects = FxHashSet::default();
    walk(std::slice::from_ref(stmt), &mut |inner| {
        objects
            .extend(inner.kind.accessed().filter(|_| matches!(inner.kind, StmtKind::Assign(..))).map(|it| it.object));
    });
    objects
}
