//! Follows which tiles hold each word of the distributed objects, and inserts the exchanges that bring
//! words to where they are read.
//!
//! A store leaves its tile as the only holder. A loop starts each turn with the holdings that a trial turn
//! ended with, so data that the loop does not change moves once, before it. A block whose pointer passes
//! through a merge is first *settled*: each tile gets its even part, which is all that is known of it afterwards.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use raw::Grid;
use rustc_hash::FxHashSet;
use scode::{ObjectId, Operand, Stmt, StmtKind, written_in};

use super::accesses::{Access, Position, stored_in};
use super::values::{Block, Source, Value};
use super::windows::{self, Moving};
use super::words::Words;
use super::{Cargo, Exchange, Mirrors, Side, messages, shares};
use crate::budgets::MOST_TRACING_WORK;
use crate::mcode::LoopKey;
use crate::plan::{Migration, Plan};

/// By tile.
type Held = Rc<Vec<Words>>;
/// A block that is not listed is settled.
type State = BTreeMap<Block, Held>;
type Point = (LoopKey, Side);

pub enum Failure {
    /// Who stores what cannot be told before the program runs.
    Untracked(ObjectId),
    TooIntricate,
}

pub struct Holdings<'a> {
    source: &'a scode::Program,
    plan: &'a Plan,
    grid: Grid,
    mirrors: &'a mut Mirrors,
    position: Position<'a>,
    /// `None` where control cannot reach.
    state: Option<State>,
    /// For each loop around here: the state at its head, and the objects whose pointers it changes.
    heads: Vec<(State, BTreeSet<ObjectId>)>,
    /// The objects that the innermost of those loops stores to. Any other can move once, before it.
    changing: FxHashSet<ObjectId>,
    /// In a trial turn nothing is recorded, and a jump asks for nothing.
    trials: usize,
    work: u64,
}

/// What one statement does to one block, by tile.
struct Use {
    needed: Vec<Words>,
    stored: Vec<Words>,
}

impl<'a> Holdings<'a> {
    pub fn follow(
        source: &'a scode::Program,
        plan: &'a Plan,
        grid: Grid,
        position: Position<'a>,
        mirrors: &'a mut Mirrors,
    ) -> Result<(), Failure> {
        let state = Some(State::new());
        let mut holdings = Holdings {
            source,
            plan,
            grid,
            mirrors,
            position,
            state,
            heads: Vec::new(),
            changing: FxHashSet::default(),
            trials: 0,
            work: 0,
        };
        for (id, table) in (0..).zip(&source.tables) {
            holdings.starts_everywhere(Block { object: table.object, source: Source::Table(scode::TableId(id)) });
        }
        holdings.block(&source.function(source.entry).body)
    }

    fn block(&mut self, block: &[Stmt]) -> Result<(), Failure> {
        for stmt in block {
            if self.state.is_none() {
                // It is still selected, so its nests need their cuts.
                self.state = Some(State::new());
                self.statement(stmt)?;
                self.state = None;
            } else {
                self.statement(stmt)?;
            }
            if self.work + self.position.work() > MOST_TRACING_WORK {
                return Err(Failure::TooIntricate);
            }
        }
        Ok(())
    }

    fn statement(&mut self, stmt: &Stmt) -> Result<(), Failure> {
        let key = LoopKey::of(stmt);
        match &stmt.kind {
            StmtKind::Break | StmtKind::Continue => {
                self.end_turn((key, Side::Before))?;
                self.state = None;
            }
            StmtKind::Return(_) => self.state = None,
            StmtKind::If { then, otherwise, .. } if self.must_enter(stmt) => self.branches(stmt, then, otherwise)?,
            StmtKind::For(scode::For { body, .. }) | StmtKind::Loop(body) if self.must_enter(stmt) => {
                self.turns(stmt, body)?
            }
            &StmtKind::Free { pointer, .. } => match self.position.value(pointer).block {
                Some(block @ Block { source: Source::Allocated(_), .. }) => _ = self.blocks().remove(&block),
                // It may be a table, which lives on, or a block that is known under another name.
                Some(block @ Block { source: Source::Merged(_), .. }) => {
                    self.settle((key, Side::Before), |other| other == block || other.may_be(block))?
                }
                _ => {}
            },
            _ => {
                let before = self.position.ranges.tables.clone();
                self.position.ranges.tables.forget_stores(stmt);
                let first_unknown = self.position.ranges.next_number();
                let (mut by_tile, is_divided) = self.accesses(stmt);
                self.send_windows(stmt, &mut by_tile, first_unknown)?;
                self.run(key, &by_tile, is_divided)?;
                let whole = if is_divided {
                    self.position.accesses(stmt, &[])
                } else {
                    by_tile.into_iter().next().unwrap_or_default()
                };
                self.position.ranges.tables.remember(&before, &whole);
                if let StmtKind::Allocate { target, .. } = stmt.kind {
                    self.position
                        .value(target.into())
                        .block
                        .into_iter()
                        .for_each(|block| self.starts_everywhere(block));
                }
            }
        }
        Ok(())
    }

    /// Whether words may have to move inside the statement, and not only before it.
    fn must_enter(&self, stmt: &Stmt) -> bool {
        let (alone, mut has_region) = (std::slice::from_ref(stmt), false);
        scode::walk(alone, &mut |inner| has_region |= self.plan.spread.contains_key(&LoopKey::of(inner)));
        let frees = |kind: &StmtKind| matches!(*kind, StmtKind::Free { object, .. } if self.size(object).is_some());
        !self.plan.spread.contains_key(&LoopKey::of(stmt))
            && (has_region || scode::has_jump(alone) || scode::any(alone, &frees) || !self.reseated(alone).is_empty())
    }

    /// The distributed objects to which `block` assigns a pointer.
    fn reseated(&self, block: &[Stmt]) -> BTreeSet<ObjectId> {
        let mut objects = BTreeSet::from_iter(
            written_in(block).iter().filter_map(|var| self.position.ranges.pointers.get(var).copied()),
        );
        scode::walk(block, &mut |stmt| {
            if let StmtKind::Allocate { object, .. } = stmt.kind {
                objects.insert(object);
            }
        });
        objects.retain(|&object| self.size(object).is_some());
        objects
    }

    fn branches(&mut self, stmt: &Stmt, then: &[Stmt], otherwise: &[Stmt]) -> Result<(), Failure> {
        let reseated = self.reseated(std::slice::from_ref(stmt));
        self.settle((LoopKey::of(stmt), Side::Before), |block| reseated.contains(&block.object))?;
        // The arm that is followed second conforms to the first, so an empty one goes first.
        let arms = if then.is_empty() { [then, otherwise] } else { [otherwise, then] };
        let (entry, mut first) = ((self.state.clone(), self.position.saved()), None);
        for arm in arms {
            self.state = entry.0.clone();
            self.position.restore(entry.1.clone());
            self.block(arm)?;
            if let Some(end) = arm.last().filter(|_| self.state.is_some()).map(|last| (LoopKey::of(last), Side::After))
            {
                self.settle(end, |block| reseated.contains(&block.object))?;
                if let Some(first) = &first {
                    let joined = self.joined(first);
                    self.conform(end, joined)?;
                }
            }
            first = self.state.take().or(first);
        }
        self.state = first;
        self.position.restore(entry.1);
        self.position.leave(stmt);
        Ok(())
    }

    /// What is held both now and in `other`; a word that no tile holds in both goes to where `other` has it.
    fn joined(&mut self, other: &State) -> State {
        let blocks = BTreeSet::from_iter(self.blocks().keys().chain(other.keys()).copied());
        let join = |block: Block| {
            let (mine, theirs) =
                (self.held(block), other.get(&block).cloned().unwrap_or_else(|| self.settled(block.object)));
            let both: Vec<_> = mine.iter().zip(theirs.iter()).map(|(mine, theirs)| mine.within(theirs)).collect();
            let covered = union(&both);
            (
                block,
                Rc::new(
                    both.iter().zip(theirs.iter()).map(|(both, theirs)| both.with(&theirs.without(&covered))).collect(),
                ),
            )
        };
        blocks.into_iter().map(join).collect()
    }

    fn turns(&mut self, stmt: &Stmt, body: &[Stmt]) -> Result<(), Failure> {
        let (key, reseated) = (LoopKey::of(stmt), self.reseated(body));
        self.settle((key, Side::Before), |block| reseated.contains(&block.object))?;
        let entry = (self.blocks().clone(), self.position.saved());
        self.heads.push((entry.0.clone(), reseated.clone()));
        self.trials += 1;
        self.start_turn(stmt, body)?;
        self.trials -= 1;
        let mut head = self.state.take().unwrap_or(entry.0.clone());
        head.retain(|block, _| !reseated.contains(&block.object));
        self.state = Some(entry.0);
        self.position.restore(entry.1);
        self.conform((key, Side::Before), head.clone())?;
        self.heads.pop();
        if self.trials == 0 {
            self.heads.push((head.clone(), reseated));
            self.start_turn(stmt, body)?;
            if let Some(last) = body.last().filter(|_| self.state.is_some()) {
                self.end_turn((LoopKey::of(last), Side::After))?;
            }
            self.heads.pop();
        }
        self.state = Some(head);
        self.position.leave(stmt);
        Ok(())
    }

    fn start_turn(&mut self, stmt: &Stmt, body: &[Stmt]) -> Result<(), Failure> {
        self.position.start_turn(stmt);
        let outer = std::mem::replace(&mut self.changing, stored_in(body));
        self.block(body)?;
        self.changing = outer;
        Ok(())
    }

    fn end_turn(&mut self, at: Point) -> Result<(), Failure> {
        let Some((head, reseated)) = self.heads.last().cloned().filter(|_| self.trials == 0) else { return Ok(()) };
        self.settle(at, |block| reseated.contains(&block.object))?;
        self.conform(at, head)
    }

    /// Each tile's accesses, and whether the tiles do different things. Serial code and a flushed nest use tile 0's copy.
    fn accesses(&mut self, stmt: &Stmt) -> (Vec<Vec<Access>>, bool) {
        let key = LoopKey::of(stmt);
        let Some(spread) = self.plan.spread.get(&key).filter(|spread| spread.migration == Migration::Network) else {
            return (vec![self.position.accesses(stmt, &[])], false);
        };
        let (mirrors, word) = (&*self.mirrors, self.source.precision.word_bytes());
        let is_sent = stored_in(std::slice::from_ref(stmt)).into_iter().any(|object| mirrors.is_replicated(object));
        let bytes = |access: &Access| mirrors.distributed_words(access.object).map(|words| words * word);
        let cuts = shares::cuts(&mut self.position, stmt, spread, self.grid, is_sent, &bytes);
        let by_tile =
            self.grid.tiles().map(|tile| shares::accesses(&mut self.position, stmt, &cuts, tile.index())).collect();
        let is_divided = !cuts.is_empty();
        self.mirrors.cuts.insert(key, cuts);
        (by_tile, is_divided)
    }

    /// Serves the loads that a window suits, and drops them from `by_tile`.
    fn send_windows(&mut self, stmt: &Stmt, by_tile: &mut [Vec<Access>], first_unknown: u32) -> Result<(), Failure> {
        let (word, none) = (self.source.precision.word_bytes(), vec![Words::default(); self.grid.tile_count()]);
        let mut groups: Vec<Moving> = Vec::new();
        for (tile, access) in
            by_tile.iter().enumerate().flat_map(|(tile, own)| own.iter().map(move |each| (tile, each)))
        {
            let Some(size) = self.size(access.object).filter(|_| self.changing.contains(&access.object)) else {
                continue;
            };
            let Some((block, terms, bytes)) = windows::split(access, first_unknown) else { continue };
            let group = match groups.iter().position(|group| (group.block, &group.terms) == (block, &terms)) {
                Some(position) => &mut groups[position],
                None => groups.push_mut(Moving { block, terms, bytes, needed: none.clone() }),
            };
            group.bytes = (group.bytes.0.min(bytes.0), group.bytes.1.max(bytes.1));
            group.needed[tile] = group.needed[tile].with(&access.address.words(size, word).0);
            self.work += group.needed[tile].runs().len() as u64;
        }
        let at = (LoopKey::of(stmt), Side::Before);
        for group in groups {
            self.fetch(at, group.block, &none, true)?;
            let written = written_in(std::slice::from_ref(stmt));
            let known = self.position.values().filter(|(var, _)| !written.contains(var));
            let Some(window) = group.window(known, &self.held(group.block), word) else { continue };
            let is_served = |access: &Access| {
                windows::split(access, first_unknown).is_some_and(|own| (own.0, &own.1) == (group.block, &group.terms))
            };
            by_tile.iter_mut().for_each(|own| own.retain(|access| !is_served(access)));
            if self.trials == 0 {
                self.record(at, group.block, Cargo::Window(window))?;
            }
        }
        Ok(())
    }

    fn record(&mut self, at: Point, block: Block, cargo: Cargo) -> Result<(), Failure> {
        let pointer = self.position.pointer_to(block).ok_or(Failure::Untracked(block.object))?;
        let may_be_null = matches!((block.source, pointer), (Source::Merged(_), Operand::Var(_)));
        self.mirrors.exchanges.entry(at).or_default().push(Exchange {
            object: block.object,
            pointer,
            may_be_null,
            cargo,
        });
        Ok(())
    }

    fn run(&mut self, key: LoopKey, by_tile: &[Vec<Access>], is_divided: bool) -> Result<(), Failure> {
        let uses = self.uses(by_tile)?;
        for (&block, each) in &uses {
            self.fetch((key, Side::Before), block, &each.needed, true)?;
        }
        let stored: Vec<_> = uses
            .iter()
            .map(|(&block, each)| (block, &each.stored, union(&each.stored)))
            .filter(|each| !each.2.is_empty())
            .collect();
        for (block, own, all) in &stored {
            // A word that two tiles may store has no sure holder.
            for (_, other, _) in
                stored.iter().filter(|other| is_divided && (other.0 == *block || other.0.may_be(*block)))
            {
                let mut lower = Words::default();
                for (own, other) in own.iter().zip(other.iter()) {
                    if !own.within(&lower).is_empty() {
                        return Err(Failure::Untracked(block.object));
                    }
                    lower = lower.with(other);
                }
            }
            let held =
                self.held(*block).iter().zip(own.iter()).map(|(held, own)| held.without(all).with(own)).collect();
            self.blocks().insert(*block, Rc::new(held));
        }
        // Two names for what may be one block cannot both be unsettled, and one keeps no copies past the other's stores.
        let is_doubled = |block: Block| stored.iter().any(|other| other.0.may_be(block));
        let blocks = Vec::from_iter(self.blocks().keys().copied().filter(|&block| is_doubled(block)));
        for &block in blocks.iter().filter(|&&block| stored.iter().any(|own| own.0 == block)) {
            self.fetch((key, Side::After), block, &self.settled(block.object), false)?;
        }
        self.blocks().retain(|block, _| !blocks.contains(block));
        Ok(())
    }

    fn uses(&mut self, by_tile: &[Vec<Access>]) -> Result<BTreeMap<Block, Use>, Failure> {
        let (mut uses, none) = (BTreeMap::<Block, Use>::new(), vec![Words::default(); self.grid.tile_count()]);
        for (tile, access) in
            by_tile.iter().enumerate().flat_map(|(tile, own)| own.iter().map(move |each| (tile, each)))
        {
            let Some(size) = self.size(access.object) else { continue };
            let Value { block: Some(block), .. } = access.address else {
                return Err(Failure::Untracked(access.object));
            };
            if block.object != access.object {
                return Err(Failure::Untracked(access.object));
            }
            let (words, is_exact) = access.address.words(size, self.source.precision.word_bytes());
            let each = uses.entry(block).or_insert_with(|| Use { needed: none.clone(), stored: none.clone() });
            if access.stored.is_some() {
                each.stored[tile] = each.stored[tile].with(&words);
            }
            // A tile that may leave a word as it was must have had it.
            if !(access.stored.is_some() && access.is_certain && is_exact) {
                each.needed[tile] = each.needed[tile].with(&words);
            }
            self.work += (words.runs().len() + each.needed[tile].runs().len()) as u64;
        }
        Ok(uses)
    }

    /// Brings each tile the words of `block` that it wants. `minds_aliases` first settles what may be the same block.
    fn fetch(&mut self, at: Point, block: Block, wanted: &[Words], minds_aliases: bool) -> Result<(), Failure> {
        for other in Vec::from_iter(self.blocks().keys().copied().filter(|other| minds_aliases && other.may_be(block)))
        {
            self.fetch(at, other, &self.settled(other.object), false)?;
        }
        let held = self.held(block);
        let now: Vec<_> = held.iter().zip(wanted).map(|(held, wanted)| held.with(wanted)).collect();
        self.work += now.iter().map(|words| words.runs().len() as u64).sum::<u64>();
        if now != *held && self.trials == 0 {
            let messages = messages::messages(self.grid, &held, wanted);
            self.work += messages.iter().map(|message| 20 * message.runs.len() as u64).sum::<u64>();
            self.record(at, block, Cargo::Messages(messages))?;
        }
        self.blocks().insert(block, Rc::new(now));
        Ok(())
    }

    fn settle(&mut self, at: Point, chosen: impl Fn(Block) -> bool) -> Result<(), Failure> {
        for block in Vec::from_iter(self.blocks().keys().copied().filter(|&block| chosen(block))) {
            self.fetch(at, block, &self.settled(block.object), false)?;
        }
        self.blocks().retain(|&block, _| !chosen(block));
        Ok(())
    }

    fn conform(&mut self, at: Point, target: State) -> Result<(), Failure> {
        for block in BTreeSet::from_iter(self.blocks().keys().chain(target.keys()).copied()) {
            let (held, wanted) =
                (self.held(block), target.get(&block).cloned().unwrap_or_else(|| self.settled(block.object)));
            if held != wanted && wanted.iter().zip(held.iter()).any(|(wanted, held)| !wanted.without(held).is_empty()) {
                self.fetch(at, block, &wanted, true)?;
            }
        }
        self.state = Some(target);
        Ok(())
    }

    /// A table is loaded into every copy, and any copy of a new block is as good as another.
    fn starts_everywhere(&mut self, block: Block) {
        if let Some(size) = self.size(block.object) {
            let held = Rc::new(vec![Words::range(0..size); self.grid.tile_count()]);
            self.blocks().insert(block, held);
        }
    }

    fn settled(&self, object: ObjectId) -> Held {
        let (size, tiles) = (self.size(object).unwrap_or(0), self.grid.tile_count() as i64);
        Rc::new((0..tiles).map(|tile| Words::range(tile * size / tiles..(tile + 1) * size / tiles)).collect())
    }

    fn held(&self, block: Block) -> Held {
        self.state.as_ref().and_then(|state| state.get(&block)).cloned().unwrap_or_else(|| self.settled(block.object))
    }

    fn blocks(&mut self) -> &mut State {
        self.state.get_or_insert_default()
    }

    fn size(&self, object: ObjectId) -> Option<i64> {
        self.mirrors.distributed_words(object)
    }
}

fn union(all: &[Words]) -> Words {
    all.iter().fold(Words::default(), |union, words| union.with(words))
}
