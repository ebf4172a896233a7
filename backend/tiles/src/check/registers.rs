//! Checks an allocation by carrying demands backwards: each read wants its variable in its register,
//! and nothing else may be wanted in that register, or written to it, until that variable is written.

use raw::Hardware;
use scode::Var;

use crate::emit::FLUSH_REGISTER;
use crate::flow::mark_reachable;
use crate::mcode::*;

type Demands = [Option<Var>; 32];

pub fn registers(function: &Function, hardware: &Hardware) -> Result<(), String> {
    for (tile, code) in hardware.grid.tiles().zip(&function.tiles) {
        let successors = code.successors(&function.blocks, tile);
        // Where control never comes, variables that are never written may share a register.
        let is_reached = reached(&successors);
        let (mut at_start, mut changed) = (vec![Demands::default(); code.blocks.len()], true);
        while std::mem::take(&mut changed) {
            for (position, own) in code.blocks.iter().enumerate().rev().filter(|&(at, _)| is_reached[at]) {
                let after = successors[position].iter().flat_map(|&next| at_start[next]).flatten();
                let demands = block(code, own, after, hardware);
                let demands = demands.map_err(|cause| format!("`{}`, b{}, {tile}: {cause}", function.name, own.id))?;
                changed |= std::mem::replace(&mut at_start[position], demands) != demands;
            }
        }
    }
    Ok(())
}

fn reached(successors: &[Vec<usize>]) -> Vec<bool> {
    let mut marks = vec![false; successors.len()];
    mark_reachable(&mut marks, Vec::from_iter((!successors.is_empty()).then_some(0)), successors);
    marks
}

fn block(
    code: &TileFunction,
    own: &TileBlock,
    mut after: impl Iterator<Item = Var>,
    hardware: &Hardware,
) -> Result<Demands, String> {
    let register = |var: Var| {
        let is_general = |&&number: &&u8| matches!(number, 2..=23 | 28 | 30) && u32::from(number) < hardware.registers;
        let number = code.registers.get(&var).filter(is_general);
        number.map(|&number| usize::from(number)).ok_or_else(|| format!("v{} has no register", var.0))
    };
    let hold = |demands: &mut Demands, var: Var| match demands[register(var)?].replace(var) {
        Some(other) if other != var => Err(format!("v{} and v{} need one register at once", var.0, other.0)),
        _ => Ok(()),
    };
    let mut demands = Demands::default();
    after.try_for_each(|var| hold(&mut demands, var))?;
    // While a link's word is wanted from the port: a mask of the registers written since.
    let mut awaited = None;
    for instruction in own.instructions.iter().rev() {
        match instruction.op {
            Op::Link(Link::Take(_) | Link::Gather(_) | Link::Announce) if instruction.target.is_none() => {
                let written: u32 =
                    awaited.take().ok_or_else(|| format!("nothing reads the word of `{instruction}`"))?;
                // A tile that gets no word reads one of the link's operands.
                if instruction.reads().any(|var| register(var).is_ok_and(|number| written >> number & 1 == 1)) {
                    return Err(format!("an operand of `{instruction}` is overwritten before its reader"));
                }
            }
            Op::Link(_) if awaited.is_some() => return Err(format!("`{instruction}` comes before a word is read")),
            _ => {}
        }
        if let (Some(written), Some(target)) = (&mut awaited, instruction.target) {
            *written |= 1 << register(target)?;
        }
        if instruction.is_receiver() && own.routes.is_empty() {
            awaited = Some(0);
        }
        if let Some(target) = instruction.target {
            hold(&mut demands, target)?;
            demands[register(target)?] = None;
        }
        if let Op::Exchange(_) = instruction.op {
            instruction.reads().try_for_each(|var| hold(&mut demands, var))?;
        }
        let lost = match instruction.op {
            Op::Call(_) => demands.iter().flatten().next(),
            op if op.takes_flush_register() => demands[usize::from(FLUSH_REGISTER)].as_ref(),
            _ => None,
        };
        if let Some(lost) = lost {
            return Err(format!("`{instruction}` overwrites v{}", lost.0));
        }
        instruction.reads().try_for_each(|var| hold(&mut demands, var))?;
    }
    Ok(demands)
}
