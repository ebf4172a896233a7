//! Stores that a tile makes in its own copy, whoever owns the words, and then sends to those who hold them. That suits a
//! loop that stores to a small part of a block, or to several parts, since all the tiles can share it and nothing moves for good.

use scode::{For, Operand, has_jump};

use super::code::{Code, at_most};
use super::holdings::{Reach, Routine, Share};
use super::uses::Use;
use crate::mcode::LoopKey;

/// Is 1 if the stores to one block keep to separate parts of it, so that delivering one cannot undo another.
pub fn are_disjoint(code: &mut Code, uses: &[Use], trips: Operand) -> Option<Operand> {
    let (stored, mut holds) = (Vec::from_iter(uses.iter().filter(|each| each.stores)), Operand::Int(1));
    (!stored.is_empty() && stored.iter().all(|each| !each.is_scattered())).then_some(())?;
    for (position, own) in stored.iter().enumerate() {
        for other in stored[..position].iter().filter(|other| other.copy.base == own.copy.base) {
            let [is_below, is_above] = [(own, other), (other, own)].map(|(lower, upper)| {
                let extent = code.mul(lower.reach.stride, trips);
                let end = code.add(lower.reach.start, extent);
                code.test(at_most(end, upper.reach.start))
            });
            let is_apart = code.or(is_below, is_above);
            holds = code.and(holds, is_apart);
        }
    }
    Some(holds)
}

/// A tile delivers all the words from its first store to the next tile's, so it needs those that it may not store itself.
pub fn prepare(code: &mut Code, stored: &Use, divided: &For, share: Share) {
    let (Reach { length, stride, .. }, word) = (stored.reach, code.word().into());
    let is_certain =
        !has_jump(&divided.body) && divided.body.iter().any(|it| stored.statements.contains(&LoopKey::of(it)));
    if stored.is_reloaded || !is_certain || [length, stride] != [word; 2] {
        let reach = Reach { length: code.max(length, stride), ..stored.reach };
        Use { reach, ..stored.clone() }.call(code, Routine::Fetch, share);
    }
}
