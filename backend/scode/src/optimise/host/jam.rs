//! Unroll and jam, which keeps the sums of a matrix product in registers.
//!
//! Where `for k, for i, C(i) = C(i) + ...` updates the same elements again and again, several `k` are done in one
//! sweep, in their order, and only the last is stored. Several iterations of a parallel loop around that then share
//! the sweep too, if they read the same elements in it.

use crate::budgets::{LARGEST_JAMMED, LARGEST_SWEEP};
use crate::model::*;
use crate::optimise::jam::{append_new, interleaved, one_loop, unroll, varying};
use crate::optimise::usage::{Effects, Usage, size};
use crate::optimise::{Context, with_stack};
use crate::visit::{any, walk};

const COPIES: i64 = 4;
/// Of a loop that is known to be shorter, too much would be left over.
const FEWEST_TRIPS: i64 = 16;

pub(super) fn sweeps(function: &mut Function, _: Context) {
    let (usage, mut body) = (Usage::of(function), std::mem::take(&mut function.body));
    in_block(&mut body, function, &usage);
    function.body = body;
}

/// Gives the addresses that the jammed sweeps in the block read, unless a loop around them has been jammed too.
fn in_block(block: &mut Block, function: &mut Function, usage: &Usage) -> Vec<Address> {
    let mut read = Vec::new();
    for mut stmt in std::mem::take(block) {
        if let Some(address) = accumulated(&stmt, usage) {
            let start = block.len();
            let rest = unroll(stmt, COPIES, function, block, &|copies| chained(copies, address.object));
            block.extend(rest);
            walk(&block[start..], &mut |it| match it.kind {
                StmtKind::Assign(_, Expr::Load(from))
                    if from.object != address.object && is_in_sweep(&block[start..], it) =>
                {
                    read.push(from)
                }
                _ => {}
            });
            continue;
        }
        let inside: Vec<Address> =
            stmt.blocks_mut().flat_map(|inner| with_stack(|| in_block(inner, function, usage))).collect();
        match &stmt.kind {
            StmtKind::For(outer) if shares_reads(outer, &inside) => {
                let rest = unroll(stmt, COPIES, function, block, &interleaved);
                block.extend(rest);
            }
            _ => {
                read.extend(inside);
                block.push(stmt);
            }
        }
    }
    read
}

fn is_in_sweep(nests: &[Stmt], wanted: &Stmt) -> bool {
    let sweeps = nests.iter().flat_map(Stmt::blocks).flatten().flat_map(Stmt::blocks);
    sweeps.flatten().any(|stmt| std::ptr::eq(stmt, wanted))
}

fn is_long(counted: &For) -> bool {
    counted.trips.as_int().is_none_or(|trips| trips >= FEWEST_TRIPS)
}

/// The address that a loop updates in each iteration, by one sweep that ends its body and does nothing else.
fn accumulated(stmt: &Stmt, usage: &Usage) -> Option<Address> {
    let StmtKind::For(outer) = &stmt.kind else { return None };
    let (Stmt { kind: StmtKind::For(sweep), .. }, before) = outer.body.split_last()? else { return None };
    let (&Stmt { kind: StmtKind::Store(address, _), .. }, steps) = sweep.body.split_last()? else { return None };
    let is_plain = |stmt: &Stmt, is_in_sweep: bool| match stmt.kind {
        StmtKind::Assign(_, Expr::Load(from)) => from.object != address.object || is_in_sweep && from == address,
        StmtKind::Assign(..) | StmtKind::Check { .. } => true,
        _ => false,
    };
    let (varying, private) = (varying(outer), usage.private_to(&outer.body));
    let is_suited = is_long(outer)
        && is_long(sweep)
        && sweep.parallel == Some(Parallel::default())
        && steps.len() <= LARGEST_SWEEP
        && before.iter().all(|stmt| is_plain(stmt, false))
        && steps.iter().all(|stmt| is_plain(stmt, true))
        && !address.depends_on(&varying)
        && sweep.trips.as_var().is_none_or(|trips| !varying.contains(&trips))
        && Effects::of(&outer.body).variables.iter().all(|var| private.contains(var));
    is_suited.then_some(address)
}

/// Whether the iterations of a loop are independent, and all read one of these addresses.
fn shares_reads(outer: &For, addresses: &[Address]) -> bool {
    let is_plain = |kind: &StmtKind| {
        !matches!(
            kind,
            StmtKind::Break | StmtKind::Continue | StmtKind::Loop(_) | StmtKind::Call { .. } | StmtKind::Service { .. }
        )
    };
    if addresses.is_empty() || outer.parallel != Some(Parallel::default()) || !is_long(outer) {
        return false;
    }
    let (varying, mut is_uniform) = (varying(outer), true);
    walk(&outer.body, &mut |stmt| {
        if let StmtKind::For(For { trips: Operand::Var(trips), .. }) = stmt.kind {
            is_uniform &= !varying.contains(&trips);
        }
    });
    is_uniform
        && size(&outer.body) <= LARGEST_JAMMED
        && !any(&outer.body, &|kind| !is_plain(kind))
        && addresses.iter().any(|address| !address.depends_on(&varying))
}

/// Joins copies that each end in a sweep over `object`. Each takes the value that the one before would have stored.
fn chained(copies: Vec<Block>, object: ObjectId) -> Block {
    let (mut before, mut sweeps) = (Block::new(), Vec::new());
    for mut copy in copies {
        sweeps.extend(copy.pop());
        append_new(&mut before, copy);
    }
    before.push(one_loop(sweeps, &|bodies| {
        let (mut steps, mut store) = (Block::new(), None::<Stmt>);
        for mut body in bodies {
            let earlier = std::mem::replace(&mut store, body.pop());
            for stmt in &mut body {
                if let (StmtKind::Assign(_, expr), Some(Stmt { kind: StmtKind::Store(_, value), .. })) =
                    (&mut stmt.kind, &earlier)
                    && matches!(expr, Expr::Load(from) if from.object == object)
                {
                    *expr = Expr::Copy(*value);
                }
            }
            append_new(&mut steps, body);
        }
        steps.into_iter().chain(store).collect()
    }));
    before
}
