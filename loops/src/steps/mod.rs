//! The steps of a directive. Each only rewrites a schedule; whether the result is legal is settled in one place.

mod distribute;
mod fuse;
mod modes;
mod placing;
mod reorder;
mod reverse;
mod skew;
mod split;
mod tile;

pub use placing::Placing;

use crate::budgets::LARGEST_FACTOR;
use crate::schedule::{Refusal, Schedule};

/// Takes the words after the step's name. `None` if they are not in the step's form.
type Step = fn(&mut Schedule<'_>, &[&str]) -> Option<Result<(), Refusal>>;

/// An example of each step, which starts with its name, and what it does.
const STEPS: &[(&str, &str, Step)] = &[
    ("split j by 4, jin, jout", "Makes two loops of one: the inner, then the outer.", split::step),
    ("tile i, j by 4, 5", "Splits both loops and moves the outer ones out.", tile::step),
    ("reorder j, k, i", "Nests the loops in this order, outermost first.", reorder::step),
    ("interchange i, j", "Swaps two loops.", reorder::interchange),
    ("reverse i", "Runs the loop backwards.", reverse::step),
    ("skew j by i", "Shifts one loop's range by the other's variable.", skew::step),
    ("fuse i, j", "Joins two loops that follow one another.", fuse::step),
    ("distribute i", "Gives each statement of the body its own loop.", distribute::step),
    ("unroll i by 2", "Repeats the loop's body.", modes::unroll),
    ("vectorize j", "Runs several iterations with each operation.", modes::vectorize),
    ("parallelize i", "Shares the iterations among tiles or threads.", |it, words| {
        placing::step(it, "parallelize", words)
    }),
    (
        "spread j cyclic on 8",
        "Divides the loop among the tiles, or two loops over the grid. `cyclic` and `on` are optional.",
        |it, words| placing::step(it, "spread", words),
    ),
    ("pipeline j", "Runs the loop's stripes on neighbouring tiles, as a pipeline.", |it, words| {
        placing::step(it, "pipeline", words)
    }),
    ("serial j", "Keeps the loop on one tile.", |it, words| placing::step(it, "serial", words)),
];

/// The name of each step, an example of it, and what it does.
pub fn step_forms() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    STEPS.iter().map(|&(example, help, _)| (example.split(' ').next().unwrap_or(example), example, help))
}

pub(crate) fn apply(schedule: &mut Schedule<'_>, text: &str) -> Result<(), Refusal> {
    let words = words(text);
    let (name, words) = words.split_first().unwrap_or((&"", &[]));
    let Some(position) = step_forms().position(|(known, ..)| known == *name) else {
        let known: Vec<&str> = step_forms().map(|(known, ..)| known).collect();
        return Err(Refusal::Malformed(format!("there is no step `{name}`; the steps are {}", known.join(", "))));
    };
    let (example, _, step) = STEPS[position];
    step(schedule, words).unwrap_or_else(|| Err(Refusal::Malformed(format!("write this step as in `{example}`"))))
}

fn words(step: &str) -> Vec<&str> {
    step.split([',', ' ', '\t']).filter(|word| !word.is_empty()).collect()
}

fn factor(word: &str) -> Option<i64> {
    word.parse().ok().filter(|factor| (1..=LARGEST_FACTOR).contains(factor))
}
