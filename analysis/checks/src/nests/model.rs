//! A `loops::Nest` for one `for` loop, with the way back from each of its parts to the source.

use base::Db;
use facts::Atom;
use hir::body::{Body, Loop, SourceMap, ValueId, VariableId};
use infer::{Context, Inference};
use loops::{Access, Affine, Effect, Nest, Unknown};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::budgets::MOST_CASES;

pub(super) struct Model<'a> {
    pub db: &'a dyn Db,
    pub context: &'a Context,
    pub body: &'a Body,
    pub inference: &'a Inference,
    pub map: SourceMap<'a>,
    pub root: &'a Loop,
    pub nest: Nest,
    pub statements: Vec<Statement>,
    /// What each array of the nest is: a variable or one of its fields, or else the world outside.
    pub arrays: Vec<Option<(VariableId, Option<SmolStr>)>>,
    /// Each with a value that it stands for.
    pub symbols: Vec<(Symbol, ValueId)>,
    /// The unknowns that may not be whole numbers.
    pub fractional: FxHashSet<Unknown>,
    pub affine: FxHashMap<ValueId, Option<Affine>>,
    pub invariant: FxHashMap<ValueId, bool>,
    /// Values that no access is made of, as a larger expression accounts for them.
    pub absorbed: FxHashSet<ValueId>,
    pub unknowns: usize,
    /// The root runs over the columns of an array, and its position counts them.
    pub counts_columns: bool,
    /// The root's step is not a constant, and its position is its variable's value.
    pub has_unknown_step: bool,
}

pub(super) struct Statement {
    /// One for each of its accesses in the nest.
    pub touches: Vec<Touch>,
    /// The id of the loop whose body it is in, and a value in it; `None` if it is that whole body.
    pub place: (ValueId, Option<ValueId>),
    /// The loop variables, and the scalars made from them, that it may use.
    pub bindings: Vec<(VariableId, Affine)>,
}

#[derive(PartialEq)]
pub(super) enum Symbol {
    /// A value, or the state of a variable.
    Value(ValueId),
    /// A term of inference's polynomials, through which values that it knows to be related stay so.
    Product(SmallVec<[Atom; 1]>),
    /// How many columns the loop runs over.
    Columns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outside {
    Output,
    Random,
    /// A `break` or `return`.
    Exit,
    /// Code that we cannot see into, or that has effects of its own.
    Unseen,
}

/// An access, whose array has no number yet.
#[derive(Clone)]
pub(super) struct Touch {
    pub variable: Option<VariableId>,
    pub field: Option<SmolStr>,
    pub outside: Option<Outside>,
    pub value: ValueId,
    pub access: Access,
    /// It happens whenever its guards hold, whatever the data is.
    pub is_sure: bool,
}

/// When some code runs.
#[derive(Clone)]
pub(super) struct Guard {
    /// All the constraints of one of these hold.
    pub cases: Vec<Vec<Affine>>,
    pub is_certain: bool,
    pub rests_on_data: bool,
}

impl Guard {
    pub fn none() -> Self {
        Self { cases: vec![Vec::new()], is_certain: true, rests_on_data: false }
    }

    pub fn uncertain(self) -> Self {
        Self { is_certain: false, ..self }
    }

    pub fn and(&self, cases: &[Vec<Affine>]) -> Self {
        if self.cases.len() * cases.len() > MOST_CASES {
            return self.clone().uncertain();
        }
        let cases = self.cases.iter().flat_map(|old| cases.iter().map(move |new| [&old[..], new].concat())).collect();
        Self { cases, ..*self }
    }
}

impl Touch {
    pub fn early_exit(loop_id: ValueId) -> Self {
        Self::outside(Outside::Exit, loop_id, true)
    }

    pub fn outside(outside: Outside, value: ValueId, is_certain: bool) -> Self {
        let access = Access { array: 0, effect: Effect::Write, subscripts: Vec::new(), guards: Vec::new(), is_certain };
        Self { variable: None, field: None, outside: Some(outside), value, access, is_sure: false }
    }
}
