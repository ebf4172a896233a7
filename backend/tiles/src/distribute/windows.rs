//! Reads that move with a serial loop, such as the pivot column of an elimination. Over the whole loop they cover the
//! block, but one turn needs only a *window* of it, which its holders broadcast once they know where it lies.

use std::ops::Range;

use loops::Affine;
use raw::TileId;
use scode::Var;

use super::accesses::Access;
use super::values::{Block, Ranged, Value, bounds};
use super::words::Words;

/// Rough cycles that each holder's test adds to a window, in words sent.
const TEST_WORDS: i64 = 4;

pub struct Window {
    /// It starts `offset` bytes after the value of this: an address, or else a distance into the block.
    pub anchor: Var,
    pub is_address: bool,
    pub offset: i64,
    pub words: i64,
    /// Who sends each word that it may cover.
    pub senders: Vec<(TileId, Range<i64>)>,
}

/// The loads of one block that move alike.
pub struct Moving {
    pub block: Block,
    pub terms: Affine<Ranged>,
    /// The bytes that they cover, were the terms 0.
    pub bytes: (i64, i64),
    /// By tile: what they may read, whatever the terms.
    pub needed: Vec<Words>,
}

/// An address as its terms that are fixed while the statement runs, which are those older than `first_unknown`, and
/// the bounds on the rest.
pub fn split(access: &Access, first_unknown: u32) -> Option<(Block, Affine<Ranged>, (i64, i64))> {
    let (fixed, rest) = access.address.offset.as_ref()?.split(|term| term.number < first_unknown);
    let block = access.address.block.filter(|block| block.object == access.object)?;
    (access.stored.is_none() && fixed != 0.into()).then_some((block, fixed, bounds(&rest)?))
}

impl Moving {
    /// The window, if it is much cheaper than bringing each tile all that it lacks. `known` are the variables that the
    /// statement leaves alone, and `held` is by tile.
    pub fn window(&self, known: impl Iterator<Item = (Var, Value)>, held: &[Words], word_bytes: i64) -> Option<Window> {
        let moves_alike = |value: &Value| {
            value.block.is_none_or(|block| block == self.block)
                && value.offset.as_ref().is_some_and(|offset| offset.has_terms_of(&self.terms))
        };
        let (anchor, value) = known.filter(|(_, value)| moves_alike(value)).min_by_key(|&(var, _)| var)?;
        let mut unsent = self.needed.iter().fold(Words::default(), |all, own| all.with(own));
        let mut senders = Vec::new();
        for (tile, held) in (0..).zip(held) {
            senders.extend(unsent.within(held).runs().map(|run| (TileId(tile), run)));
            unsent = unsent.without(held);
        }
        let lacks = |(needed, held): (&Words, &Words)| needed.without(held).runs().map(|run| run.end - run.start).sum();
        let most_lacked: i64 = self.needed.iter().zip(held).map(lacks).max()?;
        let words = (self.bytes.1 - self.bytes.0) / word_bytes + 1;
        let is_aligned = self.terms.divided(word_bytes).is_some() && self.bytes.0 % word_bytes == 0;
        let pays = senders.len() <= 2 * held.len() && 2 * (words + TEST_WORDS * senders.len() as i64) < most_lacked;
        let offset = self.bytes.0 - value.offset?.constant;
        (is_aligned && pays).then_some(Window { anchor, is_address: value.block.is_some(), offset, words, senders })
    }
}
