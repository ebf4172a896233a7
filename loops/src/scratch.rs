//! A nest and an array in; whether each iteration of the outermost loop writes every element before it reads it out.
//!
//! For each read, the instances that a write is known to come before are taken away, write by write, until none is left.

use crate::affine::{Affine, Unknown};
use crate::budgets::MOST_PIECES;
use crate::dependence::Site;
use crate::nest::{Access, Effect, Nest, Path, numbered};
use crate::solver::{Solver, System};

/// The write's own unknowns are numbered from here, apart from the read's.
const FIRST_OWN: usize = usize::MAX / 2;

/// Only the writes that pass `is_sure` count, and each of those must happen whenever its guards hold.
pub fn is_scratch(nest: &Nest, array: usize, is_sure: &dyn Fn(Site) -> bool) -> bool {
    let (paths, mut solver) = (Path::all(&nest.tree, nest.statements.len()), Solver::default());
    let mut all = Vec::new();
    for (statement, accesses) in nest.statements.iter().enumerate() {
        let own = accesses.iter().enumerate().filter(|(_, it)| it.array == array);
        all.extend(own.map(|(access, it)| (Site { statement, access }, (&paths[statement], it))));
    }
    let (writes, reads): (Vec<_>, Vec<_>) = all.into_iter().partition(|(_, (_, it))| it.effect == Effect::Write);
    let mut is_covered = |read: (&Path<'_>, &Access)| {
        let mut whole = System::default();
        nest.facts.iter().chain(domain(read)).for_each(|constraint| whole.require(0, constraint));
        let mut left = vec![whole];
        for &(_, write) in writes.iter().filter(|(site, _)| is_sure(*site)) {
            for cover in (1..=write.0.shared_with(read.0).len()).filter_map(|level| covered(write, read, level)) {
                left = left.iter().flat_map(|piece| without(piece, &cover)).filter(|it| solver.may_hold(it)).collect();
                if left.len() > MOST_PIECES {
                    return false;
                }
            }
        }
        left.is_empty()
    };
    !reads.is_empty() && reads.iter().all(|&(_, read)| is_covered(read))
}

fn domain<'a>((path, access): (&'a Path<'_>, &'a Access)) -> impl Iterator<Item = &'a Affine> {
    path.loops.iter().flat_map(|repeated| &repeated.bounds).chain(&access.guards)
}

/// Constraints on the read under which the write has touched its element, in the same iteration of the first `level`
/// loops, and earlier in the next or, if there is none, in the text.
fn covered(write: (&Path<'_>, &Access), read: (&Path<'_>, &Access), level: usize) -> Option<Vec<Affine>> {
    let (shared, mut own) = (write.0.shared_with(read.0), Vec::new());
    let mut renamed = |affine: &Affine| {
        let is_own = |unknown: &Unknown| {
            !matches!(unknown, Unknown::Symbol(_)) && shared[..level].iter().all(|it| it.position != *unknown)
        };
        affine.terms().map(|(unknown, _)| unknown).filter(is_own).fold(affine.clone(), |all, unknown| {
            all.replaced(unknown, &Unknown::Local(FIRST_OWN + numbered(&mut own, unknown)).into())
        })
    };
    (write.1.subscripts.len() == read.1.subscripts.len() && !read.1.subscripts.is_empty()).then_some(())?;
    let mut constraints = Vec::new();
    for (written, wanted) in write.1.subscripts.iter().zip(&read.1.subscripts) {
        let gap = renamed(written.as_ref()?).minus(wanted.as_ref()?);
        constraints.extend([gap.scaled(-1), gap]);
    }
    match shared.get(level).map(|carrier| Affine::from(carrier.position)) {
        Some(position) => constraints.push(position.minus(&renamed(&position)).shifted(-1)),
        None => (write.0.rank < read.0.rank).then_some(())?,
    }
    constraints.extend(domain(write).map(renamed));
    // Any one choice of the write's instance is sound. The first constraint on an unknown gives the likeliest.
    let is_own = |unknown: &Unknown| matches!(unknown, Unknown::Local(FIRST_OWN..));
    while let Some(first) = constraints.iter().find(|it| it.terms().any(|(unknown, _)| is_own(&unknown))) {
        let (unknown, multiple) = first.terms().find(|(unknown, multiple)| is_own(unknown) && multiple.abs() == 1)?;
        let value = first.replaced(unknown, &0.into()).scaled(-multiple);
        constraints.iter_mut().for_each(|constraint| *constraint = constraint.replaced(unknown, &value));
    }
    Some(constraints)
}

/// Pieces that together hold the points of `piece` at which some constraint of `cover` fails.
fn without(piece: &System, cover: &[Affine]) -> Vec<System> {
    let mut rest = piece.clone();
    let failing = |constraint: &Affine| {
        let mut outside = rest.clone();
        outside.require(0, &constraint.scaled(-1).shifted(-1));
        rest.require(0, constraint);
        outside
    };
    cover.iter().map(failing).collect()
}
