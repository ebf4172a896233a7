//! Negative zeros, which an integer cannot hold, and which `atan2`, division and printing show.
//!
//! In double precision, a whole number that may be -0 is held as a float. A scalar such as `-k` also gets an integer
//! twin, for the subscripts and sums that cannot tell the difference; whichever of the two is not used is dropped.

use facts::Shape;
use library::natives::Math;
use pcode::{Op, Use};

use super::Emitter;
use crate::value::{Held, Part};

/// Whether a zero that `op` gives may be negative.
pub fn may_give_negative_zero(op: &Op, parts: &[Part]) -> bool {
    let (left, right) = (&parts[0], &parts[parts.len() - 1]);
    let is_power_signed = || {
        let is_even = right.known().is_some_and(|exponent| exponent % 2.0 == 0.0);
        !is_even && (left.may_vanish_from_below() || left.range.min < 0.0 && right.range.min < 0.0)
    };
    match op {
        Op::Add => left.may_be_negative_zero() && right.may_be_negative_zero(),
        Op::Sub => left.may_be_negative_zero() && right.range.admits(0.0),
        Op::Negate => true,
        Op::Mul | Op::MulElements if left.at == right.at => false,
        Op::Mul | Op::MulElements => [(left, right), (right, left)].iter().any(|(one, other)| {
            one.may_be_negative_zero() || one.may_have_minus_sign() && (other.range.admits(0.0) || !one.range.whole)
        }),
        Op::RightDivide | Op::RightDivideElements => {
            let is_shrunk = left.range.min < 0.0 && right.range.may_be_infinite();
            left.may_vanish_from_below() || is_shrunk || right.range.min < 0.0
        }
        Op::Pow | Op::PowElements => is_power_signed(),
        Op::Native(name) => match name.as_str() {
            "floor" | "min" | "max" | "not_nan" => parts.iter().any(Part::may_be_negative_zero),
            "select" => parts[1..].iter().any(Part::may_be_negative_zero),
            "ceil" | "round" | "fix" | "narrow" => left.may_vanish_from_below(),
            "pow" => is_power_signed(),
            _ => {
                let keeps_sign = |function: Math| function.apply(-0.0, 1.0).is_sign_negative();
                Math::from_name(name).is_some_and(keeps_sign) && left.may_have_minus_sign()
            }
        },
        _ => false,
    }
}

/// Whether the signs of the operands' zeros change nothing but the sign of a zero result.
pub fn ignores_signs_of_zeros(op: &Op) -> bool {
    match op {
        Op::Native(name) => {
            matches!(name.as_str(), "min" | "max" | "abs" | "whole" | "select" | "quotient" | "remainder")
        }
        _ => matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Negate | Op::Compare(_) | Op::Not | Op::And | Op::Or),
    }
}

impl Emitter {
    /// The scalar as an integer, if only the sign of a zero keeps it from being one.
    pub(super) fn as_integer(&mut self, part: &Part) -> Part {
        if !part.may_be_negative_zero() || !self.word.fits(part.range) {
            return part.clone();
        }
        self.emit(Op::Move, vec![part.at.clone()], &Shape::SCALAR, Held::Int, part.range)
    }

    /// The scalar's integer twin, if it has one.
    pub fn ignoring_sign_of_zero(&self, part: &Part) -> Part {
        match &part.at {
            Use::Float(zero) if zero.0 == 0.0 => self.word.literal(0.0),
            Use::Var(var) if let Some(twin) = self.unit.integer_twins.get(var) => {
                Part { at: twin.clone(), held: Held::Int, range: part.range }
            }
            _ => part.clone(),
        }
    }
}
