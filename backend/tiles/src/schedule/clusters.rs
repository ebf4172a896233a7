//! Deals a long block out in whole expressions, so that few operands cross the network.
//!
//! An instruction whose result has one reader joins that reader's cluster. Clusters that can start at about the same time
//! form a stage. Each stage goes to the tiles in the order of the source, along a path through the team, as statements that
//! stand together tend to share their operands.

use std::collections::BTreeMap;

use raw::{Grid, TileId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::mcode::{Instruction, Place};
use crate::tile_set::TileSet;

/// A tile's share must be at least this many instructions, or waiting for its operands would take longer.
pub const LEAST_SHARE: usize = 8;

/// Tiles for the instructions that may go anywhere, unless the block is too short.
pub fn tiles(instructions: &[Instruction], team: TileSet, grid: Grid) -> Option<Vec<Option<TileId>>> {
    let is_free = |at: usize| instructions[at].place == Place::Any;
    let total = (0..instructions.len()).filter(|&at| is_free(at)).count();
    (team.len() > 1 && total >= LEAST_SHARE * team.len()).then_some(())?;
    let (mut writers, mut readers) = (FxHashMap::default(), vec![Vec::new(); instructions.len()]);
    for (at, instruction) in instructions.iter().enumerate() {
        instruction.reads().filter_map(|var| writers.get(&var)).for_each(|&writer: &usize| readers[writer].push(at));
        writers.extend(instruction.target.map(|target| (target, at)));
    }
    let (mut sizes, mut roots) = (vec![1; instructions.len()], Vec::from_iter(0..instructions.len()));
    for (at, readers) in readers.iter_mut().enumerate().filter(|&(at, _)| is_free(at)) {
        readers.dedup();
        if let [reader] = readers[..]
            && is_free(reader)
            && sizes[at] + sizes[reader] <= total / team.len()
        {
            sizes[reader] += sizes[at];
            roots[at] = reader;
        }
    }
    (0..roots.len()).rev().for_each(|at| roots[at] = roots[roots[at]]);

    let clusters = Vec::from_iter((0..roots.len()).filter(|&at| roots[at] == at));
    let mut starts = vec![0; roots.len()];
    for &root in &clusters {
        readers[root]
            .iter()
            .for_each(|&reader| starts[roots[reader]] = starts[roots[reader]].max(starts[root] + sizes[root]));
    }
    let typical = clusters.iter().filter(|&&root| is_free(root)).map(|&root| sizes[root].pow(2)).sum::<usize>() / total;
    let (mut stages, mut seen) = (BTreeMap::<usize, Vec<usize>>::new(), FxHashSet::default());
    for &root in roots.iter().filter(|&&root| is_free(root) && 3 * sizes[root] >= typical && seen.insert(root)) {
        stages.entry((starts[root] + typical / 2) / typical).or_default().push(root);
    }
    let (path, mut homes) = (path(team, grid), vec![None; roots.len()]);
    for stage in stages.values() {
        let (mut dealt, whole) = (0, stage.iter().map(|&root| sizes[root]).sum::<usize>());
        for &root in stage {
            homes[root] = Some(path[(dealt + sizes[root] / 2) * path.len() / whole]);
            dealt += sizes[root];
        }
    }
    // A small cluster stays with an operand, or else with a reader.
    for &root in &clusters {
        for reader in readers[root].iter().map(|&reader| roots[reader]).filter(|&reader| is_free(reader)) {
            homes[reader] = homes[reader].or(homes[root]);
        }
    }
    for &root in clusters.iter().rev().filter(|&&root| is_free(root)) {
        homes[root] = homes[root].or_else(|| readers[root].iter().find_map(|&reader| homes[roots[reader]]));
    }
    Some(roots.iter().map(|&root| homes[root]).collect())
}

/// The tiles, each a neighbour of the one before.
fn path(team: TileSet, grid: Grid) -> Vec<TileId> {
    let mut path = Vec::from_iter(team.iter());
    let along =
        |tile| if grid.row(tile).is_multiple_of(2) { grid.column(tile) } else { grid.width() - grid.column(tile) };
    path.sort_by_key(|&tile| (grid.row(tile), along(tile)));
    path
}
