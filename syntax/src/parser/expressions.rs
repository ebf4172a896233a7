//! Expressions, by precedence climbing. Each function returns the kind of the node that it made.

use super::{Marker, Parser, range_of};
use crate::SyntaxError;
use crate::SyntaxKind::{self, *};
use crate::lexer::is_word_byte;

const RANGE: u8 = 6;
const PREFIX: u8 = 9;

fn binding_power(kind: SyntaxKind) -> Option<u8> {
    Some(match kind {
        OrOr => 1,
        AndAnd => 2,
        Or => 3,
        And => 4,
        Less | LessEq | Greater | GreaterEq | EqEq | NotEq => 5,
        Colon => RANGE,
        Plus | Minus => 7,
        Star | Slash | Backslash | DotStar | DotSlash | DotBackslash => 8,
        _ => return None,
    })
}

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> SyntaxKind {
        self.nested(|parser| parser.binary(0))
    }

    /// An expression that in Octave may also be an assignment.
    pub(super) fn expression_or_assignment(&mut self) {
        let marker = self.start();
        self.expression();
        if self.is_octave() && matches!(self.token.kind, Equals | CompoundEquals) {
            if !(self.in_condition && self.at(Equals)) {
                self.note_octave_spelling();
            }
            self.bump();
            self.nested(Self::expression_or_assignment);
            self.finish(marker, AssignExpr);
        }
    }

    pub(super) fn condition(&mut self) {
        self.in_condition = true;
        self.expression_or_assignment();
        self.in_condition = false;
    }

    /// The binding power of the operator here, if it is one.
    fn operator(&mut self) -> Option<u8> {
        if self.at(Equals) && self.in_condition && !self.is_octave() && !self.recovering {
            let error = SyntaxError::new(range_of(self.token), "`=` assigns; to compare, write `==`".to_owned());
            self.errors.push(SyntaxError { repair: Some("=="), ..error });
            self.token.kind = EqEq;
        }
        binding_power(self.token.kind)
    }

    fn binary(&mut self, weakest: u8) -> SyntaxKind {
        let marker = self.start();
        let mut kind = self.prefix();
        while let Some(power) = self.operator().filter(|&power| power > weakest) {
            if self.sign_starts_element() || self.at_increment() {
                break;
            }
            self.bump();
            self.binary(power);
            if power == RANGE && self.eat(Colon) {
                self.binary(power);
            }
            kind = self.finish(marker, if power == RANGE { RangeExpr } else { BinaryExpr });
        }
        kind
    }

    /// In `[a -b]` the sign belongs to a new element; in `[a - b]` it does not.
    fn sign_starts_element(&self) -> bool {
        self.in_matrix
            && matches!(self.token.kind, Plus | Minus)
            && self.blank_before()
            && !self.lexer.token_at(self.token.end).kind.is_trivia()
    }

    pub(super) fn at_increment(&self) -> bool {
        self.is_octave()
            && matches!(self.token.kind, Plus | Minus)
            && self.lexer.byte(self.token.end) == self.lexer.byte(self.token.start)
            && b";,\r\n%#".contains(&self.lexer.byte(self.lexer.skip_blanks(self.token.end + 1)))
    }

    fn prefix(&mut self) -> SyntaxKind {
        let marker = self.start();
        match self.token.kind {
            Not if self.in_matrix && matches!(self.peek(), Comma | RBracket) => self.leaf(IgnoreExpr),
            Plus | Minus | Not => {
                self.bump();
                self.nested(|parser| parser.binary(PREFIX));
                self.finish(marker, PrefixExpr)
            }
            _ => self.powers(marker),
        }
    }

    /// Powers and transposes bind equally, from the left: `a^b'` is `(a^b)'`.
    fn powers(&mut self, marker: Marker) -> SyntaxKind {
        let mut kind = self.primary();
        loop {
            kind = match self.token.kind {
                Quote if self.starts_element() => return kind,
                Quote | DotQuote => {
                    self.bump();
                    self.finish(marker, PostfixExpr)
                }
                Caret | DotCaret => {
                    self.bump();
                    self.exponent();
                    self.finish(marker, BinaryExpr)
                }
                _ => match self.selector(marker, kind) {
                    Some(kind) => kind,
                    None => return kind,
                },
            };
        }
    }

    fn exponent(&mut self) {
        let marker = self.start();
        if matches!(self.token.kind, Plus | Minus | Not) {
            self.bump();
            self.nested(Self::exponent);
            self.finish(marker, PrefixExpr);
        } else {
            let mut kind = self.primary();
            while let Some(selected) = self.selector(marker, kind) {
                kind = selected;
            }
        }
    }

    fn starts_element(&self) -> bool {
        self.in_matrix && self.blank_before()
    }

    /// One subscript, field or superclass after an operand of kind `operand`.
    fn selector(&mut self, marker: Marker, operand: SyntaxKind) -> Option<SyntaxKind> {
        let kind = match self.token.kind {
            LParen | LBrace if !self.starts_element() && operand != Error => {
                self.arguments();
                IndexExpr
            }
            Dot => {
                self.bump();
                if self.at(LParen) {
                    self.parenthesised();
                } else if self.at(Ident) || (self.token.kind.is_keyword() && !self.blank_before()) {
                    self.bump_as(Ident, self.token.end);
                } else {
                    self.expected("a field name");
                }
                FieldExpr
            }
            At if matches!(operand, NameRef | FieldExpr) && !self.starts_element() => {
                self.bump();
                self.dotted_name("the name of a superclass");
                SuperExpr
            }
            _ => return None,
        };
        Some(self.finish(marker, kind))
    }

    fn primary(&mut self) -> SyntaxKind {
        let marker = self.start();
        match self.token.kind {
            Ident => self.leaf(NameRef),
            Number => {
                if crate::literal::number(self.text()).is_none() || is_word_byte(self.lexer.byte(self.token.end)) {
                    let word = super::Token { end: self.lexer.skip(self.token.end, is_word_byte), ..self.token };
                    // `if x > 1end` and `1if` are legal, however odd.
                    if !self.lexer.token_at(self.token.end).kind.is_keyword() {
                        self.error_at(range_of(word), format!("`{}` is not a valid number", self.text_of(word)));
                    }
                }
                self.leaf(Literal)
            }
            StringText => self.leaf(Literal),
            Quote => self.char_text(marker),
            EndKw if self.in_index => self.leaf(EndExpr),
            LParen => self.parenthesised(),
            LBracket => self.matrix(RBracket, "`]`", MatrixExpr),
            LBrace => self.matrix(RBrace, "`}`", CellExpr),
            At => self.handle(marker),
            Question => {
                self.bump();
                self.dotted_name("a class name");
                self.finish(marker, MetaclassExpr)
            }
            _ => {
                self.expected("an expression");
                self.finish(marker, Error)
            }
        }
    }

    fn char_text(&mut self, marker: Marker) -> SyntaxKind {
        if let Some(end) = self.lexer.quoted_end(self.token.start) {
            self.bump_as(CharText, end);
            return self.finish(marker, Literal);
        }
        self.token.end = self.lexer.line_end(self.token.start);
        self.error_at(range_of(self.token), "this text has no closing `'`".to_owned());
        self.bump_as(Invalid, self.token.end);
        self.finish(marker, Error)
    }

    fn handle(&mut self, marker: Marker) -> SyntaxKind {
        self.bump();
        if self.at(LParen) {
            self.parameters();
            self.expression();
            self.finish(marker, LambdaExpr)
        } else {
            self.dotted_name("a function name or `(`");
            self.finish(marker, HandleExpr)
        }
    }

    /// Runs `parse` with the meaning that blanks and `end` have inside a bracket.
    fn inside(&mut self, in_matrix: bool, opens_index: bool, parse: impl FnOnce(&mut Self)) {
        let outer = (self.in_matrix, self.in_index);
        (self.in_matrix, self.in_index) = (in_matrix, self.in_index || opens_index);
        parse(self);
        (self.in_matrix, self.in_index) = outer;
    }

    fn parenthesised(&mut self) -> SyntaxKind {
        let marker = self.start();
        self.open_paren();
        self.inside(false, false, Self::expression_or_assignment);
        self.close_paren(RParen, "`)`");
        self.finish(marker, ParenExpr)
    }

    pub(super) fn arguments(&mut self) {
        let marker = self.start();
        let (close, expected) = if self.at(LParen) { (RParen, "`,` or `)`") } else { (RBrace, "`,` or `}`") };
        self.open_paren();
        self.inside(false, true, |parser| {
            let mut more = !parser.at(close);
            while more {
                parser.argument(close);
                // Between braces a blank can stand for the comma, as it does in a cell.
                more = parser.eat(Comma) || (close == RBrace && matches!(parser.token.kind, Ident | Number));
            }
        });
        self.close_paren(close, expected);
        self.finish(marker, ArgList);
    }

    fn argument(&mut self, close: SyntaxKind) {
        let marker = self.start();
        if self.at(Colon) && (self.peek() == Comma || self.peek() == close) {
            self.leaf(ColonExpr);
        } else if self.at(Ident) && self.peek() == Equals {
            self.leaf(Name);
            self.bump();
            self.expression();
            self.finish(marker, NameValueExpr);
        } else {
            self.expression();
        }
    }

    pub(super) fn open_paren(&mut self) {
        self.open_parens += 1;
        self.bump();
    }

    pub(super) fn close_paren(&mut self, close: SyntaxKind, expected: &str) {
        self.open_parens -= 1;
        self.expect(close, expected);
    }

    pub(super) fn matrix(&mut self, close: SyntaxKind, expected: &str, kind: SyntaxKind) -> SyntaxKind {
        let marker = self.start();
        let (bracket, open_parens) = (self.token.start, std::mem::take(&mut self.open_parens));
        self.bump();
        self.inside(true, false, |parser| {
            loop {
                match parser.token.kind {
                    Newline if parser.ends_open_bracket(bracket) => break,
                    Newline | Semicolon | Comma => parser.bump(),
                    RBracket | RBrace | Eof => break,
                    _ => {
                        if !parser.row() {
                            break;
                        }
                    }
                }
            }
        });
        self.open_parens = open_parens;
        if !self.at(close) {
            self.note_open_bracket(bracket);
        }
        self.expect(close, expected);
        self.finish(marker, kind)
    }

    /// Returns false where the row stops at something that cannot be in a matrix.
    fn row(&mut self) -> bool {
        let marker = self.start();
        let mut is_whole = true;
        while is_whole && !matches!(self.token.kind, Newline | Semicolon | RBracket | RBrace | Eof) {
            let start = self.token.start;
            self.expression();
            is_whole = self.token.start > start;
            while self.eat(Comma) {}
        }
        self.finish(marker, Row);
        is_whole
    }
}
