//! Cell arrays and structs.

use base::Code;

use super::super::{Fault, check_same_sizes};
use super::{Call, Family, one};
use crate::budgets::MOST_CELLS;
use crate::{Class, Classes, Dim, Fact, Fields, Shape, Value};

pub const RULES: Family = &[
    ("cell", |call| {
        let fact = Fact::of(Class::Cell, if call.args.is_empty() { Shape::EMPTY } else { call.shape(call.args) });
        let count = fact.shape.numel().constant().filter(|&count| count <= MOST_CELLS as u64);
        one(fact.with_value(count.map_or_else(
            || Value::every_cell(Fact::empty()),
            |count| Value::Cells(vec![Fact::empty(); count as usize].into()),
        )))
    }),
    ("struct", make_struct),
    ("deal", |call| match call.args {
        [only] => Some(vec![only.clone(); call.outputs.max(1)]),
        all if all.len() == call.outputs || call.outputs < 2 => Some(all.to_vec()),
        all => call.env.fail(Fault::new(
            Code::ArgumentCount,
            format!("`deal` has {} inputs for {} outputs", all.len(), call.outputs),
        )),
    }),
    ("num2cell", |call| {
        let x = call.only().filter(|x| x.is(Classes::ARRAY))?;
        let cells = Fact::of(Class::Cell, x.shape.clone());
        let each = x.rearranged(Shape::SCALAR);
        let listed = x.items().filter(|_| matches!(x.value, Value::Items(_)));
        let cell = |item: crate::Item| Fact { range: item.range, ..each.clone() }.with_sym(item.sym);
        one(cells.with_value(listed.map_or_else(
            || Value::every_cell(each.clone()),
            |items| Value::Cells(items.into_iter().map(cell).collect()),
        )))
    }),
    ("cell2mat", |call| {
        let (cells, each) = (call.only()?, call.only()?.any_cell());
        (each.is(Classes::ARITHMETIC) && !call.env.assumed.may_be_empty(&cells.shape)).then_some(())?;
        let listed = each.shape.rank()?.max(cells.shape.rank()?);
        one(each.rearranged(Shape::new(
            (0..listed).map(|axis| each.shape.dim(axis).loosened().times(&cells.shape.dim(axis))),
        )))
    }),
    ("isfield", |call| {
        let [subject, name] = call.args else { return None };
        name.is(Class::Char).then_some(())?;
        let known = match subject.fields().zip(name.text()).filter(|_| subject.is(Class::Struct)) {
            Some((fields, name)) => fields
                .get(name)
                .map_or((!fields.is_open).then_some(false), |field| (!field.may_be_unset).then_some(true)),
            None => (!subject.may_be(Class::Struct | Class::Object)).then_some(false),
        };
        one(Fact::truth(known))
    }),
    ("fieldnames", |call| {
        let fields = call
            .only()?
            .fields()
            .filter(|fields| !fields.is_open && fields.list.iter().all(|(_, field)| !field.may_be_unset));
        let names =
            Fact::of(Class::Cell, Shape::column(fields.map_or(Dim::ANY, |fields| Dim::of(fields.list.len() as u64))));
        one(names.with_value(Value::every_cell(Fact::of(Class::Char, Shape::row(Dim::between(1, 2048))))))
    }),
    ("getfield", |call| {
        let [subject, name] = call.args else { return None };
        one(Fact {
            may_be_unset: false,
            ..subject.fields().filter(|_| subject.is_scalar())?.get(name.text()?)?.clone()
        })
    }),
    ("setfield", |call| {
        let [subject, name, value] = call.args else { return None };
        one(super::super::store(
            call.env,
            subject,
            &[super::super::Step::Field(name.text().map(Into::into))],
            Some(value),
            false,
        )?
        .0)
    }),
    ("rmfield", |call| {
        let [subject, name] = call.args else { return None };
        let mut fields = subject.fields().filter(|_| subject.is(Class::Struct))?.clone();
        let name = name.text()?;
        fields.list = fields.list.iter().filter(|(field, _)| field != name).cloned().collect();
        one(Fact::from_fields(fields, subject.shape.clone()))
    }),
    ("orderfields", |call| one(call.arg(0)?.clone())),
    ("containers.Map", |_| one(Fact::of(Class::Object, Shape::any()))),
];

/// A cell array among the values spreads over the elements of a struct array.
fn make_struct(call: &Call<'_>) -> Option<Vec<Fact>> {
    let pairs = call.args.chunks_exact(2);
    pairs.remainder().is_empty().then_some(())?;
    let (mut fields, mut shape) = (Fields::default(), Shape::SCALAR);
    let is_spread = |value: &&Fact| value.is(Class::Cell) && !call.env.assumed.may_be_scalar(&value.shape);
    let spread: Vec<Fact> = call.args.iter().filter(is_spread).cloned().collect();
    if spread.len() > 1 && check_same_sizes(call.env, "struct", &spread).is_none() {
        call.env.fault.borrow_mut().iter_mut().for_each(|fault| fault.operands.clear());
        return None;
    }
    for pair in pairs {
        let value = &pair[1];
        let content = match () {
            () if value.is(Class::Cell) => value.any_cell(),
            () if value.may_be(Class::Cell) => Fact::unknown(),
            () => value.clone(),
        };
        if value.may_be(Class::Cell) && !value.is_scalar() {
            shape =
                if value.is(Class::Cell) && shape.is_scalar() { value.shape.clone() } else { shape.join(&value.shape) };
        }
        match pair[0].text() {
            Some(name) => fields.set(name, content),
            None => fields.is_open = true,
        }
    }
    one(Fact::from_fields(fields, shape))
}
