//! Which names are variables. As in MATLAB, a name is one throughout a function if anything in it assigns the name.

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;
use syntax::ast::{self, AstNode, HasSignature};
use syntax::{Dialect, SyntaxKind, SyntaxNode, TextRange, TextSize};

use super::{Storage, Variable, VariableId};

#[derive(Default)]
pub struct Scope {
    pub variables: Vec<Variable>,
    by_name: FxHashMap<SmolStr, VariableId>,
    /// Where each variable is written, in the order of the text.
    writes: Vec<(TextSize, VariableId)>,
}

/// The variables of a function, or of the script if `node` is a file.
pub fn scope_of(node: &SyntaxNode, dialect: Dialect) -> Scope {
    let mut scope = own_scope(node, dialect);
    let Some(function) = ast::Function::cast(node.clone()) else { return scope };
    let own_header = header_names(&function);
    for outer in node.ancestors().skip(1).filter_map(ast::Function::cast) {
        let inherited = own_scope(outer.syntax(), dialect).variables.into_iter().map(|variable| variable.name);
        for name in inherited.chain(names_assigned_below(&outer, dialect)).filter(|name| !own_header.contains(name)) {
            scope.share(&name);
        }
    }
    for name in names_assigned_below(&function, dialect) {
        scope.share(&name);
    }
    scope
}

/// The variables of `function` that the functions nested in it may write.
fn names_assigned_below(function: &ast::Function, dialect: Dialect) -> Vec<SmolStr> {
    if function.nested_functions().next().is_none() {
        return Vec::new();
    }
    let mut mentioned = header_names(function);
    let mut walk = function.syntax().preorder();
    while let Some(event) = walk.next() {
        let rowan::WalkEvent::Enter(node) = event else { continue };
        match node.kind() {
            SyntaxKind::Function if node != *function.syntax() => walk.skip_subtree(),
            SyntaxKind::NameRef | SyntaxKind::Name => drop(mentioned.insert(node.to_string().into())),
            _ => {}
        }
    }
    let nested = function.syntax().descendants().skip(1).filter_map(ast::Function::cast);
    let assigned = nested.flat_map(|nested| {
        let header = header_names(&nested);
        let names = own_scope(nested.syntax(), dialect).variables.into_iter().map(|variable| variable.name);
        names.filter(move |name| !header.contains(name))
    });
    assigned.filter(|name| mentioned.contains(name)).collect()
}

fn header_names(function: &ast::Function) -> FxHashSet<SmolStr> {
    function.params().iter().chain(&function.outputs()).map(|name| name.text().into()).collect()
}

fn own_scope(node: &SyntaxNode, dialect: Dialect) -> Scope {
    let mut scope = Scope::default();
    if let Some(function) = ast::Function::cast(node.clone()) {
        for name in function.params().iter().chain(&function.outputs()) {
            scope.declare(&name.text());
        }
    }
    scope.scan(node, dialect);
    scope.writes.sort();
    scope
}

impl Scope {
    pub fn find(&self, name: &str) -> Option<VariableId> {
        self.by_name.get(name).copied()
    }

    pub(super) fn declare(&mut self, name: &str) -> VariableId {
        self.find(name).unwrap_or_else(|| {
            let variable = self.add_hidden(name.into());
            self.by_name.insert(name.into(), variable);
            variable
        })
    }

    /// A variable that its name does not lead to.
    pub(super) fn add_hidden(&mut self, name: SmolStr) -> VariableId {
        self.variables.push(Variable { name, storage: Storage::Local });
        VariableId(self.variables.len() as u32 - 1)
    }

    /// Changes what a name leads to, and gives what it led to before.
    pub(super) fn rebind(&mut self, name: &str, variable: Option<VariableId>) -> Option<VariableId> {
        match variable {
            Some(variable) => self.by_name.insert(name.into(), variable),
            None => self.by_name.remove(name),
        }
    }

    pub(super) fn written_in(&self, range: TextRange) -> Vec<VariableId> {
        let first = self.writes.partition_point(|&(offset, _)| offset < range.start());
        let inside = self.writes[first..].iter().take_while(|&&(offset, _)| offset < range.end());
        let mut written: Vec<VariableId> = inside.map(|&(_, variable)| variable).collect();
        written.sort();
        written.dedup();
        written
    }

    fn share(&mut self, name: &str) {
        let variable = self.declare(name);
        self.variables[variable.index()].storage = Storage::Shared;
    }

    fn write(&mut self, name: &str, node: &SyntaxNode) -> VariableId {
        let variable = self.declare(name);
        self.writes.push((node.text_range().start(), variable));
        variable
    }

    fn scan(&mut self, parent: &SyntaxNode, dialect: Dialect) {
        use SyntaxKind::*;
        for node in parent.children() {
            match node.kind() {
                Function | ClassDef | ArgumentsBlock | LambdaExpr => {}
                AssignStmt | AssignExpr => self.targets(node.first_child().and_then(ast::Expr::cast)),
                DeclareStmt => self.declaration(&node),
                Name if matches!(parent.kind(), ForStmt | Clause) => drop(self.write(&node.to_string(), &node)),
                OutputList if parent.kind() == ForStmt => {
                    for name in node.children() {
                        self.write(&name.to_string(), &name);
                    }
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

    fn declaration(&mut self, node: &SyntaxNode) {
        let Some(declaration) = ast::DeclareStmt::cast(node.clone()) else { return };
        for name in declaration.names() {
            let variable = self.write(&name.text(), node);
            let storage = if declaration.is_global() { Storage::Global } else { Storage::Persistent };
            self.variables[variable.index()].storage = storage;
        }
    }

    fn targets(&mut self, target: Option<ast::Expr>) {
        let targets = match target {
            Some(ast::Expr::Matrix(list)) => list.rows().flat_map(|row| row.elements()).collect(),
            single => Vec::from_iter(single),
        };
        for target in targets {
            if let (ast::Expr::Name(name), _) = target.split_chain() {
                self.write(name.text(), name.syntax());
            }
        }
    }
}
