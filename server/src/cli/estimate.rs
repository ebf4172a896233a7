//! `matile estimate`.

use std::path::Path;

use anyhow::Result;
use raw::Report;
use rayon::prelude::*;
use serde::Serialize;

use super::load::{BuildOptions, Loaded};
use super::{Format, Outcome, print};
use crate::driver::front_end::OnError;
use crate::driver::profile::{Line, shown};
use crate::driver::{Built, NEVER_CANCELLED, Program, Schedule, SourceLine, assumptions, estimate_text, shown_path};
use crate::ide::advice::Advice;
use crate::ide::profile::Profile;
use crate::{ide, report};

#[derive(Serialize)]
struct Answer<'a> {
    #[serde(flatten)]
    report: &'a Report,
    assumptions: Vec<Assumption<'a>>,
    loops: Vec<Loop>,
    lines: Vec<Line>,
    advice: &'a [Advice],
}

#[derive(Serialize)]
struct Assumption<'a> {
    line: Option<usize>,
    text: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Loop {
    line: usize,
    cycles: u64,
    iterations: u64,
    cycles_per_iteration: f64,
    tiles: usize,
}

pub fn run(path: &Path, options: &BuildOptions, format: Format, page: Option<&Path>, advises: bool) -> Result<Outcome> {
    anyhow::ensure!(
        page.is_none_or(report::is_page),
        "this report is a page, so its name must end in .html; for JSON, use `--format json`"
    );
    let Some(loaded) = options.load(path, OnError::Stop, false)? else { return Ok(Outcome::Faulty) };
    let (program, (built, generations)) = (&loaded.program, loaded.build()?);
    let advice = if advises { advice(&loaded, &built) } else { Vec::new() };
    if let Some(page) = page {
        let mut view = report::View::of(program, &built).with_generations(&generations);
        (view.advice, view.scaling) =
            (advice.clone(), if advises { program.scaling(NEVER_CANCELLED) } else { Vec::new() });
        view.write(page)?;
    }
    let lines = program.estimated_lines(&built);
    let estimate = &built.tiles.estimate;
    let line = |origin: scode::Origin| program.places.line(origin.0).map(|line: &SourceLine| line.line);
    if format == Format::Json {
        let of_loop = |each: &tiles::LoopEstimate| {
            let (cycles, cycles_per_iteration) = (each.report.cycles, each.cycles_per_iteration);
            Some(Loop {
                line: line(each.origin)?,
                cycles,
                iterations: each.iterations,
                cycles_per_iteration,
                tiles: each.tiles,
            })
        };
        let answer = Answer {
            report: &estimate.report,
            assumptions: assumptions(estimate, &program.places)
                .into_iter()
                .map(|(line, text)| Assumption { line, text })
                .collect(),
            loops: program.loops.loops(estimate, &program.places, &lines).iter().filter_map(of_loop).collect(),
            lines: shown(lines),
            advice: &advice,
        };
        print(&(serde_json::to_string(&answer)? + "\n"))?;
        return Ok(Outcome::Done);
    }
    let item =
        |each: &Advice| format!("{}:{}: {}\n", each.path.display(), each.line, each.title(estimate.report.cycles));
    let heading = if advice.is_empty() { "" } else { "\nadvice:\n" };
    print(&(estimate_text(estimate, &lines, &program.places, &program.target.hardware) + heading))?;
    print(&advice.iter().map(item).collect::<String>())?;
    Ok(Outcome::Done)
}

fn advice(loaded: &Loaded, built: &Built) -> Vec<Advice> {
    let Some((db, entry)) = loaded.changeable_source() else { return Vec::new() };
    let schedule = Schedule { estimate: built.tiles.estimate.clone(), handling: built.tiles.handling.clone() };
    let Some(profile) = Profile::of(db, entry, &loaded.program.target, Some(schedule.into())) else {
        return Vec::new();
    };
    let _spinner = super::progress::spinner("trying changes");
    let estimate = |program: &Program| program.schedule(None, NEVER_CANCELLED).ok();
    let all = ide::advice::advice(db, &profile, &|programs| programs.par_iter().map(estimate).collect());
    all.into_iter().map(|each| Advice { path: shown_path(&each.path).to_owned(), ..each }).collect()
}
