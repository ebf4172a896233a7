//! Instructions use the network's ports in place of registers, for words that nothing else on the tile reads.

use raw::isa::Opcode;
use rustc_hash::FxHashSet;
use scode::Var;

use crate::mcode::*;

/// `live_after` is what the tile reads after the block.
pub fn use_directly(instructions: &mut Vec<Instruction>, live_after: &[Var]) {
    let (mut alive, mut kept) = (FxHashSet::from_iter(live_after.iter().copied()), Vec::new());
    while let Some(mut instruction) = instructions.pop() {
        let is_read = instruction.target.is_some_and(|target| alive.remove(&target));
        if instruction.sends && !is_read {
            instruction.target = None;
        }
        if !instruction.is_receiver() {
            absorb_receives(&mut instruction, instructions, &alive);
        }
        alive.extend(instruction.reads());
        kept.push(instruction);
    }
    instructions.extend(kept.into_iter().rev());
}

/// Takes the place of the moves from a port that come last in `before`. Only words of one round may be read out of order.
fn absorb_receives(reader: &mut Instruction, before: &mut Vec<Instruction>, alive: &FxHashSet<Var>) {
    let mut round = None;
    for at in (0..before.len()).rev() {
        let receive = before[at];
        let (Some(var), [Some(arrival), None]) = (receive.target, receive.receives) else { return };
        if !receive.is(Opcode::Move) || receive.sends || *round.get_or_insert(arrival.round) != arrival.round {
            return;
        }
        let is_overwritten = before[at + 1..].iter().any(|later| later.target == Some(var));
        if let Some(position) = reader.port_position(var).filter(|_| !alive.contains(&var) && !is_overwritten) {
            (reader.operands[position], reader.receives[position]) = (receive.operands[0], Some(arrival));
            before.remove(at);
        }
    }
}
