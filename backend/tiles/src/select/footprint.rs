//! Which addresses a parallel nest touches, as SCODE that can run before the nest.
//!
//! SCODE's tracer gives each address as a start plus a multiple of each loop's iteration number. The start and the
//! multiples may be any values that the nest does not change, so sizes need not be known yet.

use rustc_hash::{FxHashMap, FxHashSet};
use scode::trace::{self, Access, Atom, Knowledge, Polynomial, Scope, Trace, Tracer};
use scode::{Binary, Builder, Expr, Function, ObjectId, Operand, Stmt, StmtKind, Type, Var, written_in};

use crate::distribute::Mirrors;
use crate::mcode::{LoopKey, ZERO};

/// Accesses this close together, in bytes, that move alike are one stream.
const NEAR: i64 = 64;

/// Iteration `k` of the divided loop accesses only words from `low + k * stride` to `high + k * stride`.
#[derive(Clone, Copy)]
pub struct Stream {
    pub object: ObjectId,
    pub stores: bool,
    pub stride: Operand,
    pub low: Operand,
    pub high: Operand,
    /// `high - low`, which is often a literal when they are not.
    pub width: Operand,
}

pub struct Footprint {
    pub streams: Vec<Stream>,
    /// The objects that are loaded at addresses which follow no rule.
    pub scattered: Vec<ObjectId>,
}

/// An access in the inner of two loops: its first address, and what an iteration of each loop adds, the outer first.
pub struct Step {
    pub object: ObjectId,
    pub stores: bool,
    pub start: Operand,
    pub by: [Operand; 2],
}

impl Footprint {
    /// The accesses to `objects`, if all are of that kind.
    pub fn steps(builder: &mut Builder, nest: &Stmt, objects: &FxHashSet<ObjectId>) -> Option<Vec<Step>> {
        let (mut prelude, trace) = Prelude::of(builder, nest);
        let step = |access: &Access| {
            let address = access.address.as_ref().filter(|address| prelude.is_regular(address))?;
            let [inner, outer] = Vec::from_iter(trace.counts_around(access.scope))[..] else { return None };
            let by = [outer, inner].map(|count| prelude.operand(&address.factor(count.counter).0));
            Some(Step { object: access.object, stores: access.stored.is_some(), start: prelude.first(address), by })
        };
        trace.accesses.iter().filter(|access| objects.contains(&access.object)).map(step).collect()
    }

    /// The count of an inner loop that rises or falls with the nest's own loop, in the first iteration and in the last.
    pub fn inner_counts(builder: &mut Builder, nest: &Stmt) -> Option<[Operand; 2]> {
        let (mut prelude, trace) = Prelude::of(builder, nest);
        let (&(counter, last), counts) =
            (prelude.last_iterations.first()?, trace.scopes.iter().flat_map(|it| &it.count));
        let moves = |trips: &&Polynomial| prelude.is_regular(trips) && trips.factor(counter).0 != 0.into();
        let trips = counts.map(|count| &count.positive_trips).find(moves)?;
        let (first, slope) = (prelude.first(trips), prelude.operand(&trips.factor(counter).0));
        let rise = prelude.binary(Binary::Mul, slope, last);
        Some([first, prelude.binary(Binary::Add, first, rise)])
    }

    /// `None` if a store's address follows no rule. Objects marked `constant` are left out.
    pub fn new(builder: &mut Builder, nest: &Stmt, divided: LoopKey, constant: &[bool]) -> Option<Footprint> {
        let (mut scattered, mut accesses) = (Vec::new(), Vec::new());
        scode::walk(std::slice::from_ref(nest), &mut |stmt| {
            accesses.extend(stmt.kind.accessed_object().map(|it| (it, stmt)))
        });
        let (streams, positions) =
            Footprint::streams(builder, nest, Some(divided), &|at| !constant[accesses[at].0.index()])?;
        for (&(object, stmt), _) in
            accesses.iter().zip(positions).filter(|(it, at)| at.is_none() && !constant[it.0.index()])
        {
            (!matches!(stmt.kind, StmtKind::Store(..))).then(|| scattered.push(object))?;
        }
        Some(Footprint { streams, scattered })
    }

    /// The streams of the `wanted` accesses, which are numbered in the order of the text, and the stream of each access that
    /// follows a rule. With no divided loop, no stream moves.
    pub fn streams(
        builder: &mut Builder,
        nest: &Stmt,
        divided: Option<LoopKey>,
        wanted: &dyn Fn(usize) -> bool,
    ) -> Option<(Vec<Stream>, Vec<Option<usize>>)> {
        let (mut prelude, trace) = Prelude::of(builder, nest);
        let (mut groups, mut positions) =
            (Vec::<(ObjectId, bool, Polynomial, i64)>::new(), vec![None; trace.accesses.len()]);
        for (number, access) in trace.accesses.iter().enumerate().filter(|&(number, _)| wanted(number)) {
            let (object, stores) = (access.object, access.stored.is_some());
            let Some(address) = access.address.as_ref().filter(|address| prelude.is_regular(address)) else { continue };
            let near = groups.iter().position(|(known, known_stores, first, width)| {
                let reach = first.constant - NEAR..=first.constant + width + NEAR;
                (*known, *known_stores) == (object, stores)
                    && first.has_terms_of(address)
                    && reach.contains(&address.constant)
            });
            positions[number] = Some(near.unwrap_or(groups.len()));
            match near.map(|at| &mut groups[at]) {
                Some((_, _, first, width)) => {
                    let high = (first.constant + *width).max(address.constant);
                    first.constant = first.constant.min(address.constant);
                    *width = high - first.constant;
                }
                None => groups.push((object, stores, address.clone(), 0)),
            }
        }
        let counter = match divided {
            Some(divided) => Some(divided_count(&trace, divided)?.counter),
            None => None,
        };
        let stream = |(object, stores, address, width): (_, _, Polynomial, i64)| {
            let (stride, address) = counter.map_or((0.into(), address.clone()), |counter| address.factor(counter));
            let (stride, start) = (prelude.operand(&stride), prelude.first(&address));
            let [down, up] = [Binary::Min, Binary::Max].map(|side| prelude.travel(&address, side));
            let (low, travel) = (prelude.binary(Binary::Add, start, down), prelude.binary(Binary::Sub, up, down));
            let width = prelude.binary(Binary::Add, travel, width.into());
            Stream { object, stores, stride, low, high: prelude.binary(Binary::Add, low, width), width }
        };
        Some((groups.into_iter().map(stream).collect(), positions))
    }

    pub fn is_stored(&self, object: ObjectId) -> bool {
        self.streams.iter().any(|stream| stream.stores && stream.object == object)
    }

    /// A count `g` such that iterations with `g` others between them store to different lines. Of two
    /// streams that lie end to end, the last `g` iterations and the first `g` may share a line too.
    pub fn guard(&self, builder: &mut Builder, trips: Operand, line_bytes: i64) -> Operand {
        use {Binary::*, scode::Compare::*, scode::Condition};
        let stores: Vec<_> = self.streams.iter().filter(|stream| stream.stores).collect();
        let mut guard = ZERO;
        for (position, stream) in stores.iter().enumerate() {
            let mut width = stream.width;
            let backwards = builder.binary(Sub, 0, stream.stride);
            let mut step = builder.binary(Max, stream.stride, backwards);
            let extent = stream.extent(builder, ZERO, trips);
            let others =
                stores.iter().enumerate().filter(|(at, other)| *at != position && other.object == stream.object);
            let mut adds_one = false;
            for (_, other) in others {
                let other_extent = other.extent(builder, ZERO, trips);
                let start = builder.binary(Max, extent.0, other_extent.0);
                let end = builder.binary(Min, extent.1, other_extent.1);
                let (low, high) =
                    (builder.binary(Min, stream.low, other.low), builder.binary(Max, stream.high, other.high));
                let together = builder.binary(Sub, high, low);
                let needed = builder.compute(Expr::Select(Condition::new(Less, end, start), ZERO, together));
                width = builder.binary(Max, width, needed);
                step = builder.compute(Expr::Select(Condition::new(Equal, stream.stride, other.stride), step, ZERO));
                adds_one = true;
            }
            let (distance, divisor) = (builder.binary(Add, width, line_bytes - 1), builder.binary(Max, step, 1));
            let quotient = builder.binary(Div, distance, divisor);
            let count = builder.binary(Add, quotient, i64::from(adds_one));
            let count = builder.compute(Expr::Select(Condition::new(Equal, step, 0), trips, count));
            guard = builder.binary(Max, guard, count);
        }
        guard
    }
}

/// Iteration `k` of the `trips` of the divided loop stores to exactly `length` words from `start + k * stride`.
pub struct Sent {
    pub object: ObjectId,
    pub start: Operand,
    pub stride: Operand,
    pub length: Operand,
    pub trips: Operand,
}

/// The nest's stores to replicated objects, if all have that form.
pub fn sent_stores(builder: &mut Builder, nest: &Stmt, divided: LoopKey, mirrors: &Mirrors) -> Option<Vec<Sent>> {
    let word = Polynomial::from(builder.precision.word_bytes());
    let (mut prelude, trace) = Prelude::of(builder, nest);
    let count = divided_count(&trace, divided)?;
    let sent = |access: &Access| {
        let address = access.address.as_ref().filter(|address| prelude.is_regular(address))?;
        let runs_whole = |scope: &&Scope| scope.stmt.blocks().all(|body| !scode::has_jump(body));
        let around = trace.around(access.scope).map(|scope| Some(scope).filter(runs_whole)?.count.as_ref());
        let (own, others): (Vec<_>, Vec<_>) =
            around.collect::<Option<Vec<_>>>()?.into_iter().partition(|each| each.counter == count.counter);
        let length = match others[..] {
            [] => 1.into(),
            [other] if address.factor(other.counter).0 == word => prelude.fixed(&other.trips)?,
            _ => return None,
        };
        let (trips, stride) = (prelude.fixed(&own.first()?.trips)?, prelude.operand(&address.factor(count.counter).0));
        Some(Sent { object: access.object, start: prelude.first(address), stride, length, trips })
    };
    trace.accesses.iter().filter(|it| it.stored.is_some() && mirrors.is_replicated(it.object)).map(sent).collect()
}

fn divided_count<'t>(trace: &'t Trace, divided: LoopKey) -> Option<&'t trace::Count> {
    trace.scopes.iter().find(|scope| LoopKey::of(scope.stmt) == divided)?.count.as_ref()
}

impl Stream {
    /// The lowest and highest address in `count` iterations from `first`.
    pub fn extent(&self, builder: &mut Builder, first: Operand, count: Operand) -> (Operand, Operand) {
        let skipped = builder.binary(Binary::Mul, self.stride, first);
        let last = builder.binary(Binary::Sub, count, 1);
        let travel = builder.binary(Binary::Mul, self.stride, last);
        let mut end = |edge: Operand, side: Binary| {
            let (start, moved) =
                (builder.binary(Binary::Add, edge, skipped), towards(builder, side, self.stride, travel));
            builder.binary(Binary::Add, start, moved)
        };
        (end(self.low, Binary::Min), end(self.high, Binary::Max))
    }
}

/// The part of `travel`, which has the sign of `stride`, that goes down (`Min`) or up (`Max`).
fn towards(builder: &mut Builder, side: Binary, stride: Operand, travel: Operand) -> Operand {
    match stride.as_int() {
        Some(stride) if (stride > 0) == (side == Binary::Max) => travel,
        Some(_) => ZERO,
        None => builder.binary(side, travel, 0),
    }
}

/// Writes code that can run before the nest.
struct Prelude<'a> {
    builder: &'a mut Builder,
    written: FxHashSet<Var>,
    computed: FxHashMap<Expr, Operand>,
    /// A bound on the counter of each loop whose count follows a rule.
    last_iterations: Vec<(Atom, Operand)>,
}

/// Whatever the nest computes from values that it does not change is computed before it too.
impl Knowledge for Prelude<'_> {
    fn function(&self) -> &Function {
        &self.builder.function
    }

    fn value(&mut self, tracer: &Tracer, stmt: &Stmt, var: Var) -> Option<Polynomial> {
        let StmtKind::Assign(_, mut expr) = stmt.kind else { return None };
        let is_integer = self.function().type_of(var.into()) == Type::Int;
        match &mut expr {
            Expr::Load(_) | Expr::Math(..) => return None,
            // Before the nest, the divisor may be zero.
            Expr::Binary(Binary::Div | Binary::Rem, _, by) if is_integer && by.as_int().unwrap_or(0) == 0 => {
                return None;
            }
            // An overflow stops the program before the address is used.
            Expr::Binary(operator, ..) => *operator = operator.unchecked(),
            _ => {}
        }
        let mut is_fixed = true;
        expr.each_operand(&mut |&it| is_fixed &= it.as_var().is_none() || self.is_fixed(&tracer.of(it)));
        if let (false, true, Expr::Binary(Binary::Mul, left, right)) = (is_fixed, is_integer, expr) {
            let [left, right] = [left, right].map(|it| tracer.of(it));
            return self.scaled(tracer, &left, &right).or_else(|| self.scaled(tracer, &right, &left));
        }
        is_fixed.then_some(())?;
        expr.each_operand_mut(&mut |it| *it = it.as_var().map_or(*it, |_| self.operand(&tracer.of(*it))));
        Some(tracer.of(self.compute(expr)))
    }
}

impl<'a> Prelude<'a> {
    fn of<'n>(builder: &'a mut Builder, nest: &'n Stmt) -> (Prelude<'a>, Trace<'n>) {
        let (nest, mut tracer) = (std::slice::from_ref(nest), Tracer::new(builder.precision));
        let mut prelude =
            Prelude { builder, written: written_in(nest), computed: FxHashMap::default(), last_iterations: Vec::new() };
        let trace = tracer.trace(nest, &mut prelude);
        for count in trace.scopes.iter().filter_map(|scope| scope.count.as_ref()) {
            // A count that is cut short in the last piece of an array is bounded by that of a whole piece.
            let bounds = count.most_trips.iter().filter(|it| prelude.is_fixed(it)).chain(&count.most_trips);
            let mut counts = [&count.trips, &count.positive_trips].into_iter().chain(bounds);
            if let Some(trips) = counts.find(|it| prelude.is_regular(it)) {
                let (first, more) = (prelude.first(&trips.shifted(-1)), prelude.travel(trips, Binary::Max));
                let most = prelude.binary(Binary::Add, first, more);
                let last = prelude.binary(Binary::Max, most, ZERO);
                prelude.last_iterations.push((count.counter, last));
            }
        }
        (prelude, trace)
    }

    /// A product too long for the tracer, made short by computing what multiplies each counter.
    fn scaled(&mut self, tracer: &Tracer, form: &Polynomial, by: &Polynomial) -> Option<Polynomial> {
        let (by, mut rest, mut sum) = (self.fixed(by)?, form.clone(), Polynomial::default());
        for counter in form.atoms().filter(|atom| matches!(atom, Atom::Counter(_))) {
            let (multiple, others) = rest.factor(counter);
            let multiple = self.fixed(&multiple)?;
            let multiple = tracer.of(self.binary(Binary::Mul, multiple, by));
            (rest, sum) = (others, sum.plus(&multiple.times(&Polynomial::atom(counter)), 1));
        }
        let start = self.fixed(&rest)?;
        Some(sum.plus(&tracer.of(self.binary(Binary::Mul, start, by)), 1))
    }

    fn is_fixed(&self, form: &Polynomial) -> bool {
        !form.has_overflowed && form.atoms().all(|atom| atom.as_operand().is_some() && !atom.is_among(&self.written))
    }

    /// Whether it is a fixed start plus a fixed multiple of each of the counters that have a bound.
    fn is_regular(&self, form: &Polynomial) -> bool {
        let without = |rest: Polynomial, &(counter, _): &(Atom, Operand)| {
            let (multiple, rest) = rest.factor(counter);
            self.is_fixed(&multiple).then_some(rest)
        };
        self.last_iterations.iter().try_fold(form.clone(), without).is_some_and(|start| self.is_fixed(&start))
    }

    /// The value of a regular form in the first iteration of every loop.
    fn first(&mut self, form: &Polynomial) -> Operand {
        self.operand(&form.split(|product| product.atoms().any(|atom| matches!(atom, Atom::Counter(_)))).1)
    }

    /// How far it goes down (`Min`) or up (`Max`) from there.
    fn travel(&mut self, form: &Polynomial, side: Binary) -> Operand {
        self.last_iterations.clone().into_iter().fold(ZERO, |sum, (counter, last)| {
            let multiple = self.operand(&form.factor(counter).0);
            let whole = self.binary(Binary::Mul, multiple, last);
            let moved = towards(self.builder, side, multiple, whole);
            self.binary(Binary::Add, sum, moved)
        })
    }

    fn fixed(&mut self, form: &Polynomial) -> Option<Operand> {
        self.is_fixed(form).then(|| self.operand(form))
    }

    /// The form must be fixed.
    fn operand(&mut self, form: &Polynomial) -> Operand {
        let operand = |atom: Atom| atom.as_operand().unwrap_or(ZERO);
        trace::compute(form, operand, |operator, left, right| self.binary(operator, left, right))
    }

    fn binary(&mut self, operator: Binary, left: Operand, right: Operand) -> Operand {
        self.compute(Expr::Binary(operator, left, right))
    }

    fn compute(&mut self, expr: Expr) -> Operand {
        *self.computed.entry(expr).or_insert_with(|| self.builder.compute(expr))
    }
}
