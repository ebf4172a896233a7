//! The built-ins that act on the flow of control, on the workspace or on other functions, which no rule can describe.

use base::Code;
use facts::rules::{self, Fault, classes_tested_by};
use facts::{Class, Classes, Fact, Names, Range, Shape, Value};
use hir::body::{BinaryOp, Op, ValueId};
use hir::resolve::resolve;

use super::CalleeKind;
use super::calls::{Outcome, UNKNOWN};
use super::operations::Operands;
use super::probes::{Iteration, element_at};
use super::state::Interpreter;

impl Interpreter<'_> {
    /// The outcome of calling `name`, if it is one of these.
    pub fn intrinsic(&mut self, value: ValueId, name: &str, operands: &Operands, outputs: u16) -> Option<Outcome> {
        let arguments = operands.facts.as_slice();
        let one = |fact: Fact| Some(Some(vec![fact]));
        match (name, arguments) {
            ("nargin", []) if self.is_function() && operands.is_complete => one(self.input_count()),
            ("nargout", []) if self.is_function() && operands.is_complete => {
                let most = if self.body.signature.more_outputs { 1e6 } else { self.body.signature.outputs as f64 };
                one(Fact::real(
                    Class::Double,
                    Shape::SCALAR,
                    self.context.outputs.map_or(Range::whole(0.0, most), |count| Range::of(count.into())),
                ))
            }
            ("error", _) => Some(if self.has_message(operands) { None } else { UNKNOWN }),
            ("rethrow" | "throw" | "throwAsCaller" | "print_usage" | "exit" | "quit", _) => Some(None),
            ("assert", [condition, rest @ ..])
                if !self.body.is_octave
                    && rest.first().is_none_or(|message| message.is(Class::Char | Class::String)) =>
            {
                self.refine(operands.sources[0], true);
                Some(if condition.is_true() == Some(false) && condition.is_scalar() { None } else { UNKNOWN })
            }
            ("validateattributes", [_, classes, attributes, ..]) => {
                self.validate(operands.sources[0], classes, attributes);
                Some(UNKNOWN)
            }
            ("load" | "readmatrix" | "csvread", _)
                if let Some(Ok(data)) = crate::sample::read(
                    self.db,
                    &self.context.function,
                    name,
                    &arguments
                        .iter()
                        .map(|it| crate::sample::Argument { text: it.text(), number: it.constant() })
                        .collect::<Vec<_>>(),
                ) =>
            {
                one(crate::sample::fact_of(&data))
            }
            ("load", _) if outputs > 0 => None,
            ("clear" | "clearvars", _)
                if arguments.iter().all(|word| word.text().is_some_and(syntax::is_identifier))
                    && self.loops.is_empty() =>
            {
                Some(UNKNOWN)
            }
            (
                "eval" | "evalc" | "load" | "run" | "source" | "keyboard" | "uiopen" | "uiload" | "clear" | "clearvars",
                _,
            ) => {
                self.havoc(value);
                Some(UNKNOWN)
            }
            ("assignin" | "evalin", _) => {
                let workspace = arguments.first().and_then(Fact::text);
                self.out.summary.reaches_caller |= workspace != Some("base");
                self.out.summary.reaches_base |= workspace != Some("caller");
                if !self.is_function() {
                    self.havoc(value);
                }
                Some(UNKNOWN)
            }
            ("feval", [function, rest @ ..]) if operands.is_complete => {
                self.call_given(value, function, rest.to_vec(), &operands.sources[1..], outputs)
            }
            ("cellfun" | "arrayfun", [_, _, ..]) if operands.is_complete => {
                self.map_elements(value, name == "cellfun", operands, outputs)
            }
            ("matile.genarray", [_, _, _, _]) if operands.is_complete => self.generated_by_handle(value, operands),
            ("matile.fold", [_, _, _, _, _]) if operands.is_complete => self.folded_by_handle(value, operands),
            ("matile.matrixMap", [_, _, _]) if operands.is_complete => self.mapped_over_slices(value, operands),
            ("bsxfun", [function, a, b]) if !a.may_be(Class::Object) && !b.may_be(Class::Object) => {
                let shape =
                    self.apply(value, &operands.labelled()[1..], |env| rules::expanded(env, "bsxfun", a, b))??;
                // MATLAB hands the function a column or a scalar of each at a time, in a way that it does not promise.
                let spread = vec![a.rearranged(Shape::SCALAR), b.rearranged(Shape::SCALAR)];
                let results = self.call_given(value, function, spread, &operands.sources[1..], 1);
                one(results??.first()?.map_symbols(&mut |_| None).rearranged(shape))
            }
            _ => None,
        }
    }

    fn input_count(&self) -> Fact {
        let signature = self.body.signature;
        let range = match &self.context.inputs {
            // Name-value arguments are not counted.
            Some(inputs) if !signature.more_inputs || self.body.has_varargin() => Range::of(inputs.len() as f64),
            _ => Range::whole(0.0, if signature.more_inputs { 1e6 } else { signature.inputs as f64 }),
        };
        Fact::real(Class::Double, Shape::SCALAR, range)
    }

    /// `error` does nothing with an empty message, which is how `error(nargchk(...))` works.
    fn has_message(&self, operands: &Operands) -> bool {
        let [message] = &operands.facts[..] else { return true };
        let is_composed = match self.body.op(operands.sources[0]) {
            Op::Matrix(_) | Op::Binary(BinaryOp::Add, ..) => true,
            Op::Call(call) => matches!(call.name.as_str(), "sprintf" | "message" | "strcat"),
            _ => false,
        };
        is_composed || (message.is(Class::Char | Class::String) && !self.assumed.may_be_empty(&message.shape))
    }

    fn validate(&mut self, subject: ValueId, classes: &Fact, attributes: &Fact) {
        let cells =
            |list: &Fact| if let Value::Cells(cells) = &list.value { cells.to_vec() } else { vec![list.clone()] };
        let allowed = |class: &Fact| classes_tested_by("isa", class.text()).unwrap_or(Classes::ANY);
        let allowed = cells(classes).iter().map(allowed).reduce(|all, class| all | class).unwrap_or(Classes::ANY);
        self.narrow(subject, |fact| Fact { classes: fact.classes & allowed, ..fact }.fitted());
        let attributes = cells(attributes);
        if attributes
            .iter()
            .any(|attribute| matches!(attribute.text(), Some("real" | "integer" | "positive" | "nonnegative")))
        {
            self.refine_attribute(subject, "real");
        }
        for (position, attribute) in attributes.iter().enumerate() {
            let shape = self.fact(subject).shape.clone();
            let sizes = attributes.get(position + 1).and_then(Fact::items).unwrap_or_default();
            let dims = match attribute.text() {
                Some("size") => (0..sizes.len()).map(|axis| shape.dim(axis)).collect(),
                Some("numel") => vec![shape.numel()],
                Some("nrows") => vec![shape.dim(0)],
                Some("ncols") => vec![shape.dim(1)],
                _ => Vec::new(),
            };
            for (dim, size) in dims.iter().zip(&sizes).filter(|(_, size)| !size.range.nan) {
                if let Some((own, size)) = dim.sym().zip(size.sym.as_ref()) {
                    self.assume(BinaryOp::Equal, own, size);
                }
            }
            self.refine_attribute(subject, if dims.len() == 2 { "2d" } else { attribute.text().unwrap_or("") });
        }
    }

    /// Calls the function that a handle or a name stands for.
    pub(super) fn call_given(
        &mut self,
        value: ValueId,
        function: &Fact,
        facts: Vec<Fact>,
        sources: &[ValueId],
        outputs: u16,
    ) -> Option<Outcome> {
        let operands = Operands { facts, sources: sources.to_vec(), is_complete: true, is_certain: false };
        match &function.value {
            Value::Handle(handle) if function.is(Class::Handle) => {
                Some(self.call_handle(value, handle, &operands, outputs))
            }
            Value::Text(name) => {
                Some(self.invoke(value, name, resolve(self.db, &self.context.function, name), &operands, outputs))
            }
            _ => None,
        }
    }

    /// `cellfun` and `arrayfun`.
    fn map_elements(&mut self, value: ValueId, of_cells: bool, operands: &Operands, outputs: u16) -> Option<Outcome> {
        let (function, rest) = operands.facts.split_first()?;
        let (arrays, is_uniform) = match rest {
            [arrays @ .., option, flag]
                if option
                    .text()
                    .is_some_and(|text| text.len() >= 2 && "uniformoutput".starts_with(&text.to_ascii_lowercase())) =>
            {
                (arrays, flag.is_true()?)
            }
            arrays => (arrays, true),
        };
        let fits = |array: &Fact| {
            if of_cells { array.is(Class::Cell) } else { array.is(Classes::ARRAY) && array.text().is_none() }
        };
        let shape = arrays.first().filter(|_| arrays.iter().all(fits))?.shape.clone();
        let element = |array: &Fact| if of_cells { array.any_cell() } else { array.rearranged(Shape::SCALAR) };
        let elements: Vec<Fact> = arrays.iter().map(element).collect();
        if shape.is_empty() || elements.iter().any(|element| !element.has_value()) {
            return Some(UNKNOWN);
        }
        let name = if of_cells { "cellfun" } else { "arrayfun" };
        if self.apply(value, &operands.labelled()[1..], |env| rules::check_same_sizes(env, name, arrays)).is_none() {
            return Some(UNKNOWN);
        }
        let last_undecided = std::mem::replace(&mut self.path.last_undecided, value);
        if !self.assumed.may_be_empty(&shape) {
            self.path.last_undecided = last_undecided;
        }
        let results = self.call_given(value, function, elements, &operands.sources[1..=arrays.len()], outputs);
        for iteration in [Iteration::First, Iteration::Last] {
            let ends = arrays.iter().map(|array| element_at(array, iteration)).collect::<Option<Vec<Fact>>>();
            if let Some(ends) = ends.filter(|_| self.is_worth_probing() && self.path.last_undecided == last_undecided) {
                let kept = self.out.callees.len();
                self.call_given(value, function, ends, &operands.sources[1..=arrays.len()], outputs);
                self.out.callees[kept..].iter_mut().for_each(|callee| callee.kind = CalleeKind::Probed);
            }
        }
        self.path.last_undecided = last_undecided;
        let results = results.flatten().unwrap_or_default();
        let is_unfit = |each: &&Fact| each.is(Classes::ARRAY) && !self.assumed.may_be_scalar(&each.shape);
        if let Some(unfit) = results
            .iter()
            .take(outputs.into())
            .find(is_unfit)
            .filter(|_| is_uniform && !self.assumed.may_be_empty(&shape))
        {
            let size = Names { body: self.body, facts: &self.out.facts }.shape(&unfit.shape);
            let fault = Fault::new(
                Code::SizeMismatch,
                format!("`{name}` needs a scalar from each call, but the function gives {size}"),
            );
            self.report_fault(
                value,
                Fault { hint: Some("add `'UniformOutput', false` to get a cell array".to_owned()), ..fault },
                &[],
            );
            return Some(UNKNOWN);
        }
        let gathered = |position: usize| {
            let each = results.get(position).map_or_else(Fact::unknown, |each| each.map_symbols(&mut |_| None));
            match is_uniform {
                // With nothing to call the function on, the result is a double, or in some releases of its usual class.
                true if self.assumed.may_be_empty(&shape) => {
                    Fact { classes: each.classes | Class::Double, ..each.rearranged(shape.clone()) }
                }
                true => each.rearranged(shape.clone()),
                false => Fact::of(Class::Cell, shape.clone()).with_value(Value::every_cell(each)),
            }
        };
        Some(Some((0..usize::from(outputs.max(1))).map(gathered).collect()))
    }
}
