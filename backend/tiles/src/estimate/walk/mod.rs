//! Steps through the outlines of a program, adding up costs.

mod accesses;
mod control;
mod guesses;
mod habits;
mod links;
mod messages;
mod regions;
mod step;
mod turns;
mod waits;

use std::ops::Range;
use std::rc::Rc;

use habits::Habits;
use raw::{Hardware, TileId};
use regions::{Offer, Share, Survey};
use rustc_hash::{FxHashMap, FxHashSet};
use scode::{FunctionId, ObjectId, Operand, Origin, Var};
use turns::Running;

use super::Guess;
use super::dependences::Dependences;
use super::memory::Memory;
use super::origins::Ledger;
use super::outline::{Outline, Outliner, Value};
use super::timing::Cost;
use crate::budgets::{INSTRUCTIONS_BETWEEN_POLLS, MOST_INSTRUCTIONS_FOR_INDICES, MOST_INSTRUCTIONS_WALKED};
use crate::mcode::*;
use crate::tile_set::TileSet;

pub const ASSUMED_TURNS: i64 = 10;

/// What has been spent in one function.
#[derive(Default)]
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
    /// By variable, if a value has been made up for it: whether it was last taken to be a flag that holds.
    made_up: Vec<Option<bool>>,
    /// By base.
    gathers: FxHashMap<Var, accesses::Gather>,
    activations: usize,
    /// By header: a cycle's habits, and how often it was entered.
    cycles: Vec<Option<(Rc<Habits>, u64)>>,
    /// By first block.
    regions: FxHashMap<BlockId, Survey>,
    /// Those of the blocks that skimming passes over.
    results: FxHashMap<Range<BlockId>, Vec<Var>>,
}

pub struct Walker<'a> {
    hardware: &'a Hardware,
    outlines: &'a [Outline<'a>],
    outliner: &'a Outliner<'a>,
    dependences: &'a Dependences,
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
    /// The steps after which loops get the least allowance, and how many index arrays may still add to them.
    budget: u64,
    spare: u64,
    cancelled: &'a dyn Fn() -> bool,
    next_poll: u64,
    skimmed: u64,
    guesses_made: u64,
    /// Only values are wanted, so nothing is charged or stored.
    is_rehearsing: bool,
    /// The one whose share is being walked, or else the first.
    tile: TileId,
    offers: FxHashMap<(TileId, Offer), Value>,
    depth: usize,
    share: Option<Share>,
    /// In a chain: the object of the headers, and their words by tile and address.
    header: Option<ObjectId>,
    headers: FxHashMap<(TileId, i64), Value>,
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
        outliner: &'a Outliner<'a>,
        outlines: &'a [Outline<'a>],
        source: &scode::Program,
        heap_start: u64,
        cancelled: &'a dyn Fn() -> bool,
    ) -> Self {
        let tiles = outliner.program.used.iter().last().map_or(1, |last| last.index() + 1);
        let account = |outline: &Outline| Account {
            blocks: outline.blocks.iter().map(|block| vec![Cost::default(); block.timing.tiles.len()]).collect(),
            loops: vec![(0.0, 0.0); outline.function.loops.len()],
            runs: outline.blocks.iter().map(|block| vec![0.0; block.timing.tiles.len()]).collect(),
            taken: vec![false; outline.blocks.len()],
            made_up: vec![None; outline.function.variables],
            cycles: vec![None; outline.blocks.len()],
            ..Account::default()
        };
        Walker {
            hardware: outliner.hardware,
            outlines,
            outliner,
            dependences: outliner.dependences,
            trees: FxHashMap::default(),
            memory: Memory::new(outliner, source, tiles, heap_start),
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
            budget: MOST_INSTRUCTIONS_WALKED,
            spare: MOST_INSTRUCTIONS_FOR_INDICES,
            cancelled,
            next_poll: 0,
            skimmed: 0,
            guesses_made: 0,
            is_rehearsing: false,
            tile: TileId::FIRST,
            offers: FxHashMap::default(),
            depth: 0,
            share: None,
            header: outliner.program.chain.as_ref().map(|chain| chain.header),
            headers: FxHashMap::default(),
        }
    }

    /// Walks the whole program, and completes the accounts.
    pub fn walk(&mut self) {
        self.call(self.outliner.program.entry, Vec::new());
        self.follow_guesses();
        for (outline, account) in self.outlines.iter().zip(&mut self.accounts) {
            for ((block, costs), runs) in outline.blocks.iter().zip(&mut account.blocks).zip(&account.runs) {
                let tiles = block.timing.tiles.iter().zip(costs).zip(runs);
                tiles.for_each(|((own, cost), &runs)| *cost += own.cost * runs);
            }
        }
    }

    pub fn memory_bytes(&self) -> u64 {
        self.memory.heap_end as u64
    }

    /// Gives the passed words as the function leaves them.
    fn call(&mut self, function: FunctionId, mut incoming: Vec<Value>) -> Vec<Value> {
        let (function, own) = (function.index(), self.outlines[function.index()].function);
        incoming.resize(own.passed_words, None);
        let values = self.outlines[function].values.clone();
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
        loop {
            while let Some(left) = frame.running.pop_if(|last| !(last.cycle.header..last.cycle.end).contains(&at)) {
                self.reweigh(frame, left.cycle, left.origin, left.outer_weight);
            }
            if at == end {
                return;
            }
            let block = &outline.blocks[at];
            if let Some((cycle, position)) = block.heads {
                self.start_turn(frame, cycle, position);
            }
            if let Some(region) = block.starts_region.filter(|_| self.share.is_none()) {
                self.region(frame, region);
                at = region.end;
                continue;
            }
            if !self.is_rehearsing {
                self.spend(frame, at);
            }
            self.steps += 1 + block.steps.len() as u64;
            if self.steps >= self.next_poll {
                self.next_poll = self.steps + INSTRUCTIONS_BETWEEN_POLLS;
                // Nobody reads a cancelled estimate, so its loops get the least allowance.
                if (self.cancelled)() {
                    (self.budget, self.spare) = (0, 0);
                }
            }
            for step in &block.steps {
                self.step(frame, at, step);
                if self.has_stopped {
                    return;
                }
            }
            block.opens_loop.into_iter().for_each(|position| self.open_loop(frame, position));
            at = match outline.function.blocks[at].exit {
                Exit::Next => at + 1,
                Exit::Jump(target) if target <= at => self.end_turn(frame).unwrap_or(target),
                Exit::Jump(target) => target,
                Exit::Branch { target, followers, odds } => {
                    let next = match target <= at && frame.running.last().is_some_and(|last| last.cycle.end == at + 1) {
                        true => self.end_turn(frame).unwrap_or(target),
                        false if self.is_taken(frame, at, target, odds) => target,
                        false => at + 1,
                    };
                    if (next != at + 1) != odds.predicts_taken() {
                        let lost = Cost { mispredict: self.hardware.latencies.mispredict.into(), ..Cost::default() };
                        self.ledger.origin = Origin::default();
                        self.among(followers).iter().for_each(|tile| self.charge(frame, at, tile, lost * self.weight));
                    }
                    next
                }
                Exit::Return => return,
            };
        }
    }

    fn rehearsing<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let before = (self.is_rehearsing, self.weight, self.steps, self.budget, self.spare);
        (self.is_rehearsing, self.weight) = (true, 0.0);
        let result = walk(self);
        (self.is_rehearsing, self.weight, self.steps, self.budget, self.spare) = before;
        result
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
        let team = self.among(outline.function.blocks[at].team);
        let account = &mut self.accounts[frame.function];
        for tile in team.iter() {
            let own = &timing.tiles[tile.index()];
            self.totals[tile.index()] += own.cost * self.weight;
            account.runs[at][tile.index()] += self.weight;
            own.leading.into_iter().for_each(|cost| self.ledger.charge(tile, cost * self.weight));
            own.parts.last().into_iter().for_each(|part| self.ledger.has_run(tile, part.0));
        }
    }

    fn wait_for(&mut self, frame: &Frame, at: BlockId, waiting: TileSet, others: TileSet) {
        let last = self.latest(others);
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

    fn latest(&self, tiles: TileSet) -> f64 {
        tiles.iter().map(|tile| self.totals[tile.index()].total()).fold(f64::MIN, f64::max)
    }

    /// Those of `tiles` that are being walked.
    fn among(&self, tiles: TileSet) -> TileSet {
        match self.share {
            Some(_) if tiles.contains(self.tile) => TileSet::of(self.tile),
            Some(_) => TileSet::default(),
            None => tiles,
        }
    }

    fn read(&self, values: &[Value], operand: Operand) -> Value {
        operand.as_var().map_or_else(|| self.outliner.literal(operand), |var| values[var.index()])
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
