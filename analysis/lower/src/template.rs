//! Templates: how a value is held where paths meet or a call crosses. A template is a value whose variables are left
//! open. `flatten` gives the operands that fill them, and `instantiate` makes a value from new ones.

use std::rc::Rc;

use facts::{Class, Range, Shape};
use pcode::Use;

use super::value::{Held, List, Number, Part, Tag, Value};
use super::{Lowerer, Lowering};
use crate::budgets::MOST_KINDS;

/// To settle a loop, a bound that has moved jumps to the next of these stops, or else to the end.
pub(super) type Widening<'a> = Option<&'a [f64]>;

impl Value {
    /// Applies `change` to each number, in a fixed order.
    pub(super) fn map_numbers(&self, change: &mut dyn FnMut(&Number) -> Number) -> Value {
        let mut each = |values: &[Value]| values.iter().map(|value| value.map_numbers(change)).collect::<Vec<_>>();
        match self {
            Value::Number(number) => change(number).into(),
            Value::Struct(fields) => {
                Value::record(fields.iter().map(|(name, value)| (name.clone(), value.map_numbers(change))).collect())
            }
            Value::List(list) => {
                Value::List(Rc::new(List { elements: each(&list.elements), fields: list.fields.clone(), ..**list }))
            }
            Value::Packed(class, inner) => Value::Packed(*class, Rc::new(inner.map_numbers(change))),
            Value::Handle(handle) => Value::Handle(Rc::new((handle.0.clone(), each(&handle.1)))),
            Value::Partial(inner, flag) => Value::Partial(Rc::new(inner.map_numbers(change)), Rc::new(change(flag))),
            Value::Choice(options) => Value::Choice(Rc::new(options.map_numbers(change))),
            Value::Many(values) => Value::Many(Rc::new(each(values))),
            Value::Unset | Value::Conflict(_) | Value::Unreadable(_) | Value::Colon => self.clone(),
        }
    }

    /// The template that holds just this value's like. Literals stay in it.
    pub(super) fn template(&self) -> Value {
        let mut open = |_: &Shape, part: &Part| Part {
            at: if part.is_literal() { part.at.clone() } else { Use::Undefined },
            ..*part
        };
        self.map_numbers(&mut |number| Number {
            items: number.items.clone().filter(|items| items.iter().all(Part::is_literal)),
            ..number.map_parts(&mut open)
        })
    }

    /// A template with no literal but text, and the range that `loosen` gives to each part.
    pub(super) fn opened(&self, loosen: &dyn Fn(&Number, &Part) -> (Held, Range)) -> Value {
        self.template().map_numbers(&mut |number| {
            let open = |part: &Part| {
                let (held, range) = loosen(number, part);
                Part { at: Use::Undefined, held, range }
            };
            let (real, imaginary) = (open(&number.real), number.imaginary.as_ref().map(open));
            Number { real, imaginary, items: None, text: None, ..number.clone() }
        })
    }

    pub(super) fn instantiate(&self, fill: &mut dyn FnMut(&Shape, &Part) -> Use) -> Value {
        self.map_numbers(&mut |number| {
            number.map_parts(&mut |shape, part| {
                if part.is_literal() { part.clone() } else { Part { at: fill(shape, part), ..*part } }
            })
        })
    }
}

impl Lowerer<'_> {
    /// The template that holds both.
    pub(super) fn join(&self, old: &Value, new: &Value, widen: Widening) -> Value {
        let both =
            |old: &[Value], new: &[Value]| old.iter().zip(new).map(|(old, new)| self.join(old, new, widen)).collect();
        match (old, new) {
            _ if old == new => old.clone(),
            (unusable @ (Value::Conflict(_) | Value::Unreadable(_)), _)
            | (_, unusable @ (Value::Conflict(_) | Value::Unreadable(_))) => unusable.clone(),
            (Value::Unset | Value::Partial(..), _) | (_, Value::Unset | Value::Partial(..)) => {
                let inner =
                    match [old, new].map(|value| if let Value::Partial(inner, _) = value { &**inner } else { value }) {
                        [Value::Unset, only] | [only, Value::Unset] => only.clone(),
                        [old, new] => self.join(old, new, widen),
                    };
                let flag = Part { at: Use::Undefined, held: Held::Int, range: Range::BOOLEAN };
                Value::Partial(Rc::new(inner), Rc::new(Number::scalar(Class::Logical, flag)))
            }
            (Value::Number(one), Value::Number(other)) if old.kind() == new.kind() => {
                self.join_numbers(one, other, widen).into()
            }
            (Value::Struct(one), Value::Struct(other)) => {
                let names = one.iter().chain(other.iter().filter(|(name, _)| old.field(name).is_none()));
                let field = |value: &Value, name| value.field(name).cloned().unwrap_or(Value::Unset);
                Value::record(
                    names
                        .map(|(name, _)| (name.clone(), self.join(&field(old, name), &field(new, name), widen)))
                        .collect(),
                )
            }
            (Value::List(one), Value::List(other)) if old.is_list_like(new) => {
                let elements = both(&one.elements, &other.elements);
                Value::List(Rc::new(List { elements, fields: one.fields.clone(), ..**one }))
            }
            (Value::Many(one), Value::Many(other)) if one.len() == other.len() => {
                Value::Many(Rc::new(both(one, other)))
            }
            (Value::Handle(one), Value::Handle(other)) if one.0 == other.0 => {
                Value::Handle(Rc::new((one.0.clone(), both(&one.1, &other.1))))
            }
            (Value::Many(_) | Value::Colon, _) | (_, Value::Many(_) | Value::Colon) => {
                Value::Conflict("lists of different lengths".into())
            }
            (Value::Choice(_), _) | (_, Value::Choice(_)) => self.join_kinds(old, new, widen),
            _ => match self.join_packed(old, new, widen) {
                Some(packed) => packed,
                None if old.kind() == new.kind() => {
                    Value::Conflict(format!("{} arrays of different sizes and contents", old.class().name()).into())
                }
                None => self.join_kinds(old, new, widen),
            },
        }
    }

    fn join_kinds(&self, old: &Value, new: &Value, widen: Widening) -> Value {
        let choice = Value::Choice(Rc::new(self.join(&old.options(), &new.options(), widen)));
        let options = choice.flagged();
        match options.iter().find(|(option, _)| matches!(option, Value::Conflict(_))) {
            Some((conflict, _)) => (*conflict).clone(),
            None if options.iter().filter(|(option, _)| option.class() != Class::Handle).count() > MOST_KINDS => {
                Value::Conflict(format!("more than {MOST_KINDS} kinds of value").into())
            }
            None => choice,
        }
    }

    fn join_numbers(&self, old: &Number, new: &Number, widen: Widening) -> Number {
        // What has only been `[]` so far has no bounds to move.
        let is_widened = widen.is_some() && !old.shape.is_zero_by_zero();
        let shape = if is_widened { old.shape.widen(&new.shape) } else { old.shape.join(&new.shape) };
        let zero = self.literal(0.0);
        let part = |old_part: &Part, new_part: &Part| {
            let range = match widen {
                Some(stops) => old_part.range.widen_to(new_part.range, if shape.is_scalar() { stops } else { &[] }),
                None => old_part.range.join(new_part.range),
            };
            let is_same = old_part.at == new_part.at && old.shape == new.shape;
            let held = old_part.held.max(new_part.held);
            let held = if self.may_become_integer(held, range) && !is_same { Held::Int } else { held };
            Part { at: if is_same { old_part.at.clone() } else { Use::Undefined }, held, range }
        };
        let imaginary = (old.imaginary.is_some() || new.imaginary.is_some()).then(|| {
            let joined = part(old.imaginary.as_ref().unwrap_or(&zero), new.imaginary.as_ref().unwrap_or(&zero));
            if shape.is_scalar() { joined } else { Part { at: Use::Undefined, ..joined } }
        });
        let items = old.items.clone().filter(|_| old.items == new.items && imaginary.is_none());
        let text = old.text.clone().filter(|_| old.text == new.text);
        let made_complex = (old.made_complex.is_some() || new.made_complex.is_some()).then(|| {
            joined_flag(old.made_complex.as_ref().unwrap_or(&zero), new.made_complex.as_ref().unwrap_or(&zero))
        });
        let real = part(&old.real, &new.real);
        let classed = if old.is_new() { new } else { old };
        let joined = Number { made_complex, items, text, ..classed.with_parts(shape, real, imaginary) };
        let classes = old.classes() | new.classes();
        if classes.only().is_some() || old.is_new() || new.is_new() {
            return joined;
        }
        let is_blank_if_double = [old, new].iter().all(|number| match number.tag.as_deref() {
            _ if !number.classes().contains(Class::Double) => true,
            Some(tag) => tag.is_blank_if_double,
            None => number.shape.is_zero_by_zero(),
        });
        joined.with_tag(
            classes,
            Tag { is_blank_if_double, code: joined_flag(&self.class_code(old), &self.class_code(new)) },
        )
    }

    /// Adds an operand for each variable of `template`, which holds `value`.
    pub(super) fn flatten(&mut self, template: &Value, value: &Value, operands: &mut Vec<Use>) -> Lowering<()> {
        match (template, value) {
            (Value::Partial(inner, _), Value::Partial(value, flag)) => {
                self.flatten(inner, value, operands)?;
                operands.push(flag.real.at.clone());
            }
            (Value::Partial(inner, _), _) => {
                self.flatten(inner, value, operands)?;
                operands.push(Use::Int((*value != Value::Unset).into()));
            }
            (Value::Number(open), Value::Number(number)) => {
                operands.extend((!open.real.is_literal()).then(|| number.real.at.clone()));
                if open.imaginary.as_ref().is_some_and(|part| !part.is_literal()) {
                    operands.push(self.imaginary_part(number).at);
                }
                if open.made_complex.as_ref().is_some_and(|flag| !flag.is_literal()) {
                    operands.push(number.made_complex.as_ref().map_or(Use::Int(0), |flag| flag.at.clone()));
                }
                if open.tag.as_ref().is_some_and(|tag| !tag.code.is_literal()) {
                    // An array that has no class yet is taken to have the last.
                    let classed = if number.is_new() { &open.with_class(open.class()) } else { &**number };
                    operands.push(self.class_code(classed).at);
                }
            }
            (Value::Struct(fields), Value::Struct(_)) => {
                for (name, inner) in fields.iter() {
                    self.flatten(inner, value.field(name).unwrap_or(&Value::Unset), operands)?;
                }
            }
            (Value::List(open), Value::List(list)) => self.flatten_each(&open.elements, &list.elements, operands)?,
            (Value::Handle(open), Value::Handle(handle)) => self.flatten_each(&open.1, &handle.1, operands)?,
            (Value::Many(open), Value::Many(values)) => self.flatten_each(open, values, operands)?,
            (Value::Choice(options), _) if *value != Value::Unset => {
                // Before it met the other kinds, a struct may have been joined with an array, or a new array with a cell.
                let kinds = [value.kind(), value.kind_of_struct_array(), Class::Cell.name().into()];
                let kind = kinds.into_iter().find(|kind| options.field(kind).is_some()).unwrap_or_default();
                let given = if let Value::Choice(_) = value {
                    value.options()
                } else {
                    Value::record(vec![(kind, value.clone())])
                };
                self.flatten(options, &given, operands)?;
            }
            (Value::Packed(class, inner), _) if *value != Value::Unset => {
                let packed = self.packed_like(*class, inner, value)?;
                self.flatten(inner, &packed, operands)?;
            }
            _ => drop(template.instantiate(&mut |_, _| {
                operands.push(Use::Undefined);
                Use::Undefined
            })),
        }
        Ok(())
    }

    fn flatten_each(&mut self, templates: &[Value], values: &[Value], operands: &mut Vec<Use>) -> Lowering<()> {
        templates.iter().zip(values).try_for_each(|(template, value)| self.flatten(template, value, operands))
    }

    /// The value in new variables, which are returned with it.
    pub(super) fn fresh(&mut self, template: &Value) -> (Value, Vec<pcode::VarId>) {
        let mut variables = Vec::new();
        let value = template.instantiate(&mut |shape, part| {
            variables.push(self.variable(shape, part.held, part.range));
            variables[variables.len() - 1].into()
        });
        (value, variables)
    }
}

fn joined_flag(old: &Part, new: &Part) -> Part {
    Part {
        at: if old.at == new.at { old.at.clone() } else { Use::Undefined },
        held: Held::Int,
        range: old.range.join(new.range),
    }
}
