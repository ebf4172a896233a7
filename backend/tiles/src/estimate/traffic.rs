//! The words that cross each link: how often each block runs, times its routes, barriers and messages.

use raw::{Grid, Link, TileId};

use super::walk::Account;
use crate::mcode::{Op, Port, Program, Route, route_tree};
use crate::tile_set::TileSet;

pub fn links(program: &Program, accounts: &[Account], grid: Grid) -> Vec<Link> {
    let mut words = vec![0.0_f64; grid.tile_count().pow(2)];
    let mut count =
        |(from, to): (TileId, TileId), more: f64| words[from.index() * grid.tile_count() + to.index()] += more;
    let tree = |from, to| route_tree(grid, from, to).into_iter().filter_map(|(tile, route)| link(grid, tile, &route));
    for (function, account) in program.functions.iter().zip(accounts) {
        for (tile, code) in grid.tiles().zip(&function.tiles) {
            for own in &code.blocks {
                let routes = own.routes.iter().flat_map(|step| &step.routes);
                let crossed = routes.filter_map(|(route, _)| link(grid, tile, route));
                crossed.for_each(|each| count(each, account.runs[own.id][tile.index()]));
            }
        }
        for (block, runs) in function.blocks.iter().zip(&account.runs) {
            let runs = runs.first().copied().unwrap_or(0.0);
            for _ in block.instructions.iter().filter(|instruction| instruction.op == Op::Barrier) {
                for (parent, child) in tree(TileId::FIRST, TileSet::all(grid)) {
                    count((parent, child), runs);
                    count((child, parent), runs);
                }
            }
        }
        for (&(from, to), &sent) in &account.sent {
            tree(from, to).for_each(|each| count(each, sent));
        }
    }
    let tiles = grid.tile_count();
    let links =
        words.iter().zip(0..).map(|(words, at)| Link { from: at / tiles, to: at % tiles, words: words.round() as u64 });
    links.filter(|link| link.words > 0).collect()
}

/// The link by which the word of `route` reaches `tile`.
fn link(grid: Grid, tile: TileId, route: &Route) -> Option<(TileId, TileId)> {
    let Port::Link(direction) = route.from else { return None };
    Some((grid.neighbour(tile, direction)?, tile))
}
