//! The built-ins that we know by name: their call forms, what they always return, and a line of help.
//!
//! One that compiles declares them in its own file. Each of the rest has a line in the folder `catalogue`.
//! Completion, signature help and inference share them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::Declaration;

macro_rules! tables {
    ($($topic:literal)*) => { [$(($topic, include_str!(concat!("../catalogue/", $topic, ".tsv")))),*] };
}

const TABLES: [(&str, &str); 10] =
    tables!("arrays" "maths" "linear_algebra" "signal" "text" "containers" "language" "system" "graphics" "octave");

static BUILTINS: LazyLock<FxHashMap<&'static str, Builtin>> = LazyLock::new(|| {
    let lines = TABLES.iter().flat_map(|(topic, table)| table.lines().map(move |line| (*topic, line)));
    let listed = lines.filter_map(|(topic, line)| Builtin::listed(topic, line));
    listed.chain(crate::all().filter_map(Builtin::of_file)).map(|builtin| (builtin.name, builtin)).collect()
});

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Builtin {
    pub name: &'static str,
    /// The name of one of the tables, such as `graphics`.
    pub topic: &'static str,
    pub help: &'static str,
    pub arity: Arity,
    forms: &'static str,
    declarations: Vec<Declaration>,
}

/// The bounds over all of a built-in's forms; `usize::MAX` where a list is open.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Arity {
    pub least_inputs: usize,
    pub most_inputs: usize,
    pub most_outputs: usize,
}

/// One way to call a built-in, such as `[M, I] = max(A, [], dim, ...)`.
pub struct Form {
    pub text: &'static str,
    pub inputs: Vec<&'static str>,
    pub outputs: Vec<&'static str>,
}

pub fn find(name: &str) -> Option<&'static Builtin> {
    BUILTINS.get(name)
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    BUILTINS.values()
}

impl Builtin {
    fn listed(topic: &'static str, line: &'static str) -> Option<Self> {
        let mut columns = line.split('\t');
        let name = columns.next().filter(|name| !name.starts_with('#'))?;
        let required = ["forms", "returns", "help"].into_iter().zip(columns.by_ref().take(3)).collect();
        Self::new(name, topic, [required, Vec::from_iter(columns.filter_map(crate::declaration))].concat())
    }

    fn of_file(function: crate::Function) -> Option<Self> {
        Self::new(function.name(), function.topic(), crate::declarations(function.text()).collect())
    }

    fn new(name: &'static str, topic: &'static str, declarations: Vec<Declaration>) -> Option<Self> {
        let declared = |key| rest_of(&declarations, key);
        let (forms, help, topic) = (declared("forms")?, declared("help")?, declared("topic").unwrap_or(topic));
        let most = |list: &[&str]| if list.last() == Some(&"...") { usize::MAX } else { list.len() };
        let mut arity = Arity { least_inputs: usize::MAX, most_inputs: 0, most_outputs: 0 };
        for form in forms.split(" | ").map(Form::read) {
            arity.least_inputs = arity.least_inputs.min(form.inputs.iter().filter(|input| **input != "...").count());
            arity.most_inputs = arity.most_inputs.max(most(&form.inputs));
            arity.most_outputs = arity.most_outputs.max(most(&form.outputs));
        }
        Some(Self { name, topic, help, arity, forms, declarations })
    }

    /// The rest of its declaration `%#key ...`.
    pub fn declared(&self, key: &str) -> Option<&'static str> {
        rest_of(&self.declarations, key)
    }

    /// The call forms, the commonest first.
    pub fn forms(&self) -> impl Iterator<Item = Form> {
        self.forms.split(" | ").map(Form::read)
    }
}

fn rest_of(declarations: &[Declaration], key: &str) -> Option<&'static str> {
    declarations.iter().find(|(known, _)| *known == key).map(|(_, rest)| *rest)
}

impl Form {
    fn read(text: &'static str) -> Self {
        let list = |names: &'static str| names.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        let (head, inputs) = text.split_once('(').unwrap_or((text, ""));
        let outputs = head.split_once('=').map_or("", |(outputs, _)| outputs.trim().trim_matches(['[', ']']));
        Self { text, inputs: list(inputs.strip_suffix(')').unwrap_or(inputs)), outputs: list(outputs) }
    }
}
