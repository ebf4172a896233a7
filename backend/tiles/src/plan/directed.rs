//! Makes a plan obey `spread`, `pipeline` and `serial`, and says why where it does not.

use rustc_hash::FxHashMap;
use scode::{For, Placing, Stmt, StmtKind, Warning};

use super::{Distribution, Migration, Obstacle, Plan, Spread, choices, is_clearly_faster, obstacles};
use crate::chain::{self, Division, Manner};
use crate::mcode::LoopKey;
use crate::tile_set::TileSet;
use crate::{Candidate, Error, Job};

/// A loop that a step places.
struct Placed<'a> {
    stmt: &'a Stmt,
    counted: &'a For,
    placing: Placing,
}

fn placed<'a>(job: &Job<'a>) -> Vec<Placed<'a>> {
    let mut all = Vec::new();
    for function in job.source.functions.iter().filter(|_| job.hardware.grid.tile_count() > 1) {
        scode::walk(&function.body, &mut |stmt| {
            if let StmtKind::For(counted) = &stmt.kind {
                all.extend(counted.notes.placing.map(|placing| Placed { stmt, counted, placing }));
            }
        });
    }
    all
}

pub fn has_demands(job: &Job) -> bool {
    placed(job).iter().any(|each| each.placing.is_demand())
}

/// Of the best static plan and the best chain, each made to obey, the one that meets more demands, or else the faster.
pub fn best(job: &Job, spread: &Plan, chained: Option<&Plan>) -> Result<Candidate, Error> {
    let unmet = |candidate: &Candidate| placed(job).iter().filter(|it| !it.is_met(job, &candidate.plan)).count();
    let alone = Plan { unrolled_size: spread.unrolled_size, ..Plan::serial() };
    let (spread, chained) =
        (job.build(&obeying(job, spread.clone()))?, in_chain(job, chained.cloned().unwrap_or(alone)));
    if chained.chained.is_empty() {
        return Ok(spread);
    }
    let chained = job.build(&chained)?;
    let is_better = (unmet(&chained), !is_clearly_faster(&chained, &spread, 1.0)) < (unmet(&spread), true);
    Ok(if is_better { chained } else { spread })
}

/// The plan with the demands that its kind can meet.
pub fn obeying(job: &Job, mut plan: Plan) -> Plan {
    if !has_demands(job) {
        return plan;
    } else if !plan.chained.is_empty() {
        return in_chain(job, plan);
    }
    let nests = choices(job).nests;
    for each in placed(job) {
        each.release(&mut plan.spread, |spread| spread.divided);
        if each.placing == Placing::Serial {
            plan.team = TileSet::FIRST;
        }
        let (Some((distribution, tiles)), divided) = (each.dealing(job), LoopKey::of(each.stmt)) else { continue };
        if let Some(nest) = nests.iter().find(|nest| nest.dividable.contains(&divided)) {
            let is_inside =
                |key: &LoopKey| nests.iter().any(|inner| inner.key == *key && inner.outer.contains(&nest.key));
            plan.spread.retain(|key, _| !nest.outer.contains(key) && !is_inside(key));
            let migration = job.options.migration.unwrap_or(Migration::Network);
            plan.spread.insert(nest.key, Spread { divided, migration, distribution, tiles });
        }
    }
    plan
}

fn in_chain(job: &Job, mut plan: Plan) -> Plan {
    let nests = chain::nests(job.source, job.hardware);
    for each in placed(job) {
        each.release(&mut plan.chained, |division| division.divided);
        let (divided, is_pipeline) = (LoopKey::of(each.stmt), each.placing == Placing::Pipeline);
        // A pair may be divided with either loop outside.
        let is_pair = |it: &Division| it.manner == Manner::Flat && each.is_outer_of(it.divided);
        let suits = |it: &Division| (it.divided == divided || is_pair(it)) && each.suits(it.manner);
        let way = nests.iter().find_map(|nest| Some((nest, nest.ways.iter().map(|way| way.division).find(suits)?)));
        let is_wanted = (is_pipeline || each.dealing(job).is_some()) && !plan.chained.values().any(suits);
        if let Some((nest, division)) = way.filter(|_| is_wanted) {
            plan.chained
                .retain(|key, _| nest.outer.iter().all(|&outer| LoopKey::of(outer) != *key) && !holds(nest.stmt, *key));
            plan.chained.insert(LoopKey::of(nest.stmt), division);
        }
    }
    plan
}

/// A warning for each step that the plan does not follow.
pub fn ignored(job: &Job, plan: &Plan) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for each in placed(job).iter().filter(|each| !each.is_met(job, plan)) {
        let message =
            format!("`{}` is not obeyed: {}", each.placing.step(&each.counted.notes.label), each.cause(job, plan));
        let warning = Warning { origin: each.stmt.origin, message };
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }
    warnings
}

impl Placed<'_> {
    /// How it wants its iterations dealt out, and to how many tiles.
    fn dealing(&self, job: &Job) -> Option<(Distribution, usize)> {
        let (distribution, tiles) = match self.placing {
            Placing::Spread { is_cyclic: false, tiles } => (Distribution::Block, tiles),
            Placing::Spread { is_cyclic: true, tiles } => (Distribution::Cyclic(1), tiles),
            Placing::Grid { tiles } => (Distribution::Grid, tiles),
            Placing::Parallel | Placing::Pipeline | Placing::Serial => return None,
        };
        Some((distribution, tiles.unwrap_or(usize::MAX).min(job.hardware.grid.tile_count())))
    }

    /// Whether a chain that divides it in that manner comes as near as a chain can.
    fn suits(&self, manner: Manner) -> bool {
        match self.placing {
            Placing::Pipeline => manner == Manner::Striped,
            Placing::Grid { .. } => manner == Manner::Flat,
            _ => matches!(manner, Manner::ByOwner | Manner::Even | Manner::Delivered),
        }
    }

    fn is_outer_of(&self, inner: LoopKey) -> bool {
        self.counted.body.iter().any(|stmt| LoopKey::of(stmt) == inner)
    }

    /// If it is to be serial, takes out the nests that divide it or a loop inside it.
    fn release<T>(&self, nests: &mut FxHashMap<LoopKey, T>, divided: impl Fn(&T) -> LoopKey) {
        nests.retain(|_, way| self.placing != Placing::Serial || !holds(self.stmt, divided(way)));
    }

    fn is_met(&self, job: &Job, plan: &Plan) -> bool {
        let key = LoopKey::of(self.stmt);
        let spread = plan.spread.values().find(|spread| spread.divided == key);
        let chained = plan
            .chained
            .values()
            .find(|it| it.divided == key || it.manner == Manner::Flat && self.is_outer_of(it.divided));
        let is_pipeline = chained.is_some_and(|division| division.manner == Manner::Striped);
        match (self.placing, self.dealing(job)) {
            (_, Some(wanted)) => {
                let dealt = |it: &Spread| {
                    (if it.migration == Migration::Network { it.distribution } else { Distribution::Block }, it.tiles)
                };
                let is_chained = chained.is_some_and(|it| self.suits(it.manner)) && wanted.0 != Distribution::Cyclic(1);
                spread.map(dealt) == Some(wanted) || is_chained
            }
            (Placing::Pipeline, _) => is_pipeline,
            (Placing::Serial, _) => divided(plan).all(|(_, divided)| !holds(self.stmt, divided)),
            // The optimiser has warned of a loop that is not parallel, and any loop of the nest may stand in for it.
            _ => !self.is_independent() || divided(plan).any(|(nest, _)| self.overlaps(job, nest)),
        }
    }

    fn is_independent(&self) -> bool {
        self.counted.parallel.is_some() || self.counted.notes.tasks.is_some()
    }

    /// Whether either of this loop and that nest holds the other.
    fn overlaps(&self, job: &Job, nest: LoopKey) -> bool {
        let mut overlaps = holds(self.stmt, nest);
        for function in &job.source.functions {
            scode::walk(&function.body, &mut |stmt| {
                overlaps |= LoopKey::of(stmt) == nest && holds(stmt, LoopKey::of(self.stmt))
            });
        }
        overlaps
    }

    fn cause(&self, job: &Job, plan: &Plan) -> String {
        let is_divided = divided(plan).any(|(_, divided)| divided == LoopKey::of(self.stmt));
        let cause = match self.placing {
            Placing::Pipeline => {
                "it must be one of two nested loops, move along a vector or from column to column, and depend only on its neighbours"
            }
            Placing::Serial => "another step divides a loop inside it",
            _ if is_divided => {
                "it is divided in plain blocks, as any other way needs sizes and subscripts that are known when compiling"
            }
            _ => {
                return match obstacles::of_loop(self.stmt, || {
                    choices(job).nests.iter().any(|it| it.key == LoopKey::of(self.stmt))
                }) {
                    Some(Obstacle::TooLittleWork) if self.placing.is_demand() => {
                        "it cannot be divided together with the other loops that steps place".to_owned()
                    }
                    obstacle => obstacle.unwrap_or(Obstacle::Dependence).to_string(),
                };
            }
        };
        cause.to_owned()
    }
}

/// Each nest that the plan shares out, and its loop that is divided.
fn divided(plan: &Plan) -> impl Iterator<Item = (LoopKey, LoopKey)> {
    plan.spread
        .iter()
        .map(|(&nest, it)| (nest, it.divided))
        .chain(plan.chained.iter().map(|(&nest, it)| (nest, it.divided)))
}

/// Whether that loop is `stmt`, or lies inside it.
fn holds(stmt: &Stmt, key: LoopKey) -> bool {
    chain::statements_of([stmt]).contains(&key)
}
