//! The methods of a project's classes, any of which a call such as `area(shape)` may reach.

use std::path::PathBuf;

use base::{Db, Project, SourceFile, is_source};
use hir::items::{Parent, outline};
use rustc_hash::FxHashSet;
use smol_str::SmolStr;

use super::{Code, Diagnostic, Severity};

/// Drops each hint that a called name is not found, where some class has such a method.
pub(super) fn excuse_calls(db: &dyn Db, file: SourceFile, found: &mut Vec<Diagnostic>) {
    let text = file.text(db);
    found.retain(|diagnostic| {
        let is_call = || text[diagnostic.range.end().into()..].trim_start().starts_with('(');
        let is_missing = diagnostic.code == Code::UndefinedName && diagnostic.severity == Severity::Hint;
        !(is_missing && is_call() && method_names(db, file.project(db)).contains(&text[diagnostic.range]))
    });
}

#[salsa::tracked]
fn method_names(db: &dyn Db, project: Project) -> FxHashSet<SmolStr> {
    let classes = possible_classes(db, project).iter().filter_map(|path| db.load(path, project));
    let functions = classes.flat_map(|class| &outline(db, class).functions);
    functions.filter(|key| key.parent == Parent::Class).map(|key| key.name.clone()).collect()
}

/// Loading every file would keep the whole project, so this peeks, and looks again only when files come or go.
/// A file that is still blank may be about to become a class.
#[salsa::tracked]
fn possible_classes(db: &dyn Db, project: Project) -> Vec<PathBuf> {
    let may_be_class = |text: &str| text.contains("classdef") || text.trim().is_empty();
    let sources = project.index(db).paths().filter(|path| is_source(path));
    let classes = sources.filter(|path| {
        salsa::Database::unwind_if_revision_cancelled(db);
        db.peek(path, project).is_none_or(|source| may_be_class(&source.text))
    });
    classes.map(PathBuf::from).collect()
}
