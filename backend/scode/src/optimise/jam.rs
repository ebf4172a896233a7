//! Unroll and jam: several iterations of a loop share the loops inside it, and whatever is the same in all of them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::usage::{Effects, rename, twin};
use super::writer::Writer;
use crate::model::*;
use crate::visit::{walk, walk_mut, written_in};

/// The variables of a loop's body that may differ between its iterations.
pub(super) fn varying(counted: &For) -> FxHashSet<Var> {
    let effects = Effects::of(&counted.body);
    let mut found: FxHashSet<Var> = counted.inductions.iter().map(|induction| induction.var).collect();
    let mut seen = FxHashSet::default();
    // Whatever is assigned twice may depend on a branch or on an earlier iteration.
    walk(&counted.body, &mut |stmt| stmt.each_written(&mut |var| found.extend((!seen.insert(var)).then_some(var))));
    walk(&counted.body, &mut |stmt| {
        let mut varies = match stmt.kind {
            StmtKind::Assign(_, Expr::Load(address)) => effects.changes(address.object),
            StmtKind::Assign(..) | StmtKind::For(_) | StmtKind::If { .. } => false,
            _ => true,
        };
        stmt.each_read(&mut |var| varies |= found.contains(&var));
        if varies {
            found.extend(written_in(std::slice::from_ref(stmt)));
        }
    });
    found
}

/// Writes a loop whose body `join` makes of `count` copies. Gives the loop itself, cut to the iterations left over.
pub(super) fn unroll(
    mut stmt: Stmt,
    count: i64,
    function: &mut Function,
    out: &mut Block,
    join: &dyn Fn(Vec<Block>) -> Block,
) -> Option<Stmt> {
    let (origin, own) = (stmt.origin, Effects::of_stmt(&stmt).variables);
    let StmtKind::For(counted) = &mut stmt.kind else { return Some(stmt) };
    let (mut copies, mut starts, mut names, varying) =
        (Vec::new(), Block::new(), FxHashMap::default(), varying(counted));
    let leaders: Vec<Var> = counted.inductions.iter().map(|induction| twin(function, induction.var)).collect();
    for copy in 0..count {
        let mut body = counted.body.clone();
        names.retain(|var, _| !varying.contains(var));
        for (induction, &leader) in counted.inductions.iter().zip(&leaders) {
            let name = *names.entry(induction.var).or_insert(twin(function, induction.var));
            let moved = Writer { function, out: &mut starts, origin }.folded(Binary::Mul, induction.step, copy);
            starts.push(Stmt { kind: StmtKind::Assign(name, Expr::Binary(Binary::Add, leader.into(), moved)), origin });
        }
        rename_own(&mut body, &own, &mut names, function);
        copies.push(body);
    }
    starts.extend(join(copies));

    let writer = &mut Writer { function, out, origin };
    let trips = writer.folded(Binary::Max, counted.trips, 0);
    let whole = writer.folded(Binary::Div, trips, count);
    let done = writer.folded(Binary::Mul, whole, count);
    let mut inductions = Vec::new();
    for (induction, var) in counted.inductions.iter().zip(leaders) {
        inductions.push(Induction {
            var,
            start: induction.start,
            step: writer.folded(Binary::Mul, induction.step, count),
        });
    }
    let (parallel, notes) = (counted.parallel.clone(), counted.notes.clone());
    let jammed = For { trips: whole, inductions, body: starts, parallel, notes };
    skip(counted, done, writer);
    counted.trips = writer.folded(Binary::Sub, counted.trips, done);
    out.push(Stmt { kind: StmtKind::For(jammed), origin });
    (counted.trips != 0.into()).then_some(stmt)
}

/// Starts the loop so many iterations later.
pub(super) fn skip(counted: &mut For, iterations: Operand, writer: &mut Writer) {
    for induction in &mut counted.inductions {
        let moved = writer.folded(Binary::Mul, induction.step, iterations);
        induction.start = writer.folded(Binary::Add, induction.start, moved);
    }
}

/// Gives each of the variables in `own` the name in `names`, or else a new one.
pub(super) fn rename_own(
    block: &mut [Stmt],
    own: &FxHashSet<Var>,
    names: &mut FxHashMap<Var, Var>,
    function: &mut Function,
) {
    rename(block, &mut |var| {
        if own.contains(&var) { *names.entry(var).or_insert_with(|| twin(function, var)) } else { var }
    });
    walk_mut(block, &mut |inner| {
        if let StmtKind::For(For { parallel: Some(parallel), .. }) = &mut inner.kind {
            parallel.reductions.iter_mut().for_each(|it| it.var = names.get(&it.var).copied().unwrap_or(it.var));
        }
    });
}

/// Joins independent copies statement by statement, so that all loads of a step come before its stores.
pub(super) fn interleaved(copies: Vec<Block>) -> Block {
    in_step(copies, &interleaved)
}

/// The same, but in the innermost blocks one copy follows another, which takes fewer registers.
pub(super) fn in_turn(copies: Vec<Block>) -> Block {
    if copies.iter().flatten().any(|stmt| stmt.blocks().next().is_some()) {
        return in_step(copies, &in_turn);
    }
    let mut joined = Block::new();
    copies.into_iter().for_each(|copy| append_new(&mut joined, copy));
    joined
}

fn in_step(copies: Vec<Block>, inside: &dyn Fn(Vec<Block>) -> Block) -> Block {
    let (mut joined, mut copies) = (Block::new(), copies.into_iter().map(Vec::into_iter).collect::<Vec<_>>());
    while let Some(mut alike) = copies.iter_mut().map(Iterator::next).collect::<Option<Vec<Stmt>>>() {
        alike.dedup();
        match (&alike[0].kind, alike.get(1).map(|second| &second.kind)) {
            (StmtKind::For(one), Some(StmtKind::For(other))) if one.trips == other.trips => {
                joined.push(one_loop(alike, inside))
            }
            (StmtKind::If { condition, .. }, Some(StmtKind::If { condition: other, .. })) if condition == other => {
                let mut arms = [Vec::new(), Vec::new()];
                for stmt in &mut alike {
                    stmt.blocks_mut().zip(&mut arms).for_each(|(block, arm)| arm.push(std::mem::take(block)));
                }
                alike[0].blocks_mut().zip(arms).for_each(|(block, arm)| *block = inside(arm));
                joined.push(alike.swap_remove(0));
            }
            _ => joined.append(&mut alike),
        }
    }
    joined
}

/// One loop for several that run equally often.
pub(super) fn one_loop(mut loops: Vec<Stmt>, join: &dyn Fn(Vec<Block>) -> Block) -> Stmt {
    let (mut inductions, mut reductions, mut bodies) = (Vec::new(), Vec::new(), Vec::new());
    for stmt in &mut loops {
        if let StmtKind::For(counted) = &mut stmt.kind {
            counted.inductions.iter().for_each(|&induction| _ = loops::numbered(&mut inductions, induction));
            counted.reductions().iter().for_each(|&reduction| _ = loops::numbered(&mut reductions, reduction));
            bodies.push(std::mem::take(&mut counted.body));
        }
    }
    let mut first = loops.swap_remove(0);
    if let StmtKind::For(counted) = &mut first.kind {
        (counted.inductions, counted.body) = (inductions, join(bodies));
        counted.parallel = counted.parallel.as_ref().map(|_| Parallel { reductions });
    }
    first
}

/// What is the same in every copy is done once.
pub(super) fn append_new(joined: &mut Block, copy: Block) {
    let earlier = joined.len();
    for stmt in copy {
        if !joined[..earlier].contains(&stmt) {
            joined.push(stmt);
        }
    }
}
