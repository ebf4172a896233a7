//! Generated programs on every tile count and placement. `SEEDS=from..to` runs a longer batch.

use raw::Hardware;
use tiles::view::Residence;
use tiles::{Options, Placement};

use crate::{checked_run, generator, hardware};

fn seeds() -> std::ops::Range<u64> {
    let chosen = std::env::var("SEEDS").ok();
    let bounds = chosen.as_deref().and_then(|range| range.split_once(".."));
    bounds.map_or(0..66, |(from, to)| from.parse().unwrap()..to.parse().unwrap())
}

#[test]
fn any_placement_on_any_tiles_does_what_the_interpreter_does() {
    let (mut spread, mut mirrored, mut windowed, mut faulted, mut printed) = (0, 0, 0, 0, 0);
    let mut paired = 0;
    for seed in seeds() {
        let program = scode::parse(&generator::program(seed)).unwrap();
        let tiles = [2, 4, 16, 8, 4, 16, 32, 2, 8, 16, 64][seed as usize % 11];
        let other = [(1, Placement::Heuristic), (tiles, Placement::Heuristic), (tiles.min(16), Placement::Even)];
        for (tiles, placement) in [(tiles, Placement::Random), other[seed as usize % 3]] {
            let mut hardware = hardware(&program, tiles);
            if seed % 4 == 0 {
                hardware = scarce(hardware);
            }
            let run = checked_run(&program, &hardware, Options { placement, seed, migration: None }, Some(seed))
                .unwrap_or_else(|error| panic!("seed {seed}, {placement:?} on {tiles}: {error}"));
            spread += usize::from(run.compiled.assembly[0].contains("jal barrier"));
            mirrored += usize::from(run.compiled.arrays.iter().any(|array| array.residence == Residence::Distributed));
            // Without a replicated array, only a window is broadcast.
            let replicates = run.compiled.arrays.iter().any(|array| array.residence == Residence::Replicated);
            windowed += usize::from(!replicates && run.compiled.mcode().contains("broadcast"));
            let uses_both_networks =
                |line: &str| line.contains("route") && line.contains("o, ") && line.ends_with("o2");
            paired += usize::from(run.compiled.assembly.iter().flat_map(|text| text.lines()).any(uses_both_networks));
            faulted += usize::from(run.ended.is_err());
            printed += usize::from(run.output.lines().count() > 10);
        }
    }
    let count = seeds().count();
    assert!(
        spread > count / 2 && mirrored > count / 6 && windowed > 0 && faulted > count / 20 && printed > count,
        "a hollow batch: {spread} {mirrored} {windowed} {faulted} {printed}"
    );
    assert!(paired > count / 4, "only {paired} runs move two words in one step");
}

/// Few registers, short FIFOs, a slow multiplier, and a cache so small that lines leave at awkward times.
fn scarce(mut hardware: Hardware) -> Hardware {
    hardware.registers = 12;
    hardware.latencies.multiply = 12;
    (hardware.cache.bytes, hardware.cache.line_bytes) = (1024, 64);
    (hardware.network.link_depth, hardware.network.send_depth) = (2, 2);
    hardware
}
