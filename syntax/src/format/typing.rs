//! Where the formatter would start one line, in text that is half typed.

use super::{Edit, Style, alignment, indentation, lines};
use crate::budgets::DEEPEST_NESTING;
use crate::{Dialect, TextRange, TextSize, parse};

/// New blanks for the start of the line that begins at `start`, if they differ.
///
/// The line is placed from the one that opens its block, so code that is indented in another way stays together.
pub fn indent_line(text: &str, dialect: Dialect, style: Style, start: TextSize) -> Option<Edit> {
    let rest = text.get(start.into()..)?;
    let code = rest.trim_start_matches([' ', '\t']);
    let range = TextRange::at(start, TextSize::of(rest) - TextSize::of(code));
    // The line is placed for what will be typed on it, perhaps before a bracket that the editor has closed.
    let stand_in = if code.is_empty() || code.starts_with(['\r', '\n', ')', ']', '}']) { "x" } else { "" };
    let read = |blanks: &str| {
        let parsed = parse(&format!("{}{blanks}{stand_in}{code}", &text[..start.into()]), dialect);
        let tree = parsed.syntax();
        let lines = lines::split(&tree, style);
        let position = lines.iter().position(|line| line.range.start() == start)?;
        Some((tree, lines, position, parsed.errors.is_empty()))
    };
    // A block that lacks its `end` stops at a line that is not indented, so a statement is read from far to the right.
    let (tree, mut lines, position, _) = read(&text[range])
        .filter(|(_, lines, position, is_valid)| *is_valid || lines[*position].is_continued)
        .or_else(|| read(&" ".repeat(DEEPEST_NESTING as usize * style.width)))?;
    indentation::place_statements(&tree, &mut lines, style);
    alignment::place_continued_lines(&mut lines, style);

    let line = Some(&lines[position]).filter(|line| !line.is_fixed)?;
    let mut above = lines[..position].iter().rev().filter(|above| above.is_code() && !above.is_continued);
    let opener = above.find(|above| line.is_continued || above.level < line.level);
    let indent = opener.map_or(line.indent, |it| (line.indent + it.old_indent()).saturating_sub(it.indent));
    let blanks = style.blanks(line.level, indent);
    (blanks != text[range]).then_some(Edit { range, text: blanks })
}
