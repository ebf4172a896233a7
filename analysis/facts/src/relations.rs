//! Comparisons of real numbers: when their ranges decide one, and what one tells about its operands.

use hir::body::BinaryOp;

use crate::Range;

/// Whether `x op y` holds, if the ranges tell. `gap` bounds `x - y`.
pub fn decided(op: BinaryOp, x: Range, y: Range, gap: Range) -> Option<bool> {
    let (x, y) = (without_vague_bounds(x), without_vague_bounds(y));
    let may_be_less = x.min < y.max && gap.min < 0.0;
    let may_be_equal = x.meet(y).has_numbers() && gap.admits(0.0);
    let may_be_greater = x.max > y.min && gap.max > 0.0;
    let cases = [may_be_less, may_be_equal, may_be_greater, x.nan || y.nan];
    let holds = match op {
        BinaryOp::Less => [true, false, false, false],
        BinaryOp::LessEqual => [true, true, false, false],
        BinaryOp::Greater => [false, false, true, false],
        BinaryOp::GreaterEqual => [false, true, true, false],
        BinaryOp::Equal => [false, true, false, false],
        _ => [true, false, true, true],
    };
    let may_give = |truth: bool| cases.iter().zip(holds).any(|(&is_possible, holds)| is_possible && holds == truth);
    (may_give(true) != may_give(false)).then(|| may_give(true))
}

/// A bound that says only "finite" orders nothing but the infinities.
fn without_vague_bounds(range: Range) -> Range {
    let is_vague = |bound: f64| bound.abs() == Range::FINITE.max && range.min < range.max;
    let far = |bound: f64| if is_vague(bound) { f64::MAX.copysign(bound) } else { bound };
    Range { min: far(range.min), max: far(range.max), ..range }
}

/// What is left of `own` for a number that stands in `relation` to one in `other`. It may still be NaN.
pub fn related(own: Range, relation: BinaryOp, other: Range) -> Range {
    let infinity = f64::INFINITY;
    let (min, max) = match relation {
        BinaryOp::Less => (-infinity, other.max.next_down()),
        BinaryOp::LessEqual => (-infinity, other.max),
        BinaryOp::Greater => (other.min.next_up(), infinity),
        BinaryOp::GreaterEqual => (other.min, infinity),
        BinaryOp::Equal => (other.min, other.max),
        _ if other.constant() == Some(own.min) => (own.min.next_up(), infinity),
        _ if other.constant() == Some(own.max) => (-infinity, own.max.next_down()),
        _ => return own,
    };
    own.meet(Range::new(min, max, relation == BinaryOp::Equal && other.whole, true))
}

/// The comparison that holds where `op` does not, unless an operand is NaN.
pub fn opposite(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Less => BinaryOp::GreaterEqual,
        BinaryOp::LessEqual => BinaryOp::Greater,
        BinaryOp::Greater => BinaryOp::LessEqual,
        BinaryOp::GreaterEqual => BinaryOp::Less,
        BinaryOp::Equal => BinaryOp::NotEqual,
        _ => BinaryOp::Equal,
    }
}

/// The same comparison with its operands swapped.
pub fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Less => BinaryOp::Greater,
        BinaryOp::LessEqual => BinaryOp::GreaterEqual,
        BinaryOp::Greater => BinaryOp::Less,
        BinaryOp::GreaterEqual => BinaryOp::LessEqual,
        same => same,
    }
}
