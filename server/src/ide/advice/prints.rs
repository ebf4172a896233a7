//! Moves the prints of a `for` to a loop of their own after it, which prints the same text.
//!
//! A print may read the loop's variable, what the loop leaves alone, an element that only its own iteration stores, and a
//! scalar, whose values are then kept in a new array.

use checks::diagnostics::Fix;
use facts::Class;
use syntax::ast::{self, AstNode, Stmt};
use syntax::{SyntaxNode, TextRange};

use super::motion::{PlainLoop, names_in, whole_lines};

const PRINTS: [&str; 2] = ["fprintf", "disp"];

/// The fix, and where the first print stands.
pub fn moved_out(repeated: &PlainLoop) -> Option<(TextRange, Fix)> {
    let PlainLoop { text, indent, line_break, iteration, counter, range, lines, .. } = repeated;
    let is_print = |name: &ast::NameRef| PRINTS.contains(&name.text()) && repeated.builtin(name.text()).is_some();
    let (prints, others): (Vec<_>, Vec<_>) = repeated.statements.iter().partition(|stmt| only_prints(stmt));
    others.iter().flat_map(|stmt| names_in(stmt.syntax())).all(|name| !is_print(&name)).then_some(())?;
    let (mut edits, mut moved, mut kept) = (Vec::new(), String::new(), Vec::<(String, String)>::new());
    for print in &prints {
        let (whole, mut keeping, mut renames) = (whole_lines(text, print.syntax())?, String::new(), Vec::new());
        let (margin, earlier) = (&text[TextRange::new(whole.start(), print.syntax().text_range().start())], kept.len());
        let is_settled =
            |name: &ast::NameRef| is_print(name) || repeated.is_left_alone(name) || is_own_element(repeated, name);
        for name in names_in(print.syntax()).filter(|name| !is_settled(name)) {
            is_double_scalar(repeated, &name).then_some(())?;
            if kept[earlier..].iter().all(|it| it.0 != name.text()) {
                let array = repeated
                    .new_name(&format!("all_{}", name.text()), &Vec::from_iter(kept.iter().map(|it| it.1.as_str())))?;
                keeping += &format!("{margin}{array}({iteration}) = {};{line_break}", name.text());
                kept.push((name.text().to_owned(), array));
            }
            let array = &kept.iter().rfind(|it| it.0 == name.text())?.1;
            renames.push((name.syntax().text_range() - whole.start(), format!("{array}({iteration})")));
        }
        moved += &Fix { title: String::new(), edits: renames }.applied_to(&text[whole]);
        edits.push((whole, keeping));
    }
    let arrays = Vec::from_iter(kept.iter().map(|it| format!("{} = zeros(size({range}));", it.1)));
    edits.splice(..0, (!arrays.is_empty()).then(|| repeated.above(&arrays.join(&format!("{line_break}{indent}")))));
    let before = if text[*lines].ends_with('\n') { "" } else { line_break };
    let after = format!("{before}{indent}for {counter} = {range}{line_break}{moved}{indent}end{line_break}");
    edits.push((TextRange::empty(lines.end()), after));
    let title = "print after the loop, so that it can be spread".to_owned();
    Some((prints.first()?.syntax().text_range(), Fix { title, edits }))
}

fn is_before(target: &SyntaxNode, name: &ast::NameRef) -> bool {
    target.text_range().end() <= name.syntax().text_range().start()
}

/// Whether it stands in `x(k)`, where the loop stores to `x` only so, and before.
fn is_own_element(repeated: &PlainLoop, name: &ast::NameRef) -> bool {
    let element = format!("{}({})", name.text(), repeated.counter);
    let is_element = |node: &SyntaxNode| node.text().to_string().replace(' ', "") == element;
    name.syntax().parent().is_some_and(|parent| is_element(&parent))
        && repeated.targets_of(name.text()).next().is_some()
        && repeated.targets_of(name.text()).all(|target| is_element(target) && is_before(target, name))
}

/// It must have been assigned however the print is reached, as it is kept outside any `if`.
fn is_double_scalar(repeated: &PlainLoop, name: &ast::NameRef) -> bool {
    let base = name.syntax().parent().and_then(ast::IndexExpr::cast).and_then(|it| it.base());
    let is_certain =
        |target: &SyntaxNode| target.ancestors().nth(3).as_ref() == Some(&repeated.hot.node) && is_before(target, name);
    let fact = repeated.fact(name);
    base.is_none_or(|it| it.syntax() != name.syntax())
        && repeated.targets_of(name.text()).any(is_certain)
        && fact.class() == Some(Class::Double)
        && fact.is_scalar()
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
