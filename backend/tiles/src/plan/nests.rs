//! Finds the nests that can be spread, and guesses which of them would gain.

use scode::{Builder, Stmt, StmtKind};

use super::{Distribution, Migration, Plan, Spread};
use crate::Job;
use crate::distribute::{self, Copies};
use crate::estimate::Profile;
use crate::genetic::{Choices, Nest};
use crate::mcode::LoopKey;
use crate::select::{self, Spreadable, Survey};

/// Rough cycles to start and end a region over mirrors, and to fold a reduction's parts.
const MIRRORED_OVERHEAD: f64 = 70.0;
const REDUCTION_OVERHEAD: f64 = 60.0;

/// All that a plan for this program can decide. A nest comes after those around it.
pub fn choices(job: &Job) -> Choices {
    let mut nests = Vec::new();
    for_each_function(job, |finder, body| {
        let mut pending: Vec<(&Stmt, Vec<LoopKey>)> = body.iter().map(|stmt| (stmt, Vec::new())).collect();
        while let Some((stmt, mut outer)) = pending.pop() {
            let dividable: Vec<LoopKey> = finder.ways(stmt).iter().map(|way| way.divided).collect();
            if !dividable.is_empty() {
                nests.push(Nest { key: LoopKey::of(stmt), outer: outer.clone(), dividable });
                outer.push(LoopKey::of(stmt));
            }
            pending.extend(stmt.blocks().flatten().map(|inner| (inner, outer.clone())));
        }
    });
    Choices {
        grid: job.hardware.grid,
        nests,
        chained: Vec::new(),
        objects: job.source.objects.len(),
        migration: job.options.migration,
    }
}

/// The nests, none inside another and none of `barred`, that may gain most by `migration`. `profile` is of one tile.
pub fn promising(job: &Job, profile: &Profile, migration: Migration, barred: &[LoopKey]) -> Vec<(LoopKey, Spread)> {
    let mut all = Vec::new();
    for_each_function(job, |finder, body| all.extend(finder.promising(body, profile, migration, barred).1));
    all
}

fn for_each_function(job: &Job, mut visit: impl FnMut(&mut Finder, &[Stmt])) {
    let survey = Survey::new(job.source, &Plan::serial());
    let mirrorable = distribute::mirrorable(job.source, job.hardware, &survey);
    for (number, function) in job.source.functions.iter().enumerate() {
        let mut scratch = Builder::new("", job.source.precision);
        scratch.function.variables = function.variables.clone();
        let mirrorable = (number == job.source.entry.index()).then_some(&mirrorable[..]);
        visit(&mut Finder { job, survey: &survey, mirrorable, scratch }, &function.body);
    }
}

/// Looks at one function.
struct Finder<'a> {
    job: &'a Job<'a>,
    survey: &'a Survey,
    /// Only the entry has mirrors.
    mirrorable: Option<&'a [Option<Copies>]>,
    scratch: Builder,
}

impl Finder<'_> {
    fn ways(&mut self, stmt: &Stmt) -> Vec<Spreadable> {
        select::spreadable(&mut self.scratch, stmt, &self.survey.constant, self.job.hardware)
    }

    /// The cycles that spreading may save in `block`, and the nests that save them.
    fn promising(
        &mut self,
        block: &[Stmt],
        profile: &Profile,
        migration: Migration,
        barred: &[LoopKey],
    ) -> (f64, Vec<(LoopKey, Spread)>) {
        let (mut total, mut chosen) = (0.0, Vec::new());
        for stmt in block {
            let (mut saved, mut nests) = (0.0, Vec::new());
            for inner in stmt.blocks() {
                let (more, inside) = self.promising(inner, profile, migration, barred);
                saved += more;
                nests.extend(inside);
            }
            let key = LoopKey::of(stmt);
            for way in if profile.contains_key(&key) && !barred.contains(&key) { self.ways(stmt) } else { Vec::new() } {
                let is_mirrored = migration == Migration::Network
                    && self.mirrorable.is_some_and(|possible| distribute::can_mirror(stmt, possible, self.survey));
                let own = if is_mirrored {
                    self.mirrored(stmt, &way, profile)
                } else {
                    self.flushed(key, &way, profile, migration)
                };
                if let Some((own, spread)) = own.filter(|own| own.0 > saved) {
                    (saved, nests) = (own, vec![(key, spread)]);
                }
            }
            total += saved;
            chosen.extend(nests);
        }
        (total, chosen)
    }

    /// An optimistic guess at the saving, which the next estimate puts right.
    fn flushed(
        &self,
        key: LoopKey,
        way: &Spreadable,
        profile: &Profile,
        migration: Migration,
    ) -> Option<(f64, Spread)> {
        let (nest, divided, hardware) = (profile.get(&key)?, profile.get(&way.divided)?, self.job.hardware);
        let (least_share, all) =
            (way.least_share.or((!way.interleaves).then_some(2))? as f64, hardware.grid.tile_count());
        let tiles = (divided.iterations / divided.entries / least_share).floor().clamp(1.0, all as f64);
        let sweep = if way.sweeps { hardware.cache.lines() } else { 0 };
        let overhead = f64::from(150 + 2 * hardware.cache.miss * way.streams as u32 + sweep);
        let migration = if migration == Migration::Whole { migration } else { Migration::Written };
        let spread = Spread { divided: way.divided, migration, distribution: Distribution::Block, tiles: all };
        // A share starts with a cold cache and ends with a flush.
        Some((nest.cycles * (1.0 - 1.5 / tiles) - nest.entries * overhead, spread))
    }

    fn mirrored(&self, stmt: &Stmt, way: &Spreadable, profile: &Profile) -> Option<(f64, Spread)> {
        let (StmtKind::For(counted), tiles) = (&stmt.kind, self.job.hardware.grid.tile_count()) else { return None };
        let (nest, divided) = (profile.get(&LoopKey::of(stmt))?, profile.get(&way.divided)?);
        let trips = (divided.iterations / divided.entries).max(1.0);
        // A tile that takes rows of a matrix uses only a part of each line that it loads.
        let part = (trips / tiles as f64).ceil() / trips * if way.takes_rows { 2.0 } else { 1.0 };
        let reductions = counted.reductions().len();
        let overhead = MIRRORED_OVERHEAD + REDUCTION_OVERHEAD * reductions as f64;
        // A short loop whose count changes, as in a factorisation, is sent word by word.
        let is_short = counted.trips.as_var().is_some() && trips < 4.0 * tiles as f64;
        let distribution = if is_short { Distribution::Cyclic(1) } else { Distribution::Block };
        let spread = Spread { divided: way.divided, migration: Migration::Network, distribution, tiles };
        Some((nest.cycles * (1.0 - part) - nest.entries * overhead, spread))
    }
}
