//! Names that lead nowhere, and variables that are read before they are assigned.

use base::{Db, SourceFile, near_spelling};
use hir::body::{BodyKind, Op, ValueId, body, source_map};
use hir::items::{FunctionId, functions_of};
use infer::Finding;
use rustc_hash::FxHashSet;
use smol_str::SmolStr;
use syntax::{TextRange, TextSize};

use super::{Code, Diagnostic, Fix, Severity};
use crate::budgets::MOST_SEARCHED_FUNCTIONS;

pub(super) struct Reporter<'db> {
    db: &'db dyn Db,
    file: SourceFile,
    functions: Vec<FunctionId>,
    /// One cause gives one diagnostic.
    reported: FxHashSet<(FunctionId, SmolStr)>,
}

impl<'db> Reporter<'db> {
    pub fn new(db: &'db dyn Db, file: SourceFile) -> Self {
        Self { db, file, functions: Vec::new(), reported: FxHashSet::default() }
    }

    /// The name that `value` reads or calls, and where it stands, unless it was reported already.
    fn first_use(&mut self, function: &FunctionId, value: ValueId) -> Option<(&'db str, TextRange)> {
        let body = body(self.db, function);
        let name = if let Op::Call(call) = body.op(value) { call.name.as_str() } else { body.name_of(value)? };
        let range = source_map(self.db, function).range(value);
        let range = TextRange::at(range.start(), TextSize::of(name).min(range.len()));
        self.reported.insert((function.with_lambda(0), name.into())).then_some((name, range))
    }

    pub fn unassigned(&mut self, function: &FunctionId, finding: &Finding) -> Option<Diagnostic> {
        if let Some(missing) = missing_input(self.db, function, finding.value) {
            return (!finding.guards.is_conditional)
                .then_some(missing)
                .filter(|_| self.first_use(function, finding.value).is_some());
        }
        let (name, range) = self.first_use(function, finding.value)?;
        let body = body(self.db, function);
        // `total = total(x)` may call a toolbox function, and a script may find the variable in the workspace.
        let may_be_function = matches!(body.op(finding.value), Op::Call(call) if !call.is_bare || is_assigned_to(body, finding.value, call.variable));
        let severity = match body.kind {
            _ if may_be_function => Severity::Hint,
            BodyKind::Script => Severity::Warning,
            _ => Severity::Error,
        };
        Some(Diagnostic::new(Code::UndefinedName, severity, range, format!("`{name}` is used before it is assigned")))
    }

    pub fn unknown(&mut self, function: &FunctionId, value: ValueId) -> Option<Diagnostic> {
        let db = self.db;
        let Op::Call(call) = body(db, function).op(value) else { return None };
        // A dotted name may be Java, .NET or a toolbox's package, and a native is checked when it is compiled.
        let (name, range) = self
            .first_use(function, value)
            .filter(|(name, _)| !name.contains('.') && !name.starts_with("__") && *name != "declareVar")?;
        if self.functions.is_empty() {
            self.functions = functions_of(db, self.file);
        }
        let owner = function.with_lambda(0);
        let variables =
            |function: &FunctionId| body(db, function).variables.iter().map(|variable| variable.name.as_str());
        let own = variables(function).chain(variables(&owner)).filter(|_| call.outputs > 0 || call.is_bare);
        let has_text_argument = call
            .arguments
            .iter()
            .any(|&argument| matches!(body(db, function).op(argument), Op::Chars(_) | Op::String(_)));
        let others = self.functions.iter().filter(|other| **other != owner);
        let near = near_spelling(name, own)
            .filter(|&near| call.is_bare || !has_text_argument && is_indexed(body(db, &owner), near))
            .or_else(|| near_spelling(name, others.clone().map(|other| other.name(db))));
        let is_script = body(db, &owner).kind == BodyKind::Script;
        let holder = others
            .clone()
            .take(MOST_SEARCHED_FUNCTIONS)
            .find(|other| call.is_bare && call.outputs > 0 && variables(other).any(|variable| variable == name));
        let diagnostic = |severity, message| Diagnostic::new(Code::UndefinedName, severity, range, message);
        Some(match (holder, near) {
            _ if function.lambda > 0 && variables(&owner).any(|variable| variable == name) => Diagnostic {
                hint: Some("an anonymous function takes its variables' values when it is made".to_owned()),
                ..diagnostic(Severity::Warning, format!("`{name}` is not assigned until after this function is made"))
            },
            (Some(holder), _) if !is_script => Diagnostic {
                hint: Some("each function has its own variables; pass it as an input".to_owned()),
                ..diagnostic(
                    Severity::Warning,
                    format!("`{name}` is not defined here: it is a variable of `{}`", holder.name(db)),
                )
            },
            (_, Some(near)) => Diagnostic {
                fixes: vec![Fix { title: format!("Change to `{near}`"), edits: vec![(range, near.to_owned())] }],
                ..diagnostic(Severity::Warning, format!("`{name}` is not defined; did you mean `{near}`?"))
            },
            _ => diagnostic(
                Severity::Hint,
                format!("`{name}` is not found: it may be in a toolbox, or in a folder that matile.toml does not list"),
            ),
        })
    }
}

fn is_assigned_to(body: &hir::body::Body, value: ValueId, target: Option<hir::body::VariableId>) -> bool {
    matches!(body.ops.get(value.index() + 1), Some(Op::Assign { variable, .. }) if Some(*variable) == target)
}

/// Whether `name(...)` is a slip for a variable that is used with subscripts elsewhere, and not a call that sets it.
fn is_indexed(body: &hir::body::Body, name: &str) -> bool {
    body.ops
        .iter()
        .any(|op| matches!(op, Op::Index { base, .. } | Op::Store { base, .. } if body.name_of(*base) == Some(name)))
}

/// The error for a read of an input that the call did not give, if `value` is one.
pub(super) fn missing_input(db: &dyn Db, function: &FunctionId, value: ValueId) -> Option<Diagnostic> {
    let body = body(db, function);
    let variable = body.variable_of(value)?;
    body.inputs.iter().find(|&&input| body.variable_of(input) == Some(variable))?;
    let message =
        format!("not enough inputs: `{}` is needed, but the call does not give it", body.variable(variable).name);
    Some(Diagnostic::new(Code::ArgumentCount, Severity::Error, source_map(db, function).range(value), message))
}
