//! Moves the prints of a `for` to a loop of their own after it, which prints the same text.
//!
//! A print may read the loop's variable, what the loop leaves alone, an element that only its own iteration stores, and a
//! scalar, whose values are then kept in a new array.

use base::Db;
use checks::diagnostics::Fix;
use facts::{Class, Fact};
use hir::body::body;
use infer::{infer, shown_contexts_of};
use syntax::ast::{self, AstNode, Expr, Stmt};
use syntax::{SyntaxKind, SyntaxNode, TextRange, TextSize};

use super::hot_loops::HotLoop;
use crate::ide::value_hover::value_at;

const PRINTS: [&str; 2] = ["fprintf", "disp"];
/// They have no effect, and their results follow from their arguments.
const PURE: [&str; 16] = [
    "abs", "ceil", "floor", "length", "log", "log10", "max", "min", "mod", "num2str", "numel", "pi", "rem", "round",
    "sprintf", "sqrt",
];

struct Mover<'a> {
    db: &'a dyn Db,
    hot: &'a HotLoop<'a>,
    counter: String,
    /// Each target that the loop assigns, under its variable's name.
    assigned: Vec<(String, SyntaxNode)>,
}

/// The fix, and where the first print stands.
pub fn moved_out(db: &dyn Db, hot: &HotLoop) -> Option<(TextRange, Fix)> {
    let (repeated, (indent, line_break), text) = (hot.as_for()?, hot.margin(db)?, hot.file.text(db));
    let (counter, range) = (repeated.variable()?.text().to_string(), repeated.iterable()?);
    let Expr::Range(bounds) = range.clone().without_parens() else { return None };
    let [first, _] = &Vec::from_iter(bounds.parts())[..] else { return None };
    let mover = Mover { db, hot, assigned: assigned_in(&repeated.block()?), counter };
    let is_plain =
        !hot.node.descendants().any(|node| matches!(node.kind(), SyntaxKind::JumpStmt | SyntaxKind::CommandStmt));
    let is_steady = names_in(range.syntax()).all(|name| name.text() != mover.counter && mover.is_left_alone(&name));
    (is_plain && is_steady && mover.assigned.iter().all(|it| it.0 != mover.counter)).then_some(())?;
    let (prints, others): (Vec<_>, Vec<_>) = repeated.block()?.statements().partition(only_prints);
    others.iter().flat_map(|stmt| names_in(stmt.syntax())).all(|name| !PRINTS.contains(&name.text())).then_some(())?;

    let place = match &text[first.syntax().text_range()] {
        "1" => mover.counter.clone(),
        first => format!("{} - {} + 1", mover.counter, first.parse::<u32>().ok()?),
    };
    let (mut edits, mut moved, mut kept) = (Vec::new(), String::new(), Vec::<(String, String)>::new());
    for print in &prints {
        let (whole, mut keeping, mut renames) = (whole_lines(text, print.syntax())?, String::new(), Vec::new());
        let margin = &text[TextRange::new(whole.start(), print.syntax().text_range().start())];
        let earlier = kept.len();
        for name in names_in(print.syntax()).filter(|name| !mover.is_left_alone(name) && !mover.is_own_element(name)) {
            mover.is_double_scalar(&name).then_some(())?;
            if kept[earlier..].iter().all(|it| it.0 != name.text()) {
                let is_free = |new: &String| !text.contains(new.as_str()) && kept.iter().all(|it| it.1 != *new);
                let numbered = (2..).map(|number| format!("all{number}_{}", name.text()));
                let array = [format!("all_{}", name.text())].into_iter().chain(numbered).find(is_free)?;
                keeping += &format!("{margin}{array}({place}) = {};{line_break}", name.text());
                kept.push((name.text().to_owned(), array));
            }
            let array = &kept.iter().rfind(|it| it.0 == name.text())?.1;
            renames.push((name.syntax().text_range() - whole.start(), format!("{array}({place})")));
        }
        moved += &Fix { title: String::new(), edits: renames }.applied_to(&text[whole]);
        edits.push((whole, keeping));
    }
    let range = &text[range.syntax().text_range()];
    let arrays: String =
        kept.iter().map(|it| format!("{indent}{} = zeros(size({range}));{line_break}", it.1)).collect();
    let (all, at) = (whole_lines(text, &hot.node)?, prints.first()?.syntax().text_range());
    let before = if text[all].ends_with('\n') { "" } else { line_break };
    let after = format!("{before}{indent}for {} = {range}{line_break}{moved}{indent}end{line_break}", mover.counter);
    edits.splice(..0, (!arrays.is_empty()).then_some((TextRange::empty(all.start()), arrays)));
    edits.push((TextRange::empty(all.end()), after));
    Some((at, Fix { title: "print after the loop, so that it can be spread".to_owned(), edits }))
}

impl Mover<'_> {
    fn is_variable(&self, name: &ast::NameRef) -> bool {
        let function = hir::items::function_at(self.db, self.hot.file, name.syntax().text_range().start());
        function.is_some_and(|it| body(self.db, &it).variables.iter().any(|variable| variable.name == name.text()))
    }

    fn is_left_alone(&self, name: &ast::NameRef) -> bool {
        match self.is_variable(name) {
            true => self.assigned.iter().all(|it| it.0 != name.text()),
            false => PURE.contains(&name.text()) || PRINTS.contains(&name.text()),
        }
    }

    /// Whether it stands in `x(k)`, where the loop stores to `x` only so, and before.
    fn is_own_element(&self, name: &ast::NameRef) -> bool {
        let spelling = |node: &SyntaxNode| node.text().to_string().replace(' ', "");
        let element = format!("{}({})", name.text(), self.counter);
        let is_earlier = |target: &SyntaxNode| target.text_range().end() <= name.syntax().text_range().start();
        let mut targets = self.assigned.iter().filter(|it| it.0 == name.text()).map(|it| &it.1).peekable();
        name.syntax().parent().is_some_and(|parent| spelling(&parent) == element)
            && targets.peek().is_some()
            && targets.all(|target| spelling(target) == element && is_earlier(target))
    }

    /// It must have that value however the print is reached, as it is kept outside any `if`.
    fn is_double_scalar(&self, name: &ast::NameRef) -> bool {
        let is_indexed = name
            .syntax()
            .parent()
            .and_then(ast::IndexExpr::cast)
            .and_then(|it| it.base())
            .is_some_and(|it| it.syntax() == name.syntax());
        let is_certain = |(own, target): &(String, SyntaxNode)| {
            let is_direct = target.ancestors().nth(3).as_ref() == Some(&self.hot.node);
            own == name.text() && is_direct && target.text_range().end() <= name.syntax().text_range().start()
        };
        let Some((function, value, _)) = value_at(self.db, self.hot.file, name.syntax().text_range().start()) else {
            return false;
        };
        let contexts = shown_contexts_of(self.db, self.hot.file).iter().filter(|it| it.context.function == function);
        let fact = contexts.fold(Fact::NOTHING, |all, it| all.join(infer(self.db, &it.context).fact(value)));
        !is_indexed && self.assigned.iter().any(is_certain) && fact.class() == Some(Class::Double) && fact.is_scalar()
    }
}

fn names_in(node: &SyntaxNode) -> impl Iterator<Item = ast::NameRef> + use<> {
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

/// A call that prints, or an `if` that holds nothing else.
fn only_prints(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Expr(call) => {
            call.expr().is_some_and(|it| PRINTS.iter().any(|name| it.clone().split_chain().0.syntax().text() == *name))
        }
        Stmt::If(branch) => {
            branch.clauses().filter_map(|it| it.block()).all(|block| block.statements().all(|it| only_prints(&it)))
        }
        _ => false,
    }
}

/// The lines of a statement with their line break, if it shares them with nothing but a comment.
fn whole_lines(text: &str, stmt: &SyntaxNode) -> Option<TextRange> {
    let (start, own) = (usize::from(stmt.text_range().start()), text[stmt.text_range()].trim_end());
    let (before, rest) = (text[..start].rsplit('\n').next()?, &text[start + own.len()..]);
    let after = rest.split_inclusive('\n').next().unwrap_or_default();
    let trailing = after.trim_start_matches([' ', '\t', ';', ',']).trim_end();
    let length = TextSize::of(before) + TextSize::of(own) + TextSize::of(after);
    (before.trim().is_empty() && (trailing.is_empty() || trailing.starts_with('%')))
        .then(|| TextRange::at(stmt.text_range().start() - TextSize::of(before), length))
}
