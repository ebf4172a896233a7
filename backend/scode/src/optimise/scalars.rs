//! Splits into scalars each small array that a long loop body uses element by element, such as the state of an ODE.
//!
//! An array has one home, through which all of a team's accesses would pass. Its scalars may each lie on another tile.
//! The short loops over it are written out first, and nothing changes unless every subscript then is a literal.

use rustc_hash::{FxHashMap, FxHashSet};

use super::unroll::{can_write_out, written_out};
use super::usage::{Effects, Usage, each_mention, rename, size};
use super::{Context, tidy, with_stack};
use crate::budgets::{FEWEST_SPLIT_ACCESSES, LARGEST_FUNCTION, LARGEST_SPLIT, SHORTEST_SPLIT_BODY};
use crate::model::*;
use crate::trace::Tracer;
use crate::visit::{walk, walk_mut, written_in};

pub(super) fn split(function: &mut Function, context: Context) {
    let wanted = hot_pointers(function, context);
    if !context.has_team || wanted.is_empty() {
        return;
    }
    let mut trial = function.clone();
    let wanted = Arrays::of(&mut trial, context, false).joined_with(wanted);
    if wanted.is_empty() {
        return;
    }
    let (usage, mut body) = (Usage::of(&trial), std::mem::take(&mut trial.body));
    each_block(&mut body, &mut |block| {
        for stmt in std::mem::take(block) {
            let mut is_user = false;
            walk(std::slice::from_ref(&stmt), &mut |it| is_user |= base(it).is_some_and(|it| wanted.contains_key(&it)));
            let is_short = matches!(&stmt.kind, StmtKind::For(it) if can_write_out(it) && size(&it.body) < SHORTEST_SPLIT_BODY
                && it.trips.as_int().is_some_and(|trips| trips <= LARGEST_SPLIT && size(&it.body) * trips as usize <= LARGEST_FUNCTION));
            block.extend(if is_user && is_short { written_out(&stmt, &usage, &mut trial) } else { vec![stmt] });
        }
    });
    trial.body = body;
    tidy(&mut trial, context);
    let arrays = Arrays::of(&mut trial, context, true);
    if hot_pointers(&trial, context).iter().all(|pointer| arrays.words.contains_key(pointer))
        && size(&trial.body) <= 2 * LARGEST_FUNCTION
    {
        arrays.replace(&mut trial, context);
        tidy(&mut trial, context);
        *function = trial;
    }
}

/// The variables through which the long body of a loop makes many accesses at literal subscripts, to what it changes.
fn hot_pointers(function: &Function, context: Context) -> FxHashSet<Var> {
    let mut hot = FxHashSet::default();
    walk(&function.body, &mut |stmt| {
        let (StmtKind::For(For { body, .. }) | StmtKind::Loop(body)) = &stmt.kind else { return };
        if body.len() < SHORTEST_SPLIT_BODY {
            return;
        }
        let (mut counts, effects) = (FxHashMap::<Var, usize>::default(), Effects::of(body));
        let changes = |stmt: &Stmt| stmt.kind.accessed().is_some_and(|it| effects.changes(it.object));
        for access in body.iter().filter(|it| changes(it) && word(it, context).is_some()) {
            base(access).into_iter().for_each(|pointer| *counts.entry(pointer).or_default() += 1);
        }
        hot.extend(counts.into_iter().filter(|it| it.1 >= FEWEST_SPLIT_ACCESSES).map(|it| it.0));
    });
    hot
}

fn base(stmt: &Stmt) -> Option<Var> {
    stmt.kind.accessed()?.base.as_var()
}

/// Which word of its block the statement accesses, if that is a literal.
fn word(stmt: &Stmt, Context { precision, .. }: Context) -> Option<i64> {
    let address = Address { base: 0.into(), ..*stmt.kind.accessed()? };
    Some(Tracer::new(precision).of_address(&address)?.as_constant()? / precision.word_bytes())
}

/// The pointers that each have their block to themselves, so that copying one may copy the words.
struct Arrays {
    words: FxHashMap<Var, i64>,
    types: FxHashMap<Var, Type>,
    /// Each pair of which one is assigned to the other.
    moves: Vec<[Var; 2]>,
}

impl Arrays {
    fn of(function: &mut Function, context: Context, needs_literals: bool) -> Arrays {
        let (usage, mut barred) = (Usage::of(function), FxHashSet::default());
        each_block(&mut function.body, &mut |block| hand_over(block, &usage, &mut barred));
        let mut arrays = Arrays { words: FxHashMap::default(), types: FxHashMap::default(), moves: Vec::new() };
        let mut accessed = Vec::new();
        barred.extend(&function.parameters);
        walk(&function.body, &mut |stmt| match stmt.kind {
            StmtKind::Allocate { target, words: Operand::Int(words), .. } => {
                barred.extend((*arrays.words.entry(target).or_insert(words) != words).then_some(target));
            }
            StmtKind::Assign(to, Expr::Copy(Operand::Var(from))) => arrays.moves.push([to, from]),
            StmtKind::Free { .. } | StmtKind::Assign(_, Expr::Copy(Operand::Int(0))) => {}
            _ => {
                let mut pointer = base(stmt);
                let value = match stmt.kind {
                    StmtKind::Assign(target, _) => target.into(),
                    StmtKind::Store(_, value) => value,
                    _ => 0.into(),
                };
                accessed.extend(pointer.map(|pointer| (pointer, word(stmt, context), function.type_of(value))));
                each_mention(stmt, &mut |var| barred.extend(pointer.take_if(|it| *it == var).is_none().then_some(var)));
            }
        });
        // What is known spreads one move further in each round.
        let mut known = None;
        while known.replace((arrays.words.len(), arrays.types.len(), barred.len()))
            != Some((arrays.words.len(), arrays.types.len(), barred.len()))
        {
            for &(pointer, word, ty) in &accessed {
                let is_inside = |&words: &i64| word.map_or(!needs_literals, |word| (0..words).contains(&word));
                let is_regular = *arrays.types.entry(pointer).or_insert(ty) == ty
                    && arrays.words.get(&pointer).is_none_or(is_inside);
                barred.extend((!is_regular).then_some(pointer));
            }
            for [one, other] in arrays.moves.iter().flat_map(|&[to, from]| [[to, from], [from, to]]) {
                let agree = share(&mut arrays.words, one, other) & share(&mut arrays.types, one, other);
                barred.extend((!agree || barred.contains(&one)).then_some(other));
            }
        }
        arrays.words.retain(|pointer, words| {
            *words <= LARGEST_SPLIT && !barred.contains(pointer) && arrays.types.contains_key(pointer)
        });
        arrays
    }

    /// Those of `pointers` that qualify, and all that pass blocks to them or take blocks from them.
    fn joined_with(mut self, mut pointers: FxHashSet<Var>) -> FxHashMap<Var, i64> {
        while let Some(pair) = self.moves.iter().find(|[to, from]| pointers.contains(to) != pointers.contains(from)) {
            pointers.extend(pair);
        }
        self.words.retain(|pointer, _| pointers.contains(pointer));
        self.words
    }

    fn replace(&self, function: &mut Function, context: Context) {
        let (mut body, mut scalars) = (std::mem::take(&mut function.body), FxHashMap::default());
        let mut scalar = |pointer: Var, word: i64| {
            *scalars.entry((pointer, word)).or_insert_with(|| function.add_variable(self.types[&pointer], ""))
        };
        let is_split = |pointer: &Var| self.words.contains_key(pointer);
        each_block(&mut body, &mut |block| {
            for stmt in std::mem::take(block) {
                let copy = |to, from| Stmt { kind: StmtKind::Assign(to, Expr::Copy(from)), origin: stmt.origin };
                match (&stmt.kind, base(&stmt).filter(is_split).zip(word(&stmt, context))) {
                    (&StmtKind::Assign(target, _), Some((from, word))) => {
                        block.push(copy(target, scalar(from, word).into()))
                    }
                    (&StmtKind::Store(_, value), Some((to, word))) => block.push(copy(scalar(to, word), value)),
                    (&StmtKind::Assign(to, Expr::Copy(Operand::Var(from))), _) if is_split(&to) => {
                        block.extend((0..self.words[&to]).map(|word| copy(scalar(to, word), scalar(from, word).into())))
                    }
                    (
                        StmtKind::Allocate { target: pointer, .. }
                        | StmtKind::Free { pointer: Operand::Var(pointer), .. },
                        _,
                    ) if is_split(pointer) => {}
                    _ => block.push(stmt),
                }
            }
        });
        function.body = body;
    }
}

/// Gives `other` the entry of `one`, and says whether they then agree.
fn share<T: Copy + PartialEq>(known: &mut FxHashMap<Var, T>, one: Var, other: Var) -> bool {
    known.get(&one).copied().is_none_or(|value| *known.entry(other).or_insert(value) == value)
}

/// After `to = from`, where this block has allocated `from`, calls it `to`. Bars any `from` that stays in use.
fn hand_over(block: &mut Block, usage: &Usage, barred: &mut FxHashSet<Var>) {
    let mut allocated = FxHashSet::default();
    for position in 0..block.len() {
        match block[position].kind {
            StmtKind::Allocate { target, .. } if usage.is_written_once(target) => _ = allocated.insert(target),
            StmtKind::Assign(to, Expr::Copy(Operand::Var(from))) if allocated.remove(&from) => {
                let (through, later) = block.split_at_mut(position + 1);
                let count = |block: &[Stmt]| {
                    let mut count = 0;
                    walk(block, &mut |stmt| each_mention(stmt, &mut |var| count += u32::from(var == from)));
                    count
                };
                let alike = later.iter().take_while(|it| !written_in(std::slice::from_ref(it)).contains(&to)).count();
                barred.extend((count(through) + count(&later[..alike]) != usage.mentions(from)).then_some(from));
                rename(&mut later[..alike], &mut |var| if var == from { to } else { var });
            }
            StmtKind::Assign(_, Expr::Copy(Operand::Var(from))) => _ = barred.insert(from),
            _ => {}
        }
    }
}

/// The outermost first.
fn each_block(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    visit(block);
    walk_mut(block, &mut |stmt| stmt.blocks_mut().for_each(|inner| with_stack(|| visit(inner))));
}
