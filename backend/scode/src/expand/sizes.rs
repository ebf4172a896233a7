//! Gives sizes that are equal one operand. Arrays then agree with no test, and one can be updated from itself in place,
//! just as where the sizes are literals.

use pcode::{Inst, Item, Op, Size, Use, VarId, walk};
use rustc_hash::FxHashMap;

use super::Expander;
use super::array::Value;
use crate::budgets::MOST_STATEMENTS_RECALLED;
use crate::model::*;
use crate::trace::{Atom, Tracer};
use crate::visit::written_in;

/// What is known so far of the sizes of an array that a region defines.
#[derive(Clone, PartialEq)]
enum Sizes {
    Unseen,
    Always(Vec<Operand>),
    Varying,
}

impl Sizes {
    fn joined(self, other: Sizes) -> Sizes {
        match (self, other) {
            (Sizes::Unseen, only) | (only, Sizes::Unseen) => only,
            (one, other) if one == other => one,
            _ => Sizes::Varying,
        }
    }
}

impl Expander<'_, '_> {
    /// The greater of 0 and `value`: an operand at hand, if the last few statements show one to be that.
    pub(super) fn natural(&mut self, value: Operand) -> Operand {
        if self.naturals.contains(&value) {
            return value;
        } else if value.as_var().is_none() {
            return self.out.binary(Binary::Max, value, 0);
        }
        let (mut tracer, block) = (Tracer::new(self.out.precision), &self.out.function.body);
        let recent = &block[block.len().saturating_sub(MOST_STATEMENTS_RECALLED)..];
        for stmt in recent {
            tracer.step(stmt, &self.out.function);
            stmt.blocks().for_each(|inner| tracer.forget(&written_in(inner)));
        }
        let wanted = tracer.of(value);
        let itself = wanted.as_term().and_then(|product| product.as_atom()).and_then(Atom::as_operand);
        let mut clamped = recent.iter().filter_map(|stmt| match stmt.kind {
            StmtKind::Assign(target, Expr::Binary(Binary::Max, _, Operand::Int(0))) => Some(target.into()),
            _ => None,
        });
        let is_same = |&earlier: &Operand| tracer.of_positive(earlier) == wanted && tracer.of(earlier) != wanted;
        let known = itself.filter(|it| self.naturals.contains(it)).or_else(|| clamped.find(is_same));
        known.unwrap_or_else(|| self.out.binary(Binary::Max, value, 0))
    }

    /// For each of `phis`, which stand at the head of `region` or after it: its sizes, if on every edge they are the
    /// same operands from before the region.
    pub(super) fn steady_sizes(&self, region: &Item, phis: &[&Inst]) -> Vec<Option<Vec<Operand>>> {
        if !phis.iter().any(|phi| self.result_type(phi).sizes.contains(&Size::Unknown)) {
            return vec![None; phis.len()];
        }
        let mut inside = Vec::new();
        walk(std::slice::from_ref(region), &mut |inst| inside.push(inst));
        inside.extend(phis);
        inside.retain(|inst| inst.defs.iter().any(|var| !self.frame.types[var.index()].is_scalar()));
        let mut known = FxHashMap::from_iter(inside.iter().flat_map(|it| &it.defs).map(|&var| (var, Sizes::Unseen)));
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for inst in &inside {
                let sizes = self.sizes_of_result(inst, &known);
                for &var in &inst.defs {
                    let joined = known[&var].clone().joined(sizes.clone());
                    has_changed |= known.insert(var, joined.clone()) != Some(joined);
                }
            }
        }
        let steady = |phi: &&Inst| match known.get(&phi.defs[0]) {
            Some(Sizes::Always(sizes)) if sizes.len() == self.result_type(phi).sizes.len() => Some(sizes.clone()),
            _ => None,
        };
        phis.iter().map(steady).collect()
    }

    fn sizes_of_result(&self, inst: &Inst, known: &FxHashMap<VarId, Sizes>) -> Sizes {
        let is_array = |operand: &&Use| !self.type_of(operand).is_scalar();
        let sizes = |operand: &Use| match operand.as_var().map(|var| (known.get(&var), &self.frame.values[var.index()]))
        {
            Some((Some(sizes), _)) => sizes.clone(),
            Some((None, Some(Value::Array(array)))) => Sizes::Always(array.sizes.clone()),
            _ => Sizes::Varying,
        };
        let arrays: Vec<&Use> = inst.uses.iter().filter(is_array).collect();
        let sources = match inst.op {
            Op::Phi => inst.uses.iter().collect(),
            Op::Update => vec![&inst.uses[0]],
            Op::Add | Op::Sub | Op::Negate | Op::Move | Op::Map(_) => arrays,
            Op::MulElements | Op::RightDivideElements | Op::PowElements => arrays,
            Op::Mul if arrays.len() == 1 => arrays,
            Op::RightDivide if !is_array(&&inst.uses[1]) => arrays,
            _ => Vec::new(),
        };
        sources.into_iter().map(sizes).reduce(Sizes::joined).unwrap_or(Sizes::Varying)
    }
}
