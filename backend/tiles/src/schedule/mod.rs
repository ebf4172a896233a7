//! Assign-and-schedule (Lee, chapter 2 and appendices A to C): selected MCODE in, each tile's
//! instructions and routes out.
//!
//! A list scheduler takes the instruction that can start first, gives it the tile on which it starts
//! earliest, and routes each missing operand from the nearest tile that holds it. Between blocks a
//! scalar has one location for the whole function. So where Lee inserts a stitch node on an edge, we
//! end the block with the routes that take each changed scalar back to its location.

mod clusters;
mod graph;
mod map;
mod ports;

use raw::{Hardware, TileId};
use rustc_hash::FxHashMap;
use scode::Var;

use crate::mcode::*;
use crate::placement::Policy;
use crate::plan::Plan;
use crate::tile_set::TileSet;
use crate::{Error, flow};
pub use clusters::LEAST_SHARE;
use graph::WINDOW;
use map::Map;

pub fn schedule(
    function: &mut Function,
    &Plan { team, is_clustered, .. }: &Plan,
    hardware: &Hardware,
    policy: &mut dyn Policy,
    poll: &dyn Fn() -> Result<(), Error>,
) -> Result<(), Error> {
    let code: Vec<_> = function.blocks.iter().map(|block| &block.instructions[..]).collect();
    let successors: Vec<_> = function.blocks.iter().enumerate().map(|(id, block)| block.exit.successors(id)).collect();
    // A team of one leaves every scalar at its location.
    let live = (team.len() > 1).then(|| flow::liveness(&code, &successors));
    let mut locations = function.replicas.clone();
    function.tiles = hardware.grid.tiles().map(|_| TileFunction::default()).collect();
    let mut blocks = Vec::from_iter(function.blocks.iter().enumerate());
    if is_clustered {
        // A scalar's location is chosen by the first block that is scheduled, and matters most to the innermost.
        blocks.sort_by_key(|(_, block)| std::cmp::Reverse(block.depth));
    }
    for (id, block) in blocks {
        poll()?;
        let dealt = is_clustered.then(|| clusters::tiles(&block.instructions, team, hardware.grid)).flatten();
        let map = Map::new(hardware, block.team);
        let mut scheduler = Scheduler {
            hardware,
            team,
            policy,
            map,
            locations: &mut locations,
            holders: FxHashMap::default(),
            changed: Vec::new(),
        };
        scheduler.block(&block.instructions, dealt.as_deref(), live.as_ref().map_or(&[], |live| &live.after[id]));
        for tile in block.team.iter() {
            let map::Column { mut instructions, routes, .. } = std::mem::take(&mut scheduler.map.columns[tile.index()]);
            if !routes.is_empty() {
                instructions.insert(0, Instruction::new(Op::StartRoutes, None, &[]));
            }
            function.tiles[tile.index()].blocks.push(TileBlock { id, instructions, routes });
        }
    }
    for (id, tile) in hardware.grid.tiles().zip(&mut function.tiles) {
        tile.blocks.sort_by_key(|block| block.id);
        flow::remove_dead_code(tile.blocks.iter_mut().map(|block| &mut block.instructions).collect());
        if tile.blocks.iter().any(|block| !block.routes.is_empty()) {
            let live = tile.liveness(&tile.successors(&function.blocks, id));
            for (block, after) in tile.blocks.iter_mut().zip(&live.after).filter(|(block, _)| !block.routes.is_empty())
            {
                ports::use_directly(&mut block.instructions, after);
            }
        }
    }
    Ok(())
}

struct Scheduler<'a> {
    hardware: &'a Hardware,
    team: TileSet,
    policy: &'a mut dyn Policy,
    map: Map<'a>,
    /// Where each scalar lies between blocks.
    locations: &'a mut FxHashMap<Var, TileSet>,
    /// Where each scalar's present value lies, if this block has written or routed it.
    holders: FxHashMap<Var, TileSet>,
    changed: Vec<Var>,
}

impl Scheduler<'_> {
    /// `dealt` has the tiles that are chosen already, if any are.
    fn block(&mut self, instructions: &[Instruction], dealt: Option<&[Option<TileId>]>, live_after: &[Var]) {
        let tile_of = |at: usize| dealt.and_then(|dealt| dealt[at]);
        for (at, instruction) in instructions.iter().enumerate().rev() {
            if let Some((tile, target)) = tile_of(at).zip(instruction.target)
                && live_after.binary_search(&target).is_ok()
            {
                self.location(target, tile);
            }
        }
        // Every tile's share must be in sight, for them all to advance together.
        let window = if dealt.is_some() { WINDOW * self.team.len() } else { WINDOW };
        let mut nodes = graph::graph(instructions, window, self.hardware);
        let mut unread: Vec<_> =
            nodes.iter().map(|node| node.successors.iter().filter(|edge| edge.1).count()).collect();
        let (mut earliest, mut placed) = (vec![0; nodes.len()], vec![false; nodes.len()]);
        let (mut first, mut temporaries) = (0, 0);
        // Past this many results that wait to be read, the source order is the best guard against spills.
        let most_temporaries = self.hardware.registers as usize / 3 * self.team.len();
        while first < nodes.len() {
            let ready =
                (first..nodes.len().min(first + window)).filter(|&at| !placed[at] && nodes[at].predecessors == 0);
            let next = ready.min_by_key(|&at| {
                let place = tile_of(at).map_or(instructions[at].place, |tile| Place::Each(TileSet::of(tile)));
                let start = self.free_at(place).max(earliest[at]);
                let frees = nodes[at].producers.iter().any(|&producer| unread[producer] == 1);
                let crowds = temporaries >= most_temporaries + 4 && unread[at] > 0 && !frees && at != first;
                (crowds, start, std::cmp::Reverse(if temporaries < most_temporaries { nodes[at].height } else { 0 }))
            });
            let at = next.unwrap_or(first);
            if matches!(instructions[at].op, Op::Branch(_)) {
                self.stitch(live_after);
            }
            let result_at = self.place(&instructions[at], tile_of(at)) + instructions[at].latency(self.hardware);
            for (successor, feeds) in std::mem::take(&mut nodes[at].successors) {
                nodes[successor].predecessors -= 1;
                earliest[successor] = earliest[successor].max(if feeds { result_at } else { 0 });
            }
            temporaries += usize::from(unread[at] > 0);
            for &producer in &nodes[at].producers {
                unread[producer] -= 1;
                temporaries -= usize::from(unread[producer] == 0);
            }
            placed[at] = true;
            first += placed[first..].iter().take_while(|&&done| done).count();
        }
        self.stitch(live_after);
    }

    fn free_at(&self, place: Place) -> u32 {
        match place {
            Place::Any => self.team.iter().map(|tile| self.map.columns[tile.index()].free_at).min().unwrap_or(0),
            Place::Each(tiles) | Place::Own(tiles) => self.map.columns[tiles.lowest().index()].free_at,
        }
    }

    /// Gives the cycle in which it issues on the first of its tiles.
    fn place(&mut self, instruction: &Instruction, dealt: Option<TileId>) -> u32 {
        let (tiles, is_own) = match instruction.place {
            Place::Any => (TileSet::of(self.choose_tile(instruction, dealt)), false),
            Place::Each(tiles) => (tiles, false),
            Place::Own(tiles) => (tiles, true),
        };
        if !is_own {
            if let [Some(left), Some(right)] = [0, 1].map(|at| instruction.operands[at].as_var())
                && left != right
                && let [Some((one, missing)), Some((other, also))] = [left, right].map(|var| self.lack(var, tiles))
                && missing == also
            {
                self.map.make_room([one, other], missing);
            }
            instruction.reads().for_each(|var| self.deliver(var, tiles));
        }
        let only_routes = instruction.is(raw::isa::Opcode::Move)
            && instruction.target.is_some_and(|target| instruction.operands[0] == target.into());
        match (instruction.op, instruction.operands[0].as_var(), instruction.target) {
            (Op::Fetch(from), Some(var), Some(target)) => self.map.transfer(var, from, tiles, target),
            _ if only_routes => return self.free_at(Place::Each(tiles)).saturating_sub(1),
            _ => tiles.iter().for_each(|tile| _ = self.map.append(tile, *instruction)),
        }
        if let Some(target) = instruction.target {
            self.holders.insert(target, tiles);
            self.changed.extend((!is_own).then_some(target));
        }
        self.free_at(Place::Each(tiles)) - instruction.issue_cycles(self.hardware)
    }

    fn choose_tile(&mut self, instruction: &Instruction, dealt: Option<TileId>) -> TileId {
        if self.team.len() == 1 {
            return self.team.lowest();
        }
        if let (Op::Raw(opcode), Some(quotient)) = (instruction.op, instruction.operands[0].as_var())
            && opcode.fetches_from().is_some()
        {
            return self.holders[&quotient].lowest();
        }
        let start_on = |tile: TileId| {
            let (mut start, mut routes) = (self.map.columns[tile.index()].free_at, 0);
            for var in instruction.reads() {
                match self.holders.get(&var).or(self.locations.get(&var)) {
                    Some(holders) if !holders.contains(tile) => {
                        start = start.max(self.map.arrival(var, self.nearest(*holders, tile), tile));
                        routes += 1;
                    }
                    _ => start = start.max(self.map.ready(var, tile)),
                }
            }
            let location = instruction.target.and_then(|target| self.locations.get(&target));
            let way_back = location.map_or(0, |location| self.hardware.grid.hops(tile, location.lowest()) as u32);
            start + 2 * routes + if way_back > 0 { way_back + 3 } else { 0 }
        };
        let earliest = dealt.or_else(|| self.team.iter().min_by_key(|&tile| start_on(tile))).unwrap_or_default();
        self.policy.instruction(self.team).unwrap_or(earliest)
    }

    /// Makes sure that each of `tiles` holds the present value of `var`.
    fn deliver(&mut self, var: Var, tiles: TileSet) {
        if let Some((from, missing)) = self.lack(var, tiles) {
            self.map.transfer(var, from, missing, var);
            let holders = self.holders(var, tiles.lowest());
            self.holders.insert(var, holders.with(missing));
        }
    }

    /// If any of `tiles` lack the present value of `var`: the tile to send it, and which they are.
    fn lack(&mut self, var: Var, tiles: TileSet) -> Option<(TileId, TileSet)> {
        let holders = self.holders(var, tiles.lowest());
        let missing = tiles.without(holders);
        (!missing.is_empty()).then(|| (self.nearest(holders, missing.lowest()), missing))
    }

    fn holders(&mut self, var: Var, preferred: TileId) -> TileSet {
        self.holders.get(&var).copied().unwrap_or_else(|| self.location(var, preferred))
    }

    fn stitch(&mut self, live_after: &[Var]) {
        for var in std::mem::take(&mut self.changed) {
            if live_after.binary_search(&var).is_ok() {
                let location = self.location(var, self.holders[&var].lowest());
                self.deliver(var, location);
            }
        }
    }

    fn location(&mut self, var: Var, preferred: TileId) -> TileSet {
        *self.locations.entry(var).or_insert_with(|| TileSet::of(self.policy.scalar(self.team).unwrap_or(preferred)))
    }

    fn nearest(&self, holders: TileSet, to: TileId) -> TileId {
        holders.iter().min_by_key(|&holder| self.hardware.grid.hops(holder, to)).unwrap_or_default()
    }
}
