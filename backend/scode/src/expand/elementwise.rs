//! Operations that apply to each element, with implicit expansion.

use std::rc::Rc;

use pcode::{Inst, Op, Signature, Size};

use super::array::{Array, At, ONE, Source, Value};
use super::index::progression;
use super::scalar::Bounds;
use super::{Expander, Expanding, word_type};
use crate::budgets::LARGEST_RANGE_STEP;
use crate::model::*;

/// What computes one element from one element of each argument.
pub(super) struct Kernel {
    op: Op,
    /// For `map`: the instance to call, and which of its results is wanted.
    call: Option<(Signature, usize)>,
    result: pcode::Type,
    origin: Origin,
}

pub(super) struct Argument {
    pub value: Value,
    bounds: Bounds,
    /// For each dimension: 0 if the argument is expanded along it, else 1. Empty if it never is.
    strides: Vec<Operand>,
}

impl Argument {
    pub fn is_linear(&self) -> bool {
        self.is_aligned() && !matches!(&self.value, Value::Array(array) if !array.is_linear())
    }

    /// Whether each element of the result reads the element at the same place.
    pub fn is_aligned(&self) -> bool {
        self.strides.is_empty()
    }
}

impl<'p> Expander<'p, '_> {
    pub(super) fn elementwise(&mut self, inst: &'p Inst) -> Expanding<Value> {
        if let Some(name) = inst.op.matrix_function(&Signature::of_call(inst, self.frame.types).arguments) {
            return Ok(self.call(name, inst)?.swap_remove(0));
        } else if inst.uses.is_empty() {
            return self.refuse(format!("`{}` needs an operand", inst.op.name()));
        }
        let result = self.result_type(inst).clone();
        self.lift(Kernel { op: inst.op.clone(), call: None, result, origin: self.out.origin }, inst)
    }

    pub(super) fn map(&mut self, name: &str, inst: &'p Inst) -> Expanding<Vec<Value>> {
        let element = |ty: &pcode::Type| pcode::Type::scalar(ty.held).kind();
        let signature = Signature {
            arguments: inst.uses.iter().map(|operand| element(&self.type_of(operand))).collect(),
            results: inst.defs.iter().map(|var| element(&self.frame.types[var.index()])).collect(),
        };
        self.instance(name, &signature)?;
        let lift = |(position, var): (usize, &pcode::VarId)| {
            let (call, result) = (Some((signature.clone(), position)), self.frame.types[var.index()].clone());
            self.lift(Kernel { op: inst.op.clone(), call, result, origin: self.out.origin }, inst)
        };
        inst.defs.iter().enumerate().map(lift).collect()
    }

    fn lift(&mut self, kernel: Kernel, inst: &Inst) -> Expanding<Value> {
        let types: Vec<pcode::Type> = inst.uses.iter().map(|operand| self.type_of(operand)).collect();
        let mut arguments: Vec<Argument> = (inst.uses.iter().zip(&types))
            .map(|(operand, ty)| Argument { value: self.value(operand), bounds: ty.bounds(), strides: Vec::new() })
            .collect();
        let rank = types.iter().map(|ty| ty.sizes.len()).max().unwrap_or(0);
        if rank == 0 {
            return self.apply_at(&kernel, &arguments, &At::Linear(0.into())).map(Value::Scalar);
        }
        if self.frame.plan.is_range_for_subscript(inst.defs[0])
            && let Some(range) = self.moved_range(&kernel, &arguments)
        {
            return Ok(Value::Array(range));
        }
        let mut sizes = Vec::new();
        for axis in 0..rank {
            let mut own: Vec<Operand> = arguments.iter().map(|argument| size_of(&argument.value, axis)).collect();
            for (position, ty) in types.iter().enumerate() {
                let name = ty.sizes.get(axis).filter(|size| matches!(size, Size::Named(_)));
                let first = types.iter().position(|other| name.is_some() && other.sizes.get(axis) == name);
                own[position] = own[first.unwrap_or(position)];
            }
            let size = own.iter().fold(ONE, |size, &next| self.expanded_size(size, next, axis));
            for (argument, own) in arguments.iter_mut().zip(own) {
                if matches!(argument.value, Value::Array(_)) {
                    argument.strides.push(if own == size { ONE } else { self.test(Compare::NotEqual, own, 1) });
                }
            }
            sizes.push(size);
        }
        for argument in arguments.iter_mut().filter(|argument| argument.strides.iter().all(|&stride| stride == ONE)) {
            argument.strides.clear();
        }
        Ok(Value::Array(Array::new(word_type(kernel.result.held), sizes, Source::Elementwise(kernel, arguments))))
    }

    /// A range of integers that a scalar shifts or a literal stretches is a range, so `x(k + (1:n))` is a plain slice.
    fn moved_range(&mut self, kernel: &Kernel, arguments: &[Argument]) -> Option<Rc<Array>> {
        let (range, scalar, is_first) = match arguments {
            [one, other] => match (&one.value, &other.value) {
                (Value::Array(range), &Value::Scalar(scalar)) => (range, scalar, true),
                (&Value::Scalar(scalar), Value::Array(range)) => (range, scalar, false),
                _ => return None,
            },
            _ => return None,
        };
        let (result, (start, step)) = (&kernel.result, progression(range)?);
        (self.are_integers(&[scalar], result) && range.sizes.len() == result.sizes.len()).then_some(())?;
        let (operator, factor) = match (&kernel.op, scalar) {
            (Op::Add, _) => (Binary::CheckedAdd, 1),
            (Op::Sub, _) => (Binary::CheckedSub, if is_first { 1 } else { -1 }),
            (Op::Mul | Op::MulElements, Operand::Int(factor)) if factor != 0 => (Binary::CheckedMul, factor),
            _ => return None,
        };
        let step = step.as_int()?.checked_mul(factor).filter(|step| step.abs() <= LARGEST_RANGE_STEP)?.into();
        let [left, right] = if is_first { [start, scalar] } else { [scalar, start] };
        let start = self.arithmetic(operator, left, right, result);
        if !self.fits(result.bounds()) {
            let count = self.product(&range.sizes);
            let steps = self.out.binary(Binary::Sub, count, 1);
            let distance = self.out.binary(Binary::CheckedMul, steps, step);
            let last = self.out.binary(Binary::CheckedAdd, start, distance);
            for Condition { compare, left, right } in Condition::inside_word(last, self.out.precision) {
                self.check(compare, left, right, runtime::OVERFLOW_MESSAGE);
            }
        }
        Some(Array::new(Type::Int, range.sizes.clone(), Source::Range { start, step, bound: None }))
    }

    fn expanded_size(&mut self, left: Operand, right: Operand, axis: usize) -> Operand {
        if left == ONE || right == ONE || left == right {
            return if left == ONE { right } else { left };
        }
        let message = format!("the sizes {{0}} and {{1}} do not agree in dimension {}", axis + 1);
        let left_size = self.select(Condition::new(Compare::Equal, left, 1), right, left);
        let right_size = self.select(Condition::new(Compare::Equal, right, 1), left, right);
        self.check(Compare::Equal, left_size, right_size, &message);
        let size = if right_size.as_int().is_some() { right_size } else { left_size };
        self.naturals.insert(size);
        size
    }

    pub(super) fn apply_at(&mut self, kernel: &Kernel, arguments: &[Argument], at: &At) -> Expanding<Operand> {
        let (mut operands, is_outermost) = (Vec::new(), self.computed.is_none());
        self.computed.get_or_insert_default();
        for Argument { value, bounds, strides } in arguments {
            let element = match (value, at) {
                (Value::Scalar(operand), _) => *operand,
                (Value::Array(array), At::Linear(_)) => self.element_once(array, at)?,
                (Value::Array(array), At::Each(positions)) => {
                    let mut scaled = |axis: usize| {
                        self.out.binary(Binary::Mul, positions[axis], strides.get(axis).copied().unwrap_or(ONE))
                    };
                    let own = At::Each((0..array.sizes.len()).map(&mut scaled).collect());
                    self.element_once(array, &own)?
                }
            };
            operands.push((element, *bounds));
        }
        // A kernel may have branches, outside which its own elements are not at hand.
        let computed = self.computed.take().filter(|_| !is_outermost);
        let outer = std::mem::replace(&mut self.out.origin, kernel.origin);
        let value = match (&kernel.op, &kernel.call) {
            (Op::Map(name), Some((signature, position))) => {
                let values = operands.iter().map(|(element, _)| Value::Scalar(*element)).collect();
                let result = self.call_in_place(name, signature, values)?.swap_remove(*position);
                let result = self.only_element(result)?;
                self.convert(result, word_type(kernel.result.held), kernel.result.bounds())
            }
            (op, _) => self.operator(op, &operands, &kernel.result)?,
        };
        (self.out.origin, self.computed) = (outer, computed);
        Ok(value)
    }

    fn element_once(&mut self, array: &Rc<Array>, at: &At) -> Expanding<Operand> {
        let mut computed = self.computed.iter().flatten();
        if let Some(&(.., element)) = computed.find(|(known, place, _)| Rc::ptr_eq(known, array) && place == at) {
            return Ok(element);
        }
        let element = self.element(array, at)?;
        self.computed.iter_mut().for_each(|computed| computed.push((array.clone(), at.clone(), element)));
        Ok(element)
    }

    /// The array with its elements held as `ty` says.
    pub(super) fn converted(&mut self, array: Rc<Array>, ty: &pcode::Type) -> Rc<Array> {
        let (word, sizes) = (word_type(ty.held), array.sizes.clone());
        match array.source {
            _ if array.ty == word => array,
            Source::Fill(value) => Array::new(word, sizes, Source::Fill(self.convert(value, word, ty.bounds()))),
            _ => self.expanded(array, ty, sizes, Vec::new()),
        }
    }

    /// The array, held as `ty` says and repeated along each dimension whose stride is 0.
    pub(super) fn expanded(
        &mut self,
        array: Rc<Array>,
        ty: &pcode::Type,
        sizes: Vec<Operand>,
        strides: Vec<Operand>,
    ) -> Rc<Array> {
        let kernel = Kernel { op: Op::Move, call: None, result: ty.clone(), origin: self.out.origin };
        let argument = Argument { value: Value::Array(array), bounds: None, strides };
        Array::new(word_type(ty.held), sizes, Source::Elementwise(kernel, vec![argument]))
    }
}

fn size_of(value: &Value, axis: usize) -> Operand {
    if let Value::Array(array) = value { array.size(axis) } else { ONE }
}
