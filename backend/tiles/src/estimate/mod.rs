//! The static estimate: allocated MCODE in, cycles and stalls for each tile and each loop out.
//!
//! The schedule gives each block's cost, a walk through the scalar control gives how often it is paid,
//! and a model of the caches' tags gives the misses. Neither the simulator nor the program's data is involved.

mod dependences;
mod memory;
mod origins;
mod outline;
mod timing;
mod traffic;
mod walk;

use std::collections::BTreeMap;

use raw::{Hardware, Report, Stalls, TileReport};
use rustc_hash::FxHashMap;
use scode::{ObjectId, Origin};

use crate::Obstacle;
use crate::emit::Layout;
use crate::mcode::{Block, Function, LoopKey, Op, Program};
use dependences::Dependences;
pub use origins::OriginEstimate;
use outline::Outliner;
use timing::Cost;
pub use timing::issue_cycles;
pub use walk::ASSUMED_TURNS;
use walk::Walker;

#[derive(Clone, Debug, PartialEq)]
pub struct Estimate {
    pub report: Report,
    /// In the order of their origins, as are the loops.
    pub assumptions: Vec<Assumption>,
    /// One for each origin of a loop that is reached. A loop inside one that is wholly unrolled has none.
    pub loops: Vec<LoopEstimate>,
    /// One for each of the report's `spent`.
    pub origins: Vec<OriginEstimate>,
    /// The most that the tables and the blocks of known sizes take.
    pub(crate) memory_bytes: u64,
    /// In a chain: the cycles of each divided nest, with its messages, and whether one tile may have to run it all.
    pub(crate) divided: FxHashMap<LoopKey, (f64, bool)>,
}

impl Estimate {
    /// A chain's code shows only a tile's share of each loop, so the counts come from the `whole` loops on one tile.
    pub(crate) fn count_iterations_of(&mut self, whole: &[LoopEstimate]) {
        for each in &mut self.loops {
            if let Ok(at) = whole.binary_search_by_key(&each.origin, |it| it.origin) {
                each.iterations = whole[at].iterations;
                each.cycles_per_iteration = each.report.cycles as f64 / each.iterations.max(1) as f64;
            }
        }
    }
}

/// A branch or a count that depends on data, and what was taken for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    pub origin: Origin,
    pub text: String,
}

/// The figures are totals over the whole run, with inner loops and calls.
#[derive(Clone, Debug, PartialEq)]
pub struct LoopEstimate {
    pub origin: Origin,
    pub report: Report,
    pub iterations: u64,
    pub cycles_per_iteration: f64,
    /// How many tiles work in it.
    pub tiles: usize,
    /// Why that is one, if there are more.
    pub obstacle: Option<Obstacle>,
    /// Its count is a guess, so only the figure for an iteration can be trusted.
    pub is_count_guessed: bool,
}

pub type Profile = FxHashMap<LoopKey, LoopProfile>;

pub struct LoopProfile {
    pub entries: f64,
    pub iterations: f64,
    pub cycles: f64,
    /// Tile 0's cycles that are not spent on misses or on waiting for others.
    pub busy: f64,
    /// For a spread nest: its share of the cycles that its objects spend in exchanges.
    pub moving: f64,
    /// Some tile works in it much longer than the average.
    pub is_uneven: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Guess {
    Trips,
    Halfway,
    Follows,
    Half,
    Fits,
    Never,
    CutShort,
    NotFollowed,
}

impl Guess {
    const OF_COUNTS: [Guess; 4] = [Guess::Trips, Guess::Halfway, Guess::Follows, Guess::CutShort];

    fn text(self) -> String {
        match self {
            Guess::Trips => format!("the loop's count depends on data, and is taken to be {ASSUMED_TURNS}"),
            Guess::Halfway => "the loop's count depends on data, and it is taken to go half way to its bound".into(),
            Guess::Follows => "the loop's count depends on data, and is worked out from another guess".into(),
            Guess::Fits => "whether the array grows depends on data, and it is taken not to".into(),
            Guess::Half => "the condition depends on data, and is taken to hold half the time".into(),
            Guess::Never => "the early exit depends on data, and is taken never to happen".into(),
            Guess::CutShort => "the loop is too long to follow, so only its first iterations are counted".into(),
            Guess::NotFollowed => "the calls are too many or too deep to follow, so some are not counted".into(),
        }
    }
}

pub fn estimate(
    program: &Program,
    source: &scode::Program,
    hardware: &Hardware,
    layout: &Layout,
    cancelled: &dyn Fn() -> bool,
) -> (Estimate, Profile) {
    let (dependences, start) = (Dependences::new(program, source), u64::from(hardware.cache.line_bytes));
    let tables = Vec::from_iter(layout.tables.iter().map(|offset| (start + offset) as i64));
    let is_kept = dependences.kept(program, source);
    let outliner = Outliner { program, dependences: &dependences, hardware, tables: &tables, is_kept: &is_kept };
    let outlines = Vec::from_iter((0..program.functions.len()).map(|number| outliner.outline(number)));
    let heap_start = start + layout.tables_end + layout.stack * program.used.len() as u64;
    let mut walker = Walker::new(&outliner, &outlines, source, heap_start, cancelled);
    walker.walk();
    let (mut profile, mut by_origin) = (Profile::default(), BTreeMap::<Origin, (Vec<Cost>, f64)>::new());
    for (function, account) in program.functions.iter().zip(&walker.accounts) {
        let moving = moving_cycles(function, &account.blocks);
        // Outer loops come first. Those of one statement share its origin, and only the outermost counts.
        let mut counted = FxHashMap::default();
        for (own, &(entries, iterations)) in
            function.loops.iter().zip(&account.loops).rev().filter(|(_, runs)| runs.0 > 0.0)
        {
            let mut costs = vec![Cost::default(); walker.totals.len()];
            account.blocks[own.entry + 1..own.end].iter().for_each(|block| add(&mut costs, block));
            let work = |cost: &Cost| cost.total() - cost.cache - cost.send - cost.receive;
            let (most, all) = costs.iter().map(work).fold((0.0, 0.0), |(most, all), own| (own.max(most), all + own));
            let is_uneven = most * costs.len() as f64 > 1.4 * all;
            let moving = moving.iter().filter(|(object, _)| own.objects.contains(object)).map(|each| each.1).sum();
            // Without a barrier, tile 0 may leave a region long before the others.
            let cycles = costs.iter().map(|cost| work(cost) + cost.cache).fold(costs[0].total(), f64::max);
            profile
                .insert(own.key, LoopProfile { entries, iterations, cycles, busy: work(&costs[0]), moving, is_uneven });
            if own.origin != Origin::default() && counted.get(&own.origin).is_none_or(|&outer| own.entry < outer) {
                counted.insert(own.origin, own.entry);
                let sum = by_origin.entry(own.origin).or_insert_with(|| (vec![Cost::default(); costs.len()], 0.0));
                add(&mut sum.0, &costs);
                // A copy that prepares a source nest has its origin too, but none of its iterations.
                let is_nest = |outer: &crate::mcode::Loop| {
                    function.loops.iter().any(|inner| {
                        inner.origin != outer.origin && outer.entry < inner.entry && inner.end <= outer.end
                    })
                };
                let prepares =
                    !is_nest(own) && function.loops.iter().any(|other| other.origin == own.origin && is_nest(other));
                sum.1 += if prepares { 0.0 } else { iterations };
            }
        }
    }
    let loop_estimate = |(origin, (costs, iterations)): (Origin, (Vec<Cost>, f64))| LoopEstimate {
        origin,
        report: report(&costs, own_cycles(&costs), hardware),
        iterations: iterations.round() as u64,
        cycles_per_iteration: own_cycles(&costs) / iterations.max(1.0),
        tiles: costs.iter().filter(|cost| cost.busy > 0.0).count().max(1),
        obstacle: None,
        is_count_guessed: Guess::OF_COUNTS.iter().any(|&guess| walker.guesses.contains(&(origin, guess))),
    };
    let mut guesses: Vec<_> = walker.guesses.iter().copied().collect();
    guesses.sort_unstable();
    let (totals, (spent, origins)) = (&walker.totals, walker.ledger.totals(&outlines, &walker.accounts, hardware));
    let cycles = totals.iter().map(Cost::total).fold(0.0, f64::max);
    let estimate = Estimate {
        report: Report {
            resizes: walker.resizes.round() as u64,
            links: traffic::links(program, &walker.accounts, hardware.grid),
            spent,
            ..report(totals, cycles, hardware)
        },
        assumptions: guesses.into_iter().map(|(origin, guess)| Assumption { origin, text: guess.text() }).collect(),
        origins,
        memory_bytes: walker.memory_bytes(),
        divided: walker
            .divided
            .iter()
            .map(|(nest, &cycles)| (*nest, (cycles, walker.undivided.contains(nest))))
            .collect(),
        loops: by_origin.into_iter().map(loop_estimate).collect(),
    };
    (estimate, profile)
}

/// The cycles of each exchange on the average tile, over the number of nests that use its object.
fn moving_cycles(function: &Function, costs: &[Vec<Cost>]) -> Vec<(ObjectId, f64)> {
    let of_block = |(block, costs): (&Block, &Vec<Cost>)| {
        let Op::Exchange(position) = block.instructions.first()?.op else { return None };
        let object = function.exchanges[position].object;
        let nests = function.loops.iter().filter(|each| each.objects.contains(&object)).count().max(1);
        Some((object, costs.iter().map(Cost::total).sum::<f64>() / (costs.len() * nests) as f64))
    };
    function.blocks.iter().zip(costs).filter_map(of_block).collect()
}

/// Of a loop: the longest work, and the least wait of a tile with much to do. Longer waits are for what came before the loop.
fn own_cycles(costs: &[Cost]) -> f64 {
    let (waits, work) = (|cost: &Cost| cost.send + cost.receive, |cost: &Cost| cost.total() - cost.send - cost.receive);
    let longest = costs.iter().map(work).fold(0.0, f64::max);
    longest + costs.iter().filter(|cost| 2.0 * work(cost) >= longest).map(waits).reduce(f64::min).unwrap_or(0.0)
}

fn add(sums: &mut [Cost], costs: &[Cost]) {
    sums.iter_mut().zip(costs).for_each(|(sum, &cost)| *sum += cost);
}

/// Rounds so that each tile's figures add up to `cycles`. Waiting gives way first, as it may have begun earlier.
fn report(costs: &[Cost], cycles: f64, hardware: &Hardware) -> Report {
    let cycles = cycles.round() as u64;
    let tile_report = |tile: usize| {
        let (cost, mut idle) = (costs.get(tile).copied().unwrap_or_default(), cycles);
        let parts = [cost.busy, cost.cache, cost.resource, cost.bypass, cost.mispredict, cost.send, cost.receive];
        let [busy, cache, resource, bypass, mispredict, send, receive] = parts.map(|part| {
            let taken = (part.round() as u64).min(idle);
            idle -= taken;
            taken
        });
        TileReport {
            tile,
            busy,
            idle,
            stalls: Stalls { cache, resource, bypass, mispredict, send, receive, ..Stalls::default() },
        }
    };
    let tiles = hardware.grid.tile_count();
    Report { tiles, cycles, per_tile: (0..tiles).map(tile_report).collect(), ..Report::default() }
}
