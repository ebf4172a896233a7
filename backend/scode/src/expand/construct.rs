//! The operations that make, measure, join and rearrange arrays.

use std::rc::Rc;

use pcode::{Held, Inst, Op, Size, Use};

use super::array::{Array, At, ONE, Source, Value};
use super::assign::overlaps;
use super::plan::extended;
use super::{Expander, Expanding, is_true, word_type};
use crate::model::*;

/// One operand of a concatenation.
struct Part {
    array: Rc<Array>,
    /// Where it starts along the dimension.
    offset: Operand,
}

impl<'p> Expander<'p, '_> {
    fn scalar(&mut self, operand: &Use) -> Expanding<Operand> {
        let value = self.value(operand);
        self.only_element(value)
    }

    /// A negative size counts as 0.
    fn sizes(&mut self, operands: &[Use]) -> Expanding<Vec<Operand>> {
        let size = |operand: &Use| {
            let size = self.scalar(operand)?;
            let size = self.whole(size, "a size must be a whole number that fits in the word, not {0}");
            let is_natural = self.type_of(operand).bounds().is_some_and(|(low, _)| low >= 0.0);
            Ok(if is_natural { size } else { self.natural(size) })
        };
        operands.iter().map(size).collect()
    }

    fn axis(&self, operand: &Use) -> Expanding<usize> {
        match *operand {
            Use::Int(dimension) if (1..=pcode::Kind::MOST_DIMENSIONS as i64).contains(&dimension) => {
                Ok(dimension as usize - 1)
            }
            _ => self.refuse(format!("a dimension is an `Int` from 1 to {}", pcode::Kind::MOST_DIMENSIONS)),
        }
    }

    pub(super) fn size(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let (array, axis) = (self.array(&inst.uses[0]), self.axis(&inst.uses[1])?);
        let is_last = inst.uses.get(2) == Some(&inst.uses[1]);
        let size = if is_last { self.folded(&array.sizes, axis + 1)[axis] } else { array.size(axis) };
        self.naturals.insert(size);
        Ok(Value::Scalar(size))
    }

    /// `fill`, or `declare`, whose elements are unspecified.
    pub(super) fn filled(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let ty = self.result_type(inst);
        let sizes = self.sizes(&inst.uses[usize::from(inst.op == Op::Fill)..])?;
        let source = if inst.op == Op::Fill {
            let value = self.scalar(&inst.uses[0])?;
            Source::Fill(self.convert(value, word_type(ty.held), ty.bounds()))
        } else {
            let words = self.words(&sizes);
            Source::Stored(self.allocate(words))
        };
        Ok(Value::Array(Array::new(word_type(ty.held), sizes, source)))
    }

    /// `alloc`: the elements are listed row by row, and page by page.
    pub(super) fn literal(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let (ty, rank) = (self.result_type(inst), self.axis(&inst.uses[0])? + 1);
        let Some((shape, listed)) = inst.uses[1..].split_at_checked(rank) else {
            return self.refuse(format!("`alloc` needs {rank} sizes"));
        };
        let mut sizes = self.sizes(shape)?;
        sizes.splice(0..0, (rank == 1).then_some(ONE));
        let word = word_type(ty.held);
        let mut elements = Vec::new();
        for operand in listed {
            match operand {
                Use::Str(text) => elements.extend(text.chars().map(|character| Operand::Int(character as i64))),
                _ => elements.push(self.scalar(operand)?),
            }
        }
        if elements.is_empty() {
            return Ok(Value::Array(Array::new(word, sizes, Source::Fill(self.convert(0.into(), word, None)))));
        }
        let (count, known) = (self.words(&sizes), [0, 1].map(|axis| sizes[axis].as_int().unwrap_or(1) as usize));
        if count != Operand::Int(elements.len() as i64) {
            return self.refuse(format!("the sizes of `alloc` do not make its {} elements", elements.len()));
        }
        let [rows, columns] = known;
        let listed_at = |at: usize| at - at % (rows * columns) + at % rows * columns + at / rows % columns;
        let values: Vec<Operand> =
            (0..elements.len()).map(|at| self.convert(elements[listed_at(at)], word, ty.bounds())).collect();
        if values.iter().all(|value| value.constant().is_some()) {
            return Ok(Value::Array(Array::new(word, sizes, Source::Constant(self.constant_table(values), None))));
        }
        let storage = self.allocate(count);
        for (at, value) in values.into_iter().enumerate() {
            let address = Address::element(storage.object, storage.pointer, at as i64);
            self.out.push(StmtKind::Store(address, value));
        }
        Ok(Value::Array(Array::new(word, sizes, Source::Stored(storage))))
    }

    pub(super) fn colon(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let ty = self.result_type(inst);
        let word = word_type(ty.held);
        let [start, step, limit] =
            [self.scalar(&inst.uses[0])?, self.scalar(&inst.uses[1])?, self.scalar(&inst.uses[2])?];
        let is_whole = self.is_integer(start) && self.is_integer(step);
        let count = match ty.sizes.get(1) {
            Some(&Size::Known(count)) => self.size_literal(count),
            _ if is_whole && self.is_integer(limit) => self.trips(start, step, limit),
            _ => self.float_trips(start, step, limit, is_whole),
        };
        self.naturals.insert(count);
        let bound = step
            .constant()
            .filter(|_| !is_whole && word == Type::Float)
            .map(|step| (if step.as_float() < 0.0 { Binary::Max } else { Binary::Min }, self.float(limit)));
        let [start, step] = [start, step].map(|part| self.convert(part, word, None));
        Ok(Value::Array(Array::new(word, vec![ONE, count], Source::Range { start, step, bound })))
    }

    /// The length of a range of integers.
    pub(super) fn trips(&mut self, start: Operand, step: Operand, limit: Operand) -> Operand {
        let steps = match step {
            Operand::Int(0) => return 0.into(),
            Operand::Int(1) if start == ONE && self.naturals.contains(&limit) => return limit,
            Operand::Int(step) => {
                let (low, high) = if step > 0 { (start, limit) } else { (limit, start) };
                let before = self.out.binary(Binary::Sub, low, step.abs());
                let span = self.out.binary(Binary::CheckedSub, high, before);
                self.out.binary(Binary::Div, span, step.abs())
            }
            _ => {
                let span = self.out.binary(Binary::CheckedSub, limit, start);
                let span = self.out.binary(Binary::CheckedAdd, span, step);
                let is_still = Condition::new(Compare::Equal, step, 0);
                let (span, step) = (self.select(is_still, 0, span), self.select(is_still, 1, step));
                self.out.binary(Binary::Div, span, step)
            }
        };
        self.natural(steps)
    }

    /// A limit that rounding has left just short of an element still counts as reaching it.
    fn float_trips(&mut self, start: Operand, step: Operand, limit: Operand, is_exact: bool) -> Operand {
        let [start, step, limit] = [start, step, limit].map(|part| self.float(part));
        let span = self.out.binary(Binary::Sub, limit, start);
        let mut steps = self.out.binary(Binary::Div, span, step);
        if !is_exact {
            let [start, limit, step] = [start, limit, step].map(|part| self.out.compute(Expr::Unary(Unary::Abs, part)));
            let epsilon = if self.out.precision == Precision::Single { f32::EPSILON.into() } else { f64::EPSILON };
            let scale = self.out.binary(Binary::Max, start, limit);
            let slack = self.out.binary(Binary::Mul, scale, Operand::Float(2.0 * epsilon));
            let slack = self.out.binary(Binary::Div, slack, step);
            steps = self.out.binary(Binary::Add, steps, slack);
        }
        let none = Operand::Float(-1.0);
        steps = self.out.binary(Binary::Max, steps, none);
        steps = self.select(Condition::new(Compare::Equal, step, Operand::Float(0.0)), none, steps);
        let steps = self.rounded("floor", steps, &pcode::Type::scalar(Held::Int));
        self.out.binary(Binary::Add, steps, 1)
    }

    pub(super) fn reshape(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let (array, sizes) = (self.array(&inst.uses[0]), self.sizes(&inst.uses[1..])?);
        let (had, has) = (self.product(&array.sizes), self.words(&sizes));
        self.check(Compare::Equal, had, has, "cannot reshape {0} elements to a size that holds {1}");
        self.reshaped(&array, sizes).map(Value::Array)
    }

    pub(super) fn permute(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let mut array = self.array(&inst.uses[0]);
        let mut order: Vec<usize> =
            inst.uses[1..].iter().map(|operand| self.axis(operand)).collect::<Expanding<_>>()?;
        if inst.op == Op::Transpose {
            let matrix = pcode::Kind { held: self.type_of(&inst.uses[0]).held, dimension: 2 }.to_type();
            let coerced = self.coerce(Value::Array(array), &matrix)?;
            (array, order) = (self.to_array(coerced), vec![1, 0]);
        }
        if order.len() < array.sizes.len() || !(0..order.len()).all(|axis| order.contains(&axis)) {
            return self.refuse("`permute` must name each dimension once");
        }
        let sizes: Vec<Operand> = order.iter().map(|&axis| array.size(axis)).collect();
        if order.iter().filter(|&&axis| array.size(axis) != ONE).is_sorted() {
            return Ok(Value::Array(array.with_sizes(sizes)));
        }
        Ok(Value::Array(Array::new(array.ty, sizes, Source::Permute(array, order))))
    }

    pub(super) fn concatenate(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let (ty, axis) = (self.result_type(inst), self.axis(&inst.uses[0])?);
        let (parts, sizes) = self.lay_out(&inst.uses[1..], axis, ty);
        let words = self.words(&sizes);
        let joined = Array::new(word_type(ty.held), sizes, Source::Stored(self.allocate(words)));
        parts.iter().try_for_each(|part| self.place(part, axis, &joined))?;
        Ok(Value::Array(joined))
    }

    /// A concatenation that reuses the block of one part.
    pub(super) fn extend(&mut self, inst: &'p Inst) -> Expanding<Value> {
        let (ty, axis) = (self.result_type(inst), self.axis(&inst.uses[0])?);
        let position = extended(inst).and_then(|kept| inst.uses[2..].iter().position(|part| std::ptr::eq(part, kept)));
        let Some(position) = position else {
            return self.refuse("`extend` must give the position of one of its parts");
        };
        let (mut parts, sizes) = self.lay_out(&inst.uses[2..], axis, ty);
        let kept = parts.remove(position);
        if let Source::Stored(storage) = kept.array.source {
            for part in parts.iter_mut().filter(|part| overlaps(&part.array, storage, None)) {
                part.array = self.temporary(&part.array)?;
            }
        }
        let taken = self.take(&kept.array)?;
        let mut growing = self.growing(&taken, sizes.len())?;
        // A part that is left out is empty, so it can be taken to have the sizes of the rest.
        let count = self.product(&taken.sizes);
        growing.sizes.clone_from(&sizes);
        growing.sizes[axis] = self.select(Condition::new(Compare::Equal, count, 0), 0, taken.size(axis));
        self.grow(&growing, axis, sizes[axis], kept.offset);
        growing.sizes = sizes;
        let joined = growing.finish();
        parts.iter().try_for_each(|part| self.place(part, axis, &joined))?;
        self.frame.temporaries.extend(joined.storage());
        Ok(Value::Array(joined))
    }

    /// The place of each part and the sizes of the whole. An empty part that does not fit is left out.
    fn lay_out(&mut self, operands: &[Use], axis: usize, ty: &pcode::Type) -> (Vec<Part>, Vec<Operand>) {
        let mut arrays = Vec::new();
        for operand in operands {
            let array = self.array(operand);
            arrays.push(self.converted(array, ty));
        }
        let rank = arrays.iter().map(|array| array.sizes.len()).fold(axis + 1, usize::max);
        let counts: Vec<Operand> = arrays.iter().map(|array| self.product(&array.sizes)).collect();
        let blanks: Vec<Operand> = arrays.iter().map(|array| self.is_blank(array)).collect();
        let mut sizes = Vec::new();
        for other in 0..rank {
            let mut size = arrays[0].size(other);
            for (array, &is_blank) in arrays.iter().zip(&blanks).rev() {
                size = self.select(is_true(is_blank), size, array.size(other));
            }
            for (array, &count) in arrays.iter().zip(&counts).rev() {
                size = self.select(Condition::new(Compare::Equal, count, 0), size, array.size(other));
            }
            let certain = arrays.iter().zip(&counts).find(|(_, count)| count.as_int().is_some_and(|count| count > 0));
            sizes.push(certain.map_or(size, |(array, _)| array.size(other)));
        }
        let mut parts = Vec::new();
        let mut offset = Operand::Int(0);
        for (array, count) in arrays.into_iter().zip(counts) {
            let mut length = array.size(axis);
            for other in (0..rank).filter(|&other| other != axis && array.size(other) != sizes[other]) {
                let own = self.select(Condition::new(Compare::Equal, count, 0), sizes[other], array.size(other));
                let message =
                    format!("cannot concatenate: the sizes {{0}} and {{1}} differ in dimension {}", other + 1);
                self.check(Compare::Equal, sizes[other], own, &message);
                length = self.select(Condition::new(Compare::Equal, array.size(other), sizes[other]), length, 0);
            }
            parts.push(Part { array, offset });
            offset = self.out.binary(Binary::Add, offset, length);
        }
        sizes[axis] = offset;
        (parts, sizes)
    }

    fn place(&mut self, part: &Part, axis: usize, joined: &Array) -> Expanding<()> {
        let Some(storage) = joined.storage() else { return Ok(()) };
        self.for_each_place(&part.array.sizes, &mut |this, mut positions| {
            let element = this.element(&part.array, &At::Each(positions.clone()))?;
            positions.resize(joined.sizes.len(), 0.into());
            positions[axis] = this.out.binary(Binary::Add, positions[axis], part.offset);
            let address = this.address(storage, &joined.sizes, &At::Each(positions));
            this.out.push(StmtKind::Store(address, element));
            Ok(())
        })
    }
}
