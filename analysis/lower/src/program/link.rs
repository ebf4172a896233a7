//! Supplies the built-ins that hand-written PCODE calls.

use base::Database;
use hir::items::FunctionId;
use pcode::{Op, Program, Signature};

use super::entry::{Entry, of_kind, with_kinds};
use super::naming;
use crate::evaluator::Lowerer;
use crate::evaluator::calls::Invocation;
use crate::options::Options;
use crate::value::Callee;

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
        let call = Invocation::new(
            Callee::User(function),
            signature.arguments.iter().copied().map(of_kind).collect(),
            signature.results.len(),
        );
        let Ok(lowered) = with_kinds(&mut lowerer, call, &signature.results) else { continue };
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
