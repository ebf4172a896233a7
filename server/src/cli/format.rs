//! `matile format`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use base::Code;
use checks::diagnostics::foreign;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use syntax::Dialect;
use syntax::format::format;

use super::check::source_files;
use super::{Outcome, print};
use crate::ide::formatting::reason;
use crate::settings::{self, Settings};
use crate::text_file;
use crate::workspace::normalised;

enum Verdict {
    Tidy,
    Changed,
    Refused(String),
}

pub fn run(paths: &[PathBuf], only_checks: bool) -> Result<Outcome> {
    let (files, mut failures) = source_files(paths)?;
    let roots: Vec<Option<PathBuf>> =
        files.iter().map(|path| Some(settings::find_root(normalised(path).parent()?)?.to_owned())).collect();
    let mut settings = FxHashMap::default();
    for root in &roots {
        if !settings.contains_key(root) {
            settings.insert(
                root,
                root.as_deref().map(|root| settings::read(root, &mut <_>::default())).transpose()?.unwrap_or_default(),
            );
        }
    }
    let pool = rayon::ThreadPoolBuilder::new().stack_size(crate::budgets::STACK_BYTES).build()?;
    let bar = super::progress::files("formatting", files.len());
    let jobs = files.par_iter().zip(&roots).inspect(move |_| bar.inc(1));
    let verdicts: Vec<_> =
        pool.install(|| jobs.map(|(path, root)| format_file(path, &settings[root], only_checks)).collect());

    let (mut changed, mut refused) = (Vec::new(), 0);
    for (path, verdict) in files.iter().zip(verdicts) {
        match verdict {
            Ok(Verdict::Tidy) => {}
            Ok(Verdict::Changed) => changed.push(format!("{}\n", path.display())),
            Ok(Verdict::Refused(why)) => {
                refused += 1;
                eprintln!("error: {} is left alone: {why}", path.display());
            }
            Err(failure) => failures.push(failure),
        }
    }
    print(&changed.concat())?;
    let (total, left) = (files.len(), refused + failures.len());
    let (plural, verb) = (if total == 1 { "" } else { "s" }, if only_checks { "would change" } else { "changed" });
    eprintln!("{total} file{plural}: {} {verb}, {left} left alone", changed.len());
    if let Some(last) = failures.pop() {
        failures.iter().for_each(|failure| eprintln!("error: {failure:#}"));
        return Err(last);
    }
    Ok(if refused > 0 || only_checks && !changed.is_empty() { Outcome::Faulty } else { Outcome::Done })
}

fn format_file(path: &Path, settings: &Settings, only_checks: bool) -> Result<Verdict> {
    let bytes = text_file::read_bytes(path)?;
    let (source, storage) = text_file::decode(&bytes, settings.analysis.encoding.as_deref());
    // Some encodings have two spellings of one character, so even a clean decode may not lead back.
    ensure!(
        !source.is_lossy && storage.encode(&source.text) == bytes,
        "{} is left alone: some of its bytes would not survive as {}; set `encoding` in matile.toml",
        path.display(),
        storage.encoding.name()
    );
    let is_mpp = path.extension().is_some_and(|extension| extension == "mpp");
    let dialect = if is_mpp { Dialect::Mpp } else { settings.analysis.dialect };
    Ok(match format(&source.text, dialect, settings.style.unwrap_or_default()) {
        Err(_)
            if foreign::remark(&source.text, &syntax::parse(&source.text, dialect))
                .is_some_and(|it| it.code == Code::NotMatlab) =>
        {
            Verdict::Tidy
        }
        Err(refusal) => Verdict::Refused(reason(&source.text, &refusal)),
        Ok(text) if text == source.text => Verdict::Tidy,
        Ok(_) if only_checks => Verdict::Changed,
        Ok(text) => text_file::replace(path, &storage.encode(&text)).map(|()| Verdict::Changed)?,
    })
}
