//! The loops that the user wrote, and that take enough of the run to be worth changing.

use base::{Db, SourceFile};
use raw::Report;
use scode::Origin;
use syntax::ast::{self, AstNode};
use syntax::{SyntaxNode, TextRange};
use tiles::{LoopEstimate, Obstacle};

use crate::driver::Schedule;
use crate::driver::front_end::{locate, loop_at};
use crate::ide::profile::Profile;

/// A loop is hot if it takes one part in so many of the cycles.
const PARTS: u64 = 10;

pub struct HotLoop<'a> {
    pub figure: &'a LoopEstimate,
    pub file: SourceFile,
    pub node: SyntaxNode,
    /// Why it is not spread, though one inside it may be, and the statement at fault.
    pub obstacle: Option<(Obstacle, Origin)>,
}

/// How well some code uses the machine. Both are parts of 1.
pub struct Use {
    /// Of the cycles, in misses.
    pub cache: f64,
    /// Of the tiles, at work.
    pub tiles: f64,
}

impl Use {
    pub fn misses(&self) -> bool {
        self.cache >= 0.1
    }

    pub fn is_even(&self) -> bool {
        self.tiles >= 0.6
    }
}

/// The costliest come first, so a loop comes before those inside it.
pub fn of<'a>(db: &dyn Db, profile: &'a Profile) -> Vec<HotLoop<'a>> {
    let hot = |figure: &'a LoopEstimate| {
        (profile.names.is_written(figure.origin) && figure.report.cycles >= profile.cycles() / PARTS).then_some(())?;
        let (file, header) = locate(db, profile.lowered.place(figure.origin.0)?);
        Some(HotLoop {
            figure,
            file,
            node: loop_at(db, file, header)?,
            obstacle: obstacle_of(&profile.schedule, figure.origin),
        })
    };
    let mut all = Vec::from_iter(profile.loops.iter().filter_map(hot));
    all.sort_by_key(|each| (std::cmp::Reverse(each.figure.report.cycles), each.range().start()));
    all
}

pub fn obstacle_of(schedule: &Schedule, origin: Origin) -> Option<(Obstacle, Origin)> {
    let own = schedule.handling.get(&origin)?.serial_loops.iter().rfind(|each| each.origin == origin)?;
    Some((own.obstacle, own.culprit))
}

impl HotLoop<'_> {
    pub fn range(&self) -> TextRange {
        self.node.text_range()
    }

    pub fn as_for(&self) -> Option<ast::ForStmt> {
        ast::ForStmt::cast(self.node.clone())
    }

    pub fn used(&self) -> Use {
        let Report { tiles, cycles, per_tile, .. } = &self.figure.report;
        let (cycles, misses) =
            ((*cycles).max(1) as f64, per_tile.iter().map(|tile| tile.stalls.cache).max().unwrap_or(0));
        let work: u64 = per_tile.iter().map(raw::TileReport::work).sum();
        let at_work = if self.figure.tiles == 1 { 1.0 } else { work as f64 / cycles };
        Use { cache: misses as f64 / cycles, tiles: at_work / *tiles as f64 }
    }

    /// The blanks before it, unless something else stands there on its line, and the file's line break.
    pub fn margin<'db>(&self, db: &'db dyn Db) -> Option<(&'db str, &'static str)> {
        let text = self.file.text(db);
        let before = text[..usize::from(self.range().start())].rsplit(['\n', '\r']).next()?;
        before.trim().is_empty().then_some((before, if text.contains("\r\n") { "\r\n" } else { "\n" }))
    }
}
