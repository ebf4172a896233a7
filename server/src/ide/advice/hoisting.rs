//! Moves work from a `for` to above it: what is the same in every iteration, and the drawing of random numbers.

use checks::diagnostics::Fix;
use syntax::ast::{AstNode, Expr, Stmt};
use syntax::{SyntaxKind, SyntaxNode, TextRange};

use super::motion::{PlainLoop, names_in, whole_lines};

/// Each assignment that calls a function on what the loop leaves alone, and where it stands.
pub fn invariants(repeated: &PlainLoop) -> Vec<(TextRange, Fix)> {
    let moved = |(position, stmt): (usize, &Stmt)| {
        let Stmt::Assign(assignment) = stmt else { return None };
        let (Expr::Name(target), value) = (assignment.parts().target?, assignment.parts().value?) else { return None };
        let is_read_earlier = repeated.statements[..position]
            .iter()
            .flat_map(|it| names_in(it.syntax()))
            .any(|it| it.text() == target.text());
        let is_alone = repeated.targets_of(target.text()).count() == 1 && !is_read_earlier && stmt.is_silent();
        (is_alone && names_in(value.syntax()).next().is_some() && repeated.is_invariant(value.syntax()))
            .then_some(())?;
        let lines = whole_lines(repeated.text, stmt.syntax())?;
        let edits = vec![repeated.above(repeated.text[lines].trim()), (lines, String::new())];
        Some((
            stmt.syntax().text_range(),
            Fix { title: format!("compute `{}` once, before the loop", target.text()), edits },
        ))
    };
    repeated.statements.iter().enumerate().filter_map(moved).collect()
}

/// Where every iteration draws the same few scalars from one function, a column of an array holds them in the same order.
pub fn random_numbers(repeated: &PlainLoop) -> Option<(TextRange, Fix)> {
    let is_other =
        |name: &str| !repeated.is_variable(name) && repeated.builtin(name).is_none_or(|it| it.effect().is_some());
    let draws = Vec::from_iter(names_in(&repeated.hot.node).filter(|name| is_other(name.text())));
    let function = draws.first()?.text();
    let is_conditional = |node: SyntaxNode| {
        let is_lazy = matches!(Expr::cast(node.clone()), Some(Expr::Binary(it)) if matches!(it.operator(), SyntaxKind::AndAnd | SyntaxKind::OrOr));
        is_lazy
            || node.kind() == SyntaxKind::LambdaExpr
            || Stmt::cast(node).is_some_and(|it| !matches!(it, Stmt::Assign(_)))
    };
    let (array, mut edits) = (repeated.new_name("draws", &[])?, Vec::new());
    for (row, draw) in (1..).zip(&draws) {
        let call = draw.syntax().parent().filter(|it| it.text_range().start() == draw.syntax().text_range().start());
        let call = call.filter(|it| it.kind() == SyntaxKind::IndexExpr).unwrap_or(draw.syntax().clone());
        let is_scalar = ["", "()", "(1)", "(1,1)"]
            .iter()
            .any(|it| call.text().to_string().replace(' ', "") == format!("{function}{it}"));
        let is_certain = !call.ancestors().take_while(|it| *it != repeated.hot.node).any(is_conditional);
        (["rand", "randn"].contains(&function) && is_scalar && is_certain).then_some(())?;
        edits.push((call.text_range(), format!("{array}({row}, {})", repeated.iteration)));
    }
    edits.insert(0, repeated.above(&format!("{array} = {function}({}, numel({}));", draws.len(), repeated.range)));
    let title = "draw the random numbers before the loop, so that it can be spread".to_owned();
    Some((draws[0].syntax().text_range(), Fix { title, edits }))
}
