//! Marks each counted loop whose iterations are independent, apart from private variables and reductions.

use std::collections::BTreeMap;

use super::dependence::are_independent;
use super::usage::{Usage, each_mention};
use crate::budgets::LONGEST_FOLD;
use crate::model::*;
use crate::trace::{Trace, Tracer};
use crate::visit::{walk, walk_mut, written_in};

pub(super) fn mark(program: &mut Program) {
    for function in &mut program.functions {
        let (usage, trace) =
            (Usage::of(function), Tracer::new(program.precision).trace(&function.body, &mut &*function));
        let mut marks = Vec::new();
        for (position, scope) in trace.scopes.iter().enumerate() {
            let StmtKind::For(counted) = &scope.stmt.kind else { continue };
            let own = counted.notes.own.clone().or(counted.may_reorder().then(Vec::new));
            let Some((own, reductions)) = own.and_then(|own| Some((own, reductions(&counted.body, &usage)?))) else {
                marks.push((None, None));
                continue;
            };
            let is_independent = counted.notes.is_independent || are_independent(&trace, position, &own);
            marks.push(if program.for_host || is_independent && own.is_empty() && counted.may_reorder() {
                (is_independent.then_some(Parallel { reductions }), None)
            } else {
                let folded =
                    if is_independent { Some(Vec::new()) } else { folded(function, counted, &trace, position, &own) };
                let private = (0..).map(TableId).zip(&program.tables).filter(|(_, it)| own.contains(&it.object));
                (None, folded.map(|folded| Tasks { private: private.map(|(id, _)| id).collect(), folded }))
            });
        }
        let mut marks = marks.into_iter();
        walk_mut(&mut function.body, &mut |stmt| {
            if let StmtKind::For(counted) = &mut stmt.kind {
                let (parallel, tasks) = marks.next().unwrap_or_default();
                (counted.parallel, counted.notes) = (parallel, Notes { tasks, ..counted.notes.placed() });
            }
        });
    }
}

/// The arrays that iterations share only by folding into them, if they share nothing else.
fn folded(function: &Function, counted: &For, trace: &Trace, scope: usize, own: &[ObjectId]) -> Option<Vec<Folded>> {
    let mut all = array_folds(function, &counted.body);
    let is_enough = |folds: &[Folded]| {
        are_independent(trace, scope, &Vec::from_iter(folds.iter().map(|it| it.object).chain(own.iter().copied())))
    };
    (!all.is_empty() && is_enough(&all)).then_some(())?;
    for position in (0..all.len()).rev() {
        let fewer = [&all[..position], &all[position + 1..]].concat();
        if !fewer.is_empty() && is_enough(&fewer) {
            all = fewer;
        }
    }
    Some(all)
}

/// The objects that `body` accesses only to load a word, fold a value into it, and store it back.
fn array_folds(function: &Function, body: &Block) -> Vec<Folded> {
    let (mut reads, mut accesses) = (BTreeMap::<Var, usize>::new(), BTreeMap::<ObjectId, usize>::new());
    let mut blocks = vec![body];
    walk(body, &mut |stmt| {
        stmt.each_read(&mut |var| *reads.entry(var).or_default() += 1);
        stmt.kind.accessed_object().into_iter().for_each(|object| *accesses.entry(object).or_default() += 1);
        blocks.extend(stmt.blocks());
    });
    let mut folds = Vec::new();
    for (block, position) in blocks.into_iter().flat_map(|block| (0..block.len()).map(move |at| (block, at))) {
        let StmtKind::Store(address, Operand::Var(total)) = block[position].kind else { continue };
        let earlier = &block[position.saturating_sub(LONGEST_FOLD)..position];
        let Some(load) = earlier.iter().rposition(|stmt| stmt.kind.accessed() == Some(&address)) else { continue };
        let StmtKind::Assign(old, _) = earlier[load].kind else { continue };
        let operator = earlier[load..].iter().find_map(|stmt| match stmt.kind {
            StmtKind::Assign(target, expr) if target == total => expr.folding(old),
            _ => None,
        });
        let is_plain = reads.get(&old) == Some(&1) && reads.get(&total) == Some(&1) && old != total;
        let operator = operator.filter(|_| is_plain && !address.depends_on(&written_in(&earlier[load..])));
        folds.extend(operator.map(|operator| Folded {
            object: address.object,
            operator,
            ty: function.type_of(old.into()),
        }));
    }
    let mut whole = folds.clone();
    whole.sort_by_key(|fold| fold.object);
    whole.dedup();
    whole.retain(|own| 2 * folds.iter().filter(|&other| other == own).count() == accesses[&own.object]);
    whole
}

/// `None` if a variable carries a value between iterations other than as a reduction.
fn reductions(body: &Block, usage: &Usage) -> Option<Vec<Reduction>> {
    let (private, written) = (usage.private_to(body), written_in(body));
    let mut operators = BTreeMap::new();
    let mut is_regular = true;
    walk(body, &mut |stmt| {
        let mut shared = Vec::new();
        each_mention(stmt, &mut |var| {
            shared.extend(Some(var).filter(|var| written.contains(var) && !private.contains(var)))
        });
        match (&shared[..], stmt.folding()) {
            ([], _) => {}
            (&[read, target], Some(operator)) if read == target => {
                let known = operators.entry(target).or_insert(operator);
                is_regular &= known.unchecked() == operator.unchecked();
                if operator.is_checked() {
                    *known = operator;
                }
            }
            _ => is_regular = false,
        }
    });
    is_regular.then(|| operators.into_iter().map(|(var, operator)| Reduction { var, operator }).collect())
}
