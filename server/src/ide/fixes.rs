//! The fixes that no one diagnostic brings: silencing a rule.

use base::{Code, Db, SourceFile, parse};
use checks::diagnostics::{Diagnostic, Fix};
use syntax::{SyntaxKind, TextRange, TextSize};

/// On the diagnostic's line, and in its whole file.
pub fn silencings(db: &dyn Db, file: SourceFile, found: &Diagnostic) -> Vec<Fix> {
    if matches!(found.code, Code::Syntax | Code::LimitExceeded) {
        return Vec::new();
    }
    let (text, code) = (file.text(db), found.code.name());
    let end = line_end(text, found.range.start());
    let tree = parse(db, file).syntax();
    let comment = tree.token_at_offset(end).left_biased().filter(|token| token.kind().is_trivia());
    // Only the first `%#ok` of a comment counts, and one that follows a directive would be read as a part of it.
    let listed = match &comment {
        Some(token) if token.kind() == SyntaxKind::Directive => return Vec::new(),
        Some(token) => token.text().find("%#ok<").map(|at| token.text_range().start() + TextSize::new(at as u32 + 5)),
        None => None,
    };
    let fix = |scope: &str, star: &str| {
        let (at, added) = match listed {
            Some(at) => (at, format!("{star}{code}, ")),
            None => (end, format!(" %#ok<{star}{code}>")),
        };
        Fix { title: format!("Silence `{code}` {scope}"), edits: vec![(TextRange::empty(at), added)] }
    };
    vec![fix("on this line", ""), fix("in this file", "*")]
}

pub(super) fn line_end(text: &str, offset: TextSize) -> TextSize {
    let rest = &text[usize::from(offset)..];
    offset + TextSize::new(rest.find(['\r', '\n']).unwrap_or(rest.len()) as u32)
}
