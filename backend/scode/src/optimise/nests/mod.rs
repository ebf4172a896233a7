//! Applies each loop directive, and gives a nest that has none the order with the fewest cache misses.
//!
//! `parts` takes a nest apart, `model` describes it to the `loops` crate, and `emit` writes the schedule that comes back.
//! The steps are proved again here, on addresses, and a nest for which that fails keeps its order, with a warning.

mod emit;
mod fusion;
mod loads;
mod model;
mod parts;
mod sums;
mod warnings;

use loops::{Products, Schedule};
use rustc_hash::FxHashSet;
pub(super) use warnings::{parallelized, warn_of_serial};

use super::usage::{Usage, size};
use super::{Context, with_stack};
use crate::budgets::LARGEST_NEST;
use crate::compile::CompileOptions;
use crate::model::*;
use crate::trace::{Atom, Polynomial, Tracer};
use crate::visit::{any, jumps, walk_mut, written_in};

/// Steps that say only how a loop is executed. One that cannot be proved is left out, and the rest still apply.
const HINTS: [&str; 3] = ["parallelize", "vectorize", "unroll"];

pub(super) fn transform(program: &mut Program, context: Context, options: CompileOptions) {
    for function in &mut program.functions {
        let (outside, mut body) = (Outside::of(function, context.precision), std::mem::take(&mut function.body));
        let mut transformer =
            Transformer { function, outside, options, warnings: &mut program.warnings, choices: &mut program.choices };
        transformer.block(&mut body);
        drop_needless_labels(&mut body);
        let has_changed = body != transformer.outside.whole;
        function.body = body;
        if has_changed {
            super::tidy(function, context);
        }
        if fusion::producers_with_consumers(function, context, options.cache, &mut program.choices) {
            super::tidy(function, context);
        }
    }
}

/// Removes the names that keep a loop of one trip in place.
fn drop_needless_labels(block: &mut Block) {
    walk_mut(block, &mut |stmt| {
        if let StmtKind::For(counted @ For { trips: Operand::Int(..=1), .. }) = &mut stmt.kind {
            counted.notes.label.clear();
        }
    });
}

/// What is known around a nest.
struct Outside {
    usage: Usage,
    /// The function's body before any nest changed.
    whole: Block,
    tracer: Tracer,
    /// The counter and the trips of each counted loop around.
    loops: Vec<(Atom, Polynomial)>,
    precision: Precision,
}

impl Outside {
    fn of(function: &Function, precision: Precision) -> Outside {
        let (usage, whole) = (Usage::of(function), function.body.clone());
        Outside { usage, whole, tracer: Tracer::new(precision), loops: Vec::new(), precision }
    }
}

struct Transformer<'f> {
    function: &'f mut Function,
    outside: Outside,
    options: CompileOptions,
    warnings: &'f mut Vec<Warning>,
    choices: &'f mut Vec<Warning>,
}

impl Transformer<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            if stmt.blocks().next().is_none() {
                self.outside.tracer.step(&stmt, self.function);
                block.push(stmt);
                continue;
            }
            let written = written_in(std::slice::from_ref(&stmt));
            place(&mut stmt);
            match self.transformed(&stmt) {
                Some(nest) => block.extend(nest),
                None => {
                    with_stack(|| self.inside(&mut stmt, &written));
                    block.push(stmt);
                }
            }
            self.outside.tracer.forget(&written);
        }
    }

    fn inside(&mut self, stmt: &mut Stmt, written: &FxHashSet<Var>) {
        let (depth, is_branch) = (self.outside.loops.len(), matches!(stmt.kind, StmtKind::If { .. }));
        if !is_branch {
            let counter = self.outside.tracer.enter(stmt, written);
            if let StmtKind::For(counted) = &stmt.kind {
                self.outside.loops.push((counter, self.outside.tracer.of_positive(counted.trips)));
            }
        }
        for inner in stmt.blocks_mut() {
            let written = written_in(inner);
            self.block(inner);
            self.outside.tracer.forget(&written);
        }
        self.outside.loops.truncate(depth);
    }

    fn transformed(&mut self, root: &Stmt) -> Option<Block> {
        let StmtKind::For(counted) = &root.kind else { return None };
        let is_nest = || counted.body.iter().any(|inner| matches!(inner.kind, StmtKind::For(_)));
        let steps = inner_steps_first(root);
        if !counted.notes.steps.is_empty() {
            let nest = self.directed(root, &steps);
            return nest.map_err(|cause| self.warn(root, format!("the directive is not applied: {cause}"))).ok();
        }
        (counted.notes.label.is_empty() && steps.is_empty() && is_nest() && obstacle(counted).is_none())
            .then_some(())?;
        if !self.options.for_host && depth(root) >= 3 {
            let sunk = loads::sunk(root, self.function, &self.outside.usage);
            let parts = parts::Parts::of(&sunk, self.function, &self.outside.usage, false);
            let model = model::Model::of(&parts, self.function, &self.outside, &[])?;
            match loops::products(&model.nest) {
                Products::Ordered(schedule) => {
                    return emit::product(&parts, &model, &schedule, self.function, &self.outside.usage);
                }
                Products::Inside => return None,
                Products::None => {}
            }
        }
        counted.trips.as_int()?;
        self.chosen(root).or_else(|| self.with_sums_in_memory(root))
    }

    fn warn(&mut self, root: &Stmt, message: String) {
        let warning = Warning { origin: root.origin, message };
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn with_sums_in_memory(&mut self, root: &Stmt) -> Option<Block> {
        let changed = sums::in_memory(root, &self.outside.usage)?;
        let mut whole = Function { body: self.outside.whole.clone(), ..self.function.clone() };
        walk_mut(&mut whole.body, &mut |stmt| {
            if stmt == root {
                stmt.clone_from(&changed);
            }
        });
        let usage = std::mem::replace(&mut self.outside.usage, Usage::of(&whole));
        let nest = self.chosen(&changed);
        self.outside.usage = usage;
        nest
    }

    fn chosen(&mut self, root: &Stmt) -> Option<Block> {
        let parts = parts::Parts::of(root, self.function, &self.outside.usage, false);
        let model = model::Model::of(&parts, self.function, &self.outside, &[])?;
        let schedule = loops::wavefront(&model.nest, self.options.wavefront_workers)
            .or_else(|| loops::choose(&model.nest, self.options.cache, !self.options.for_host))?;
        let nest = emit::nest(&parts, &model, &schedule, &[], self.function, &self.outside.usage)?;
        let is_blocked = nest.iter().any(|stmt| depth(stmt) > depth(root));
        let message = format!("its loops are {} for the cache", if is_blocked { "blocked" } else { "reordered" });
        self.choices.extend(nest.iter().map(|stmt| Warning { origin: stmt.origin, message: message.clone() }));
        Some(nest)
    }

    /// The nest after its steps, or why they cannot be taken.
    fn directed(&mut self, root: &Stmt, steps: &[&str]) -> Result<Block, String> {
        if let StmtKind::For(counted) = &root.kind {
            obstacle(counted).map_or(Ok(()), Err)?;
        }
        let parts = parts::Parts::of(root, self.function, &self.outside.usage, true);
        let model = model::Model::of(&parts, self.function, &self.outside, steps).ok_or("the bounds are not affine")?;
        let mut schedule = Schedule::new(&model.nest);
        let has_calls =
            any(std::slice::from_ref(root), &|kind| matches!(kind, StmtKind::Call { .. } | StmtKind::Allocate { .. }));
        for step in steps {
            match schedule.then(step).map_err(|refusal| warnings::cause(root, step, &refusal)) {
                Ok(next) => schedule = next,
                // A later pass sees into calls and temporary arrays, and what it cannot prove is reported then.
                Err(_) if Placing::of(step).is_some_and(|(placing, _)| placing.is_demand() || has_calls) => {}
                Err(cause) if HINTS.iter().any(|hint| step.starts_with(hint)) => {
                    self.warn(root, format!("a step is left out: {cause}"));
                }
                Err(cause) => return Err(cause),
            }
        }
        let nest = emit::nest(&parts, &model, &schedule, steps, self.function, &self.outside.usage);
        Ok(nest.ok_or("its bounds do not fit a word")?)
    }
}

/// Where a directive only says where loops run, notes that on each. They keep their order, and need no affine bounds.
fn place(root: &mut Stmt) {
    let StmtKind::For(counted) = &root.kind else { return };
    if counted.notes.steps.is_empty() {
        return;
    }
    let steps = Vec::from_iter(inner_steps_first(root).into_iter().map(str::to_owned));
    let steps = Vec::from_iter(steps.iter().map(String::as_str));
    if steps.iter().all(|step| Placing::of(step).is_some_and(|(placing, _)| placing.is_demand())) {
        walk_mut(std::slice::from_mut(root), &mut |stmt| {
            if let StmtKind::For(For { notes, .. }) = &mut stmt.kind {
                notes.placing = placing(&steps, |name| name == notes.label).map(|(placing, _)| placing);
                notes.steps.clear();
            }
        });
    }
}

/// What the last of the steps that place a loop asks for, and the name that it uses.
fn placing<'a>(steps: &[&'a str], is_named: impl Fn(&str) -> bool) -> Option<(Placing, &'a str)> {
    let placings = steps.iter().rev().filter_map(|step| Placing::of(step));
    placings.map(|(placing, names)| (placing, names[0])).find(|(_, name)| is_named(name))
}

/// How many counted loops lie directly inside one another.
fn depth(stmt: &Stmt) -> usize {
    let StmtKind::For(counted) = &stmt.kind else { return 0 };
    1 + counted.body.iter().map(|inner| with_stack(|| depth(inner))).max().unwrap_or(0)
}

fn obstacle(counted: &For) -> Option<&'static str> {
    if jumps(&counted.body, &StmtKind::Break) || any(&counted.body, &|it| matches!(it, StmtKind::Return(_))) {
        return Some("the loop may stop early");
    }
    (size(&counted.body) > LARGEST_NEST).then_some("the nest is too large")
}

/// The steps of every directive in the nest.
fn inner_steps_first(root: &Stmt) -> Vec<&str> {
    let mut directives = Vec::new();
    crate::visit::walk(std::slice::from_ref(root), &mut |stmt| {
        if let StmtKind::For(counted) = &stmt.kind {
            directives.push(&counted.notes.steps);
        }
    });
    directives.into_iter().rev().flatten().map(String::as_str).collect()
}
