//! Where an entry's cycles go, for the lenses, the figures beside the lines, and advice.

use std::hash::BuildHasher;
use std::sync::Arc;

use base::Db;
use hir::items::FunctionId;
use lower::Lowered;
use raw::Report;

use super::compiling::{lowered, schedule_of};
use super::program::Trials;
use crate::driver::profile::{self, Line, LoopNames, Remarks};
use crate::driver::{BackEnd, Places, Schedule, Target};

pub struct Profile<'db> {
    pub entry: FunctionId,
    /// For tiles.
    pub target: Target,
    pub lowered: &'db Lowered,
    pub schedule: Arc<Schedule>,
    pub places: Places,
    pub names: LoopNames,
    /// By the estimate.
    pub lines: Vec<Line>,
    pub loops: Vec<tiles::LoopEstimate>,
    remarks: Remarks,
}

/// Equal for programs that would run alike.
pub fn identity(code: &pcode::Program, target: &Target) -> u64 {
    rustc_hash::FxBuildHasher.hash_one((code, target))
}

/// What runs and searches have found out about this entry, among `all`.
pub fn trials_of<'a>(db: &dyn Db, entry: &FunctionId, target: &Target, all: &'a [(u64, Trials)]) -> Option<&'a Trials> {
    let lowered = lowered(db, entry, target).as_ref().ok().filter(|_| !all.is_empty())?;
    let identity = identity(&lowered.program, &target.on(BackEnd::Raw));
    all.iter().find(|(of, _)| *of == identity).map(|(_, trials)| trials)
}

impl<'db> Profile<'db> {
    /// `None` if it cannot be compiled. `known` is its schedule, if that has been made already or by a search.
    pub fn of(db: &'db dyn Db, entry: &FunctionId, target: &Target, known: Option<Arc<Schedule>>) -> Option<Self> {
        let (target, lowered) = (target.on(BackEnd::Raw), lowered(db, entry, target).as_ref().ok()?);
        let schedule = known.or_else(|| schedule_of(db, entry, &target))?;
        let (places, names, report) =
            (Places::in_source(db, lowered), LoopNames::of(db, lowered), &schedule.estimate.report);
        let remarks = Remarks::new(&schedule.handling, report, &places, &names);
        let lines = profile::lines(report, &places, &remarks, true);
        let loops = names.loops(&schedule.estimate, &places, &lines);
        Some(Profile { entry: entry.clone(), target, lowered, schedule, places, names, lines, loops, remarks })
    }

    pub fn cycles(&self) -> u64 {
        self.schedule.estimate.report.cycles
    }

    pub fn measured_lines(&self, report: &Report) -> Vec<Line> {
        profile::lines(report, &self.places, &self.remarks, false)
    }
}
