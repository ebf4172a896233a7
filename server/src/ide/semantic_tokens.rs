//! What each name is, for colouring. MATLAB's grammar alone cannot tell a call from a subscript.

use base::{Db, SourceFile};
use names::{Finder, Kind, Use, Word};
use syntax::ast::AstNode;
use syntax::{SyntaxElement, SyntaxKind, TextRange};

pub struct Token {
    pub range: TextRange,
    pub kind: TokenKind,
    pub is_declaration: bool,
    pub is_written: bool,
    pub is_static: bool,
}

#[derive(Clone, Copy)]
pub enum TokenKind {
    Name(Kind),
    /// A command's word, which is text.
    Text,
    Directive,
}

/// The tokens that meet `within`, in order. None spans lines.
pub fn semantic_tokens(db: &dyn Db, file: SourceFile, within: Option<TextRange>) -> Vec<Token> {
    let finder = Finder::new(db, file);
    let tokens = finder.here.tree.syntax().descendants_with_tokens().filter_map(SyntaxElement::into_token);
    let wanted = tokens.filter(|token| within.is_none_or(|within| within.intersect(token.text_range()).is_some()));
    let classify = |token: syntax::SyntaxToken| {
        let range = token.text_range();
        let plain = |kind| Token { range, kind, is_declaration: false, is_written: false, is_static: false };
        match token.kind() {
            SyntaxKind::CommandWord => return Some(plain(TokenKind::Text)),
            SyntaxKind::Directive => return Some(plain(TokenKind::Directive)),
            SyntaxKind::Ident => db.unwind_if_revision_cancelled(),
            _ => return None,
        }
        let word = Word::whole(token);
        let symbol = finder.symbol(&finder.here, &word)?;
        let (kind, is_static) = (symbol.kind, symbol.kind.is_member() && finder.is_static(&symbol));
        let found = Use { word, symbol: Some(symbol) };
        let (is_declaration, is_written) = (found.is_declaration(), found.word.is_written());
        Some(Token { is_declaration, is_written, is_static, ..plain(TokenKind::Name(kind)) })
    };
    wanted.filter_map(classify).collect()
}
