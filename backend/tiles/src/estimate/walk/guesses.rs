//! Notes each guess, and finds the counts that follow from one.

use std::ops::Range;

use raw::isa::Opcode;
use scode::{Origin, Var};

use super::{Frame, Guess, Value, Walker};
use crate::estimate::outline::Step;
use crate::mcode::*;

impl Walker<'_> {
    pub(super) fn guess(&mut self, frame: &mut Frame, origin: Origin, guess: Guess, decided: Range<BlockId>) {
        frame.has_guessed = true;
        if !self.is_rehearsing {
            self.guesses_made += 1;
            self.accounts[frame.function].guessed.insert(decided);
            self.guesses.insert((origin, guess));
        }
    }

    /// The result of an operation with an unknown operand. Where a count or an address is a sum of unknown flags, each
    /// is taken to hold half the time, as a branch on it would be.
    pub(super) fn partly_known(&mut self, frame: &mut Frame, step: &Step, opcode: Opcode) -> Value {
        let (dependences, operands) = (self.dependences, step.operands.map(|operand| frame.values[operand as usize]));
        let node = |position: u32| dependences.node(frame.function, Var(position));
        let are_flags = || {
            step.operands.iter().zip(operands).all(|(&at, value)| value.is_some() || !dependences.is_no_flag[node(at)])
        };
        match opcode {
            Opcode::And | Opcode::Mullo if operands.contains(&Some(0)) => Some(0),
            Opcode::Or if operands.contains(&Some(1)) && are_flags() => Some(1),
            Opcode::Addu if dependences.is_index[node(step.target)] && are_flags() => {
                let [s, t] = step.operands.map(|at| {
                    *frame.values[at as usize].get_or_insert_with(|| {
                        let last = self.accounts[frame.function].made_up[at as usize].get_or_insert(false);
                        *last = !*last;
                        i64::from(*last)
                    })
                });
                self.guess(frame, step.instruction.origin, Guess::Half, 0..0);
                self.compute(opcode, s, t, 0)
            }
            _ => None,
        }
    }

    /// Adds the loops whose counts were worked out from guessed values.
    pub fn follow_guesses(&mut self) {
        let (dependences, mut sources) = (self.dependences, Vec::new());
        for (function, (outline, account)) in self.outlines.iter().zip(&self.accounts).enumerate() {
            let made_up = account.made_up.iter().zip(0..).filter(|each| each.0.is_some()).map(|each| Var(each.1));
            let decided = || account.guessed.iter().filter(|blocks| !blocks.is_empty()).cloned();
            let results = decided().flat_map(|blocks| outline.results(blocks));
            sources.extend(made_up.chain(results).map(|var| dependences.node(function, var)));
            let stores =
                decided().flat_map(|blocks| outline.steps(blocks)).filter(|step| step.instruction.is(Opcode::Sw));
            sources.extend(stores.filter_map(|step| Some(step.instruction.access?.object.index())));
        }
        let is_guessed = dependences.dependents(&sources);
        for (function, (outline, account)) in self.outlines.iter().zip(&mut self.accounts).enumerate() {
            let is_guessed = |var: Var| is_guessed[dependences.node(function, var)];
            let entered = outline.function.loops.iter().zip(&account.loops).filter(|(_, runs)| runs.0 > 0.0);
            for (own, _) in entered.filter(|(own, _)| own.origin != Origin::default()) {
                let is_exit = |block: &&Block| matches!(block.exit, Exit::Branch { odds: Odds::Until { .. }, .. });
                let exits = outline.function.blocks[own.entry + 1..own.end].iter().filter(is_exit);
                let follows = match own.trips {
                    Some(trips) => trips.as_var().is_some_and(is_guessed),
                    None => {
                        exits.filter_map(|block| block.instructions.last()).flat_map(Instruction::reads).any(is_guessed)
                    }
                };
                if follows && !Guess::OF_COUNTS.iter().any(|&guess| self.guesses.contains(&(own.origin, guess))) {
                    account.guessed.insert(own.entry + 1..own.end);
                    self.guesses.insert((own.origin, Guess::Follows));
                }
            }
        }
    }
}
