//! Bounds the subscripts of the stores in a nest that are not proved to lie within their arrays.
//!
//! A subscript is a polynomial in scalars that the nest does not change, and in the elements of ranges, among them the loop
//! variables. From the innermost outwards, each element gives way to the end of its range that makes the subscript highest.

use base::Db;
use facts::Range;
use hir::body::{BinaryOp, Loop, LoopKind, Op, Selector, Storage, ValueId, VariableId, all_loops};
use infer::Context;
use loops::{Effect, Polynomial};

use super::model::{Model, Touch};

/// A store that cannot grow its array if, before the nest, each size is at least the bound on that subscript.
pub struct Reach {
    pub store: ValueId,
    pub variable: VariableId,
    /// `None` for `:`.
    pub highest: Vec<Option<Polynomial<Term>>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Term {
    /// A scalar that the nest does not change.
    Fixed(ValueId),
    /// The highest element of a range that the nest does not change.
    Highest(ValueId),
    /// A loop's variable, a count, or any element of a range. None is left in a [`Reach`].
    Element(ValueId),
}

pub fn reaches(db: &dyn Db, context: &Context, root: &Loop) -> Vec<Reach> {
    let mut model = Model::of(db, context, root);
    let touches = Vec::from_iter(model.statements.iter().flat_map(|statement| &statement.touches));
    let is_replaced = |variable: VariableId| {
        let replaces = |it: &&Touch| it.access.effect != Effect::Read && it.access.subscripts.is_empty();
        touches.iter().any(|other| other.variable == Some(variable) && replaces(other))
    };
    let doubtful =
        touches.iter().filter(|it| it.access.effect != Effect::Read && !model.inference.is_in_range(it.value));
    let mut stores =
        Vec::from_iter(doubtful.filter_map(|it| Some((it.value, it.variable.filter(|&it| !is_replaced(it))?))));
    stores.dedup();
    stores.into_iter().filter_map(|(store, variable)| model.reach(store, variable)).collect()
}

impl Model<'_> {
    fn reach(&mut self, store: ValueId, variable: VariableId) -> Option<Reach> {
        let body = self.body;
        let Op::Store { path, .. } = body.op(store) else { return None };
        let [Selector::Paren(subscripts)] = &path[..] else { return None };
        let highest = |&subscript: &ValueId| match body.op(subscript) {
            Op::Colon => Some(None),
            _ => self.polynomial(subscript).and_then(|form| self.raised(form)).map(Some),
        };
        let highest: Vec<_> = subscripts.iter().map(highest).collect::<Option<_>>()?;
        highest.iter().any(Option::is_some).then_some(Reach { store, variable, highest })
    }

    fn polynomial(&mut self, value: ValueId) -> Option<Polynomial<Term>> {
        let (fact, is_inside) = (self.inference.fact(value), value > self.root.id);
        if let Some(constant) = fact.constant().filter(|it| it.fract() == 0.0 && it.abs() < 1e9) {
            return Some((constant as i64).into());
        }
        let inference = self.inference;
        let is_scalar = |operand| inference.fact(operand).is_scalar();
        let computed = base::with_stack(|| match *self.body.op(value) {
            Op::Element | Op::Range { .. } | Op::Merge(_) if is_inside => Some(Polynomial::atom(Term::Element(value))),
            Op::Read(variable, state) if self.body.variable(variable).storage == Storage::Local => {
                let is_kept = state > self.root.id || !self.inference.is_exposed;
                self.polynomial(Some(state).filter(|_| is_kept)?)
            }
            Op::Assign { value: inner, .. } if is_inside => self.polynomial(inner),
            Op::Binary(operator, left, right) if !self.may_saturate(value) => {
                let is_product = operator == BinaryOp::Times
                    || operator == BinaryOp::MatrixTimes && (is_scalar(left) || is_scalar(right));
                let (left, right) = (self.polynomial(left)?, self.polynomial(right)?);
                match operator {
                    BinaryOp::Add => Some(left.plus(&right, 1)),
                    BinaryOp::Subtract => Some(left.minus(&right)),
                    _ => is_product.then(|| left.times(&right)),
                }
            }
            _ => None,
        });
        computed.or_else(|| {
            let has_fixed_sym = fact.sym().is_some_and(|sym| !sym.varies_from(self.root.id));
            (has_fixed_sym || self.is_invariant(value)).then(|| Polynomial::atom(Term::Fixed(value)))
        })
    }

    fn raised(&mut self, mut form: Polynomial<Term>) -> Option<Polynomial<Term>> {
        while let Some(term @ Term::Element(element)) = form.atoms().max() {
            let (slope, rest) = form.factor(term);
            let rises = self.is_natural(&slope);
            (slope.atoms().all(|other| other != term) && (rises || self.is_natural(&slope.scaled(-1)))).then_some(())?;
            form = slope.times(&self.end_of(element, rises)?).plus(&rest, 1);
        }
        (!form.has_overflowed).then_some(form)
    }

    fn is_natural(&self, form: &Polynomial<Term>) -> bool {
        let is_natural = |(Term::Fixed(value) | Term::Highest(value) | Term::Element(value)): Term| {
            self.known_range(value).is_some_and(|range| range.min >= 0.0)
        };
        form.constant >= 0 && form.terms().all(|(product, multiple)| multiple > 0 && product.atoms().all(is_natural))
    }

    fn known_range(&self, value: ValueId) -> Option<Range> {
        Some(self.inference.fact(value)).filter(|fact| fact.is_real()).map(|fact| fact.range)
    }

    /// A bound on the element, from above or below.
    fn end_of(&mut self, element: ValueId, is_highest: bool) -> Option<Polynomial<Term>> {
        if let Op::Merge(_) = self.body.op(element) {
            return self.highest_count(element).filter(|_| is_highest);
        }
        let iterable = all_loops(self.body).iter().find_map(|(repeated, _)| match repeated.kind {
            LoopKind::For { iterable, element: own, .. } if own == element => Some(iterable),
            _ => None,
        });
        let range = self.through_variables(iterable.unwrap_or(element));
        let Op::Range { start, step, limit } = *self.body.op(range) else { return None };
        let steps = step.map_or(Some(Range::of(1.0)), |step| self.known_range(step))?;
        // A longer step may stop short of the limit, and a subscript may rely on that.
        if is_highest && steps.magnitude().constant() != Some(1.0) && self.is_invariant(range) {
            return Some(Polynomial::atom(Term::Highest(range)));
        }
        (steps.min >= 0.0 || steps.max <= 0.0).then_some(())?;
        let end = if is_highest == (steps.min >= 0.0) { limit } else { start };
        // Of an array, a range takes only the first element.
        let is_scalar = self.inference.fact(end).is_scalar();
        self.polynomial(end).filter(|form| is_scalar || form.atoms().all(|term| matches!(term, Term::Fixed(_))))
    }

    /// A bound on a variable, as an iteration of the outermost loop starts, to which that loop only ever adds a literal in
    /// one place, as it does to the number of elements that it has kept.
    fn highest_count(&mut self, header: ValueId) -> Option<Polynomial<Term>> {
        let (body, root) = (self.body, self.root);
        let carried = root.carried.iter().find(|carried| carried.header == header)?;
        let LoopKind::For { iterable, element, .. } = root.kind else { return None };
        let Op::Range { start, step: None, .. } = *body.op(iterable) else { return None };
        let inside = body.values().filter(|(id, _)| (root.id..root.end).contains(id));
        let mut assignments =
            inside.filter(|(_, op)| matches!(op, Op::Assign { variable, .. } if *variable == carried.variable));
        let ((assignment, _), None) = (assignments.next()?, assignments.next()) else { return None };
        let repeats = |(inner, _): &(&Loop, usize)| inner.id > root.id && (inner.id..inner.end).contains(&assignment);
        (!all_loops(body).iter().any(repeats) && !self.inference.is_exposed).then_some(())?;
        let added = self.polynomial(assignment)?.minus(&Polynomial::atom(Term::Element(header))).as_constant()?;
        let done = Polynomial::atom(Term::Element(element)).minus(&self.polynomial(start)?);
        Some(self.polynomial(carried.before)?.plus(&done, added.max(0)))
    }
}
