//! What each origin costs. Code that has none is charged to the last origin that ran on its tile.

use raw::{Hardware, Spent, TileId};
use rustc_hash::{FxHashMap, FxHashSet};
use scode::{ObjectId, Origin};

use super::outline::Outline;
use super::timing::Cost;
use super::walk::Account;
use crate::mcode::Op;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OriginEstimate {
    pub origin: Origin,
    /// The cycles lost to misses, over all tiles, by object of the source program and largest first.
    pub misses: Vec<(ObjectId, u64)>,
    /// The words sent over the network, likewise.
    pub sent: Vec<(ObjectId, u64)>,
    /// It ran under a guessed count or branch.
    pub is_guessed: bool,
}

/// What is spent besides the scheduled cost of the instructions that have an origin.
#[derive(Default)]
pub struct Ledger {
    /// That of the instruction being walked.
    pub origin: Origin,
    /// By tile: the last origin that ran, and what it has not yet been charged.
    last: Vec<(Origin, Option<Cost>)>,
    costs: FxHashMap<(Origin, TileId), Cost>,
    misses: FxHashMap<(Origin, ObjectId), f64>,
    sent: FxHashMap<(Origin, ObjectId), f64>,
}

impl Ledger {
    pub fn new(tiles: usize) -> Ledger {
        Ledger { last: vec![Default::default(); tiles], ..Ledger::default() }
    }

    pub fn has_run(&mut self, tile: TileId, origin: Origin) {
        let last = &mut self.last[tile.index()];
        if origin != last.0 && origin != Origin::default() {
            if let Some(cost) = last.1.take() {
                *self.costs.entry((last.0, tile)).or_default() += cost;
            }
            last.0 = origin;
        }
    }

    pub fn charge(&mut self, tile: TileId, cost: Cost) {
        let origin = self.origin_on(tile);
        match &mut self.last[tile.index()] {
            (last, owed) if *last == origin => *owed.get_or_insert_default() += cost,
            _ => *self.costs.entry((origin, tile)).or_default() += cost,
        }
    }

    pub fn missed(&mut self, tile: TileId, object: Option<ObjectId>, cycles: f64) {
        if let Some(object) = object {
            *self.misses.entry((self.origin_on(tile), object)).or_default() += cycles;
        }
    }

    pub fn sent(&mut self, tile: TileId, object: Option<ObjectId>, words: f64) {
        if let Some(object) = object {
            *self.sent.entry((self.origin_on(tile), object)).or_default() += words;
        }
    }

    fn origin_on(&self, tile: TileId) -> Origin {
        if self.origin == Origin::default() { self.last[tile.index()].0 } else { self.origin }
    }

    pub fn totals(
        &self,
        outlines: &[Outline],
        accounts: &[Account],
        hardware: &Hardware,
    ) -> (Vec<Spent>, Vec<OriginEstimate>) {
        let mut costs = FxHashMap::<Origin, Vec<Cost>>::default();
        let mut add = |origin: Origin, tile: usize, cost: Cost| {
            costs.entry(origin).or_insert_with(|| vec![Cost::default(); self.last.len()])[tile] += cost;
        };
        self.costs.iter().for_each(|(&(origin, tile), &cost)| add(origin, tile.index(), cost));
        for (tile, &(origin, owed)) in self.last.iter().enumerate() {
            owed.into_iter().for_each(|cost| add(origin, tile, cost));
        }
        for (outline, account) in outlines.iter().zip(accounts) {
            for (block, runs) in outline.blocks.iter().zip(&account.runs) {
                for (tile, (own, &runs)) in block.timing.tiles.iter().zip(runs).enumerate().filter(|it| *it.1.1 > 0.0) {
                    own.parts.iter().for_each(|&(origin, cost)| add(origin, tile, cost * runs));
                }
            }
        }
        let (guessed, mut misses, mut sent) =
            (guessed(outlines, accounts), by_origin(&self.misses), by_origin(&self.sent));
        let of_origin = |(origin, costs): (Origin, Vec<Cost>)| {
            let mut per_tile = super::report(&costs, f64::MAX, hardware).per_tile;
            per_tile.iter_mut().for_each(|tile| tile.idle = 0);
            let [misses, sent] = [&mut misses, &mut sent].map(|all| all.remove(&origin).unwrap_or_default());
            let is_guessed = guessed.contains(&origin);
            (Spent { origin: origin.0, per_tile }, OriginEstimate { origin, misses, sent, is_guessed })
        };
        let mut costs = Vec::from_iter(costs);
        costs.sort_unstable_by_key(|each| each.0);
        costs.into_iter().map(of_origin).unzip()
    }
}

fn by_origin(amounts: &FxHashMap<(Origin, ObjectId), f64>) -> FxHashMap<Origin, Vec<(ObjectId, u64)>> {
    let mut all = FxHashMap::<Origin, Vec<_>>::default();
    for (&(origin, object), amount) in amounts.iter().filter(|each| *each.1 >= 0.5) {
        all.entry(origin).or_default().push((object, amount.round() as u64));
    }
    all.values_mut().for_each(|own| own.sort_unstable_by_key(|&(object, amount)| (!amount, object)));
    all
}

/// The origins in the blocks that a guess decides, and in all that those call.
fn guessed(outlines: &[Outline], accounts: &[Account]) -> FxHashSet<Origin> {
    let (mut origins, mut called) = (FxHashSet::default(), FxHashSet::default());
    let decided = outlines.iter().zip(accounts).flat_map(|(outline, account)| {
        account.guessed.iter().flat_map(|blocks| &outline.function.blocks[blocks.clone()])
    });
    let mut pending = Vec::from_iter(decided);
    while let Some(block) = pending.pop() {
        for instruction in &block.instructions {
            origins.insert(instruction.origin);
            if let Op::Call(callee) = instruction.op
                && called.insert(callee)
            {
                pending.extend(&outlines[callee.index()].function.blocks);
            }
        }
    }
    origins
}
