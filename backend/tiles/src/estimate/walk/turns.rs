//! How often a loop turns, and which of its turns are walked.
//!
//! A loop that has used up its allowance of steps is sampled: a few more turns stand for all that are left. If the turns
//! differ, those are taken at the two points of Gauss's rule, which is exact for costs up to cubic in the turn's number.
//! A loop with no count is first *skimmed* to its end: walked at no cost, and without its inner loops.

use std::ops::Range;
use std::rc::Rc;

use raw::TileId;
use scode::{Operand, Origin, Var};

use super::habits::Habits;
use super::{ASSUMED_TURNS, Cost, Frame, Guess, Value, Walker};
use crate::budgets::{MOST_INSTRUCTIONS_SKIMMED, MOST_IRREGULAR_TURNS};
use crate::mcode::*;

/// The first point of Gauss's rule on the range from 0 to 1.
const GAUSS_POINT: f64 = 0.211_324_865;

/// A cycle of blocks that has been entered and not yet left.
pub struct Running<'a> {
    pub cycle: &'a Cycle,
    pub habits: Rc<Habits>,
    pub origin: Origin,
    pub done: i64,
    /// The turns left in the present stretch, if that is known.
    pub left: Option<i64>,
    /// How often the cycle had been entered before.
    pub entries: u64,
    /// Its exit has been guessed.
    pub is_guessed: bool,
    pub outer_weight: f64,
    /// The step at which its allowance ends, and whether that has been put off.
    deadline: u64,
    is_extended: bool,
    /// At its entry: the step, the guesses so far, and the values of its counters.
    start: u64,
    guesses: u64,
    counters: Vec<Value>,
    sample: Option<Sample>,
}

struct Sample {
    /// Those still to come, the last first.
    stretches: Vec<Stretch>,
    /// By tile: the lines that it had missed before the sample.
    fills: Vec<u64>,
    /// The turns that are skipped, for each that is walked.
    ratio: f64,
    /// For a loop with no count: the block by which it is left, and the values then.
    end: Option<(BlockId, Vec<Value>)>,
}

#[derive(Clone, Copy)]
struct Stretch {
    /// The turns that are passed over before it.
    skipped: i64,
    turns: i64,
    weight: f64,
}

impl Running<'_> {
    /// Whether it waits for one counter to catch up with another that rises too, as the ends of a queue do.
    fn is_chasing(&self, values: &[Value]) -> bool {
        let rises = |var: &Var| {
            let mut counters = self.habits.counters.iter().zip(&self.counters);
            counters.any(|(counter, &first)| counter.var == *var && values[var.index()] > first)
        };
        self.habits.pair.is_some_and(|pair| pair.iter().all(rises))
    }
}

impl<'a> Walker<'a> {
    pub(super) fn open_loop(&mut self, frame: &mut Frame, position: usize) {
        let own = &self.outlines[frame.function].function.loops[position];
        if let Some(trips) = own.trips.and_then(Operand::as_var).filter(|trips| frame.values[trips.index()].is_none()) {
            frame.values[trips.index()] = Some(ASSUMED_TURNS);
            self.guess(frame, own.origin, Guess::Trips, own.entry + 1..own.end);
        }
        if self.tile == TileId::FIRST {
            let trips = own.trips.and_then(|trips| self.read(&frame.values, trips)).unwrap_or(0).max(0);
            let (entries, iterations) = &mut self.accounts[frame.function].loops[position];
            (*entries, *iterations) = (*entries + self.weight, *iterations + self.weight * trips as f64);
        }
    }

    pub(super) fn start_turn(&mut self, frame: &mut Frame<'a>, cycle: &'a Cycle, position: usize) {
        if frame.running.last().is_none_or(|last| last.cycle.header != cycle.header) {
            let (outline, account) = (&self.outlines[frame.function], &mut self.accounts[frame.function]);
            let (habits, entries) =
                account.cycles[cycle.header].get_or_insert_with(|| (Rc::new(Habits::new(outline, cycle)), 0));
            let (habits, entries) = (Rc::clone(habits), std::mem::replace(entries, *entries + 1));
            frame.running.push(Running {
                cycle,
                origin: outline.function.loops[position].origin,
                done: 0,
                left: cycle.trips.map(|trips| self.read(&frame.values, trips).unwrap_or(ASSUMED_TURNS)),
                entries,
                is_guessed: false,
                outer_weight: self.weight,
                deadline: self.deadline(12),
                is_extended: false,
                start: self.steps,
                guesses: self.guesses_made,
                counters: habits.counters.iter().map(|counter| frame.values[counter.var.index()]).collect(),
                habits,
                sample: None,
            });
        }
        if cycle.trips.is_none() && self.tile == TileId::FIRST {
            self.accounts[frame.function].loops[position].1 += self.weight;
        }
    }

    /// The step by which one of so many `parts` of what is left of the budget is spent.
    fn deadline(&self, parts: u64) -> u64 {
        let sharers = if self.share.is_some() { self.totals.len() as u64 } else { 1 };
        self.steps + (self.budget.saturating_sub(self.steps) / parts / sharers).max(40)
    }

    /// Ends a turn of the innermost cycle, and gives the next block.
    pub(super) fn end_turn(&mut self, frame: &mut Frame<'a>) -> Option<BlockId> {
        let running = frame.running.last_mut()?;
        let Cycle { header, end, trips, .. } = *running.cycle;
        running.done += 1;
        running.left = running.left.map(|left| left.saturating_sub(1));
        match running.left {
            Some(..=0) if running.sample.is_some() => return self.next_stretch(frame),
            Some(..=0) if trips.is_some() => return Some(end),
            _ if running.sample.is_some() => {}
            Some(left @ 1..) if self.steps > running.deadline => return self.shorten(frame, left, None),
            Some(1..) => {}
            _ => return self.end_uncounted_turn(frame),
        }
        Some(header)
    }

    fn end_uncounted_turn(&mut self, frame: &mut Frame<'a>) -> Option<BlockId> {
        let is_inner = frame.running.len() > 1;
        let running = frame.running.last_mut()?;
        let (origin, &Cycle { header, end, .. }) = (running.origin, running.cycle);
        // Guesses in an inner loop may keep it going for ever, as with `while improved` or a list of work to do.
        let has_guessed = self.guesses_made > running.guesses;
        if has_guessed && is_inner && running.done >= ASSUMED_TURNS && running.is_chasing(&frame.values) {
            self.guess(frame, origin, Guess::Trips, header..end);
            return Some(end);
        }
        let may_be_adrift = has_guessed && running.habits.is_nest && (is_inner || running.habits.bounds.is_empty());
        let is_trusted = running.is_guessed || may_be_adrift || running.is_extended;
        if self.steps <= running.deadline && !(may_be_adrift && running.done == ASSUMED_TURNS) {
            return Some(header);
        }
        let (done, was_guessed, values) = (running.done, running.is_guessed, frame.values.clone());
        let (left, exit) = self.skim(frame);
        let (values, running) = (std::mem::replace(&mut frame.values, values), frame.running.last_mut()?);
        let is_guessed = std::mem::replace(&mut running.is_guessed, was_guessed);
        running.done = done;
        if is_guessed && !is_trusted {
            (running.deadline, running.is_extended) = (self.deadline(2), true);
            return Some(header);
        }
        // So few turns may differ greatly, as where a size doubles.
        if exit.is_some() && !is_guessed && left <= MOST_IRREGULAR_TURNS && self.steps < self.budget {
            (running.left, running.deadline) = (Some(left + 1), u64::MAX);
            return Some(header);
        }
        if exit.is_none() || is_guessed {
            let is_cut = exit.is_none() || running.is_extended && done > ASSUMED_TURNS;
            self.guess(frame, origin, if is_cut { Guess::CutShort } else { Guess::Trips }, header..end);
        }
        let left = if exit.is_none() && has_guessed { 0 } else { left };
        self.shorten(frame, left, Some((exit.unwrap_or(end), values)))
    }

    /// Gives the whole turns that are left, and the block after them unless they are too many.
    fn skim(&mut self, frame: &mut Frame<'a>) -> (i64, Option<BlockId>) {
        let Some(&Running { cycle, .. }) = frame.running.last() else { return (0, None) };
        self.rehearsing(|walker| {
            let (outline, mut at, mut turns) = (&walker.outlines[frame.function], cycle.header, 0);
            while (cycle.header..cycle.end).contains(&at) && outline.function.blocks[at].exit != Exit::Return {
                let block = &outline.blocks[at];
                let inner = block.heads.filter(|_| at != cycle.header).map(|(inner, _)| inner.end);
                if let Some(end) = block.starts_region.map(|region| region.end).or(inner) {
                    walker.forget_results(frame, at..end);
                    at = end;
                    continue;
                }
                walker.skimmed += 1 + block.steps.len() as u64;
                for step in &block.steps {
                    match step.instruction.op {
                        Op::Call(_) => frame.outgoing.clear(),
                        _ => walker.step(frame, at, step),
                    }
                }
                if at + 1 == cycle.end {
                    (at, turns) = (cycle.header, turns + 1);
                    frame.running.last_mut().into_iter().for_each(|running| running.done += 1);
                    if walker.skimmed > MOST_INSTRUCTIONS_SKIMMED && turns > ASSUMED_TURNS {
                        return (turns, None);
                    }
                    continue;
                }
                at = match outline.function.blocks[at].exit {
                    Exit::Jump(target) => target,
                    Exit::Branch { target, odds, .. } if walker.is_taken(frame, at, target, odds) => target,
                    _ => at + 1,
                };
            }
            (turns, Some(at))
        })
    }

    fn forget_results(&mut self, frame: &mut Frame, blocks: Range<BlockId>) {
        let (outline, known) = (&self.outlines[frame.function], &mut self.accounts[frame.function].results);
        let results = known.entry(blocks.clone()).or_insert_with(|| outline.results(blocks));
        results.iter().for_each(|var| frame.values[var.index()] = None);
        self.skimmed += results.len() as u64;
    }

    /// Plans the `left` turns of a loop that has used up its allowance.
    fn shorten(&mut self, frame: &mut Frame<'a>, left: i64, end: Option<(BlockId, Vec<Value>)>) -> Option<BlockId> {
        let running = frame.running.last_mut()?;
        let (header, done) = (running.cycle.header, running.done);
        // A sample would save little here, and would leave the caches less true.
        if end.is_none() && left <= 2 * done && self.steps < self.budget {
            return Some(header);
        }
        // An index array is of use only whole.
        let rest = ((self.steps - running.start) as f64 / done as f64 * left as f64) as u64;
        if end.is_none() && self.memory.last_known_store > running.start && rest <= self.spare && !running.is_extended {
            (self.spare, self.budget) = (self.spare - rest, self.budget + rest);
            (running.deadline, running.is_extended) = (self.steps + 2 * rest, true);
            return Some(header);
        }
        if end.is_none()
            && left <= MOST_IRREGULAR_TURNS
            && self.steps < self.budget
            && running.habits.is_irregular(self.dependences, frame.function)
        {
            return Some(header);
        }
        let [differ, _] = running.habits.effects(self.dependences, frame.function);
        // An even number, since guesses and buffers take turns.
        let turns = if done == 1 { 1 } else { (done / 2 + 1) & !1 };
        // The next tile of a pipeline waits for the last turn, which so must stand only for itself.
        let last = i64::from(self.share.is_some() && end.is_none());
        let sampled = match differ && end.is_none() && self.steps < 2 * self.budget {
            true => at_gauss_points(left - last, turns),
            false => (left - last > turns).then(|| at_once(left - last, turns)),
        };
        let mut stretches = sampled.unwrap_or_else(|| vec![Stretch { skipped: 0, turns: left - last, weight: 1.0 }]);
        stretches.last_mut()?.turns += last;
        stretches.reverse();
        let walked: i64 = stretches.iter().map(|stretch| stretch.turns).sum();
        let ratio = (left - walked) as f64 / walked.max(1) as f64;
        running.sample = Some(Sample { stretches, fills: self.memory.fills.clone(), ratio, end });
        self.next_stretch(frame)
    }

    fn next_stretch(&mut self, frame: &mut Frame<'a>) -> Option<BlockId> {
        let running = frame.running.last_mut()?;
        let (cycle, origin, outer_weight) = (running.cycle, running.origin, running.outer_weight);
        let Stretch { skipped, turns, weight } =
            running.sample.as_mut()?.stretches.pop().unwrap_or(Stretch { skipped: 0, turns: 0, weight: 1.0 });
        running.left = Some(turns);
        self.skip(frame, skipped);
        self.reweigh(frame, cycle, origin, outer_weight * weight);
        if turns > 0 {
            return Some(cycle.header);
        }
        let running = frame.running.last_mut()?;
        let Sample { fills, ratio, end, .. } = running.sample.take()?;
        // The skipped turns would have filled the caches with other lines.
        if running.habits.effects(self.dependences, frame.function)[1] && !self.is_rehearsing {
            self.memory.pollute(&fills, ratio);
        }
        let Some((exit, values)) = end else { return Some(cycle.end) };
        frame.values.iter_mut().zip(values).for_each(|(own, value)| *own = value.or(*own));
        Some(exit)
    }

    /// Advances the inductions, and the counters at their pace so far.
    fn skip(&mut self, frame: &mut Frame, turns: i64) {
        let Some(running) = frame.running.last_mut().filter(|_| turns > 0) else { return };
        let word = self.hardware.word;
        for &(var, step) in &running.cycle.steps {
            let both = frame.values[var.index()].zip(self.read(&frame.values, step));
            frame.values[var.index()] =
                both.map(|(value, step)| word.wrap(value.wrapping_add(step.wrapping_mul(turns))));
        }
        for (counter, &first) in running.habits.counters.iter().zip(&running.counters) {
            let (value, times) = (&mut frame.values[counter.var.index()], turns as f64 / running.done as f64);
            *value = value.zip(first).map(|(now, first)| counter.extrapolated(first, now, times, word));
        }
        running.done = running.done.saturating_add(turns);
        self.memory.forget_stored_since(running.start);
    }

    /// The tiles' lags behind the last are scaled with the weight. Otherwise the first turn of a sample would fill a
    /// pipeline again, and that wait would count for all the turns.
    pub(super) fn reweigh(&mut self, frame: &Frame, cycle: &Cycle, origin: Origin, weight: f64) {
        let before = std::mem::replace(&mut self.weight, weight);
        if before == weight || self.share.is_some() {
            return;
        }
        let team = self.outlines[frame.function].function.blocks[cycle.header].team;
        let last = self.latest(team);
        self.ledger.origin = origin;
        for tile in team.iter() {
            let receive = (last - self.totals[tile.index()].total()) * (1.0 - weight / before);
            self.charge(frame, cycle.header, tile, Cost { receive, ..Cost::default() });
        }
    }
}

fn at_once(left: i64, turns: i64) -> Vec<Stretch> {
    vec![
        Stretch { skipped: 0, turns, weight: left as f64 / turns as f64 },
        Stretch { skipped: left - turns, turns: 0, weight: 1.0 },
    ]
}

/// The turn after a skip finds cold caches, so it stands only for itself.
fn at_gauss_points(left: i64, turns: i64) -> Option<Vec<Stretch>> {
    let outside = ((left as f64 * GAUSS_POINT - turns as f64 / 2.0).round() as i64).max(1);
    let between = Some(left - 2 * (outside + turns)).filter(|&between| between > 1)?;
    let first = |skipped| Stretch { skipped, turns: 1, weight: 1.0 };
    let rest = Stretch { skipped: 0, turns, weight: (left - 2) as f64 / (2 * turns) as f64 };
    Some(vec![first(outside - 1), rest, first(between - 1), rest, Stretch { skipped: outside, turns: 0, weight: 1.0 }])
}
