//! Values that are of one kind on some paths and of another on the rest.
//!
//! An array of numbers carries a tag that says which class it has, and anything else becomes a `Choice`. An operation
//! that cannot tell the alternatives apart ignores the tag. Any other is lowered once for each, behind a test.

use std::rc::Rc;

use facts::{Class, Classes, Range};
use hir::body::{BinaryOp, UnaryOp};
use smol_str::{SmolStr, format_smolstr};

use super::indexing::Step;
use super::value::{Number, Part, Tag, Value};
use super::{Lowerer, Lowering};
use crate::budgets::MOST_OPERANDS_SPLIT;

/// The classes that arithmetic takes as doubles.
const PLAIN: [Class; 3] = [Class::Double, Class::Logical, Class::Char];

type Arm<'a, 'db, T> = &'a mut dyn FnMut(&mut Lowerer<'db>, &T) -> Lowering<Vec<Value>>;

impl Number {
    /// The one class that it has whenever it is not `[]`.
    pub(super) fn class_unless_blank(&self) -> Option<Class> {
        self.tag.as_deref().filter(|tag| tag.is_blank_if_double).and_then(|_| (self.classes - Class::Double).only())
    }
}

impl Value {
    pub(super) fn has_alternatives(&self) -> bool {
        matches!(self, Value::Choice(_)) || self.as_number().is_some_and(|number| number.tag.is_some())
    }

    /// For an operation that takes each of `alike` as it takes a double.
    pub(super) fn as_double_among(&self, alike: Classes) -> Value {
        match self.as_number() {
            Some(number) if number.tag.is_some() && number.classes.within(alike) => {
                number.with_class(Class::Double).into()
            }
            _ => self.clone(),
        }
    }

    /// As an operand of arithmetic or a comparison, whose other operand is `other`.
    pub(super) fn as_operand_beside(&self, other: &Value) -> Value {
        let ruling = other.as_number().filter(|_| !other.has_alternatives()).map(|number| number.class());
        self.as_double_among(PLAIN.into_iter().chain(ruling).fold(Classes::NONE, |all, class| all | class))
    }

    /// For an operation that takes `[]` as it takes an empty array of any class.
    pub(super) fn ignoring_blank(&self) -> Value {
        match self.as_number().and_then(|number| Some(number.with_class(number.class_unless_blank()?))) {
            Some(number) => number.into(),
            None => self.clone(),
        }
    }

    /// Each alternative under the name of its kind, with a flag unless there is only one.
    pub(super) fn options(&self) -> Value {
        match self {
            Value::Choice(options) => (**options).clone(),
            only => Value::record(vec![(only.kind(), only.clone())]),
        }
    }

    /// Values of one kind can be held in the same variables.
    pub(super) fn kind(&self) -> SmolStr {
        match self {
            Value::Number(number) if number.class() == Class::String => "string".into(),
            Value::Number(_) => "numbers".into(),
            Value::Handle(handle) => format_smolstr!("{:?}", handle.0),
            Value::List(_) | Value::Packed(..) if self.class() == Class::Struct => self.kind_of_struct_array(),
            other => other.class().name().into(),
        }
    }

    /// Whether both are lists of one size, class and fields.
    pub(super) fn is_list_like(&self, other: &Value) -> bool {
        matches!((self, other), (Value::List(one), Value::List(another)) if one.sizes == another.sizes && self.kind() == other.kind())
    }

    pub(super) fn kind_of_struct_array(&self) -> SmolStr {
        format_smolstr!("struct({})", self.field_names().join(","))
    }

    /// The alternatives of a choice, each with the flag that says it is the one.
    pub(super) fn flagged(&self) -> Vec<(&Value, &Rc<Number>)> {
        let Value::Choice(options) = self else { return Vec::new() };
        let flagged = options.fields().filter_map(|(_, option)| match option {
            Value::Partial(inner, flag) => Some((&**inner, flag)),
            _ => None,
        });
        flagged.collect()
    }

    /// The choice without the alternatives that are ruled out, unless all are.
    pub(super) fn among(&self, is_possible: &dyn Fn(&Value) -> bool) -> Value {
        match &self.flagged().into_iter().filter(|(option, _)| is_possible(option)).collect::<Vec<_>>()[..] {
            [] => self.clone(),
            [(only, _)] => (*only).clone(),
            several => Value::choice(several.iter().map(|&(option, flag)| (option.clone(), (**flag).clone()))),
        }
    }

    pub(super) fn choice(flagged: impl IntoIterator<Item = (Value, Number)>) -> Value {
        let field = |(option, flag): (Value, Number)| (option.kind(), Value::Partial(option.into(), flag.into()));
        Value::Choice(Value::record(flagged.into_iter().map(field).collect()).into())
    }
}

impl Number {
    /// The array without the classes that are ruled out, unless all are.
    pub(super) fn among(&self, possible: Classes) -> Number {
        match self.classes & possible {
            classes if classes.is_empty() || self.tag.is_none() => self.clone(),
            classes if let Some(class) = classes.only() => self.with_class(class),
            classes => Number { classes, ..self.clone() },
        }
    }

    pub(super) fn with_tag(&self, classes: Classes, tag: Tag) -> Number {
        Number { classes, tag: Some(tag.into()), text: None, ..self.clone() }
    }

    /// For an array that is no longer `[]` just because it is a double.
    pub(super) fn with_any_doubles(self) -> Number {
        Number {
            tag: self.tag.as_ref().map(|tag| Tag { is_blank_if_double: false, code: tag.code.clone() }.into()),
            ..self
        }
    }
}

impl<'db> Lowerer<'db> {
    /// What a tag holds for the array's class.
    pub(super) fn class_code(&self, number: &Number) -> Part {
        number.tag.as_deref().map_or_else(|| self.literal(f64::from(number.class() as u8)), |tag| tag.code.clone())
    }

    /// Lowers `arm` for each alternative of `value`, and joins what the arms give.
    pub(super) fn for_each_alternative(&mut self, value: &Value, arm: Arm<'_, 'db, Value>) -> Lowering<Vec<Value>> {
        let Some((is_first, first, rest)) = self.first_alternative(value)? else { return arm(self, value) };
        self.choose(&is_first, &mut |this, holds| match holds {
            // `[]` often only stands for what is not made yet, in code that never meets it.
            true if first.is_blank() => this.or_stop(|this| arm(this, &first)),
            true => this.for_each_alternative(&first, arm),
            false => this.for_each_alternative(&rest, arm),
        })
    }

    /// The same for several operands.
    pub(super) fn for_each_combination(
        &mut self,
        values: &[Value],
        arm: Arm<'_, 'db, [Value]>,
    ) -> Lowering<Vec<Value>> {
        let mut open = values.iter().filter(|value| value.has_alternatives());
        let Some(first) = open.next() else { return arm(self, values) };
        let with = |alternative: &Value| -> Vec<Value> {
            values.iter().map(|value| if value == first { alternative } else { value }.clone()).collect()
        };
        if open.filter(|other| *other != first).count() >= MOST_OPERANDS_SPLIT {
            self.operands_not_split += 1;
            let last = self.last_alternative(first)?;
            return self.for_each_combination(&with(&last), arm);
        }
        self.for_each_alternative(first, &mut |this, alternative| this.for_each_combination(&with(alternative), arm))
    }

    /// The same, for an operation with one result.
    pub(super) fn for_operands(
        &mut self,
        values: &[Value],
        arm: &mut dyn FnMut(&mut Self, &[Value]) -> Lowering<Value>,
    ) -> Lowering<Value> {
        Ok(self.for_each_combination(values, &mut |this, values| Ok(vec![arm(this, values)?]))?.swap_remove(0))
    }

    /// The same for the subscripts in `steps`, of which only a mask differs from a list of numbers.
    pub(super) fn for_subscripts(
        &mut self,
        steps: &[Step],
        arm: &mut dyn FnMut(&mut Self, &[Step]) -> Lowering<Value>,
    ) -> Lowering<Value> {
        let subscripts = steps.iter().flat_map(Step::subscripts);
        if !subscripts.clone().any(Value::has_alternatives) {
            return arm(self, steps);
        }
        let subscripts: Vec<Value> = subscripts.map(|it| it.as_double_among(Classes::NUMERIC)).collect();
        self.for_operands(&subscripts, &mut |this, settled| {
            let (mut steps, mut settled) = (steps.to_vec(), settled.iter());
            for step in &mut steps {
                if let Step::Paren(subscripts) | Step::Brace(subscripts) = step {
                    *subscripts = settled.by_ref().take(subscripts.len()).cloned().collect();
                }
            }
            arm(this, &steps)
        })
    }

    /// The alternative that is least like `[]`, after a check that the value is that one.
    pub(super) fn last_alternative(&mut self, value: &Value) -> Lowering<Value> {
        let Some((is_first, first, rest)) = self.first_alternative(value)? else { return Ok(value.clone()) };
        let what = if first.is_blank() { "`[]`".into() } else { format!("a {}", first.class().name()) };
        self.stop_if(&is_first, &format!("a value is {what} here and not on other paths, which cannot be compiled"))?;
        self.last_alternative(&rest)
    }

    pub(super) fn stop_if(&mut self, condition: &Value, message: &str) -> Lowering<()> {
        self.choose(condition, &mut |this, holds| if holds { this.fail(message) } else { Ok(Vec::new()) }).map(drop)
    }

    /// The test for the first alternative, that alternative, and the rest. Any `[]` comes first.
    fn first_alternative(&mut self, value: &Value) -> Lowering<Option<(Value, Value, Value)>> {
        if let Some((first, flag)) = value.flagged().into_iter().min_by_key(|(option, _)| !option.is_blank()) {
            let rest = value.among(&|option| !std::ptr::eq(option, first));
            return Ok(Some((Value::Number(flag.clone()), first.clone(), rest)));
        }
        let Some((number, tag)) = value.as_number().and_then(|number| Some((number, number.tag.as_deref()?))) else {
            return Ok(None);
        };
        let class = number.classes.iter().next().unwrap_or(number.class());
        let is_blank = class == Class::Double && tag.is_blank_if_double;
        let first = if is_blank { self.blank() } else { within_limits(number.with_class(class)) };
        let codes = [number, &first].map(|it| Value::from(Number::scalar(Class::Double, self.class_code(it))));
        let rest = number.among(number.classes - class);
        let rest = if rest.tag.is_some() { rest } else { within_limits(rest) };
        Ok(Some((self.binary(BinaryOp::Equal, &codes[0], &codes[1])?, first.into(), rest.into())))
    }

    /// A choice between `[]` and `value`.
    pub(super) fn blank_unless(&mut self, is_set: &Value, value: Value) -> Lowering<Value> {
        let is_blank = self.unary(UnaryOp::Not, is_set)?;
        let flags = [self.number(&is_blank, "a flag")?, self.number(is_set, "a flag")?];
        Ok(match flags[1].known() {
            Some(0.0) => self.blank().into(),
            Some(_) => value,
            None => Value::choice([self.blank().into(), value].into_iter().zip(flags)),
        })
    }
}

/// One alternative's elements, which lie in its class whatever those of the others do.
fn within_limits(mut number: Number) -> Number {
    let range = number.real.range.meet(Range::of_class(number.class()));
    if range.has_numbers() && !number.real.is_literal() {
        number.real.range = range;
    }
    if !Classes::NUMERIC.contains(number.class()) {
        number.imaginary = None;
    }
    number
}
