//! The variables that live outside SSA: global, persistent, and shared with nested functions.

use hir::body::{self, Storage, ValueId, VariableId};
use hir::items::{FunctionId, functions_of};
use infer::Statics;
use smol_str::{SmolStr, format_smolstr};

use super::calls::Callee;
use super::value::{Target, Value};
use super::{Lowerer, Lowering};

impl Lowerer<'_> {
    /// The name under which a variable that is not local is kept.
    pub(super) fn static_key(&mut self, variable: VariableId) -> Option<SmolStr> {
        let variable = self.frame.body.variable(variable);
        if variable.storage == Storage::Local {
            return self.workspace_key(&variable.name);
        }
        let Callee::User(function) = self.frame.callee.clone() else { return None };
        Some(self.key_of(&function, variable))
    }

    fn key_of(&mut self, function: &FunctionId, variable: &body::Variable) -> SmolStr {
        let owner = Statics::owner(function, variable);
        let owner = owner.map_or(0, |owner| self.specialisations.number_of(Callee::User(owner)));
        let key = format_smolstr!("{}#{owner}", variable.name);
        self.declarations.entry(key.clone()).or_insert_with(|| (variable.storage, self.place.clone()));
        key
    }

    pub(super) fn state_of(&mut self, variable: VariableId, state: ValueId) -> Value {
        match self.static_key(variable) {
            Some(key) => self.statics.field(&key).cloned().unwrap_or(Value::Unset),
            None => self.with_assumptions(&self.frame.values[state.index()]),
        }
    }

    /// Sets a variable. Gives its value for SSA, which is none unless it is local.
    pub(super) fn keep(&mut self, variable: VariableId, value: Value) -> Value {
        if let Some(key) = self.static_key(variable) {
            self.statics = self.statics.with_field(&key, value);
            return Value::Unset;
        }
        // A local variable may still be read by the functions nested in its owner.
        if let (Callee::User(function), true) = (self.frame.callee.clone(), self.frame.body.in_nest) {
            let shared =
                body::Variable { name: self.frame.body.variable(variable).name.clone(), storage: Storage::Shared };
            let is_nested = |inner: &FunctionId| inner.outwards().skip(1).any(|outer| outer.owner == function.owner);
            let mut nested = functions_of(self.db, function.file).into_iter().filter(is_nested);
            if nested.any(|inner| body::body(self.db, &inner).variables.contains(&shared)) {
                let key = self.key_of(&function, &shared);
                self.statics = self.statics.with_field(&key, value.clone());
            }
        }
        value
    }

    /// What `clear` does to global and persistent variables. The body has already forgotten its own.
    pub(super) fn clear_statics(&mut self, arguments: &[Value]) -> Lowering<()> {
        let words: Option<Vec<&str>> = arguments.iter().map(Value::text).collect();
        let Some(words) = words.filter(|words| !words.contains(&"-regexp")) else {
            return self.refuse("this form of `clear` cannot be compiled", "name each variable in the code");
        };
        self.forget_in_workspace(|name| body::is_cleared(&words, name));
        let mut spared = Vec::new();
        for running in self.active.clone() {
            spared.push(self.specialisations.number_of(running));
        }
        let mut named = Vec::new();
        for word in words.iter().filter(|word| syntax::is_identifier(word)) {
            if let Target::Function(function @ Callee::User(_)) = self.target_named(word) {
                named.push(self.specialisations.number_of(function));
            }
        }
        let is_cleared = |key: &str| {
            let Some((name, Ok(owner))) = key.split_once('#').map(|(name, owner)| (name, owner.parse())) else {
                return false;
            };
            match (&words[..], owner) {
                (["all" | "-all" | "classes" | "global" | "-global"], 0) => true,
                (["global" | "-global", patterns @ ..], 0) => patterns.iter().any(|it| body::matches_pattern(it, name)),
                (["all" | "-all" | "classes" | "functions"], 1..) => !spared.contains(&owner),
                _ => named.contains(&owner) && !spared.contains(&owner),
            }
        };
        if let Value::Struct(fields) = &self.statics {
            self.statics = Value::record(fields.iter().filter(|(key, _)| !is_cleared(key)).cloned().collect());
        }
        Ok(())
    }
}
