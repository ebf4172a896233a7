//! One file's text and tree, and the words in it that may be names.

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;

use base::{Db, Project, Source, SourceFile, parse};
use hir::body::{Op, ValueId, body, source_map, with_lambdas};
use hir::classes::member_names;
use hir::folders::package_of;
use hir::items::{FileKind, FileRole, FunctionId, Owner};
use hir::variables::Variables;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use syntax::SyntaxKind::*;
use syntax::ast::{self, AstNode, HasSignature};
use syntax::{Dialect, Parse, SyntaxNode, SyntaxToken, TextRange, TextSize, is_word_byte};

use crate::{Kind, Symbol};

pub struct Document {
    pub path: Rc<Path>,
    pub source: Source,
    pub tree: ast::File,
    pub(crate) dialect: Dialect,
    pub(crate) variables: Variables,
    values: RefCell<FxHashMap<Owner, Rc<Values>>>,
    members: OnceCell<FxHashMap<SmolStr, TextRange>>,
    own: OnceCell<Symbol>,
}

/// The values of one function and of its anonymous functions, by their places.
#[derive(Default)]
pub(crate) struct Values {
    /// Each with the number of its anonymous function.
    pub by_range: FxHashMap<TextRange, (u32, ValueId)>,
    /// Where each call starts.
    pub calls: FxHashSet<TextSize>,
}

/// An identifier, or a part of a text, command or directive that is spelt like one.
#[derive(Clone, Debug)]
pub struct Word {
    pub token: SyntaxToken,
    pub range: TextRange,
}

impl Word {
    pub fn whole(token: SyntaxToken) -> Self {
        Self { range: token.text_range(), token }
    }

    pub fn text(&self) -> &str {
        &self.token.text()[self.range - self.token.text_range().start()]
    }

    /// Whether no dot leads to it, so that a variable or function of its name would take it.
    pub fn is_bare(&self, document: &Document) -> bool {
        let before = &document.text()[..self.range.start().into()];
        self.token.parent().is_some_and(|parent| parent.kind() != FieldExpr) && !before.ends_with('.')
    }

    /// Whether the variable or field is given a value here.
    pub fn is_written(&self) -> bool {
        let Some(node) = self.token.parent().filter(|_| self.token.kind() == Ident) else { return false };
        match node.kind() {
            Name => node.parent().is_some_and(|parent| matches!(parent.kind(), ParamList | ForStmt | Clause)),
            _ => assignment_of(&node).is_some(),
        }
    }
}

/// The assignment that writes `node`, or a part of it.
pub fn assignment_of(node: &SyntaxNode) -> Option<SyntaxNode> {
    let mut part = node.clone();
    loop {
        let parent = part.parent()?;
        let is_first = || parent.text_range().start() == part.text_range().start();
        match parent.kind() {
            AssignStmt | AssignExpr => return is_first().then_some(parent),
            IndexExpr | FieldExpr | MatrixExpr if is_first() => {}
            Row | MatrixExpr => {}
            _ => return None,
        }
        part = parent;
    }
}

/// Where `name` stands in `text` as a whole word.
pub(crate) fn whole_words(text: &str, name: &str) -> impl Iterator<Item = usize> {
    let joins = |at: usize| text.as_bytes().get(at).is_some_and(|&byte| is_word_byte(byte));
    let starts = text.match_indices(name).map(|(start, _)| start);
    starts.filter(move |&start| !name.is_empty() && !joins(start.wrapping_sub(1)) && !joins(start + name.len()))
}

pub(crate) fn words_in(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !u8::try_from(c).is_ok_and(is_word_byte)).filter(|word| !word.is_empty())
}

impl Document {
    pub(crate) fn new(path: &Path, source: Source, parse: &Parse) -> Self {
        let (values, members, own) = Default::default();
        let (tree, dialect) = (parse.file(), parse.dialect);
        Self { path: path.into(), source, tree, dialect, variables: Variables::new(dialect), values, members, own }
    }

    pub(crate) fn of(db: &dyn Db, file: SourceFile) -> Self {
        Self::new(file.path(db), file.source(db).clone(), parse(db, file))
    }

    /// As if the file held `text`. Its names still resolve, and have their classes, as in the real text.
    pub fn with_text(&self, text: &str) -> Self {
        Self::new(&self.path, text.into(), &syntax::parse(text, self.dialect))
    }

    /// Parses the file if its text `is_wanted`, and adds nothing to the database but the tree of a loaded file.
    pub fn read(db: &dyn Db, project: Project, path: &Path, mut is_wanted: impl FnMut(&str) -> bool) -> Option<Self> {
        db.unwind_if_revision_cancelled();
        if let Some(file) = db.loaded(path, project) {
            return is_wanted(file.text(db)).then(|| Self::of(db, file));
        }
        let dialect = match path.extension()?.to_str()? {
            "m" => project.settings(db).dialect,
            "mpp" => Dialect::Mpp,
            _ => return None,
        };
        let source = db.peek(path, project).filter(|source| is_wanted(&source.text))?;
        let parsed = syntax::parse(&source.text, dialect);
        Some(Self::new(path, source, &parsed))
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    pub fn stem(&self) -> &str {
        self.path.file_stem().and_then(|stem| stem.to_str()).unwrap_or("")
    }

    /// The token that holds all of `range`, which must not be empty.
    pub fn token_over(&self, range: TextRange) -> Option<SyntaxToken> {
        let root = self.tree.syntax();
        (!range.is_empty() && root.text_range().contains_range(range))
            .then(|| root.covering_element(range))?
            .into_token()
    }

    /// The word that `offset` is in or touches.
    pub fn word_at(&self, offset: TextSize) -> Option<Word> {
        let (before, after) = self.text().as_bytes().split_at_checked(offset.into())?;
        let back = before.iter().rev().take_while(|&&byte| is_word_byte(byte)).count();
        let forward = after.iter().take_while(|&&byte| is_word_byte(byte)).count();
        self.word(before.len() - back, back + forward)
    }

    pub fn words_named(&self, name: &str, within: Option<TextRange>) -> impl Iterator<Item = Word> {
        let within = within.unwrap_or(self.tree.range());
        let text = self.text().get(std::ops::Range::<usize>::from(within)).unwrap_or("");
        whole_words(text, name).filter_map(move |start| self.word(usize::from(within.start()) + start, name.len()))
    }

    pub(crate) fn word(&self, start: usize, length: usize) -> Option<Word> {
        let range = TextRange::at(TextSize::new(start as u32), TextSize::new(length as u32));
        let token = self.token_over(range)?;
        matches!(token.kind(), Ident | CommandWord | CharText | StringText | Directive).then_some(Word { token, range })
    }

    /// The function that runs when the file is called.
    pub fn main_function(&self) -> Option<ast::Function> {
        self.tree.functions().next().filter(|_| FileKind::of(&self.tree) == FileKind::Function)
    }

    /// What other files reach by this one's name.
    pub fn own_symbol(&self) -> Symbol {
        let own = || {
            let (class, main) = (self.tree.class(), self.main_function());
            let kind = match FileRole::of(&self.path, FileKind::of(&self.tree)) {
                FileRole::Script => Kind::Script,
                FileRole::Function => Kind::Function,
                FileRole::Class => Kind::Class,
                FileRole::Method => Kind::Method,
            };
            let name = class.map_or_else(|| main?.name(), |class| class.name());
            let range = name.map(|name| name.range()).unwrap_or_default();
            let qualifier = if kind == Kind::Method { String::new() } else { package_of(&self.path) };
            Symbol { qualifier: qualifier.into(), ..Symbol::new(kind, self.stem(), &self.path, range) }
        };
        self.own.get_or_init(own).clone()
    }

    /// Where its `classdef` first declares each member.
    pub(crate) fn member_places(&self) -> &FxHashMap<SmolStr, TextRange> {
        self.members.get_or_init(|| {
            let names: Vec<_> = self.tree.class().iter().flat_map(member_names).collect();
            names.iter().rev().map(|(_, name)| (name.text().into(), name.range())).collect()
        })
    }

    pub(crate) fn values(&self, db: &dyn Db, function: &FunctionId) -> Rc<Values> {
        let gather = || {
            let mut values = Values::default();
            for part in with_lambdas(db, function) {
                let body = body(db, &part);
                for (value, range) in source_map(db, &part).values() {
                    // What follows with the same range is made from the expression, as a statement is.
                    values.by_range.entry(range).or_insert((part.lambda, value));
                    values.calls.extend(matches!(body.op(value), Op::Call(_)).then_some(range.start()));
                }
            }
            Rc::new(values)
        };
        self.values.borrow_mut().entry(function.owner.clone()).or_insert_with(gather).clone()
    }

    /// The function, method signature, class, property or enumeration member whose name is at `range`.
    pub fn declaration_at(&self, range: TextRange) -> Option<SyntaxNode> {
        let first = self.token_over(TextRange::at(range.start(), range.len().min(1.into())))?;
        first.parent().filter(|name| name.kind() == Name)?.parent()
    }

    /// The code that a call of `symbol` runs, or its signature if it is abstract. For a class, its constructor.
    pub fn function_of(&self, symbol: &Symbol) -> Option<SyntaxNode> {
        let declaration = self.declaration_at(symbol.range)?;
        let Some(class) = ast::ClassDef::cast(declaration.clone()) else {
            return matches!(declaration.kind(), Function | MethodSignature).then_some(declaration);
        };
        class.methods().find(|method| self.is_constructor(method)).map(|method| method.syntax().clone())
    }

    pub fn is_constructor(&self, function: &ast::Function) -> bool {
        if function.syntax().parent().is_some_and(|section| section.kind() == MethodsBlock) {
            let class = self.tree.class().and_then(|class| class.name());
            return function.name().zip(class).is_some_and(|(name, class)| name.text() == class.text());
        }
        self.own_symbol().kind == Kind::Class && self.main_function().as_ref() == Some(function)
    }
}
