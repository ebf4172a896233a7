//! A nest in; the pairs of accesses that touch one element in a fixed order out, with how far apart they are.

use std::fmt;

use crate::affine::{Affine, Unknown};
use crate::budgets::FARTHEST;
use crate::nest::{Access, Effect, Loop, Nest, Path};
use crate::solver::{Solver, System};

#[derive(Clone, Debug, PartialEq)]
pub struct Dependence {
    pub array: usize,
    pub kind: Kind,
    /// The access that comes first in the program as written.
    pub source: Site,
    pub sink: Site,
    /// In iterations of each loop around both, outermost first.
    pub distance: Vec<Distance>,
    /// Otherwise it is only assumed: something is not affine, or depends on a symbol, or the budget ran out.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub statement: usize,
    pub access: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Flow,
    Anti,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Distance {
    Exactly(i64),
    Positive,
    Negative,
    Any,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["flow", "anti", "output"][self as usize]
    }
}

impl fmt::Display for Distance {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exactly(distance) => write!(out, "{distance}"),
            Self::Positive => out.write_str("+"),
            Self::Negative => out.write_str("-"),
            Self::Any => out.write_str("*"),
        }
    }
}

/// The dependences between different iterations of the nest's outermost loop. It is parallel if there are none.
pub fn dependences(nest: &Nest) -> Vec<Dependence> {
    let (paths, mut solver, mut found) = (Path::all(&nest.tree, nest.statements.len()), Solver::default(), Vec::new());
    for conflict in conflicts(nest, &paths, &[]) {
        let Some(carried) = conflict.at_level(0).filter(|_| !conflict.loops.is_empty()) else { continue };
        found.extend(conflict.dependence(&carried, &mut solver));
        if solver.is_spent() {
            found.extend(conflict.dependence(&carried, &mut solver).filter(|last| found.last() != Some(last)));
            break;
        }
    }
    found
}

/// Whether [`dependences`] would find none. It stops at the first, and measures no distance.
pub fn is_parallel(nest: &Nest) -> bool {
    let (paths, mut solver) = (Path::all(&nest.tree, nest.statements.len()), Solver::default());
    let mut carried = conflicts(nest, &paths, &[]).filter(|it| !it.loops.is_empty()).filter_map(|it| it.at_level(0));
    !carried.any(|system| solver.may_hold(&system))
}

/// Whether a loop is parallel in which each access is at its one subscript plus `stride` times the iteration's number.
///
/// That product is not affine. But two iterations meet only where their subscripts differ by a multiple of the stride,
/// and so by at least the stride, or where the stride is 0. `nonzero` is a value of the symbols that is known not to be.
pub fn keep_to_windows(accesses: &[Access], stride: &Affine, nonzero: Option<&Affine>) -> bool {
    let mut solver = Solver::default();
    let mut may_meet = |first: &Access, second: &Access| {
        let ([Some(one)], [Some(other)]) = (&first.subscripts[..], &second.subscripts[..]) else { return true };
        let mut both = System::default();
        for (side, access) in [first, second].into_iter().enumerate() {
            access.guards.iter().for_each(|guard| both.require(side, guard));
        }
        let case = |sign: i64, side_of_zero: i64| {
            let mut system = both.clone();
            nonzero.into_iter().for_each(|value| system.require(0, &value.scaled(side_of_zero).shifted(-1)));
            if sign == 0 {
                system.require_zero(0, stride);
                system.equate(one, other);
            } else {
                system.require(0, &stride.scaled(sign).shifted(-1));
                system.order(&other.plus(stride, 1).scaled(sign), &one.scaled(sign));
            }
            system
        };
        [-1, 0, 1].into_iter().any(|sign| [-1, 1].into_iter().any(|side| solver.may_hold(&case(sign, side))))
    };
    let mut pairs = accesses.iter().flat_map(|first| accesses.iter().map(move |second| (first, second)));
    !pairs.any(|(first, second)| {
        (first.effect != Effect::Read || second.effect != Effect::Read) && may_meet(first, second)
    })
}

/// Two accesses to one array, not both reads, with the constraints under which they touch the same element.
pub(crate) struct Conflict<'a> {
    pub source: Site,
    pub sink: Site,
    pub loops: &'a [&'a Loop],
    pub kind: Kind,
    array: usize,
    system: System,
    is_exact: bool,
    is_forward: bool,
    /// The array is private to each iteration of so many of the loops.
    private_depth: usize,
}

/// The arrays in `shared` count as private to no loop.
pub(crate) fn conflicts<'a>(
    nest: &'a Nest,
    paths: &'a [Path<'a>],
    shared: &'a [usize],
) -> impl Iterator<Item = Conflict<'a>> {
    let sites = move || {
        nest.statements.iter().enumerate().flat_map(|(statement, accesses)| {
            let is_new = |&(position, access): &(usize, &Access)| !accesses[..position].contains(access);
            accesses.iter().enumerate().filter(is_new).map(move |(access, it)| (Site { statement, access }, it))
        })
    };
    let mut all: Vec<(Site, &Access)> = sites().collect();
    all.sort_by_key(|(_, access)| access.array);
    let groups: Vec<Vec<_>> = all.chunk_by(|a, b| a.1.array == b.1.array).map(<[_]>::to_vec).collect();
    groups.into_iter().flat_map(move |group| {
        let count = group.len();
        (0..count * count)
            .filter_map(move |pair| conflict(nest, paths, shared, group[pair / count], group[pair % count]))
    })
}

fn conflict<'a>(
    nest: &Nest,
    paths: &'a [Path<'a>],
    shared: &[usize],
    (source, first): (Site, &Access),
    (sink, second): (Site, &Access),
) -> Option<Conflict<'a>> {
    let kind = match (first.effect, second.effect) {
        (Effect::Read, Effect::Read) => return None,
        (Effect::Fold(one), Effect::Fold(other)) if one == other => return None,
        (Effect::Read, _) => Kind::Anti,
        (_, Effect::Write) => Kind::Output,
        _ => Kind::Flow,
    };
    let (from, to, array) = (&paths[source.statement], &paths[sink.statement], first.array);
    let loops = from.shared_with(to);
    let private = loops.iter().rposition(|repeated| repeated.private.contains(&array) && !shared.contains(&array));
    let mut system = System::default();
    nest.facts.iter().for_each(|fact| system.require(0, fact));
    for (side, (path, access)) in [(from, first), (to, second)].into_iter().enumerate() {
        let bounds = path.loops.iter().flat_map(|repeated| &repeated.bounds);
        bounds.chain(&access.guards).for_each(|bound| system.require(side, bound));
    }
    let mut is_exact = first.is_certain && second.is_certain;
    if first.subscripts.len() == second.subscripts.len() {
        for pair in first.subscripts.iter().zip(&second.subscripts) {
            if let (Some(one), Some(other)) = pair {
                system.equate(one, other);
                is_exact &= !has_symbols(&one.minus(other));
            } else {
                is_exact = false;
            }
        }
    } else {
        is_exact &= first.subscripts.is_empty() || second.subscripts.is_empty();
    }
    let (is_forward, private_depth) = (from.rank < to.rank, private.map_or(0, |depth| depth + 1));
    Some(Conflict { source, sink, loops, kind, array, system, is_exact, is_forward, private_depth })
}

fn has_symbols(affine: &Affine) -> bool {
    affine.terms().any(|(unknown, _)| matches!(unknown, Unknown::Symbol(_)))
}

impl Conflict<'_> {
    /// The constraints for the source to come first thanks to the loop at `level` or, past the last, to the text.
    pub fn at_level(&self, level: usize) -> Option<System> {
        (level >= self.private_depth).then_some(())?;
        let mut system = self.system.clone();
        for repeated in &self.loops[..level] {
            system.equate(&repeated.position.into(), &repeated.position.into());
        }
        match self.loops.get(level) {
            Some(carrier) => Some(system.with_gap(carrier.position, 1, 1)),
            None => self.is_forward.then_some(system),
        }
    }

    /// `None` if no instances satisfy `system`.
    pub fn dependence(&self, system: &System, solver: &mut Solver) -> Option<Dependence> {
        let holds = solver.holds(system);
        (holds != Some(false)).then(|| Dependence {
            array: self.array,
            kind: self.kind,
            source: self.source,
            sink: self.sink,
            distance: self.loops.iter().map(|repeated| distance(system, repeated.position, solver)).collect(),
            is_certain: self.is_exact && holds.is_some(),
        })
    }
}

fn distance(system: &System, position: Unknown, solver: &mut Solver) -> Distance {
    let mut reaches = |sign: i64, least: i64| solver.may_hold(&system.with_gap(position, sign, least));
    let (sign, direction) = match (reaches(1, 1), reaches(-1, 1)) {
        (false, false) => return Distance::Exactly(0),
        (true, false) if !reaches(-1, 0) => (1, Distance::Positive),
        (false, true) if !reaches(1, 0) => (-1, Distance::Negative),
        _ => return Distance::Any,
    };
    // Doubling and then halving finds the least size of the gap, which is the distance if no gap is larger.
    let (mut below, mut least) = (0, 1);
    while !reaches(-sign, -least) {
        if least >= FARTHEST {
            return direction;
        }
        (below, least) = (least, least * 2);
    }
    while least - below > 1 {
        let middle = (below + least) / 2;
        (below, least) = if reaches(-sign, -middle) { (below, middle) } else { (middle, least) };
    }
    if reaches(sign, least + 1) { direction } else { Distance::Exactly(sign * least) }
}
