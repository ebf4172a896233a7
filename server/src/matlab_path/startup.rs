//! The plain `addpath` calls of a start-up script, followed in order with the texts that its variables hold.
//!
//! A call under a condition adds nothing, since that is how shims for old releases are added. It leaves the path
//! partial, as does any code that might change the path unseen.

use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};

use rustc_hash::FxHashMap;
use syntax::ast::{self, AstNode, Expr, Stmt};
use syntax::{Parse, SyntaxKind, SyntaxNode, literal};

use super::Builder;
use crate::budgets;
use crate::workspace::walk;

/// Built-ins that change the path or the current folder, or run code that may.
const UNSEEN_CHANGES: [&str; 12] = [
    "addpath",
    "rmpath",
    "path",
    "restoredefaultpath",
    "userpath",
    "cd",
    "run",
    "source",
    "eval",
    "evalc",
    "evalin",
    "feval",
];
const LIST_SEPARATOR: &str = if cfg!(windows) { ";" } else { ":" };

struct Script<'a, 'root> {
    path: &'a mut Builder<'root>,
    file: &'a Path,
    /// `None` for one whose value is not known.
    variables: FxHashMap<String, Option<String>>,
    /// After a `cd`, a relative name may mean anything.
    has_moved: bool,
}

pub fn follow(path: &mut Builder, file: &Path, parse: &Parse) {
    path.is_whole &= parse.errors.is_empty();
    let mut statements: Vec<Stmt> = parse.file().statements().collect();
    if statements.is_empty() {
        statements.extend(
            parse.file().functions().next().and_then(|main| Some(main.block()?.statements())).into_iter().flatten(),
        );
    }
    let mut script = Script { path, file, variables: FxHashMap::default(), has_moved: false };
    for statement in &statements {
        if script.statement(statement).is_none() {
            script.pass_over(statement.syntax());
        }
        if statement.syntax().descendants().any(|node| node.kind() == SyntaxKind::JumpStmt) {
            script.path.is_whole = false;
            break;
        }
    }
}

impl Script<'_, '_> {
    /// `None` if it is not understood.
    fn statement(&mut self, statement: &Stmt) -> Option<()> {
        match statement {
            Stmt::Assign(assignment) => {
                let parts = assignment.parts();
                let value = self.text(parts.value.filter(|_| parts.operator == "=")?)?;
                // Only the first output of `fileparts` is followed.
                let mut value = Some(value);
                for target in parts.target?.into_targets() {
                    match (target, value.take()) {
                        (Expr::Name(name), value) => drop(self.variables.insert(name.text().to_owned(), value)),
                        (Expr::Ignore(_), _) => {}
                        _ => return None,
                    }
                }
                Some(())
            }
            Stmt::Command(command) if command.name()?.text() == "addpath" => {
                self.add(command.words().map(|word| Some(literal::command_word(word.text()))).collect())
            }
            Stmt::Expr(call) => {
                let (_, arguments) = as_call(call.expr()?).filter(|(name, _)| name == "addpath")?;
                self.add(arguments.into_iter().map(|argument| self.text(argument)).collect())
            }
            _ => None,
        }
    }

    fn add(&mut self, arguments: Vec<Option<String>>) -> Option<()> {
        let mut lists: Vec<&str> = arguments.iter().flatten().map(String::as_str).collect();
        // These go behind MATLAB's own functions, and the path that we give is all in front of those.
        if lists.iter().skip(1).any(|flag| matches!(*flag, "-end" | "1")) {
            return None;
        }
        lists.retain(|flag| !matches!(*flag, "-begin" | "0" | "-frozen"));
        let names = lists.iter().flat_map(|list| list.split(LIST_SEPARATOR)).filter(|name| !name.is_empty());
        let folders = names.map(|name| self.folder(name)).collect::<Option<_>>()?;
        self.path.add(folders);
        arguments.iter().all(Option::is_some).then_some(())
    }

    /// Forgets what the statement may assign, and notes whether it may change the path.
    fn pass_over(&mut self, statement: &SyntaxNode) {
        let assignments = statement.descendants().filter_map(ast::AssignStmt::cast);
        let targets = assignments.filter_map(|it| it.parts().target).flat_map(Expr::into_targets);
        let counters = statement.descendants().filter_map(ast::ForStmt::cast).filter_map(|it| it.variable());
        let assigned = targets.map(|target| target.split_chain().0.syntax().to_string());
        self.variables.extend(assigned.chain(counters.map(|name| name.text().into_owned())).map(|name| (name, None)));
        for name in statement.descendants().filter_map(ast::NameRef::cast) {
            let name = name.text();
            if !self.variables.contains_key(name) {
                self.path.is_whole &= library::catalogue::find(name).is_some() && !UNSEEN_CHANGES.contains(&name);
                self.has_moved |= name == "cd";
            }
        }
    }

    fn folder(&self, name: &str) -> Option<PathBuf> {
        (!self.has_moved || Path::new(name).is_absolute()).then(|| self.path.resolve(name))
    }

    fn text(&self, expression: Expr) -> Option<String> {
        let text = match expression.without_parens() {
            Expr::Literal(constant) => match constant.token() {
                (SyntaxKind::Number, digits) => digits.to_owned(),
                (_, quoted) => literal::text(quoted, false),
            },
            Expr::Name(name) if let Some(value) = self.variables.get(name.text()) => value.clone()?,
            Expr::Matrix(matrix) if matrix.rows().count() == 1 => {
                self.texts(matrix.rows().flat_map(|row| row.elements()))?.concat()
            }
            Expr::Binary(sum) if sum.operator() == SyntaxKind::Plus => {
                self.texts([sum.left()?, sum.right()?])?.concat()
            }
            other => {
                let (name, arguments) = as_call(other).filter(|(name, _)| !self.variables.contains_key(name))?;
                self.call(&name, &self.texts(arguments)?)?
            }
        };
        (text.len() <= budgets::PATH_BYTES).then_some(text)
    }

    fn texts(&self, expressions: impl IntoIterator<Item = Expr>) -> Option<Vec<String>> {
        expressions.into_iter().map(|expression| self.text(expression)).collect()
    }

    fn call(&self, name: &str, arguments: &[String]) -> Option<String> {
        let text = |path: &Path| path.to_str().map(str::to_owned);
        match (name, arguments) {
            ("pwd", []) => text(&self.folder(".")?),
            ("filesep", []) => Some(MAIN_SEPARATOR_STR.to_owned()),
            ("pathsep", []) => Some(LIST_SEPARATOR.to_owned()),
            ("mfilename", []) => text(self.file.file_stem()?.as_ref()),
            ("mfilename", [form]) if form == "fullpath" => text(&self.file.with_extension("")),
            ("which", [own]) if Path::new(own).with_extension("m") == self.file.file_name()? => text(self.file),
            ("fileparts", [path]) => Some(path[..path.rfind(['/', '\\']).unwrap_or(0)].to_owned()),
            ("fullfile" | "strcat", parts) => {
                let parts: Vec<&str> = parts.iter().map(String::as_str).filter(|part| !part.is_empty()).collect();
                Some(parts.join(if name == "fullfile" { MAIN_SEPARATOR_STR } else { "" }))
            }
            ("genpath", [top]) => {
                let folders = folders_under(&self.folder(top).filter(|top| top.is_dir())?);
                folders.iter().map(|folder| Some(text(folder)? + LIST_SEPARATOR)).collect()
            }
            _ => None,
        }
    }
}

/// A name alone, or with arguments in parentheses.
fn as_call(expression: Expr) -> Option<(String, Vec<Expr>)> {
    match expression {
        Expr::Name(name) => Some((name.text().to_owned(), Vec::new())),
        Expr::Index(call) => {
            let (Expr::Name(name), list) = (call.base()?, call.arg_list()?) else { return None };
            (!list.has_braces()).then(|| (name.text().to_owned(), list.arguments().collect()))
        }
        _ => None,
    }
}

/// As `genpath` lists them: each before those in it.
fn folders_under(top: &Path) -> Vec<PathBuf> {
    let is_listed = |folder: &Path| !hir::folders::is_special(folder) && !folder.ends_with("resources");
    let entries = walk(top, is_listed).flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    let mut folders: Vec<PathBuf> = entries.map(ignore::DirEntry::into_path).collect();
    folders.sort();
    folders
}
