//! What a file defines, as a tree; and the definitions of a whole project that match a query.

use std::path::Path;

use base::{Db, Project, SourceFile};
use hir::folders::class_folder;
use names::{Document, Finder, Kind, assignment_of, qualified};
use rustc_hash::FxHashSet;
use syntax::ast::{self, AstNode};
use syntax::{SyntaxKind, SyntaxNode, TextRange};

use super::folding::sections;
use super::help::{call_form, one_line};
use super::navigation::Location;
use crate::budgets;

pub struct Entry {
    pub name: String,
    pub detail: String,
    pub kind: EntryKind,
    pub range: TextRange,
    pub name_range: TextRange,
    pub children: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Symbol(Kind),
    Constructor,
    Section,
}

pub struct Match {
    pub name: String,
    /// The packages, class or function that hold it.
    pub container: String,
    pub kind: EntryKind,
    pub location: Location,
}

/// Functions, classes and members; and for a script, its sections and variables.
pub fn outline(db: &dyn Db, file: SourceFile) -> Vec<Entry> {
    let document = Finder::new(db, file).here;
    let root = document.tree.syntax();
    let mut entries = definitions(&document, root);
    for variable in document.variables_at(root) {
        let assignment = document.token_over(variable.range).and_then(|name| assignment_of(&name.parent()?));
        entries.extend(assignment.map(|assignment| Entry {
            range: assignment.text_range(),
            ..Entry::new(&variable.name, EntryKind::Symbol(variable.kind), variable.range)
        }));
    }
    entries.sort_by_key(|entry| entry.range.start());
    let mut titled: Vec<Entry> = Vec::new();
    for (heading, range) in sections(root) {
        let title = heading.text().trim_start_matches(['%', '#']).trim();
        if !title.is_empty() {
            titled.push(Entry { range, ..Entry::new(title, EntryKind::Section, heading.text_range()) });
        }
    }
    for entry in entries {
        let holder = titled.iter_mut().take_while(|section| section.kind == EntryKind::Section);
        match holder.into_iter().find(|section| section.range.contains_range(entry.range)) {
            Some(section) => section.children.push(entry),
            None => titled.push(entry),
        }
    }
    titled.sort_by_key(|entry| entry.range.start());
    titled
}

impl Entry {
    pub fn new(name: &str, kind: EntryKind, range: TextRange) -> Self {
        Self { name: name.to_owned(), detail: String::new(), kind, range, name_range: range, children: Vec::new() }
    }
}

fn definitions(document: &Document, parent: &SyntaxNode) -> Vec<Entry> {
    use SyntaxKind::*;
    let entries = parent.children().flat_map(|node| match node.kind() {
        Block | PropertiesBlock | MethodsBlock | EventsBlock | EnumerationBlock => definitions(document, &node),
        _ => Vec::from_iter(definition(document, &node)),
    });
    entries.collect()
}

/// The entry for a node that defines something, with all that it holds.
pub fn definition(document: &Document, node: &SyntaxNode) -> Option<Entry> {
    use SyntaxKind::*;
    let section = node.parent()?.kind();
    let kind = match (node.kind(), ast::Function::cast(node.clone())) {
        (_, Some(function)) if document.is_constructor(&function) => EntryKind::Constructor,
        (Function | MethodSignature, _) if section == MethodsBlock => EntryKind::Symbol(Kind::Method),
        (_, Some(function))
            if class_folder(&document.path).is_some() && document.main_function().as_ref() == Some(&function) =>
        {
            EntryKind::Symbol(Kind::Method)
        }
        (Function, _) => EntryKind::Symbol(Kind::Function),
        (ClassDef, _) => EntryKind::Symbol(Kind::Class),
        (Declaration, _) => EntryKind::Symbol(Kind::Property),
        (EnumerationMember, _) => EntryKind::Symbol(Kind::EnumerationMember),
        (Name, _) if section == EventsBlock => EntryKind::Symbol(Kind::Event),
        _ => return None,
    };
    let name = ast::Name::cast(node.clone()).or_else(|| node.children().find_map(ast::Name::cast))?;
    let detail = match node.kind() {
        Declaration => one_line(&document.text()[TextRange::new(name.range().end(), node.text_range().end())]),
        _ => call_form(node, &name.text()).map(|form| form.text).unwrap_or_default(),
    };
    let children = definitions(document, node);
    Some(Entry { detail, range: node.text_range(), children, ..Entry::new(&name.text(), kind, name.range()) })
}

/// How well `name` answers `query`, lower being better; `None` unless it holds the query's letters in order.
pub fn closeness(query: &str, name: &str) -> Option<u8> {
    let mut letters = name.bytes();
    query.bytes().all(|wanted| letters.any(|letter| letter.eq_ignore_ascii_case(&wanted))).then(|| {
        match name.to_ascii_lowercase().find(&query.to_ascii_lowercase()) {
            Some(0) => u8::from(name.len() > query.len()),
            Some(_) => 2,
            None => 3,
        }
    })
}

/// The best matches in these projects. Before a dot, the query names what holds the definition.
pub fn search(db: &dyn Db, projects: &[Project], query: &str) -> Vec<Match> {
    let (container, query) = query.trim().rsplit_once('.').unwrap_or(("", query.trim()));
    let is_wanted = |name: &str| name.len() >= query.len() && closeness(query, name).is_some();
    let may_define = |text: &str| {
        let code = text.lines().filter(|line| !line.trim_start().starts_with('%'));
        code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_')).any(is_wanted)
    };
    let mut seen: FxHashSet<&Path> = FxHashSet::default();
    let mut found = Vec::new();
    for &project in projects {
        for path in project.index(db).paths().filter(|path| seen.insert(path)) {
            let is_named = path.file_stem().and_then(|stem| stem.to_str()).is_some_and(is_wanted);
            let Some(document) = Document::read(db, project, path, |text| is_named || may_define(text)) else {
                continue;
            };
            let own = document.own_symbol();
            let mut entries = definitions(&document, document.tree.syntax());
            entries.extend(
                (own.kind == Kind::Script).then(|| Entry::new(&own.name, EntryKind::Symbol(own.kind), own.range)),
            );
            let class = class_folder(path).filter(|_| own.kind == Kind::Method).map(|(_, class)| class);
            flatten(entries, class.unwrap_or(&own.qualifier), path, &mut found);
        }
    }
    found.retain(|it| is_wanted(&it.name) && closeness(container, &it.container).is_some());
    found.sort_by_cached_key(|it| (closeness(query, &it.name), it.name.clone(), it.location.path.clone()));
    found.truncate(budgets::SYMBOL_MATCHES);
    found
}

/// Lists `entries` and all that they hold.
pub fn flatten(entries: Vec<Entry>, container: &str, path: &Path, list: &mut Vec<Match>) {
    for Entry { name, kind, name_range, children, .. } in entries {
        let inner = qualified(container, &name);
        let location = Location { path: path.to_owned(), range: name_range };
        list.push(Match { name, container: container.to_owned(), kind, location });
        flatten(children, &inner, path, list);
    }
}
