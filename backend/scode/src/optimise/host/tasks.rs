//! Marks the parallel loops for threads, whose iterations may also make temporary arrays and call functions.
//!
//! An object that only a loop's body mentions has its blocks made and freed within one iteration: a block that outlived
//! one would need a pointer that is carried, which keeps the loop serial.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::*;
use crate::optimise::usage::named_objects;
use crate::optimise::{parallel, with_stack};
use crate::visit::{any, walk};

pub(super) fn mark(program: &mut Program) {
    let effectful = effectful_functions(program);
    for function in &mut program.functions {
        let mut everywhere = mentions(&function.body);
        program.tables.iter().for_each(|table| *everywhere.entry(table.object).or_default() += 1);
        parallel::mark_where(function, program.precision, &|counted| {
            if counted.may_reorder() {
                return Some(Vec::new());
            } else if !counted.runs_to_its_end() || has_effect(&counted.body, false, &effectful) {
                return None;
            }
            let inside = mentions(&counted.body);
            let own: Vec<ObjectId> = inside.keys().copied().filter(|it| inside[it] == everywhere[it]).collect();
            (!hides_a_dependence(&counted.body, &own)).then_some(own)
        });
    }
}

/// Raising an error is none, nor is pushing its operands: each thread has its own, and the first error in program order
/// is the one reported.
fn has_effect(block: &[Stmt], will_raise: bool, effectful: &FxHashSet<FunctionId>) -> bool {
    let will_raise =
        will_raise || block.iter().any(|it| matches!(it.kind, StmtKind::Service { service: Service::Raise, .. }));
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::Service { service, .. } if service.pushes_value() => !will_raise,
        StmtKind::Service { service, .. } => !matches!(service, Service::Raise | Service::Retain),
        StmtKind::Call { function, .. } => effectful.contains(function),
        _ => stmt.blocks().any(|inner| with_stack(|| has_effect(inner, will_raise, effectful))),
    })
}

fn effectful_functions(program: &Program) -> FxHashSet<FunctionId> {
    let mut effectful = FxHashSet::default();
    loop {
        let ids = (0..program.functions.len() as u32).map(FunctionId);
        let found: FxHashSet<FunctionId> =
            ids.filter(|&id| has_effect(&program.function(id).body, false, &effectful)).collect();
        if found.len() == effectful.len() {
            return found;
        }
        effectful = found;
    }
}

fn mentions(block: &[Stmt]) -> FxHashMap<ObjectId, usize> {
    let mut counts = FxHashMap::default();
    walk(block, &mut |stmt| {
        named_objects(stmt).into_iter().for_each(|object| *counts.entry(object).or_default() += 1);
    });
    counts
}

/// Whether a block that the iterations share is freed, or is both stored to and read under another object, as by a callee.
fn hides_a_dependence(body: &[Stmt], own: &[ObjectId]) -> bool {
    let is_stored =
        |object: ObjectId| any(body, &|kind| matches!(kind, StmtKind::Store(address, _) if address.object == object));
    any(body, &|kind| match *kind {
        StmtKind::Free { object, .. } | StmtKind::Allocate { object, .. } => !own.contains(&object),
        StmtKind::Transfer { from, .. } => !own.contains(&from) && is_stored(from),
        _ => false,
    })
}
