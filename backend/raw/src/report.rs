//! Where the cycles went: the shape that a measured run and an estimate share.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub tiles: usize,
    pub cycles: u64,
    /// Arrays that were reallocated to grow.
    pub resizes: u64,
    pub per_tile: Vec<TileReport>,
    /// Those that carried anything, in the order of their ends.
    #[serde(default)]
    pub links: Vec<Link>,
    /// In the order of their origins. Together they hold all of `per_tile` but the idle cycles.
    #[serde(skip)]
    pub spent: Vec<Spent>,
}

/// What each tile spent on the instructions of one origin, and on routines with no origin that those called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    pub origin: u32,
    pub per_tile: Vec<TileReport>,
}

/// The words that went over the static networks from a tile to its neighbour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub words: u64,
}

/// `busy`, the stalls and `idle` add up to the run's cycles.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TileReport {
    pub tile: usize,
    pub busy: u64,
    /// Cycles after the tile halted.
    pub idle: u64,
    pub stalls: Stalls,
}

/// Cycles in which a processor issued nothing, by the kinds of Lee's figure 3.9.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stalls {
    pub cache: u64,
    pub resource: u64,
    pub bypass: u64,
    pub mispredict: u64,
    pub interrupt: u64,
    pub send: u64,
    pub receive: u64,
}

impl TileReport {
    /// Its cycles on the network.
    pub fn waits(&self) -> u64 {
        self.stalls.send + self.stalls.receive
    }

    /// Its other cycles, but the idle ones.
    pub fn work(&self) -> u64 {
        self.busy + self.stalls.total() - self.waits()
    }
}

impl Stalls {
    pub fn by_kind(&self) -> [(&'static str, u64); 7] {
        [
            ("cache", self.cache),
            ("resource", self.resource),
            ("bypass", self.bypass),
            ("mispredict", self.mispredict),
            ("interrupt", self.interrupt),
            ("send", self.send),
            ("receive", self.receive),
        ]
    }

    pub fn total(&self) -> u64 {
        self.by_kind().iter().map(|(_, cycles)| cycles).sum()
    }
}

impl std::ops::AddAssign for Stalls {
    fn add_assign(&mut self, other: Stalls) {
        self.cache += other.cache;
        self.resource += other.resource;
        self.bypass += other.bypass;
        self.mispredict += other.mispredict;
        self.interrupt += other.interrupt;
        self.send += other.send;
        self.receive += other.receive;
    }
}

impl Report {
    /// The cycles in which processors were busy, over all tiles.
    pub fn busy(&self) -> u64 {
        self.per_tile.iter().map(|tile| tile.busy).sum()
    }
}
