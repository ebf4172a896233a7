//! What changes from one turn of a cycle to the next.

use std::cell::OnceCell;

use raw::WordSize;
use raw::isa::Opcode::{self, *};
use rustc_hash::{FxHashMap, FxHashSet};
use scode::Var;

use crate::estimate::dependences::Dependences;
use crate::estimate::outline::{Action, Outline};
use crate::mcode::{Cycle, Exit, Odds, Op};

pub struct Habits {
    /// Besides the inductions.
    pub counters: Vec<Counter>,
    /// For a cycle with no count: the operands of the comparisons of a counter that may end it.
    pub bounds: Vec<[u32; 2]>,
    /// The two counters of such a comparison, if it has two.
    pub pair: Option<[Var; 2]>,
    pub is_nest: bool,
    changing: Vec<Var>,
    /// The variables that it computes from their old values in some other way than by adding.
    recurrent: Vec<Var>,
    recurrence_decides: OnceCell<bool>,
    effects: OnceCell<[bool; 2]>,
}

/// A variable that the cycle only adds to.
pub struct Counter {
    pub var: Var,
    is_float: bool,
}

impl Habits {
    pub fn new(outline: &Outline, cycle: &Cycle) -> Habits {
        let (blocks, written) = (cycle.header..cycle.end, outline.written(cycle.header..cycle.end));
        // For each variable that has been written: the one that it differs from by additions, if there is one.
        let mut sources = FxHashMap::<Var, Option<Var>>::default();
        let (mut others, mut floats, mut comparisons) = (FxHashSet::default(), FxHashSet::default(), Vec::new());
        // The same for any computation.
        let (mut roots, mut recurrent) = (FxHashMap::<Var, Option<Var>>::default(), Vec::new());
        let is_exit =
            |&at: &usize| matches!(outline.function.blocks[at].exit, Exit::Branch { odds: Odds::Until { .. }, .. });
        let last_exit = blocks.clone().rfind(is_exit);
        for (at, step) in blocks.clone().flat_map(|at| outline.steps(at..at + 1).map(move |step| (at, step))) {
            let source_of = |var| sources.get(&var).copied().unwrap_or(written.binary_search(&var).ok().map(|_| var));
            let (target, [s, t]) = (Var(step.target), step.operands.map(Var).map(source_of));
            let source = match step.action {
                Action::Compute(Addu | FloatAdd) if t == Some(target) => t,
                Action::Compute(Addu | FloatAdd) => s.or(t),
                Action::Compute(Move | Addiu | Subu | FloatSubtract) => s,
                _ => None,
            };
            floats.extend(source.filter(|_| matches!(step.action, Action::Compute(FloatAdd | FloatSubtract))));
            others.extend((source != Some(target)).then_some(target));
            let root_of = |var| roots.get(&var).copied().unwrap_or(written.binary_search(&var).ok().map(|_| var));
            let [first, second] = step.operands.map(Var).map(root_of);
            let root = if second == Some(target) { second } else { first.or(second) };
            recurrent.extend(root.filter(|&root| root == target && source != Some(target)));
            roots.insert(target, root);
            sources.insert(target, source);
            if matches!(step.instruction.op, Op::Raw(opcode) | Op::Branch(opcode) if is_ordering(opcode))
                && Some(at) <= last_exit
            {
                comparisons.push(([s, t], step.operands));
            }
        }
        let changing = Vec::from_iter(written.into_iter().filter(|var| !others.contains(var)));
        let is_counter = |var: &&Var| cycle.steps.iter().all(|step| step.0 != **var);
        let is_bound = |sources: &[Option<Var>; 2]| sources.iter().flatten().any(|var| changing.contains(var));
        Habits {
            counters: changing
                .iter()
                .filter(is_counter)
                .map(|&var| Counter { var, is_float: floats.contains(&var) })
                .collect(),
            bounds: comparisons.iter().filter(|each| is_bound(&each.0)).map(|each| each.1).collect(),
            pair: comparisons
                .iter()
                .find_map(|&([s, t], _)| Some([s?, t?]).filter(|pair| pair.iter().all(|var| changing.contains(var)))),
            is_nest: outline.blocks[blocks][1..].iter().any(|block| block.heads.is_some()),
            changing,
            recurrent,
            recurrence_decides: OnceCell::new(),
            effects: OnceCell::new(),
        }
    }

    /// Whether the turns differ in their counts or branches, and whether in their addresses.
    pub fn effects(&self, dependences: &Dependences, function: usize) -> [bool; 2] {
        let nodes = self.changing.iter().map(|&var| dependences.node(function, var));
        *self.effects.get_or_init(|| dependences.effects(&Vec::from_iter(nodes)))
    }

    /// Whether a count or a branch depends on a variable that no skip can advance, such as a size that doubles.
    pub fn is_irregular(&self, dependences: &Dependences, function: usize) -> bool {
        let nodes = self.recurrent.iter().map(|&var| dependences.node(function, var));
        *self.recurrence_decides.get_or_init(|| dependences.effects(&Vec::from_iter(nodes))[0])
    }
}

impl Counter {
    /// The value after so many `times` as long again as it took to go from `first` to `now`.
    pub fn extrapolated(&self, first: i64, now: i64, times: f64, word: WordSize) -> i64 {
        if self.is_float {
            let (first, now) = (word.decode_float(first), word.decode_float(now));
            let more = (now - first) * times;
            return word.encode_float(now + if (now - first).fract() == 0.0 { more.trunc() } else { more });
        }
        // An address must stay aligned.
        let (gain, bytes) = (now.wrapping_sub(first), i64::from(word.bytes()));
        let unit = if gain % bytes == 0 { bytes } else { 1 };
        word.wrap(now.wrapping_add(((gain / unit) as f64 * times) as i64 * unit))
    }
}

fn is_ordering(opcode: Opcode) -> bool {
    matches!(opcode, Slt | Slti | FloatLess | FloatLessEqual | Bltz | Blez | Bgtz | Bgez)
}
