//! What one instruction does to the known values, and what it costs beyond its block's schedule.

use raw::isa::Opcode;
use scode::{FunctionId, ObjectId, Origin, Service};

use super::{ASSUMED_TURNS, Cost, Frame, Guess, Value, Walker};
use crate::budgets::{DEEPEST_CALL_ESTIMATED, DEEPEST_GUESS};
use crate::estimate::outline::{Action, Step};
use crate::mcode::*;
use crate::tile_set::TileSet;

const UNFOLLOWED_ROUTINE: f64 = 200.0;

impl<'a> Walker<'a> {
    #[inline(always)]
    pub(super) fn step(&mut self, frame: &mut Frame<'a>, at: BlockId, step: &Step) {
        match step.action {
            Action::Compute(opcode) if step.tiles.contains(self.tile) => {
                let [s, t] = step.operands;
                frame.values[step.target as usize] = match (frame.values[s as usize], frame.values[t as usize]) {
                    (Some(s), Some(t)) => self.compute(opcode, s, t, step.immediate),
                    _ => self.partly_known(frame, step, opcode),
                };
            }
            Action::Compute(_) => {}
            Action::Touch => _ = self.touch(frame, at, step),
            Action::Other => self.act(frame, at, step),
        }
    }

    #[inline(always)]
    pub(super) fn compute(&self, opcode: Opcode, s: i64, t: i64, immediate: i64) -> Value {
        let word = self.hardware.word;
        Some(match opcode {
            // A divider's two results are kept in one value.
            Opcode::Div => {
                let (quotient, remainder) = (i32::try_from(s.checked_div(t)?).ok()?, i32::try_from(s % t).ok()?);
                i64::from(quotient) << 32 | i64::from(remainder as u32)
            }
            Opcode::Mflo => s >> 32,
            Opcode::Mfhi => i64::from(s as i32),
            Opcode::FloatDivide => word.encode_float(word.decode_float(s) / word.decode_float(t)),
            _ => word.wrap(opcode.compute(s, t, immediate, word)?),
        })
    }

    fn act(&mut self, frame: &mut Frame<'a>, at: BlockId, step: &Step) {
        let (instruction, [s, t]) = (step.instruction, step.operands.map(|operand| frame.values[operand as usize]));
        if !step.tiles.contains(self.tile) && instruction.target.is_some() {
            return;
        }
        self.ledger.origin = instruction.origin;
        let tiles = match instruction.place {
            Place::Any => TileSet::FIRST,
            Place::Each(tiles) | Place::Own(tiles) => self.among(tiles),
        };
        frame.values[step.target as usize] = match instruction.op {
            Op::Raw(Opcode::Lw) => self.load(frame, at, step),
            Op::Raw(Opcode::Sw) => return self.store(frame, at, step, t),
            Op::Get(slot) => *frame.slot(slot),
            Op::Put(slot) => return *frame.slot(slot) = s,
            Op::Call(callee) => return self.follow_call(frame, at, callee, instruction.origin),
            Op::Fetch(_) => self.offers.get(&(self.tile, super::regions::Offer::of(step))).copied().flatten(),
            Op::Link(link) => {
                if !self.is_rehearsing {
                    self.link(frame, at, link, [s, t]);
                }
                self.linked_word(frame, step, link, [s, t])
            }
            _ if self.is_rehearsing => None,
            Op::Raw(Opcode::Allocate) => {
                self.memory.allocate(ObjectId(step.immediate as u32), s.unwrap_or(ASSUMED_TURNS))
            }
            Op::Raw(Opcode::Free) => return s.into_iter().for_each(|block| self.memory.free(block)),
            Op::Raw(Opcode::Service(Service::StopCount)) => return self.has_stopped = true,
            Op::Raw(Opcode::Service(Service::CountResize)) => return self.resizes += self.weight,
            Op::FlushRange => return self.flush(frame, at, tiles, s.zip(t)),
            Op::Exchange(position) => {
                return self.exchange(frame, at, &self.outlines[frame.function].function.exchanges[position], s);
            }
            Op::Broadcast(from) => return self.broadcast(frame, at, from, instruction),
            Op::Sweep => return self.flush(frame, at, tiles, None),
            Op::Barrier => return self.barrier(frame, at, tiles),
            _ => None,
        };
    }

    fn flush(&mut self, frame: &Frame, at: BlockId, tiles: TileSet, range: Option<(i64, i64)>) {
        for tile in tiles.iter() {
            let cost = self.memory.flush(tile, range);
            self.steps += cost.busy as u64 / 8;
            self.charge(frame, at, tile, cost * self.weight);
        }
    }

    fn follow_call(&mut self, frame: &mut Frame, at: BlockId, callee: FunctionId, origin: Origin) {
        let (mut arguments, activations) =
            (std::mem::take(&mut frame.outgoing), self.accounts[callee.index()].activations);
        let function = self.outlines[callee.index()].function;
        if function.is_routine {
            if self.is_rehearsing {
                return;
            }
            self.place_reach(&mut arguments);
            // What a chain's routine is asked for may depend on data. It then most often has little to move.
            if arguments.contains(&None) {
                let cost = Cost { busy: UNFOLLOWED_ROUTINE, ..Cost::default() } * self.weight;
                return self.charge(frame, at, self.tile, cost);
            }
            self.subject = arguments.first().and_then(|&base| self.memory.object_at(base?));
        }
        let is_too_deep = self.depth >= DEEPEST_CALL_ESTIMATED || frame.has_guessed && activations >= DEEPEST_GUESS;
        if !function.is_routine
            && (is_too_deep || self.steps > if activations > 0 { self.budget } else { 4 * self.budget })
        {
            return self.guess(frame, origin, Guess::NotFollowed, at..at + 1);
        }
        let tiles = self.among(self.outlines[frame.function].function.blocks[at].team);
        // What the callee spends is the difference in the totals.
        let note = |walker: &mut Self, sign: f64| {
            for tile in tiles.iter().filter(|_| activations == 0) {
                walker.accounts[frame.function].blocks[at][tile.index()] += walker.totals[tile.index()] * sign;
            }
        };
        tiles.iter().for_each(|tile| self.ledger.has_run(tile, origin));
        note(self, -1.0);
        let results = self.call(callee, arguments);
        note(self, 1.0);
        (frame.outgoing, self.subject) = (results, None);
    }

    /// A row or a column whose place depends on data is taken to be the block's first.
    fn place_reach(&self, arguments: &mut [Value]) {
        if let [base, start @ None, ..] = arguments
            && self.share.is_some()
        {
            *start = *base;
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
