//! The natives of `native.xml`: the bounds on what each pure one gives, and the calls that print.

use facts::rules::{self, Env};
use facts::{Class, Dim, Fact, Range, Shape};
use library::catalogue;
use library::natives::Math;
use pcode::{Op, Use};

use super::value::{Held, Number, Part, Value};
use super::{Lowerer, Lowering};

/// The value of a pure native on constants.
pub(super) fn folded(name: &str, values: &[f64]) -> Option<f64> {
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

/// The first conversion that picks its value by number, as `%2$s` does, or that shows a float's bits, as `%bx` does.
fn unsupported_conversion(template: &str) -> Option<String> {
    template.replace("%%", "").split('%').skip(1).find_map(|rest| {
        let length = rest.find(|c: char| !c.is_ascii_digit() && !"-+ #.*".contains(c))?;
        let is_subtype = rest[length..].starts_with(['b', 't']) && rest[length + 1..].starts_with(['x', 'X', 'o', 'u']);
        (is_subtype || rest[length..].starts_with('$')).then(|| format!("%{}", &rest[..=length]))
    })
}

impl Lowerer<'_> {
    /// A call of `__name`.
    pub(super) fn native(&mut self, name: &str, arguments: &[Value]) -> Lowering<Option<Vec<Value>>> {
        let Some(native) = library::natives::find(name) else { return Ok(None) };
        if native.inputs.is_some_and(|inputs| inputs != arguments.len())
            || native.inputs.is_none() && arguments.is_empty()
        {
            return self.refuse(format!("`__{name}` cannot take {} arguments", arguments.len()), "see `native.xml`");
        }
        let numbers = |this: &mut Self| {
            arguments.iter().map(|argument| this.number(argument, "an argument")).collect::<Lowering<Vec<_>>>()
        };
        if !native.has_effect {
            let numbers = numbers(self)?;
            if let ("select", [flag, yes, no]) = (name, &numbers[..])
                && (yes.imaginary.is_some() || no.imaginary.is_some())
            {
                let parts = [yes, no].map(|it| it.with_parts(it.shape.clone(), self.imaginary_part(it), None));
                let imaginary = self.pure_native(name, &[std::slice::from_ref(flag), &parts[..]].concat())?.real;
                return Ok(Some(vec![
                    Number { imaginary: Some(imaginary), ..self.pure_native(name, &numbers)? }.into(),
                ]));
            }
            return Ok(Some(vec![self.pure_native(name, &numbers)?.into()]));
        }
        let (class, shape, held, range) = match name {
            "format" => (Class::Char, Shape::row(Dim::ANY), Held::Int, Range::of_class(Class::Char)),
            "entropy" => (Class::Double, Shape::SCALAR, Held::Int, Range::whole(0.0, i32::MAX.into())),
            "system" => (Class::Double, Shape::row(Dim::ANY), Held::Float, Range::ANY),
            "random" => {
                let step = 2f64.powi(if self.options.is_double { -53 } else { -24 });
                (Class::Double, Shape::SCALAR, Held::Float, Range::real(step, 1.0 - step))
            }
            _ => (Class::Double, Shape::SCALAR, Held::Float, Range::real(0.0, Range::FINITE.max)),
        };
        let template = arguments.first().and_then(Value::text).filter(|_| native.inputs.is_none());
        if let Some(conversion) = template.and_then(unsupported_conversion) {
            let message = format!("`{conversion}` in a format cannot be compiled");
            return self
                .refuse(message, "give the values in the order of the conversions, and use `typecast` for bits");
        }
        let uses = self.printed(arguments)?;
        if name == "raise" {
            return Err(self.leave(Op::Error, uses));
        }
        let result = matches!(name, "format" | "random" | "entropy" | "clock" | "system")
            .then(|| self.variable(&shape, held, range));
        self.push(Op::Native(name.to_owned()), Vec::from_iter(result), uses);
        Ok(Some(
            result
                .into_iter()
                .map(|var| Number::new(class, shape.clone(), Part { at: var.into(), held, range }).into())
                .collect(),
        ))
    }

    /// Operands whose types say which are text.
    fn printed(&mut self, arguments: &[Value]) -> Lowering<Vec<Use>> {
        let mut uses = Vec::new();
        for argument in arguments {
            let number = match argument.as_number() {
                Some(string) if string.class() == Class::String => string.with_class(Class::Char),
                _ => self.number(argument, "printed")?,
            };
            match number.text.as_deref().filter(|text| super::emit::fits_attribute(text)) {
                Some(text) => uses.push(Use::Str(text.to_owned())),
                None if number.class() == Class::Char || matches!(number.real.at, Use::Str(_)) => {
                    let var = self.variable(&number.shape, number.real.held, number.real.range);
                    if number.class() == Class::Char {
                        self.unit.variables[var.index()].ty.class = pcode::Class::Char;
                    }
                    self.push(Op::Move, vec![var], vec![number.real.at]);
                    uses.push(var.into());
                }
                None => uses.push(number.real.at),
            }
        }
        Ok(uses)
    }

    pub(super) fn pure_native(&mut self, name: &str, operands: &[Number]) -> Lowering<Number> {
        let ranges: Vec<Range> = operands.iter().map(|operand| operand.real.range).collect();
        let are_scalars = operands.iter().all(Number::is_scalar);
        let is_at_most = |one: Range, other: Range| !one.nan && !other.nan && one.max <= other.min;
        let same = match (name, &ranges[..]) {
            ("floor" | "ceil" | "round" | "fix", [only]) if only.whole => Some(0),
            ("not_nan", [only]) if !only.nan => Some(0),
            ("whole", _) if operands[0].real.held == Held::Int => Some(0),
            ("abs", [only]) if only.min >= 0.0 && operands[0].real.held == Held::Int => Some(0),
            ("narrow", [only])
                if !self.options.is_double && operands[0].real.held != Held::Int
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
            "floor" | "ceil" | "round" | "fix" => self.held_for(range),
            "narrow" | "pow" => Held::FloatWithoutNegativeZero,
            _ if self.fits_word(range) => Held::Int,
            _ => Held::FloatWithoutNegativeZero,
        };
        (held, range)
    }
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
