//! Compiling in the editor: the queries behind lenses and `not-compilable`.
//!
//! Scheduling is keyed on PCODE, which holds no positions, so an edit that leaves the PCODE equal schedules nothing.

use std::sync::Arc;

use base::{Db, SourceFile};
use checks::diagnostics::{Diagnostic, Label};
use hir::body::{Op, VariableId, body};
use hir::items::{FunctionId, functions_of, main_function};
use infer::fits;
use lower::{Holding, Lowered, Refusal};

use crate::budgets;
use crate::driver::front_end::{self, Job};
use crate::driver::{BackEnd, Places, Program, Schedule, Target};

/// Whether the editor tries to compile `function` on its own account.
pub fn is_entry(db: &dyn Db, function: &FunctionId) -> bool {
    let body = body(db, function);
    body.samples.is_some()
        || body.inputs.is_empty() && (body.has_directive || fits(db, function, budgets::OPERATIONS_WITHOUT_DIRECTIVE))
}

/// For tiles, whatever the configured back end is, as lenses and hovers describe those.
pub fn lowered<'db>(db: &'db dyn Db, entry: &FunctionId, target: &Target) -> &'db Result<Lowered, Refusal> {
    front_end::lowered(db, entry, &target.on(BackEnd::Raw))
}

/// `None` if it cannot be compiled.
pub fn schedule_of(db: &dyn Db, entry: &FunctionId, target: &Target) -> Option<Arc<Schedule>> {
    schedule(db, Job::new(db, entry.clone(), target.on(BackEnd::Raw))).clone()
}

#[salsa::tracked]
fn portable_code<'db>(db: &'db dyn Db, job: Job<'db>) -> Option<pcode::Program> {
    lowered(db, job.entry(db), job.target(db)).as_ref().ok().map(|lowered| lowered.program.clone())
}

#[salsa::tracked]
fn schedule<'db>(db: &'db dyn Db, job: Job<'db>) -> Option<Arc<Schedule>> {
    let program = Program::new(portable_code(db, job).clone()?, job.target(db).clone(), Places::default());
    until_edited(db, &program).map(Arc::new)
}

/// Schedules it, as a query that the next edit cancels.
pub fn until_edited(db: &dyn Db, program: &Program) -> Option<Schedule> {
    let unwind_if_edited = || {
        db.unwind_if_revision_cancelled();
        false
    };
    program.schedule(None, &unwind_if_edited).ok()
}

/// Why each function that carries a directive cannot be compiled.
pub fn refusals(db: &dyn Db, file: SourceFile, target: &Target) -> Vec<Diagnostic> {
    if !file.text(db).contains(syntax::directive::PREFIX) {
        return Vec::new();
    }
    let asked: Vec<FunctionId> =
        functions_of(db, file).into_iter().filter(|function| body(db, function).has_directive).collect();
    // A function with a directive but no arguments of its own is compiled as part of the file's program.
    let entry = |function: &FunctionId| {
        if is_entry(db, function) {
            Some(function.clone())
        } else {
            main_function(db, file).filter(|main| is_entry(db, main))
        }
    };
    let entries = asked.iter().filter_map(entry);
    let obstacles = |entry: FunctionId| {
        front_end::obstacles(db, &entry, target).into_iter().map(move |(at, found)| match at == file {
            true => found,
            false => at_call(db, &entry, at, found),
        })
    };
    entries.flat_map(obstacles).collect()
}

/// An obstacle in another file is shown at the call that leaves the entry's file.
fn at_call(db: &dyn Db, entry: &FunctionId, at: SourceFile, mut found: Diagnostic) -> Diagnostic {
    let call = found.labels.iter().position(|label| label.file == entry.file).map(|at| found.labels.remove(at).range);
    found.labels.insert(0, Label { file: at, range: found.range, message: found.message.clone() });
    let range = call.or_else(|| Some(entry.place(db)?.name_range)).unwrap_or_default();
    Diagnostic { range, message: format!("in `{}`: {}", at.stem(db), found.message), ..found }
}

/// How compiled code holds `variable`, where it needs most.
pub fn holding(db: &dyn Db, function: &FunctionId, variable: VariableId, target: &Target) -> Option<String> {
    let owner = function.with_lambda(0);
    let entry = Some(owner)
        .filter(|owner| body(db, owner).samples.is_some())
        .or_else(|| main_function(db, function.file))
        .filter(|entry| is_entry(db, entry))?;
    let bits = target.hardware.word.bits();
    let held = &lowered(db, &entry, target).as_ref().ok()?.held;
    let assignments = body(db, function)
        .values()
        .filter(|(_, op)| matches!(op, Op::Assign { variable: set, .. } if *set == variable));
    Some(match assignments.filter_map(|(value, _)| held.get(&(function.clone(), value))).max()? {
        Holding::Constant => "on tiles: a constant, which needs no storage".to_owned(),
        Holding::Integer => format!("on tiles: held as a {bits}-bit integer"),
        Holding::CheckedInteger => format!("on tiles: held as a {bits}-bit integer, checked for overflow"),
        Holding::Float => format!("on tiles: held as a {bits}-bit float"),
        Holding::Complex => format!("on tiles: held as two {bits}-bit parts"),
    })
}
