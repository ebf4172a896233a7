//! A placement as genes. Any genes describe a correct program, so they can be mixed freely and kept between releases.

use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use raw::{Grid, TileId};
use scode::ObjectId;
use serde::{Deserialize, Serialize};

use crate::Placement;
use crate::chain::Division;
use crate::mcode::LoopKey;
use crate::placement::{self, Policy};
use crate::plan::{Distribution, Migration, Plan, Spread, UNROLLED_SIZES};
use crate::tile_set::TileSet;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Genes {
    /// The width and height of the corner of the grid that runs serial code.
    team: [usize; 2],
    /// The most instructions in a loop that is wholly unrolled.
    unrolled_size: usize,
    /// For each nest that can be spread, outermost first: which of its loops is divided, counted from 1, or else 0.
    nests: Vec<usize>,
    /// Objects with no home of their own are dealt out in turn, or else balanced by their accesses.
    deals_evenly: bool,
    /// Each object's home, as a position in the team.
    homes: Vec<Option<usize>>,
    /// For each nest: how it is spread, if it is. Without one, it is flushed and has a block on every tile.
    #[serde(default)]
    ways: Vec<Way>,
    /// For each object: whether every tile keeps all of it, if it is mirrored.
    #[serde(default)]
    replicated: Vec<bool>,
    /// The team takes long blocks in whole expressions.
    #[serde(default)]
    is_clustered: bool,
    /// Every tile runs the whole program, and only `chained` and the unrolling apply.
    #[serde(default)]
    is_chain: bool,
    /// For each nest that a chain can divide: which way it does, counted from 1, or else 0.
    #[serde(default)]
    chained: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Way {
    migration: Migration,
    distribution: Distribution,
    tiles: usize,
}

impl Way {
    fn plain(migration: Migration, grid: Grid) -> Way {
        Way { migration, distribution: Distribution::Block, tiles: grid.tile_count() }
    }
}

/// What a program leaves open.
pub struct Choices {
    pub grid: Grid,
    /// Each nest that can be spread, with the nests around it and the loops that can be divided.
    pub nests: Vec<Nest>,
    /// The same for a chain.
    pub chained: Vec<Nest<Division>>,
    pub objects: usize,
    /// The way that is forced on every nest.
    pub migration: Option<Migration>,
}

pub struct Nest<Way = LoopKey> {
    pub key: LoopKey,
    pub outer: Vec<LoopKey>,
    pub dividable: Vec<Way>,
}

impl Genes {
    pub fn of(plan: &Plan, deals_evenly: bool, choices: &Choices) -> Genes {
        let last = plan.team.iter().last().unwrap_or_default();
        let divided = |nest: &Nest| {
            nest.dividable
                .iter()
                .position(|&divided| plan.spread.get(&nest.key).is_some_and(|own| own.divided == divided))
        };
        let has_mirrors = plan.spread.values().any(|spread| spread.migration == Migration::Network);
        let unspread = choices.migration.unwrap_or(if has_mirrors { Migration::Network } else { Migration::Written });
        let way = |nest: &Nest| match plan.spread.get(&nest.key) {
            Some(&Spread { migration, distribution, tiles, .. }) => Way { migration, distribution, tiles },
            None => Way::plain(unspread, choices.grid),
        };
        let division =
            |nest: &Nest<Division>| nest.dividable.iter().position(|it| Some(it) == plan.chained.get(&nest.key));
        Genes {
            is_chain: !plan.chained.is_empty(),
            chained: choices.chained.iter().map(|nest| division(nest).map_or(0, |position| position + 1)).collect(),
            team: [choices.grid.column(last) + 1, choices.grid.row(last) + 1],
            unrolled_size: plan.unrolled_size,
            is_clustered: plan.is_clustered,
            nests: choices.nests.iter().map(|nest| divided(nest).map_or(0, |position| position + 1)).collect(),
            deals_evenly,
            homes: vec![None; choices.objects],
            ways: choices.nests.iter().map(way).collect(),
            replicated: (0..choices.objects as u32).map(|object| plan.replicated.contains(&ObjectId(object))).collect(),
        }
    }

    pub fn plan(&self, choices: &Choices) -> Plan {
        let team = TileSet::corner(choices.grid, self.team[0].max(1), self.team[1].max(1));
        let mut plan = Plan {
            team,
            is_clustered: self.is_clustered,
            unrolled_size: self.unrolled_size.min(UNROLLED_SIZES[0]),
            ..Plan::serial()
        };
        for (nest, way) in choices.chained.iter().zip(&self.chained).filter(|_| self.is_chain) {
            let divided = way.checked_sub(1).and_then(|position| nest.dividable.get(position));
            let is_inside_another = nest.outer.iter().any(|outer| plan.chained.contains_key(outer));
            plan.chained.extend(divided.filter(|_| !is_inside_another).map(|&division| (nest.key, division)));
        }
        plan.replicated.extend((0..).zip(&self.replicated).filter(|gene| *gene.1).map(|gene| ObjectId(gene.0)));
        for (position, (nest, way)) in
            choices.nests.iter().zip(&self.nests).enumerate().filter(|_| choices.grid.tile_count() > 1)
        {
            let Way { migration, distribution, tiles } =
                self.ways.get(position).copied().unwrap_or(Way::plain(Migration::Written, choices.grid));
            let spread = |&divided| (nest.key, Spread { divided, migration, distribution, tiles });
            let is_inside_another = nest.outer.iter().any(|outer| plan.spread.contains_key(outer));
            let divided = way.checked_sub(1).and_then(|position| nest.dividable.get(position));
            plan.spread.extend(divided.filter(|_| !is_inside_another).map(spread));
        }
        plan
    }

    pub fn policy(&self) -> Box<dyn Policy> {
        let others = placement::policy(if self.deals_evenly { Placement::Even } else { Placement::Heuristic }, 0);
        Box::new(Inherited { homes: self.homes.clone(), others })
    }

    /// Takes each gene from one parent or the other.
    pub fn crossed(&self, other: &Genes, random: &mut ChaCha8Rng) -> Genes {
        fn either<T: Copy>(a: T, b: T, random: &mut ChaCha8Rng) -> T {
            if random.random() { a } else { b }
        }
        fn mixed<T: Copy>(a: &[T], b: &[T], random: &mut ChaCha8Rng) -> Vec<T> {
            a.iter().zip(b).map(|(&a, &b)| either(a, b, random)).collect()
        }
        Genes {
            team: either(self.team, other.team, random),
            unrolled_size: either(self.unrolled_size, other.unrolled_size, random),
            nests: mixed(&self.nests, &other.nests, random),
            deals_evenly: either(self.deals_evenly, other.deals_evenly, random),
            homes: mixed(&self.homes, &other.homes, random),
            ways: mixed(&self.ways, &other.ways, random),
            is_clustered: either(self.is_clustered, other.is_clustered, random),
            is_chain: either(self.is_chain, other.is_chain, random),
            chained: mixed(&self.chained, &other.chained, random),
            replicated: mixed(&self.replicated, &other.replicated, random),
        }
    }

    /// Changes one gene.
    pub fn mutated(mut self, choices: &Choices, random: &mut ChaCha8Rng) -> Genes {
        let team_size = self.team[0] * self.team[1];
        let spread = Vec::from_iter((0..self.nests.len()).filter(|&nest| self.nests[nest] > 0));
        let way = spread.choose(random).map(|&nest| &mut self.ways[nest]);
        match random.random_range(0..16) {
            7 if self.is_chain => self.is_chain = false,
            0..=5 | 8.. if self.is_chain && !self.chained.is_empty() => {
                let nest = random.random_range(0..self.chained.len());
                self.chained[nest] = random.random_range(0..=choices.chained[nest].dividable.len());
            }
            8..=11 if let Some(way) = way => way.distribution = Distribution::random(random),
            12 | 13 if let Some(way) = way => {
                way.tiles = choices.grid.tile_count() >> random.random_range(0..=choices.grid.tile_count().ilog2())
            }
            14 if let Some(way) = way => {
                way.migration = choices.migration.unwrap_or(Migration::ALL[random.random_range(0..3)])
            }
            15 if !self.replicated.is_empty() => {
                let object = random.random_range(0..self.replicated.len());
                self.replicated[object] ^= true;
            }
            0..=2 if !self.nests.is_empty() => {
                let nest = random.random_range(0..self.nests.len());
                self.nests[nest] = random.random_range(0..=choices.nests[nest].dividable.len());
            }
            3..=5 if team_size > 1 && !self.homes.is_empty() => {
                let object = random.random_range(0..self.homes.len());
                self.homes[object] = Some(random.random_range(0..team_size));
            }
            7 if team_size > 1 && random.random() => self.is_clustered ^= true,
            6 => self.unrolled_size = UNROLLED_SIZES[random.random_range(0..UNROLLED_SIZES.len())],
            _ => self.team = [choices.grid.width(), choices.grid.height()].map(|most| random.random_range(1..=most)),
        }
        // Genes that differ only where it cannot matter would be measured twice.
        if self.team == [1, 1] {
            self.homes.fill(None);
            (self.deals_evenly, self.is_clustered) = (false, false);
        }
        self
    }
}

struct Inherited {
    homes: Vec<Option<usize>>,
    others: Box<dyn Policy>,
}

impl Policy for Inherited {
    fn homes(&mut self, accesses: &[u64], team: TileSet) -> Vec<TileId> {
        let mut homes = self.others.homes(accesses, team);
        for (home, gene) in homes.iter_mut().zip(&self.homes) {
            *home = gene.map_or(*home, |position| team.cycle(position));
        }
        homes
    }
}
