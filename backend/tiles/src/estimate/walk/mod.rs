//! Steps through the outlines of a program, adding up costs.

mod control;
mod links;
mod messages;
mod step;
mod waits;

use std::ops::Range;

use control::Running;
use raw::{Hardware, TileId};
use rustc_hash::{FxHashMap, FxHashSet};
use scode::{FunctionId, ObjectId, Operand, Origin};

use super::Guess;
use super::memory::Memory;
use super::origins::Ledger;
use super::outline::Outline;
use super::timing::Cost;
use crate::mcode::*;
use crate::tile_set::TileSet;

pub const ASSUMED_TURNS: i64 = 10;
type Value = Option<i64>;

/// What has been spent in one function.
#[derive(Clone, Default)]
pub struct Account {
    /// By block and then by tile; a call's block holds all that the callee spent.
    pub blocks: Vec<Vec<Cost>>,
    /// By loop: how often it was entered, and its iterations.
    pub loops: Vec<(f64, f64)>,
    /// By block and then by tile: how often it ran.
    pub runs: Vec<Vec<f64>>,
    /// The blocks for which that rests on a guess.
    pub guessed: FxHashSet<Range<BlockId>>,
    /// The words of its messages, by sender and receivers.
    pub sent: FxHashMap<(TileId, TileSet), f64>,
    /// By block: whether its branch was last assumed taken.
    taken: Vec<bool>,
    activations: usize,
}

pub struct Walker<'a> {
    hardware: &'a Hardware,
    outlines: &'a [Outline<'a>],
    /// By table: its address.
    tables: Vec<i64>,
    /// By address: the scalar samples that have not been stored to.
    samples: FxHashMap<i64, i64>,
    memory: Memory<'a>,
    trees: FxHashMap<(TileId, TileSet), Vec<(TileId, Route)>>,
    pub totals: Vec<Cost>,
    pub accounts: Vec<Account>,
    pub guesses: FxHashSet<(Origin, Guess)>,
    pub resizes: f64,
    /// In a chain: by how much each divided nest puts off the slowest tile.
    pub divided: FxHashMap<LoopKey, f64>,
    /// Those that turn out not to be divisible after all, at least once.
    pub undivided: FxHashSet<LoopKey>,
    pub ledger: Ledger,
    /// The measured part of the run has ended.
    has_stopped: bool,
    /// In a chain: the object for which a routine runs.
    subject: Option<ObjectId>,
    /// How many executions the present one stands for.
    weight: f64,
    steps: u64,
    depth: usize,
    share: Option<Share>,
    /// In a chain: the object of the headers, and their words by tile and address.
    header: Option<ObjectId>,
    headers: FxHashMap<(TileId, i64), Value>,
}

/// One tile's walk through a spread region.
struct Share {
    tile: TileId,
    nest: Option<LoopKey>,
    events: Vec<waits::Event>,
}

struct Frame<'a> {
    function: usize,
    values: Vec<Value>,
    incoming: Vec<Value>,
    outgoing: Vec<Value>,
    running: Vec<Running<'a>>,
    has_guessed: bool,
}

impl<'a> Walker<'a> {
    pub fn new(
        outlines: &'a [Outline<'a>],
        source: &scode::Program,
        hardware: &'a Hardware,
        layout: &crate::emit::Layout,
        used: TileSet,
        header: Option<ObjectId>,
    ) -> Self {
        let start = u64::from(hardware.cache.line_bytes);
        let tables: Vec<_> = layout.tables.iter().map(|offset| (start + offset) as i64).collect();
        let tiles = used.iter().last().map_or(1, |last| last.index() + 1);
        let account = |outline: &Outline| Account {
            blocks: outline.blocks.iter().map(|block| vec![Cost::default(); block.timing.tiles.len()]).collect(),
            loops: vec![(0.0, 0.0); outline.function.loops.len()],
            runs: outline.blocks.iter().map(|block| vec![0.0; block.timing.tiles.len()]).collect(),
            guessed: FxHashSet::default(),
            sent: FxHashMap::default(),
            taken: vec![false; outline.blocks.len()],
            activations: 0,
        };
        let mut walker = Walker {
            hardware,
            outlines,
            samples: FxHashMap::default(),
            tables,
            trees: FxHashMap::default(),
            memory: Memory::new(hardware, tiles, start + layout.tables_end + layout.stack * used.len() as u64),
            totals: vec![Cost::default(); tiles],
            accounts: outlines.iter().map(account).collect(),
            guesses: FxHashSet::default(),
            resizes: 0.0,
            divided: FxHashMap::default(),
            undivided: FxHashSet::default(),
            ledger: Ledger::new(tiles),
            has_stopped: false,
            subject: None,
            weight: 1.0,
            steps: 0,
            depth: 0,
            share: None,
            header,
            headers: FxHashMap::default(),
        };
        for (table, address) in source.tables.iter().zip(walker.tables.clone()) {
            walker.memory.place(address, table.object, table.words as u64 * u64::from(hardware.word.bytes()));
            if let &[value] = &table.values[..] {
                walker.samples.extend(walker.read(&[], value).map(|word| (address, word)));
            }
        }
        walker
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory.heap_end as u64
    }

    /// Gives the passed words as the function leaves them.
    pub fn call(&mut self, function: FunctionId, mut incoming: Vec<Value>) -> Vec<Value> {
        let (function, own) = (function.index(), self.outlines[function.index()].function);
        incoming.resize(own.passed_words, None);
        let values = vec![None; own.variables];
        let mut frame =
            Frame { function, values, incoming, outgoing: Vec::new(), running: Vec::new(), has_guessed: false };
        let weight = self.weight;
        self.steps += own.variables as u64 / 16;
        (self.depth, self.accounts[function].activations) = (self.depth + 1, self.accounts[function].activations + 1);
        self.run(&mut frame, 0, usize::MAX);
        (self.depth, self.accounts[function].activations) = (self.depth - 1, self.accounts[function].activations - 1);
        self.weight = weight;
        frame.incoming
    }

    /// Goes from the block `at` until it reaches `end` or returns.
    fn run(&mut self, frame: &mut Frame<'a>, mut at: BlockId, end: BlockId) {
        let outline = &self.outlines[frame.function];
        while at != end {
            while let Some(left) = frame.running.pop_if(|last| !(last.cycle.header..last.cycle.end).contains(&at)) {
                self.weight = left.outer_weight;
            }
            let block = &outline.blocks[at];
            if let Some(region) = block.starts_region.filter(|_| self.share.is_none()) {
                self.region(frame, region);
                at = region.end;
                continue;
            }
            if let Some((cycle, position)) = block.heads {
                self.start_turn(frame, cycle, position);
            }
            self.spend(frame, at);
            self.steps += 1 + block.control.len() as u64;
            for instruction in &block.control {
                self.ledger.origin = instruction.origin;
                self.step(frame, at, instruction);
                if self.has_stopped {
                    return;
                }
            }
            block.opens_loop.into_iter().for_each(|position| self.open_loop(frame, position));
            at = match outline.function.blocks[at].exit {
                Exit::Next => at + 1,
                Exit::Jump(target) => self.jump(frame, at, target),
                Exit::Branch { target, followers, odds } => {
                    let taken = self.is_taken(frame, at, target, odds);
                    if taken != odds.predicts_taken() {
                        let lost = Cost { mispredict: self.hardware.latencies.mispredict.into(), ..Cost::default() };
                        self.among(followers).iter().for_each(|tile| self.charge(frame, at, tile, lost * self.weight));
                    }
                    if taken { target } else { at + 1 }
                }
                Exit::Return => return,
            };
        }
    }

    /// Each tile runs its share in turn, and the waits for one another are worked out afterwards.
    fn region(&mut self, frame: &mut Frame<'a>, region: &Region) {
        let inputs: Vec<_> = region.inputs.iter().map(|input| frame.values[input.index()]).collect();
        let (grid, mut events) = (self.hardware.grid, Vec::new());
        let tiles = (0..grid.tile_count()).map(|rank| tile_of(rank, grid));
        let latest = |totals: &[Cost]| totals.iter().map(Cost::total).fold(0.0, f64::max);
        let start = latest(&self.totals);
        for tile in tiles.clone() {
            region.inputs.iter().zip(&inputs).for_each(|(input, &value)| frame.values[input.index()] = value);
            region.reductions.iter().for_each(|reduction| frame.values[reduction.index()] = None);
            self.share = Some(Share { tile, nest: region.nest, events: Vec::new() });
            self.run(frame, region.first, region.end);
            events.extend(self.share.take().map(|share| share.events));
        }
        let first = &self.outlines[frame.function].function.blocks[region.first..region.end];
        let mut origins = first.iter().flat_map(|block| &block.instructions).map(|instruction| instruction.origin);
        self.ledger.origin = origins.find(|&origin| origin != Origin::default()).unwrap_or_default();
        for (tile, waits::Waits { send, receive }) in tiles.zip(waits::played(&events, self.weight)) {
            self.charge(frame, region.first, tile, Cost { send, receive, ..Cost::default() });
        }
        if let Some(nest) = region.nest {
            *self.divided.entry(nest).or_default() += latest(&self.totals) - start;
        }
    }

    /// Charges the block's own cost, after its receivers have caught up with its senders.
    fn spend(&mut self, frame: &Frame, at: BlockId) {
        let outline = &self.outlines[frame.function];
        let timing = &outline.blocks[at].timing;
        if !timing.receivers.is_empty() {
            let sender = timing.tiles.get(timing.senders.lowest().index());
            self.ledger.origin = sender.and_then(|own| own.parts.first()).map_or(Origin::default(), |part| part.0);
            self.wait_for(frame, at, timing.receivers, timing.senders);
        }
        self.ledger.origin = Origin::default();
        let account = &mut self.accounts[frame.function];
        let team = outline.function.blocks[at].team;
        for tile in among(self.share.as_ref(), team).iter() {
            let own = &timing.tiles[tile.index()];
            self.totals[tile.index()] += own.cost * self.weight;
            account.blocks[at][tile.index()] += own.cost * self.weight;
            account.runs[at][tile.index()] += self.weight;
            own.leading.into_iter().for_each(|cost| self.ledger.charge(tile, cost * self.weight));
            own.parts.last().into_iter().for_each(|part| self.ledger.has_run(tile, part.0));
        }
    }

    fn wait_for(&mut self, frame: &Frame, at: BlockId, waiting: TileSet, others: TileSet) {
        let last = others.iter().map(|tile| self.totals[tile.index()].total()).fold(0.0, f64::max);
        for tile in waiting.iter() {
            let receive = (last - self.totals[tile.index()].total()).max(0.0);
            self.charge(frame, at, tile, Cost { receive, ..Cost::default() });
        }
    }

    fn charge(&mut self, frame: &Frame, at: BlockId, tile: TileId, cost: Cost) {
        self.totals[tile.index()] += cost;
        self.ledger.charge(tile, cost);
        self.accounts[frame.function].blocks[at][tile.index()] += cost;
    }

    fn guess(&mut self, frame: &mut Frame, origin: Origin, guess: Guess, decided: Range<BlockId>) {
        self.accounts[frame.function].guessed.insert(decided);
        frame.has_guessed = true;
        self.guesses.insert((origin, guess));
    }

    fn present_tile(&self) -> TileId {
        self.share.as_ref().map_or(TileId::FIRST, |share| share.tile)
    }

    fn among(&self, tiles: TileSet) -> TileSet {
        among(self.share.as_ref(), tiles)
    }

    fn read(&self, values: &[Value], operand: Operand) -> Value {
        match operand {
            Operand::Var(var) => *values.get(var.index())?,
            Operand::Int(value) => Some(value),
            Operand::Float(value) => Some(self.hardware.word.encode_float(value)),
            Operand::Table(table) => self.tables.get(table.index()).copied(),
        }
    }
}

/// Those of `tiles` that are being walked.
fn among(share: Option<&Share>, tiles: TileSet) -> TileSet {
    match share {
        Some(&Share { tile, .. }) if tiles.contains(tile) => TileSet::of(tile),
        Some(_) => TileSet::default(),
        None => tiles,
    }
}

impl Frame<'_> {
    fn slot(&mut self, slot: Slot) -> &mut Value {
        let (words, position) = match slot {
            Slot::Incoming(position) => (&mut self.incoming, position),
            Slot::Outgoing(position) | Slot::Spill(position) => (&mut self.outgoing, position),
        };
        words.resize(words.len().max(position + 1), None);
        &mut words[position]
    }
}
