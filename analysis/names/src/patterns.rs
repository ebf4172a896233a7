//! What can be told of a text that is put together while the program runs, such as `['x' num2str(k)]`.

use syntax::SyntaxKind::{AssignStmt, Plus};
use syntax::ast::{AstNode, Expr};

use crate::budgets::{DEEPEST_PATTERN, MOST_PIECES};
use crate::calls::{Argument, Call, text_of};
use crate::{Document, assignment_of};

const ANY: char = '\u{1}';
const DIGITS: char = '\u{2}';
/// Where two pieces meet.
const SEAM: char = '\u{3}';

/// A text with marks for the parts that are not known.
pub(crate) struct Pattern(String);

impl Pattern {
    pub fn of(document: &Document, argument: &Argument) -> Self {
        match argument {
            Argument::Word(word) => Self(text_of(word).unwrap_or_default()),
            Argument::Expr(expr) => Self(spelling(document, expr, DEEPEST_PATTERN).unwrap_or_else(|| ANY.into())),
        }
    }

    /// As `save`, `clear` and `who` read it.
    pub fn with_wildcards(self) -> Self {
        Self(self.0.replace('*', &ANY.to_string()))
    }

    /// Whether a word of which some letters are known may come to be `name`, though no one piece spells it.
    pub fn builds(&self, name: &str) -> bool {
        self.words().any(|(word, _)| {
            let letters = word.replace([ANY, DIGITS, SEAM], "");
            !letters.is_empty() && hides(word, name)
        })
    }

    /// Whether it may come to hold the variable `name`, though no one piece spells it.
    pub fn may_hide(&self, name: &str) -> bool {
        self.words().any(|(word, follows_dot)| !follows_dot && hides(word, name))
    }

    pub fn may_be(&self, name: &str) -> bool {
        fits(&self.0, name)
    }

    pub fn has_word(&self, wanted: &[&str]) -> bool {
        self.words().any(|(word, follows_dot)| !follows_dot && wanted.contains(&word.trim_matches(SEAM)))
    }

    /// Each word, and whether a dot stands before it.
    fn words(&self) -> impl Iterator<Item = (&str, bool)> {
        let parts = |c: char| !(c.is_ascii_alphanumeric() || ['_', ANY, DIGITS, SEAM].contains(&c));
        self.0.split_inclusive(parts).scan(false, move |follows_dot, piece| {
            Some((piece.trim_end_matches(parts), std::mem::replace(follows_dot, piece.ends_with('.'))))
        })
    }
}

fn hides(word: &str, name: &str) -> bool {
    !word.split([ANY, DIGITS, SEAM]).any(|piece| piece == name) && fits(word, name)
}

fn fits(pattern: &str, name: &str) -> bool {
    // Whether the pattern so far can spell the first so many bytes of the name.
    let mut spells = vec![false; name.len() + 1];
    spells[0] = true;
    for mark in pattern.chars().filter(|&mark| mark != SEAM) {
        let before = std::mem::replace(&mut spells, vec![false; name.len() + 1]);
        spells[0] = before[0] && mark == ANY;
        for (at, byte) in name.bytes().enumerate() {
            spells[at + 1] = match mark {
                ANY => before[at + 1] || spells[at],
                DIGITS => byte.is_ascii_digit() && (before[at] || spells[at]),
                _ => before[at] && mark == char::from(byte),
            };
        }
    }
    spells[name.len()]
}

fn spelling(document: &Document, expr: &Expr, depth: u32) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    let joined = |parts: &mut dyn Iterator<Item = Expr>, between: char| {
        let piece = |part| spelling(document, &part, depth).unwrap_or_else(|| ANY.into());
        let mut pieces: Vec<String> = parts.take(MOST_PIECES).map(piece).collect();
        pieces.extend(parts.next().map(|_| format!(" {ANY}")));
        Some(pieces.join(&between.to_string()))
    };
    match expr.clone().without_parens() {
        Expr::Literal(literal) => text_of(&literal.syntax().first_token()?),
        Expr::Matrix(matrix) => joined(&mut matrix.rows().flat_map(|row| row.elements()), SEAM),
        Expr::Binary(sum) if sum.operator() == Plus => joined(&mut sum.left().into_iter().chain(sum.right()), SEAM),
        Expr::Name(name) => {
            let write = &document.only_write(name.syntax(), name.text())?;
            let assignment =
                assignment_of(write).filter(|it| it.kind() == AssignStmt && write.parent().as_ref() == Some(it))?;
            spelling(document, &Expr::cast(assignment.children().nth(1)?)?, depth)
        }
        Expr::Index(index) => {
            let call = Call::at(index.syntax().clone())?;
            let mut arguments = call.arguments.iter().filter_map(Argument::expr).cloned();
            match call.name() {
                "strcat" | "append" | "horzcat" | "char" | "string" => joined(&mut arguments, SEAM),
                "fullfile" => joined(&mut arguments, '/'),
                "num2str" | "int2str" => Some(DIGITS.into()),
                "sprintf" => Some(formatted(&spelling(document, &arguments.next()?, depth)?)),
                _ => None,
            }
        }
        _ => None,
    }
}

fn formatted(format: &str) -> String {
    let (mut pattern, mut rest) = (String::new(), format.chars());
    while let Some(next) = rest.next() {
        pattern.push(match next {
            '%' => match rest.find(|c| c.is_ascii_alphabetic() || *c == '%') {
                Some('%') => '%',
                Some('s' | 'c') | None => ANY,
                Some(_) => DIGITS,
            },
            '\\' => rest.next().map_or(' ', |_| ' '),
            _ => next,
        });
    }
    pattern
}
