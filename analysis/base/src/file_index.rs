//! The files of a project, by the names that call them.

use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

/// Every file that a name might lead to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileIndex {
    by_stem: FxHashMap<SmolStr, Vec<PathBuf>>,
    packages: FxHashSet<SmolStr>,
}

impl FileIndex {
    /// Keeps the paths that MATLAB can call, and ignores the rest.
    pub fn new(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let mut index = Self::default();
        for path in paths.into_iter().filter(|path| Self::is_callable(path)) {
            index.packages.extend(path.iter().filter_map(|part| part.to_str()?.strip_prefix('+')).map(SmolStr::new));
            if let Some(stem) = path.file_stem().and_then(|stem| stem.to_str()) {
                index.by_stem.entry(stem.into()).or_default().push(path);
            }
        }
        for paths in index.by_stem.values_mut() {
            paths.sort();
            paths.dedup();
        }
        index
    }

    pub fn is_callable(path: &Path) -> bool {
        let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or("");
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

/// Whether the file at `path` is text that we can read.
pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "m" || extension == "mpp")
}
