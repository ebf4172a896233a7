//! What the compiler did with each origin, in the user's names. The lenses, the view and the JSON all have these words.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use base::Db;
use hir::body::{LoopKind, body, find_loop};
use lower::Lowered;
use raw::Report;
use rustc_hash::FxHashMap;
use scode::Origin;
use serde::{Deserialize, Serialize};
use tiles::{Handling, LoopEstimate, Obstacle, SerialLoop};

use super::{Line, grouped};
use crate::budgets;
use crate::driver::Places;
use crate::driver::front_end::{locate, loop_at};
use crate::lines::Lines;

/// A stall is given a cause if it takes this part of its line.
const NOTABLE: u64 = 20;

/// The loops that the user wrote, by origin. Analysis knows names that the back end no longer does.
#[derive(Clone, Default)]
pub struct LoopNames(FxHashMap<u32, LoopName>);

#[derive(Clone)]
struct LoopName {
    variable: Option<String>,
    dependence: Option<String>,
    /// Analysis sees no output in it, nor any other effect.
    is_quiet: bool,
    last_line: usize,
}

impl LoopNames {
    pub fn of(db: &dyn Db, lowered: &Lowered) -> LoopNames {
        let mut files = FxHashMap::default();
        let name = |(origin, place @ (function, id)): (u32, &lower::Place)| {
            let own = body(db, function);
            let variable = if let LoopKind::For { variable, .. } = find_loop(own, *id)?.kind { variable } else { None };
            let (file, header) = locate(db, place);
            let (reports, lines) = files
                .entry(file)
                .or_insert_with(|| (checks::nests::reports(db, file, None), Lines::new(file.text(db))));
            let report = reports.iter().find(|report| report.header == header);
            let name = LoopName {
                variable: variable.map(|it| own.variable(it).name.to_string()),
                dependence: report.and_then(|report| Some(report.dependences.first()?.reason.clone())),
                is_quiet: report.is_some_and(|report| report.dependences.iter().all(|it| it.array.is_some())),
                last_line: lines.place(loop_at(db, file, header).map_or(header, |it| it.text_range()).end()).0 + 1,
            };
            Some((origin, name))
        };
        LoopNames((1..).zip(&lowered.places).filter_map(name).collect())
    }

    pub fn is_written(&self, origin: Origin) -> bool {
        self.0.contains_key(&origin.0)
    }

    /// The estimate's loops. Each costs at least what its lines do, which also hold the moving of its data.
    pub fn loops(&self, estimate: &tiles::Estimate, places: &Places, lines: &[Line]) -> Vec<LoopEstimate> {
        let mut by_place = BTreeMap::new();
        by_place.extend(lines.iter().map(|line| ((line.path.as_path(), line.line), line.cycles)));
        let whole = |figure: &LoopEstimate| {
            let mut figure = figure.clone();
            if let Some(((path, first), name)) = line_of(figure.origin.0, places).zip(self.0.get(&figure.origin.0)) {
                let of_lines: u64 =
                    by_place.range((path, first)..=(path, name.last_line.max(first))).map(|it| it.1).sum();
                let more = of_lines.saturating_sub(figure.report.cycles);
                figure.report.cycles += more;
                figure.report.per_tile.iter_mut().for_each(|tile| tile.stalls.receive += more);
                figure.cycles_per_iteration += more as f64 / figure.iterations.max(1) as f64;
            }
            figure
        };
        estimate.loops.iter().map(whole).collect()
    }

    fn dependence(&self, origin: Origin) -> Option<&String> {
        self.0.get(&origin.0)?.dependence.as_ref()
    }

    /// A call, a warning or a temporary array is only suspected, so a dependence that analysis has found comes before it.
    pub fn true_obstacle(&self, origin: Origin, obstacle: Obstacle) -> Obstacle {
        let is_quiet = obstacle == Obstacle::Prints && self.0.get(&origin.0).is_some_and(|it| it.is_quiet);
        let obstacle = if is_quiet { Obstacle::MayWarn } else { obstacle };
        let is_suspected = matches!(obstacle, Obstacle::Calls | Obstacle::Allocates | Obstacle::MayWarn);
        if is_suspected && self.dependence(origin).is_some() { Obstacle::Dependence } else { obstacle }
    }

    /// Why the loop is not spread.
    pub fn reason(&self, origin: Origin, obstacle: Obstacle) -> String {
        let named = self.dependence(origin).filter(|_| self.true_obstacle(origin, obstacle) == Obstacle::Dependence);
        named.cloned().unwrap_or_else(|| obstacle.to_string())
    }

    /// The loop, as it is called at the place `from`.
    pub fn subject(&self, origin: Origin, from: Origin, places: &Places) -> String {
        let line = places.line(origin.0).map_or(String::new(), |at| {
            let file = at.path.file_name().filter(|_| places.line(from.0).is_some_and(|it| it.path != at.path));
            format!(" on line {}{}", at.line, file.map_or(String::new(), |name| format!(" of {}", name.display())))
        });
        match self.0.get(&origin.0) {
            Some(LoopName { variable: Some(variable), .. }) => format!("the loop over `{variable}`{line}"),
            Some(_) => format!("the loop{line}"),
            None => format!("the array operation{line}"),
        }
    }
}

/// A compile folder keeps them, for the lines of its runs.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Remarks {
    /// Each under one origin of its line.
    lines: BTreeMap<u32, Remark>,
    /// The origins that every tile runs in full.
    repeated: BTreeSet<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Remark {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub serial: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    misses: Vec<(String, u64)>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sent: Vec<(String, u64)>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_divided: bool,
    #[serde(skip)]
    pub is_guessed: bool,
}

impl Remarks {
    pub fn new(
        handling: &BTreeMap<Origin, Handling>,
        estimate: &Report,
        places: &Places,
        names: &LoopNames,
    ) -> Remarks {
        let longest =
            |spent: &raw::Spent| (spent.origin, spent.per_tile.iter().map(raw::TileReport::work).max().unwrap_or(0));
        let cycles = FxHashMap::from_iter(estimate.spent.iter().map(longest));
        let mut lines = FxHashMap::<_, Vec<(u64, Origin)>>::default();
        for &origin in handling.keys() {
            let own = (cycles.get(&origin.0).copied().unwrap_or(0), origin);
            line_of(origin.0, places).into_iter().for_each(|line| lines.entry(line).or_default().push(own));
        }
        let remark = |mut origins: Vec<(u64, Origin)>| {
            origins.sort_unstable_by(|one, other| other.cmp(one));
            let (costliest, whole) = (origins[0].1, origins.iter().map(|it| it.0).sum::<u64>());
            let serial = (estimate.tiles > 1).then(|| why_serial(costliest, &handling[&costliest], places, names));
            let mut remark = Remark { serial, is_divided: handling[&costliest].sharing.is_some(), ..Remark::default() };
            for &(cycles, origin) in &origins {
                let own = &handling[&origin];
                remark.misses.extend_from_slice(&own.misses);
                remark.sent.extend_from_slice(&own.sent);
                if cycles >= whole / NOTABLE {
                    remark.is_guessed |= own.is_guessed;
                    for choice in choices(origin, own, places, names) {
                        remark.choices.extend((!remark.choices.contains(&choice)).then_some(choice));
                    }
                }
            }
            (costliest.0, remark)
        };
        let repeated = handling.iter().filter(|it| it.1.is_repeated).map(|it| it.0.0).collect();
        Remarks { lines: lines.into_values().map(remark).collect(), repeated }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub(super) fn is_repeated(&self, origin: u32) -> bool {
        self.repeated.contains(&origin)
    }

    pub(super) fn by_line<'a>(&'a self, places: &'a Places) -> FxHashMap<(&'a Path, usize), &'a Remark> {
        self.lines.iter().filter_map(|(&origin, remark)| Some((line_of(origin, places)?, remark))).collect()
    }
}

pub(super) fn line_of(origin: u32, places: &Places) -> Option<(&Path, usize)> {
    places.line(origin).map(|source| (source.path.as_path(), source.line))
}

fn choices(origin: Origin, own: &Handling, places: &Places, names: &LoopNames) -> Vec<String> {
    let divided =
        own.sharing.iter().map(|it| format!("{} is divided {}", names.subject(it.divided, origin, places), it.how));
    let is_elsewhere = |nest: &Origin| line_of(nest.0, places).is_some_and(|it| Some(it) != line_of(origin.0, places));
    let fused = own.nest.filter(|&nest| !names.is_written(nest)).filter(is_elsewhere);
    let fused = fused.map(|nest| format!("it is fused into {}", names.subject(nest, origin, places)));
    divided.chain(fused).chain(own.choices.iter().cloned()).collect()
}

/// The innermost loop's reason. If that loop is only too small, also the reason of the nearest that has another.
fn why_serial(from: Origin, own: &Handling, places: &Places, names: &LoopNames) -> String {
    if let Some(sharing) = &own.sharing {
        return format!("one tile gets nearly all of {}", names.subject(sharing.divided, from, places));
    }
    let firm = own.serial_loops.iter().rev().find(|it| it.obstacle != Obstacle::TooLittleWork);
    let mut loops = Vec::from_iter(own.serial_loops.last().into_iter().chain(firm));
    loops.dedup();
    let reason = |&SerialLoop { origin, obstacle, .. }: &SerialLoop| {
        format!("{} is not spread: {}", names.subject(origin, from, places), names.reason(origin, obstacle))
    };
    if loops.is_empty() {
        "it is in no loop".to_owned()
    } else {
        Vec::from_iter(loops.into_iter().map(reason)).join("; ")
    }
}

impl Remark {
    pub fn causes(&self, stalls: &BTreeMap<&str, u64>, cycles: u64) -> Vec<String> {
        let is_notable = |kinds: &[&str]| kinds.iter().filter_map(|it| stalls.get(it)).sum::<u64>() > cycles / NOTABLE;
        let mut causes = Vec::new();
        if is_notable(&["cache"]) && !self.misses.is_empty() {
            causes.push(format!(
                "the cache misses on {}",
                listed(&self.misses, &|part, whole| format!("{}%", 100 * part / whole))
            ));
        }
        if is_notable(&super::NETWORK) && !self.sent.is_empty() {
            causes.push(format!(
                "the tiles send {}",
                listed(&self.sent, &|words, _| format!("{} words", grouped(words)))
            ));
        }
        causes
    }
}

/// Such as "`A` (80%), `x` (20%)". An array that stands twice is summed.
fn listed(amounts: &[(String, u64)], shown: &dyn Fn(u64, u64) -> String) -> String {
    let mut sums = BTreeMap::<&str, u64>::new();
    amounts.iter().for_each(|(name, amount)| *sums.entry(name).or_default() += amount);
    let (whole, mut sums) = (sums.values().sum::<u64>().max(1), Vec::from_iter(sums));
    sums.sort_by_key(|it| std::cmp::Reverse(it.1));
    let item = |&(name, amount): &(&str, u64)| {
        let name = if name.is_empty() {
            "a temporary array".to_owned()
        } else {
            format!("`{}`", name.replace(", ", "` or `"))
        };
        format!("{name} ({})", shown(amount, whole))
    };
    let notable = sums.iter().filter(|it| it.1 >= whole / NOTABLE).take(budgets::ARRAYS_NAMED);
    Vec::from_iter(notable.map(item)).join(", ")
}
