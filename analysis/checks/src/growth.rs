//! Arrays that grow in a loop, and whether their final size can be had before it starts.
//!
//! This is the analysis half of Chauhan and Kennedy's slice hoisting. The slice is what the array's size depends on.
//! Inference has already put it in closed form, or bounded it, where that is possible; here we say what stands in the
//! way where it is not.

use base::Db;
use facts::{Class, Dim, Fact, Sym};
use hir::body::{
    BinaryOp, Body, Carried, Loop, LoopKind, Node, Op, Selector, Storage, ValueId, VariableId, body, loops_around,
    loops_in,
};
use infer::{Context, Inference, infer};
use library::catalogue::{self, Builtin};
use rustc_hash::FxHashSet;

use crate::budgets::{LARGEST_BOUND, LARGEST_SLICE};

#[derive(Clone, Debug, PartialEq)]
pub struct Grown {
    /// The id of the outermost loop over which it grows.
    pub in_loop: ValueId,
    pub variable: VariableId,
    /// The first assignment that makes it larger.
    pub site: ValueId,
    /// The most elements that it has when that loop ends, in terms of values from before the loop.
    pub elements: Option<Sym>,
    /// With no bound in closed form, how to count the iterations first.
    pub inspector: Option<Inspector>,
    /// Every iteration stores at subscripts that move steadily, so the first and the last give the size.
    pub is_steady: bool,
    /// Why the size cannot be computed first, whatever the inputs are.
    pub obstacle: Option<Obstacle>,
}

/// A `while` loop whose condition rests on a little scalar arithmetic, which can run ahead of the rest.
#[derive(Clone, Debug, PartialEq)]
pub struct Inspector {
    /// The values in the loop that the condition depends on.
    pub slice: Vec<ValueId>,
    /// The most elements that one iteration adds.
    pub gain: u64,
}

impl Grown {
    /// Whether compiled code makes room for it once.
    pub fn is_hoisted(&self) -> bool {
        self.elements.is_some() || self.inspector.is_some() || self.is_steady
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The loop with this id runs until a condition fails, which reads the array itself or else this variable.
    Condition(ValueId, Option<VariableId>),
    /// How much is added, or how often, depends on this variable, which the loop changes.
    Amount(VariableId),
}

pub fn grown(db: &dyn Db, context: &Context) -> Vec<Grown> {
    let mut search = Search { body: body(db, &context.function), inference: infer(db, context), found: Vec::new() };
    loops_in(&search.body.block).into_iter().for_each(|outermost| search.visit(outermost, &[]));
    // A loop to a limit that may be NaN has no count in closed form, though it then runs only once.
    let is_open = |it: &Grown| it.elements.is_none() && it.inspector.is_none() && it.obstacle.is_none();
    let has_all_inputs = context.inputs.is_some() || search.body.inputs.is_empty();
    if !context.is_optimistic && has_all_inputs && search.found.iter().any(is_open) {
        let optimistic = grown(db, &context.optimistic());
        for open in search.found.iter_mut().filter(|it| is_open(it)) {
            let same = optimistic.iter().find(|it| (it.in_loop, it.variable) == (open.in_loop, open.variable));
            open.elements = same.and_then(|it| it.elements.clone());
        }
    }
    search.found
}

/// Each array that stores outside any loop make larger: the assignment that made it, and the elements that it comes
/// to, where that is a symbolic size which is already known there.
pub fn final_sizes(db: &dyn Db, context: &Context) -> Vec<(ValueId, Sym)> {
    let (body, inference) = (body(db, &context.function), infer(db, context));
    let loops = loops_in(&body.block);
    let mut sizes: Vec<(ValueId, Sym)> = Vec::new();
    for (state, op) in body.values().rev() {
        let is_store = |value: ValueId| matches!(body.op(value), Op::Store { .. }) && !inference.is_in_range(value);
        let is_in_loop = || loops.iter().any(|repeated| repeated.id < state && state < repeated.end);
        if !matches!(*op, Op::Assign { variable, value, .. } if is_store(value) && body.variable(variable).storage == Storage::Local)
            || is_in_loop()
        {
            continue;
        }
        let earlier = |&state: &ValueId| match *body.op(state) {
            Op::Assign { value, .. } => {
                if let Op::Store { base, .. } = *body.op(value) {
                    Some(base)
                } else {
                    None
                }
            }
            _ => loops
                .iter()
                .flat_map(|repeated| &repeated.carried)
                .find(|carried| carried.after == state)
                .map(|carried| carried.before),
        };
        let made = std::iter::successors(Some(state), earlier).last().unwrap_or(state);
        let (first, last) = (inference.fact(made), inference.fact(state).shape.numel());
        let elements =
            last.sym().filter(|sym| sym.constant().is_none() && !sym.varies_from(made) && last != first.shape.numel());
        if matches!(body.op(made), Op::Assign { .. })
            && !first.is_scalar()
            && sizes.iter().all(|(known, _)| *known != made)
        {
            sizes.extend(elements.map(|elements| (made, elements.clone())));
        }
    }
    sizes
}

struct Search<'a> {
    body: &'a Body,
    inference: &'a Inference,
    found: Vec<Grown>,
}

impl<'a> Search<'a> {
    /// `settled` are the variables that an outer loop has accounted for.
    fn visit(&mut self, repeated: &'a Loop, settled: &[VariableId]) {
        let mut settled = settled.to_vec();
        for carried in repeated.carried.iter().filter(|carried| self.body.is_live(carried.header)) {
            if let Some(grown) = self.growth(repeated, carried).filter(|_| !settled.contains(&carried.variable)) {
                settled.push(carried.variable);
                self.found.push(grown);
            }
        }
        loops_in(&repeated.body).into_iter().for_each(|inner| base::with_stack(|| self.visit(inner, &settled)));
    }

    fn growth(&self, repeated: &'a Loop, carried: &Carried) -> Option<Grown> {
        let mut sites = Vec::new();
        for value in (repeated.id.0..repeated.end.0).map(ValueId).filter(|&value| self.inference.is_reached(value)) {
            let Op::Assign { variable, value: source, .. } = *self.body.op(value) else { continue };
            match self.body.op(source) {
                _ if variable != carried.variable => {}
                Op::Store { path, value: Some(_), .. } => {
                    sites.extend(self.stores_past_end(source, &path[0], carried).then_some((value, source)))
                }
                _ if self.pieces(source, variable).is_some() => sites.push((value, source)),
                // It starts afresh on each iteration, so any growth is an inner loop's.
                _ => return None,
            }
        }
        let &(site, _) =
            sites.first().filter(|_| self.inference.trips(repeated.id).is_some_and(|trips| trips.bounds().1 > 1))?;
        let elements = self
            .elements(repeated, carried)
            .or_else(|| self.highest_subscripts(carried, &sites))
            .or_else(|| self.longest_pieces(repeated, carried, &sites));
        let inspector = self.inspector(repeated, carried, &sites).filter(|_| elements.is_none());
        let obstacle = sites
            .iter()
            .find_map(|&(_, source)| self.obstacle(repeated, carried.variable, source))
            .filter(|_| elements.is_none() && inspector.is_none());
        let is_steady = self.is_steady(repeated, carried, &sites);
        Some(Grown { in_loop: repeated.id, variable: carried.variable, site, elements, inspector, is_steady, obstacle })
    }

    /// The test that lowering makes before it grows an array once, ahead of a counted loop.
    fn is_steady(&self, repeated: &Loop, carried: &Carried, sites: &[(ValueId, ValueId)]) -> bool {
        let LoopKind::For { iterable, element, .. } = repeated.kind else { return false };
        let is_unit = |step: ValueId| self.inference.fact(step).constant().is_some_and(|step| step.abs() == 1.0);
        let is_linear = |&subscript: &ValueId| self.degree(repeated, element, subscript).is_some_and(|it| it <= 1);
        let is_steady_store = |&(site, source): &(ValueId, ValueId)| {
            let Op::Store { path, .. } = self.body.op(source) else { return false };
            repeated.body.nodes.contains(&Node::Value(site))
                && matches!(&path[..], [Selector::Paren(subscripts)] if subscripts.iter().all(is_linear))
        };
        let inside = &self.body.ops[repeated.id.index()..repeated.end.index()];
        matches!(*self.body.op(iterable), Op::Range { step, .. } if step.is_none_or(is_unit))
            && !repeated.may_leave_early
            && !inside.iter().any(|op| matches!(*op, Op::Read(read, _) if read == carried.variable))
            && sites.iter().all(is_steady_store)
    }

    /// The degree of a subscript as a polynomial in the loop's `element`.
    fn degree(&self, repeated: &Loop, element: ValueId, value: ValueId) -> Option<u32> {
        let of = |value| base::with_stack(|| self.degree(repeated, element, value));
        match *self.body.op(value) {
            Op::Read(_, state) if state < repeated.id => Some(0),
            Op::Number(_) => Some(0),
            Op::Read(_, state) if matches!(*self.body.op(state), Op::Assign { value, .. } if value == element) => {
                Some(1)
            }
            Op::Binary(BinaryOp::Add | BinaryOp::Subtract, left, right) => Some(of(left)?.max(of(right)?)),
            Op::Binary(BinaryOp::Times | BinaryOp::MatrixTimes, left, right) => Some(of(left)? + of(right)?),
            _ => None,
        }
    }

    fn inspector(&self, repeated: &Loop, carried: &Carried, sites: &[(ValueId, ValueId)]) -> Option<Inspector> {
        let LoopKind::While { condition, .. } = repeated.kind else { return None };
        let is_plain =
            !repeated.may_leave_early && loops_in(&repeated.body).is_empty() && self.body.is_live(carried.after);
        let (mut slice, mut pending) = (Vec::new(), vec![condition]);
        while let Some(value) = pending.pop().filter(|_| is_plain) {
            if value > repeated.id && !slice.contains(&value) {
                (slice.len() < LARGEST_SLICE && self.can_run_ahead(repeated, value)).then_some(())?;
                slice.push(value);
                let is_header = |state: &Carried| state.header == value;
                let sources = self.body.sources(value);
                // A `continue` would hand on a third value, from the middle of the body.
                (!repeated.carried.iter().any(is_header) || sources.len() == 2).then_some(())?;
                pending.extend(sources);
            }
        }
        let most =
            |value: ValueId| Some(self.inference.fact(value).shape.numel().bounds().1).filter(|&most| most <= 64);
        let added = |&(_, source): &(ValueId, ValueId)| {
            match self.body.op(source) {
            Op::Store { path, value: Some(_), .. } => matches!(&path[..], [Selector::Paren(place)] if place.len() == 1 && matches!(*self.body.op(place[0]), Op::Binary(BinaryOp::Add, end, one) if matches!(self.body.op(end), Op::End { .. }) && self.inference.fact(one).constant() == Some(1.0))).then_some(1),
            _ => self.pieces(source, carried.variable)?.into_iter().map(most).sum(),
        }
        };
        let gain = sites.iter().map(added).sum::<Option<u64>>()?;
        (is_plain && !slice.contains(&carried.header)).then_some(Inspector { slice, gain })
    }

    /// Whether `value` is a real scalar that comes of arithmetic which has no effect and cannot fail.
    fn can_run_ahead(&self, repeated: &Loop, value: ValueId) -> bool {
        let fact = self.inference.fact(value);
        let is_pure = match self.body.op(value) {
            Op::Merge(_) => repeated.carried.iter().any(|carried| carried.header == value),
            Op::Read(variable, _) => self.body.variable(*variable).storage == Storage::Local,
            Op::Assign { shown, .. } => !shown,
            Op::Number(_) | Op::Unary(..) | Op::Binary(..) => true,
            Op::ShortCircuit { .. } => matches!(repeated.kind, LoopKind::While { condition, .. } if value <= condition),
            Op::Call(call) => {
                catalogue::find(&call.name).is_some_and(Builtin::never_fails) && self.inference.callee(value).is_none()
            }
            _ => false,
        };
        let cannot_overflow = !fact.range.whole || fact.range.magnitude().max < f64::from(i32::MAX);
        is_pure && fact.is_scalar() && fact.is_real() && cannot_overflow
    }

    /// What `source` joins to the whole of `variable`, if it is such a concatenation.
    fn pieces(&self, source: ValueId, variable: VariableId) -> Option<Vec<ValueId>> {
        let parts = match self.body.op(source) {
            Op::Matrix(rows) => rows.concat(),
            Op::Call(call) if matches!(call.name.as_str(), "cat" | "horzcat" | "vertcat") => call.arguments.clone(),
            _ => return None,
        };
        let own =
            parts.iter().position(|&part| matches!(*self.body.op(part), Op::Read(read, _) if read == variable))?;
        (parts.len() > 1).then(|| [&parts[..own], &parts[own + 1..]].concat())
    }

    fn stores_past_end(&self, store: ValueId, selector: &Selector, carried: &Carried) -> bool {
        let (Selector::Paren(subscripts) | Selector::Brace(subscripts)) = selector else { return false };
        let is_own_size = |value: ValueId| match self.body.op(value) {
            Op::End { .. } => true,
            Op::Call(call) => {
                matches!(call.name.as_str(), "numel" | "length" | "size")
                    && call.arguments.first().and_then(|&first| self.body.variable_of(first)) == Some(carried.variable)
            }
            _ => false,
        };
        let is_next = |&subscript: &ValueId| matches!(*self.body.op(subscript), Op::Binary(BinaryOp::Add, a, b) if is_own_size(a) || is_own_size(b));
        let (before, after) = (self.inference.fact(carried.before), self.inference.fact(carried.after));
        let starts_empty =
            !before.has_value() && !self.inference.is_exposed || before.shape.is_empty() && before.has_value();
        let ends_larger = after.has_value() && after.shape.numel().bounds().0 > before.shape.numel().bounds().1;
        let moves = || {
            subscripts.iter().any(|&subscript| {
                self.inference.fact(subscript).constant().is_none() && *self.body.op(subscript) != Op::Colon
            })
        };
        let starts_small = before.is_scalar() && !before.may_be(Class::Object);
        !self.inference.is_in_range(store)
            && (subscripts.iter().any(is_next) || (starts_empty || ends_larger || starts_small) && moves())
    }

    fn elements(&self, repeated: &Loop, carried: &Carried) -> Option<Sym> {
        let last = (repeated.id.0..repeated.end.0).map(ValueId).filter(
            |&value| matches!(*self.body.op(value), Op::Assign { variable, .. } if variable == carried.variable),
        );
        let inside = last.fold(Fact::NOTHING, |all, value| all.join(self.inference.fact(value)));
        let after = self.inference.fact(carried.after);
        let shape = if after.has_value() { &after.shape } else { &inside.shape };
        let most = |(axis, dim): (usize, &Dim)| {
            let exact = dim
                .sym()
                .filter(|sym| !sym.varies_from(repeated.id))
                .or_else(|| self.inference.most_after(carried.after, axis));
            exact.cloned().or_else(|| Some(Sym::of(Some(dim.bounds().1).filter(|&most| most < LARGEST_BOUND)? as i64)))
        };
        shape.rank()?;
        // Whenever it is not `[]`, its other sizes are those of what was joined to it.
        let is_settled = |dim: &&Dim| dim.sym().is_some_and(|sym| !sym.varies_from(repeated.id));
        let dims = shape
            .dims()
            .enumerate()
            .map(|(axis, dim)| (axis, shape.filled().dims().nth(axis).filter(is_settled).unwrap_or(dim)));
        dims.map(most).reduce(|all, dim| all?.times(&dim?))?
    }

    /// A constant bound from the subscripts' ranges, if only stores with one count of subscripts grow the array.
    fn highest_subscripts(&self, carried: &Carried, sites: &[(ValueId, ValueId)]) -> Option<Sym> {
        let before = self.inference.fact(carried.before);
        let mut highest: Vec<u64> = Vec::new();
        for &(_, source) in sites {
            let Op::Store { path, .. } = self.body.op(source) else { return None };
            let ([Selector::Paren(subscripts)], after) = (&path[..], &self.inference.fact(source).shape) else {
                return None;
            };
            if highest.is_empty() {
                let size = |axis: usize| {
                    if axis + 1 == subscripts.len() { before.shape.folded(axis) } else { before.shape.dim(axis) }
                };
                highest.extend((0..subscripts.len()).map(|axis| size(axis).bounds().1));
            }
            (highest.len() == subscripts.len()).then_some(())?;
            for (axis, &subscript) in subscripts.iter().enumerate() {
                let index = self.inference.fact(subscript);
                let is_number =
                    index.is_real() && !index.may_be(Class::Logical) && *self.body.op(subscript) != Op::Colon;
                highest[axis] =
                    highest[axis].max(if is_number { index.range.max as u64 } else { after.dim(axis).bounds().1 });
            }
        }
        let elements = highest.into_iter().try_fold(1, u64::checked_mul)?;
        (elements < LARGEST_BOUND).then(|| Sym::of(elements as i64))
    }

    /// A constant bound from the trip counts, if only concatenations of pieces with bounded sizes grow the array.
    fn longest_pieces(&self, outermost: &'a Loop, carried: &Carried, sites: &[(ValueId, ValueId)]) -> Option<Sym> {
        let most = |value: ValueId| self.inference.fact(value).shape.numel().bounds().1;
        let mut elements = most(carried.before);
        for &(_, source) in sites {
            let pieces = self.pieces(source, carried.variable)?.into_iter();
            let added = pieces
                .map(|piece| self.inference.results(piece).is_none().then(|| most(piece)))
                .try_fold(0u64, |all, next| all.checked_add(next?))?;
            let mut trips = loops_around(outermost, source)
                .map(|repeated| self.inference.trips(repeated.id).map(|trips| trips.bounds().1));
            elements = elements.checked_add(trips.try_fold(added, |all, trips| all.checked_mul(trips?))?)?;
        }
        (elements < LARGEST_BOUND).then(|| Sym::of(elements as i64))
    }

    fn obstacle(&self, outermost: &'a Loop, variable: VariableId, source: ValueId) -> Option<Obstacle> {
        let mut slice = Vec::new();
        for repeated in loops_around(outermost, source) {
            match repeated.kind {
                LoopKind::For { iterable, .. } => slice.push(iterable),
                LoopKind::While { .. } if self.is_counted(repeated) => {}
                LoopKind::While { condition, .. } => {
                    let changing = self.changing_inputs(outermost, vec![condition], false);
                    return Some(Obstacle::Condition(
                        repeated.id,
                        changing.iter().copied().find(|&read| read == variable).or(changing.first().copied()),
                    ));
                }
            }
        }
        match self.body.op(source) {
            Op::Store { path, .. } => {
                slice.extend(path[0].operands().iter().filter(|&&subscript| !self.measures(subscript, variable)))
            }
            _ => {
                let is_uneven = |piece: &ValueId| {
                    let fact = self.inference.fact(*piece);
                    fact.class().is_some_and(|class| class != Class::Char)
                        && fact.shape.numel().bounds().1 >= LARGEST_BOUND
                };
                slice.extend(self.pieces(source, variable)?.into_iter().filter(is_uneven));
            }
        }
        self.changing_inputs(outermost, slice, true).first().copied().map(Obstacle::Amount)
    }

    /// Whether a `while` steps a counter towards a limit.
    fn is_counted(&self, repeated: &Loop) -> bool {
        let LoopKind::While { condition, .. } = repeated.kind else { return true };
        let is_limited = |test: ValueId| match *self.body.op(test) {
            Op::Binary(op, a, b) if op.is_comparison() && !matches!(op, BinaryOp::Equal | BinaryOp::NotEqual) => {
                [(a, b), (b, a)].into_iter().any(|(counter, limit)| {
                    let header = if let Op::Read(_, state) = *self.body.op(counter) { state } else { return false };
                    header > repeated.id
                        && self.counts(header, true)
                        && self.changing_inputs(repeated, vec![limit], false).is_empty()
                })
            }
            _ => false,
        };
        self.body.conjuncts(condition).into_iter().any(is_limited)
    }

    /// Whether all that a loop does to the variable of `header` is add a constant; on every path, if `always`.
    fn counts(&self, header: ValueId, always: bool) -> bool {
        let mut pending: Vec<(ValueId, bool)> = self
            .body
            .sources(header)
            .into_iter()
            .filter(|&source| source >= header)
            .map(|source| (source, false))
            .collect();
        let mut seen = FxHashSet::default();
        while let Some((state, has_stepped)) = pending.pop() {
            match *self.body.op(state) {
                _ if !seen.insert((state, has_stepped)) => {}
                _ if state == header && always && !has_stepped => return false,
                _ if state == header => {}
                Op::Merge(_) => {
                    pending.extend(self.body.sources(state).into_iter().map(|source| (source, has_stepped)))
                }
                Op::Assign { variable, value, .. } => match *self.body.op(value) {
                    Op::Binary(BinaryOp::Add | BinaryOp::Subtract, old, step)
                        if matches!(self.body.op(step), Op::Number(_))
                            && self.body.variable_of(old) == Some(variable) =>
                    {
                        pending.extend(self.body.sources(old).into_iter().map(|source| (source, true)));
                    }
                    _ => return false,
                },
                _ => return false,
            }
        }
        true
    }

    fn measures(&self, subscript: ValueId, variable: VariableId) -> bool {
        let is_measure = |value: ValueId| {
            matches!(self.body.op(value), Op::End { .. })
                || matches!(self.body.op(value), Op::Call(call) if call.arguments.first().and_then(|&first| self.body.variable_of(first)) == Some(variable))
        };
        is_measure(subscript)
            || matches!(*self.body.op(subscript), Op::Binary(BinaryOp::Add, a, b) if is_measure(a) || is_measure(b))
    }

    /// The variables that `values` depend on and that one iteration hands to the next, leaving out counters if told to.
    fn changing_inputs(&self, repeated: &Loop, mut values: Vec<ValueId>, without_counters: bool) -> Vec<VariableId> {
        let (mut seen, mut changing) = (FxHashSet::default(), Vec::new());
        while let Some(value) = values.pop() {
            if value < repeated.id || !seen.insert(value) {
                continue;
            }
            match repeated.carried.iter().find(|carried| carried.header == value) {
                Some(_) if without_counters && self.counts(value, false) => {}
                Some(carried) => changing.push(carried.variable),
                None => values.extend(self.body.sources(value)),
            }
        }
        changing
    }
}
