//! What one instruction does to the known values, and what it costs beyond its block's schedule.
//! A loaded value is unknown, unless it is a sample argument.

use raw::TileId;
use raw::isa::Opcode;
use scode::{FunctionId, ObjectId, Origin, Service};

use super::{ASSUMED_TURNS, Cost, Frame, Guess, Value, Walker};
use crate::budgets::{DEEPEST_CALL_ESTIMATED, DEEPEST_GUESS, MOST_INSTRUCTIONS_WALKED};
use crate::mcode::*;
use crate::tile_set::TileSet;

const UNFOLLOWED_ROUTINE: f64 = 200.0;

impl<'a> Walker<'a> {
    pub(super) fn step(&mut self, frame: &mut Frame<'a>, at: BlockId, instruction: &Instruction) {
        let tiles = match instruction.place {
            Place::Any => TileSet::FIRST,
            Place::Each(tiles) | Place::Own(tiles) => self.among(tiles),
        };
        let is_elsewhere = matches!(instruction.place, Place::Own(_)) && !tiles.contains(self.present_tile());
        if is_elsewhere && instruction.target.is_some() {
            return;
        }
        let (s, t) =
            (self.read(&frame.values, instruction.operands[0]), self.read(&frame.values, instruction.operands[1]));
        let (word, tile) = (self.hardware.word, tiles.lowest());
        let address = s.map(|base| base.wrapping_add(instruction.immediate));
        let in_header =
            address.filter(|_| self.header.is_some() && instruction.access.map(|it| it.object) == self.header);
        if let Some(address) = in_header.filter(|_| instruction.is(Opcode::Sw)) {
            self.headers.insert((tile, address), t);
        }
        let value = match instruction.op {
            Op::Constant => s,
            Op::Raw(Opcode::Lw) if let Some((address, _)) = in_header.zip(instruction.target) => {
                self.headers.get(&(tile, address)).copied().flatten()
            }
            Op::Link(link) => self.link(frame, at, link, [s, t]),
            Op::Raw(Opcode::Lw) if instruction.target.is_some() => {
                address.and_then(|at| self.samples.get(&at).copied())
            }
            Op::Raw(Opcode::Lw | Opcode::Sw) => {
                let stride = instruction.access.map_or(0, |access| access.stride);
                for tile in if stride == 0 { TileSet::of(tile) } else { tiles }.iter() {
                    let own = address.map(|address| address.wrapping_add(stride * tile.index() as i64));
                    self.access(frame, at, tile, own, instruction);
                }
                return;
            }
            Op::Raw(Opcode::Allocate) => {
                self.memory.allocate(ObjectId(instruction.immediate as u32), s.unwrap_or(ASSUMED_TURNS))
            }
            Op::Raw(Opcode::Free) => return s.into_iter().for_each(|block| self.memory.free(block)),
            Op::Raw(Opcode::Service(Service::StopCount)) => return self.has_stopped = true,
            Op::Raw(Opcode::Service(Service::CountResize)) => return self.resizes += self.weight,
            // A divider's two results are kept in one value.
            Op::Raw(Opcode::Div) => s.zip(t).and_then(|(s, t)| {
                let (quotient, remainder) = (i32::try_from(s.checked_div(t)?).ok()?, i32::try_from(s % t).ok()?);
                Some(i64::from(quotient) << 32 | i64::from(remainder as u32))
            }),
            Op::Raw(Opcode::Mflo) => s.map(|both| both >> 32),
            Op::Raw(Opcode::Mfhi) => s.map(|both| i64::from(both as i32)),
            Op::Raw(Opcode::FloatDivide) => {
                s.zip(t).map(|(s, t)| word.encode_float(word.decode_float(s) / word.decode_float(t)))
            }
            Op::Raw(opcode) => s
                .zip(t)
                .and_then(|(s, t)| opcode.compute(s, t, instruction.immediate, word))
                .map(|value| word.wrap(value)),
            Op::Get(slot) => *frame.slot(slot),
            Op::Put(slot) => return *frame.slot(slot) = s,
            Op::Call(callee) => return self.follow_call(frame, at, callee, instruction.origin),
            Op::FlushRange => return self.flush(frame, at, tiles, s.zip(t)),
            Op::Exchange(position) => {
                return self.exchange(frame, at, &self.outlines[frame.function].function.exchanges[position], s);
            }
            Op::Broadcast(from) => return self.broadcast(frame, at, from, instruction),
            Op::Sweep => return self.flush(frame, at, tiles, None),
            Op::Barrier => return self.barrier(frame, at, tiles),
            Op::Fetch(_) | Op::Unspecified | Op::Branch(_) | Op::Check { .. } | Op::StartRoutes => None,
        };
        instruction.target.into_iter().for_each(|target| frame.values[target.index()] = value);
    }

    /// An access at an unknown address is taken to hit.
    fn access(&mut self, frame: &Frame, at: BlockId, tile: TileId, address: Value, instruction: &Instruction) {
        let Some(address) = address else { return };
        let stores = instruction.is(Opcode::Sw);
        if stores && !self.samples.is_empty() {
            self.samples.remove(&address);
        }
        if self.memory.misses(tile, address, stores) {
            let cache = f64::from(self.hardware.cache.miss) * self.weight;
            self.charge(frame, at, tile, Cost { cache, ..Cost::default() });
            let object = instruction.access.map(|access| access.object).filter(|&object| Some(object) != self.header);
            self.ledger.missed(tile, object.or(self.subject), cache);
        }
    }

    fn flush(&mut self, frame: &Frame, at: BlockId, tiles: TileSet, range: Option<(i64, i64)>) {
        for tile in tiles.iter() {
            let cost = self.memory.flush(tile, range);
            self.steps += cost.busy as u64 / 8;
            self.charge(frame, at, tile, cost * self.weight);
        }
    }

    fn follow_call(&mut self, frame: &mut Frame, at: BlockId, callee: FunctionId, origin: Origin) {
        let (arguments, activations) = (std::mem::take(&mut frame.outgoing), self.accounts[callee.index()].activations);
        // What a chain's routine is asked for may depend on data. It then most often has little to move.
        if self.outlines[callee.index()].function.is_routine && arguments.contains(&None) {
            let cost = Cost { busy: UNFOLLOWED_ROUTINE, ..Cost::default() } * self.weight;
            return self.charge(frame, at, self.present_tile(), cost);
        }
        let is_too_deep = self.depth >= DEEPEST_CALL_ESTIMATED || frame.has_guessed && activations >= DEEPEST_GUESS;
        if is_too_deep
            || self.steps > if activations > 0 { MOST_INSTRUCTIONS_WALKED } else { 4 * MOST_INSTRUCTIONS_WALKED }
        {
            return self.guess(frame, origin, Guess::NotFollowed, at..at + 1);
        }
        let before = self.totals.clone();
        self.among(self.outlines[callee.index()].function.followers())
            .iter()
            .for_each(|tile| self.ledger.has_run(tile, origin));
        if self.outlines[callee.index()].function.is_routine {
            self.subject = arguments.first().and_then(|&base| self.memory.object_at(base?));
        }
        frame.outgoing = self.call(callee, arguments);
        self.subject = None;
        if activations == 0 {
            let spent = self.totals.iter().zip(before).map(|(&now, before)| now - before);
            self.accounts[frame.function].blocks[at].iter_mut().zip(spent).for_each(|(own, spent)| *own += spent);
        }
    }

    fn barrier(&mut self, frame: &Frame, at: BlockId, tiles: TileSet) {
        match self.share {
            Some(_) => self.note(super::waits::Need::Meeting),
            None => self.wait_for(frame, at, tiles, tiles),
        }
        let (grid, mispredict) = (self.hardware.grid, self.hardware.latencies.mispredict.into());
        let receive = (2 * grid.width() + 2 * grid.height() + 2) as f64;
        let cost = Cost { busy: 4.0, mispredict, receive, ..Cost::default() } * self.weight;
        tiles.iter().for_each(|tile| self.charge(frame, at, tile, cost));
    }
}
