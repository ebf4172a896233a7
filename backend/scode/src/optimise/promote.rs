//! Keeps in a variable an element that a loop stores to in every iteration, as `C(i, j)` in a matrix product.

use super::usage::Effects;
use super::{Context, with_stack};
use crate::model::*;
use crate::visit::{any, jumps, walk, walk_mut};

pub(super) fn accumulators(function: &mut Function, _: Context) {
    let mut body = std::mem::take(&mut function.body);
    in_block(&mut body, function);
    function.body = body;
}

fn in_block(block: &mut Block, function: &mut Function) {
    for mut stmt in std::mem::take(block) {
        stmt.blocks_mut().for_each(|inner| with_stack(|| in_block(inner, function)));
        let (origin, elements) = (stmt.origin, fixed_elements(&stmt));
        let (StmtKind::For(For { trips, body, .. }), false) = (&mut stmt.kind, elements.is_empty()) else {
            block.push(stmt);
            continue;
        };
        let (condition, mut then, mut after) = (Condition::new(Compare::Less, 0, *trips), Block::new(), Block::new());
        for (address, stored) in elements {
            let held = function.add_variable(function.type_of(stored), "");
            walk_mut(body, &mut |inner| match inner.kind {
                StmtKind::Store(at, value) if at == address => inner.kind = StmtKind::Assign(held, Expr::Copy(value)),
                StmtKind::Assign(target, Expr::Load(at)) if at == address => {
                    inner.kind = StmtKind::Assign(target, Expr::Copy(held.into()));
                }
                _ => {}
            });
            then.push(Stmt { kind: StmtKind::Assign(held, Expr::Load(address)), origin });
            after.push(Stmt { kind: StmtKind::Store(address, held.into()), origin });
        }
        then.push(stmt);
        then.extend(after);
        block.push(Stmt { kind: StmtKind::If { condition, then, otherwise: Vec::new() }, origin });
    }
}

/// The addresses that a loop always stores to, each being the only word of its object that the loop touches.
fn fixed_elements(stmt: &Stmt) -> Vec<(Address, Operand)> {
    let StmtKind::For(counted) = &stmt.kind else { return Vec::new() };
    let is_barrier = |kind: &StmtKind| matches!(kind, StmtKind::Transfer { .. });
    if !counted.may_reorder() || jumps(&counted.body, &StmtKind::Continue) || any(&counted.body, &is_barrier) {
        return Vec::new();
    }
    let written = Effects::of_stmt(stmt).variables;
    let mut elements: Vec<(Address, Operand)> = Vec::new();
    for inner in &counted.body {
        let StmtKind::Store(address, value) = inner.kind else { continue };
        let mut is_alone = !address.depends_on(&written);
        if is_alone && !elements.iter().any(|(known, _)| *known == address) {
            walk(&counted.body, &mut |other| {
                is_alone &=
                    other.kind.accessed().is_none_or(|other| other.object != address.object || *other == address);
            });
            elements.extend(is_alone.then_some((address, value)));
        }
    }
    elements
}
