//! Code that runs, but is probably not what was meant.

use base::{Db, SourceFile, parse};
use hir::body::{Block, Body, BodyKind, Exit, Node, Op, ValueId, VariableId, body, source_map};
use hir::items::{FileKind, FunctionId, Owner, main_function, outline};
use infer::{Inference, Problem};
use syntax::ast::AstNode;
use syntax::{SyntaxKind, TextRange};

use super::faults::Evidence;
use super::{Code, Diagnostic, Severity, unused};

/// Built-ins that read the workspace by name.
pub(super) const INSPECTORS: &[&str] = &["save", "who", "whos", "inputname", "display", "openvar"];

/// What a body's own text suggests. Inference has the last word on each.
#[derive(Debug, Default, PartialEq)]
struct Candidates {
    /// The first assignment of each variable that nothing reads.
    unused: Vec<ValueId>,
    /// Reads that follow a branch in which the variable was not assigned, with no further condition on them.
    unset_reads: Vec<ValueId>,
    /// Outputs that some `return` leaves unset, and whether nothing ever assigns them.
    unset_outputs: Vec<(VariableId, bool)>,
    has_unreachable_code: bool,
}

pub(super) fn report(db: &dyn Db, file: SourceFile, evidence: &Evidence<'_>, found: &mut Vec<Diagnostic>) {
    found.extend(misnamed(db, file));
    for (&function, contexts) in evidence.by_function.iter().filter(|(function, _)| function.lambda == 0) {
        let candidates = candidates(db, file, function.owner.clone());
        if *candidates != Candidates::default() {
            let inferences: Vec<&Inference> = contexts.iter().map(|&(_, inference)| inference).collect();
            report_function(db, function, candidates, &inferences, found);
        }
    }
}

fn report_function(
    db: &dyn Db,
    function: &FunctionId,
    candidates: &Candidates,
    inferences: &[&Inference],
    found: &mut Vec<Diagnostic>,
) {
    let (body, map) = (body(db, function), source_map(db, function));
    found.extend(map.unreachable().map(|range| unreachable(db, function.file, range)));
    if inferences.iter().any(|inference| inference.is_exposed) {
        return;
    }
    let is_confirmed = |value: ValueId, problem: Problem| {
        inferences
            .iter()
            .flat_map(|inference| &inference.findings)
            .any(|finding| finding.value == value && finding.problem == problem)
    };
    unused::report(db, function, &candidates.unused, found);
    let mut add = |code, severity, range, message| found.push(Diagnostic::new(code, severity, range, message));
    let mut reads: Vec<ValueId> =
        candidates.unset_reads.iter().copied().filter(|&read| is_confirmed(read, Problem::MaybeUnassigned)).collect();
    reads.sort_by_key(|&read| body.variable_of(read));
    reads.dedup_by_key(|read| body.variable_of(*read));
    for read in reads {
        let message = format!(
            "`{}` may be unset here: a branch above does not assign it",
            body.name_of(read).unwrap_or_default()
        );
        add(Code::MaybeUnset, Severity::Info, map.range(read), message);
    }
    for &(output, is_never_set) in candidates
        .unset_outputs
        .iter()
        .filter(|(output, _)| is_confirmed(ValueId::UNSET, Problem::UnsetOutput(*output)))
    {
        let name = &body.variable(output).name;
        let declared = function.syntax(db).and_then(|header| {
            syntax::ast::HasSignature::outputs(&header).into_iter().find(|declared| declared.text() == name.as_str())
        });
        let Some(range) = declared.map(|declared| declared.range()) else { continue };
        // Code that is switched off may be what sets it.
        match is_never_set && !body.has_unreachable_code {
            true => add(Code::UnsetOutput, Severity::Warning, range, format!("the output `{name}` is never assigned")),
            false => add(
                Code::UnsetOutput,
                Severity::Info,
                range,
                format!("the output `{name}` is not assigned on every path"),
            ),
        }
    }
}

fn unreachable(db: &dyn Db, file: SourceFile, range: TextRange) -> Diagnostic {
    use SyntaxKind::{Block, File, Function, JumpStmt};
    let covering = parse(db, file).syntax().covering_element(range);
    let is_lone_jump = covering.ancestors().any(|node| node.kind() == JumpStmt);
    // A `return` that nothing guards is the usual way to switch off the rest of a file.
    let is_within_block = |node: &syntax::SyntaxNode| node.kind() == Block || node.kind() == File;
    let block = covering.ancestors().find(is_within_block);
    let is_switched_off = block.and_then(|block| block.parent()).is_none_or(|owner| owner.kind() == Function);
    let severity = if is_lone_jump || is_switched_off { Severity::Info } else { Severity::Warning };
    Diagnostic::new(Code::UnreachableCode, severity, range, "this code never runs".to_owned())
}

fn misnamed(db: &dyn Db, file: SourceFile) -> Option<Diagnostic> {
    let stem = Some(file.stem(db)).filter(|stem| file.path(db).extension().is_some() && syntax::is_identifier(stem))?;
    let (noun, name, range) = match outline(db, file).kind {
        FileKind::Script => return None,
        FileKind::Function => {
            let main = main_function(db, file)?;
            ("function", main.name(db).to_owned(), main.place(db)?.name_range)
        }
        FileKind::Class => {
            parse(db, file).file().class()?.name().map(|name| ("class", name.text().into_owned(), name.range()))?
        }
    };
    let message = format!("this {noun} is named `{name}`, but MATLAB knows it by its file's name, `{stem}`");
    let fix = super::Fix { title: format!("Name it `{stem}`"), edits: vec![(range, stem.to_owned())] };
    // MATLAB runs such a function all the same, and refuses such a class.
    let severity = if outline(db, file).kind == FileKind::Class { Severity::Warning } else { Severity::Info };
    (name != stem)
        .then(|| Diagnostic { fixes: vec![fix], ..Diagnostic::new(Code::FunctionName, severity, range, message) })
}

#[salsa::tracked]
fn candidates(db: &dyn Db, file: SourceFile, owner: Owner) -> Candidates {
    let function = FunctionId { file, owner, lambda: 0 };
    let body = body(db, &function);
    let calls =
        |names: &[&str]| body.ops.iter().any(|op| matches!(op, Op::Call(call) if names.contains(&call.name.as_str())));
    let mut walk = Walk { body, is_unset: vec![false; body.ops.len()], found: Candidates::default() };
    walk.is_unset[0] = true;
    if body.kind == BodyKind::Function && !body.in_nest {
        walk.block(&body.block, ValueId::UNSET);
        if !calls(INSPECTORS) && !body.block.nodes.is_empty() {
            walk.found.unused = unused::first_states(body, function.is_in_class());
        }
    }
    // An output may be set only when it is asked for.
    if calls(&["nargout", "isargout"]) || body.block.nodes.is_empty() {
        walk.found.unset_outputs.clear();
    }
    Candidates { has_unreachable_code: body.has_unreachable_code, ..walk.found }
}

/// Follows "unset" through branches. A loop is taken to run, as its author means it to.
struct Walk<'a> {
    body: &'a Body,
    is_unset: Vec<bool>,
    found: Candidates,
}

impl Walk<'_> {
    /// `guard` is the innermost condition around the block.
    fn block(&mut self, block: &Block, guard: ValueId) {
        for node in &block.nodes {
            base::with_stack(|| self.node(node, guard));
        }
        let Exit::Return(values) = &block.exit else { return };
        for (&output, _) in self
            .body
            .outputs
            .iter()
            .zip(values)
            .take(self.body.signature.outputs)
            .filter(|(_, value)| self.is_unset[value.index()])
        {
            let is_never_set =
                !self.body.ops.iter().any(|op| matches!(op, Op::Assign { variable, .. } if *variable == output));
            if !self.found.unset_outputs.contains(&(output, is_never_set)) {
                self.found.unset_outputs.push((output, is_never_set));
            }
        }
    }

    fn node(&mut self, node: &Node, guard: ValueId) {
        match node {
            &Node::Value(value) => {
                if matches!(*self.body.op(value), Op::Read(_, state) if self.is_unset[state.index()] && guard < state) {
                    self.found.unset_reads.push(value);
                }
            }
            Node::If(branch) => {
                for arm in [&branch.then, &branch.otherwise] {
                    self.block(arm, branch.condition);
                    if let Exit::Next(states) = &arm.exit {
                        for (merge, state) in branch.merges.iter().zip(states) {
                            self.is_unset[merge.index()] |= self.is_unset[state.index()];
                        }
                    }
                }
            }
            Node::Loop(repeated) => self.block(&repeated.body, guard),
            Node::Try(guarded) => {
                [&guarded.body, &guarded.handler].into_iter().for_each(|part| self.block(part, guarded.id))
            }
            Node::ShortCircuit(_) => {}
        }
    }
}
