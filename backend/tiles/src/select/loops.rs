//! Selects loops. Every tile that follows a counted loop counts for itself, so no turn needs a route.

use raw::isa::Opcode;
use scode::{Binary, Expr, For, Induction, Operand, Stmt, StmtKind, Var};

use super::{Selector, UNKNOWN, unroll};
use crate::budgets::{ENOUGH_SUMS, MOST_COPIES};
use crate::distribute::objects_in;
use crate::mcode::*;
use crate::tile_set::TileSet;

#[derive(Default)]
pub struct Enclosing {
    pub counted: bool,
    breaks: Vec<BlockId>,
    continues: Vec<BlockId>,
}

impl Selector<'_> {
    pub(super) fn any_loop(&mut self, stmt: &Stmt) {
        let key = LoopKey::of(stmt);
        let entry = self.end_block(Exit::Next);
        match (&stmt.kind, self.context.plan.spread.get(&key)) {
            (StmtKind::For(counted), Some(spread)) if !self.in_region() => self.spread(stmt, counted, spread),
            (StmtKind::For(counted), _) => self.keeping_lines(stmt, |selector| selector.counted(stmt, counted)),
            _ => self.keeping_lines(stmt, |selector| selector.endless(stmt)),
        }
        let trips = if let StmtKind::For(counted) = &stmt.kind { Some(counted.trips) } else { None };
        let objects = if self.context.plan.spread.contains_key(&key) { objects_in(stmt) } else { Vec::new() };
        self.function.loops.push(Loop { key, origin: stmt.origin, entry, end: self.current(), trips, objects });
    }

    pub(super) fn leave_loop(&mut self, jump: &StmtKind, from: BlockId) {
        if let Some(enclosing) = self.enclosing.last_mut() {
            if *jump == StmtKind::Break { &mut enclosing.breaks } else { &mut enclosing.continues }.push(from);
        }
    }

    fn endless(&mut self, stmt: &Stmt) {
        let body = stmt.blocks().next().map_or(&[][..], Vec::as_slice);
        let (header, end) = self.repeat(
            self.followers(stmt),
            false,
            body,
            |selector| selector.block(body),
            |selector| selector.end_block(Exit::Jump(UNKNOWN)),
        );
        self.function.cycles.push(Cycle { key: LoopKey::of(stmt), header, end, trips: None, steps: Vec::new() });
    }

    pub(super) fn counted(&mut self, stmt: &Stmt, counted: &For) {
        let (trips, inductions) = self.own_iterations(stmt, counted);
        let (followers, mut limit) = (self.followers(stmt), self.context.plan.unrolled_size);
        if self.holds_divided_work(&counted.body) {
            limit = 0;
        }
        let size = unroll::straight_size(&counted.body, limit).map(|size| size.max(1));
        // A loop that stays is unrolled less far than one that vanishes.
        let most = size.map_or(1, |size| (limit / 2 / size).max(1));
        let copies = match (trips, size) {
            (Operand::Int(trips), Some(size)) if trips <= (limit / size) as i64 => {
                self.iterations(counted, &inductions, trips);
                self.end_block(Exit::Next);
                return;
            }
            (Operand::Int(trips), _) => {
                let most = most.min(16) as i64;
                (most / 2 + 1..=most).min_by_key(|copies| trips % copies + trips / copies).unwrap_or(1)
            }
            // So many sums hide every latency, and a count that is not known may be too short to repay a second loop.
            _ if counted.reductions().len() >= ENOUGH_SUMS => 1,
            _ => 1 << most.min(MOST_COPIES).ilog2(),
        };
        if copies == 1 {
            return self.turns(stmt, counted, trips, &inductions, 1);
        }
        let (turns, left) = match trips {
            Operand::Int(trips) => (Operand::Int(trips / copies), Operand::Int(trips % copies)),
            _ => {
                let turns = self.scratch.binary(Binary::ShiftRight, trips, i64::from(copies.ilog2()));
                (turns, self.scratch.binary(Binary::And, trips, copies - 1))
            }
        };
        let skip = trips.as_var().map(|_| self.branch(Opcode::Blez, &[trips], followers, Odds::NotTaken));
        self.select_scratch();
        self.turns(stmt, counted, turns, &inductions, copies);
        let resumed: Vec<_> = inductions.iter().map(|&each| Induction { start: each.var.into(), ..each }).collect();
        match left {
            Operand::Int(left) => self.iterations(counted, &resumed, left),
            _ => self.turns(stmt, counted, left, &resumed, 1),
        }
        self.end_block(Exit::Next);
        skip.into_iter().for_each(|skip| self.land(skip));
    }

    /// Selects `count` iterations in a straight line.
    fn iterations(&mut self, counted: &For, inductions: &[Induction], count: i64) {
        let (origin, unrolling) = (self.scratch.origin, self.fresh().0);
        for (number, copy) in (0..).zip(unroll::copies(&mut self.scratch, &counted.body, inductions, count)) {
            self.copy = counted.parallel.as_ref().map(|_| (unrolling, number));
            self.block(&copy);
        }
        (self.copy, self.scratch.origin) = (None, origin);
    }

    /// A loop that does `copies` iterations in each of its `turns`, and leaves the inductions ready for the next.
    fn turns(&mut self, stmt: &Stmt, counted: &For, turns: Operand, inductions: &[Induction], copies: i64) {
        let (serial, followers, origin) = (self.context.plan.team, self.followers(stmt), stmt.origin);
        let mut steps: Vec<_> =
            inductions.iter().map(|each| (each.var, self.scratch.binary(Binary::Mul, each.step, copies))).collect();
        let gauge = (followers == serial || self.in_region()).then(|| gauge(counted, turns, &steps)).flatten();
        let last = gauge.map(|at| {
            let distance = self.scratch.binary(Binary::Mul, steps[at].1, turns);
            self.scratch.binary(Binary::Add, inductions[at].start, distance)
        });
        self.select_scratch();
        inductions.iter().for_each(|each| self.replicate(each.var, each.start, serial));
        steps.iter_mut().for_each(|(_, step)| *step = self.replica(*step, serial));
        let mut places = vec![serial; steps.len()];
        let (test, operands) = match gauge.zip(last) {
            Some((at, last)) => (Opcode::Bne, [steps[at].0.into(), self.replica(last, serial)]),
            None => {
                let counter = self.fresh();
                self.replicate(counter, turns, followers);
                steps.push((counter, Operand::Int(-1)));
                places.push(followers);
                (Opcode::Bgtz, [counter.into(), ZERO])
            }
        };
        let may_be_empty = turns.as_int().is_none_or(|turns| turns <= 0);
        let skip = may_be_empty.then(|| self.branch(Opcode::Blez, &[turns], followers, Odds::NotTaken));
        let body = |selector: &mut Self| match copies {
            1 => selector.block(&counted.body),
            _ => {
                let current: Vec<_> =
                    inductions.iter().map(|&each| Induction { start: each.var.into(), ..each }).collect();
                selector.iterations(counted, &current, copies)
            }
        };
        let (header, end) = self.repeat(followers, true, &counted.body, body, |selector| {
            selector.scratch.origin = origin;
            for (&(var, step), tiles) in steps.iter().zip(places) {
                let outer = selector.place;
                selector.place = selector.on(tiles);
                selector.assign(var, Expr::Binary(Binary::Add, var.into(), step));
                selector.place = outer;
            }
            selector.branch(test, &operands, followers, Odds::Taken)
        });
        skip.into_iter().for_each(|skip| self.land(skip));
        self.function.cycles.push(Cycle { key: LoopKey::of(stmt), header, end, trips: Some(turns), steps });
    }

    /// Writes a cycle of blocks, and gives the first and the one after the last. `latch` gives the block that jumps back.
    pub(super) fn repeat(
        &mut self,
        followers: TileSet,
        counted: bool,
        source: &[Stmt],
        body: impl FnOnce(&mut Self),
        latch: impl FnOnce(&mut Self) -> BlockId,
    ) -> (BlockId, BlockId) {
        let outer = self.team;
        self.enclosing.push(Enclosing { counted, ..Enclosing::default() });
        let before = self.end_block(Exit::Next);
        self.set_team(followers);
        // A call would save and restore the literals, which costs more than building them.
        let calls = scode::any(
            source,
            &|kind| matches!(kind, StmtKind::Call { function, .. } if !self.context.mirrors.links.contains_key(function)),
        );
        let hoisted = std::mem::replace(&mut self.hoisted, (!calls).then(|| (before, Default::default())));
        body(self);
        let continues = self.enclosing.last_mut().map(|own| std::mem::take(&mut own.continues)).unwrap_or_default();
        if !continues.is_empty() {
            self.end_block(Exit::Next);
            continues.into_iter().for_each(|from| self.land(from));
        }
        let back = latch(self);
        self.aim(back, before + 1);
        self.hoisted = hoisted;
        let (breaks, end) = (self.enclosing.pop().unwrap_or_default().breaks, self.current());
        self.function.blocks[end].depth -= 1;
        self.set_team(outer);
        breaks.into_iter().for_each(|from| self.land(from));
        (before + 1, end)
    }

    /// Sets a variable of which each of `tiles` keeps a copy.
    fn replicate(&mut self, var: Var, value: Operand, tiles: TileSet) {
        let op = if value.as_var().is_some() { Op::Raw(Opcode::Move) } else { Op::Constant };
        self.emit_at(self.on(tiles), op, Some(var), &[value]);
        if !self.in_region() {
            self.function.replicas.insert(var, tiles);
        }
    }

    fn replica(&mut self, value: Operand, tiles: TileSet) -> Operand {
        if value.as_var().is_none() || tiles.len() == 1 || self.in_region() {
            return value;
        }
        let var = self.fresh();
        self.replicate(var, value, tiles);
        var.into()
    }
}

/// An induction that the body needs anyway and that cannot wrap round to its last value early, so that
/// comparing it with that value saves a counter.
fn gauge(counted: &For, turns: Operand, steps: &[(Var, Operand)]) -> Option<usize> {
    let runs_to_its_end = counted.body.iter().all(|stmt| match stmt.kind {
        StmtKind::Assign(_, Expr::Binary(operator, ..)) => !operator.is_checked(),
        StmtKind::Assign(..) | StmtKind::Store(..) => true,
        _ => false,
    });
    let is_pointer = |var: Var| {
        counted.body.iter().any(|stmt| match stmt.kind {
            StmtKind::Assign(_, Expr::Load(address)) | StmtKind::Store(address, _) => address.base == var.into(),
            _ => false,
        })
    };
    steps.iter().position(|&(var, step)| {
        let Some(step) = step.as_int().filter(|&step| step != 0) else { return false };
        let is_short = turns.as_int().is_some_and(|turns| i32::try_from(turns.saturating_mul(step)).is_ok());
        let mut is_read = false;
        scode::walk(&counted.body, &mut |stmt| stmt.each_read(&mut |read| is_read |= read == var));
        is_read && (step.unsigned_abs() == 1 || is_short || runs_to_its_end && is_pointer(var))
    })
}
