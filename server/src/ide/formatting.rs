//! Formatting a document, some of its lines, or the line that is being typed.

use anyhow::{Result, anyhow, ensure};
use base::{Db, SourceFile, parse};
use syntax::format::{self, Edit, Refusal, Style};
use syntax::{TextRange, TextSize};

use crate::budgets;
use crate::lines::Lines;

/// The words that move their line to the left.
const CLOSERS: [&str; 6] = ["case", "otherwise", "else", "elseif", "catch", "end"];
/// What completes one of them, or a longer name that was taken for one.
pub const WORD_ENDINGS: &str = "deh ";

/// The edits to the lines that `within` touches, or why the file is left alone.
pub fn edits(db: &dyn Db, file: SourceFile, style: Style, within: Option<TextRange>) -> Result<Vec<Edit>> {
    let (text, parsed) = (file.text(db), parse(db, file));
    ensure!(!file.source(db).is_lossy, "some bytes are not valid in its encoding; set `encoding` in matile.toml");
    let edits = match parsed.errors.first() {
        Some(error) => Err(Refusal::Syntax(error.clone())),
        None => format::edits(text, parsed.dialect, style),
    };
    // A selection of whole lines ends at the start of the next.
    let touches = |edit: &Edit, within: TextRange| {
        within.start() <= edit.range.end() && (edit.range.start() < within.end() || edit.range.contains(within.start()))
    };
    let edits = edits.map_err(|refusal| anyhow!(reason(text, &refusal)))?;
    Ok(edits.into_iter().filter(|edit| within.is_none_or(|within| touches(edit, within))).collect())
}

/// New indents for a line whose first word has just been typed; or for a new line, and the closer that it follows.
pub fn on_typing(db: &dyn Db, file: SourceFile, style: Style, offset: TextSize) -> Vec<Edit> {
    let text = file.text(db);
    let Some(before) = text.get(..offset.into()).filter(|_| text.len() <= budgets::INDENTED_BYTES) else {
        return Vec::new();
    };
    let last_line = |text: &str| text.rfind(['\r', '\n']).map_or(0, |end| end + 1);
    let indent =
        |text: &str, start| format::indent_line(text, parse(db, file).dialect, style, TextSize::new(start as u32));
    let start = last_line(before);
    let typed = before[start..].trim_start();
    if !typed.is_empty() {
        let is_closer = match typed.strip_suffix(' ') {
            Some(word) => {
                syntax::is_identifier(word) && CLOSERS.iter().any(|it| word.starts_with(it)) || CLOSERS.contains(&word)
            }
            None => CLOSERS.contains(&typed),
        };
        return Vec::from_iter(is_closer.then(|| indent(text, start)).flatten());
    }
    let above = last_line(before[..start].trim_end());
    let first_word = before[above..start].trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next();
    let Some(closer) = first_word.filter(|word| CLOSERS.contains(word)).and_then(|_| indent(text, above)) else {
        return Vec::from_iter(indent(text, start));
    };
    // The new line is placed from where the closer will be.
    let (added, removed) = (TextSize::of(&closer.text), closer.range.len());
    let moved = [&text[..above], &closer.text, &text[closer.range.end().into()..]].concat();
    let own = indent(&moved, start + usize::from(added) - usize::from(removed));
    [closer].into_iter().chain(own.map(|own| Edit { range: own.range + removed - added, ..own })).collect()
}

pub fn reason(text: &str, refusal: &Refusal) -> String {
    match refusal {
        Refusal::Syntax(error) => {
            let (line, column) = Lines::new(text).place(error.range.start());
            format!("syntax error at line {}, column {}: {}", line + 1, column + 1, error.message)
        }
        Refusal::WouldChangeMeaning => "its blanks could not be changed without changing its meaning".to_owned(),
    }
}
