//! Unroll and jam, which keeps the sums of a matrix product in registers.
//!
//! Where `for k, for i, C(i) = C(i) + ...` updates the same elements again and again, several `k` are done in one
//! sweep, in their order, and only the last is stored. Several iterations of a parallel loop around that then share
//! the sweep too, if they read the same elements in it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::budgets::{LARGEST_JAMMED, LARGEST_SWEEP};
use crate::model::*;
use crate::optimise::usage::{Effects, Usage, rename, size, twin};
use crate::optimise::writer::Writer;
use crate::optimise::{Context, with_stack};
use crate::visit::{any, walk, walk_mut};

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
            unroll(stmt, function, block, &|copies, _| chained(copies, address.object));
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
            StmtKind::For(outer) if shares_reads(outer, &inside) => unroll(stmt, function, block, &interleaved),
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

/// The variables of a loop's body that may differ between its iterations.
fn varying(counted: &For) -> FxHashSet<Var> {
    let effects = Effects::of(&counted.body);
    let mut found: FxHashSet<Var> = counted.inductions.iter().map(|induction| induction.var).collect();
    let mut seen = FxHashSet::default();
    // Whatever is assigned twice may depend on a branch or on an earlier iteration.
    walk(&counted.body, &mut |stmt| stmt.each_written(&mut |var| found.extend((!seen.insert(var)).then_some(var))));
    walk(&counted.body, &mut |stmt| {
        let mut varies = match stmt.kind {
            StmtKind::Assign(_, Expr::Load(address)) => effects.changes(address.object),
            StmtKind::Assign(..) | StmtKind::For(_) => false,
            _ => true,
        };
        stmt.each_read(&mut |var| varies |= found.contains(&var));
        stmt.each_written(&mut |var| found.extend(varies.then_some(var)));
    });
    found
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

/// Writes a loop whose body `join` makes of several copies, and then the loop itself for the iterations left over.
/// `join` is also told which variables of the first copy differ between copies.
fn unroll(
    mut stmt: Stmt,
    function: &mut Function,
    out: &mut Block,
    join: &dyn Fn(Vec<Block>, &FxHashSet<Var>) -> Block,
) {
    let (origin, own) = (stmt.origin, Effects::of_stmt(&stmt).variables);
    let StmtKind::For(counted) = &mut stmt.kind else { return };
    let (mut copies, mut starts, mut differing) = (Vec::new(), Block::new(), FxHashSet::default());
    let leaders: Vec<Var> = counted.inductions.iter().map(|induction| twin(function, induction.var)).collect();
    for copy in 0..COPIES {
        let (mut body, mut names) = (counted.body.clone(), FxHashMap::default());
        for (induction, &leader) in counted.inductions.iter().zip(&leaders) {
            let name = *names.entry(induction.var).or_insert(twin(function, induction.var));
            let moved =
                folded(&mut Writer { function, out: &mut starts, origin }, Binary::Mul, induction.step, copy.into());
            starts.push(Stmt { kind: StmtKind::Assign(name, Expr::Binary(Binary::Add, leader.into(), moved)), origin });
        }
        rename(&mut body, &mut |var| {
            if own.contains(&var) { *names.entry(var).or_insert_with(|| twin(function, var)) } else { var }
        });
        walk_mut(&mut body, &mut |inner| {
            if let StmtKind::For(For { parallel: Some(parallel), .. }) = &mut inner.kind {
                parallel.reductions.iter_mut().for_each(|it| it.var = names.get(&it.var).copied().unwrap_or(it.var));
            }
        });
        differing.extend(varying(counted).iter().filter_map(|var| names.get(var)));
        copies.push(body);
    }
    starts.extend(join(copies, &differing));

    let writer = &mut Writer { function, out, origin };
    let trips = folded(writer, Binary::Max, counted.trips, 0.into());
    let whole = folded(writer, Binary::Div, trips, COPIES.into());
    let done = folded(writer, Binary::Mul, whole, COPIES.into());
    let mut inductions = Vec::new();
    for (induction, var) in counted.inductions.iter_mut().zip(leaders) {
        inductions.push(Induction {
            var,
            start: induction.start,
            step: folded(writer, Binary::Mul, induction.step, COPIES.into()),
        });
        let moved = folded(writer, Binary::Mul, induction.step, done);
        induction.start = folded(writer, Binary::Add, induction.start, moved);
    }
    let jammed = For {
        trips: whole,
        inductions,
        body: starts,
        parallel: counted.parallel.clone(),
        notes: counted.notes.clone(),
    };
    counted.trips = folded(writer, Binary::Sub, counted.trips, done);
    let has_rest = counted.trips != 0.into();
    out.push(Stmt { kind: StmtKind::For(jammed), origin });
    out.extend(has_rest.then_some(stmt));
}

fn folded(writer: &mut Writer, operator: Binary, left: Operand, right: Operand) -> Operand {
    Expr::Binary(operator, left, right).fold(Precision::Double).unwrap_or_else(|| writer.binary(operator, left, right))
}

/// Joins copies that each end in a sweep over `object`. Each takes the value that the one before would have stored.
fn chained(copies: Vec<Block>, object: ObjectId) -> Block {
    let (mut before, mut sweeps) = (Block::new(), Vec::new());
    for mut copy in copies {
        sweeps.extend(copy.pop());
        before.append(&mut copy);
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
            steps.append(&mut body);
        }
        steps.into_iter().chain(store).collect()
    }));
    before
}

/// Joins independent copies statement by statement, so that all loads of a step come before its stores.
fn interleaved(copies: Vec<Block>, differing: &FxHashSet<Var>) -> Block {
    let (mut joined, mut copies) = (Block::new(), copies.into_iter().map(Vec::into_iter).collect::<Vec<_>>());
    while let Some(mut alike) = copies.iter_mut().map(Iterator::next).collect::<Option<Vec<Stmt>>>() {
        let mut is_uniform = true;
        alike[0].each_read(&mut |var| is_uniform &= !differing.contains(&var));
        match &alike[0].kind {
            // A reduction is marked under one copy's names alone.
            StmtKind::For(inner) if inner.parallel.as_ref().is_none_or(|it| it.reductions.is_empty()) => {
                joined.push(one_loop(alike, &|bodies| interleaved(bodies, differing)))
            }
            StmtKind::If { .. } if is_uniform => {
                let mut arms = [Vec::new(), Vec::new()];
                for stmt in &mut alike {
                    stmt.blocks_mut().zip(&mut arms).for_each(|(block, arm)| arm.push(std::mem::take(block)));
                }
                alike[0].blocks_mut().zip(arms).for_each(|(block, arm)| *block = interleaved(arm, differing));
                joined.push(alike.swap_remove(0));
            }
            _ => joined.append(&mut alike),
        }
    }
    joined
}

/// One loop for several that run equally often.
fn one_loop(mut loops: Vec<Stmt>, join: &dyn Fn(Vec<Block>) -> Block) -> Stmt {
    let (mut inductions, mut bodies) = (Vec::new(), Vec::new());
    for stmt in &mut loops {
        if let StmtKind::For(counted) = &mut stmt.kind {
            inductions.append(&mut counted.inductions);
            bodies.push(std::mem::take(&mut counted.body));
        }
    }
    let mut first = loops.swap_remove(0);
    if let StmtKind::For(counted) = &mut first.kind {
        (counted.inductions, counted.body) = (inductions, join(bodies));
    }
    first
}
