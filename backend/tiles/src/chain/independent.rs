//! A nest whose iterations share nothing but reductions, into scalars or into arrays.

use scode::{Address, Expr, Folded, For, Operand, Stmt, StmtKind, Tasks, walk};

use super::code::{Code, at_most, equal, less, nonzero};
use super::holdings::{Field, Reach, Routine, Share};
use super::pointers::{Root, Roots};
use super::uses::{Use, are_apart, fetch_loads, statements_of};
use super::{Chainer, Division, Form, Manner, delivery, interchange, shares};
use crate::distribute::stored_in;
use crate::flow::mark_reachable;
use crate::mcode::{Link, LoopKey, Neighbour};
use crate::select::{Footprint, identity, may_fault};

type Block = (Option<scode::ObjectId>, Option<Root>);

impl Chainer<'_> {
    pub(super) fn independent(&mut self, nest: &Stmt, counted: &For, division: Division) -> Option<(Form, Vec<Use>)> {
        let (divided, tasks) = (division.divided, counted.notes.tasks.clone().unwrap_or_default());
        let inner = inner_loops(nest).into_iter().find(|&stmt| LoopKey::of(stmt) == divided).unwrap_or(nest);
        if let Some(turned @ Stmt { kind: StmtKind::For(outer), .. }) = &interchange::turned(nest, counted, inner) {
            return self.independent(turned, outer, Division { divided: LoopKey::of(turned), ..division });
        }
        let (StmtKind::For(cut), within) = (&inner.kind, statements_of([inner])) else { return None };
        let (trips, delivers) = (cut.trips, division.manner == Manner::Delivered);
        let reductions =
            if counted.parallel.is_some() { counted.reductions().to_vec() } else { self.reductions(counted, &[])? };
        self.code.open();
        let counts = (division.manner == Manner::Weighted).then(|| Footprint::inner_counts(&mut self.code, nest));
        let counts = counts.map_or(Some(None), |counts| counts.map(Some))?;
        let blocks: Vec<_> = tasks.folded.iter().map(|&it| self.folded_block(nest, it)).collect::<Option<_>>()?;
        let is_folded = |stmt: &Stmt, root| blocks.iter().any(|&it| (stmt.kind.accessed_object(), root) == it);
        let is_common_store =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Store(..)) && !within.contains(&LoopKey::of(stmt));
        let wanted = |stmt: &Stmt, root| is_shared(root, &tasks) && !is_folded(stmt, root) && !is_common_store(stmt);
        let mut uses = self.uses(nest, Some((divided, trips)), &wanted)?;
        uses.extend(self.callees_uses(nest, &tasks)?);
        let folded: Vec<_> = tasks
            .folded
            .iter()
            .zip(&blocks)
            .map(|(&it, &block)| Some((it, self.folded_use(nest, block)?)))
            .collect::<Option<_>>()?;
        let can_repeat = reductions.is_empty() && tasks == Tasks::default() && can_repeat(nest, counted, inner);
        let are_within = match (delivers, can_repeat) {
            (true, _) => delivery::are_disjoint(&mut self.code, &uses, trips)?,
            (_, true) => 1.into(),
            _ => drop_inner_stores(&mut self.code, &mut uses, trips),
        };
        let parts = if delivers { vec![Vec::new()] } else { parts(&uses)? };
        let are_apart =
            are_apart(&mut self.code, &Vec::from_iter(uses.iter().filter(|it| it.stores).cloned()), |_| true);
        let are_apart = self.code.and(are_apart, are_within);

        let mut shares = Vec::new();
        for part in &parts {
            let moves = |each: &&Use| each.reach.stride != 0.into();
            let guide = part.first().copied().or(uses.iter().find(moves));
            let share = match counts {
                Some(counts) => shares::weighted(&mut self.code, trips, counts),
                None => shares::dealt(&mut self.code, cut, division.manner, guide),
            };
            let share = *shares.push_mut(shares::provided(&mut self.code, are_apart, share)?);
            fetch_loads(&mut self.code, &uses, share);
        }
        let (delivered, whole_share) = (Vec::from_iter(uses.iter().filter(|each| each.stores && delivers)), shares[0]);
        delivered.iter().for_each(|each| delivery::prepare(&mut self.code, each, cut, whole_share));
        folded.iter().for_each(|(fold, all)| start_fold(&mut self.code, *fold, all));
        self.code.start_reductions(&reductions);
        for (part, share) in parts.iter().zip(shares) {
            part.iter().for_each(|each| each.call(&mut self.code, Routine::Claim, share));
            let is_elsewhere = |stmt: &Stmt| {
                let has = |each: &Use| each.stores && each.statements.contains(&LoopKey::of(stmt));
                parts.len() > 1 && uses.iter().any(has) && !part.iter().copied().any(has)
            };
            shares::push(&mut self.code, nest, divided, share, &|body| shares::without(body, &is_elsewhere));
        }
        // A tile that has faulted never joins this barrier, so the first tile goes no further.
        if may_fault(counted) || !counted.may_reorder() {
            self.code.link(Link::Barrier, &[], None);
        }
        for each in delivered {
            each.call(&mut self.code, Routine::Deliver, whole_share);
        }
        reductions.iter().for_each(|&reduction| self.code.finish_reduction(reduction));
        folded.iter().for_each(|(fold, all)| finish_fold(&mut self.code, *fold, all));
        let then = self.code.close();
        self.push_unless_empty(nest, trips, then, !std::ptr::eq(inner, nest))?;
        let form = if folded.is_empty() { Form::Independent } else { Form::Folding };
        uses.extend(folded.into_iter().map(|(_, all)| Use { stores: true, ..all }));
        Some((form, uses))
    }

    /// Runs `divided` if the count is positive. Otherwise only what is around an inner loop is left to do.
    pub(super) fn push_unless_empty(
        &mut self,
        nest: &Stmt,
        trips: Operand,
        divided: Vec<Stmt>,
        is_inner: bool,
    ) -> Option<()> {
        let has_rest = is_inner && !matches!(trips, Operand::Int(1..));
        let otherwise = if has_rest { self.on_every_tile(nest)? } else { Vec::new() };
        self.code.push(StmtKind::If { condition: less(0, trips), then: divided, otherwise });
        Some(())
    }

    /// A callee may read any word of a block that it is given, or of a table that it names.
    fn callees_uses(&mut self, nest: &Stmt, tasks: &Tasks) -> Option<Vec<Use>> {
        let (mut operands, mut called) = (Vec::new(), Vec::new());
        walk(std::slice::from_ref(nest), &mut |stmt| {
            if let StmtKind::Call { function, arguments, .. } = &stmt.kind {
                operands.extend(arguments);
                called.push(function.index());
            }
        });
        if called.is_empty() {
            return Some(Vec::new());
        }
        let mut is_reached = vec![false; self.source.functions.len()];
        mark_reachable(&mut is_reached, called, &self.source.callees());
        for (callee, _) in self.source.functions.iter().zip(is_reached).filter(|it| it.1) {
            walk(&callee.body, &mut |stmt| {
                stmt.each_operand(&mut |&operand| {
                    operands.extend(matches!(operand, Operand::Table(_)).then_some(operand))
                })
            });
        }
        let (roots, mut uses) = (Roots::new(self.pointers, self.number, nest), Vec::<Use>::new());
        for operand in operands {
            let pointer = self.pointers.pointer(self.number, operand).filter(|it| self.distributed[it.object.index()]);
            let Some(pointer) = pointer else { continue };
            if let root @ Root::Before(before) = roots.of(operand)?
                && is_shared(Some(root), tasks)
            {
                let whole = self.whole_block(pointer.object, before);
                uses.extend(uses.iter().all(|known| known.copy.base != whole.copy.base).then_some(whole));
            }
        }
        Some(uses)
    }

    /// The one block that the nest folds into. It may load from another of the same object.
    fn folded_block(&self, nest: &Stmt, fold: Folded) -> Option<Block> {
        let (roots, mut stored) = (Roots::new(self.pointers, self.number, nest), Vec::new());
        walk(std::slice::from_ref(nest), &mut |stmt| match &stmt.kind {
            StmtKind::Store(to, _) if to.object == fold.object => stored.push(roots.of(to.base)),
            _ => {}
        });
        stored.dedup();
        if let [root @ Some(_)] = stored[..] { Some((Some(fold.object), root)) } else { None }
    }

    /// All that the nest may fold into.
    fn folded_use(&mut self, nest: &Stmt, block: Block) -> Option<Use> {
        let mut uses = self.uses(nest, None, &|stmt, root| (stmt.kind.accessed_object(), root) == block)?;
        let first = uses.pop()?;
        Some(if uses.is_empty() { first } else { self.whole_block(first.object, first.copy.base) })
    }
}

fn is_shared(root: Option<Root>, tasks: &Tasks) -> bool {
    match root {
        Some(Root::Before(Operand::Table(table))) => !tasks.private.contains(&table),
        other => other != Some(Root::Made),
    }
}

/// The loops inside a parallel nest that can be divided while every tile runs all else in it.
pub(super) fn inner_loops(nest: &Stmt) -> Vec<&Stmt> {
    let StmtKind::For(outer @ For { parallel: Some(promise), .. }) = &nest.kind else { return Vec::new() };
    let (written, mut loops, mut around) = (scode::written_in(std::slice::from_ref(nest)), Vec::new(), outer);
    while let Some(position) = around.body.iter().rposition(|stmt| matches!(stmt.kind, StmtKind::For(_))) {
        let (before, [stmt, after @ ..]) = around.body.split_at(position) else { break };
        let StmtKind::For(inner @ For { parallel: Some(inner_promise), .. }) = &stmt.kind else { break };
        let (stored, rest) = (stored_in(&inner.body), [before, after].concat());
        let is_folded_outside = promise.reductions.iter().any(|it| scode::written_in(&rest).contains(&it.var));
        let is_reloaded = scode::any(after, &|kind| kind.accessed_object().is_some_and(|it| stored.contains(&it)));
        let has_fixed_count = inner.trips.as_var().is_none_or(|trips| !written.contains(&trips));
        if !has_fixed_count || inner_promise != promise || is_folded_outside || is_reloaded {
            break;
        }
        // Only the outer loop's shares lie in program order, which decides whose fault comes first. All overflows read alike.
        loops.extend((!may_fault(inner) || !has_check(&outer.body)).then_some(stmt));
        around = inner;
    }
    loops
}

pub(super) fn has_check(block: &[Stmt]) -> bool {
    scode::any(block, &|kind| matches!(kind, StmtKind::Check { .. }))
}

/// Whether the nest can run once for each of its stores.
fn can_repeat(nest: &Stmt, counted: &For, divided: &Stmt) -> bool {
    let (nest, stored) = (std::slice::from_ref(nest), stored_in(&counted.body));
    let reloads =
        |kind: &StmtKind| matches!(kind, StmtKind::Assign(_, Expr::Load(from)) if stored.contains(&from.object));
    std::ptr::eq(divided, &nest[0]) && !may_fault(counted) && !scode::any(nest, &reloads)
}

/// Leaves one store to each block, the likeliest to cover the others. The result is 1 if it does, in every iteration.
/// Where it does not, it stands for the whole block.
fn drop_inner_stores(code: &mut Code, uses: &mut Vec<Use>, trips: Operand) -> Operand {
    let (mut holds, mut kept) = (Operand::Int(1), Vec::<Use>::new());
    uses.sort_by_key(|each| std::cmp::Reverse(each.reach.length.as_int().unwrap_or(i64::MAX)));
    for own in uses.drain(..) {
        let Some(cover) = kept.iter_mut().find(|it| own.stores && it.stores && it.copy.base == own.copy.base) else {
            kept.push(own);
            continue;
        };
        let (gap, drift) =
            (code.sub(own.reach.start, cover.reach.start), code.sub(own.reach.stride, cover.reach.stride));
        let (last, room) = (code.sub(trips, 1), code.sub(cover.reach.length, own.reach.length));
        let travel = code.mul(drift, last);
        holds = if own.is_scattered() { 0.into() } else { holds };
        for gap in [gap, code.add(gap, travel)] {
            for within in [at_most(0, gap), at_most(gap, room)] {
                let within = code.test(within);
                holds = code.and(holds, within);
            }
        }
        let (Reach { start, length, stride }, whole) = (cover.reach, Reach::whole(cover.copy));
        let mut either =
            |own, whole| if holds.as_int().is_some() { own } else { code.select(nonzero(holds), own, whole) };
        if !cover.is_scattered() {
            cover.reach = Reach {
                start: either(start, whole.start),
                length: either(length, whole.length),
                stride: either(stride, whole.stride),
            };
        }
    }
    *uses = kept;
    holds
}

/// The stores of each copy of the loop. A tile owns one run of a block, so a loop that stores to several far apart, as
/// one level of a transform does, runs once for each.
fn parts(uses: &[Use]) -> Option<Vec<Vec<&Use>>> {
    let mut parts = vec![Vec::<&Use>::new()];
    for stored in uses.iter().filter(|each| each.stores) {
        (!stored.is_scattered()).then_some(())?;
        match parts.iter_mut().find(|part| part.iter().all(|other| other.copy.base != stored.copy.base)) {
            Some(part) => part.push(stored),
            None => parts.push(vec![stored]),
        }
    }
    Some(parts)
}

/// Runs `write` with the address of each word of `all`, and gives where those start and end in the block.
fn each_word(code: &mut Code, all: &Use, write: impl FnOnce(&mut Code, Address)) -> [Operand; 2] {
    let (size, lowest) = (all.copy.get(code, Field::Size), code.sub(all.reach.start, all.copy.base));
    let highest = code.add(lowest, all.reach.length);
    let (start, end, word) = (code.max(lowest, 0), code.min(highest, size), code.word());
    let (bytes, first) = (code.sub(end, start), code.add(all.copy.base, start));
    let trips = code.quotient(bytes, word);
    code.each_address(all.object, first, word.into(), trips, write);
    [start, end]
}

/// Leaves the values so far on the first tile alone.
fn start_fold(code: &mut Code, fold: Folded, all: &Use) {
    all.call(code, Routine::Fetch, Share::ONCE);
    let (rank, identity) = (code.rank(), identity(fold.operator, fold.ty, code.hardware));
    all.unless_null(code, |code| {
        code.when(nonzero(rank), |code| _ = each_word(code, all, |code, at| code.push(StmtKind::Store(at, identity))))
    });
}

/// The totals run up the chain word by word, and the last tile sends them back down to all.
fn finish_fold(code: &mut Code, fold: Folded, all: &Use) {
    let (rank, last) = (code.rank(), code.tiles() - 1);
    let roles = [
        (equal(rank, 0), false, true),
        (equal(rank, last), true, false),
        (scode::Condition::new(scode::Compare::Below, code.sub(rank, 1), last - 1), true, true),
    ];
    all.unless_null(code, |code| {
        for (role, takes, gives) in roles {
            code.when(role, |code| {
                let [start, end] = each_word(code, all, |code, at| {
                    let mut total = code.load(fold.ty, at);
                    if takes {
                        let earlier = code.variable(fold.ty);
                        code.link(Link::Take(Neighbour::Previous), &[], Some(earlier));
                        total = code.binary(fold.operator, earlier, total);
                    }
                    if gives {
                        code.link(Link::Give(Neighbour::Next), &[total], None)
                    } else {
                        code.push(StmtKind::Store(at, total))
                    }
                });
                let link = match (takes, gives) {
                    (true, true) => Link::Relay(Neighbour::Previous),
                    (true, false) => Link::Send(Neighbour::Previous),
                    _ => Link::Receive(Neighbour::Next),
                };
                all.copy.transfer(code, link, start, end);
            });
        }
    });
}
