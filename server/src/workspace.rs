//! Which project each file belongs to, and keeping the database in step with the editor and the disk.
//!
//! A project is the folder with the nearest `matile.toml`; or else the workspace folder that holds the file; or else
//! what MATLAB would see from the file's own folder.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use base::{Database, Db, FileIndex, Project, Source, SourceFile};
use dashmap::DashMap;
use hir::folders::is_special;
use ropey::Rope;
use rustc_hash::FxHashMap;
use salsa::Setter;

use crate::budgets;
use crate::driver::Target;
use crate::settings::{self, Settings};
use crate::text_file;

pub struct Workspace {
    pub db: Database,
    /// The editor's text for each open file, which hides the one on disk.
    buffers: Arc<DashMap<PathBuf, Rope>>,
    pub folders: Vec<PathBuf>,
    projects: FxHashMap<Root, OpenProject>,
    /// Why a `matile.toml` could not be used. Its project has the default settings meanwhile.
    pub complaints: Vec<anyhow::Error>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Root {
    folder: PathBuf,
    /// Every folder below counts, and not only packages, class folders and `private`.
    is_deep: bool,
}

struct OpenProject {
    project: Project,
    settings: Settings,
}

impl Workspace {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        let buffers: Arc<DashMap<PathBuf, Rope>> = Arc::default();
        let db = database(&buffers);
        Self { db, buffers, folders, projects: FxHashMap::default(), complaints: Vec::new() }
    }

    /// The file at the absolute `path`.
    pub fn file(&mut self, path: &Path) -> Result<SourceFile> {
        let project = self.project(path);
        open_in(&self.db, path, project)
    }

    pub fn project(&mut self, path: &Path) -> Project {
        self.open_project(path).project
    }

    pub fn build_settings(&mut self, path: &Path) -> settings::Build {
        self.open_project(path).settings.build.clone()
    }

    pub fn style(&mut self, path: &Path) -> Option<syntax::format::Style> {
        self.open_project(path).settings.style
    }

    /// The project of each workspace folder, and of each file that has been opened.
    pub fn all_projects(&mut self) -> Vec<Project> {
        for folder in self.folders.clone() {
            self.open_project(&folder.join(settings::FILE_NAME));
        }
        self.projects.values().map(|open| open.project).collect()
    }

    pub fn target(&mut self, path: &Path) -> Result<Target> {
        Target::new(&self.open_project(path).settings.build)
    }

    /// The folders in which a change may matter, and whether all below each may too.
    pub fn watched_folders(&self) -> Vec<(PathBuf, bool)> {
        let folders = |(root, open): (&Root, &OpenProject)| {
            open.settings
                .analysis
                .paths
                .iter()
                .map(|listed| (listed.clone(), true))
                .chain([(root.folder.clone(), root.is_deep)])
                .collect::<Vec<_>>()
        };
        self.projects.iter().flat_map(folders).filter(|(folder, _)| folder.is_absolute()).collect()
    }

    fn root_of(&self, path: &Path) -> Root {
        // An untitled buffer has no folder, and sees the first of the workspace.
        let Some(folder) = path.parent().filter(|_| path.is_absolute()).or(self.folders.first().map(PathBuf::as_path))
        else {
            return Root { folder: PathBuf::new(), is_deep: false };
        };
        let holder = || self.folders.iter().map(PathBuf::as_path).filter(|holder| folder.starts_with(holder)).max();
        match settings::find_root(folder).or_else(holder) {
            Some(root) => Root { folder: root.to_owned(), is_deep: true },
            None => Root {
                folder: folder.ancestors().find(|above| !is_special(above)).unwrap_or(folder).to_owned(),
                is_deep: false,
            },
        }
    }

    fn open_project(&mut self, path: &Path) -> &OpenProject {
        let root = self.root_of(path);
        if !self.projects.contains_key(&root) {
            let settings = self.settings_at(&root);
            let project = Project::new(&self.db, settings.analysis.clone(), self.index(&root, &settings));
            self.projects.insert(root.clone(), OpenProject { project, settings });
        }
        &self.projects[&root]
    }

    fn settings_at(&mut self, root: &Root) -> Settings {
        let has_file = root.is_deep && root.folder.join(settings::FILE_NAME).is_file();
        let settings = if has_file { settings::read(&root.folder) } else { Ok(Settings::default()) };
        settings.map_err(|complaint| self.complaints.push(complaint)).unwrap_or_default()
    }

    fn index(&self, root: &Root, settings: &Settings) -> FileIndex {
        let own = root.folder.is_absolute().then(|| files_under(&root.folder, root.is_deep)).into_iter().flatten();
        let outside = settings.analysis.paths.iter().filter(|listed| !listed.starts_with(&root.folder));
        FileIndex::new(own.chain(outside.flat_map(|listed| files_under(listed, true))).filter_map(Result::ok))
    }

    /// Drops all that has been read and worked out. Whatever is still needed is worked out again.
    pub fn forget(&mut self) {
        (self.db, self.projects) = (database(&self.buffers), FxHashMap::default());
    }

    /// The editor's text, if it has the file open.
    pub fn buffer(&self, path: &Path) -> Option<Rope> {
        self.buffers.get(path).map(|text| text.clone())
    }

    /// Makes `text` the content of `path`; with none, goes back to what is on disk.
    pub fn set_buffer(&mut self, path: &Path, text: Option<Rope>) {
        match text {
            Some(text) => drop(self.buffers.insert(path.to_owned(), text)),
            None => drop(self.buffers.remove(path)),
        }
        self.reread(path);
    }

    /// Takes in files and folders that were created, changed or deleted.
    pub fn note_changes(&mut self, paths: &[PathBuf]) {
        for path in paths {
            self.reread(path);
        }
        let is_indexed = |path: &PathBuf| {
            let stem = path.file_stem().and_then(|stem| stem.to_str()).unwrap_or("");
            self.projects.values().any(|open| open.project.index(&self.db).named(stem).contains(path))
        };
        if paths.iter().all(|path| path.is_file() && is_indexed(path)) {
            return;
        }
        for root in self.projects.keys().cloned().collect::<Vec<_>>() {
            let (settings, project) = (self.settings_at(&root), self.projects[&root].project);
            let index = self.index(&root, &settings);
            if *project.index(&self.db) != index {
                project.set_index(&mut self.db).to(index);
            }
            if *project.settings(&self.db) != settings.analysis {
                project.set_settings(&mut self.db).to(settings.analysis.clone());
                self.reread(Path::new(""));
            }
            self.projects.insert(root, OpenProject { project, settings });
        }
    }

    fn reread(&mut self, path: &Path) {
        // Once no query is running, none can be loading an older text.
        salsa::Database::trigger_cancellation(&mut self.db);
        for file in self.db.known_files(path) {
            let source = current_text(&self.buffers, file.path(&self.db), file.project(&self.db).settings(&self.db))
                .unwrap_or_default();
            if *file.source(&self.db) != source {
                file.set_source(&mut self.db).to(source);
            }
        }
    }
}

fn database(buffers: &Arc<DashMap<PathBuf, Rope>>) -> Database {
    let open = std::panic::AssertUnwindSafe(buffers.clone());
    Database::new(
        Arc::new(move |path, settings| current_text(&open, path, settings).ok()),
        crate::sample_file::reader(),
    )
}

fn current_text(buffers: &DashMap<PathBuf, Rope>, path: &Path, settings: &base::Settings) -> Result<Source> {
    let open = buffers.get(path).map(|text| Source { text: text.to_string(), is_lossy: false });
    open.map_or_else(|| text_file::read(path, settings.encoding.as_deref()), Ok)
}

/// The file at `path` in `project`, or why it cannot be read.
pub fn open_in(db: &Database, path: &Path, project: Project) -> Result<SourceFile> {
    match db.load(path, project) {
        Some(file) => Ok(file),
        None => Ok(db.file_or_insert(path, project, text_file::read(path, project.settings(db).encoding.as_deref())?)),
    }
}

/// The files in `folder`, leaving out hidden ones.
pub fn files_under(folder: &Path, is_deep: bool) -> impl Iterator<Item = Result<PathBuf, ignore::Error>> + use<> {
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false)
        .hidden(true)
        .follow_links(true)
        .filter_entry(move |entry| is_deep || !is_folder(entry) || is_special(entry.path()));
    walk.build()
        .take(budgets::INDEXED_ENTRIES)
        .filter(move |entry| !entry.as_ref().is_ok_and(is_folder))
        .map(|entry| entry.map(ignore::DirEntry::into_path))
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
