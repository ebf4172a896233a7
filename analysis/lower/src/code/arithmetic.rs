//! Element-wise operations on real numbers: folding them, and choosing between integers and floats.

use facts::{Class, Classes, Fact, Range, Shape, rules};
use hir::body::BinaryOp;
use pcode::{Op, Relation, Use};

use super::{Emitter, natives, zeros};
use crate::outcome::Lowering;
use crate::value::number::short_columns;
use crate::value::word::EXACT_IN_DOUBLE;
use crate::value::{Held, Number, Part};

/// A counter that moves by no more than this cannot leave the exact doubles in any run.
const LARGEST_COUNTER_STEP: f64 = 65_536.0;

impl Emitter {
    pub fn arithmetic_class(&mut self, operation: &str, operands: &[Number]) -> Lowering<Class> {
        let of = |classes: Classes| Fact { classes, ..Fact::NOTHING };
        let classes = self.ruled(|env| {
            let beside = |all, next: &Number| rules::result_classes(env, operation, &of(all), &of(next.classes()));
            operands.iter().try_fold(Class::Double.into(), beside)
        })?;
        Ok(classes.only().unwrap_or(Class::Double))
    }

    /// Applies an operation on scalars to the real parts of the operands.
    pub fn elementwise(&mut self, op: &Op, operands: &[Number], class: Class) -> Lowering<Number> {
        let heeds_signs = self.word.is_double && !class.is_integer();
        if let Some(columns) = short_columns(operands) {
            let elements = columns.iter().map(|parts| self.apply(op, parts, &Shape::SCALAR, heeds_signs)).collect();
            return Ok(self.row_of(class, elements));
        }
        let shape = self.expanded_shape(spelling(op), operands)?;
        let parts: Vec<Part> = operands.iter().map(|operand| operand.real.clone()).collect();
        Ok(Number::new(class, shape.clone(), self.apply(op, &parts, &shape, heeds_signs)))
    }

    pub fn expanded_shape(&mut self, operation: &str, operands: &[Number]) -> Lowering<Shape> {
        self.ruled(|env| {
            let beside =
                |all, next: &Number| rules::expanded(env, operation, &Fact::of(Class::Double, all), &next.fact());
            operands.iter().filter(|operand| !operand.is_scalar()).try_fold(Shape::SCALAR, beside)
        })
    }

    /// With `heeds_signs`, a zero that should be negative is.
    fn apply(&mut self, op: &Op, parts: &[Part], shape: &Shape, heeds_signs: bool) -> Part {
        let is_signed =
            heeds_signs && zeros::may_give_negative_zero(op, parts) && self.result_of(op, parts).1.admits(0.0);
        if !shape.is_scalar() || !zeros::ignores_signs_of_zeros(op) {
            return self.compute(op, parts, shape, is_signed);
        }
        let twins: Vec<Part> = parts.iter().map(|part| self.ignoring_sign_of_zero(part)).collect();
        if !is_signed {
            // A sum of integers can be spread over tiles, and one that goes through a float cannot.
            let is_sum =
                heeds_signs && matches!(op, Op::Add | Op::Sub) && twins.iter().any(|part| part.held == Held::Int);
            let twins = if is_sum { twins.iter().map(|part| self.as_integer(part)).collect() } else { twins };
            return self.compute(op, &twins, shape, false);
        }
        let twin = twins.iter().all(|part| part.held == Held::Int).then(|| self.compute(op, &twins, shape, false));
        let result = self.compute(op, parts, shape, true);
        if let (Some(twin), Use::Var(var)) = (twin.filter(|twin| twin.held == Held::Int), &result.at)
            && result.held != Held::Int
        {
            self.unit.integer_twins.insert(*var, twin.at);
        }
        result
    }

    fn compute(&mut self, op: &Op, parts: &[Part], shape: &Shape, is_signed: bool) -> Part {
        let (left, right) = (&parts[0], &parts[parts.len() - 1]);
        let may_fold = self.propagates_constants || self.in_library || parts.iter().all(Part::is_literal);
        if let Some(values) = parts.iter().map(Part::known).collect::<Option<Vec<f64>>>()
            && let Some(value) = self.folded(op, &values).filter(|_| shape.is_scalar() && may_fold)
        {
            let is_exact = parts.iter().all(|part| part.held == Held::Int) && *op != Op::RightDivide;
            return self.word.literal(if is_exact && !is_signed { value + 0.0 } else { value });
        }
        let (held, range) = self.result_of(op, parts);
        let held = if is_signed { Held::Float } else { held };
        let is_neutral = |part: &Part, value: i64| part.at == Use::Int(value);
        match op {
            _ if !shape.is_scalar() => {}
            _ if let Some(value) = range.constant().filter(|_| may_fold && held == Held::Int) => {
                return self.word.literal(value);
            }
            Op::Sub if is_neutral(right, 0) => return left.clone(),
            Op::Add if is_neutral(right, 0) && !(self.word.is_double && left.may_be_negative_zero()) => {
                return left.clone();
            }
            Op::Add if is_neutral(left, 0) && right.held == Held::Int => return right.clone(),
            Op::Mul | Op::RightDivide | Op::Pow if is_neutral(right, 1) => return left.clone(),
            Op::Mul if is_neutral(left, 1) => return right.clone(),
            Op::Compare(relation) if left.at == right.at && !left.range.nan && may_fold => {
                return self.word.literal(f64::from(matches!(relation, Relation::Eq | Relation::Le | Relation::Ge)));
            }
            _ => {}
        }
        let result = self.emit(op.clone(), parts.iter().map(|part| part.at.clone()).collect(), shape, held, range);
        if let (Op::Compare(_), Use::Var(var), true) = (op, &result.at, shape.is_scalar())
            && let Some(relation) = operator_of(op)
        {
            self.unit.comparisons.entry(*var).or_insert((relation, left.clone(), right.clone()));
        }
        result
    }

    fn folded(&self, op: &Op, values: &[f64]) -> Option<f64> {
        let (left, right) = (values[0], values[values.len() - 1]);
        Some(match op {
            Op::Add => left + right,
            Op::Sub => left - right,
            Op::Mul | Op::MulElements => left * right,
            Op::RightDivide | Op::RightDivideElements => left / right,
            Op::Pow | Op::PowElements => left.powf(right),
            Op::Negate => -left,
            Op::Native(name) => return natives::folded(name, values),
            _ => return None,
        })
    }

    fn result_of(&self, op: &Op, parts: &[Part]) -> (Held, Range) {
        let (left, right) = (parts[0].range, parts[parts.len() - 1].range);
        let are_integers = parts.iter().all(|part| part.held == Held::Int);
        let range = match op {
            Op::Mul | Op::MulElements if parts[0].at == parts[1].at => left.magnitude().times(left.magnitude()),
            Op::Negate => left.negated(),
            Op::Not => Range::truth(left.is_true().map(|holds| !holds)),
            Op::Native(name) => return self.native_result(name, parts),
            _ => operator_of(op).map_or(Range::ANY, |operator| rules::range_of(operator, left, right)),
        };
        let is_step = |range: Range| range.magnitude().max <= LARGEST_COUNTER_STEP;
        let is_sum = are_integers && matches!(op, Op::Add | Op::Sub | Op::Negate);
        let is_counter = [range.min, range.max]
            .iter()
            .all(|bound| !(EXACT_IN_DOUBLE / 2.0..Range::FINITE.max).contains(&bound.abs()));
        match self.word.held_for(range) {
            // A checked sum stays within the word, so its bounds need not run off to infinity in a loop.
            Held::Int if is_sum => (Held::Int, range.meet(Range::FINITE)),
            _ if is_sum
                && self.word.is_double
                && is_counter
                && (is_step(left) || is_step(right) || *op == Op::Negate) =>
            {
                (Held::Int, range)
            }
            _ if !are_integers && !self.word.fits(range) => (Held::FloatWithoutNegativeZero, range),
            held => (held, range),
        }
    }
}

/// Each element-wise operator's instruction, and the other that it has if it is applied to two arrays.
static INSTRUCTIONS: [(BinaryOp, Op, Option<Op>); 13] = [
    (BinaryOp::Add, Op::Add, None),
    (BinaryOp::Subtract, Op::Sub, None),
    (BinaryOp::Times, Op::Mul, Some(Op::MulElements)),
    (BinaryOp::RightDivide, Op::RightDivide, Some(Op::RightDivideElements)),
    (BinaryOp::Power, Op::Pow, Some(Op::PowElements)),
    (BinaryOp::Less, Op::Compare(Relation::Lt), None),
    (BinaryOp::LessEqual, Op::Compare(Relation::Le), None),
    (BinaryOp::Greater, Op::Compare(Relation::Gt), None),
    (BinaryOp::GreaterEqual, Op::Compare(Relation::Ge), None),
    (BinaryOp::Equal, Op::Compare(Relation::Eq), None),
    (BinaryOp::NotEqual, Op::Compare(Relation::Ne), None),
    (BinaryOp::And, Op::And, None),
    (BinaryOp::Or, Op::Or, None),
];

pub fn instruction_for(operator: BinaryOp, is_by_scalar: bool) -> Op {
    let (_, plain, on_arrays) = INSTRUCTIONS.iter().find(|row| row.0 == operator).unwrap_or(&INSTRUCTIONS[0]);
    on_arrays.as_ref().filter(|_| !is_by_scalar).unwrap_or(plain).clone()
}

fn operator_of(op: &Op) -> Option<BinaryOp> {
    INSTRUCTIONS.iter().find(|(_, plain, on_arrays)| plain == op || on_arrays.as_ref() == Some(op)).map(|row| row.0)
}

/// How a message names the operation.
pub fn spelling(op: &Op) -> &str {
    if let Op::Native(name) = op { name } else { operator_of(op).map_or("-", BinaryOp::symbol) }
}
