//! What an estimate works out, what it guesses, and where it charges the cycles.

use scode::{ObjectId, Origin};
use tiles::{Estimate, LoopEstimate};

use crate::kernels::run;

/// The estimate, and its ratio to the simulated cycles. `o1` has 40,000 words.
fn estimated(objects: &str, body: &str, tiles: usize) -> (Estimate, f64) {
    let text = format!(
        "precision single\nobject o0 \"a\"\nobject o1 \"b\"\n{objects}\ntable t1 o1 variable 40000 ()\n\
         entry f0\nfunction f0 \"main\" () -> () {{\n{body}\n}}\n"
    );
    let run = run(&text, tiles);
    let ratio = run.compiled.estimate.report.cycles as f64 / run.ended.unwrap().cycles as f64;
    (run.compiled.estimate, ratio)
}

fn loop_at(estimate: &Estimate, origin: u32) -> &LoopEstimate {
    estimate.loops.iter().find(|each| each.origin == Origin(origin)).unwrap()
}

/// A loop of origin 9 that stores `trips` words, with the pointer `at`.
fn filling(trips: &str, at: &str) -> String {
    format!("for {trips} ({at} = t1 by 4) {{ @9\nstore o1 {at} 0 0.5 @9\n}}")
}

#[test]
fn a_while_loop_on_scalar_samples_is_counted_to_its_end() {
    let body = format!(
        "x0 = load o0 t0 0\nx1 = 0.0\nloop {{ @1\nif le x0 x1 {{\nbreak\n}}\n{}\nx1 = add x1 0.25\n}}",
        filling("1000", "i2")
    );
    let (estimate, ratio) = estimated("table t0 o0 variable 2 (2500.0 1.0)", &body, 1);
    assert_eq!((loop_at(&estimate, 9).iterations, &estimate.assumptions[..]), (10_000_000, &[][..]));
    assert!((ratio - 1.0).abs() < 0.01, "{ratio}");
}

#[test]
fn counts_are_read_from_an_index_array() {
    let body = format!(
        "for 100 (i0 = 0 by 3) (i1 = t0 by 4) {{\nstore o0 i1 0 i0\n}}\nfor 100 (i2 = t0 by 4) {{\ni3 = load o0 i2 0\n{}\n}}",
        filling("i3", "i4")
    );
    let (estimate, _) = estimated("table t0 o0 variable 100 ()", &body, 1);
    assert_eq!((loop_at(&estimate, 9).iterations, &estimate.assumptions[..]), (3 * 4950, &[][..]));
}

#[test]
fn half_of_a_mask_of_data_is_counted_and_that_is_a_guess() {
    let body = format!(
        "i0 = 0\nfor 32000 (i1 = t1 by 4) parallel (add i0) {{ @1\nx2 = load o1 i1 0 @1\ni3 = lt x2 1.0 @1\ni0 = add i0 i3 @1\n}}\n{}",
        filling("i0", "i4")
    );
    for tiles in [1, 16] {
        let (estimate, _) = estimated("table t0 o0 variable 1 ()", &body, tiles);
        assert_eq!((loop_at(&estimate, 9).iterations, loop_at(&estimate, 9).is_count_guessed), (16_000, true));
        assert!(estimate.origins.iter().any(|each| each.origin == Origin(9) && each.is_guessed));
    }
}

#[test]
fn a_sample_of_a_shrinking_nest_stands_for_all_of_it() {
    let body = format!("for 400 (i0 = 400 by -1) {{\nfor i0 {{\n{}\n}}\n}}", filling("i0", "i1"));
    let (_, ratio) = estimated("table t0 o0 variable 1 ()", &body, 1);
    assert!((ratio - 1.0).abs() < 0.02, "{ratio}");
}

#[test]
fn misses_are_charged_to_their_origin_and_object_until_the_count_stops() {
    let body = format!("{}\nstop_count\n{}", filling("40000", "i0"), filling("40000", "i1").replace("@9", "@10"));
    let (estimate, _) = estimated("table t0 o0 variable 8 ()", &body, 1);
    let own = estimate.origins.iter().find(|each| each.origin == Origin(9)).unwrap();
    assert_eq!((&own.misses[..], own.is_guessed), (&[(ObjectId(1), 5000 * 54)][..], false));
    assert!(estimate.loops.iter().all(|each| each.origin == Origin(9)));
    let spent = estimate.report.spent.iter().map(|each| each.per_tile[0].busy + each.per_tile[0].stalls.total());
    assert_eq!(spent.sum::<u64>(), estimate.report.cycles);
}
