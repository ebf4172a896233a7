//! The passes for the user's own computer. A C compiler follows them, so accesses keep their subscripts, and loops
//! are shaped for threads and vector units rather than for tiles.

mod jam;
mod lanes;

use super::{
    Context, Pass, drop_dead, fuse, invariants, merge_objects, objects, parallel, promote, tasks, tidy, unroll,
};
use crate::model::*;
use crate::visit::walk_mut;

pub(super) const PASSES: &[(&str, Pass)] = &[
    ("needless", Pass::Function(drop_needless)),
    ("tidy", Pass::Function(tidy)),
    ("nests", Pass::Nests),
    ("invariants", Pass::Program(invariants::hoist)),
    ("tidy", Pass::Function(tidy)),
    ("unroll", Pass::Function(unroll::short_loops)),
    ("tidy", Pass::Function(tidy)),
    ("invariants", Pass::Program(invariants::hoist)),
    ("unread", Pass::Program(objects::drop_unread_stores)),
    ("promote", Pass::Function(promote::accumulators)),
    ("tidy", Pass::Function(tidy)),
    ("own", Pass::Program(tasks::note_own_objects)),
    ("parallel", Pass::Program(parallel::mark)),
    ("fuse", Pass::Function(fuse::reductions)),
    ("objects", Pass::Program(merge_objects)),
    ("lanes", Pass::Program(lanes::move_inwards)),
    ("jam", Pass::Function(jam::sweeps)),
    ("dead", Pass::Function(drop_dead)),
];

/// Nothing is measured here, and the runtime frees every block after an error. Either kind of statement would keep its
/// loop serial.
fn drop_needless(function: &mut Function, _: Context) {
    let prune = |block: &mut Block| {
        let raises = block.iter().any(|stmt| matches!(stmt.kind, StmtKind::Service { service: Service::Raise, .. }));
        let last_branch = block.iter().rposition(|stmt| stmt.blocks().next().is_some());
        let mut positions = 0..;
        block.retain(|stmt| match (positions.next(), &stmt.kind) {
            (_, StmtKind::Service { service, .. }) => !matches!(service, Service::CountResize | Service::StopCount),
            (position, StmtKind::Free { .. }) => !raises || position < last_branch,
            _ => true,
        });
    };
    prune(&mut function.body);
    walk_mut(&mut function.body, &mut |stmt| stmt.blocks_mut().for_each(prune));
}
