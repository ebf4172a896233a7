//! Command syntax: `hold on` means `hold('on')`.

use super::Parser;
use crate::SyntaxKind::*;
use crate::budgets::RECENT_VARIABLES;

impl Parser<'_> {
    /// Whether the name that starts this statement is followed by command words.
    pub(super) fn at_command(&self) -> bool {
        let after_blanks = self.lexer.skip_blanks(self.token.end);
        if after_blanks == self.token.end {
            return false;
        }
        let next = self.lexer.token_at(after_blanks);
        let is_variable = || self.assigned.iter().rev().take(RECENT_VARIABLES).any(|name| *name == self.text());
        match next.kind {
            Newline | Eof | Semicolon | Comma | Equals | LParen | CompoundEquals => false,
            kind if kind.is_trivia() => false,
            Ident | Number | StringText | Invalid | Quote | LBracket | At | Not => !is_variable(),
            kind if kind.is_keyword() => !is_variable(),
            // An operator with a blank after it is binary: `a - b` subtracts, `a -b` is a command.
            _ => !self.lexer.token_at(next.end).kind.is_trivia() && !is_variable(),
        }
    }

    pub(super) fn command(&mut self) {
        self.leaf(NameRef);
        while !self.at_statement_end() {
            let end = self.lexer.command_word_end(self.token.start);
            self.bump_as(CommandWord, end);
        }
    }
}
