//! Text with no syntax error in; edits to its blanks out.
//!
//! Lines are never joined or split. `lines` cuts the tokens into lines, `spacing` chooses the gaps within each,
//! `indentation` places the lines that start a statement, and `alignment` keeps what the author lined up.

mod alignment;
mod indentation;
mod lines;
mod spacing;
#[cfg(test)]
mod tests;
mod typing;

use rowan::{NodeOrToken, WalkEvent};
pub use typing::indent_line;

use crate::{Dialect, SyntaxError, SyntaxKind, SyntaxNode, TextRange, TextSize, parse};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// Columns to a level of indentation, and to a tab.
    pub width: usize,
    pub uses_tabs: bool,
}

impl Default for Style {
    fn default() -> Self {
        Self { width: 4, uses_tabs: false }
    }
}

impl Style {
    /// Tabs go only as far as the statement's level, so that what is lined up stays so at any width.
    fn blanks(self, level: usize, indent: usize) -> String {
        let tabs = if self.uses_tabs { level.min(indent / self.width) } else { 0 };
        "\t".repeat(tabs) + &" ".repeat(indent - tabs * self.width)
    }
}

/// The new text of one line or of its start, without its line break.
#[derive(Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: TextRange,
    pub text: String,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    Syntax(SyntaxError),
    /// The result would not have parsed to the same tree.
    WouldChangeMeaning,
}

pub fn format(text: &str, dialect: Dialect, style: Style) -> Result<String, Refusal> {
    Ok(apply(text, &edits(text, dialect, style)?))
}

/// An edit for each line that changes, in order.
pub fn edits(text: &str, dialect: Dialect, style: Style) -> Result<Vec<Edit>, Refusal> {
    let final_break = missing_final_break(text);
    let mut parsed = parse(&format!("{text}{final_break}"), dialect);
    if !parsed.errors.is_empty() {
        return Err(Refusal::Syntax(parsed.errors.swap_remove(0)));
    }
    let tree = parsed.syntax();
    let mut lines = lines::split(&tree, style);
    spacing::choose_gaps(&tree, &mut lines);
    indentation::place_statements(&tree, &mut lines, style);
    alignment::align_assignments(&mut lines, style);
    alignment::place_continued_lines(&mut lines, style);
    alignment::align_comments(&mut lines, style);

    let end = TextSize::of(text);
    let edit = |line: &lines::Line| {
        let range = line.range.intersect(TextRange::up_to(end))?;
        let mut new = line.render(style).unwrap_or_else(|| text[range].to_owned());
        if range.end() == end && !new.is_empty() {
            new += final_break;
        }
        (new != text[range]).then_some(Edit { range, text: new })
    };
    let edits: Vec<Edit> = lines.iter().filter_map(edit).collect();
    let is_safe = edits.is_empty() || {
        let again = parse(&apply(text, &edits), dialect);
        again.errors.is_empty() && same_but_for_blanks(&tree, &again.syntax())
    };
    if is_safe { Ok(edits) } else { Err(Refusal::WouldChangeMeaning) }
}

/// The file's own kind of line break, if its last line lacks one.
fn missing_final_break(text: &str) -> &'static str {
    match text.find(['\r', '\n']).map(|first| &text[first..]) {
        _ if text.is_empty() || text.ends_with(['\n', '\r', '\x1a']) => "",
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) if rest.starts_with('\r') => "\r",
        _ => "\n",
    }
}

fn apply(text: &str, edits: &[Edit]) -> String {
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for edit in edits {
        result += &text[done..edit.range.start().into()];
        result += &edit.text;
        done = edit.range.end().into();
    }
    result + &text[done..]
}

/// Whether two trees have the same nodes, code and comments. Blanks that end a comment do not count.
pub fn same_but_for_blanks(a: &SyntaxNode, b: &SyntaxNode) -> bool {
    let code = |tree: &SyntaxNode| {
        tree.preorder_with_tokens().filter_map(|event| match event {
            WalkEvent::Enter(NodeOrToken::Node(node)) => Some((node.kind(), None)),
            WalkEvent::Leave(NodeOrToken::Node(_)) => Some((SyntaxKind::Eof, None)),
            WalkEvent::Enter(NodeOrToken::Token(token))
                if !token.kind().is_trivia() && token.kind() != SyntaxKind::Newline =>
            {
                Some((token.kind(), Some(token.green().to_owned())))
            }
            _ => None,
        })
    };
    let comments = |tree: &SyntaxNode| {
        let tokens = tree.descendants_with_tokens().filter_map(NodeOrToken::into_token);
        tokens.filter(|token| lines::is_remark(token.kind())).map(|token| token.text().trim_end().to_owned())
    };
    code(a).eq(code(b)) && comments(a).eq(comments(b))
}
