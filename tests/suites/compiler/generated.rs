//! Generated programs must print the same on Octave, on the interpreter and on the simulator, with inferred facts and
//! without them.
//!
//! `SEEDS=0..10000` runs another batch. With `WRITE_TO=FOLDER` it is only written out, for `tests/data/oracle/record_generated.sh`;
//! `ANSWERS=FILE` names what that script recorded. The first program that fails is shrunk, if Octave is installed.

use lower::Options;
use rayon::prelude::*;

use crate::{chain, generator, shrinker};

const RECORDED: &str = include_str!("../../data/oracle/generated.txt");
const RECORDED_SEEDS: std::ops::Range<u64> = 0..200;
/// The simulator is slow in a debug build, so one program in so many goes on to it.
const SIMULATED_EVERY: u64 = if cfg!(debug_assertions) { 8 } else { 1 };

fn run(seed: u64, source: &str) -> Result<String, String> {
    let plain = Options { use_facts: false, inline: false, ..chain::double() };
    let options = if seed.is_multiple_of(2) { Options::default() } else { chain::double() };
    let lowered = |options| chain::lowered(&[("generated.m", source)], options).map_err(|refusal| refusal.message);
    let optimised = chain::scode(&lowered(&options)?.program, &options, true);
    let mut printed = chain::interpreted(&optimised, true)?;
    if seed.is_multiple_of(SIMULATED_EVERY) {
        let placement = tiles::Options { placement: tiles::Placement::Random, seed, migration: None };
        let simulated = chain::simulated(&optimised, [1, 4, 16][seed as usize % 3], placement)?;
        let unoptimised = chain::interpreted(&chain::scode(&lowered(&plain)?.program, &plain, false), false)?;
        printed = [simulated, unoptimised].into_iter().find(|other| *other != printed).unwrap_or(printed);
    }
    Ok(printed)
}

fn differs(seed: u64, source: &str, expected: &str) -> Option<String> {
    let printed = std::panic::catch_unwind(|| run(seed, source)).unwrap_or(Err("a panic".into()));
    (printed.as_deref() != Ok(expected)).then(|| format!("seed {seed}: {printed:?}, not {expected:?}"))
}

/// `None` if Octave is not installed, or the program is not valid.
fn on_octave(seed: u64, source: &str) -> Option<String> {
    let folder = tempfile::tempdir().ok()?;
    std::fs::write(folder.path().join(format!("generated{seed}.m")), source).ok()?;
    let arguments = ["--norc", "--quiet", "--eval", &format!("generated{seed}")];
    let run = std::process::Command::new("octave-cli").args(arguments).current_dir(&folder).output().ok()?;
    String::from_utf8(run.stdout).ok().filter(|_| run.status.success())
}

#[test]
fn every_stage_prints_what_octave_prints() {
    let seeds = chain::seeds(RECORDED_SEEDS);
    if let Some(folder) = std::env::var_os("WRITE_TO") {
        for seed in seeds {
            std::fs::write(std::path::Path::new(&folder).join(format!("generated{seed}.m")), generator::program(seed))
                .unwrap();
        }
        return;
    }
    let recorded =
        std::env::var_os("ANSWERS").map_or(RECORDED.to_owned(), |path| std::fs::read_to_string(path).unwrap());
    let answers: rustc_hash::FxHashMap<&str, &str> =
        recorded.split("seed ").filter_map(|answer| answer.split_once('\n')).collect();
    let failure = |seed: u64| Some((seed, differs(seed, &generator::program(seed), answers[&*seed.to_string()])?));
    let (seeds, failures): (Vec<u64>, Vec<String>) = seeds.into_par_iter().filter_map(failure).unzip();
    if let Some(&seed) = seeds.first() {
        let fails = |source: &str| on_octave(seed, source).is_some_and(|it| differs(seed, source, &it).is_some());
        let small = shrinker::shrunk(&generator::program(seed), &fails);
        panic!("{} programs differ:\n{}\nThe first shrinks to:\n{small}", failures.len(), failures.join("\n"));
    }
}
