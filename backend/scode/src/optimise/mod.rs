//! Expanded SCODE in; the same program out, with less work in its loops and its parallel loops marked.
//!
//! Integer arithmetic that is not checked is taken never to wrap: expansion leaves a check wherever it might.

mod coalesce;
mod dead;
mod dependence;
mod fuse;
mod guards;
mod host;
mod invariants;
mod jam;
mod nests;
mod objects;
mod parallel;
mod products;
mod promote;
mod scalars;
mod simplify;
mod strength;
mod structure;
mod tasks;
#[cfg(test)]
mod tests;
mod unroll;
mod usage;
mod writer;

pub(crate) use objects::merge_objects;

use crate::budgets::MOST_TIDY_ROUNDS;
use crate::compile::CompileOptions;
use crate::model::*;
use crate::verify::{VerifyError, verify};

#[derive(Clone, Copy)]
pub(crate) struct Context {
    pub precision: Precision,
    pub objects: usize,
    pub cache: loops::Cache,
    pub has_team: bool,
    /// Whether a constant that is assigned to one of the user's variables replaces it.
    pub propagate_constants: bool,
    /// No pass follows that needs the bounds on a quotient.
    pub is_last: bool,
}

enum Pass {
    Function(fn(&mut Function, Context)),
    /// It notes its choices.
    Choosing(fn(&mut Function, Context, &mut Vec<Warning>)),
    Program(fn(&mut Program)),
    Nests,
}

impl Pass {
    fn run(&self, program: &mut Program, options: CompileOptions) {
        let context = Context {
            precision: program.precision,
            objects: program.objects.len(),
            cache: options.cache,
            has_team: options.has_team,
            propagate_constants: options.propagate_constants,
            is_last: false,
        };
        match self {
            Pass::Function(run) => program.functions.iter_mut().for_each(|function| run(function, context)),
            Pass::Choosing(run) => program.functions.iter_mut().for_each(|it| run(it, context, &mut program.choices)),
            Pass::Program(run) => run(program),
            Pass::Nests => nests::transform(program, context, options),
        }
    }
}

const PASSES: &[(&str, Pass)] = &[
    ("tidy", Pass::Function(tidy)),
    ("scalars", Pass::Function(scalars::split)), // needs blocks that are not yet tables
    ("nests", Pass::Nests),                      // needs temporaries that are still allocated where they are used
    ("own", Pass::Program(tasks::note_own_objects)), // as does this
    ("tables", Pass::Program(objects::place_in_tables)), // needs pointers that are no longer copied
    ("invariants", Pass::Program(invariants::hoist)),
    ("tidy", Pass::Function(tidy)),
    ("unroll", Pass::Function(unroll::short_loops)),
    ("tidy", Pass::Function(tidy)),
    ("unroll", Pass::Function(unroll::short_loops)), // those that the first has made innermost
    ("tidy", Pass::Function(tidy)),
    ("guards", Pass::Function(guards::unswitch)),
    ("invariants", Pass::Program(invariants::hoist)),
    ("unread", Pass::Program(objects::drop_unread_stores)),
    ("promote", Pass::Function(promote::accumulators)),
    ("tidy", Pass::Function(tidy)),
    ("parallel", Pass::Program(parallel::mark)), // needs the subscripts, which `strength` folds away
    ("jam", Pass::Function(unroll::jam_recurrences)),
    ("products", Pass::Choosing(products::block)),
    ("fuse", Pass::Function(fuse::reductions)),
    ("strength", Pass::Function(strength::reduce)),
    ("finish", Pass::Function(finish)),
    ("objects", Pass::Program(merge_objects)),
    ("overlay", Pass::Program(objects::overlay_tables)),
];

/// `observe` sees the program after each pass, and stops the work by returning false.
pub(crate) fn optimise(
    program: &mut Program,
    options: CompileOptions,
    observe: &mut dyn FnMut(&str, &Program) -> bool,
) -> Result<bool, (&'static str, VerifyError)> {
    let parallelized = nests::parallelized(program);
    let passes = if program.for_host { host::PASSES } else { PASSES };
    for (position, (name, pass)) in passes.iter().enumerate() {
        pass.run(program, options);
        if !observe(name, program) {
            return Ok(false);
        }
        if cfg!(debug_assertions) || position + 1 == passes.len() {
            verify(program).map_err(|error| (*name, error))?;
        }
    }
    nests::warn_of_serial(program, &parallelized);
    Ok(true)
}

fn tidy(function: &mut Function, context: Context) {
    for _ in 0..MOST_TIDY_ROUNDS {
        let before = function.body.clone();
        simplify::simplify(function, context);
        dead::remove(function);
        structure::straighten(function);
        coalesce::copies(function);
        if function.body == before {
            break;
        }
    }
    usage::renumber(function);
}

fn finish(function: &mut Function, context: Context) {
    strength::split_remainders(function);
    simplify::simplify(function, Context { is_last: true, ..context });
    drop_dead(function, context);
}

fn drop_dead(function: &mut Function, _: Context) {
    dead::remove(function);
    usage::renumber(function);
}

pub fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, work)
}
