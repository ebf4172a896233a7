//! The operators. Those on real numbers become instructions; complex arithmetic, saturation and matrix algebra are in
//! the library.

use facts::{Class, Classes, Complexity, Fact, Range, Shape, rules};
use hir::body::{BINARY_NAMES, BinaryOp, UnaryOp, ValueId};
use pcode::{Op, Relation, Use};

use super::value::{Held, Number, Part, Value};
use super::{Lowerer, Lowering, zeros};
use crate::budgets::MOST_UNROLLED;

/// A counter that moves by no more than this cannot leave the exact doubles in any run.
const LARGEST_COUNTER_STEP: f64 = 65_536.0;
const EXACT_IN_SINGLE: f64 = 16_777_216.0;

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOp, value: &Value) -> Lowering<Value> {
        let is_transpose = matches!(operator, UnaryOp::Transpose | UnaryOp::ConjugateTranspose);
        let number = match value {
            Value::Number(number) if is_transpose && number.imaginary.is_none() => {
                return Ok(self.transposed(number).into());
            }
            _ if value.has_alternatives() => {
                let operand = value.as_operand_beside(&Value::Unset);
                return self.for_operands(&[operand], &mut |this, only| this.unary(operator, &only[0]));
            }
            Value::Struct(_) | Value::List(_) | Value::Packed(..) | Value::Handle(_) if is_transpose => {
                return self.transposed_container(value);
            }
            _ => self.number(value, "an operand")?,
        };
        match operator {
            UnaryOp::Transpose => Ok(self.transposed(&number).into()),
            UnaryOp::ConjugateTranspose => {
                let transposed = self.transposed(&number).into();
                if number.imaginary.is_some() { self.call_library("conj", vec![transposed]) } else { Ok(transposed) }
            }
            UnaryOp::Plus => Ok(number.with_class(self.arithmetic_class("+", std::slice::from_ref(&number))?).into()),
            UnaryOp::Not if number.imaginary.is_some() => {
                self.binary(BinaryOp::Equal, value, &self.constant(0.0).into())
            }
            UnaryOp::Not => {
                let truths = self.condition(value)?;
                Ok(self.elementwise(&Op::Not, &[truths], Class::Logical)?.into())
            }
            UnaryOp::Minus if number.imaginary.is_some() => self.call_library("complex_uminus", vec![value.clone()]),
            UnaryOp::Minus => self.arithmetic(&Op::Negate, &[number]),
        }
    }

    fn transposed(&mut self, number: &Number) -> Number {
        if number.is_scalar() {
            return number.clone();
        }
        self.rearranged(&Op::Transpose, number, &[], number.shape.transposed())
    }

    pub(super) fn binary(&mut self, operator: BinaryOp, left: &Value, right: &Value) -> Lowering<Value> {
        use BinaryOp::*;
        if left.has_alternatives() || right.has_alternatives() {
            let is_text = [left, right].iter().any(|operand| operand.class() == Class::String);
            let operands = match is_text {
                true => [left.clone(), right.clone()],
                false => [left.as_operand_beside(right), right.as_operand_beside(left)],
            };
            return self.for_operands(&operands, &mut |this, both| this.binary(operator, &both[0], &both[1]));
        }
        if [left, right].iter().any(|operand| operand.class() == Class::String) {
            let operands = vec![left.clone(), right.clone()];
            match operator {
                Add => return self.call_library("joined_strings", operands),
                Equal => return self.call_library("equal_strings", operands),
                NotEqual => return self.binary(Equal, left, right).and_then(|same| self.unary(UnaryOp::Not, &same)),
                _ => {}
            }
        }
        let operands = [self.number(left, "an operand")?, self.number(right, "an operand")?];
        // A double that meets a single is rounded to single first.
        let is_rounded = |own: &Number, other: &Number| {
            let is_exact =
                own.imaginary.is_none() && own.real.range.whole && own.real.range.magnitude().max <= EXACT_IN_SINGLE;
            own.class() == Class::Double && other.class() == Class::Single && !is_exact
        };
        if is_rounded(&operands[0], &operands[1]) {
            let rounded = self.cast(&operands[0], Class::Single)?.into();
            return self.binary(operator, &rounded, right);
        } else if is_rounded(&operands[1], &operands[0]) {
            let rounded = self.cast(&operands[1], Class::Single)?.into();
            return self.binary(operator, left, &rounded);
        }
        let arguments = vec![left.clone(), right.clone()];
        let [is_left_scalar, is_right_scalar] = [0, 1].map(|side| operands[side].is_scalar());
        let plain = match operator {
            MatrixTimes if !is_left_scalar && !is_right_scalar => {
                return self.call_library("matrix_product", arguments);
            }
            MatrixLeftDivide if !is_left_scalar => return self.call_library("left_division", arguments),
            MatrixRightDivide if !is_right_scalar => return self.call_library("right_division", arguments),
            MatrixPower if !is_left_scalar || !is_right_scalar => return self.call_library("matrix_power", arguments),
            LeftDivide | MatrixLeftDivide => return self.binary(RightDivide, right, left),
            MatrixTimes => Times,
            MatrixRightDivide => RightDivide,
            MatrixPower => Power,
            other => other,
        };
        if operands.iter().any(|operand| operand.imaginary.is_some())
            && !matches!(plain, Less | LessEqual | Greater | GreaterEqual)
        {
            let name = BINARY_NAMES.iter().find(|(_, known)| *known == plain).map_or("", |(name, _)| name);
            return self.call_library(&format!("complex_{name}"), arguments);
        }
        let are_scalars = is_left_scalar && is_right_scalar;
        let is_whole_power = matches!(
            (&operands[0].real.at, &operands[1].real.at),
            (_, Use::Int(-16..=16)) | (Use::Int(_), Use::Int(_))
        ) && !(operands[0].real.range.nan && operands[1].known() == Some(0.0));
        let is_by_scalar = are_scalars || operator != plain;
        match plain {
            Power if !is_whole_power => self.call_library("real_power", arguments),
            And | Or => {
                let truths = [self.condition(left)?, self.condition(right)?];
                Ok(self.elementwise(&instruction_for(plain, true), &truths, Class::Logical)?.into())
            }
            _ if plain.is_comparison() => {
                Ok(self.elementwise(&instruction_for(plain, true), &operands, Class::Logical)?.into())
            }
            _ => self.arithmetic(&instruction_for(plain, is_by_scalar), &operands),
        }
    }

    /// Makes a real argument complex where inference knows that the result at `id` is.
    pub(super) fn complex_if_inferred(&mut self, value: Value, id: ValueId) -> Value {
        match (value.as_number(), self.fact(id)) {
            (Some(number), Some(fact)) if fact.complexity == Complexity::Complex && number.real.range.min < 0.0 => {
                number.with_parts(number.shape.clone(), number.real.clone(), Some(self.imaginary_part(number))).into()
            }
            _ => value,
        }
    }

    pub(super) fn arithmetic_class(&mut self, operation: &str, operands: &[Number]) -> Lowering<Class> {
        let of = |classes: Classes| Fact { classes, ..Fact::NOTHING };
        let classes = self.ruled(|env| {
            let beside = |all, next: &Number| rules::result_classes(env, operation, &of(all), &of(next.classes()));
            operands.iter().try_fold(Class::Double.into(), beside)
        })?;
        Ok(classes.only().unwrap_or(Class::Double))
    }

    /// Computes in doubles, and converts to the operands' class.
    fn arithmetic(&mut self, op: &Op, operands: &[Number]) -> Lowering<Value> {
        let class = self.arithmetic_class(spelling(op), operands)?;
        let is_wide = class.is_integer() && !self.fits_word(Range::of_class(class).times(Range::of(2.0)));
        let are_integers = operands.iter().all(|operand| operand.real.held == Held::Int);
        let exact = match op {
            Op::Add => Some("wide_plus"),
            Op::Sub => Some("wide_minus"),
            Op::Mul | Op::MulElements => Some("wide_times"),
            Op::RightDivide | Op::RightDivideElements => Some("wide_rdivide"),
            _ => None,
        };
        if let Some(name) = exact.filter(|_| is_wide && are_integers && !self.options.is_double) {
            let doubles = operands.iter().map(|operand| operand.with_class(Class::Double).into());
            let limits =
                [Range::of_class(class).min, Range::of_class(class).max].map(|limit| self.constant(limit).into());
            let result = self.call_library(name, doubles.chain(limits).collect())?;
            return Ok(self.number(&result, "a result")?.with_class(class).into());
        }
        let is_exact = !matches!(op, Op::RightDivide | Op::RightDivideElements)
            && operands.iter().all(|operand| operand.real.range.whole);
        let result: Value = self.elementwise(op, operands, class)?.with_class(Class::Double).into();
        if matches!(class, Class::Int64 | Class::UInt64) && !is_exact {
            self.call_for_effect(
                "check_room_to_round",
                vec![operands[0].with_class(Class::Double).into(), result.clone()],
            )?;
        }
        if class == Class::Double { Ok(result) } else { self.call_library(class.name(), vec![result]) }
    }

    /// Applies an operation on scalars to the real parts of the operands.
    pub(super) fn elementwise(&mut self, op: &Op, operands: &[Number], class: Class) -> Lowering<Number> {
        let heeds_signs = self.options.is_double && !class.is_integer();
        if let Some(columns) = short_columns(operands) {
            let elements = columns.iter().map(|parts| self.apply(op, parts, &Shape::SCALAR, heeds_signs)).collect();
            return Ok(self.row_of(class, elements));
        }
        let shape = self.expanded_shape(spelling(op), operands)?;
        let parts: Vec<Part> = operands.iter().map(|operand| operand.real.clone()).collect();
        Ok(Number::new(class, shape.clone(), self.apply(op, &parts, &shape, heeds_signs)))
    }

    pub(super) fn expanded_shape(&mut self, operation: &str, operands: &[Number]) -> Lowering<Shape> {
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
        let may_fold = self.options.propagate_constants || self.in_library() || parts.iter().all(Part::is_literal);
        if let Some(values) = parts.iter().map(Part::known).collect::<Option<Vec<f64>>>()
            && let Some(value) = self.folded(op, &values).filter(|_| shape.is_scalar() && may_fold)
        {
            let is_exact = parts.iter().all(|part| part.held == Held::Int) && *op != Op::RightDivide;
            return self.literal(if is_exact && !is_signed { value + 0.0 } else { value });
        }
        let (held, range) = self.result_of(op, parts);
        let held = if is_signed { Held::Float } else { held };
        let is_neutral = |part: &Part, value: i64| part.at == Use::Int(value);
        match op {
            _ if !shape.is_scalar() => {}
            _ if let Some(value) = range.constant().filter(|_| may_fold && held == Held::Int) => {
                return self.literal(value);
            }
            Op::Sub if is_neutral(right, 0) => return left.clone(),
            Op::Add if is_neutral(right, 0) && !(self.options.is_double && left.may_be_negative_zero()) => {
                return left.clone();
            }
            Op::Add if is_neutral(left, 0) && right.held == Held::Int => return right.clone(),
            Op::Mul | Op::RightDivide | Op::Pow if is_neutral(right, 1) => return left.clone(),
            Op::Mul if is_neutral(left, 1) => return right.clone(),
            Op::Compare(relation) if left.at == right.at && !left.range.nan && may_fold => {
                return self.literal(f64::from(matches!(relation, Relation::Eq | Relation::Le | Relation::Ge)));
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
            Op::Native(name) => return super::natives::folded(name, values),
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
            .all(|bound| !(super::emit::EXACT_IN_DOUBLE / 2.0..Range::FINITE.max).contains(&bound.abs()));
        match self.held_for(range) {
            // A checked sum stays within the word, so its bounds need not run off to infinity in a loop.
            Held::Int if is_sum => (Held::Int, range.meet(Range::FINITE)),
            _ if is_sum
                && self.options.is_double
                && is_counter
                && (is_step(left) || is_step(right) || *op == Op::Negate) =>
            {
                (Held::Int, range)
            }
            _ if !are_integers && !self.fits_word(range) => (Held::FloatWithoutNegativeZero, range),
            held => (held, range),
        }
    }
}

/// The operands of each element, if the result is a short row whose elements are all followed.
pub(super) fn short_columns(operands: &[Number]) -> Option<Vec<Vec<Part>>> {
    let rows: Vec<Vec<Part>> = operands.iter().map(Number::elements).collect::<Option<_>>()?;
    let length = rows.iter().map(Vec::len).max().filter(|length| (2..=MOST_UNROLLED).contains(length))?;
    let column = |position: usize| rows.iter().map(|row| row[position.min(row.len() - 1)].clone()).collect();
    rows.iter().all(|row| row.len() == 1 || row.len() == length).then(|| (0..length).map(column).collect())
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

fn instruction_for(operator: BinaryOp, is_by_scalar: bool) -> Op {
    let (_, plain, on_arrays) = INSTRUCTIONS.iter().find(|row| row.0 == operator).unwrap_or(&INSTRUCTIONS[0]);
    on_arrays.as_ref().filter(|_| !is_by_scalar).unwrap_or(plain).clone()
}

fn operator_of(op: &Op) -> Option<BinaryOp> {
    INSTRUCTIONS.iter().find(|(_, plain, on_arrays)| plain == op || on_arrays.as_ref() == Some(op)).map(|row| row.0)
}

/// How a message names the operation.
fn spelling(op: &Op) -> &str {
    if let Op::Native(name) = op { name } else { operator_of(op).map_or("-", BinaryOp::symbol) }
}
