//! `matile check`.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use base::{Database, Project, Severity, SourceFile};
use checks::diagnostics::Diagnostic;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Outcome, annotations, json_list, print, progress, render};
use crate::budgets::{CHECKED_BYTES, READ_BYTES_PER_CHECKED_BYTE};
use crate::driver::Target;
use crate::lines::Lines;
use crate::workspace::{Workspace, files_under, normalised, open_in};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    /// With excerpts of the source
    #[default]
    Text,
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations in GitHub Actions
    Github,
}

/// Source files as the user named them, with why any folder could not be read.
pub fn source_files(paths: &[PathBuf]) -> Result<(Vec<PathBuf>, Vec<anyhow::Error>)> {
    let (mut files, mut unread) = (Vec::new(), Vec::new());
    for path in paths {
        if !path.metadata().with_context(|| format!("cannot read {}", path.display()))?.is_dir() {
            files.push(path.clone());
            continue;
        }
        let first = files.len();
        for entry in files_under(path) {
            match entry {
                Ok(file) => files.extend(base::is_source(&file).then_some(file)),
                // A link that leads nowhere, or back to a folder above it, hides no file.
                Err(error)
                    if error.io_error().is_none_or(|cause| cause.kind() != std::io::ErrorKind::PermissionDenied) => {}
                Err(error) => unread.push(error.into()),
            }
        }
        files[first..].sort();
    }
    let mut seen = rustc_hash::FxHashSet::default();
    files.retain(|file| seen.insert(normalised(file)));
    Ok((files, unread))
}

pub fn run(paths: &[PathBuf], format: Format) -> Result<Outcome> {
    let (mut files, mut unread) = source_files(paths)?;
    let mut workspace =
        Workspace::new(paths.iter().filter(|path| path.is_dir()).map(|path| normalised(path)).collect());
    files.retain(|path| !workspace.is_excluded(&normalised(path)));
    let job = |path| {
        let absolute = normalised(path);
        Ok((path, workspace.project(&absolute), workspace.target(&absolute)?))
    };
    let jobs: Vec<(&Path, Project, Target)> = files.iter().map(PathBuf::as_path).map(job).collect::<Result<_>>()?;
    if let Some(complaint) = workspace.complaints.pop() {
        return Err(complaint);
    }
    let pool = rayon::ThreadPoolBuilder::new().stack_size(crate::budgets::STACK_BYTES).build()?;
    let (bar, current) = (progress::files("checking", jobs.len()), Mutex::new(Generation::new(workspace.db.clone())));
    let check = |(position, (path, project, target)): (usize, &(&Path, Project, Target))| {
        let opened = current.lock().unwrap_or_else(PoisonError::into_inner).open(path, *project);
        let report = opened.and_then(|(db, file)| check_file(&db, file, path, target, format));
        bar.inc(1);
        (position, report)
    };
    // In order, as neighbouring files call the same functions.
    let mut reports: Vec<_> = pool.install(|| jobs.iter().enumerate().par_bridge().map(check).collect());
    reports.sort_by_key(|&(position, _)| position);
    drop(bar);
    // The process is about to end, and freeing every query's result would only delay it.
    std::mem::forget(current);

    let (severities, texts): (Vec<Severity>, Vec<String>) =
        reports.into_iter().filter_map(|(_, report)| report.map_err(|error| unread.push(error)).ok()).flatten().unzip();
    print(&match format {
        Format::Json => json_list(&texts),
        Format::Sarif => annotations::sarif_log(json_list(&texts).trim_end()),
        Format::Text | Format::Github => texts.concat(),
    })?;
    let count = |wanted: Severity| severities.iter().filter(|&&severity| severity == wanted).count();
    let counted = |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    eprintln!(
        "{}: {}, {}",
        counted(files.len(), "file"),
        counted(count(Severity::Error), "error"),
        counted(count(Severity::Warning), "warning")
    );
    if let Some(last) = unread.pop() {
        unread.iter().for_each(|error| eprintln!("error: {error:#}"));
        return Err(last);
    }
    Ok(if count(Severity::Error) > 0 { Outcome::Faulty } else { Outcome::Done })
}

/// The database that files are checked in, until it has read enough. The last file to use it then frees it.
struct Generation {
    /// Holds the projects, and no file.
    origin: Database,
    db: Database,
    projects: FxHashMap<Project, Project>,
    checked_bytes: usize,
}

impl Generation {
    fn new(origin: Database) -> Self {
        Self { db: origin.emptied(), origin, projects: FxHashMap::default(), checked_bytes: 0 }
    }

    fn open(&mut self, path: &Path, project: Project) -> Result<(Database, SourceFile)> {
        if self.checked_bytes + self.db.bytes_read() / READ_BYTES_PER_CHECKED_BYTE > CHECKED_BYTES {
            *self = Self::new(self.origin.clone());
        }
        let copy = *self.projects.entry(project).or_insert_with(|| project.copied(&self.origin, &self.db));
        let file = open_in(&self.db, &normalised(path), copy)?;
        self.checked_bytes += file.text(&self.db).len();
        Ok((self.db.clone(), file))
    }
}

fn check_file(
    db: &Database,
    file: SourceFile,
    path: &Path,
    target: &Target,
    format: Format,
) -> Result<Vec<(Severity, String)>> {
    let diagnostics = crate::ide::diagnostics(db, file, Some(target));
    let lines = std::cell::LazyCell::new(|| Lines::new(file.text(db)));
    let name = path.to_string_lossy();
    let show = |diagnostic: &Diagnostic| {
        let text = match format {
            Format::Json => annotations::json_entry(&name, &lines, diagnostic)?,
            Format::Sarif => annotations::sarif_result(db, path, &lines, diagnostic, file).to_string(),
            Format::Github => annotations::github_command(path, &lines, diagnostic),
            Format::Text => render::diagnostic(db, file, &name, diagnostic, render::Stream::Output),
        };
        Ok((diagnostic.severity, text))
    };
    diagnostics.iter().map(show).collect()
}
