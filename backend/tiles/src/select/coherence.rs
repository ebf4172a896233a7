//! What the caches may hold between spread regions.
//!
//! Outside a region only an object's home may cache it, and a flag says at run time whether any home
//! does. There is one exception: through a serial loop that only reads an object, every tile may keep its lines.

use raw::isa::Opcode;
use scode::{Expr, FunctionId, ObjectId, Stmt, StmtKind};

use super::Selector;
use crate::mcode::*;
use crate::plan::Migration;

impl Selector<'_> {
    pub(super) fn track_staleness(&mut self, function: FunctionId) {
        let source = self.context.source;
        let mut has_region = false;
        scode::walk(&source.function(function).body, &mut |stmt| has_region |= self.flushes(stmt));
        if has_region {
            let is_start = function == source.entry && !self.function.recursive;
            let stale = self.fresh();
            self.assign(stale, Expr::Copy(i64::from(!is_start).into()));
            self.stale = Some(stale);
        }
    }

    /// Sets the flag before a statement with no region in it that may leave a shared object's lines, or
    /// those of a freed block, in a home's cache.
    pub(super) fn note_staleness(&mut self, stmt: &Stmt) {
        let (Some(stale), statement) = (self.stale.filter(|_| !self.in_region()), std::slice::from_ref(stmt)) else {
            return;
        };
        if self.holds_divided_work(statement) {
            return;
        }
        let (shared, unchanging) = (&self.context.survey.shared, &self.unchanging);
        let leaves_lines = scode::any(statement, &|kind| match kind {
            StmtKind::Call { .. } => true,
            StmtKind::Free { object, .. } => !shared[object.index()],
            _ => kind.accessed_object().is_some_and(|object| shared[object.index()] && !unchanging[object.index()]),
        });
        if leaves_lines {
            self.assign(stale, Expr::Copy(1.into()));
        }
        self.stale = None;
    }

    /// Selects a serial loop with `write`, and lets the regions in it keep the objects that it only reads.
    pub(super) fn keeping_lines(&mut self, stmt: &Stmt, write: impl FnOnce(&mut Self)) {
        let kept = self.stale.filter(|_| !self.in_region()).map_or(Vec::new(), |_| self.only_read_by_regions(stmt));
        let (Some(stale), false) = (self.stale, kept.is_empty()) else { return write(self) };
        let (all, team) = (self.context.all, self.context.plan.team);
        let skip = self.branch(Opcode::Beq, &[stale.into(), ZERO], team, Odds::Even);
        self.emit_at(Place::Own(team), Op::Sweep, None, &[]);
        self.assign(stale, Expr::Copy(ZERO));
        self.end_block(Exit::Next);
        self.land(skip);
        kept.iter().for_each(|&object| self.unchanging[object] = true);
        write(self);
        kept.iter().for_each(|&object| self.unchanging[object] = false);
        // A team of one is every object's home, so it may go on while the others sweep.
        self.emit_at(Place::Own(if team.len() == 1 { all.without(team) } else { all }), Op::Sweep, None, &[]);
        self.assign(stale, Expr::Copy(i64::from(team.len() == 1).into()));
        self.end_block(Exit::Next);
    }

    fn only_read_by_regions(&self, stmt: &Stmt) -> Vec<usize> {
        let (mut read, mut changed, mut escapes) = (Vec::new(), Vec::new(), false);
        scode::walk(std::slice::from_ref(stmt), &mut |inner| match &inner.kind {
            StmtKind::Call { .. } | StmtKind::Return(_) => escapes = true,
            StmtKind::Store(scode::Address { object, .. }, _)
            | StmtKind::Allocate { object, .. }
            | StmtKind::Free { object, .. } => changed.push(object.index()),
            StmtKind::For(nest) if self.flushes(inner) => {
                scode::walk(&nest.body, &mut |each| read.extend(each.kind.accessed_object().map(|id| id.index())))
            }
            _ => {}
        });
        changed.sort_unstable();
        read.retain(|&object| !escapes && !self.unchanging[object] && changed.binary_search(&object).is_err());
        // A message may change tile 0's copy of a mirrored object at any time.
        read.retain(|&object| self.context.mirrors.of(ObjectId(object as u32)).is_none());
        read
    }

    fn flushes(&self, stmt: &Stmt) -> bool {
        self.context.plan.spread.get(&LoopKey::of(stmt)).is_some_and(|spread| spread.migration != Migration::Network)
    }

    /// Sets the flag after tile 0 has touched its copies of mirrored objects.
    pub(super) fn note_lines_of(&mut self, objects: &[ObjectId]) {
        if let Some(stale) =
            self.stale.filter(|_| objects.iter().any(|object| self.context.survey.shared[object.index()]))
        {
            self.assign(stale, Expr::Copy(1.into()));
        }
    }
}
