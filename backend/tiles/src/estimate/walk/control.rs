//! Which way a branch goes, and how often a loop turns.
//!
//! A branch on an unknown value follows its odds. A loop that has used up its allowance of steps is
//! sampled: some turns from the middle of what is left stand for all of it.

use raw::TileId;
use raw::isa::Opcode;
use scode::{Operand, Origin};

use super::{ASSUMED_TURNS, Frame, Guess, Walker};
use crate::budgets::MOST_INSTRUCTIONS_WALKED;
use crate::mcode::*;

/// A cycle of blocks that has been entered and not yet left.
pub struct Running<'a> {
    pub cycle: &'a Cycle,
    origin: Origin,
    done: i64,
    left: Option<i64>,
    /// Once it is sampled, the turns after the sample.
    skipped_after: Option<i64>,
    /// The step at which its allowance ends.
    deadline: u64,
    pub outer_weight: f64,
}

impl<'a> Walker<'a> {
    pub(super) fn open_loop(&mut self, frame: &mut Frame, position: usize) {
        let own = &self.outlines[frame.function].function.loops[position];
        if let Some(trips) = own.trips.and_then(Operand::as_var).filter(|trips| frame.values[trips.index()].is_none()) {
            frame.values[trips.index()] = Some(ASSUMED_TURNS);
            self.guess(frame, own.origin, Guess::Trips, own.entry + 1..own.end);
        }
        if self.present_tile() == TileId::FIRST {
            let trips = own.trips.and_then(|trips| self.read(&frame.values, trips)).unwrap_or(0).max(0);
            let (entries, iterations) = &mut self.accounts[frame.function].loops[position];
            (*entries, *iterations) = (*entries + self.weight, *iterations + self.weight * trips as f64);
        }
    }

    pub(super) fn start_turn(&mut self, frame: &mut Frame<'a>, cycle: &'a Cycle, position: usize) {
        let origin = self.outlines[frame.function].function.loops[position].origin;
        if frame.running.last().is_none_or(|last| last.cycle.header != cycle.header) {
            let left = cycle.trips.map(|trips| self.read(&frame.values, trips).unwrap_or(ASSUMED_TURNS));
            let sharers = if self.share.is_some() { self.totals.len() as u64 } else { 1 };
            // A loop with no count cannot be sampled, so it is followed further.
            let parts = if left.is_some() { 12 } else { 2 };
            let deadline = self.steps + (MOST_INSTRUCTIONS_WALKED.saturating_sub(self.steps) / parts / sharers).max(40);
            frame.running.push(Running {
                cycle,
                origin,
                done: 0,
                left,
                skipped_after: None,
                deadline,
                outer_weight: self.weight,
            });
        }
        if cycle.trips.is_none() && self.present_tile() == TileId::FIRST {
            self.accounts[frame.function].loops[position].1 += self.weight;
        }
    }

    pub(super) fn jump(&mut self, frame: &mut Frame, from: BlockId, target: BlockId) -> BlockId {
        let Some(running) = frame.running.last_mut().filter(|_| target <= from) else { return target };
        running.done += 1;
        let (origin, &Cycle { header, end, .. }) = (running.origin, running.cycle);
        if self.steps < running.deadline || running.done <= ASSUMED_TURNS && self.steps < 2 * MOST_INSTRUCTIONS_WALKED {
            return target;
        }
        self.guess(frame, origin, Guess::CutShort, header..end);
        end
    }

    pub(super) fn is_taken(&mut self, frame: &mut Frame, at: BlockId, target: BlockId, odds: Odds) -> bool {
        if frame
            .running
            .last()
            .is_some_and(|last| last.left.is_some() && (last.cycle.header, last.cycle.end) == (target, at + 1))
        {
            return self.goes_round(frame);
        }
        let Some(branch) = self.outlines[frame.function].blocks[at].control.last() else { return false };
        let (left, right) =
            (self.read(&frame.values, branch.operands[0]), self.read(&frame.values, branch.operands[1]));
        if let (Op::Branch(opcode), Some(left), Some(right)) = (branch.op, left, right) {
            return match opcode {
                Opcode::Beq => left == right,
                Opcode::Bne => left != right,
                Opcode::Bltz => left < 0,
                Opcode::Blez => left <= 0,
                Opcode::Bgtz => left > 0,
                _ => left >= 0,
            };
        }
        let (origin, guess, taken) = match (odds, frame.running.last()) {
            (Odds::Until { taken }, Some(running)) => {
                (running.origin, Guess::Trips, taken == (running.done >= ASSUMED_TURNS))
            }
            (Odds::Taken | Odds::NotTaken, _) => (branch.origin, Guess::Never, odds == Odds::Taken),
            _ => {
                let last = &mut self.accounts[frame.function].taken[at];
                (branch.origin, Guess::Half, std::mem::replace(last, !*last))
            }
        };
        let decided = match (guess, frame.running.last()) {
            (Guess::Trips | Guess::Never, Some(running)) => running.cycle.header..running.cycle.end,
            _ => match self.outlines[frame.function].function.blocks[target.max(1) - 1].exit {
                Exit::Jump(join) if join > target && target > at => at + 1..join,
                _ => at + 1..target.max(at + 1),
            },
        };
        self.guess(frame, origin, guess, decided);
        taken
    }

    /// Ends a turn of a counted cycle.
    fn goes_round(&mut self, frame: &mut Frame) -> bool {
        let Some(running) = frame.running.last_mut() else { return false };
        running.done += 1;
        let (mut left, mut skipped) = (running.left.unwrap_or(0).saturating_sub(1), 0);
        match running.skipped_after {
            None if self.steps > running.deadline && left > running.done => {
                skipped = (left - running.done) / 2;
                running.skipped_after = Some(left - running.done - skipped);
                self.weight *= left as f64 / running.done as f64;
                left = running.done;
            }
            Some(after) if left == 0 => skipped = after,
            _ => {}
        }
        running.left = Some(left);
        for &(var, step) in running.cycle.steps.iter().filter(|_| skipped > 0) {
            let both = frame.values[var.index()].zip(self.read(&frame.values, step));
            frame.values[var.index()] =
                both.map(|(value, step)| self.hardware.word.wrap(value.wrapping_add(step.wrapping_mul(skipped))));
        }
        left > 0
    }
}
