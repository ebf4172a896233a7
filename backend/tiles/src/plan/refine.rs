//! Sketches the plans that may gain, and changes the best of them one nest at a time while its estimate falls.

use std::cmp::Reverse;

use super::nests::{choices, promising};
use super::{Distribution, Migration, Plan, Spread, fits, fitted, together};
use crate::budgets::MOST_TRIALS;
use crate::genetic::Nest;
use crate::mcode::LoopKey;
use crate::{Candidate, Error, Job};

/// A nest is left alone if it takes less than this part of the run, or if it would on tiles that never waited.
const LEAST_PART: f64 = 0.04;

pub fn best_spreading(job: &Job, serial: &Candidate) -> Result<Option<Candidate>, Error> {
    let forced = job.options.migration;
    let mirrored = if forced.is_none_or(|way| way == Migration::Network) { mirrored(job, serial)? } else { None };
    let tiles = job.hardware.grid.tile_count() as u64;
    let is_enough = |best: &Candidate| forced.is_some() || 3 * cycles(best) * tiles < 4 * cycles(serial);
    if mirrored.as_ref().is_some_and(is_enough) {
        return Ok(mirrored);
    }
    Ok(mirrored.into_iter().chain(flushed(job, serial, forced.unwrap_or(Migration::Written))?).min_by_key(cycles))
}

fn cycles(candidate: &Candidate) -> u64 {
    candidate.estimate.report.cycles
}

fn plan_of(job: &Job, serial: &Candidate, migration: Migration) -> Plan {
    Plan { spread: promising(job, &serial.profile, migration, &[]).into_iter().collect(), ..serial.plan.clone() }
}

/// Spreads every nest that may gain, and then only those that did.
fn flushed(job: &Job, serial: &Candidate, migration: Migration) -> Result<Option<Candidate>, Error> {
    let mut plan = plan_of(job, serial, if migration == Migration::Whole { migration } else { Migration::Written });
    if plan.spread.is_empty() {
        return Ok(None);
    }
    plan = fitted(job, plan);
    let (all, count) = (job.sketch(&plan)?, plan.spread.len());
    plan.spread.retain(|key, _| all.profile.get(key).is_some_and(|nest| nest.cycles < serial.profile[key].cycles));
    match plan.spread.len() {
        0 => Ok(None),
        kept if kept == count => Ok(Some(all)),
        _ => job.sketch(&plan).map(Some),
    }
}

fn mirrored(job: &Job, serial: &Candidate) -> Result<Option<Candidate>, Error> {
    let plan = plan_of(job, serial, Migration::Network);
    if plan.spread.values().all(|spread| spread.migration != Migration::Network) {
        return Ok(None);
    }
    let (mut best, nests) = (job.sketch(&fitted(job, plan))?, choices(job).nests);
    let mut tried: Vec<(LoopKey, Change)> = Vec::new();
    loop {
        // Most changes lose, so the next few are built at once, as if each will.
        let (first, mut plans) = (tried.len(), Vec::new());
        while tried.len() < MOST_TRIALS.min(first + together::most()) {
            let Some((key, change)) = next_change(&best, serial, &nests, &tried) else { break };
            tried.push((key, change));
            plans.push(changed(job, &best.plan, key, change, serial, &nests));
        }
        if plans.is_empty() {
            return Ok(Some(best));
        }
        for (position, candidate) in together::each(job, &plans, |job, plan| job.sketch(plan))?.into_iter().enumerate()
        {
            let candidate = candidate?;
            if cycles(&candidate) < cycles(&best) && (fits(&candidate.mcode) || !fits(&best.mcode)) {
                best = candidate;
                // The rest were changes to the old plan. Dropping them makes the choice the same on any number of cores.
                tried.truncate(first + position + 1);
                break;
            }
        }
    }
}

fn changed(job: &Job, plan: &Plan, key: LoopKey, change: Change, serial: &Candidate, nests: &[Nest]) -> Plan {
    let mut plan = plan.clone();
    plan.spread.remove(&key);
    match change {
        Change::To(spread) => _ = plan.spread.insert(key, spread),
        Change::Inwards => {
            let is_inside = |inner: &LoopKey| nests.iter().any(|nest| nest.key == *inner && nest.outer.contains(&key));
            let barred = Vec::from_iter(nests.iter().map(|nest| nest.key).filter(|other| !is_inside(other)));
            plan.spread.extend(promising(job, &serial.profile, Migration::Network, &barred));
        }
    }
    plan
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    To(Spread),
    /// The nests inside it are spread in its place, if any may gain.
    Inwards,
}

/// An untried change to the nest that loses most, by the cycles that it takes beyond an even share of one tile's.
fn next_change(
    best: &Candidate,
    serial: &Candidate,
    nests: &[Nest],
    tried: &[(LoopKey, Change)],
) -> Option<(LoopKey, Change)> {
    let of_nest = |nest: &Nest| {
        let spread = *best.plan.spread.get(&nest.key).filter(|spread| spread.migration == Migration::Network)?;
        let (own, alone) = (best.profile.get(&nest.key)?, serial.profile.get(&nest.key)?);
        let loss = own.cycles + own.moving - alone.busy / spread.tiles as f64;
        let attempts = tried.iter().filter(|(key, _)| *key == nest.key).count();
        let is_outer = |other: &Nest| other.outer.last() == Some(&nest.key);
        let dealt = |distribution| Change::To(Spread { distribution, ..spread });
        let mut changes = Vec::new();
        let is_innermost = nest.dividable.last() == Some(&spread.divided);
        if let [.., outer, _] = nest.dividable[..] {
            let divided = if is_innermost { outer } else { spread.divided };
            changes.push(Change::To(Spread { divided, distribution: Distribution::Grid, ..spread }));
        }
        let others = nest.dividable.iter().filter(|&&divided| divided != spread.divided);
        changes
            .extend(others.map(|&divided| Change::To(Spread { divided, distribution: Distribution::Block, ..spread })));
        if alone.busy < own.cycles + own.moving {
            changes.push(dealt(Distribution::Whole));
        }
        if alone.busy < own.cycles + own.moving || nest.dividable.len() == 1 && nests.iter().any(is_outer) {
            changes.push(Change::Inwards);
        }
        if own.is_uneven {
            changes.push(dealt(if spread.distribution == Distribution::Block {
                Distribution::Cyclic(1)
            } else {
                Distribution::Block
            }));
        }
        let change =
            changes.into_iter().find(|&change| change != Change::To(spread) && !tried.contains(&(nest.key, change)))?;
        (loss > LEAST_PART * cycles(best) as f64).then_some((
            Reverse((loss / (1 + attempts) as f64) as u64),
            nest.key,
            change,
        ))
    };
    nests.iter().filter_map(of_nest).min_by_key(|each| each.0).map(|(_, key, change)| (key, change))
}
