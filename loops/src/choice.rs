//! A nest with no directive in; the legal schedule with the fewest cache misses out.
//!
//! The first subscript of an access is its address in bytes. The misses of a statement are the lines that it touches in
//! as many of its inner loops as fit the cache together, times the trips of the loops outside those. The candidates are
//! every order of the deepest loops, with and without tiles.

use std::collections::BTreeMap;

use crate::affine::{Affine, Unknown, divisor};
use crate::budgets::{DEEPEST_REORDERED, MOST_CANDIDATES_PROVED};
use crate::nest::{Bound, Loop, Nest, Path};
use crate::schedule::Schedule;

/// A candidate must divide the misses by this, as the estimate is rough and new loops have their own cost.
const LEAST_GAIN: f64 = 1.5;
const TILE_SIZES: [i64; 3] = [32, 16, 8];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cache {
    pub bytes: i64,
    pub line_bytes: i64,
    pub ways: i64,
}

/// `None` if the nest is best left as it is. Its loops must have different names. With `is_even`, only tiles that divide
/// their loops are tried, so that every count stays a constant.
pub fn choose(nest: &Nest, cache: Cache, is_even: bool) -> Option<Schedule<'_>> {
    let written = Schedule::new(nest);
    let (cost, least) = misses(&written, cache)?;
    (cost > least * LEAST_GAIN).then_some(())?;
    let mut ranked = Vec::new();
    for steps in candidates(nest) {
        let Ok(schedule) = steps.iter().try_fold(written.clone(), |it, step| it.unchecked(step)) else { continue };
        let bounds = |it: &Schedule<'_>| it.loops().iter().map(|it| it.bounds.len()).max();
        if is_even && bounds(&schedule) > bounds(&written) {
            continue;
        }
        let added = schedule.loops().len().saturating_sub(written.loops().len()) as f64;
        let estimate = misses(&schedule, cache).map(|(misses, _)| misses * (1.0 + 0.1 * added));
        ranked.extend(estimate.filter(|estimate| estimate * LEAST_GAIN <= cost).map(|estimate| (estimate, schedule)));
    }
    ranked.sort_by(|one, other| one.0.total_cmp(&other.0));
    let legal = ranked.into_iter().take(MOST_CANDIDATES_PROVED).filter(|(_, schedule)| schedule.broken().is_none());
    // Tiles share out the outermost loop, so a parallel one there is worth more misses.
    let is_spread = |it: &Schedule<'_>| it.tree.iter().all(|node| it.is_parallel(&node.loops()[0].name));
    let weighed = legal.map(|(estimate, it)| (if is_spread(&it) { estimate } else { estimate * 4.0 }, it));
    let (estimate, best) = weighed.min_by(|one, other| one.0.total_cmp(&other.0))?;
    (estimate * LEAST_GAIN <= cost || !is_spread(&written)).then_some(best)
}

fn candidates(nest: &Nest) -> Vec<Vec<String>> {
    let paths = Path::all(&nest.tree, nest.statements.len());
    let deepest = paths.iter().map(|path| &path.loops).max_by_key(|loops| loops.len()).cloned().unwrap_or_default();
    let names: Vec<&str> =
        deepest[deepest.len().saturating_sub(DEEPEST_REORDERED)..].iter().map(|it| &*it.name).collect();
    let mut found = Vec::new();
    for order in orders(&names).into_iter().filter(|order| order.len() > 1) {
        let reorder = format!("reorder {}", order.join(", "));
        for (size, count) in TILE_SIZES.into_iter().flat_map(|size| (2..=order.len()).map(move |count| (size, count))) {
            let sizes = vec![size.to_string(); count].join(", ");
            found.push(vec![reorder.clone(), format!("tile {} by {sizes}", order[..count].join(", "))]);
        }
        found.push(vec![reorder]);
    }
    found
}

fn orders<'a>(names: &[&'a str]) -> Vec<Vec<&'a str>> {
    let starting_with = |first: usize| {
        let rest = [&names[..first], &names[first + 1..]].concat();
        orders(&rest).into_iter().map(move |order| [&[names[first]], &order[..]].concat()).collect::<Vec<_>>()
    };
    if names.is_empty() { vec![Vec::new()] } else { (0..names.len()).flat_map(starting_with).collect() }
}

/// The estimated misses, and those of a cache without limit. `None` unless the trips are known.
fn misses(schedule: &Schedule<'_>, cache: Cache) -> Option<(f64, f64)> {
    let (mut total, mut least) = (0.0, 0.0);
    for (statement, path) in Path::all(&schedule.tree, schedule.nest.statements.len()).iter().enumerate() {
        let trips = trips(&path.loops)?;
        let mut walks: Vec<(usize, Vec<i64>)> = Vec::new();
        for access in &schedule.nest.statements[statement] {
            let [Some(address), ..] = &access.subscripts[..] else { continue };
            let address = schedule.translated(statement, address);
            walks.push((access.array, path.loops.iter().map(|it| address.multiple(it.position).abs()).collect()));
        }
        walks.sort();
        walks.dedup();
        let within = |depth: usize| {
            let parts = walks.iter().map(|(_, strides)| footprint(&strides[depth..], &trips[depth..], cache));
            parts.fold((0.0, 0.0), |(lines, share), part| (lines + part.0, share + part.1))
        };
        // What one iteration of a loop touches is still there for the next, if it fits.
        let depth = (1..=trips.len()).find(|&depth| within(depth).1 <= 0.75).unwrap_or(trips.len()).saturating_sub(1);
        total += within(depth).0 * trips[..depth].iter().product::<f64>();
        least += within(0).0;
    }
    Some((total, least))
}

/// The lines that an access touches, and the share that they fill of the sets that they can fall in.
fn footprint(strides: &[i64], trips: &[f64], cache: Cache) -> (f64, f64) {
    let mut moves: Vec<(i64, f64)> = strides.iter().copied().zip(trips.iter().copied()).filter(|it| it.0 > 0).collect();
    moves.sort_by_key(|&(stride, _)| stride);
    let (line, way) = (cache.line_bytes as f64, cache.bytes / cache.ways);
    let (mut run, mut runs, mut period) = (0.0f64, 1.0, way);
    for (stride, trips) in moves {
        if stride as f64 <= run + line {
            run += stride as f64 * (trips - 1.0);
        } else {
            runs *= trips;
            period = divisor([period.into(), stride.into()]) as i64;
        }
    }
    let lines_in_run = (run / line).floor() + 1.0;
    // Runs that lie a power of two apart crowd into the same few sets.
    let claimed = if runs > 1.0 { (lines_in_run * line).max(period as f64) } else { lines_in_run * line };
    let share = |bytes: f64| runs * bytes / cache.bytes as f64;
    (runs * lines_in_run, share(lines_in_run * line).max(share(claimed) * 0.7))
}

/// How often each loop runs when those around it are half way.
pub(crate) fn trips(loops: &[&Loop]) -> Option<Vec<f64>> {
    let mut middles: BTreeMap<Unknown, f64> = BTreeMap::new();
    let mut all = Vec::new();
    for repeated in loops {
        let value = |affine: &Affine| {
            let terms = affine.terms().map(|(unknown, multiple)| Some(middles.get(&unknown)? * multiple as f64));
            Some(terms.sum::<Option<f64>>()? + affine.constant as f64)
        };
        let at = |bound: &Bound| Some(value(&bound.dividend)? / bound.divisor as f64);
        let first = repeated.lower_bounds().iter().filter_map(at).reduce(f64::max)?;
        let last = repeated.upper_bounds().iter().filter_map(at).reduce(f64::min)?;
        middles.insert(repeated.position, ((first + last) / 2.0).floor());
        all.push((last - first + 1.0).max(1.0));
    }
    Some(all)
}
