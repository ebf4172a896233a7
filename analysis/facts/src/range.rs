//! Intervals that hold every element of a real array.
//!
//! Rounding to nearest is monotonic, so the four basic operations, done on the bounds in doubles, bound their results
//! with no margin. Anything else is rounded outward.

use std::hash::{Hash, Hasher};

use super::{Class, Classes};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    /// Bounds on the elements that are not NaN. If there are none, `min` exceeds `max`. Zero may be either zero.
    pub min: f64,
    pub max: f64,
    /// Each element is a whole number, infinite or NaN.
    pub whole: bool,
    pub nan: bool,
}

/// Where widening stops on its way to infinity. Adding a size or a count to it changes nothing, so a counter stays
/// finite, and the difference of two counters is not NaN.
const VAST: f64 = 1e60;

impl Range {
    pub const ANY: Self = Self { min: f64::NEG_INFINITY, max: f64::INFINITY, whole: false, nan: true };
    pub const NONE: Self = Self { min: f64::INFINITY, max: f64::NEG_INFINITY, whole: true, nan: false };
    pub const BOOLEAN: Self = Self { min: 0.0, max: 1.0, whole: true, nan: false };
    pub const ZERO: Self = Self { min: 0.0, max: 0.0, whole: true, nan: false };
    pub const FINITE: Self = Self { min: -VAST, max: VAST, whole: false, nan: false };

    pub fn new(min: f64, max: f64, whole: bool, nan: bool) -> Self {
        let (min, max) =
            if whole && !(is_whole(min) && is_whole(max)) { (min.ceil(), max.floor()) } else { (min, max) };
        if min > max {
            return Self { nan, ..Self::NONE };
        }
        // Adding zero turns -0 into 0, so that equal ranges have equal bits.
        Self { min: min + 0.0, max: max + 0.0, whole: whole || (min == max && is_whole(min)), nan }
    }

    pub fn real(min: f64, max: f64) -> Self {
        Self::new(min, max, false, false)
    }

    pub fn whole(min: f64, max: f64) -> Self {
        Self::new(min, max, true, false)
    }

    pub fn of(value: f64) -> Self {
        if value.is_nan() { Self { nan: true, ..Self::NONE } } else { Self::real(value, value) }
    }

    /// Every value that an element of the class can hold.
    pub fn of_class(class: Class) -> Self {
        let signed = |bits: i32| Self::whole(-(2f64.powi(bits - 1)), 2f64.powi(bits - 1) - 1.0);
        let unsigned = |bits: i32| Self::whole(0.0, 2f64.powi(bits) - 1.0);
        match class {
            Class::Int8 => signed(8),
            Class::Int16 => signed(16),
            Class::Int32 => signed(32),
            Class::Int64 => signed(64),
            Class::Logical => unsigned(1),
            Class::UInt8 => unsigned(8),
            Class::UInt16 | Class::Char => unsigned(16),
            Class::UInt32 => unsigned(32),
            Class::UInt64 => unsigned(64),
            _ => Self::ANY,
        }
    }

    pub fn of_classes(classes: Classes) -> Self {
        classes.iter().fold(Self::NONE, |all, class| all.join(Self::of_class(class)))
    }

    pub fn truth(known: Option<bool>) -> Self {
        known.map_or(Self::BOOLEAN, |known| Self::of(f64::from(known)))
    }

    pub fn or_nan(self, nan: bool) -> Self {
        Self { nan: self.nan || nan, ..self }
    }

    pub fn constant(self) -> Option<f64> {
        (self.min == self.max && !self.nan).then_some(self.min)
    }

    pub fn has_numbers(self) -> bool {
        self.min <= self.max
    }

    pub fn admits(self, value: f64) -> bool {
        if value.is_nan() {
            self.nan
        } else {
            self.min <= value && value <= self.max && (!self.whole || is_whole(value))
        }
    }

    pub fn may_be_infinite(self) -> bool {
        self.min == f64::NEG_INFINITY || self.max == f64::INFINITY
    }

    pub fn is_finite(self) -> bool {
        !self.nan && !self.may_be_infinite()
    }

    /// Whether every element is nonzero, or every one is zero.
    pub fn is_true(self) -> Option<bool> {
        if self.constant() == Some(0.0) { Some(false) } else { (!self.admits(0.0)).then_some(true) }
    }

    pub fn join(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max), self.whole && other.whole, self.nan || other.nan)
    }

    pub fn meet(self, other: Self) -> Self {
        Self::new(self.min.max(other.min), self.max.min(other.max), self.whole || other.whole, self.nan && other.nan)
    }

    /// Joins, and sends a bound that has moved to the next of a few stops.
    pub fn widen(self, next: Self) -> Self {
        let mut joined = self.join(next);
        let stop = |bound: f64| [-1.0, 0.0, 1.0, VAST].into_iter().find(|&stop| stop >= bound).unwrap_or(f64::INFINITY);
        if self.has_numbers() && joined.max > self.max {
            joined.max = stop(joined.max);
        }
        if self.has_numbers() && joined.min < self.min {
            joined.min = 0.0 - stop(-joined.min);
        }
        joined
    }

    /// Widens, but takes a bound no further than the nearest of `stops` that holds it.
    pub fn widen_to(self, next: Self, stops: &[f64]) -> Self {
        let (joined, far) = (self.join(next), self.widen(next));
        let min = stops.iter().copied().filter(|&stop| stop <= joined.min).fold(far.min, f64::max);
        let max = stops.iter().copied().filter(|&stop| stop >= joined.max).fold(far.max, f64::min);
        Self { min, max, ..joined }
    }

    /// Rounds the bounds outward to small whole numbers or powers of two, so that similar calls share a context.
    pub fn coarsened(self) -> Self {
        let up = |bound: f64| match bound {
            _ if bound.abs() <= 16.0 => bound.ceil(),
            _ if bound < 0.0 => -((-bound).min(VAST).log2().floor() - 1.0).exp2(),
            _ if bound <= 4e9 => ((bound + 0.5).log2().ceil().exp2()).max(bound),
            _ if bound <= VAST => VAST,
            _ => f64::INFINITY,
        };
        if self.min >= self.max { self } else { Self::new(-up(-self.min), up(self.max), self.whole, self.nan) }
    }

    /// Keeps only the sign, and whether the elements are whole and finite.
    pub fn generalised(self) -> Self {
        if self.has_numbers() {
            Self { whole: self.whole, ..Self::ZERO }.widen(self).widen(Self::of(2.0))
        } else {
            self
        }
    }

    /// Allows for the error of a library function or of a long sum.
    pub fn padded(self, relative: f64) -> Self {
        let margin = |bound: f64| {
            if bound.is_finite() && !(self.whole && bound.abs() < 1e12) { bound.abs() * relative } else { 0.0 }
        };
        Self::new(self.min - margin(self.min), self.max + margin(self.max), self.whole, self.nan)
    }

    /// The image under a function that never decreases.
    pub fn map(self, rising: impl Fn(f64) -> f64, whole: bool) -> Self {
        if self.has_numbers() { Self::new(rising(self.min), rising(self.max), whole, self.nan) } else { self }
    }

    /// After conversion to `class`, which rounds and saturates.
    pub fn converted(self, class: Class) -> Self {
        let limits = Range::of_class(class);
        match class {
            Class::Double => self,
            Class::Single => self.map(|bound| f64::from(bound as f32), self.whole),
            Class::Logical => Self::truth(self.is_true()),
            Class::Char if self.whole && self.join(limits) == limits => self,
            _ if class.is_integer() => {
                let rounded =
                    Self { nan: false, ..self.map(|bound| bound.round().clamp(limits.min, limits.max), true) };
                if self.nan { rounded.join(Self::ZERO) } else { rounded }
            }
            _ => limits,
        }
    }

    pub fn negated(self) -> Self {
        Self::new(-self.max, -self.min, self.whole, self.nan)
    }

    pub fn magnitude(self) -> Self {
        Self::new(self.min.max(-self.max).max(0.0), self.max.max(-self.min), self.whole, self.nan)
    }

    pub fn plus(self, other: Self) -> Self {
        let cancels = |a: Self, b: Self| a.max == f64::INFINITY && b.min == f64::NEG_INFINITY;
        self.corners(other, |a, b| a + b, self.whole && other.whole)
            .or_nan(cancels(self, other) || cancels(other, self))
    }

    pub fn minus(self, other: Self) -> Self {
        self.plus(other.negated())
    }

    pub fn times(self, other: Self) -> Self {
        let is_undefined = |a: Self, b: Self| a.admits(0.0) && b.may_be_infinite();
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        self.corners(other, product, self.whole && other.whole)
            .or_nan(is_undefined(self, other) || is_undefined(other, self))
    }

    pub fn over(self, divisor: Self) -> Self {
        let is_undefined =
            (self.admits(0.0) && divisor.admits(0.0)) || (self.may_be_infinite() && divisor.may_be_infinite());
        let quotient = match divisor.admits(0.0) {
            true => Self { nan: self.nan || divisor.nan, ..Self::ANY },
            false => {
                let quotient = |a: f64, b: f64| if b.is_infinite() { 0.0 } else { a / b };
                self.corners(divisor, quotient, self.whole && divisor.magnitude().constant() == Some(1.0))
            }
        };
        quotient.or_nan(is_undefined)
    }

    /// The real powers. The caller has ruled out a negative base under a fractional exponent.
    pub fn power(self, exponent: Self) -> Self {
        let whole = self.whole && exponent.whole && exponent.min >= 0.0;
        let is_even = exponent.constant().is_some_and(|exponent| exponent % 2.0 == 0.0);
        let is_odd = exponent.constant().is_some_and(|exponent| exponent % 2.0 == 1.0);
        let base = if is_odd { self } else { self.magnitude() };
        let mut result = base.corners(exponent, f64::powf, whole).padded(1e-15);
        // A negative zero under an odd negative exponent gives -Inf.
        if !is_even && !is_odd && (self.min < 0.0 || (self.min == 0.0 && exponent.min < 0.0)) {
            result = result.join(result.negated());
        }
        // MATLAB has NaN for `NaN^0` and `1^NaN`, and C has 1.
        if result.nan {
            result.join(Self::of(1.0))
        } else {
            result.or_nan(self.min < 0.0 && exponent.may_be_infinite())
        }
    }

    /// The sum of between `least` and `most` elements.
    pub fn summed(self, least: u64, most: u64) -> Self {
        if most == 0 {
            return Self::ZERO;
        }
        let total = self.corners(Self::whole(least.max(1) as f64, most as f64), |a, b| a * b, self.whole);
        let total =
            Self { whole: self.whole, ..total }.padded(if most > 1 { (most as f64 * 2e-16).min(0.5) } else { 0.0 });
        let total = total.or_nan(most > 1 && total.min == f64::NEG_INFINITY && total.max == f64::INFINITY);
        if least == 0 { total.join(Self::ZERO) } else { total }
    }

    /// `max(a, b)`, which passes over a NaN.
    pub fn larger(self, other: Self) -> Self {
        let mut result = Self { nan: false, ..self.corners(other, f64::max, self.whole && other.whole) };
        for (missing, rest) in [(self, other), (other, self)] {
            if missing.nan {
                result = result.join(Self { nan: false, ..rest });
            }
        }
        result.or_nan(self.nan && other.nan)
    }

    pub fn smaller(self, other: Self) -> Self {
        self.negated().larger(other.negated()).negated()
    }

    /// The hull of `operation` at the four corners, for one that is monotonic in each operand.
    fn corners(self, other: Self, operation: impl Fn(f64, f64) -> f64, whole: bool) -> Self {
        let nan = self.nan || other.nan;
        if !self.has_numbers() || !other.has_numbers() {
            return Self { nan, ..Self::NONE };
        }
        let pairs = [(self.min, other.min), (self.min, other.max), (self.max, other.min), (self.max, other.max)];
        let results = pairs.map(|(a, b)| operation(a, b));
        let (min, max) =
            (results.into_iter().fold(f64::INFINITY, f64::min), results.into_iter().fold(f64::NEG_INFINITY, f64::max));
        Self::new(min, max, whole, nan)
    }
}

/// As `value == value.trunc()`, which is a library call on the baseline x86-64.
fn is_whole(value: f64) -> bool {
    value as i64 as f64 == value || value.abs() > 1e18
}

// The bounds are never NaN.
impl Eq for Range {}

impl Hash for Range {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ((self.min + 0.0).to_bits(), (self.max + 0.0).to_bits(), self.whole, self.nan).hash(state);
    }
}
