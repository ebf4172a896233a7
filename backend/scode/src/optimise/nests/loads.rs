//! Moves a load into the innermost loop that uses it, so that the loops around may trade places with that one.
//!
//! `b = B(k, j); for i ... A(i, k) * b ... end` becomes `for i ... b = B(k, j); A(i, k) * b ... end`.

use rustc_hash::FxHashSet;

use super::parts::reads;
use crate::model::*;
use crate::optimise::usage::{Effects, Usage, is_harmless};
use crate::visit::walk_mut;

pub(super) fn sunk(root: &Stmt, function: &Function, usage: &Usage) -> Stmt {
    let (mut changed, effects) = (root.clone(), Effects::of_stmt(root));
    walk_mut(std::slice::from_mut(&mut changed), &mut |stmt| {
        let StmtKind::For(For { body, .. }) = &mut stmt.kind else { return };
        let Some(position) = body.iter().position(|stmt| stmt.blocks().next().is_some()) else { return };
        let (private, mut moving) = (usage.private_to(&body[..=position]), FxHashSet::default());
        let is_fixed = |var: &Var| usage.is_written_once(*var) || !effects.variables.contains(var);
        let (moved, kept): (Block, Block) = body[..position].iter().cloned().partition(|stmt| {
            let StmtKind::Assign(target, expr) = stmt.kind else { return false };
            let follows = match expr {
                Expr::Load(from) => !effects.changes(from.object),
                _ => is_harmless(&expr, |it| function.type_of(it)) && reads(stmt).iter().any(|it| moving.contains(it)),
            };
            follows
                && private.contains(&target)
                && is_fixed(&target)
                && reads(stmt).iter().all(is_fixed)
                && moving.insert(target)
        });
        let is_needed = kept.iter().chain([&body[position]]).flat_map(reads).any(|var| moving.contains(&var));
        if let (StmtKind::For(inner), false) = (&mut body[position].kind, is_needed) {
            inner.body.splice(..0, moved);
            body.splice(..position, kept);
        }
    });
    changed
}
