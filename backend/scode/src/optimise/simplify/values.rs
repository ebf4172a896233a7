//! What is known at one point of a function: the value number of each variable and object, and the bounds on each value.
//! Every change is logged, so that leaving a branch can undo it.

use loops::{Affine, Interval};
use rustc_hash::FxHashMap;

use crate::budgets::{MOST_LINEAR_TERMS, PROOF_STEPS};
use crate::model::*;

/// A value number: two operands with the same number hold the same value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Id(usize);

pub(super) type Sum = Affine<Id>;

/// `None` if the sum is too long or too large to be followed.
pub(super) fn short(sum: Sum) -> Option<Sum> {
    (sum.terms().len() <= MOST_LINEAR_TERMS && !sum.has_overflowed).then_some(sum)
}

/// The result of an unchecked operation on integers, if it is a sum too.
pub(super) fn as_sum(operator: Binary, left: &Sum, right: &Sum) -> Option<Sum> {
    short(match (operator, left.as_constant(), right.as_constant()) {
        (Binary::Add, ..) => left.plus(right, 1),
        (Binary::Sub, ..) => left.minus(right),
        (Binary::Mul, Some(factor), _) => right.scaled(factor),
        (Binary::Mul, _, Some(factor)) => left.scaled(factor),
        (Binary::Div, _, Some(divisor @ 1..)) => left.divided(divisor)?,
        _ => return None,
    })
}

/// How a value was computed.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Opaque,
    Literal(Operand),
    Sum(Sum),
    Unary(Unary, Id),
    Binary(Binary, Id, Id),
    Test(Compare, Id, Id),
    Select(Id, Id, Id),
    Math(Math, Id, Option<Id>),
    /// The states of the object and of calls, and the address.
    Load(Type, Id, Id, Id, i64),
}

struct Known {
    key: Key,
    /// A variable that held the value when it was last seen.
    holder: Option<Var>,
    interval: Interval,
    /// Sums that are not negative, in each of which this is the newest value.
    facts: Vec<Sum>,
}

enum Change {
    Slot(usize, Id),
    Holder(Id, Option<Var>),
    Interval(Id, Interval),
    Fact(Id),
}

pub(super) struct Values {
    pub word: Interval,
    /// The value in each variable, then the state of each object, then one state that every call changes.
    slots: Vec<Id>,
    known: Vec<Known>,
    numbers: FxHashMap<Key, Id>,
    log: Vec<Change>,
}

impl Values {
    pub fn new(slots: usize, precision: Precision) -> Values {
        let limit = 1i128 << (8 * precision.word_bytes() - 1);
        let word = Interval { low: -limit, high: limit - 1 };
        let mut values =
            Values { word, slots: Vec::new(), known: Vec::new(), numbers: <_>::default(), log: Vec::new() };
        values.slots = (0..slots).map(|_| values.fresh(word)).collect();
        values
    }

    pub fn fresh(&mut self, interval: Interval) -> Id {
        self.known.push(Known { key: Key::Opaque, holder: None, interval, facts: Vec::new() });
        Id(self.known.len() - 1)
    }

    pub fn number(&mut self, key: Key) -> Id {
        if let Some(&id) = self.numbers.get(&key) {
            return id;
        }
        let id = self.fresh(match key {
            Key::Literal(Operand::Int(value)) => Interval::exactly(value),
            Key::Test(..) => Interval::FLAG,
            _ => self.word,
        });
        self.known[id.0].key = key.clone();
        self.numbers.insert(key, id);
        id
    }

    /// Says that computing `key` gives a value that already has a number.
    pub fn equate(&mut self, key: Key, id: Id) {
        self.numbers.insert(key, id);
    }

    pub fn of_operand(&mut self, operand: Operand) -> Id {
        match operand {
            Operand::Var(var) => self.slots[var.index()],
            literal => self.number(Key::Literal(literal)),
        }
    }

    pub fn of_sum(&mut self, sum: Sum) -> Id {
        match (sum.as_constant(), sum.as_term()) {
            (Some(constant), _) => self.number(Key::Literal(constant.into())),
            (_, Some(id)) => id,
            _ => self.number(Key::Sum(sum)),
        }
    }

    /// An address in bytes, less its offset. Other subscripts that give the same word give the same sum.
    pub fn of_address(&mut self, address: &Address, precision: Precision) -> Sum {
        let to_bytes = [(Binary::Mul, precision.word_bytes().into()), (Binary::Add, address.base)];
        address.subscripts.index_steps().chain(to_bytes).fold(Sum::default(), |left, (operator, right)| {
            let right = self.of_operand(right);
            as_sum(operator, &left, &self.sum(right)).unwrap_or_else(|| {
                let key = Key::Binary(operator, self.of_sum(left), right);
                Sum::of(self.number(key))
            })
        })
    }

    pub fn key(&self, id: Id) -> &Key {
        &self.known[id.0].key
    }

    pub fn sum(&self, id: Id) -> Sum {
        match self.key(id) {
            Key::Sum(sum) => sum.clone(),
            Key::Literal(Operand::Int(value)) => Sum::from(*value),
            _ => Sum::of(id),
        }
    }

    pub fn slot(&self, slot: usize) -> Id {
        self.slots[slot]
    }

    pub fn set_slot(&mut self, slot: usize, id: Id) {
        self.log.push(Change::Slot(slot, std::mem::replace(&mut self.slots[slot], id)));
    }

    pub fn assign(&mut self, var: Var, id: Id) {
        self.set_slot(var.index(), id);
        if self.variable(id).is_none() {
            self.log.push(Change::Holder(id, self.known[id.0].holder.replace(var)));
        }
    }

    fn variable(&self, id: Id) -> Option<Var> {
        self.known[id.0].holder.filter(|var| self.slots[var.index()] == id)
    }

    /// An operand that has the value here.
    pub fn holder(&self, id: Id) -> Option<Operand> {
        let Interval { low, high } = self.interval(id);
        match self.key(id) {
            Key::Literal(Operand::Int(value)) if !Interval::exactly(*value).lies_in(self.word) => None,
            Key::Literal(literal) => Some(*literal),
            _ if low == high && self.interval(id).lies_in(self.word) => Some(Operand::Int(low as i64)),
            _ => self.variable(id).map(Operand::Var),
        }
    }

    pub fn interval(&self, id: Id) -> Interval {
        let own = self.known[id.0].interval;
        if let Key::Sum(sum) = self.key(id) { self.interval_of_sum(sum).meet(own) } else { own }
    }

    /// The bounds on the exact sum, which may lie outside the word.
    pub fn interval_of_sum(&self, sum: &Sum) -> Interval {
        sum.interval(|id| self.known[id.0].interval)
    }

    pub fn narrow(&mut self, id: Id, interval: Interval) {
        let old = self.known[id.0].interval;
        if !old.lies_in(interval) {
            self.known[id.0].interval = interval.meet(old);
            self.log.push(Change::Interval(id, old));
        }
    }

    /// Notes that `sum` is not negative.
    pub fn assume(&mut self, sum: Sum) {
        let Some(sum) = short(sum) else { return };
        for (id, multiple) in sum.terms() {
            let rest = sum.split(|term| term == id).1;
            let reach = self.interval_of_sum(&rest).high.div_euclid(multiple.unsigned_abs().into());
            let (low, high) = if multiple > 0 { (-reach, i128::MAX) } else { (i128::MIN, reach) };
            self.narrow(id, Interval { low, high });
        }
        let newest_of_several = sum.terms().skip(1).next_back();
        if let Some((newest, _)) = newest_of_several {
            self.known[newest.0].facts.push(sum);
            self.log.push(Change::Fact(newest));
        }
    }

    /// Whether `sum` is never negative. Each step trades the newest value for one of its bounds.
    pub fn proves(&self, sum: Sum) -> bool {
        short(sum).is_some_and(|sum| self.search(&sum, &mut { PROOF_STEPS }))
    }

    fn search(&self, sum: &Sum, steps: &mut usize) -> bool {
        if self.interval_of_sum(sum).low >= 0 {
            return true;
        }
        let Some((newest, multiple)) = sum.terms().next_back() else { return false };
        let known = &self.known[newest.0];
        for fact in known.facts.iter().rev() {
            let given = fact.multiple(newest);
            if (given > 0) == (multiple > 0) && *steps > 0 {
                *steps -= 1;
                if short(sum.combined(given.abs(), fact, -multiple.abs())).is_some_and(|rest| self.search(&rest, steps))
                {
                    return true;
                }
            }
        }
        let least = known.interval.times(Interval::exactly(multiple)).low.saturating_add(sum.constant.into());
        let older = sum.split(|id| id == newest).1;
        i64::try_from(least).is_ok_and(|constant| self.search(&older.with_constant(constant), steps))
    }

    pub fn mark(&self) -> usize {
        self.log.len()
    }

    /// Goes back to `mark`. Gives each slot that had changed, with the value and bounds that it had.
    pub fn undo(&mut self, mark: usize) -> Vec<(usize, Id, Interval)> {
        let slot = |change: &Change| if let Change::Slot(slot, _) = *change { Some(slot) } else { None };
        let mut changed: Vec<usize> = self.log[mark..].iter().filter_map(slot).collect();
        changed.sort_unstable();
        changed.dedup();
        let changed =
            changed.into_iter().map(|slot| (slot, self.slots[slot], self.interval(self.slots[slot]))).collect();
        for change in self.log.drain(mark..).rev() {
            match change {
                Change::Slot(slot, id) => self.slots[slot] = id,
                Change::Holder(id, holder) => self.known[id.0].holder = holder,
                Change::Interval(id, interval) => self.known[id.0].interval = interval,
                Change::Fact(id) => drop(self.known[id.0].facts.pop()),
            }
        }
        changed
    }
}
