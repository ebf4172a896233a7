//! What a rename means on disk: the files that move, those that links lead to, and those that an edit could damage.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use encoding_rs::Encoding;
use hir::folders::class_folder;
use hir::resolve::package_folders;
use names::{Document, Finder, Kind, Symbol};

use super::Question;
use crate::text_file;

/// Files that go with the MATLAB file of their name: a GUIDE figure, or the source of a MEX function.
const COMPANIONS: [&str; 6] = ["fig", "c", "cc", "cpp", "f", "F"];

/// The paths of a project, by the file that each leads to.
pub struct Links<'a>(BTreeMap<PathBuf, Vec<&'a Path>>);

pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl<'a> Links<'a> {
    pub fn new(finder: &'a Finder) -> Self {
        let mut paths: BTreeMap<_, Vec<_>> = BTreeMap::new();
        finder.paths().into_iter().for_each(|path| paths.entry(real(path)).or_default().push(path));
        Self(paths)
    }

    /// Each path that leads to the same file as `path`, which is one of them.
    pub fn to(&self, path: &Path) -> &[&'a Path] {
        self.0.get(&real(path)).map_or(&[], Vec::as_slice)
    }

    /// Leaves one move for each file or folder, and refuses one that would overwrite a file or break a link.
    pub fn check_moves(&self, moves: &mut Vec<(PathBuf, PathBuf)>) -> Result<()> {
        let mut seen = BTreeSet::new();
        moves.retain(|(from, _)| seen.insert((from.parent().map(real), from.file_name().map(ToOwned::to_owned))));
        let indirect = self.0.iter().flat_map(|(file, paths)| paths.iter().filter(move |path| **path != file));
        let steps: BTreeSet<&Path> = indirect.filter(|_| !moves.is_empty()).flat_map(|path| path.ancestors()).collect();
        let links: Vec<&Path> = steps.into_iter().filter(|step| step.is_symlink()).collect();
        for (from, to) in moves.iter() {
            ensure!(!from.is_symlink(), "{} is a symbolic link; rename what it leads to", from.display());
            if let Some(link) = links.iter().find(|link| real(link).starts_with(real(from))) {
                bail!("the symbolic link {} would lead nowhere once {} is renamed", link.display(), from.display());
            }
            // Only the case may differ where a file system ignores it.
            let is_same = from.as_os_str().eq_ignore_ascii_case(to) && !is_listed(to);
            ensure!(to.symlink_metadata().is_err() || is_same, "{} exists already", to.display());
        }
        Ok(())
    }
}

/// Whether the folder has an entry of exactly this name.
fn is_listed(path: &Path) -> bool {
    let entries = path.parent().and_then(|folder| folder.read_dir().ok());
    entries.into_iter().flatten().flatten().any(|entry| Some(&*entry.file_name()) == path.file_name())
}

/// Refuses a file that the editor would save with other characters than it has, and asks where it only may.
pub fn check_encoding(document: &Document, is_open: bool) -> Result<Option<Question>> {
    let path = document.path.display();
    ensure!(
        !document.source.is_lossy,
        "{path} is not valid in the configured encoding, so an edit could damage it; set `encoding` in matile.toml"
    );
    let is_unicode = |bytes: Vec<u8>| str::from_utf8(&bytes).is_ok() || Encoding::for_bom(&bytes).is_some();
    if document.text().is_ascii() || text_file::read_bytes(&document.path).ok().is_none_or(is_unicode) {
        return Ok(None);
    }
    ensure!(
        !document.text().contains(char::REPLACEMENT_CHARACTER),
        "{path} is open in another encoding than it has, so saving it would lose characters; reopen it in its own"
    );
    Ok((!is_open).then(|| Question {
        reason: "the editor must not take a file for UTF-8".to_owned(),
        place: super::file_name(&document.path),
        advice: Some("open it first, in its own encoding"),
        is_needed: false,
    }))
}

/// Refuses if a compiled file has the name too, and asks about a file that may hold it where we cannot see.
pub fn check_companions(finder: &Finder, symbol: &Symbol) -> Result<Option<Question>> {
    let has_file = has_own_file(finder, symbol);
    let is_beside = |other: &&PathBuf| has_file && other.parent() == symbol.path.parent() && ***other != *symbol.path;
    if let Some(other) = finder.index().named(&symbol.name).iter().find(is_beside) {
        bail!("{} has the name too, and would keep it", other.display());
    }
    // A figure also names the local functions that are its callbacks.
    let kinds = COMPANIONS.iter().filter(|&&kind| has_file || kind == "fig" && symbol.kind == Kind::Function);
    Ok(kinds.map(|kind| symbol.path.with_extension(kind)).find(|path| path.is_absolute() && path.is_file()).map(
        |path| Question {
            reason: format!("a file that is not MATLAB code may depend on the name `{}`", symbol.name),
            place: super::file_name(&path),
            advice: None,
            is_needed: true,
        },
    ))
}

fn has_own_file(finder: &Finder, symbol: &Symbol) -> bool {
    finder.document(&symbol.path).is_some_and(|document| document.own_symbol() == *symbol)
}

pub fn moves(finder: &Finder, symbol: &Symbol, new: &str) -> Vec<(PathBuf, PathBuf)> {
    let renamed = |path: &Path, name: String| (path.to_owned(), path.with_file_name(name));
    if symbol.kind == Kind::Package {
        let name = symbol.full_name();
        let folders: BTreeSet<&Path> = package_folders(finder.db, finder.project, &name).collect();
        return folders.into_iter().map(|folder| renamed(folder, format!("+{new}"))).collect();
    }
    let has_file = has_own_file(finder, symbol);
    let Some(extension) = symbol.path.extension().filter(|_| has_file && symbol.path.is_absolute()) else {
        return Vec::new();
    };
    let folder = class_folder(&symbol.path).filter(|_| symbol.kind == Kind::Class);
    let file = renamed(&symbol.path, format!("{new}.{}", extension.display()));
    [file].into_iter().chain(folder.map(|(folder, _)| renamed(folder, format!("@{new}")))).collect()
}
