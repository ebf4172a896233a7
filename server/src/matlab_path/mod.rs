//! A project's folder in; the search path that MATLAB would have there out. None of the project's code is run.

mod project_file;
mod startup;

use std::path::{Path, PathBuf};

use base::MatlabPath;
use syntax::Dialect;

use crate::workspace::normalised;

/// The path, and the files and folders that it was read from, whether they exist or not.
pub fn read(root: &Path, dialect: Dialect, text_of: &dyn Fn(&Path) -> Option<String>) -> (MatlabPath, Vec<PathBuf>) {
    let mut path = Builder { root, folders: Vec::new(), is_whole: true };
    let run = |path: &mut Builder, script: &Path| match text_of(script) {
        Some(text) => startup::follow(path, script, &syntax::parse(&text, dialect)),
        None => path.is_whole = false,
    };
    let project = project_file::read(root);
    let scripts: Vec<PathBuf> = project.startup_files.iter().map(|file| path.resolve(file)).collect();
    // MATLAB runs this as it starts, which is before it opens a project.
    let own = root.join("startup.m");
    if own.is_file() && !scripts.contains(&own) {
        run(&mut path, &own);
    }
    path.is_whole &= !project.is_partial;
    path.add(project.folders.iter().map(|folder| path.resolve(folder)).collect());
    scripts.iter().for_each(|script| run(&mut path, script));

    let sources = project_file::PLACES.iter().map(|place| root.join(place)).chain([own]).chain(scripts).collect();
    (MatlabPath { is_whole: path.is_whole && !path.folders.is_empty(), folders: path.folders }, sources)
}

struct Builder<'a> {
    root: &'a Path,
    folders: Vec<PathBuf>,
    is_whole: bool,
}

impl Builder<'_> {
    /// Projects that are written on Windows have backslashes.
    fn resolve(&self, written: &str) -> PathBuf {
        normalised(&self.root.join(written.replace('\\', "/")))
    }

    /// Puts `folders` in front, in their order. One that is missing here may exist where the code runs.
    fn add(&mut self, folders: Vec<PathBuf>) {
        let (mut folders, missing): (Vec<_>, Vec<_>) = folders.into_iter().partition(|folder| folder.is_dir());
        self.is_whole &= missing.is_empty();
        folders.append(&mut self.folders);
        let mut seen = rustc_hash::FxHashSet::default();
        folders.retain(|folder| seen.insert(folder.clone()));
        self.folders = folders;
    }
}

#[cfg(test)]
mod tests;
