//! A region: each tile walks its share in turn, and the waits for one another are worked out afterwards.

use raw::TileId;
use scode::{Origin, Var};

use super::{Cost, Frame, Value, Walker, waits};
use crate::estimate::outline::{Action, Step};
use crate::mcode::*;
use crate::tile_set::TileSet;

/// One tile's walk through a region.
pub struct Share {
    pub nest: Option<LoopKey>,
    pub events: Vec<waits::Event>,
    /// The words that it has given to the next tile and taken from the previous one, outside loops.
    pub given: usize,
    pub taken: usize,
    /// How many cycles were running at its start.
    pub depth: usize,
    pub port: PortUse,
}

#[derive(Clone, Copy, Default)]
pub struct PortUse {
    pub misses: f64,
    /// With those that are written back.
    pub lines: f64,
}

/// What is worked out once for a region.
pub struct Survey {
    written: Vec<Var>,
    origin: Origin,
    /// A count or an address depends on a fold of the tiles' words, or on a word from the previous tile.
    folds_index: bool,
    takes_index: bool,
}

/// A word that one tile has for another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Offer {
    /// For the instruction at this address.
    For(usize),
    /// This many have gone to the next tile before it.
    Next(usize),
}

impl Offer {
    pub fn of(step: &Step) -> Offer {
        Offer::For(std::ptr::from_ref(step).addr())
    }
}

impl<'a> Walker<'a> {
    pub(super) fn region(&mut self, frame: &mut Frame<'a>, region: &Region) {
        let survey = self.accounts[frame.function].regions.remove(&region.first);
        let survey = survey.unwrap_or_else(|| self.survey(frame.function, region));
        let inputs = Vec::from_iter(survey.written.iter().map(|&var| (var, frame.values[var.index()])));
        let grid = self.hardware.grid;
        let tiles = (0..grid.tile_count()).map(|rank| tile_of(rank, grid));
        self.offers.clear();
        // A fold takes words from tiles with higher numbers, and those may need words from the previous in the chain.
        if survey.folds_index && region.reductions.is_empty() {
            for tile in
                tiles.clone().filter(|_| survey.takes_index).chain((0..grid.tile_count() as u8).rev().map(TileId))
            {
                self.rehearsing(|walker| walker.share(frame, region, &inputs, tile));
            }
        }
        let (all, before) = (TileSet::all(grid), self.totals.clone());
        let (start, mut shares, mut ends) = (self.latest(all), Vec::new(), Vec::new());
        for tile in tiles.clone() {
            shares.extend(self.share(frame, region, &inputs, tile));
            ends.extend((survey.folds_index && !region.reductions.is_empty()).then(|| (tile, frame.values.clone())));
        }
        self.combine(frame, region, ends);
        self.ledger.origin = survey.origin;
        let waits = waits::played(shares.iter().map(|share| &share.events[..]), self.weight);
        let busy = |tile: TileId| self.totals[tile.index()].total() - before[tile.index()].total();
        let uses = Vec::from_iter(tiles.clone().zip(&shares).map(|(tile, share)| (tile, share.port, busy(tile))));
        for (tile, waits::Waits { send, receive }) in tiles.zip(waits) {
            let cache = self.port_waits(tile, &uses);
            self.charge(frame, region.first, tile, Cost { cache, send, receive, ..Cost::default() });
        }
        if let Some(nest) = region.nest {
            *self.divided.entry(nest).or_default() += self.latest(all) - start;
        }
        self.accounts[frame.function].regions.insert(region.first, survey);
    }

    fn survey(&self, function: usize, region: &Region) -> Survey {
        let (outline, blocks) = (&self.outlines[function], region.first..region.end);
        let is_index = |var: Var| self.dependences.is_index[self.dependences.node(function, var)];
        let receives_index = |is_link: fn(Link) -> bool| {
            let mut instructions = outline.steps(blocks.clone()).map(|step| step.instruction);
            instructions.any(|it| matches!(it.op, Op::Link(link) if is_link(link)) && it.target.is_some_and(is_index))
        };
        let instructions = outline.function.blocks[blocks.clone()].iter().flat_map(|block| &block.instructions);
        Survey {
            written: outline.written(blocks.clone()),
            origin: instructions.map(|it| it.origin).find(|&origin| origin != Origin::default()).unwrap_or_default(),
            folds_index: region.reductions.iter().any(|&var| is_index(var))
                || receives_index(|link| matches!(link, Link::Gather(_))),
            takes_index: receives_index(|link| link == Link::Take(Neighbour::Previous)),
        }
    }

    fn share(
        &mut self,
        frame: &mut Frame<'a>,
        region: &Region,
        inputs: &[(Var, Value)],
        tile: TileId,
    ) -> Option<Share> {
        inputs.iter().for_each(|&(var, value)| frame.values[var.index()] = value);
        let (depth, port) = (frame.running.len(), PortUse::default());
        self.share = Some(Share { nest: region.nest, events: Vec::new(), given: 0, taken: 0, depth, port });
        self.tile = tile;
        self.run(frame, region.first, region.end);
        self.tile = TileId::FIRST;
        self.share.take()
    }

    /// The block of each reduction follows the region. Does them on every tile's `values`, for the words that tile 0 fetches.
    fn combine(&mut self, frame: &mut Frame, region: &Region, mut values: Vec<(TileId, Vec<Value>)>) {
        values.sort_by_key(|own| own.0);
        for var in &region.reductions {
            frame.values[var.index()] = values.first().and_then(|own| own.1[var.index()]);
        }
        let blocks = region.end..region.end + if values.is_empty() { 0 } else { region.reductions.len() };
        for step in self.outlines[frame.function].steps(blocks) {
            for tile in step.tiles.iter() {
                let [s, t] = step.operands.map(|operand| values[tile.index()].1[operand as usize]);
                let value = match (step.instruction.op, step.action) {
                    (Op::Fetch(from), _) => values[from.index()].1[step.operands[0] as usize],
                    (_, Action::Compute(opcode)) => {
                        s.zip(t).and_then(|(s, t)| self.compute(opcode, s, t, step.immediate))
                    }
                    _ => None,
                };
                values[tile.index()].1[step.target as usize] = value;
                self.offers.insert((tile, Offer::of(step)), value);
            }
        }
    }

    /// A miss that finds the port serving another tile waits half of that service. Nor can the port serve more than
    /// it has time for. `uses` gives each tile's cycles in the region.
    fn port_waits(&self, tile: TileId, uses: &[(TileId, PortUse, f64)]) -> f64 {
        let (grid, occupancy) = (self.hardware.grid, f64::from(self.hardware.cache.port_occupancy));
        let sharers =
            uses.iter().filter(|each| grid.memory_port(each.0) == grid.memory_port(tile) && each.1.misses > 0.0);
        let Some(&(_, own, cycles)) = sharers.clone().find(|each| each.0 == tile) else { return 0.0 };
        let (mut collisions, mut served) = (0.0, 0.0);
        for &(other, PortUse { misses, lines }, theirs) in sharers {
            let meanwhile = lines * occupancy * (cycles / theirs).min(1.0);
            served += meanwhile;
            if other != tile {
                collisions += own.misses * meanwhile / cycles * lines / misses * occupancy / 2.0;
            }
        }
        collisions.max(served - cycles)
    }
}
