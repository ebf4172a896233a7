//! Spread regions: each tile runs its share of one parallel loop of a nest.
//!
//! The caches are not coherent, and a write-back stores a whole line. Three rules make that safe:
//! 1. A home that may hold lines of the nest's objects flushes them before the barrier that starts the
//!    region. No other tile holds any: see `coherence`.
//! 2. A tile flushes and drops every line that it accessed before the region ends.
//! 3. Two tiles never store to one line at once. A share runs in two phases, with a flush and a
//!    barrier after each: first its guard, a few iterations that span a line, and then the rest. So the
//!    rest of one share and the guard of the next never run together, whatever the sizes and alignment.
//!    Where the stores of distant iterations interleave, the guard is the whole loop and tile 0 runs it.

use raw::isa::Opcode;
use raw::{Hardware, TileId};
use scode::{Binary, Builder, Compare, Condition, Expr, For, Induction, Operand, Reduction};
use scode::{Stmt, StmtKind, Type, Var, written_in};

use super::footprint::{Footprint, Stream};
use super::{Selector, UNKNOWN};
use crate::distribute::objects_in;
use crate::mcode::*;
use crate::plan::{Migration, Spread};
use crate::tile_set::TileSet;

/// The iterations of the divided loop that this tile runs now.
pub struct Share {
    divided: LoopKey,
    first: Operand,
    count: Operand,
    pub has_phases: bool,
}

/// One way to spread a nest.
pub struct Spreadable {
    pub divided: LoopKey,
    /// The fewest iterations that a share may have, where that is known before the program runs.
    pub least_share: Option<i64>,
    /// Its iterations store next to one another, and each also far and wide, as the rows of a matrix do.
    pub interleaves: bool,
    /// Neighbouring iterations access words next to one another in each of several columns.
    pub takes_rows: bool,
    pub streams: usize,
    pub sweeps: bool,
}

/// The ways to spread `nest`. `builder` holds the variables of its function.
pub fn spreadable(builder: &mut Builder, nest: &Stmt, constant: &[bool], hardware: &Hardware) -> Vec<Spreadable> {
    let way = |(stmt, counted): (&Stmt, &For)| {
        builder.function.body.clear();
        let footprint = Footprint::new(builder, nest, LoopKey::of(stmt), constant)?;
        let guard = footprint.guard(builder, counted.trips, hardware.cache.line_bytes.into());
        let is_row = |stream: &&Stream| {
            let line = i64::from(hardware.cache.line_bytes);
            stream.stride.as_int().is_some_and(|stride| (1..=8).contains(&stride.abs()))
                && stream.width.as_int().is_none_or(|width| width > 4 * line)
        };
        let rows = || footprint.streams.iter().filter(is_row);
        Some(Spreadable {
            divided: LoopKey::of(stmt),
            least_share: guard.as_int().map(|guard| guard.saturating_mul(2).max(1)),
            interleaves: rows().any(|stream| stream.stores && stream.width.as_int().is_none()),
            takes_rows: rows().next().is_some(),
            streams: footprint.streams.len(),
            sweeps: !footprint.scattered.is_empty(),
        })
    };
    divisible_loops(nest).into_iter().filter_map(way).collect()
}

/// The nest's own loop, and those inside it that can be divided while every tile runs all of the loops around them.
pub fn divisible_loops(nest: &Stmt) -> Vec<(&Stmt, &For)> {
    let StmtKind::For(outer @ For { parallel: Some(promise), .. }) = &nest.kind else { return Vec::new() };
    let mut loops = vec![(nest, outer)];
    // Only the outer loop's shares lie in program order, which decides whose fault comes first.
    let may_fault = may_fault(outer);
    let written = written_in(std::slice::from_ref(nest));
    let is_reduction = |var: &Var| promise.reductions.iter().any(|reduction| reduction.var == *var);
    let is_repeatable = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Assign(target, _) if !is_reduction(target));
    while let Some((last, before)) = loops[loops.len() - 1].1.body.split_last().filter(|_| !may_fault) {
        let StmtKind::For(inner @ For { parallel: Some(inner_promise), .. }) = &last.kind else { break };
        let has_fixed_count = inner.trips.as_var().is_none_or(|trips| !written.contains(&trips));
        if !(has_fixed_count && inner_promise == promise && before.iter().all(is_repeatable)) {
            break;
        }
        loops.push((last, inner));
    }
    loops
}

pub fn may_fault(counted: &For) -> bool {
    scode::any(&counted.body, &|kind| match kind {
        StmtKind::Assign(_, Expr::Binary(operator, ..)) => operator.is_checked(),
        other => matches!(other, StmtKind::Check { .. }),
    })
}

impl Selector<'_> {
    pub(super) fn spread(&mut self, nest: &Stmt, counted: &For, spread: &Spread) {
        let (all, cuts) = (self.context.all, self.context.mirrors.cuts.get(&LoopKey::of(nest)));
        let (cuts, tiles) = (cuts.filter(|_| spread.migration == Migration::Network), spread.tiles.clamp(1, all.len()));
        let reductions = counted.reductions();
        self.broadcast_inputs(nest, self.stale.filter(|_| cuts.is_none()));
        let first = self.end_block(Exit::Next) + 1;
        self.at(Place::Own(all), |selector| match cuts {
            Some(_) => selector.mirrored_share(nest),
            None => selector.region(nest, counted, &Spread { tiles, ..*spread }),
        });
        let end = self.end_block(Exit::Next) + 1;
        let folded = reductions.iter().map(|reduction| reduction.var).collect();
        self.function.regions.push(Region { nest: None, first, end, reductions: folded });
        // Where every tile has run the whole nest, tile 0 has the result already.
        let parts = if cuts.is_some_and(Vec::is_empty) { 1 } else { tiles };
        reductions.iter().for_each(|&reduction| self.combine(reduction, parts));
        // A tile that has faulted never joins this barrier, so tile 0 prints nothing more.
        if cuts.is_none() || may_fault(counted) {
            self.emit_at(Place::Own(all), Op::Barrier, None, &[]);
            self.end_block(Exit::Next);
        }
        if let Some(cuts) = cuts {
            self.at(Place::Own(all), |selector| selector.send_stores(nest, cuts));
            self.end_block(Exit::Next);
            self.note_lines_of(&objects_in(nest));
        }
    }

    fn broadcast_inputs(&mut self, nest: &Stmt, stale: Option<Var>) {
        let nest = std::slice::from_ref(nest);
        let (written, mut inputs) = (written_in(nest), Vec::from_iter(stale));
        scode::walk(nest, &mut |stmt| {
            stmt.each_read(&mut |var| inputs.extend((!written.contains(&var)).then_some(var)))
        });
        inputs.sort_unstable();
        inputs.dedup();
        for &input in &inputs {
            self.emit_at(Place::Each(self.context.all), Op::Raw(Opcode::Move), Some(input), &[input.into()]);
        }
        if let StmtKind::For(For { parallel: Some(parallel), .. }) = &nest[0].kind {
            for &Reduction { var, operator } in &parallel.reductions {
                let identity = identity(operator, self.scratch.function.type_of(var.into()), self.context.hardware);
                self.emit_at(self.in_order(), Op::Raw(Opcode::Move), Some(var), &[var.into()]);
                let others = Place::Own(self.context.all.without(TileSet::FIRST));
                self.emit_at(others, Op::Constant, Some(var), &[identity]);
            }
        }
    }

    fn region(&mut self, nest: &Stmt, counted: &For, spread: &Spread) {
        let (context, divided, rank) = (self.context, spread.divided, self.by_tile(|tile| tile as i64));
        let is_whole = spread.migration == Migration::Whole;
        let loops = divisible_loops(nest);
        let trips =
            loops.iter().find(|(stmt, _)| LoopKey::of(stmt) == divided).map_or(counted.trips, |(_, own)| own.trips);
        let footprint = Footprint::new(&mut self.scratch, nest, divided, &self.unchanging)
            .expect("a plan holds only what can be spread");
        let trips = self.scratch.binary(Binary::Max, trips, 0);
        let guard = footprint.guard(&mut self.scratch, trips, context.hardware.cache.line_bytes.into());
        let (first, count) =
            divide(&mut self.scratch, trips, guard, rank, spread.tiles as i64, context.all.len() as i64);
        self.select_scratch();
        self.flush_homes(&footprint, trips, is_whole);
        let has_phases = footprint.streams.iter().any(|stream| stream.stores);
        if !has_phases {
            self.share = Some(Share { divided, first, count, has_phases });
            self.counted(nest, counted);
        } else {
            let [phase_first, phase_count, phases] = [(); 3].map(|()| self.fresh());
            self.assign(phase_first, Expr::Copy(first));
            self.assign(phase_count, Expr::Binary(Binary::Min, guard, count));
            self.assign(phases, Expr::Copy(1.into()));
            self.share = Some(Share { divided, first: phase_first.into(), count: phase_count.into(), has_phases });
            let phase = |selector: &mut Self| {
                selector.hoisted = None;
                if may_fault(counted) {
                    selector.emit_at(selector.place, Op::Put(IN_FIRST_PHASE), None, &[phases.into()]);
                }
                selector.counted(nest, counted);
                selector.flush_share(&footprint, true, (!is_whole).then_some((phase_first.into(), phase_count.into())));
                selector.emit_at(selector.place, Op::Barrier, None, &[]);
            };
            self.repeat(context.all, true, &[], phase, |selector| {
                selector.assign(phase_first, Expr::Binary(Binary::Add, phase_first.into(), phase_count.into()));
                selector.assign(phase_count, Expr::Binary(Binary::Sub, count, phase_count.into()));
                selector.assign(phases, Expr::Binary(Binary::Sub, phases.into(), 1.into()));
                selector.branch(Opcode::Bgez, &[phases.into()], context.all, Odds::Taken)
            });
        }
        self.flush_share(&footprint, false, (!is_whole).then_some((first, count)));
        self.share = None;
    }

    /// Rule 1. A sweep costs more than a small footprint, but leaves nothing for later regions to flush.
    fn flush_homes(&mut self, footprint: &Footprint, trips: Operand, is_whole: bool) {
        let (Some(stale), false) = (self.stale, footprint.streams.is_empty() && footprint.scattered.is_empty()) else {
            return;
        };
        let (all, cache_bytes) = (self.context.all, i64::from(self.context.hardware.cache.bytes));
        let mut to_end = vec![self.branch(Opcode::Beq, &[stale.into(), ZERO], all, Odds::Even)];
        let mut bytes = Operand::Int(if footprint.scattered.is_empty() { 0 } else { cache_bytes });
        for stream in &footprint.streams {
            let (low, high) =
                Stream { low: ZERO, high: stream.width, ..*stream }.extent(&mut self.scratch, ZERO, trips);
            let length = self.scratch.binary(Binary::Sub, high, low);
            bytes = self.scratch.binary(Binary::Add, bytes, length);
        }
        self.select_scratch();
        let is_small = Condition::new(Compare::Below, bytes, cache_bytes / 4);
        let known = if footprint.scattered.is_empty() && !is_whole { is_small.constant() } else { Some(false) };
        let to_sweep = known.is_none().then(|| self.branch_when(is_small, false, all, Odds::Even));
        if known != Some(false) {
            for stream in &footprint.streams {
                let home = TileSet::of(self.context.homes[stream.object.index()]);
                self.flush_stream(stream, home, ZERO, trips);
            }
            to_end.push(self.end_block(Exit::Jump(UNKNOWN)));
        }
        to_sweep.into_iter().for_each(|branch| self.land(branch));
        if known != Some(true) {
            self.emit_at(Place::Own(self.context.plan.team), Op::Sweep, None, &[]);
            self.assign(stale, Expr::Copy(ZERO));
            self.end_block(Exit::Next);
        }
        to_end.into_iter().for_each(|from| self.land(from));
        self.emit_at(self.place, Op::Barrier, None, &[]);
    }

    /// Rule 2, for the objects that the nest stores to or for the others. `part` is the first iteration and the
    /// count, unless whole objects are flushed.
    fn flush_share(&mut self, footprint: &Footprint, stored: bool, part: Option<(Operand, Operand)>) {
        let swept: Vec<_> = footprint
            .streams
            .iter()
            .filter(|_| part.is_none())
            .map(|stream| stream.object)
            .chain(footprint.scattered.iter().copied())
            .collect();
        let sweeps_each_phase = swept.iter().any(|&object| footprint.is_stored(object));
        let sweeps = if stored { sweeps_each_phase } else { !swept.is_empty() };
        let streams: Vec<_> =
            footprint.streams.iter().filter(|each| footprint.is_stored(each.object) == stored).collect();
        if !stored && sweeps_each_phase || !sweeps && streams.is_empty() {
            return;
        }
        // With no iterations of its own, a tile has still run the loops around the divided one.
        if let Some((first, count)) = part.filter(|_| !sweeps) {
            let count = self.scratch.binary(Binary::Max, count, 1);
            streams.into_iter().for_each(|stream| self.flush_stream(stream, self.context.all, first, count));
        } else {
            self.emit_at(self.place, Op::Sweep, None, &[]);
        }
    }

    fn flush_stream(&mut self, stream: &Stream, tiles: TileSet, first: Operand, count: Operand) {
        let (low, high) = stream.extent(&mut self.scratch, first, count);
        self.select_scratch();
        self.emit_at(Place::Own(tiles), Op::FlushRange, None, &[low, high]);
    }

    /// Folds the first `tiles` tiles' parts in a tree.
    fn combine(&mut self, Reduction { var, operator }: Reduction, tiles: usize) {
        let ty = self.scratch.function.type_of(var.into());
        let (part, whole) = (self.scratch.variable(ty), self.scratch.variable(ty));
        self.emit_at(Place::Own(self.context.all), Op::Raw(Opcode::Move), Some(whole), &[var.into()]);
        for distance in (0..).map(|level| 1 << level).take_while(|&distance| distance < tiles) {
            for left in (0..tiles - distance).step_by(2 * distance) {
                self.at(Place::Own(TileSet::of(TileId(left as u8))), |selector| {
                    let right = TileId((left + distance) as u8);
                    selector.emit_at(selector.place, Op::Fetch(right), Some(part), &[whole.into()]);
                    selector.assign(whole, Expr::Binary(operator, whole.into(), part.into()));
                });
            }
        }
        let result = self.scratch.variable(ty);
        self.emit_at(Place::Own(TileSet::FIRST), Op::Raw(Opcode::Move), Some(result), &[whole.into()]);
        self.emit_at(self.in_order(), Op::Raw(Opcode::Move), Some(var), &[result.into()]);
        self.end_block(Exit::Next);
    }

    /// The loop's count and inductions, cut to this tile's share if it is the divided loop.
    pub(super) fn own_iterations(&mut self, stmt: &Stmt, counted: &For) -> (Operand, Vec<Induction>) {
        let Some(&Share { first, count, .. }) = self.share.as_ref().filter(|share| share.divided == LoopKey::of(stmt))
        else {
            return (counted.trips, counted.inductions.clone());
        };
        let advance = |&induction: &Induction| {
            let skipped = self.scratch.binary(Binary::Mul, induction.step, first);
            Induction { start: self.scratch.binary(Binary::Add, induction.start, skipped), ..induction }
        };
        let inductions = counted.inductions.iter().map(advance).collect();
        self.select_scratch();
        (count, inductions)
    }

    /// Whether `block` holds a spread or divided loop or an exchange, so that copying the block would lose it.
    pub(super) fn holds_divided_work(&self, block: &[Stmt]) -> bool {
        let mut found = false;
        scode::walk(block, &mut |stmt| {
            found |= match &self.share {
                Some(share) => share.divided == LoopKey::of(stmt),
                None => self.context.plan.spread.contains_key(&LoopKey::of(stmt)) || self.has_exchanges(stmt),
            }
        });
        found
    }
}

/// A tile's first iteration and count. Shares are even, lie in the order of the tiles, and are empty or
/// at least twice the guard; only a single share may be shorter.
fn divide(
    builder: &mut Builder,
    trips: Operand,
    guard: Operand,
    rank: Operand,
    tiles: i64,
    all: i64,
) -> (Operand, Operand) {
    use Binary::*;
    let guard = builder.binary(Min, guard, trips);
    let least = builder.binary(Add, guard, guard);
    let even = builder.binary(Div, trips, tiles);
    let size = builder.binary(Max, even, least);
    let rest = builder.binary(Rem, trips, tiles);
    let longer = builder.compute(Expr::Select(Condition::new(Compare::Less, even, least), ZERO, rest));
    let latest = builder.binary(Sub, trips, least);
    let is_exact = (size.as_int().zip(trips.as_int())).is_some_and(|(size, trips)| size * tiles == trips);
    if is_exact && tiles == all {
        return (builder.binary(Mul, rank, size), size);
    }
    let next = builder.binary(Add, rank, 1);
    let [first, end] = [rank, next].map(|tile| {
        let (whole, extra) = (builder.binary(Mul, tile, size), builder.binary(Min, tile, longer));
        let start = builder.binary(Add, whole, extra);
        builder.compute(Expr::Select(Condition::new(Compare::Less, latest, start), trips, start))
    });
    let first = builder.compute(Expr::Select(Condition::new(Compare::Equal, rank, 0), ZERO, first));
    (first, builder.binary(Sub, end, first))
}

pub fn identity(operator: Binary, ty: Type, hardware: &Hardware) -> Operand {
    let greatest = i64::MAX >> (64 - hardware.word.bits());
    match (operator.unchecked(), ty) {
        (Binary::Min | Binary::Max, Type::Float) => Operand::Float(f64::NAN),
        (Binary::Mul, Type::Float) => Operand::Float(1.0),
        (_, Type::Float) => Operand::Float(-0.0),
        (Binary::Min, _) => Operand::Int(greatest),
        (Binary::Max, _) => Operand::Int(-greatest - 1),
        (Binary::Mul, _) => Operand::Int(1),
        (Binary::And, _) => Operand::Int(-1),
        _ => ZERO,
    }
}
