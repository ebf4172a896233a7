//! `parallelize i`, `spread j`, `pipeline j` and `serial j`, which say where a loop's iterations run.

use std::fmt;

use crate::nest::Mode;
use crate::schedule::{Refusal, Schedule};

/// `tiles` is the most that get a share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placing {
    /// Divided, if that gains.
    Parallel,
    Spread {
        is_cyclic: bool,
        tiles: Option<usize>,
    },
    /// Divided down the grid, and the loop inside it across.
    Grid {
        tiles: Option<usize>,
    },
    Pipeline,
    Serial,
}

impl Placing {
    /// What `step` asks for, and of which loops. `None` if it is no such step.
    pub fn of(step: &str) -> Option<(Placing, Vec<&str>)> {
        let words = super::words(step);
        Placing::of_words(words.first()?, &words[1..])
    }

    fn of_words<'a>(name: &str, words: &[&'a str]) -> Option<(Placing, Vec<&'a str>)> {
        let (words, tiles) = match *words {
            [ref rest @ .., "on", tiles] if name == "spread" => (rest, Some(super::factor(tiles)? as usize)),
            _ => (words, None),
        };
        let (placing, count) = match (name, words) {
            ("parallelize", [_]) => (Placing::Parallel, 1),
            ("spread", [_] | [_, "cyclic"]) => (Placing::Spread { is_cyclic: words.len() == 2, tiles }, 1),
            ("spread", [_, second]) if *second != "on" => (Placing::Grid { tiles }, 2),
            ("pipeline", [_]) => (Placing::Pipeline, 1),
            ("serial", [_]) => (Placing::Serial, 1),
            _ => return None,
        };
        Some((placing, words[..count].to_vec()))
    }

    /// Whether it holds even where it costs cycles.
    pub fn is_demand(self) -> bool {
        self != Placing::Parallel
    }

    /// The step for the loop `name`. A grid's second loop is shown as `_`.
    pub fn step(self, name: &str) -> impl fmt::Display {
        let on = |tiles: Option<usize>| tiles.map_or(String::new(), |tiles| format!(" on {tiles}"));
        match self {
            Placing::Parallel => format!("parallelize {name}"),
            Placing::Spread { is_cyclic, tiles } => {
                format!("spread {name}{}{}", if is_cyclic { " cyclic" } else { "" }, on(tiles))
            }
            Placing::Grid { tiles } => format!("spread {name}, …{}", on(tiles)),
            Placing::Pipeline => format!("pipeline {name}"),
            Placing::Serial => format!("serial {name}"),
        }
    }
}

pub(super) fn step(schedule: &mut Schedule<'_>, name: &str, words: &[&str]) -> Option<Result<(), Refusal>> {
    let (placing, names) = Placing::of_words(name, words)?;
    Some(place(schedule, placing, &names))
}

fn place(schedule: &mut Schedule<'_>, placing: Placing, names: &[&str]) -> Result<(), Refusal> {
    names.iter().try_for_each(|name| schedule.require_loop(name))?;
    if let [outer, inner] = names {
        let ends_in_inner =
            |it: &&crate::Loop| matches!(it.body.last(), Some(crate::Node::Loop(last)) if last.is_named(inner));
        if !schedule.loops().iter().filter(|it| it.is_named(outer)).all(ends_in_inner) {
            return Err(Refusal::Malformed(format!(
                "the loop `{inner}` must be the last statement of the loop `{outer}`"
            )));
        }
    }
    match placing {
        // A pipeline keeps the order of whatever depends.
        Placing::Pipeline | Placing::Serial => Ok(()),
        _ => names.iter().try_for_each(|name| super::modes::set(schedule, name, Mode::Parallel)),
    }
}
