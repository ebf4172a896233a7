//! SCODE's text form, for dumps and for tests written by hand. One statement stands on each line:
//!
//! ```text
//! precision single
//! object o0 "squares"
//! text s0 "%d\\n"
//! entry f0
//! function f0 "main" () -> () {
//!   i0 = allocate o0 8
//!   for 8 (i1 = 0 by 1) (i2 = i0 by 4) parallel {
//!     i3 = mul i1 i1
//!     store o0 i2 0 i3
//!   }
//!   i4 = load o0 i0 28
//!   i5 = load o0 i0 0 (1 of 2 3)
//!   check lt i4 50 s0 @3
//! }
//! ```
//!
//! A variable is `i` or `x` (integer or float) and its number, then perhaps a dot and its name.
//! A float literal has a point or an exponent, or is `inf` or `NaN`. `@3` is an origin.
//! A loop's header may end in a step of a directive, as `placed "spread j on 8"`.
//! An address is an object, a base and an offset, then perhaps its positions, each but the last `of` its size.

mod parse;
mod print;

pub use parse::{ParseError, parse};

use crate::model::*;

const UNARY: &[(Unary, &str)] = &[
    (Unary::Negate, "negate"),
    (Unary::Abs, "abs"),
    (Unary::ToFloat, "float"),
    (Unary::Truncate, "truncate"),
    (Unary::Narrow, "narrow"),
];

const BINARY: &[(Binary, &str)] = &[
    (Binary::Add, "add"),
    (Binary::Sub, "sub"),
    (Binary::Mul, "mul"),
    (Binary::Div, "div"),
    (Binary::Min, "min"),
    (Binary::Max, "max"),
    (Binary::Rem, "rem"),
    (Binary::MulHigh, "mulhigh"),
    (Binary::And, "and"),
    (Binary::Or, "or"),
    (Binary::Xor, "xor"),
    (Binary::ShiftLeft, "shl"),
    (Binary::ShiftRight, "shr"),
    (Binary::CheckedAdd, "add.checked"),
    (Binary::CheckedSub, "sub.checked"),
    (Binary::CheckedMul, "mul.checked"),
];

const COMPARE: &[(Compare, &str)] = &[
    (Compare::Equal, "eq"),
    (Compare::NotEqual, "ne"),
    (Compare::Less, "lt"),
    (Compare::LessEqual, "le"),
    (Compare::Below, "below"),
];

const PRECISION: &[(Precision, &str)] = &[(Precision::Single, "single"), (Precision::Double, "double")];
const TYPE: &[(Type, &str)] = &[(Type::Int, "int"), (Type::Float, "float")];

fn name_in<T: PartialEq>(table: &[(T, &'static str)], item: T) -> &'static str {
    table.iter().find(|(known, _)| *known == item).map_or("?", |(_, name)| name)
}

fn named_in<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|(_, known)| *known == name).map(|(item, _)| *item)
}
