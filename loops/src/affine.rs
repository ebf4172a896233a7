//! Sums of whole multiples of terms: the one linear form. As a constraint, one means "this is not negative".
//!
//! The terms of a nest are [`Unknown`]s. A front end may have its own, and maps them to these.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unknown {
    /// The position of a loop, which rises by 1 with each iteration.
    Loop(usize),
    /// Has one value for the whole nest.
    Symbol(usize),
    /// Ranges within one access, as the row does in `A(2:n, j)`.
    Local(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Affine<T = Unknown> {
    /// Sorted, with no zero multiple.
    terms: Vec<(T, i64)>,
    pub constant: i64,
    /// Something did not fit, so nothing may be concluded from this or from anything made of it.
    pub has_overflowed: bool,
}

impl<T> Default for Affine<T> {
    fn default() -> Self {
        0.into()
    }
}

impl<T> From<i64> for Affine<T> {
    fn from(constant: i64) -> Self {
        Self { terms: Vec::new(), constant, has_overflowed: false }
    }
}

impl From<Unknown> for Affine {
    fn from(unknown: Unknown) -> Self {
        Self::of(unknown)
    }
}

impl<T: Copy + Ord> Affine<T> {
    pub fn of(term: T) -> Self {
        Self { terms: vec![(term, 1)], ..Self::default() }
    }

    /// Stands for a value that no form can give.
    pub fn overflowed() -> Self {
        Self { has_overflowed: true, ..Self::default() }
    }

    /// Each term with its multiple, in order.
    pub fn terms(&self) -> impl DoubleEndedIterator<Item = (T, i64)> + ExactSizeIterator {
        self.terms.iter().copied()
    }

    pub fn multiple(&self, term: T) -> i64 {
        self.terms.binary_search_by_key(&term, |&(own, _)| own).map_or(0, |position| self.terms[position].1)
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.terms.is_empty() && !self.has_overflowed).then_some(self.constant)
    }

    /// The term, if it is the whole sum.
    pub fn as_term(&self) -> Option<T> {
        let [(term, 1)] = self.terms[..] else { return None };
        (self.constant == 0 && !self.has_overflowed).then_some(term)
    }

    /// Whether the two differ at most in their constants.
    pub fn has_terms_of(&self, other: &Self) -> bool {
        self.terms == other.terms
    }

    pub fn with_constant(self, constant: i64) -> Self {
        Self { constant, ..self }
    }

    /// `own * self + times * other`.
    pub fn combined(&self, own: i64, other: &Self, times: i64) -> Self {
        let mut has_overflowed = self.has_overflowed || other.has_overflowed;
        let mut sum = |left: i64, right: i64| {
            let exact = (i128::from(left) * i128::from(own)).saturating_add(i128::from(right) * i128::from(times));
            // The least integer cannot be negated.
            let fitting = i64::try_from(exact).ok().filter(|&sum| sum != i64::MIN);
            has_overflowed |= fitting.is_none();
            fitting.unwrap_or(exact.signum() as i64)
        };
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let (mut left, mut right) = (self.terms().peekable(), other.terms().peekable());
        while let Some(term) = left.peek().into_iter().chain(right.peek()).map(|&(term, _)| term).min() {
            let is_here = |(own, _): &(T, i64)| *own == term;
            let [one, another] = [left.next_if(is_here), right.next_if(is_here)].map(|it| it.map_or(0, |it| it.1));
            terms.extend(Some((term, sum(one, another))).filter(|&(_, multiple)| multiple != 0));
        }
        Self { terms, constant: sum(self.constant, other.constant), has_overflowed }
    }

    /// `self + times * other`.
    pub fn plus(&self, other: &Self, times: i64) -> Self {
        self.combined(1, other, times)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(other, -1)
    }

    pub fn shifted(&self, by: i64) -> Self {
        self.plus(&by.into(), 1)
    }

    pub fn scaled(&self, factor: i64) -> Self {
        Self::default().plus(self, factor)
    }

    /// `None` unless the positive `divisor` divides the constant and every multiple.
    pub fn divided(&self, divisor: i64) -> Option<Self> {
        let quotient = |value: i64| (value % divisor == 0).then_some(value / divisor);
        let terms = self.terms().map(|(term, multiple)| Some((term, quotient(multiple)?))).collect::<Option<_>>()?;
        Some(Self { terms, constant: quotient(self.constant)?, ..*self })
    }

    pub fn replaced(&self, term: T, value: &Self) -> Self {
        match self.multiple(term) {
            0 => self.clone(),
            multiple => self.split(|own| own == term).1.plus(value, multiple),
        }
    }

    /// The terms that pass `test`, and the rest with the constant.
    pub fn split(&self, test: impl Fn(T) -> bool) -> (Self, Self) {
        let (passed, rest) = self.terms().partition(|&(term, _)| test(term));
        (Self { terms: passed, constant: 0, ..*self }, Self { terms: rest, ..*self })
    }

    /// The sum with each term's `value` in its place. `None` if a term has none, or something overflows.
    pub fn mapped<U: Copy + Ord>(&self, mut value: impl FnMut(T) -> Option<Affine<U>>) -> Option<Affine<U>> {
        let add = |sum: Affine<U>, (term, multiple)| Some(sum.plus(&value(term)?, multiple));
        self.terms().try_fold(self.constant.into(), add).filter(|sum| !sum.has_overflowed && !self.has_overflowed)
    }

    /// The same constraint on integers, with the smallest multiples.
    pub(crate) fn tightened(mut self) -> Self {
        let common = divisor(self.terms().map(|(_, multiple)| multiple.into())).max(1) as i64;
        self.terms.iter_mut().for_each(|(_, multiple)| *multiple /= common);
        self.constant = self.constant.div_euclid(common);
        self
    }
}

/// The greatest common divisor, which is 0 if every value is.
pub(crate) fn divisor(values: impl IntoIterator<Item = i128>) -> i128 {
    values.into_iter().fold(0, |mut common, value| {
        let mut value = value.abs();
        while value != 0 && common != 1 {
            (common, value) = (value, if value == 1 { 0 } else { common % value });
        }
        common
    })
}
