//! What a tile can do with its neighbours when every tile runs the whole program; see `chain`.

use raw::{Grid, TileId};

use super::LoopKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Neighbour {
    Previous,
    Next,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Link {
    /// Gives the tile's place in the chain.
    Rank,
    /// Sends its operand.
    Give(Neighbour),
    /// Sends the result of the next instruction.
    Open(Neighbour),
    /// With no target, this, `Gather` and `Announce` leave their word for the next instruction that receives.
    Take(Neighbour),
    /// These three move a positive count of words, from an address on.
    Send(Neighbour),
    Receive(Neighbour),
    /// Receives words that also go on to this neighbour.
    Relay(Neighbour),
    /// The same, but only the switch sees them.
    Pass(Neighbour),
    /// One level of a tree towards tile 0. A parent gets its child's first operand, and any other tile its own second.
    Gather(u8),
    /// Gives tile 0's operand on every tile.
    Announce,
    Barrier,
    /// Gives its operand, a test that the estimator takes to hold if it depends on data.
    Likely,
    /// These two emit nothing. They tell the estimator where the tiles start to differ, for which nest of the source, and
    /// where they are alike again.
    Enter(Option<LoopKey>),
    Leave,
}

impl Neighbour {
    pub fn opposite(self) -> Neighbour {
        if self == Neighbour::Next { Neighbour::Previous } else { Neighbour::Next }
    }

    pub fn of(self, tile: TileId, grid: Grid) -> Option<TileId> {
        let rank = rank_of(tile, grid).checked_add_signed(if self == Neighbour::Next { 1 } else { -1 })?;
        (rank < grid.tile_count()).then(|| tile_of(rank, grid))
    }
}

/// The chain winds through the rows, so that each tile is one hop from the next.
pub fn rank_of(tile: TileId, grid: Grid) -> usize {
    let (row, column) = (grid.row(tile), grid.column(tile));
    row * grid.width() + if row % 2 == 0 { column } else { grid.width() - 1 - column }
}

pub fn tile_of(rank: usize, grid: Grid) -> TileId {
    TileId(rank_of(TileId(rank as u8), grid) as u8)
}

/// The children and their parents at one level of [`Link::Gather`].
pub fn gathering(level: u8, grid: Grid) -> impl Iterator<Item = (TileId, TileId)> {
    let distance = 1 << level;
    (distance..grid.tile_count())
        .step_by(2 * distance)
        .map(move |child| (TileId(child as u8), TileId((child - distance) as u8)))
}
