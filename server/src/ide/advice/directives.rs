//! The directives that might help a loop, by what its estimate says is wrong with it.

use base::Db;
use checks::diagnostics::Fix;
use hir::body::{body, find_loop, source_map};
use syntax::ast::{self, AstNode};
use syntax::{SyntaxKind, TextRange, TextSize};

use super::hot_loops::HotLoop;
use crate::ide::profile::Profile;

/// The likeliest to gain come first. Those that are not legal are weeded out later.
pub fn for_loop(db: &dyn Db, hot: &HotLoop, profile: &Profile) -> Vec<Fix> {
    let (Some(outer), Some((indent, line_break))) = (hot.as_for(), hot.margin(db)) else { return Vec::new() };
    let line_start = hot.range().start() - TextSize::of(indent);
    if let Some(directive) = own_directive(db, hot, profile) {
        let text = hot.file.text(db);
        let is_alone =
            text[..usize::from(directive.start())].rsplit(['\n', '\r']).next().is_some_and(|it| it.trim().is_empty());
        let gap = &text[usize::from(directive.end())..];
        let removed =
            directive.cover_offset(directive.end() + TextSize::of(&gap[..gap.len() - gap.trim_start().len()]));
        let title = format!("remove `%{}`", text[directive].split('%').nth(1).unwrap_or_default().trim());
        return Vec::from_iter(is_alone.then(|| Fix { title, edits: vec![(removed, String::new())] }));
    }
    let add = |step: String| {
        let directive = format!("{} {step}", syntax::directive::PREFIX);
        let edits = vec![(TextRange::empty(line_start), format!("{indent}{directive}{line_break}"))];
        Fix { title: format!("add `{directive}`"), edits }
    };
    steps(hot, &outer, profile.target.hardware.grid.tile_count()).into_iter().map(add).collect()
}

fn own_directive(db: &dyn Db, hot: &HotLoop, profile: &Profile) -> Option<TextRange> {
    let (function, id) = profile.lowered.place(hot.figure.origin.0)?;
    let (_, comment) = find_loop(body(db, function), *id)?.directive.as_ref()?;
    Some(source_map(db, function).range(*comment))
}

fn steps(hot: &HotLoop, outer: &ast::ForStmt, tiles: usize) -> Vec<String> {
    let last_loop = |around: &ast::ForStmt| {
        around.block()?.statements().filter_map(|stmt| ast::ForStmt::cast(stmt.syntax().clone())).last()
    };
    let nest = std::iter::successors(Some(outer.clone()), last_loop).take(3);
    let names = Vec::from_iter(nest.map_while(|each| Some(each.variable()?.text().to_string())));
    let ([own, inner @ ..], used, mut steps) = (&names[..], hot.used(), Vec::new()) else { return Vec::new() };
    let is_idle = tiles > 1 && !used.is_even();
    if used.misses() || is_idle {
        steps.extend(inner.iter().map(|other| format!("interchange {own}, {other}")));
    }
    if is_idle {
        let varies = |node: syntax::SyntaxNode| matches!(node.kind(), SyntaxKind::IfStmt | SyntaxKind::WhileStmt);
        let is_uneven = !inner.is_empty() || hot.node.descendants().any(varies);
        steps.extend(is_uneven.then(|| format!("spread {own} cyclic")));
        steps.push(format!("spread {own}"));
        steps.extend(inner.first().map(|next| format!("spread {own}, {next}")));
        steps.extend(inner.first().filter(|_| hot.figure.tiles == 1).map(|next| format!("pipeline {next}")));
        steps.extend((hot.figure.tiles > 1 && used.tiles * (tiles as f64) < 3.0).then(|| format!("serial {own}")));
    }
    steps.extend(inner.first().filter(|_| used.misses()).map(|next| format!("tile {own}, {next} by 16, 16")));
    steps
}
