//! A call, written with parentheses or as a command, and the text that it is given.

use syntax::SyntaxKind::*;
use syntax::ast::{self, AstNode, Expr};
use syntax::{SyntaxNode, SyntaxToken, TextRange, literal};

use crate::{Document, Finder, Kind};

/// Built-ins that pass the text of their arguments on in their result.
const JOINERS: &[&str] = &["sprintf", "strcat", "append", "horzcat", "fullfile", "char", "string"];
/// What `clear` and `who` take first for a kind of thing, and not for a name.
const KINDS_TO_CLEAR: &[&str] = &["all", "classes", "functions", "global", "import", "java", "mex", "variables"];

pub(crate) struct Call {
    pub callee: ast::NameRef,
    pub arguments: Vec<Argument>,
    node: SyntaxNode,
}

pub(crate) enum Argument {
    Word(SyntaxToken),
    Expr(Expr),
}

impl Argument {
    pub fn range(&self) -> TextRange {
        match self {
            Self::Word(word) => word.text_range(),
            Self::Expr(expr) => expr.range(),
        }
    }

    pub fn expr(&self) -> Option<&Expr> {
        if let Self::Expr(expr) = self { Some(expr) } else { None }
    }

    /// Its value, if it is written out as text.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Word(word) => text_of(word),
            Self::Expr(Expr::Literal(literal)) => text_of(&literal.syntax().first_token()?),
            Self::Expr(_) => None,
        }
    }
}

/// The value of a quoted text or a command's word.
pub(crate) fn text_of(token: &SyntaxToken) -> Option<String> {
    match token.kind() {
        CommandWord => Some(literal::command_word(token.text())),
        CharText | StringText => Some(literal::text(token.text(), false)),
        _ => None,
    }
}

/// The largest expression that builds a text, or a list of them, from `node`.
pub(crate) fn whole_text(node: SyntaxNode) -> SyntaxNode {
    let outer = |part: &SyntaxNode| match part.parent()? {
        list if list.kind() == ArgList => Call::at(list.parent()?).filter(|it| it.is_any(JOINERS)).map(|it| it.node),
        sum if ast::BinaryExpr::cast(sum.clone()).is_some_and(|it| it.operator() == Plus) => Some(sum),
        other => matches!(other.kind(), Row | MatrixExpr | CellExpr | ParenExpr).then_some(other),
    };
    std::iter::successors(Some(node.clone()), outer).last().unwrap_or(node)
}

impl Call {
    /// A name that stands alone is a call with no arguments.
    pub fn by(callee: ast::NameRef) -> Self {
        let call = callee.syntax().parent().and_then(Self::at).filter(|call| call.callee == callee);
        call.unwrap_or_else(|| Self { node: callee.syntax().clone(), callee, arguments: Vec::new() })
    }

    pub fn at(node: SyntaxNode) -> Option<Self> {
        let arguments = match node.kind() {
            CommandStmt => ast::CommandStmt::cast(node.clone())?.words().map(Argument::Word).collect(),
            _ => ast::IndexExpr::cast(node.clone())?.arg_list()?.arguments().map(Argument::Expr).collect(),
        };
        Some(Self { callee: ast::NameRef::cast(node.first_child()?)?, arguments, node })
    }

    /// The call that is given the text of `token`, alone or as a part of a longer one, and as which argument.
    pub fn receiving(token: &SyntaxToken) -> Option<(Self, usize)> {
        let node = token.parent()?;
        let call = match token.kind() {
            CommandWord => Self::at(node)?,
            _ => Self::at(whole_text(node).parent().filter(|list| list.kind() == ArgList)?.parent()?)?,
        };
        let position = call.arguments.iter().position(|it| it.range().contains_range(token.text_range()))?;
        Some((call, position))
    }

    pub fn name(&self) -> &str {
        self.callee.text()
    }

    pub fn is_any(&self, names: &[&str]) -> bool {
        names.contains(&self.name())
    }

    pub fn text(&self, position: usize) -> Option<String> {
        self.arguments.get(position)?.text()
    }

    pub fn has_option(&self, option: &str) -> bool {
        self.arguments.iter().filter_map(Argument::text).any(|text| text.eq_ignore_ascii_case(option))
    }

    pub fn is_statement(&self) -> bool {
        self.node.kind() == CommandStmt || self.node.parent().is_some_and(|parent| parent.kind() == ExprStmt)
    }

    /// The positions of the arguments that are not options such as `-append`.
    pub fn operands(&self) -> impl Iterator<Item = usize> {
        (0..self.arguments.len()).filter(|&position| !self.text(position).is_some_and(|text| text.starts_with('-')))
    }

    /// The positions at which the built-in of this name takes the names of its caller's variables.
    pub fn variable_positions(&self) -> Vec<usize> {
        let is_kind = |position| position == 0 && self.text(0).is_some_and(|it| KINDS_TO_CLEAR.contains(&it.as_str()));
        match self.name() {
            // What follows the struct is its fields.
            "save" if self.has_option("-struct") => {
                self.operands().filter(|&at| at > 0 && self.text(at - 1).as_deref() == Some("-struct")).collect()
            }
            // With an output, `load` makes fields and not variables.
            "load" if !self.is_statement() => Vec::new(),
            "save" | "load" => self.operands().skip(1).collect(),
            "who" | "whos" if self.has_option("-file") => Vec::new(),
            "clear" | "who" | "whos" => self.operands().filter(|&position| !is_kind(position)).collect(),
            "clearvars" | "syms" | "openvar" => self.operands().collect(),
            "exist" | "isvariable" | "isglobal" if self.text(1).is_none_or(|kind| kind == "var") => {
                self.operands().take(1).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl Finder<'_> {
    /// Whether the call goes to MATLAB or a toolbox, and not to a variable or function of the project.
    pub(crate) fn is_builtin(&self, document: &Document, call: &Call) -> bool {
        self.named_by(document, &Expr::Name(call.callee.clone())).is_none_or(|callee| callee.kind == Kind::Builtin)
    }
}
