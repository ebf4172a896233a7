//! How scalars flow through the loops of a nest.

use rustc_hash::{FxHashMap, FxHashSet};
use scode::{Operand, Reduction, Stmt, StmtKind, Var, has_jump, walk};

/// The variables that `block` may read before it writes them.
pub fn inputs(block: &[Stmt]) -> FxHashSet<Var> {
    let mut flow = Flow::default();
    flow.follow(block);
    flow.inputs
}

#[derive(Default)]
struct Flow {
    inputs: FxHashSet<Var>,
    /// On every path so far, and the same in the order in which they were written.
    written: FxHashSet<Var>,
    trail: Vec<Var>,
}

impl Flow {
    fn follow(&mut self, block: &[Stmt]) {
        for stmt in block {
            stmt.each_read(&mut |var| self.inputs.extend((!self.written.contains(&var)).then_some(var)));
            stmt.each_written(&mut |var| self.write(var));
            match &stmt.kind {
                StmtKind::If { then, otherwise, .. } => {
                    let (one, other) = (self.aside(then), self.aside(otherwise));
                    one.intersection(&other).for_each(|&var| self.write(var));
                }
                StmtKind::For(counted) if matches!(counted.trips, Operand::Int(1..)) && !has_jump(&counted.body) => {
                    self.follow(&counted.body)
                }
                _ => stmt.blocks().for_each(|body| _ = self.aside(body)),
            }
        }
    }

    fn write(&mut self, var: Var) {
        self.trail.extend(self.written.insert(var).then_some(var));
    }

    /// Follows a block that may not run, and gives what it adds to the written.
    fn aside(&mut self, block: &[Stmt]) -> FxHashSet<Var> {
        let mark = self.trail.len();
        scode::with_stack(|| self.follow(block));
        self.trail.drain(mark..).inspect(|var| _ = self.written.remove(var)).collect()
    }
}

/// How many statements of `block` read each variable.
pub fn reads(block: &[Stmt]) -> FxHashMap<Var, usize> {
    let mut counts = FxHashMap::default();
    walk(block, &mut |stmt| stmt.each_read(&mut |var| *counts.entry(var).or_default() += 1));
    counts
}

/// The variables that `block` writes only by folding into them with one operator, and how often it does.
pub fn folds(block: &[Stmt]) -> Vec<(Reduction, usize)> {
    let mut operators = std::collections::BTreeMap::<Var, Option<(scode::Binary, usize)>>::new();
    walk(block, &mut |stmt| {
        stmt.each_written(&mut |var| {
            let own = stmt.folding();
            let known = operators.entry(var).or_insert(own.map(|operator| (operator, 0)));
            *known =
                known.filter(|&(operator, _)| Some(operator) == own).map(|(operator, count)| (operator, count + 1));
        })
    });
    operators
        .into_iter()
        .filter_map(|(var, fold)| fold.map(|(operator, count)| (Reduction { var, operator }, count)))
        .collect()
}

/// The variables whose values in `block` depend on `scanned`. `None` if what is folded into those does, or whether it is.
pub fn dependent(block: &[Stmt], scanned: &[Reduction]) -> Option<FxHashSet<Var>> {
    let is_scanned = |var: Var| scanned.iter().any(|each| each.var == var);
    let mut tainted = FxHashSet::from_iter(scanned.iter().map(|each| each.var));
    let (mut count, mut feeds_back) = (0, false);
    while std::mem::replace(&mut count, tainted.len()) != tainted.len() {
        walk(block, &mut |stmt| {
            let mut sources = 0;
            stmt.each_read(&mut |var| sources += usize::from(tainted.contains(&var)));
            let is_fold = matches!(stmt.kind, StmtKind::Assign(var, _) if is_scanned(var));
            if sources > usize::from(is_fold) {
                let written = scode::written_in(std::slice::from_ref(stmt));
                feeds_back |= written.iter().any(|&var| is_scanned(var));
                tainted.extend(written);
            }
        });
    }
    (!feeds_back).then_some(tainted)
}
