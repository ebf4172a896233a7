//! Finding, sorting and sets.

use super::super::indexing::found_shape;
use super::super::subscripts::Subscript;
use super::{Call, Family, complexity, counts, one};
use crate::{Class, Classes, Dim, Fact, Shape};

pub const RULES: Family = &[
    ("find", find),
    ("nonzeros", |call| one(call.only()?.rearranged(Shape::column(call.only()?.shape.numel().up_to()).or_empty()))),
    ("sort", |call| {
        let x = call.arg(0)?;
        let longest = x.shape.dims().chain([x.shape.rest()]).fold(Dim::ONE, |longest, dim| longest.larger(dim));
        Some(vec![x.rearranged(x.shape.clone()), counts(x.shape.clone(), 1, &longest)])
    }),
    ("sortrows", |call| {
        let x = call.arg(0)?;
        let order = Shape::column(x.shape.rows().clone());
        Some(vec![
            x.rearranged(x.shape.clone()),
            counts(if call.env.assumed.may_be_empty(&x.shape) { order.or_empty() } else { order }, 1, x.shape.rows()),
        ])
    }),
    ("maxk", |call| {
        let [x, count] = call.args else { return None };
        let shape = call.along(&x.shape, None, |size| size.smaller(&call.dim(count)));
        Some(vec![x.rearranged(shape.clone()), counts(shape, 1, &x.shape.numel())])
    }),
    ("unique", unique),
    ("union intersect setdiff setxor", |call| {
        let [a, b] = call.args else { return None };
        (a.classes == b.classes && a.is(Classes::ARITHMETIC)).then_some(())?;
        let is_merged = matches!(call.name, "union" | "setxor");
        let most = if is_merged { a.shape.numel().plus(&b.shape.numel()) } else { a.shape.numel() }.up_to();
        let is_row = a.shape.is_row() && b.shape.is_row();
        let shape = if is_row {
            Shape::row(most).or_empty()
        } else {
            Shape::matrix(most.join(&Dim::ONE), most.join(&Dim::ONE))
        };
        one(Fact::numeric(
            a.classes,
            shape,
            complexity(call.args),
            if is_merged { a.range.join(b.range) } else { a.range },
        ))
    }),
    ("ismember", |call| {
        let [a, set] = call.args else { return None };
        let is_word = a.is(Class::Char) && set.is(Class::Cell | Class::String) && a.shape.is_row();
        (is_word || !a.may_be(Class::Char | Class::Object) || set.is(Classes::ARITHMETIC) && !a.may_be(Class::Object))
            .then_some(())?;
        let shape = if is_word { Shape::SCALAR } else { a.shape.clone() };
        Some(vec![Fact::of(Class::Logical, shape.clone()), counts(shape, 0, &set.shape.numel())])
    }),
];

fn find(call: &Call<'_>) -> Option<Vec<Fact>> {
    let x = call.arg(0)?;
    let all = if x.is(Class::Logical) { Subscript::Mask(x).count(&Dim::ANY) } else { x.shape.numel().up_to() };
    let count = call.arg(1).map_or(all.clone(), |most| all.smaller(&call.dim(most)));
    let shape = found_shape(call.env, &x.shape, &count);
    let shape = if shape.is_matrix() { shape } else { Shape::MATRIX };
    let places = |most: &Dim| counts(shape.clone(), 1, most);
    Some(if call.outputs < 2 {
        vec![places(&x.shape.numel())]
    } else {
        vec![places(x.shape.rows()), places(&x.shape.folded(1)), x.rearranged(shape.clone())]
    })
}

fn unique(call: &Call<'_>) -> Option<Vec<Fact>> {
    let (args, words) = call.split_options(1)?;
    let [x] = args else { return None };
    // Any other word may be an abbreviation of 'rows'.
    words.iter().all(|word| matches!(word.as_str(), "rows" | "sorted" | "stable" | "first" | "last")).then_some(())?;
    let by_rows = words.iter().any(|word| word == "rows");
    let total = if by_rows { x.shape.rows().clone() } else { x.shape.numel() };
    let (least, most) = call.env.assumed.bounds(&total);
    let count = Dim::between(least.min(1), most);
    let shape = match () {
        () if by_rows => Shape::matrix(count, x.shape.columns().clone()),
        () if x.shape.is_row() => Shape::row(count),
        () if x.shape.is_column() || !call.env.assumed.may_be(x.shape.rows(), 1) => Shape::column(count),
        () => Shape::row(count.clone()).join(&Shape::column(count)),
    };
    let shape = if least == 0 { shape.map(&mut Dim::up_to).join(&x.shape) } else { shape };
    let places = counts(Shape::matrix(total.up_to(), total.up_to()).join(&Shape::SCALAR), 1, &total);
    Some(vec![x.rearranged(shape), places.clone(), places])
}
