//! Reads one token at a given offset.
//!
//! The lexer keeps no state. What depends on context in MATLAB (whether `'` opens text, whether a line is a command)
//! is decided by the parser, which then asks for the longer token.

use crate::Dialect;
use crate::SyntaxKind::{self, *};

#[derive(Clone, Copy)]
pub(crate) struct Lexer<'a> {
    pub text: &'a str,
    pub dialect: Dialect,
}

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub kind: SyntaxKind,
    pub start: usize,
    pub end: usize,
}

/// Whether `name` can name a variable or function in MATLAB.
pub fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic()) && name.bytes().all(is_word_byte) && keyword(name).is_none()
}

/// Whether Octave reserves `name`, though MATLAB does not.
pub fn is_octave_keyword(name: &str) -> bool {
    octave_keyword(name).is_some()
}

impl Lexer<'_> {
    pub fn token_at(self, start: usize) -> Token {
        let (kind, end) = match self.byte(start) {
            _ if start >= self.text.len() => (Eof, start),
            b' ' | b'\t' | 0x0b | 0x0c => (Whitespace, self.skip(start, |b| matches!(b, b' ' | b'\t' | 0x0b | 0x0c))),
            // Some editors pass the byte-order mark on with the text.
            0xef if start == 0 && self.text.starts_with('\u{feff}') => (Whitespace, 3),
            // DOS editors end a file with Ctrl-Z.
            0x1a if self.text[start + 1..].trim().is_empty() => (Whitespace, start + 1),
            b'\n' | b'\r' => (Newline, self.next_line(start)),
            b'a'..=b'z' | b'A'..=b'Z' => self.word(start),
            b'_' if self.dialect != Dialect::Matlab => self.word(start),
            b'0'..=b'9' => (Number, self.number_end(start)),
            b'.' if self.byte(start + 1).is_ascii_digit() => (Number, self.number_end(start)),
            b'.' if self.text[start..].starts_with("...") => (Continuation, self.next_line(start)),
            b'"' => self.quoted_end(start).map_or((Invalid, self.line_end(start)), |end| (StringText, end)),
            byte if self.opens_comment(byte) => self.comment(start),
            _ => self.operator(start),
        };
        Token { kind, start, end }
    }

    pub fn byte(self, offset: usize) -> u8 {
        self.text.as_bytes().get(offset).copied().unwrap_or(b'\n')
    }

    pub fn skip(self, start: usize, keep: impl Fn(u8) -> bool) -> usize {
        let rest = &self.text.as_bytes()[start..];
        start + rest.iter().position(|&b| !keep(b)).unwrap_or(rest.len())
    }

    pub fn skip_blanks(self, start: usize) -> usize {
        self.skip(start, |b| b == b' ' || b == b'\t')
    }

    pub fn line_end(self, start: usize) -> usize {
        memchr::memchr2(b'\n', b'\r', &self.text.as_bytes()[start..]).map_or(self.text.len(), |found| start + found)
    }

    pub fn next_line(self, start: usize) -> usize {
        let end = self.line_end(start);
        (end + if self.text[end..].starts_with("\r\n") { 2 } else { 1 }).min(self.text.len())
    }

    /// The width of the blanks before `offset`, if nothing else precedes it on its line.
    pub fn indent_before(self, offset: usize) -> Option<usize> {
        let before = self.text[..offset].trim_end_matches([' ', '\t']);
        (before.is_empty() || before.ends_with(['\n', '\r'])).then(|| offset - before.len())
    }

    pub fn opens_comment(self, byte: u8) -> bool {
        byte == b'%' || (byte == b'#' && self.dialect == Dialect::Octave)
    }

    /// The end of the text literal whose opening quote is at `start`, if it closes on its line.
    pub fn quoted_end(self, start: usize) -> Option<usize> {
        let quote = self.byte(start);
        let escapes = quote == b'"' && self.dialect == Dialect::Octave;
        let mut at = start + 1;
        loop {
            match self.byte(at) {
                b'\n' | b'\r' => return None,
                b'\\' if escapes => at += 2,
                byte if byte != quote => at += 1,
                _ if self.byte(at + 1) == quote => at += 2,
                _ => return Some(at + 1),
            }
        }
    }

    /// The end of the command word at `start`. Quotes and brackets keep blanks inside a word.
    pub fn command_word_end(self, start: usize) -> usize {
        let (mut at, mut depth) = (start, 0u32);
        loop {
            match self.byte(at) {
                b'\n' | b'\r' => return at,
                b' ' | b'\t' | b',' | b';' if depth == 0 => return at,
                b'%' => return at,
                b'.' if self.text[at..].starts_with("...") => return at,
                b'\'' if depth == 0 => at = self.quoted_end(at).unwrap_or(at + 1) - 1,
                b'"' if depth == 0 && self.dialect == Dialect::Octave => at = self.quoted_end(at).unwrap_or(at + 1) - 1,
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            at += 1;
        }
    }

    fn word(self, start: usize) -> (SyntaxKind, usize) {
        let end = self.skip(start, is_word_byte);
        let word = &self.text[start..end];
        let octave = || (self.dialect == Dialect::Octave).then(|| octave_keyword(word)).flatten();
        (keyword(word).or_else(octave).unwrap_or(Ident), end)
    }

    fn number_end(self, start: usize) -> usize {
        let digits = |at| self.skip(at, |b| b.is_ascii_digit());
        if self.byte(start) == b'0'
            && matches!(self.byte(start + 1), b'x' | b'X' | b'b' | b'B')
            && self.byte(start + 2).is_ascii_hexdigit()
        {
            return self.skip(start, is_word_byte);
        }
        let mut end = digits(start);
        // In `1./x` and `1...` the dot belongs to what follows.
        if self.byte(end) == b'.'
            && !matches!(self.byte(end + 1), b'*' | b'/' | b'\\' | b'^' | b'\'')
            && !(self.text[end..].starts_with("...") && self.byte(end + 3) != b'.')
        {
            end = digits(end + 1);
        }
        if matches!(self.byte(end), b'e' | b'E' | b'd' | b'D') {
            let exponent = end + 1 + usize::from(matches!(self.byte(end + 1), b'+' | b'-'));
            if self.byte(exponent).is_ascii_digit() {
                end = digits(exponent);
            }
        }
        end + usize::from(matches!(self.byte(end), b'i' | b'j' | b'I' | b'J') && !is_word_byte(self.byte(end + 1)))
    }

    fn comment(self, start: usize) -> (SyntaxKind, usize) {
        if self.is_block_marker(start, b'{') && self.indent_before(start).is_some() {
            return (BlockComment, self.block_comment_end(start));
        }
        let end = self.line_end(start);
        let is_directive = self.text[start..end]
            .strip_prefix(crate::directive::PREFIX)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with([' ', '\t']));
        (if is_directive { Directive } else { Comment }, end)
    }

    fn is_block_marker(self, at: usize, brace: u8) -> bool {
        self.opens_comment(self.byte(at))
            && self.byte(at + 1) == brace
            && matches!(self.byte(self.skip_blanks(at + 2)), b'\n' | b'\r')
    }

    fn block_comment_end(self, start: usize) -> usize {
        let (mut line, mut depth) = (start, 0u32);
        while line < self.text.len() {
            let first = self.skip_blanks(line);
            depth += u32::from(self.is_block_marker(first, b'{'));
            depth -= u32::from(self.is_block_marker(first, b'}'));
            if depth == 0 {
                return self.line_end(first);
            }
            line = self.next_line(first);
        }
        line
    }

    fn operator(self, start: usize) -> (SyntaxKind, usize) {
        let octave = self.dialect == Dialect::Octave;
        let (kind, length) = match (self.byte(start), self.byte(start + 1)) {
            (b'.', b'*' | b'/' | b'\\' | b'^') if octave && self.byte(start + 2) == b'=' => (CompoundEquals, 3),
            (b'+' | b'-' | b'*' | b'/' | b'\\' | b'^' | b'|' | b'&', b'=') if octave => (CompoundEquals, 2),
            (b'.', b'*') if octave && self.byte(start + 2) == b'*' => (DotCaret, 3),
            (b'*', b'*') if octave => (Caret, 2),
            (b'!', b'=') if octave => (NotEq, 2),
            (b'!', _) if octave => (Not, 1),
            (b'.', b'*') => (DotStar, 2),
            (b'.', b'/') => (DotSlash, 2),
            (b'.', b'\\') => (DotBackslash, 2),
            (b'.', b'^') => (DotCaret, 2),
            (b'.', b'\'') => (DotQuote, 2),
            (b'<', b'=') => (LessEq, 2),
            (b'>', b'=') => (GreaterEq, 2),
            (b'=', b'=') => (EqEq, 2),
            (b'~', b'=') => (NotEq, 2),
            (b'&', b'&') => (AndAnd, 2),
            (b'|', b'|') => (OrOr, 2),
            (byte, _) => match punctuation(byte) {
                Some(kind) => (kind, 1),
                None => (Invalid, self.text[start..].chars().next().map_or(1, char::len_utf8)),
            },
        };
        (kind, start + length)
    }
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn punctuation(byte: u8) -> Option<SyntaxKind> {
    Some(match byte {
        b'(' => LParen,
        b')' => RParen,
        b'[' => LBracket,
        b']' => RBracket,
        b'{' => LBrace,
        b'}' => RBrace,
        b',' => Comma,
        b';' => Semicolon,
        b':' => Colon,
        b'.' => Dot,
        b'@' => At,
        b'?' => Question,
        b'=' => Equals,
        b'+' => Plus,
        b'-' => Minus,
        b'*' => Star,
        b'/' => Slash,
        b'\\' => Backslash,
        b'^' => Caret,
        b'\'' => Quote,
        b'<' => Less,
        b'>' => Greater,
        b'~' => Not,
        b'&' => And,
        b'|' => Or,
        _ => return None,
    })
}

pub(crate) fn keyword(word: &str) -> Option<SyntaxKind> {
    Some(match word {
        "break" => BreakKw,
        "case" => CaseKw,
        "catch" => CatchKw,
        "classdef" => ClassdefKw,
        "continue" => ContinueKw,
        "else" => ElseKw,
        "elseif" => ElseifKw,
        "end" => EndKw,
        "for" => ForKw,
        "function" => FunctionKw,
        "global" => GlobalKw,
        "if" => IfKw,
        "otherwise" => OtherwiseKw,
        "parfor" => ParforKw,
        "persistent" => PersistentKw,
        "return" => ReturnKw,
        "spmd" => SpmdKw,
        "switch" => SwitchKw,
        "try" => TryKw,
        "while" => WhileKw,
        _ => return None,
    })
}

pub(crate) fn octave_keyword(word: &str) -> Option<SyntaxKind> {
    Some(match word {
        "endif" | "endfor" | "endparfor" | "endwhile" | "endswitch" | "endfunction" | "end_try_catch"
        | "end_unwind_protect" | "endclassdef" | "endproperties" | "endmethods" | "endevents" | "endenumeration" => {
            EndKw
        }
        "do" => DoKw,
        "until" => UntilKw,
        "unwind_protect" => UnwindKw,
        "unwind_protect_cleanup" => CleanupKw,
        _ => return None,
    })
}
