//! A serial loop whose iterations turn out, when it starts, to touch separate words, and which carries only totals.
//!
//! Where it also reads a running total, as `cumsum` does, each tile first adds up its share. The sums of the earlier
//! shares then pass along the chain, and the loop itself starts from them.

use scode::{Expr, For, Operand, Reduction, Stmt, StmtKind, has_jump};

use super::code::{equal, less, nonzero};
use super::holdings::Routine;
use super::uses::{Use, are_apart, crossings, fetch_loads};
use super::{Chainer, Division, Form, leaders, packing, scalars, shares};
use crate::mcode::{Link, LoopKey, Neighbour};
use crate::select::may_fault;

impl Chainer<'_> {
    pub(super) fn scan(&mut self, nest: &Stmt, counted: &For, division: Division) -> Option<(Form, Vec<Use>)> {
        (counted.may_reorder() && !has_jump(&counted.body)).then_some(())?;
        let (key, trips, reads) = (LoopKey::of(nest), counted.trips, scalars::reads(&counted.body));
        let is_read = |(fold, count): &(Reduction, usize)| reads.get(&fold.var) != Some(count);
        let mut scanned = Vec::from_iter(scalars::folds(&counted.body).into_iter().filter(is_read).map(|it| it.0));
        let mut leaders = leaders::find(&counted.body, &self.code.function);
        if scanned.iter().all(|each| leaders.iter().any(|leader| leader.replaced.contains(&each.var))) {
            scanned.clear();
        } else {
            leaders.clear();
        }
        let carried = scanned.iter().map(|each| each.var).chain(leaders.iter().flat_map(|it| it.replaced.clone()));
        let reductions = self.reductions(counted, &Vec::from_iter(carried))?;
        let totalling = if scanned.is_empty() { Vec::new() } else { totalling(&counted.body, &scanned, &reductions)? };
        self.code.open();
        let packed = packing::stores(&self.code, nest, counted, &scanned);
        let is_packed = |stmt: &Stmt| packed.iter().any(|each| stmt.kind.accessed_object() == Some(each.object));
        let mut uses = self.uses(nest, Some((key, trips)), &|stmt, _| !is_packed(stmt))?;
        let packed: Vec<_> =
            packed.iter().map(|each| Some((each.count, self.packed_use(nest, each)?))).collect::<Option<_>>()?;
        let (code, stored) = (&mut self.code, Vec::from_iter(uses.iter().filter(|each| each.stores)));
        let mut holds = are_apart(code, &uses, |_| true);
        for &own in &stored {
            let is_alone = stored.iter().filter(|other| other.copy.base == own.copy.base).count() == 1;
            (is_alone && !own.is_scattered()).then_some(())?;
            let crossings = crossings(code, own, uses.iter(), trips);
            let crosses = code.or(crossings.reads_previous, crossings.reads_next);
            let is_separate = code.test(less(crosses, crossings.are_short));
            holds = code.and(holds, is_separate);
        }
        let tiles = code.tiles();
        let share = shares::dealt(code, counted, division.manner, stored.first().copied());
        let share = shares::provided(code, holds, share)?;
        fetch_loads(code, &uses, share);
        stored.iter().for_each(|each| each.call(code, Routine::Claim, share));
        let initial = Vec::from_iter(scanned.iter().map(|each| code.copy_of(each.var)));
        code.start_reductions(&[&reductions[..], &scanned].concat());

        let rank = code.rank();
        let earlier = Vec::from_iter(scanned.iter().map(|each| code.copy_of(each.var)));
        if !scanned.is_empty() {
            shares::push(code, nest, key, share, &|_| totalling.clone());
        }
        for (&Reduction { var, operator }, &before) in scanned.iter().zip(&earlier) {
            code.when(nonzero(rank), |code| {
                code.link(Link::Take(Neighbour::Previous), &[], Some(before));
                code.push(StmtKind::Assign(var, Expr::Binary(operator, before.into(), var.into())));
            });
            code.when(less(rank, tiles - 1), |code| code.link(Link::Give(Neighbour::Next), &[var.into()], None));
        }
        let mut totals = Vec::new();
        for (&each, &before) in scanned.iter().zip(&earlier) {
            let (total, identity) =
                (code.builder.variable(code.function.type_of(each.var.into())), code.identity(each));
            code.push(StmtKind::Assign(total, Expr::Select(equal(rank, tiles - 1), each.var.into(), identity)));
            code.finish_reduction(Reduction { var: total, ..each });
            for (_, stored) in packed.iter().filter(|it| it.0 == each.var) {
                packing::claim(code, stored, initial[totals.len()], [before, each.var, total]);
            }
            code.assign(each.var, before);
            totals.push(total);
        }
        shares::push(code, nest, key, share, &|body| body.to_vec());
        if may_fault(counted) {
            code.link(Link::Barrier, &[], None);
        }
        scanned.iter().zip(totals).for_each(|(each, total)| code.assign(each.var, total));
        reductions.iter().for_each(|&each| code.finish_reduction(each));
        leaders.iter().for_each(|each| each.finish(code));
        let then = code.close();
        code.push(StmtKind::If { condition: less(Operand::Int(0), trips), then, otherwise: Vec::new() });
        uses.extend(packed.into_iter().map(|(_, stored)| stored));
        Some((if scanned.is_empty() { Form::Independent } else { Form::Scan }, uses))
    }
}

/// The part of `body` that folds into `scanned`. `None` if that depends on one of them, on a store or on a check.
fn totalling(body: &[Stmt], scanned: &[Reduction], reductions: &[Reduction]) -> Option<Vec<Stmt>> {
    let is_store = |kind: &StmtKind| matches!(kind, StmtKind::Store(..));
    let stored = crate::distribute::stored_in(body);
    let from_first_store =
        body.iter().position(|stmt| scode::any(std::slice::from_ref(stmt), &is_store)).unwrap_or(body.len());
    let reloads =
        |kind: &StmtKind| matches!(kind, StmtKind::Assign(_, Expr::Load(from)) if stored.contains(&from.object));
    let dependent = scalars::dependent(body, scanned)?;
    let is_dependent = |stmt: &Stmt| {
        let mut reads = false;
        stmt.each_read(&mut |var| reads |= dependent.contains(&var));
        reads
    };
    // A check that is left out may guard only what is left out too. One that is kept could fault out of order.
    let mut has_check = false;
    scode::walk(body, &mut |stmt| has_check |= matches!(stmt.kind, StmtKind::Check { .. }) && !is_dependent(stmt));
    (!has_check && !scode::any(&body[from_first_store..], &reloads)).then_some(())?;
    let folds = |stmt: &Stmt, all: &[Reduction]| matches!(stmt.kind, StmtKind::Assign(var, _) if all.iter().any(|it| it.var == var));
    Some(shares::without(body, &|stmt| {
        is_store(&stmt.kind) || folds(stmt, reductions) || is_dependent(stmt) && !folds(stmt, scanned)
    }))
}
