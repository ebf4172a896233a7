//! The parts of distributed blocks that a statement accesses, as operands that are computed before it.

use rustc_hash::FxHashSet;
use scode::{ObjectId, Operand, Stmt, StmtKind, walk};

use super::Chainer;
use super::code::{Code, at_most, less, nonzero};
use super::holdings::{OwnCopy, Reach, Routine, Share};
use super::pointers::{Root, Roots};
use crate::mcode::LoopKey;
use crate::select::Footprint;

/// Longer than any block, and short enough not to wrap.
const WHOLE_BLOCK: i64 = (1 << 31) - 8;
/// Streams that move by this many words or more go through a matrix by columns, so those of one block lie close.
const LEAST_COLUMN: i64 = 8;

#[derive(Clone)]
pub struct Use {
    pub object: ObjectId,
    pub copy: OwnCopy,
    pub stores: bool,
    /// It stands for loads with the same reach too.
    pub is_reloaded: bool,
    /// It loads one word of each column, from a block that is also stored to.
    pub is_row: bool,
    pub reach: Reach,
    pub statements: Vec<LoopKey>,
}

impl Reach {
    pub fn whole(copy: OwnCopy) -> Reach {
        Reach { start: copy.base, length: WHOLE_BLOCK.into(), stride: 0.into() }
    }
}

impl Use {
    pub fn is_scattered(&self) -> bool {
        self.reach.length == WHOLE_BLOCK.into()
    }

    pub fn is_crosswise(&self, word: i64) -> bool {
        let is_long = self.reach.length.as_int().is_none_or(|length| length >= LEAST_COLUMN * LEAST_COLUMN * word);
        let is_short = |stride| {
            stride == word || self.reach.length.as_int().is_none() && (1..=2 * LEAST_COLUMN * word).contains(&stride)
        };
        self.reach.stride.as_int().is_some_and(is_short) && is_long
    }

    pub fn call(&self, code: &mut Code, routine: Routine, share: Share) {
        self.unless_null(code, |code| self.copy.call(code, routine, self.reach, share));
    }

    /// An access that is never made may have no block.
    pub fn unless_null(&self, code: &mut Code, write: impl FnOnce(&mut Code)) {
        if let Operand::Table(_) = self.copy.base { write(code) } else { code.when(nonzero(self.copy.base), write) }
    }

    fn can_join(&self, other: &Use, word: i64) -> bool {
        let is_wide =
            self.reach.stride.as_int().is_none_or(|it| it.abs() >= LEAST_COLUMN * word || it == 0 && self.stores);
        let is_same_way = self.reach.stride == other.reach.stride && self.stores == other.stores;
        self.copy.base == other.copy.base
            && is_same_way
            && (self.reach == other.reach || is_wide && !self.is_scattered() && !other.is_scattered())
    }
}

impl Chainer<'_> {
    /// The uses by the accesses that are `wanted`, given each one's statement and block. `divided` is a loop and its
    /// positive count. `None` if a block is not known before `stmt`, or cannot be distributed and is stored to.
    pub(super) fn uses(
        &mut self,
        stmt: &Stmt,
        divided: Option<(LoopKey, Operand)>,
        wanted: &dyn Fn(&Stmt, Option<Root>) -> bool,
    ) -> Option<Vec<Use>> {
        let mut accesses = Vec::new();
        walk(std::slice::from_ref(stmt), &mut |inner| accesses.extend(inner.kind.accessed().map(|it| (inner, it))));
        let roots = std::cell::LazyCell::new(|| Roots::new(self.pointers, self.number, stmt));
        let mut bases = Vec::new();
        for &(inner, address) in &accesses {
            let is_distributed = self.distributed[address.object.index()];
            let is_store = matches!(inner.kind, StmtKind::Store(..));
            let root = (is_distributed || is_store && divided.is_some()).then(|| roots.of(address.base)).flatten();
            bases.push(match root {
                _ if !is_distributed && !is_store || !wanted(inner, root) => None,
                Some(Root::Before(pointer)) if is_distributed => Some(pointer),
                _ => return None,
            });
        }
        if bases.iter().all(Option::is_none) {
            return Some(Vec::new());
        }
        let (streams, positions) =
            Footprint::streams(&mut self.code, stmt, divided.map(|it| it.0), &|position| bases[position].is_some())?;
        let (word, mut uses) = (self.code.word(), Vec::<Use>::new());
        let lengths = Vec::from_iter(streams.iter().map(|stream| self.code.add(stream.width, word)));
        for (((inner, address), base), position) in accesses.into_iter().zip(bases).zip(positions) {
            let Some(base) = base else { continue };
            let (stores, statements) = (matches!(inner.kind, StmtKind::Store(..)), vec![LoopKey::of(inner)]);
            let whole = self.whole_block(address.object, base);
            let reach = position.map_or(whole.reach, |at| Reach {
                start: streams[at].low,
                length: lengths[at],
                stride: streams[at].stride,
            });
            let own = Use { stores, reach, statements, ..whole };
            match uses.iter_mut().find(|known| known.reach == own.reach && known.can_join(&own, word)) {
                Some(known) => known.statements.extend(own.statements),
                None => uses.push(own),
            }
        }
        let mut uses = joined(&mut self.code, uses);
        let stored = Vec::from_iter(uses.iter().filter(|each| each.stores).map(|each| (each.copy.base, each.reach)));
        let loaded = Vec::from_iter(uses.iter().filter(|each| !each.stores).map(|each| (each.copy.base, each.reach)));
        uses.iter_mut().for_each(|each| each.is_reloaded = loaded.contains(&(each.copy.base, each.reach)));
        // A claim brings what it covers.
        uses.retain(|each| each.stores || !stored.contains(&(each.copy.base, each.reach)));
        for (each, (_, trips)) in uses.iter_mut().zip(divided.into_iter().cycle()) {
            each.reach = rising(&mut self.code, each.reach, trips);
        }
        Some(uses)
    }

    /// The loads of all of the block that `pointer` points into.
    pub(super) fn whole_block(&mut self, object: ObjectId, pointer: Operand) -> Use {
        let copy = OwnCopy { base: self.start_of(pointer), header: self.header };
        Use {
            object,
            copy,
            stores: false,
            is_reloaded: false,
            is_row: false,
            reach: Reach::whole(copy),
            statements: Vec::new(),
        }
    }
}

/// Brings a share the words that it loads. Whole columns are not worth bringing for a row if a claim will then drop them.
pub fn fetch_loads(code: &mut Code, uses: &[Use], share: Share) {
    for load in uses.iter().filter(|each| !each.stores) {
        load.call(code, if load.is_row { Routine::FetchRow } else { Routine::Fetch }, share);
    }
}

/// With those inside them.
pub fn statements_of<'a>(statements: impl IntoIterator<Item = &'a Stmt>) -> FxHashSet<LoopKey> {
    let mut keys = FxHashSet::default();
    statements
        .into_iter()
        .for_each(|it| walk(std::slice::from_ref(it), &mut |inner| _ = keys.insert(LoopKey::of(inner))));
    keys
}

fn joined(code: &mut Code, uses: Vec<Use>) -> Vec<Use> {
    let (mut all, word) = (Vec::<Use>::new(), code.word());
    let stored = Vec::from_iter(uses.iter().filter(|each| each.stores).map(|each| each.copy.base));
    for mut own in uses {
        let is_across = own.reach.stride.as_int().is_none_or(|stride| stride >= LEAST_COLUMN * word);
        own.is_row = is_across && !own.stores && own.reach.length == word.into() && stored.contains(&own.copy.base);
        let Some(known) = all.iter_mut().find(|known| known.can_join(&own, word) && !(known.is_row && own.is_row))
        else {
            all.push(own);
            continue;
        };
        let [one, other] = [known.reach, own.reach].map(|reach| code.add(reach.start, reach.length));
        let (start, end) = (code.min(known.reach.start, own.reach.start), code.max(one, other));
        known.reach = Reach { start, length: code.sub(end, start), ..own.reach };
        known.is_row = false;
        known.statements.extend(own.statements);
    }
    all
}

/// A reach that goes backwards becomes one that stands still, and covers all that it passes.
fn rising(code: &mut Code, reach: Reach, trips: Operand) -> Reach {
    if let Operand::Int(0..) = reach.stride {
        return reach;
    }
    let (last, backwards) = (code.sub(trips, 1), code.min(reach.stride, 0));
    let travel = code.mul(backwards, last);
    Reach {
        start: code.add(reach.start, travel),
        length: code.sub(reach.length, travel),
        stride: code.sub(reach.stride, backwards),
    }
}

/// Is 1 if the iterations store to separate runs, and no stored block goes by two names. Otherwise one tile must run all.
pub fn are_apart(code: &mut Code, uses: &[Use], is_moving: impl Fn(&Use) -> bool) -> Operand {
    let mut holds = Operand::Int(1);
    for (position, stored) in uses.iter().enumerate().filter(|(_, each)| each.stores) {
        if is_moving(stored) {
            let fits = code.test(at_most(stored.reach.length, stored.reach.stride));
            holds = code.and(holds, fits);
        }
        for (_, other) in uses.iter().enumerate().filter(|&(at, other)| at < position || !other.stores) {
            let (one, other_base) = (stored.copy.base, other.copy.base);
            let are_tables = matches!((one, other_base), (Operand::Table(_), Operand::Table(_)));
            if other.object == stored.object && one != other_base && !are_tables {
                let differ = code.test(scode::Condition::new(scode::Compare::NotEqual, one, other_base));
                holds = code.and(holds, differ);
            }
        }
    }
    holds
}

/// Whether the loads of a block that a loop also stores to may read what other iterations store. Each is 0 or 1.
pub struct Crossings {
    pub reads_previous: Operand,
    pub reads_next: Operand,
    /// No load reaches further than that.
    pub are_short: Operand,
}

pub fn crossings<'a>(code: &mut Code, stored: &Use, loads: impl Iterator<Item = &'a Use>, trips: Operand) -> Crossings {
    let mut all = Crossings { reads_previous: 0.into(), reads_next: 0.into(), are_short: 1.into() };
    let Reach { start, length, stride } = stored.reach;
    for load in loads.filter(|load| load.copy.base == stored.copy.base && !load.stores) {
        // How far the load starts before the store ends, and ends after the store starts.
        let gap = code.sub(load.reach.start, start);
        let (below, above) = (code.sub(length, gap), code.add(gap, load.reach.length));
        let (twice, moves_alike) = (code.add(stride, stride), code.test(super::code::equal(load.reach.stride, stride)));
        let [previous, next, is_near_below, is_near_above] =
            [less(stride, below), less(stride, above), at_most(below, twice), at_most(above, twice)]
                .map(|it| code.test(it));
        let is_near = code.and(is_near_below, is_near_above);
        let is_near = code.and(is_near, moves_alike);
        let last = code.sub(trips, 1);
        let [own_travel, travel] = [load.reach.stride, stride].map(|stride| code.mul(stride, last));
        let [end, stored_end] = [code.add(above, own_travel), code.add(length, travel)];
        let [is_below, is_above] = [at_most(end, 0), at_most(stored_end, gap)].map(|it| code.test(it));
        let is_clear = code.or(is_below, is_above);
        let is_short = if load.is_scattered() { 0.into() } else { code.or(is_near, is_clear) };
        let [previous, next] = [previous, next].map(|reads| code.and(reads, is_near));
        all = Crossings {
            reads_previous: code.or(all.reads_previous, previous),
            reads_next: code.or(all.reads_next, next),
            are_short: code.and(all.are_short, is_short),
        };
    }
    all
}
