//! Which iterations of a nest each tile runs.

use raw::Grid;
use scode::{For, Stmt};

use super::accesses::{Access, Position};
use super::ranges::Span;
use crate::budgets::MOST_TRACED_SINGLY;
use crate::mcode::LoopKey;
use crate::plan::{Distribution, Spread};
use crate::select::{divisible_loops, may_fault};

/// Rough cycles for one access, and for one word that lies on another tile while all tiles move theirs.
const ACCESS_COST: f64 = 2.5;
const MISPLACED_COST: f64 = 0.5;

/// How one loop is divided.
#[derive(Clone, Debug)]
pub enum Cut {
    /// By tile: the first iteration and the count.
    Listed(Vec<(i64, i64)>),
    /// Pieces of `size` iterations go to the first `tiles` tiles in turn. With no size, each gets one piece.
    Dealt { size: Option<i64>, tiles: usize },
}

/// With no cut, every tile runs the whole nest.
pub type Cuts = Vec<(LoopKey, Cut)>;

/// The cuts that come nearest to `spread`. `is_sent` says that all tiles must work out who stored what.
/// `size_of` gives the bytes of an access's object, if it is distributed.
pub fn cuts(
    position: &mut Position,
    nest: &Stmt,
    spread: &Spread,
    grid: Grid,
    is_sent: bool,
    size_of: &dyn Fn(&Access) -> Option<i64>,
) -> Cuts {
    let loops = divisible_loops(nest);
    let depth = loops.iter().position(|(stmt, _)| LoopKey::of(stmt) == spread.divided).unwrap_or(0);
    let (key, tiles) = (LoopKey::of(loops[depth].0), spread.tiles.clamp(1, grid.tile_count()));
    let trips = |counted: &For| position.value(counted.trips).as_literal().map(|trips| trips.max(0));
    let (outer, inner) = (trips(loops[depth].1), loops.get(depth + 1).and_then(|(_, inner)| trips(inner)));
    // Only shares that lie in the order of the tiles report the first fault.
    let is_ordered = may_fault(loops[0].1);
    match (spread.distribution, outer, inner) {
        (Distribution::Whole, ..) => Vec::new(),
        (Distribution::Cyclic(size), ..) if !is_ordered => {
            vec![(key, Cut::Dealt { size: Some(size.max(1).into()), tiles })]
        }
        (Distribution::Grid, Some(outer), Some(inner)) if !is_sent => {
            let across = grid.width().min(tiles);
            let down = tiles / across;
            let cut = |trips: i64, is_down: bool| {
                let shares = even(trips, if is_down { down } else { across });
                let part = |tile: usize| if is_down { tile / across } else { tile % across };
                Cut::Listed(
                    (0..grid.tile_count())
                        .map(|tile| if tile < across * down { shares[part(tile)] } else { (0, 0) })
                        .collect(),
                )
            };
            // With the longer stride down the grid, a row of tiles stores what it would in plain blocks.
            let stored = position.accesses(nest, &[]).into_iter().find(|access| access.stored.is_some());
            let stride = |key: LoopKey| {
                let counter = position.ranges.counters.get(&key).copied();
                stored
                    .as_ref()?
                    .address
                    .terms()
                    .find(|(term, _)| Some(term.number) == counter)
                    .map(|(_, stride)| stride)
            };
            let inner_key = LoopKey::of(loops[depth + 1].0);
            let is_outer_down = stride(key) >= stride(inner_key);
            vec![(key, cut(outer, is_outer_down)), (inner_key, cut(inner, !is_outer_down))]
        }
        (_, Some(trips), _) if !is_sent => {
            let mut shares = if tiles == grid.tile_count() {
                let accesses = position.accesses(nest, &[]);
                aligned(&accesses, position.ranges.counters.get(&key).copied(), trips, tiles, size_of)
            } else {
                even(trips, tiles)
            };
            shares.resize(grid.tile_count(), (0, 0));
            vec![(key, Cut::Listed(shares))]
        }
        _ => vec![(key, Cut::Dealt { size: None, tiles })],
    }
}

fn even(trips: i64, tiles: usize) -> Vec<(i64, i64)> {
    between(&Vec::from_iter((0..=tiles as i64).map(|tile| tile * trips / tiles as i64)))
}

fn between(edges: &[i64]) -> Vec<(i64, i64)> {
    edges.windows(2).map(|pair| (pair[0], pair[1] - pair[0])).collect()
}

/// Gives each iteration to the tile in whose even part of an array it works, where that pays. Nests over
/// the inside of an array and over all of it then agree, and only halos need move between them.
fn aligned(
    accesses: &[Access],
    counter: Option<u32>,
    trips: i64,
    tiles: usize,
    size_of: &dyn Fn(&Access) -> Option<i64>,
) -> Vec<(i64, i64)> {
    let volume = |access: &Access| {
        let others = access.address.terms().filter(|(term, _)| Some(term.number) != counter);
        others.map(|(term, _)| term.count as f64).product::<f64>()
    };
    let natural = |access: &Access| {
        let (_, stride) = access.address.terms().find(|(term, _)| Some(term.number) == counter)?;
        let ((low, high), bytes) = (access.address.bounds()?, size_of(access)?);
        let width = high - low - stride * (trips - 1);
        let edge =
            |tile: i64| (tile * bytes / tiles as i64 - low - width / 2 + stride - 1).div_euclid(stride).clamp(0, trips);
        let edges = || [0].into_iter().chain((1..tiles as i64).map(edge)).chain([trips]).collect::<Vec<_>>();
        (stride > 0 && width <= 2 * stride).then(|| (between(&edges()), volume(access).min(stride as f64)))
    };
    let streams: Vec<_> = accesses.iter().filter_map(natural).collect();
    let work = ACCESS_COST * accesses.iter().map(volume).sum::<f64>();
    let cost = |shares: &Vec<(i64, i64)>| {
        let misplaced = |(own, words): &(Vec<(i64, i64)>, f64)| {
            let common = |(a, b): (&(i64, i64), &(i64, i64))| ((a.0 + a.1).min(b.0 + b.1) - a.0.max(b.0)).max(0);
            words * (trips - own.iter().zip(shares).map(common).sum::<i64>()) as f64
        };
        let longest = shares.iter().map(|share| share.1).max().unwrap_or(0);
        work * longest as f64 + MISPLACED_COST * streams.iter().map(misplaced).sum::<f64>()
    };
    let mut candidates = vec![even(trips, tiles)];
    for (shares, _) in &streams {
        candidates.extend((!candidates.contains(shares)).then(|| shares.clone()));
    }
    candidates.into_iter().min_by(|one, other| cost(one).total_cmp(&cost(other))).unwrap_or_default()
}

/// All that `tile` may access in its share of the nest.
pub fn accesses(position: &mut Position, nest: &Stmt, cuts: &Cuts, tile: usize) -> Vec<Access> {
    let loops = divisible_loops(nest);
    let mut pieces = vec![Vec::new()];
    for (key, cut) in cuts {
        let trips = loops.iter().find(|(stmt, _)| LoopKey::of(stmt) == *key).map(|(_, counted)| counted.trips);
        let Some(spans) = spans(cut, trips.and_then(|trips| position.value(trips).as_literal()), tile) else {
            // The share is known only at run time, so it may be any part of the loop.
            return position
                .accesses(nest, &[])
                .into_iter()
                .map(|access| Access { is_certain: false, ..access })
                .collect();
        };
        let extended =
            |piece: &Vec<_>| spans.iter().map(|&span| [&piece[..], &[(*key, span)]].concat()).collect::<Vec<_>>();
        pieces = pieces.iter().flat_map(extended).collect();
    }
    let mut all = Vec::new();
    for mut piece in pieces {
        let found = position.accesses(nest, &piece);
        let is_vague = found.iter().any(|access| !access.is_certain || access.address.offset.is_none());
        match piece.first() {
            Some(&(_, span)) if is_vague && (2..=MOST_TRACED_SINGLY).contains(&span.count) => {
                for iteration in 0..span.count {
                    piece[0].1 = Span { first: span.first + iteration * span.step, count: 1, step: 1 };
                    all.extend(position.accesses(nest, &piece));
                }
            }
            _ => all.extend(found),
        }
    }
    all
}

/// There is always one, if only an empty one, since a tile runs the loops around the divided one anyway.
fn spans(cut: &Cut, trips: Option<i64>, tile: usize) -> Option<Vec<Span>> {
    let (size, tiles) = match *cut {
        Cut::Listed(ref shares) => return Some(vec![Span { first: shares[tile].0, count: shares[tile].1, step: 1 }]),
        Cut::Dealt { size, tiles } => (size, tiles as i64),
    };
    let trips = if (tile as i64) < tiles { trips?.max(0) } else { 0 };
    let size = size.unwrap_or((trips + tiles - 1) / tiles).max(1);
    let (first, round) = (tile as i64 * size, size * tiles);
    Some(if trips <= round {
        vec![Span { first, count: size.min(trips - first), step: 1 }]
    } else {
        (first..first + size)
            .map(|first| Span { first, count: (trips - first + round - 1) / round, step: round })
            .collect()
    })
}
