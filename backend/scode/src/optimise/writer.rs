//! Writes integer arithmetic into a block.

use crate::model::*;
use crate::trace::{self, Atom, Polynomial};

pub(super) struct Writer<'a> {
    pub function: &'a mut Function,
    pub out: &'a mut Block,
    pub origin: Origin,
}

impl Writer<'_> {
    pub fn binary(&mut self, operator: Binary, left: Operand, right: Operand) -> Operand {
        // The multiples are small enough that only a sum of literals could differ between precisions.
        let expr = Expr::Binary(operator, left, right);
        expr.fold(Precision::Single).filter(|_| left.constant().and(right.constant()).is_none()).unwrap_or_else(|| {
            let target = self.function.add_variable(Type::Int, "");
            self.out.push(Stmt { kind: StmtKind::Assign(target, expr), origin: self.origin });
            target.into()
        })
    }

    /// For counts and steps, which are small enough to be folded at any precision.
    pub fn folded(&mut self, operator: Binary, left: impl Into<Operand>, right: impl Into<Operand>) -> Operand {
        let (left, right) = (left.into(), right.into());
        Expr::Binary(operator, left, right)
            .fold(Precision::Double)
            .unwrap_or_else(|| self.binary(operator, left, right))
    }

    /// `counter` gives the operand for each counter.
    pub fn polynomial(&mut self, form: &Polynomial, counter: &impl Fn(Atom) -> Operand) -> Operand {
        let operand = |atom: Atom| atom.as_operand().unwrap_or_else(|| counter(atom));
        trace::compute(form, operand, |operator, left, right| self.binary(operator, left, right))
    }
}
