//! Data that stays on its tiles: a program and a plan in; where each array lies and what must be sent, out.
//!
//! An object that a nest uses by [`Migration::Network`] is *mirrored*: each tile has its own copy of every block, a
//! fixed distance after the previous tile's, and touches only the parts that it works on. No line is shared, so
//! nothing is flushed. Tile 0's copy lies at the block's own address, where serial code and flushed nests use it.
//!
//! A mirrored object is *distributed* if the compiler can tell which tiles hold each word (see `holdings`). Otherwise it
//! is *replicated*: every copy is kept whole, by sending each store to all tiles.

mod accesses;
mod holdings;
mod messages;
mod ranges;
mod shares;
mod tables;
mod values;
mod windows;
mod words;

use accesses::Position;
pub use accesses::stored_in;
use holdings::{Failure, Holdings};
use raw::Hardware;
use rustc_hash::{FxHashMap, FxHashSet};
use scode::{Builder, Expr, ObjectId, Operand, Program, Stmt, StmtKind, Var, walk};
pub use shares::{Cut, Cuts};
pub use windows::Window;

use crate::budgets::MOST_INITIAL_VALUES;
use crate::mcode::{LoopKey, Message};
use crate::plan::{Distribution, Migration, Plan};
use crate::select::{self, Survey};

/// The copies of all mirrored objects may fill this part of memory.
const MEMORY_SHARE: u64 = 8;

#[derive(Default)]
pub struct Mirrors {
    /// By object.
    pub copies: Vec<Option<Copies>>,
    pub cuts: FxHashMap<LoopKey, Cuts>,
    /// By the statement that they come before or after.
    pub exchanges: FxHashMap<(LoopKey, Side), Vec<Exchange>>,
    /// In a chain: the functions whose calls stand for links.
    pub links: FxHashMap<scode::FunctionId, crate::mcode::Link>,
}

#[derive(Clone, Copy, Debug)]
pub struct Copies {
    /// Of the object's largest block.
    pub words: i64,
    /// Bytes from one tile's copy to the next.
    pub stride: i64,
    pub is_replicated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Before,
    After,
}

pub struct Exchange {
    pub object: ObjectId,
    pub pointer: Operand,
    pub may_be_null: bool,
    pub cargo: Cargo,
}

pub enum Cargo {
    Messages(Vec<Message>),
    Window(Window),
}

impl Mirrors {
    pub fn of(&self, object: ObjectId) -> Option<Copies> {
        *self.copies.get(object.index())?
    }

    pub fn is_replicated(&self, object: ObjectId) -> bool {
        self.of(object).is_some_and(|copies| copies.is_replicated)
    }

    fn distributed_words(&self, object: ObjectId) -> Option<i64> {
        self.of(object).filter(|copies| !copies.is_replicated).map(|copies| copies.words)
    }
}

/// The nearest plan to `wanted` that can be carried out, with its mirrors.
pub fn distribute(source: &Program, hardware: &Hardware, wanted: &Plan) -> (Plan, Mirrors) {
    let (mut plan, mut mirrors) = (wanted.clone(), Mirrors::default());
    if plan.spread.values().all(|spread| spread.migration != Migration::Network) {
        return (plan, mirrors);
    }
    let (survey, entry) = (Survey::new(source, wanted), source.function(source.entry));
    let (possible, pointers) = (mirrorable(source, hardware, &survey), pointers(source));
    let mut nests = Vec::new();
    walk(&entry.body, &mut |stmt| nests.extend(plan.spread.contains_key(&LoopKey::of(stmt)).then_some(stmt)));
    let networked: FxHashSet<_> =
        nests.iter().filter(|nest| can_mirror(nest, &possible, &survey)).map(|nest| LoopKey::of(nest)).collect();
    flush_unless(&mut plan, &networked);
    mirrors.copies = vec![None; source.objects.len()];
    for nest in nests.iter().filter(|nest| plan.spread[&LoopKey::of(nest)].migration == Migration::Network) {
        for object in objects_in(nest) {
            let is_replicated = plan.replicated.contains(&object);
            mirrors.copies[object.index()] = possible[object.index()].map(|copies| Copies { is_replicated, ..copies });
        }
    }
    let mut scratch = Builder::new("", source.precision);
    scratch.function.variables = entry.variables.clone();
    loop {
        // Only a nest that runs on the mirrors can keep a replicated object whole.
        for nest in nests
            .iter()
            .filter(|nest| stored_in(std::slice::from_ref(nest)).iter().any(|&each| mirrors.is_replicated(each)))
        {
            let key = LoopKey::of(nest);
            match plan.spread.get_mut(&key) {
                Some(spread) if spread.migration != Migration::Network => _ = plan.spread.remove(&key),
                Some(spread) if select::sent_stores(&mut scratch, nest, spread.divided, &mirrors).is_none() => {
                    spread.distribution = Distribution::Whole
                }
                _ => {}
            }
        }
        (mirrors.cuts, mirrors.exchanges) = Default::default();
        match Holdings::follow(source, &plan, hardware.grid, Position::new(source, &pointers), &mut mirrors) {
            Ok(()) => return (plan, mirrors),
            Err(Failure::Untracked(object)) => {
                mirrors.copies[object.index()].iter_mut().for_each(|copies| copies.is_replicated = true)
            }
            Err(Failure::TooIntricate) => {
                let mut plan = wanted.clone();
                flush_unless(&mut plan, &FxHashSet::default());
                return (plan, Mirrors::default());
            }
        }
    }
}

fn flush_unless(plan: &mut Plan, networked: &FxHashSet<LoopKey>) {
    for (_, spread) in plan.spread.iter_mut().filter(|(key, _)| !networked.contains(key)) {
        if spread.migration == Migration::Network {
            spread.migration = Migration::Written;
        }
    }
}

/// Whether a nest of the entry can run on mirrors. `possible` is what [`mirrorable`] gives.
pub fn can_mirror(nest: &Stmt, possible: &[Option<Copies>], survey: &Survey) -> bool {
    objects_in(nest).into_iter().all(|object| possible[object.index()].is_some() || survey.constant[object.index()])
}

pub fn objects_in(nest: &Stmt) -> Vec<ObjectId> {
    let mut objects = Vec::new();
    walk(std::slice::from_ref(nest), &mut |stmt| objects.extend(stmt.kind.accessed_object()));
    objects
}

/// By object: its copies, if it changes, only the entry uses it, and its blocks have literal sizes.
pub fn mirrorable(source: &Program, hardware: &Hardware, survey: &Survey) -> Vec<Option<Copies>> {
    let mut sizes: Vec<_> = survey.constant.iter().map(|&is_constant| (!is_constant).then_some(1)).collect();
    let mut blocks = vec![1; sizes.len()];
    let mut note = |object: ObjectId, words: Option<i64>| {
        sizes[object.index()] = sizes[object.index()].zip(words).map(|(size, words): (i64, i64)| size.max(words));
        blocks[object.index()] += u64::from(words != Some(0));
    };
    for table in &source.tables {
        note(table.object, i64::try_from(table.words).ok().filter(|_| table.values.len() <= MOST_INITIAL_VALUES));
    }
    for (number, function) in source.functions.iter().enumerate().filter(|&(number, _)| survey.reached[number]) {
        let is_entry = number == source.entry.index() && !survey.is_entry_called;
        walk(&function.body, &mut |stmt| match stmt.kind {
            StmtKind::Allocate { object, words, .. } => {
                note(object, words.as_int().filter(|&words| is_entry && words >= 0))
            }
            StmtKind::Free { object, .. } => note(object, is_entry.then_some(0)),
            _ => stmt.kind.accessed_object().into_iter().for_each(|object| note(object, is_entry.then_some(0))),
        });
    }
    let mut room = hardware.memory_bytes() / MEMORY_SHARE / hardware.grid.tile_count().next_power_of_two() as u64;
    let copies = |(words, blocks): (Option<i64>, u64)| {
        let words = words.filter(|&words| words < 1 << 28)?;
        // One of the heap's own sizes, so that a freed block is used again only with the same stride.
        let stride = hardware.block_bytes(words as u64);
        room = room.checked_sub(stride * blocks)?;
        Some(Copies { words, stride: stride as i64, is_replicated: false })
    };
    sizes.into_iter().zip(blocks).map(copies).collect()
}

/// The entry's variables that only ever point to the start of a block of one object, or nowhere.
fn pointers(source: &Program) -> FxHashMap<Var, ObjectId> {
    let mut writes = Vec::new();
    walk(&source.function(source.entry).body, &mut |stmt| stmt.each_written(&mut |var| writes.push((var, &stmt.kind))));
    let (mut objects, mut others) = (FxHashMap::<Var, ObjectId>::default(), FxHashSet::default());
    let mut known = None;
    while known.replace((objects.len(), others.len())) != Some((objects.len(), others.len())) {
        for &(var, kind) in &writes {
            let object = match *kind {
                StmtKind::Allocate { object, .. } => Some(object),
                StmtKind::Assign(_, Expr::Copy(Operand::Table(table))) => Some(source.tables[table.index()].object),
                StmtKind::Assign(_, Expr::Copy(Operand::Int(0))) => continue,
                StmtKind::Assign(_, Expr::Copy(Operand::Var(other))) if !others.contains(&other) => {
                    let Some(&object) = objects.get(&other) else { continue };
                    Some(object)
                }
                _ => None,
            };
            if object.is_none_or(|object| *objects.entry(var).or_insert(object) != object) {
                others.insert(var);
            }
        }
    }
    objects.retain(|var, _| !others.contains(var));
    objects
}
