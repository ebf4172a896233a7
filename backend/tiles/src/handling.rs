//! What the compiler has done with the statements of each origin, for a profile to explain its figures by.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use scode::{ObjectId, Origin, Stmt, StmtKind};

use crate::chain::{Division, Manner};
use crate::flow::mark_reachable;
use crate::mcode::LoopKey;
use crate::plan::{Distribution, Migration, Plan, Spread};
use crate::{Estimate, Obstacle};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Handling {
    pub sharing: Option<Sharing>,
    /// If it is not shared: the loops around it, the outermost first.
    pub serial_loops: Vec<SerialLoop>,
    /// Every tile runs all of it, as they do the serial code of a chain.
    pub is_repeated: bool,
    /// The innermost loop around it.
    pub nest: Option<Origin>,
    /// What the optimiser has done to the loops around it.
    pub choices: Vec<String>,
    /// By the estimate: each array's cycles of misses, and its words that are sent. The largest come first.
    pub misses: Vec<(String, u64)>,
    pub sent: Vec<(String, u64)>,
    pub is_guessed: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sharing {
    /// The loop.
    pub divided: Origin,
    /// What follows "is divided".
    pub how: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SerialLoop {
    pub origin: Origin,
    pub obstacle: Obstacle,
    /// The statement that is in the way, or else the loop.
    pub culprit: Origin,
}

struct Survey<'a> {
    source: &'a scode::Program,
    plan: &'a Plan,
    tiles: usize,
    obstacles: &'a FxHashMap<Origin, Obstacle>,
    found: BTreeMap<Origin, Handling>,
    /// By function: how a nest that calls it is shared.
    shared_calls: Vec<Option<Sharing>>,
}

pub(crate) fn of(
    source: &scode::Program,
    plan: &Plan,
    estimate: &Estimate,
    obstacles: &FxHashMap<Origin, Obstacle>,
) -> BTreeMap<Origin, Handling> {
    let (tiles, shared_calls) = (estimate.report.tiles, vec![None; source.functions.len()]);
    let mut survey = Survey { source, plan, tiles, obstacles, found: BTreeMap::new(), shared_calls };
    let serial = Handling { is_repeated: !plan.chained.is_empty(), ..Handling::default() };
    source.functions.iter().for_each(|function| survey.block(&function.body, &serial));
    let callees = source.callees();
    for (callee, sharing) in survey.shared_calls.clone().into_iter().enumerate().filter(|it| it.1.is_some()) {
        let (mut is_reached, shared) = (vec![false; callees.len()], Handling { sharing, ..Handling::default() });
        mark_reachable(&mut is_reached, vec![callee], &callees);
        let reached = source.functions.iter().zip(is_reached).filter(|it| it.1);
        reached.for_each(|(function, _)| survey.block(&function.body, &shared));
    }
    let named = |all: &[(ObjectId, u64)]| {
        let name = |object: ObjectId| source.objects.get(object.index()).map_or("", |it| &it.name).to_owned();
        all.iter().map(|&(object, amount)| (name(object), amount)).collect()
    };
    for each in &estimate.origins {
        let own = survey.found.entry(each.origin).or_insert_with(|| serial.clone());
        (own.misses, own.sent, own.is_guessed) = (named(&each.misses), named(&each.sent), each.is_guessed);
    }
    survey.found
}

impl Survey<'_> {
    fn block(&mut self, block: &[Stmt], around: &Handling) {
        for stmt in block {
            let inside = matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(_)).then(|| self.inside(stmt, around));
            let own = inside.as_ref().unwrap_or(around);
            // Of the statements of one origin, a shared one speaks, and else the one in most loops.
            let rank = |it: &Handling| (it.sharing.is_some(), it.serial_loops.len(), it.choices.len());
            if self.found.get(&stmt.origin).is_none_or(|known| rank(known) < rank(own)) {
                self.found.insert(stmt.origin, own.clone());
            }
            if let (StmtKind::Call { function, .. }, Some(sharing)) = (&stmt.kind, &own.sharing) {
                self.shared_calls[function.index()] = Some(sharing.clone());
            }
            stmt.blocks().for_each(|inner| scode::with_stack(|| self.block(inner, own)));
        }
    }

    fn inside(&self, nest: &Stmt, around: &Handling) -> Handling {
        let (key, mut own) = (LoopKey::of(nest), Handling { nest: Some(nest.origin), ..around.clone() });
        for choice in self.source.choices.iter().filter(|choice| choice.origin == nest.origin) {
            own.choices.extend((!own.choices.contains(&choice.message)).then(|| choice.message.clone()));
        }
        let spread = self.plan.spread.get(&key).map(|it| (it.divided, self.how_spread(it)));
        let Some((divided, how)) = spread.or(self.plan.chained.get(&key).map(|it| (it.divided, how_chained(it))))
        else {
            let obstacle = self.obstacles.get(&nest.origin).filter(|_| own.sharing.is_none());
            let (found, at) = crate::plan::in_serial_loop(nest);
            let culprit = |obstacle| if obstacle == found { at } else { nest.origin };
            own.serial_loops.extend(obstacle.map(|&obstacle| SerialLoop {
                origin: nest.origin,
                obstacle,
                culprit: culprit(obstacle),
            }));
            return own;
        };
        let mut origin = nest.origin;
        scode::walk(std::slice::from_ref(nest), &mut |it| {
            origin = if LoopKey::of(it) == divided { it.origin } else { origin }
        });
        Handling {
            sharing: Some(Sharing { divided: origin, how }),
            serial_loops: Vec::new(),
            is_repeated: false,
            ..own
        }
    }

    fn how_spread(&self, spread: &Spread) -> String {
        let (distribution, migration) = match spread.migration {
            Migration::Network => (spread.distribution, "over the network"),
            _ => (Distribution::Block, "through memory"),
        };
        let dealt = match distribution {
            Distribution::Block => "in blocks".to_owned(),
            Distribution::Cyclic(count) => format!("in turn, {count} at a time"),
            Distribution::Grid => "with the loop inside it, over the grid".to_owned(),
            Distribution::Whole => {
                return "in no way: every tile runs all of it, to save sending its results".to_owned();
            }
        };
        let fewer = if spread.tiles < self.tiles { format!(" on {} tiles", spread.tiles) } else { String::new() };
        format!("{dealt}{fewer}, and its data moves {migration}")
    }
}

fn how_chained(division: &Division) -> String {
    String::from(match division.manner {
        Manner::ByOwner => "in blocks, each on the tile that holds its data",
        Manner::Even => "in blocks of one length",
        Manner::Striped => "in stripes, which run as a pipeline",
        Manner::Delivered => "in blocks, whose results are sent to the tiles that hold the array",
        Manner::Weighted => "in blocks of equal work",
        Manner::Flat => "in blocks, together with the loop next to it",
    })
}
