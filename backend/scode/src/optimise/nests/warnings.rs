//! Says why a directive is not followed.

use loops::Refusal;

use crate::model::*;
use crate::visit::{any, walk};

pub(super) fn cause(root: &Stmt, step: &str, refusal: &Refusal) -> String {
    let holds = |test: fn(&StmtKind) -> bool| any(std::slice::from_ref(root), &test);
    match refusal {
        Refusal::TooComplex => format!("`{step}` makes the bounds too complex"),
        _ if holds(|kind| matches!(kind, StmtKind::Service { service: Service::CountResize, .. })) => {
            format!(
                "`{step}` is not proved safe, as a store may grow its array; give the array its size before the loop"
            )
        }
        Refusal::Breaks(_) if holds(|kind| matches!(kind, StmtKind::Call { .. })) => {
            format!("`{step}` is not proved safe, as the nest has a call that is not inlined")
        }
        Refusal::Breaks(_) => format!("`{step}` is not proved safe for the compiled code"),
        Refusal::NoSuchLoop(name) => format!("`{step}` finds no loop `{name}` with affine bounds in the compiled code"),
        Refusal::Malformed(cause) => format!("cannot `{step}`: {cause}"),
    }
}

/// The nests whose directives ask for a parallel loop.
pub(in crate::optimise) fn parallelized(program: &Program) -> Vec<Origin> {
    let mut origins = Vec::new();
    each_loop(program, |origin, counted| {
        origins.extend(counted.notes.steps.iter().any(|step| step.starts_with("parallelize")).then_some(origin));
    });
    origins.sort();
    origins.dedup();
    origins
}

/// Warns of each of those nests that has ended up with loops, of which none is parallel.
pub(in crate::optimise) fn warn_of_serial(program: &mut Program, parallelized: &[Origin]) {
    for &nest in parallelized {
        let mut are_parallel = Vec::new();
        each_loop(program, |origin, counted| {
            are_parallel.extend((origin == nest).then(|| counted.parallel.is_some() || counted.notes.tasks.is_some()))
        });
        let is_serial = !are_parallel.is_empty() && !are_parallel.contains(&true);
        if is_serial && program.warnings.iter().all(|warning| warning.origin != nest) {
            let message = "`parallelize` has no effect: the iterations share an array, leave a last value, or make a call that has an effect";
            program.warnings.push(Warning { origin: nest, message: message.to_owned() });
        }
    }
}

fn each_loop(program: &Program, mut visit: impl FnMut(Origin, &For)) {
    for function in &program.functions {
        walk(&function.body, &mut |stmt| {
            if let StmtKind::For(counted) = &stmt.kind {
                visit(stmt.origin, counted);
            }
        });
    }
}
