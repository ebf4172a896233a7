use hir::body::{BinaryOp, ValueId};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn number() -> impl Strategy<Value = f64> {
    let special = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1e308, -1e308, 1e-320];
    prop_oneof![proptest::sample::select(special.to_vec()), (-9..9).prop_map(f64::from), -300.0..300.0]
}

fn value_and_range() -> impl Strategy<Value = (f64, Range)> {
    (number(), proptest::collection::vec(number(), 0..3)).prop_map(|(value, others)| {
        (value, others.into_iter().fold(Range::of(value), |all, other| all.join(Range::of(other))))
    })
}

fn unknown(index: u32) -> Sym {
    Sym::atom(AtomKind::Value(ValueId(index)), Range::whole(-20.0, 20.0))
}

/// An expression in three unknowns, with its value when they are `at`.
fn expression(at: [i64; 3]) -> impl Strategy<Value = Option<(Sym, i64)>> {
    let leaf = prop_oneof![
        (0..3u32).prop_map(move |index| (unknown(index), at[index as usize])),
        (-4..5i64).prop_map(|n| (Sym::of(n), n))
    ];
    leaf.prop_map(Some).prop_recursive(3, 8, 2, |inner| {
        (inner.clone(), inner, 0..6).prop_map(|(a, b, operation)| {
            let ((a, x), (b, y)) = (a?, b?);
            Some(match operation {
                0 => (a.plus(&b)?, x + y),
                1 => (a.minus(&b)?, x - y),
                2 => (a.times(&b)?, x * y),
                3 => (a.larger(&b)?, x.max(y)),
                4 => (a.smaller(&b)?, x.min(y)),
                _ => (a.floor(3)?, x.div_euclid(3)),
            })
        })
    })
}

fn expressions() -> impl Strategy<Value = ([i64; 3], Vec<(Sym, i64)>)> {
    [-20..=20i64, -20..=20, -20..=20].prop_flat_map(|at| {
        proptest::collection::vec(expression(at), 1..5).prop_map(move |all| (at, all.into_iter().flatten().collect()))
    })
}

fn sizes() -> impl Strategy<Value = Vec<u64>> {
    proptest::collection::vec(0..4u64, 2..5)
}

fn admits(shape: &Shape, sizes: &[u64]) -> bool {
    let fits = |shape: &Shape| (0..6).all(|axis| shape.dim(axis).range().admits(*sizes.get(axis).unwrap_or(&1) as f64));
    fits(shape)
        && (fits(shape.filled()) || fits(&Shape::EMPTY))
        && shape.numel().range().admits(sizes.iter().product::<u64>() as f64)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn arithmetic_lies_in_its_range((x, xs) in value_and_range(), (y, ys) in value_and_range()) {
        prop_assert!(xs.plus(ys).admits(x + y), "plus");
        prop_assert!(xs.minus(ys).admits(x - y), "minus");
        prop_assert!(xs.times(ys).admits(x * y), "times");
        prop_assert!(xs.over(ys).admits(x / y), "over");
        prop_assert!(xs.larger(ys).admits(x.max(y)), "larger");
        prop_assert!(xs.smaller(ys).admits(x.min(y)), "smaller");
        prop_assert!(xs.magnitude().admits(x.abs()), "magnitude");
        prop_assert!(xs.join(ys).summed(2, 3).admits(x + y + x), "summed");
        if xs.min >= 0.0 || ys.whole {
            prop_assert!(xs.power(ys).admits(x.powf(y)), "power");
        }
    }

    #[test]
    fn loosening_a_range_keeps_its_values((x, xs) in value_and_range(), (y, ys) in value_and_range()) {
        for loose in [xs.join(ys), xs.widen(ys), xs.widen_to(ys, &[-7.0, 3.0, 100.0])] {
            prop_assert!(loose.admits(x) && loose.admits(y));
        }
        prop_assert!(xs.coarsened().admits(x) && xs.generalised().admits(x));
    }

    #[test]
    fn a_comparison_is_decided_and_learnt_from_truly((x, xs) in value_and_range(), (y, ys) in value_and_range()) {
        use BinaryOp::*;
        let truths = [x < y, x <= y, x > y, x >= y, x == y, x != y];
        for (op, truth) in [Less, LessEqual, Greater, GreaterEqual, Equal, NotEqual].into_iter().zip(truths) {
            prop_assert_ne!(relations::decided(op, xs, ys, Range::ANY), Some(!truth));
            if !x.is_nan() && !y.is_nan() {
                let holding = if truth { op } else { relations::opposite(op) };
                prop_assert!(relations::related(xs, holding, ys).admits(x));
                prop_assert!(relations::related(ys, relations::mirrored(holding), xs).admits(y));
            }
        }
    }

    #[test]
    fn conversion_rounds_and_saturates((x, xs) in value_and_range()) {
        prop_assert!(xs.converted(Class::Int8).admits(f64::from(x.round() as i8)));
        prop_assert!(xs.converted(Class::UInt16).admits(f64::from(x.round() as u16)));
        prop_assert!(xs.converted(Class::Single).admits(f64::from(x as f32)));
    }

    #[test]
    fn symbols_keep_their_value_and_their_bounds((at, all) in expressions()) {
        let mut assumed = Assumptions::default();
        for (sym, value) in all {
            let evaluated = sym.substituted(&|atom| Some(Sym::of(at[atom.root()?.index()])));
            prop_assert_eq!(evaluated, Some(Sym::of(value)));
            prop_assert!(assumed.range(&sym).admits(value as f64));
            assumed.assume_at_most(&sym, &Sym::of(value + 1));
        }
    }

    #[test]
    fn a_narrowed_shape_covers_what_both_do(actual in sizes(), others in [sizes(), sizes()], may_be_empty: [bool; 2]) {
        let exact = |sizes: &[u64]| Shape::new(sizes.iter().map(|&size| Dim::of(size)));
        let [one, other] = [0, 1].map(|side| {
            let joined = exact(&actual).join(&exact(&others[side]));
            if may_be_empty[side] { joined.or_empty() } else { joined }
        });
        prop_assert!(one.narrowed(&other).is_none_or(|narrow| admits(&narrow, &actual)));
        prop_assert_eq!(one.narrowed(&one).map(|same| same.numel()), Some(one.numel()));
    }

    #[test]
    fn a_joined_shape_covers_each_input(all in proptest::collection::vec(sizes(), 2..5)) {
        let shapes = || all.iter().map(|sizes| Shape::new(sizes.iter().map(|&size| Dim::of(size))));
        for merged in [shapes().reduce(|a, b| a.join(&b)).unwrap(), shapes().reduce(|a, b| a.widen(&b)).unwrap()] {
            prop_assert!(all.iter().all(|sizes| admits(&merged, sizes)));
        }
    }
}

#[test]
fn sums_have_one_normal_form() {
    let (n, m) = (unknown(0), unknown(1));
    assert_eq!(n.shifted(1).unwrap().plus(&m), m.plus(&Sym::of(1)).unwrap().plus(&n));
    assert_eq!(n.times(&m).unwrap().divided(&m), Some(n));
}
