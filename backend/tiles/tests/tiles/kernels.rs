//! Hand-written programs: how fast their code is, and how well that is estimated.

use scode::{Origin, Program};
use tiles::view::Residence;
use tiles::{Migration, Options, Placement};

use crate::{Run, checked_run, hardware};

const PRODUCT: &str = include_str!("programs/product.scode");
const RELAX: &str = include_str!("programs/relax.scode");
const SHIFTS: &str = include_str!("programs/shifts.scode");
const PIVOTS: &str = include_str!("programs/pivots.scode");
const DISTANCE: &str = include_str!("programs/distance.scode");

pub fn run(text: &str, tiles: usize) -> Run {
    run_placed(&scode::parse(text).unwrap(), tiles, Placement::Heuristic)
}

fn run_placed(program: &Program, tiles: usize, placement: Placement) -> Run {
    checked_run(program, &hardware(program, tiles), Options { placement, seed: 1, migration: None }, None).unwrap()
}

fn cycles(run: &Run) -> u64 {
    run.ended.as_ref().unwrap().cycles
}

#[test]
fn one_tile_hides_the_latency_of_a_matrix_product() {
    assert!(cycles(&run(PRODUCT, 1)) < 48 * 48 * 48 * 11 / 2);
}

#[test]
fn parallel_nests_run_much_faster_on_16_tiles() {
    for (text, speedup) in [(PRODUCT, 8), (RELAX, 4), (SHIFTS, 6), (PIVOTS, 9)] {
        assert!(speedup * cycles(&run(text, 16)) < cycles(&run(text, 1)));
    }
}

#[test]
fn a_small_recurrence_is_no_slower_on_16_tiles() {
    assert!(cycles(&run(DISTANCE, 16)) <= cycles(&run(DISTANCE, 1)));
}

#[test]
fn even_homes_put_serial_code_on_several_tiles() {
    let run = run_placed(&scode::parse(DISTANCE).unwrap(), 4, Placement::Even);
    assert!(run.compiled.assembly[1].contains("$csti") && run.compiled.mcode().contains("switch 1: route"));
}

#[test]
fn estimates_add_up_and_are_within_a_tenth() {
    // How often it prints would be a guess.
    let distance = DISTANCE.replace("shr i15 1", "0");
    for (text, tiles) in [PRODUCT, RELAX, SHIFTS, PIVOTS, &distance]
        .into_iter()
        .flat_map(|text| [1, 4, 16, 64].map(|tiles| (text, tiles)))
    {
        let run = run(text, tiles);
        let report = &run.compiled.estimate.report;
        assert!(report.per_tile.iter().all(|tile| tile.busy + tile.idle + tile.stalls.total() == report.cycles));
        assert_eq!(report.per_tile.len(), tiles);
        assert!(report.cycles.abs_diff(cycles(&run)) * 10 < cycles(&run), "{report:?} for {:?}:\n{text}", run.ended);
    }
}

#[test]
fn an_estimate_lists_its_guesses_and_its_loops() {
    let estimate = run(DISTANCE, 1).compiled.estimate;
    assert_eq!(estimate.assumptions.iter().map(|guess| guess.origin).collect::<Vec<_>>(), [Origin(4), Origin(5)]);
    let inner = estimate.loops.iter().find(|each| each.origin == Origin(3)).unwrap();
    assert_eq!((inner.iterations, inner.tiles), (121, 1));
    let spread = run(RELAX, 16).compiled.estimate;
    assert!(spread.assumptions.is_empty());
    assert_eq!(spread.loops.iter().find(|each| each.origin == Origin(4)).unwrap().tiles, 16);
}

#[test]
fn a_long_run_is_estimated_from_a_sample() {
    let program = scode::parse(&RELAX.replace("for 10 {", "for 100000000 {")).unwrap();
    let long = tiles::compile(&program, &hardware(&program, 1), &Options::default(), &|| false).unwrap();
    let ratio = long.estimate.report.cycles as f64 / 1e7 / cycles(&run(RELAX, 1)) as f64;
    assert!((0.75..1.0).contains(&ratio), "{ratio}");
}

#[test]
fn the_traffic_on_each_link_is_estimated_exactly() {
    for migration in Migration::ALL {
        let (program, options) =
            (scode::parse(SHIFTS).unwrap(), Options { migration: Some(migration), ..Options::default() });
        let run = checked_run(&program, &hardware(&program, 8), options, None).unwrap();
        let measured = run.ended.unwrap().links;
        assert!(measured.len() >= 14);
        assert_eq!(run.compiled.estimate.report.links, measured, "{migration:?}");
    }
}

#[test]
fn the_view_shows_where_arrays_lie_and_what_each_tile_does_in_a_loop() {
    let arrays = run(PRODUCT, 16).compiled.arrays;
    assert!(arrays.iter().all(|array| array.residence == Residence::Distributed && array.tiles.len() == 16));
    let (relax, flushing) =
        (scode::parse(RELAX).unwrap(), Options { migration: Some(Migration::Written), ..Options::default() });
    let spread = checked_run(&relax, &hardware(&relax, 16), flushing, None).unwrap().compiled;
    let residences = Vec::from_iter(spread.arrays.iter().map(|array| (array.name.as_str(), array.residence)));
    assert_eq!(residences, [("U", Residence::Flushed), ("old", Residence::Flushed), ("n", Residence::Constant)]);
    let hottest = spread.space_time(Origin(4)).into_iter().max_by_key(|block| block.depth).unwrap();
    assert!(hottest.is_spread && hottest.columns.len() == 16);
    assert!(hottest.columns[5].compute.is_sorted_by(|one, next| one.cycle < next.cycle));

    let serial = run_placed(&scode::parse(DISTANCE).unwrap(), 4, Placement::Even).compiled;
    assert!(serial.arrays.iter().any(|array| array.residence == Residence::Home && array.tiles == [array.home]));
    let columns = serial.space_time(Origin(3)).into_iter().flat_map(|block| block.columns);
    assert!(columns.flat_map(|column| column.switch).any(|slot| slot.text.contains("$csto->$cEo")));
}

#[test]
fn an_instruction_takes_one_operand_from_each_network() {
    let text = r#"precision single
object o0 "a"
object o1 "b"
object o2 "c"
table t0 o0 variable 1 (0)
table t1 o1 variable 1 (5)
table t2 o2 variable 1 (7)
entry f0
function f0 "main" () -> () {
  i0 = load o1 t1 0
  store o1 t1 0 1
  i1 = load o2 t2 0
  store o2 t2 0 2
  i2 = add i0 i1
  store o0 t0 0 i2
}
"#;
    let program = scode::parse(text).unwrap();
    let assembly = |seed| {
        let options = Options { placement: Placement::Random, seed, migration: None };
        checked_run(&program, &hardware(&program, 16), options, Some(seed)).unwrap().compiled.assembly.concat()
    };
    let all: String = (0..16).map(assembly).collect();
    assert!(all.contains("addu $csto, $csti, $csti2") && all.contains("lw $csto"));
}
