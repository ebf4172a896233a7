//! Checks a schedule by running each block on symbols, with FIFOs that hold one word.
//!
//! A value is a hash of how it was computed. Every scheduled instruction must compute something that the
//! selected block computes, no unit may be left waiting, and no word may be left unread.

use std::hash::BuildHasher;

use raw::isa::Opcode;
use raw::{Grid, TileId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use scode::{Operand, Var};

use crate::mcode::*;

pub fn routes(function: &Function, grid: Grid) -> Result<(), String> {
    (0..function.blocks.len())
        .try_for_each(|id| block(function, id, grid).map_err(|cause| format!("`{}`, b{id}: {cause}", function.name)))
}

type Symbol = u64;

#[derive(Default)]
struct Registers(FxHashMap<(Var, TileId), Symbol>);

impl Registers {
    fn read(&self, operand: Operand, tile: TileId) -> Symbol {
        operand.as_var().and_then(|var| self.0.get(&(var, tile)).copied()).unwrap_or(FxBuildHasher.hash_one(operand))
    }

    fn result(&self, instruction: &Instruction, tile: TileId, received: [Option<Symbol>; 2]) -> Symbol {
        let mut operands = instruction.operands.map(|operand| self.read(operand, tile));
        operands.iter_mut().zip(received).for_each(|(operand, word)| *operand = word.unwrap_or(*operand));
        match instruction.op {
            Op::Raw(Opcode::Move) => operands[0],
            Op::Fetch(from) => self.read(instruction.operands[0], from),
            Op::Raw(opcode) if opcode.fetches_from().is_some() => FxBuildHasher.hash_one(opcode),
            op => FxBuildHasher.hash_one((op, instruction.immediate, operands)),
        }
    }
}

fn selected_values(block: &Block) -> FxHashSet<Symbol> {
    let (mut registers, mut values) = (Registers::default(), FxHashSet::default());
    for instruction in &block.instructions {
        let tiles = if let Place::Own(tiles) = instruction.place { tiles } else { block.team };
        for tile in tiles.iter() {
            let value = registers.result(instruction, tile, [None; 2]);
            values.insert(value);
            registers.0.extend(instruction.target.map(|target| ((target, tile), value)));
        }
    }
    values
}

/// The words in flight, each in a FIFO of the tile that will read it.
#[derive(Default)]
struct Words {
    in_fifo: FxHashMap<Fifo, Symbol>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fifo {
    FromProcessor(TileId),
    ToProcessor(TileId, Network),
    Link(TileId, raw::Direction, Network),
}

fn block(function: &Function, id: BlockId, grid: Grid) -> Result<(), String> {
    let (values, mut registers, mut words) =
        (selected_values(&function.blocks[id]), Registers::default(), Words::default());
    let unit = |tile: TileId| {
        let code = &function.tiles[tile.index()];
        let own = &code.blocks[code.position(id)];
        (tile, &own.instructions[..], &own.routes[..])
    };
    let mut units: Vec<_> = function.blocks[id].team.iter().map(unit).collect();
    let mut moved = true;
    while std::mem::take(&mut moved) {
        for (tile, instructions, routes) in &mut units {
            while let Some(next) = instructions.first().filter(|next| words.lets_issue(next, *tile)) {
                let take = |arrival: Option<Arrival>| words.in_fifo.remove(&Fifo::ToProcessor(*tile, arrival?.network));
                let value = registers.result(next, *tile, next.receives.map(take));
                if !next.is(Opcode::Move) && next.op != Op::StartRoutes && !values.contains(&value) {
                    return Err(format!("on {tile}, an operand of `{next}` has the wrong value"));
                }
                registers.0.extend(next.target.map(|target| ((target, *tile), value)));
                words.in_fifo.extend(next.sends.then_some((Fifo::FromProcessor(*tile), value)));
                (*instructions, moved) = (&instructions[1..], true);
            }
            while routes.first().is_some_and(|route| words.fire(route, *tile, grid)) {
                (*routes, moved) = (&routes[1..], true);
            }
        }
    }
    match units.iter().find(|(_, instructions, routes)| !instructions.is_empty() || !routes.is_empty()) {
        Some((tile, ..)) => Err(format!("{tile} waits for ever")),
        None if words.in_fifo.is_empty() => Ok(()),
        None => Err("a word is left unread".into()),
    }
}

impl Words {
    fn lets_issue(&self, instruction: &Instruction, tile: TileId) -> bool {
        let inputs = instruction.receives.iter().flatten().map(|arrival| Fifo::ToProcessor(tile, arrival.network));
        self.can_move(&inputs.collect::<Vec<_>>(), instruction.sends.then_some(Fifo::FromProcessor(tile)).as_slice())
    }

    /// All of a step's routes fire, or none.
    fn fire(&mut self, step: &SwitchStep, tile: TileId, grid: Grid) -> bool {
        let (mut inputs, mut outputs, mut sources) = (Vec::new(), Vec::new(), Vec::new());
        for &(Route { from, ref to }, network) in &step.routes {
            let input = match from {
                Port::Processor => Fifo::FromProcessor(tile),
                Port::Link(direction) => Fifo::Link(tile, direction, network),
            };
            inputs.push(input);
            for &port in to {
                sources.push(input);
                outputs.push(match port {
                    Port::Processor => Fifo::ToProcessor(tile, network),
                    Port::Link(direction) => match grid.neighbour(tile, direction) {
                        Some(neighbour) => Fifo::Link(neighbour, direction.opposite(), network),
                        None => return false,
                    },
                });
            }
        }
        let fires = self.can_move(&inputs, &outputs);
        if fires {
            outputs
                .iter()
                .zip(&sources)
                .for_each(|(&output, input)| _ = self.in_fifo.insert(output, self.in_fifo[input]));
            inputs.iter().for_each(|input| _ = self.in_fifo.remove(input));
        }
        fires
    }

    /// One instruction moves at most one word through each FIFO.
    fn can_move(&self, inputs: &[Fifo], outputs: &[Fifo]) -> bool {
        let all = |fifos: &[Fifo], are_full: bool| {
            let mut numbered = fifos.iter().enumerate();
            numbered.all(|(at, fifo)| self.in_fifo.contains_key(fifo) == are_full && !fifos[..at].contains(fifo))
        };
        all(inputs, true) && all(outputs, false)
    }
}
