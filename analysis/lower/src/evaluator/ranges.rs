//! `start:step:limit`.

use facts::Class;
use hir::body::{self, BinaryOp, Body, LoopKind, Selector, ValueId};
use library::catalogue::{self, Builtin};

use super::Lowerer;
use crate::outcome::Lowering;
use crate::value::{Number, Value};

impl Lowerer<'_> {
    /// The range at `site`, whose parts are kept for a `for` loop or a subscript to use.
    pub(super) fn range(&mut self, operands: &[Value; 3], site: Option<ValueId>) -> Lowering<Value> {
        let operands = operands.each_ref().map(|operand| operand.as_double_among(Class::Double | Class::Logical));
        if operands.iter().any(Value::has_alternatives) {
            site.into_iter().for_each(|site| _ = self.frame.ranges.remove(&site));
            return self.for_operands(&operands, &mut |this, it| this.range(&[0, 1, 2].map(|at| it[at].clone()), None));
        }
        let mut parts = Vec::new();
        for operand in &operands {
            let mut number = self.number(operand, "a part of a range")?;
            if !number.is_scalar() {
                let first = self.call_library("range_part", vec![number.into()])?;
                number = self.number(&first, "a part of a range")?;
            }
            parts.push(Number { real: self.out.ignoring_sign_of_zero(&number.real), ..number });
        }
        let mut parts = [0, 1, 2].map(|position| parts[position].clone());
        let is_text = parts[0].class() == Class::Char && parts[2].class() == Class::Char;
        let class = if is_text { Class::Char } else { self.out.arithmetic_class(":", &parts)? };
        if parts.iter().any(|part| part.real.range.nan) {
            site.into_iter().for_each(|site| _ = self.frame.ranges.remove(&site));
            // Keeping a NaN would make floats of the elements, which is too slow where they count things.
            let is_kept = |site| self.fact(site).is_none_or(|fact| fact.range.nan) && !counts(self.frame.body, site);
            let is_certain = parts.iter().any(|part| !part.real.range.has_numbers());
            if !self.out.in_library && !class.is_integer() && (is_certain || site.is_none_or(is_kept)) {
                let range = self.call_library("range_or_nan", parts.map(Value::from).to_vec())?;
                return Ok(self.number(&range, "a range")?.with_class(class).into());
            }
            for part in parts.iter_mut().filter(|part| part.real.range.nan) {
                *part = self.out.pure_native("not_nan", std::slice::from_ref(part))?.with_class(part.class());
            }
        }
        let range = self.out.elements_between(&parts, class)?.into();
        self.frame.ranges.extend(site.map(|site| (site, parts)));
        // The elements of a range of singles are rounded too.
        if class == Class::Single { self.call_library("single", vec![range]) } else { Ok(range) }
    }
}

/// Whether the value, or one computed from it, is a subscript, what a loop runs over, or an operand of `mod` or its like.
fn counts(body: &Body, range: ValueId) -> bool {
    let (mut derived, mut variables) = (vec![range], Vec::new());
    let loops = body::all_loops(body);
    let is_looped_over =
        |value| loops.iter().any(|(it, _)| matches!(it.kind, LoopKind::For { iterable, .. } if iterable == value));
    for (id, op) in body.values().skip(range.index()) {
        let picks = |selector: &Selector| selector.operands().iter().any(|operand| derived.contains(operand));
        let is_derived = match op {
            body::Op::Index { selector, .. } if picks(selector) => return true,
            body::Op::Store { path, .. } if path.iter().any(picks) => return true,
            body::Op::Call(call)
                if catalogue::find(&call.name).is_some_and(Builtin::takes_counts)
                    && call.arguments.iter().any(|it| derived.contains(it)) =>
            {
                return true;
            }
            body::Op::Assign { variable, value, .. } => {
                variables.extend(derived.contains(value).then_some(*variable));
                false
            }
            body::Op::Read(variable, _) => variables.contains(variable),
            body::Op::Binary(
                BinaryOp::Add | BinaryOp::Subtract | BinaryOp::MatrixTimes | BinaryOp::Times | BinaryOp::Power,
                ..,
            )
            | body::Op::Unary(..)
            | body::Op::Matrix(_)
            | body::Op::Table(_) => body.sources(id).iter().any(|source| derived.contains(source)),
            _ => false,
        };
        derived.extend(is_derived.then_some(id));
    }
    derived.into_iter().any(is_looped_over)
}
