//! Ranges of integers, and the range of a sum from those of its terms.

use crate::affine::Affine;

/// Both ends are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

impl Interval {
    pub const FLAG: Interval = Interval { low: 0, high: 1 };

    pub fn exactly(value: i64) -> Interval {
        Interval { low: value.into(), high: value.into() }
    }

    pub fn plus(self, other: Interval) -> Interval {
        Interval { low: self.low.saturating_add(other.low), high: self.high.saturating_add(other.high) }
    }

    pub fn times(self, other: Interval) -> Interval {
        let corners = [self.low, self.high].map(|left| [other.low, other.high].map(|right| left.saturating_mul(right)));
        let corners = corners.as_flattened().iter().copied();
        Interval { low: corners.clone().min().unwrap_or(0), high: corners.max().unwrap_or(0) }
    }

    pub fn join(self, other: Interval) -> Interval {
        Interval { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// Where the two are apart the code is never reached, and `other` will do.
    pub fn meet(self, other: Interval) -> Interval {
        let met = Interval { low: self.low.max(other.low), high: self.high.min(other.high) };
        if met.low <= met.high { met } else { other }
    }

    pub fn lies_in(self, other: Interval) -> bool {
        other.low <= self.low && self.high <= other.high
    }
}

impl<T: Copy + Ord> Affine<T> {
    /// The bounds on the exact sum, which must not have overflowed.
    pub fn interval(&self, of_term: impl Fn(T) -> Interval) -> Interval {
        let add = |sum: Interval, (term, multiple)| sum.plus(of_term(term).times(Interval::exactly(multiple)));
        self.terms().fold(Interval::exactly(self.constant), add)
    }
}
