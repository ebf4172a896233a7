//! A schedule in; its loops out, as SCODE.

use loops::{Affine, Bound, Mode, Node, Schedule, Unknown};
use rustc_hash::{FxHashMap, FxHashSet};

use super::model::Model;
use super::parts::Parts;
use crate::budgets::{LARGEST_MULTIPLE, LARGEST_UNROLLED};
use crate::model::*;
use crate::optimise::dependence::Symbol;
use crate::optimise::usage::{Usage, rename, size};
use crate::optimise::writer::Writer;
use crate::trace::Atom;
use crate::visit::{any, jumps, walk, walk_mut, written_in};

/// A tile has no vector unit, so a vector loop is unrolled by this, and its scheduler overlaps the lanes.
const LANES: i64 = 4;

/// `None` if a bound does not fit a word.
pub(super) fn nest(
    parts: &Parts,
    model: &Model,
    schedule: &Schedule<'_>,
    steps: &[&str],
    function: &mut Function,
    usage: &Usage,
) -> Option<Block> {
    let StmtKind::For(root) = &parts.root.kind else { return None };
    let (origin, mut then) = (parts.root.origin, parts.prelude.clone());
    let mut emitter = Emitter { model, schedule, steps, function, usage, origin, positions: FxHashMap::default() };
    emitter.nodes(schedule.tree(), &mut then)?;
    let mut last_values = Block::from_iter(parts.last_values.clone());
    emitter.rename(&mut last_values, &parts.derived);
    then.extend(last_values);
    let condition = Condition::new(Compare::Less, 0, root.trips);
    Some(vec![Stmt { kind: StmtKind::If { condition, then, otherwise: Block::new() }, origin }])
}

/// The nest under tests that each of its loops runs at all, so that its checks and loads can leave the inner loops.
pub(super) fn product(
    parts: &Parts,
    model: &Model,
    schedule: &Schedule<'_>,
    function: &mut Function,
    usage: &Usage,
) -> Option<Block> {
    let (origin, mut nest) = (parts.root.origin, nest(parts, model, schedule, &[], function, usage)?);
    let mut emitter = Emitter { model, schedule, steps: &[], function, usage, origin, positions: FxHashMap::default() };
    let mut original = parts.prelude.clone();
    original.push(parts.root.clone());
    let (mut out, mut least) = (parts.prelude.clone(), None);
    let (has_checks, own) = (any(&original, &|kind| matches!(kind, StmtKind::Check { .. })), written_in(&out));
    let when = |condition, then| vec![Stmt { kind: StmtKind::If { condition, then, otherwise: Block::new() }, origin }];
    for repeated in schedule.loops() {
        let holds_all = repeated.body.iter().flat_map(Node::statements).count() == model.statements.len();
        let Some([_, trips]) = (holds_all || has_checks).then(|| emitter.range(repeated, &mut out)).flatten() else {
            continue;
        };
        nest = when(Condition::new(Compare::Less, 0, trips), nest);
        if !holds_all {
            least = Some(least.map_or(trips, |least| emitter.binary(Binary::Min, least, trips, &mut out)));
        }
    }
    // The prelude runs once, before the tests.
    walk_mut(&mut nest, &mut |stmt| {
        stmt.blocks_mut()
            .for_each(|block| block.retain(|it| !matches!(it.kind, StmtKind::Assign(var, _) if own.contains(&var))))
    });
    out.extend(nest);
    if let Some(least) = least {
        let mut root = original.split_off(parts.prelude.len());
        let private = &usage.private_to(&original.iter().chain(&root).cloned().collect::<Block>()) - &own;
        emitter.rename(&mut root, &private);
        out.extend(when(Condition::new(Compare::LessEqual, least, 0), root));
    }
    Some(out)
}

struct Emitter<'a> {
    model: &'a Model,
    schedule: &'a Schedule<'a>,
    steps: &'a [&'a str],
    function: &'a mut Function,
    usage: &'a Usage,
    origin: Origin,
    positions: FxHashMap<Unknown, Operand>,
}

impl Emitter<'_> {
    fn nodes(&mut self, nodes: &[Node], out: &mut Block) -> Option<()> {
        nodes.iter().try_for_each(|node| match node {
            Node::Loop(repeated) => self.repeated(repeated, out),
            Node::Statement(number) => self.statement(*number, out),
        })
    }

    fn statement(&mut self, number: usize, out: &mut Block) -> Option<()> {
        let (statement, mut code) = (&self.model.statements[number], Block::new());
        for (var, value) in &statement.inductions {
            let value = self.affine(&self.schedule.translated(number, value), &mut code)?;
            code.push(Stmt { kind: StmtKind::Assign(*var, Expr::Copy(value)), origin: self.origin });
        }
        let mut own: FxHashSet<Var> = statement.inductions.iter().map(|(var, _)| *var).collect();
        let mut needed = FxHashSet::default();
        walk(&statement.code, &mut |stmt| stmt.each_read(&mut |var| _ = needed.insert(var)));
        let first = code.len();
        for derivation in statement.derivations.iter().rev() {
            if matches!(derivation.kind, StmtKind::Assign(target, _) if needed.contains(&target)) {
                derivation.each_read(&mut |var| _ = needed.insert(var));
                derivation.each_written(&mut |var| _ = own.insert(var));
                code.insert(first, derivation.clone());
            }
        }
        // Each waits for its first use, as a check before that may be what makes it safe.
        let mut pending = code.split_off(first);
        for stmt in &statement.code {
            let mut read = FxHashSet::default();
            walk(std::slice::from_ref(stmt), &mut |inner| inner.each_read(&mut |var| _ = read.insert(var)));
            let last_due =
                pending.iter().rposition(|it| matches!(it.kind, StmtKind::Assign(var, _) if read.contains(&var)));
            code.extend(pending.drain(..last_due.map_or(0, |position| position + 1)).chain([stmt.clone()]));
        }
        self.rename(&mut code, &own);
        out.extend(code);
        Some(())
    }

    /// The first position, and the trips.
    fn range(&mut self, repeated: &loops::Loop, out: &mut Block) -> Option<[Operand; 2]> {
        let first = self.extreme(&repeated.lower_bounds(), Binary::Max, out)?;
        let last = self.extreme(&repeated.upper_bounds(), Binary::Min, out)?;
        let span = self.binary(Binary::Sub, last, first, out);
        let trips = self.binary(Binary::Add, span, 1.into(), out);
        Some([first, self.binary(Binary::Max, trips, 0.into(), out)])
    }

    fn repeated(&mut self, repeated: &loops::Loop, out: &mut Block) -> Option<()> {
        let [first, trips] = self.range(repeated, out)?;
        let statements = repeated.body.iter().flat_map(Node::statements);
        let code: Block = statements.flat_map(|number| self.model.statements[number].code.clone()).collect();
        let copies = match repeated.mode {
            _ if jumps(&code, &StmtKind::Continue) => 1,
            Mode::Unrolled(copies) => copies,
            Mode::Vector => LANES,
            Mode::Serial | Mode::Parallel => 1,
        };
        let mut done = 0.into();
        if copies > 1 && size(&code) * copies as usize <= LARGEST_UNROLLED {
            let groups = self.binary(Binary::Div, trips, copies.into(), out);
            let private = self.usage.private_to(&code);
            self.counted(repeated, [first, groups], copies, &private, out)?;
            done = self.binary(Binary::Mul, groups, copies.into(), out);
        }
        let rest = [self.binary(Binary::Add, first, done, out), self.binary(Binary::Sub, trips, done, out)];
        self.counted(repeated, rest, 1, &FxHashSet::default(), out)
    }

    /// A loop with so many copies of the body, each with its own of the `private` variables.
    fn counted(
        &mut self,
        repeated: &loops::Loop,
        [start, trips]: [Operand; 2],
        copies: i64,
        private: &FxHashSet<Var>,
        out: &mut Block,
    ) -> Option<()> {
        let (var, mut body) = (self.function.add_variable(Type::Int, ""), Block::new());
        for copy in 0..copies {
            let (position, mut code) = (self.binary(Binary::Add, var.into(), copy.into(), &mut body), Block::new());
            self.positions.insert(repeated.position, position);
            self.nodes(&repeated.body, &mut code)?;
            self.rename(&mut code, private);
            body.extend(code);
        }
        let is_outermost =
            self.schedule.tree().iter().any(|node| matches!(node, Node::Loop(it) if std::ptr::eq(it, repeated)));
        let is_parallel = repeated.mode == Mode::Parallel || is_outermost && self.schedule.is_parallel(&repeated.name);
        let is_independent = is_parallel && !self.model.has_private_objects;
        let (placing, name) = super::placing(self.steps, |name| repeated.is_named(name)).unzip();
        let label = name.unwrap_or_default().to_owned();
        let notes = Notes {
            label,
            placing,
            is_directed: !self.steps.is_empty(),
            is_independent,
            is_scheduled: true,
            ..Notes::default()
        };
        let inductions = vec![Induction { var, start, step: copies.into() }];
        out.push(Stmt {
            kind: StmtKind::For(For { trips, inductions, body, parallel: None, notes }),
            origin: self.origin,
        });
        Some(())
    }

    /// The greatest of lower bounds, each rounded up, or the least of upper bounds, each rounded down.
    fn extreme(&mut self, bounds: &[Bound], choice: Binary, out: &mut Block) -> Option<Operand> {
        let mut chosen = None;
        for &Bound { ref dividend, divisor } in bounds {
            (divisor <= LARGEST_MULTIPLE).then_some(())?;
            let dividend = dividend.shifted(if choice == Binary::Max { divisor - 1 } else { 0 });
            let mut value = self.affine(&dividend, out)?;
            if divisor > 1 {
                // Division rounds towards zero, so a negative dividend is first moved down.
                let moved = self.binary(Binary::Sub, value, (divisor - 1).into(), out);
                let (target, is_negative) =
                    (self.function.add_variable(Type::Int, ""), Condition::new(Compare::Less, value, 0));
                out.push(Stmt {
                    kind: StmtKind::Assign(target, Expr::Select(is_negative, moved, value)),
                    origin: self.origin,
                });
                value = self.binary(Binary::Div, target.into(), divisor.into(), out);
            }
            chosen = Some(chosen.map_or(value, |other| self.binary(choice, other, value, out)));
        }
        chosen
    }

    fn affine(&mut self, affine: &Affine, out: &mut Block) -> Option<Operand> {
        let fitting =
            |number: i64| (number.abs() <= LARGEST_MULTIPLE && !affine.has_overflowed).then_some(Operand::Int(number));
        let mut sum = fitting(affine.constant)?;
        for (unknown, multiple) in affine.terms() {
            let factors: Vec<Operand> = match unknown {
                Unknown::Symbol(number) => {
                    let Symbol::Fixed(product) = self.model.symbols[number] else { return None };
                    product.atoms().map(Atom::as_operand).collect::<Option<_>>()?
                }
                _ => vec![*self.positions.get(&unknown)?],
            };
            let term = factors
                .into_iter()
                .fold(fitting(multiple)?, |term, factor| self.binary(Binary::Mul, factor, term, out));
            sum = self.binary(Binary::Add, term, sum, out);
        }
        Some(sum)
    }

    fn binary(&mut self, operator: Binary, left: Operand, right: Operand, out: &mut Block) -> Operand {
        Writer { function: self.function, out, origin: self.origin }.binary(operator, left, right)
    }

    fn rename(&mut self, block: &mut Block, variables: &FxHashSet<Var>) {
        let (mut names, function) = (FxHashMap::default(), &mut *self.function);
        rename(block, &mut |var| match variables.contains(&var) {
            true => *names.entry(var).or_insert_with(|| function.add_variable(function.type_of(var.into()), "")),
            false => var,
        });
    }
}
