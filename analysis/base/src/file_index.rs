//! The files of a project, by the names that call them.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

/// Every file that a name might lead to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileIndex {
    by_stem: FxHashMap<SmolStr, Vec<PathBuf>>,
    packages: FxHashSet<SmolStr>,
    /// The stems of files in the languages that `mex` builds, but for the C that matile wrote.
    mex_sources: FxHashSet<SmolStr>,
    copies: FxHashSet<PathBuf>,
}

/// Fewer files with namesakes, such as a `Contents.m` and a `demo.m`, do not make their folder a copy.
const FEWEST_IN_COPY: usize = 3;

impl FileIndex {
    /// Keeps the paths that MATLAB can call, and ignores the rest.
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let (mut index, mut sources, mut compile_folders) = (Self::default(), Vec::new(), FxHashSet::default());
        for path in paths {
            let Some(stem) = path.file_stem().and_then(|stem| stem.to_str()) else { continue };
            if Self::is_callable(&path) {
                let packages = path.iter().filter_map(|part| part.to_str()?.strip_prefix('+'));
                index.packages.extend(packages.map(SmolStr::new));
                index.by_stem.entry(stem.into()).or_default().push(path);
            } else if Self::is_mex_source(&path) {
                sources.push((SmolStr::new(stem), path));
            } else if path.ends_with("build.json") {
                compile_folders.extend(path.parent().map(Path::to_owned));
            }
        }
        sources.retain(|(_, path)| path.parent().is_none_or(|folder| !compile_folders.contains(folder)));
        index.mex_sources = sources.into_iter().map(|(stem, _)| stem).collect();
        for paths in index.by_stem.values_mut() {
            paths.sort();
            paths.dedup();
        }
        index.copies = index.find_copies();
        index
    }

    fn find_copies(&self) -> FxHashSet<PathBuf> {
        let mut counts: FxHashMap<&std::ffi::OsStr, (usize, usize)> = FxHashMap::default();
        for paths in self.by_stem.values() {
            let mut folders = Vec::from_iter(paths.iter().filter_map(|it| it.parent().filter(|it| !is_special(it))));
            folders.dedup();
            for folder in &folders {
                let (all, shared) = counts.entry(folder.as_os_str()).or_default();
                (*all, *shared) = (*all + 1, *shared + usize::from(folders.len() > 1));
            }
        }
        let is_copy = |&(_, (all, shared)): &(_, (usize, usize))| shared >= FEWEST_IN_COPY && 2 * shared >= all;
        counts.into_iter().filter(is_copy).map(|(folder, _)| folder.into()).collect()
    }

    /// Whether most names in the folder of `path` are in other folders too, as with two releases of one library.
    /// Only one of those is on the path at a time.
    pub fn is_in_copy(&self, path: &Path) -> bool {
        path.parent().is_some_and(|folder| self.copies.contains(folder))
    }

    pub fn has_mex_source(&self, stem: &str) -> bool {
        self.mex_sources.contains(stem)
    }

    pub fn is_mex_source(path: &Path) -> bool {
        matches!(extension(path), "c" | "cc" | "cpp" | "cxx" | "cu" | "f" | "F" | "f90" | "F90")
    }

    pub fn is_callable(path: &Path) -> bool {
        let extension = extension(path);
        matches!(extension, "m" | "mpp" | "p" | "mlx" | "oct") || extension.starts_with("mex")
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.by_stem.values().flatten().map(PathBuf::as_path)
    }

    pub fn named(&self, stem: &str) -> &[PathBuf] {
        self.by_stem.get(stem).map_or(&[], Vec::as_slice)
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.packages.contains(name)
    }
}

fn extension(path: &Path) -> &str {
    path.extension().and_then(|extension| extension.to_str()).unwrap_or("")
}

/// Whether MATLAB looks into `folder` because its parent is on the path.
pub fn is_special(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(['+', '@']) || name == "private")
}

/// Whether the file at `path` is text that we can read.
pub fn is_source(path: &Path) -> bool {
    matches!(extension(path), "m" | "mpp")
}
