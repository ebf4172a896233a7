//! A program as the editor's commands have it: out of the database, with what earlier runs and searches found.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use base::Db;
use hir::items::FunctionId;
use raw::Report;
use tiles::genetic::{self, Genes};

use crate::driver::{
    self, Built, Cancelled, Failure, Message, Obstacles, Run, Schedule, Stopped, Target, Written, front_end,
};
use crate::report::{Search, View};

pub struct Program {
    pub lowered: driver::Program,
    pub trials: Trials,
}

/// What runs and searches have found out. It holds for as long as the PCODE and the target stay the same.
#[derive(Clone, Default)]
pub struct Trials {
    pub run: Option<Run>,
    pub search: Option<(Genes, Search)>,
    /// With the search's placement.
    pub schedule: Option<Arc<Schedule>>,
}

impl Trials {
    pub fn genes(&self) -> Option<&Genes> {
        self.search.as_ref().map(|(genes, _)| genes)
    }

    /// Takes a search's placement, unless an earlier one's is as quick. Gives the search that is kept.
    pub fn keep_better(&mut self, genes: Genes, search: Search, schedule: Option<Schedule>) -> Search {
        match &self.search {
            Some((_, earlier)) if earlier.best() <= search.best() => earlier.clone(),
            _ => {
                *self = Trials { run: None, search: Some((genes, search.clone())), schedule: schedule.map(Arc::new) };
                search
            }
        }
    }
}

impl Program {
    /// Fails with the first error in the entry's file, or with why it cannot be compiled.
    pub fn new(db: &dyn Db, entry: &FunctionId, target: Target, verifies: bool) -> Result<Program> {
        let refused =
            |all: Vec<_>| Obstacles(all.iter().map(|(file, found)| front_end::message_of(db, *file, found)).collect());
        if let Some(error) = super::first_error(db, entry.file) {
            return Err(refused(vec![(entry.file, error)]).into());
        }
        let lowered = front_end::from_source(db, entry, target, verifies).map_err(refused)?;
        Ok(Program { lowered, trials: Trials::default() })
    }

    pub fn build(&self, cancelled: Cancelled) -> Result<Built, Failure> {
        self.lowered.build(self.trials.genes(), cancelled)
    }

    /// Its notes include the warnings.
    pub fn write(&self, folder: &Path, cancelled: Cancelled) -> Result<Written> {
        let artefact = self.lowered.compile(folder, self.trials.genes(), false, cancelled)?;
        let warnings: Vec<_> = self.lowered.warnings.iter().chain(&artefact.warnings).map(Message::to_string).collect();
        let mut written = artefact.write()?;
        written.notes.extend(warnings);
        written.notes.extend_from_slice(&self.lowered.notes);
        Ok(written)
    }

    pub fn view(&self, cancelled: Cancelled) -> Result<View> {
        let built = self.build(cancelled)?;
        let mut view = View::of(&self.lowered, &built);
        if let Some(run) = self.trials.run.clone() {
            // Since the run, the same code may have moved to other lines.
            let lines = driver::profile::lines(&run.report, &self.lowered.places, &built.remarks, false);
            view = view.with_run(Run { lines, ..run });
        }
        view.search = self.trials.search.as_ref().map(|(_, search)| search.clone());
        Ok(view)
    }

    /// Each tile's share of the cycles, what was assumed, and the schedule, for an editor that cannot draw them.
    pub fn schedule_text(&self, cancelled: Cancelled) -> Result<String> {
        let (built, driver::Program { places, target, .. }) = (self.build(cancelled)?, &self.lowered);
        let lines = self.lowered.estimated_lines(&built);
        Ok(format!(
            "{}\n{}",
            driver::estimate_text(&built.tiles.estimate, &lines, places, &target.hardware),
            built.tiles.mcode()
        ))
    }

    pub fn run(&self, cancelled: Cancelled) -> Result<Run, Stopped> {
        let built = self.build(cancelled).map_err(Stopped::at_start)?;
        self.lowered.simulation(&built).run(raw::RunOptions::default().cycle_limit, &mut |_, _| {}, cancelled)
    }

    /// `progress` gets the share that is done and the best cycles by generation. False ends the search, with its best.
    pub fn search(&self, progress: &mut dyn FnMut(f64, Vec<u64>) -> bool) -> Result<(Genes, Search)> {
        let cycles = |history: &[Report]| history.iter().map(|report| report.cycles).collect::<Vec<_>>();
        let mut tell = |done, best, history: &[Report]| progress(done, [cycles(history), vec![best]].concat());
        let found = self.lowered.search(genetic::Search::default(), &mut tell)?;
        Ok((found.genes, Search { generations: cycles(&found.history), heuristic: Some(found.heuristic.cycles) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(team: usize, generations: &[u64]) -> (Genes, Search) {
        let genes =
            serde_json::json!({"team": [team, 1], "unrolledSize": 0, "nests": [], "dealsEvenly": true, "homes": []});
        (serde_json::from_value(genes).unwrap(), Search { generations: generations.to_vec(), heuristic: Some(100) })
    }

    #[test]
    fn only_a_quicker_placement_replaces_the_one_found_before() {
        let mut trials = Trials::default();
        for (team, generations, kept, best) in [(1, &[90, 70][..], 1, 70), (2, &[90], 1, 70), (3, &[60], 3, 60)] {
            let (genes, search) = found(team, generations);
            assert_eq!(trials.keep_better(genes, search, None).best(), Some(best));
            assert_eq!(trials.search.as_ref().unwrap().0, found(kept, &[]).0);
        }
    }
}
