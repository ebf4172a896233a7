//! A word that crosses one of a chain's links goes straight from the instruction that makes it, or to its only reader.

use raw::isa::Opcode;
use rustc_hash::{FxHashMap, FxHashSet};
use scode::Var;

use crate::mcode::*;

/// Runs after colouring, so that no spill comes between a link and its reader.
pub fn use_directly(instructions: &mut [Instruction], live_after: &[Var], registers: &FxHashMap<Var, u8>) {
    if !instructions.iter().any(|instruction| matches!(instruction.op, Op::Link(_))) {
        return;
    }
    // By instruction: which of its first two operands nothing reads later.
    let (mut alive, mut ends) = (FxHashSet::from_iter(live_after.iter().copied()), Vec::new());
    for instruction in instructions.iter().rev() {
        instruction.target.iter().for_each(|target| _ = alive.remove(target));
        ends.push([0, 1].map(|at| instruction.operands[at].as_var().is_some_and(|var| !alive.contains(&var))));
        alive.extend(instruction.reads());
    }
    ends.reverse();
    for at in 0..instructions.len() {
        match instructions[at].op {
            Op::Link(Link::Take(_) | Link::Gather(_) | Link::Announce) => {
                leave_in_port(&mut instructions[at..], &ends[at..], registers)
            }
            Op::Link(Link::Give(side)) if at > 0 && ends[at][0] => {
                let (maker, give) = (instructions[at - 1], instructions[at]);
                // The reader of an earlier link's word must stay before this link.
                if maker.can_send() && !maker.is_receiver() && maker.target == give.operands[0].as_var() {
                    instructions[at - 1] =
                        Instruction { origin: give.origin, ..Instruction::new(Op::Link(Link::Open(side)), None, &[]) };
                    instructions[at] = Instruction { target: None, sends: true, ..maker };
                }
            }
            _ => {}
        }
    }
}

/// The link comes first. The work that lies between it and its reader then hides the word's latency.
fn leave_in_port(instructions: &mut [Instruction], ends: &[[bool; 2]], registers: &FxHashMap<Var, u8>) {
    let link = instructions[0];
    let Some(word) = link.target else { return };
    for at in 1..instructions.len() {
        let next = &mut instructions[at];
        if next.reads().any(|var| var == word) {
            if let Some(position) = next.port_position(word).filter(|&position| ends[at][position]) {
                next.receives[position] = Some(Arrival::default());
                instructions[0].target = None;
            }
            return;
        }
        // On a tile that receives nothing, the reader takes one of the link's operands.
        let overwrites = |target: Var| target == word || link.reads().any(|var| registers[&var] == registers[&target]);
        let is_local = match next.op {
            Op::Raw(opcode) => !matches!(opcode, Opcode::Service(_) | Opcode::Allocate | Opcode::Free),
            op => matches!(op, Op::Constant | Op::Get(_) | Op::Put(_)),
        };
        if !is_local || next.target.is_some_and(overwrites) {
            return;
        }
    }
}
