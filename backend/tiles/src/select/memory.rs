//! Selects accesses, allocations and frees, each on the tiles that may hold the lines.

use raw::isa::Opcode;
use scode::{Address, ObjectId, Operand, Var};

use super::Selector;
use crate::mcode::*;
use crate::tile_set::TileSet;

impl Selector<'_> {
    pub(super) fn access(&mut self, opcode: Opcode, target: Option<Var>, address: &Address, value: Operand) {
        let (base, offset) = match i16::try_from(address.offset) {
            Ok(_) => (address.base, address.offset),
            Err(_) => (self.add(address.base, address.offset.into()), 0),
        };
        let (object, copy) = (address.object, self.copy);
        let mut place = if self.context.survey.constant[object.index()] { self.place } else { self.home(object) };
        let mut stride = 0;
        if let Some(copies) = self
            .context
            .mirrors
            .of(object)
            .filter(|copies| copies.is_replicated && opcode == Opcode::Sw && !self.in_region())
        {
            (place, stride) = (Place::Each(self.context.all), copies.stride);
        }
        let instruction = self.emit_at(place, Op::Raw(opcode), target, &[base, value]);
        (instruction.immediate, instruction.access) = (offset, Some(Access { object, copy, stride }));
    }

    pub(super) fn allocate(&mut self, target: Var, object: ObjectId, words: Operand) {
        let Some(copies) = self.context.mirrors.of(object) else {
            self.emit_at(self.home(object), Op::Raw(Opcode::Allocate), Some(target), &[words]).immediate =
                object.0.into();
            if self.home(object) != self.in_order() {
                // Tile 0 must print nothing more until it knows that there was room.
                self.emit_at(self.in_order(), Op::Raw(Opcode::Move), None, &[target.into()]);
            }
            return;
        };
        let words =
            copies.stride / self.scratch.precision.word_bytes() * self.context.all.len().next_power_of_two() as i64;
        let (count, block) = (self.fresh(), self.fresh());
        self.emit_at(self.keeper(), Op::Constant, Some(count), &[words.into()]);
        self.emit_at(self.keeper(), Op::Raw(Opcode::Allocate), Some(block), &[count.into()]).immediate =
            object.0.into();
        self.emit_at(self.in_order(), Op::Raw(Opcode::Move), Some(target), &[block.into()]);
    }

    /// The heap hands a block back only to the tile that freed it, whose cache may still hold its lines.
    pub(super) fn free(&mut self, object: ObjectId, pointer: Operand) {
        if self.context.mirrors.of(object).is_none() {
            self.emit_at(self.home(object), Op::Raw(Opcode::Free), None, &[pointer]);
            return;
        }
        let block = self.fresh();
        self.emit_at(self.in_order(), Op::Raw(Opcode::Move), Some(block), &[pointer]);
        self.emit_at(self.keeper(), Op::Raw(Opcode::Free), None, &[block.into()]);
    }

    fn keeper(&self) -> Place {
        Place::Each(TileSet::of(self.context.keeper))
    }
}
