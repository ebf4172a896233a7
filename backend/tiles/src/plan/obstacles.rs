//! Why a loop is not spread.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};
use scode::{Origin, Service, Stmt, StmtKind};
use serde::Serialize;

use super::{Plan, choices};
use crate::Job;
use crate::mcode::LoopKey;

/// Of several in one loop, the earliest here is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Obstacle {
    NoCount,
    LeavesEarly,
    Prints,
    DrawsNumbers,
    Grows,
    Calls,
    Allocates,
    Dependence,
    IrregularStores,
    TooLittleWork,
    Directive,
    /// It prints only in the library, which the back end cannot tell.
    MayWarn,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Obstacle::NoCount => "its count is not known when it starts",
            Obstacle::LeavesEarly => "it may end early",
            Obstacle::Prints => "its output and errors must keep their order",
            Obstacle::DrawsNumbers => "its random numbers must keep their order",
            Obstacle::Calls => "it calls a function that is not inlined",
            Obstacle::Grows => "it grows an array",
            Obstacle::Allocates => "it makes an array",
            Obstacle::Dependence => "an iteration may depend on an earlier one",
            Obstacle::IrregularStores => "where it stores is not known when it starts",
            Obstacle::TooLittleWork => "spreading it would cost more than it saves",
            Obstacle::MayWarn => "a built-in function in it may print a warning",
            Obstacle::Directive => "a `serial` directive keeps it on one tile",
        })
    }
}

/// For the outermost loop of each origin, unless it lies in a spread nest.
pub fn obstacles(job: &Job, plan: &Plan) -> FxHashMap<Origin, Obstacle> {
    let spreadable: Vec<LoopKey> = choices(job).nests.iter().map(|nest| nest.key).collect();
    let mut found = FxHashMap::default();
    let mut pending: Vec<&Stmt> = job.source.functions.iter().flat_map(|function| &function.body).collect();
    while let Some(stmt) = pending.pop() {
        if plan.spread.contains_key(&LoopKey::of(stmt)) || plan.chained.contains_key(&LoopKey::of(stmt)) {
            continue;
        }
        let obstacle = of_loop(stmt, || spreadable.contains(&LoopKey::of(stmt)));
        obstacle.into_iter().for_each(|obstacle| _ = found.entry(stmt.origin).or_insert(obstacle));
        pending.extend(stmt.blocks().flatten());
    }
    found
}

/// Why a loop that is not spread is not.
pub(super) fn of_loop(stmt: &Stmt, is_spreadable: impl Fn() -> bool) -> Option<Obstacle> {
    match &stmt.kind {
        StmtKind::Loop(_) => Some(Obstacle::NoCount),
        StmtKind::For(counted) if counted.notes.placing == Some(scode::Placing::Serial) => Some(Obstacle::Directive),
        StmtKind::For(counted) if counted.notes.tasks.is_some() => Some(Obstacle::TooLittleWork),
        StmtKind::For(counted) if counted.parallel.is_none() => Some(in_serial_loop(stmt).0),
        StmtKind::For(_) if is_spreadable() => Some(Obstacle::TooLittleWork),
        StmtKind::For(_) => Some(Obstacle::IrregularStores),
        _ => None,
    }
}

/// Of the statements in and around the nests that are divided.
pub fn divided_origins(source: &scode::Program, plan: &Plan) -> FxHashSet<Origin> {
    let mut origins = FxHashSet::default();
    let divides =
        |stmt: &Stmt| plan.chained.contains_key(&LoopKey::of(stmt)) || plan.spread.contains_key(&LoopKey::of(stmt));
    for function in &source.functions {
        scode::walk(&function.body, &mut |stmt| {
            let is_divided = divides(stmt);
            scode::walk(std::slice::from_ref(stmt), &mut |inner| {
                origins.extend(is_divided.then_some(inner.origin));
                origins.extend(divides(inner).then_some(stmt.origin));
            });
        });
    }
    origins
}

/// The obstacle in a loop that is not parallel, and the statement that it lies in.
pub fn in_serial_loop(repeated: &Stmt) -> (Obstacle, Origin) {
    let leaves = repeated.blocks().any(|body| scode::jumps(body, &StmtKind::Break));
    let mut first = (if leaves { Obstacle::LeavesEarly } else { Obstacle::Dependence }, repeated.origin);
    scode::walk(std::slice::from_ref(repeated), &mut |stmt| {
        let own = match stmt.kind {
            StmtKind::Return(_) => Obstacle::LeavesEarly,
            StmtKind::Service { service: Service::RandomDouble | Service::Random | Service::Seed, .. } => {
                Obstacle::DrawsNumbers
            }
            StmtKind::Service { service: Service::CountResize, .. } => Obstacle::Grows,
            StmtKind::Allocate { .. } => Obstacle::Allocates,
            // An error is none: the first in program order is reported anyway.
            StmtKind::Service { service, .. } if service != Service::Raise && !service.pushes_value() => {
                Obstacle::Prints
            }
            StmtKind::Call { .. } => Obstacle::Calls,
            _ => return,
        };
        first = if own < first.0 { (own, stmt.origin) } else { first };
    });
    first
}
