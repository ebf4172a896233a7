//! What a branch or a checked subscript shows about a variable, for the code that it dominates.

use facts::relations::{mirrored, opposite, related};
use facts::{Dim, Range};
use pcode::Use;

use super::Emitter;
use crate::value::number::joined_range;
use crate::value::word::NO_REAL_BOUND;
use crate::value::{Number, Part, Value};

impl Emitter {
    /// Notes what follows from the scalar `condition` being true, or false.
    /// With `is_exit`, the other way leaves the loop.
    pub fn assume(&mut self, condition: &Use, holds: bool, is_exit: bool) {
        let Some((relation, left, right)) = condition.as_var().and_then(|var| self.unit.comparisons.get(&var)).cloned()
        else {
            return;
        };
        if left.range.nan || right.range.nan {
            return;
        }
        let relation = if holds { relation } else { opposite(relation) };
        let are_counters = is_exit && left.range.whole && right.range.whole;
        for (own, relation, other) in [(&left, relation, right.range), (&right, mirrored(relation), left.range)] {
            self.unit.narrow(&own.at, related(own.range, relation, other));
            let Range { min, max, .. } = related(Range { whole: true, ..Range::ANY }, relation, other);
            // A counter may take one more step after the test.
            let limits = [max, max + 1.0, min, min - 1.0].into_iter();
            self.stops.extend(limits.filter(|limit| are_counters && limit.abs() < NO_REAL_BOUND));
        }
    }

    /// Notes that the indices in `list` have been checked against a dimension.
    pub(super) fn assume_inside(&mut self, list: &Number, extent: &Dim) {
        let inside = Range::whole(1.0, self.word.size_range(extent).max);
        for part in list.items.iter().flat_map(|items| items.iter()).chain([&list.real]) {
            self.unit.narrow(&part.at, inside);
        }
    }

    pub fn with_assumptions(&self, value: &Value) -> Value {
        let narrow = |part: &Part| {
            let known = part.at.as_var().and_then(|var| self.unit.narrowed.get(&var)?.last());
            Part {
                range: known.map(|known| part.range.meet(*known)).filter(|met| met.has_numbers()).unwrap_or(part.range),
                ..part.clone()
            }
        };
        match value {
            Value::Number(number) if number.imaginary.is_none() && !self.unit.narrowed.is_empty() => {
                let items: Option<std::rc::Rc<[Part]>> =
                    number.items.as_ref().map(|items| items.iter().map(narrow).collect());
                let mut real = narrow(&number.real);
                real.range = items.as_deref().map_or(real.range, |items| real.range.meet(joined_range(items)));
                Number { real, items, ..(**number).clone() }.into()
            }
            _ => value.clone(),
        }
    }
}
