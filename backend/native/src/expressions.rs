//! SCODE's single operations as C expressions, with no more parentheses and casts than they need.

use scode::*;

use crate::layout::Kind;
use crate::text::{float_literal, integer_literal};

/// These have vector forms in glibc. The others stay scalar, as programs rely on `log10(1000)` or `2^k` being exact.
pub(crate) const VECTOR_MATHS: &[Math] = {
    use Math::*;
    &[Expm1, Log1p, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc]
};

/// How tightly an expression binds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Loose,
    Comparison,
    Sum,
    Product,
    Prefix,
    Whole,
}

#[derive(Clone)]
pub(crate) struct Term {
    pub text: String,
    pub kind: Kind,
    binding: Binding,
    /// C gives it the type `int`, in which arithmetic could overflow.
    is_narrow: bool,
}

impl Term {
    fn new(text: String, kind: Kind, binding: Binding) -> Term {
        Term { text, kind, binding, is_narrow: false }
    }

    pub fn name(name: &str, kind: Kind) -> Term {
        Term::new(name.to_owned(), kind, Binding::Whole)
    }

    pub fn integer(value: i64) -> Term {
        Term {
            is_narrow: true,
            ..Term::new(integer_literal(value), Kind::INT, if value < 0 { Binding::Prefix } else { Binding::Whole })
        }
    }

    pub fn float(value: f64) -> Term {
        let is_plain = value.is_finite() && value.is_sign_positive();
        Term::new(float_literal(value), Kind::FLOAT, if is_plain { Binding::Whole } else { Binding::Prefix })
    }

    pub fn call(function: &str, arguments: &[&str], kind: Kind) -> Term {
        Term::new(format!("{function}({})", arguments.join(", ")), kind, Binding::Whole)
    }

    fn bound(&self, least: Binding) -> String {
        if self.binding >= least { self.text.clone() } else { format!("({})", self.text) }
    }

    fn cast(&self, kind: Kind) -> Term {
        Term::new(format!("({}){}", kind.spelling(), self.bound(Binding::Prefix)), kind, Binding::Prefix)
    }

    /// The same word under another type. It does not convert between integers and floats.
    pub fn into_kind(self, kind: Kind) -> Term {
        if self.kind == kind { self } else { self.cast(kind) }
    }

    /// As a number, which a pointer is in SCODE.
    pub fn into_word(self) -> Term {
        if matches!(self.kind, Kind::Pointer(_)) { self.cast(Kind::INT) } else { self }
    }

    fn infix(left: &Term, operator: &str, right: &Term, binding: Binding) -> Term {
        let tighter = if binding == Binding::Sum { Binding::Product } else { Binding::Prefix };
        let first = if left.is_narrow && right.is_narrow { left.cast(Kind::INT).text } else { left.bound(binding) };
        Term::new(format!("{first} {operator} {}", right.bound(tighter)), left.kind, binding)
    }

    pub fn unary(operator: Unary, operand: Term) -> Term {
        match operator {
            Unary::Negate => Term::new(format!("-{}", operand.bound(Binding::Whole)), Kind::FLOAT, Binding::Prefix),
            Unary::Abs => Term::call("fabs", &[&operand.text], Kind::FLOAT),
            Unary::ToFloat => operand.cast(Kind::FLOAT),
            Unary::Truncate => Term::call("mt_fix", &[&operand.text], Kind::INT),
            Unary::Narrow => {
                Term::new(format!("(double)(float){}", operand.bound(Binding::Prefix)), Kind::FLOAT, Binding::Prefix)
            }
        }
    }

    /// `site` gives the place to report if a checked operation overflows.
    pub fn binary(operator: Binary, left: Term, right: Term, site: impl FnOnce() -> usize) -> Term {
        let (left, right) = (left.into_word(), right.into_word());
        let call = |name: &str| Term::call(name, &[&left.text, &right.text], left.kind);
        let checked = |name: &str| Term::call(name, &[&left.text, &right.text, &site().to_string()], Kind::INT);
        let bitwise = |sign: &str| {
            let text = format!("{} {sign} {}", left.bound(Binding::Prefix), right.bound(Binding::Prefix));
            Term { is_narrow: left.is_narrow && right.is_narrow, ..Term::new(text, Kind::INT, Binding::Loose) }
        };
        let is_float = left.kind == Kind::FLOAT;
        match operator {
            Binary::Add if let Ok(constant @ -1_000_000_000..0) = right.text.parse::<i64>() => {
                Term::infix(&left, "-", &Term::integer(-constant), Binding::Sum)
            }
            Binary::Add => Term::infix(&left, "+", &right, Binding::Sum),
            Binary::Sub => Term::infix(&left, "-", &right, Binding::Sum),
            Binary::Mul => Term::infix(&left, "*", &right, Binding::Product),
            Binary::Div => Term::infix(&left, "/", &right, Binding::Product),
            Binary::Rem => Term::infix(&left, "%", &right, Binding::Product),
            Binary::Min => call(if is_float { "mt_min" } else { "mt_least" }),
            Binary::Max => call(if is_float { "mt_max" } else { "mt_most" }),
            Binary::MulHigh => call("mt_high_product"),
            Binary::And => bitwise("&"),
            Binary::Or => bitwise("|"),
            Binary::Xor => bitwise("^"),
            Binary::ShiftLeft => call("mt_shift_left"),
            Binary::ShiftRight => call("mt_shift_right"),
            Binary::CheckedAdd => checked("mt_checked_add"),
            Binary::CheckedSub => checked("mt_checked_sub"),
            Binary::CheckedMul => checked("mt_checked_mul"),
        }
    }

    /// For the operators that cannot fault.
    pub fn combined(operator: Binary, left: Term, right: Term) -> Term {
        Term::binary(operator, left, right, || 0)
    }

    pub fn comparison(compare: Compare, left: Term, right: Term) -> Term {
        let (left, right) = if left.kind == right.kind { (left, right) } else { (left.into_word(), right.into_word()) };
        let sign = match compare {
            Compare::Equal => "==",
            Compare::NotEqual => "!=",
            Compare::Less => "<",
            Compare::LessEqual => "<=",
            Compare::Below => {
                let below = Term::call("mt_below", &[&left.into_word().text, &right.into_word().text], Kind::INT);
                return Term { is_narrow: true, ..below };
            }
        };
        let text = format!("{} {sign} {}", left.bound(Binding::Sum), right.bound(Binding::Sum));
        Term { is_narrow: true, ..Term::new(text, Kind::INT, Binding::Comparison) }
    }

    pub fn denied(&self) -> String {
        format!("!{}", self.bound(Binding::Whole))
    }

    pub fn choice(condition: &Term, yes: Term, no: Term) -> Term {
        let [test, one, other] = [condition, &yes, &no].map(|term| term.bound(Binding::Comparison));
        Term {
            is_narrow: yes.is_narrow && no.is_narrow,
            ..Term::new(format!("{test} ? {one} : {other}"), yes.kind, Binding::Loose)
        }
    }

    /// The word of type `ty` that lies `index` words after this address.
    pub fn element(self, ty: Type, index: &Term) -> Term {
        let pointer = self.into_kind(Kind::Pointer(ty)).bound(Binding::Whole);
        Term::new(format!("{pointer}[{}]", index.text), Kind::Word(ty), Binding::Whole)
    }

    /// A sum or a product of integers, with no needless term and with its literals folded.
    pub fn folded(operator: Binary, left: Term, right: Term) -> Term {
        let neutral = i64::from(operator == Binary::Mul);
        match (left.text.parse::<i64>(), right.text.parse::<i64>()) {
            (Ok(left), Ok(right)) if operator == Binary::Mul => Term::integer(left.wrapping_mul(right)),
            (Ok(left), Ok(right)) => Term::integer(left.wrapping_add(right)),
            (Ok(left), _) if left == neutral => right,
            (_, Ok(right)) if right == neutral => left,
            _ => Term::combined(operator, left, right),
        }
    }
}
