//! A function as the estimator sees it: each block's cost, and only the instructions that decide a
//! branch, a count or an address. What a program computes for its output is not in it.

use raw::Hardware;
use raw::isa::Opcode;
use rustc_hash::FxHashMap;
use scode::{ObjectId, Operand};

use super::timing::{BlockTiming, timings};
use crate::flow;
use crate::mcode::*;

pub struct Outline<'a> {
    pub function: &'a Function,
    pub blocks: Vec<BlockOutline<'a>>,
}

#[derive(Default)]
pub struct BlockOutline<'a> {
    pub timing: BlockTiming,
    pub control: Vec<Instruction>,
    /// The position of the loop that comes right after it.
    pub opens_loop: Option<usize>,
    /// A cycle, and the position of its loop.
    pub heads: Option<(&'a Cycle, usize)>,
    pub starts_region: Option<&'a Region>,
}

impl<'a> Outline<'a> {
    /// `header` is the object whose words steer a chain.
    pub fn new(function: &'a Function, header: Option<ObjectId>, hardware: &Hardware) -> Outline<'a> {
        let outline = |(block, timing): (&Block, BlockTiming)| {
            let control = block.instructions.iter().flat_map(|it| control_part(it, header)).flatten().collect();
            BlockOutline { timing, control, ..BlockOutline::default() }
        };
        let mut blocks: Vec<_> = function.blocks.iter().zip(timings(function, hardware)).map(outline).collect();
        for (position, each) in function.loops.iter().enumerate() {
            blocks[each.entry].opens_loop = Some(position);
            let count = each.trips.and_then(Operand::as_var).map(|trips| Instruction::copy(None, trips));
            blocks[each.entry].control.extend(count);
        }
        let positions: FxHashMap<_, _> = function.loops.iter().map(|each| each.key).zip(0..).collect();
        function.cycles.iter().for_each(|cycle| blocks[cycle.header].heads = Some((cycle, positions[&cycle.key])));
        function.regions.iter().for_each(|region| blocks[region.first].starts_region = Some(region));
        flow::remove_dead_code(blocks.iter_mut().map(|block| &mut block.control).collect());
        Outline { function, blocks }
    }
}

fn control_part(instruction: &Instruction, header: Option<ObjectId>) -> [Option<Instruction>; 2] {
    let without_data = |operands: usize| {
        let mut bare = *instruction;
        bare.operands[operands..].fill(ZERO);
        bare
    };
    match instruction.op {
        Op::Check { .. } => [None, None],
        // First the access, which always stays, and then the value, which stays if control depends on it.
        Op::Raw(Opcode::Lw) => [Some(Instruction { target: None, ..*instruction }), Some(*instruction)],
        Op::Raw(Opcode::Sw) if instruction.access.map(|it| it.object) == header => [Some(*instruction), None],
        Op::Link(Link::Give(_) | Link::Gather(_) | Link::Announce) => [Some(without_data(0)), None],
        Op::Raw(Opcode::Sw) => [Some(without_data(1)), None],
        Op::Raw(Opcode::Service(_)) => [Some(without_data(0)), None],
        _ => [Some(*instruction), None],
    }
}
