//! Gives each function that the entry reaches its name. Specialisations with the same code share one PCODE, with a TDF
//! for each signature; the rest are numbered, as in `mod.2`.

use pcode::{Op, Program};

use super::entry::Entry;
use crate::code::finish::rewrite;

pub(super) fn program(finished: Vec<Option<(String, pcode::Function)>>, entry: Entry) -> Program {
    let program = Program { entry: entry.name.clone(), ..Program::default() };
    let mut namer = Namer { names: vec![None; finished.len()], finished, program, taken: Vec::new() };
    namer.taken.extend(entry.functions.iter().map(|(name, _)| name.to_lowercase()));
    for (name, mut function) in entry.functions {
        namer.name_callees(&mut function);
        if !namer.share(&name, &mut function) {
            let name = if namer.program.functions.contains_key(&name) { namer.new_name(&name) } else { name };
            namer.add(name, function);
        }
    }
    namer.program
}

struct Namer {
    finished: Vec<Option<(String, pcode::Function)>>,
    names: Vec<Option<String>>,
    program: Program,
    /// In lower case, as some file systems do not tell the cases apart.
    taken: Vec<String>,
}

impl Namer {
    fn name_callees(&mut self, function: &mut pcode::Function) {
        let mut rename = |inst: &mut pcode::Inst| {
            if let Op::Call(label) | Op::Map(label) = &mut inst.op
                && let Ok(number) = label.parse()
            {
                *label = base::with_stack(|| self.name_of(number));
            }
            true
        };
        rewrite(&mut function.code.body, &mut rename, &mut |_| {});
    }

    fn name_of(&mut self, number: usize) -> String {
        let Some((wanted, mut function)) = self.finished[number].take() else {
            return self.names[number].clone().unwrap_or_default();
        };
        let mut has_calls = false;
        pcode::walk(&function.code.body, &mut |inst| has_calls |= matches!(inst.op, Op::Call(_)));
        // A function that calls others may be reached again from them, and needs its name first.
        self.names[number] = has_calls.then(|| self.new_name(&wanted));
        self.name_callees(&mut function);
        let is_namesake =
            |name: &&String| name.strip_prefix(&wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let namesakes: Vec<String> =
            self.program.functions.keys().filter(is_namesake).filter(|_| !has_calls).cloned().collect();
        let name = namesakes.into_iter().find(|name| self.share(name, &mut function)).unwrap_or_else(|| {
            let name = self.names[number].clone().unwrap_or_else(|| self.new_name(&wanted));
            self.add(name.clone(), function);
            name
        });
        self.names[number].insert(name).clone()
    }

    /// Adds the function's TDF to the one of that name, if their code is the same and their TDFs do not clash.
    fn share(&mut self, name: &str, function: &mut pcode::Function) -> bool {
        let Some(known) = self.program.functions.get_mut(name) else { return false };
        let own = &function.instances[0];
        let twin = known.instances.iter().find(|instance| instance.signature.arguments == own.signature.arguments);
        let fits = (&known.code.body, &known.code.names) == (&function.code.body, &function.code.names)
            && twin.is_none_or(|twin| twin == own);
        if fits && twin.is_none() {
            known.instances.append(&mut function.instances);
        }
        fits
    }

    fn new_name(&mut self, wanted: &str) -> String {
        let mut candidates = std::iter::once(wanted.to_owned()).chain((2..).map(|number| format!("{wanted}.{number}")));
        let name = candidates.find(|name| !self.taken.contains(&name.to_lowercase())).unwrap_or_default();
        self.taken.push(name.to_lowercase());
        name
    }

    fn add(&mut self, name: String, mut function: pcode::Function) {
        function.code.name.clone_from(&name);
        self.program.functions.insert(name, function);
    }
}
