//! The natives that have no effect: when one changes nothing, what it gives, and how that is held.

use facts::rules::{self, Env};
use facts::{Class, Fact, Range, Shape};
use library::catalogue;
use library::natives::Math;
use pcode::Op;

use super::Emitter;
use crate::outcome::Lowering;
use crate::value::{Held, Number, Part};

impl Emitter {
    pub fn pure_native(&mut self, name: &str, operands: &[Number]) -> Lowering<Number> {
        let ranges: Vec<Range> = operands.iter().map(|operand| operand.real.range).collect();
        let are_scalars = operands.iter().all(Number::is_scalar);
        let is_at_most = |one: Range, other: Range| !one.nan && !other.nan && one.max <= other.min;
        let same = match (name, &ranges[..]) {
            ("floor" | "ceil" | "round" | "fix", [only]) if only.whole => Some(0),
            ("not_nan", [only]) if !only.nan => Some(0),
            ("whole", _) if operands[0].real.held == Held::Int => Some(0),
            ("abs", [only]) if only.min >= 0.0 && operands[0].real.held == Held::Int => Some(0),
            ("narrow", [only])
                if !self.word.is_double && operands[0].real.held != Held::Int
                    || only.whole && only.magnitude().max <= 16_777_216.0 =>
            {
                Some(0)
            }
            ("min", &[one, other]) if are_scalars => {
                is_at_most(one, other).then_some(0).or(is_at_most(other, one).then_some(1))
            }
            ("max", &[one, other]) if are_scalars => {
                is_at_most(other, one).then_some(0).or(is_at_most(one, other).then_some(1))
            }
            ("select", [flag, ..]) if are_scalars => flag.is_true().map(|holds| 2 - usize::from(holds)),
            _ => None,
        };
        match same {
            Some(position) => {
                Ok(Number { imaginary: None, made_complex: None, ..operands[position].with_class(Class::Double) })
            }
            None => self.elementwise(&Op::Native(name.to_owned()), operands, Class::Double),
        }
    }

    pub(super) fn native_result(&self, name: &str, parts: &[Part]) -> (Held, Range) {
        let range = native_range(name, &Vec::from_iter(parts.iter().map(|part| part.range)));
        let are_integers = parts[usize::from(name == "select")..].iter().all(|part| part.held == Held::Int);
        let held = match name {
            _ if library::natives::find(name).is_some_and(|native| native.gives_integer) => {
                return (Held::Int, Range::whole(range.min, range.max).meet(Range::FINITE));
            }
            "abs" | "min" | "max" | "select" if are_integers => Held::Int,
            "floor" | "ceil" | "round" | "fix" => self.word.held_for(range),
            "narrow" | "pow" => Held::FloatWithoutNegativeZero,
            _ if self.word.fits(range) => Held::Int,
            _ => Held::FloatWithoutNegativeZero,
        };
        (held, range)
    }
}

/// The value of a pure native on constants.
pub fn folded(name: &str, values: &[f64]) -> Option<f64> {
    if let Some(function) = Math::from_name(name) {
        return Some(function.apply(values[0], values[values.len() - 1]));
    }
    let integer = |value: f64| (value.fract() == 0.0 && value.abs() < 9e15).then_some(value as i64);
    Some(match (name, values) {
        ("floor", &[x]) => x.floor(),
        ("ceil", &[x]) => x.ceil(),
        ("round", &[x]) => x.round(),
        ("fix", &[x]) => x.trunc(),
        ("whole", &[x]) => integer(x)? as f64,
        ("abs", &[x]) => x.abs(),
        ("not_nan", &[x]) if !x.is_nan() => x,
        ("narrow", &[x]) => f64::from(x as f32),
        ("min", &[x, y]) => x.min(y),
        ("max", &[x, y]) => x.max(y),
        ("select", &[flag, yes, no]) => [yes, no][usize::from(flag == 0.0)],
        ("quotient", &[x, y]) => integer(x)?.checked_div(integer(y)?)? as f64,
        ("remainder", &[x, y]) => integer(x)?.checked_rem(integer(y)?)? as f64,
        _ => return None,
    })
}

fn native_range(name: &str, operands: &[Range]) -> Range {
    let (x, y) = (operands[0], operands[operands.len() - 1]);
    match name {
        "select" => operands[1].join(y),
        "not_nan" | "whole" => Range { nan: false, ..x },
        "narrow" => x.converted(Class::Single),
        "quotient" if y.min > 0.0 => x.over(y).map(f64::trunc, true),
        "quotient" => x.magnitude().join(x.magnitude().negated()),
        "shift_right" => x.join(Range::ZERO),
        "remainder" | "fmod" => range_by_rule("rem", operands),
        "pow" => range_by_rule("power", operands),
        _ if Math::from_name(name).is_some() => with_room_for_singles(range_by_rule(name, operands)),
        _ => range_by_rule(name, operands),
    }
}

/// What the built-in of that name gives. Where that is complex, a native gives NaN.
fn range_by_rule(name: &str, operands: &[Range]) -> Range {
    let Some(builtin) = catalogue::find(name) else { return Range::ANY };
    let (low, high) = builtin.curve().map_or((f64::NEG_INFINITY, f64::INFINITY), |curve| curve.domain.bounds());
    let fact = |range: &Range| {
        let inside = range.meet(Range::real(low, high)).or_nan(range.nan || range.min < low || range.max > high);
        Fact::real(Class::Double, Shape::SCALAR, inside)
    };
    rules::call(&Env::compiled(), builtin, Some(&Vec::from_iter(operands.iter().map(fact))), 1)[0].range
}

/// A tile may compute in singles, which hold only the small whole bounds exactly.
fn with_room_for_singles(range: Range) -> Range {
    let padded = range.padded(1e-6);
    let bound = |exact: f64, padded: f64| if exact.fract() == 0.0 && exact.abs() < 1e7 { exact } else { padded };
    Range { min: bound(range.min, padded.min), max: bound(range.max, padded.max), ..padded }
}
