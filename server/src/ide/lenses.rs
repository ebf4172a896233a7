//! Cycle estimates above each function and loop that can be compiled.

use base::{Db, SourceFile};
use hir::body::body;
use hir::items::{FunctionId, Owner, functions_of, main_function};
use lower::Lowered;
use raw::Report;
use syntax::TextRange;
use tiles::{Estimate, LoopEstimate};

use super::compiling::is_entry;
use super::profile::{Profile, trials_of};
use super::program::Trials;
use crate::budgets;
use crate::driver::{Target, front_end, grouped};
use crate::lines::Lines;

pub struct Lens {
    pub range: TextRange,
    pub title: String,
    /// The entry whose schedule it speaks of.
    pub entry: FunctionId,
    pub purpose: Purpose,
}

#[derive(PartialEq, Eq)]
pub enum Purpose {
    Estimate,
    AskForSizes,
}

/// Any other function is compiled only as a part of its callers.
pub fn has_own_estimate(db: &dyn Db, function: &FunctionId) -> bool {
    is_entry(db, function)
        && (main_function(db, function.file).as_ref() == Some(function) || body(db, function).has_directive)
}

/// An entry's estimate for one target, to compare later ones with.
#[derive(Clone)]
pub struct Figure {
    pub entry: String,
    pub target: Target,
    pub cycles: u64,
}

impl Figure {
    pub fn among(figures: &[Figure], entry: &str, target: &Target) -> Option<u64> {
        figures.iter().find(|it| it.entry == entry && it.target == *target).map(|it| it.cycles)
    }
}

/// `saved` are the figures of the text that was last saved. Also gives those of the present text.
pub fn lenses(
    db: &dyn Db,
    file: SourceFile,
    target: &Target,
    trials: &[(u64, Trials)],
    saved: &[Figure],
) -> (Vec<Lens>, Vec<Figure>) {
    let entries = functions_of(db, file).into_iter().filter(|function| has_own_estimate(db, function));
    let (mut lenses, mut figures) = (Vec::from_iter(super::samples::lens(db, file)), Vec::new());
    for entry in entries {
        let searched = trials_of(db, &entry, target, trials).and_then(|it| it.schedule.clone());
        let Some(profile) = Profile::of(db, &entry, target, searched) else { continue };
        let lens = |range, remarks: &[Option<String>]| {
            let title = Vec::from_iter(remarks.iter().flatten().cloned()).join(" · ").replace('`', "");
            Lens { range, title, entry: entry.clone(), purpose: Purpose::Estimate }
        };
        let header = if entry.owner == Owner::Script {
            Some(TextRange::default())
        } else {
            entry.place(db).map(|place| place.name_range)
        };
        let (estimate, name) = (&profile.schedule.estimate, entry.name(db).to_owned());
        let guessed = profile.lines.iter().filter(|line| line.is_guess).map(|line| line.cycles).sum::<u64>();
        let count = estimate.assumptions.len();
        let remarks = [
            Some(title(&estimate.report, 100 * guessed > budgets::PERCENT_EXPLAINED * profile.cycles())),
            (count > 0).then(|| format!("{count} assumption{}", if count == 1 { "" } else { "s" })),
            costliest(db, file, &profile),
            Figure::among(saved, &name, &profile.target).and_then(|before| change(before, profile.cycles())),
        ];
        lenses.extend(header.map(|range| lens(range, &remarks)));
        figures.push(Figure { entry: name, target: profile.target.clone(), cycles: profile.cycles() });
        for figure in profile.loops.iter().filter(|it| it.report.cycles > 0 && profile.names.is_written(it.origin)) {
            let Some((at, range)) = profile.lowered.place(figure.origin.0).map(|it| front_end::locate(db, it)) else {
                continue;
            };
            if at == file && lenses.iter().all(|lens| lens.range != range) {
                let whole = front_end::loop_at(db, file, range).map_or(range, |node| node.text_range());
                let remarks = [
                    Some(title(&figure.report, figure.is_count_guessed)),
                    per_iteration(figure),
                    figure.obstacle.map(|it| format!("not spread: {}", profile.names.reason(figure.origin, it))),
                    cause(db, file, whole, &profile),
                    assumed(db, file, whole, profile.lowered, estimate),
                ];
                lenses.push(lens(range, &remarks));
            }
        }
    }
    lenses.sort_by_key(|lens| lens.range.start());
    (lenses, figures)
}

fn costliest(db: &dyn Db, file: SourceFile, profile: &Profile) -> Option<String> {
    let line = profile.lines.first().filter(|_| profile.lines.len() > 1)?;
    let elsewhere = line.path.file_name().filter(|_| line.path != file.path(db));
    let elsewhere = elsewhere.map_or(String::new(), |name| format!(" of {}", name.display()));
    Some(format!("{}% on line {}{elsewhere}", 100 * line.cycles / profile.cycles().max(1), line.line))
}

fn change(saved: u64, now: u64) -> Option<String> {
    let percent = (100.0 * now.abs_diff(saved) as f64 / saved.max(1) as f64).round();
    (percent > 0.0).then(|| format!("{percent}% {} than when saved", if now < saved { "fewer" } else { "more" }))
}

/// The first cause of the costliest line in a loop, if that line matters to the whole run.
fn cause(db: &dyn Db, file: SourceFile, whole: TextRange, profile: &Profile) -> Option<String> {
    let lines = Lines::new(file.text(db));
    let [first, last] = [whole.start(), whole.end()].map(|offset| lines.place(offset).0 + 1);
    let line = profile.lines.iter().find(|it| it.path == file.path(db) && (first..=last).contains(&it.line))?;
    line.causes.first().filter(|_| 100 * line.cycles >= budgets::PERCENT_EXPLAINED * profile.cycles()).cloned()
}

fn per_iteration(figure: &LoopEstimate) -> Option<String> {
    figure
        .is_count_guessed
        .then(|| format!("{} cycles an iteration", grouped(figure.cycles_per_iteration.round() as u64)))
}

/// The first guess that was made in the loop, and how many others.
fn assumed(db: &dyn Db, file: SourceFile, whole: TextRange, lowered: &Lowered, estimate: &Estimate) -> Option<String> {
    let placed = estimate.assumptions.iter().filter_map(|guess| {
        let (at, range) = front_end::locate(db, lowered.place(guess.origin.0)?);
        (at == file && whole.contains_range(range)).then_some((range.start(), &guess.text))
    });
    let inside = std::collections::BTreeSet::from_iter(placed);
    let (start, text) = inside.first()?;
    let others = if inside.len() > 1 { format!(" ({} more assumed)", inside.len() - 1) } else { String::new() };
    Some(format!("line {}: {text}{others}", Lines::new(file.text(db)).place(*start).0 + 1))
}

/// Such as `≈ 5,120 cycles · 16 tiles · 78% busy · receive stalls 4%`. It counts the tiles that do a fiftieth
/// of the work of the busiest, or more.
fn title(report: &Report, is_guess: bool) -> String {
    let most = report.per_tile.iter().map(|tile| tile.busy).max().unwrap_or(0);
    let busiest: Vec<_> = report.per_tile.iter().filter(|tile| tile.busy > most / 50).collect();
    let share = |cycles: u64| 100 * cycles / (report.cycles * busiest.len() as u64).max(1);
    let kinds = raw::Stalls::default().by_kind().into_iter().enumerate();
    let totals = kinds
        .map(|(position, (kind, _))| (busiest.iter().map(|tile| tile.stalls.by_kind()[position].1).sum::<u64>(), kind));
    let stalls = totals
        .max()
        .filter(|&(cycles, _)| cycles > 0)
        .map_or("no stalls".to_owned(), |(cycles, kind)| format!("{kind} stalls {}%", share(cycles)));
    let busy = share(busiest.iter().map(|tile| tile.busy).sum());
    let used = busiest.len().max(1);
    format!(
        "≈ {} cycles{} · {used} tile{} · {busy}% busy · {stalls}",
        grouped(report.cycles),
        if is_guess { " (a guess)" } else { "" },
        if used == 1 { "" } else { "s" }
    )
}
