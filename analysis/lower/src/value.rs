//! How a MATLAB value is held in PCODE, with what is known of it while it is lowered.

use std::rc::Rc;

use facts::named::Named;
use facts::{Class, Classes, Complexity, Fact, Range, Shape};
use pcode::Use;
use smol_str::SmolStr;

use super::calls::Callee;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    Unset,
    Number(Rc<Number>),
    /// A 1×1 struct.
    Struct(Rc<Named<Value>>),
    /// A cell array or struct array of a known size.
    List(Rc<List>),
    /// A cell array or struct array that is sized or indexed at run time; see `packed`.
    Packed(Class, Rc<Value>),
    Handle(Rc<(Target, Vec<Value>)>),
    /// One of several kinds of value: a struct with a partial field for each; see `alternatives`.
    Choice(Rc<Value>),
    /// It has its value only where the flag is true.
    Partial(Rc<Value>, Rc<Number>),
    /// Paths that meet here hold it in ways that cannot be joined. That matters only if it is read.
    Conflict(Rc<str>),
    /// A part of a sample file that cannot be held, with the message for a program that reads it.
    Unreadable(Rc<str>),
    /// `:` as a subscript.
    Colon,
    /// A comma-separated list.
    Many(Rc<Vec<Value>>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct List {
    pub class: Class,
    pub sizes: [usize; 2],
    pub elements: Vec<Value>,
    /// The fields of a struct array that has no elements to show them.
    pub fields: Vec<SmolStr>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Target {
    Function(Callee),
    Builtin(SmolStr),
    /// A class, a MEX file, or one of several files of this name.
    Opaque(SmolStr),
}

/// An array of numbers, logicals or characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Number {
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
pub(super) struct Tag {
    pub is_blank_if_double: bool,
    /// A scalar with the number of the class.
    pub code: Part,
}

/// Each can hold all that the one before it can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Held {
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
pub(super) struct Part {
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
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(Rc::new(number))
    }
}

impl From<List> for Value {
    fn from(mut list: List) -> Self {
        match list.elements.len() {
            1 if list.class == Class::Struct => list.elements.swap_remove(0),
            0 => Self::List(Rc::new(list)),
            _ => Self::List(Rc::new(List { fields: Vec::new(), ..list })),
        }
    }
}

impl Value {
    pub fn record(fields: Vec<(SmolStr, Value)>) -> Self {
        Self::Struct(Rc::new(fields.into_iter().collect()))
    }

    pub fn list(class: Class, sizes: [usize; 2], elements: Vec<Value>) -> Self {
        List { class, sizes, elements, fields: Vec::new() }.into()
    }

    pub fn cell_row(elements: Vec<Value>) -> Self {
        Self::list(Class::Cell, [elements.len().min(1), elements.len()], elements)
    }

    pub fn many(mut values: Vec<Value>) -> Self {
        if values.len() == 1 { values.swap_remove(0) } else { Self::Many(Rc::new(values)) }
    }

    /// The elements of a list.
    pub fn elements(&self) -> &[Value] {
        if let Self::List(list) = self { &list.elements } else { &[] }
    }

    /// The fields of a 1×1 struct.
    pub fn fields(&self) -> impl Iterator<Item = &(SmolStr, Value)> {
        self.as_struct().into_iter().flat_map(Named::iter)
    }

    pub fn field(&self, name: &str) -> Option<&Value> {
        self.as_struct()?.get(name)
    }

    pub fn as_struct(&self) -> Option<&Named<Value>> {
        if let Self::Struct(fields) = self { Some(fields) } else { None }
    }

    /// How many values it is made of, which is what joining it costs.
    pub fn weight(&self) -> usize {
        1 + match self {
            Self::Packed(_, inner) | Self::Choice(inner) | Self::Partial(inner, _) => inner.weight(),
            Self::Handle(handle) => handle.1.iter().map(Self::weight).sum(),
            _ => self.fields().map(|(_, field)| field).chain(self.elements()).map(Self::weight).sum(),
        }
    }

    /// The fields that a struct or struct array has on any path.
    pub fn field_names(&self) -> Vec<SmolStr> {
        match self {
            Self::List(list) => list.field_names(),
            Self::Packed(Class::Struct, tables) => {
                super::packed::nested(&Vec::from_iter(tables.fields().cloned())).field_names()
            }
            _ => self.fields().filter(|(_, field)| *field != Self::Unset).map(|(name, _)| name.clone()).collect(),
        }
    }

    /// A struct with this one's fields, if it is one, and with `name` set.
    pub fn with_field(&self, name: &str, value: Value) -> Self {
        let mut fields = self.as_struct().cloned().unwrap_or_default();
        fields.set(name, value);
        Self::Struct(Rc::new(fields))
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn known(&self) -> Option<f64> {
        self.as_number()?.known()
    }

    pub fn text(&self) -> Option<&str> {
        self.as_number()?.text.as_deref()
    }

    /// Whether it is `[]`.
    pub fn is_blank(&self) -> bool {
        self.as_number()
            .is_some_and(|number| number.classes() == Class::Double.into() && number.shape.is_zero_by_zero())
    }

    pub fn class(&self) -> Class {
        match self {
            Self::Number(number) => number.class(),
            Self::Struct(_) => Class::Struct,
            Self::List(list) => list.class,
            Self::Packed(class, _) => *class,
            Self::Handle(_) => Class::Handle,
            Self::Choice(_) => self.flagged().iter().map(|(option, _)| option.class()).max().unwrap_or(Class::Object),
            Self::Partial(value, _) => value.class(),
            Self::Colon => Class::Char,
            Self::Unset | Self::Conflict(_) | Self::Unreadable(_) | Self::Many(_) => Class::Object,
        }
    }
}
