//! Measures, solves and factorisations of matrices.

use hir::body::BinaryOp;

use super::super::arithmetic::check_numbers;
use super::super::{binary, size_fault};
use super::{Call, Family, complexity, counts, float_classes, floats, one};
use crate::{Class, Classes, Complexity, Dim, Fact, Range, Shape, Structure};

pub const RULES: Family = &[
    ("inv", |call| one(floats(call.args, Shape::square(order(call, call.only()?)?)))),
    ("sqrtm", |call| one(maybe_complex(call, Shape::square(order(call, call.only()?)?)))),
    ("det", |call| order(call, call.only()?).map(|_| vec![floats(call.args, Shape::SCALAR)])),
    ("trace", |call| {
        let (x, terms) = (call.only()?, order(call, call.only()?)?.bounds());
        one(Fact::numeric(
            super::numeric_classes(x),
            Shape::SCALAR,
            x.complexity,
            x.range.summed(terms.0, terms.1).padded(1e-6),
        ))
    }),
    ("norm normest cond rcond condest", measure),
    ("vecnorm", |call| {
        one(Fact::real(
            float_classes(call.arg(0)),
            call.along(&call.arg(0)?.shape, call.arg(2), |_| Dim::ONE),
            NONNEGATIVE,
        ))
    }),
    ("rank", |call| one(counts(Shape::SCALAR, 0, &call.arg(0)?.shape.rows().smaller(call.arg(0)?.shape.columns())))),
    ("pinv", |call| one(floats(&call.args[..1], call.arg(0)?.shape.transposed()))),
    ("rref", |call| {
        let x = call.arg(0)?;
        Some(vec![
            floats(&call.args[..1], x.shape.clone()),
            counts(Shape::row(x.shape.rows().up_to()).or_empty(), 1, x.shape.columns()),
        ])
    }),
    (
        "linsolve",
        |call| {
            if let [a, b] = call.args { one(binary(call.env, BinaryOp::MatrixLeftDivide, a, b)?) } else { None }
        },
    ),
    ("null", |call| {
        one(floats(
            &call.args[..1],
            Shape::matrix(call.arg(0)?.shape.columns().clone(), call.arg(0)?.shape.columns().up_to()),
        ))
    }),
    ("orth", |call| {
        one(floats(
            &call.args[..1],
            Shape::matrix(call.arg(0)?.shape.rows().clone(), call.arg(0)?.shape.columns().up_to()),
        ))
    }),
    ("dot", dot),
    ("cross", cross),
    ("chol", chol),
    ("lu", lu),
    ("qr", qr),
    ("svd", svd),
    ("eig", eig),
    ("schur", |call| Some(vec![floats(call.args, Shape::square(order(call, call.only()?)?)); 2])),
    ("qz", |call| {
        Some(vec![maybe_complex(call, Shape::square(order(call, call.arg(0)?)?)); 6]).filter(|_| call.outputs > 3)
    }),
    ("polyvalm", |call| one(floats(call.args, Shape::square(order(call, call.arg(1)?)?)))),
];

const NONNEGATIVE: Range = Range { min: 0.0, ..Range::ANY };

/// The order of a matrix that must be square.
fn order(call: &Call<'_>, x: &Fact) -> Option<Dim> {
    check_numbers(call.env, call.name, [x])?;
    if call.env.assumed.may_be_empty(&x.shape) && (x.shape.is_empty() || x.shape.is_optional()) {
        return Some(x.shape.rows().join(x.shape.columns()));
    }
    let position = call.args.iter().position(|arg| std::ptr::eq(arg, x));
    call.env.agree(x.shape.rows(), x.shape.columns(), |_, _| {
        size_fault(format!("`{}` needs a square matrix, but this is {}", call.name, call.env.size(x))).at(position)
    })
}

fn maybe_complex(call: &Call<'_>, shape: Shape) -> Fact {
    Fact::numeric(float_classes(call.args), shape, complexity(call.args).max(Complexity::Either), Range::ANY)
}

fn measure(call: &Call<'_>) -> Option<Vec<Fact>> {
    let x = call.arg(0)?;
    check_numbers(call.env, call.name, [x])?;
    let is_tame = call.name == "norm" && call.args.len() == 1 && x.is_real() && !x.range.nan;
    let most = x.range.magnitude().summed(1, x.shape.numel().most()).padded(1e-6).max;
    one(Fact::real(
        float_classes([x]),
        Shape::SCALAR,
        if is_tame && most.is_finite() { Range::real(0.0, most).join(Range::real(0.0, 0.5)) } else { NONNEGATIVE },
    ))
}

fn dot(call: &Call<'_>) -> Option<Vec<Fact>> {
    let [a, b, rest @ ..] = call.args else { return None };
    let fault = |_, _| {
        size_fault(format!("`dot` needs equal sizes, but these are {} and {}", call.env.size(a), call.env.size(b)))
            .at([0, 1])
    };
    let (least, most) = call.env.agree(&a.shape.numel(), &b.shape.numel(), fault)?.bounds();
    let is_flat = rest.is_empty() && (a.shape.is_vector() || b.shape.is_vector());
    let shape = if is_flat { Shape::SCALAR } else { call.along(&a.shape, rest.first(), |_| Dim::ONE) };
    let shape =
        if !is_flat && call.env.assumed.may_be_zero_by_zero(&a.shape) { shape.join(&Shape::SCALAR) } else { shape };
    let range = a.range.times(b.range).summed(if is_flat { least } else { 0 }, most).padded(1e-6);
    one(Fact::numeric(
        float_classes([a, b]) | ((a.classes | b.classes) & Classes::INTEGER),
        shape,
        complexity([a, b]),
        range,
    ))
}

fn cross(call: &Call<'_>) -> Option<Vec<Fact>> {
    let [a, b, ..] = call.args else { return None };
    let lacks_three = |x: &Fact| {
        x.shape.rank().is_some()
            && x.shape.dims().all(|dim| {
                !(call.env.assumed.may_be(dim, 3) || call.env.is_octave() && call.env.assumed.may_be(dim, 2))
            })
    };
    if let Some(position) = [a, b].iter().position(|x| lacks_three(x)) {
        return call.env.fail(
            size_fault(format!(
                "`cross` needs vectors of 3 elements, but this is {}",
                call.env.size(&call.args[position])
            ))
            .at([position]),
        );
    }
    (!call.env.is_octave() && a.is(Classes::FLOAT) && b.is(Classes::FLOAT)).then_some(())?;
    one(floats(&call.args[..2], if a.shape == b.shape { a.shape.clone() } else { a.shape.join(&b.shape) }))
}

/// Whether one of the words is this option, or its beginning.
pub(super) fn names(words: &[String], option: &str) -> bool {
    words.iter().any(|word| !word.is_empty() && option.starts_with(word.as_str()))
}

fn chol(call: &Call<'_>) -> Option<Vec<Fact>> {
    let (args, words) = call.split_options(1)?;
    let order = order(call, args.first()?)?;
    let structure = if names(&words, "lower") { Structure::Lower } else { Structure::Upper };
    // With a second output, a matrix that is not positive definite gives a smaller factor.
    let shape = if call.outputs > 1 { Shape::square(order.up_to()) } else { Shape::square(order.clone()) };
    (call.outputs < 3).then(|| vec![floats(args, shape).with_structure(structure), counts(Shape::SCALAR, 0, &order)])
}

fn lu(call: &Call<'_>) -> Option<Vec<Fact>> {
    let x = call.only().filter(|_| call.outputs <= 3)?;
    let (rows, columns) = (x.shape.rows(), x.shape.columns());
    let inner = rows.smaller(columns);
    let lower = floats(call.args, Shape::matrix(rows.clone(), inner.clone()));
    let upper = floats(call.args, Shape::matrix(inner, columns.clone())).with_structure(Structure::Upper);
    let swaps = Fact::real(float_classes([x]) | Class::Double, Shape::square(rows.clone()), Range::BOOLEAN);
    Some(match call.outputs {
        0 | 1 => vec![floats(call.args, x.shape.clone())],
        2 => vec![lower, upper],
        _ => vec![lower.with_structure(Structure::Lower), upper, swaps],
    })
}

/// Whether the options ask for the economy-size factors, if that can be told.
fn is_economical(call: &Call<'_>) -> Option<bool> {
    match call.args {
        [_] => Some(false),
        [_, option] => (option.constant() == Some(0.0) || option.text() == Some("econ")).then_some(true),
        _ => None,
    }
}

fn qr(call: &Call<'_>) -> Option<Vec<Fact>> {
    let (x, is_economical) = (&call.args[..1], is_economical(call)?);
    let (rows, columns) = (x[0].shape.rows(), x[0].shape.columns());
    let inner = if is_economical { rows.smaller(columns) } else { rows.clone() };
    let upper = floats(x, Shape::matrix(inner.clone(), columns.clone()));
    match call.outputs {
        0 | 1 => (!is_economical).then(|| vec![upper]),
        _ => Some(vec![floats(x, Shape::matrix(rows.clone(), inner)), upper.with_structure(Structure::Upper)]),
    }
}

fn svd(call: &Call<'_>) -> Option<Vec<Fact>> {
    let (x, is_economical) = (&call.args[..1], is_economical(call)?);
    let (rows, columns) = (x[0].shape.rows().clone(), x[0].shape.columns().clone());
    let least = rows.smaller(&columns);
    let values = |shape: Shape| Fact::real(float_classes(x), shape, NONNEGATIVE);
    if call.outputs < 2 {
        return one(values(Shape::column(least)));
    }
    let left = if is_economical { least.clone() } else { rows.clone() };
    // `svd(A, 0)` trims only a tall matrix in MATLAB, and a wide one too in Octave.
    let right = match call.arg(1).and_then(Fact::text) {
        _ if !is_economical => columns.clone(),
        Some(_) => least,
        None => least.join(&columns),
    };
    let middle = values(Shape::matrix(left.clone(), right.clone())).with_structure(Structure::Diagonal);
    Some(vec![floats(x, Shape::matrix(rows, left)), middle, floats(x, Shape::matrix(columns, right))])
}

fn eig(call: &Call<'_>) -> Option<Vec<Fact>> {
    let (args, words) = call.split_options(1)?;
    let order = order(call, args.first()?)?;
    let has = |option: &str| names(&words, option);
    let values = |is_vector: bool| match is_vector {
        true if call.env.assumed.may_be(&order, 0) => maybe_complex(call, Shape::column(order.clone()).or_empty()),
        true => maybe_complex(call, Shape::column(order.clone())),
        false => maybe_complex(call, Shape::square(order.clone())).with_structure(Structure::Diagonal),
    };
    let vectors = maybe_complex(call, Shape::square(order.clone()));
    Some(if call.outputs < 2 {
        vec![values(!has("matrix"))]
    } else {
        vec![vectors.clone(), values(has("vector")), vectors]
    })
}
