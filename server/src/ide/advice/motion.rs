//! What a `for` reads and assigns, by its text, for the changes that move code out of it.

use base::Db;
use hir::body::body;
use hir::items::{FunctionId, function_at};
use hir::resolve::{Resolution, resolve};
use syntax::ast::{self, AstNode, Expr, Stmt};
use syntax::{SyntaxKind, SyntaxNode, TextRange, TextSize};

use super::hot_loops::HotLoop;

/// A loop over `first:last` that stands on lines of its own, runs to its end, and changes neither its variable nor its range.
pub struct PlainLoop<'a> {
    pub db: &'a dyn Db,
    pub hot: &'a HotLoop<'a>,
    pub text: &'a str,
    pub indent: &'a str,
    pub line_break: &'a str,
    pub lines: TextRange,
    pub statements: Vec<Stmt>,
    pub counter: String,
    pub range: &'a str,
    /// The number of the iteration, counted from 1, as an expression.
    pub iteration: String,
    /// Each target that the loop assigns, under its variable's name.
    pub assigned: Vec<(String, SyntaxNode)>,
    function: FunctionId,
}

impl<'a> PlainLoop<'a> {
    pub fn of(db: &'a dyn Db, hot: &'a HotLoop<'a>) -> Option<PlainLoop<'a>> {
        let (repeated, (indent, line_break), text) = (hot.as_for()?, hot.margin(db)?, hot.file.text(db));
        let (counter, range, block) =
            (repeated.variable()?.text().to_string(), repeated.iterable()?, repeated.block()?);
        let Expr::Range(bounds) = range.clone().without_parens() else { return None };
        let [first, _] = &Vec::from_iter(bounds.parts())[..] else { return None };
        let iteration = match text[first.syntax().text_range()].parse::<u32>().ok()? {
            0 => format!("{counter} + 1"),
            1 => counter.clone(),
            first => format!("{counter} - {}", first - 1),
        };
        let function = function_at(db, hot.file, hot.range().start())?;
        let own = body(db, &function);
        let is_local = own.variables.iter().all(|variable| variable.storage == hir::body::Storage::Local);
        let runs_script = names_in(&hot.node).any(|name| {
            matches!(resolve(db, &function, name.text()), Resolution::Function(it) if it.owner == hir::items::Owner::Script)
        });
        let is_direct = |kind| matches!(kind, SyntaxKind::JumpStmt | SyntaxKind::CommandStmt | SyntaxKind::TryStmt);
        // What is put above the loop would part it from its directive.
        let above = text[..usize::from(hot.range().start())].trim_end().rsplit('\n').next()?;
        let is_undirected = !above.trim_start().starts_with(syntax::directive::PREFIX) || above.contains(" args");
        let found = PlainLoop {
            db,
            hot,
            text,
            indent,
            line_break,
            lines: whole_lines(text, &hot.node)?,
            statements: block.statements().collect(),
            range: &text[range.syntax().text_range()],
            iteration,
            assigned: assigned_in(&block),
            counter,
            function,
        };
        let is_steady = found.is_invariant(range.syntax()) && found.targets_of(&found.counter).next().is_none();
        let counts_in_doubles = names_in(range.syntax()).all(|name| found.fact(&name).is(facts::Class::Double));
        let has_builtins = ["numel", "size", "zeros"].iter().all(|name| found.builtin(name).is_some());
        let is_steady = is_steady && counts_in_doubles && has_builtins;
        (is_local
            && !runs_script
            && is_undirected
            && is_steady
            && !hot.node.descendants().any(|it| is_direct(it.kind())))
        .then_some(found)
    }

    pub fn targets_of(&self, name: &str) -> impl Iterator<Item = &SyntaxNode> {
        self.assigned.iter().filter(move |it| it.0 == name).map(|it| &it.1)
    }

    pub fn is_variable(&self, name: &str) -> bool {
        body(self.db, &self.function).variables.iter().any(|variable| variable.name == name)
    }

    /// `None` unless it is a built-in function.
    pub fn builtin(&self, name: &str) -> Option<&'static library::catalogue::Builtin> {
        match resolve(self.db, &self.function, name) {
            Resolution::Builtin(builtin) if !self.is_variable(name) => Some(builtin),
            _ => None,
        }
    }

    /// A variable that the loop's body does not assign, or a built-in with no effect. A handle or an object could hide one.
    pub fn is_left_alone(&self, name: &ast::NameRef) -> bool {
        let is_plain =
            || self.fact(name).class().is_some_and(|it| !matches!(it, facts::Class::Handle | facts::Class::Object));
        match self.builtin(name.text()) {
            // Any expression that stands alone assigns it.
            _ if name.text() == "ans" => false,
            Some(builtin) => builtin.effect().is_none(),
            None => self.is_variable(name.text()) && self.targets_of(name.text()).next().is_none() && is_plain(),
        }
    }

    pub fn is_invariant(&self, node: &SyntaxNode) -> bool {
        let has_handle = node.descendants().any(|it| it.kind() == SyntaxKind::HandleExpr);
        !has_handle && names_in(node).all(|name| name.text() != self.counter && self.is_left_alone(&name))
    }

    /// What holds of the variable there, in every context.
    pub fn fact(&self, name: &ast::NameRef) -> facts::Fact {
        let (db, file) = (self.db, self.hot.file);
        let Some((function, value, _)) =
            crate::ide::value_hover::value_at(db, file, name.syntax().text_range().start())
        else {
            return facts::Fact::NOTHING;
        };
        let contexts = infer::shown_contexts_of(db, file).iter().filter(|it| it.context.function == function);
        contexts.fold(facts::Fact::NOTHING, |all, it| all.join(infer::infer(db, &it.context).fact(value)))
    }

    /// A name that neither the file nor `taken` has.
    pub fn new_name(&self, stem: &str, taken: &[&str]) -> Option<String> {
        let is_free = |name: &String| !self.text.contains(name.as_str()) && !taken.contains(&name.as_str());
        [stem.to_owned()].into_iter().chain((2..100).map(|number| format!("{stem}{number}"))).find(is_free)
    }

    /// The edit that puts a statement on a line of its own above the loop.
    pub fn above(&self, statement: &str) -> (TextRange, String) {
        (TextRange::empty(self.lines.start()), format!("{}{statement}{}", self.indent, self.line_break))
    }
}

pub fn names_in(node: &SyntaxNode) -> impl Iterator<Item = ast::NameRef> + use<> {
    node.descendants().filter_map(ast::NameRef::cast)
}

fn assigned_in(block: &ast::Block) -> Vec<(String, SyntaxNode)> {
    let mut assigned = Vec::new();
    for stmt in block.syntax().descendants().filter_map(Stmt::cast) {
        match stmt {
            Stmt::Assign(assignment) => {
                for target in assignment.parts().target.into_iter().flat_map(Expr::into_targets) {
                    assigned
                        .push((target.clone().split_chain().0.syntax().text().to_string(), target.syntax().clone()));
                }
            }
            Stmt::For(inner) => {
                assigned.extend(inner.variable().map(|it| (it.text().to_string(), inner.syntax().clone())))
            }
            _ => {}
        }
    }
    assigned
}

/// The lines of a statement with their line break, if it shares them with nothing but a comment.
pub fn whole_lines(text: &str, stmt: &SyntaxNode) -> Option<TextRange> {
    let (start, own) = (usize::from(stmt.text_range().start()), text[stmt.text_range()].trim_end());
    let (before, rest) = (text[..start].rsplit('\n').next()?, &text[start + own.len()..]);
    let after = rest.split_inclusive('\n').next().unwrap_or_default();
    let trailing = after.trim_start_matches([' ', '\t', ';', ',']).trim_end();
    let length = TextSize::of(before) + TextSize::of(own) + TextSize::of(after);
    (before.trim().is_empty() && (trailing.is_empty() || trailing.starts_with('%')))
        .then(|| TextRange::at(stmt.text_range().start() - TextSize::of(before), length))
}
