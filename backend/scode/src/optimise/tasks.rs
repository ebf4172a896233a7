//! Finds the loops whose iterations could run apart though they make temporary arrays and call functions.
//!
//! An object that only a loop's body mentions has its blocks made and freed within one iteration: a block that outlived
//! one would need a pointer that is carried, which keeps the loop serial.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::*;
use crate::optimise::usage::named_objects;
use crate::optimise::with_stack;
use crate::visit::{any, walk, walk_mut};

pub(super) fn note_own_objects(program: &mut Program) {
    let effectful = effectful_functions(program);
    for function in &mut program.functions {
        let mut everywhere = mentions(&function.body);
        program.tables.iter().for_each(|table| *everywhere.entry(table.object).or_default() += 1);
        walk_mut(&mut function.body, &mut |stmt| {
            let StmtKind::For(counted) = &mut stmt.kind else { return };
            if !counted.may_reorder() && counted.runs_to_its_end() && !has_effect(&counted.body, false, &effectful) {
                let inside = mentions(&counted.body);
                let own: Vec<ObjectId> = inside.keys().copied().filter(|it| inside[it] == everywhere[it]).collect();
                counted.notes.own = (!hides_a_dependence(&counted.body, &own)).then_some(own);
            }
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
        StmtKind::Service { service, .. } => {
            !matches!(service, Service::Raise | Service::Retain | Service::CountResize)
        }
        StmtKind::Call { function, .. } => effectful.contains(function),
        _ => stmt.blocks().any(|inner| with_stack(|| has_effect(inner, will_raise, effectful))),
    })
}

fn effectful_functions(program: &Program) -> FxHashSet<FunctionId> {
    let mut effectful = FxHashSet::default();
    let lasting = FxHashSet::from_iter(program.tables.iter().map(|table| table.object));
    let stores_to_table = |kind: &StmtKind| matches!(kind, StmtKind::Store(to, _) if lasting.contains(&to.object));
    loop {
        let ids = (0..program.functions.len() as u32).map(FunctionId);
        let acts = |body: &[Stmt]| has_effect(body, false, &effectful) || any(body, &stores_to_table);
        let found: FxHashSet<FunctionId> = ids.filter(|&id| acts(&program.function(id).body)).collect();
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
