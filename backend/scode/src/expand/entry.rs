//! The function that a run starts in: it gives the entry its sample arguments, and has its results printed.
//!
//! The samples are computed here, on the interpreter, and become tables, so that building them costs no cycles and
//! the optimiser cannot see their values. On the host, where tables would bloat the C, the program builds them itself.

use pcode::Signature;

use super::array::{Array, Source, Storage, Value};
use super::{ExpandError, Expander, Expanding, Shared, source_name, word_type};
use crate::interpret::call_for_data;
use crate::model::*;

pub(super) fn main(shared: &mut Shared) -> Expanding<FunctionId> {
    let source = shared.source;
    let for_host = shared.program.for_host;
    let samples = if for_host { Vec::new() } else { samples(shared)? };
    let mut expander = Expander::new(shared, &source.entry);
    let instances = source.functions.get(&source.entry).map_or(&[][..], |function| &function.instances);
    let kinds = builder(source).map_or(Vec::new(), |(_, instance)| instance.signature.results.clone());
    let call = Signature { arguments: kinds, results: Vec::new() };
    let exact = instances.iter().find(|instance| instance.signature.arguments == call.arguments);
    if call.arguments.is_empty() && exact.is_none() && !instances.is_empty() {
        return expander.refuse(format!("`{}` takes arguments; give them with `--args`", source.entry));
    }
    let call = exact.map_or(call, |instance| instance.signature.clone());
    let results = expander.instance(&source.entry, &call)?.1.signature.results.clone();
    let arguments = match builder(source).filter(|_| for_host) {
        Some((code, instance)) => {
            let built = expander.call_instance(code, instance, Vec::new())?;
            expander.out.service(Service::Seed, Some(0.into()));
            built
        }
        None => {
            let code = expander.instance(&source.entry, &call)?.0;
            let names = code.parameters().iter().map(|var| source_name(&code.names[var.index()]));
            samples.into_iter().zip(names).map(|(sample, name)| expander.sample(sample, name)).collect()
        }
    };
    expander.check_least(&call, &arguments)?;
    let values = expander.call_in_place(&source.entry, &call, arguments)?;
    let printer = pcode::Program::results_name(&source.entry);
    if source.functions.contains_key(&printer) {
        expander.out.origin = Origin::default();
        expander.out.service(Service::StopCount, None);
        expander.call_in_place(&printer, &Signature { arguments: results, results: Vec::new() }, values)?;
    }
    if for_host {
        expander.free_dead();
    }
    let function = expander.out.finish();
    Ok(shared.program.add_function(function))
}

struct Sample {
    kind: pcode::Kind,
    sizes: Vec<i64>,
    elements: Vec<Operand>,
}

fn builder(source: &pcode::Program) -> Option<(&pcode::Code, &pcode::Instance)> {
    let function = source.functions.get(&pcode::Program::arguments_name(&source.entry))?;
    Some((&function.code, function.instances.first()?))
}

fn samples(outer: &Shared) -> Expanding<Vec<Sample>> {
    let Some((code, instance)) = builder(outer.source) else { return Ok(Vec::new()) };
    let mut shared = Shared::new(outer.source, outer.program.precision, false);
    let callee = Expander::new(&mut shared, "").callee(code, instance);
    shared.define_callees()?;
    let mut program = shared.program;
    crate::optimise::merge_objects(&mut program);
    let failure = |fault: crate::Fault| ExpandError { origin: fault.origin, message: fault.message };
    let (returned, memory) = call_for_data(&program, callee.id).map_err(failure)?;
    let mut returned = returned.into_iter();
    let sample = |&kind: &pcode::Kind| {
        let first = returned.next().unwrap_or(runtime::Value::Int(0));
        let rank = if kind.dimension == 1 { 0 } else { kind.dimension };
        let sizes: Vec<i64> = returned.by_ref().take(rank).map(runtime::Value::as_int).collect();
        let elements = if rank == 0 {
            vec![first]
        } else {
            memory.first_words(first.as_int(), sizes.iter().product::<i64>() as usize)
        };
        Sample { kind, sizes, elements: elements.into_iter().map(Operand::from).collect() }
    };
    Ok(instance.signature.results.iter().map(sample).collect())
}

impl Expander<'_, '_> {
    /// Checks each integer argument against the least value of its type, which also tells the optimiser of it.
    fn check_least(&mut self, call: &Signature, arguments: &[Value]) -> Expanding<()> {
        let source = self.shared.source;
        let (code, instance) = self.instance(&source.entry, call)?;
        let Some(pcode::Item::Inst(first @ pcode::Inst { op: pcode::Op::GetArguments, .. })) = code.body.first() else {
            return Ok(());
        };
        for (parameter, argument) in first.defs.iter().zip(arguments) {
            if let (Some((least @ 1.0.., _)), &Value::Scalar(value)) =
                (instance.types[parameter.index()].bounds(), argument)
                && self.is_integer(value)
            {
                self.check(
                    Compare::LessEqual,
                    least as i64,
                    value,
                    "the code is for an argument of at least {0}, not {1}",
                );
                self.naturals.insert(value);
            }
        }
        Ok(())
    }

    fn sample(&mut self, Sample { kind, sizes, elements }: Sample, name: &str) -> Value {
        let (object, words, ty) = (self.shared.program.add_object(name), elements.len(), word_type(kind.held));
        let table = self.shared.program.add_table(Table { object, words, values: elements, constant: false });
        let pointer = Operand::Table(table);
        if sizes.is_empty() {
            return Value::Scalar(self.out.load(ty, Address::element(object, pointer, 0)));
        }
        let storage = Storage { object, pointer, capacity: Operand::Int(words as i64) };
        Value::Array(Array::new(ty, sizes.into_iter().map(Operand::Int).collect(), Source::Stored(storage)))
    }
}
