//! Register allocation, for each tile alone: scheduled code in, the same with spills and a register for
//! each variable out. A caller saves whatever it needs after a call, and a literal is rebuilt, not spilled.

mod colour;
mod links;

use raw::Hardware;
use rustc_hash::{FxHashMap, FxHashSet};
use scode::{Operand, Var};

use crate::Error;
use crate::budgets::MOST_SPILL_ROUNDS;
use crate::flow::Liveness;
use crate::mcode::*;
use crate::tile_set::TileSet;

pub fn allocate(
    function: &mut Function,
    tiles: TileSet,
    hardware: &Hardware,
    poll: &dyn Fn() -> Result<(), Error>,
) -> Result<(), Error> {
    let all = hardware.grid.tiles().zip(&mut function.tiles);
    for (tile, code) in all.filter(|(tile, code)| tiles.contains(*tile) && !code.blocks.is_empty()) {
        let successors = code.successors(&function.blocks, tile);
        let mut allocator = Allocator {
            code,
            successors,
            constants: &function.constants,
            slots: FxHashMap::default(),
            next: function.variables as u32,
        };
        let live = allocator.bound_live_ranges();
        allocator.save_around_calls(&live);
        let (first_temporary, mut rounds) = (allocator.next, 0..MOST_SPILL_ROUNDS);
        let (registers, live) = loop {
            poll()?;
            let too_few = || format!("{} registers are too few for `{}`", hardware.registers, function.name);
            rounds.next().ok_or_else(|| Error::Unsupported(too_few()))?;
            let live = allocator.liveness();
            let graph = colour::Graph::new(&allocator.code.blocks, &live, |own| function.blocks[own.id].depth)?;
            let price = |var: Var| match function.constants.get(&var) {
                _ if var.0 >= first_temporary => f64::INFINITY,
                Some(&literal) => Instruction::new(Op::Constant, None, &[literal]).issue_cycles(hardware).into(),
                None => 3.0,
            };
            match graph.colour(available(hardware), price) {
                Ok(registers) => break (registers, live),
                Err(spilled) => allocator.spill(
                    &spilled.into_iter().collect(),
                    hardware.registers as usize / 16,
                    hardware.registers as usize / 5,
                ),
            }
        };
        for (block, after) in allocator.code.blocks.iter_mut().zip(&live.after) {
            links::use_directly(&mut block.instructions, after, &registers);
        }
        (allocator.code.registers, allocator.code.spill_words) = (registers, allocator.slots.len());
    }
    Ok(())
}

/// A mask of all registers but `$0`, the assembler's, the ports, `$sp` and `$ra`.
pub fn available(hardware: &Hardware) -> u32 {
    (2..hardware.registers.min(31)).filter(|number| !matches!(number, 24..=27 | 29)).map(|number| 1 << number).sum()
}

fn may_pass(load: &Instruction, earlier: &Instruction) -> bool {
    match (load.op, earlier.op) {
        (Op::Get(wanted), Op::Put(written)) => wanted != written,
        (Op::Get(_), Op::Raw(_) | Op::Get(_) | Op::Constant | Op::Check { .. }) => true,
        _ => false,
    }
}

struct Allocator<'a> {
    code: &'a mut TileFunction,
    successors: Vec<Vec<usize>>,
    constants: &'a FxHashMap<Var, Operand>,
    slots: FxHashMap<Var, usize>,
    next: u32,
}

impl Allocator<'_> {
    fn liveness(&self) -> Liveness {
        self.code.liveness(&self.successors)
    }

    /// A variable that only some paths write would seem live from the function's start. This starts it at
    /// the last block before its first write through which every path goes, and goes once.
    fn bound_live_ranges(&mut self) -> Liveness {
        let mut spanning = vec![0i32; self.code.blocks.len() + 1];
        for (from, to) in self.successors.iter().enumerate().flat_map(|(from, to)| to.iter().map(move |&to| (from, to)))
        {
            let (first, end) = if from < to { (from + 1, to) } else { (to, from + 1) };
            spanning[first] += 1;
            spanning[end] -= 1;
        }
        let (mut edges, mut cut, mut written, mut starts) = (0, None, FxHashSet::default(), Vec::new());
        for (position, block) in self.code.blocks.iter().enumerate() {
            edges += spanning[position];
            if edges == 0 && !block.instructions.iter().any(|instruction| matches!(instruction.op, Op::Call(_))) {
                cut = Some(position);
            }
            let first_written =
                block.instructions.iter().filter_map(|each| each.target).filter(|&var| written.insert(var));
            starts.extend(first_written.filter_map(|var| Some((cut.filter(|&cut| cut != position)?, var))));
        }
        for group in starts.chunk_by(|a, b| a.0 == b.0) {
            let marks = group.iter().map(|&(_, var)| Instruction::new(Op::Unspecified, Some(var), &[]));
            self.code.blocks[group[0].0].instructions.splice(..0, marks);
        }
        let live = self.liveness();
        for (block, after) in self.code.blocks.iter_mut().zip(&live.after) {
            let read: FxHashSet<_> = block.instructions.iter().flat_map(Instruction::reads).collect();
            let is_live = |var: Var| after.binary_search(&var).is_ok() || read.contains(&var);
            block.instructions.retain(|each| each.op != Op::Unspecified || each.target.is_some_and(is_live));
        }
        live
    }

    /// A call is alone in its block.
    fn save_around_calls(&mut self, live: &Liveness) {
        for (position, after) in live.after.iter().enumerate() {
            if let [call @ Instruction { op: Op::Call(_), .. }] = self.code.blocks[position].instructions[..] {
                let mut saved: Vec<_> = after.iter().filter_map(|&var| self.store(var, var)).collect();
                saved.push(call);
                saved.extend(after.iter().map(|&var| self.load(var, var)));
                self.code.blocks[position].instructions = saved;
            }
        }
    }

    /// A reload goes up to `lead` instructions before its reader, to hide its latency. A value stays in its register for a
    /// reader that follows within `reach`.
    fn spill(&mut self, spilled: &FxHashSet<Var>, lead: usize, reach: usize) {
        for position in 0..self.code.blocks.len() {
            let (mut rewritten, mut recent) = (Vec::new(), FxHashMap::<Var, (Var, usize)>::default());
            for (now, mut instruction) in
                std::mem::take(&mut self.code.blocks[position].instructions).into_iter().enumerate()
            {
                let saved = match instruction.op {
                    Op::Get(Slot::Spill(slot)) => instruction.target.filter(|var| self.slots.get(var) == Some(&slot)),
                    Op::Put(Slot::Spill(slot)) => instruction.reads().find(|var| self.slots.get(var) == Some(&slot)),
                    Op::Unspecified => instruction.target,
                    Op::Constant => instruction.target.filter(|var| self.constants.contains_key(var)),
                    _ => None,
                };
                if saved.is_some_and(|var| spilled.contains(&var)) {
                    continue;
                }
                while let Some(var) = { instruction.reads().find(|var| spilled.contains(var)) } {
                    let held = recent.get(&var).filter(|&&(_, used)| now - used <= reach).map(|&(held, _)| held);
                    let temporary = held.unwrap_or_else(|| {
                        let temporary = self.temporary();
                        let load = self.load(var, temporary);
                        let passed =
                            rewritten.iter().rev().take(lead).take_while(|earlier| may_pass(&load, earlier)).count();
                        rewritten.insert(rewritten.len() - passed, load);
                        temporary
                    });
                    recent.insert(var, (temporary, now));
                    instruction.rename_reads(var, temporary);
                }
                let written = instruction.target.filter(|var| spilled.contains(var)).map(|var| (var, self.temporary()));
                recent.extend(written.map(|(var, temporary)| (var, (temporary, now))));
                if matches!(instruction.op, Op::Call(_)) {
                    recent.clear();
                }
                rewritten
                    .push(Instruction { target: written.map(|pair| pair.1).or(instruction.target), ..instruction });
                rewritten.extend(written.and_then(|(var, temporary)| self.store(var, temporary)));
            }
            self.code.blocks[position].instructions = rewritten;
        }
    }

    fn temporary(&mut self) -> Var {
        self.next += 1;
        Var(self.next - 1)
    }

    fn load(&mut self, var: Var, into: Var) -> Instruction {
        match self.constants.get(&var) {
            Some(&literal) => Instruction::new(Op::Constant, Some(into), &[literal]),
            None => Instruction::new(Op::Get(self.slot(var)), Some(into), &[]),
        }
    }

    fn store(&mut self, var: Var, from: Var) -> Option<Instruction> {
        (!self.constants.contains_key(&var)).then(|| Instruction::new(Op::Put(self.slot(var)), None, &[from.into()]))
    }

    fn slot(&mut self, var: Var) -> Slot {
        let next = self.slots.len();
        Slot::Spill(*self.slots.entry(var).or_insert(next))
    }
}
