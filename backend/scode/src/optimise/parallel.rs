//! Marks each counted loop whose iterations are independent, apart from private variables and reductions.

use std::collections::BTreeMap;

use super::Context;
use super::dependence::are_independent;
use super::usage::{Usage, each_mention};
use crate::model::*;
use crate::trace::Tracer;
use crate::visit::{walk, walk_mut, written_in};

pub(super) fn mark(function: &mut Function, context: Context) {
    mark_where(function, context.precision, &|counted| counted.may_reorder().then(Vec::new));
}

/// For a loop whose kinds of statement allow it to be parallel, gives the objects of which each iteration has its own.
type Admission<'a> = &'a dyn Fn(&For) -> Option<Vec<ObjectId>>;

pub(super) fn mark_where(function: &mut Function, precision: Precision, admit: Admission) {
    let (usage, trace) = (Usage::of(function), Tracer::new(precision).trace(&function.body, &mut &*function));
    let mut marks = Vec::new();
    for (position, scope) in trace.scopes.iter().enumerate() {
        let StmtKind::For(counted) = &scope.stmt.kind else { continue };
        marks.push(admit(counted).and_then(|own| {
            let reductions = reductions(&counted.body, &usage)?;
            (counted.notes.is_independent || are_independent(&trace, position, &own)).then_some(Parallel { reductions })
        }));
    }
    let mut marks = marks.into_iter();
    walk_mut(&mut function.body, &mut |stmt| {
        if let StmtKind::For(counted) = &mut stmt.kind {
            (counted.parallel, counted.notes) = (marks.next().flatten(), Notes::default());
        }
    });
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
        match (&shared[..], folding(stmt)) {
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

/// The operator with which the statement folds a value into its target.
pub(super) fn folding(stmt: &Stmt) -> Option<Binary> {
    use Binary::*;
    let StmtKind::Assign(target, Expr::Binary(operator, left, right)) = stmt.kind else { return None };
    match operator {
        Sub if left == target.into() => Some(Add),
        CheckedSub if left == target.into() => Some(CheckedAdd),
        Add | CheckedAdd | Mul | CheckedMul | Min | Max | And | Or if [left, right].contains(&target.into()) => {
            Some(operator)
        }
        _ => None,
    }
}
