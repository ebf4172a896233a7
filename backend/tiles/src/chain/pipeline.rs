//! A serial loop around another, whose iterations pass scalars on and read at most what their neighbours store.
//!
//! Each tile runs one stripe of the inner loop in every turn of the outer. It takes the carried scalars and the last
//! stores of the previous stripe, and hands its own to the next, so the tiles work on successive turns with no barrier. A
//! stripe's first stores go back as soon as they are made, in time for the last iteration of the next turn. The statements
//! before the inner loop belong to the first stripe, and those after it to the last.

use scode::{Address, Expr, For, Induction, Operand, Stmt, StmtKind, Type, Var, has_jump, walk, written_in};

use super::code::{Code, at_most, less, nonzero};
use super::holdings::{Reach, Routine, Share};
use super::independent::has_check;
use super::uses::{Use, are_apart, crossings, statements_of};
use super::{Chainer, Form, scalars, shares};
use crate::distribute::stored_in;
use crate::mcode::{Link, LoopKey, Neighbour};
use crate::select::may_fault;

/// One turn of the outer loop.
struct Turn<'a> {
    /// The assignments before the inner loop that every tile can make for itself.
    common: Vec<&'a Stmt>,
    opening: Vec<&'a Stmt>,
    striped: &'a Stmt,
    inner: &'a For,
    closing: &'a [Stmt],
    carried: Vec<Var>,
}

/// A store whose word a neighbouring stripe may read. Its base is this induction of the inner loop.
struct Boundary {
    address: Address,
    ty: Type,
    induction: usize,
}

/// What a tile does in each turn. The flags are 0 or 1.
struct Stripe {
    share: Share,
    count: Operand,
    has_previous: Operand,
    has_next: Operand,
    reads_previous: Operand,
    reads_next: Operand,
}

impl Chainer<'_> {
    pub(super) fn pipeline(&mut self, nest: &Stmt, outer: &For, divided: LoopKey) -> Option<(Form, Vec<Use>)> {
        let reductions = self.reductions(outer, &[])?;
        let turn = Turn::new(outer, divided, &Vec::from_iter(reductions.iter().map(|each| each.var)))?;
        let trips = self.code.max(turn.inner.trips, 1);
        let mut uses_of = |part: &[&Stmt]| {
            let keys = statements_of(part.iter().copied());
            self.uses(nest, Some((divided, trips)), &|stmt, _| keys.contains(&LoopKey::of(stmt)))
        };
        let before = [&turn.common[..], &turn.opening].concat();
        let [opening, striped, closing] =
            [uses_of(&before)?, uses_of(&[turn.striped])?, uses_of(&Vec::from_iter(turn.closing))?];
        let all = [&opening[..], &striped, &closing].concat();
        let (stripe, boundaries) = stripe(&mut self.code, &turn, trips, [&opening, &striped, &closing])?;

        let (code, share) = (&mut self.code, stripe.share);
        all.iter().filter(|each| !each.stores).for_each(|each| each.call(code, Routine::Fetch, share));
        let [is_past_first, is_past_last, reaches_last] =
            [less(0, share.first), at_most(trips, share.first), at_most(trips, share.end)].map(|it| code.test(it));
        for (uses, first, end) in [(&opening, is_past_first, 1.into()), (&closing, is_past_last, reaches_last)] {
            for each in uses.iter().filter(|each| each.stores) {
                let as_one_iteration = Use { reach: Reach { stride: each.reach.length, ..each.reach }, ..each.clone() };
                as_one_iteration.call(code, Routine::Claim, Share { first, end, trips: 1.into() });
            }
        }
        striped.iter().filter(|each| each.stores).for_each(|each| each.call(code, Routine::Claim, share));
        code.start_reductions(&reductions);
        code.when(less(share.first, share.end), |code| turn.write(code, outer, &stripe, &boundaries));
        if may_fault(outer) {
            code.link(Link::Barrier, &[], None);
        }
        reductions.iter().for_each(|&reduction| code.finish_reduction(reduction));
        Some((Form::Pipeline, all))
    }
}

/// Works out this tile's stripe. If the accesses turn out to reach further than a pipeline allows, the first tile has all.
fn stripe(
    code: &mut Code,
    turn: &Turn,
    trips: Operand,
    [opening, striped, closing]: [&[Use]; 3],
) -> Option<(Stripe, Vec<Boundary>)> {
    let all = [opening, striped, closing].concat();
    let on = |uses: &[Use], own: &Use| Vec::from_iter(uses.iter().filter(|it| it.copy.base == own.copy.base).cloned());
    let count_stores = |uses: Vec<Use>| uses.iter().filter(|each| each.stores).count();
    all.iter().all(|each| !each.stores || !each.is_scattered()).then_some(())?;
    for (own, other) in [(opening, closing), (closing, opening)] {
        for stored in own.iter().filter(|each| each.stores) {
            let is_striped = std::ptr::eq(own, opening) && count_stores(on(striped, stored)) == 1;
            (on(other, stored).is_empty() && (is_striped || on(striped, stored).is_empty())).then_some(())?;
        }
    }
    let is_moving = |each: &Use| striped.iter().any(|own| own.statements == each.statements);
    let (mut holds, mut reads, mut boundaries) = (are_apart(code, &all, is_moving), [Operand::Int(0); 2], Vec::new());
    for stored in striped.iter().filter(|each| each.stores) {
        let (Reach { start, stride, .. }, loads) = (stored.reach, on(striped, stored));
        (count_stores(on(striped, stored)) == 1).then_some(())?;
        // A load that stands still could read the opening's stores on any tile.
        (count_stores(on(opening, stored)) == 0 || loads.iter().all(|load| load.reach.stride != 0.into()))
            .then_some(())?;
        let crossings = crossings(code, stored, loads.iter(), trips);
        reads = [code.or(reads[0], crossings.reads_previous), code.or(reads[1], crossings.reads_next)];
        holds = code.and(holds, crossings.are_short);
        let (second, last) = (code.add(start, stride), code.sub(trips, 1));
        let travel = code.mul(stride, last);
        let last = code.add(start, travel);
        for (each, is_opening) in
            on(opening, stored).iter().map(|it| (it, true)).chain(on(closing, stored).iter().map(|it| (it, false)))
        {
            let end = code.add(each.reach.start, each.reach.length);
            let is_own = code.test(if is_opening { at_most(end, second) } else { at_most(last, each.reach.start) });
            holds = code.and(holds, if each.is_scattered() { 0.into() } else { is_own });
        }
        if loads.len() > 1 {
            for &key in &stored.statements {
                let own = turn.boundary(code, key)?;
                boundaries
                    .extend(boundaries.iter().all(|known: &Boundary| known.address != own.address).then_some(own));
            }
        }
    }
    // A stripe's first iteration must not be its last, if words go both ways.
    let (most, all_tiles) = (code.quotient(trips, if boundaries.is_empty() { 1 } else { 2 }), code.tiles());
    let tiles = code.min(most, all_tiles);
    let tiles = code.max(tiles, 1);
    let even = shares::even(code, trips, tiles);
    let share = shares::provided(code, holds, even)?;
    let count = match (turn.inner.trips, holds) {
        (Operand::Int(trips), Operand::Int(_)) if trips % all_tiles == 0 && tiles == all_tiles.into() => {
            (trips / all_tiles).into()
        }
        _ => {
            let end = code.min(share.end, turn.inner.trips);
            code.sub(end, share.first)
        }
    };
    let [has_previous, has_next] = [less(0, share.first), less(share.end, trips)].map(|it| code.test(it));
    Some((Stripe { share, count, has_previous, has_next, reads_previous: reads[0], reads_next: reads[1] }, boundaries))
}

/// If so, the word lies in its block in every iteration.
fn always_accesses(block: &[Stmt], address: &Address) -> bool {
    block.iter().any(|stmt| match &stmt.kind {
        StmtKind::If { then, otherwise, .. } => always_accesses(then, address) && always_accesses(otherwise, address),
        other => other.accessed() == Some(address),
    })
}

impl<'a> Turn<'a> {
    fn new(outer: &'a For, divided: LoopKey, reductions: &[Var]) -> Option<Turn<'a>> {
        let position = outer.body.iter().position(|stmt| LoopKey::of(stmt) == divided)?;
        let (before, [striped @ Stmt { kind: StmtKind::For(inner), .. }, closing @ ..]) = outer.body.split_at(position)
        else {
            return None;
        };
        // The first tile runs ahead, so its fault would hide another's from an earlier turn.
        let rest = For { body: [&inner.body[..], closing].concat(), ..inner.without_body() };
        let is_in_order = !(has_check(&rest.body) || has_check(before) && may_fault(&rest));
        (is_in_order && outer.may_reorder() && !has_jump(&outer.body) && !has_jump(&inner.body)).then_some(())?;

        let (mut unsteady, stored) = (written_in(&outer.body), stored_in(&outer.body));
        let mut writes = rustc_hash::FxHashMap::<Var, usize>::default();
        walk(&outer.body, &mut |stmt| stmt.each_written(&mut |var| *writes.entry(var).or_default() += 1));
        let is_varying = |operand: Operand| {
            operand
                .as_var()
                .is_some_and(|var| writes.contains_key(&var) || outer.inductions.iter().any(|it| it.var == var))
        };
        (!is_varying(inner.trips) && !inner.inductions.iter().any(|each| is_varying(each.step))).then_some(())?;
        let (common, opening): (Vec<_>, Vec<_>) = before.iter().partition(|stmt| {
            let mut is_common = stmt.kind.accessed_object().is_none_or(|object| !stored.contains(&object));
            stmt.each_read(&mut |var| is_common &= !unsteady.contains(&var));
            matches!(stmt.kind, StmtKind::Assign(var, _) if is_common && writes[&var] == 1 && unsteady.remove(&var))
        });
        inner
            .inductions
            .iter()
            .all(|each| each.start.as_var().is_none_or(|var| !unsteady.contains(&var)))
            .then_some(())?;
        let is_carried = |var: &Var| {
            unsteady.contains(var) && !reductions.contains(var) && inner.inductions.iter().all(|each| each.var != *var)
        };
        let mut carried = Vec::from_iter(scalars::inputs(&rest.body).into_iter().filter(is_carried));
        carried.sort_unstable();
        Some(Turn { common, opening, striped, inner, closing, carried })
    }

    fn boundary(&self, code: &Code, store: LoopKey) -> Option<Boundary> {
        let mut found = None;
        walk(&self.inner.body, &mut |stmt| found = found.or((LoopKey::of(stmt) == store).then_some(&stmt.kind)));
        let &StmtKind::Store(address, value) = found? else { return None };
        always_accesses(&self.inner.body, &address).then_some(())?;
        let induction = self.inner.inductions.iter().position(|each| address.base == each.var.into())?;
        Some(Boundary { address, ty: code.function.type_of(value), induction })
    }

    fn write(&self, code: &mut Code, outer: &For, stripe: &Stripe, boundaries: &[Boundary]) {
        let Stripe { share, has_previous, has_next, reads_previous, reads_next, .. } = *stripe;
        let [takes_previous, gives_next] = [has_previous, has_next].map(|has| code.and(has, reads_previous));
        let [gives_previous, takes_next] = [has_previous, has_next].map(|has| code.and(has, reads_next));
        let (middle, count) = (code.add(share.first, gives_previous), code.sub(stripe.count, gives_previous));
        let (count, previous, last) = (code.sub(count, takes_next), code.sub(share.first, 1), code.sub(share.end, 1));
        let varying = written_in(&outer.body);
        let is_steady = |start: Operand| {
            start.as_var().is_none_or(|var| !varying.contains(&var) && outer.inductions.iter().all(|it| it.var != var))
        };
        // For each induction at an iteration: what is computed once, and what each turn adds to that.
        let mut starts_at = |iteration: Operand| {
            let start = |each: &Induction| {
                let distance = code.mul(each.step, iteration);
                if is_steady(each.start) { (code.add(each.start, distance), 0.into()) } else { (distance, each.start) }
            };
            Vec::<(Operand, Operand)>::from_iter(self.inner.inductions.iter().map(start))
        };
        let [previous, first, middle, last, next] =
            [previous, share.first, middle, last, share.end].map(&mut starts_at);
        let at = |code: &mut Code, starts: &[(Operand, Operand)], each: &Boundary| Address {
            base: code.add(starts[each.induction].0, starts[each.induction].1),
            ..each.address
        };
        let run = |code: &mut Code, starts: &[(Operand, Operand)], trips: Operand| {
            let from = |(each, &(steady, rest)): (&Induction, &(Operand, Operand))| Induction {
                start: code.add(steady, rest),
                ..*each
            };
            let inductions = self.inner.inductions.iter().zip(starts).map(from).collect();
            let kind = StmtKind::For(For { trips, inductions, ..self.inner.clone() });
            code.function.body.push(Stmt { kind, origin: self.striped.origin });
        };
        let give = |code: &mut Code, side: Neighbour, starts: &[(Operand, Operand)]| {
            for each in boundaries {
                let address = at(code, starts, each);
                let word = code.load(each.ty, address);
                code.link(Link::Give(side), &[word], None);
            }
        };
        let take = |code: &mut Code, side: Neighbour, each: &Boundary, address: Address| {
            let word = code.variable(each.ty);
            code.link(Link::Take(side), &[], Some(word));
            code.push(StmtKind::Store(address, word.into()));
        };
        // Where the next stripe stored in the turn before, or 0 in the first.
        let awaited = Vec::from_iter(boundaries.iter().map(|_| code.variable(Type::Int)));
        awaited.iter().for_each(|&base| code.assign(base, 0));
        let take_awaited = |code: &mut Code| {
            for (each, &base) in boundaries.iter().zip(&awaited) {
                code.when(nonzero(base), |code| {
                    take(code, Neighbour::Next, each, Address { base: base.into(), ..each.address })
                });
            }
        };

        code.open();
        code.function.body.extend(self.common.iter().copied().cloned());
        code.open();
        self.carried.iter().for_each(|&var| code.link(Link::Take(Neighbour::Previous), &[], Some(var)));
        let (then, otherwise) = (code.close(), self.opening.iter().copied().cloned().collect());
        code.push(StmtKind::If { condition: nonzero(has_previous), then, otherwise });
        code.when(nonzero(takes_previous), |code| {
            for each in boundaries {
                let address = at(code, &previous, each);
                take(code, Neighbour::Previous, each, address);
            }
        });
        code.when(nonzero(gives_previous), |code| {
            run(code, &first, 1.into());
            give(code, Neighbour::Previous, &first);
        });
        run(code, &middle, count);
        code.when(nonzero(takes_next), |code| {
            take_awaited(code);
            run(code, &last, 1.into());
            for (each, &base) in boundaries.iter().zip(&awaited) {
                let address = at(code, &next, each);
                code.push(StmtKind::Assign(base, Expr::Copy(address.base)));
            }
        });
        code.open();
        self.carried.iter().for_each(|&var| code.link(Link::Give(Neighbour::Next), &[var.into()], None));
        let then = code.close();
        code.push(StmtKind::If { condition: nonzero(has_next), then, otherwise: self.closing.to_vec() });
        code.when(nonzero(gives_next), |code| give(code, Neighbour::Next, &last));
        let body = code.close();
        code.push(StmtKind::For(For { body, ..outer.without_body() }));
        take_awaited(code);
    }
}
