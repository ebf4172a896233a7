//! Walks some statements, and lists their loads and stores with the loops and branches around each.

use std::ops::Range;

use super::{Atom, Form, Polynomial, Tracer};
use crate::budgets::DEEPEST_BOUND;
use crate::model::*;
use crate::optimise::with_stack;
use crate::visit::written_in;

/// What the user of a tracer knows beyond sums and products. A function alone knows nothing more.
pub trait Knowledge {
    /// The function that is traced.
    fn function(&self) -> &Function;

    /// What `stmt` leaves in `var`, where the tracer cannot tell. It is a loop or a branch where paths meet.
    fn value(&mut self, _: &Tracer, _stmt: &Stmt, _var: Var) -> Option<Polynomial> {
        None
    }

    /// Whether to follow a loop at all.
    fn may_run(&self, _: &Tracer, _stmt: &Stmt, _: &For) -> bool {
        true
    }

    /// The number of a loop's iteration, if that is to be other than its counter.
    fn iteration(&mut self, _: &Tracer, _stmt: &Stmt, _: &For) -> Option<Polynomial> {
        None
    }
}

impl Knowledge for &Function {
    fn function(&self) -> &Function {
        self
    }
}

#[derive(Default)]
pub struct Trace<'a> {
    /// In the order of the text, parents first.
    pub scopes: Vec<Scope<'a>>,
    pub accesses: Vec<Access>,
    /// How many were followed.
    pub statements: usize,
}

/// The body of a loop, or an arm of a branch.
pub struct Scope<'a> {
    pub stmt: &'a Stmt,
    pub parent: Option<usize>,
    /// Present for a counted loop.
    pub count: Option<Count>,
    /// Those at any depth in it.
    pub accesses: Range<usize>,
}

pub struct Count {
    pub counter: Atom,
    pub trips: Polynomial,
    /// The same, given that the loop runs.
    pub positive_trips: Polynomial,
    /// That, and other values that it does not exceed.
    pub most_trips: Vec<Polynomial>,
    /// A value that is not 0 if the loop runs.
    pub nonzero: Option<Polynomial>,
}

pub struct Access {
    pub object: ObjectId,
    /// In bytes.
    pub address: Option<Polynomial>,
    /// Present if it has several subscripts.
    pub element: Option<Element>,
    /// The value, if it is a store.
    pub stored: Option<Polynomial>,
    /// The innermost around it.
    pub scope: Option<usize>,
}

/// Two elements with one layout are the same word only if all their positions are equal.
pub struct Element {
    /// The address of the array's first element, and all its sizes but the last.
    pub layout: Vec<Polynomial>,
    pub positions: Vec<Polynomial>,
}

impl<'a> Trace<'a> {
    /// `scope` and those around it, innermost first.
    pub fn around(&self, scope: Option<usize>) -> impl Iterator<Item = &Scope<'a>> {
        std::iter::successors(scope, |&inner| self.scopes[inner].parent).map(|position| &self.scopes[position])
    }

    /// The same for the counted loops alone.
    pub fn counts_around(&self, scope: Option<usize>) -> impl Iterator<Item = &Count> {
        self.around(scope).filter_map(|scope| scope.count.as_ref())
    }
}

impl Tracer {
    pub fn trace<'a>(&mut self, block: &'a [Stmt], knowledge: &mut impl Knowledge) -> Trace<'a> {
        let mut trace = Trace::default();
        self.follow(block, None, knowledge, &mut trace);
        trace
    }

    fn follow<'a>(
        &mut self,
        block: &'a [Stmt],
        scope: Option<usize>,
        knowledge: &mut impl Knowledge,
        trace: &mut Trace<'a>,
    ) {
        trace.statements += block.len();
        for stmt in block {
            trace.accesses.extend(self.access(stmt).map(|access| Access { scope, ..access }));
            match &stmt.kind {
                StmtKind::For(counted) if !knowledge.may_run(self, stmt, counted) => continue,
                StmtKind::For(_) | StmtKind::Loop(_) | StmtKind::If { .. } => {}
                _ => self.step_knowing(stmt, knowledge),
            }
            for inner in stmt.blocks() {
                let (count, position, first) = (self.start(stmt, knowledge), trace.scopes.len(), trace.accesses.len());
                trace.scopes.push(Scope { stmt, parent: scope, count, accesses: first..first });
                with_stack(|| self.follow(inner, Some(position), knowledge, trace));
                trace.scopes[position].accesses.end = trace.accesses.len();
                self.merge(stmt, inner, knowledge);
            }
        }
    }

    /// What a load or a store accesses here.
    pub fn access(&self, stmt: &Stmt) -> Option<Access> {
        let address = stmt.kind.accessed()?;
        let element = address.subscripts.leading().next().map(|_| {
            let sizes = address.subscripts.leading().map(|axis| self.of(axis.size));
            let layout = [self.of(address.base).shifted(address.offset)].into_iter().chain(sizes).collect();
            Element { layout, positions: address.subscripts.positions().map(|at| self.of(at)).collect() }
        });
        let stored = if let StmtKind::Store(_, value) = stmt.kind { Some(self.of(value)) } else { None };
        Some(Access { object: address.object, address: self.of_address(address), element, stored, scope: None })
    }

    /// Starts some iteration of a loop, or an arm of a branch.
    pub fn start(&mut self, stmt: &Stmt, knowledge: &mut impl Knowledge) -> Option<Count> {
        if let StmtKind::For(For { body, .. }) | StmtKind::Loop(body) = &stmt.kind {
            self.merge(stmt, body, knowledge);
        }
        let StmtKind::For(counted) = &stmt.kind else { return None };
        let (counter, iteration) = (self.new_counter(), knowledge.iteration(self, stmt, counted));
        self.start_iteration(counted, &iteration.unwrap_or_else(|| Polynomial::atom(counter)));
        let positive_trips = self.of_positive(counted.trips);
        let (most_trips, nonzero) =
            (self.upper_bounds(&positive_trips, DEEPEST_BOUND), self.nonzero_with(&positive_trips));
        Some(Count { counter, trips: self.of(counted.trips), positive_trips, most_trips, nonzero })
    }

    /// Goes to where paths meet, of which some have run `block` of `stmt`.
    pub fn merge(&mut self, stmt: &Stmt, block: &[Stmt], knowledge: &mut impl Knowledge) {
        let mut written = Vec::from_iter(written_in(block));
        stmt.each_written(&mut |induction| written.push(induction));
        written.sort_unstable();
        for var in written {
            let form = knowledge.value(self, stmt, var).map_or(Form::Opaque, Form::Equal);
            self.set(var, form);
        }
    }
}
