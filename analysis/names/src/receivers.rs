//! What stands before a dot, or is passed to a method: a package, a class, an object of a known class, or other.
//!
//! The classes are inference's likely facts. A variable or field has one answer wherever it stands, so that all its
//! uses are uses of one symbol.

use std::rc::Rc;

use base::{Db, SourceFile};
use facts::rules::Step;
use facts::{Class, Fact};
use hir::classes;
use hir::items::{function_at, main_function};
use infer::likely::Likely;
use library::catalogue;
use syntax::SyntaxKind;
use syntax::ast::{AstNode, Expr};

use crate::{Document, Finder, Kind, Symbol};

#[derive(Clone)]
pub enum Receiver {
    Package(String),
    /// The class's own name, through which static members are reached.
    Class(Rc<Document>),
    Object(Rc<Document>),
    /// No object of the project's classes.
    Plain,
    Unknown,
}

impl Receiver {
    /// A class's name alone calls its constructor.
    pub(crate) fn as_value(&self) -> Self {
        match self {
            Self::Class(class) => Self::Object(class.clone()),
            Self::Package(_) => Self::Unknown,
            other => other.clone(),
        }
    }
}

impl Finder<'_> {
    /// The symbol that an expression names or indexes, and what the expression gives.
    pub fn meaning(&self, document: &Document, expr: &Expr) -> (Option<Symbol>, Receiver) {
        base::with_stack(|| match expr.clone().without_parens() {
            named @ (Expr::Name(_) | Expr::Field(_)) => match (self.named_by(document, &named), named) {
                (Some(symbol), named) if symbol.kind == Kind::Builtin => {
                    (Some(symbol), self.inferred(document, &named))
                }
                (Some(symbol), _) => (Some(symbol.clone()), self.receiver(document, &symbol)),
                // The packages of built-ins, such as `containers`, have no folder.
                (None, Expr::Name(name)) if is_builtin_package(name.text()) => {
                    (None, Receiver::Package(name.text().into()))
                }
                (None, _) => (None, Receiver::Unknown),
            },
            ref whole @ Expr::Index(ref index) => {
                let Some(base) = index.base() else { return (None, Receiver::Unknown) };
                let (symbol, receiver) = self.meaning(document, &base);
                let is_handle = || self.with_fact(document, &base, |_, fact| fact.is(Class::Handle)) == Some(true);
                let gives_other = index.arg_list().is_some_and(|list| list.has_braces())
                    || symbol.as_ref().is_some_and(|symbol| symbol.kind == Kind::Builtin)
                    || matches!(receiver, Receiver::Plain) && is_handle();
                (symbol, if gives_other { self.inferred(document, whole) } else { receiver.as_value() })
            }
            Expr::Literal(_) => (None, Receiver::Plain),
            other => (None, self.inferred(document, &other)),
        })
    }

    fn inferred(&self, document: &Document, expr: &Expr) -> Receiver {
        self.with_fact(document, expr, |db, fact| self.receiver_of(db, std::slice::from_ref(fact)))
            .unwrap_or(Receiver::Unknown)
    }

    fn with_fact<T>(&self, document: &Document, expr: &Expr, ask: impl FnOnce(&dyn Db, &Fact) -> T) -> Option<T> {
        self.in_database(document, |db, file| {
            let function = function_at(db, file, expr.range().start())?;
            let (lambda, value) = *document.values(db, &function).by_range.get(&expr.range())?;
            Some(ask(db, Likely::new(db, file).inference(&function.with_lambda(lambda)).fact(value)))
        })
    }

    /// What `symbol` holds or, if it is a function, returns. It is used in `from`.
    pub fn receiver(&self, from: &Document, symbol: &Symbol) -> Receiver {
        if let Some(known) = self.receivers.borrow().get(symbol) {
            return known.clone();
        }
        let receiver = match symbol.kind {
            Kind::Package => Receiver::Package(symbol.full_name()),
            Kind::Class => self.document(&symbol.path).map_or(Receiver::Unknown, Receiver::Class),
            Kind::Global | Kind::Script | Kind::Builtin => Receiver::Unknown,
            _ => self.in_database(from, |db, file| {
                self.receiver_of(db, &facts_of(db, file, from, symbol).unwrap_or_default())
            }),
        };
        self.receivers.borrow_mut().insert(symbol.clone(), receiver.clone());
        receiver
    }

    fn receiver_of(&self, db: &dyn Db, facts: &[Fact]) -> Receiver {
        let joined = facts.iter().fold(Fact::NOTHING, |all, fact| all.join(fact));
        match joined.object_class() {
            Some(class) => self.document(class.path(db)).map_or(Receiver::Unknown, Receiver::Object),
            // `[]` alone is waiting for a value, which may be an object.
            None if !joined.has_value() || joined.may_be(Class::Object) || joined == Fact::empty() => Receiver::Unknown,
            None => Receiver::Plain,
        }
    }
}

/// All that a symbol which is used in `from`, the document of `file`, is likely to hold or return.
fn facts_of(db: &dyn Db, file: SourceFile, from: &Document, symbol: &Symbol) -> Option<Vec<Fact>> {
    let likely = Likely::new(db, file);
    let home = || db.load(&symbol.path, file.project(db));
    let first = |outputs: Vec<Fact>| outputs.into_iter().next().unwrap_or_else(Fact::unknown);
    if symbol.kind == Kind::Function {
        let local = symbol.reach.and_then(|_| function_at(db, file, symbol.range.start()));
        return Some(vec![first(likely.outputs(&local.or_else(|| main_function(db, home()?))?))]);
    }
    // A field has the place of the variable or property that holds it.
    let dotted = if symbol.kind.is_field() { symbol.full_name() } else { symbol.name.to_string() };
    let mut names = dotted.split('.');
    let root = names.next()?;
    let mut facts =
        if symbol.reach.is_some() {
            let declaration = from.token_over(symbol.range)?.parent()?;
            let owner =
                from.variables.owner_of(&declaration, root).filter(|owner| owner.kind() != SyntaxKind::LambdaExpr)?;
            likely.variable(&crate::function_around(db, file, &owner), root)
        } else {
            let class = classes::class_of_file(db, home().filter(|_| !symbol.range.is_empty())?).or_else(home)?;
            vec![first(likely.member(
                &classes::member(db, class, root).filter(|_| symbol.kind.is_member() || symbol.kind.is_field())?,
            ))]
        };
    for name in names {
        let field = |fact: &Fact| match likely.select(fact, &Step::Field(Some(name.into()))) {
            // A struct that does not have the field yet says nothing about it.
            None if fact.fields().is_some_and(|fields| !fields.is_open) || fact.shape.is_empty() => Fact::NOTHING,
            outputs => first(outputs.unwrap_or_default()),
        };
        facts = facts.iter().map(field).collect();
    }
    Some(facts)
}

fn is_builtin_package(name: &str) -> bool {
    static PACKAGES: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
        catalogue::all().filter_map(|builtin| Some(builtin.name.split_once('.')?.0)).collect()
    });
    PACKAGES.contains(&name)
}
