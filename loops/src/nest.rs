//! The model: a tree of loops with affine bounds, around statements that are lists of accesses.
//!
//! A statement is whatever the front end moves as one piece. It may hold branches and loops that are not affine; its
//! accesses then say so, and are assumed to touch all that they might.

use crate::affine::{Affine, Unknown};

#[derive(Clone, Debug, Default)]
pub struct Nest {
    pub tree: Vec<Node>,
    /// The accesses of each statement.
    pub statements: Vec<Vec<Access>>,
    /// Constraints on the symbols.
    pub facts: Vec<Affine>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    Loop(Loop),
    Statement(usize),
}

/// Runs `position` upwards through every integer that satisfies `bounds`.
#[derive(Clone, Debug, PartialEq)]
pub struct Loop {
    pub name: String,
    /// Another name that steps may use for it.
    pub alias: Option<String>,
    pub position: Unknown,
    /// Each mentions `position`, and otherwise only symbols and the loops around.
    pub bounds: Vec<Affine>,
    /// The arrays that each iteration fills before it reads them.
    pub private: Vec<usize>,
    pub mode: Mode,
    pub body: Vec<Node>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Serial,
    Unrolled(i64),
    Vector,
    Parallel,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub array: usize,
    pub effect: Effect,
    /// Empty for the whole array; `None` for a subscript that is not affine.
    pub subscripts: Vec<Option<Affine>>,
    /// Constraints that hold whenever it happens.
    pub guards: Vec<Affine>,
    /// It does happen whenever its guards hold.
    pub is_certain: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Read,
    Write,
    /// Folds a value in with the operator of this symbol. Folds with one operator may happen in any order.
    Fold(char),
}

/// `dividend / divisor`, rounded up for a lower bound and down for an upper one. The divisor is positive.
#[derive(Clone, Debug, PartialEq)]
pub struct Bound {
    pub dividend: Affine,
    pub divisor: i64,
}

impl Loop {
    /// The loop `name = start:step:limit` with an empty body, and its variable in terms of its position.
    pub fn counted(name: &str, number: usize, start: &Affine, step: i64, limit: &Affine) -> (Self, Affine) {
        let position = Unknown::Loop(number);
        let origin = if step.abs() == 1 { 0.into() } else { start.clone() };
        let value = origin.plus(&position.into(), step);
        let bounds = [value.minus(start), limit.minus(&value)].map(|gap| gap.scaled(step.signum()).tightened()).into();
        let (private, body) = (Vec::new(), Vec::new());
        (Self { name: name.to_owned(), alias: None, position, bounds, private, mode: Mode::Serial, body }, value)
    }

    /// The first position is the greatest of these.
    pub fn lower_bounds(&self) -> Vec<Bound> {
        self.bounds_with_sign(1)
    }

    /// The last position is the least of these.
    pub fn upper_bounds(&self) -> Vec<Bound> {
        self.bounds_with_sign(-1)
    }

    fn bounds_with_sign(&self, sign: i64) -> Vec<Bound> {
        let solved = |bound: &Affine| Bound {
            dividend: bound.replaced(self.position, &0.into()).scaled(-sign),
            divisor: bound.multiple(self.position) * sign,
        };
        self.bounds.iter().map(solved).filter(|bound| bound.divisor > 0).collect()
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || self.alias.as_deref() == Some(name)
    }
}

impl Node {
    /// The statements at or below it, in order.
    pub fn statements(&self) -> Vec<usize> {
        match self {
            Node::Statement(statement) => vec![*statement],
            Node::Loop(repeated) => repeated.body.iter().flat_map(Node::statements).collect(),
        }
    }

    /// The loops at or below it, parents first.
    pub fn loops(&self) -> Vec<&Loop> {
        match self {
            Node::Statement(_) => Vec::new(),
            Node::Loop(repeated) => [repeated].into_iter().chain(repeated.body.iter().flat_map(Node::loops)).collect(),
        }
    }
}

/// The position of `item` in `list`, to which it is added if it is new. Front ends number arrays and symbols so.
pub fn numbered<T: PartialEq>(list: &mut Vec<T>, item: T) -> usize {
    let position = list.iter().position(|known| *known == item).unwrap_or(list.len());
    list.extend((position == list.len()).then_some(item));
    position
}

/// Where a statement stands in a tree.
#[derive(Clone, Default)]
pub(crate) struct Path<'a> {
    /// Outermost first.
    pub loops: Vec<&'a Loop>,
    /// Its place in the order of the text.
    pub rank: usize,
}

impl<'a> Path<'a> {
    /// The path of each statement, by its number.
    pub fn all(tree: &'a [Node], statements: usize) -> Vec<Self> {
        fn visit<'a>(nodes: &'a [Node], here: &mut Path<'a>, paths: &mut [Path<'a>]) {
            for node in nodes {
                match node {
                    Node::Statement(statement) => {
                        here.rank += 1;
                        paths[*statement] = here.clone();
                    }
                    Node::Loop(repeated) => {
                        here.loops.push(repeated);
                        visit(&repeated.body, here, paths);
                        here.loops.pop();
                    }
                }
            }
        }
        let mut paths = vec![Self::default(); statements];
        visit(tree, &mut Self::default(), &mut paths);
        paths
    }

    /// The loops around both.
    pub fn shared_with(&self, other: &Self) -> &[&'a Loop] {
        let count = self.loops.iter().zip(&other.loops).take_while(|(one, other)| std::ptr::eq(**one, **other)).count();
        &self.loops[..count]
    }
}
