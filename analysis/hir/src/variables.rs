//! Which names are variables, and whose. As in MATLAB, a name is one throughout a function if anything in it assigns
//! the name, and nested functions share it with the outermost function that mentions it.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use syntax::SyntaxKind::*;
use syntax::ast::{self, AstNode, HasSignature};
use syntax::{Dialect, SyntaxNode};

/// The variables of one tree. An owner is a function, an anonymous function, or the file of a script.
pub struct Variables {
    dialect: Dialect,
    scanned: RefCell<FxHashMap<SyntaxNode, Rc<OwnNames>>>,
}

/// A name that declares or assigns a variable.
#[derive(Clone)]
pub struct Write {
    pub name: SmolStr,
    pub node: SyntaxNode,
    pub kind: WriteKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    Input,
    Output,
    Global,
    Persistent,
    Assignment,
}

/// The names in one owner, leaving out the functions inside it.
pub(crate) struct OwnNames {
    owner: SyntaxNode,
    /// Inputs, outputs, and then the rest in the order of the text.
    pub writes: Vec<Write>,
    globals: Vec<Write>,
    nested: Vec<SyntaxNode>,
    /// Positions in `writes`. This and `read` cost more than the rest, and most bodies are built without them.
    by_name: OnceCell<FxHashMap<SmolStr, Vec<usize>>>,
    read: OnceCell<FxHashSet<SmolStr>>,
}

impl Variables {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, scanned: RefCell::default() }
    }

    /// The owner of the variable that `name` would be at `node`. Inputs and outputs belong to their own function,
    /// whatever is around it.
    pub fn owner_of(&self, node: &SyntaxNode, name: &str) -> Option<SyntaxNode> {
        let mut owner = None;
        for outer in owners_around(node) {
            let names = self.own(&outer);
            if names.has_in_header(name) {
                return Some(outer);
            }
            if outer.kind() != LambdaExpr && names.mentions(name) {
                owner = Some(outer);
            }
        }
        owner
    }

    /// What `find` first gives for the writes of the variable that `owner` has, in it and in those that share it.
    pub fn find_write<T>(
        &self,
        owner: &SyntaxNode,
        name: &str,
        find: &mut dyn FnMut(&Write) -> Option<T>,
    ) -> Option<T> {
        let names = self.own(owner);
        let own = names.writes_of(name).find_map(&mut *find);
        own.or_else(|| self.sharing(&names, name).find_map(|nested| self.find_write(nested, name, find)))
    }

    /// Where the variable that `owner` has is declared `global`, if it is.
    pub fn global_declaration(&self, owner: &SyntaxNode, name: &str) -> Option<Write> {
        let names = self.own(owner);
        let own = names.globals.iter().find(|write| write.name == name).cloned();
        own.or_else(|| self.sharing(&names, name).find_map(|nested| self.global_declaration(nested, name)))
    }

    /// The functions directly inside an owner that do not have a variable of their own by this name.
    fn sharing<'a>(&'a self, owner: &'a OwnNames, name: &'a str) -> impl Iterator<Item = &'a SyntaxNode> {
        owner.nested.iter().filter(move |nested| !self.own(nested).has_in_header(name))
    }

    /// The name of every variable that code at `node` can use, sorted.
    pub fn visible_at(&self, node: &SyntaxNode) -> Vec<SmolStr> {
        let mut names = Vec::new();
        for owner in owners_around(node).map(|owner| self.own(&owner)) {
            names.extend(owner.writes.iter().map(|write| write.name.clone()));
            names.extend((!owner.nested.is_empty()).then(|| owner.read().iter().cloned()).into_iter().flatten());
        }
        names.sort();
        names.dedup();
        names.retain(|name| self.owner_of(node, name).is_some_and(|owner| self.is_written(&owner, name)));
        names
    }

    /// The variables of `function` that it takes from around it, or that a function nested in it writes.
    pub(crate) fn shared_by(&self, function: &SyntaxNode) -> Vec<SmolStr> {
        let own = self.own(function);
        let is_written_below = |name: &str| self.sharing(&own, name).any(|nested| self.is_written(nested, name));
        let mut names = self.visible_at(function);
        names.retain(|name| self.owner_of(function, name).as_ref() != Some(function) || is_written_below(name));
        names
    }

    fn is_written(&self, owner: &SyntaxNode, name: &str) -> bool {
        self.find_write(owner, name, &mut |_| Some(())).is_some()
    }

    pub(crate) fn own(&self, owner: &SyntaxNode) -> Rc<OwnNames> {
        let scan = || Rc::new(OwnNames::of(owner, self.dialect));
        self.scanned.borrow_mut().entry(owner.clone()).or_insert_with(scan).clone()
    }
}

/// The owners whose variables `node` can see, innermost first. A function does not see the script's.
fn owners_around(node: &SyntaxNode) -> impl Iterator<Item = SyntaxNode> {
    let sees_script = !node.ancestors().any(|node| matches!(node.kind(), Function | ClassDef));
    node.ancestors()
        .filter(move |node| matches!(node.kind(), LambdaExpr | Function) || node.kind() == File && sees_script)
}

impl OwnNames {
    fn of(owner: &SyntaxNode, dialect: Dialect) -> Self {
        let (writes, globals, nested, by_name, read) = Default::default();
        let mut names = Self { owner: owner.clone(), writes, globals, nested, by_name, read };
        if let Some(lambda) = ast::LambdaExpr::cast(owner.clone()) {
            names.declare(lambda.params(), WriteKind::Input);
            return names;
        }
        if let Some(function) = ast::Function::cast(owner.clone()) {
            names.declare(function.params(), WriteKind::Input);
            names.declare(function.outputs(), WriteKind::Output);
            names.nested = function.nested_functions().map(|nested| nested.syntax().clone()).collect();
        }
        names.scan(owner, dialect);
        names.globals = names.writes.iter().filter(|write| write.kind == WriteKind::Global).cloned().collect();
        names
    }

    fn scan(&mut self, parent: &SyntaxNode, dialect: Dialect) {
        for node in parent.children() {
            match node.kind() {
                AssignStmt | AssignExpr => self.assign(node.first_child().and_then(ast::Expr::cast)),
                DeclareStmt if let Some(statement) = ast::DeclareStmt::cast(node.clone()) => {
                    let kind = if statement.is_global() { WriteKind::Global } else { WriteKind::Persistent };
                    self.declare(statement.names(), kind);
                }
                Name if matches!(parent.kind(), ForStmt | Clause) => {
                    self.declare(ast::Name::cast(node.clone()), WriteKind::Assignment);
                }
                OutputList if parent.kind() == ForStmt => {
                    self.declare(node.children().filter_map(ast::Name::cast), WriteKind::Assignment);
                }
                _ => {}
            }
            let holds_statements = matches!(
                node.kind(),
                Block | Clause | IfStmt | ForStmt | WhileStmt | DoStmt | SwitchStmt | TryStmt | UnwindStmt | SpmdStmt
            );
            // Only Octave can assign inside an expression.
            if holds_statements || (dialect == Dialect::Octave && !matches!(node.kind(), Function | ClassDef)) {
                base::with_stack(|| self.scan(&node, dialect));
            }
        }
    }

    fn declare(&mut self, names: impl IntoIterator<Item = ast::Name>, kind: WriteKind) {
        let write = |name: ast::Name| Write { name: name.text().into(), node: name.syntax().clone(), kind };
        self.writes.extend(names.into_iter().map(write));
    }

    fn assign(&mut self, target: Option<ast::Expr>) {
        for target in target.into_iter().flat_map(ast::Expr::into_targets) {
            if let (ast::Expr::Name(name), _) = target.split_chain() {
                self.writes.push(Write {
                    name: name.text().into(),
                    node: name.syntax().clone(),
                    kind: WriteKind::Assignment,
                });
            }
        }
    }

    fn writes_of(&self, name: &str) -> impl Iterator<Item = &Write> {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: FxHashMap<_, Vec<_>> = FxHashMap::default();
            for (position, write) in self.writes.iter().enumerate() {
                by_name.entry(write.name.clone()).or_default().push(position);
            }
            by_name
        });
        by_name.get(name).into_iter().flatten().map(|&position| &self.writes[position])
    }

    fn has_in_header(&self, name: &str) -> bool {
        self.writes_of(name).next().is_some_and(|first| matches!(first.kind, WriteKind::Input | WriteKind::Output))
    }

    fn mentions(&self, name: &str) -> bool {
        self.writes_of(name).next().is_some() || self.read().contains(name)
    }

    fn read(&self) -> &FxHashSet<SmolStr> {
        self.read.get_or_init(|| {
            let (mut read, mut walk) = (FxHashSet::default(), self.owner.preorder());
            while let Some(event) = walk.next() {
                match event {
                    rowan::WalkEvent::Enter(node)
                        if matches!(node.kind(), Function | ClassDef) && node != self.owner =>
                    {
                        walk.skip_subtree();
                    }
                    rowan::WalkEvent::Enter(node) => {
                        read.extend(ast::NameRef::cast(node).map(|name| name.text().into()))
                    }
                    rowan::WalkEvent::Leave(_) => {}
                }
            }
            read
        })
    }
}
