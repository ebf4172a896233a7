//! The entry of a MEX function. It reads the host's arguments, runs the version of the function that fits the call,
//! hands over the results, and keeps the persistent variables for the next call. Its parts are in `library/mex`.

use facts::{Class, Dim, Fact, Shape};
use hir::body::{self, BinaryOp, Body, BodyKind, body};
use hir::items::FunctionId;
use infer::{compile_context, sample_inputs};
use pcode::Op;
use syntax::ast::AstNode;

use super::entry::{Entry, ask_for_samples, entry_name, has_optional_inputs, samples};
use super::persistent::{keep_for_next_call, persistent_variables, recalled};
use crate::budgets::{MOST_ROUNDS, MOST_VARARGOUT};
use crate::code::unit::Unit;
use crate::evaluator::Lowerer;
use crate::evaluator::calls::Invocation;
use crate::outcome::{Lowering, Stop};
use crate::value::{Callee, Value};

/// The runtime makes the start of such a message into the error's identifier.
const BAD_CALL: &str = "{id:matile:argument}";

struct Gateway<'db> {
    function: FunctionId,
    body: &'db Body,
    inputs: Vec<Input>,
    /// The numbers of inputs and of outputs that each get a version of their own.
    counts: Vec<usize>,
    wanted: Vec<usize>,
    /// There is a version for vectors whose orientation is not that of their samples.
    has_general: bool,
    /// Inferred facts hold for one version, so not for what another has left in a persistent variable.
    uses_facts: bool,
}

struct Input {
    name: String,
    sample: Value,
    /// The sample as it is written, with no blanks.
    text: String,
    fact: Option<Fact>,
}

pub(super) fn gateway(lowerer: &mut Lowerer<'_>, function: &FunctionId, has_general: bool) -> Lowering<Entry> {
    let (body, name) = (body(lowerer.db, function), entry_name(lowerer, function));
    if body.kind == BodyKind::Script {
        return lowerer.out.refuse("a script cannot become a MEX function", "make it a function");
    }
    let inputs = inputs(lowerer, function)?;
    let fewest = if has_optional_inputs(body) || body.has_varargin() { 0 } else { inputs.len() };
    let asks = |op: &body::Op| matches!(op, body::Op::Call(call) if call.name.starts_with("nargout"));
    let wanted: Vec<usize> = match (body.signature.more_outputs, body.ops.iter().any(asks)) {
        (false, false) => vec![body.signature.outputs],
        (has_more, _) => (0..=body.signature.outputs + if has_more { MOST_VARARGOUT } else { 0 }).collect(),
    };
    let (counts, uses_facts) = ((fewest..=inputs.len()).rev().collect(), wanted.len() == 1);
    let mut gateway = Gateway { function: function.clone(), body, inputs, counts, wanted, has_general, uses_facts };
    let is_plain =
        |input: &Input| input.sample.as_number().is_some_and(|it| it.is_scalar() || it.shape.vector_axis().is_none());
    let has_one_version = gateway.counts.len() == 1 && (!has_general || gateway.inputs.iter().all(is_plain));
    let mut kept = Value::record(Vec::new());
    for round in 0..MOST_ROUNDS {
        lowerer.out.unit = Unit::new(false);
        lowerer.out.push(Op::GetArguments, Vec::new(), Vec::new());
        lowerer.statics.values = recalled(lowerer, &kept)?;
        match serve(lowerer, &gateway) {
            Ok(()) => {
                let left = persistent_variables(lowerer)?;
                let wider = lowerer.word.join(&kept, &left.template(), (round > 0).then_some(&[]));
                if wider != kept {
                    gateway.uses_facts &= has_one_version;
                    kept = wider;
                    continue;
                }
                keep_for_next_call(lowerer, &kept, &left)?;
                lowerer.out.leave(Op::PutResults, Vec::new());
            }
            Err(Stop::Left) => {}
            Err(refusal) => return Err(refusal),
        }
        let unit = std::mem::take(&mut lowerer.out.unit);
        let lowered = lowerer.finished(unit);
        return Ok(Entry { name: name.clone(), functions: vec![(name, lowered)] });
    }
    lowerer
        .out
        .refuse("the persistent variables change their form at every call", "keep their classes and fields fixed")
}

fn inputs(lowerer: &mut Lowerer<'_>, function: &FunctionId) -> Lowering<Vec<Input>> {
    let own = body(lowerer.db, function);
    let Some(text) = lowerer.options.arguments.as_deref().or(own.samples.as_deref()) else {
        return if own.inputs.is_empty() { Ok(Vec::new()) } else { ask_for_samples(lowerer, function) };
    };
    let samples = samples(lowerer, function, text, &mut Entry { name: String::new(), functions: Vec::new() })?;
    let (facts, written) = (sample_inputs(lowerer.db, function, text), syntax::parse_expressions(text).0);
    let mut inputs = Vec::new();
    for (position, (sample, written)) in samples.into_iter().zip(written).enumerate() {
        if matches!(sample, Value::Packed(..)) || sample.class() == Class::String {
            return lowerer.out.refuse(
                format!("`{}` cannot be the sample of a MEX function's input", written.syntax()),
                "use numbers, characters in single quotes, handles, and structs and cells that are written out",
            );
        }
        let name = own.inputs.get(position).and_then(|&input| own.name_of(input));
        let name = name.filter(|name| syntax::is_identifier(name) && *name != "varargin");
        inputs.push(Input {
            name: name.map_or_else(|| format!("argument {}", position + 1), str::to_owned),
            sample,
            text: written.syntax().to_string().replace(char::is_whitespace, ""),
            fact: facts.as_ref().and_then(|facts| facts.get(position).cloned()),
        });
    }
    Ok(inputs)
}

fn ask_host(lowerer: &mut Lowerer<'_>, routine: &str, mut arguments: Vec<Value>) -> Lowering<Value> {
    arguments.insert(0, lowerer.out.text(routine).into());
    lowerer.call_library("system_count", arguments)
}

/// Lowers `then` for the one of `cases` that `subject` equals, and stops with `complaint` if there is none.
fn switch(
    lowerer: &mut Lowerer<'_>,
    (subject, cases): (&Value, &[usize]),
    complaint: &str,
    then: &dyn Fn(&mut Lowerer<'_>, usize) -> Lowering<()>,
) -> Lowering<()> {
    let Some((&first, rest)) = cases.split_first() else { return lowerer.out.fail(format!("{BAD_CALL}{complaint}")) };
    let is_first = lowerer.binary(BinaryOp::Equal, subject, &lowerer.word.count(first))?;
    let arm = |this: &mut Lowerer<'_>, holds| {
        if holds { then(this, first) } else { switch(this, (subject, rest), complaint, then) }
    };
    lowerer.choose(&is_first, &mut |this, holds| arm(this, holds).map(|()| Vec::new())).map(drop)
}

fn serve(lowerer: &mut Lowerer<'_>, gateway: &Gateway<'_>) -> Lowering<()> {
    let (given, asked) =
        (ask_host(lowerer, "count_inputs", Vec::new())?, ask_host(lowerer, "count_outputs", Vec::new())?);
    // With one version for all, it serves any call that asks for no more than it has.
    let chosen = match gateway.wanted[..] {
        [only] => lowerer.call_library("max", vec![asked.clone(), lowerer.word.count(only)])?,
        _ => asked.clone(),
    };
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let at_most = if gateway.counts.len() > 1 { "at most " } else { "" };
    let takes = format!("the function takes {at_most}{}", counted(gateway.inputs.len(), "argument"));
    let gives = format!("the function gives at most {}", counted(gateway.wanted[gateway.wanted.len() - 1], "output"));
    switch(lowerer, (&given, &gateway.counts), &takes, &|this, count| {
        let arrays = (1..=count).map(|position| ask_host(this, "input", vec![this.word.count(position)]));
        let arrays = arrays.collect::<Lowering<Vec<_>>>()?;
        switch(this, (&chosen, &gateway.wanted), &gives, &|this, wanted| {
            let fits = all_fit(this, gateway, &arrays)?;
            let mut version = |this: &mut Lowerer<'_>, fits| {
                let call = version(this, gateway, &arrays, wanted, fits)?;
                let outputs = this.outputs_as_left(call, None)?;
                hand_over(this, gateway, &outputs, &asked).map(|()| Vec::new())
            };
            this.choose(&fits, &mut version).map(drop)
        })
    })
}

fn all_fit(lowerer: &mut Lowerer<'_>, gateway: &Gateway<'_>, arrays: &[Value]) -> Lowering<Value> {
    let mut all: Value = lowerer.word.truth(true).into();
    for (input, array) in gateway.inputs.iter().zip(arrays) {
        let fits = match input.sample {
            Value::Handle(_) => {
                let text = lowerer.out.text(&input.text).into();
                ask_host(lowerer, "is_written", vec![array.clone(), text])?
            }
            _ if gateway.has_general => lowerer.call_library("mex_fits", vec![array.clone(), input.sample.clone()])?,
            _ => continue,
        };
        all = lowerer.binary(BinaryOp::And, &all, &fits)?;
    }
    Ok(all)
}

/// The call for arguments that are as their samples are, with the samples' handles compiled in, or for any others.
fn version(
    lowerer: &mut Lowerer<'_>,
    gateway: &Gateway<'_>,
    arrays: &[Value],
    wanted: usize,
    fits: bool,
) -> Lowering<Invocation> {
    if !fits && !gateway.has_general {
        return lowerer.out.fail(format!("{BAD_CALL}a handle must be the one that the function was compiled for"));
    }
    let mut call = Invocation::new(Callee::User(gateway.function.clone()), Vec::new(), wanted);
    let mut facts = Vec::new();
    for (input, array) in gateway.inputs.iter().zip(arrays) {
        let is_fixed = fits && matches!(input.sample, Value::Handle(_));
        let words =
            [input.name.as_str(), if fits { "sample" } else { "general" }].map(|word| lowerer.out.text(word).into());
        let arguments = [array.clone(), input.sample.clone()].into_iter().chain(words).collect();
        call.arguments.push(if is_fixed {
            input.sample.clone()
        } else {
            lowerer.call_library("mex_read", arguments)?
        });
        facts.push(
            input
                .fact
                .as_ref()
                .map_or_else(Fact::unknown, |fact| if is_fixed { fact.clone() } else { of_any_size(fact, fits) }),
        );
    }
    call.context = gateway.uses_facts.then(|| compile_context(lowerer.db, &gateway.function, facts));
    Ok(call)
}

/// Gives the host the outputs that it asked for, or the first if it asked for none and there is one.
fn hand_over(lowerer: &mut Lowerer<'_>, gateway: &Gateway<'_>, outputs: &[Value], asked: &Value) -> Lowering<()> {
    lowerer.out.place = (gateway.function.clone(), body::ValueId::UNSET);
    for (position, output) in outputs.iter().enumerate() {
        let is_asked = lowerer.binary(BinaryOp::Greater, asked, &lowerer.word.count(position))?;
        let is_given = match output {
            Value::Partial(_, flag) if position == 0 => {
                lowerer.binary(BinaryOp::Or, &is_asked, &Value::Number(flag.clone()))?
            }
            _ if position == 0 && *output != Value::Unset => lowerer.word.truth(true).into(),
            _ => is_asked,
        };
        let name = gateway.body.outputs.get(position).map_or("varargout", |&it| &gateway.body.variable(it).name);
        lowerer.choose(&is_given, &mut |this, holds| {
            if holds {
                let value = this.present(output, &format!("the output `{name}`"))?;
                let array = this.call_library("mex_write", vec![value])?;
                let arguments = [this.out.text("output").into(), this.word.count(position + 1), array];
                this.native("system", &arguments)?;
            }
            Ok(Vec::new())
        })?;
    }
    Ok(())
}

/// What is known of any argument that `mex_read` takes for a sample of which `fact` is known.
fn of_any_size(fact: &Fact, keeps_orientation: bool) -> Fact {
    let Some(sizes) = fact.shape.constant() else { return Fact::of(fact.classes, Shape::any()) };
    let long = sizes.iter().filter(|&&size| size != 1).count();
    match fact.class() {
        Some(Class::Struct) if long > 0 => Fact::of(Class::Struct, Shape::MATRIX),
        Some(Class::Struct) => {
            Fact { value: fact.value.map_parts(&mut |part| of_any_size(part, keeps_orientation)), ..fact.clone() }
        }
        Some(Class::Cell) => Fact::of(Class::Cell, Shape::MATRIX),
        _ => {
            let dim = |&size: &u64| {
                if size == 1 && (long == 0 || long == 1 && keeps_orientation) { Dim::ONE } else { Dim::ANY }
            };
            let complexity = if fact.is_real() { fact.complexity } else { Fact::unknown().complexity };
            Fact { shape: Shape::new(sizes.iter().map(dim)), value: facts::Value::Unknown, complexity, ..fact.clone() }
        }
    }
}
