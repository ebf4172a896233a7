//! From a word to its symbol, by where the word stands.

use base::{Db, SourceFile};
use hir::classes;
use hir::items::{FunctionId, functions_of, main_function};
use hir::resolve::{self, InScope, OnPath};
use syntax::SyntaxKind::*;
use syntax::ast::{self, AstNode, Expr};
use syntax::{SyntaxNode, TextRange};

use crate::{Document, Finder, Kind, Receiver, Symbol, Word, function_around, qualified};

impl Finder<'_> {
    pub fn symbol(&self, document: &Document, word: &Word) -> Option<Symbol> {
        let node = word.token.parent()?;
        match (word.token.kind(), node.kind()) {
            (Ident, NameRef | FieldExpr) => self.named_by(document, &Expr::cast(node)?),
            (Ident, Name) => self.in_declaration(document, &node, word),
            (Ident, Error) if word.is_bare(document) => self.lookup(document, &node, word.text()),
            (Ident, _) => None,
            (Directive, _) => self.in_directive(document, &node, word),
            _ => self.in_text(document, &node, word),
        }
    }

    /// What a name, or a name after a dot, refers to.
    pub fn named_by(&self, document: &Document, expr: &Expr) -> Option<Symbol> {
        let node = expr.syntax();
        let inherited = |name: &str| {
            let class = self.dotted(document, node, &ast::SuperExpr::cast(node.parent()?)?.class()?.text(), false)?;
            self.member(&*self.document(&class.path)?, name)
        };
        let is_inherited = node.parent().is_some_and(|parent| parent.kind() == syntax::SyntaxKind::SuperExpr);
        match expr {
            Expr::Field(field) if is_inherited => inherited(field.field()?.text()),
            Expr::Field(field) => {
                let (base, receiver) = self.meaning(document, &field.base()?);
                self.select(document, base, &receiver, field.field()?.text())
            }
            Expr::Name(name) => {
                let variable = document.variable(node, name.text());
                if variable.is_some() && !self.is_read_too_early(document, node) {
                    return variable;
                }
                if is_inherited {
                    return inherited(name.text());
                }
                let function = self.function(document, node, name.text());
                let method = || self.dispatch(document, node, name.text());
                let is_ahead_of_methods = function.as_ref().is_some_and(Symbol::is_ahead_of_methods);
                if is_ahead_of_methods { function } else { method().or(function).or(variable) }
            }
            _ => None,
        }
    }

    /// What `name` would be if it stood alone at `node`.
    pub fn lookup(&self, document: &Document, node: &SyntaxNode, name: &str) -> Option<Symbol> {
        document.variable(node, name).or_else(|| self.function(document, node, name))
    }

    fn function(&self, document: &Document, node: &SyntaxNode, name: &str) -> Option<Symbol> {
        self.in_database(document, |db, file| match resolve::in_scope(db, &function_around(db, file, node), name) {
            InScope::Local(function) => self.local_symbol(db, file, &function),
            InScope::Path { name: full, .. } if full != name => self.absolute(document, &full),
            InScope::Path { .. } => self.on_path(document, name),
        })
    }

    fn local_symbol(&self, db: &dyn Db, file: SourceFile, function: &FunctionId) -> Option<Symbol> {
        let document = self.document(file.path(db))?;
        if main_function(db, file).as_ref() == Some(function) {
            return Some(document.own_symbol());
        }
        let outer = function.outwards().nth(1).and_then(|outer| outer.place(db));
        let reach = Some(outer.map_or(document.tree.range(), |outer| outer.range));
        Some(Symbol {
            reach,
            ..Symbol::new(Kind::Function, function.name(db), &document.path, function.place(db)?.name_range)
        })
    }

    /// The functions of its own file that code at `node` can call.
    pub fn functions_at(&self, document: &Document, node: &SyntaxNode) -> Vec<Symbol> {
        self.in_database(document, |db, file| {
            let from = function_around(db, file, node);
            let is_visible = |function: &FunctionId| {
                matches!(resolve::in_scope(db, &from, function.name(db)), InScope::Local(found) if found == *function)
            };
            let functions = functions_of(db, file).into_iter().filter(is_visible);
            functions.filter_map(|function| self.local_symbol(db, file, &function)).collect()
        })
    }

    pub fn imports_at(&self, document: &Document, node: &SyntaxNode) -> Vec<String> {
        self.in_database(document, |db, file| {
            resolve::imports(db, &function_around(db, file, node)).into_iter().map(str::to_owned).collect()
        })
    }

    /// The method that a call such as `area(shape)` runs.
    pub fn dispatch(&self, document: &Document, callee: &SyntaxNode, name: &str) -> Option<Symbol> {
        let call = callee.parent().and_then(ast::IndexExpr::cast)?;
        // A search would otherwise infer every file that calls a common function.
        (document.path == self.here.path || self.is_member_name(name)).then_some(())?;
        let classes = call.arg_list()?.arguments().filter_map(|argument| self.class_of(document, &argument));
        self.member_symbol(&classes::dispatch(self.db, classes.map(|class| self.class_file(&class)), name)?)
    }

    /// A file, package or built-in by its full name.
    pub fn on_path(&self, from: &Document, name: &str) -> Option<Symbol> {
        match resolve::on_path(self.db, self.project, &from.path, name) {
            // A MEX or P-code file often has its source or its help beside it.
            OnPath::Files(paths) => {
                match &paths.iter().filter_map(|path| self.document(path)).collect::<Vec<_>>()[..] {
                    [only] => Some(only.own_symbol()),
                    _ => None,
                }
            }
            OnPath::Package => Some(Symbol::placeless(Kind::Package, name)),
            OnPath::Builtin(_) => Some(Symbol::placeless(Kind::Builtin, name)),
            OnPath::Nothing => None,
        }
    }

    /// What `name` is after a dot.
    pub fn select(&self, from: &Document, base: Option<Symbol>, receiver: &Receiver, name: &str) -> Option<Symbol> {
        let kind = match receiver {
            Receiver::Package(package) => return self.on_path(from, &qualified(package, name)),
            Receiver::Class(class) | Receiver::Object(class) => return self.member(class, name),
            Receiver::Plain => Kind::Field,
            Receiver::Unknown => Kind::FieldOrMember,
        };
        Some(match base {
            Some(base) if base.kind.is_variable() || base.kind.is_field() || base.kind == Kind::Property => {
                Symbol { kind, name: name.into(), qualifier: base.full_name().into(), ..base }
            }
            _ => Symbol::new(kind, name, &from.path, TextRange::default()),
        })
    }

    /// A dotted name as it is used at `node`.
    pub fn dotted(&self, document: &Document, node: &SyntaxNode, name: &str, may_be_variable: bool) -> Option<Symbol> {
        let (head, rest) = name.split_once('.').unwrap_or((name, ""));
        let variable = may_be_variable.then(|| document.variable(node, head)).flatten();
        self.follow(document, head, variable.or_else(|| self.function(document, node, head)), rest)
    }

    /// A dotted name that neither imports nor local functions can change.
    pub(crate) fn absolute(&self, document: &Document, name: &str) -> Option<Symbol> {
        let (head, rest) = name.split_once('.').unwrap_or((name, ""));
        self.follow(document, head, self.on_path(document, head), rest)
    }

    fn follow(&self, document: &Document, head: &str, first: Option<Symbol>, rest: &str) -> Option<Symbol> {
        let Some(first) = first else {
            return self.on_path(document, &qualified(head, rest)).filter(|_| !rest.is_empty());
        };
        rest.split_terminator('.').try_fold(first, |base, name| {
            let receiver = self.receiver(document, &base);
            self.select(document, Some(base), &receiver, name)
        })
    }

    fn in_declaration(&self, document: &Document, node: &SyntaxNode, word: &Word) -> Option<Symbol> {
        let parent = node.parent()?;
        let section = parent.parent().map(|section| section.kind());
        let so_far = &document.text()[TextRange::new(node.text_range().start(), word.range.end())];
        let is_dotted = node.text_range() != word.range;
        let own_member = || self.member(&*self.class_of_file(&document.path)?, word.text());
        let is_first_name = || parent.children().next().as_ref() == Some(node);
        match parent.kind() {
            ClassDef => Some(document.own_symbol()),
            Function if ast::Function::cast(parent.clone()).is_some_and(|it| document.is_constructor(&it)) => {
                Some(document.own_symbol())
            }
            // The `get` of `get.Level` names nothing.
            Function | MethodSignature if section == Some(MethodsBlock) => {
                own_member().filter(|_| !is_dotted || so_far.contains('.'))
            }
            Function if document.own_symbol().range == node.text_range() => Some(document.own_symbol()),
            Function => {
                self.in_database(document, |db, file| self.local_symbol(db, file, &function_around(db, file, &parent)))
            }
            EventsBlock | EnumerationMember => own_member(),
            Declaration if is_first_name() && section == Some(PropertiesBlock) => own_member(),
            Declaration => self.dotted(document, node, so_far, is_first_name()),
            HandleExpr => self.dotted(document, node, so_far, is_dotted),
            Superclasses | MetaclassExpr | SuperExpr => self.dotted(document, node, so_far, false),
            Attribute => None,
            NameValueExpr => self.in_text(document, node, word),
            // A type instance describes the function that follows it.
            TypeDeclaration => {
                let function = std::iter::successors(parent.parent(), SyntaxNode::next_sibling);
                document.variable(&function.into_iter().find(|node| node.kind() == Function)?, word.text())
            }
            _ => document.variable(node, word.text()),
        }
    }
}

impl Symbol {
    /// Whether a call goes to this function even if an argument's class has a method of its name.
    pub fn is_ahead_of_methods(&self) -> bool {
        let is_main_function = self.reach.is_none();
        resolve::is_ahead_of_methods(&self.path, is_main_function)
            || self.kind == Kind::Builtin && !self.qualifier.is_empty()
    }
}
