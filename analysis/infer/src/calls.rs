//! Calls: to built-ins by their rules, and to the user's functions by analysing each in a context.

use base::Code;
use facts::rules::{self, Fault};
use facts::{Atom, AtomKind, Class, Fact, Handle, Sym, Value};
use hir::body::{Body, BodyKind, Call, Op, Selector, ValueId, body};
use hir::items::{FunctionId, Owner};
use hir::resolve::{Resolution, is_method_somewhere, resolve};
use library::catalogue::Builtin;

use super::context::Passing;
use super::likely::{is_found_first, object, unless_overloaded};
use super::operations::Operands;
use super::state::{CallCounts, Interpreter};
use super::{CalleeKind, Context, ContextData, ContextKey, Problem, Purpose, Results, summary};
use crate::budgets::{
    DEEPEST_CONTEXT, HUGE_FILE_BYTES, LARGE_FILE_BYTES, LARGEST_FOLLOWED_RECURSION, MOST_COUNTED_CALLS,
};

/// A call's outputs, as far as they are known, or `None` if it never returns.
pub(super) type Outcome = Option<Vec<Fact>>;

pub(super) const UNKNOWN: Outcome = Some(Vec::new());

/// What the number of arguments is checked against.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Parameters {
    least_inputs: usize,
    most_inputs: usize,
    most_outputs: usize,
}

/// Kept apart from the body, so that an edit inside a function does not make its callers stale.
#[salsa::tracked(returns(copy))]
fn parameters(db: &dyn base::Db, file: base::SourceFile, owner: Owner, lambda: u32) -> (Parameters, ValueId) {
    let Body { signature, inputs, .. } = body(db, &FunctionId { file, owner, lambda });
    let most = |named: usize, more: bool| if more { usize::MAX } else { named };
    let (most_inputs, most_outputs) =
        (most(signature.inputs, signature.more_inputs), most(signature.outputs, signature.more_outputs));
    // The values of the inputs are consecutive, from 1.
    (
        Parameters { least_inputs: 0, most_inputs, most_outputs },
        inputs.get(..signature.inputs).and_then(<[_]>::last).copied().unwrap_or(ValueId::UNSET),
    )
}

/// How much of a check's reach it takes to follow a call into `file`.
#[salsa::tracked(returns(copy))]
fn reach_needed(db: &dyn base::Db, file: base::SourceFile) -> u8 {
    match file.text(db).len() {
        0..LARGE_FILE_BYTES => 1,
        LARGE_FILE_BYTES..HUGE_FILE_BYTES => 2,
        _ => u8::MAX,
    }
}

/// For a call that is too far away to follow.
#[salsa::tracked(returns(copy))]
fn may_reach_caller(db: &dyn base::Db, file: base::SourceFile) -> bool {
    ["assignin", "evalin"].iter().any(|name| file.text(db).contains(name))
}

impl<'a> Interpreter<'a> {
    pub fn resolve(&mut self, name: &'a str) -> Resolution {
        // In MATLAB, a variable named `rows` or `e` has no function behind it.
        let is_variable = || !self.body.is_octave && self.body.variables.iter().any(|variable| variable.name == name);
        let look_up = || match resolve(self.db, &self.context.function, name) {
            Resolution::Builtin(builtin) if builtin.topic == "octave" && is_variable() => Resolution::NotFound,
            found => found,
        };
        self.resolved.entry(name).or_insert_with(look_up).clone()
    }

    pub fn call(&mut self, value: ValueId, call: &'a Call) -> bool {
        let (operands, outputs) = (self.operands(&call.arguments), self.outputs_wanted(value, call.outputs));
        let may_be_variable = self.path.havoc != ValueId::UNSET && call.outputs > 0;
        let outcome = match self.resolve(&call.name) {
            _ if may_be_variable && call.variable.is_some() => UNKNOWN,
            Resolution::Function(_) | Resolution::Builtin(_) if self.spreads_outputs(value) => UNKNOWN,
            // `load` or a script may have made a variable of this name, as `istable` or `type`.
            Resolution::Builtin(builtin) if may_be_variable && call.is_bare && builtin.arity.least_inputs > 0 => {
                UNKNOWN
            }
            Resolution::NotFound if self.body.tested_names.contains(&call.name) || may_be_variable => UNKNOWN,
            Resolution::NotFound if call.variable.is_some() => {
                self.report(value, Problem::Unassigned);
                UNKNOWN
            }
            found => {
                if found == Resolution::NotFound {
                    self.report(value, Problem::UnknownName);
                }
                // A name alone on a line may be a script.
                let may_be_script =
                    call.is_bare && call.outputs == 0 && matches!(found, Resolution::NotFound | Resolution::Opaque);
                // Reading a field of a variable that we never saw assigned shows that something else assigned it.
                let has_field = matches!(
                    self.body.ops.get(value.index() + 1),
                    Some(Op::Index { selector: Selector::Field(_), .. })
                );
                if may_be_script || call.is_bare && call.variable.is_some() && has_field {
                    self.havoc(value);
                }
                self.invoke(value, &call.name, found, &operands, outputs)
            }
        };
        self.finish_call(value, outcome)
    }

    /// The call that an anonymous function consists of is asked for as many outputs as that function is.
    pub fn outputs_wanted(&self, value: ValueId, written: u16) -> u16 {
        if self.body.forwarded == Some(value) {
            self.context.outputs.unwrap_or(self.likely.is_some().into())
        } else {
            written
        }
    }

    pub fn finish_call(&mut self, value: ValueId, outcome: Outcome) -> bool {
        let Some(outputs) = outcome.or_else(|| self.likely.and(UNKNOWN)) else {
            self.set(value, Fact::NOTHING);
            return false;
        };
        self.set(value, outputs.first().map_or_else(Fact::unknown, |first| self.tightened(first)));
        if outputs.len() > 1 {
            self.out.results.insert(value, Results::Outputs(outputs));
        } else {
            self.out.results.remove(&value);
        }
        true
    }

    pub fn call_handle(&mut self, value: ValueId, handle: &Handle, operands: &Operands, outputs: u16) -> Outcome {
        match handle {
            Handle::Named { name, from } => self.invoke(value, name, resolve(self.db, from, name), operands, outputs),
            Handle::Lambda { function, captures } => self.call_function(value, function, captures, operands, outputs),
        }
    }

    pub fn invoke(
        &mut self,
        value: ValueId,
        name: &str,
        found: Resolution,
        operands: &Operands,
        outputs: u16,
    ) -> Outcome {
        if let Some(outputs) = self
            .likely
            .filter(|_| outputs > 0)
            .and_then(|it| it.call(&self.context.function, name, &found, &operands.facts))
        {
            return Some(outputs);
        }
        let has_object = operands.facts.iter().any(|fact| fact.may_be(Class::Object));
        let may_be_method = |this: &Self| has_object && is_method_somewhere(this.db, this.context.function.file, name);
        match found {
            Resolution::Function(function) if function.owner == Owner::Script => self.havoc(value),
            Resolution::Function(function)
                if !may_be_method(self) || is_found_first(self.db, &function) || self.likely.is_some() =>
            {
                return self.call_function(value, &function, &[], operands, outputs);
            }
            Resolution::Builtin(builtin) => return self.call_builtin(value, builtin, operands, outputs),
            Resolution::Class(class) if !name.contains('.') => {
                self.let_escape(value, &operands.facts);
                return Some(vec![object(self.db, class)]);
            }
            _ => {}
        }
        self.let_escape(value, &operands.facts);
        UNKNOWN
    }

    fn call_builtin(
        &mut self,
        value: ValueId,
        builtin: &'static Builtin,
        operands: &Operands,
        outputs: u16,
    ) -> Outcome {
        self.out.may_grow_in_loop |= builtin.name.ends_with("cat") && !self.loops.is_empty();
        let arity = &builtin.arity;
        let parameters = Parameters {
            least_inputs: arity.least_inputs,
            most_inputs: arity.most_inputs,
            most_outputs: arity.most_outputs,
        };
        // A method of any class may take other arguments, and so may Octave's version.
        let is_ours = !self.body.is_octave && !operands.facts.iter().any(|fact| fact.may_be(Class::Object));
        if is_ours && !self.check_counts(value, builtin.name, parameters, operands, outputs) {
            return UNKNOWN;
        }
        if let Some(outcome) = self.intrinsic(value, builtin.name, operands, outputs) {
            return outcome;
        }
        self.let_escape(value, &operands.facts);
        if operands.facts.iter().any(|fact| !fact.has_value()) {
            return if self.awaits_statics() { Some(vec![Fact::NOTHING; outputs.max(1).into()]) } else { UNKNOWN };
        }
        let arguments = operands.is_complete.then_some(operands.facts.as_slice());
        let facts = self.apply(value, &operands.labelled(), |env| rules::call(env, builtin, arguments, outputs.into()));
        let mut facts = facts.unwrap_or_default();
        if self.likely.is_some() {
            facts.resize_with(facts.len().max(1), Fact::unknown);
            facts = facts.into_iter().map(|output| unless_overloaded(builtin, output)).collect();
        }
        Some(facts)
    }

    fn check_counts(
        &mut self,
        value: ValueId,
        name: &str,
        parameters: Parameters,
        operands: &Operands,
        outputs: u16,
    ) -> bool {
        let counted = |count: usize, noun: &str| match count {
            0 => format!("no {noun}s"),
            1 => format!("1 {noun}"),
            _ => format!("{count} {noun}s"),
        };
        let Parameters { least_inputs, most_inputs, most_outputs } = parameters;
        let given = operands.facts.len();
        let bound = |word: &'static str| if least_inputs == most_inputs || most_inputs == 0 { "" } else { word };
        let message = if given > most_inputs {
            format!(
                "`{name}` takes {}{}, but this call gives {given}",
                bound("at most "),
                counted(most_inputs, "input")
            )
        } else if given < least_inputs && operands.is_certain {
            format!(
                "`{name}` needs {}{}, but this call gives {given}",
                bound("at least "),
                counted(least_inputs, "input")
            )
        } else if usize::from(outputs) > most_outputs {
            format!("`{name}` returns {}, but this call asks for {outputs}", counted(most_outputs, "output"))
        } else {
            return true;
        };
        self.report_fault(value, Fault::new(Code::ArgumentCount, message), &[]);
        false
    }

    fn call_function(
        &mut self,
        value: ValueId,
        function: &FunctionId,
        captures: &[Fact],
        operands: &Operands,
        outputs: u16,
    ) -> Outcome {
        if let Some(likely) = self.likely {
            return Some(if outputs == 0 { Vec::new() } else { likely.outputs(function) });
        }
        let (parameters, last_input) = parameters(self.db, function.file, function.owner.clone(), function.lambda);
        let name = if function.lambda == 0 { function.name(self.db) } else { "@(...)" };
        if !self.check_counts(value, name, parameters, operands, outputs) {
            return UNKNOWN;
        }
        if operands.facts.iter().any(|fact| !fact.has_value()) && self.awaits_statics() {
            return Some(vec![Fact::NOTHING; outputs.max(1).into()]);
        }
        let inputs = operands.is_complete.then_some(operands.facts.as_slice());
        let Some((context, passed)) = self.context_for(value, function, inputs, captures, Some(outputs)) else {
            if may_reach_caller(self.db, function.file) {
                self.havoc(value);
            }
            self.let_escape(value, &operands.facts);
            return UNKNOWN;
        };
        let summary = summary(self.db, ContextKey::new(self.db, context.clone()));
        self.note_callee(value, context, CalleeKind::Called);
        if let Some(unset) =
            summary.outputs.iter().flatten().take(outputs.into()).position(|output| output.may_be_unset)
        {
            let message = format!("this call asks for output {}, which `{name}` does not assign", unset + 1);
            self.report_fault(value, Fault::new(Code::ArgumentCount, message), &[]);
            return UNKNOWN;
        }
        if summary.reaches_caller {
            self.havoc(value);
        }
        let argument = |input: ValueId| inputs?.get(input.index().checked_sub(1)?).filter(|_| input <= last_input);
        let in_our_terms = |atom: &Atom| match *atom.kind() {
            AtomKind::Passed(position) => passed.get(position as usize).map(|(sym, _)| sym.clone()),
            AtomKind::Value(input) => argument(input)?.sym(),
            AtomKind::Size(input, axis) => argument(input)?.shape.dim(axis.into()).sym().cloned(),
            AtomKind::Rest(input, axis) => argument(input)?.shape.folded(axis.into()).sym().cloned(),
            _ => None,
        };
        Some(
            summary
                .outputs
                .as_ref()?
                .iter()
                .map(|output| {
                    if output.has_value() {
                        output.map_symbols(&mut |sym| sym.substituted(&in_our_terms))
                    } else {
                        Fact::unknown()
                    }
                })
                .collect(),
        )
    }

    /// The callee's context and what its passed symbols stand for, or `None` if it is too far away to follow.
    fn context_for(
        &mut self,
        site: ValueId,
        function: &FunctionId,
        inputs: Option<&[Fact]>,
        captures: &[Fact],
        outputs: Option<u16>,
    ) -> Option<(Context, Vec<(Sym, Sym)>)> {
        let own = self.context;
        let is_far = function.file != own.function.file;
        let purpose = match own.purpose {
            Purpose::Check { reach } if is_far => {
                Purpose::Check { reach: reach.checked_sub(reach_needed(self.db, function.file))? }
            }
            ref same => same.clone(),
        };
        let is_recursive = *function == own.function;
        let mut depth = if is_recursive { own.depth } else { (own.depth + self.call_cost(site)).min(DEEPEST_CONTEXT) };
        if let Purpose::Check { reach } = purpose {
            // Little can be certain of a call with an unknown argument, so all such calls from afar share a context.
            let is_vague =
                inputs.is_none_or(|inputs| inputs.iter().any(|input| input.is_vague() && !input.is(Class::Object)));
            // A function that is analysed for any caller has been analysed for itself as well.
            if is_recursive && own.inputs.is_none() && own.function.lambda == 0 {
                return None;
            }
            if depth == DEEPEST_CONTEXT
                || is_far && is_vague
                || is_recursive && self.body.ops.len() > LARGEST_FOLLOWED_RECURSION
            {
                let purpose = if is_far { Purpose::Check { reach: 0 } } else { purpose };
                let data = ContextData {
                    function: function.clone(),
                    inputs: None,
                    captures: Vec::new(),
                    outputs: None,
                    depth: DEEPEST_CONTEXT,
                    purpose,
                    is_optimistic: false,
                };
                return Some((data.into(), Vec::new()));
            }
            depth = if is_far { depth.max(8 - 2 * reach) } else { depth };
        }
        let mut passing = Passing::new(&self.assumed, depth);
        // Widening against our own inputs makes a chain of recursive contexts end in one that calls itself.
        let earlier =
            own.inputs.as_deref().filter(|earlier| is_recursive && Some(earlier.len()) == inputs.map(<[_]>::len));
        let mut pass = |facts: &[Fact], earlier: Option<&[Fact]>| -> Vec<Fact> {
            let widened = |(position, fact): (usize, &Fact)| match earlier.and_then(|earlier| earlier.get(position)) {
                Some(earlier) => passing.pass(&earlier.widen(fact)),
                None if fact.has_value() => passing.pass(fact),
                None => Fact::unknown(),
            };
            facts.iter().enumerate().map(widened).collect()
        };
        let is_unbounded = is_recursive && earlier.is_none();
        let inputs =
            inputs.filter(|_| !is_unbounded || own.depth < DEEPEST_CONTEXT).map(|inputs| pass(inputs, earlier));
        let captures = pass(captures, Some(own.captures.as_slice()).filter(|_| is_recursive));
        let depth = if is_unbounded { (depth + 4).min(DEEPEST_CONTEXT) } else { depth };
        Some((
            ContextData { function: function.clone(), inputs, captures, outputs, depth, purpose, is_optimistic: false }
                .into(),
            passing.passed,
        ))
    }

    /// How much deeper the callee at `site` lies. The more calls there are beside it, the more contexts each would
    /// multiply. A compiler needs its constants, so it counts only calls to the same function.
    fn call_cost(&mut self, site: ValueId) -> u8 {
        let counts = self.call_counts.take().unwrap_or_else(|| self.count_calls());
        let counts = self.call_counts.insert(counts);
        let (count, repeats) = match (&self.context.purpose, self.body.op(site)) {
            (Purpose::Compile(_), Op::Call(call)) => (counts.by_name.get(call.name.as_str()).copied(), false),
            (Purpose::Compile(_), _) => return 1,
            _ => (Some(counts.in_all), !self.loops.is_empty()),
        };
        1 + count.map_or(0, |count| count.clamp(1, MOST_COUNTED_CALLS).ilog2() as u8) + u8::from(repeats)
    }

    fn count_calls(&mut self) -> CallCounts<'a> {
        let mut counts = CallCounts::default();
        for op in &self.body.ops {
            if let Op::Call(call) = op
                && matches!(self.resolve(&call.name), Resolution::Function(_))
            {
                *counts.by_name.entry(&call.name).or_default() += 1;
                counts.in_all += 1;
            }
        }
        counts
    }

    /// Notes that code which we cannot see may call the handles among `facts`.
    pub fn let_escape(&mut self, site: ValueId, facts: &[Fact]) {
        for fact in facts {
            match &fact.value {
                Value::Handle(handle) => self.note_handle(site, handle, CalleeKind::Escaped),
                Value::Cells(cells) => self.let_escape(site, cells),
                _ => {}
            }
        }
    }

    pub fn note_handle(&mut self, site: ValueId, handle: &Handle, kind: CalleeKind) {
        let context = match handle {
            _ if self.likely.is_some() => None,
            Handle::Lambda { function, captures } => {
                self.context_for(site, function, None, captures, None).map(|(context, _)| context)
            }
            Handle::Named { name, from } => match resolve(self.db, from, name) {
                Resolution::Function(function) if function.file == from.file => Some(Context::generic(function)),
                _ => None,
            },
        };
        context.into_iter().for_each(|context| self.note_callee(site, context, kind));
    }

    pub fn is_function(&self) -> bool {
        self.body.kind == BodyKind::Function
    }
}
