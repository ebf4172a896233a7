//! The files in a project's folders, and the links that lead to them.

use std::path::{Component, Path, PathBuf};

use hir::folders::is_special;
use ignore::DirEntry;

use crate::budgets;

/// A file or folder on disk.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub path: PathBuf,
    /// Every folder below counts, and not only packages, class folders and `private`.
    pub is_deep: bool,
}

/// The system reports a change under one of these names, and we may know the file by the other.
pub struct Link {
    pub name: PathBuf,
    pub target: PathBuf,
}

#[derive(Default)]
pub struct Listing {
    pub files: Vec<PathBuf>,
    pub links: Vec<Link>,
}

impl Place {
    pub fn deep(path: PathBuf) -> Self {
        Self { path, is_deep: true }
    }

    pub fn shallow(path: PathBuf) -> Self {
        Self { path, is_deep: false }
    }

    /// Whether it is `path`, or lists it.
    pub fn holds(&self, path: &Path) -> bool {
        let is_near = || path.ancestors().skip(1).find(|above| *above == self.path || !is_special(above));
        path.starts_with(&self.path) && (self.is_deep || path == self.path || is_near() == Some(&self.path))
    }
}

impl Listing {
    pub fn add(&mut self, folder: &Place) {
        self.add_link(&folder.path);
        let is_deep = folder.is_deep;
        for entry in walk(&folder.path, move |inner| is_deep || is_special(inner)) {
            match entry {
                Ok(entry) => {
                    if entry.path_is_symlink() {
                        self.add_link(entry.path());
                    }
                    self.files.extend((!is_folder(&entry)).then(|| entry.into_path()));
                }
                // What a link leads to may be made later.
                Err(ignore::Error::WithPath { path, .. }) => self.add_link(&path),
                Err(_) => {}
            }
        }
    }

    pub fn add_link(&mut self, name: &Path) {
        let written = || Some(normalised(&name.parent()?.join(name.read_link().ok()?)));
        let target = dunce::canonicalize(name).ok().or_else(written).filter(|target| target != name);
        self.links.extend(target.map(|target| Link { name: name.to_owned(), target }));
    }
}

impl Link {
    /// The other name of what has changed, if a change at `path` concerns this link.
    pub fn alias(&self, path: &Path) -> Option<PathBuf> {
        let moved =
            |from: &Path, to: &Path| Some(to.components().chain(path.strip_prefix(from).ok()?.components()).collect());
        let above = || self.target.starts_with(path).then(|| self.name.clone());
        moved(&self.target, &self.name).or_else(|| moved(&self.name, &self.target)).or_else(above)
    }
}

/// What is in `folder`, and in each folder below that it `enters`. Hidden entries are left out.
pub fn walk<F: Fn(&Path) -> bool + Send + Sync + 'static>(
    folder: &Path,
    enters: F,
) -> impl Iterator<Item = Result<DirEntry, ignore::Error>> + use<F> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).follow_links(true);
    walk.filter_entry(move |entry| !is_folder(entry) || enters(entry.path())).build().take(budgets::INDEXED_ENTRIES)
}

/// The files in `folder`, at any depth.
pub fn files_under(folder: &Path) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    walk(folder, |_| true).filter(|entry| !entry.as_ref().is_ok_and(is_folder)).map(|it| it.map(DirEntry::into_path))
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// The absolute path with no `.` or `..`. Links are not followed, so it is still the path that the user knows.
pub fn normalised(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in std::path::absolute(path).unwrap_or_else(|_| path.to_owned()).components() {
        if part == Component::ParentDir {
            result.pop();
        } else {
            result.push(part);
        }
    }
    result
}
