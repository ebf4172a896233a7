//! A search for the greatest or the least value that also notes where it is: `if x > best, best = x; at = i; end`.
//!
//! Each tile searches its share from the values before the loop. The first tile that has the best of all gives them its own.

use std::ops::Range;

use rustc_hash::FxHashMap;
use scode::{Binary, Condition, Expr, Function, Operand, Reduction, Stmt, StmtKind, Type, Var, walk, written_in};

use super::code::{Code, equal};
use super::scalars::{inputs, reads};

pub struct Leader {
    best: Reduction,
    /// All that is replaced when a better value is met.
    pub replaced: Vec<Var>,
}

/// The searches in the body of a loop. Nothing else in it depends on what they have found so far.
pub fn find(body: &[Stmt], function: &Function) -> Vec<Leader> {
    let (mut blocks, mut writes) = (vec![body], FxHashMap::<Var, usize>::default());
    walk(body, &mut |stmt| {
        blocks.extend(stmt.blocks().map(Vec::as_slice));
        stmt.each_written(&mut |var| *writes.entry(var).or_default() += 1);
    });
    let (all_reads, carried) = (reads(body), inputs(body));
    let is_closed = |(leader, part): &(Leader, Vec<Stmt>)| {
        let (own_reads, mut own_writes) = (reads(part), FxHashMap::<Var, usize>::default());
        walk(part, &mut |stmt| stmt.each_written(&mut |var| *own_writes.entry(var).or_default() += 1));
        carried.contains(&leader.best.var)
            && own_writes.iter().all(|(var, count)| writes[var] == *count && own_reads.get(var) == all_reads.get(var))
    };
    let searches =
        blocks.into_iter().flat_map(|block| (0..block.len()).filter_map(move |at| search_at(block, at, function)));
    searches.filter(is_closed).map(|(leader, _)| leader).collect()
}

/// The search whose best value is replaced at this position, and its statements.
fn search_at(block: &[Stmt], position: usize, function: &Function) -> Option<(Leader, Vec<Stmt>)> {
    let replacement = |stmt: &Stmt| match stmt.kind {
        StmtKind::Assign(var, Expr::Select(condition, new, old)) if old == var.into() => Some((condition, var, new)),
        _ => None,
    };
    let (condition, updates, choices) = match &block[position].kind {
        StmtKind::If { condition, then, otherwise } if otherwise.is_empty() => {
            let (written, read) = (written_in(then), inputs(then));
            let is_plain = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Assign(_, expr) if !is_checked(expr));
            (then.iter().all(is_plain) && written.is_disjoint(&read)).then_some(())?;
            let copy = |stmt: &Stmt| match stmt.kind {
                StmtKind::Assign(var, Expr::Copy(new)) => Some((var, new)),
                _ => None,
            };
            let is_single = |(var, _): &(Var, Operand)| {
                then.iter().filter(|it| matches!(it.kind, StmtKind::Assign(own, _) if own == *var)).count() == 1
            };
            (*condition, position..position + 1, Vec::from_iter(then.iter().filter_map(copy).filter(is_single)))
        }
        _ => {
            let (condition, ..) = replacement(&block[position])?;
            let is_alike = |stmt: &Stmt| replacement(stmt).is_some_and(|it| it.0 == condition);
            block[..position].last().is_none_or(|last| !is_alike(last)).then_some(())?;
            let updates = position..position + block[position..].iter().take_while(|it| is_alike(it)).count();
            let choices = Vec::from_iter(block[updates.clone()].iter().filter_map(replacement).map(|it| (it.1, it.2)));
            let is_replaced = |operand: Operand| choices.iter().any(|it| operand == it.0.into());
            let sees_update =
                choices[..choices.len() - 1].iter().any(|it| [condition.left, condition.right].contains(&it.0.into()));
            (!sees_update && !choices.iter().any(|it| is_replaced(it.1))).then_some(())?;
            (condition, updates, choices)
        }
    };
    let (updates, choices, folding) = match extreme_after(block, &updates, function) {
        Some((start, fold, new)) => (start..updates.end + 1, vec![(fold.var, new)], Some(fold.operator)),
        None => (updates, choices, None),
    };
    let mut replaced = Vec::from_iter(written_in(&block[updates.clone()]));
    replaced.sort_unstable();
    choices.into_iter().find_map(|(var, new)| {
        let mut test = Test { before: &block[..position], new, best: var.into(), values: [0.0; 2], used: Vec::new() };
        let mut holds = |new, best| {
            test.values = [new, best];
            test.holds(condition, position)
        };
        let (above, below) = (holds(1.0, 0.0)?, holds(0.0, 1.0)?);
        (above != below && !holds(0.0, 0.0)? && !holds(f64::NAN, 0.0)? && !holds(f64::NAN, f64::NAN)?).then_some(())?;
        test.used.sort_unstable();
        test.used.dedup();
        let first = test.used.first().copied().unwrap_or(position).min(updates.start);
        new.as_var().is_some_and(|new| !written_in(&block[first..updates.end]).contains(&new)).then_some(())?;
        let part = test.used.iter().copied().chain(updates.clone()).map(|at| block[at].clone()).collect();
        let best = Reduction { var, operator: if above { Binary::Max } else { Binary::Min } };
        folding.is_none_or(|it| it == best.operator).then(|| (Leader { best, replaced: replaced.clone() }, part))
    })
}

/// Where an integer's replacement has become a `min` or a `max` after the others: where it starts, the fold and the new value.
fn extreme_after(block: &[Stmt], others: &Range<usize>, function: &Function) -> Option<(usize, Reduction, Operand)> {
    let StmtKind::Assign(var, last) = block.get(others.end)?.kind else { return None };
    let (start, expr) = match (last, block[..others.start].last().map(|it| &it.kind)) {
        (Expr::Copy(kept), Some(&StmtKind::Assign(own, expr))) if kept == own.into() => (others.start - 1, expr),
        _ => (others.start, last),
    };
    let Expr::Binary(operator @ (Binary::Min | Binary::Max), one, other) = expr else { return None };
    let new = [(one, other), (other, one)].into_iter().find(|pair| pair.0 == var.into())?.1;
    let is_apart = !written_in(&block[others.clone()]).contains(&var);
    (is_apart && function.type_of(new) == Type::Int).then_some((start, Reduction { var, operator }, new))
}

fn is_checked(expr: Expr) -> bool {
    matches!(expr, Expr::Binary(operator, ..) if operator.is_checked())
}

/// Tries a condition that may depend only on how the new value compares with the best.
struct Test<'a> {
    before: &'a [Stmt],
    new: Operand,
    best: Operand,
    values: [f64; 2],
    /// The positions of the statements that compute it.
    used: Vec<usize>,
}

impl Test<'_> {
    fn holds(&mut self, Condition { compare, left, right }: Condition, at: usize) -> Option<bool> {
        let compared = |operand| [self.new, self.best].iter().position(|it| *it == operand).map(|it| self.values[it]);
        let (left, right) = match (compared(left), compared(right)) {
            (Some(left), Some(right)) if compare != scode::Compare::Below => {
                (Operand::Float(left), Operand::Float(right))
            }
            (None, None) => (self.flag(left, at)?.into(), self.flag(right, at)?.into()),
            _ => return None,
        };
        Condition { compare, left, right }.constant()
    }

    fn flag(&mut self, operand: Operand, at: usize) -> Option<i64> {
        let Operand::Var(var) = operand else { return operand.as_int() };
        let at = self.before[..at].iter().rposition(|it| matches!(it.kind, StmtKind::Assign(own, _) if own == var))?;
        (self.used.len() < crate::budgets::LONGEST_TEST).then(|| self.used.push(at))?;
        match self.before[at].kind {
            StmtKind::Assign(_, Expr::Test(condition)) => self.holds(condition, at).map(i64::from),
            StmtKind::Assign(_, Expr::Binary(Binary::And, one, other)) => {
                Some(self.flag(one, at)? & self.flag(other, at)?)
            }
            StmtKind::Assign(_, Expr::Binary(Binary::Or, one, other)) => {
                Some(self.flag(one, at)? | self.flag(other, at)?)
            }
            _ => None,
        }
    }
}

impl Leader {
    /// Gives every tile what the whole loop would have found.
    pub fn finish(&self, code: &mut Code) {
        let (best, winner, rank) = (code.copy_of(self.best.var), code.variable(Type::Int), code.rank());
        code.finish_reduction(Reduction { var: best, ..self.best });
        // If the best is NaN, no tile has replaced anything, and the last will do.
        let last = code.tiles() - 1;
        code.push(StmtKind::Assign(winner, Expr::Select(equal(best, self.best.var), rank, last.into())));
        code.finish_reduction(Reduction { var: winner, operator: Binary::Min });
        self.replaced.iter().for_each(|&var| code.take_from_one(equal(rank, winner), var));
    }
}
