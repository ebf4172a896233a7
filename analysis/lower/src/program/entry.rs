//! The functions at the root of a program: the entry, the one that builds its sample arguments, and the one that prints
//! its results.

use base::parse;
use facts::{Class, Dim, Range, Shape};
use hir::body::{Body, Op, ValueId, body};
use hir::items::{FunctionId, Owner};
use infer::{compile_context, infer, sample_facts, sample_inputs};
use pcode::{Kind, Program, Use};
use syntax::ast;

use crate::budgets::LONGEST_SAMPLE;
use crate::evaluator::Lowerer;
use crate::evaluator::calls::Invocation;
use crate::evaluator::ranges::{derived_from, gives_length};
use crate::options::Platform;
use crate::outcome::{Lowering, Stop};
use crate::value::template::bundle;
use crate::value::word::{NO_REAL_BOUND, UNBOUNDED};
use crate::value::{Callee, Held, Number, Part, Value};

pub struct Entry {
    pub name: String,
    pub functions: Vec<(String, pcode::Function)>,
}

/// The outputs in a bundle, with every part a variable and no static variables.
fn as_results(results: &Value, loosen: &dyn Fn(&Number, &Part) -> (Held, Range)) -> Value {
    let outputs = results.elements().split_last().map_or(&[][..], |(_, outputs)| outputs);
    bundle(outputs.iter().map(|output| output.opened(loosen)).collect(), &Value::record(Vec::new()))
}

fn outputs_of(results: &Value) -> Vec<Value> {
    results.elements().split_last().map_or(Vec::new(), |(_, outputs)| outputs.to_vec())
}

/// Any array of a kind.
pub(super) fn of_kind(kind: Kind) -> Value {
    let range = if kind.held == pcode::Held::Int { Range { whole: true, ..Range::FINITE } } else { Range::ANY };
    let shape = Shape::new(vec![Dim::ANY; if kind.dimension == 1 { 0 } else { kind.dimension }]);
    Number::new(Class::Double, shape, Part { at: Use::Undefined, held: kind.held.into(), range }).into()
}

pub(super) fn program(lowerer: &mut Lowerer<'_>, function: &FunctionId) -> Lowering<Entry> {
    let (own, name) = (body(lowerer.db, function), entry_name(lowerer, function));
    let mut entry = Entry { name: name.clone(), functions: Vec::new() };
    let written = lowerer.options.arguments.as_deref().or(own.samples.as_deref());
    let mut call = Invocation::new(Callee::User(function.clone()), Vec::new(), own.signature.outputs);
    let instances = type_instances(lowerer, function)?;
    match written {
        Some(text) => {
            call.arguments = samples(lowerer, function, text, &mut entry)?;
            call.context = sample_inputs(lowerer.db, function, text).map(|mut inputs| {
                for position in lengths(lowerer, function, text) {
                    inputs[position].range = length_range(lowerer);
                }
                compile_context(lowerer.db, function, inputs)
            });
        }
        None if !instances.is_empty() && own.signature.inputs > 0 => {
            for (arguments, results) in instances {
                let lowered = with_kinds(
                    lowerer,
                    Invocation { arguments: arguments.into_iter().map(of_kind).collect(), ..call.clone() },
                    &results,
                )?;
                entry.functions.push((name.clone(), lowered));
            }
            return Ok(entry);
        }
        None if own.signature.inputs > 0 && !has_optional_inputs(own) => return ask_for_samples(lowerer, function),
        None => call.context = Some(compile_context(lowerer.db, function, Vec::new())),
    }
    let keep = |_: &Number, part: &Part| (part.held, part.range);
    let (lowered, results) =
        lowerer.function(&(call, Value::record(Vec::new())), &|_, results| as_results(results, &keep))?;
    entry.functions.push((name.clone(), lowered));
    let outputs = results.as_ref().map(outputs_of).unwrap_or_default();
    if let (Some(printer), false) = (library::find_any("print_results"), outputs.is_empty()) {
        let names: Vec<Value> =
            own.outputs.iter().map(|&output| lowerer.out.text(&own.variable(output).name).into()).collect();
        let arguments = names.into_iter().zip(outputs).flat_map(|(name, output)| [name, output]).collect();
        let call = Invocation::new(Callee::Library(printer, 0), arguments, 0);
        let (lowered, _) = lowerer.function(&(call, Value::record(Vec::new())), &|_, results| results.template())?;
        entry.functions.push((Program::results_name(&name), lowered));
    }
    Ok(entry)
}

pub(super) fn entry_name(lowerer: &Lowerer<'_>, function: &FunctionId) -> String {
    // A buffer that was never saved has no extension, and no name that MATLAB would call it by.
    let (stem, is_saved) = (function.file.stem(lowerer.db), function.file.path(lowerer.db).extension().is_some());
    let goes_by_file = is_main(lowerer, function) && !stem.is_empty() && (is_saved || function.owner == Owner::Script);
    if goes_by_file { stem } else { function.name(lowerer.db) }.to_owned()
}

pub(super) fn ask_for_samples<T>(lowerer: &Lowerer<'_>, function: &FunctionId) -> Lowering<T> {
    let own = body(lowerer.db, function);
    let names: Vec<&str> = own.inputs.iter().filter_map(|&input| own.name_of(input)).collect();
    lowerer.out.refuse(
        format!("the classes and sizes of the inputs of `{}` are not known", entry_name(lowerer, function)),
        &format!("give a sample of each ({}) in a line `%#matile args ...` or with `--args`", names.join(", ")),
    )
}

fn is_main(lowerer: &Lowerer<'_>, function: &FunctionId) -> bool {
    hir::items::main_function(lowerer.db, function.file).as_ref() == Some(function)
}

/// The positions of the inputs that give a size or the end of a range, and whose samples are whole numbers above 1.
/// On tiles, where a program runs on nothing but its samples, the code is for any such number.
fn lengths(lowerer: &Lowerer<'_>, function: &FunctionId, text: &str) -> Vec<usize> {
    let (db, own) = (lowerer.db, body(lowerer.db, function));
    let facts =
        sample_facts(db, function, text).filter(|_| lowerer.options.platform == Platform::Tiles).unwrap_or_default();
    // As an integer, the `n` of `n ^ 3` could stop a program that runs well with a float.
    let may_overflow = |derived: &[ValueId]| {
        let inference = infer(db, &compile_context(db, function, facts.clone()));
        let is_large = |range: Range| {
            let most = range.magnitude().max;
            most > f64::from(i32::MAX) && (most < NO_REAL_BOUND || range.constant().is_some())
        };
        derived.iter().any(|&id| is_large(inference.fact(id).range))
    };
    let is_length = |&position: &usize| {
        let (fact, derived) = (&facts[position], derived_from(own, own.inputs[position]));
        let is_whole = |value: f64| value.fract() == 0.0 && (2.0..=LONGEST_SAMPLE).contains(&value);
        fact.is(Class::Double)
            && fact.constant().is_some_and(is_whole)
            && gives_length(own, &derived)
            && (lowerer.word.is_double || !may_overflow(&derived))
    };
    (0..facts.len().min(own.signature.inputs)).filter(is_length).collect()
}

fn length_range(lowerer: &Lowerer<'_>) -> Range {
    lowerer.word.size_range(&Dim::between(2, UNBOUNDED))
}

/// The templates of the sample arguments, which keep only their classes and sizes.
pub(super) fn samples(
    lowerer: &mut Lowerer<'_>,
    function: &FunctionId,
    text: &str,
    entry: &mut Entry,
) -> Lowering<Vec<Value>> {
    let builder = FunctionId { file: function.file, owner: Owner::Samples(text.into()), lambda: 0 };
    let (own, count) = (body(lowerer.db, function), body(lowerer.db, &builder).signature.outputs);
    if let Some(error) = syntax::parse_expressions(text).1.first() {
        return lowerer.out.refuse(
            format!("the sample arguments `{text}` do not parse: {}", error.message),
            "separate MATLAB expressions with commas",
        );
    } else if count > own.signature.inputs && !own.has_varargin() {
        return lowerer.out.refuse(
            format!("{count} sample arguments are given, but the function takes {}", own.signature.inputs),
            "give one for each input",
        );
    }
    let any = |this: &Lowerer<'_>, number: &Number| match Range::of_classes(number.classes()) {
        limits if limits.whole && (this.word.fits(limits) || !this.word.is_double) => (Held::Int, limits),
        limits => (Held::Float, limits),
    };
    let mut call = Invocation::new(Callee::User(builder.clone()), Vec::new(), count);
    call.context = Some(infer::Context::generic(builder));
    let lengths = lengths(lowerer, function, text);
    let (lowered, results) = lowerer.function(&(call, Value::record(Vec::new())), &|this, results| {
        let mut samples = outputs_of(&as_results(results, &|number, _| any(this, number)));
        for &position in &lengths {
            samples[position] = samples[position].opened(&|_, _| (Held::Int, length_range(this)));
        }
        bundle(samples, &Value::record(Vec::new()))
    })?;
    entry.functions.push((Program::arguments_name(&entry.name), lowered));
    results.as_ref().map(outputs_of).ok_or(Stop::Left)
}

/// The kinds of the inputs and outputs in each type instance of an `.mpp` file.
fn type_instances(lowerer: &Lowerer<'_>, function: &FunctionId) -> Lowering<Vec<(Vec<Kind>, Vec<Kind>)>> {
    let own = body(lowerer.db, function);
    let instance = |instance: ast::TypeInstance| {
        let kind = |name: &str| {
            let declared =
                instance.declarations().find(|declared| declared.name().is_some_and(|known| known.text() == name));
            let kind = declared.and_then(|declared| {
                let held = [("int", pcode::Held::Int), ("float", pcode::Held::Float)]
                    .into_iter()
                    .find(|(word, _)| *word == declared.element_type())?
                    .1;
                let dimension = declared.rank().map_or(Some(1), |rank| {
                    rank.parse().ok().filter(|rank| (1..=Kind::MOST_DIMENSIONS).contains(rank))
                })?;
                Some(Kind { held, dimension })
            });
            let hint = "declare it as `int`, `float`, `int<2>` or the like, or give sample arguments with `--args`";
            kind.map_or_else(
                || lowerer.out.refuse(format!("a type instance does not fix the type of `{name}`"), hint),
                Ok,
            )
        };
        let inputs = own.inputs.iter().filter_map(|&input| own.name_of(input)).map(kind).collect::<Lowering<_>>()?;
        Ok((inputs, own.outputs.iter().map(|&output| kind(&own.variable(output).name)).collect::<Lowering<_>>()?))
    };
    let is_wanted = is_main(lowerer, function) && lowerer.options.arguments.is_none() && own.samples.is_none();
    parse(lowerer.db, function.file).file().type_instances().filter(|_| is_wanted).map(instance).collect()
}

/// A function whose results are held as the given kinds.
pub(super) fn with_kinds(lowerer: &mut Lowerer<'_>, call: Invocation, results: &[Kind]) -> Lowering<pcode::Function> {
    let template = bundle(results.iter().copied().map(of_kind).collect(), &Value::record(Vec::new()));
    Ok(lowerer.function(&(call, Value::record(Vec::new())), &|_, _| template.clone())?.0)
}

pub(super) fn has_optional_inputs(body: &Body) -> bool {
    body.ops.iter().any(|op| matches!(op, Op::IsSet(_)) || matches!(op, Op::Call(call) if call.name == "nargin"))
}
