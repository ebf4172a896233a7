//! Cycles as text.

use raw::{Hardware, Report, WordSize};

use super::{Line, STALL_KINDS};
use crate::budgets;
use crate::driver::Places;

/// The tables, then each thing that the estimate had to assume.
pub fn estimate_text(estimate: &tiles::Estimate, lines: &[Line], places: &Places, hardware: &Hardware) -> String {
    let guess = |(line, text): (Option<usize>, &str)| {
        format!("{}{text}\n", line.map_or(String::new(), |line| format!("line {line}: ")))
    };
    let guesses: String = assumptions(estimate, places).into_iter().map(guess).collect();
    table(&estimate.report, lines, hardware, "≈ ") + if guesses.is_empty() { "" } else { "\n" } + &guesses
}

/// Each with its line, in the order of the text.
pub fn assumptions<'a>(estimate: &'a tiles::Estimate, places: &Places) -> Vec<(Option<usize>, &'a str)> {
    let mut all: Vec<_> = estimate
        .assumptions
        .iter()
        .map(|guess| (places.line(guess.origin.0).map(|line| line.line), guess.text.as_str()))
        .collect();
    all.sort_unstable();
    all.dedup();
    all
}

pub fn machine(hardware: &Hardware) -> String {
    let count = hardware.grid.tile_count();
    let variant = if hardware.word == WordSize::Bits64 { " of matile's 64-bit variant" } else { "" };
    format!("{count} tile{}{variant}", if count == 1 { "" } else { "s" })
}

/// The costliest lines with their causes, and then the tiles.
pub fn table(report: &Report, lines: &[Line], hardware: &Hardware, prefix: &str) -> String {
    let heading = format!("{prefix}{} cycles on {}\n\n", grouped(report.cycles), machine(hardware));
    heading + &by_line(lines, report.cycles) + &by_tile(report)
}

fn by_line(lines: &[Line], whole: u64) -> String {
    let Some(costliest) = lines.first() else { return String::new() };
    let percent = |part: u64, whole: u64| (100.0 * part as f64 / whole.max(1) as f64).round() as u64;
    let count = lines.iter().take(budgets::LINES_LISTED).take_while(|line| percent(line.cycles, whole) > 0).count();
    let (listed, rest) = lines.split_at(count.max(1));
    let is_one_file = listed.iter().all(|line| line.path == costliest.path);
    let place = |line: &Line| match line.path.file_name().filter(|_| !is_one_file) {
        Some(name) => format!("{}:{}", name.display(), line.line),
        None => line.line.to_string(),
    };
    let width = listed.iter().map(|line| place(line).chars().count()).fold("line".len(), usize::max);
    let row = |[place, cycles, share, tiles, stall, source]: [&str; 6]| {
        format!("{place:>width$} {cycles:>14} {share:>5} {tiles:>5}  {stall:<15} {source}").trim_end().to_owned() + "\n"
    };
    let mut text = row(["line", "cycles", "share", "tiles", "largest stall", ""]);
    for line in listed {
        let stall =
            line.largest_stall().map(|(kind, cycles)| (kind, percent(cycles, line.cycles))).filter(|it| it.1 > 0);
        let stall = stall.map_or(String::new(), |(kind, share)| format!("{kind} {share}%"));
        let cycles = grouped(line.cycles) + if line.is_guess { "?" } else { " " };
        let (share, tiles) = (percent(line.cycles, whole), format!("{:.1}", line.tiles));
        text += &row([&place(line), &cycles, &format!("{share}%"), &tiles, &stall, &line.text]);
        let remarks = line.serial.iter().chain(&line.causes).chain(&line.choices);
        text.extend(
            remarks.filter(|_| share >= budgets::PERCENT_EXPLAINED).map(|it| format!("{:width$}   {it}\n", "")),
        );
    }
    if !rest.is_empty() {
        let cycles: u64 = rest.iter().map(|line| line.cycles).sum();
        let others = format!("{} other line{}", rest.len(), if rest.len() == 1 { "" } else { "s" });
        text += &row(["", &(grouped(cycles) + " "), &format!("{}%", percent(cycles, whole)), "", "", &others]);
    }
    let stalled = |kind: &str| lines.iter().map(|line| line.stalled(&[kind])).sum::<u64>();
    for each in STALL_KINDS.iter().filter(|each| percent(stalled(each.kind), whole) >= budgets::PERCENT_EXPLAINED) {
        let share = percent(stalled(each.kind), whole);
        text +=
            &format!("{} stalls, {share}%, are cycles {}. To cut them, {}.\n", each.kind, each.meaning, each.remedy);
    }
    text + "\n"
}

/// Neighbours with the same figures, as idle tiles have, share a row.
fn by_tile(report: &Report) -> String {
    let row = |first: String, rest: Vec<String>| {
        format!("{first:>5}{}\n", rest.iter().map(|cell| format!(" {cell:>10}")).collect::<String>())
    };
    let kinds = STALL_KINDS.map(|each| each.kind);
    let mut text = row("tile".into(), ["busy"].into_iter().chain(kinds).chain(["idle"]).map(str::to_owned).collect());
    for alike in report.per_tile.chunk_by(|one, next| (one.busy, one.stalls) == (next.busy, next.stalls)) {
        let (tile, last) = (&alike[0], alike[alike.len() - 1].tile);
        let cycles = [tile.busy].into_iter().chain(tile.stalls.by_kind().map(|(_, cycles)| cycles)).chain([tile.idle]);
        let name = if alike.len() == 1 { last.to_string() } else { format!("{}-{last}", tile.tile) };
        text += &row(name, cycles.map(grouped).collect());
    }
    text
}

/// With a comma between thousands.
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}
