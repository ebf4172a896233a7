//! A function as the estimator sees it: each block's cost, and only the instructions that decide a
//! branch, a count or an address. What a program computes for its output is not in it.

use std::ops::Range;

use raw::Hardware;
use raw::isa::Opcode;
use rustc_hash::{FxHashMap, FxHashSet};
use scode::{Operand, Service, Var};

use super::dependences::Dependences;
use super::timing::{BlockTiming, timings};
use crate::mcode::*;
use crate::tile_set::TileSet;

/// A word, if it is known.
pub type Value = Option<i64>;

pub struct Outline<'a> {
    pub function: &'a Function,
    pub blocks: Vec<BlockOutline<'a>>,
    /// What a call starts with: the variables, a place for results that nothing needs, and then the literals.
    pub values: Vec<Value>,
}

#[derive(Default)]
pub struct BlockOutline<'a> {
    pub timing: BlockTiming,
    pub steps: Vec<Step<'a>>,
    pub branch: Option<Step<'a>>,
    /// The branch passes over the growth of an array.
    pub guards_growth: bool,
    /// The position of the loop that comes right after it.
    pub opens_loop: Option<usize>,
    /// A cycle, and the position of its loop.
    pub heads: Option<(&'a Cycle, usize)>,
    pub starts_region: Option<&'a Region>,
}

/// An instruction, with its target and operands as positions in the values.
pub struct Step<'a> {
    pub action: Action,
    pub target: u32,
    pub operands: [u32; 2],
    pub immediate: i64,
    /// Where it writes its target.
    pub tiles: TileSet,
    pub instruction: &'a Instruction,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Compute(Opcode),
    /// A load or a store whose word does not matter.
    Touch,
    Other,
}

/// What the steps of a program are made from.
pub struct Outliner<'a> {
    pub program: &'a Program,
    pub dependences: &'a Dependences,
    pub hardware: &'a Hardware,
    /// By table: its address.
    pub tables: &'a [i64],
    /// By object: whether its words are kept.
    pub is_kept: &'a [bool],
}

impl<'a> Outliner<'a> {
    pub fn outline(&self, number: usize) -> Outline<'a> {
        let function = &self.program.functions[number];
        let (mut values, mut literals) = (vec![None; function.variables + 1], FxHashMap::default());
        let mut position = |operand: Operand| match operand {
            Operand::Var(var) => var.0,
            _ => *literals.entry(self.literal(operand)).or_insert_with_key(|&value| {
                values.push(value);
                values.len() as u32 - 1
            }),
        };
        let is_needed = |var: &Var| self.dependences.is_needed[self.dependences.node(number, *var)];
        let mut step = |instruction: &'a Instruction| {
            let target = instruction.target.filter(is_needed);
            let is_kept = instruction.access.is_some_and(|access| self.is_kept[access.object.index()]);
            let action = match instruction.op {
                Op::Raw(Opcode::Lw) if target.is_none() => Action::Touch,
                Op::Raw(Opcode::Sw) if !is_kept => Action::Touch,
                Op::Check { .. } => return None,
                _ if instruction.is_pure() && target.is_none() => return None,
                Op::Raw(Opcode::Lw | Opcode::Sw | Opcode::Allocate | Opcode::Free | Opcode::Service(_)) => {
                    Action::Other
                }
                Op::Raw(opcode) => Action::Compute(opcode),
                Op::Constant => Action::Compute(Opcode::Move),
                _ => Action::Other,
            };
            Some(Step {
                action,
                target: target.map_or(function.variables as u32, |var| var.0),
                operands: [0, 1].map(|at| position(instruction.operands[at])),
                immediate: instruction.immediate,
                tiles: if let Place::Own(tiles) = instruction.place { tiles } else { self.program.used },
                instruction,
            })
        };
        let outline = |((id, block), timing): ((BlockId, &'a Block), BlockTiming)| {
            let mut steps = Vec::from_iter(block.instructions.iter().filter_map(&mut step));
            let branch = steps.pop_if(|last| matches!(last.instruction.op, Op::Branch(_)));
            let code = function.tiles.get(block.team.lowest().index());
            let scheduled = code.and_then(|code| code.blocks.get(code.position(id))).filter(|own| own.id == id);
            let steps = in_scheduled_order(steps, scheduled.map_or(&[], |own| &own.instructions));
            BlockOutline { timing, steps, branch, ..BlockOutline::default() }
        };
        let mut blocks: Vec<_> = function
            .blocks
            .iter()
            .enumerate()
            .zip(timings(function, self.hardware, self.program.chain.is_some()))
            .map(outline)
            .collect();
        function.loops.iter().enumerate().for_each(|(position, each)| blocks[each.entry].opens_loop = Some(position));
        let positions: FxHashMap<_, _> = function.loops.iter().map(|each| each.key).zip(0..).collect();
        function.cycles.iter().for_each(|cycle| blocks[cycle.header].heads = Some((cycle, positions[&cycle.key])));
        function.regions.iter().for_each(|region| blocks[region.first].starts_region = Some(region));
        mark_growth(function, &mut blocks);
        Outline { function, blocks, values }
    }

    pub fn literal(&self, operand: Operand) -> Value {
        match operand {
            Operand::Var(_) => None,
            Operand::Int(value) => Some(value),
            Operand::Float(value) => Some(self.hardware.word.encode_float(value)),
            Operand::Table(table) => self.tables.get(table.index()).copied(),
        }
    }
}

/// Streams that share a set miss more or less by the order of their accesses. So each access is put off while its base
/// stays the same, and those that then come together are sorted.
fn in_scheduled_order<'a>(steps: Vec<Step<'a>>, scheduled: &[Instruction]) -> Vec<Step<'a>> {
    if steps.iter().filter(|step| step.action == Action::Touch).count() < 3 {
        return steps;
    }
    let key = |it: &Instruction| (it.op, it.access.map(|access| access.object), it.operands[0].as_var(), it.immediate);
    let accesses = scheduled.iter().enumerate().filter(|(_, it)| it.access.is_some());
    let positions = FxHashMap::from_iter(accesses.map(|(position, it)| (key(it), position)));
    let (mut ordered, mut waiting) = (Vec::with_capacity(steps.len()), Vec::<Step>::new());
    let release = |waiting: &mut Vec<Step<'a>>, ordered: &mut Vec<Step<'a>>| {
        if waiting.iter().all(|step| positions.contains_key(&key(step.instruction))) {
            waiting.sort_by_cached_key(|step| positions[&key(step.instruction)]);
        }
        ordered.append(waiting);
    };
    for step in steps {
        if step.action == Action::Touch {
            waiting.push(step);
            continue;
        }
        let acts = step.action == Action::Other && step.instruction.access.is_none();
        if acts || waiting.iter().any(|access| access.operands[0] == step.target) {
            release(&mut waiting, &mut ordered);
        }
        ordered.push(step);
    }
    release(&mut waiting, &mut ordered);
    ordered
}

fn mark_growth(function: &Function, blocks: &mut [BlockOutline]) {
    for (grows, block) in function.blocks.iter().enumerate() {
        for growth in block.instructions.iter().filter(|it| it.is(Opcode::Service(Service::CountResize))) {
            for (guard, outline) in function.blocks[..grows].iter().zip(&mut *blocks) {
                outline.guards_growth |= matches!(guard.exit, Exit::Branch { target, .. } if target > grows)
                    && outline.branch.as_ref().is_some_and(|branch| branch.instruction.origin == growth.origin);
            }
        }
    }
}

impl<'a> Outline<'a> {
    pub fn steps(&self, blocks: Range<BlockId>) -> impl Iterator<Item = &Step<'a>> {
        self.blocks[blocks].iter().flat_map(|block| block.steps.iter().chain(&block.branch))
    }

    /// The variables that the steps of `blocks` write, in ascending order.
    pub fn written(&self, blocks: Range<BlockId>) -> Vec<Var> {
        let targets = self.steps(blocks).map(|step| Var(step.target));
        let mut written = Vec::from_iter(targets.filter(|var| var.index() < self.function.variables));
        written.sort_unstable();
        written.dedup();
        written
    }

    /// Those of them that other blocks read.
    pub fn results(&self, blocks: Range<BlockId>) -> Vec<Var> {
        let outside = self.steps(0..blocks.start).chain(self.steps(blocks.end..self.blocks.len()));
        let loops = self.function.loops.iter().filter(|each| !blocks.contains(&each.entry));
        let counts = loops.filter_map(|each| each.trips?.as_var());
        let read = FxHashSet::from_iter(outside.flat_map(|step| step.operands.map(Var)).chain(counts));
        self.written(blocks).into_iter().filter(|var| read.contains(var)).collect()
    }
}
