//! Looks for samples that a function accepts, by hill climbing.
//!
//! Each guess is written into a copy of the file, which is inferred again. A change is kept if the function then gets
//! further before it fails. Changes to all the samples at once come first, as sizes must often match.

use std::cmp::Reverse;

use base::{Db, Severity};
use checks::diagnostics::Trial;
use hir::body::body;
use hir::items::{FunctionId, functions_of};
use infer::{Context, Problem, fits, infer, sample_facts};
use rustc_hash::FxHashSet;

use super::Site;
use super::guess::{CELLS, COLUMN, Guess, ROW, SCALAR, SIZE, SQUARE, TEXT};
use crate::budgets;
use crate::driver::Target;
use crate::ide::compiling::lowered;

/// What one sample may be changed to, the likeliest first.
const FORMS: [&str; 23] = [
    COLUMN,
    ROW,
    SQUARE,
    "rand(3, 1)",
    "rand(1, 3)",
    "rand(3, 3)",
    "rand(64, 3)",
    "rand(3, 64)",
    SCALAR,
    SIZE,
    "1",
    "2",
    "3",
    "rand(2, 1)",
    "rand(1, 2)",
    "rand(64, 2)",
    "rand(2, 64)",
    "rand(4, 4)",
    "rand(6, 1)",
    "rand(1, 9)",
    TEXT,
    CELLS,
    "@(x) x / 2",
];

/// The best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Compiles,
    /// Inference has nothing against it.
    Passes,
    /// There is a new warning, or the function would stop for these values.
    Doubtful,
    Fails,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    verdict: Verdict,
    /// The operations of the function before the first that fails.
    progress: Reverse<usize>,
    faults: usize,
}

struct Search<'a> {
    trial: Trial<'a>,
    function: &'a FunctionId,
    site: &'a Site,
    target: Option<&'a Target>,
    tried: FxHashSet<String>,
    most: usize,
    compiled: usize,
    best: Option<(Score, Guess)>,
    /// Of the best guess.
    error: String,
}

/// The samples, or an error that even the best guess adds.
pub fn best(
    db: &dyn Db,
    function: &FunctionId,
    site: &Site,
    target: Option<&Target>,
    starts: Vec<Guess>,
) -> Result<String, String> {
    let operations: usize = functions_of(db, function.file).iter().map(|it| body(db, it).ops.len()).sum();
    let mut search = Search {
        trial: Trial::new(db, function.file),
        function,
        site,
        target: target.filter(|_| fits(db, function, budgets::OPERATIONS_WITHOUT_DIRECTIVE)),
        tried: FxHashSet::default(),
        most: (budgets::GUESSED_OPERATIONS / operations.max(1)).clamp(starts.len(), budgets::GUESSES),
        compiled: 0,
        best: None,
        error: String::new(),
    };
    search.try_all(starts.iter().cloned());
    search.try_all(starts.iter().flat_map(reshaped));
    while let Some((before, guess)) = search.best.clone() {
        let may_change = |&position: &usize| !guess.parts[position].is_known || before.verdict == Verdict::Fails;
        let positions = Vec::from_iter((0..guess.parts.len()).filter(may_change));
        let changes = FORMS.iter().flat_map(|form| positions.iter().map(|&position| guess.with(position, form)));
        if !reshaped(&guess).into_iter().chain(changes).any(|next| search.improves(next)) {
            break;
        }
    }
    // Scalars suit most code, but their estimate says little.
    if search.best.as_ref().is_none_or(|(score, _)| score.verdict == Verdict::Fails) {
        search.most += starts.len();
        search.try_all(starts.iter().map(|guess| guess.map(|_| SCALAR.to_owned())));
    }
    let passing = search.best.filter(|(score, _)| score.verdict != Verdict::Fails);
    passing.map(|(_, guess)| guess.text()).ok_or(search.error)
}

/// The guess with all its arrays, or all its parts, in one other shape or size.
fn reshaped(guess: &Guess) -> Vec<Guess> {
    let replaced = |old: &[&str], new: &str| guess.map(|text| if old.contains(&text) { new } else { text }.to_owned());
    let mut all = vec![replaced(&[SCALAR], SIZE), replaced(&[ROW], COLUMN)];
    all.extend([COLUMN, ROW, SQUARE].map(|shape| replaced(&[ROW, COLUMN, SQUARE], shape)));
    all.extend(["3", "2", "4"].map(|size| guess.map(|text| text.replace(SIZE, size))));
    all.extend([COLUMN, ROW, SQUARE].map(|shape| replaced(&[SCALAR, ROW, COLUMN, SQUARE], shape)));
    all
}

impl Search<'_> {
    fn try_all(&mut self, guesses: impl Iterator<Item = Guess>) {
        guesses.for_each(|guess| _ = self.improves(guess));
    }

    fn is_over(&self) -> bool {
        let may_compile = self.target.is_some() && self.compiled < budgets::GUESSES_COMPILED;
        let enough = if may_compile { Verdict::Compiles } else { Verdict::Passes };
        self.tried.len() >= self.most || self.best.as_ref().is_some_and(|(score, _)| score.verdict <= enough)
    }

    fn improves(&mut self, guess: Guess) -> bool {
        let samples = guess.text();
        if self.is_over() || !self.tried.insert(samples.clone()) {
            return false;
        }
        let (score, error) = self.score(&samples);
        let is_better = self.best.as_ref().is_none_or(|(best, _)| score < *best);
        if is_better {
            (self.best, self.error) = (Some((score, guess)), error);
        }
        is_better
    }

    fn score(&mut self, samples: &str) -> (Score, String) {
        let (db, file, mut added) = self.trial.outcome(&self.site.directive(samples).fix);
        added.retain(|found| found.severity >= Severity::Warning);
        let function = FunctionId { file, ..self.function.clone() };
        let Some(inputs) =
            sample_facts(db, &function, samples).filter(|_| syntax::parse_expressions(samples).1.is_empty())
        else {
            let score = Score { verdict: Verdict::Fails, progress: Reverse(0), faults: usize::MAX };
            return (score, "they cannot be computed".to_owned());
        };
        // Diagnostics know only the samples' classes and sizes, but a run has their values too.
        let run = infer(db, &Context::generic(function.clone()).with_inputs(inputs));
        let mut faults = run.findings.iter().filter(|it| matches!(it.problem, Problem::Fault(..)));
        let fault = faults.find(|it| !it.guards.in_try).map(|it| it.value);
        let last = || body(db, &function).values().map(|(id, _)| id).rfind(|&id| run.is_reached(id));
        let stop = fault.or_else(|| last().filter(|_| run.summary.outputs.is_none()));
        let error = added.iter().find(|found| found.severity == Severity::Error);
        let verdict = match self.target {
            _ if error.is_some() => Verdict::Fails,
            _ if stop.is_some() || !added.is_empty() => Verdict::Doubtful,
            Some(target) if self.compiled < budgets::GUESSES_COMPILED => {
                self.compiled += 1;
                if lowered(db, &function, target).is_ok() { Verdict::Compiles } else { Verdict::Passes }
            }
            _ => Verdict::Passes,
        };
        let score = Score { verdict, progress: Reverse(stop.map_or(usize::MAX, |id| id.index())), faults: added.len() };
        (score, error.map(|found| found.message.clone()).unwrap_or_default())
    }
}
