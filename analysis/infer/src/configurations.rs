//! What a function with no known caller can be given: Chauhan's type configurations.
//!
//! He solves the constraints that each statement puts on ranks. We try each form of an input through the one inference
//! engine, and keep those under which nothing is certain to fail.

use base::Db;
use facts::{AtomKind, Class, Classes, Dim, Fact, MOST_ELEMENTS, Range, Shape, Sym};
use hir::body::{BinaryOp, Body, Op, Selector, ValueId, body};
use hir::items::FunctionId;

use crate::budgets::MOST_CONFIGURATION_WORK;
use crate::{Context, Problem, infer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Scalar,
    Row,
    Column,
    Matrix,
}

impl Form {
    const ALL: [Self; 4] = [Self::Scalar, Self::Row, Self::Column, Self::Matrix];

    pub fn name(self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Row => "row",
            Self::Column => "column",
            Self::Matrix => "matrix",
        }
    }

    /// A real array of this form as input `position`, with no size that happens to be 0 or 1.
    fn fact(self, position: usize, is_count: bool) -> Fact {
        let symbol = |axis: usize| {
            Sym::atom(AtomKind::Passed((2 * position + axis) as u32), Range::whole(2.0, MOST_ELEMENTS as f64))
        };
        let [rows, columns] = [0, 1].map(|axis| Dim::Exact(symbol(axis)));
        let shape = match self {
            Self::Scalar if is_count => return Fact::size(&rows),
            Self::Scalar => Shape::SCALAR,
            Self::Row => Shape::row(columns),
            Self::Column => Shape::column(rows),
            Self::Matrix => Shape::matrix(rows, columns),
        };
        Fact::real(Class::Double, shape, Range::ANY)
    }
}

/// Whether `function` is small enough for its configurations to be tried while the user waits.
pub fn is_affordable(db: &dyn Db, function: &FunctionId) -> bool {
    let body = body(db, function);
    body.ops.len() * (4 + body.signature.inputs) <= MOST_CONFIGURATION_WORK
}

/// The forms of input `position` that can work, each with the shape that the function then needs it to have.
pub fn workable_forms(db: &dyn Db, function: &FunctionId, position: usize) -> Vec<(Form, Shape)> {
    let mut inputs = vec![anything(); body(db, function).signature.inputs];
    let try_form = |form: Form| {
        *inputs.get_mut(position)? = form.fact(position, false);
        let context = Context::generic(function.clone()).with_inputs(inputs.clone());
        let needs = &infer(db, &context).needs;
        let fixed = |dim: &Dim| {
            needs
                .iter()
                .flat_map(|(a, b)| [(a, b), (b, a)])
                .find_map(|(own, size)| size.constant().filter(|_| dim.sym() == Some(own)))
        };
        can_work(db, &context).then(|| {
            (
                form,
                inputs[position]
                    .shape
                    .map(&mut |dim| fixed(dim).map_or_else(|| dim.loosened(), |size| Dim::of(size as u64))),
            )
        })
    };
    Form::ALL.into_iter().filter_map(try_form).collect()
}

/// The context in which each input has the form that its uses suggest, and those forms. An input that is not used as
/// numbers has none.
pub fn typical_context(db: &dyn Db, function: &FunctionId) -> (Context, Vec<Option<Form>>) {
    let body = body(db, function);
    let generic = Context::generic(function.clone()).skipping_unknown_statements(true);
    let mut inputs = vec![anything(); body.signature.inputs];
    let mut forms = Vec::new();
    for position in 0..inputs.len() {
        let usage = usage(body, body.inputs[position]);
        let preferred: &[Form] = match usage {
            Usage::Other => &[],
            Usage::Count | Usage::Scalar => &Form::ALL,
            Usage::List => &[Form::Column, Form::Row, Form::Matrix, Form::Scalar],
            Usage::Array | Usage::Table => &[Form::Matrix, Form::Column, Form::Row, Form::Scalar],
        };
        let form = preferred.iter().copied().find(|form| {
            inputs[position] = form.fact(position, usage == Usage::Count);
            can_work(db, &generic.with_inputs(inputs.clone()))
        });
        if form.is_none() {
            inputs[position] = anything();
        }
        forms.push(form);
    }
    (generic.with_inputs(inputs), forms)
}

/// An object could make any operation work, so it is left out.
fn anything() -> Fact {
    Fact::of(Classes::ANY - Class::Object, Shape::any())
}

fn can_work(db: &dyn Db, context: &Context) -> bool {
    let inference = infer(db, context);
    let inherent = &infer(db, &Context::generic(context.function.clone())).findings;
    let mut faults = inference
        .findings
        .iter()
        .filter(|finding| matches!(finding.problem, Problem::Fault(..)) && !finding.guards.is_conditional);
    inference.summary.outputs.is_some() && faults.all(|fault| inherent.iter().any(|own| own.value == fault.value))
}

/// What an input's uses say it is, from the weakest evidence to the strongest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Usage {
    Array,
    Scalar,
    Count,
    List,
    Table,
    Other,
}

fn usage(body: &Body, input: ValueId) -> Usage {
    let variable = body.variable_of(input);
    let is_read = |value: ValueId| matches!(*body.op(value), Op::Read(read, _) if Some(read) == variable);
    let is_in = |value: ValueId| {
        is_read(value)
            || matches!(*body.op(value), Op::Binary(BinaryOp::Add | BinaryOp::Subtract, a, b) if is_read(a) || is_read(b))
    };
    let is_first = |values: &[ValueId]| values.first().is_some_and(|&first| is_read(first));
    let evidence = |op: &Op| match op {
        Op::Index { base, selector: Selector::Paren(subscripts), .. } if is_read(*base) => {
            if subscripts.len() > 1 {
                Usage::Table
            } else {
                Usage::List
            }
        }
        Op::Index { base, .. } if is_read(*base) => Usage::Other,
        &Op::Matches { subject, case } if is_read(subject) => {
            if matches!(body.op(case), Op::Number(_)) {
                Usage::Scalar
            } else {
                Usage::Other
            }
        }
        &Op::Range { start, limit, .. } if is_in(start) || is_in(limit) => Usage::Count,
        &Op::Range { step: Some(scalar), .. }
        | &Op::Binary(BinaryOp::MatrixPower | BinaryOp::Power | BinaryOp::MatrixRightDivide, _, scalar)
            if is_read(scalar) =>
        {
            Usage::Scalar
        }
        &Op::Binary(op, a, b) if op.is_comparison() && (is_read(a) || is_read(b)) => Usage::Scalar,
        &Op::Binary(BinaryOp::MatrixTimes, factor, other)
            if is_read(factor) && matches!(body.op(other), Op::Call(call) if call.name.ends_with("eye")) =>
        {
            Usage::Scalar
        }
        Op::Call(call) => match call.name.as_str() {
            "zeros" | "ones" | "eye" | "rand" | "randn" | "cell" | "true" | "false" | "nan" | "NaN" | "magic"
                if call.arguments.iter().any(|&size| is_in(size)) =>
            {
                Usage::Count
            }
            "linspace" | "repmat" | "reshape"
                if call.arguments.iter().skip(if call.name == "linspace" { 2 } else { 1 }).any(|&size| is_in(size)) =>
            {
                Usage::Count
            }
            "linspace" if call.arguments.iter().any(|&end| is_read(end)) => Usage::Scalar,
            "length" | "numel" | "conv" if is_first(&call.arguments) => Usage::List,
            "size" if is_first(&call.arguments) && (call.arguments.len() > 1 || call.outputs > 1) => Usage::Table,
            "strcmp" | "strcmpi" | "ischar" | "lower" | "upper" | "feval" | "isfield" | "fieldnames" | "fopen"
            | "load" | "iscell" | "isstruct"
                if is_first(&call.arguments) =>
            {
                Usage::Other
            }
            _ => Usage::Array,
        },
        _ => Usage::Array,
    };
    body.ops.iter().map(evidence).max().unwrap_or(Usage::Array)
}
