//! Removes a copy `kept = brief` by giving both variables one name, so that `t = s + x; s = t` becomes `s = s + x`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::usage::{Effects, Usage, each_mention, rename};
use super::with_stack;
use crate::model::*;
use crate::visit::{has_jump, walk};

pub(super) fn copies(function: &mut Function) {
    let usage = Usage::of(function);
    in_block(&mut function.body, &usage, &mut FxHashSet::default());
}

/// The first and last statement of a block that mention a variable, and how often it is mentioned.
struct Span {
    first: usize,
    last: usize,
    mentions: u32,
}

/// `merged` has the variables whose counts no longer hold.
fn in_block(block: &mut Block, usage: &Usage, merged: &mut FxHashSet<Var>) {
    delay_steps(block, usage);
    let mut spans: FxHashMap<Var, Span> = FxHashMap::default();
    for position in 0..block.len() {
        block[position].blocks_mut().for_each(|inner| with_stack(|| in_block(inner, usage, merged)));
        walk(&block[position..=position], &mut |stmt| {
            each_mention(stmt, &mut |var| {
                let span = spans.entry(var).or_insert(Span { first: position, last: position, mentions: 0 });
                (span.last, span.mentions) = (position, span.mentions + 1);
            });
        });
    }
    for position in 0..block.len() {
        let StmtKind::Assign(kept, Expr::Copy(Operand::Var(brief))) = block[position].kind else { continue };
        let Some(span) = spans.get(&brief).filter(|span| span.mentions == usage.mentions(brief)) else { continue };
        if merged.contains(&brief) || usage.is_written_once(kept) || kept == brief {
            continue;
        }
        let after = Effects::of(&block[position + 1..=span.last]).variables;
        let is_safe = !after.contains(&kept)
            && !after.contains(&brief)
            && Pair { kept, brief }.stay_apart(&block[span.first..position], false).is_some();
        if is_safe {
            rename(&mut block[span.first..=span.last], &mut |var| if var == brief { kept } else { var });
            merged.insert(kept);
        }
    }
    block.retain(|stmt| !matches!(stmt.kind, StmtKind::Assign(target, Expr::Copy(source)) if source == target.into()));
}

/// Moves `next = count + 1` past the reads of `count` that follow it, so that the two can have one name. So it is in
/// `k = k + 1; y(k) = x`, whose position is the old `k`.
fn delay_steps(block: &mut Block, usage: &Usage) {
    for position in (0..block.len()).rev() {
        let StmtKind::Assign(
            next,
            Expr::Binary(Binary::Add | Binary::CheckedAdd, Operand::Var(count), Operand::Int(_)),
        ) = block[position].kind
        else {
            continue;
        };
        if next == count || usage.is_written_once(next) || usage.is_written_once(count) {
            continue;
        }
        let may_pass = |stmt: &&Stmt| {
            let mut is_apart = matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Store(..) | StmtKind::Check { .. });
            each_mention(stmt, &mut |var| is_apart &= var != next);
            stmt.each_written(&mut |var| is_apart &= var != count);
            is_apart
        };
        let mut distance = 0;
        for (passed, stmt) in block[position + 1..].iter().take_while(may_pass).enumerate() {
            stmt.each_read(&mut |var| distance = if var == count { passed + 1 } else { distance });
        }
        block[position..=position + distance].rotate_left(1);
    }
}

struct Pair {
    kept: Var,
    brief: Var,
}

impl Pair {
    /// `None` if the old value of `kept` may be needed once `brief` has been written; else whether it has been.
    fn stay_apart(&self, block: &[Stmt], mut is_written: bool) -> Option<bool> {
        for stmt in block {
            let (mut reads, mut writes_kept, mut writes) = (false, false, false);
            let mut note = |stmt: &Stmt| {
                stmt.each_read(&mut |var| reads |= var == self.kept);
                stmt.each_written(&mut |var| {
                    (writes_kept, writes) = (writes_kept || var == self.kept, writes || var == self.brief)
                });
            };
            match &stmt.kind {
                StmtKind::For(_) | StmtKind::Loop(_) => {
                    walk(std::slice::from_ref(stmt), &mut note);
                    is_written |= writes;
                }
                _ => note(stmt),
            }
            let is_jump = has_jump(std::slice::from_ref(stmt));
            if writes_kept || is_written && (reads || is_jump) {
                return None;
            }
            is_written |= writes;
            if let StmtKind::If { then, otherwise, .. } = &stmt.kind {
                is_written =
                    with_stack(|| Some(self.stay_apart(then, is_written)? | self.stay_apart(otherwise, is_written)?))?;
            }
        }
        Some(is_written)
    }
}
