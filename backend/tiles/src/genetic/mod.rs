//! Genetic placement (Lee, chapter 3): a program in; the fastest genes found by simulating it out.
//!
//! Lee's genes are the objects' homes. Ours also choose the serial team, how far to unroll, which objects are
//! replicated, and for each nest the loop that is divided, its distribution, its tiles and its way of migrating.
//! The estimate screens out hopeless candidates before they are simulated. The search is repeatable from its
//! seed on any number of threads: all chance is drawn between batches, and the budget counts work, not time.

mod genes;

pub use genes::Genes;
pub(crate) use genes::{Choices, Nest};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use raw::{Hardware, Report, RunOptions};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::mcode::LoopKey;
use crate::{Compiled, Error, Job, Migration, Options, Placement, plan};

/// Candidates that are built and measured together, between looks at the budget.
const BATCH: usize = 16;
/// A candidate is simulated only if its estimate is at most this many times that of the best so far.
const SCREEN: f64 = 1.15;
/// What building one byte of assembly, and estimating it, costs in simulated cycles.
const CYCLES_PER_BYTE: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Search {
    pub generations: usize,
    pub population: usize,
    /// The chances that a child has two parents, and that it is mutated.
    pub crossover: f64,
    pub mutation: f64,
    /// Busy cycles to simulate, over all tiles and candidates.
    pub budget: u64,
    pub seed: u64,
    /// The way that is forced on every nest.
    pub migration: Option<Migration>,
}

impl Default for Search {
    /// Lee's table 3.1.
    fn default() -> Search {
        Search {
            generations: 100,
            population: 200,
            crossover: 0.9,
            mutation: 0.1,
            budget: 4_000_000_000,
            seed: 0,
            migration: None,
        }
    }
}

pub struct Found {
    pub genes: Genes,
    /// The run of the best so far, after each generation.
    pub history: Vec<Report>,
    /// The runs of the two placements that it started from.
    pub even: Report,
    pub heuristic: Report,
}

/// Called after each batch with the share of the search that is done, the fewest cycles so far, and the history of
/// the generations that have ended. False stops it.
pub type Progress<'a> = &'a mut dyn FnMut(f64, u64, &[Report]) -> bool;

/// Compiles with genes from an earlier search.
pub fn compile_with(source: &scode::Program, hardware: &Hardware, genes: &Genes) -> Result<Compiled, Error> {
    let options = Options::default();
    let job = Job::new(source, hardware, &options, &|| Ok(()))?;
    job.finish(job.build_with(&plan::obeying(&job, genes.plan(&all_choices(&job))), &mut *genes.policy())?)
}

fn all_choices(job: &Job) -> Choices {
    let nest = |own: crate::chain::Nest| Nest {
        key: LoopKey::of(own.stmt),
        outer: own.outer.into_iter().map(LoopKey::of).collect(),
        dividable: own.ways.iter().map(|way| way.division).collect(),
    };
    let chained =
        if job.hardware.grid.tile_count() > 1 { crate::chain::nests(job.source, job.hardware) } else { Vec::new() };
    Choices { chained: chained.into_iter().map(nest).collect(), ..plan::choices(job) }
}

/// The cycles of a simulated run with `genes`, if it comes to its end.
pub fn cycles_with(source: &scode::Program, hardware: &Hardware, genes: &Genes) -> Option<u64> {
    trial(source, hardware, genes, None).measured.map(|(report, _)| report.cycles)
}

pub fn search(
    source: &scode::Program,
    hardware: &Hardware,
    settings: &Search,
    progress: Progress,
) -> Result<Found, Error> {
    let start = |placement: Placement| -> Result<(Choices, Genes), Error> {
        let options = Options { placement, seed: 0, migration: settings.migration };
        let job = Job::new(source, hardware, &options, &|| Ok(()))?;
        let choices = all_choices(&job);
        let genes = Genes::of(&plan::choose(&job)?.plan, placement == Placement::Even, &choices);
        Ok((choices, genes))
    };
    let ((choices, heuristic), (_, even)) = (start(Placement::Heuristic)?, start(Placement::Even)?);
    let measure = |genes: &Genes| {
        let limit = RunOptions::default().cycle_limit;
        let failed =
            || Error::Unsupported(format!("the search needs a program that runs to its end within {limit} cycles"));
        let Trial { measured, work, .. } = trial(source, hardware, genes, None);
        measured.map(|(report, estimate)| (Best { genes: genes.clone(), report, estimate }, work)).ok_or_else(failed)
    };
    let ((first, work), (second, more)) = (measure(&heuristic)?, measure(&even)?);
    let mut found = Found {
        genes: heuristic.clone(),
        history: Vec::new(),
        even: second.report.clone(),
        heuristic: first.report.clone(),
    };
    let fitness = [&first, &second].map(|start| (start.genes.clone(), start.report.cycles)).into_iter().collect();
    let best = if second.report.cycles < first.report.cycles { second } else { first };
    let mut state = State { source, hardware, fitness, best, work: work + more };

    let mut random = ChaCha8Rng::seed_from_u64(settings.seed);
    let mut population = vec![heuristic, even];
    while population.len() < settings.population {
        // Most start near the better of the two, and each differs from it in a few genes.
        let parent = if random.random_ratio(3, 4) { &state.best.genes } else { &population[population.len() % 2] };
        let changes = random.random_range(1..=3);
        population.push((0..changes).fold(parent.clone(), |genes, _| genes.mutated(&choices, &mut random)));
    }
    for generation in 0..settings.generations {
        let mut untried: Vec<&Genes> = Vec::new();
        for genes in population.iter().filter(|genes| !state.fitness.contains_key(genes)) {
            untried.extend((!untried.contains(&genes)).then_some(genes));
        }
        let goes_on = untried.chunks(BATCH).all(|batch| {
            state.try_out(batch);
            let done =
                (state.work as f64 / settings.budget as f64).max(generation as f64 / settings.generations as f64);
            progress(done.min(1.0), state.best.report.cycles, &found.history) && state.work < settings.budget
        });
        found.history.push(state.best.report.clone());
        if !goes_on {
            break;
        }
        population = state.offspring(&population, settings, &choices, &mut random);
    }
    Ok(Found { genes: state.best.genes, ..found })
}

struct Best {
    genes: Genes,
    report: Report,
    estimate: u64,
}

struct State<'a> {
    source: &'a scode::Program,
    hardware: &'a Hardware,
    /// Measured cycles, or for a candidate that was screened out a figure that ranks it behind the best.
    fitness: FxHashMap<Genes, u64>,
    best: Best,
    work: u64,
}

impl State<'_> {
    fn try_out(&mut self, batch: &[&Genes]) {
        let trials: Vec<Trial> =
            batch.par_iter().map(|genes| trial(self.source, self.hardware, genes, Some(&self.best))).collect();
        for (&genes, trial) in batch.iter().zip(trials) {
            self.work += trial.work;
            self.fitness.insert(genes.clone(), trial.fitness);
            if let Some((report, estimate)) =
                trial.measured.filter(|(report, _)| report.cycles < self.best.report.cycles)
            {
                self.best = Best { genes: genes.clone(), report, estimate };
            }
        }
    }

    /// The best survives, and each parent is the fitter of two drawn at random.
    fn offspring(
        &self,
        population: &[Genes],
        settings: &Search,
        choices: &Choices,
        random: &mut ChaCha8Rng,
    ) -> Vec<Genes> {
        let parent = |random: &mut ChaCha8Rng| {
            let [a, b] = [(); 2].map(|()| &population[random.random_range(0..population.len())]);
            if self.fitness[a] <= self.fitness[b] { a } else { b }
        };
        let child = |_| {
            let first = parent(random);
            let genes = if random.random_bool(settings.crossover) {
                first.crossed(parent(random), random)
            } else {
                first.clone()
            };
            if random.random_bool(settings.mutation) { genes.mutated(choices, random) } else { genes }
        };
        std::iter::once(self.best.genes.clone()).chain((1..population.len()).map(child)).collect()
    }
}

struct Trial {
    fitness: u64,
    /// The run and its estimate, if it was simulated to its end.
    measured: Option<(Report, u64)>,
    work: u64,
}

fn trial(source: &scode::Program, hardware: &Hardware, genes: &Genes, rival: Option<&Best>) -> Trial {
    let Ok(compiled) = compile_with(source, hardware, genes) else {
        return Trial { fitness: u64::MAX, measured: None, work: 0 };
    };
    let estimate = compiled.estimate.report.cycles;
    let work = CYCLES_PER_BYTE * compiled.assembly.iter().map(|text| text.len() as u64).sum::<u64>();
    let mut options = RunOptions::default();
    if let Some(rival) = rival {
        let ratio = estimate as f64 / rival.estimate.max(1) as f64;
        // Code that overflows a tile's instruction memory would not load on the chip.
        if ratio > SCREEN || !compiled.warnings.is_empty() {
            return Trial { fitness: (ratio.max(SCREEN) * rival.report.cycles as f64) as u64, measured: None, work };
        }
        options.cycle_limit = 2 * rival.report.cycles;
    }
    let run = raw::assemble(&compiled.assembly, hardware)
        .ok()
        .and_then(|program| raw::simulate(&program, options, &mut |_, _| {}).ok());
    match run {
        Some(report) => {
            Trial { fitness: report.cycles, work: work + report.busy(), measured: Some((report, estimate)) }
        }
        None => Trial { fitness: u64::MAX, measured: None, work: work.saturating_add(options.cycle_limit) },
    }
}
