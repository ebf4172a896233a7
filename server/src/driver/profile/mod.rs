//! The cycles of each origin on each tile in; the cycles of each source line out, with their causes in the user's names.
//!
//! A line costs what the tile that works longest on it spends, since the others wait for that one, wherever they are by then.
//! What those costs leave of the run is time on the network, and goes to the lines in which every tile waits.

mod remarks;
mod stalls;
mod text;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use raw::{Report, TileReport};
pub use remarks::{LoopNames, Remarks};
use remarks::{Remark, line_of};
use serde::Serialize;
pub use stalls::{STALL_KINDS, StallKind};
pub use text::{assumptions, estimate_text, grouped, machine, table};

use super::{Places, SourceLine};

const NETWORK: [&str; 2] = ["send", "receive"];
/// A line on which fewer tiles are at work is taken to stay on one.
const FEWEST_SHARERS: f64 = 1.5;
/// The tile that works longest is named if it works this many times the mean.
const UNEVEN: f64 = 1.25;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line {
    pub path: PathBuf,
    pub line: usize,
    pub text: String,
    pub cycles: u64,
    /// The mean number at work on it.
    pub tiles: f64,
    /// Of the tile that works longest, by kind. The rest of the cycles are busy.
    pub stalls: BTreeMap<&'static str, u64>,
    pub serial: Option<String>,
    pub causes: Vec<String>,
    pub choices: Vec<String>,
    pub is_guess: bool,
}

impl Line {
    pub fn stalled(&self, kinds: &[&str]) -> u64 {
        kinds.iter().filter_map(|&kind| self.stalls.get(kind)).sum()
    }

    pub fn largest_stall(&self) -> Option<(&'static str, u64)> {
        self.stalls.iter().map(|(&kind, &cycles)| (kind, cycles)).max_by_key(|it| it.1)
    }
}

/// What the tiles spent on one line.
struct Account<'a> {
    source: &'a SourceLine,
    per_tile: Vec<TileReport>,
}

/// The costliest come first. Their cycles add up to the report's, unless nothing in it has a line.
pub fn lines(report: &Report, places: &Places, remarks: &Remarks, is_estimate: bool) -> Vec<Line> {
    let mut accounts = BTreeMap::<(&Path, usize), Account>::new();
    for spent in &report.spent {
        let Some(source) = places.line(spent.origin) else { continue };
        let new = || Account { source, per_tile: vec![TileReport::default(); report.tiles] };
        let account = accounts.entry((&source.path, source.line)).or_insert_with(new);
        // Where every tile does the same, only one of them is of use.
        let counted = if remarks.is_repeated(spent.origin) { 1 } else { report.tiles };
        for own in spent.per_tile.iter().filter(|own| own.tile < counted) {
            account.per_tile[own.tile].tile = own.tile;
            account.per_tile[own.tile].busy += own.busy;
            account.per_tile[own.tile].stalls += own.stalls;
        }
    }
    let accounts = Vec::from_iter(accounts.into_values());
    let worked = Vec::from_iter(accounts.iter().map(|it| it.longest().work()));
    let waited = Vec::from_iter(accounts.iter().map(|it| it.last_to_start().waits()));
    let rest =
        report.cycles.saturating_sub(worked.iter().sum()).min(accounts.iter().map(|it| it.longest().waits()).sum());
    let rest = if waited.iter().any(|&it| it > 0) { rest } else { 0 };
    let (worked, waited) = (shared_out(report.cycles - rest, &worked), shared_out(rest, &waited));
    let (remarks, none) = (remarks.by_line(places), Remark::default());
    let line = |(account, (worked, waited)): (&Account, (u64, u64))| {
        let remark = remarks.get(&(account.source.path.as_path(), account.source.line)).map_or(&none, |it| it);
        Line { is_guess: is_estimate && remark.is_guessed, ..account.line(worked, waited, remark) }
    };
    let mut lines = Vec::from_iter(accounts.iter().zip(worked.into_iter().zip(waited)).map(line));
    lines.retain(|line| line.cycles > 0);
    lines.sort_by_key(|line| std::cmp::Reverse(line.cycles));
    lines
}

/// With their paths as the command line shows them.
pub fn shown(mut lines: Vec<Line>) -> Vec<Line> {
    lines.iter_mut().for_each(|line| line.path = super::shown_path(&line.path).to_owned());
    lines
}

impl Account<'_> {
    fn longest(&self) -> &TileReport {
        self.per_tile.iter().rev().max_by_key(|tile| tile.work()).expect("a grid has tiles")
    }

    /// Of the tiles that have much to do, the one that waits least. The others' waits may be for an earlier line.
    fn last_to_start(&self) -> &TileReport {
        let longest = self.longest();
        self.per_tile
            .iter()
            .filter(|tile| 2 * tile.work() >= longest.work())
            .min_by_key(|tile| tile.waits())
            .unwrap_or(longest)
    }

    fn line(&self, worked: u64, waited: u64, remark: &Remark) -> Line {
        let (longest, cycles) = (self.longest(), worked + waited);
        let kinds = |tile: &TileReport, on_network: bool| {
            Vec::from_iter(tile.stalls.by_kind().into_iter().filter(|it| NETWORK.contains(&it.0) == on_network))
        };
        let (own, network) = (kinds(longest, false), kinds(self.last_to_start(), true));
        let mut stalls = BTreeMap::new();
        for (kinds, busy, whole) in [(own, longest.busy, worked), (network, 0, waited)] {
            let parts = shared_out(whole, &Vec::from_iter(kinds.iter().map(|it| it.1).chain([busy])));
            stalls.extend(kinds.iter().map(|it| it.0).zip(parts).filter(|it| it.1 > 0));
        }
        let all: u64 = self.per_tile.iter().map(TileReport::work).sum();
        let sharers = all as f64 / longest.work().max(1) as f64;
        let tiles = (10.0 * sharers * worked as f64 / cycles.max(1) as f64).round() / 10.0;
        let mut causes = remark.causes(&stalls, cycles);
        let unevenness = self.per_tile.len() as f64 / sharers;
        if sharers >= FEWEST_SHARERS && !remark.is_divided {
            causes.extend(remark.serial.iter().map(|reason| format!("tiles share only its instructions, as {reason}")));
        } else if sharers >= FEWEST_SHARERS && unevenness >= UNEVEN {
            causes
                .push(format!("the others wait for tile {}, which works {unevenness:.1} times the mean", longest.tile));
        }
        Line {
            path: self.source.path.clone(),
            line: self.source.line,
            text: self.source.text.clone(),
            cycles,
            tiles,
            stalls,
            serial: remark.serial.clone().filter(|_| sharers < FEWEST_SHARERS),
            causes,
            choices: remark.choices.clone(),
            is_guess: false,
        }
    }
}

/// Parts of `whole` in proportion to `weights`. They add up to it unless every weight is 0.
fn shared_out(whole: u64, weights: &[u64]) -> Vec<u64> {
    let (sum, mut so_far, mut given) = (weights.iter().map(|&it| u128::from(it)).sum::<u128>().max(1), 0, 0);
    let part = |&weight: &u64| {
        so_far += u128::from(weight);
        let due = (u128::from(whole) * so_far / sum) as u64;
        due - std::mem::replace(&mut given, due)
    };
    weights.iter().map(part).collect()
}

/// `text` with an `.origin` wherever its instructions pass to another line, given the origin of each of its lines.
pub(super) fn with_origins(text: &str, origins: &[u32], places: &Places, remarks: &Remarks) -> String {
    let account = |origin: u32| (line_of(origin, places), remarks.is_repeated(origin));
    let (mut marked, mut present) = (String::with_capacity(text.len() * 5 / 4), 0);
    for (line, &origin) in text.split_inclusive('\n').zip(origins.iter().chain(std::iter::repeat(&0))) {
        let statement = line.trim();
        if let Some(stated) = statement.strip_prefix(".origin ").and_then(|number| number.parse().ok()) {
            present = stated;
        } else if origin != 0 && origin != present && !statement.ends_with(':') && account(origin) != account(present) {
            marked += &format!("        .origin {origin}\n");
            present = origin;
        }
        marked += line;
    }
    marked
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_add_up_and_keep_their_proportions() {
        assert_eq!(shared_out(100, &[1, 1, 1]), [33, 33, 34]);
        assert_eq!(shared_out(7, &[0, 700, 0]), [0, 7, 0]);
        assert_eq!(shared_out(u64::MAX, &[u64::MAX / 2, u64::MAX / 2]).iter().sum::<u64>(), u64::MAX);
    }
}
