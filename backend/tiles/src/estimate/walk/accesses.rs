//! Loads and stores: their misses, and the words of the objects that are kept.

use raw::TileId;
use raw::isa::Opcode;

use super::{Cost, Frame, Value, Walker};
use crate::estimate::outline::{Action, Step};
use crate::mcode::*;

/// How far back in its block the known part of an address is looked for.
const DEEPEST_SUM: u32 = 6;

/// An access whose address depends on data.
#[derive(Default)]
pub struct Gather {
    count: u64,
    /// The known part of its last address, and the least that this has moved by.
    known: i64,
    pitch: Option<i64>,
}

impl Walker<'_> {
    /// Charges the misses, and gives the address.
    pub(super) fn touch(&mut self, frame: &mut Frame, at: BlockId, step: &Step) -> Value {
        let Instruction { access, place, op, .. } = *step.instruction;
        let (access, base) = (access?, frame.values[step.operands[0] as usize]);
        if self.is_rehearsing {
            return base.map(|base| base.wrapping_add(step.immediate));
        }
        let tiles = match place {
            Place::Any => crate::tile_set::TileSet::FIRST,
            Place::Each(tiles) | Place::Own(tiles) => self.among(tiles),
        };
        let address = base.or_else(|| self.any_base(frame, at, step, access))?.wrapping_add(step.immediate);
        for tile in tiles.iter().take(if access.stride == 0 { 1 } else { usize::MAX }) {
            let own = address.wrapping_add(access.stride * tile.index() as i64);
            if let lines @ 1.. = self.memory.access(tile, own, op == Op::Raw(Opcode::Sw)) {
                self.miss(frame, at, tile, step.instruction, lines);
            }
        }
        Some(address)
    }

    /// Gives an unknown base a place in the object's block, or in a column if the known part of it moves by columns. An
    /// induction goes on from there as a stream. Any other base is placed again when it is next written, and half the
    /// time in the same place, since subscripts that are computed from data often change slowly.
    fn any_base(&mut self, frame: &mut Frame, at: BlockId, step: &Step, access: Access) -> Value {
        let (var, word) = (step.instruction.operands[0].as_var()?, i64::from(self.hardware.word.bytes()));
        let (steps, line) =
            (&self.outlines[frame.function].blocks[at].steps, i64::from(self.hardware.cache.line_bytes));
        let earlier = &steps[..steps.iter().position(|other| std::ptr::eq(other, step))?];
        let known = self.known_part(frame, earlier, var.0, DEEPEST_SUM).wrapping_add(step.immediate);
        let copy = if access.stride == 0 { self.tile } else { TileId::FIRST };
        let block = self.memory.extent(access.object, copy, known.saturating_add(line))?;
        let account = &mut self.accounts[frame.function];
        let gather = account.gathers.entry(var).or_insert(Gather { known, ..Gather::default() });
        if let moved @ 1.. = std::mem::replace(&mut gather.known, known).abs_diff(known) as i64 {
            gather.pitch = Some(gather.pitch.map_or(moved, |pitch| pitch.min(moved)));
        }
        gather.count += 1;
        let (start, end) = match gather.pitch {
            Some(pitch) if pitch > line && block.contains(&known.saturating_add(line)) => {
                (known.max(block.start), block.end.min(known.saturating_add(pitch)))
            }
            _ => (block.start, block.end),
        };
        let draw = scattered(gather.count / 2 + (u64::from(var.0) << 32));
        account.made_up[var.index()].get_or_insert(false);
        frame.values[var.index()] = Some((start / word + draw % ((end - start) / word).max(1)) * word - step.immediate);
        frame.values[var.index()]
    }

    /// The value at `position` after the `earlier` steps, if what is unknown in it is taken as 0.
    fn known_part(&self, frame: &Frame, earlier: &[Step], position: u32, depth: u32) -> i64 {
        let computed = || {
            let at = earlier.iter().rposition(|step| step.target == position).filter(|_| depth > 0)?;
            let Action::Compute(opcode @ (Opcode::Addu | Opcode::Addiu | Opcode::Subu | Opcode::Sll | Opcode::Mullo)) =
                earlier[at].action
            else {
                return None;
            };
            let [s, t] = earlier[at].operands.map(|operand| self.known_part(frame, &earlier[..at], operand, depth - 1));
            self.compute(opcode, s, t, earlier[at].immediate)
        };
        frame.values[position as usize].or_else(computed).unwrap_or(0)
    }

    fn miss(&mut self, frame: &Frame, at: BlockId, tile: TileId, instruction: &Instruction, lines: u32) {
        let cache = f64::from(self.hardware.cache.miss) * self.weight;
        self.ledger.origin = instruction.origin;
        self.charge(frame, at, tile, Cost { cache, ..Cost::default() });
        let object = instruction.access.map(|access| access.object).filter(|&object| Some(object) != self.header);
        self.ledger.missed(tile, object.or(self.subject), cache);
        if let Some(share) = &mut self.share {
            share.port.misses += self.weight;
            share.port.lines += f64::from(lines) * self.weight;
        }
    }

    pub(super) fn load(&mut self, frame: &mut Frame, at: BlockId, step: &Step) -> Value {
        let (address, object) = (self.touch(frame, at, step)?, step.instruction.access?.object);
        match Some(object) == self.header {
            true => *self.headers.get(&(self.tile, address))?,
            false if self.outliner.is_kept[object.index()] || self.dependences.loads_sample(step.instruction) => {
                self.memory.load(object, address)
            }
            false => None,
        }
    }

    pub(super) fn store(&mut self, frame: &mut Frame, at: BlockId, step: &Step, value: Value) {
        let address = self.touch(frame, at, step).filter(|_| !self.is_rehearsing);
        let Some((address, Access { object, .. })) = address.zip(step.instruction.access) else { return };
        match Some(object) == self.header {
            true => _ = self.headers.insert((self.tile, address), value),
            false => self.memory.store(object, address, value, self.steps),
        }
    }
}

/// A number that looks random, and is not negative.
fn scattered(seed: u64) -> i64 {
    let mixed = seed.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as i64
}
