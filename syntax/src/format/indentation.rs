//! The depth of each line that starts a statement or holds only a comment.

use super::Style;
use super::lines::Line;
use crate::SyntaxKind::*;
use crate::ast::{self, AstNode};
use crate::{SyntaxNode, SyntaxToken, TextSize};

pub fn place_statements(tree: &SyntaxNode, lines: &mut [Line], style: Style) {
    let indents_functions = indents_functions(tree, lines);
    // Backwards, so that a comment knows the code below it: its old indent and its level.
    let mut below = (0, 0);
    for index in (0..lines.len()).rev() {
        let line = &lines[index];
        let Some(first) = line.words.first().filter(|_| !line.is_continued) else { continue };
        let mut level = level_of(&first.token, indents_functions);
        if line.is_code() {
            below = (line.old_indent(), level);
        } else if let Some(header) = header_above(&first.token)
            && old_indent_at(lines, header.text_range().start()).is_some_and(|indent| line.old_indent() <= indent)
        {
            level = header.first_token().map_or(level, |keyword| level_of(&keyword, indents_functions));
        } else if line.old_indent() <= below.0 && stands_out_after_block(&first.token, line, lines) {
            level = level.min(below.1);
        }
        lines[index].level = level;
        lines[index].indent = if lines[index].is_fixed { lines[index].old_indent() } else { level * style.width };
    }
}

/// Both habits are common, so the file's first function decides. With no evidence, bodies are indented.
fn indents_functions(tree: &SyntaxNode, lines: &[Line]) -> bool {
    let habit = |function: ast::Function| {
        let indent = |node: &SyntaxNode| old_indent_at(lines, node.text_range().start());
        let body = function.block()?.statements().find_map(|statement| indent(statement.syntax()))?;
        Some(body > indent(function.syntax())?)
    };
    tree.children().filter_map(ast::Function::cast).find_map(habit).unwrap_or(true)
}

/// The old indent of the line whose first word is at `offset`, if that word starts a statement.
fn old_indent_at(lines: &[Line], offset: TextSize) -> Option<usize> {
    let line = lines.get(lines.partition_point(|line| line.range.end() < offset)).filter(|line| !line.is_continued)?;
    line.words.first().filter(|word| word.token.text_range().start() == offset).map(|word| word.old_column)
}

fn level_of(token: &SyntaxToken, indents_functions: bool) -> usize {
    let is_flush = |block: &SyntaxNode| {
        let is_outermost = |function: SyntaxNode| {
            function.kind() == Function && function.parent().is_some_and(|parent| parent.kind() == File)
        };
        !indents_functions && block.parent().is_some_and(is_outermost)
    };
    let indents = |node: &SyntaxNode| match node.kind() {
        // Directly in a `switch`, it is a first `case` that is not yet typed.
        Block => !is_flush(node) && node.parent().is_none_or(|parent| parent.kind() != SwitchStmt),
        // A nested function stands in even from a body that does not.
        Function => node.parent().is_some_and(|block| block.kind() == Block && is_flush(&block)),
        SwitchStmt | ClassDef | PropertiesBlock | MethodsBlock | EventsBlock | EnumerationBlock | ArgumentsBlock
        | TypeInstance => {
            let (inner, outer) = (token.text_range(), node.text_range());
            // While its `end` is still to be typed, its last word is content.
            let closes = inner.end() == outer.end() && (token.kind() == EndKw || node.kind() == TypeInstance);
            inner.start() != outer.start() && !closes
        }
        _ => false,
    };
    token.parent_ancestors().filter(indents).count()
}

/// The function or class, if this comment comes before all its content, as its help does.
fn header_above(comment: &SyntaxToken) -> Option<SyntaxNode> {
    let parent = comment.parent()?;
    let owner = if parent.kind() == Block { parent.parent()? } else { parent.clone() };
    let is_content = |node: &SyntaxNode| !matches!(node.kind(), Name | AttributeList | Superclasses);
    let is_later = |first: SyntaxNode| first.text_range().start() > comment.text_range().start();
    (matches!(owner.kind(), Function | ClassDef) && parent.children().find(is_content).is_none_or(is_later))
        .then_some(owner)
}

/// Whether the comment follows its block's last statement and stood to the left of it, and so is about the `case`,
/// `else` or function that comes next.
fn stands_out_after_block(comment: &SyntaxToken, line: &Line, lines: &[Line]) -> bool {
    let Some(block) = comment.parent().filter(|parent| parent.kind() == Block) else { return false };
    let Some(last) = block.last_child().map(|last| last.text_range().start()) else { return false };
    last < comment.text_range().start() && old_indent_at(lines, last).is_some_and(|indent| line.old_indent() < indent)
}
