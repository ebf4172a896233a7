//! Concatenation: `[...]`, `{...}` and `cat`.

use facts::{Class, Classes, Shape, rules};
use hir::body::{self, ValueId};
use pcode::{Op, Use};

use super::emit::joined;
use super::value::{Held, Number, Part, Value};
use super::{Lowerer, Lowering};
use crate::budgets::LONGEST_JOINED_TEXT;

impl Lowerer<'_> {
    pub(super) fn brackets(&mut self, id: ValueId, rows: &[Vec<ValueId>], is_cell: bool) -> Lowering<Value> {
        let mut values: Vec<Vec<Value>> = rows.iter().map(|row| self.spread(row)).collect();
        if is_cell {
            // A cell inside braces is nested, even an empty one.
            let mut cells = |id: &ValueId| {
                let is_whole = self.frame.whole_lists.remove(id);
                let cell = |value| if is_whole { value } else { Value::cell_row(vec![value]) };
                Vec::from_iter(self.spread(&[*id]).into_iter().map(cell))
            };
            values = rows.iter().map(|row| row.iter().flat_map(&mut cells).collect()).collect();
            values.push(vec![Value::cell_row(Vec::new())]);
        } else if let Some(matrix) = self.of_scalars(&values) {
            return Ok(matrix.into());
        }
        let (across, down) = match rows {
            [only] => (self.position_of_target(id, only.iter().map(std::slice::from_ref)), None),
            _ => (None, self.position_of_target(id, rows.iter().map(Vec::as_slice))),
        };
        let across = across.filter(|_| values[0].len() == rows[0].len());
        let joined_rows: Vec<Value> =
            values.iter().map(|row| self.concatenate(1, row, across)).collect::<Lowering<_>>()?;
        self.concatenate(0, &joined_rows, down)
    }

    /// In `x = [x, ...]`, which part is the variable that the result is assigned to.
    fn position_of_target<'a>(&self, id: ValueId, mut parts: impl Iterator<Item = &'a [ValueId]>) -> Option<usize> {
        let body = self.frame.body;
        let Some(&body::Op::Assign { variable, value, .. }) = body.ops.get(id.index() + 1) else { return None };
        let is_target = |part: &[ValueId]| matches!(part, [only] if matches!(*body.op(*only), body::Op::Read(read, _) if read == variable));
        parts.position(is_target).filter(|_| value == id && !self.in_library() && !self.frame.loops.is_empty())
    }

    /// A rectangle of real doubles, which is how data is written.
    fn of_scalars(&mut self, rows: &[Vec<Value>]) -> Option<Number> {
        let columns = rows.first().map_or(0, Vec::len);
        let part = |value: &Value| {
            let is_plain = |number: &&Number| {
                number.is_scalar() && number.classes() == Class::Double.into() && number.imaginary.is_none()
            };
            value.as_number().filter(is_plain).map(|number| number.real.clone())
        };
        let elements = rows.iter().flatten().map(part).collect::<Option<Vec<Part>>>()?;
        let sizes = if columns == 0 { [0, 0] } else { [rows.len(), columns] };
        rows.iter().all(|row| row.len() == columns).then(|| self.matrix_of(Class::Double, sizes, elements))
    }

    /// Joins along `axis`. The part at `grown` lends its block to the result.
    pub(super) fn concatenate(&mut self, axis: usize, values: &[Value], grown: Option<usize>) -> Lowering<Value> {
        match values {
            [] => return Ok(self.blank().into()),
            [only] => return self.present(only, "a part of the concatenation"),
            _ if values.iter().any(Value::has_alternatives) => {
                let parts: Vec<Value> = values.iter().map(|value| beside(value, values)).collect();
                return self.for_operands(&parts, &mut |this, parts| this.concatenate(axis, parts, grown));
            }
            _ if values.iter().any(|value| matches!(value, Value::Struct(_) | Value::List(_) | Value::Packed(..))) => {
                return self.concatenate_containers(axis, values);
            }
            _ => {}
        }
        let numbers: Vec<Number> =
            values.iter().map(|value| self.number(value, "concatenated")).collect::<Lowering<_>>()?;
        let facts: Vec<rules::Part> = numbers.iter().map(|number| number.fact().into()).collect();
        let result = self.ruled(|env| rules::concatenate(env, axis, &Vec::from_iter(facts.iter().enumerate())))?;
        let class = result.class().unwrap_or(Class::Double);
        let mut parts = Vec::new();
        let mut kept = None;
        for (position, number) in numbers
            .iter()
            .enumerate()
            .filter(|(position, number)| !number.shape.is_zero_by_zero() || grown == Some(*position))
        {
            kept = kept.or((grown == Some(position)).then_some(parts.len()));
            parts.push(self.cast(number, class)?);
        }
        let joined = match &parts[..] {
            [] => self.blank(),
            [only] => only.clone(),
            _ => self.join_parts(axis, &parts, kept, result.shape),
        };
        Ok(Number { classes: class.into(), tag: None, made_complex: None, ..joined }.into())
    }

    fn join_parts(&mut self, axis: usize, parts: &[Number], kept: Option<usize>, shape: Shape) -> Number {
        let class = parts[0].class();
        if axis == 1 && kept.is_none() {
            if let Some(texts) = parts.iter().map(|part| part.text.as_deref()).collect::<Option<Vec<_>>>()
                && texts.iter().map(|text| text.len()).sum::<usize>() <= LONGEST_JOINED_TEXT
            {
                return self.text(&texts.concat());
            }
            let is_row = |part: &&Number| part.shape.is_row();
            let rows = parts.iter().map(|part| Some(part).filter(is_row)?.elements()).collect::<Option<Vec<_>>>();
            if let Some(elements) = rows.map(|rows| rows.concat()) {
                return self.row_of(class, elements);
            }
        }
        let is_complex = parts.iter().any(|part| part.imaginary.is_some());
        let imaginary: Option<Vec<Part>> =
            is_complex.then(|| parts.iter().map(|part| self.imaginary_part(part)).collect());
        let mut write = |pieces: Vec<Part>| {
            let leading = [Some(axis), kept].into_iter().flatten().map(|position| Use::Int(position as i64 + 1));
            let uses = leading.chain(pieces.iter().map(|piece| piece.at.clone())).collect();
            let held = pieces.iter().map(|piece| piece.held).max().unwrap_or(Held::Int);
            self.emit(if kept.is_some() { Op::Extend } else { Op::Concatenate }, uses, &shape, held, joined(&pieces))
        };
        let (real, imaginary) = (write(parts.iter().map(|part| part.real.clone()).collect()), imaginary.map(write));
        parts[0].with_parts(shape, real, imaginary)
    }
}

/// A part of a concatenation, without its tag if another part decides the class of the result.
fn beside(part: &Value, all: &[Value]) -> Value {
    let has = |wanted: Classes| {
        let is_sure = |number: &&Number| number.classes.only().is_some() && !number.shape.is_zero_by_zero();
        all.iter().filter_map(Value::as_number).filter(is_sure).any(|number| wanted.contains(number.class()))
    };
    match part.as_number().and_then(Number::class_unless_blank) {
        _ if all.iter().any(|other| other.as_number().is_none()) => part.clone(),
        Some(class) if class != Class::Logical && has(class.into()) => part.ignoring_blank(),
        _ if has(Classes::ARITHMETIC - Class::Logical) => part.as_double_among(Class::Double | Class::Logical),
        _ => part.clone(),
    }
}
