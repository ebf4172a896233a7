//! The space-time map of one block: what each processor and switch does, and when it is next free.
//!
//! Transfers form rounds, and all units take the rounds in one order. No two words of a round share a FIFO
//! beyond their processors' own: a word whose way is taken uses the second network, and if that is taken too
//! it starts a new round. So a switch may take a round's routes in the order of their cycles, several at once.
//! The first unfinished round can always finish, and no timing can cause a deadlock.

use raw::{Hardware, TileId};
use rustc_hash::{FxHashMap, FxHashSet};
use scode::Var;

use crate::mcode::{Arrival, Instruction, Network, Op, Port, Route, SwitchStep, ZERO, route_tree};
use crate::tile_set::TileSet;

#[derive(Default)]
pub struct Column {
    pub instructions: Vec<Instruction>,
    pub routes: Vec<SwitchStep>,
    pub free_at: u32,
    /// The cycles after the switch's last route of an earlier round, and after its last from the processor.
    round_starts_at: u32,
    sent_until: u32,
    /// To keep the order of transfers, a new word must come from an instruction at or after this.
    first_unsent: usize,
}

pub struct Map<'a> {
    hardware: &'a Hardware,
    pub columns: Vec<Column>,
    /// When a tile's register is ready, and the position of the instruction that wrote it.
    written: FxHashMap<(Var, TileId), (u32, usize)>,
    round: u32,
    /// The switches' outputs that the round has used.
    taken: FxHashSet<(TileId, Port, Network)>,
}

impl<'a> Map<'a> {
    pub fn new(hardware: &'a Hardware, team: TileSet) -> Map<'a> {
        let count = team.iter().last().map_or(0, |last| last.index() + 1);
        let columns = (0..count).map(|_| Column::default()).collect();
        Map { hardware, columns, written: FxHashMap::default(), round: 0, taken: FxHashSet::default() }
    }

    pub fn ready(&self, var: Var, tile: TileId) -> u32 {
        self.written.get(&(var, tile)).map_or(0, |&(ready, _)| ready)
    }

    /// When `to` could use the value that `from` holds, if the switches were free.
    pub fn arrival(&self, var: Var, from: TileId, to: TileId) -> u32 {
        let sent = match self.sender(var, from) {
            Some(_) => self.ready(var, from),
            None => self.ready(var, from).max(self.columns[from.index()].free_at) + 1,
        };
        sent + 2 + self.hardware.grid.hops(from, to) as u32
    }

    /// Appends an instruction, and gives the cycle in which it issues.
    pub fn append(&mut self, tile: TileId, mut instruction: Instruction) -> u32 {
        let arrivals = instruction.receives.iter().flatten().map(|arrival| arrival.cycle);
        let waits = instruction.reads().map(|var| self.ready(var, tile)).chain(arrivals);
        let start = waits.fold(self.columns[tile.index()].free_at, u32::max);
        let column = &mut self.columns[tile.index()];
        column.free_at = start + instruction.issue_cycles(self.hardware);
        if let Some(target) = instruction.target {
            self.written
                .insert((target, tile), (start + instruction.latency(self.hardware), column.instructions.len()));
        }
        // A quotient stays in its divider, and was named only to tie the two instructions together.
        match instruction.op {
            Op::Raw(opcode) if opcode.divider().is_some() => instruction.target = None,
            Op::Raw(opcode) if opcode.fetches_from().is_some() => instruction.operands[0] = ZERO,
            _ => {}
        }
        if instruction.is_receiver() {
            column.first_unsent = column.instructions.len();
        }
        column.instructions.push(instruction);
        start
    }

    /// Copies `var` of `from` to `target` on each of `to`, along one tree of dimension-ordered routes.
    pub fn transfer(&mut self, var: Var, from: TileId, to: TileSet, target: Var) {
        let grid = self.hardware.grid;
        let sender = self.sender(var, from);
        let sent = match sender {
            Some(_) => self.ready(var, from),
            None => self.append(from, Instruction::copy(None, var)) + 1,
        };
        let column = &mut self.columns[from.index()];
        let position = sender.unwrap_or(column.instructions.len() - 1);
        (column.instructions[position].sends, column.first_unsent) = (true, position + 1);
        let tree = route_tree(grid, from, to);
        let (network, mut passed) = (self.reserve(&tree), FxHashMap::default());
        for (tile, route) in tree {
            let parent = if let Port::Link(direction) = route.from { grid.neighbour(tile, direction) } else { None };
            let arrival = parent.map_or(sent + 1, |parent| passed[&parent]);
            let cycle = self.columns[tile.index()].add_route(route, network, arrival) + 1;
            passed.insert(tile, cycle);
            if to.contains(tile) {
                let receives = [Some(Arrival { network, cycle, round: self.round }), None];
                self.append(tile, Instruction { receives, ..Instruction::copy(Some(target), var) });
            }
        }
    }

    /// Sees to it that two words for one instruction travel in one round, so that it can read both from its ports.
    pub fn make_room(&mut self, from: [TileId; 2], to: TileSet) {
        let trees = from.map(|from| route_tree(self.hardware.grid, from, to));
        let other = |network| if network == Network::First { Network::Second } else { Network::First };
        if !self.free_network(&trees[0]).is_some_and(|network| self.is_free(&trees[1], other(network))) {
            self.start_round();
        }
    }

    fn reserve(&mut self, tree: &[(TileId, Route)]) -> Network {
        let network = self.free_network(tree).unwrap_or_else(|| {
            self.start_round();
            Network::First
        });
        self.taken.extend(outputs(tree, network));
        network
    }

    fn free_network(&self, tree: &[(TileId, Route)]) -> Option<Network> {
        [Network::First, Network::Second].into_iter().find(|&network| self.is_free(tree, network))
    }

    fn is_free(&self, tree: &[(TileId, Route)], network: Network) -> bool {
        !outputs(tree, network).any(|output| self.taken.contains(&output))
    }

    fn start_round(&mut self) {
        self.round += 1;
        self.taken.clear();
        for column in &mut self.columns {
            column.round_starts_at = column.routes.last().map_or(0, |step| step.cycle + 1);
        }
    }

    /// The instruction that wrote `var`, if it can still send its result as well.
    fn sender(&self, var: Var, tile: TileId) -> Option<usize> {
        let (column, &(_, position)) = (&self.columns[tile.index()], self.written.get(&(var, tile))?);
        (column.instructions[position].can_send() && position >= column.first_unsent).then_some(position)
    }
}

impl Column {
    /// Gives the cycle in which it fires.
    fn add_route(&mut self, route: Route, network: Network, arrival: u32) -> u32 {
        let mut cycle = arrival.max(self.round_starts_at);
        if route.from == Port::Processor {
            cycle = cycle.max(self.sent_until);
            self.sent_until = cycle + 1;
        }
        match self.routes.binary_search_by_key(&cycle, |step| step.cycle) {
            Ok(at) => self.routes[at].routes.push((route, network)),
            Err(at) => self.routes.insert(at, SwitchStep { cycle, routes: vec![(route, network)] }),
        }
        cycle
    }
}

fn outputs(tree: &[(TileId, Route)], network: Network) -> impl Iterator<Item = (TileId, Port, Network)> {
    tree.iter().flat_map(move |(tile, route)| route.to.iter().map(move |&port| (*tile, port, network)))
}
