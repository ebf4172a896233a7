//! Chooses what to spread, how, and which tiles run serial code, by building plans and comparing their estimates.
//!
//! The first plan uses tile 0 alone. Its estimate says where the time goes, and so which nests may be
//! worth spreading. Another plan replaces it only by a clear margin, so that more tiles are not slower than one.

mod chained;
mod directed;
mod nests;
mod obstacles;
mod refine;
mod together;

use std::collections::BTreeSet;

pub use directed::{ignored, obeying};
pub use nests::choices;
pub use obstacles::{Obstacle, divided_origins, in_serial_loop, obstacles};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use raw::TileId;
use raw::isa::INSTRUCTION_MEMORY;
use rustc_hash::FxHashMap;
use scode::ObjectId;
use serde::{Deserialize, Serialize};

use crate::chain::Division;
use crate::mcode::{Instruction, LoopKey, Op, Place};
use crate::schedule::LEAST_SHARE;
use crate::tile_set::TileSet;
use crate::{Candidate, Error, Job, Placement, distribute, placement, select};

/// How many instructions a wholly unrolled loop may have: the first of these with which the program fits.
pub const UNROLLED_SIZES: [usize; 4] = [200, 96, 40, 0];
/// The part of the best estimate so far that a plan must stay under, since estimates err.
const SPREAD_MARGIN: f64 = 0.92;
/// The same for a chain, which takes more memory.
const CHAIN_MARGIN: f64 = 0.98;
/// The same for a larger serial team, whose waits for one another are estimated less well.
const TEAM_MARGIN: f64 = 0.75;
/// The least part of its cycles that a plan keeps when a team shares its instructions one by one.
const LEAST_TEAM_PART: f64 = 0.33;
/// The widths and heights of the serial teams that are tried.
const TEAMS: [(usize, usize); 7] = [(2, 1), (2, 2), (4, 2), (4, 3), (4, 4), (8, 4), (8, 8)];

#[derive(Clone)]
pub struct Plan {
    /// The tiles that run serial code: a rectangle in the corner.
    pub team: TileSet,
    /// Long blocks of it are dealt out in whole expressions, rather than one instruction at a time.
    pub is_clustered: bool,
    pub spread: FxHashMap<LoopKey, Spread>,
    /// Objects that are kept whole on every tile, if they are mirrored at all.
    pub replicated: BTreeSet<ObjectId>,
    pub unrolled_size: usize,
    /// If there are any, every tile runs the whole program and these nests are divided. Only the unrolling then applies too.
    pub chained: FxHashMap<LoopKey, Division>,
}

/// How one nest is spread. What a nest cannot have is replaced by the nearest that it can.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub divided: LoopKey,
    pub migration: Migration,
    pub distribution: Distribution,
    /// The first this many tiles get a share.
    pub tiles: usize,
}

/// How a nest's data reaches the tiles and leaves them: the three ways of Lee's appendix D.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Migration {
    /// Through memory, by flushing every line of the objects.
    Whole,
    /// Through memory, by flushing only the lines that a share has used.
    Written,
    /// It stays in the tiles' caches, and what another tile needs goes over the static network.
    Network,
}

impl Migration {
    pub const ALL: [Migration; 3] = [Migration::Whole, Migration::Written, Migration::Network];
}

/// How iterations, and with them the elements that they store, are dealt out. A flushed nest always has blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Distribution {
    Block,
    /// In turn, this many at a time.
    Cyclic(u8),
    /// The divided loop goes down the grid, and the loop inside it across.
    Grid,
    /// Every tile runs all of the nest, which saves sending its results.
    Whole,
}

impl Distribution {
    pub fn random(random: &mut ChaCha8Rng) -> Distribution {
        match random.random_range(0..8) {
            0..3 => Distribution::Block,
            3 | 4 => Distribution::Cyclic([1, 1, 2, 3, 4, 8][random.random_range(0..6)]),
            5 | 6 => Distribution::Grid,
            _ => Distribution::Whole,
        }
    }
}

impl Plan {
    pub fn serial() -> Plan {
        Plan {
            team: TileSet::FIRST,
            is_clustered: false,
            spread: FxHashMap::default(),
            replicated: BTreeSet::new(),
            unrolled_size: 0,
            chained: FxHashMap::default(),
        }
    }
}

pub fn choose(job: &Job) -> Result<Candidate, Error> {
    let (grid, alone) = (job.hardware.grid, fitted(job, Plan::serial()));
    if grid.tile_count() == 1 {
        return job.build(&alone);
    } else if job.options.placement == Placement::Random {
        return job.build(&obeying(job, random(job)));
    }
    let serial = job.build(&alone)?;
    let is_open = job.options.migration.is_none() && job.options.placement == Placement::Heuristic;
    let searches = [refine::best_spreading, chained::best];
    let mut found =
        together::each(job, &searches[..1 + usize::from(is_open)], |job, search| search(job, &serial))?.into_iter();
    let mut next =
        || found.next().unwrap_or(Ok(None)).map(|it| it.filter(|it| is_clearly_faster(it, &serial, SPREAD_MARGIN)));
    let (spread, chained) = (next()?, next()?);
    let best = spread.unwrap_or(serial);
    if directed::has_demands(job) {
        return directed::best(job, &widened(job, best, None)?.plan, chained.as_ref().map(|chained| &chained.plan));
    }
    let best = widened(job, best, chained.as_ref())?;
    match chained.filter(|chained| is_clearly_faster(chained, &best, CHAIN_MARGIN)) {
        Some(chained) => Ok(chained),
        None => job.completed(best),
    }
}

/// The same plan with the serial team that suits it, unless that could not catch up with a `rival`.
fn widened(job: &Job, mut best: Candidate, rival: Option<&Candidate>) -> Result<Candidate, Error> {
    let grid = job.hardware.grid;
    let plan = best.plan.clone();
    if job.options.placement == Placement::Even {
        return job.build(&Plan { team: TileSet::all(grid), ..plan });
    }
    // A larger team gains little, so it is trusted only to an estimate that rests on no guess.
    let spread_cycles: f64 = plan.spread.keys().filter_map(|key| best.profile.get(key)).map(|nest| nest.cycles).sum();
    let may_widen = best.estimate.assumptions.is_empty() && spread_cycles < best.estimate.report.cycles as f64 / 2.0;
    let (longest, mut is_gaining) =
        (longest_hot_body(job, &best), rival.is_none_or(|rival| !is_clearly_faster(rival, &best, LEAST_TEAM_PART)));
    let mut teams = Vec::from_iter(TEAMS.map(|(width, height)| TileSet::corner(grid, width, height)));
    teams.dedup();
    let mut bar = TEAM_MARGIN * best.estimate.report.cycles as f64;
    for team in teams.into_iter().filter(|_| may_widen) {
        // A long body may gain nothing until it has tiles enough to hold its values in registers.
        let (is_long, tries_singly) = (longest >= LEAST_SHARE * team.len().max(4), is_gaining && team.len() <= 8);
        is_gaining = false;
        for is_clustered in [tries_singly.then_some(false), is_long.then_some(true)].into_iter().flatten() {
            let wider = job.build(&Plan { team, is_clustered, ..plan.clone() })?;
            let cycles = wider.estimate.report.cycles as f64;
            if cycles < bar {
                (best, bar, is_gaining) = (wider, cycles * if is_long { SPREAD_MARGIN } else { TEAM_MARGIN }, true);
            }
        }
    }
    Ok(best)
}

/// The most arithmetic that stands directly in a loop that takes a good part of the run.
fn longest_hot_body(job: &Job, serial: &Candidate) -> usize {
    let mut longest = 0;
    for function in &job.source.functions {
        scode::walk(&function.body, &mut |stmt| {
            let cycles = serial.profile.get(&LoopKey::of(stmt)).map_or(0.0, |own| own.cycles);
            let computes =
                |it: &&scode::Stmt| matches!(it.kind, scode::StmtKind::Assign(..)) && it.kind.accessed().is_none();
            if cycles > (1.0 - TEAM_MARGIN) * serial.estimate.report.cycles as f64 {
                longest = longest.max(stmt.blocks().flatten().filter(computes).count());
            }
        });
    }
    longest
}

fn is_clearly_faster(candidate: &Candidate, than: &Candidate, margin: f64) -> bool {
    (candidate.estimate.report.cycles as f64) < margin * than.estimate.report.cycles as f64
}

/// The plan with as much unrolling as instruction memory allows.
fn fitted(job: &Job, plan: Plan) -> Plan {
    let (mut plan, mirrors) = distribute::distribute(job.source, job.hardware, &plan);
    for size in UNROLLED_SIZES {
        plan.unrolled_size = size;
        let mcode =
            select::select(job.source, job.hardware, &plan, &mirrors, &mut *placement::policy(Placement::Even, 0));
        if fits(&mcode) {
            break;
        }
    }
    plan
}

/// Whether tile 0's code leaves room for spills, long literals and the failures of checks.
fn fits(mcode: &crate::mcode::Program) -> bool {
    let size = |function: &crate::mcode::Function| {
        let of = |instruction: &Instruction| match (instruction.op, instruction.place) {
            (_, Place::Own(tiles)) if !tiles.contains(TileId::FIRST) => 0,
            (Op::Exchange(position), _) => function.exchanges[position].code_size(TileId::FIRST),
            (Op::Broadcast(_), _) => 4,
            _ => 1,
        };
        function.blocks.iter().flat_map(|block| &block.instructions).map(of).sum::<usize>()
    };
    mcode.functions.iter().map(size).sum::<usize>() <= INSTRUCTION_MEMORY * 2 / 3
}

fn random(job: &Job) -> Plan {
    let (grid, mut random) = (job.hardware.grid, ChaCha8Rng::seed_from_u64(job.options.seed));
    let team = TileSet::corner(grid, random.random_range(1..=grid.width()), random.random_range(1..=grid.height()));
    let mut plan = Plan { team, is_clustered: job.options.seed % 2 == 1, ..Plan::serial() };
    if job.options.migration.is_none() && job.options.seed % 5 >= 3 {
        let chained = chained::random(job, &mut random);
        return Plan { chained, ..fitted(job, Plan::serial()) };
    }
    // Nests are mixed freely in some programs, but mirrors are put to the test only where most nests use them.
    let mirrored_share = [0.0, 0.5, 0.9, 1.0][random.random_range(0..4)];
    for nest in choices(job).nests {
        if nest.outer.iter().any(|outer| plan.spread.contains_key(outer)) || random.random_ratio(1, 4) {
            continue;
        }
        let any = Migration::ALL[if random.random_bool(mirrored_share) { 2 } else { random.random_range(0..2) }];
        let spread = Spread {
            divided: nest.dividable[random.random_range(0..nest.dividable.len())],
            migration: job.options.migration.unwrap_or(any),
            distribution: Distribution::random(&mut random),
            tiles: random.random_range(1..=2 * grid.tile_count()).min(grid.tile_count()),
        };
        plan.spread.insert(nest.key, spread);
    }
    plan.replicated.extend((0..job.source.objects.len() as u32).map(ObjectId).filter(|_| random.random_ratio(1, 5)));
    fitted(job, plan)
}
