//! The back end for tiles. Verified SCODE and a hardware description come in; one assembly text for
//! each tile goes out, with an estimate of where its cycles will go. `docs/contributing/tiles.md` explains the design.

mod budgets;
mod chain;
mod check;
mod distribute;
mod emit;
mod estimate;
mod flow;
pub mod genetic;
mod handling;
mod mcode;
mod placement;
mod plan;
mod registers;
mod schedule;
mod select;
mod tile_set;
pub mod view;

use std::collections::BTreeMap;

pub use estimate::{Assumption, Estimate, LoopEstimate, OriginEstimate};
pub use handling::{Handling, SerialLoop, Sharing};
pub use plan::{Migration, Obstacle};
use raw::Hardware;
use raw::isa::INSTRUCTION_MEMORY;
use scode::{StmtKind, Subscripts};
use tile_set::TileSet;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub placement: Placement,
    /// For [`Placement::Random`].
    pub seed: u64,
    /// The way for every nest that can have it, or else the cheapest by the estimate.
    pub migration: Option<Migration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Placement {
    /// The estimate decides what is spread, and on how few tiles the rest runs.
    #[default]
    Heuristic,
    /// Serial code uses every tile, and objects are dealt out in turn.
    Even,
    /// Every choice is random: homes, instructions, scalars, the serial team and what is spread.
    Random,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("the compilation was cancelled")]
    Cancelled,
    /// The program does not suit the hardware.
    #[error("{0}")]
    Unsupported(String),
    #[error(transparent)]
    Exceeded(#[from] scode::Exceeded),
    /// A verifier refused what a pass made.
    #[error("a bug in matile: {0}")]
    Internal(String),
}

#[derive(Debug)]
pub struct Compiled {
    /// The texts of `tile0.S`, `tile1.S` and so on.
    pub assembly: Vec<String>,
    /// For each tile, the origin of each line as far as the processor's code goes, or 0.
    pub line_origins: Vec<Vec<u32>>,
    pub warnings: Vec<String>,
    /// The steps of directives that are not obeyed.
    pub ignored: Vec<scode::Warning>,
    pub estimate: Estimate,
    pub handling: BTreeMap<scode::Origin, Handling>,
    pub arrays: Vec<view::Array>,
    hardware: Hardware,
    mcode: mcode::Program,
}

impl Compiled {
    /// The text form of the MCODE behind the assembly.
    pub fn mcode(&self) -> String {
        self.mcode.to_string()
    }
}

/// `cancelled` is polled often; once it is true, the result is [`Error::Cancelled`].
pub fn compile(
    source: &scode::Program,
    hardware: &Hardware,
    options: &Options,
    cancelled: &dyn Fn() -> bool,
) -> Result<Compiled, Error> {
    let poll = || if cancelled() { Err(Error::Cancelled) } else { Ok(()) };
    let job = Job::new(source, hardware, options, &poll)?;
    job.finish(plan::choose(&job)?)
}

struct Job<'a> {
    source: &'a scode::Program,
    hardware: &'a Hardware,
    options: &'a Options,
    poll: &'a dyn Fn() -> Result<(), Error>,
}

/// The program as one plan makes it.
struct Candidate {
    plan: plan::Plan,
    mcode: mcode::Program,
    /// In a sketch, the tiles that have no registers yet.
    unallocated: TileSet,
    layout: emit::Layout,
    estimate: Estimate,
    profile: estimate::Profile,
    /// What a chain runs in place of the source.
    chained: Option<scode::Program>,
    /// For a chain: the loops on one tile, if they have been estimated.
    whole_loops: Option<Vec<LoopEstimate>>,
}

impl<'a> Job<'a> {
    fn new(
        source: &'a scode::Program,
        hardware: &'a Hardware,
        options: &'a Options,
        poll: &'a dyn Fn() -> Result<(), Error>,
    ) -> Result<Job<'a>, Error> {
        scode::Budget::TILES.check(source)?;
        scode::verify(source).map_err(|error| Error::Internal(error.to_string()))?;
        let has_subscripts = |kind: &StmtKind| kind.accessed().is_some_and(|it| it.subscripts != Subscripts::NONE);
        if source.functions.iter().any(|function| scode::any(&function.body, &has_subscripts)) {
            return Err(Error::Internal("an access for tiles still has its subscripts".to_owned()));
        }
        if source.precision.word_bytes() != i64::from(hardware.word.bytes()) {
            let (needed, given) = (8 * source.precision.word_bytes(), hardware.word.bits());
            return Err(Error::Unsupported(format!(
                "the program needs {needed}-bit words, but the tiles have {given}"
            )));
        }
        Ok(Job { source, hardware, options, poll })
    }

    fn finish(
        &self,
        Candidate { plan, mcode, layout, mut estimate, chained, whole_loops, .. }: Candidate,
    ) -> Result<Compiled, Error> {
        let Job { source, hardware, poll, .. } = *self;
        if layout.tables_end > hardware.memory_bytes() {
            let megabytes = hardware.memory_megabytes;
            return Err(Error::Unsupported(format!("the program's arrays do not fit in {megabytes} MB of memory")));
        }
        let emit::Assembly { texts, line_origins, sizes } =
            emit::emit(&mcode, chained.as_ref().unwrap_or(source), hardware, &layout, poll)?;
        let too_large = ["processor", "switch"].into_iter().zip(sizes).filter(|&(_, size)| size > INSTRUCTION_MEMORY);
        let warning = |(unit, size): (&str, usize)| {
            let excess = size - INSTRUCTION_MEMORY;
            format!("a {unit}'s code is {excess} instructions over the {INSTRUCTION_MEMORY} that its memory holds")
        };
        if chained.is_some() {
            let alone = || self.build(&plan::Plan { unrolled_size: plan.unrolled_size, ..plan::Plan::serial() });
            estimate.count_iterations_of(&whole_loops.map_or_else(|| alone().map(|it| it.estimate.loops), Ok)?);
        }
        let obstacles = if hardware.grid.tile_count() > 1 { plan::obstacles(self, &plan) } else { Default::default() };
        if hardware.grid.tile_count() > 1 {
            let divided = plan::divided_origins(source, &plan);
            for each in estimate.loops.iter_mut().filter(|each| each.tiles == 1 || !divided.contains(&each.origin)) {
                // In a chain every tile is busy with a serial loop, but they all do the same.
                each.tiles = if chained.is_some() { 1 } else { each.tiles };
                each.obstacle = obstacles.get(&each.origin).copied();
            }
        }
        let (warnings, arrays) = (too_large.map(warning).collect(), view::arrays(source, &plan, &mcode));
        Ok(Compiled {
            assembly: texts,
            line_origins,
            warnings,
            ignored: plan::ignored(self, &plan),
            handling: handling::of(source, &plan, &estimate, &obstacles),
            estimate,
            arrays,
            hardware: hardware.clone(),
            mcode,
        })
    }

    fn build(&self, plan: &plan::Plan) -> Result<Candidate, Error> {
        self.build_with(plan, &mut *placement::policy(self.options.placement, self.options.seed))
    }

    fn build_with(&self, plan: &plan::Plan, policy: &mut dyn placement::Policy) -> Result<Candidate, Error> {
        if !plan.chained.is_empty() {
            return self.build_chain(plan);
        }
        let (plan, mcode) = self.scheduled(plan, policy)?;
        self.allocated(plan, mcode, TileSet::all(self.hardware.grid), TileSet::default())
    }

    /// The tiles of a chain have the same code, so it is made once, for a machine of one.
    fn build_chain(&self, plan: &plan::Plan) -> Result<Candidate, Error> {
        let chain::Chained { program, links, routines, blocks } =
            chain::chained(self.source, self.hardware, &plan.chained);
        let hardware = Hardware { grid: raw::Grid::of(1).unwrap_or(self.hardware.grid), ..self.hardware.clone() };
        let (alone, serial) = (
            Job { source: &program, hardware: &hardware, ..*self },
            plan::Plan { unrolled_size: plan.unrolled_size, ..plan::Plan::serial() },
        );
        let mirrors = distribute::Mirrors { links, ..Default::default() };
        let mut mcode = alone.selected(&serial, &mirrors, &mut *placement::policy(Placement::Even, 0))?;
        alone.allocate(&mut mcode, TileSet::FIRST, true)?;
        mcode.functions[routines].iter_mut().for_each(|function| function.is_routine = true);
        mcode.chain = Some(blocks);
        mcode.copy_to(TileSet::all(self.hardware.grid));
        let candidate = Job { source: &program, ..*self }.estimated(
            plan::Plan { chained: plan.chained.clone(), ..serial },
            mcode,
            TileSet::default(),
        )?;
        Ok(Candidate { chained: Some(program), ..candidate })
    }

    /// Enough to compare plans by. Registers take half of a build, and the tiles outside the serial team have much
    /// the same code, so the first of them stands for all.
    fn sketch(&self, plan: &plan::Plan) -> Result<Candidate, Error> {
        let (plan, mcode) = self.scheduled(plan, &mut *placement::policy(self.options.placement, self.options.seed))?;
        let others = mcode.used.without(plan.team);
        let tiles = plan.team.with(others.iter().take(1).collect());
        self.allocated(plan, mcode, tiles, others.without(tiles))
    }

    fn completed(&self, sketch: Candidate) -> Result<Candidate, Error> {
        if sketch.unallocated.is_empty() {
            return Ok(sketch);
        }
        self.allocated(sketch.plan, sketch.mcode, sketch.unallocated, TileSet::default())
    }

    /// The passes up to registers, in order. The checkers that follow each value run in debug builds, and so in the tests.
    fn scheduled(
        &self,
        plan: &plan::Plan,
        policy: &mut dyn placement::Policy,
    ) -> Result<(plan::Plan, mcode::Program), Error> {
        let (plan, mirrors) = distribute::distribute(self.source, self.hardware, plan);
        let mcode = self.selected(&plan, &mirrors, policy)?;
        Ok((plan, mcode))
    }

    fn selected(
        &self,
        plan: &plan::Plan,
        mirrors: &distribute::Mirrors,
        policy: &mut dyn placement::Policy,
    ) -> Result<mcode::Program, Error> {
        let Job { source, hardware, poll, .. } = *self;
        let mut mcode = select::select(source, hardware, plan, mirrors, policy);
        mcode::verify(&mcode, hardware).map_err(blame("selection"))?;
        for function in &mut mcode.functions {
            schedule::schedule(function, plan, hardware, policy, poll)?;
            if cfg!(debug_assertions) {
                check::routes(function, hardware.grid).map_err(blame("scheduling"))?;
            }
        }
        Ok(mcode)
    }

    /// The rest of the passes. `tiles` get their registers now, which leaves `unallocated`.
    fn allocated(
        &self,
        plan: plan::Plan,
        mut mcode: mcode::Program,
        tiles: TileSet,
        unallocated: TileSet,
    ) -> Result<Candidate, Error> {
        self.allocate(&mut mcode, tiles, unallocated.is_empty())?;
        self.estimated(plan, mcode, unallocated)
    }

    fn allocate(&self, mcode: &mut mcode::Program, tiles: TileSet, are_last: bool) -> Result<(), Error> {
        for function in &mut mcode.functions {
            registers::allocate(function, tiles, self.hardware, self.poll)?;
            if cfg!(debug_assertions) && are_last {
                check::registers(function, self.hardware).map_err(blame("register allocation"))?;
            }
        }
        Ok(())
    }

    fn estimated(&self, plan: plan::Plan, mcode: mcode::Program, unallocated: TileSet) -> Result<Candidate, Error> {
        let Job { source, hardware, poll, .. } = *self;
        let layout = emit::Layout::new(&mcode, source, hardware);
        let (estimate, profile) = estimate::estimate(&mcode, source, hardware, &layout, &|| poll().is_err());
        poll()?;
        Ok(Candidate { plan, mcode, unallocated, layout, estimate, profile, chained: None, whole_loops: None })
    }
}

fn blame(pass: &'static str) -> impl Fn(String) -> Error {
    move |cause| Error::Internal(format!("after {pass}: {cause}"))
}
