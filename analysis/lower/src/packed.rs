//! Cell arrays of matrices, and struct arrays of them, whose size or indices are not known while compiling.
//!
//! A packed cell array is a struct: `data` holds all the elements of all the cells as doubles. `start`, `rows` and
//! `columns`, which have the cell array's shape, say where each lies, and `state` what its class is. `classes` is a
//! number that stands only for its own class or tag. A packed struct array has one of these for each field, and for
//! each field of a struct inside it, under a name with dots. The library's `packed_*` functions do the work.

use facts::{Class, Classes, Dim, Range, Shape};
use hir::body::BinaryOp;
use pcode::Use;
use smol_str::SmolStr;

use super::containers::as_list;
use super::indexing::Step;
use super::template::Widening;
use super::value::{Held, List, Number, Part, Tag, Value};
use super::{Lowerer, Lowering};
use crate::budgets::LONGEST_LIST;

const HINT: &str = "keep only matrices in it, or index it with constants";

/// What a table's `state` holds for a cell. One that was never assigned is `[]`, or missing from a struct inside a struct.
const UNASSIGNED: f64 = 0.0;
const BLANK: f64 = 1.0;
/// With the number of the class added.
const FILLED: f64 = 2.0;

/// A packed array's cell arrays, each with its field's name.
fn tables(class: Class, inner: &Value) -> Vec<(SmolStr, Value)> {
    match inner {
        Value::Struct(fields) if class == Class::Struct => fields.iter().cloned().collect(),
        _ => vec![(SmolStr::default(), inner.clone())],
    }
}

/// Empty unless `value` is packed.
fn tables_of(value: &Value) -> Vec<(SmolStr, Value)> {
    if let Value::Packed(class, inner) = value { tables(*class, inner) } else { Vec::new() }
}

fn from_tables(class: Class, mut tables: Vec<(SmolStr, Value)>) -> Value {
    Value::Packed(class, if class == Class::Struct { Value::record(tables) } else { tables.swap_remove(0).1 }.into())
}

/// The template of a field that has not been set: the empty table `none`, in the shape of the other fields.
fn unfilled(none: &Value, others: &[(SmolStr, Value)]) -> Value {
    let Some(layout) = others.first().and_then(|(_, table)| table.field("start")?.as_number()) else {
        return none.clone();
    };
    ["start", "rows", "columns", "state"].into_iter().fold(none.clone(), |table, name| {
        let shaped = |number: &Number| Number { shape: layout.shape.clone(), ..number.clone() };
        table.with_field(name, none.field(name).and_then(Value::as_number).map_or(Value::Unset, |it| shaped(it).into()))
    })
}

/// The classes of the cells that are not `[]`, if `table` is one.
fn classes_in(table: &Value) -> Option<Classes> {
    Some(table.field("classes")?.as_number()?.classes)
}

impl Value {
    /// How many tables within it hold several classes, so that only a run can tell the class of a cell.
    pub(super) fn mixed_tables(&self) -> usize {
        let is_mixed = |table: &Value| classes_in(table).is_some_and(|classes| classes.iter().count() > 1);
        match self {
            Value::Packed(..) => tables_of(self).iter().filter(|(_, table)| is_mixed(table)).count(),
            Value::Choice(inner) | Value::Partial(inner, _) => inner.mixed_tables(),
            _ => self.fields().map(|(_, field)| field).chain(self.elements()).map(Value::mixed_tables).sum(),
        }
    }
}

/// The classes that a table gains by holding `content`.
fn classes_of(content: &Value) -> Classes {
    let filled = content.ignoring_blank();
    filled.as_number().filter(|_| !content.is_blank()).map_or(Classes::NONE, Number::classes)
}

/// A list's contents, field by field if it holds structs.
fn columns_of(list: &List) -> Vec<(SmolStr, Vec<Value>)> {
    match list.elements.first() {
        _ if list.class == Class::Cell => vec![(SmolStr::default(), list.elements.clone())],
        Some(Value::Struct(fields)) => {
            let column = |name: &str| -> Vec<Value> {
                list.elements.iter().map(|element| element.field(name).cloned().unwrap_or(Value::Unset)).collect()
            };
            fields.iter().flat_map(|(name, _)| leaves(name, column(name))).collect()
        }
        _ => list.fields.iter().map(|name| (name.clone(), Vec::new())).collect(),
    }
}

/// The column itself, or if it holds structs with the same fields, a column such as `best.cost` for each of those.
fn leaves(name: &str, column: Vec<Value>) -> Vec<(SmolStr, Vec<Value>)> {
    let structs: Vec<Value> = column.iter().map(as_inner_struct).collect();
    let first = structs.first().map(Value::field_names).unwrap_or_default();
    if first.is_empty() || structs.iter().any(|value| value.field_names() != first) {
        return vec![(name.into(), column)];
    }
    let inner =
        columns_of(&List { class: Class::Struct, sizes: [1, column.len()], elements: structs, fields: Vec::new() });
    inner.into_iter().map(|(field, contents)| (format!("{name}.{field}").into(), contents)).collect()
}

/// A struct that has come out of a packed array may be `[]` or lack fields. `check_inner_structs` stops if it is or does.
fn as_inner_struct(value: &Value) -> Value {
    let Some(only) = inner_struct(value) else { return value.clone() };
    let field = |(name, field): &(SmolStr, Value)| match field {
        Value::Partial(inner, _) => (name.clone(), (**inner).clone()),
        _ => (name.clone(), field.clone()),
    };
    Value::record(only.fields().map(field).collect())
}

fn inner_struct(value: &Value) -> Option<&Value> {
    match value.flagged()[..] {
        [(blank, _), (only @ Value::Struct(_), _)] | [(only @ Value::Struct(_), _), (blank, _)] if blank.is_blank() => {
            Some(only)
        }
        _ => matches!(value, Value::Struct(_)).then_some(value),
    }
}

/// Undoes `leaves` for one value.
fn with_leaf(record: &Value, path: &str, leaf: Value) -> Value {
    match path.split_once('.') {
        Some((name, rest)) => {
            record.with_field(name, with_leaf(record.field(name).unwrap_or(&Value::Unset), rest, leaf))
        }
        None => record.with_field(path, leaf),
    }
}

pub(super) fn nested(leaves: &[(SmolStr, Value)]) -> Value {
    leaves.iter().fold(Value::record(Vec::new()), |record, (path, leaf)| with_leaf(&record, path, leaf.clone()))
}

fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'))
}

/// A field that has only ever been `[]` gives its place to the fields of the struct that it turns out to hold.
fn without_unused(tables: Vec<(SmolStr, Value)>) -> Vec<(SmolStr, Value)> {
    let is_unused = |(outer, table): &(SmolStr, Value)| {
        classes_in(table) == Some(Classes::NONE) && tables.iter().any(|(path, _)| is_within(path, outer))
    };
    let mut kept: Vec<_> = tables.iter().filter(|table| !is_unused(table)).cloned().collect();
    kept.sort_by_key(|(path, _)| tables.iter().position(|(known, _)| known == path || is_within(path, known)));
    kept
}

/// Whether a field is a struct by one table and a matrix by another.
fn is_ambiguous(tables: &[(SmolStr, Value)]) -> bool {
    tables.iter().any(|(outer, _)| tables.iter().any(|(path, _)| is_within(path, outer)))
}

/// The matrix as a table's data takes it, if it can be in one.
fn packable(content: &Value) -> Option<Number> {
    let number = content.as_number().filter(|number| number.shape.listed() == 2 && number.class() != Class::String)?;
    Some(number.with_class(Class::Double))
}

fn states_of(contents: &[Value]) -> Range {
    let is_filled = |content: &Value| !content.is_blank() && content.ignoring_blank() == *content;
    let least = if contents.iter().all(is_filled) { FILLED } else { UNASSIGNED };
    Range::whole(least, FILLED + f64::from(Class::Char as u8))
}

impl Lowerer<'_> {
    /// The template that holds two containers of one class and different sizes.
    pub(super) fn join_packed(&self, old: &Value, new: &Value, widen: Widening) -> Option<Value> {
        let is_new = |value: &Value| value.is_blank() && value.as_number().is_some_and(Number::is_new);
        let class = [old, new].into_iter().find(|value| !is_new(value))?.class();
        let are_alike = |value: &Value| match class {
            Class::Cell => value.class() == class || is_new(value),
            _ => value.class() == Class::Struct && value.field_names() == old.field_names(),
        };
        if !are_alike(old) || !are_alike(new) {
            return None;
        }
        let [old, new] = [old, new].map(|value| match value {
            Value::Packed(own, inner) if *own == class => Some(tables(class, inner)),
            _ => {
                let list = if value.is_blank() {
                    List { class, sizes: [0, 0], elements: Vec::new(), fields: Vec::new() }.into()
                } else {
                    as_list(value)?
                };
                let table =
                    |(name, contents): (SmolStr, Vec<Value>)| Some((name, self.table_template(list.sizes, &contents)?));
                columns_of(&list).into_iter().map(table).collect::<Option<Vec<_>>>().filter(|_| list.class == class)
            }
        });
        let (old, new, none) = (old?, new?, self.table_template([0, 0], &[])?);
        let find = |tables: &[(SmolStr, Value)], name: &str| {
            tables.iter().find(|(known, _)| known == name).map(|(_, table)| table.clone())
        };
        let names = old.iter().chain(new.iter().filter(|(name, _)| find(&old, name).is_none()));
        let table = |(name, _): &(SmolStr, Value)| {
            let [old, new] = [&old, &new].map(|tables| find(tables, name).unwrap_or_else(|| unfilled(&none, tables)));
            let joined = self.join(&old, &new, widen);
            (name.clone(), joined)
        };
        let all = without_unused(names.map(table).collect());
        (!is_ambiguous(&all)).then(|| from_tables(class, all))
    }

    fn table_template(&self, [rows, columns]: [usize; 2], contents: &[Value]) -> Option<Value> {
        let open = |class, shape: &Shape, held, range| {
            Number::new(class, shape.clone(), Part { at: Use::Undefined, held, range })
        };
        let row = Shape::row(Dim::ANY);
        let mut data =
            Value::from(Number { classes: Classes::NONE, ..open(Class::Double, &row, Held::Int, Range::ZERO) });
        let mut extents = [Dim::ZERO; 2];
        for content in contents.iter().filter(|content| !content.is_blank()) {
            let number = packable(content)?;
            extents = [0, 1].map(|axis| extents[axis].join(&number.shape.dim(axis)));
            let flat = Value::from(number.with_parts(row.clone(), number.real.clone(), number.imaginary.clone()));
            data = self.join(&data, &flat.opened(&|_, part| (part.held, part.range)), None);
        }
        let table = |extent| open(Class::Double, &Shape::of(rows, columns), Held::Int, self.size_range(extent)).into();
        let fields = [
            ("start", table(&Dim::ANY)),
            ("rows", table(&extents[0])),
            ("columns", table(&extents[1])),
            ("state", open(Class::Double, &Shape::of(rows, columns), Held::Int, states_of(contents)).into()),
            ("data", data),
            ("classes", self.model_of(contents.iter().fold(Classes::NONE, |all, content| all | classes_of(content)))),
        ];
        Some(Value::record(fields.into_iter().map(|(name, value)| (name.into(), value)).collect()))
    }

    fn model_of(&self, classes: Classes) -> Value {
        let zero = self.constant(0.0);
        let tag =
            (classes.iter().count() > 1).then(|| Tag { is_blank_if_double: false, code: zero.real.clone() }.into());
        Number { classes, tag, ..zero }.into()
    }

    /// `value` packed, with a table for each of the template's.
    pub(super) fn packed_like(&mut self, class: Class, template: &Value, value: &Value) -> Lowering<Value> {
        let value = if value.is_blank() { Value::list(class, [0, 0], Vec::new()) } else { value.clone() };
        let packed = self.pack(&value)?;
        let names = tables(class, template).into_iter().map(|(name, _)| name);
        let all = names.map(|name| Ok((name.clone(), self.table_or_new(&packed, &name)?))).collect::<Lowering<_>>()?;
        Ok(if let Value::Packed(_, inner) = from_tables(class, all) { (*inner).clone() } else { Value::Unset })
    }

    pub(super) fn pack(&mut self, value: &Value) -> Lowering<Value> {
        let Some(list) = as_list(value) else { return Ok(value.clone()) };
        list.elements.iter().try_for_each(|element| self.check_inner_structs(element))?;
        let sizes = list.sizes.map(|size| self.literal(size as f64)).to_vec();
        let sizes = Value::from(self.row_of(Class::Double, sizes));
        let mut all = Vec::new();
        for (name, contents) in columns_of(&list) {
            let mut table = self.call_library("packed_new", vec![sizes.clone()])?;
            for (position, content) in
                contents.iter().enumerate().filter(|(_, it)| !it.is_blank() || name.contains('.'))
            {
                table = self.put(&table, content, &[self.constant(position as f64 + 1.0).into()])?;
            }
            if let Some(mut state) = table.field("state").and_then(Value::as_number).cloned() {
                state.real.range = states_of(&contents);
                table = table.with_field("state", state.into());
            }
            all.push((name, table));
        }
        Ok(from_tables(list.class, all))
    }

    fn check_inner_structs(&mut self, element: &Value) -> Lowering<()> {
        element.fields().try_for_each(|(_, field)| self.check_if_struct(field))
    }

    fn check_if_struct(&mut self, value: &Value) -> Lowering<()> {
        if inner_struct(value).is_none() {
            return Ok(());
        }
        self.last_alternative(value)?.fields().try_for_each(|(name, field)| {
            let field = self.present(field, &format!("the field `{name}`, which this cannot be compiled without,"))?;
            self.check_if_struct(&field)
        })
    }

    fn put(&mut self, table: &Value, content: &Value, subscripts: &[Value]) -> Lowering<Value> {
        let Some(number) = packable(content) else {
            let what = if content.as_number().is_some_and(|it| it.shape.listed() > 2) {
                "N-D array"
            } else {
                content.class().name()
            };
            return self.refuse_varying(
                format!("an array that is sized or indexed at run time cannot hold this {what}"),
                HINT,
            );
        };
        let state = self.for_operands(std::slice::from_ref(content), &mut |this, only| {
            Ok(this.constant(if only[0].is_blank() { BLANK } else { FILLED + f64::from(only[0].class() as u8) }).into())
        })?;
        let model = self.model_of(classes_in(table).unwrap_or(Classes::NONE) | classes_of(content));
        let arguments = [table.with_field("classes", model), number.into(), state];
        self.call_library("packed_put", [&arguments, subscripts].concat())
    }

    /// The contents of one cell of a table.
    fn take(&mut self, table: &Value, subscripts: &[Value]) -> Lowering<Value> {
        let content = self.call_library("packed_get", [std::slice::from_ref(table), subscripts].concat())?;
        let (number, filled) = (self.number(&content, "a cell")?, classes_in(table).unwrap_or(Classes::NONE));
        if (filled - Class::Double).is_empty() {
            return Ok(number.with_class(Class::Double).into());
        }
        let states = self.field(table, "state")?;
        let state = self.index(&states, subscripts)?;
        let code = self.binary(BinaryOp::Subtract, &state, &self.constant(FILLED).into())?;
        let code = self.number(&code, "a class")?;
        let possible = if code.real.range.min < 0.0 { Classes::ANY } else { filled };
        let code = self.pure_native("max", &[code, self.constant(0.0)])?.real;
        let tag = Tag { is_blank_if_double: !filled.contains(Class::Double), code };
        Ok(number.with_tag(filled | Class::Double, tag).among(possible).into())
    }

    /// What `join` makes of a table's data, in the class that concatenation gives to its cells.
    pub(super) fn joined_contents(&mut self, join: &str, table: &Value) -> Lowering<Value> {
        let classes = classes_in(table).unwrap_or(Classes::NONE);
        if (classes & Classes::INTEGER).iter().count() > 1 {
            return self
                .refuse_varying("a list of integers of several classes cannot be joined", "give them one class");
        }
        let mut ranked: Vec<Class> = (classes | Class::Double).iter().collect();
        ranked.sort_by_key(|&class| std::cmp::Reverse(facts::rules::precedence(class)));
        let mut arguments = vec![self.call_library(join, vec![table.clone()])?, self.field(table, "state")?];
        for class in ranked {
            arguments.extend([self.text(class.name()).into(), self.constant(FILLED + f64::from(class as u8)).into()]);
        }
        self.call_library("packed_with_class", arguments)
    }

    fn has_state(&mut self, table: &Value, subscripts: &[Value], least: f64) -> Lowering<Value> {
        let states = self.field(table, "state")?;
        let state = self.index(&states, subscripts)?;
        self.binary(BinaryOp::GreaterEqual, &state, &self.constant(least).into())
    }

    /// One element of a struct array, or with `is_inner` a struct inside it, given the tables for its fields.
    fn take_struct(&mut self, tables: &Value, subscripts: &[Value], is_inner: bool) -> Lowering<(Value, Value)> {
        let (mut fields, mut has_any) = (Vec::new(), Value::from(self.truth(false)));
        for (name, table) in tables.fields() {
            let (value, is_set) = match classes_in(table) {
                Some(_) if is_inner => (self.take(table, subscripts)?, self.has_state(table, subscripts, BLANK)?),
                Some(_) => (self.take(table, subscripts)?, self.truth(true).into()),
                None => {
                    let (inner, is_set) = self.take_struct(table, subscripts, true)?;
                    (self.blank_unless(&is_set, inner)?, is_set)
                }
            };
            let flag = self.number(&is_set, "a flag")?;
            let is_sure = !is_inner || flag.known() == Some(1.0);
            fields.push((name.clone(), if is_sure { value } else { Value::Partial(value.into(), flag.into()) }));
            has_any = self.binary(BinaryOp::Or, &has_any, &is_set)?;
        }
        Ok((Value::record(fields), has_any))
    }

    fn table_or_new(&mut self, packed: &Value, name: &str) -> Lowering<Value> {
        let known = tables_of(packed);
        if let Some((_, table)) = known.into_iter().find(|(known, _)| known == name) {
            return Ok(table);
        }
        let layout = self.layout(packed)?;
        let sizes = self.call_library("size", vec![layout])?;
        self.call_library("packed_new", vec![sizes])
    }

    /// An array of the packed array's shape.
    pub(super) fn layout(&mut self, packed: &Value) -> Lowering<Value> {
        let known = tables_of(packed);
        Ok(known.first().and_then(|(_, table)| table.field("start").cloned()).unwrap_or_else(|| self.blank().into()))
    }

    fn each_table(&mut self, packed: &Value, function: &str, more: &[Value]) -> Lowering<Vec<(SmolStr, Value)>> {
        let Value::Packed(class, inner) = packed else {
            return self.fail(format!("a {} cannot be indexed", packed.class().name()));
        };
        let apply =
            |(name, table): (SmolStr, Value)| Ok((name, self.call_library(function, [&[table], more].concat())?));
        tables(*class, inner).into_iter().map(apply).collect()
    }

    /// The array, grown until it has the element that an assignment reaches through.
    pub(super) fn reaching(&mut self, array: &Value, subscripts: &[Value]) -> Lowering<Value> {
        let packed = self.pack(array)?;
        Ok(from_tables(packed.class(), self.each_table(&packed, "packed_reach", subscripts)?))
    }

    pub(super) fn pick_one(subscripts: &[Value]) -> bool {
        subscripts.iter().all(|subscript| {
            subscript.as_number().is_some_and(|index| index.is_scalar() && index.class() != Class::Logical)
        })
    }

    pub(super) fn packed_contents(&mut self, packed: &Value, subscripts: &[Value]) -> Lowering<Value> {
        if Self::pick_one(subscripts) {
            return Ok(self.index_packed(packed, subscripts)?.elements()[0].clone());
        }
        let picked = self.index_packed(packed, subscripts)?;
        let Some(count) = self.size_along(&picked, 0, true)?.known().filter(|&count| count <= 64.0) else {
            return self.refuse_varying(
                "the length of this comma-separated list is not known until the program runs",
                "loop over the cells, or use `cell2mat`",
            );
        };
        let content = |index| self.packed_contents(&picked, &[self.constant(f64::from(index)).into()]);
        Ok(Value::many((1..=count as u32).map(content).collect::<Lowering<_>>()?))
    }

    pub(super) fn index_packed(&mut self, packed: &Value, subscripts: &[Value]) -> Lowering<Value> {
        if !Self::pick_one(subscripts) {
            return Ok(from_tables(packed.class(), self.each_table(packed, "packed_pick", subscripts)?));
        }
        match packed {
            Value::Packed(Class::Cell, table) => Ok(Value::cell_row(vec![self.take(table, subscripts)?])),
            _ => Ok(self.take_struct(&nested(&tables_of(packed)), subscripts, false)?.0),
        }
    }

    pub(super) fn packed_field(&mut self, packed: &Value, name: &str) -> Lowering<Value> {
        match packed {
            _ if self.size_along(packed, 0, true)?.range.max <= 1.0 => {
                let only = self.only_struct(packed)?;
                self.field(&only, name)
            }
            Value::Packed(_, fields) if let Some(table) = fields.field(name) => {
                self.packed_contents(&Value::Packed(Class::Cell, table.clone().into()), &[Value::Colon])
            }
            Value::Packed(_, fields) if tables(Class::Struct, fields).iter().any(|(path, _)| is_within(path, name)) => {
                self.refuse_varying("a list of structs from this array cannot be compiled", "loop over the array")
            }
            _ => self.fail(format!("there is no field `{name}`")),
        }
    }

    /// The one struct in a packed array, or one with no fields if the array is empty. So `[]` can stand for a struct
    /// that has not been made yet.
    pub(super) fn only_struct(&mut self, packed: &Value) -> Lowering<Value> {
        let count = Number::scalar(Class::Double, self.size_along(packed, 0, true)?);
        let count = self.call_library("at_most_one", vec![count.into()])?;
        let arm = &mut |this: &mut Self, has_one| {
            Ok(vec![if has_one {
                this.index_packed(packed, &[this.constant(1.0).into()])?
            } else {
                Value::record(Vec::new())
            }])
        };
        Ok(self.choose(&count, arm)?.swap_remove(0))
    }

    pub(super) fn transpose_packed(&mut self, packed: &Value) -> Lowering<Value> {
        Ok(from_tables(packed.class(), self.each_table(packed, "packed_transpose", &[])?))
    }

    pub(super) fn store_packed(&mut self, target: &Value, subscripts: &[Value], source: &Value) -> Lowering<Value> {
        let single = as_list(source).filter(|list| list.elements.len() == 1 && Self::pick_one(subscripts));
        let Some(single) = single else {
            return self.refuse_varying(
                "several elements of this array cannot be assigned at once",
                "assign them one by one in a loop",
            );
        };
        let packed = self.pack(target)?;
        self.check_inner_structs(&single.elements[0])?;
        self.with_elements(packed, "", &columns_of(&single), subscripts)
    }

    /// Sets the field at `path` of one element, or with no path the whole element.
    fn with_elements(
        &mut self,
        mut packed: Value,
        path: &str,
        leaves: &[(SmolStr, Vec<Value>)],
        subscripts: &[Value],
    ) -> Lowering<Value> {
        for (name, contents) in leaves {
            packed = self.with_element(&packed, name, &contents[0], subscripts)?;
        }
        let all = without_unused(tables_of(&packed));
        let is_replaced = |name: &str| name.contains('.') && (path.is_empty() || is_within(name, path));
        let is_stale = |name: &SmolStr| is_replaced(name) && leaves.iter().all(|(set, _)| set != name);
        if is_ambiguous(&all) || all.iter().any(|(name, _)| is_stale(name)) {
            return self.refuse_varying(
                "the structs inside an array that is sized or indexed at run time must all have the same fields",
                "give each its fields at the start",
            );
        }
        Ok(from_tables(packed.class(), all))
    }

    fn with_element(&mut self, packed: &Value, name: &str, content: &Value, subscripts: &[Value]) -> Lowering<Value> {
        let table = self.table_or_new(packed, name)?;
        let table = self.put(&table, content, subscripts)?;
        if packed.class() == Class::Cell {
            return Ok(Value::Packed(Class::Cell, table.into()));
        }
        let all = Value::record(self.each_table(packed, "packed_reach", subscripts)?);
        Ok(Value::Packed(Class::Struct, all.with_field(name, table).into()))
    }

    /// `s(k).name = value` or `s(k).name(j) = value`, where `s` is packed or `k` is not known.
    pub(super) fn store_packed_field(
        &mut self,
        target: &Value,
        steps: &[Step],
        value: Option<&Value>,
    ) -> Lowering<Option<Value>> {
        let [Step::Paren(subscripts), fields @ ..] = steps else { return Ok(None) };
        let names: Vec<&str> = fields
            .iter()
            .map_while(|step| if let Step::Field(name) = step { Some(name.as_str()) } else { None })
            .collect();
        let (path, rest) = (names.join("."), &fields[names.len()..]);
        let is_listed = !matches!(target, Value::Packed(..))
            && subscripts.iter().all(|subscript| subscript.known().is_some_and(|index| index <= LONGEST_LIST as f64));
        if is_listed
            || names.is_empty()
            || !Self::pick_one(subscripts)
            || target.class() != Class::Struct && !target.is_blank()
        {
            return Ok(None);
        }
        let mut packed = self.pack(&if target.is_blank() {
            Value::list(Class::Struct, [0, 0], Vec::new())
        } else {
            target.clone()
        })?;
        let value = match (rest, value) {
            ([], Some(value)) => value.clone(),
            ([], None) => return Ok(None),
            _ => {
                packed = self.reaching(&packed, subscripts)?;
                let old = match tables_of(&packed).iter().find(|(known, _)| *known == path) {
                    Some((_, table)) => self.take(table, subscripts)?,
                    None if tables_of(&packed).iter().any(|(known, _)| is_within(known, &path)) => return Ok(None),
                    None => Value::Unset,
                };
                self.store(&old, rest, value, true)?
            }
        };
        self.check_if_struct(&value)?;
        self.with_elements(packed, &path, &leaves(&path, vec![value]), subscripts).map(Some)
    }

    pub(super) fn concatenate_packed(&mut self, axis: usize, class: Class, values: &[Value]) -> Lowering<Value> {
        let Some((first, rest)) = values.split_first().filter(|_| values.iter().all(|value| value.class() == class))
        else {
            return self.fail("cannot concatenate a struct with something else");
        };
        let mut joined = self.pack(first)?;
        for next in rest {
            let (next, dimension) = (self.pack(next)?, Value::from(self.constant(axis as f64 + 1.0)));
            let names = [&joined, &next].map(tables_of);
            let mut all = Vec::new();
            let fields = [&joined, &next]
                .map(|packed| packed.field_names().into_iter().collect::<std::collections::BTreeSet<_>>());
            if fields[0] != fields[1] && fields.iter().all(|fields| !fields.is_empty()) {
                return self.fail("cannot concatenate structs whose fields differ");
            }
            for (name, _) in names.concat() {
                if all.iter().any(|(known, _)| *known == name) {
                    continue;
                }
                let arguments =
                    vec![dimension.clone(), self.table_or_new(&joined, &name)?, self.table_or_new(&next, &name)?];
                let classes = arguments[1..].iter().filter_map(classes_in).fold(Classes::NONE, |all, more| all | more);
                let table = self.call_library("packed_concatenate", arguments)?;
                all.push((name, table.with_field("classes", self.model_of(classes))));
            }
            joined = from_tables(class, without_unused(all));
        }
        Ok(joined)
    }
}
