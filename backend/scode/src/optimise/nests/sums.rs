//! Moves a running sum into the element that it ends up in, so that the loop which adds may trade places with others.
//!
//! `s = 0; for k ... s = s + x ... end; C(i, j) = s` becomes `C(i, j) = 0; for k ... C(i, j) = C(i, j) + x ... end`.

use super::parts::reads;
use crate::model::*;
use crate::optimise::usage::{Effects, Usage};
use crate::visit::walk_mut;

/// `None` if the nest has no such sum.
pub(super) fn in_memory(root: &Stmt, usage: &Usage) -> Option<Stmt> {
    let mut changed = root.clone();
    walk_mut(std::slice::from_mut(&mut changed), &mut |stmt| {
        if let StmtKind::For(For { body, .. }) = &mut stmt.kind
            && let Some(moved) = (0..body.len()).find_map(|position| moved(body, position, usage))
        {
            *body = moved;
        }
    });
    (changed != *root).then_some(changed)
}

fn moved(body: &Block, position: usize, usage: &Usage) -> Option<Block> {
    let (before, [repeated, after @ ..]) = body.split_at(position) else { return None };
    let StmtKind::For(counted) = &repeated.kind else { return None };
    let effects = Effects::of_stmt(repeated);
    let is_addressing = |stmt: &&Stmt| {
        matches!(stmt.kind, StmtKind::Assign(target, _) if usage.is_written_once(target))
            && stmt.kind.accessed().is_none()
            && reads(stmt).iter().all(|var| !effects.variables.contains(var))
    };
    let (addressing, [store, rest @ ..]) = after.split_at(after.iter().take_while(is_addressing).count()) else {
        return None;
    };
    let StmtKind::Store(address, Operand::Var(sum)) = store.kind else { return None };
    let (start, first) = before.iter().enumerate().find_map(|(start, stmt)| match stmt.kind {
        StmtKind::Assign(target, Expr::Copy(first)) if target == sum && first.as_var().is_none() => {
            Some((start, first))
        }
        _ => None,
    })?;
    let is_update =
        |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assign(target, _) if target == sum) && reads(stmt).contains(&sum);
    let update = counted.body.iter().position(is_update)?;
    let is_apart = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Check { .. })
            && stmt.kind.accessed().is_none_or(|it| it.object != address.object)
    };
    // The sum is set, read and written by its update, and stored; nothing else mentions it.
    let is_alone = usage.mentions(sum) == 4 && !address.depends_on(&effects.variables);
    (is_alone && counted.body.iter().all(is_apart)).then_some(())?;

    let (mut counted, at) = (counted.clone(), |kind| Stmt { kind, origin: store.origin });
    counted.body.insert(update + 1, store.clone());
    counted.body.insert(update, at(StmtKind::Assign(sum, Expr::Load(address))));
    let summing = [at(StmtKind::Store(address, first)), Stmt { kind: StmtKind::For(counted), origin: repeated.origin }];
    Some([&before[..start], &before[start + 1..], addressing, &summing, rest].concat())
}
