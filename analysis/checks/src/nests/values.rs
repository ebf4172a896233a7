//! Which values are affine in the loop variables and in what was computed before the loop.

use facts::{Class, Classes, Dim, Sym};
use hir::body::{BinaryOp, LoopKind, Number, Op, Storage, UnaryOp, ValueId};
use loops::{Affine, Unknown};

use super::model::{Model, Symbol};

/// The start, step and limit of a range, where each is affine or, for the step, constant.
pub(super) type Span = (Option<Affine>, Option<i64>, Option<Affine>);

impl Model<'_> {
    /// `None` unless the value is a scalar.
    pub fn affine(&mut self, value: ValueId) -> Option<Affine> {
        self.affine_as(value, false)
    }

    /// The ends of a range `are_scalar` whatever inference knows.
    fn affine_as(&mut self, value: ValueId, is_scalar: bool) -> Option<Affine> {
        if let Some(known) = self.affine.get(&value).filter(|known| known.is_some() || !is_scalar) {
            return known.clone();
        }
        let found = base::with_stack(|| self.computed(value, is_scalar)).or_else(|| self.symbol(value, is_scalar));
        self.affine.insert(value, found.clone());
        found
    }

    fn computed(&mut self, value: ValueId, is_scalar: bool) -> Option<Affine> {
        let fact = self.inference.fact(value);
        let literal = if let Op::Number(Number::Real(number)) = *self.body.op(value) { Some(number) } else { None };
        if let Some(constant) = literal.or(fact.constant()) {
            return Some(Sym::from_number(constant)?.offset().into());
        }
        let result = match *self.body.op(value) {
            Op::Read(variable, state) if self.body.variable(variable).storage == Storage::Local => {
                self.affine_as(Some(state).filter(|&state| state > self.root.id)?, is_scalar)?
            }
            Op::Assign { value: inner, .. } | Op::Unary(UnaryOp::Plus, inner) => self.affine_as(inner, is_scalar)?,
            _ if self.may_saturate(value) => return None,
            Op::Unary(UnaryOp::Minus, inner) => self.affine_as(inner, is_scalar)?.scaled(-1),
            Op::Binary(operator, left, right) => {
                let (left, right) = (self.affine_as(left, is_scalar)?, self.affine_as(right, is_scalar)?);
                match operator {
                    BinaryOp::Add => left.plus(&right, 1),
                    BinaryOp::Subtract => left.minus(&right),
                    BinaryOp::Times | BinaryOp::MatrixTimes => match left.as_constant() {
                        Some(factor) => right.scaled(factor),
                        None => left.scaled(right.as_constant()?),
                    },
                    _ => return None,
                }
            }
            _ => return None,
        };
        // Twice a half is odd, so only whole numbers may be scaled.
        let is_sound =
            result.terms().all(|(unknown, multiple)| multiple.abs() == 1 || !self.fractional.contains(&unknown));
        is_sound.then_some(result)
    }

    /// Whether it is of a class so narrow that a subscript may well reach its limit.
    pub fn may_saturate(&self, value: ValueId) -> bool {
        let fact = self.inference.fact(value);
        fact.has_value() && [Class::Int8, Class::UInt8, Class::Int16, Class::UInt16].into_iter().any(|it| fact.is(it))
    }

    fn symbol(&mut self, value: ValueId, is_scalar: bool) -> Option<Affine> {
        let fact = self.inference.fact(value);
        let sym = fact.sym().filter(|sym| !sym.varies_from(self.root.id) && fact.is_scalar());
        (sym.is_some() || self.is_invariant(value)).then_some(())?;
        let key = Symbol::Value(match *self.body.op(value) {
            Op::Read(_, state) if state < self.root.id && self.is_invariant(value) && !self.inference.is_exposed => {
                state
            }
            _ => value,
        });
        if let Some(known) = self.symbols.iter().position(|(known, _)| *known == key) {
            return Some(Unknown::Symbol(known).into());
        }
        (is_scalar || fact.is_scalar() && fact.may_be(Classes::ARITHMETIC)).then_some(())?;
        let unknown = self.numbered(key, value);
        let (symbol, is_whole) = (Affine::from(unknown), fact.is_real() && fact.range.whole);
        self.fractional.extend((!is_whole).then_some(unknown));
        if fact.is_real() && fact.range.has_numbers() {
            let [least, most] =
                [fact.range.min.floor(), fact.range.max.ceil()].map(|it| Some(it).filter(|it| it.abs() < 1e9));
            self.nest.facts.extend(least.map(|least| symbol.shifted(-least as i64)));
            self.nest.facts.extend(most.map(|most| symbol.scaled(-1).shifted(most as i64)));
        }
        if let Some(sym) = sym.filter(Sym::is_whole) {
            let gap = sym.terms().iter().fold(symbol.shifted(-sym.offset()), |gap, term| {
                gap.plus(&self.numbered(Symbol::Product(term.atoms.clone()), value).into(), -term.coefficient)
            });
            self.nest.facts.extend([gap.scaled(-1), gap]);
        }
        Some(symbol)
    }

    /// A size that is the same throughout the nest.
    pub fn fixed_size(&mut self, size: &Dim) -> Option<Affine> {
        let sym = size.sym().filter(|sym| sym.is_whole() && !sym.varies_from(self.root.id))?;
        Some(sym.terms().iter().fold(sym.offset().into(), |sum: Affine, term| {
            sum.plus(&self.numbered(Symbol::Product(term.atoms.clone()), self.root.id).into(), term.coefficient)
        }))
    }

    fn numbered(&mut self, key: Symbol, value: ValueId) -> Unknown {
        let position = self.symbols.iter().position(|(known, _)| *known == key).unwrap_or(self.symbols.len());
        self.symbols.extend((position == self.symbols.len()).then_some((key, value)));
        Unknown::Symbol(position)
    }

    pub fn is_whole(&self, affine: &Affine) -> bool {
        affine.terms().all(|(unknown, _)| !self.fractional.contains(&unknown))
    }

    /// Whether it is the same each time that the nest computes it.
    pub fn is_invariant(&mut self, value: ValueId) -> bool {
        if value < self.root.id {
            return true;
        } else if let Some(&known) = self.invariant.get(&value) {
            return known;
        }
        let is_invariant = match *self.body.op(value) {
            Op::Merge(_) | Op::Element | Op::Opaque(..) => false,
            Op::Read(variable, _) if self.body.variable(variable).storage != Storage::Local => false,
            _ if self.effect(value).is_some() => false,
            _ => self.body.sources(value).into_iter().all(|source| base::with_stack(|| self.is_invariant(source))),
        };
        self.invariant.insert(value, is_invariant);
        is_invariant
    }

    /// The range that `value` is, directly or through variables that the nest sets.
    pub fn range(&mut self, value: ValueId) -> Option<Span> {
        let Op::Range { start, step, limit } = *self.body.op(self.through_variables(value)) else { return None };
        let step = step.map_or(Some(1), |step| self.affine(step)?.as_constant().filter(|&step| step != 0));
        Some((self.affine_as(start, true), step, self.affine_as(limit, true)))
    }

    /// The operation that makes `value`, if that is a variable which the nest sets.
    pub fn through_variables(&self, mut value: ValueId) -> ValueId {
        loop {
            value = match *self.body.op(value) {
                Op::Read(variable, state)
                    if state > self.root.id && self.body.variable(variable).storage == Storage::Local =>
                {
                    state
                }
                Op::Assign { value: inner, .. } => inner,
                _ => return value,
            };
        }
    }

    pub fn new_local(&mut self) -> Affine {
        self.unknowns += 1;
        Unknown::Local(self.unknowns).into()
    }

    /// Any one element of a range, with the constraints on it and whether those are all that hold.
    pub fn element_of(&mut self, range: ValueId) -> Option<(Affine, Vec<Affine>, bool)> {
        let (Some(start), Some(step), limit) = self.range(range)? else { return None };
        let count = self.new_local();
        let element = start.plus(&count, step);
        let within = limit.as_ref().map(|limit| limit.minus(&element).scaled(step.signum()));
        Some((element, [count].into_iter().chain(within).collect(), limit.is_some()))
    }

    pub fn is_parfor(&self) -> bool {
        matches!(self.root.kind, LoopKind::For { is_parfor: true, .. })
    }
}
