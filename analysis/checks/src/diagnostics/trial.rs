//! Trying a fix before it is offered: the file is inferred again as the fix would leave it.

use ::names::Finder;
use base::{Database, Db, Source, SourceFile, parse};
use salsa::Setter;
use syntax::{TextRange, TextSize};

use super::faults::Evidence;
use super::{Code, Diagnostic, Fix};

/// Tries the fixes of one file. It costs nothing until there is one to try, and later ones reuse the work.
pub struct Trial<'db> {
    db: &'db dyn Db,
    file: SourceFile,
    copy: Option<Scratch>,
}

struct Scratch {
    db: Database,
    file: SourceFile,
    faults_before: Vec<(Code, TextRange)>,
}

impl<'db> Trial<'db> {
    pub fn new(db: &'db dyn Db, file: SourceFile) -> Self {
        Self { db, file, copy: None }
    }

    /// The fixes that remove the fault and cause no other.
    pub fn sound_fixes(&mut self, found: &Diagnostic) -> Vec<Fix> {
        found.fixes.iter().filter(|fix| self.is_sound(found, fix)).cloned().collect()
    }

    fn is_sound(&mut self, found: &Diagnostic, fix: &Fix) -> bool {
        let (db, file) = (self.db, self.file);
        // Inference sees one file, and not who would be left with the zeros after an error.
        if found.code == Code::ArrayGrows && Finder::new(db, file).is_run_under_try(found.range.start()) {
            return false;
        }
        let copy = self.copy.get_or_insert_with(|| {
            let (scratch, project) = db.scratch(file.project(db));
            let copy = scratch.file_or_insert(file.path(db), project, Source::default());
            Scratch { db: scratch, file: copy, faults_before: faults(db, file) }
        });
        let text = fix.applied_to(file.text(db));
        copy.file.set_source(&mut copy.db).to(Source { text, ..Source::default() });
        faults(&copy.db, copy.file).into_iter().all(|(code, range)| {
            let fault = (code, fix.range_before(range));
            fault != (found.code, found.range) && copy.faults_before.contains(&fault)
        })
    }
}

/// Those that are not reported because an earlier one has the same cause count too: a fix only uncovers them.
fn faults(db: &dyn Db, file: SourceFile) -> Vec<(Code, TextRange)> {
    let syntax = parse(db, file).errors.iter().map(|error| (Code::Syntax, error.range));
    let mut found = Vec::new();
    let failures = Evidence::gather(db, file).failures(&mut found);
    found.extend(failures.into_iter().map(|(_, failure)| failure));
    syntax.chain(found.into_iter().map(|found| (found.code, found.range))).collect()
}

impl Fix {
    pub fn applied_to(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.edits
            .iter()
            .rev()
            .for_each(|(range, new)| text.replace_range(std::ops::Range::<usize>::from(*range), new));
        text
    }

    /// Where `range` was before the edits. An end that lies in new text goes to that end of what it replaced.
    fn range_before(&self, range: TextRange) -> TextRange {
        let before = |mut offset: TextSize, is_end: bool| {
            for (old, new) in &self.edits {
                let new_end = old.start() + TextSize::of(new);
                if offset <= old.start() {
                    break;
                } else if offset < new_end {
                    return if is_end { old.end() } else { old.start() };
                }
                offset = offset - new_end + old.end();
            }
            offset
        };
        TextRange::empty(before(range.start(), false)).cover_offset(before(range.end(), true))
    }
}
