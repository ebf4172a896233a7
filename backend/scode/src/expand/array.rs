//! Values during expansion, and the code that computes one element of an array.

use std::rc::Rc;

use super::elementwise::{Argument, Kernel};
use super::index::progression;
use super::{Expander, Expanding};
use crate::model::*;

pub(super) const ONE: Operand = Operand::Int(1);

#[derive(Clone)]
pub(super) enum Value {
    Scalar(Operand),
    Array(Rc<Array>),
}

pub(super) struct Array {
    pub ty: Type,
    pub sizes: Vec<Operand>,
    pub source: Source,
}

pub(super) enum Source {
    Stored(Storage),
    /// A table that nothing may change, and the text in it if it is one.
    Constant(Storage, Option<Rc<str>>),
    Fill(Operand),
    /// `bound` keeps rounding from carrying the last element past the limit.
    Range {
        start: Operand,
        step: Operand,
        bound: Option<(Binary, Operand)>,
    },
    Elementwise(Kernel, Vec<Argument>),
    /// The base has one dimension for each subscript.
    Slice(Rc<Array>, Vec<Subscript>),
    /// The same elements in the same order.
    Reshape(Rc<Array>),
    /// For each dimension, the base's dimension that it is.
    Permute(Rc<Array>, Vec<usize>),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Storage {
    pub object: ObjectId,
    pub pointer: Operand,
    /// The words in the block, of which the array uses the first.
    pub capacity: Operand,
}

/// A subscript that has been checked.
#[derive(Clone)]
pub(super) enum Subscript {
    /// Counts from 0.
    Single(Operand),
    All,
    /// Its elements count from 1.
    Many(Rc<Array>),
}

/// The place of an element, counted from 0.
#[derive(Clone, PartialEq)]
pub(super) enum At {
    Linear(Operand),
    Each(Vec<Operand>),
}

impl Array {
    pub fn new(ty: Type, sizes: Vec<Operand>, source: Source) -> Rc<Array> {
        Rc::new(Array { ty, sizes, source })
    }

    pub fn storage(&self) -> Option<Storage> {
        match self.source {
            Source::Stored(storage) | Source::Constant(storage, _) => Some(storage),
            _ => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.source, Source::Constant(..))
    }

    pub fn size(&self, axis: usize) -> Operand {
        self.sizes.get(axis).copied().unwrap_or(ONE)
    }

    pub fn is_vector(&self) -> bool {
        long_sizes(&self.sizes).count() <= 1
    }

    /// Whether an element can be found from its linear index with no division.
    pub fn is_linear(&self) -> bool {
        self.is_vector()
            || match &self.source {
                Source::Stored(_) | Source::Constant(..) | Source::Fill(_) | Source::Range { .. } => true,
                Source::Elementwise(_, arguments) => arguments.iter().all(Argument::is_linear),
                Source::Reshape(base) => base.is_linear(),
                Source::Slice(..) | Source::Permute(..) => false,
            }
    }

    /// Whether it is a slice whose elements follow one another in its base, as those of `A(:, :, 3:7)` do.
    fn is_contiguous(&self) -> bool {
        let Source::Slice(base, subscripts) = &self.source else { return false };
        let mut rest = subscripts.iter().skip_while(|subscript| matches!(subscript, Subscript::All)).peekable();
        rest.next_if(|subscript| matches!(subscript, Subscript::Many(list) if progression(list).is_some_and(|(_, step)| step == ONE)));
        base.is_linear() && rest.all(|subscript| matches!(subscript, Subscript::Single(_)))
    }

    /// Whether `sizes` differs from this array's only in dimensions of size 1.
    pub fn has_layout(&self, sizes: &[Operand]) -> bool {
        long_sizes(&self.sizes).eq(long_sizes(sizes))
    }

    pub fn with_sizes(self: &Rc<Array>, sizes: Vec<Operand>) -> Rc<Array> {
        let source = match &self.source {
            _ if sizes == self.sizes => return self.clone(),
            Source::Stored(storage) => Source::Stored(*storage),
            Source::Constant(storage, text) => Source::Constant(*storage, text.clone()),
            Source::Fill(value) => Source::Fill(*value),
            Source::Reshape(base) if base.is_linear() || self.has_layout(&sizes) => Source::Reshape(base.clone()),
            _ => Source::Reshape(self.clone()),
        };
        Array::new(self.ty, sizes, source)
    }
}

fn long_sizes(sizes: &[Operand]) -> impl Iterator<Item = Operand> {
    sizes.iter().copied().filter(|&size| size != ONE)
}

impl Expander<'_, '_> {
    pub(super) fn element(&mut self, array: &Array, at: &At) -> Expanding<Operand> {
        Ok(match &array.source {
            Source::Stored(storage) | Source::Constant(storage, _) => {
                let address = self.address(*storage, &array.sizes, at);
                self.out.load(array.ty, address)
            }
            Source::Fill(value) => *value,
            Source::Range { start, step, bound } => {
                let position = self.linear(&array.sizes, at);
                let position = self.convert(position, array.ty, None);
                let distance = self.out.binary(Binary::Mul, position, *step);
                let value = self.out.binary(Binary::Add, distance, *start);
                bound.map_or(value, |(operator, limit)| self.out.binary(operator, value, limit))
            }
            Source::Elementwise(kernel, arguments) => {
                let is_linear = matches!(at, At::Linear(_)) && arguments.iter().all(Argument::is_linear);
                let at = if is_linear { at.clone() } else { At::Each(self.each(&array.sizes, at)) };
                self.apply_at(kernel, arguments, &at)?
            }
            Source::Slice(base, subscripts)
                if let (&At::Linear(position), true) = (at, !array.is_vector() && array.is_contiguous()) =>
            {
                let first = self.subscripted(subscripts, &vec![0.into(); subscripts.len()])?;
                let first = self.linear(&base.sizes, &first);
                let position = self.out.binary(Binary::Add, first, position);
                self.element(base, &At::Linear(position))?
            }
            Source::Slice(base, subscripts) => {
                let positions = self.each(&array.sizes, at);
                let inside = self.subscripted(subscripts, &positions)?;
                self.element(base, &inside)?
            }
            Source::Reshape(base) => match at {
                At::Each(positions) if base.has_layout(&array.sizes) || base.is_vector() && array.is_vector() => {
                    let mut long = positions.iter().zip(&array.sizes).filter(|(_, size)| **size != ONE);
                    let mut next = |size: &Operand| if *size == ONE { None } else { long.next().map(|(at, _)| *at) };
                    let inside = base.sizes.iter().map(|size| next(size).unwrap_or(0.into())).collect();
                    self.element(base, &At::Each(inside))?
                }
                _ => {
                    let position = self.linear(&array.sizes, at);
                    self.element(base, &At::Linear(position))?
                }
            },
            Source::Permute(base, order) => {
                let mut inside = vec![Operand::Int(0); order.len()];
                for (position, &axis) in self.each(&array.sizes, at).into_iter().zip(order) {
                    inside[axis] = position;
                }
                inside.truncate(base.sizes.len());
                self.element(base, &At::Each(inside))?
            }
        })
    }

    /// The place in the base that `subscripts` give to the element at `positions` in the slice.
    pub(super) fn subscripted(&mut self, subscripts: &[Subscript], positions: &[Operand]) -> Expanding<At> {
        let inside = subscripts.iter().zip(positions).map(|(subscript, &position)| match subscript {
            Subscript::Single(fixed) => Ok(*fixed),
            Subscript::All => Ok(position),
            Subscript::Many(list) => {
                let mut chosen = self.element(list, &At::Linear(position))?;
                if list.ty == Type::Float {
                    chosen = self.out.compute(Expr::Unary(Unary::Truncate, chosen));
                }
                Ok(self.out.binary(Binary::Sub, chosen, 1))
            }
        });
        Ok(At::Each(inside.collect::<Expanding<_>>()?))
    }

    pub(super) fn address(&mut self, storage: Storage, sizes: &[Operand], at: &At) -> Address {
        let subscripts = match at {
            At::Linear(position) => Subscripts::new(&[], *position),
            At::Each(positions) => {
                // The position in a dimension of size 1 is 0, and says nothing.
                let axes = positions.iter().zip(sizes).map(|(&at, &size)| Axis { at, size });
                let mut axes: Vec<Axis> = axes.filter(|axis| axis.size != ONE).collect();
                let rest = axes.split_off(axes.len().clamp(1, Subscripts::MOST) - 1);
                let (positions, sizes): (Vec<_>, Vec<_>) = rest.iter().map(|axis| (axis.at, axis.size)).unzip();
                Subscripts::new(&axes, self.linear(&sizes, &At::Each(positions)))
            }
        };
        Address { object: storage.object, base: storage.pointer, offset: 0, subscripts }
    }

    pub(super) fn linear(&mut self, sizes: &[Operand], at: &At) -> Operand {
        match at {
            At::Linear(position) => *position,
            At::Each(positions) => positions.iter().zip(sizes).rev().fold(0.into(), |outer, (&position, &size)| {
                let scaled = self.out.binary(Binary::Mul, outer, size);
                self.out.binary(Binary::Add, scaled, position)
            }),
        }
    }

    pub(super) fn each(&mut self, sizes: &[Operand], at: &At) -> Vec<Operand> {
        let mut rest = match at {
            At::Each(positions) => return positions.clone(),
            At::Linear(position) => *position,
        };
        let last = sizes.iter().rposition(|&size| size != ONE);
        let mut positions = vec![Operand::Int(0); sizes.len()];
        for (axis, &size) in sizes.iter().enumerate().filter(|(_, size)| **size != ONE) {
            if Some(axis) == last {
                positions[axis] = rest;
            } else {
                // An empty array has no element to find, but the division may be moved out of its loop.
                let size = self.out.binary(Binary::Max, size, 1);
                positions[axis] = self.out.binary(Binary::Rem, rest, size);
                rest = self.out.binary(Binary::Div, rest, size);
            }
        }
        positions
    }

    /// A nest over every place in `sizes`, in the order of memory.
    pub(super) fn for_each_place(
        &mut self,
        sizes: &[Operand],
        visit: &mut dyn FnMut(&mut Self, Vec<Operand>) -> Expanding<()>,
    ) -> Expanding<()> {
        let Some((&outer, inner)) = sizes.split_last() else { return visit(self, Vec::new()) };
        self.repeat(outer, |this, position| {
            this.for_each_place(inner, &mut |this, mut positions| {
                positions.push(position);
                visit(this, positions)
            })
        })
    }

    /// Loops over the elements in the order of memory.
    pub(super) fn for_each_element(
        &mut self,
        array: &Array,
        mut visit: impl FnMut(&mut Self, &At, Operand) -> Expanding<()>,
    ) -> Expanding<()> {
        let mut at_place = |this: &mut Self, at: At| {
            let element = this.element(array, &at)?;
            visit(this, &at, element)
        };
        if array.is_linear() {
            let count = self.product(&array.sizes);
            self.repeat(count, |this, position| at_place(this, At::Linear(position)))
        } else {
            self.for_each_place(&array.sizes, &mut |this, positions| at_place(this, At::Each(positions)))
        }
    }

    pub(super) fn to_array(&self, value: Value) -> Rc<Array> {
        match value {
            Value::Array(array) => array,
            Value::Scalar(operand) => {
                Array::new(self.out.function.type_of(operand), vec![ONE, ONE], Source::Fill(operand))
            }
        }
    }

    pub(super) fn array(&mut self, operand: &pcode::Use) -> Rc<Array> {
        let value = self.value(operand);
        self.to_array(value)
    }

    pub(super) fn only_element(&mut self, value: Value) -> Expanding<Operand> {
        match value {
            Value::Scalar(operand) => Ok(operand),
            Value::Array(array) => {
                let count = self.product(&array.sizes);
                self.check(Compare::Equal, count, 1, "a scalar is needed here, but the value has {0} elements");
                self.element(&array, &At::Each(vec![0.into(); array.sizes.len()]))
            }
        }
    }

    /// The same elements under other sizes, copied first if finding one would take a division.
    pub(super) fn reshaped(&mut self, array: &Rc<Array>, sizes: Vec<Operand>) -> Expanding<Rc<Array>> {
        let is_direct = array.is_linear() || array.has_layout(&sizes) || array.is_contiguous();
        Ok(if is_direct { array.clone() } else { self.temporary(array)? }.with_sizes(sizes))
    }
}
