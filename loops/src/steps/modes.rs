//! `unroll i by 2` and `vectorize j`, which say how a loop is executed.

use crate::nest::{Loop, Mode, Node};
use crate::schedule::{Refusal, Schedule};

pub(super) fn unroll(schedule: &mut Schedule<'_>, words: &[&str]) -> Option<Result<(), Refusal>> {
    let &[name, "by", copies] = words else { return None };
    Some(set(schedule, name, Mode::Unrolled(super::factor(copies)?)))
}

pub(super) fn vectorize(schedule: &mut Schedule<'_>, words: &[&str]) -> Option<Result<(), Refusal>> {
    let &[name] = words else { return None };
    Some(set(schedule, name, Mode::Vector))
}

pub(super) fn set(schedule: &mut Schedule<'_>, name: &str, mode: Mode) -> Result<(), Refusal> {
    schedule.rewrite(&[name], &mut |_, it| Ok(vec![Node::Loop(Loop { mode, ..it })]))
}
