//! Which way a branch goes. One on an unknown value follows its odds.

use raw::isa::Opcode;

use super::turns::Running;
use super::{ASSUMED_TURNS, Frame, Guess, Walker};
use crate::mcode::*;

impl Walker<'_> {
    pub(super) fn is_taken(&mut self, frame: &mut Frame, at: BlockId, target: BlockId, odds: Odds) -> bool {
        let outline = &self.outlines[frame.function];
        let Some(branch) = &outline.blocks[at].branch else { return false };
        let [left, right] = branch.operands.map(|operand| frame.values[operand as usize]);
        if let (Op::Branch(opcode), Some(left), Some(right)) = (branch.instruction.op, left, right) {
            return match opcode {
                Opcode::Beq => left == right,
                Opcode::Bne => left != right,
                Opcode::Bltz => left < 0,
                Opcode::Blez => left <= 0,
                Opcode::Bgtz => left > 0,
                _ => left >= 0,
            };
        }
        let arms = match outline.function.blocks[target.max(1) - 1].exit {
            Exit::Jump(join) if join > target && target > at => at + 1..join,
            _ => at + 1..target.max(at + 1),
        };
        let origin = branch.instruction.origin;
        let around = frame.running.last().map_or(arms.clone(), |last| last.cycle.header..last.cycle.end);
        let (origin, guess, decided, taken) = match (odds, frame.running.last()) {
            (Odds::Until { taken }, Some(running)) => {
                let (guess, ends) = match self.is_search(frame, running) {
                    true => (Guess::Halfway, running.entries % 2 == 1),
                    false => (Guess::Trips, running.done >= ASSUMED_TURNS),
                };
                let origin = running.origin;
                frame.running.last_mut().into_iter().for_each(|running| running.is_guessed = true);
                (origin, guess, around, taken == ends)
            }
            (Odds::Taken | Odds::NotTaken, _) => (origin, Guess::Never, around, odds == Odds::Taken),
            _ if outline.blocks[at].guards_growth => (origin, Guess::Fits, at..at, true),
            _ => {
                let last = &mut self.accounts[frame.function].taken[at];
                (origin, Guess::Half, arms, std::mem::replace(last, !*last))
            }
        };
        self.guess(frame, origin, guess, decided);
        taken
    }

    /// Whether an innermost loop goes through an array towards a known bound.
    fn is_search(&self, frame: &Frame, Running { habits, .. }: &Running) -> bool {
        let is_known = |bound: &[u32; 2]| bound.iter().all(|&operand| frame.values[operand as usize].is_some());
        !habits.is_nest && habits.bounds.iter().any(is_known) && habits.effects(self.dependences, frame.function)[1]
    }
}
