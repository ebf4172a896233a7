//! Reading and storing the elements of an array.

use facts::rules::{self, Env};
use facts::{Dim, Fact, Range, Shape};
use pcode::{Op, Use};

use super::Emitter;
use crate::budgets::MOST_ITEMS;
use crate::value::number::positions;
use crate::value::{Held, Number, Part};

/// A list of indices, or `None` for `:`.
pub type Subscript = Option<Number>;

impl Emitter {
    pub fn index_number(&mut self, number: &Number, subscripts: &[Subscript]) -> Number {
        if let Some(picked) = self.picked_items(number, subscripts) {
            return picked;
        }
        let extents = number.shape.extents(subscripts.len());
        let shape = with_facts(subscripts, |env, subscripts| rules::indexed_shape(env, &number.shape, subscripts));
        let uses: Vec<Use> =
            subscripts.iter().zip(&extents).map(|(list, extent)| self.subscript_operand(list, extent)).collect();
        for (list, extent) in subscripts.iter().zip(&extents) {
            list.iter().for_each(|list| self.assume_inside(list, extent));
        }
        self.rearranged(&Op::Index, number, &uses, shape)
    }

    /// Elements of a scalar, a short row or a known text, at constant subscripts.
    fn picked_items(&mut self, number: &Number, subscripts: &[Subscript]) -> Option<Number> {
        let is_first = |subscript: &Subscript| subscript.as_ref().is_none_or(|list| list.known() == Some(1.0));
        if number.is_scalar() && subscripts.iter().all(is_first) {
            return Some(Number { made_complex: None, ..number.clone() });
        }
        let along = usize::from(subscripts.len() > 1);
        if !subscripts.iter().enumerate().all(|(axis, subscript)| axis == along || is_first(subscript)) {
            return None;
        }
        let positions = positions(subscripts[along].as_ref()?).filter(|positions| !positions.is_empty())?;
        if let Some(text) = &number.text {
            let units: Vec<u16> = text.encode_utf16().collect();
            let picked: Vec<u16> = positions.iter().map(|&at| units.get(at).copied()).collect::<Option<_>>()?;
            return Some(self.text(&String::from_utf16(&picked).ok()?));
        }
        let items = number.items.as_ref().filter(|_| positions.len() <= MOST_ITEMS)?;
        let picked = positions.iter().map(|&position| items.get(position).cloned()).collect::<Option<_>>()?;
        Some(Number { classes: number.classes, tag: number.tag.clone(), ..self.row_of(number.class(), picked) })
    }

    /// `array` with `value`, which has its class, at `subscripts`.
    pub fn stored(&mut self, array: &Number, subscripts: &[Subscript], value: &Number, may_grow: bool) -> Number {
        if let Some(stored) = self.stored_item(array, subscripts, value) {
            return stored;
        }
        let grown = if may_grow { grown(&array.shape, subscripts, &value.shape) } else { None };
        let (op, shape) = grown.map_or((Op::Update, array.shape.clone()), |shape| (Op::Assign, shape));
        let extents = array.shape.extents(subscripts.len());
        let uses: Vec<Use> =
            subscripts.iter().zip(&extents).map(|(list, extent)| self.subscript_operand(list, extent)).collect();
        let padding = if op == Op::Assign { Range::ZERO } else { Range::NONE };
        let imaginary = (array.imaginary.is_some() || value.imaginary.is_some())
            .then(|| (self.imaginary_part(array), value.imaginary.clone().unwrap_or(self.word.literal(0.0))));
        let mut write = |old: &Part, new: &Part| {
            let operands = [&[old.at.clone(), new.at.clone()], &uses[..]].concat();
            self.emit(op.clone(), operands, &shape, old.held.max(new.held), old.range.join(new.range).join(padding))
        };
        let (real, imaginary) = (write(&array.real, &value.real), imaginary.map(|(old, new)| write(&old, &new)));
        array.with_parts(shape, real, imaginary)
    }

    /// A scalar stored over a scalar, or at a constant place in a short row.
    fn stored_item(&mut self, array: &Number, subscripts: &[Subscript], value: &Number) -> Option<Number> {
        let place = |subscript: &Subscript| match subscript.as_ref().map(positions) {
            None if array.is_scalar() => Some(0),
            Some(Some(list)) if list.len() == 1 => Some(list[0]),
            _ => None,
        };
        let mut places: Vec<usize> =
            subscripts.iter().map(place).collect::<Option<_>>().filter(|_| value.is_scalar())?;
        let position = places.remove(usize::from(places.len() > 1));
        if places.iter().any(|&other| other != 0) {
            return None;
        } else if array.is_scalar() && position == 0 {
            return Some(array.with_parts(Shape::SCALAR, value.real.clone(), value.imaginary.clone()));
        }
        let mut items = array
            .items
            .as_deref()
            .filter(|_| value.imaginary.is_none() && array.tag.is_none() && self.in_library)?
            .to_vec();
        *items.get_mut(position)? = value.real.clone();
        Some(self.row_of(array.class(), items))
    }

    /// The operand for a subscript. Where more is known of it here than at its definition, it gets a type that says so.
    pub(super) fn subscript_operand(&mut self, subscript: &Subscript, extent: &Dim) -> Use {
        let Some(list) = subscript else { return Use::Str(":".into()) };
        let Part { at, held, range } = self.ignoring_sign_of_zero(&list.real);
        let is_inside = |low: f64, high: f64| low >= 1.0 && high <= extent.constant().unwrap_or(0) as f64;
        let is_vague = at.as_var().is_some_and(|var| {
            !self.unit.variables[var.index()].ty.bounds().is_some_and(|(low, high)| is_inside(low, high))
        });
        if is_vague && held == Held::Int && is_inside(range.min, range.max) {
            return self.emit(Op::Move, vec![at], &list.shape, held, range).at;
        }
        at
    }
}

/// The shape after an assignment, unless it certainly stays as it is.
fn grown(shape: &Shape, subscripts: &[Subscript], value: &Shape) -> Option<Shape> {
    let grown = with_facts(subscripts, |env, subscripts| rules::grown_shape(env, shape, subscripts, value))?;
    // One subscript grows a compiled array only along its rows or its columns.
    Some(if grown.rank().is_some() { grown } else { shape.with_dim(0, Dim::ANY).with_dim(1, Dim::ANY) })
}

/// Applies a rule to what is known of subscripts.
pub fn with_facts<T>(subscripts: &[Subscript], rule: impl FnOnce(&Env<'_>, &[rules::Subscript<'_>]) -> T) -> T {
    let facts: Vec<Option<Fact>> = subscripts.iter().map(|list| list.as_ref().map(Number::real_fact)).collect();
    let known = facts.iter().map(|list| list.as_ref().map_or(rules::Subscript::All, rules::Subscript::Positions));
    rule(&Env::compiled(), &Vec::from_iter(known))
}
