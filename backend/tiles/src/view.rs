//! What a compiled program looks like on the grid, as plain data for an editor to draw.

use raw::TileId;
use scode::{ObjectId, Origin};
use serde::Serialize;

use crate::Compiled;
use crate::estimate::issue_cycles;
use crate::mcode::{BlockId, Function, Program, SwitchStep};
use crate::plan::Plan;
use crate::select::Survey;

/// Where one memory object lies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Array {
    pub name: String,
    pub residence: Residence,
    /// The tile on which serial code accesses it.
    pub home: usize,
    /// All the tiles that may cache a part of it.
    pub tiles: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Residence {
    /// Only its home accesses it.
    Home,
    /// Nothing changes it, so any tile reads it.
    Constant,
    /// Spread loops share it through memory.
    Flushed,
    /// Each tile keeps its own part.
    Distributed,
    /// Each tile keeps all of it.
    Replicated,
}

/// The space-time map of one basic block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BlockMap {
    /// As in the text form of MCODE.
    pub block: usize,
    /// How many loops enclose it.
    pub depth: u32,
    /// Every tile runs it for its own share of a loop.
    pub is_spread: bool,
    pub columns: Vec<Column>,
}

/// What one tile's processor and switch do in a block.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Column {
    pub tile: usize,
    pub compute: Vec<Slot>,
    pub switch: Vec<Slot>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Slot {
    /// From the start of the block, if nothing misses. A flush, barrier, exchange or call takes one slot.
    pub cycle: u32,
    pub text: String,
    /// The origin of its statement, or 0.
    pub origin: u32,
}

/// The objects that the program accesses.
pub(crate) fn arrays(source: &scode::Program, plan: &Plan, mcode: &Program) -> Vec<Array> {
    let survey = Survey::new(source, plan);
    let array = |object: ObjectId| {
        let (at, home) = (object.index(), mcode.homes[object.index()]);
        let residence = match mcode.copies.get(at).copied().flatten() {
            Some(copies) if copies.is_replicated => Residence::Replicated,
            Some(_) => Residence::Distributed,
            None if survey.constant[at] => Residence::Constant,
            None if mcode.chain.as_ref().is_some_and(|chain| chain.is_distributed[at]) => Residence::Distributed,
            None if mcode.chain.is_some() => Residence::Replicated,
            None if survey.shared[at] => Residence::Flushed,
            None => Residence::Home,
        };
        let tiles = mcode.used.iter().filter(|&tile| residence != Residence::Home || tile == home);
        let name = source.objects[at].name.clone();
        Array { name, residence, home: home.index(), tiles: tiles.map(TileId::index).collect() }
    };
    let objects = (0..source.objects.len() as u32).map(ObjectId);
    objects.filter(|object| survey.accesses[object.index()] > 0).map(array).collect()
}

impl Compiled {
    /// The blocks that do anything in the first loop with this origin, in the order of the code.
    pub fn space_time(&self, origin: Origin) -> Vec<BlockMap> {
        let in_function = |function: &Function| {
            let own = function.loops.iter().filter(|each| each.origin == origin).min_by_key(|each| each.entry)?;
            let maps = (own.entry + 1..own.end).map(|block| self.block_map(function, block));
            Some(maps.filter(|map| !map.columns.is_empty()).collect())
        };
        self.mcode.functions.iter().find_map(in_function).unwrap_or_default()
    }

    fn block_map(&self, function: &Function, block: BlockId) -> BlockMap {
        let column = |tile: TileId| {
            let code = &function.tiles[tile.index()];
            let own = &code.blocks[code.position(block)];
            let issued = own.instructions.iter().zip(issue_cycles(code, own, &self.hardware));
            let compute = issued.filter_map(|(instruction, cycle)| {
                Some(Slot { cycle: cycle?, text: instruction.to_string(), origin: instruction.origin.0 })
            });
            // The block's first cycle starts the switch.
            let slot = |step: &SwitchStep| Slot { cycle: step.cycle + 1, text: step.to_string(), origin: 0 };
            let switch = own.routes.iter().map(slot).collect();
            Column { tile: tile.index(), compute: compute.collect(), switch }
        };
        let columns = function.blocks[block].team.iter().map(column);
        BlockMap {
            block,
            depth: function.blocks[block].depth,
            is_spread: function.regions.iter().any(|region| (region.first..region.end).contains(&block)),
            columns: columns.filter(|own| !(own.compute.is_empty() && own.switch.is_empty())).collect(),
        }
    }
}
