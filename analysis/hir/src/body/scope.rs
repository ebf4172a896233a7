//! The variables of a body under construction, by name and by where they are written.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use syntax::{Dialect, SyntaxNode, TextRange, TextSize};

use super::{Storage, Variable, VariableId};
use crate::variables::{Variables, WriteKind};

#[derive(Default)]
pub(super) struct Scope {
    pub variables: Vec<Variable>,
    by_name: FxHashMap<SmolStr, VariableId>,
    /// Where each variable is written, in the order of the text.
    writes: Vec<(TextSize, VariableId)>,
}

impl Scope {
    /// That of a function, or of the script if `owner` is a file.
    pub fn of(owner: &SyntaxNode, dialect: Dialect, in_nest: bool) -> Self {
        let (mut scope, variables) = (Self::default(), Variables::new(dialect));
        for write in &variables.own(owner).writes {
            let variable = scope.declare(&write.name);
            scope.writes.push((write.node.text_range().start(), variable));
            match write.kind {
                WriteKind::Global => scope.variables[variable.index()].storage = Storage::Global,
                WriteKind::Persistent => scope.variables[variable.index()].storage = Storage::Persistent,
                WriteKind::Input | WriteKind::Output | WriteKind::Assignment => {}
            }
        }
        scope.writes.sort();
        let shared = if in_nest { variables.shared_by(owner) } else { Vec::new() };
        for name in shared {
            let variable = scope.declare(&name);
            scope.variables[variable.index()].storage = Storage::Shared;
        }
        scope
    }

    pub fn find(&self, name: &str) -> Option<VariableId> {
        self.by_name.get(name).copied()
    }

    pub fn declare(&mut self, name: &str) -> VariableId {
        self.find(name).unwrap_or_else(|| {
            let variable = self.add_hidden(name.into());
            self.by_name.insert(name.into(), variable);
            variable
        })
    }

    /// A variable that its name does not lead to.
    pub fn add_hidden(&mut self, name: SmolStr) -> VariableId {
        self.variables.push(Variable { name, storage: Storage::Local });
        VariableId(self.variables.len() as u32 - 1)
    }

    /// Changes what a name leads to, and gives what it led to before.
    pub fn rebind(&mut self, name: &str, variable: Option<VariableId>) -> Option<VariableId> {
        match variable {
            Some(variable) => self.by_name.insert(name.into(), variable),
            None => self.by_name.remove(name),
        }
    }

    pub fn written_in(&self, range: TextRange) -> Vec<VariableId> {
        let first = self.writes.partition_point(|&(offset, _)| offset < range.start());
        let inside = self.writes[first..].iter().take_while(|&&(offset, _)| offset < range.end());
        let mut written: Vec<VariableId> = inside.map(|&(_, variable)| variable).collect();
        written.sort();
        written.dedup();
        written
    }
}
