//! Linear constraints in; whether any integers satisfy them out.
//!
//! This is Pugh's Omega test. Equalities are solved exactly, by Euclid's algorithm on their columns. An unknown is then
//! eliminated between its lower and upper bounds: no solution in the real shadow means none at all, one in the dark
//! shadow means there is one, and between the two the few planes next to each lower bound are searched.

use std::collections::{BTreeMap, HashMap};

use crate::affine::{Affine, Unknown, divisor};
use crate::budgets::{BUDGET_OF_NEST, BUDGET_OF_QUESTION};
use crate::nest::numbered;

/// The sum of two products of such numbers fits an `i128`.
const LARGEST: i128 = 1 << 60;

/// The constant, then the multiple of each unknown.
type Row = Vec<i128>;

/// Constraints on two instances of statements, which are sides 0 and 1. They share only the symbols.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct System {
    columns: Vec<(Unknown, usize)>,
    zeros: Vec<Row>,
    naturals: Vec<Row>,
    has_overflowed: bool,
}

impl System {
    /// Requires that `constraint` is not negative on one side.
    pub fn require(&mut self, side: usize, constraint: &Affine) {
        let row = self.row(&[(side, constraint, 1)], 0);
        self.naturals.push(row);
    }

    pub fn require_zero(&mut self, side: usize, value: &Affine) {
        let row = self.row(&[(side, value, 1)], 0);
        self.zeros.push(row);
    }

    /// Requires that `first` on side 0 equals `second` on side 1.
    pub fn equate(&mut self, first: &Affine, second: &Affine) {
        let row = self.row(&[(0, first, 1), (1, second, -1)], 0);
        self.zeros.push(row);
    }

    /// Requires that `second` on side 1 is at most `first` on side 0.
    pub fn order(&mut self, second: &Affine, first: &Affine) {
        let row = self.row(&[(0, first, 1), (1, second, -1)], 0);
        self.naturals.push(row);
    }

    /// With `sign` times the growth of `position` from side 0 to side 1 being at least `least`.
    pub fn with_gap(&self, position: Unknown, sign: i64, least: i64) -> Self {
        let (mut system, position) = (self.clone(), position.into());
        let row = system.row(&[(1, &position, sign), (0, &position, -sign)], -least);
        system.naturals.push(row);
        system
    }

    fn row(&mut self, parts: &[(usize, &Affine, i64)], constant: i64) -> Row {
        let mut row = vec![constant.into()];
        for &(side, affine, sign) in parts {
            self.has_overflowed |= affine.has_overflowed;
            row[0] += i128::from(affine.constant) * i128::from(sign);
            for (unknown, multiple) in affine.terms() {
                let column = (unknown, if matches!(unknown, Unknown::Symbol(_)) { 0 } else { side });
                let position = numbered(&mut self.columns, column);
                row.resize(row.len().max(position + 2), 0);
                row[position + 1] += i128::from(multiple) * i128::from(sign);
            }
        }
        row
    }
}

#[derive(Clone, Default)]
pub(crate) struct Solver {
    spent: usize,
    limit: usize,
    /// Each answer with what it cost. All the scalars that a loop carries ask the same questions.
    answers: HashMap<System, (Option<bool>, usize)>,
}

impl Solver {
    pub fn is_spent(&self) -> bool {
        self.spent >= BUDGET_OF_NEST
    }

    pub fn may_hold(&mut self, system: &System) -> bool {
        self.holds(system) != Some(false)
    }

    /// `None` if the budget ran out, or the numbers grew too large.
    pub fn holds(&mut self, system: &System) -> Option<bool> {
        (!system.has_overflowed && !self.is_spent()).then_some(())?;
        if let Some(&(answer, cost)) = self.answers.get(system) {
            self.spent += cost;
            return answer;
        }
        let before = self.spent;
        self.limit = before + BUDGET_OF_QUESTION;
        let widened = |rows: &[Row]| {
            let mut rows = rows.to_vec();
            rows.iter_mut().for_each(|row| row.resize(system.columns.len() + 1, 0));
            rows
        };
        let answer = self.solve(widened(&system.zeros), widened(&system.naturals));
        self.answers.insert(system.clone(), (answer, self.spent - before));
        answer
    }

    fn charge(&mut self, rows: usize) -> Option<()> {
        self.spent += rows.min(BUDGET_OF_QUESTION) + 1;
        (self.spent < self.limit).then_some(())
    }

    fn solve(&mut self, mut zeros: Vec<Row>, mut naturals: Vec<Row>) -> Option<bool> {
        loop {
            self.charge(zeros.len() + naturals.len())?;
            zeros.iter().chain(&naturals).flatten().all(|value| value.abs() <= LARGEST).then_some(())?;
            if let Some(zero) = zeros.pop() {
                if !reduce_equality(zero, &mut zeros, &mut naturals) {
                    return Some(false);
                }
                continue;
            }
            let Some(rows) = tightest(naturals, &mut zeros) else { return Some(false) };
            naturals = rows;
            if !zeros.is_empty() {
                continue;
            }
            let Some((column, is_exact)) = cheapest_column(&naturals) else { return Some(true) };
            if !is_exact {
                return self.between_shadows(&naturals, column);
            }
            naturals = self.shadow(&naturals, column, false)?;
        }
    }

    fn between_shadows(&mut self, rows: &[Row], column: usize) -> Option<bool> {
        for is_dark in [false, true] {
            let shadow = self.shadow(rows, column, is_dark)?;
            if self.solve(Vec::new(), shadow)? == is_dark {
                return Some(is_dark);
            }
        }
        let steepest = rows.iter().map(|row| -row[column]).max()?;
        for lower in rows.iter().filter(|row| row[column] > 0) {
            for gap in 0..=(steepest * lower[column] - steepest - lower[column]).div_euclid(steepest) {
                let mut plane = lower.clone();
                plane[0] -= gap;
                if self.solve(vec![plane], rows.to_vec())? {
                    return Some(true);
                }
            }
        }
        Some(false)
    }

    fn shadow(&mut self, rows: &[Row], column: usize, is_dark: bool) -> Option<Vec<Row>> {
        let with_sign = |sign: i128| rows.iter().filter(move |row| row[column].signum() == sign);
        self.charge(with_sign(1).count() * with_sign(-1).count())?;
        let mut shadow: Vec<Row> = with_sign(0).cloned().collect();
        for lower in with_sign(1) {
            for upper in with_sign(-1) {
                let (rise, fall) = (lower[column], -upper[column]);
                let mut row: Row = lower.iter().zip(upper).map(|(low, up)| low * fall + up * rise).collect();
                row[0] -= if is_dark { (rise - 1) * (fall - 1) } else { 0 };
                shadow.push(row);
            }
        }
        Some(shadow)
    }
}

/// Solves `zero` for an unknown, or changes variables so that its multiples shrink. False if it has no solution.
fn reduce_equality(mut zero: Row, zeros: &mut Vec<Row>, naturals: &mut [Row]) -> bool {
    let common = divisor(zero[1..].iter().copied());
    if common == 0 || zero[0] % common != 0 {
        return zero[0] == 0;
    }
    zero.iter_mut().for_each(|value| *value /= common);
    let pivot = (1..zero.len()).filter(|&column| zero[column] != 0).min_by_key(|&column| zero[column].abs());
    let Some(pivot) = pivot else { return true };
    let mut quotients: Row = zero.iter().map(|value| value.div_euclid(zero[pivot])).collect();
    if zero[pivot].abs() > 1 {
        quotients[pivot] = 0;
        zeros.push(zero);
    }
    for row in zeros.iter_mut().chain(naturals) {
        let multiple = row[pivot];
        if multiple != 0 {
            row.iter_mut().zip(&quotients).for_each(|(value, quotient)| *value -= multiple * quotient);
        }
    }
    true
}

/// Keeps the tightest of parallel rows, and moves a pair that pins a value to `zeros`. `None` if some contradict.
fn tightest(rows: Vec<Row>, zeros: &mut Vec<Row>) -> Option<Vec<Row>> {
    let mut constants: BTreeMap<Row, i128> = BTreeMap::new();
    for mut row in rows {
        match divisor(row[1..].iter().copied()) {
            0 if row[0] < 0 => return None,
            0 => continue,
            1 => {}
            common => row.iter_mut().for_each(|value| *value = value.div_euclid(common)),
        }
        let constant = std::mem::take(&mut row[0]);
        constants.entry(row).and_modify(|known| *known = constant.min(*known)).or_insert(constant);
    }
    let mut kept = Vec::new();
    for (multiples, &constant) in &constants {
        let mut row: Row = multiples.iter().map(|value| -value).collect();
        let slack = constants.get(&row).map_or(1, |opposite| opposite + constant);
        row.copy_from_slice(multiples);
        row[0] = constant;
        match slack {
            ..0 => return None,
            0 => zeros.push(row),
            _ => kept.push(row),
        }
    }
    Some(kept)
}

/// The unknown to eliminate next, and whether its two shadows are the same.
fn cheapest_column(rows: &[Row]) -> Option<(usize, bool)> {
    let cost = |column: usize| {
        let side = |sign: i128| {
            let sizes = rows.iter().map(|row| row[column] * sign).filter(|&size| size > 0);
            sizes.fold((0usize, 0), |(count, most), size| (count + 1, size.max(most)))
        };
        let ((lowers, rise), (uppers, fall)) = (side(1), side(-1));
        (lowers + uppers > 0).then_some((rise.min(fall).max(1), lowers * uppers, column))
    };
    (1..rows.first()?.len()).filter_map(cost).min().map(|(steepness, _, column)| (column, steepness == 1))
}
