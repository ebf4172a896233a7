//! Slice hoisting (Chauhan and Kennedy): an array that grows is given room for its final size once, ahead of time.

use checks::growth::{self, Grown};
use facts::{Atom, AtomKind, Class, Dim, Shape, Sym};
use hir::body::{BinaryOp, Loop, ValueId};
use pcode::{Inst, Item, Op, Use, VarId, walk};
use rustc_hash::FxHashMap;

use super::emit::Variable;
use super::finish::{carried_on, rewrite};
use super::value::{Number, Value};
use super::{Lowerer, Lowering};
use crate::budgets::MOST_RESERVED;

impl<'db> Lowerer<'db> {
    /// The values that enter a loop, with room reserved in each that grows to a size which can be computed here.
    pub(super) fn reserve_before(&mut self, region: &'db Loop, mut before: Vec<Value>) -> Lowering<Vec<Value>> {
        let Some(context) =
            self.frame.context.clone().filter(|_| self.options.hoist && self.frame.inspection.is_none())
        else {
            return Ok(before);
        };
        let grown = self.frame.grown.get_or_insert_with(|| growth::grown(self.db, &context)).clone();
        for Grown { variable, elements, inspector, .. } in grown.into_iter().filter(|grown| grown.in_loop == region.id)
        {
            let Some(position) = region.carried.iter().position(|carried| carried.variable == variable) else {
                continue;
            };
            let array = match &before[position] {
                Value::Unset if self.static_key(variable).is_none() => self.new_array(),
                Value::Number(array) if array.class() != Class::String => (**array).clone(),
                _ => continue,
            };
            let words = match (elements, inspector) {
                (Some(elements), _) => self.evaluate(&elements)?,
                (None, Some(inspector)) => {
                    let added = self.inspect(region, &inspector, position, &before)?;
                    let had = Number::scalar(Class::Double, self.size_of(&array, 0, true)).into();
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
    pub(super) fn reserve_for_later(&mut self, id: ValueId, value: Value) -> Lowering<Value> {
        let (Some(context), Value::Number(array), true) = (self.frame.context.clone(), &value, self.options.hoist)
        else {
            return Ok(value);
        };
        let sizes = self.frame.final_sizes.get_or_insert_with(|| growth::final_sizes(self.db, &context));
        let Some((_, elements)) = sizes.iter().find(|(made, _)| *made == id && array.class() != Class::String).cloned()
        else {
            return Ok(value);
        };
        self.evaluate(&elements)?.map_or(Ok(value.clone()), |words| self.with_room(array, &words))
    }

    fn with_room(&mut self, array: &Number, words: &Value) -> Lowering<Value> {
        let words = self.number(words, "a size")?;
        let words = self.pure_native("min", &[words, self.constant(MOST_RESERVED as f64)])?;
        // A scalar has no block, so it is described as a row that may be longer.
        let shape = if array.is_scalar() { Shape::row(Dim::between(1, 2)) } else { array.shape.clone() };
        Ok(self.rearranged(&Op::Reserve, array, &[words.real.at], shape).into())
    }

    /// Computes a symbolic size: the hoisted slice. `None` if it names a value that is not at hand.
    pub(super) fn evaluate(&mut self, size: &Sym) -> Lowering<Option<Value>> {
        let mut total = Value::from(self.constant(size.offset() as f64));
        for term in size.terms() {
            let mut product = Value::from(self.constant(term.coefficient as f64));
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
                let quotient = self.binary(BinaryOp::RightDivide, &dividend, &self.constant(*divisor as f64).into())?;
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
        Ok(Some(Number::scalar(Class::Double, part).into()))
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
                        .binary(BinaryOp::Subtract, &found, &self.constant(sym.offset() as f64).into())
                        .map(Some);
                }
            }
        }
        Ok(None)
    }
}

/// Where the size that an array grows to has a constant bound, reserves that much where the array is first made.
pub(super) fn reserve_at_creation(body: &mut pcode::Block, variables: &mut Vec<Variable>) {
    let (mut sources, mut waiting) = (FxHashMap::default(), Vec::new());
    walk(body, &mut |inst| {
        let Some(&own) = inst.defs.first().filter(|own| !variables[own.index()].ty.is_scalar()) else { return };
        let need = match (&inst.op, inst.uses.get(1)) {
            (Op::Assign | Op::Reach | Op::Extend, _) => variables[own.index()].most_elements,
            (Op::Reserve, Some(&Use::Int(words))) => words as u64,
            _ => u64::MAX,
        };
        waiting.extend((need <= MOST_RESERVED).then_some((own, need)));
        let carried: Vec<VarId> = carried_on(inst).filter(|var| !variables[var.index()].ty.is_scalar()).collect();
        sources.extend((!carried.is_empty()).then_some((own, carried)));
    });
    let mut needs: FxHashMap<VarId, u64> = FxHashMap::default();
    while let Some((var, need)) = waiting.pop() {
        if needs.get(&var).is_none_or(|&known| known < need) {
            needs.insert(var, need);
            waiting.extend(sources.get(&var).into_iter().flatten().map(|&source| (source, need)));
        }
    }
    let mut created: Vec<(VarId, u64)> = needs.into_iter().filter(|(var, _)| !sources.contains_key(var)).collect();
    created.sort_unstable();
    let mut reserved = FxHashMap::default();
    for (var, need) in created {
        let Variable { name, ty, most_elements } = &variables[var.index()];
        if ty.sizes.contains(&pcode::Size::Unknown) || *most_elements < need {
            variables.push(Variable { name: name.clone(), ty: ty.clone(), most_elements: *most_elements });
            reserved.insert(var, (VarId(variables.len() as u32 - 1), need));
        }
    }
    let mut redirect = |inst: &mut Inst| {
        let carried: Vec<VarId> = carried_on(inst).collect();
        for operand in &mut inst.uses {
            if let Some(&(roomy, _)) =
                operand.as_var().filter(|var| carried.contains(var)).and_then(|var| reserved.get(&var))
            {
                *operand = roomy.into();
            }
        }
        true
    };
    rewrite(body, &mut redirect, &mut |_| {});
    insert_reserves(body, &reserved);
}

/// Puts each `reserve` after the definition of its array, and after any `phi`s beside that.
fn insert_reserves(block: &mut pcode::Block, reserved: &FxHashMap<VarId, (VarId, u64)>) {
    let reserves_for = |inst: &Inst| -> Vec<Item> {
        let reserve = |var: &VarId| {
            let &(roomy, need) = reserved.get(var)?;
            Some(Item::Inst(Inst {
                op: Op::Reserve,
                defs: vec![roomy],
                uses: vec![(*var).into(), Use::Int(need as i64)],
                origin: inst.origin,
            }))
        };
        inst.defs.iter().filter_map(reserve).collect()
    };
    let mut pending = Vec::new();
    for mut item in std::mem::take(block) {
        if !matches!(&item, Item::Inst(inst) if inst.op == Op::Phi) {
            block.append(&mut pending);
        }
        base::with_stack(|| match &mut item {
            Item::Inst(inst) => pending.extend(reserves_for(inst)),
            Item::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| insert_reserves(arm, reserved))
            }
            Item::Loop(region) => insert_reserves(&mut region.body, reserved),
        });
        block.push(item);
    }
    block.append(&mut pending);
}
