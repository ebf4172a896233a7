//! Runs an assembled program, exact to the cycle.
//!
//! The units do not step together. Each processor and switch has its own clock and runs until a FIFO
//! stops it; words and freed FIFO slots carry the cycle at which they appear, so every stall has the
//! length that stepping in lock would give, and a stalled or halted unit costs nothing. Only memory
//! and the host are shared. A processor that needs them takes a turn: it waits until no unit can act
//! earlier, which puts those actions in the order of their cycles, and of their tiles within a cycle.

mod cache;
mod heap;
mod ledger;
mod memory;
mod natives;
mod network;
mod processor;
mod switch;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use runtime::Host;

use crate::{Program, Report, Spent, TileId, TileReport, WordSize};
use heap::Heap;
use ledger::Account;
use memory::Memory;
use network::{Network, Unit};
use processor::Processor;
use switch::Switch;

type Cycle = u64;

/// No unit runs further than this ahead of the others, so one that loops forever holds none of them up.
const QUANTUM: Cycle = 1 << 18;

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    pub cycle_limit: u64,
    /// Seeds a random extra delay for each miss, to test that a program's results do not depend on timing.
    pub miss_jitter: Option<u64>,
}

impl Default for RunOptions {
    fn default() -> RunOptions {
        RunOptions { cycle_limit: 2_000_000_000, miss_jitter: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    /// The program stopped itself. `origin` is the `.origin` of the instruction that did it.
    #[error("{message}")]
    Fault { message: String, origin: u32 },
    /// The assembly asked the machine for something that it cannot do.
    #[error("{}:{line}: {cause}", tile.file_name())]
    Machine { tile: TileId, line: u32, cause: String },
    #[error("deadlock at cycle {cycle}:\n  {}", waits.join("\n  "))]
    Deadlock { cycle: u64, waits: Vec<String> },
    #[error("the program has not ended after {0} cycles")]
    CycleLimit(u64),
    #[error("the run was cancelled")]
    Cancelled,
}

impl RunError {
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self, RunError::Fault { message, .. } if message == runtime::OUT_OF_MEMORY_MESSAGE)
    }
}

/// Receives what the program has printed since the last call: to standard output, and to standard error.
pub type Printer<'a> = &'a mut dyn FnMut(&str, &str);

pub fn simulate(program: &Program, options: RunOptions, print: Printer) -> Result<Report, RunError> {
    simulate_until(program, options, print, &|| false)
}

/// `cancelled` is polled once in each quantum.
pub fn simulate_until(
    program: &Program,
    options: RunOptions,
    print: Printer,
    cancelled: &dyn Fn() -> bool,
) -> Result<Report, RunError> {
    let hardware = &program.hardware;
    let mut machine = Machine {
        processors: hardware.grid.tiles().map(|tile| Processor::new(tile, program)).collect(),
        switches: hardware.grid.tiles().map(|tile| Switch::new(tile, program)).collect(),
        shared: Shared {
            network: Network::new(hardware),
            memory: Memory::new(program, options.miss_jitter),
            heap: Heap::new(program),
            host: Host::new(program.texts.clone()),
            print,
            horizon: 0,
        },
        turns: BinaryHeap::new(),
        paused: Vec::new(),
        running: hardware.grid.tile_count(),
        fault: None,
        ranks: program.tiles.iter().map(|code| code.rank).collect(),
        word: hardware.word,
    };
    let ended = machine.run(options.cycle_limit, cancelled);
    machine.fault.take().map_or(ended, |(_, fault)| Err(fault))?;
    machine.shared.network.check_empty(|tile| machine.processors[tile.index()].line())?;
    Ok(machine.report())
}

/// What a unit may touch besides itself.
struct Shared<'a> {
    network: Network,
    memory: Memory,
    heap: Heap,
    host: Host,
    print: Printer<'a>,
    /// A unit pauses at its first jump past this cycle.
    horizon: Cycle,
}

/// Why a unit stopped running.
enum Stop {
    /// The network wakes it when the FIFO changes.
    Blocked,
    NeedsTurn,
    Paused,
    Halted,
    StartsSwitch {
        position: usize,
    },
    Failed(Box<RunError>),
}

struct Machine<'a> {
    processors: Vec<Processor<'a>>,
    switches: Vec<Switch>,
    shared: Shared<'a>,
    turns: BinaryHeap<Reverse<(Cycle, TileId)>>,
    paused: Vec<Unit>,
    /// Processors that have neither halted nor failed.
    running: usize,
    /// A fault stops only its tile, and that of the lowest rank is reported: shares of a loop lie in that order.
    fault: Option<(u8, RunError)>,
    ranks: Vec<u8>,
    word: WordSize,
}

impl Machine<'_> {
    fn run(&mut self, cycle_limit: Cycle, cancelled: &dyn Fn() -> bool) -> Result<(), RunError> {
        self.paused.extend(self.processors.iter().map(|processor| Unit::Processor(processor.tile)));
        loop {
            while let Some(unit) = self.shared.network.next_awake() {
                self.step(unit, false);
            }
            if self.running == 0 || matches!(self.fault, Some((0, _))) {
                return self.check_limit(cycle_limit);
            }
            match self.turns.peek() {
                Some(&Reverse((cycle, tile))) if cycle <= self.shared.horizon => {
                    self.turns.pop();
                    self.step(Unit::Processor(tile), true);
                }
                None if self.paused.is_empty() => return Err(self.deadlock()),
                _ if self.shared.horizon >= cycle_limit => return Err(RunError::CycleLimit(cycle_limit)),
                _ if cancelled() => return Err(RunError::Cancelled),
                _ => {
                    self.shared.horizon = cycle_limit.min(self.shared.horizon + QUANTUM);
                    self.paused.drain(..).for_each(|unit| self.shared.network.wake(unit));
                }
            }
        }
    }

    fn step(&mut self, unit: Unit, has_turn: bool) {
        let stop = match (unit, self.word) {
            (Unit::Switch(tile), _) => self.switches[tile.index()].run(&mut self.shared),
            (Unit::Processor(tile), WordSize::Bits32) => {
                self.processors[tile.index()].run::<false>(&mut self.shared, has_turn)
            }
            (Unit::Processor(tile), WordSize::Bits64) => {
                self.processors[tile.index()].run::<true>(&mut self.shared, has_turn)
            }
        };
        let (Unit::Processor(tile) | Unit::Switch(tile)) = unit;
        let now = self.processors[tile.index()].now;
        if matches!((unit, &stop), (Unit::Processor(_), Stop::Halted | Stop::Failed(_))) {
            self.running -= 1;
        }
        match stop {
            Stop::Blocked | Stop::Halted => {}
            Stop::NeedsTurn => self.turns.push(Reverse((now, tile))),
            Stop::Paused => self.paused.push(unit),
            Stop::StartsSwitch { position } => {
                if self.switches[tile.index()].start(position, now) {
                    self.shared.network.wake(Unit::Switch(tile));
                }
                self.shared.network.wake(unit);
            }
            Stop::Failed(error) if self.fault.as_ref().is_none_or(|(lowest, _)| self.ranks[tile.index()] < *lowest) => {
                self.fault = Some((self.ranks[tile.index()], *error));
            }
            Stop::Failed(_) => {}
        }
    }

    fn cycles(&self) -> Cycle {
        self.processors.iter().map(|processor| processor.now).max().unwrap_or(0)
    }

    fn check_limit(&self, cycle_limit: Cycle) -> Result<(), RunError> {
        if self.cycles() > cycle_limit { Err(RunError::CycleLimit(cycle_limit)) } else { Ok(()) }
    }

    fn deadlock(&self) -> RunError {
        let wait = |unit: Unit, name: &str, tile: TileId, line: u32| {
            let need = self.shared.network.need_of(unit)?;
            Some(format!("{}:{line}: the {name} waits for {need}", tile.file_name()))
        };
        let waits = self.processors.iter().zip(&self.switches).flat_map(|(processor, switch)| {
            let tile = processor.tile;
            [
                wait(Unit::Processor(tile), "processor", tile, processor.line()),
                wait(Unit::Switch(tile), "switch", tile, switch.line()),
            ]
        });
        RunError::Deadlock { cycle: self.cycles(), waits: waits.flatten().collect() }
    }

    fn report(&mut self) -> Report {
        let (mut per_tile, mut spent) = (Vec::new(), BTreeMap::<u32, Vec<TileReport>>::new());
        let empty = Vec::from_iter((0..self.processors.len()).map(|tile| TileReport { tile, ..TileReport::default() }));
        for (tile, processor) in self.processors.iter_mut().enumerate() {
            let whole = per_tile.push_mut(empty[tile].clone());
            for Account { origin, cycles, stalls } in processor.accounts() {
                for report in [&mut *whole, &mut spent.entry(origin).or_insert_with(|| empty.clone())[tile]] {
                    report.busy += cycles - stalls.total();
                    report.stalls += stalls;
                }
            }
        }
        let end = |tile: &TileReport| tile.busy + tile.stalls.total();
        let cycles = per_tile.iter().map(end).max().unwrap_or(0);
        per_tile.iter_mut().for_each(|tile| tile.idle = cycles - end(tile));
        Report {
            tiles: self.processors.len(),
            cycles,
            resizes: self.shared.host.resizes,
            per_tile,
            links: self.shared.network.links(),
            spent: spent.into_iter().map(|(origin, per_tile)| Spent { origin, per_tile }).collect(),
        }
    }
}
