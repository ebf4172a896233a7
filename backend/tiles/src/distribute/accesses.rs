//! Follows the entry function with SCODE's tracer, and lists the words that each statement may access.

use rustc_hash::{FxHashMap, FxHashSet};
use scode::trace::{Scope, Tracer};
use scode::{ObjectId, Operand, Program, Stmt, StmtKind, Var};

use super::ranges::{Ranges, Span};
use super::tables::Tables;
use super::values::{Block, Source, Value};
use crate::mcode::LoopKey;

pub struct Access {
    pub object: ObjectId,
    pub address: Value,
    pub stored: Option<Value>,
    /// The statement accesses every word that the address may name, whenever it runs.
    pub is_certain: bool,
}

/// What is known at one point of the entry function.
pub struct Position<'a> {
    tracer: Tracer,
    pub ranges: Ranges<'a>,
    statements: usize,
}

/// A position to come back to.
#[derive(Clone)]
pub struct Saved<'a>(Tracer, Tables<'a>);

impl<'a> Position<'a> {
    pub fn new(program: &'a Program, pointers: &'a FxHashMap<Var, ObjectId>) -> Position<'a> {
        Position { tracer: Tracer::new(program.precision), ranges: Ranges::new(program, pointers), statements: 0 }
    }

    pub fn saved(&self) -> Saved<'a> {
        Saved(self.tracer.clone(), self.ranges.tables.clone())
    }

    pub fn restore(&mut self, Saved(tracer, tables): Saved<'a>) {
        (self.tracer, self.ranges.tables) = (tracer, tables);
    }

    /// The statements followed and the unknowns made so far.
    pub fn work(&self) -> u64 {
        self.statements as u64 + u64::from(self.ranges.next_number())
    }

    /// Passes `stmt`, and gives its accesses when each loop in `spans` runs only those iterations.
    pub fn accesses(&mut self, stmt: &Stmt, spans: &[(LoopKey, Span)]) -> Vec<Access> {
        self.ranges.spans = spans.to_vec();
        let trace = self.tracer.trace(std::slice::from_ref(stmt), &mut self.ranges);
        self.statements += trace.statements;
        // For each scope that surely runs with every value of the counters around it: those counters.
        let mut swept: Vec<Option<Vec<u32>>> = Vec::new();
        for scope in &trace.scopes {
            let outer = scope.parent.map_or(Some(Vec::new()), |parent| swept[parent].clone());
            swept.push(outer.and_then(|outer| Some([outer, vec![self.swept_counter(scope)?]].concat())));
        }
        self.ranges.spans.clear();
        let resolved = |access: &scode::trace::Access| {
            let address = access.address.as_ref().map_or(Value::default(), |address| self.ranges.resolved(address));
            let counters = access.scope.map_or(Some(&[][..]), |scope| swept[scope].as_deref());
            let is_certain = counters.is_some_and(|all| address.terms().all(|(term, _)| all.contains(&term.number)));
            let stored = access.stored.as_ref().map(|value| self.ranges.resolved(value));
            Access { object: access.object, address, stored, is_certain }
        };
        trace.accesses.iter().map(resolved).collect()
    }

    /// The unknown that counts a loop's iterations, if it surely takes every value that it may.
    fn swept_counter(&self, scope: &Scope) -> Option<u32> {
        let (key, count) = (LoopKey::of(scope.stmt), scope.count.as_ref()?);
        let is_known = self.ranges.span(key).is_some() || self.ranges.resolved(&count.trips).as_literal().is_some();
        let leaves = |kind: &StmtKind| matches!(kind, StmtKind::Break | StmtKind::Continue | StmtKind::Return(_));
        (is_known && !scode::any(std::slice::from_ref(scope.stmt), &leaves)).then(|| self.ranges.counters[&key])
    }

    /// Starts some iteration of a loop.
    pub fn start_turn(&mut self, stmt: &Stmt) {
        self.tracer.start(stmt, &mut self.ranges);
        self.ranges.tables.forget_stores(stmt);
    }

    /// Goes past a loop or a branch, forgetting all that it may change.
    pub fn leave(&mut self, stmt: &Stmt) {
        self.tracer.merge(stmt, std::slice::from_ref(stmt), &mut self.ranges);
        self.ranges.tables.forget_stores(stmt);
    }

    pub fn value(&self, operand: Operand) -> Value {
        self.ranges.resolved(&self.tracer.of(operand))
    }

    pub fn values(&self) -> impl Iterator<Item = (Var, Value)> {
        self.tracer.variables().map(|var| (var, self.value(var.into())))
    }

    /// An operand that holds the address of `block` here.
    pub fn pointer_to(&self, block: Block) -> Option<Operand> {
        if let Source::Table(table) = block.source {
            return Some(Operand::Table(table));
        }
        let start = Value { block: Some(block), offset: Some(0.into()) };
        self.ranges.pointers.keys().filter(|&&var| self.value(var.into()) == start).min().map(|&var| var.into())
    }
}

/// The objects that `block` stores to.
pub fn stored_in(block: &[Stmt]) -> FxHashSet<ObjectId> {
    let mut stored = FxHashSet::default();
    scode::walk(block, &mut |stmt| {
        if let StmtKind::Store(address, _) = stmt.kind {
            stored.insert(address.object);
        }
    });
    stored
}
