//! Sums whose terms are products. An address is one where an array's sizes are not known until the program runs.

use crate::affine::Affine;
use crate::budgets::HIGHEST_DEGREE;

pub type Polynomial<A> = Affine<Product<A>>;

/// One or more atoms, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Product<A>([Option<A>; HIGHEST_DEGREE]);

impl<A: Copy + Ord> Product<A> {
    pub fn atoms(self) -> impl Iterator<Item = A> {
        self.0.into_iter().flatten()
    }

    /// The atom, if it is the only one.
    pub fn as_atom(self) -> Option<A> {
        self.0[0].filter(|_| self.0[1].is_none())
    }
}

impl<A: Copy + Ord> Polynomial<A> {
    pub fn atom(atom: A) -> Self {
        Self::product([atom].into_iter())
    }

    fn product(mut atoms: impl Iterator<Item = A>) -> Self {
        let mut factors: [Option<A>; HIGHEST_DEGREE] = std::array::from_fn(|_| atoms.next());
        let degree = factors.iter().flatten().count();
        factors[..degree].sort_unstable();
        match degree {
            0 => 1.into(),
            _ if atoms.next().is_some() => Self::overflowed(),
            _ => Self::of(Product(factors)),
        }
    }

    pub fn atoms(&self) -> impl Iterator<Item = A> {
        self.terms().flat_map(|(product, _)| product.atoms())
    }

    pub fn times(&self, other: &Self) -> Self {
        let mut sum = self.scaled(other.constant);
        sum.has_overflowed |= other.has_overflowed;
        for (right, multiple) in other.terms() {
            let row = self.mapped(|left| Some(Self::product(left.atoms().chain(right.atoms()))));
            let row = row.map_or(Self::overflowed(), |row| row.with_constant(0).plus(&Self::of(right), self.constant));
            sum = sum.plus(&row, multiple);
        }
        sum
    }

    /// What multiplies `atom`, and the terms without it.
    pub fn factor(&self, atom: A) -> (Self, Self) {
        let (with, without) = self.split(|product| product.atoms().any(|own| own == atom));
        let divided = |product: Product<A>| {
            let first = product.atoms().position(|own| own == atom)?;
            Some(Self::product(product.atoms().take(first).chain(product.atoms().skip(first + 1))))
        };
        (with.mapped(divided).unwrap_or(Self::overflowed()), without)
    }
}
