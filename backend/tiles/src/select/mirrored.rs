//! Regions over mirrored objects, and the messages around them. Each tile works in its own copies, so a region needs
//! no flush and no barrier, and a loop can be cut in any way. `distribute` has decided the cuts and the exchanges.

use raw::TileId;
use raw::isa::Opcode;
use scode::{Binary, Builder, Compare, Condition, Expr, For, Induction, Operand, Stmt, StmtKind, Var};

use super::footprint::{Sent, sent_stores};
use super::{Selector, own_copies};
use crate::distribute::{Cargo, Cut, Cuts, Side, Window, objects_in};
use crate::mcode::*;
use crate::tile_set::TileSet;

impl Selector<'_> {
    /// Selects this tile's share of `nest`.
    pub(super) fn mirrored_share(&mut self, nest: &Stmt) {
        let mirrors = self.context.mirrors;
        self.scratch.open();
        self.cut(nest, &mirrors.cuts[&LoopKey::of(nest)]);
        let mut share = self.scratch.close();
        let mut strides: Vec<_> =
            objects_in(nest).into_iter().filter_map(|each| Some(mirrors.of(each)?.stride)).collect();
        strides.sort_unstable();
        strides.dedup();
        for stride in strides {
            let distance = self.by_tile(|tile| tile as i64 * stride);
            let moves = |object| mirrors.of(object).is_some_and(|copies| copies.stride == stride);
            share = own_copies::moved(&mut self.scratch, share, distance, &moves);
        }
        self.block(&share);
        self.kept.push(share);
    }

    /// Writes `stmt` to the scratch function, with each loop in `cuts` cut to this tile's share.
    fn cut(&mut self, stmt: &Stmt, cuts: &[(LoopKey, Cut)]) {
        let (StmtKind::For(counted), [(key, cut), deeper @ ..]) = (&stmt.kind, cuts) else {
            return self.scratch.function.body.push(stmt.clone());
        };
        let is_divided = *key == LoopKey::of(stmt);
        self.scratch.open();
        if let Some((last, before)) = counted.body.split_last() {
            self.scratch.function.body.extend_from_slice(before);
            self.cut(last, if is_divided { deeper } else { cuts });
        }
        let whole = For { body: self.scratch.close(), ..counted.without_body() };
        self.scratch.origin = stmt.origin;
        match cut {
            _ if !is_divided => self.scratch.push(StmtKind::For(whole)),
            Cut::Listed(shares) => {
                let (first, count) = (self.by_tile(|tile| shares[tile].0), self.by_tile(|tile| shares[tile].1));
                push_part(&mut self.scratch, whole, first, count, 1);
            }
            &Cut::Dealt { size, tiles } => {
                let rank = self.by_tile(|tile| if tile < tiles { tile as i64 } else { 0 });
                let takes_part = self.by_tile(|tile| (tile < tiles).into());
                let trips = self.scratch.binary(Binary::Mul, whole.trips, takes_part);
                push_dealt(&mut self.scratch, For { trips, ..whole }, rank, size, tiles as i64);
            }
        }
    }

    /// A literal that may differ from tile to tile.
    pub(super) fn by_tile(&mut self, value: impl Fn(usize) -> i64) -> Operand {
        let all = self.context.all;
        if all.iter().all(|tile| value(tile.index()) == value(0)) {
            return value(0).into();
        }
        let var = self.fresh();
        for tile in all.iter() {
            self.emit_at(Place::Own(TileSet::of(tile)), Op::Constant, Some(var), &[value(tile.index()).into()]);
        }
        var.into()
    }

    /// Each tile in turn sends all the others what its share stored in replicated objects.
    pub(super) fn send_stores(&mut self, nest: &Stmt, cuts: &Cuts) {
        let [(divided, Cut::Dealt { size, tiles })] = cuts[..] else { return };
        let all = sent_stores(&mut self.scratch, nest, divided, self.context.mirrors);
        for sent in all.expect("a nest whose stores cannot be sent is not divided") {
            let stride = self.context.mirrors.of(sent.object).map_or(0, |copies| copies.stride);
            let own_copy = self.by_tile(|tile| tile as i64 * stride);
            let start = self.scratch.binary(Binary::Add, sent.start, own_copy);
            let piece = piece_size(&mut self.scratch, sent.trips, size, tiles as i64);
            let rounds =
                if size.is_some() { quotient_up(&mut self.scratch, sent.trips, piece, tiles as i64) } else { 1.into() };
            self.select_scratch();
            let (address, left) = (self.fresh(), self.fresh());
            self.assign(address, Expr::Copy(start));
            self.assign(left, Expr::Copy(sent.trips));
            let mut to_end =
                Vec::from_iter([sent.trips, sent.length].into_iter().filter_map(|count| self.skip_unless(count)));
            self.replay(nest, rounds, |selector| {
                for from in 0..tiles {
                    let count =
                        if piece == 1.into() { piece } else { selector.scratch.binary(Binary::Min, piece, left) };
                    selector.send_piece(nest, TileId(from as u8), &sent, address, count);
                    selector.assign(left, Expr::Binary(Binary::Sub, left.into(), count));
                    to_end.extend(selector.skip_unless(left.into()));
                }
            });
            self.end_block(Exit::Next);
            to_end.into_iter().for_each(|from| self.land(from));
        }
    }

    /// Sends the stores of `count` iterations, and moves `address` past them.
    fn send_piece(&mut self, nest: &Stmt, from: TileId, sent: &Sent, address: Var, count: Operand) {
        let send = |selector: &mut Self, iterations: Operand| {
            let words = selector.scratch.binary(Binary::Mul, sent.length, iterations);
            let bytes = selector.scratch.binary(Binary::Mul, sent.stride, iterations);
            selector.select_scratch();
            let stride = selector.context.mirrors.of(sent.object).map_or(0, |copies| copies.stride);
            // No count stands for one word.
            let operands = [address.into(), if words == 1.into() { ZERO } else { words }];
            selector.emit_at(selector.place, Op::Broadcast(from), None, &operands).immediate = stride;
            selector.assign(address, Expr::Binary(Binary::Add, address.into(), bytes));
        };
        let word = self.scratch.precision.word_bytes();
        if sent.length.as_int().is_some_and(|length| sent.stride == (length * word).into()) {
            send(self, count);
        } else {
            self.select_scratch();
            self.replay(nest, count, |selector| send(selector, 1.into()));
        }
    }

    /// A branch that is taken if `count` is not positive.
    fn skip_unless(&mut self, count: Operand) -> Option<BlockId> {
        let may_be_empty = count.as_int().is_none_or(|count| count <= 0);
        may_be_empty.then(|| self.branch(Opcode::Blez, &[count], self.context.all, Odds::NotTaken))
    }

    /// Runs `body` a positive number of times on every tile.
    fn replay(&mut self, nest: &Stmt, turns: Operand, body: impl FnOnce(&mut Self)) {
        if turns == 1.into() {
            return body(self);
        }
        let (all, counter) = (self.context.all, self.fresh());
        self.assign(counter, Expr::Copy(turns));
        let (header, end) = self.repeat(all, true, &[], body, |selector| {
            selector.assign(counter, Expr::Binary(Binary::Sub, counter.into(), 1.into()));
            selector.branch(Opcode::Bgtz, &[counter.into()], all, Odds::Taken)
        });
        self.function.cycles.push(Cycle { key: LoopKey::of(nest), header, end, trips: Some(turns), steps: Vec::new() });
    }

    /// Selects the exchanges on one side of a statement of the source.
    pub(super) fn exchanges(&mut self, stmt: &Stmt, side: Side) {
        let (context, all) = (self.context, self.context.all);
        for exchange in context.mirrors.exchanges.get(&(LoopKey::of(stmt), side)).into_iter().flatten() {
            self.scratch.origin = stmt.origin;
            let (pointer, object) = (self.on_every_tile(exchange.pointer), exchange.object);
            let skip =
                exchange.may_be_null.then(|| self.branch(Opcode::Beq, &[pointer.into(), ZERO], all, Odds::NotTaken));
            self.end_block(Exit::Next);
            let stride = context.mirrors.of(object).map_or(0, |copies| copies.stride);
            match &exchange.cargo {
                Cargo::Messages(messages) => {
                    self.emit_at(Place::Own(all), Op::Exchange(self.function.exchanges.len()), None, &[pointer.into()]);
                    self.function.exchanges.push(Exchange { object, stride, messages: messages.clone() });
                }
                Cargo::Window(window) => {
                    let anchor = self.on_every_tile(window.anchor.into());
                    self.end_block(Exit::Next);
                    self.at(Place::Own(all), |selector| selector.send_window(window, anchor, pointer, stride));
                }
            }
            self.end_block(Exit::Next);
            skip.into_iter().for_each(|skip| self.land(skip));
            self.note_lines_of(&[object]);
        }
    }

    fn on_every_tile(&mut self, value: Operand) -> Var {
        let (var, all) = (self.fresh(), self.context.all);
        let op = if value.as_var().is_some() { Op::Raw(Opcode::Move) } else { Op::Constant };
        self.emit_at(Place::Each(all), op, Some(var), &[value]);
        self.function.replicas.insert(var, all);
        var
    }

    /// Each sender whose words meet the window broadcasts that part of it.
    fn send_window(&mut self, window: &Window, anchor: Var, pointer: Var, stride: i64) {
        let (word, own_copy) = (self.scratch.precision.word_bytes(), self.by_tile(|tile| tile as i64 * stride));
        let builder = &mut self.scratch;
        let base = builder.binary(Binary::Add, pointer, own_copy);
        let distance = builder.binary(Binary::Sub, anchor, if window.is_address { pointer.into() } else { ZERO });
        let bytes = builder.binary(Binary::Add, distance, window.offset);
        let low = builder.binary(Binary::ShiftRight, bytes, i64::from(word.ilog2()));
        let high = builder.binary(Binary::Add, low, window.words);
        for (from, run) in &window.senders {
            let past_start = self.scratch.binary(Binary::Sub, high, run.start + 1);
            self.select_scratch();
            let meets = Condition::new(Compare::Below, past_start, run.end - run.start + window.words - 1);
            let skip = self.branch_when(meets, false, self.context.all, Odds::Taken);
            let builder = &mut self.scratch;
            let (first, end) =
                (builder.binary(Binary::Max, low, run.start), builder.binary(Binary::Min, high, run.end));
            let (skipped, count) = (builder.binary(Binary::Mul, first, word), builder.binary(Binary::Sub, end, first));
            let address = builder.binary(Binary::Add, base, skipped);
            self.select_scratch();
            let operands = [address, if window.words == 1 { ZERO } else { count }];
            self.emit_at(self.place, Op::Broadcast(*from), None, &operands).immediate = stride;
            self.end_block(Exit::Next);
            self.land(skip);
        }
    }

    pub(super) fn has_exchanges(&self, stmt: &Stmt) -> bool {
        let exchanges = &self.context.mirrors.exchanges;
        [Side::Before, Side::After].iter().any(|&side| exchanges.contains_key(&(LoopKey::of(stmt), side)))
    }
}

/// Writes `count` iterations of `whole`, from `first` and `step` apart.
fn push_part(builder: &mut Builder, mut whole: For, first: Operand, count: Operand, step: i64) {
    for induction in &mut whole.inductions {
        let skipped = builder.binary(Binary::Mul, induction.step, first);
        induction.start = builder.binary(Binary::Add, induction.start, skipped);
        induction.step = builder.binary(Binary::Mul, induction.step, step);
    }
    builder.push(StmtKind::For(For { trips: count, ..whole }));
}

fn push_dealt(builder: &mut Builder, whole: For, rank: Operand, size: Option<i64>, tiles: i64) {
    let piece = piece_size(builder, whole.trips, size, tiles);
    let first = builder.binary(Binary::Mul, rank, piece);
    let left = builder.binary(Binary::Sub, whole.trips, first);
    let Some(size) = size else {
        let count = builder.binary(Binary::Min, piece, left);
        return push_part(builder, whole, first, count, 1);
    };
    let rounds = quotient_up(builder, left, piece, tiles);
    if size == 1 {
        return push_part(builder, whole, first, rounds, tiles);
    }
    let start = builder.variable(scode::Type::Int);
    let body = builder.block(|builder| {
        let left = builder.binary(Binary::Sub, whole.trips, start);
        let count = builder.binary(Binary::Min, left, size);
        push_part(builder, whole, start.into(), count, 1);
    });
    let inductions = vec![Induction { var: start, start: first, step: (size * tiles).into() }];
    builder.push(StmtKind::For(For { trips: rounds, inductions, body, parallel: None, notes: Default::default() }));
}

fn piece_size(builder: &mut Builder, trips: Operand, size: Option<i64>, tiles: i64) -> Operand {
    size.map_or_else(|| quotient_up(builder, trips, 1.into(), tiles), Operand::Int)
}

/// `count` over `size` times `tiles`, rounded up; not positive if `count` is not. `size` is a literal.
fn quotient_up(builder: &mut Builder, count: Operand, size: Operand, tiles: i64) -> Operand {
    let divisor = size.as_int().unwrap_or(1) * tiles;
    let raised = builder.binary(Binary::Add, count, divisor - 1);
    match divisor.count_ones() {
        1 => builder.binary(Binary::ShiftRight, raised, i64::from(divisor.ilog2())),
        _ => builder.binary(Binary::Div, raised, divisor),
    }
}
