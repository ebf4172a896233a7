//! Variables and inputs that nothing reads.
//!
//! Most are harmless: a name for a result that is not needed, or a field of a format that is read past. A warning is
//! kept for what suggests a slip: a name that is nearly an output's.

use base::{Db, near_spelling, parse};
use hir::body::{Body, Construct, Op, Selector, Storage, ValueId, body, source_map};
use hir::items::FunctionId;
use rustc_hash::FxHashSet;
use syntax::SyntaxKind;
use syntax::ast::{self, AstNode, Expr};

use super::{Code, Diagnostic, Fix, Severity};
use crate::budgets::FEWEST_NAMED_CONSTANTS;

/// `unused` holds the first state of each such variable.
pub(super) fn report(db: &dyn Db, function: &FunctionId, unused: &[ValueId], found: &mut Vec<Diagnostic>) {
    let (body, map) = (body(db, function), source_map(db, function));
    let names: FxHashSet<&str> = unused.iter().filter_map(|&state| body.name_of(state)).collect();
    let (tree, mut lists) = (parse(db, function.file).syntax(), FxHashSet::default());
    for &state in unused {
        let (name, range) = (body.name_of(state).unwrap_or_default(), map.range(state));
        if matches!(body.op(state), Op::Input(_)) {
            let message = format!("the input `{name}` is never used; `~` can stand for it");
            found.push(Diagnostic::new(Code::UnusedInput, Severity::Hint, range, message));
            continue;
        }
        let statement = tree.covering_element(range).ancestors().find_map(ast::AssignStmt::cast);
        let parts = statement.as_ref().map(ast::AssignStmt::parts);
        let targets = parts.as_ref().and_then(|it| it.target.clone()).map(Expr::into_targets).unwrap_or_default();
        if let ([first, _, ..], Some(parts)) = (&targets[..], parts) {
            if lists.insert(first.range()) && !is_row_of_constants(&targets, parts.value.as_ref()) {
                found.extend(unused_outputs(&targets, &names));
            }
            continue;
        }
        let meant = misspelt_output(body, name);
        let severity = if meant.is_some() { Severity::Warning } else { Severity::Info };
        found.push(Diagnostic {
            hint: meant.map(|meant| format!("did you mean `{meant}`?")),
            ..Diagnostic::new(Code::UnusedVariable, severity, range, format!("`{name}` is assigned but never used"))
        });
    }
}

/// One diagnostic for all the unused targets of `[a, b, c] = ...`.
fn unused_outputs(targets: &[Expr], names: &FxHashSet<&str>) -> Option<Diagnostic> {
    let unused = targets.iter().filter_map(|target| match target {
        Expr::Name(name) if names.contains(name.text()) => Some(name),
        _ => None,
    });
    let unused: Vec<&ast::NameRef> = unused.collect();
    let (first, last) = (unused.first()?, unused.last()?);
    let mut listed: Vec<String> = unused.iter().map(|name| format!("`{}`", name.text())).collect();
    listed.dedup();
    let subject = match listed.split_last()? {
        (only, []) => format!("{only} is"),
        (last, others) => format!("{} and {last} are", others.join(", ")),
    };
    // `~` needs a comma after it, where a name did with a blank.
    let ignored = |name: &&ast::NameRef| {
        let mut following =
            std::iter::successors(name.syntax().next_sibling_or_token(), |it| it.next_sibling_or_token());
        let is_set_off = following.find(|it| !it.kind().is_trivia()).is_none_or(|it| it.kind() == SyntaxKind::Comma);
        (name.range(), if is_set_off { "~" } else { "~," }.to_owned())
    };
    let (range, message) = (first.range().cover(last.range()), format!("{subject} assigned but never used"));
    Some(Diagnostic {
        fixes: vec![Fix { title: "Ignore with `~`".to_owned(), edits: unused.iter().map(ignored).collect() }],
        ..Diagnostic::new(Code::UnusedVariable, Severity::Info, range, message)
    })
}

/// `[ID, KIND, AREA] = columns;` names every constant, whichever of them the function needs.
fn is_row_of_constants(targets: &[Expr], value: Option<&Expr>) -> bool {
    let is_constant = |target: &Expr| match target {
        Expr::Name(name) => !name.text().contains(char::is_lowercase),
        other => matches!(other, Expr::Ignore(_)),
    };
    let is_literal = |node: syntax::SyntaxNode| node.descendants().all(|it| it.kind() != SyntaxKind::NameRef);
    let lists = value.into_iter().flat_map(|it| it.syntax().children().filter(|it| it.kind() == SyntaxKind::ArgList));
    targets.len() >= FEWEST_NAMED_CONSTANTS && targets.iter().all(is_constant) && lists.into_iter().all(is_literal)
}

/// An output that is never assigned, and is spelt nearly as `name` is.
fn misspelt_output<'a>(body: &'a Body, name: &str) -> Option<&'a str> {
    let is_assigned = |output| {
        body.ops.iter().any(|op| matches!(*op, Op::Assign { variable, .. } | Op::Input(variable) if variable == output))
    };
    let outputs = body.outputs.iter().map(|&output| (output, body.variable(output).name.as_str()));
    let mut near = outputs.filter(|(_, output)| near_spelling(name, [*output]).is_some());
    near.find(|&(output, _)| !is_assigned(output)).map(|(_, output)| output)
}

/// The names in the commands that a regular expression may hold, as in `${upper(name)}` and `(?@count = count + 1)`.
fn names_in_patterns(body: &Body) -> FxHashSet<&str> {
    let commands = body.ops.iter().filter_map(|op| match op {
        Op::Chars(text) | Op::String(text) => ["${", "?@"].iter().find_map(|mark| Some(text.split_once(mark)?.1)),
        _ => None,
    });
    commands.flat_map(|command| command.split(|it: char| !it.is_alphanumeric() && it != '_')).collect()
}

/// The first state of each variable that nothing reads.
pub(super) fn first_states(body: &Body, is_method: bool) -> Vec<ValueId> {
    let in_patterns = names_in_patterns(body);
    let mut is_settled: Vec<bool> = body
        .variables
        .iter()
        .map(|variable| {
            variable.storage != Storage::Local
                || variable.name == "~"
                || body.tested_names.contains(&variable.name)
                || in_patterns.contains(&*variable.name)
        })
        .collect();
    body.outputs.iter().for_each(|output| is_settled[output.index()] = true);
    for op in &body.ops {
        let variable = match *op {
            Op::Read(variable, _) => Some(variable),
            // Showing a value uses it. A store may be to a handle, and some objects act by merely existing.
            Op::Assign { variable, value, shown } => {
                let has_purpose = match body.op(value) {
                    Op::Element
                    | Op::Validated(..)
                    | Op::Opaque(Construct::Exception | Construct::Options | Construct::OutputList, _) => true,
                    Op::Store { path, .. } => path.iter().any(|step| !matches!(step, Selector::Brace(_))),
                    Op::Call(call) => call.name == "onCleanup",
                    _ => false,
                };
                (shown || has_purpose).then_some(variable)
            }
            _ => None,
        };
        variable.into_iter().for_each(|variable| is_settled[variable.index()] = true);
    }
    let first_states = body.values().filter(|&(value, op)| match op {
        Op::Input(_) => !(is_method && body.inputs.first() == Some(&value)) && body.name_of(value) != Some("varargin"),
        other => matches!(other, Op::Assign { .. }),
    });
    first_states
        .map(|(value, _)| value)
        .filter(|&value| {
            body.variable_of(value).is_some_and(|variable| !std::mem::replace(&mut is_settled[variable.index()], true))
        })
        .collect()
}
