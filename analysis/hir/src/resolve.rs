//! What a name that is not a variable refers to, by MATLAB's order of precedence.

use std::path::{Path, PathBuf};

use smol_str::SmolStr;

use crate::body::body;
use crate::items::{FunctionId, FunctionKey, Owner, Parent, main_function, outline};
use base::{Db, Project, SourceFile};
use library::catalogue::{self, Builtin};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Resolution {
    /// A function, or a script.
    Function(FunctionId),
    /// A `classdef` file, or the constructor in an `@class` folder.
    Class(SourceFile),
    Builtin(&'static Builtin),
    /// It exists, but we cannot see in: a method, a MEX file, or one of several files that the path does not decide.
    Opaque,
    NotFound,
}

/// Resolves `name`, which may have dots in it, as it is used in `from`.
pub fn resolve(db: &dyn Db, from: &FunctionId, name: &str) -> Resolution {
    let imports = &body(db, &from.with_lambda(0)).imports;
    let head = name.split('.').next().unwrap_or(name);
    if let Some(prefix) = imports.iter().find_map(|import| import.strip_suffix(head)?.strip_suffix('.')) {
        return found_or_opaque(resolve_in_file(db, from.file, &format!("{prefix}.{name}")));
    }
    if let Some(local) = local_function(db, from, name) {
        // The main function of a file in a class folder is a method, which only an object of the class leads to.
        if is_in_class_folder(from.file.path(db)) && main_function(db, from.file).as_ref() == Some(&local) {
            return resolve_in_file(db, from.file, name);
        }
        return Resolution::Function(local);
    }
    let wildcards = || imports.iter().filter_map(|import| import.strip_suffix('*'));
    let mut imported = wildcards().map(|prefix| resolve_in_file(db, from.file, &format!("{prefix}{name}")));
    match imported.find(|found| !matches!(found, Resolution::NotFound | Resolution::Opaque)) {
        Some(found) => found,
        None if wildcards().next().is_some() => found_or_opaque(resolve_in_file(db, from.file, name)),
        None => resolve_in_file(db, from.file, name),
    }
}

fn found_or_opaque(resolution: Resolution) -> Resolution {
    if resolution == Resolution::NotFound { Resolution::Opaque } else { resolution }
}

/// A nested function that `from` can see, or a local function of its file.
fn local_function(db: &dyn Db, from: &FunctionId, name: &str) -> Option<FunctionId> {
    let outer =
        from.key().filter(|_| body(db, &from.with_lambda(0)).in_nest).into_iter().flat_map(FunctionKey::outwards);
    let parents = outer.map(|key| Parent::Function(key.clone().into())).chain([Parent::File]);
    let key = parents.map(|parent| FunctionKey::new(name, parent)).find(|key| outline(db, from.file).defines(key))?;
    Some(FunctionId::named(from.file, key))
}

fn resolve_in_file(db: &dyn Db, file: SourceFile, name: &str) -> Resolution {
    // The package is there for MATLAB and Octave; we know its functions better than their text tells.
    if let Some(builtin) = catalogue::find(name).filter(|_| name.starts_with("matile.")) {
        return Resolution::Builtin(builtin);
    }
    if name.contains('.') || !file.project(db).index(db).named(name).is_empty() {
        return search_path(db, file, name.into());
    }
    if outline(db, file).defines(&FunctionKey::new(name, Parent::Class)) && catalogue::find(name).is_none() {
        return Resolution::Opaque;
    }
    catalogue::find(name).map_or(Resolution::NotFound, Resolution::Builtin)
}

#[salsa::tracked(returns(clone))]
fn search_path(db: &dyn Db, file: SourceFile, name: SmolStr) -> Resolution {
    let project = file.project(db);
    let index = project.index(db);
    let parts: Vec<&str> = name.split('.').collect();
    match first_on_path(db, project, file.path(db), &name)[..] {
        [_, _, ..] => Resolution::Opaque,
        [path] => open(db, file, path),
        [] => match catalogue::find(&name) {
            Some(builtin) => Resolution::Builtin(builtin),
            None if index.has_package(parts[0])
                || !index.named(parts[0]).is_empty() && may_be_member(db, file, &parts) =>
            {
                Resolution::Opaque
            }
            None => Resolution::NotFound,
        },
    }
}

/// The file that the dotted `name` leads to from the file at `from`; several if the path does not decide.
pub fn first_on_path<'db>(db: &'db dyn Db, project: Project, from: &Path, name: &str) -> Vec<&'db Path> {
    let parts: Vec<&str> = name.split('.').collect();
    let [packages @ .., stem] = &parts[..] else { return Vec::new() };
    let listed = &project.settings(db).paths;
    let named = project.index(db).named(stem).iter();
    let ranked: Vec<(usize, &Path)> =
        named.filter_map(|path| Some((rank(listed, from, path, packages, stem)?, path.as_path()))).collect();
    let first = ranked.iter().map(|&(rank, _)| rank).min();
    ranked.into_iter().filter(|&(rank, _)| Some(rank) == first).map(|(_, path)| path).collect()
}

/// Whether the name may be a method, or a member of a class, rather than a function that is out of reach.
fn may_be_member(db: &dyn Db, file: SourceFile, parts: &[&str]) -> bool {
    parts.len() > 1 || is_method_somewhere(db, file, parts[0])
}

/// Whether some class has a method of this name, which would take a call whose argument is an object.
pub fn is_method_somewhere(db: &dyn Db, file: SourceFile, name: &str) -> bool {
    file.project(db).index(db).named(name).iter().any(|path| is_in_class_folder(path))
        || outline(db, file).defines(&FunctionKey::new(name, Parent::Class))
}

/// How early the search from the file at `from` meets `path`, or `None` if it never does.
fn rank(paths: &[PathBuf], from: &Path, path: &Path, packages: &[&str], stem: &str) -> Option<usize> {
    let own_folder = from.parent()?;
    let mut folder = path.parent()?;
    if folder_name(folder) == Some("private") {
        let is_visible = packages.is_empty() && (folder == own_folder || folder.parent() == Some(own_folder));
        return is_visible.then_some(0);
    }
    let is_constructor = folder_name(folder).and_then(|name| name.strip_prefix('@')) == Some(stem);
    if is_constructor {
        folder = folder.parent()?;
    }
    for package in packages.iter().rev() {
        folder =
            folder.parent().filter(|_| folder_name(folder).and_then(|name| name.strip_prefix('+')) == Some(package))?;
    }
    if is_special(folder) {
        return None;
    }
    let home = own_folder.ancestors().find(|ancestor| !is_special(ancestor));
    let listed = || paths.iter().position(|listed| folder.starts_with(listed)).unwrap_or(paths.len());
    let position = if Some(folder) == home { 0 } else { 1 + listed() };
    Some(1 + position + if is_constructor { 0 } else { paths.len() + 2 })
}

fn is_in_class_folder(path: &Path) -> bool {
    path.parent().and_then(folder_name).is_some_and(|name| name.starts_with('@'))
}

fn is_special(folder: &Path) -> bool {
    folder_name(folder).is_some_and(|name| name.starts_with(['+', '@']) || name == "private")
}

pub fn folder_name(folder: &Path) -> Option<&str> {
    folder.file_name()?.to_str()
}

fn open(db: &dyn Db, from: SourceFile, path: &Path) -> Resolution {
    let is_source = path.extension().is_some_and(|extension| extension == "m" || extension == "mpp");
    let Some(file) = is_source.then(|| db.load(path, from.project(db))).flatten() else { return Resolution::Opaque };
    match main_function(db, file) {
        // A file of comments alone is the help for a compiled function.
        Some(main) if main.owner == Owner::Script && body(db, &main).block.nodes.is_empty() => Resolution::Opaque,
        Some(main) if !is_in_class_folder(path) => Resolution::Function(main),
        _ => Resolution::Class(file),
    }
}
