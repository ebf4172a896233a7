//! What each block costs each tile when every access hits and every branch is guessed right.

use std::ops::{AddAssign, Mul, Sub};

use raw::isa::Opcode;
use raw::{Hardware, TileId};
use scode::{Origin, Service, Var};

use crate::mcode::*;
use crate::tile_set::TileSet;

/// Cycles by kind. They are fractions, since a sampled turn of a loop stands for many.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub busy: f64,
    pub cache: f64,
    pub resource: f64,
    pub bypass: f64,
    pub mispredict: f64,
    pub send: f64,
    pub receive: f64,
}

impl Cost {
    pub fn total(&self) -> f64 {
        self.busy + self.cache + self.resource + self.bypass + self.mispredict + self.send + self.receive
    }

    fn zip(self, other: Cost, join: impl Fn(f64, f64) -> f64) -> Cost {
        Cost {
            busy: join(self.busy, other.busy),
            cache: join(self.cache, other.cache),
            resource: join(self.resource, other.resource),
            bypass: join(self.bypass, other.bypass),
            mispredict: join(self.mispredict, other.mispredict),
            send: join(self.send, other.send),
            receive: join(self.receive, other.receive),
        }
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        *self = self.zip(other, |one, other| one + other);
    }
}

impl Sub for Cost {
    type Output = Cost;

    fn sub(self, other: Cost) -> Cost {
        self.zip(other, |one, other| one - other)
    }
}

impl Mul<f64> for Cost {
    type Output = Cost;

    fn mul(self, factor: f64) -> Cost {
        self.zip(self, |cycles, _| cycles * factor)
    }
}

#[derive(Clone, Default)]
pub struct BlockTiming {
    /// By tile, up to the last of the block's team.
    pub tiles: Vec<TileTiming>,
    pub senders: TileSet,
    pub receivers: TileSet,
}

#[derive(Clone, Default)]
pub struct TileTiming {
    pub cost: Cost,
    /// The part of it before the first instruction that has an origin, and the others in order.
    pub leading: Option<Cost>,
    pub parts: Vec<(Origin, Cost)>,
}

impl TileTiming {
    fn add(&mut self, origin: Origin, cost: Cost) {
        self.cost += cost;
        match self.parts.last_mut() {
            Some(last) if origin == last.0 || origin == Origin::default() => last.1 += cost,
            None if origin == Origin::default() => *self.leading.get_or_insert_default() += cost,
            _ => self.parts.push((origin, cost)),
        }
    }
}

/// In a chain the tiles `are_alike`.
pub fn timings(function: &Function, hardware: &Hardware, are_alike: bool) -> Vec<BlockTiming> {
    let mut timings = vec![BlockTiming::default(); function.blocks.len()];
    for (tile, code) in hardware.grid.tiles().zip(&function.tiles).take(if are_alike { 1 } else { usize::MAX }) {
        let mut pipeline = Pipeline::new(hardware, code);
        for own in &code.blocks {
            let exit = function.blocks[own.id].exit_on(tile);
            let mut cost = pipeline.run(&own.instructions);
            // A block that is a whole loop also waits for its own last turn.
            if matches!(exit, Exit::Branch { target, .. } if target == own.id) {
                cost = pipeline.run(&own.instructions);
            }
            match exit {
                Exit::Jump(_) => cost.add(Origin::default(), Cost { busy: 1.0, ..Cost::default() }),
                Exit::Return => {
                    let mispredict = hardware.latencies.mispredict.into();
                    cost.add(Origin::default(), Cost { busy: 4.0, mispredict, ..Cost::default() });
                }
                Exit::Next | Exit::Branch { .. } => {}
            }
            timings[own.id].note(tile, own, cost);
        }
    }
    for timing in timings.iter_mut().filter(|timing| are_alike && !timing.tiles.is_empty()) {
        timing.tiles.resize(function.tiles.len(), timing.tiles[0].clone());
    }
    timings
}

/// By instruction: the cycle of the block in which it issues, if it is emitted.
pub fn issue_cycles(code: &TileFunction, block: &TileBlock, hardware: &Hardware) -> Vec<Option<u32>> {
    let mut pipeline = Pipeline::new(hardware, code);
    block.instructions.iter().map(|instruction| pipeline.issue(instruction, 0, &mut Cost::default())).collect()
}

impl BlockTiming {
    fn note(&mut self, tile: TileId, own: &TileBlock, timing: TileTiming) {
        self.tiles.resize(tile.index(), TileTiming::default());
        self.tiles.push(timing);
        // The walk itself times a chain's links.
        if own.routes.is_empty() {
            return;
        }
        if own.instructions.iter().any(|instruction| instruction.sends) {
            self.senders = self.senders.with(TileSet::of(tile));
        }
        if own.instructions.iter().any(Instruction::is_receiver) {
            self.receivers = self.receivers.with(TileSet::of(tile));
        }
    }
}

/// Goes through a tile's blocks in the order in which they lie.
struct Pipeline<'a> {
    hardware: &'a Hardware,
    code: &'a TileFunction,
    now: u32,
    /// By variable.
    ready: Vec<u32>,
    dividers: [u32; 2],
}

impl<'a> Pipeline<'a> {
    fn new(hardware: &'a Hardware, code: &'a TileFunction) -> Self {
        Pipeline { hardware, code, now: 0, ready: Vec::new(), dividers: [0; 2] }
    }

    fn run(&mut self, instructions: &[Instruction]) -> TileTiming {
        let (mut timing, start) = (TileTiming::default(), self.now);
        for instruction in instructions.iter().take_while(|it| !it.is(Opcode::Service(Service::StopCount))) {
            let mut cost = Cost::default();
            if self.issue(instruction, start, &mut cost).is_some() {
                timing.add(instruction.origin, cost);
            }
        }
        timing
    }

    /// Gives the cycle in which it issues, if it is emitted. Its block began in the cycle `start`.
    fn issue(&mut self, instruction: &Instruction, start: u32, cost: &mut Cost) -> Option<u32> {
        let operands =
            instruction.reads().filter_map(|var| self.ready.get(var.index())).fold(0, |last, &at| at.max(last));
        if let Some(target) = instruction.target.filter(|_| self.is_dropped(instruction)) {
            self.set_ready(target, operands);
            return None;
        }
        let opcode = if let Op::Raw(opcode) = instruction.op { opcode } else { Opcode::Nop };
        let unit = |divider: Option<raw::isa::Divider>| divider.map_or(0, |divider| self.dividers[divider as usize]);
        let (quotient, free) = (unit(opcode.fetches_from()), unit(opcode.divider()));
        cost.bypass += self.wait(operands.max(quotient));
        cost.resource += self.wait(free);
        for arrival in instruction.receives.iter().flatten() {
            cost.receive += self.wait(start + 1 + arrival.cycle);
        }
        let (issued, done) = (self.now, self.now + instruction.latency(self.hardware));
        instruction.target.into_iter().for_each(|target| self.set_ready(target, done));
        opcode.divider().into_iter().for_each(|divider| self.dividers[divider as usize] = done);
        cost.busy += self.wait(issued + instruction.issue_cycles(self.hardware));
        (instruction.op != Op::Unspecified).then_some(issued)
    }

    fn set_ready(&mut self, var: Var, cycle: u32) {
        self.ready.resize(self.ready.len().max(var.index() + 1), 0);
        self.ready[var.index()] = cycle;
    }

    fn wait(&mut self, until: u32) -> f64 {
        let cycles = until.saturating_sub(self.now);
        self.now += cycles;
        cycles.into()
    }

    /// A move from a register to itself is not emitted.
    fn is_dropped(&self, instruction: &Instruction) -> bool {
        let register = |var: Option<Var>| self.code.registers.get(&var?);
        instruction.is(Opcode::Move)
            && !instruction.sends
            && !instruction.is_receiver()
            && register(instruction.reads().next()) == register(instruction.target)
    }
}
