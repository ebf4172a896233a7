//! Random small nests are checked against running them, and each step against the order that it promises.

use std::collections::{BTreeMap, BTreeSet};

use loops::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Point = BTreeMap<Unknown, i64>;
const NAMES: [&str; 3] = ["i", "j", "k"];

fn value(affine: &Affine, point: &Point) -> i64 {
    affine.constant + affine.terms().map(|(unknown, multiple)| multiple * point[&unknown]).sum::<i64>()
}

/// Each instance of a statement, in order. Parallel loops run backwards.
fn instances(nodes: &[Node], point: &Point, found: &mut Vec<(usize, Point)>) {
    for node in nodes {
        match node {
            Node::Statement(statement) => found.push((*statement, point.clone())),
            Node::Loop(it) => {
                let floor = |bound: &Bound, sign: i64| (sign * value(&bound.dividend, point)).div_euclid(bound.divisor);
                let first = it.lower_bounds().iter().map(|bound| -floor(bound, -1)).max().unwrap();
                let last = it.upper_bounds().iter().map(|bound| floor(bound, 1)).min().unwrap();
                for position in first..=last {
                    let mut point = point.clone();
                    point.insert(
                        it.position,
                        if it.mode == Mode::Parallel { first + last - position } else { position },
                    );
                    instances(&it.body, &point, found);
                }
            }
        }
    }
}

/// Each access that happens, with its element and the positions of the loops as written.
fn trace(nest: &Nest, schedule: &Schedule<'_>) -> Vec<(Site, Vec<i64>, Vec<i64>)> {
    let (mut written, mut order, mut trace) = (Vec::new(), Vec::new(), Vec::new());
    instances(&nest.tree, &Point::new(), &mut written);
    instances(schedule.tree(), &Point::new(), &mut order);
    assert_eq!(written.len(), order.len());
    for (statement, point) in order {
        let at = |affine: &Affine| value(&schedule.translated(statement, affine), &point);
        let around = &written.iter().find(|(other, _)| *other == statement).unwrap().1;
        for (access, it) in nest.statements[statement].iter().enumerate() {
            if it.guards.iter().all(|guard| at(guard) >= 0) {
                let element = [it.array as i64].into_iter().chain(it.subscripts.iter().flatten().map(at)).collect();
                let positions = around.keys().map(|&position| at(&position.into())).collect();
                trace.push((Site { statement, access }, element, positions));
            }
        }
    }
    trace
}

fn effect(nest: &Nest, site: Site) -> Effect {
    nest.statements[site.statement][site.access].effect
}

/// Memory after a run in which each statement writes a mixture of what it read and where it stands.
fn result(nest: &Nest, schedule: &Schedule<'_>) -> BTreeMap<Vec<i64>, i64> {
    let (mut memory, mut read) = (BTreeMap::new(), 0i64);
    for (site, element, positions) in trace(nest, schedule) {
        if effect(nest, site) == Effect::Read {
            read = memory.get(&element).copied().unwrap_or(1);
        } else {
            let seed = std::mem::take(&mut read).wrapping_add(site.statement as i64);
            memory.insert(element, positions.iter().fold(seed, |mixed, at| mixed.wrapping_mul(1_000_003) ^ at));
        }
    }
    memory
}

/// Imperfect nests up to three deep, with triangular bounds, strides, negative steps and guards.
fn build(dice: &mut dyn FnMut(i64, i64) -> i64, around: &[Affine], nest: &mut Nest) -> Node {
    let affine = |dice: &mut dyn FnMut(i64, i64) -> i64, most: i64| {
        let constant = Affine::from(dice(-2, 2));
        around.iter().fold(constant, |sum, variable| sum.plus(variable, dice(-most, most) * dice(0, 1)))
    };
    if around.len() == NAMES.len() || !around.is_empty() && dice(0, 3) == 0 {
        let guards = Vec::from_iter((dice(0, 3) == 0).then(|| affine(dice, 1)));
        let access = |effect| Access {
            array: dice(0, 1) as usize,
            effect,
            subscripts: vec![Some(affine(dice, 3)), Some(affine(dice, 1))],
            guards: guards.clone(),
            is_certain: true,
        };
        nest.statements.push([Effect::Read, Effect::Write].map(access).into());
        return Node::Statement(nest.statements.len() - 1);
    }
    let (step, start, limit) = ([1, 1, 1, -1, 2, -3][dice(0, 5) as usize], affine(dice, 1), affine(dice, 1));
    let number = nest.statements.len() * NAMES.len() + around.len();
    let (mut repeated, variable) = Loop::counted(NAMES[around.len()], number, &start, step, &limit.shifted(3 * step));
    for _ in 0..1 + dice(0, 3) / 3 {
        repeated.body.push(build(dice, &[around, std::slice::from_ref(&variable)].concat(), nest));
    }
    Node::Loop(repeated)
}

fn any_nest() -> impl Strategy<Value = Nest> {
    prop::collection::vec(0..3600i64, 400).prop_map(|rolls| {
        let (mut rolls, mut nest) = (rolls.into_iter().cycle(), Nest::default());
        nest.tree = vec![build(&mut |least, most| least + rolls.next().unwrap() % (most - least + 1), &[], &mut nest)];
        nest
    })
}

fn any_step() -> impl Strategy<Value = String> {
    let name = || prop::sample::select(&["i", "j", "k", "i", "j", "iin", "iout", "jout"][..]);
    (0..9, name(), name(), 1..4).prop_map(|(kind, a, b, size)| match kind {
        0 => format!("split {a} by {size}, {a}in, {a}out"),
        1 => format!("tile {a}, {b} by {size}, 2"),
        2 => format!("reorder k, {a}, {b}"),
        3 => format!("interchange {a}, {b}"),
        4 => format!("reverse {a}"),
        5 => format!("skew {a} by {size}*{b}"),
        6 => format!("distribute {a}"),
        7 => format!("fuse {a}, {a}"),
        _ => format!("parallelize {a}"),
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn dependences_equal_those_found_by_enumeration(nest in any_nest()) {
        let mut by_element: BTreeMap<Vec<i64>, Vec<(Site, Vec<i64>)>> = BTreeMap::new();
        for (site, element, positions) in trace(&nest, &Schedule::new(&nest)) {
            by_element.entry(element).or_default().push((site, positions));
        }
        let mut seen: BTreeMap<(Site, Site), BTreeSet<Vec<i64>>> = BTreeMap::new();
        for ((source, from), (sink, to)) in by_element.values().flat_map(|all| all.iter().flat_map(move |a| all.iter().map(move |b| (a, b)))) {
            if from[0] < to[0] && [source, sink].iter().any(|site| effect(&nest, **site) == Effect::Write) {
                seen.entry((*source, *sink)).or_default().insert(from.iter().zip(to).map(|(a, b)| b - a).collect());
            }
        }
        let found = dependences(&nest);
        prop_assert_eq!(found.iter().map(|it| (it.source, it.sink)).collect::<BTreeSet<_>>(), seen.keys().copied().collect());
        for dependence in found.iter().filter(|it| it.is_certain) {
            for (depth, distance) in dependence.distance.iter().enumerate() {
                let gaps = || seen[&(dependence.source, dependence.sink)].iter().map(|gaps| gaps[depth]);
                let expected = match (gaps().min().unwrap(), gaps().max().unwrap()) {
                    (least, most) if least == most => Distance::Exactly(least),
                    (1.., _) => Distance::Positive,
                    (_, ..0) => Distance::Negative,
                    _ => Distance::Any,
                };
                prop_assert_eq!(*distance, expected);
            }
        }
    }

    #[test]
    fn accepted_steps_keep_the_result(nest in any_nest(), steps in prop::collection::vec(any_step(), 8)) {
        let mut schedule = Schedule::new(&nest);
        let expected = result(&nest, &schedule);
        for step in &steps {
            if let Ok(next) = schedule.then(step) {
                prop_assert_eq!(&result(&nest, &next), &expected, "{}", step);
                schedule = next;
            }
        }
    }
}

/// `for i = 1:rows, for j = 1:columns`, around one statement.
fn grid(rows: i64, columns: i64, accesses: impl Fn(&Affine, &Affine) -> Vec<(usize, Effect, Vec<Affine>)>) -> Nest {
    let (mut outer, i) = Loop::counted("i", 0, &1.into(), 1, &rows.into());
    let (inner, j) = Loop::counted("j", 1, &1.into(), 1, &columns.into());
    outer.body.push(Node::Loop(Loop { body: vec![Node::Statement(0)], ..inner }));
    let access = |(array, effect, subscripts): (usize, Effect, Vec<Affine>)| {
        let subscripts = subscripts.into_iter().map(Some).collect();
        Access { array, effect, subscripts, guards: Vec::new(), is_certain: true }
    };
    let statements = vec![accesses(&i, &j).into_iter().map(access).collect()];
    Nest { tree: vec![Node::Loop(outer)], statements, facts: Vec::new() }
}

#[test]
fn each_step_gives_the_order_that_it_says() {
    let nest = grid(3, 3, |i, j| vec![(0, Effect::Write, vec![i.clone(), j.clone()])]);
    for (steps, expected) in [
        ("split j by 2, a, b", "11 12 13 21 22 23 31 32 33"),
        ("split j by 2, a, b; reorder b, i", "11 12 21 22 31 32 13 23 33"),
        ("tile i, j by 2, 2", "11 12 21 22 13 23 31 32 33"),
        ("interchange j, i", "11 21 31 12 22 32 13 23 33"),
        ("reverse j", "13 12 11 23 22 21 33 32 31"),
        ("skew j by i; interchange i, j", "11 12 21 13 22 31 23 32 33"),
    ] {
        let schedule = steps.split(';').fold(Schedule::new(&nest), |it, step| it.then(step).unwrap());
        let order: Vec<String> = trace(&nest, &schedule).iter().map(|(.., at)| format!("{}{}", at[0], at[1])).collect();
        assert_eq!(order.join(" "), expected, "{steps}");
    }
}

#[test]
fn a_refusal_shows_the_distance_and_a_skew_lifts_it() {
    let nest = grid(8, 8, |i, j| {
        vec![(0, Effect::Read, vec![i.shifted(-1), j.shifted(1)]), (0, Effect::Write, vec![i.clone(), j.clone()])]
    });
    let Err(Refusal::Breaks(broken)) = Schedule::new(&nest).then("interchange i, j") else { panic!("accepted") };
    assert_eq!((broken.kind, broken.distance), (Kind::Flow, vec![Distance::Exactly(1), Distance::Exactly(-1)]));
    assert!(Schedule::new(&nest).then("skew j by i").unwrap().then("interchange i, j").is_ok());
}

#[test]
fn numbers_too_large_to_solve_are_assumed_to_depend() {
    let nest = grid(8, 8, |i, j| vec![(0, Effect::Write, vec![i.scaled(i64::MAX).plus(j, i64::MAX - 1)])]);
    assert!(matches!(&dependences(&nest)[..], [Dependence { is_certain: false, .. }]));
}

#[test]
fn the_choice_follows_columns_and_tiles_a_transpose() {
    let cache = Cache { bytes: 32 << 10, line_bytes: 32, ways: 2 };
    let chosen = |size: i64, is_transposed: bool| {
        let at = |row: &Affine, column: &Affine| vec![row.scaled(4).plus(column, 4 * size)];
        let nest = grid(size, size, |i, j| {
            vec![(0, Effect::Read, if is_transposed { at(j, i) } else { at(i, j) }), (1, Effect::Write, at(i, j))]
        });
        choose(&nest, cache, false).map(|it| it.loops().iter().map(|it| it.name.clone()).collect::<Vec<_>>())
    };
    assert_eq!(chosen(16, true), None);
    assert_eq!(chosen(256, false).unwrap(), ["j", "i"]);
    assert_eq!(chosen(256, true).unwrap().len(), 4);
}
