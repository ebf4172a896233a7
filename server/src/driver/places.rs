//! The line of source behind each origin.

use std::path::{Path, PathBuf};

use base::{Db, SourceFile};
use lower::Lowered;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use syntax::TextRange;

use super::Message;
use super::front_end::locate;
use crate::budgets;
use crate::lines::Lines;
use crate::workspace::normalised;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourceLine {
    pub path: PathBuf,
    /// Counted from 1.
    pub line: usize,
    pub text: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Places {
    lines: Vec<SourceLine>,
    /// For each origin, counted from 1, a position in `lines`.
    origins: Vec<usize>,
    /// For each origin that has callers, their positions in `lines`, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    callers: Vec<(u32, Vec<usize>)>,
}

/// Finds lines, and splits each file only once.
pub struct LineFinder<'db> {
    db: &'db dyn Db,
    files: FxHashMap<SourceFile, (Lines, Vec<&'db str>)>,
}

impl<'db> LineFinder<'db> {
    pub fn new(db: &'db dyn Db) -> Self {
        Self { db, files: FxHashMap::default() }
    }

    pub fn line(&mut self, (file, range): (SourceFile, TextRange)) -> SourceLine {
        let text = file.text(self.db);
        let (lines, texts) = self.files.entry(file).or_insert_with(|| (Lines::new(text), split(text)));
        let line = lines.place(range.start()).0;
        SourceLine {
            path: file.path(self.db).to_owned(),
            line: line + 1,
            text: excerpt(texts.get(line).unwrap_or(&"")),
        }
    }
}

/// A whole line of text for each caller.
pub fn called_from(callers: &[SourceLine]) -> String {
    callers.iter().map(|it| format!("called from {}, line {}\n", it.shown_path().display(), it.line)).collect()
}

impl Places {
    pub fn in_source(db: &dyn Db, lowered: &Lowered) -> Places {
        let mut finder = LineFinder::new(db);
        let all = lowered.places.iter().chain(lowered.callers.iter().flatten());
        let mut places = Places::new(all.map(|place| finder.line(locate(db, place))));
        let mut positions = places.origins.split_off(lowered.places.len()).into_iter();
        let called = (1..).zip(&lowered.callers).filter(|(_, callers)| !callers.is_empty());
        places.callers =
            called.map(|(origin, callers)| (origin, positions.by_ref().take(callers.len()).collect())).collect();
        places
    }

    pub fn in_pcode(lines: pcode::SourceLines) -> Places {
        Places::new(lines.into_iter().map(|(path, line)| SourceLine { path, line: line as usize, text: String::new() }))
    }

    fn new(each: impl Iterator<Item = SourceLine>) -> Places {
        let (mut places, mut positions) = (Places::default(), FxHashMap::default());
        for line in each {
            let position = *positions.entry(line).or_insert_with_key(|line| {
                places.lines.push(line.clone());
                places.lines.len() - 1
            });
            places.origins.push(position);
        }
        places
    }

    /// For the files in `folder`, which may be moved and shared. A source that has no folder in common with it keeps only its name.
    pub fn relative_to(&self, folder: &Path) -> Places {
        let folder = normalised(folder);
        self.clone().with_paths(|path| {
            let path = normalised(path);
            let has_common_folder = folder.ancestors().any(|above| above.parent().is_some() && path.starts_with(above));
            let relative = pathdiff::diff_paths(&path, &folder).filter(|_| has_common_folder);
            let parts = relative.as_deref().unwrap_or(file_name(&path)).iter().map(|part| part.to_string_lossy());
            parts.collect::<Vec<_>>().join("/").into()
        })
    }

    /// The reverse. A source that is no longer there keeps only its name.
    pub fn found_from(self, folder: &Path) -> Places {
        self.with_paths(|path| {
            Some(normalised(&folder.join(path))).filter(|it| it.exists()).unwrap_or_else(|| file_name(path).to_owned())
        })
    }

    fn with_paths(mut self, change: impl Fn(&Path) -> PathBuf) -> Places {
        let mut changed = FxHashMap::default();
        for line in &mut self.lines {
            line.path = changed.entry(std::mem::take(&mut line.path)).or_insert_with_key(|path| change(path)).clone();
        }
        self
    }

    pub fn message(&self, origin: u32, text: impl ToString) -> Message {
        Message { text: text.to_string(), line: self.line(origin).cloned(), callers: self.callers(origin) }
    }

    /// Innermost first.
    pub fn callers(&self, origin: u32) -> Vec<SourceLine> {
        let found = self.callers.binary_search_by_key(&origin, |(origin, _)| *origin);
        let positions = found.into_iter().flat_map(|at| &self.callers[at].1);
        positions.filter_map(|&position| self.lines.get(position).cloned()).collect()
    }

    pub fn line(&self, origin: u32) -> Option<&SourceLine> {
        self.lines.get(*self.origins.get((origin as usize).checked_sub(1)?)?)
    }
}

fn file_name(path: &Path) -> &Path {
    Path::new(path.file_name().unwrap_or_default())
}

fn split(text: &str) -> Vec<&str> {
    text.lines().flat_map(|line| line.split('\r')).collect()
}

fn excerpt(line: &str) -> String {
    line.trim()
        .chars()
        .take(budgets::EXCERPT_CHARACTERS)
        .map(|character| if character.is_control() { ' ' } else { character })
        .collect()
}

impl SourceLine {
    pub fn shown_path(&self) -> &Path {
        shown_path(&self.path)
    }
}

/// Relative to the working folder, if the file is in it.
pub fn shown_path(path: &Path) -> &Path {
    path.strip_prefix(std::env::current_dir().unwrap_or_default()).unwrap_or(path)
}

impl std::fmt::Display for SourceLine {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}:{}", self.shown_path().display(), self.line)
    }
}
