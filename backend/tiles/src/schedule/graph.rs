//! The order that a block's instructions must keep.
//!
//! The scheduler looks at most a window of instructions past the first that it has not placed, so only
//! pairs that close need an edge, and the graph takes linear time.

use raw::Hardware;
use raw::isa::Opcode;

use crate::mcode::{Instruction, Link, Op};

pub const WINDOW: usize = 40;

#[derive(Clone, Default)]
pub struct Node {
    /// Each with whether it reads this instruction's result.
    pub successors: Vec<(usize, bool)>,
    /// The instructions whose results it reads.
    pub producers: Vec<usize>,
    pub predecessors: usize,
    /// Cycles from its issue to the end of the longest chain that depends on it.
    pub height: u32,
}

pub fn graph(instructions: &[Instruction], window: usize, hardware: &Hardware) -> Vec<Node> {
    let mut nodes = vec![Node::default(); instructions.len()];
    let effects: Vec<_> = instructions.iter().map(Effect::of).collect();
    for (later, second) in instructions.iter().enumerate() {
        let mut unwritten: Vec<_> = second.reads().collect();
        for earlier in (later.saturating_sub(window)..later).rev() {
            let first = &instructions[earlier];
            let feeds = first.target.is_some_and(|target| unwritten.contains(&target));
            let overwrites = second
                .target
                .is_some_and(|target| first.target == Some(target) || first.operands.contains(&target.into()));
            if feeds || overwrites || conflict((first, effects[earlier]), (second, effects[later])) {
                nodes[earlier].successors.push((later, feeds));
                nodes[later].predecessors += 1;
            }
            if feeds {
                unwritten.retain(|&var| Some(var) != first.target);
                nodes[later].producers.push(earlier);
            }
        }
    }
    for (position, instruction) in instructions.iter().enumerate().rev() {
        let (latency, busy) = (instruction.latency(hardware), instruction.issue_cycles(hardware));
        let through = |&(next, feeds): &(usize, bool)| nodes[next].height + if feeds { latency } else { busy };
        nodes[position].height = nodes[position].successors.iter().map(through).max().unwrap_or(latency);
    }
    nodes
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    None,
    Load,
    Store,
    /// Uses a divider; the integer one faults on zero.
    Divides(raw::isa::Divider),
    /// May stop the program.
    Checks,
    /// Acts on the host or the stack.
    Ordered,
    /// Changes which memory is valid.
    Fence,
    Branch,
}

impl Effect {
    fn of(instruction: &Instruction) -> Effect {
        match instruction.op {
            Op::Raw(Opcode::Lw) => Effect::Load,
            Op::Raw(Opcode::Sw) => Effect::Store,
            // `Raise` and a failed allocation guard what follows them, as a check does.
            Op::Check { .. } | Op::Raw(Opcode::Service(scode::Service::Raise) | Opcode::Allocate) => Effect::Checks,
            Op::Raw(Opcode::Service(_)) | Op::Get(_) | Op::Put(_) => Effect::Ordered,
            Op::Raw(Opcode::Move) if instruction.target.is_none() => Effect::Ordered,
            Op::Raw(Opcode::Free) | Op::Call(_) | Op::StartRoutes => Effect::Fence,
            Op::FlushRange | Op::Sweep | Op::Barrier | Op::Exchange(_) | Op::Broadcast(_) => Effect::Fence,
            Op::Link(Link::Rank) => Effect::None,
            Op::Link(Link::Give(_) | Link::Take(_) | Link::Gather(_) | Link::Announce) => Effect::Ordered,
            Op::Link(_) => Effect::Fence,
            Op::Raw(opcode) => opcode.divider().or(opcode.fetches_from()).map_or(Effect::None, Effect::Divides),
            Op::Branch(_) => Effect::Branch,
            Op::Constant | Op::Unspecified | Op::Fetch(_) => Effect::None,
        }
    }
}

fn conflict((first, before): (&Instruction, Effect), (second, after): (&Instruction, Effect)) -> bool {
    use Effect::*;
    match (before, after) {
        (_, Branch) => true,
        (None, _) | (_, None) => false,
        (Fence, _) | (_, Fence) => true,
        (Load, Store) | (Store, Load | Store) => may_overlap(first, second),
        (Checks | Ordered, Checks | Ordered) | (Checks, Load | Store) => true,
        (Checks, Divides(_)) => second.is(Opcode::Div),
        (Divides(one), Divides(other)) => one == other,
        _ => false,
    }
}

/// If their common base is written between them, that already orders them.
fn may_overlap(first: &Instruction, second: &Instruction) -> bool {
    let Some((one, other)) = first.access.zip(second.access) else { return true };
    let in_other_iterations = one.copy.zip(other.copy).is_some_and(|(one, other)| one.0 == other.0 && one.1 != other.1);
    let at_other_offsets = first.operands[0] == second.operands[0] && first.immediate != second.immediate;
    one.object == other.object && !in_other_iterations && !at_other_offsets
}
