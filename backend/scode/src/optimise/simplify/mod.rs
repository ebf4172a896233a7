//! One pass forwards that numbers values: it folds constants, propagates copies, reuses common subexpressions and
//! loads, and drops the checks and branches that the bounds on integers decide.

mod expressions;
mod values;

use expressions::Decided;
use loops::Interval;
use rustc_hash::FxHashMap;
use values::{Id, Key, Sum, Values, short};

use super::usage::{Effects, leaves};
use super::{Context, with_stack};
use crate::budgets::{MOST_STORES_FOLLOWED, MOST_WORDS_ROUNDED_UP};
use crate::model::*;
use crate::visit::{has_jump, walk};

pub(super) fn simplify(function: &mut Function, context: Context) {
    let body = std::mem::take(&mut function.body);
    let mut values = Values::new(function.variables.len() + context.objects + 1, context.precision);
    function.parameters.iter().for_each(|&parameter| values.assign(parameter, values.slot(parameter.index())));
    let mut simplified = Block::new();
    Simplifier { function, context, values, recent_stores: FxHashMap::default() }.block(body, &mut simplified);
    function.body = simplified;
}

struct Simplifier<'f> {
    function: &'f Function,
    context: Context,
    values: Values,
    /// For each state of an object, loads whose values are known.
    recent_stores: FxHashMap<Id, Vec<(Key, Id)>>,
}

impl Simplifier<'_> {
    fn block(&mut self, block: Block, out: &mut Block) {
        for stmt in block {
            with_stack(|| self.statement(stmt, out));
            if leaves(out) {
                break;
            }
        }
    }

    fn statement(&mut self, mut stmt: Stmt, out: &mut Block) {
        if matches!(stmt.kind, StmtKind::For(_) | StmtKind::Loop(_)) {
            return self.repeated(stmt, out);
        }
        stmt.each_operand_mut(&mut |operand| *operand = self.best(*operand));
        match &mut stmt.kind {
            StmtKind::Assign(target, expr) => {
                let id = self.expression(expr, *target);
                if self.values.slot(target.index()) == id {
                    return;
                }
                self.values.assign(*target, id);
            }
            StmtKind::Store(address, value) => {
                self.store(address, *value);
            }
            StmtKind::Check { holds, .. } => match self.decide(*holds, false) {
                Decided::Always(true) => return,
                Decided::Always(false) => {}
                Decided::When(condition, _) => {
                    *holds = condition;
                    self.assume(condition, true);
                }
            },
            StmtKind::If { condition, then, otherwise } => match self.decide(*condition, true) {
                Decided::Always(holds) => return self.block(std::mem::take(if holds { then } else { otherwise }), out),
                Decided::When(simpler, is_negated) => {
                    *condition = simpler;
                    if is_negated {
                        std::mem::swap(then, otherwise);
                    }
                    self.branch(simpler, then, otherwise);
                }
            },
            StmtKind::Free { pointer: Operand::Int(0) | Operand::Table(_), .. } => return,
            StmtKind::Allocate { words, target, .. } => {
                let id = self.values.of_operand(*words);
                self.fits_memory(id);
                if let most @ 0..=MOST_WORDS_ROUNDED_UP = self.values.interval(id).high {
                    *words = Operand::Int(most as i64);
                }
                let pointer = self.values.fresh(self.values.word);
                self.values.assign(*target, pointer);
            }
            _ => self.forget_all(&Effects::of_stmt(&stmt), &FxHashMap::default()),
        }
        out.push(stmt);
    }

    /// A block has no more bytes than a word can count. That bounds the sizes, and so the products of subscripts.
    fn fits_memory(&mut self, words: Id) {
        let most = (self.values.word.high + 1) * 2 / i128::from(self.context.precision.word_bytes());
        self.values.narrow(words, Interval { low: i128::MIN, high: most });
        if let Key::Binary(Binary::Mul, rows, columns) = *self.values.key(words) {
            for (size, other) in [(rows, columns), (columns, rows)] {
                match self.values.interval(other).low {
                    _ if size == other => self.values.narrow(size, Interval { low: i128::MIN, high: most.isqrt() }),
                    least @ 1.. => self.values.narrow(size, Interval { low: i128::MIN, high: most / least }),
                    _ => {}
                }
            }
        }
    }

    fn best(&mut self, operand: Operand) -> Operand {
        let id = self.values.of_operand(operand);
        self.values.holder(id).unwrap_or(operand)
    }

    fn object_slot(&self, object: ObjectId) -> usize {
        self.function.variables.len() + object.index()
    }

    fn calls_slot(&self) -> usize {
        self.function.variables.len() + self.context.objects
    }

    fn load_key(&mut self, address: &Address, ty: Type) -> Key {
        let [object, calls] = [self.object_slot(address.object), self.calls_slot()].map(|slot| self.values.slot(slot));
        let sum = self.values.of_address(address, self.context.precision);
        let offset = address.offset.wrapping_add(sum.constant);
        Key::Load(ty, object, calls, self.values.of_sum(sum.with_constant(0)), offset)
    }

    /// A later load gets the value, and those of the last few stores at other offsets from the same base. A literal
    /// is not passed on, as that would compute the user's array code here rather than when the program runs.
    fn store(&mut self, address: &Address, value: Operand) {
        let slot = self.object_slot(address.object);
        let mut recent = self.recent_stores.get(&self.values.slot(slot)).cloned().unwrap_or_default();
        self.forget(slot);
        let key = self.load_key(address, self.function.type_of(value));
        let Key::Load(_, state, calls, base, offset) = key else { return };
        recent.retain_mut(|(known, _)| match known {
            Key::Load(_, old_state, old_calls, old_base, old_offset) => {
                *old_state = state;
                (*old_calls, *old_base) == (calls, base) && *old_offset != offset
            }
            _ => false,
        });
        recent.extend(value.as_var().map(|_| (key, self.values.of_operand(value))));
        recent.drain(..recent.len().saturating_sub(MOST_STORES_FOLLOWED));
        recent.iter().for_each(|(key, id)| self.values.equate(key.clone(), *id));
        self.recent_stores.insert(state, recent);
    }

    fn forget(&mut self, slot: usize) {
        let unknown = self.values.fresh(self.values.word);
        self.set(slot, unknown);
    }

    fn set(&mut self, slot: usize, id: Id) {
        if slot < self.function.variables.len() {
            self.values.assign(Var(slot as u32), id);
        } else {
            self.values.set_slot(slot, id);
        }
    }

    fn forget_all(&mut self, effects: &Effects, bounds: &FxHashMap<Var, Interval>) {
        for &var in &effects.variables {
            let unknown = self.values.fresh(bounds.get(&var).copied().unwrap_or(self.values.word));
            self.values.assign(var, unknown);
        }
        effects.objects.iter().for_each(|&object| self.forget(self.object_slot(object)));
        if effects.calls {
            self.forget(self.calls_slot());
        }
    }

    fn arm(&mut self, condition: Condition, holds: bool, arm: &mut Block) {
        self.assume(condition, holds);
        self.block(std::mem::take(arm), arm);
    }

    fn branch(&mut self, condition: Condition, then: &mut Block, otherwise: &mut Block) {
        let mark = self.values.mark();
        let mut arms = [(true, then), (false, otherwise)];
        if leaves(arms[1].1) {
            arms.swap(0, 1);
        }
        let [(holds, first), (_, second)] = arms;
        self.arm(condition, holds, first);
        let after_first = self.values.undo(mark);
        self.arm(condition, !holds, second);
        // What the second arm has shown stays true after a first arm that leaves.
        if leaves(first) {
            return;
        }
        let after_second = self.values.undo(mark);
        let mut slots: Vec<usize> = after_first.iter().chain(&after_second).map(|change| change.0).collect();
        slots.sort_unstable();
        slots.dedup();
        let merge = |slot: usize| {
            let [one, other] = [&after_first, &after_second].map(|changes| {
                let before = self.values.slot(slot);
                let found = changes.binary_search_by_key(&slot, |change| change.0);
                found.map_or((before, self.values.interval(before)), |at| (changes[at].1, changes[at].2))
            });
            (slot, if one.0 == other.0 { one.0 } else { self.values.fresh(one.1.join(other.1)) })
        };
        let merged: Vec<(usize, Id)> = slots.into_iter().map(merge).collect();
        merged.into_iter().for_each(|(slot, id)| self.set(slot, id));
    }

    fn repeated(&mut self, mut stmt: Stmt, out: &mut Block) {
        let mut control = Vec::new();
        stmt.each_operand(&mut |&operand| control.push(self.values.of_operand(operand)));
        let trips = control.first().map(|&trips| self.values.interval(trips));
        // A step may name a loop that runs once or never.
        let is_named = matches!(&stmt.kind, StmtKind::For(counted) if !counted.notes.label.is_empty());
        if trips.is_some_and(|trips| trips.high <= 0) && !is_named {
            return;
        }
        if let StmtKind::For(counted) = &mut stmt.kind
            && !is_named
            && trips.is_some_and(|trips| trips.high == 1)
            && !has_jump(&counted.body)
        {
            let start = |induction: &Induction| StmtKind::Assign(induction.var, Expr::Copy(induction.start));
            let starts =
                counted.inductions.iter().map(|induction| Stmt { kind: start(induction), origin: stmt.origin });
            let then = starts.chain(std::mem::take(&mut counted.body)).collect();
            let condition = Condition::new(Compare::Less, 0, counted.trips);
            return self.statement(Stmt { kind: StmtKind::If { condition, then, otherwise: Vec::new() }, ..stmt }, out);
        }
        let (effects, bounds) = (Effects::of_stmt(&stmt), self.monotone_bounds(&stmt));
        self.forget_all(&effects, &bounds);
        let mut ids = control.iter();
        stmt.each_operand_mut(&mut |operand| {
            *operand = ids.next().and_then(|&id| self.values.holder(id)).unwrap_or(*operand)
        });
        let mark = self.values.mark();
        if let StmtKind::For(counted) = &stmt.kind {
            self.enter(counted, &control);
        }
        stmt.blocks_mut().for_each(|body| self.block(std::mem::take(body), body));
        self.values.undo(mark);
        self.forget_all(&effects, &bounds);
        out.push(stmt);
    }

    /// Gives each induction its value in terms of a counter that runs from 0.
    fn enter(&mut self, counted: &For, control: &[Id]) {
        let trips = match *self.values.key(control[0]) {
            Key::Binary(Binary::Max, left, right) if self.values.interval(left).high <= 0 => right,
            Key::Binary(Binary::Max, left, right) if self.values.interval(right).high <= 0 => left,
            _ => control[0],
        };
        let counter = Sum::of(self.values.fresh(Interval { low: 0, ..self.values.word }));
        for trips in [control[0], trips] {
            self.values.assume(self.values.sum(trips).shifted(-1));
            self.values.assume(self.values.sum(trips).minus(&counter).shifted(-1));
        }
        for (induction, parts) in counted.inductions.iter().zip(control[1..].chunks(2)) {
            let step = self.values.sum(parts[1]).as_constant();
            if let Some(sum) = step.and_then(|step| short(self.values.sum(parts[0]).plus(&counter, step))) {
                let id = self.values.of_sum(sum);
                self.values.assign(induction.var, id);
            }
        }
    }

    /// Bounds for the variables that a loop changes only by adding constants of one sign.
    fn monotone_bounds(&self, repeated: &Stmt) -> FxHashMap<Var, Interval> {
        let word = self.values.word;
        let mut bounds: FxHashMap<Var, Interval> = FxHashMap::default();
        walk(std::slice::from_ref(repeated), &mut |stmt| {
            stmt.each_written(&mut |var| {
                let bound = bounds.entry(var).or_insert(self.values.interval(self.values.slot(var.index())));
                let step = match stmt.kind {
                    StmtKind::Assign(_, Expr::Binary(operator, old, Operand::Int(step))) if old == var.into() => {
                        [(Binary::Add, step), (Binary::Sub, step.saturating_neg())]
                            .into_iter()
                            .find_map(|(known, step)| (known == operator.unchecked()).then_some(step))
                    }
                    _ => None,
                };
                *bound = match step {
                    Some(0..) => Interval { high: word.high, ..*bound },
                    Some(_) => Interval { low: word.low, ..*bound },
                    None => word,
                };
            });
        });
        bounds
    }
}
