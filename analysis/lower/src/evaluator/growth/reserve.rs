//! Slice hoisting (Chauhan and Kennedy): an array that grows is given room for its final size once, ahead of time.

use checks::growth::{self, Grown};
use facts::{Atom, AtomKind, Class, Dim, Shape, Sym};
use hir::body::{BinaryOp, Loop, ValueId};
use pcode::Op;

use crate::budgets::MOST_RESERVED;
use crate::evaluator::Lowerer;
use crate::outcome::Lowering;
use crate::value::{Number, Value};

impl<'db> Lowerer<'db> {
    /// The values that enter a loop, with room reserved in each that grows to a size which can be computed here.
    pub fn reserve_before(&mut self, region: &'db Loop, mut before: Vec<Value>) -> Lowering<Vec<Value>> {
        let Some(context) =
            self.frame.context.clone().filter(|_| self.options.hoist && self.frame.growth.inspection.is_none())
        else {
            return Ok(before);
        };
        let grown = self.frame.growth.grown.get_or_insert_with(|| growth::grown(self.db, &context)).clone();
        for Grown { variable, elements, inspector, .. } in grown.into_iter().filter(|grown| grown.in_loop == region.id)
        {
            let Some(position) = region.carried.iter().position(|carried| carried.variable == variable) else {
                continue;
            };
            let array = match &before[position] {
                Value::Unset if self.static_key(variable).is_none() => self.out.new_array(),
                Value::Number(array) if array.class() != Class::String => (**array).clone(),
                _ => continue,
            };
            let words = match (elements, inspector) {
                (Some(elements), _) => self.evaluate(&elements)?,
                (None, Some(inspector)) => {
                    let added = self.inspect(region, &inspector, position, &before)?;
                    let had = self.out.size_of(&array, 0, true).into();
                    Some(self.binary(BinaryOp::Add, &had, &added)?)
                }
                (None, None) => None,
            };
            if let Some(words) = words {
                before[position] = self.with_room(&array, &words)?;
            }
        }
        Ok(before)
    }

    /// The array that `id` has just made, with room for all that later stores will add.
    pub fn reserve_for_later(&mut self, id: ValueId, value: Value) -> Lowering<Value> {
        let (Some(context), Value::Number(array), true) = (self.frame.context.clone(), &value, self.options.hoist)
        else {
            return Ok(value);
        };
        let sizes = self.frame.growth.final_sizes.get_or_insert_with(|| growth::final_sizes(self.db, &context));
        let Some((_, elements)) = sizes.iter().find(|(made, _)| *made == id && array.class() != Class::String).cloned()
        else {
            return Ok(value);
        };
        self.evaluate(&elements)?.map_or(Ok(value.clone()), |words| self.with_room(array, &words))
    }

    fn with_room(&mut self, array: &Number, words: &Value) -> Lowering<Value> {
        let words = self.number(words, "a size")?;
        let words = self.out.pure_native("min", &[words, self.word.constant(MOST_RESERVED as f64)])?;
        // A scalar has no block, so it is described as a row that may be longer.
        let shape = if array.is_scalar() { Shape::row(Dim::between(1, 2)) } else { array.shape.clone() };
        Ok(self.out.rearranged(&Op::Reserve, array, &[words.real.at], shape).into())
    }

    /// Computes a symbolic size: the hoisted slice. `None` if it names a value that is not at hand.
    pub(super) fn evaluate(&mut self, size: &Sym) -> Lowering<Option<Value>> {
        let mut total = Value::from(self.word.constant(size.offset() as f64));
        for term in size.terms() {
            let mut product = Value::from(self.word.constant(term.coefficient as f64));
            for atom in &term.atoms {
                let Some(factor) = self.evaluate_atom(atom)? else { return Ok(None) };
                product = self.binary(BinaryOp::Times, &product, &factor)?;
            }
            total = self.binary(BinaryOp::Add, &total, &product)?;
        }
        Ok(Some(total))
    }

    fn evaluate_atom(&mut self, atom: &Atom) -> Lowering<Option<Value>> {
        let at_hand =
            |id: &ValueId| Some(self.frame.values[id.index()].clone()).filter(|value| value.as_number().is_some());
        let (value, axis) = match atom.kind() {
            AtomKind::Value(id) => (at_hand(id), None),
            AtomKind::Size(id, axis) => (at_hand(id), Some((usize::from(*axis), false))),
            AtomKind::Rest(id, axis) => (at_hand(id), Some((usize::from(*axis), true))),
            AtomKind::Passed(_) => return self.evaluate_passed(atom),
            AtomKind::Slack(..) => return Ok(None),
            AtomKind::Floor(dividend, divisor) => {
                let Some(dividend) = self.evaluate(dividend)? else { return Ok(None) };
                let quotient =
                    self.binary(BinaryOp::RightDivide, &dividend, &self.word.constant(*divisor as f64).into())?;
                return self.call_library("floor", vec![quotient]).map(Some);
            }
            AtomKind::Max(options) | AtomKind::Min(options) => {
                let pick = if matches!(atom.kind(), AtomKind::Max(_)) { "larger" } else { "smaller" };
                let mut best = None;
                for option in options {
                    let Some(next) = self.evaluate(option)? else { return Ok(None) };
                    best = Some(best.map_or(Ok(next.clone()), |best| self.call_library(pick, vec![best, next]))?);
                }
                return Ok(best);
            }
        };
        value.map_or(Ok(None), |value| self.measure(&value, axis))
    }

    /// A size of the value, or with no axis, the value itself if it is a scalar.
    fn measure(&mut self, value: &Value, axis: Option<(usize, bool)>) -> Lowering<Option<Value>> {
        let part = match (axis, value.as_number()) {
            (Some((axis, is_last)), Some(_)) => self.size_along(value, axis, is_last)?,
            (None, Some(number)) if number.is_scalar() => number.real.clone(),
            _ => return Ok(None),
        };
        Ok(Some(part.into()))
    }

    /// Finds a symbol of the caller's among the values and sizes of the inputs.
    fn evaluate_passed(&mut self, atom: &Atom) -> Lowering<Option<Value>> {
        for &input in &self.frame.body.inputs {
            let Some(fact) = self.fact(input) else { continue };
            let sizes = fact.shape.dims().enumerate().map(|(axis, dim)| (dim.sym().cloned(), Some((axis, false))));
            for (sym, axis) in sizes.chain([(fact.sym(), None)]) {
                if let Some(sym) = sym.filter(|sym| sym.without_offset().as_atom() == Some(atom))
                    && let Some(found) = self.measure(&self.frame.values[input.index()].clone(), axis)?
                {
                    return self
                        .binary(BinaryOp::Subtract, &found, &self.word.constant(sym.offset() as f64).into())
                        .map(Some);
                }
            }
        }
        Ok(None)
    }
}
