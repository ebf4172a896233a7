//! The code outside the divided nests. Every tile runs it, so a store keeps each valid copy valid, and only a load may
//! need words from elsewhere. The first tile alone acts on the host.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use scode::{
    Expr, For, Function, FunctionId, Induction, ObjectId, Operand, Service, Stmt, StmtKind, TableId, Type, Var, walk,
};

use super::code::{equal, less, nonzero};
use super::holdings::{Field, HEADER_WORDS, OwnCopy, Routine, Share};
use super::pointers::Root;
use super::{Chainer, Division, scalars};
use crate::mcode::{Link, LoopKey};

/// The places in a way of the cache at which blocks start, and how many of them lie between one object's and the next's.
const COLOURS: i64 = 13;
const COLOUR_STEP: i64 = 5;
/// A block that fills less than this part of a way is left where it falls.
const LEAST_COLOURED: i64 = 8;

pub struct Plan<'a> {
    pub nests: &'a FxHashMap<LoopKey, Division>,
    /// By function: whether it, or one that it calls, has a divided nest.
    pub divides: Vec<bool>,
}

impl Plan<'_> {
    /// Whether what is fetched before `stmt` stays valid in it. A branch may not be taken, so it fetches for itself.
    fn is_serial_throughout(&self, stmt: &Stmt) -> bool {
        let mut is_serial = !matches!(stmt.kind, StmtKind::If { .. });
        walk(std::slice::from_ref(stmt), &mut |inner| {
            let calls_division =
                matches!(inner.kind, StmtKind::Call { function, .. } if self.divides[function.index()]);
            is_serial &= !calls_division && !self.nests.contains_key(&LoopKey::of(inner));
        });
        is_serial
    }
}

impl Chainer<'_> {
    pub(super) fn function(mut self, plan: &Plan) -> Function {
        let function = &self.source.functions[self.number];
        // A footprint is computed before the guards of its accesses, and the tiles must agree on it.
        let mut unwritten = Vec::from_iter(scalars::inputs(&function.body));
        unwritten.retain(|var| !function.parameters.contains(var));
        unwritten.sort_unstable();
        for var in unwritten {
            let zero = if function.type_of(var.into()) == Type::Int { 0.into() } else { Operand::Float(0.0) };
            self.serial(&[Stmt { kind: StmtKind::Assign(var, Expr::Copy(zero)), origin: self.code.origin }], plan);
        }
        let is_entry = self.number == self.source.entry.index();
        for (id, table) in (0..).zip(&self.source.tables).filter(|_| is_entry) {
            if self.distributed[table.object.index()] {
                self.open_block(Operand::Table(TableId(id)), (table.words as i64).into(), 0.into());
            }
        }
        self.serial(&function.body, plan);
        self.code.builder.finish()
    }

    fn serial(&mut self, block: &[Stmt], plan: &Plan) {
        for stmt in block {
            if let Some(&division) = plan.nests.get(&LoopKey::of(stmt)) {
                self.region(stmt, division).expect("a plan holds only what can be divided");
                continue;
            }
            self.code.origin = stmt.origin;
            if plan.is_serial_throughout(stmt) {
                self.fetch_for(stmt);
            }
            self.follow_starts(stmt);
            let mut inner = |block: &[Stmt]| {
                self.code.open();
                scode::with_stack(|| self.serial(block, plan));
                self.code.origin = stmt.origin;
                self.code.close()
            };
            match &stmt.kind {
                StmtKind::If { condition, then, otherwise } => {
                    let (then, otherwise) = (inner(then), inner(otherwise));
                    self.code.push(StmtKind::If { condition: *condition, then, otherwise });
                }
                StmtKind::For(counted) => {
                    let body = inner(&counted.body);
                    self.code.push(StmtKind::For(For { body, ..counted.without_body() }));
                }
                StmtKind::Loop(body) => {
                    let body = inner(body);
                    self.code.push(StmtKind::Loop(body));
                }
                _ => self.simple(stmt),
            }
        }
    }

    fn simple(&mut self, stmt @ Stmt { kind, .. }: &Stmt) {
        match *kind {
            StmtKind::Allocate { target, object, words } if self.distributed[object.index()] => {
                let start = self.allocate(object, words);
                self.code.assign(target, start);
            }
            StmtKind::Free { object, pointer } if self.distributed[object.index()] => {
                let copy = OwnCopy { base: pointer, header: self.header };
                self.code.when(nonzero(pointer), |code| {
                    let pointer = copy.get(code, Field::Allocation);
                    code.push(StmtKind::Free { object, pointer });
                });
            }
            StmtKind::Service { service, result, .. } if service != Service::StopCount => {
                let rank = self.code.rank();
                result.into_iter().for_each(|result| self.code.link(Link::Rank, &[], Some(result)));
                self.code.when(equal(rank, 0), |code| code.push(kind.clone()));
                result.into_iter().for_each(|result| self.code.link(Link::Announce, &[result.into()], Some(result)));
            }
            StmtKind::Call { function, ref arguments, ref results } => {
                let function = FunctionId(function.0 + self.source.functions.len() as u32);
                self.code.push(StmtKind::Call { function, arguments: arguments.clone(), results: results.clone() });
            }
            _ => self.probe(stmt).unwrap_or_else(|| self.code.push(kind.clone())),
        }
        if let StmtKind::Allocate { .. } | StmtKind::Call { .. } = kind {
            stmt.each_written(&mut |var| {
                if let Some(start) = self.start_variable(var) {
                    self.code.assign(start, var);
                }
            });
        }
    }

    /// The tiles allocate in turn, so left to chance, the blocks of one nest would start in one set of some tile's cache.
    fn allocate(&mut self, object: ObjectId, words: Operand) -> Operand {
        let (cache, code) = (self.code.hardware.cache, &mut self.code);
        let (word, line, way) = (code.word(), i64::from(cache.line_bytes), i64::from(cache.bytes / cache.ways));
        let colour = object.index() as i64 * COLOUR_STEP % COLOURS * way / COLOURS / line * line;
        let slack = code.select(less(words, way / LEAST_COLOURED / word), 0, way - word);
        let (spare, own) = (code.quotient(slack, word), code.add(words, HEADER_WORDS));
        let all = code.add(own, spare);
        let block = code.allocate(object, all);
        let earliest = code.add(block, HEADER_WORDS * word);
        let distance = code.sub(colour, earliest);
        let lead = code.and(distance, slack);
        let start = code.add(earliest, lead);
        self.open_block(start, words, block.into());
        start
    }

    fn open_block(&mut self, start: Operand, words: Operand, allocation: Operand) {
        let word = self.code.word();
        let size = self.code.mul(words, word);
        self.code.link(Link::Enter(None), &[], None);
        self.code.call(Routine::Open, &[start, size, allocation]);
        self.code.link(Link::Leave, &[], None);
    }

    /// The code with which every tile runs all of a nest that was to be divided.
    pub(super) fn on_every_tile(&mut self, nest: &Stmt) -> Option<Vec<Stmt>> {
        self.code.open();
        let uses = self.uses(nest, None, &|inner, _| !matches!(inner.kind, StmtKind::Store(..)))?;
        uses.iter().for_each(|each| each.call(&mut self.code, Routine::Fetch, Share::ONCE));
        self.code.function.body.push(nest.clone());
        Some(self.code.close())
    }

    /// Brings every tile what `stmt` may load from the blocks that are known before it.
    fn fetch_for(&mut self, stmt: &Stmt) {
        let calls = scode::any(std::slice::from_ref(stmt), &|kind| matches!(kind, StmtKind::Call { .. }));
        let fetched = RefCell::new(std::mem::take(&mut self.fetched));
        // Every copy of a block that is made here is valid, unless it is a callee's result.
        let uses = self.uses(stmt, None, &|inner, root| {
            let is_settled = matches!(root, Some(Root::Before(_))) || root == Some(Root::Made) && !calls;
            let is_new = is_settled && fetched.borrow_mut().insert(LoopKey::of(inner));
            is_new && root != Some(Root::Made) && !matches!(inner.kind, StmtKind::Store(..))
        });
        let uses = uses.expect("the loads of known blocks have a footprint");
        self.fetched = fetched.into_inner();
        if !uses.is_empty() {
            self.code.link(Link::Enter(None), &[], None);
            uses.iter().for_each(|each| self.fetch_or_probe(stmt, each));
            self.code.link(Link::Leave, &[], None);
        }
    }

    /// The start of the block that `pointer` points into.
    pub(super) fn start_of(&mut self, mut pointer: Operand) -> Operand {
        while let Some(&parent) = pointer.as_var().and_then(|var| self.parents.get(&var)) {
            pointer = parent;
        }
        match self.pointers.pointer(self.number, pointer).and_then(|it| it.table) {
            Some(table) => Operand::Table(table),
            None => pointer.as_var().and_then(|var| self.start_variable(var)).map_or(pointer, Operand::Var),
        }
    }

    fn start_variable(&mut self, var: Var) -> Option<Var> {
        let pointer = self.pointers.pointer(self.number, var.into())?;
        (pointer.is_inside && pointer.table.is_none() && self.distributed[pointer.object.index()])
            .then(|| *self.starts.entry(var).or_insert_with(|| self.code.variable(Type::Int)))
    }

    /// Sets the starts of the pointers that `stmt` computes. Selection drops those that nothing reads.
    fn follow_starts(&mut self, stmt: &Stmt) {
        let mut follow = |var: Var, expr: Option<Expr>| {
            let Some(start) = self.start_variable(var) else { return };
            let value = match expr {
                Some(Expr::Select(condition, yes, no)) => {
                    Expr::Select(condition, self.start_of(yes), self.start_of(no))
                }
                _ => {
                    let sources = self.pointers.sources(self.number, stmt, var).unwrap_or_default();
                    Expr::Copy(sources.first().map_or(0.into(), |&source| self.start_of(source)))
                }
            };
            self.code.push(StmtKind::Assign(start, value));
        };
        match &stmt.kind {
            StmtKind::Assign(var, expr) => follow(*var, Some(*expr)),
            StmtKind::For(counted) => counted.inductions.iter().for_each(|&Induction { var, .. }| follow(var, None)),
            _ => {}
        }
    }
}
