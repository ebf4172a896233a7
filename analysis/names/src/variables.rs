//! The variables that `hir` finds, as symbols.

use hir::variables::{Write, WriteKind};
use syntax::SyntaxNode;

use crate::{Document, Finder, Kind, Symbol, assignment_of, function_around};

impl Document {
    pub fn variable(&self, node: &SyntaxNode, name: &str) -> Option<Symbol> {
        let owner = self.variables.owner_of(node, name)?;
        let first = self.variables.find_write(&owner, name, &mut |write| Some(write.clone()))?;
        let (kind, declaration) = match self.variables.global_declaration(&owner, name) {
            Some(global) => (Kind::Global, global),
            None => (if first.kind == WriteKind::Input { Kind::Input } else { Kind::Variable }, first),
        };
        let reach = (kind != Kind::Global).then(|| owner.text_range());
        Some(Symbol { reach, ..Symbol::new(kind, name, &self.path, declaration.node.text_range()) })
    }

    /// Every variable that code at `node` can use.
    pub fn variables_at(&self, node: &SyntaxNode) -> Vec<Symbol> {
        let names = self.variables.visible_at(node).into_iter().filter(|name| name != "~");
        names.filter_map(|name| self.variable(node, &name)).collect()
    }

    /// The name that assigns the variable that `name` is at `node`, if nothing else declares or assigns it.
    pub(crate) fn only_write(&self, node: &SyntaxNode, name: &str) -> Option<SyntaxNode> {
        let mut first = None;
        let mut second = |write: &Write| first.replace(write.node.clone());
        let second = self.variables.find_write(&self.variables.owner_of(node, name)?, name, &mut second);
        first.filter(|_| second.is_none())
    }
}

impl Finder<'_> {
    /// Whether the name of a variable is a call at `node`, since nothing has assigned it yet, as in `max = max(x)`.
    pub(crate) fn is_read_too_early(&self, document: &Document, node: &SyntaxNode) -> bool {
        assignment_of(node).is_none()
            && self.in_database(document, |db, file| {
                document.values(db, &function_around(db, file, node)).calls.contains(&node.text_range().start())
            })
    }
}
