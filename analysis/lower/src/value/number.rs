//! An array of numbers: the parts of its fact, and the real arrays in which it is held.

use std::rc::Rc;

use facts::{Class, Classes, Complexity, Fact, Range, Shape};
use pcode::Use;
use smol_str::SmolStr;

use crate::budgets::MOST_UNROLLED;

/// An array of numbers, logicals or characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    /// With none, it was only declared, and takes the class of whatever is stored in it.
    pub classes: Classes,
    /// There is one just where there are several classes.
    pub tag: Option<Rc<Tag>>,
    /// Its rank is known, and it has no symbols.
    pub shape: Shape,
    pub real: Part,
    pub imaginary: Option<Part>,
    /// A scalar that is 1 where `complex` made the array, which is then not real even if its imaginary parts are zero.
    pub made_complex: Option<Part>,
    /// The elements of a short real row.
    pub items: Option<Rc<[Part]>>,
    pub text: Option<SmolStr>,
}

/// Tells the running program which class an array has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tag {
    pub is_empty_if_double: bool,
    /// A scalar with the number of the class.
    pub code: Part,
}

/// Each can hold all that the one before it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Held {
    Int,
    FloatWithoutNegativeZero,
    Float,
}

impl From<Held> for pcode::Held {
    fn from(held: Held) -> Self {
        if held == Held::Int { Self::Int } else { Self::Float }
    }
}

impl From<pcode::Held> for Held {
    fn from(held: pcode::Held) -> Self {
        if held == pcode::Held::Int { Self::Int } else { Self::Float }
    }
}

/// One real array.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// In a template, `Use::Undefined` stands for a variable.
    pub at: Use,
    pub held: Held,
    pub range: Range,
}

impl Part {
    pub fn is_literal(&self) -> bool {
        !matches!(self.at, Use::Var(_) | Use::Undefined)
    }

    /// Its value, if it is a scalar.
    pub fn known(&self) -> Option<f64> {
        match self.at {
            Use::Float(value) => Some(value.0),
            _ => self.range.constant().filter(|_| !self.may_be_negative_zero()),
        }
    }

    pub fn may_be_negative_zero(&self) -> bool {
        self.held == Held::Float && self.range.admits(0.0)
    }

    pub fn may_have_minus_sign(&self) -> bool {
        self.range.min < 0.0 || self.may_be_negative_zero()
    }

    /// It may be negative and round, or underflow, to zero.
    pub fn may_vanish_from_below(&self) -> bool {
        self.may_be_negative_zero() || self.range.min < 0.0 && !self.range.whole
    }
}

impl Number {
    pub fn new(class: Class, shape: Shape, real: Part) -> Self {
        let classes = class.into();
        Self { classes, tag: None, shape, real, imaginary: None, made_complex: None, items: None, text: None }
    }

    /// What is known of it, for the rules.
    pub fn fact(&self) -> Fact {
        let (complexity, range) = if self.imaginary.is_some() {
            (Complexity::Complex, Range::ANY)
        } else {
            (Complexity::Real, self.real.range)
        };
        Fact { classes: self.classes(), complexity, range, shape: self.shape.clone(), ..Fact::NOTHING }
    }

    /// The same for its real parts, taken as doubles.
    pub fn real_fact(&self) -> Fact {
        Fact::real(Class::Double, self.shape.clone(), self.real.range)
    }

    /// Of several, the last.
    pub fn class(&self) -> Class {
        self.classes.last().unwrap_or(Class::Double)
    }

    /// Those that it may have when it is read.
    pub fn classes(&self) -> Classes {
        if self.is_new() { Class::Double.into() } else { self.classes }
    }

    /// Whether nothing has given it a class yet.
    pub fn is_new(&self) -> bool {
        self.classes.is_empty()
    }

    pub fn scalar(class: Class, real: Part) -> Self {
        Self::new(class, Shape::SCALAR, real)
    }

    pub fn is_scalar(&self) -> bool {
        self.shape.is_scalar()
    }

    pub fn known(&self) -> Option<f64> {
        self.real.known().filter(|_| self.is_scalar() && self.imaginary.is_none())
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        std::iter::once(&self.real).chain(&self.imaginary)
    }

    /// Its elements, if it is real and they are followed one by one.
    pub fn elements(&self) -> Option<Vec<Part>> {
        match &self.items {
            _ if self.imaginary.is_some() => None,
            _ if self.is_scalar() => Some(vec![self.real.clone()]),
            _ if self.shape.is_empty() => Some(Vec::new()),
            items => items.as_deref().map(<[Part]>::to_vec),
        }
    }

    pub fn with_class(&self, class: Class) -> Self {
        let is_text = matches!(class, Class::Char | Class::String);
        Self { classes: class.into(), tag: None, text: self.text.clone().filter(|_| is_text), ..self.clone() }
    }

    /// Another array of the same class.
    pub fn with_parts(&self, shape: Shape, real: Part, imaginary: Option<Part>) -> Self {
        Self { classes: self.classes, tag: self.tag.clone(), imaginary, ..Self::new(Class::Double, shape, real) }
    }

    /// Changes the real and imaginary parts, and then the scalars that describe them.
    pub fn map_parts(&self, change: &mut dyn FnMut(&Shape, &Part) -> Part) -> Self {
        let (real, imaginary) =
            (change(&self.shape, &self.real), self.imaginary.as_ref().map(|it| change(&self.shape, it)));
        let made_complex = self.made_complex.as_ref().map(|flag| change(&Shape::SCALAR, flag));
        let tag = self.tag.as_ref().map(|tag| Tag { code: change(&Shape::SCALAR, &tag.code), ..**tag }.into());
        Self { real, imaginary, made_complex, tag, ..self.clone() }
    }

    /// The one class that it has whenever it is not `[]`.
    pub fn class_unless_empty(&self) -> Option<Class> {
        self.tag.as_deref().filter(|tag| tag.is_empty_if_double).and_then(|_| (self.classes - Class::Double).only())
    }

    /// The array without the classes that are ruled out, unless all are.
    pub fn among(&self, possible: Classes) -> Number {
        match self.classes & possible {
            classes if classes.is_empty() || self.tag.is_none() => self.clone(),
            classes if let Some(class) = classes.only() => self.with_class(class),
            classes => Number { classes, ..self.clone() },
        }
    }

    pub fn with_tag(&self, classes: Classes, tag: Tag) -> Number {
        Number { classes, tag: Some(tag.into()), text: None, ..self.clone() }
    }

    /// For an array that is no longer `[]` just because it is a double.
    pub fn with_any_doubles(self) -> Number {
        Number {
            tag: self.tag.as_ref().map(|tag| Tag { is_empty_if_double: false, code: tag.code.clone() }.into()),
            ..self
        }
    }
}

/// One alternative's elements, which lie in its class whatever those of the others do.
pub fn within_limits(mut number: Number) -> Number {
    let range = number.real.range.meet(Range::of_class(number.class()));
    if range.has_numbers() && !number.real.is_literal() {
        number.real.range = range;
    }
    if !Classes::NUMERIC.contains(number.class()) {
        number.imaginary = None;
    }
    number
}

pub fn joined_range(parts: &[Part]) -> Range {
    parts.iter().fold(Range::NONE, |all, part| all.join(part.range))
}

/// The indices in a list, counted from 0, if they are all known.
pub fn positions(list: &Number) -> Option<Vec<usize>> {
    let position = |part: &Part| {
        part.known().filter(|index| index.fract() == 0.0 && (1.0..1e9).contains(index)).map(|index| index as usize - 1)
    };
    list.elements()?.iter().map(position).collect()
}

/// The places that a list of indices or a mask picks, counted from 0, if they are all known.
pub fn known_positions(list: &Number) -> Option<Vec<usize>> {
    if list.class() != Class::Logical {
        return positions(list);
    }
    let flags: Vec<f64> = list.elements()?.iter().map(|flag| flag.known()).collect::<Option<_>>()?;
    Some((0..flags.len()).filter(|&position| flags[position] != 0.0).collect())
}

/// The operands of each element, if the result is a short row whose elements are all followed.
pub fn short_columns(operands: &[Number]) -> Option<Vec<Vec<Part>>> {
    let rows: Vec<Vec<Part>> = operands.iter().map(Number::elements).collect::<Option<_>>()?;
    let length = rows.iter().map(Vec::len).max().filter(|length| (2..=MOST_UNROLLED).contains(length))?;
    let column = |position: usize| rows.iter().map(|row| row[position.min(row.len() - 1)].clone()).collect();
    rows.iter().all(|row| row.len() == 1 || row.len() == length).then(|| (0..length).map(column).collect())
}
