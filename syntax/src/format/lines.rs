//! The tokens of a file as lines of words, each with where it stood and where it will stand.

use rowan::NodeOrToken;

use super::Style;
use crate::SyntaxKind::{self, *};
use crate::{SyntaxNode, SyntaxToken, TextRange, TextSize};

#[derive(Default)]
pub struct Line {
    /// Without the line break. A block comment is one word, so its line covers several of the file's.
    pub range: TextRange,
    pub words: Vec<Word>,
    /// It goes on with the statement of the line above.
    pub is_continued: bool,
    /// The innermost bracket that is open where it starts.
    pub bracket: Option<WordId>,
    /// The outermost matrix or cell that is open where it starts.
    pub table: Option<WordId>,
    /// It stays exactly as it is.
    pub is_fixed: bool,
    /// The depth of its statement.
    pub level: usize,
    pub indent: usize,
}

pub struct Word {
    pub token: SyntaxToken,
    /// The blanks before it, which are the author's until a pass changes them. The first word has none.
    pub gap: String,
    pub old_gap_width: usize,
    pub old_column: usize,
    /// It is inside a matrix or cell of several lines, whose columns the author may have lined up.
    pub in_table: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct WordId {
    pub line: usize,
    pub word: usize,
}

/// A comment, or a continuation with the comment that it may carry.
pub fn is_remark(kind: SyntaxKind) -> bool {
    kind.is_comment() || kind == Continuation
}

pub fn split(tree: &SyntaxNode, style: Style) -> Vec<Line> {
    let (mut lines, mut line) = (Vec::new(), Line::default());
    let (mut gap, mut column) = (String::new(), 0);
    // Each open bracket, with the outermost table at or around it.
    let mut open: Vec<(WordId, Option<WordId>)> = Vec::new();
    for token in tree.descendants_with_tokens().filter_map(NodeOrToken::into_token) {
        let (kind, range) = (token.kind(), token.text_range());
        let can_break = matches!(kind, Newline | Whitespace | Continuation);
        let text = if can_break { token.text().trim_end_matches(['\r', '\n']) } else { token.text() };
        if matches!(kind, Newline | Whitespace) {
            line.is_fixed |= text.contains(|c| c != ' ' && c != '\t');
            gap += text;
        } else {
            let id = WordId { line: lines.len(), word: line.words.len() };
            let table = open.last().and_then(|&(_, table)| table);
            match kind {
                _ if token.parent().is_some_and(|parent| parent.kind() == TypeInstance) => {}
                LParen | LBracket | LBrace => open.push((id, table.or(opens_table(&token).then_some(id)))),
                RParen | RBracket | RBrace => drop(open.pop()),
                _ => {}
            }
            // Octave finds its tests by a `%!` in the first column.
            line.is_fixed |= id.word == 0 && (kind == BlockComment || text.starts_with("%!") || text.starts_with("#!"));
            let old_column = advance(column, &gap, style);
            let gap = Some(std::mem::take(&mut gap)).filter(|_| id.word > 0).unwrap_or_default();
            let (old_gap_width, in_table) = (old_column - column, table.is_some());
            line.words.push(Word { token: token.clone(), gap, old_gap_width, old_column, in_table });
            column = advance(old_column, text, style);
        }
        line.range = line.range.cover_offset(range.start() + TextSize::of(text));
        if text.len() < token.text().len() {
            let next = Line {
                range: TextRange::empty(range.end()),
                is_continued: kind != Newline || !open.is_empty(),
                bracket: open.last().map(|&(bracket, _)| bracket),
                table: open.last().and_then(|&(_, table)| table),
                ..Line::default()
            };
            lines.push(std::mem::replace(&mut line, next));
            (gap, column) = (String::new(), 0);
        }
    }
    lines.push(line);
    lines
}

fn opens_table(bracket: &SyntaxToken) -> bool {
    let matrix = bracket.parent().filter(|parent| matches!(parent.kind(), MatrixExpr | CellExpr));
    matrix.is_some_and(|matrix| matrix.text().contains_char('\n') || matrix.text().contains_char('\r'))
}

/// The column after `text`, which starts at `column`.
fn advance(column: usize, text: &str, style: Style) -> usize {
    text.chars().fold(column, |column, c| if c == '\t' { (column / style.width + 1) * style.width } else { column + 1 })
}

impl Word {
    pub fn kind(&self) -> SyntaxKind {
        self.token.kind()
    }

    fn text(&self) -> &str {
        let text = self.token.text();
        if is_remark(self.kind()) { text.trim_end_matches([' ', '\t', '\r', '\n']) } else { text }
    }
}

impl Line {
    pub fn old_indent(&self) -> usize {
        self.words.first().map_or(0, |word| word.old_column)
    }

    pub fn is_comment(&self) -> bool {
        self.words.first().is_some_and(|word| word.kind().is_comment())
    }

    pub fn is_code(&self) -> bool {
        !self.words.is_empty() && !self.is_comment()
    }

    /// The columns at which each word now starts and ends.
    pub fn columns(&self, style: Style) -> impl Iterator<Item = (usize, usize)> {
        self.words.iter().scan(self.indent, move |column, word| {
            let start = advance(*column, &word.gap, style);
            *column = advance(start, word.text(), style);
            Some((start, *column))
        })
    }

    /// `None` for a line that stays as it is.
    pub fn render(&self, style: Style) -> Option<String> {
        let mut text = if self.words.is_empty() { String::new() } else { style.blanks(self.level, self.indent) };
        text.extend(self.words.iter().flat_map(|word| [word.gap.as_str(), word.text()]));
        (!self.is_fixed).then_some(text)
    }
}
