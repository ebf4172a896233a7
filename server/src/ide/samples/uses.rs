//! Samples from the function's own text: its `arguments` blocks, and the way that it uses each input.

use syntax::ast::{self, AstNode, Expr, HasSignature};
use syntax::{SyntaxKind, SyntaxNode};

use super::guess::{CELLS, Guess, ROW, SCALAR, SIZE, SQUARE, TEXT, array};
use crate::budgets;

const SIZED_BY_ARGUMENTS: [&str; 7] = ["zeros", "ones", "eye", "rand", "randn", "linspace", "cell"];
const COMPARE_TEXT: [&str; 4] = ["strcmp", "strcmpi", "strncmp", "strncmpi"];
const TAKE_TEXT: [&str; 9] =
    ["lower", "upper", "strtrim", "strsplit", "strrep", "fopen", "load", "fileparts", "fullfile"];

/// A sample for each argument of a call, or each input, of which some are `known`.
pub fn completed(function: &ast::Function, known: &[Option<String>]) -> Guess {
    let (params, mut guess) = (function.params(), Guess::default());
    for (position, known) in known.iter().enumerate() {
        let name = params.get(position).map(|param| param.text()).unwrap_or_default();
        guess.punctuate(if position > 0 { ", " } else { "" });
        match known.clone().or_else(|| declared(function, &name)) {
            Some(text) => guess.add(text, true, false),
            None => {
                let names = function.syntax().descendants().filter_map(ast::NameRef::cast);
                let uses = Vec::from_iter(names.filter(|used| used.text() == name).map(|used| used.syntax().clone()));
                add_by_use(&mut guess, &name, &uses, 0);
            }
        }
    }
    guess
}

fn declared(function: &ast::Function, name: &str) -> Option<String> {
    let mut all = function.arguments_blocks().flat_map(|block| block.declarations());
    let own = all.find(|declaration| declaration.name().is_some_and(|declared| declared.text() == name))?;
    if let Some(Expr::Literal(default)) = own.default() {
        return Some(default.token().1.to_owned());
    }
    let size = |size: &Expr| if let Expr::Literal(size) = size { size.token().1.to_owned() } else { SIZE.into() };
    let class = own.class().map_or("double".to_owned(), |class| class.text().into_owned());
    let sizes = own.dimensions().map(|sizes| sizes.iter().map(size).collect());
    array(&class, sizes.or_else(|| (class != "double").then(|| vec!["1".into(), SIZE.into()]))?)
}

/// `uses` are the expressions that stand for an input, or for a field of one.
fn add_by_use(guess: &mut Guess, name: &str, uses: &[SyntaxNode], depth: usize) {
    let fields = fields_of(uses);
    if !fields.is_empty() && depth < budgets::GUESSED_DEPTH {
        guess.punctuate("struct(");
        for (position, (field, uses)) in fields.iter().enumerate() {
            guess.punctuate(&format!("{}'{field}', ", if position > 0 { ", " } else { "" }));
            add_by_use(guess, field, uses, depth + 1);
        }
        return guess.punctuate(")");
    }
    match uses.iter().find_map(compared_literal) {
        Some(literal) => guess.add(literal, true, depth > 0),
        None => guess.add(plain(name, uses), false, depth > 0),
    }
}

/// Each field that is read before it is assigned, with its uses.
fn fields_of(uses: &[SyntaxNode]) -> Vec<(String, Vec<SyntaxNode>)> {
    let mut fields: Vec<(String, Vec<SyntaxNode>)> = Vec::new();
    for used in uses {
        let whole = subscripted(used).map_or(used.clone(), |index| index.syntax().clone());
        let selection =
            whole.parent().filter(|outer| outer.first_child() == Some(whole)).and_then(ast::FieldExpr::cast);
        let Some((name, selection)) = selection.and_then(|it| Some((it.field()?, it.syntax().clone()))) else {
            continue;
        };
        match fields.iter_mut().find(|(known, _)| known == name.text()) {
            Some((_, uses)) => uses.push(selection),
            None => fields.push((name.text().to_owned(), vec![selection])),
        }
    }
    let is_assigned = |node: &SyntaxNode| {
        node.parent().is_some_and(|it| it.kind() == SyntaxKind::AssignStmt && it.first_child().as_ref() == Some(node))
    };
    if fields.iter().any(|(_, uses)| !is_assigned(&uses[0])) {
        fields.retain(|(_, uses)| !is_assigned(&uses[0]) || uses.len() > 1);
    }
    fields
}

fn subscripted(used: &SyntaxNode) -> Option<ast::IndexExpr> {
    ast::IndexExpr::cast(used.parent()?).filter(|index| index.base().is_some_and(|base| base.syntax() == used))
}

/// The call that `used` is an argument of, by its name, and its arguments.
fn receiver(used: &SyntaxNode) -> Option<(String, Vec<Expr>)> {
    let list = ast::ArgList::cast(used.parent()?)?;
    let Expr::Name(callee) = ast::IndexExpr::cast(list.syntax().parent()?)?.base()? else { return None };
    Some((callee.text().to_owned(), list.arguments().collect()))
}

/// The first `case` that it is tested against, or a text that it is compared with.
fn compared_literal(used: &SyntaxNode) -> Option<String> {
    let used = match receiver(used) {
        Some((name, _)) if name == "lower" || name == "upper" => used.parent()?.parent()?,
        _ => used.clone(),
    };
    let compared = match receiver(&used) {
        Some((name, arguments)) if COMPARE_TEXT.contains(&name.as_str()) => arguments,
        _ => vec![ast::SwitchStmt::cast(used.parent()?)?.clauses().next()?.expr()?],
    };
    let first =
        |expr: Expr| if let Expr::Cell(cell) = expr { cell.rows().next()?.elements().next() } else { Some(expr) };
    compared.into_iter().filter_map(first).find_map(|expr| match expr {
        Expr::Literal(literal) => Some(literal.token().1.to_owned()),
        _ => None,
    })
}

fn plain(name: &str, uses: &[SyntaxNode]) -> String {
    let is_given_to = |names: &[&str]| uses.iter().filter_map(receiver).any(|(it, _)| names.contains(&it.as_str()));
    let ends_range = |used: &SyntaxNode| used.parent().is_some_and(|outer| outer.kind() == SyntaxKind::RangeExpr);
    if uses.iter().filter_map(subscripted).filter_map(|index| index.arg_list()).any(|list| list.has_braces()) {
        return CELLS.to_owned();
    } else if uses.iter().any(ends_range) || is_given_to(&SIZED_BY_ARGUMENTS) {
        return SCALAR.to_owned();
    } else if let Some(inputs) = inputs_as_handle(name, uses) {
        let names = Vec::from_iter((1..=inputs).map(|position| format!("x{position}")));
        return format!("@({}) x{inputs} / 2", names.join(", "));
    } else if is_given_to(&COMPARE_TEXT) || is_given_to(&TAKE_TEXT) {
        return TEXT.to_owned();
    }
    // By custom, a capital names a matrix.
    match uses.iter().filter_map(rank).max().unwrap_or(if name.starts_with(char::is_uppercase) { 2 } else { 0 }) {
        0 => SCALAR.to_owned(),
        1 => ROW.to_owned(),
        2 => SQUARE.to_owned(),
        rank => format!("rand({})", vec![SCALAR; rank].join(", ")),
    }
}

/// How many arguments it is called with, if it is a function by its name and is only ever called.
fn inputs_as_handle(name: &str, uses: &[SyntaxNode]) -> Option<usize> {
    let is_customary = ["f", "g", "df", "fp", "fn", "rhs"].contains(&name)
        || name.to_lowercase().contains("fun")
        || name.contains("fcn");
    let calls = uses.iter().map(|used| subscripted(used)?.arg_list()).collect::<Option<Vec<_>>>()?;
    calls.first().map(|list| list.arguments().count()).filter(|&inputs| is_customary && inputs > 0)
}

fn rank(used: &SyntaxNode) -> Option<usize> {
    if let Some(index) = subscripted(used) {
        return Some(index.arg_list()?.arguments().count());
    }
    match receiver(used).filter(|(_, arguments)| arguments.first().is_some_and(|it| it.syntax() == used))?.0.as_str() {
        "size" | "diag" | "trace" | "det" | "inv" => Some(2),
        "numel" | "length" | "sum" | "mean" | "sort" | "diff" | "cumsum" | "norm" | "fft" | "median" | "std" => Some(1),
        _ => None,
    }
}
