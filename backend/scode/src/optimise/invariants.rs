//! Moves out of each loop what is the same in every iteration, and checks what moves steadily at its two ends: an index
//! against its size, and a sum or a product against the word.
//!
//! What may fault or read memory is moved only from the part of the body that every iteration runs before any output,
//! and only under a test that the loop runs at all.

use super::usage::{Effects, Usage, is_harmless};
use super::with_stack;
use super::writer::Writer;
use crate::budgets::FEWEST_TRIPS_CHECKED_AT_ENDS;
use crate::model::*;
use crate::trace::{Polynomial, Tracer};
use crate::visit::{any, jumps, written_in};

pub(super) fn hoist(program: &mut Program) {
    for function in &mut program.functions {
        let (usage, mut body) = (Usage::of(function), std::mem::take(&mut function.body));
        Hoister { function, usage, precision: program.precision, texts: &mut program.texts }.block(&mut body);
        function.body = body;
    }
}

struct Hoister<'f> {
    function: &'f mut Function,
    usage: Usage,
    precision: Precision,
    texts: &'f mut Vec<String>,
}

impl Hoister<'_> {
    fn block(&mut self, block: &mut Block) {
        for mut stmt in std::mem::take(block) {
            stmt.blocks_mut().for_each(|inner| with_stack(|| self.block(inner)));
            let mut effects = match stmt.kind {
                StmtKind::For(_) | StmtKind::Loop(_) => Effects::of_stmt(&stmt),
                _ => {
                    block.push(stmt);
                    continue;
                }
            };
            let mut guarded = Block::new();
            for body in stmt.blocks_mut() {
                self.harmless(body, &mut effects, true, block);
                self.certain(body, &mut effects, &mut guarded);
            }
            self.checks_at_ends(&mut stmt, &effects, &mut guarded);
            match stmt.kind {
                StmtKind::For(For { trips: trips @ Operand::Var(_), .. }) if !guarded.is_empty() => {
                    let (condition, origin) = (Condition::new(Compare::Less, 0, trips), stmt.origin);
                    guarded.push(stmt);
                    block.push(Stmt { kind: StmtKind::If { condition, then: guarded, otherwise: Vec::new() }, origin });
                }
                _ => block.extend(guarded.into_iter().chain([stmt])),
            }
        }
    }

    fn is_invariant(&self, stmt: &Stmt, effects: &Effects) -> bool {
        let mut is_invariant = match stmt.kind {
            StmtKind::Assign(_, Expr::Load(address)) if effects.changes(address.object) => false,
            StmtKind::Assign(target, _) => self.usage.is_written_once(target),
            StmtKind::Check { .. } => true,
            _ => false,
        };
        stmt.each_read(&mut |var| is_invariant &= !effects.variables.contains(&var));
        is_invariant
    }

    /// Costly maths stays inside a branch, which may never be taken.
    fn harmless(&self, body: &mut Block, effects: &mut Effects, is_top: bool, out: &mut Block) {
        body.retain_mut(|stmt| match stmt.kind {
            StmtKind::Assign(target, expr)
                if self.is_invariant(stmt, effects)
                    && is_harmless(&expr, |operand| self.function.type_of(operand))
                    && (is_top || !matches!(expr, Expr::Math(..) | Expr::Test(_) | Expr::Select(..))) =>
            {
                effects.variables.remove(&target);
                out.push(stmt.clone());
                false
            }
            StmtKind::If { .. } if !any(std::slice::from_ref(stmt), &|kind| matches!(kind, StmtKind::Call { .. })) => {
                stmt.blocks_mut().for_each(|arm| with_stack(|| self.harmless(arm, effects, false, out)));
                true
            }
            _ => true,
        });
    }

    fn certain(&self, body: &mut Block, effects: &mut Effects, out: &mut Block) {
        let mut is_certain = true;
        body.retain(|stmt| {
            is_certain &=
                !may_stop(std::slice::from_ref(stmt)) && !jumps(std::slice::from_ref(stmt), &StmtKind::Continue);
            let is_moved = is_certain && self.is_invariant(stmt, effects);
            if is_moved {
                stmt.each_written(&mut |var| _ = effects.variables.remove(&var));
                out.push(stmt.clone());
            }
            !is_moved
        });
    }

    fn checks_at_ends(&mut self, stmt: &mut Stmt, effects: &Effects, out: &mut Block) {
        let mut tracer = Tracer::new(self.precision);
        let counter = tracer.enter(stmt, &effects.variables);
        let StmtKind::For(For { trips, body, .. }) = &mut stmt.kind else { return };
        if may_stop(body) || jumps(body, &StmtKind::Continue) {
            return;
        }
        let is_fixed = |form: &Polynomial| form.atoms().all(|it| it != counter && !it.is_among(&effects.variables));
        let is_long = trips.as_int().is_none_or(|trips| trips >= FEWEST_TRIPS_CHECKED_AT_ENDS);
        body.retain_mut(|inner| {
            let steady =
                |operand| Some(tracer.of(operand).factor(counter)).filter(|it| is_fixed(&it.0) && is_fixed(&it.1));
            let mut ends =
                Ends { writer: Writer { function: self.function, out, origin: inner.origin }, trips: *trips };
            let mut is_kept = true;
            match &mut inner.kind {
                &mut StmtKind::Check { holds: Condition { compare: Compare::Below, left, right }, message }
                    if let Some(index) = steady(left)
                        && right.as_var().is_none_or(|size| !effects.variables.contains(&size)) =>
                {
                    for index in ends.of(&index) {
                        ends.push(StmtKind::Check { holds: Condition::new(Compare::Below, index, right), message });
                    }
                    is_kept = false;
                }
                StmtKind::Assign(_, Expr::Binary(operator, left, right))
                    if operator.is_checked()
                        && is_long
                        && let (Some(left), Some(right)) = (steady(*left), steady(*right))
                        && (*operator != Binary::CheckedMul || [&left.0, &right.0].contains(&&0.into())) =>
                {
                    let message = TextId(loops::numbered(self.texts, runtime::OVERFLOW_MESSAGE.to_owned()) as u32);
                    for (left, right) in ends.of(&left).into_iter().zip(ends.of(&right)) {
                        let result = ends.writer.binary(*operator, left, right);
                        for holds in Condition::inside_word(result, self.precision) {
                            ends.push(StmtKind::Check { holds, message });
                        }
                    }
                    *operator = operator.unchecked();
                }
                _ => {}
            }
            tracer.step(inner, self.function);
            inner.blocks().for_each(|block| tracer.forget(&written_in(block)));
            is_kept
        });
    }
}

/// Writes what stands before a loop that runs.
struct Ends<'a> {
    writer: Writer<'a>,
    trips: Operand,
}

impl Ends<'_> {
    /// The first and the last value of what moves by `step` from `start`.
    fn of(&mut self, (step, start): &(Polynomial, Polynomial)) -> [Operand; 2] {
        let [step, first] = [step, start].map(|form| self.writer.polynomial(form, &|_| 0.into()));
        let steps = self.writer.binary(Binary::Sub, self.trips, 1.into());
        let distance = self.writer.binary(Binary::CheckedMul, steps, step);
        [first, self.writer.binary(Binary::Add, first, distance)]
    }

    fn push(&mut self, kind: StmtKind) {
        self.writer.out.push(Stmt { kind, origin: self.writer.origin });
    }
}

/// Whether the block may print, or leave the loop around it.
fn may_stop(block: &[Stmt]) -> bool {
    let is_seen =
        |kind: &StmtKind| matches!(kind, StmtKind::Service { .. } | StmtKind::Call { .. } | StmtKind::Return(_));
    any(block, &is_seen) || jumps(block, &StmtKind::Break)
}
