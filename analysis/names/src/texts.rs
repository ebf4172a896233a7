//! Text that surely is a name, because of where it stands: `feval('f')`, `clear x`, `eval('x = 1')`, `Box(Width=3)`.

use std::path::Path;
use std::rc::Rc;

use syntax::SyntaxKind::*;
use syntax::ast::{self, AstNode, Expr};
use syntax::directive::{Directive, PREFIX};
use syntax::{SyntaxNode, TextRange, is_identifier};

use crate::calls::{Call, whole_text};
use crate::{Document, Finder, Kind, Receiver, Symbol, Word};

/// These take a function's name first, and look it up as their caller would.
pub(crate) const CALL_BY_NAME: &[&str] = &["feval", "str2func", "nargin", "nargout"];
/// These take the name of a function or class first, and look it up on the path.
const LOOK_ON_PATH: &str = "cellfun arrayfun structfun bsxfun spfun fzero fsolve fminsearch fminbnd fminunc fmincon \
    lsqnonlin lsqcurvefit quad quadl quadv quadgk dblquad triplequad ode23 ode45 ode113 ode15s ode23s ode23t ode23tb \
    lsode fplot ezplot which help doc type edit mlock munlock mislocked methods properties events enumeration \
    superclasses";
/// These take the name of a class second.
const TAKE_CLASS_NAMES: &[&str] = &["isa", "class", "mustBeA", "validateattributes"];
/// These take an object, and then the name of one of its members.
const TAKE_MEMBER_NAMES: &[&str] =
    &["notify", "addlistener", "listener", "isprop", "ismethod", "findprop", "get", "getfield", "setfield"];
pub(crate) const EVALUATE: &[&str] = &["eval", "evalc"];
pub(crate) const RUN_FILES: &[&str] = &["run", "source"];

/// What MATLAB takes a word of text for.
pub(crate) enum Reading {
    Variable,
    VariableOrFunction,
    Function,
    OnPath,
    Class,
    Import,
    /// The file at a path.
    Script,
    /// A member of this class.
    Member(Rc<Document>),
    /// A property of this class, in upper or lower case.
    Option(Rc<Document>),
    /// An input of an anonymous function that the text itself holds.
    OwnInput,
}

impl Word {
    /// What stands before and after it in its token, without the quotes at the ends.
    pub(crate) fn surroundings(&self) -> (&str, &str) {
        let (text, inner) = (self.token.text(), self.range - self.token.text_range().start());
        let (before, after) = (&text[..inner.start().into()], &text[inner.end().into()..]);
        match before.chars().next() {
            Some(quote @ ('\'' | '"')) => (&before[1..], after.strip_suffix(quote).unwrap_or(after)),
            _ => (before, after),
        }
    }

    /// The word, with the names and dots that lead to it in its token.
    pub(crate) fn dotted_so_far(&self) -> String {
        let before = self.surroundings().0;
        let start = before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.').len();
        format!("{}{}", &before[start..], self.text())
    }

    fn is_in_dotted_name(&self) -> bool {
        let (before, after) = self.surroundings();
        format!("{before}{}{after}", self.text()).trim_end_matches(".*").split('.').all(is_identifier)
    }
}

impl Finder<'_> {
    pub(crate) fn in_text(&self, document: &Document, node: &SyntaxNode, word: &Word) -> Option<Symbol> {
        let name = word.dotted_so_far();
        let function = || self.dotted(document, node, &name, false);
        match self.reading(document, word)? {
            Reading::Variable => document.variable(node, &name),
            Reading::VariableOrFunction => self.dotted(document, node, &name, true),
            Reading::Function => function(),
            // Whether a library function finds its caller's local and private functions differs from one to another.
            Reading::OnPath => function().filter(|found| !found.is_ahead_of_methods() || name.contains('.')),
            // `isa(x, 'double')` names a class, and not the function that converts to it.
            Reading::Class => function().filter(|found| matches!(found.kind, Kind::Class | Kind::Package)),
            Reading::OwnInput => None,
            Reading::Import => self.absolute(document, &name),
            Reading::Script => self.script_at(document, word),
            Reading::Member(class) => self.member(&class, &name),
            Reading::Option(class) => self.member(&class, &name).or_else(|| {
                let mut members = self.members(&class).into_iter();
                members.find(|member| member.kind == Kind::Property && member.name.eq_ignore_ascii_case(&name))
            }),
        }
    }

    /// `word` is in a quoted text or a command, or is the name in `Name=value`.
    pub(crate) fn reading(&self, document: &Document, word: &Word) -> Option<Reading> {
        let node = word.token.parent()?;
        if word.token.kind() == Ident {
            return self.option_of(document, &node.parent()?);
        }
        let given = Call::receiving(&word.token);
        let is_whole = |call: &Call, position: usize| call.arguments[position].range() == word.token.text_range();
        let by_builtin = given.filter(|(call, _)| self.is_builtin(document, call)).and_then(|(call, position)| {
            let is_alone = is_whole(&call, position);
            match call.name() {
                _ if call.is_any(EVALUATE) => {
                    is_alone.then(|| in_quoted_code(document, word, Reading::VariableOrFunction))?
                }
                _ if call.is_any(RUN_FILES) => {
                    (is_alone && matches!(word.surroundings().1, "" | ".m")).then_some(Reading::Script)
                }
                "str2func" if word.surroundings().0.starts_with('@') => {
                    is_alone.then(|| in_quoted_code(document, word, Reading::OnPath))?
                }
                _ if !word.is_in_dotted_name() => None,
                _ if position == 1 && call.is_any(TAKE_CLASS_NAMES) => {
                    (is_alone || is_listed(&node)).then_some(Reading::Class)
                }
                _ => is_alone.then(|| self.as_argument(document, &call, position))?,
            }
        });
        by_builtin.or_else(|| {
            (word.token.kind() != CommandWord && word.is_in_dotted_name()).then_some(())?;
            let dynamic_field = || {
                let field = node.parent().filter(|it| it.kind() == ParenExpr).unwrap_or(node.clone()).parent()?;
                self.class_of(document, &ast::FieldExpr::cast(field)?.base()?).map(Reading::Member)
            };
            (is_compared_with_class(&node).then_some(Reading::Class))
                .or_else(dynamic_field)
                .or_else(|| self.option_of(document, &node))
        })
    }

    fn as_argument(&self, document: &Document, call: &Call, position: usize) -> Option<Reading> {
        let class = || self.class_of(document, call.arguments.first()?.expr()?);
        Some(match call.name() {
            "import" => Reading::Import,
            "exist" if position == 0 => match call.text(1).as_deref() {
                None => Reading::VariableOrFunction,
                Some("var") => Reading::Variable,
                Some("dir" | "builtin") => return None,
                Some(_) => call
                    .text(0)
                    .filter(|name| !name.contains('.') || name.ends_with(".m"))
                    .map(|_| Reading::Function)?,
            },
            _ if call.has_option("-regexp") => return None,
            name if call.variable_positions().contains(&position) => {
                if name == "clear" {
                    Reading::VariableOrFunction
                } else {
                    Reading::Variable
                }
            }
            _ if position == 0 && call.is_any(CALL_BY_NAME) => Reading::Function,
            name if position == 0 && LOOK_ON_PATH.split_whitespace().any(|it| it == name) => Reading::OnPath,
            "superiorto" | "inferiorto" => Reading::Class,
            "get" | "set" if position % 2 == 1 => Reading::Option(class()?),
            _ if position == 1 && call.is_any(TAKE_MEMBER_NAMES) => Reading::Member(class()?),
            _ => return None,
        })
    }

    pub(crate) fn class_of(&self, document: &Document, object: &Expr) -> Option<Rc<Document>> {
        if let Receiver::Object(class) = self.meaning(document, object).1.as_value() { Some(class) } else { None }
    }

    /// The `arguments` declarations of the project's function that is given `argument`, and its file.
    pub(crate) fn declarations_for(
        &self,
        document: &Document,
        argument: &SyntaxNode,
    ) -> Option<(Rc<Document>, Vec<ast::Declaration>)> {
        let call = ast::IndexExpr::cast(argument.parent().filter(|list| list.kind() == ArgList)?.parent()?)?;
        let callee = self.named_by(document, &call.base()?).filter(|callee| callee.kind.is_callable())?;
        let home = self.document(&callee.path)?;
        let function = ast::Function::cast(home.function_of(&callee)?)?;
        Some((home, function.arguments_blocks().flat_map(|block| block.declarations()).collect()))
    }

    /// Where `argument` is a name for a function whose options are a class's properties, as with `options.?Class`.
    fn option_of(&self, document: &Document, argument: &SyntaxNode) -> Option<Reading> {
        let (home, declarations) = self.declarations_for(document, argument)?;
        let class = declarations.iter().find(|it| it.takes_fields_from_class())?.class()?;
        let class = self.dotted(&home, class.syntax(), &class.text(), false)?;
        // Pairs are counted from the end, since the inputs before them may be optional.
        let is_plain = |later: &SyntaxNode| later.kind() != NameValueExpr;
        let is_name = argument.siblings(rowan::Direction::Next).filter(is_plain).count() % 2 == 0;
        is_name.then_some(Reading::Option(self.document(&class.path)?))
    }

    /// The script that `run` finds, where `word` is the last part of its path.
    fn script_at(&self, document: &Document, word: &Word) -> Option<Symbol> {
        let folder = word.surroundings().0.replace('\\', "/");
        if folder.is_empty() {
            return self.on_path(document, word.text());
        }
        let steps = folder.strip_suffix('/')?.split('/').filter(|step| !matches!(*step, "." | ".."));
        let folder: std::path::PathBuf = steps.collect();
        let is_there = |path: &&std::path::PathBuf| path.parent().is_some_and(|it: &Path| it.ends_with(&folder));
        match self.index().named(word.text()).iter().filter(is_there).collect::<Vec<_>>()[..] {
            [only] => Some(self.document(only)?.own_symbol()),
            _ => None,
        }
    }

    /// A function among the samples of a `%#matile` directive, or a loop's variable among its steps.
    pub(crate) fn in_directive(&self, document: &Document, node: &SyntaxNode, word: &Word) -> Option<Symbol> {
        let before = word.surroundings().0.strip_prefix(PREFIX)?;
        let is_operand = !before.rsplit(';').next()?.trim().is_empty() && !before.contains('%');
        match Directive::parse(word.token.text()) {
            Directive::Steps(_) if is_operand && word.text() != "by" => document.variable(node, word.text()),
            Directive::Args(samples) if is_operand => {
                let start = word.token.text().rfind(samples)?;
                let at =
                    (word.range - word.token.text_range().start()).checked_sub(u32::try_from(start).ok()?.into())?;
                matches!(in_code(samples, at, document, Reading::Function)?, Reading::Function)
                    .then(|| self.dotted(document, node, &word.dotted_so_far(), false))?
            }
            _ => None,
        }
    }
}

/// Whether the text is an element of a cell array that is itself no part of a longer expression.
fn is_listed(text: &SyntaxNode) -> bool {
    text.parent()
        .and_then(|row| row.parent())
        .is_some_and(|list| list.kind() == CellExpr && whole_text(text.clone()) == list)
}

/// As in `strcmp(class(x), 'Box')`, `class(x) == "Box"` and `switch class(x), case {'Box', 'Bag'}`.
fn is_compared_with_class(text: &SyntaxNode) -> bool {
    let whole = if is_listed(text) { whole_text(text.clone()) } else { text.clone() };
    let is_class =
        |other: SyntaxNode| Call::at(other).is_some_and(|it| it.name() == "class" && it.arguments.len() == 1);
    let Some(parent) = whole.parent() else { return false };
    let compares = |call: Call| call.is_any(&["strcmp", "isequal", "ismember", "matches"]);
    match parent.kind() {
        Clause => {
            parent.parent().filter(|it| it.kind() == SwitchStmt).and_then(|it| it.first_child()).is_some_and(is_class)
        }
        ArgList => parent.parent().and_then(Call::at).is_some_and(compares) && parent.children().any(is_class),
        _ => {
            let is_equality = |it: ast::BinaryExpr| matches!(it.operator(), EqEq | NotEq);
            ast::BinaryExpr::cast(parent.clone()).is_some_and(is_equality) && parent.children().any(is_class)
        }
    }
}

/// The `a` of `a.b.c`. Any other node is its own head.
pub(crate) fn head_of_dotted(node: &SyntaxNode) -> SyntaxNode {
    let inner = |it: &SyntaxNode| it.first_child().filter(|_| it.kind() == FieldExpr);
    std::iter::successors(inner(node), inner).last().unwrap_or_else(|| node.clone())
}

fn in_quoted_code(document: &Document, word: &Word, free: Reading) -> Option<Reading> {
    let (before, after) = word.surroundings();
    let quote = word.token.text().get(..1).filter(|first| ["'", "\""].contains(first)).unwrap_or("'");
    let plain = |part: &str| part.replace(&quote.repeat(2), quote);
    let (before, after) = (plain(before), plain(after));
    let at = TextRange::at(syntax::TextSize::of(&before), word.range.len());
    in_code(&format!("{before}{}{after}", word.text()), at, document, free)
}

/// `free` if `code` is valid, and has a name at `at` that starts from the variables and functions around it.
fn in_code(code: &str, at: TextRange, around: &Document, free: Reading) -> Option<Reading> {
    let parse = syntax::parse(code, around.dialect);
    let inner = Document::new(Path::new(""), code.into(), &parse);
    let node = inner.token_over(at).filter(|it| it.kind() == Ident && parse.errors.is_empty())?.parent()?;
    let head = head_of_dotted(&node);
    let is_name = head.kind() == NameRef || head.kind() == Name && head.parent()?.kind() != NameValueExpr;
    match inner.variable(&head, head.first_token().filter(|_| is_name)?.text()) {
        Some(input) if input.kind == Kind::Input => (head == node).then_some(Reading::OwnInput),
        _ => Some(free),
    }
}
