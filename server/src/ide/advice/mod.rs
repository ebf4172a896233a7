//! A profile in; the changes that would cut its cycles out, each with the estimate that it gives.
//!
//! The profile says which changes are worth a try. Each is made in a copy of the project, checked and compiled there. Where
//! only the user can change the code, the advice names what is in the way.

mod directives;
mod hoisting;
mod hot_loops;
mod motion;
mod prints;

use std::path::PathBuf;

use base::{Code, Database, Db, Severity, Source, SourceFile};
use checks::diagnostics::{Fix, Trial, diagnostics};
use hir::items::functions_of;
use hot_loops::{HotLoop, Use};
use salsa::Setter;
use serde::Serialize;
use syntax::TextRange;
use tiles::Obstacle;

use super::profile::Profile;
use crate::budgets;
use crate::driver::front_end::locate;
use crate::driver::profile::Line;
use crate::driver::{Places, Program, Schedule, Target, grouped};
use crate::lines::Lines;

/// The part of the cycles that a change must save. Estimates err by about as much.
const LEAST_GAIN: f64 = 0.05;
/// The part of the cycles that a loop must take for its obstacle to be named.
const LEAST_OBSTRUCTED: f64 = 0.2;

#[derive(Clone, Serialize)]
pub struct Advice {
    pub path: PathBuf,
    pub line: usize,
    pub message: String,
    /// The estimate with the change made. `None` where only the user can make one.
    pub cycles: Option<u64>,
    #[serde(skip)]
    pub change: Option<Change>,
    /// In the entry's file: the loop that it is about, or else the entry's name.
    #[serde(skip)]
    pub scope: TextRange,
}

#[derive(Clone)]
pub enum Change {
    /// To the entry's file.
    Edit(Fix),
    Tiles(usize),
    SinglePrecision,
}

/// A change that is yet to be priced. One that moves prints or draws keeps their order only if it leaves none in the loop.
struct Proposal {
    advice: Advice,
    must_free_loop: bool,
}

/// Gives the schedule of each program, if it compiles.
pub type Estimator<'a> = &'a dyn Fn(&[Program]) -> Vec<Option<Schedule>>;

/// Edits come first, the best first, then what is in the way, and then settings, which would otherwise hide both.
pub fn advice(db: &dyn Db, profile: &Profile, estimator: Estimator) -> Vec<Advice> {
    let (hot, mut copy) = (hot_loops::of(db, profile), ProjectCopy::new(db, profile));
    let is_affordable = profile.schedule.handling.len() <= budgets::ORIGINS_ADVISED_ON;
    let edits = edits(db, profile, &hot).into_iter().filter(|_| is_affordable);
    let mut with_program = |proposal: Proposal| Some((copy.program(proposal.advice.change.as_ref()?)?, proposal));
    let mut tried = Vec::from_iter(edits.filter_map(&mut with_program).take(budgets::EDITS_TRIED));
    tried.extend(settings(db, profile).into_iter().filter(|_| is_affordable).filter_map(with_program));
    let (programs, proposals): (Vec<_>, Vec<_>) = tried.into_iter().unzip();
    let ordered = |schedule: &Schedule| {
        let obstacles = schedule.estimate.loops.iter().filter_map(|each| hot_loops::obstacle_of(schedule, each.origin));
        obstacles.filter(|it| matches!(it.0, Obstacle::Prints | Obstacle::DrawsNumbers)).count()
    };
    let priced = |(Proposal { advice, must_free_loop }, schedule): (Proposal, Option<Schedule>)| {
        let schedule = schedule?;
        let cycles = schedule.estimate.report.cycles;
        let gains = cycles as f64 <= (1.0 - LEAST_GAIN) * profile.cycles() as f64;
        // The loop that they have moved to takes the place of their own.
        let is_sound = !must_free_loop || ordered(&schedule) <= ordered(&profile.schedule);
        (gains && is_sound).then_some(Advice { cycles: Some(cycles), ..advice })
    };
    let mut all = Vec::from_iter(proposals.into_iter().zip(estimator(&programs)).filter_map(priced));
    all.sort_by_key(|advice| advice.cycles);
    let (edits, settings): (Vec<_>, Vec<_>) =
        all.into_iter().partition(|it| matches!(it.change, Some(Change::Edit(_))));
    let mut kept = Vec::<Advice>::new();
    for each in edits.into_iter().chain(hot.iter().filter_map(|each| obstacle(db, profile, each))) {
        // One piece of advice for a nest is enough, as the next depends on it.
        kept.extend(
            kept.iter().all(|it| it.path != each.path || it.scope.intersect(each.scope).is_none()).then_some(each),
        );
    }
    kept.extend(settings);
    kept
}

impl Advice {
    fn new(db: &dyn Db, file: SourceFile, at: TextRange, scope: TextRange, message: String) -> Advice {
        let line = Lines::new(file.text(db)).place(at.start()).0 + 1;
        Advice { path: file.path(db).to_owned(), line, message, cycles: None, change: None, scope }
    }

    /// The message, and the price if it has one.
    pub fn title(&self, present: u64) -> String {
        let Some(cycles) = self.cycles else { return self.message.clone() };
        let saved = (100.0 * (1.0 - cycles as f64 / present.max(1) as f64)).min(99.0);
        format!("{}: ≈ {} cycles, {saved:.0}% fewer", self.message, grouped(cycles))
    }
}

fn edits(db: &dyn Db, profile: &Profile, hot: &[HotLoop]) -> Vec<Proposal> {
    let file = profile.entry.file;
    let hot = Vec::from_iter(hot.iter().filter(|each| each.file == file));
    let propose = |each: &HotLoop, at: TextRange, fix: Fix, must_free_loop: bool| {
        let advice = Advice::new(db, file, at, each.range(), fix.title.clone());
        Proposal { advice: Advice { change: Some(Change::Edit(fix)), ..advice }, must_free_loop }
    };
    let lines = Lines::new(file.text(db));
    let is_costly = |at: TextRange| {
        let is_there = |line: &&Line| line.path == file.path(db) && line.line == lines.place(at.start()).0 + 1;
        profile
            .lines
            .iter()
            .find(is_there)
            .is_some_and(|line| line.cycles as f64 >= LEAST_GAIN * profile.cycles() as f64)
    };
    let (mut proposals, mut trial) = (Vec::new(), Trial::new(db, file));
    for (each, plain) in hot.iter().filter_map(|&each| Some((each, motion::PlainLoop::of(db, each)?))) {
        let freeing = match each.obstacle {
            Some((Obstacle::Prints, _)) => prints::moved_out(&plain),
            Some((Obstacle::DrawsNumbers, _)) => hoisting::random_numbers(&plain),
            _ => None,
        };
        proposals.extend(freeing.map(|(at, fix)| propose(each, at, fix, true)));
        proposals.extend(
            hoisting::repeated_work(&plain)
                .into_iter()
                .filter(|it| is_costly(it.0))
                .map(|(at, fix)| propose(each, at, fix, false)),
        );
    }
    for found in diagnostics(db, file).iter().filter(|found| found.code == Code::ArrayGrows) {
        let Some(each) = hot.iter().find(|each| each.range().contains_range(found.range)) else { continue };
        for Fix { title, edits } in trial.sound_fixes(found) {
            proposals.push(propose(each, found.range, Fix { title: lower_case_start(&title), edits }, false));
        }
    }
    for each in hot {
        proposals.extend(
            directives::for_loop(db, each, profile).into_iter().map(|fix| propose(each, each.range(), fix, false)),
        );
    }
    proposals
}

fn lower_case_start(title: &str) -> String {
    title.char_indices().map(|(at, letter)| if at == 0 { letter.to_ascii_lowercase() } else { letter }).collect()
}

fn settings(db: &dyn Db, profile: &Profile) -> Vec<Proposal> {
    let (tiles, whole) = (profile.target.hardware.grid.tile_count(), profile.cycles().max(1) as f64);
    let at_work = profile.lines.iter().map(|line| line.tiles * line.cycles as f64).sum::<f64>() / whole;
    let used = Use {
        cache: profile.lines.iter().map(|it| it.stalled(&["cache"])).sum::<u64>() as f64 / whole,
        tiles: at_work / tiles as f64,
    };
    let count = if used.is_even() { (4 * tiles).clamp(16, 64) } else { (tiles / 4).max(1) };
    let on_tiles = (format!("use {count} tile{}", if count == 1 { "" } else { "s" }), Change::Tiles(count));
    let single = ("compute in single precision, if seven digits are enough".to_owned(), Change::SinglePrecision);
    let name = profile.entry.place(db).map(|place| place.name_range).unwrap_or_default();
    let propose = |(message, change)| Proposal {
        advice: Advice { change: Some(change), ..Advice::new(db, profile.entry.file, name, name, message) },
        must_free_loop: false,
    };
    let changes =
        [(count != tiles).then_some(on_tiles), (profile.target.is_double() && used.misses()).then_some(single)];
    changes.into_iter().flatten().map(propose).collect()
}

fn obstacle(db: &dyn Db, profile: &Profile, hot: &HotLoop) -> Option<Advice> {
    let ((obstacle, culprit), share) =
        (hot.obstacle.filter(|_| !hot.used().is_even())?, hot.figure.report.cycles as f64 / profile.cycles() as f64);
    let remedy = match profile.names.true_obstacle(hot.figure.origin, obstacle) {
        _ if share < LEAST_OBSTRUCTED => return None,
        Obstacle::TooLittleWork | Obstacle::Directive | Obstacle::MayWarn => return None,
        Obstacle::NoCount => "write it as a `for`, if its count can be worked out first",
        Obstacle::LeavesEarly => "note the result in an array, and look for the first after the loop",
        Obstacle::Prints => "keep the values in an array, and print them after the loop",
        Obstacle::DrawsNumbers => "draw them all into an array before the loop",
        Obstacle::Calls => "pass the function what it reads, and have it return what it changes",
        Obstacle::Grows => "give the array its full size before the loop",
        Obstacle::Allocates => "make each array before the loop, or keep it within one iteration",
        Obstacle::Dependence => "give each iteration its own element, or put independent work in a loop around it",
        Obstacle::IrregularStores => "store at the loop's own subscript, and reorder the array after it",
    };
    let (subject, reason) = (
        profile.names.subject(hot.figure.origin, hot.figure.origin, &profile.places),
        profile.names.reason(hot.figure.origin, obstacle),
    );
    let message = format!("{subject} takes {:.0}%, and is not spread: {reason}; {remedy}", 100.0 * share.min(1.0));
    let at = profile.lowered.place(culprit.0).map(|place| locate(db, place)).filter(|at| at.0 == hot.file);
    Some(Advice::new(db, hot.file, at.map_or(hot.range(), |at| at.1), hot.range(), message))
}

/// The project with the editor's texts, in which the entry's file can be changed.
struct ProjectCopy<'a> {
    db: &'a dyn Db,
    profile: &'a Profile<'a>,
    copy: Option<(Database, SourceFile)>,
}

impl<'a> ProjectCopy<'a> {
    fn new(db: &'a dyn Db, profile: &'a Profile<'a>) -> Self {
        ProjectCopy { db, profile, copy: None }
    }

    /// `None` if the change brings a new error or warning, or cannot be compiled.
    fn program(&mut self, change: &Change) -> Option<Program> {
        let (db, Profile { entry, target, lowered, .. }) = (self.db, self.profile);
        let program = |code: &pcode::Program, target: Target| Program::new(code.clone(), target, Places::default());
        let fix = match change {
            Change::Edit(fix) => fix,
            Change::Tiles(count) => return Some(program(&lowered.program, target.on_tiles(*count)?)),
            Change::SinglePrecision => {
                let target = target.in_singles();
                return Some(program(&super::compiling::lowered(db, entry, &target).as_ref().ok()?.program, target));
            }
        };
        let (copy, file) = self.copy.get_or_insert_with(|| {
            let (copy, project) = db.scratch(entry.file.project(db));
            let copied = |file: SourceFile| copy.file_or_insert(file.path(db), project, file.text(db).into());
            rustc_hash::FxHashSet::from_iter(lowered.places.iter().map(|place| place.0.file))
                .into_iter()
                .for_each(|it| _ = copied(it));
            let file = copied(entry.file);
            (copy, file)
        });
        file.set_source(copy).to(Source::from(fix.applied_to(entry.file.text(db)).as_str()));
        let complaints = |db: &dyn Db, file| {
            diagnostics(db, file).iter().filter(|it| matches!(it.severity, Severity::Error | Severity::Warning)).count()
        };
        (complaints(copy, *file) <= complaints(db, entry.file)).then_some(())?;
        let position = functions_of(db, entry.file).iter().position(|function| function == entry)?;
        let changed = lower::lower(copy, functions_of(copy, *file).get(position)?, &target.lowering()).ok()?;
        Some(program(&changed.program, target.clone()))
    }
}
