//! What is known of each integer before the program runs: a block, plus a sum of bounded unknowns.
//!
//! An address is taken to lie in the block from whose pointer it was computed.

use loops::{Affine, Interval};
use scode::{ObjectId, TableId};

use super::words::Words;

/// Stands for one block of an object, wherever that lies at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block {
    pub object: ObjectId,
    pub source: Source,
}

/// The numbers grow as the program is followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Table(TableId),
    Allocated(u32),
    /// What a pointer holds where two paths meet.
    Merged(u32),
}

impl Block {
    /// Whether two names may stand for the same block.
    pub fn may_be(self, other: Block) -> bool {
        let may_hold = |merged: Source, other: Source| match (merged, other) {
            (Source::Merged(then), Source::Allocated(made)) => made < then,
            (merged, _) => matches!(merged, Source::Merged(_)),
        };
        self != other
            && self.object == other.object
            && (may_hold(self.source, other.source) || may_hold(other.source, self.source))
    }
}

/// An unknown that lies in `0..count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ranged {
    pub number: u32,
    pub count: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Value {
    pub block: Option<Block>,
    /// `None` if nothing is known of the rest.
    pub offset: Option<Affine<Ranged>>,
}

/// The least and the greatest value of a sum, unless it may wrap in either precision.
pub fn bounds(sum: &Affine<Ranged>) -> Option<(i64, i64)> {
    let Interval { low, high } = sum.interval(|term| Interval { low: 0, high: (term.count - 1).into() });
    Some((i32::try_from(low).ok()?.into(), i32::try_from(high).ok()?.into()))
}

impl Value {
    pub fn new(block: Option<Block>, offset: Option<Affine<Ranged>>) -> Value {
        Value { block, offset: offset.filter(|sum| bounds(sum).is_some()) }
    }

    pub fn as_literal(&self) -> Option<i64> {
        self.offset.as_ref()?.as_constant().filter(|_| self.block.is_none())
    }

    /// The least and the greatest value, or offset in its block.
    pub fn bounds(&self) -> Option<(i64, i64)> {
        bounds(self.offset.as_ref()?)
    }

    pub fn terms(&self) -> impl Iterator<Item = (Ranged, i64)> {
        self.offset.iter().flat_map(Affine::terms)
    }

    /// The words that this address may name in a block of `size` words, and whether it names them all.
    pub fn words(&self, size: i64, word_bytes: i64) -> (Words, bool) {
        let (low, high) = self.bounds().map_or((0, size), |(low, high)| (low / word_bytes, high / word_bytes));
        let is_aligned = self.terms().all(|(_, multiple)| multiple % word_bytes == 0);
        let start = Some(Words::range(low..low + 1)).filter(|_| self.offset.is_some() && is_aligned);
        let mut steps = Vec::from_iter(self.terms().map(|(term, multiple)| (multiple.abs() / word_bytes, term.count)));
        steps.sort_unstable();
        let exact = steps.into_iter().fold(start, |words, (step, count)| words?.repeated(step, count));
        let is_exact = exact.is_some();
        (exact.unwrap_or(Words::range(low..high + 1)).within(&Words::range(0..size)), is_exact)
    }
}
