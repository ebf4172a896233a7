//! The natives of `native.xml`: the bounds on what each pure one gives, and the calls that print.

use facts::{Class, Dim, Range, Shape};
use pcode::{Op, Use};

use super::value::{Held, Number, Part, Value};
use super::{Lowerer, Lowering};

/// The value of a pure native on constants, for those that are exact everywhere.
pub(super) fn folded(name: &str, values: &[f64]) -> Option<f64> {
    let integer = |value: f64| (value.fract() == 0.0 && value.abs() < 9e15).then_some(value as i64);
    Some(match (name, values) {
        ("floor", &[x]) => x.floor(),
        ("ceil", &[x]) => x.ceil(),
        ("round", &[x]) => x.round(),
        ("fix", &[x]) => x.trunc(),
        ("whole", &[x]) => integer(x)? as f64,
        ("abs", &[x]) => x.abs(),
        ("not_nan", &[x]) if !x.is_nan() => x,
        ("sqrt", &[x]) => x.sqrt(),
        ("narrow", &[x]) => f64::from(x as f32),
        ("log2", &[x]) if x.log2().fract() == 0.0 => x.log2(),
        ("min", &[x, y]) => x.min(y),
        ("max", &[x, y]) => x.max(y),
        ("pow", &[x, y]) if x.fract() == 0.0 && y.fract() == 0.0 => x.powf(y),
        ("fmod", &[x, y]) => x % y,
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
        let Some(native) = library::native(name) else { return Ok(None) };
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
        let (x, y) = (parts[0].range, parts[parts.len() - 1].range);
        let rising = |function: fn(f64) -> f64| x.map(function, false).padded(1e-6);
        let natural = x.meet(Range::real(0.0, f64::INFINITY)).or_nan(x.nan || x.min < 0.0);
        let size = x.magnitude().max;
        let integer = |low: f64, high: f64| (Held::Int, Range::whole(low, high).meet(Range::FINITE));
        let range = match name {
            "floor" => x.map(f64::floor, true),
            "ceil" => x.map(f64::ceil, true),
            "round" => x.map(f64::round, true),
            "fix" => x.map(f64::trunc, true),
            "abs" => x.magnitude(),
            "min" => x.smaller(y),
            "max" => x.larger(y),
            "select" => parts[1].range.join(y),
            "not_nan" => Range { nan: false, ..x },
            "narrow" => return (Held::FloatWithoutNegativeZero, x.converted(Class::Single)),
            "whole" => return integer(x.min, x.max),
            "quotient" if y.min > 0.0 => return integer(x.over(y).min.trunc(), x.over(y).max.trunc()),
            "quotient" => return integer(-size, size),
            "remainder" => {
                let most = size.min(y.magnitude().max - 1.0).max(0.0);
                return integer(if x.min < 0.0 { -most } else { 0.0 }, if x.max > 0.0 { most } else { 0.0 });
            }
            "bitand" if x.min >= 0.0 && y.min >= 0.0 => return integer(0.0, x.max.min(y.max)),
            "bitor" | "bitxor" if x.min >= 0.0 && y.min >= 0.0 => {
                return integer(0.0, (x.max.max(y.max).max(1.0).log2().floor() + 1.0).exp2() - 1.0);
            }
            "shift_right" => return integer(x.min.min(0.0), x.max.max(0.0)),
            "bitand" | "bitor" | "bitxor" | "shift_left" | "exact_plus" | "exact_minus" | "exact_times" => {
                return integer(f64::NEG_INFINITY, f64::INFINITY);
            }
            "sqrt" => natural.map(f64::sqrt, false).padded(1e-6),
            "exp" => rising(f64::exp),
            "atan" => rising(f64::atan),
            "tanh" => rising(f64::tanh),
            "log" => natural.map(f64::ln, false).padded(1e-6),
            "log2" => natural.map(f64::log2, false).padded(1e-6),
            "log10" => natural.map(f64::log10, false).padded(1e-6),
            "sin" | "cos" | "erf" => Range::real(-1.0, 1.0).or_nan(!x.is_finite()),
            "hypot" => Range::real(0.0, f64::INFINITY).or_nan(x.nan || y.nan),
            "pow" if x.min >= 0.0 || y.whole => x.power(y),
            "fmod" => {
                let most = size.min(y.magnitude().max);
                Range::new(
                    if x.min < 0.0 { -most } else { 0.0 },
                    most,
                    x.whole && y.whole,
                    !x.is_finite() || y.nan || y.admits(0.0),
                )
            }
            _ => Range::ANY,
        };
        let keeps_integers = matches!(name, "abs" | "min" | "max" | "select");
        let are_integers = parts[usize::from(name == "select")..].iter().all(|part| part.held == Held::Int);
        let is_rounding = matches!(name, "floor" | "ceil" | "round" | "fix");
        let is_integer = keeps_integers && are_integers || self.fits_word(range) && name != "pow";
        (
            if is_integer {
                Held::Int
            } else if is_rounding {
                self.held_for(range)
            } else {
                Held::FloatWithoutNegativeZero
            },
            range,
        )
    }
}
