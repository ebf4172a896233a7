//! Lowers a nest twice if its stores may grow their arrays, since iterations that do cannot change places. That is done
//! under a directive, and on the user's own computer, where code takes no scarce memory, for any nest.
//!
//! A test before the nest compares the highest subscripts with the sizes. Where they fit, the directive applies to a
//! version that only updates. Where they do not, the nest runs as it is written.

use checks::nests::{self, Affine, Reach};
use facts::Class;
use hir::body::{BinaryOp, Loop, ValueId, all_loops};

use crate::budgets::MOST_INSTRUCTIONS_VERSIONED;
use crate::evaluator::Lowerer;
use crate::evaluator::loops::Counter;
use crate::options::Platform;
use crate::outcome::Lowering;
use crate::value::{Number, Value};

/// Which version of a nest is being lowered.
#[derive(Default)]
pub enum Version {
    #[default]
    Only,
    /// These stores stay within their arrays.
    Fitting(Vec<ValueId>),
    Undirected,
}

impl<'db> Lowerer<'db> {
    pub fn versioned(
        &mut self,
        region: &'db Loop,
        counter: Option<&Counter>,
        before: Vec<Value>,
    ) -> Lowering<Vec<Value>> {
        let is_directed =
            |(inner, _): &(&Loop, usize)| inner.directive.is_some() && (region.id..region.end).contains(&inner.id);
        let has_room =
            self.options.platform != Platform::Tiles && self.out.unit.instructions < MOST_INSTRUCTIONS_VERSIONED;
        let is_wanted = region.directive.is_some() || has_room && !all_loops(self.frame.body).iter().any(is_directed);
        let is_open = is_wanted && counter.is_some() && matches!(self.frame.growth.version, Version::Only);
        let reaches = self.frame.context.as_ref().filter(|_| is_open).map(|it| nests::reaches(self.db, it, region));
        let (mut all_fit, mut stores) = (Value::from(self.word.truth(true)), Vec::new());
        for reach in reaches.unwrap_or_default() {
            if let Some(fits) = self.fits(&reach, region, &before)? {
                all_fit = self.binary(BinaryOp::And, &all_fit, &fits)?;
                stores.push(reach.store);
            }
        }
        // Where an array is sure to grow, the back end is left to say that the directive cannot apply.
        if stores.is_empty() || all_fit.known() == Some(0.0) {
            return self.rolled(region, counter, before);
        }
        let path = self.frame.path;
        self.choose(&all_fit, &mut |this, holds| {
            this.frame.growth.version = if holds { Version::Fitting(stores.clone()) } else { Version::Undirected };
            this.frame.path = this.frame.path_to(holds);
            let values = this.rolled(region, counter, before.clone());
            (this.frame.growth.version, this.frame.path) = (Version::Only, path);
            values
        })
    }

    /// `None` if it cannot be told before the nest.
    fn fits(&mut self, reach: &Reach, region: &Loop, before: &[Value]) -> Lowering<Option<Value>> {
        let position = region.carried.iter().position(|carried| carried.variable == reach.variable);
        let Some(array) = position.and_then(|at| before[at].as_number()).filter(|it| it.shape.numel().most() > 0)
        else {
            return Ok(None);
        };
        let mut fits = Value::from(self.word.truth(true));
        for (axis, sum) in reach.highest.iter().enumerate() {
            let Some(sum) = sum else { continue };
            let Some(highest) = self.total(sum, region)? else { return Ok(None) };
            let size = self.out.size_of(array, axis, axis + 1 == reach.highest.len());
            let size = size.into();
            let is_within = self.binary(BinaryOp::LessEqual, &highest, &size)?;
            fits = self.binary(BinaryOp::And, &fits, &is_within)?;
        }
        Ok(Some(fits))
    }

    fn total(&mut self, sum: &Affine<hir::body::ValueId>, region: &Loop) -> Lowering<Option<Value>> {
        let mut total = Value::from(self.word.constant(sum.constant as f64));
        for (id, multiple) in sum.terms() {
            let value = match self.fact(id).and_then(|fact| fact.sym()) {
                _ if id < region.id => Some(self.frame.values[id.index()].clone()),
                Some(sym) => self.evaluate(&sym)?,
                None => None,
            };
            let is_plain = |number: &&Number| number.is_scalar() && number.imaginary.is_none();
            let Some(number) = value.as_ref().and_then(Value::as_number).filter(is_plain) else { return Ok(None) };
            let (number, multiple) = (number.with_class(Class::Double), self.word.constant(multiple as f64));
            let term = self.binary(BinaryOp::Times, &number.into(), &multiple.into())?;
            total = self.binary(BinaryOp::Add, &total, &term)?;
        }
        Ok(Some(total))
    }
}
