//! The cache model: which lines each tile holds and where blocks lie. It holds no data.

use std::collections::BTreeMap;

use raw::{Hardware, TileId};
use rustc_hash::FxHashMap;
use scode::ObjectId;

use super::timing::Cost;
use crate::emit::LINES_PER_TURN;

/// The instructions of a flush routine outside its loop, and inside it besides the flushes.
const FLUSH_SETUP: f64 = 9.0;
const FLUSH_TURN: f64 = 3.0;

#[derive(Clone, Copy, PartialEq)]
struct Line {
    number: u64,
    dirty: bool,
}

pub struct Memory<'a> {
    hardware: &'a Hardware,
    /// By tile and then by set, the most recently used first.
    caches: Vec<Vec<Option<Line>>>,
    pub heap_end: i64,
    /// By address: the object and the bytes of each table and each allocated block.
    blocks: BTreeMap<i64, (ObjectId, u64)>,
    spare: FxHashMap<u64, Vec<i64>>,
}

impl<'a> Memory<'a> {
    pub fn new(hardware: &'a Hardware, tiles: usize, heap_start: u64) -> Memory<'a> {
        let caches = vec![vec![None; hardware.cache.lines() as usize]; tiles];
        let heap_end = heap_start.next_multiple_of(hardware.cache.line_bytes.into()) as i64;
        Memory { hardware, caches, heap_end, blocks: BTreeMap::new(), spare: FxHashMap::default() }
    }

    pub fn place(&mut self, address: i64, object: ObjectId, bytes: u64) {
        self.blocks.insert(address, (object, bytes));
    }

    pub fn object_at(&self, address: i64) -> Option<ObjectId> {
        self.blocks.range(..=address).next_back().map(|(_, block)| block.0)
    }

    pub fn allocate(&mut self, object: ObjectId, words: i64) -> Option<i64> {
        let bytes = self.hardware.block_bytes(u32::try_from(words).ok()?.into());
        let address = self.spare.get_mut(&bytes).and_then(Vec::pop).unwrap_or_else(|| {
            let next = self.heap_end + (bytes + self.hardware.gap_after(bytes)) as i64;
            std::mem::replace(&mut self.heap_end, next)
        });
        self.place(address, object, bytes);
        Some(address)
    }

    pub fn free(&mut self, address: i64) {
        if let Some((_, bytes)) = self.blocks.remove(&address) {
            self.spare.entry(bytes).or_default().push(address);
        }
    }

    /// Whether the access misses.
    pub fn misses(&mut self, tile: TileId, address: i64, stores: bool) -> bool {
        let number = self.line_of(address);
        let set = self.set(tile, number);
        let found = set.iter().position(|line| line.is_some_and(|line| line.number == number));
        let dirty = stores || found.and_then(|way| set[way]).is_some_and(|line| line.dirty);
        let way = found.or_else(|| set.iter().position(Option::is_none)).unwrap_or(set.len() - 1);
        (0..way).rev().for_each(|way| set[way + 1] = set[way]);
        set[0] = Some(Line { number, dirty });
        found.is_none()
    }

    /// Flushes the lines from one address to another, or all if there is no such range.
    pub fn flush(&mut self, tile: TileId, range: Option<(i64, i64)>) -> Cost {
        let (cache, per_turn) = (self.hardware.cache, u64::from(LINES_PER_TURN));
        let lines = range.map(|(low, high)| (self.line_of(low), self.line_of(high).wrapping_sub(self.line_of(low))));
        let mut dirty = 0;
        let mut drop_line = |line: &mut Option<Line>| dirty += u32::from(line.take().is_some_and(|line| line.dirty));
        let busy = match lines.filter(|&(_, more)| more < cache.lines().into()) {
            Some((first, more)) => {
                let turns = more / per_turn + 1;
                for number in first..first + turns * per_turn {
                    let held =
                        self.set(tile, number).iter_mut().find(|line| line.is_some_and(|line| line.number == number));
                    held.into_iter().for_each(&mut drop_line);
                }
                turns as f64 * (per_turn as f64 + FLUSH_TURN)
            }
            None => {
                self.caches[tile.index()].iter_mut().for_each(drop_line);
                f64::from(cache.lines()) * (1.0 + 0.5 / per_turn as f64)
            }
        };
        // The loop's last turn and the return are both guessed wrong.
        let mispredict = f64::from(2 * self.hardware.latencies.mispredict);
        Cost { busy: busy + FLUSH_SETUP, cache: f64::from(dirty * cache.miss), mispredict, ..Cost::default() }
    }

    fn line_of(&self, address: i64) -> u64 {
        address as u64 >> self.hardware.cache.line_bytes.ilog2()
    }

    fn set(&mut self, tile: TileId, number: u64) -> &mut [Option<Line>] {
        let (lines, ways) = (&mut self.caches[tile.index()], self.hardware.cache.ways as usize);
        let first = (number as usize).wrapping_mul(ways) & (lines.len() - 1);
        &mut lines[first..first + ways]
    }
}
