//! `reorder j, k, i` and `interchange i, j`. The named loops trade places, and any between them stay where they are.
//!
//! Statements between the loops are first distributed into loops of their own.

use super::distribute::copies;
use crate::budgets::MOST_BOUNDS_IN_SWAP;
use crate::nest::{Loop, Node};
use crate::schedule::{Refusal, Schedule, projected};

pub(super) fn step(schedule: &mut Schedule<'_>, names: &[&str]) -> Option<Result<(), Refusal>> {
    (!names.is_empty()).then(|| reorder(schedule, names))
}

pub(super) fn interchange(schedule: &mut Schedule<'_>, names: &[&str]) -> Option<Result<(), Refusal>> {
    let inner_first = |places: &[usize]| vec![places[0].max(places[1]), places[0].min(places[1])];
    (names.len() == 2).then(|| permute(schedule, names, &inner_first))
}

pub(super) fn reorder(schedule: &mut Schedule<'_>, names: &[&str]) -> Result<(), Refusal> {
    permute(schedule, names, &<[usize]>::to_vec)
}

/// Given the depth of each named loop, `arrange` lists those depths in their new order.
fn permute(
    schedule: &mut Schedule<'_>,
    names: &[&str],
    arrange: &dyn Fn(&[usize]) -> Vec<usize>,
) -> Result<(), Refusal> {
    if let Some(twice) = (1..names.len()).find(|&position| names[..position].contains(&names[position])) {
        return Err(Refusal::Malformed(format!("`{}` is named twice", names[twice])));
    }
    let mut is_done = false;
    schedule.rewrite(names, &mut |schedule, outermost| {
        let mut nodes = Vec::new();
        for part in perfected(schedule, outermost, names) {
            let mut chain = unchained(part);
            let depth_of = |name: &&str| chain.iter().position(|repeated| repeated.is_named(name));
            if let Some(mut places) = names.iter().map(depth_of).collect::<Option<Vec<usize>>>() {
                let (order, mut goals) = (arrange(&places), Vec::from_iter(0..chain.len()));
                places.sort_unstable();
                order.iter().zip(places).for_each(|(&from, to)| goals[from] = to);
                while let Some(depth) = (1..chain.len()).find(|&depth| goals[depth - 1] > goals[depth]) {
                    goals.swap(depth - 1, depth);
                    swap(&mut chain[depth - 1..=depth])?;
                }
                is_done = true;
            }
            nodes.extend(chained(chain));
        }
        Ok(nodes)
    })?;
    let apart = || Refusal::Malformed(format!("the loops `{}` do not lie one inside another", names.join("`, `")));
    if is_done { Ok(()) } else { Err(apart()) }
}

/// Distributes `repeated` until nothing stands between the loops that have `names`.
fn perfected(schedule: &mut Schedule<'_>, mut repeated: Loop, names: &[&str]) -> Vec<Loop> {
    let rest: Vec<&str> = names.iter().copied().filter(|name| !repeated.is_named(name)).collect();
    let holds_rest = |node: &Node| rest.iter().all(|name| node.loops().iter().any(|inner| inner.is_named(name)));
    if rest.is_empty() || !repeated.body.iter().any(holds_rest) {
        return vec![repeated];
    }
    let mut bodies: Vec<Vec<Node>> = vec![Vec::new()];
    for node in std::mem::take(&mut repeated.body) {
        match (holds_rest(&node), node) {
            (true, Node::Loop(inner)) => {
                bodies.extend(perfected(schedule, inner, &rest).into_iter().map(|part| vec![Node::Loop(part)]));
                bodies.push(Vec::new());
            }
            (_, other) => bodies.last_mut().into_iter().for_each(|body| body.push(other.clone())),
        }
    }
    bodies.retain(|body| !body.is_empty());
    copies(schedule, &repeated, bodies)
}

/// The loops that nest perfectly from `repeated` inwards. Only the last keeps its body.
fn unchained(mut repeated: Loop) -> Vec<Loop> {
    let mut chain = Vec::new();
    while let [Node::Loop(_)] = repeated.body[..]
        && let Some(Node::Loop(inner)) = repeated.body.pop()
    {
        chain.push(std::mem::replace(&mut repeated, inner));
    }
    chain.push(repeated);
    chain
}

fn chained(mut chain: Vec<Loop>) -> Vec<Node> {
    let body = chain.iter_mut().flat_map(|repeated| std::mem::take(&mut repeated.body)).collect();
    chain.into_iter().rfold(body, |body, repeated| vec![Node::Loop(Loop { body, ..repeated })])
}

/// Exchanges two adjacent loops. The one that moves in takes every bound that mentions it.
fn swap(pair: &mut [Loop]) -> Result<(), Refusal> {
    pair.swap(0, 1);
    let [outer, inner] = pair else { return Ok(()) };
    let mut bounds = [&outer.bounds[..], &inner.bounds].concat();
    bounds.sort();
    bounds.dedup();
    outer.bounds = projected(&bounds, inner.position, outer.position);
    bounds.retain(|bound| bound.multiple(inner.position) != 0);
    inner.bounds = bounds;
    inner.private.extend(outer.private.clone());
    if outer.bounds.len() > MOST_BOUNDS_IN_SWAP { Err(Refusal::TooComplex) } else { Ok(()) }
}
