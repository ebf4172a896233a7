//! MATLAB's classes, and sets of them.

use std::ops::{BitAnd, BitOr, Sub};

macro_rules! classes {
    ($($class:ident $name:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Class { $($class),* }

        impl Class {
            pub const ALL: &[Self] = &[$(Self::$class),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$class => $name),* }
            }
        }
    };
}

classes! {
    Double "double" Single "single" Int8 "int8" UInt8 "uint8" Int16 "int16" UInt16 "uint16" Int32 "int32"
    UInt32 "uint32" Int64 "int64" UInt64 "uint64" Logical "logical" Char "char" String "string" Cell "cell"
    Struct "struct" Handle "function_handle" Object "object"
}

impl Class {
    /// The built-in class of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|class| class.name() == name && *class != Self::Object)
    }

    pub fn is_integer(self) -> bool {
        Classes::INTEGER.contains(self)
    }
}

/// The classes that a value may have. `Object` stands for every class that can overload operators.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Classes(u32);

impl Classes {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self::span(Class::Double, Class::Object);
    pub const FLOAT: Self = Self::span(Class::Double, Class::Single);
    pub const INTEGER: Self = Self::span(Class::Int8, Class::UInt64);
    pub const NUMERIC: Self = Self::span(Class::Double, Class::UInt64);
    /// Those whose elements are numbers to arithmetic.
    pub const ARITHMETIC: Self = Self::span(Class::Double, Class::Char);
    /// Those that parentheses always index.
    pub const ARRAY: Self = Self::span(Class::Double, Class::Struct);

    const fn span(first: Class, last: Class) -> Self {
        Self((2 << last as u32) - (1 << first as u32))
    }

    pub const fn of(class: Class) -> Self {
        Self::span(class, class)
    }

    pub fn contains(self, class: Class) -> bool {
        self.meets(class)
    }

    pub fn meets(self, other: impl Into<Self>) -> bool {
        self.0 & other.into().0 != 0
    }

    /// Whether there is some class here, and all are among `other`.
    pub fn within(self, other: impl Into<Self>) -> bool {
        self.0 != 0 && self.0 & !other.into().0 == 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn only(self) -> Option<Class> {
        (self.0.count_ones() == 1).then(|| Class::ALL[self.0.trailing_zeros() as usize])
    }

    pub fn last(self) -> Option<Class> {
        self.0.checked_ilog2().map(|position| Class::ALL[position as usize])
    }

    pub fn iter(self) -> impl Iterator<Item = Class> {
        Class::ALL.iter().copied().filter(move |&class| self.contains(class))
    }

    /// Replaces those of `from` that are here with `to`.
    pub fn replacing(self, from: impl Into<Self>, to: Class) -> Self {
        let from = from.into();
        if self.meets(from) { (self - from) | to } else { self }
    }
}

impl From<Class> for Classes {
    fn from(class: Class) -> Self {
        Self::of(class)
    }
}

impl<T: Into<Self>> BitOr<T> for Classes {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Classes>> BitOr<T> for Class {
    type Output = Classes;

    fn bitor(self, other: T) -> Classes {
        Classes::of(self) | other
    }
}

impl<T: Into<Self>> BitAnd<T> for Classes {
    type Output = Self;

    fn bitand(self, other: T) -> Self {
        Self(self.0 & other.into().0)
    }
}

impl<T: Into<Self>> Sub<T> for Classes {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        Self(self.0 & !other.into().0)
    }
}

impl std::fmt::Debug for Classes {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.iter()).finish()
    }
}
