//! The one tracer of addresses: statements in; each integer as a polynomial in the counters of the loops around, out.
//!
//! A pass that rewrites as it goes calls `step`, `enter` and `forget` itself. Any other lets [`Tracer::trace`] list the
//! accesses. Integer arithmetic that is not checked is taken never to wrap.

mod accesses;

use std::collections::BTreeMap;

pub use accesses::{Access, Count, Element, Knowledge, Scope, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::budgets::{LARGEST_MULTIPLE, MOST_POLYNOMIAL_TERMS};
use crate::model::*;

pub type Polynomial = loops::Polynomial<Atom>;
pub type Product = loops::Product<Atom>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Atom {
    /// Its present value.
    Var(Var),
    /// Its address.
    Table(TableId),
    /// The number of the iteration, from 0, of the loop with this number.
    Counter(u32),
    /// A value that a [`Knowledge`] has numbered.
    Unknown(u32),
}

impl Atom {
    pub fn as_operand(self) -> Option<Operand> {
        match self {
            Atom::Var(var) => Some(var.into()),
            Atom::Table(table) => Some(Operand::Table(table)),
            Atom::Counter(_) | Atom::Unknown(_) => None,
        }
    }

    pub fn is_among(self, variables: &FxHashSet<Var>) -> bool {
        matches!(self, Atom::Var(var) if variables.contains(&var))
    }
}

/// What is known of each variable at one point of a walk forwards.
#[derive(Clone)]
pub struct Tracer {
    precision: Precision,
    /// With the time at which each was written.
    written: FxHashMap<Var, (Form, usize)>,
    time: usize,
    loops: u32,
}

#[derive(Clone)]
enum Form {
    Opaque,
    Equal(Polynomial),
    /// The greater of 0 and this.
    Clamped(Polynomial),
    /// `Min` or `Max` of the two.
    Extreme(Binary, [Polynomial; 2]),
    /// It is never computed, or is 0, where this is 0.
    ZeroWith(Polynomial),
}

impl Tracer {
    pub fn new(precision: Precision) -> Tracer {
        Tracer { precision, written: FxHashMap::default(), time: 0, loops: 0 }
    }

    pub fn of(&self, operand: Operand) -> Polynomial {
        match self.current(operand) {
            Some(Form::Equal(form)) => form.clone(),
            _ => itself(operand),
        }
    }

    /// The polynomial of an operand that is known to be positive.
    pub fn of_positive(&self, operand: Operand) -> Polynomial {
        match self.current(operand) {
            Some(Form::Equal(form) | Form::Clamped(form)) => form.clone(),
            _ => itself(operand),
        }
    }

    /// `form`, and what it cannot exceed by way of `min` and `max`.
    fn upper_bounds(&self, form: &Polynomial, depth: usize) -> Vec<Polynomial> {
        let extreme = |(product, multiple): (Product, i64)| match self.current(product.as_atom()?.as_operand()?)? {
            Form::Extreme(operator, values) if (*operator == Binary::Min) == (multiple > 0) => Some((product, values)),
            _ => None,
        };
        let mut bounds = vec![form.clone()];
        if let Some((product, values)) = form.terms().find_map(extreme).filter(|_| depth > 0) {
            bounds.extend(values.iter().flat_map(|value| self.upper_bounds(&form.replaced(product, value), depth - 1)));
        }
        bounds
    }

    /// A value that is not 0 if this one is not, as is the step of a range that has elements.
    fn nonzero_with(&self, form: &Polynomial) -> Option<Polynomial> {
        let Form::ZeroWith(value) = self.current(form.as_term()?.as_atom()?.as_operand()?)? else { return None };
        Some(value.clone())
    }

    /// In bytes. If that is too long, only the first position is followed, as an inner loop most often moves that one.
    pub fn of_address(&self, address: &Address) -> Option<Polynomial> {
        let following = |is_followed: &dyn Fn(Operand) -> bool| {
            let index = address.subscripts.index_steps().fold(Polynomial::default(), |index, (operator, operand)| {
                let value = if is_followed(operand) { self.of(operand) } else { itself(operand) };
                if operator == Binary::Mul { index.times(&value) } else { index.plus(&value, 1) }
            });
            modest(self.of(address.base).plus(&index, self.precision.word_bytes()).shifted(address.offset))
        };
        following(&|_| true).or_else(|| following(&|operand| address.subscripts.positions().next() == Some(operand)))
    }

    /// The variables that have been written so far.
    pub fn variables(&self) -> impl Iterator<Item = Var> {
        self.written.keys().copied()
    }

    /// A form is out of date once a variable in it has been written.
    fn current(&self, operand: Operand) -> Option<&Form> {
        let (form, time) = self.written.get(&operand.as_var()?)?;
        let values = match form {
            Form::Opaque => return None,
            Form::Equal(value) | Form::Clamped(value) | Form::ZeroWith(value) => std::slice::from_ref(value),
            Form::Extreme(_, values) => values,
        };
        let is_newer = |atom| matches!(atom, Atom::Var(var) if self.written.get(&var).is_some_and(|it| it.1 >= *time));
        (!values.iter().flat_map(Polynomial::atoms).any(is_newer)).then_some(form)
    }

    /// Passes a statement, but not its blocks.
    pub fn step(&mut self, stmt: &Stmt, mut function: &Function) {
        self.step_knowing(stmt, &mut function);
    }

    fn step_knowing(&mut self, stmt: &Stmt, knowledge: &mut impl Knowledge) {
        stmt.each_written(&mut |var| {
            let form = match self.assigned(stmt, knowledge.function()).unwrap_or(Form::Opaque) {
                exact @ Form::Equal(_) => exact,
                vague => knowledge.value(self, stmt, var).map_or(vague, Form::Equal),
            };
            self.set(var, form);
        });
    }

    fn assigned(&self, stmt: &Stmt, function: &Function) -> Option<Form> {
        let StmtKind::Assign(target, expr) = &stmt.kind else { return None };
        (function.type_of((*target).into()) == Type::Int).then_some(())?;
        let (operator, left, right) = match *expr {
            Expr::Copy(operand) => return Some(Form::Equal(self.of(operand))),
            Expr::Binary(operator, left, right) => (operator.unchecked(), left, right),
            Expr::Select(Condition { compare: Compare::Equal, left, right: Operand::Int(0) }, Operand::Int(0), _) => {
                return Some(Form::ZeroWith(self.of(left)));
            }
            _ => return None,
        };
        let value = match (operator, right) {
            (Binary::Add, _) => self.of(left).plus(&self.of(right), 1),
            (Binary::Sub, _) => self.of(left).minus(&self.of(right)),
            (Binary::Mul, _) => self.of(left).times(&self.of(right)),
            (Binary::ShiftLeft, Operand::Int(count @ 0..31)) => self.of(left).scaled(1 << count),
            (Binary::Max, Operand::Int(0)) => return Some(Form::Clamped(self.of(left))),
            (Binary::Min | Binary::Max, _) => return Some(Form::Extreme(operator, [self.of(left), self.of(right)])),
            (Binary::Div, _) => {
                return Some(Form::ZeroWith(self.nonzero_with(&self.of(left)).unwrap_or(self.of(right))));
            }
            _ => return None,
        };
        modest(value).map(Form::Equal)
    }

    /// Enters a loop that assigns `written`. Gives the atom for its counter.
    pub fn enter(&mut self, repeated: &Stmt, written: &FxHashSet<Var>) -> Atom {
        self.forget(written);
        let counter = self.new_counter();
        if let StmtKind::For(counted) = &repeated.kind {
            self.start_iteration(counted, &Polynomial::atom(counter));
        }
        counter
    }

    fn new_counter(&mut self) -> Atom {
        self.loops += 1;
        Atom::Counter(self.loops)
    }

    fn start_iteration(&mut self, counted: &For, iteration: &Polynomial) {
        for &Induction { var, start, step } in &counted.inductions {
            if let Some(form) = modest(self.of(step).times(iteration).plus(&self.of(start), 1)) {
                self.set(var, Form::Equal(form));
            }
        }
    }

    /// Leaves a loop, or an arm of a branch, that assigns `written`.
    pub fn forget(&mut self, written: &FxHashSet<Var>) {
        written.iter().for_each(|&var| self.set(var, Form::Opaque));
    }

    fn set(&mut self, var: Var, form: Form) {
        self.time += 1;
        self.written.insert(var, (form, self.time));
    }
}

fn itself(operand: Operand) -> Polynomial {
    match operand {
        Operand::Int(value) => value.into(),
        Operand::Var(var) => Polynomial::atom(Atom::Var(var)),
        Operand::Table(table) => Polynomial::atom(Atom::Table(table)),
        Operand::Float(_) => Polynomial::overflowed(),
    }
}

fn modest(form: Polynomial) -> Option<Polynomial> {
    let fits = |multiple: i64| multiple.abs() <= LARGEST_MULTIPLE;
    let is_short = form.terms().len() <= MOST_POLYNOMIAL_TERMS && !form.has_overflowed;
    (is_short && fits(form.constant) && form.terms().all(|(_, multiple)| fits(multiple))).then_some(form)
}

/// Computes `form` with `binary`, given the operand for each atom. Terms with one multiple share their multiplication.
pub fn compute(
    form: &Polynomial,
    operand: impl Fn(Atom) -> Operand,
    mut binary: impl FnMut(Binary, Operand, Operand) -> Operand,
) -> Operand {
    let mut by_multiple: BTreeMap<i64, Operand> = BTreeMap::new();
    for (product, multiple) in form.terms() {
        let product = product.atoms().fold(1.into(), |product, atom| binary(Binary::Mul, product, operand(atom)));
        let sum = by_multiple.entry(multiple).or_insert(0.into());
        *sum = binary(Binary::Add, *sum, product);
    }
    let sum = by_multiple.into_iter().rev().fold(0.into(), |sum, (multiple, terms)| {
        let is_subtracted = multiple < 0 && sum != 0.into();
        let scaled = binary(Binary::Mul, terms, if is_subtracted { -multiple } else { multiple }.into());
        binary(if is_subtracted { Binary::Sub } else { Binary::Add }, sum, scaled)
    });
    if sum == 0.into() { form.constant.into() } else { binary(Binary::Add, sum, form.constant.into()) }
}
