//! The meaning of each operator on values. The interpreter and constant folding both use it.

use runtime::Value;

use crate::model::*;

impl Unary {
    pub fn apply(self, value: Value, precision: Precision) -> Value {
        let float = value.as_float();
        match self {
            Unary::Negate => Value::Float(-float),
            Unary::Abs => Value::Float(float.abs()),
            Unary::ToFloat => Value::Float(precision.round(float)),
            Unary::Truncate => Value::Int(precision.wrap((float as i64).into())),
            Unary::Narrow => Value::Float(Precision::Single.round(float)),
        }
    }
}

impl Binary {
    /// `None` if a checked operation overflows or an integer is divided by zero.
    pub fn apply(self, left: Value, right: Value, precision: Precision) -> Option<Value> {
        match (left, right) {
            (Value::Int(left), Value::Int(right)) => {
                self.on_integers(left.into(), right.into(), precision).map(Value::Int)
            }
            _ => self.on_floats(left.as_float(), right.as_float()).map(|exact| Value::Float(precision.round(exact))),
        }
    }

    fn on_integers(self, left: i128, right: i128, precision: Precision) -> Option<i64> {
        let bits = i128::from(precision.word_bytes() * 8);
        let exact = match self {
            Binary::Add | Binary::CheckedAdd => left + right,
            Binary::Sub | Binary::CheckedSub => left - right,
            Binary::Mul | Binary::CheckedMul => left * right,
            Binary::Div => left.checked_div(right)?,
            Binary::Rem => left.checked_rem(right)?,
            Binary::Min => left.min(right),
            Binary::Max => left.max(right),
            Binary::MulHigh => (left * right) >> bits,
            Binary::And => left & right,
            Binary::Or => left | right,
            Binary::Xor => left ^ right,
            Binary::ShiftLeft => left << (right & (bits - 1)),
            Binary::ShiftRight => left >> (right & (bits - 1)),
        };
        let word = precision.wrap(exact);
        (!self.is_checked() || i128::from(word) == exact).then_some(word)
    }

    fn on_floats(self, left: f64, right: f64) -> Option<f64> {
        Some(match self {
            Binary::Add => left + right,
            Binary::Sub => left - right,
            Binary::Mul => left * right,
            Binary::Div => left / right,
            Binary::Min if right < left || left.is_nan() => right,
            Binary::Max if right > left || left.is_nan() => right,
            Binary::Min | Binary::Max => left,
            _ => return None,
        })
    }

    pub fn is_checked(self) -> bool {
        self != self.unchecked()
    }

    pub fn unchecked(self) -> Binary {
        match self {
            Binary::CheckedAdd => Binary::Add,
            Binary::CheckedSub => Binary::Sub,
            Binary::CheckedMul => Binary::Mul,
            other => other,
        }
    }

    pub fn takes_floats(self) -> bool {
        self.on_floats(0.0, 0.0).is_some()
    }
}

impl Compare {
    pub fn holds(self, left: Value, right: Value) -> bool {
        let order = match (left, right) {
            (Value::Int(left), Value::Int(right)) if self == Compare::Below => Some((left as u64).cmp(&(right as u64))),
            (Value::Int(left), Value::Int(right)) => Some(left.cmp(&right)),
            _ => left.as_float().partial_cmp(&right.as_float()),
        };
        match self {
            Compare::Equal => order.is_some_and(|order| order.is_eq()),
            Compare::NotEqual => !order.is_some_and(|order| order.is_eq()),
            Compare::Less | Compare::Below => order.is_some_and(|order| order.is_lt()),
            Compare::LessEqual => order.is_some_and(|order| order.is_le()),
        }
    }
}

impl Operand {
    /// The value of a literal.
    pub fn constant(self) -> Option<Value> {
        match self {
            Operand::Int(value) => Some(Value::Int(value)),
            Operand::Float(value) => Some(Value::Float(value)),
            Operand::Var(_) | Operand::Table(_) => None,
        }
    }
}

impl From<Value> for Operand {
    fn from(value: Value) -> Operand {
        match value {
            Value::Int(value) => Operand::Int(value),
            Value::Float(value) => Operand::Float(value),
        }
    }
}

impl Condition {
    /// That `value` lies between the least and the greatest integer. A checked operation whose result nothing reads is
    /// dropped, and checking these keeps it.
    pub(crate) fn inside_word(value: Operand, precision: Precision) -> [Condition; 2] {
        let most = i64::MAX >> (64 - 8 * precision.word_bytes());
        [Condition::new(Compare::Less, -most - 1, value), Condition::new(Compare::Less, value, most)]
    }

    /// Whether it holds, if its operands are literals.
    pub fn constant(self) -> Option<bool> {
        Some(self.compare.holds(self.left.constant()?, self.right.constant()?))
    }
}

impl Expr {
    /// A quotient as one multiplication, for a dividend from 0 to `highest`. Rounding the reciprocal up errs by less
    /// than one part in the word, which a small dividend cannot show. A power of two is better served by a shift.
    pub(crate) fn small_quotient(dividend: Operand, highest: i128, divisor: i64, precision: Precision) -> Option<Expr> {
        let span = 1i128 << (8 * precision.word_bytes());
        let is_exact = divisor > 2 && divisor.count_ones() > 1 && highest.saturating_mul(divisor.into()) < span / 2;
        is_exact.then(|| Expr::Binary(Binary::MulHigh, dividend, ((span / i128::from(divisor) + 1) as i64).into()))
    }
    /// The operand that this always equals, by its literals and the identities of its operator.
    pub fn fold(self, precision: Precision) -> Option<Operand> {
        match self {
            Expr::Copy(operand) => Some(operand),
            Expr::Unary(Unary::Narrow, operand) if precision == Precision::Single => Some(operand),
            Expr::Unary(operator, operand) => Some(operator.apply(operand.constant()?, precision).into()),
            Expr::Binary(operator, left, right) => match (left.constant(), right.constant()) {
                (Some(left), Some(right)) => operator.apply(left, right, precision).map(Operand::from),
                _ => identity(operator.unchecked(), left, right),
            },
            Expr::Test(condition) => condition.constant().map(|holds| Operand::Int(holds.into())),
            Expr::Select(_, yes, no) if yes == no => Some(yes),
            Expr::Select(condition, yes, no) => condition.constant().map(|holds| if holds { yes } else { no }),
            Expr::Math(function, first, second) => {
                let second = second.map_or(Some(Value::Int(0)), Operand::constant)?;
                Some(Operand::Float(precision.round(function.apply(first.constant()?.as_float(), second.as_float()))))
            }
            Expr::Load(_) => None,
        }
    }
}

fn identity(operator: Binary, left: Operand, right: Operand) -> Option<Operand> {
    use Binary::*;
    use Operand::{Float, Int};
    match (operator, left, right) {
        (Add | Or | Xor, Int(0), other) | (Add | Sub | Or | Xor | ShiftLeft | ShiftRight, other, Int(0)) => Some(other),
        (Mul, Int(1) | Float(1.0), other) | (Mul | Div, other, Int(1) | Float(1.0)) => Some(other),
        (Mul | And, Int(0), _) | (Mul | And, _, Int(0)) | (Rem, _, Int(1)) => Some(Int(0)),
        (Min | Max | And | Or, _, _) if left == right => Some(left),
        _ => None,
    }
}
