//! The value of each expression and condition, and the cheapest way to compute it.

use loops::Interval;

use super::Simplifier;
use super::values::{Id, Key, Sum, as_sum, short};
use crate::model::*;

pub(super) enum Decided {
    Always(bool),
    /// A condition, and whether it is the opposite of the one asked about.
    When(Condition, bool),
}

/// Every integer up to this is a float in either precision.
const EXACT_AS_FLOAT: Interval = Interval { low: -(1 << 24), high: 1 << 24 };

impl Simplifier<'_> {
    /// Rewrites `expr`, whose operands are already the best ones, and gives its value.
    pub(super) fn expression(&mut self, expr: &mut Expr, target: Var) -> Id {
        if let Some(operand) = expr.fold(self.context.precision) {
            *expr = Expr::Copy(operand);
            let is_named = !self.function.variables[target.index()].name.is_empty();
            let is_kept = is_named && !self.context.propagate_constants && operand.constant().is_some();
            return if is_kept { self.values.fresh(self.values.word) } else { self.values.of_operand(operand) };
        }
        let id = match *expr {
            Expr::Copy(operand) => self.values.of_operand(operand),
            Expr::Unary(Unary::Truncate, operand) if let Some(sum) = self.whole(operand) => {
                *expr = self.cheapest(Some(&sum)).unwrap_or(*expr);
                self.values.of_sum(sum)
            }
            Expr::Unary(operator, operand) => {
                let id = self.values.of_operand(operand);
                self.values.number(Key::Unary(operator, id))
            }
            Expr::Binary(operator, left, right) if self.function.type_of(left) == Type::Int => {
                self.integer(expr, operator, left, right)
            }
            Expr::Binary(Binary::Div, left, Operand::Float(divisor)) if has_exact_inverse(divisor) => {
                *expr = Expr::Binary(Binary::Mul, left, Operand::Float(divisor.recip()));
                return self.expression(expr, target);
            }
            Expr::Binary(operator, left, right) if let Some(integer) = self.whole_result(operator, left, right) => {
                self.values.number(Key::Unary(Unary::ToFloat, integer))
            }
            Expr::Binary(operator, left, right) => self.binary(operator, left, right),
            Expr::Test(condition) => match self.decide(condition, false) {
                Decided::Always(holds) => self.values.of_operand(i64::from(holds).into()),
                Decided::When(condition, _) => {
                    *expr = Expr::Test(condition);
                    self.truth(condition)
                }
            },
            Expr::Select(condition, yes, no) => match self.decide(condition, true) {
                Decided::Always(holds) => {
                    *expr = Expr::Copy(if holds { yes } else { no });
                    return self.expression(expr, target);
                }
                Decided::When(condition, is_negated) => {
                    let (yes, no) = if is_negated { (no, yes) } else { (yes, no) };
                    if let Some(simpler) = self.without_selection(condition, yes, no) {
                        *expr = simpler;
                        return self.expression(expr, target);
                    }
                    *expr = Expr::Select(condition, yes, no);
                    self.selection(condition, yes, no)
                }
            },
            Expr::Math(function, first, second) => {
                let (first, second) =
                    (self.values.of_operand(first), second.map(|second| self.values.of_operand(second)));
                self.values.number(Key::Math(function, first, second))
            }
            Expr::Load(address) => {
                let key = self.load_key(&address, self.function.type_of(target.into()));
                self.values.number(key)
            }
        };
        if let Some(holder) = self.values.holder(id) {
            *expr = Expr::Copy(holder);
            return self.values.of_operand(holder);
        }
        id
    }

    /// The integer that a float is known to equal.
    fn whole(&mut self, operand: Operand) -> Option<Sum> {
        let id = self.values.of_operand(operand);
        let sum = match *self.values.key(id) {
            Key::Unary(Unary::ToFloat, integer) => return self.is_exact(integer).then(|| self.values.sum(integer)),
            Key::Literal(Operand::Float(value)) if (value as i32 as f64).to_bits() == value.to_bits() => {
                Sum::from(value as i64)
            }
            _ => return None,
        };
        self.values.interval_of_sum(&sum).lies_in(EXACT_AS_FLOAT).then_some(sum)
    }

    /// The same for the sum or difference of two such floats, as in a subscript `half + i`.
    fn whole_result(&mut self, operator: Binary, left: Operand, right: Operand) -> Option<Id> {
        let sign = [(Binary::Add, 1), (Binary::Sub, -1)].into_iter().find(|each| each.0 == operator)?.1;
        let sum = short(self.whole(left)?.plus(&self.whole(right)?, sign))?;
        Some(self.values.of_sum(sum)).filter(|&integer| self.is_exact(integer))
    }

    fn is_exact(&self, integer: Id) -> bool {
        self.values.interval(integer).lies_in(EXACT_AS_FLOAT)
    }

    fn binary(&mut self, operator: Binary, left: Operand, right: Operand) -> Id {
        let mut ids = [left, right].map(|operand| self.values.of_operand(operand));
        if matches!(operator, Binary::Add | Binary::Mul | Binary::And | Binary::Or | Binary::Xor) {
            ids.sort();
        }
        self.values.number(Key::Binary(operator, ids[0], ids[1]))
    }

    fn integer(&mut self, expr: &mut Expr, operator: Binary, left: Operand, right: Operand) -> Id {
        let ids = [left, right].map(|operand| self.values.of_operand(operand));
        let ([one, other], [first, second]) =
            (ids.map(|id| self.values.sum(id)), ids.map(|id| self.values.interval(id)));
        let plain = operator.unchecked();
        let sum = as_sum(plain, &one, &other);
        if let Binary::Min | Binary::Max = plain
            && let Some(lesser) = [0, 1].into_iter().find(|&side| self.is_at_most(ids[side], ids[1 - side], 0))
        {
            let side = lesser ^ usize::from(plain == Binary::Max);
            *expr = Expr::Copy([left, right][side]);
            return ids[side];
        }
        if plain == Binary::Rem && first.low >= 0 && self.is_at_most(ids[0], ids[1], 1) {
            *expr = Expr::Copy(left);
            return ids[0];
        }
        // Implicit expansion takes a position times whether its size is other than 1. In a size of 1 that position is 0.
        if plain == Binary::Mul
            && let Key::Test(Compare::NotEqual, size, unit) = *self.values.key(ids[1])
            && self.values.interval(unit) == Interval::exactly(1)
            && first.low >= 0
            && self.is_at_most(ids[0], size, 1)
        {
            *expr = Expr::Copy(left);
            return ids[0];
        }
        let mut bounds = bounds_of(plain, first, second).unwrap_or(self.values.word);
        if let Some(sum) = &sum {
            bounds = self.values.interval_of_sum(sum).meet(bounds);
        }
        if operator.is_checked() && !bounds.lies_in(self.values.word) {
            // A value that is never computed must not lend its bounds, or a literal that does not fit, to other code.
            let sum = sum.filter(|sum| sum.as_constant().is_none());
            return if let Some(sum) = sum { self.values.of_sum(sum) } else { self.binary(plain, left, right) };
        }
        *expr = self.cheapest(sum.as_ref()).unwrap_or(match (plain, right) {
            (Binary::Rem, Operand::Int(divisor @ 1..)) if first.low >= 0 && divisor.count_ones() == 1 => {
                Expr::Binary(Binary::And, left, (divisor - 1).into())
            }
            (Binary::Div, Operand::Int(divisor @ 1..)) if first.low >= 0 && divisor.count_ones() == 1 => {
                Expr::Binary(Binary::ShiftRight, left, i64::from(divisor.ilog2()).into())
            }
            (Binary::Div, Operand::Int(divisor)) if self.context.is_last && first.low >= 0 => {
                Expr::small_quotient(left, first.high, divisor, self.context.precision)
                    .unwrap_or(Expr::Binary(plain, left, right))
            }
            _ => Expr::Binary(plain, left, right),
        });
        let id = if let Some(sum) = sum { self.values.of_sum(sum) } else { self.binary(plain, left, right) };
        if bounds.lies_in(self.values.word) {
            self.values.narrow(id, bounds);
        }
        let result = self.values.sum(id);
        match plain {
            Binary::Max => [&one, &other].into_iter().for_each(|part| self.values.assume(result.minus(part))),
            Binary::Min => [&one, &other].into_iter().for_each(|part| self.values.assume(part.minus(&result))),
            Binary::Rem if second.low > 0 => self.values.assume(other.minus(&result).shifted(-1)),
            Binary::Div if first.low >= 0 && second.low > 0 => {
                self.values.assume(one.plus(&result, -(second.low as i64)));
            }
            _ => {}
        }
        id
    }

    /// A sum as one addition to a value at hand, which lets the steps in between die.
    fn cheapest(&mut self, sum: Option<&Sum>) -> Option<Expr> {
        let sum = sum.filter(|sum| sum.constant != 0 && Interval::exactly(sum.constant).lies_in(self.values.word))?;
        let base = self.values.of_sum(sum.clone().with_constant(0));
        Some(Expr::Binary(Binary::Add, self.values.holder(base)?.as_var()?.into(), sum.constant.into()))
    }

    fn without_selection(&self, condition: Condition, yes: Operand, no: Operand) -> Option<Expr> {
        let Condition { compare, left, right } = condition;
        let is_order = matches!(compare, Compare::Less | Compare::LessEqual);
        match (yes, no) {
            (Operand::Int(1), Operand::Int(0)) => Some(Expr::Test(condition)),
            _ if self.function.type_of(left) != Type::Int => None,
            _ if compare == Compare::Equal && [(left, right), (right, left)].contains(&(yes, no)) => {
                Some(Expr::Copy(no))
            }
            _ if is_order && (yes, no) == (left, right) => Some(Expr::Binary(Binary::Min, left, right)),
            _ if is_order && (yes, no) == (right, left) => Some(Expr::Binary(Binary::Max, left, right)),
            _ => None,
        }
    }

    fn selection(&mut self, condition: Condition, yes: Operand, no: Operand) -> Id {
        let [yes, no] = [yes, no].map(|operand| self.values.of_operand(operand));
        let [if_true, if_false] = [(true, yes), (false, no)].map(|(holds, id)| {
            let mark = self.values.mark();
            self.assume(condition, holds);
            let interval = self.values.interval(id);
            self.values.undo(mark);
            interval
        });
        let truth = self.truth(condition);
        let id = self.values.number(Key::Select(truth, yes, no));
        self.values.narrow(id, if_true.join(if_false));
        id
    }

    /// The value that is 1 where the condition holds.
    fn truth(&mut self, condition: Condition) -> Id {
        let [left, right] = [condition.left, condition.right].map(|operand| self.values.of_operand(operand));
        self.values.number(Key::Test(condition.compare, left, right))
    }

    fn is_at_most(&self, left: Id, right: Id, gap: i64) -> bool {
        self.values.interval(left).high + i128::from(gap) <= self.values.interval(right).low
            || self.values.proves(self.values.sum(right).minus(&self.values.sum(left)).shifted(-gap))
    }

    pub(super) fn decide(&mut self, condition: Condition, may_negate: bool) -> Decided {
        let Condition { compare, left, right } = condition;
        let truth = self.truth(condition);
        if let Some(holds) =
            condition.constant().or(self.values.holder(truth).and_then(Operand::as_int).map(|flag| flag == 1))
        {
            return Decided::Always(holds);
        } else if compare == Compare::Equal && left == right && self.whole(left).is_some() {
            return Decided::Always(true);
        } else if self.function.type_of(left) != Type::Int {
            return Decided::When(condition, false);
        }
        let [left_id, right_id, zero] = [left, right, 0.into()].map(|operand| self.values.of_operand(operand));
        let (at_most, at_least) =
            (|gap| self.is_at_most(left_id, right_id, gap), |gap| self.is_at_most(right_id, left_id, gap));
        let known = match compare {
            Compare::Less if at_most(1) => Some(true),
            Compare::Less if at_least(0) => Some(false),
            Compare::LessEqual if at_most(0) => Some(true),
            Compare::LessEqual if at_least(1) => Some(false),
            Compare::Below if self.is_at_most(zero, left_id, 0) && at_most(1) => Some(true),
            Compare::Equal | Compare::NotEqual if at_most(0) && at_least(0) => Some(compare == Compare::Equal),
            Compare::Equal | Compare::NotEqual if at_most(1) || at_least(1) => Some(compare == Compare::NotEqual),
            _ => None,
        };
        if let Some(holds) = known {
            return Decided::Always(holds);
        }
        if let (Compare::Equal | Compare::NotEqual, Operand::Int(0)) = (compare, right)
            && let Key::Test(inner, one, other) = *self.values.key(left_id)
            && let (Some(one), Some(other)) = (self.values.holder(one), self.values.holder(other))
        {
            let inner = Condition::new(inner, one, other);
            match (compare, self.negation(inner)) {
                (Compare::NotEqual, _) => return self.decide(inner, may_negate),
                (_, Some(negation)) => return self.decide(negation, may_negate),
                _ if may_negate => return Decided::When(inner, true),
                _ => {}
            }
        }
        Decided::When(condition, false)
    }

    fn negation(&self, Condition { compare, left, right }: Condition) -> Option<Condition> {
        match compare {
            Compare::Equal => Some(Condition::new(Compare::NotEqual, left, right)),
            Compare::NotEqual => Some(Condition::new(Compare::Equal, left, right)),
            // With a NaN, neither order holds.
            _ if self.function.type_of(left) == Type::Float => None,
            Compare::Less => Some(Condition::new(Compare::LessEqual, right, left)),
            Compare::LessEqual => Some(Condition::new(Compare::Less, right, left)),
            Compare::Below => None,
        }
    }

    pub(super) fn assume(&mut self, condition: Condition, holds: bool) {
        let truth = self.truth(condition);
        self.values.narrow(truth, Interval::exactly(holds.into()));
        let known = if holds { Some(condition) } else { self.negation(condition) };
        let Some(Condition { compare, left, right }) =
            known.filter(|known| self.function.type_of(known.left) == Type::Int)
        else {
            return;
        };
        let [left, right, zero] = [left, right, 0.into()].map(|operand| self.values.of_operand(operand));
        let orders = match compare {
            Compare::Less => vec![(left, right, 1)],
            Compare::LessEqual => vec![(left, right, 0)],
            Compare::Equal => vec![(left, right, 0), (right, left, 0)],
            // The limit of an index is a size, which is never negative.
            Compare::Below => vec![(zero, left, 0), (left, right, 1)],
            Compare::NotEqual => [(left, right, 1), (right, left, 1)]
                .into_iter()
                .filter(|order| self.is_at_most(order.0, order.1, 0))
                .collect(),
        };
        for (lesser, greater, gap) in orders {
            let (low, high) = (self.values.interval(lesser).low, self.values.interval(greater).high);
            self.values.narrow(lesser, Interval { low: i128::MIN, high: high - i128::from(gap) });
            self.values.narrow(greater, Interval { low: low + i128::from(gap), high: i128::MAX });
            self.values.assume(self.values.sum(greater).minus(&self.values.sum(lesser)).shifted(-gap));
        }
    }
}

fn has_exact_inverse(divisor: f64) -> bool {
    let size = divisor.abs();
    (1e-30..1e30).contains(&size) && size.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1
}

fn bounds_of(operator: Binary, left: Interval, right: Interval) -> Option<Interval> {
    let are_natural = left.low >= 0 && right.low >= 0;
    let (low, high) = match operator {
        Binary::Add => return Some(left.plus(right)),
        Binary::Sub => return Some(left.plus(right.times(Interval::exactly(-1)))),
        Binary::Mul => return Some(left.times(right)),
        Binary::Min => (left.low.min(right.low), left.high.min(right.high)),
        Binary::Max => (left.low.max(right.low), left.high.max(right.high)),
        Binary::Div if right.low > 0 => {
            ((left.low / right.low).min(left.low / right.high), (left.high / right.low).max(left.high / right.high))
        }
        Binary::Rem if right.low > 0 => (left.low.clamp(1 - right.high, 0), left.high.clamp(0, right.high - 1)),
        Binary::And if are_natural => (0, left.high.min(right.high)),
        Binary::And if right.low >= 0 => (0, right.high),
        Binary::Or | Binary::Xor if are_natural => {
            (0, (left.high.max(right.high).unsigned_abs() + 1).next_power_of_two() as i128 - 1)
        }
        Binary::ShiftRight if are_natural && right.high < 64 => (left.low >> right.high, left.high >> right.low),
        _ => return None,
    };
    Some(Interval { low, high })
}
