//! Moves work from a `for` to above it: what is the same in every iteration, what each starts afresh, and random draws.

use checks::diagnostics::Fix;
use facts::Class;
use syntax::ast::{self, AstNode, Expr, Stmt};
use syntax::{SyntaxKind, SyntaxNode, TextRange};

use super::motion::{PlainLoop, names_in};
use crate::budgets;

/// Each reduction with the function that gives it for every start of a vector.
const RUNNING: [(&str, &str); 4] = [("sum", "cumsum"), ("prod", "cumprod"), ("max", "cummax"), ("min", "cummin")];

/// The fixes, each with the place of the work that it moves.
pub fn repeated_work(repeated: &PlainLoop) -> Vec<(TextRange, Fix)> {
    let mut fixes = Vec::<(TextRange, Fix)>::new();
    let parts = repeated.statements.iter().flat_map(|stmt| stmt.syntax().descendants()).filter_map(Expr::cast);
    for part in parts.filter(|part| runs_every_time(repeated, part.syntax())) {
        let at = part.syntax().text_range();
        if fixes.iter().all(|known| !known.0.contains_range(at)) {
            let fix = invariant(repeated, &part)
                .or_else(|| running_total(repeated, &part))
                .or_else(|| solve(repeated, &part));
            fixes.extend(fix.map(|fix| (at, fix)));
        }
    }
    fixes
}

/// It stands on the right of an assignment in the loop's own body, and under no condition.
fn runs_every_time(repeated: &PlainLoop, part: &SyntaxNode) -> bool {
    let is_conditional = |node: SyntaxNode| match (Stmt::cast(node.clone()), Expr::cast(node)) {
        (Some(Stmt::Assign(it)), _) => {
            it.parts().value.is_none_or(|value| !value.syntax().text_range().contains_range(part.text_range()))
        }
        (_, Some(Expr::Binary(it))) => matches!(it.operator(), SyntaxKind::AndAnd | SyntaxKind::OrOr),
        (stmt, expr) => stmt.is_some() || matches!(expr, Some(Expr::Lambda(_))),
    };
    !part.ancestors().take_while(|it| *it != repeated.hot.node).any(is_conditional)
}

/// The name of the built-in that it calls, and the arguments. A call with several outputs is none.
fn builtin_call(repeated: &PlainLoop, part: &Expr) -> Option<(String, Vec<Expr>)> {
    let Expr::Index(call) = part else { return None };
    let Expr::Name(name) = call.base()? else { return None };
    let target = part.syntax().parent().and_then(ast::AssignStmt::cast).and_then(|it| it.parts().target);
    (repeated.builtin(name.text()).is_some() && !matches!(target, Some(Expr::Matrix(_))))
        .then(|| (name.text().to_owned(), call.arg_list().into_iter().flat_map(|list| list.arguments()).collect()))
}

/// A call or an operation on arrays that the loop leaves alone. It gets a new name, so a loop that never runs changes nothing.
fn invariant(repeated: &PlainLoop, part: &Expr) -> Option<Fix> {
    let (node, operation) = (part.syntax(), matches!(part, Expr::Binary(_)).then(|| "fixed".to_owned()));
    let stem = builtin_call(repeated, part).map(|(name, _)| name).or(operation)? + "_value";
    let has_array = names_in(node).any(|name| !repeated.fact(&name).is_scalar());
    // An `end` may belong to a subscript around it.
    let has_end = node.descendants().any(|it| it.kind() == SyntaxKind::EndExpr);
    (has_array && !has_end && repeated.is_invariant(node)).then_some(())?;
    let (name, text) = (repeated.new_name(&stem, &[])?, &repeated.text[node.text_range()]);
    let edits = vec![repeated.above(&format!("{name} = {text};")), (node.text_range(), name)];
    let is_short = text.len() <= budgets::HOVER_NAME_BYTES && !text.contains(['\n', '\r']);
    let subject = if is_short { format!("`{text}`") } else { "what does not change".to_owned() };
    Some(Fix { title: format!("compute {subject} once, before the loop"), edits })
}

/// `sum(x(1:k))` and its like.
fn running_total(repeated: &PlainLoop, part: &Expr) -> Option<Fix> {
    let (function, arguments) = builtin_call(repeated, part)?;
    let ((_, running), [Expr::Index(start)]) = (RUNNING.iter().find(|it| it.0 == function)?, &arguments[..]) else {
        return None;
    };
    let Expr::Name(array) = start.base()? else { return None };
    let is_start =
        start.syntax().text().to_string().replace(' ', "") == format!("{}(1:{})", array.text(), repeated.counter);
    let is_free =
        repeated.builtin(running).is_some() && repeated.is_variable(array.text()) && repeated.is_left_alone(&array);
    // A start of a complex vector may be real, and is then ordered otherwise.
    let fact = repeated.fact(&array);
    let is_real = fact.is_real() && matches!(fact.class(), Some(Class::Double | Class::Single | Class::Logical));
    (is_start && is_free && is_real && !repeated.iteration.contains('+')).then_some(())?;
    let name = repeated.new_name(&format!("running_{function}"), &[])?;
    let first = repeated.above(&format!("{name} = {running}({}(:));", array.text()));
    let edits = vec![first, (part.syntax().text_range(), format!("{name}({})", repeated.counter))];
    Some(Fix {
        title: format!("use `{running}` before the loop, as each iteration starts its `{function}` afresh"),
        edits,
    })
}

/// `A \ b` with one square matrix throughout.
fn solve(repeated: &PlainLoop, part: &Expr) -> Option<Fix> {
    let Expr::Binary(division) = part else { return None };
    let (SyntaxKind::Backslash, Expr::Name(matrix), right) = (division.operator(), division.left()?, division.right()?)
    else {
        return None;
    };
    let (shape, name) = (repeated.fact(&matrix).shape, matrix.text());
    (repeated.is_left_alone(&matrix) && shape.rows() == shape.columns() && repeated.builtin("lu").is_some())
        .then_some(())?;
    let [lower, upper, order] = ["L", "U", "P"].map(|factor| repeated.new_name(&format!("{factor}_{name}"), &[]));
    let (lower, upper, order, right) = (lower?, upper?, order?, &repeated.text[right.syntax().text_range()]);
    let solved = format!("({upper} \\ ({lower} \\ ({order} * {right})))");
    let edits = vec![
        repeated.above(&format!("[{lower}, {upper}, {order}] = lu({name});")),
        (part.syntax().text_range(), solved),
    ];
    Some(Fix { title: format!("factorise `{name}` once, before the loop"), edits })
}

/// Where every iteration draws the same few scalars from one function, a column of an array holds them in the same order.
pub fn random_numbers(repeated: &PlainLoop) -> Option<(TextRange, Fix)> {
    let is_other =
        |name: &str| !repeated.is_variable(name) && repeated.builtin(name).is_none_or(|it| it.effect().is_some());
    let draws = Vec::from_iter(names_in(&repeated.hot.node).filter(|name| is_other(name.text())));
    let function = draws.first()?.text();
    let (array, mut edits) = (repeated.new_name("draws", &[])?, Vec::new());
    for (row, draw) in (1..).zip(&draws) {
        let call = draw.syntax().parent().filter(|it| it.text_range().start() == draw.syntax().text_range().start());
        let call = call.filter(|it| it.kind() == SyntaxKind::IndexExpr).unwrap_or(draw.syntax().clone());
        let is_scalar = ["", "()", "(1)", "(1,1)"]
            .iter()
            .any(|it| call.text().to_string().replace(' ', "") == format!("{function}{it}"));
        (["rand", "randn"].contains(&function) && is_scalar && runs_every_time(repeated, &call)).then_some(())?;
        edits.push((call.text_range(), format!("{array}({row}, {})", repeated.iteration)));
    }
    edits.insert(0, repeated.above(&format!("{array} = {function}({}, numel({}));", draws.len(), repeated.range)));
    let title = "draw the random numbers before the loop, so that it can be spread".to_owned();
    Some((draws[0].syntax().text_range(), Fix { title, edits }))
}
