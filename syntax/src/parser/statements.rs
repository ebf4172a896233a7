//! Statements and the blocks that hold them.

use super::{Marker, Parser, range_of};
use crate::SyntaxKind::{self, *};
use crate::lexer::{self, Token};

impl Parser<'_> {
    /// Statements up to a keyword that ends or divides the block.
    pub(super) fn block(&mut self) {
        // Not `start`: a comment that opens the block belongs inside it.
        let marker = self.builder.marker();
        self.nested(Self::statements);
        self.finish(marker, Block);
    }

    pub(super) fn statements(&mut self) {
        loop {
            self.skip_separators();
            if self.at_block_end() || !self.enter_line() {
                return;
            }
            self.statement();
        }
    }

    pub(super) fn at_block_end(&self) -> bool {
        matches!(
            self.token.kind,
            Eof | EndKw | ElseKw | ElseifKw | CaseKw | OtherwiseKw | CatchKw | UntilKw | CleanupKw | FunctionKw
        )
    }

    pub(super) fn statement(&mut self) {
        let marker = self.start();
        let parse: fn(&mut Self) -> SyntaxKind = match self.token.kind {
            IfKw => Self::if_statement,
            ForKw | ParforKw => Self::for_statement,
            WhileKw => Self::while_statement,
            SwitchKw => Self::switch_statement,
            TryKw => |parser| parser.guarded(CatchKw, TryStmt),
            UnwindKw => |parser| parser.guarded(CleanupKw, UnwindStmt),
            SpmdKw => Self::spmd_statement,
            _ => return self.simple_statement(marker),
        };
        let kind = self.closed_block(parse);
        self.finish(marker, kind);
    }

    fn simple_statement(&mut self, marker: Marker) {
        let kind = match self.token.kind {
            BreakKw | ContinueKw | ReturnKw => {
                self.bump();
                JumpStmt
            }
            GlobalKw | PersistentKw => self.declaration_statement(),
            DoKw => self.do_statement(),
            Invalid if self.text() == "!" => {
                self.bump_as(ShellText, self.lexer.line_end(self.token.start));
                ShellStmt
            }
            Ident if self.at_command() => {
                self.command();
                CommandStmt
            }
            _ => self.expression_statement(),
        };
        self.end_statement();
        self.finish(marker, kind);
    }

    /// Takes a closing `;`, and after a mistake the rest of the statement.
    pub(super) fn end_statement(&mut self) {
        if !self.at_statement_end() && !self.at_block_end() {
            self.expected("an operator or the end of the statement");
        }
        if self.recovering {
            self.skip_statement();
        } else {
            self.eat(Semicolon);
        }
    }

    fn expression_statement(&mut self) -> SyntaxKind {
        let first = self.token;
        let kind = self.expression();
        if self.at_increment() {
            self.bump_as(Increment, self.token.end + 1);
            return AssignStmt;
        }
        if !matches!(self.token.kind, Equals | CompoundEquals) {
            let word = self.text_of(first);
            if kind == NameRef && matches!(lexer::octave_keyword(word), Some(EndKw | UnwindKw)) {
                self.error_at(range_of(first), format!("`{word}` is not a keyword of MATLAB"));
            }
            return ExprStmt;
        }
        let is_target = matches!(kind, NameRef | IndexExpr | FieldExpr | MatrixExpr);
        if !is_target || !matches!(first.kind, Ident | LBracket) {
            let range = range_of(Token { end: self.previous_end.max(first.end), ..first });
            self.error_at(range, "only a variable, or a part of one, can stand to the left of `=`".to_owned());
        }
        self.assigned.push(self.text_of(first));
        self.bump();
        self.expression_or_assignment();
        AssignStmt
    }

    fn declaration_statement(&mut self) -> SyntaxKind {
        self.bump();
        loop {
            self.name("a variable name");
            if self.is_octave() && self.at(Equals) {
                self.note_octave_spelling();
                self.bump();
                self.expression();
            }
            if !self.at(Ident) {
                return DeclareStmt;
            }
        }
    }

    /// The block after a header such as `if x`. A statement may follow on the same line with no separator.
    fn body(&mut self) {
        if self.recovering {
            self.skip_line();
        }
        self.block();
    }

    fn clause(&mut self) {
        let (marker, keyword) = (self.start(), self.token.kind);
        self.bump();
        match keyword {
            IfKw | ElseifKw => self.condition(),
            CaseKw => self.expression_or_assignment(),
            _ => {}
        }
        self.body();
        self.finish(marker, Clause);
    }

    fn if_statement(&mut self) -> SyntaxKind {
        self.clause();
        while self.at_arm(ElseifKw) {
            self.clause();
        }
        if self.at_arm(ElseKw) {
            self.clause();
        }
        IfStmt
    }

    fn for_statement(&mut self) -> SyntaxKind {
        self.bump();
        let parenthesised = self.eat(LParen);
        if self.is_octave() && self.at(LBracket) {
            self.note_octave_spelling();
            self.outputs();
        } else {
            self.name("the loop's variable");
        }
        self.expect(Equals, "`=`");
        self.expression();
        if parenthesised {
            if self.eat(Comma) {
                self.expression();
            }
            self.expect(RParen, "`)`");
        }
        self.body();
        ForStmt
    }

    fn while_statement(&mut self) -> SyntaxKind {
        self.bump();
        self.condition();
        self.body();
        WhileStmt
    }

    fn do_statement(&mut self) -> SyntaxKind {
        self.bump();
        self.block();
        self.expect(UntilKw, "`until`");
        self.expression();
        DoStmt
    }

    fn switch_statement(&mut self) -> SyntaxKind {
        self.bump();
        self.expression();
        let is_half_typed = self.recovering;
        if is_half_typed {
            self.skip_line();
        }
        self.skip_separators();
        if !matches!(self.token.kind, CaseKw | OtherwiseKw) {
            self.note_missing_case();
        }
        if !self.at_block_end() && self.enter_line() {
            self.recovering = is_half_typed;
            self.expected("`case`, `otherwise` or `end`");
            self.block();
        }
        while self.at_arm(CaseKw) || self.at_arm(OtherwiseKw) {
            self.clause();
        }
        SwitchStmt
    }

    fn guarded(&mut self, handler: SyntaxKind, kind: SyntaxKind) -> SyntaxKind {
        self.clause();
        if self.at_arm(handler) {
            let marker = self.start();
            self.bump();
            if handler == CatchKw && self.at(Ident) && matches!(self.peek(), Newline | Semicolon | Comma | Eof) {
                self.leaf(Name);
            }
            self.block();
            self.finish(marker, Clause);
        }
        kind
    }

    fn spmd_statement(&mut self) -> SyntaxKind {
        self.bump();
        if self.at(LParen) {
            self.arguments();
        }
        self.body();
        SpmdStmt
    }
}
