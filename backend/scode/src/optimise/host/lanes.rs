//! Moves a parallel loop that walks along memory inside the loops that it holds, a strip of iterations at a time.
//!
//! `for i, s = 0, for k, s = s + A(i, k)` becomes `for strip, s(:) = 0, for k, for lane, s(lane) = s(lane) + A(i, k)`.
//! The new innermost loop vectorises, and each sum keeps its order. This is legal because the moved loop is parallel,
//! so it needs no sizes and no further dependence test. A scalar that lives from one lane loop to another is computed
//! again if it only serves addresses, and otherwise becomes an array with an element for each lane.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::budgets::LARGEST_LANED;
use crate::model::*;
use crate::optimise::usage::{Effects, Usage, each_mention, is_harmless, rename, size, twin};
use crate::optimise::with_stack;
use crate::optimise::writer::Writer;
use crate::trace::{Access, Atom, Tracer};
use crate::visit::{any, has_jump, walk};

/// Long enough for the prefetcher to follow each strip, while a few arrays of this length stay in the first-level cache.
const STRIP: i64 = 256;
/// A shorter loop does not fill a vector, and stays where it is.
const FEWEST_LANES: i64 = 8;
const WORD: i64 = 8;

pub(super) fn move_inwards(program: &mut Program) {
    for function in &mut program.functions {
        let (usage, mut body) = (Usage::of(function), std::mem::take(&mut function.body));
        in_block(&mut body, &mut Writing { function, objects: &mut program.objects, usage });
        function.body = body;
    }
}

struct Writing<'a> {
    function: &'a mut Function,
    objects: &'a mut Vec<Object>,
    usage: Usage,
}

fn in_block(block: &mut Block, writing: &mut Writing) {
    for stmt in block {
        match Nest::of(stmt, writing).filter(|nest| nest.gains(stmt, writing.function)) {
            Some(nest) => *stmt = nest.moved(stmt, writing),
            None => stmt.blocks_mut().for_each(|inner| with_stack(|| in_block(inner, writing))),
        }
    }
}

struct Nest {
    outer: For,
    /// The variables that may differ between lanes.
    varying: FxHashSet<Var>,
    /// The statements that compute a varying integer from the inductions alone, in program order.
    repeatable: Vec<(Var, Stmt)>,
}

/// A part of the outer loop's body.
enum Part {
    /// Runs once for all lanes.
    Common(Stmt),
    /// A loop or a branch that all lanes take alike, with the parts of each of its blocks.
    Around(Stmt, Vec<Vec<Part>>),
    Lanes(Block),
}

/// Where the lanes' values of a variable are kept.
type Arrays = BTreeMap<Var, (Var, ObjectId)>;

fn holds_loop(stmt: &Stmt) -> bool {
    any(std::slice::from_ref(stmt), &|kind| matches!(kind, StmtKind::For(_)))
}

impl Nest {
    fn of(stmt: &Stmt, writing: &Writing) -> Option<Nest> {
        let StmtKind::For(outer @ For { parallel: Some(parallel), body, .. }) = &stmt.kind else { return None };
        let is_plain = parallel.reductions.is_empty() && outer.may_reorder() && !has_jump(body);
        let is_long = outer.trips.as_int().is_none_or(|trips| trips >= FEWEST_LANES);
        (is_plain && is_long && body.iter().any(holds_loop) && size(body) <= LARGEST_LANED).then_some(())?;
        let effects = Effects::of(body);
        let mut varying: FxHashSet<Var> = outer.inductions.iter().map(|induction| induction.var).collect();
        varying.extend(effects.variables.iter().filter(|&&var| !writing.usage.is_written_once(var)));
        let mut nest = Nest { outer: outer.clone(), varying, repeatable: Vec::new() };
        nest.classify(body, &effects, writing);
        Some(nest)
    }

    /// One walk is enough, as a variable that is written once is written before it is read.
    fn classify(&mut self, block: &[Stmt], effects: &Effects, writing: &Writing) {
        for stmt in block {
            let reads_own = stmt.kind.accessed().is_some_and(|address| effects.changes(address.object));
            if self.is_around(stmt) {
                stmt.blocks().for_each(|inner| self.classify(inner, effects, writing));
            } else if reads_own || stmt.blocks().next().is_some() || self.reads_varying(stmt) {
                if let StmtKind::Assign(target, expr) = &stmt.kind {
                    let mut is_repeatable = writing.usage.is_written_once(*target)
                        && writing.function.type_of((*target).into()) == Type::Int
                        && is_harmless(expr, |operand| writing.function.type_of(operand));
                    stmt.each_read(&mut |var| is_repeatable &= !self.varying.contains(&var) || self.can_repeat(var));
                    self.repeatable.extend(is_repeatable.then(|| (*target, stmt.clone())));
                }
                self.varying.extend(Effects::of_stmt(stmt).variables);
            }
        }
    }

    fn reads_varying(&self, stmt: &Stmt) -> bool {
        let mut found = false;
        stmt.each_read(&mut |var| found |= self.varying.contains(&var));
        found
    }

    fn can_repeat(&self, var: Var) -> bool {
        self.outer.inductions.iter().any(|it| it.var == var) || self.repeatable.iter().any(|(known, _)| *known == var)
    }

    fn is_around(&self, stmt: &Stmt) -> bool {
        let is_structured = match &stmt.kind {
            StmtKind::For(inner) => {
                !has_jump(&inner.body) && inner.inductions.iter().all(|it| !self.varying.contains(&it.var))
            }
            StmtKind::If { .. } => holds_loop(stmt),
            _ => false,
        };
        is_structured && !self.reads_varying(stmt)
    }

    /// Whether every innermost loop would then walk along memory, and one of them cannot vectorise as it stands.
    fn gains(&self, stmt: &Stmt, function: &Function) -> bool {
        let trace = Tracer::new(Precision::Double).trace(std::slice::from_ref(stmt), &mut { function });
        let Some((Some(lane), inner)) = trace.scopes.split_first().map(|(own, inner)| (&own.count, inner)) else {
            return false;
        };
        let is_near = |access: &Access, counter: Atom| {
            let step = access.address.as_ref().and_then(|address| address.factor(counter).0.as_constant());
            step.is_some_and(|step| step.abs() <= WORD)
        };
        let mut is_better = false;
        for scope in inner {
            let is_small_branch = matches!(scope.stmt.kind, StmtKind::If { .. }) && !holds_loop(scope.stmt);
            if !is_small_branch && !self.is_around(scope.stmt) {
                return false;
            }
            let (StmtKind::For(counted), Some(count)) = (&scope.stmt.kind, &scope.count) else { continue };
            if counted.body.iter().any(holds_loop) {
                continue;
            }
            is_better |= counted.parallel != Some(Parallel::default());
            for access in &trace.accesses[scope.accesses.clone()] {
                let is_opaque = access.address.iter().flat_map(|it| it.atoms()).any(|it| it.is_among(&self.varying));
                if is_opaque || !is_near(access, lane.counter) {
                    return false;
                }
                is_better |= !is_near(access, count.counter);
            }
        }
        is_better
    }

    fn parts(&self, block: &[Stmt]) -> Vec<Part> {
        let (mut parts, mut run) = (Vec::new(), Block::new());
        let end_run = |run: &mut Block, parts: &mut Vec<Part>| {
            parts.extend((!run.is_empty()).then(|| Part::Lanes(std::mem::take(run))));
        };
        for stmt in block {
            let mut is_common = matches!(stmt.kind, StmtKind::Assign(..) | StmtKind::Check { .. });
            each_mention(stmt, &mut |var| is_common &= !self.varying.contains(&var));
            if self.is_around(stmt) {
                end_run(&mut run, &mut parts);
                parts.push(Part::Around(stmt.clone(), stmt.blocks().map(|inner| self.parts(inner)).collect()));
            } else if is_common {
                // It goes ahead of the open run, but not past a check that may be what makes it safe.
                if any(&run, &|kind| matches!(kind, StmtKind::Check { .. })) {
                    end_run(&mut run, &mut parts);
                }
                parts.push(Part::Common(stmt.clone()));
            } else if !matches!(stmt.kind, StmtKind::Assign(target, _) if self.can_repeat(target)) {
                run.push(stmt.clone());
            }
        }
        end_run(&mut run, &mut parts);
        parts
    }

    fn moved(&self, original: &Stmt, writing: &mut Writing) -> Stmt {
        let (origin, trips, mut out) = (original.origin, self.outer.trips, Block::new());
        let mut writer = Writer { function: writing.function, out: &mut out, origin };
        let strips = match trips {
            Operand::Int(trips) => Operand::Int((trips + STRIP - 1) / STRIP),
            _ => {
                let padded = writer.binary(Binary::Add, trips, (STRIP - 1).into());
                writer.binary(Binary::Div, padded, STRIP.into())
            }
        };
        let (first, mut body) = (writing.function.add_variable(Type::Int, "first"), Block::new());
        let mut writer = Writer { function: writing.function, out: &mut body, origin };
        let left = writer.binary(Binary::Sub, trips, first.into());
        let lanes = if strips == 1.into() { trips } else { writer.binary(Binary::Min, left, STRIP.into()) };
        let mut strip = Strip { nest: self, writing, first, lanes, origin, arrays: Arrays::new() };
        body.extend(strip.block(self.parts(&self.outer.body)));

        // The original may stay beside it, so the two must share no variable.
        let (own, mut names) = (Effects::of_stmt(original).variables, FxHashMap::default());
        rename(&mut body, &mut |var| match own.contains(&var) {
            true => *names.entry(var).or_insert_with(|| twin(writing.function, var)),
            false => var,
        });
        let inductions = vec![Induction { var: first, start: 0.into(), step: STRIP.into() }];
        out.push(Stmt { kind: StmtKind::For(For { trips: strips, inductions, body, ..self.outer.clone() }), origin });
        if trips.as_int().is_some() {
            return out.swap_remove(0);
        }
        let condition = Condition::new(Compare::LessEqual, FEWEST_LANES, trips);
        Stmt { kind: StmtKind::If { condition, then: out, otherwise: vec![original.clone()] }, origin }
    }
}

/// Writes the body of the loop over strips.
struct Strip<'a, 'w> {
    nest: &'a Nest,
    writing: &'a mut Writing<'w>,
    /// The iteration of the outer loop that lane 0 runs.
    first: Var,
    lanes: Operand,
    origin: Origin,
    arrays: Arrays,
}

impl Strip<'_, '_> {
    fn block(&mut self, parts: Vec<Part>) -> Block {
        let (mut out, kept) = (Block::new(), self.kept_here(&parts));
        let at = |kind, origin| Stmt { kind, origin };
        for &var in &kept {
            let name = format!("{}_lanes", self.writing.function.variables[var.index()].name);
            let name = name.trim_start_matches('_');
            let (target, object) =
                (self.writing.function.add_variable(Type::Int, name), ObjectId(self.writing.objects.len() as u32));
            self.writing.objects.push(Object { name: name.to_owned() });
            self.arrays.insert(var, (target, object));
            out.push(at(StmtKind::Allocate { target, object, words: STRIP.into() }, self.origin));
        }
        for part in parts {
            out.push(match part {
                Part::Common(stmt) => stmt,
                Part::Lanes(run) => self.lane_loop(run),
                Part::Around(mut stmt, blocks) => {
                    stmt.blocks_mut().zip(blocks).for_each(|(block, parts)| *block = self.block(parts));
                    if let StmtKind::For(inner) = &mut stmt.kind {
                        inner.parallel.take_if(|parallel| !parallel.reductions.is_empty());
                    }
                    stmt
                }
            });
        }
        let frees = kept.iter().filter_map(|var| self.arrays.remove(var));
        out.extend(frees.map(|(pointer, object)| at(StmtKind::Free { object, pointer: pointer.into() }, self.origin)));
        out
    }

    /// The varying variables that need an array from here on: those that are not private to one run or inner block.
    fn kept_here(&self, parts: &[Part]) -> Vec<Var> {
        let (mut mentioned, mut private) = (Vec::new(), FxHashSet::default());
        for part in parts {
            let (whole, blocks) = match part {
                Part::Common(_) => continue,
                Part::Lanes(run) => (&run[..], vec![run]),
                Part::Around(stmt, _) => (std::slice::from_ref(stmt), stmt.blocks().collect()),
            };
            walk(whole, &mut |stmt| each_mention(stmt, &mut |var| mentioned.push(var)));
            private.extend(blocks.into_iter().flat_map(|block| self.writing.usage.private_to(block)));
        }
        mentioned.sort();
        mentioned.dedup();
        mentioned.retain(|var| self.nest.varying.contains(var) && !self.nest.can_repeat(*var));
        mentioned.retain(|var| !private.contains(var) && !self.arrays.contains_key(var));
        mentioned
    }

    fn lane_loop(&mut self, run: Block) -> Stmt {
        let origin = run.first().map_or(self.origin, |stmt| stmt.origin);
        let (function, written) = (&mut *self.writing.function, Effects::of(&run).variables);
        let mut needed = FxHashSet::default();
        walk(&run, &mut |stmt| each_mention(stmt, &mut |var| _ = needed.insert(var)));
        let mut repeated = Block::new();
        for (target, stmt) in self.nest.repeatable.iter().rev() {
            if needed.contains(target) {
                stmt.each_read(&mut |var| _ = needed.insert(var));
                repeated.push(stmt.clone());
            }
        }

        let (lane, mut body) = (function.add_variable(Type::Int, "lane"), Block::new());
        let mut writer = Writer { function, out: &mut body, origin };
        let iteration = writer.binary(Binary::Add, self.first.into(), lane.into());
        for induction in &self.nest.outer.inductions {
            let moved = writer.binary(Binary::Mul, iteration, induction.step);
            let value = Expr::Binary(Binary::Add, moved, induction.start);
            writer.out.push(Stmt {
                kind: StmtKind::Assign(induction.var, value.fold(Precision::Double).map_or(value, Expr::Copy)),
                origin,
            });
        }
        let mut stores = Block::new();
        for (&var, &(pointer, object)) in self.arrays.iter().filter(|(var, _)| needed.contains(var)) {
            let address = Address::element(object, pointer, lane);
            if !is_set_first(&run, var) {
                writer.out.push(Stmt { kind: StmtKind::Assign(var, Expr::Load(address)), origin });
            }
            stores
                .extend(written.contains(&var).then_some(Stmt { kind: StmtKind::Store(address, var.into()), origin }));
        }
        body.extend(repeated.into_iter().rev().chain(run).chain(stores));

        let mut names = FxHashMap::default();
        rename(&mut body, &mut |var| match self.nest.varying.contains(&var) {
            true => *names.entry(var).or_insert_with(|| twin(function, var)),
            false => var,
        });
        let inductions = vec![Induction { var: lane, start: 0.into(), step: 1.into() }];
        let (parallel, notes) = (Some(Parallel::default()), Notes::default());
        Stmt { kind: StmtKind::For(For { trips: self.lanes, inductions, body, parallel, notes }), origin }
    }
}

/// Whether the run assigns the variable before anything in it could read it.
fn is_set_first(run: &[Stmt], var: Var) -> bool {
    let reads = |stmt: &Stmt| {
        let mut found = false;
        walk(std::slice::from_ref(stmt), &mut |inner| inner.each_read(&mut |read| found |= read == var));
        found
    };
    run.iter()
        .take_while(|stmt| !reads(stmt))
        .any(|stmt| matches!(stmt.kind, StmtKind::Assign(target, _) if target == var))
}
