//! A nest's parts in; a `loops::Nest` out. A scalar is an array with no subscripts.

use loops::{Access, Affine, Effect, Nest, Node, Unknown, numbered};
use rustc_hash::FxHashSet;

use super::Outside;
use super::parts::{Parts, is_plain_loop, reads};
use crate::budgets::DEEPEST_NEST;
use crate::model::*;
use crate::optimise::dependence::{Symbol, Translator};
use crate::optimise::usage::named_objects;
use crate::trace::{Atom, Polynomial, Tracer};
use crate::visit::{any, walk, written_in};

pub(super) struct Model {
    pub nest: Nest,
    pub statements: Vec<Statement>,
    pub symbols: Vec<Symbol>,
    /// Some object is private to an iteration, but may yet be given one table for them all.
    pub has_private_objects: bool,
}

pub(super) struct Statement {
    /// The value of each induction around it.
    pub inductions: Vec<(Var, Affine)>,
    /// The assignments to derived variables that come before it.
    pub derivations: Block,
    pub code: Block,
}

#[derive(Clone, Copy, PartialEq)]
enum Array {
    /// Output, and whatever a call touches.
    World,
    Object(ObjectId),
    Scalar(Var),
}

/// What holds at a point of the nest.
#[derive(Clone, Default)]
struct Scope {
    inductions: Vec<(Var, Affine)>,
    derivations: Block,
    guards: Vec<Affine>,
    depth: usize,
}

struct Builder<'a> {
    parts: &'a Parts,
    function: &'a Function,
    outside: &'a Outside,
    steps: &'a [&'a str],
    tracer: Tracer,
    translator: Translator,
    /// The nest holds a call, which may touch anything.
    has_calls: bool,
    /// Derived variables that a statement assigns after all, being in a loop that is not affine.
    pinned: FxHashSet<Var>,
    arrays: Vec<Array>,
    model: Model,
}

impl Model {
    pub fn of(parts: &Parts, function: &Function, outside: &Outside, steps: &[&str]) -> Option<Model> {
        let model =
            Model { nest: Nest::default(), statements: Vec::new(), symbols: Vec::new(), has_private_objects: false };
        let mut builder = Builder {
            parts,
            function,
            outside,
            steps,
            tracer: Tracer::new(outside.precision),
            translator: Translator::new(&parts.root),
            has_calls: any(std::slice::from_ref(&parts.root), &|kind| matches!(kind, StmtKind::Call { .. })),
            pinned: FxHashSet::default(),
            arrays: Vec::new(),
            model,
        };
        parts.prelude.iter().for_each(|stmt| builder.tracer.step(stmt, function));
        builder.model.nest.tree = vec![builder.repeated(&parts.root, &Scope::default())?];
        builder.relate_symbols();
        Some(Model { symbols: builder.translator.symbols, ..builder.model })
    }
}

impl Builder<'_> {
    /// `None`, with nothing changed, unless the loop's bounds are affine.
    fn repeated(&mut self, stmt: &Stmt, around: &Scope) -> Option<Node> {
        let StmtKind::For(For { trips, inductions, body, notes, .. }) = &stmt.kind else { return None };
        let (var, start, step) = match inductions[..] {
            [Induction { var, start, step: Operand::Int(step @ (..=-1 | 1..)) }] => (Some(var), start, step),
            // A step may name a loop whose variable nothing reads.
            [] if !notes.label.is_empty() => (None, 1.into(), 1),
            _ => return None,
        };
        let (start, trips) = (self.affine(start)?, self.trips(*trips)?);
        let (written, number) = (written_in(std::slice::from_ref(stmt)), self.translator.counters.len());
        let name = if notes.label.is_empty() { format!("loop_{number}_") } else { notes.label.clone() };
        let (mut header, value) =
            loops::Loop::counted(&name, number, &start, step, &start.plus(&trips.shifted(-1), step));
        let count = if step.abs() == 1 { value.minus(&start).scaled(step) } else { header.position.into() };
        self.translator.counters.insert(self.tracer.enter(stmt, &written), count);
        let mut scope = Scope { depth: around.depth + 1, ..around.clone() };
        scope.inductions.extend(var.map(|var| (var, value)));
        header.body = self.body(body, is_plain_loop(stmt), scope);
        header.private = self.private_to(body);
        self.tracer.forget(&written);
        Some(Node::Loop(header))
    }

    fn body(&mut self, body: &Block, is_plain: bool, mut scope: Scope) -> Vec<Node> {
        let is_distributed = self.steps.iter().any(|step| step.starts_with("distribute"));
        let (mut nodes, mut is_open) = (Vec::new(), false);
        for stmt in body {
            if matches!(stmt.kind, StmtKind::Assign(target, _) if is_plain && self.parts.derived.contains(&target)) {
                self.tracer.step(stmt, self.function);
                scope.derivations.push(stmt.clone());
                continue;
            }
            let may_descend = is_plain && is_plain_loop(stmt) && scope.depth < DEEPEST_NEST;
            if let Some(inner) = may_descend.then(|| self.repeated(stmt, &scope)).flatten() {
                nodes.push(inner);
                is_open = false;
                continue;
            }
            if !is_open {
                nodes.push(Node::Statement(self.model.statements.len()));
                let inductions = scope.inductions.clone();
                self.model.statements.push(Statement { inductions, derivations: Block::new(), code: Block::new() });
                self.model.nest.statements.push(Vec::new());
            }
            if let Some(statement) = self.model.statements.last_mut() {
                statement.code.push(stmt.clone());
                statement.derivations.clone_from(&scope.derivations);
            }
            self.pinned.extend(written_in(std::slice::from_ref(stmt)));
            self.accesses(stmt, &mut scope.guards);
            is_open = !(is_distributed && is_plain && matches!(stmt.kind, StmtKind::Store(..)));
        }
        nodes
    }

    /// Adds the accesses of `stmt` to the last statement, and to `guards` what holds once it has run.
    fn accesses(&mut self, stmt: &Stmt, guards: &mut Vec<Affine>) {
        let mut found: Vec<(Array, Effect, Vec<Option<Affine>>)> = Vec::new();
        let is_scalar = |var: &Var| {
            self.translator.varying.contains(var) && (self.pinned.contains(var) || !self.parts.derived.contains(var))
        };
        let (mut read, mut effect) = (reads(stmt), Effect::Write);
        // Without a directive that asks for it, sums keep their order.
        if let (StmtKind::Assign(target, _), Some(operator), false) =
            (&stmt.kind, stmt.folding(), self.steps.is_empty())
        {
            read.iter().position(|var| var == target).map(|position| read.remove(position));
            effect = Effect::Fold(char::from(operator.unchecked() as u8));
        }
        found.extend(read.into_iter().filter(is_scalar).map(|var| (Array::Scalar(var), Effect::Read, Vec::new())));
        stmt.each_written(&mut |var| found.push((Array::Scalar(var), effect, Vec::new())));
        if let Some(access) = self.tracer.access(stmt) {
            let effect = if access.stored.is_some() { Effect::Write } else { Effect::Read };
            found.push((Array::Object(access.object), effect, self.translator.subscripts(&access)));
        } else {
            found.extend(
                named_objects(stmt).into_iter().map(|object| (Array::Object(object), Effect::Write, Vec::new())),
            );
        }
        if self.has_calls || matches!(stmt.kind, StmtKind::Service { .. }) {
            found.push((Array::World, Effect::Write, Vec::new()));
        }
        for (array, effect, subscripts) in found {
            let (array, guards) =
                (numbered(&mut self.arrays, array), if subscripts.is_empty() { Vec::new() } else { guards.clone() });
            let access = Access { array, effect, subscripts, guards, is_certain: true };
            self.model.nest.statements.last_mut().into_iter().for_each(|accesses| accesses.push(access.clone()));
        }
        self.enter(stmt, guards);
    }

    fn enter(&mut self, stmt: &Stmt, guards: &mut Vec<Affine>) {
        let written = written_in(std::slice::from_ref(stmt));
        let mut arms = [guards.clone(), guards.clone()];
        match &stmt.kind {
            StmtKind::Check { holds, .. } => guards.extend(self.implied(holds, true)),
            StmtKind::If { condition, .. } => {
                arms.iter_mut().zip([true, false]).for_each(|(arm, holds)| arm.extend(self.implied(condition, holds)));
            }
            StmtKind::For(counted) => {
                let (trips, count) = (self.trips(counted.trips), Unknown::Local(self.translator.counters.len()));
                self.translator.counters.insert(self.tracer.enter(stmt, &written), count.into());
                arms[0].extend(
                    [count.into()].into_iter().chain(trips.map(|trips| trips.shifted(-1).minus(&count.into()))),
                );
            }
            StmtKind::Loop(_) => self.tracer.forget(&written),
            _ => self.tracer.step(stmt, self.function),
        }
        for (block, guards) in stmt.blocks().zip(&mut arms) {
            block.iter().for_each(|inner| crate::optimise::with_stack(|| self.accesses(inner, guards)));
            self.tracer.forget(&written);
        }
    }

    fn implied(&mut self, condition: &Condition, holds: bool) -> Vec<Affine> {
        let is_integer = self.function.type_of(condition.left) == Type::Int;
        let [left, right] = [condition.left, condition.right].map(|it| self.affine(it).filter(|_| is_integer));
        let (Some(left), Some(right)) = (left, right) else { return Vec::new() };
        let gap = right.minus(&left);
        match (condition.compare, holds) {
            (Compare::Below, true) if right.as_constant().is_some_and(|size| size >= 0) => vec![left, gap.shifted(-1)],
            (Compare::Less, true) => vec![gap.shifted(-1)],
            (Compare::LessEqual, true) => vec![gap],
            (Compare::Less, false) => vec![gap.scaled(-1)],
            (Compare::LessEqual, false) => vec![gap.scaled(-1).shifted(-1)],
            (Compare::Equal, true) | (Compare::NotEqual, false) => vec![gap.scaled(-1), gap],
            _ => Vec::new(),
        }
    }

    fn affine(&mut self, operand: Operand) -> Option<Affine> {
        self.translator.affine(&self.tracer.of(operand))
    }

    fn trips(&mut self, trips: Operand) -> Option<Affine> {
        self.translator.affine(&self.tracer.of_positive(trips))
    }

    /// What the code around says of the symbols, given that the root runs at all.
    fn relate_symbols(&mut self) {
        let StmtKind::For(root) = &self.parts.root.kind else { return };
        let (Outside { tracer, loops, .. }, symbols) = (self.outside, self.translator.symbols.clone());
        let mut outer = |form: &Polynomial| form.mapped(|product| Some(self.translator.symbol(Symbol::Outer(product))));
        let facts = &mut self.model.nest.facts;
        for (number, symbol) in symbols.iter().enumerate() {
            let Symbol::Fixed(product) = symbol else { continue };
            let Some(Atom::Var(var)) = product.as_atom() else { continue };
            let form = if root.trips == var.into() { tracer.of_positive(root.trips) } else { tracer.of(var.into()) };
            let gap = outer(&form).map(|value| value.minus(&Unknown::Symbol(number).into()));
            facts.extend(gap.into_iter().flat_map(|gap| [gap.scaled(-1), gap]));
        }
        for (counter, trips) in loops.iter().filter(|_| !symbols.is_empty()) {
            let count = Polynomial::atom(*counter);
            facts.extend(outer(&count));
            // A variable in a bound may have changed since its loop began.
            if trips.atoms().all(|atom| matches!(atom, Atom::Counter(_))) {
                facts.extend(outer(&trips.minus(&count).shifted(-1)));
            }
        }
    }

    /// The scalars that occur only in `body`, and the objects that only it allocates, uses and frees.
    fn private_to(&mut self, body: &Block) -> Vec<usize> {
        let scalars = self.outside.usage.private_to(body);
        let uses = |block: &Block, object: ObjectId| {
            let mut count = 0;
            walk(block, &mut |stmt| count += usize::from(named_objects(stmt).contains(&object)));
            count
        };
        let is_private = |&number: &usize| match self.arrays[number] {
            Array::Scalar(var) => scalars.contains(&var),
            Array::Object(it) => {
                any(
                    body,
                    &|kind| matches!(kind, StmtKind::Allocate { object, target, .. } if *object == it && scalars.contains(target)),
                ) && any(body, &|kind| matches!(kind, StmtKind::Free { object, .. } if *object == it))
                    && !any(body, &|kind| matches!(kind, StmtKind::Transfer { from, to } if [*from, *to].contains(&it)))
                    && uses(body, it) == uses(&self.outside.whole, it)
            }
            Array::World => false,
        };
        let private: Vec<usize> = (0..self.arrays.len()).filter(is_private).collect();
        self.model.has_private_objects |= private.iter().any(|&number| matches!(self.arrays[number], Array::Object(_)));
        private
    }
}
