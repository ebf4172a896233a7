//! `matile check`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use base::{Database, Project, Severity};
use checks::diagnostics::Diagnostic;
use rayon::prelude::*;

use super::{Outcome, annotations, json_list, print, progress, render};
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
        for entry in files_under(path, true) {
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
    let (files, mut unread) = source_files(paths)?;
    let mut workspace =
        Workspace::new(paths.iter().filter(|path| path.is_dir()).map(|path| normalised(path)).collect());
    let job = |path| {
        let absolute = normalised(path);
        Ok((path, workspace.project(&absolute), workspace.target(&absolute)?))
    };
    let jobs: Vec<(&Path, Project, Target)> = files.iter().map(PathBuf::as_path).map(job).collect::<Result<_>>()?;
    if let Some(complaint) = workspace.complaints.pop() {
        return Err(complaint);
    }
    let pool = rayon::ThreadPoolBuilder::new().stack_size(crate::budgets::STACK_BYTES).build()?;
    let db = workspace.db.clone();
    let reports: Vec<_> = pool.install(move || {
        let bar = progress::files("checking", jobs.len());
        jobs.par_iter()
            .with_max_len(8)
            .map_with(db, |db, (path, project, target)| check_file(db, path, *project, target, format))
            .inspect(|_| bar.inc(1))
            .collect()
    });
    // The process is about to end, and freeing every query's result would only delay it.
    std::mem::forget(workspace);

    let (severities, texts): (Vec<Severity>, Vec<String>) =
        reports.into_iter().filter_map(|report| report.map_err(|error| unread.push(error)).ok()).flatten().unzip();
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

fn check_file(
    db: &Database,
    path: &Path,
    project: Project,
    target: &Target,
    format: Format,
) -> Result<Vec<(Severity, String)>> {
    let file = open_in(db, &normalised(path), project)?;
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
