//! The functions at the root of a program: the entry, the one that builds its sample arguments, and the one that prints
//! its results.

use base::{Database, parse};
use facts::{Class, Dim, Range, Shape};
use hir::body::{self, body};
use hir::items::{FunctionId, Owner};
use infer::{compile_context, sample_inputs};
use pcode::{Kind, Op, Program, Signature, Use};
use syntax::ast;

use super::calls::{Callee, Invocation};
use super::flow::bundle;
use super::value::{Held, Number, Part, Value};
use super::{Lowerer, Lowering, Options, Stop, naming};

pub(super) struct Entry {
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
fn of_kind(kind: Kind) -> Value {
    let range = if kind.held == pcode::Held::Int { Range { whole: true, ..Range::FINITE } } else { Range::ANY };
    let shape = Shape::new(vec![Dim::ANY; if kind.dimension == 1 { 0 } else { kind.dimension }]);
    Number::new(Class::Double, shape, Part { at: Use::Undefined, held: kind.held.into(), range }).into()
}

impl Lowerer<'_> {
    pub(super) fn program(&mut self, function: &FunctionId) -> Lowering<Entry> {
        let (own, name) = (body(self.db, function), self.entry_name(function));
        let mut entry = Entry { name: name.clone(), functions: Vec::new() };
        let samples = self.options.arguments.as_deref().or(own.samples.as_deref());
        let mut call = self.root(Callee::User(function.clone()), Vec::new(), own.signature.outputs);
        let instances = self.type_instances(function)?;
        match samples {
            Some(text) => {
                call.arguments = self.samples(function, text, &mut entry)?;
                call.context =
                    sample_inputs(self.db, function, text).map(|inputs| compile_context(self.db, function, inputs));
            }
            None if !instances.is_empty() && own.signature.inputs > 0 => {
                for (arguments, results) in instances {
                    let lowered = self.with_kinds(
                        Invocation { arguments: arguments.into_iter().map(of_kind).collect(), ..call.clone() },
                        &results,
                    )?;
                    entry.functions.push((name.clone(), lowered));
                }
                return Ok(entry);
            }
            None if own.signature.inputs > 0 && !has_optional_inputs(own) => return self.ask_for_samples(function),
            None => call.context = Some(compile_context(self.db, function, Vec::new())),
        }
        let keep = |_: &Number, part: &Part| (part.held, part.range);
        let (lowered, results) =
            self.function(&(call, Value::record(Vec::new())), &|_, results| as_results(results, &keep))?;
        entry.functions.push((name.clone(), lowered));
        let outputs = results.as_ref().map(outputs_of).unwrap_or_default();
        if let (Some(printer), false) = (library::find_any("print_results"), outputs.is_empty()) {
            let names: Vec<Value> =
                own.outputs.iter().map(|&output| self.text(&own.variable(output).name).into()).collect();
            let arguments = names.into_iter().zip(outputs).flat_map(|(name, output)| [name, output]).collect();
            let call = self.root(Callee::Library(printer, 0), arguments, 0);
            let (lowered, _) = self.function(&(call, Value::record(Vec::new())), &|_, results| results.template())?;
            entry.functions.push((Program::results_name(&name), lowered));
        }
        Ok(entry)
    }

    pub(super) fn entry_name(&self, function: &FunctionId) -> String {
        let stem = function.file.stem(self.db);
        if stem.is_empty() || !self.is_main(function) { function.name(self.db) } else { stem }.to_owned()
    }

    pub(super) fn ask_for_samples<T>(&self, function: &FunctionId) -> Lowering<T> {
        let own = body(self.db, function);
        let names: Vec<&str> = own.inputs.iter().filter_map(|&input| own.name_of(input)).collect();
        self.refuse(
            format!("the classes and sizes of the inputs of `{}` are not known", self.entry_name(function)),
            &format!("give a sample of each ({}) in a line `%#matile args ...` or with `--args`", names.join(", ")),
        )
    }

    fn is_main(&self, function: &FunctionId) -> bool {
        hir::items::main_function(self.db, function.file).as_ref() == Some(function)
    }

    pub(super) fn root(&self, callee: Callee, arguments: Vec<Value>, wanted: usize) -> Invocation {
        Invocation { callee, captures: Vec::new(), arguments, wanted, context: None }
    }

    /// The templates of the sample arguments, which keep only their classes and sizes.
    pub(super) fn samples(&mut self, function: &FunctionId, text: &str, entry: &mut Entry) -> Lowering<Vec<Value>> {
        let builder = FunctionId { file: function.file, owner: Owner::Samples(text.into()), lambda: 0 };
        let (own, count) = (body(self.db, function), body(self.db, &builder).signature.outputs);
        if let Some(error) = syntax::parse_expressions(text).1.first() {
            return self.refuse(
                format!("the sample arguments `{text}` do not parse: {}", error.message),
                "separate MATLAB expressions with commas",
            );
        } else if count > own.signature.inputs && !own.has_varargin() {
            return self.refuse(
                format!("{count} sample arguments are given, but the function takes {}", own.signature.inputs),
                "give one for each input",
            );
        }
        let any = |this: &Self, number: &Number| match Range::of_classes(number.classes()) {
            limits if limits.whole && (this.fits_word(limits) || !this.options.is_double) => (Held::Int, limits),
            limits => (Held::Float, limits),
        };
        let mut call = self.root(Callee::User(builder.clone()), Vec::new(), count);
        call.context = Some(infer::Context::generic(builder));
        let (lowered, results) = self.function(&(call, Value::record(Vec::new())), &|this, results| {
            as_results(results, &|number, _| any(this, number))
        })?;
        entry.functions.push((Program::arguments_name(&entry.name), lowered));
        results.as_ref().map(outputs_of).ok_or(Stop::Left)
    }

    /// The kinds of the inputs and outputs in each type instance of an `.mpp` file.
    fn type_instances(&self, function: &FunctionId) -> Lowering<Vec<(Vec<Kind>, Vec<Kind>)>> {
        let own = body(self.db, function);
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
                kind.map_or_else(|| self.refuse(format!("a type instance does not fix the type of `{name}`"), hint), Ok)
            };
            let inputs =
                own.inputs.iter().filter_map(|&input| own.name_of(input)).map(kind).collect::<Lowering<_>>()?;
            Ok((inputs, own.outputs.iter().map(|&output| kind(&own.variable(output).name)).collect::<Lowering<_>>()?))
        };
        let is_wanted = self.is_main(function) && self.options.arguments.is_none() && own.samples.is_none();
        parse(self.db, function.file).file().type_instances().filter(|_| is_wanted).map(instance).collect()
    }

    /// A function whose results are held as the given kinds.
    fn with_kinds(&mut self, call: Invocation, results: &[Kind]) -> Lowering<pcode::Function> {
        let template = bundle(results.iter().copied().map(of_kind).collect(), &Value::record(Vec::new()));
        Ok(self.function(&(call, Value::record(Vec::new())), &|_, _| template.clone())?.0)
    }
}

pub(super) fn has_optional_inputs(body: &body::Body) -> bool {
    body.ops
        .iter()
        .any(|op| matches!(op, body::Op::IsSet(_)) || matches!(op, body::Op::Call(call) if call.name == "nargin"))
}

/// Adds to hand-written PCODE the built-ins that it calls, each under the name that `Program::linked_name` gives.
/// A call that the library cannot serve is left for the back end to report at its line.
pub fn link(program: &mut Program, options: &Options) {
    let mut wanted: Vec<(String, Signature)> = Vec::new();
    for (function, instance) in program
        .functions
        .values()
        .flat_map(|function| function.instances.iter().map(move |instance| (function, instance)))
    {
        pcode::walk(&function.code.body, &mut |inst| {
            let signature = Signature::of_call(inst, &instance.types);
            let name = if let Op::Call(name) = &inst.op {
                Some(name.as_str())
            } else {
                inst.op.matrix_function(&signature.arguments)
            };
            wanted.extend(
                name.filter(|name| !program.functions.contains_key(*name)).map(|name| (name.to_owned(), signature)),
            );
        });
    }
    wanted.sort();
    wanted.dedup();
    let db = Database::default();
    for (name, signature) in wanted.into_iter().filter(|(name, _)| syntax::is_identifier(name)) {
        let list = |letter: char, count: usize| {
            (0..count).map(|position| format!("{letter}{position}")).collect::<Vec<_>>().join(", ")
        };
        let (inputs, outputs) = (list('x', signature.arguments.len()), list('y', signature.results.len()));
        let assigned = if outputs.is_empty() { String::new() } else { format!("[{outputs}] = ") };
        let linked = Program::linked_name(&name, &signature);
        let file = db.add_project(&[(
            &format!("{linked}.m"),
            &format!("function {assigned}linked({inputs})\n{assigned}{name}({inputs});\n"),
        )])[0];
        let function = FunctionId::named(file, hir::items::FunctionKey::new("linked", hir::items::Parent::File));
        let mut lowerer = Lowerer::new(&db, &function, options);
        let call = lowerer.root(
            Callee::User(function),
            signature.arguments.iter().copied().map(of_kind).collect(),
            signature.results.len(),
        );
        let Ok(lowered) = lowerer.with_kinds(call, &signature.results) else { continue };
        let mut finished = lowerer.specialisations.finished;
        finished.iter_mut().flatten().for_each(|(name, _)| *name = format!("{linked}.{name}"));
        for (name, mut function) in
            naming::program(finished, Entry { name: linked.clone(), functions: vec![(linked, lowered)] }).functions
        {
            function.code.renumber_origins(&mut |origin| *origin = pcode::Origin(0));
            program.functions.insert(name, function);
        }
    }
}
