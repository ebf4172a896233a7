//! Closed forms for the sizes and counters that change from one iteration to the next.
//!
//! At a loop's fixed point each such quantity is a symbol at the top of the body. What it is at the bottom, in terms of
//! that symbol, gives its trend. This is the case of Chauhan's slice hoisting in which the slice has a closed form.

use facts::{Assumptions, Atom, AtomKind, Class, Dim, Fact, Range, Sym, Value};
use hir::body::{BinaryOp, Body, Loop, LoopKind, Op, ValueId};

use super::iteration::Plan;

/// A size along an axis, or else the value of a whole scalar.
type Slot = Option<u8>;

pub(super) struct Trends {
    tracked: Vec<Tracked>,
    /// How many times the loop runs if nothing breaks out of it, and a bound on that.
    pub trips: Dim,
    most_trips: Option<Sym>,
}

struct Tracked {
    /// Which of the loop's carried variables, and the merge that it has after the loop.
    position: usize,
    after: ValueId,
    slot: Slot,
    /// Its symbol at the top of an iteration.
    own: Atom,
    start: Quantity,
    trend: Trend,
}

enum Trend {
    /// Each iteration adds this.
    Step(Quantity),
    /// Each iteration raises it to at least `each`, which over the whole loop comes to `most`.
    Reach { each: Option<Sym>, most: Sym },
}

#[derive(Clone)]
struct Quantity {
    sym: Option<Sym>,
    range: Range,
}

fn read(fact: &Fact, slot: Slot) -> Option<Quantity> {
    match slot {
        Some(axis) => {
            Some(fact.shape.dim(axis.into())).map(|dim| Quantity { sym: dim.sym().cloned(), range: dim.range() })
        }
        None => {
            let is_counter = fact.is_scalar()
                && fact.is_real()
                && fact.is(Class::Double)
                && fact.range.whole
                && fact.range.is_finite();
            is_counter.then(|| Quantity { sym: fact.sym(), range: fact.range })
        }
    }
}

fn write(fact: &mut Fact, slot: Slot, known: Quantity) {
    let range = known.sym.as_ref().map_or(known.range, |sym| known.range.meet(sym.range()));
    match slot {
        Some(axis) => {
            let dim = Dim::or_within(known.sym, || range).meet(&fact.shape.dim(axis.into()));
            let shape = fact.shape.knowing(axis.into(), &dim);
            fact.shape = if axis < 2 && dim.bounds().0 > 0 { shape.filled().clone() } else { shape };
        }
        None if read(fact, None).is_some() => {
            let sym = known.sym.or_else(|| fact.sym());
            *fact = Fact { range: fact.range.meet(range), ..fact.clone() }.with_sym(sym);
        }
        None => {}
    }
}

fn slots(fact: &Fact) -> impl Iterator<Item = Slot> + use<> {
    (0..fact.shape.listed() as u8).map(Some).chain([None])
}

/// Joins two arms. In a loop, `k` and `k+1` give `k` plus a slack, so that the loop's trend still shows.
pub(super) fn keep_offsets(merge: ValueId, a: &Fact, b: &Fact, outermost_loop: Option<ValueId>) -> Fact {
    let mut joined = a.join(b);
    let Some(outermost) = outermost_loop.filter(|_| a != b && a.has_value() && b.has_value()) else { return joined };
    for slot in slots(&joined) {
        let Some((a, b)) =
            read(a, slot).and_then(|a| a.sym).zip(read(b, slot).and_then(|b| b.sym)).filter(|(a, b)| a != b)
        else {
            continue;
        };
        let gap = b.minus(&a).map(|gap| gap.range().join(Range::ZERO)).filter(|gap| gap.magnitude().max < 1e6);
        if let Some(gap) = gap.filter(|_| a.varies_from(outermost) && b.varies_from(outermost)) {
            let sym = a.plus(&Sym::atom(AtomKind::Slack(merge, slot), gap));
            write(&mut joined, slot, Quantity { sym, range: Range::ANY });
        }
    }
    joined
}

impl Trends {
    pub fn none(plan: &Plan) -> Self {
        Self { tracked: Vec::new(), trips: plan.trips.clone(), most_trips: plan.trips.sym().cloned() }
    }

    pub fn find(
        body: &Body,
        repeated: &Loop,
        facts: &[Fact],
        before: &[Fact],
        repeats: &[Vec<Fact>],
        plan: &Plan,
    ) -> Self {
        let mut trends = Vec::new();
        for (position, carried) in repeated.carried.iter().enumerate() {
            let header = &facts[carried.header.index()];
            // Where it may be unset, only a shape that counts from `[]` describes it on every iteration.
            if header.may_be_unset && !header.shape.is_optional() {
                continue;
            }
            for slot in slots(header) {
                let tracked = || {
                    let own = read(header, slot)?.sym?;
                    let own = own.as_atom().filter(|atom| atom.root() == Some(carried.header))?;
                    let ends: Vec<Sym> =
                        repeats.iter().map(|facts| read(&facts[position], slot)?.sym).collect::<Option<_>>()?;
                    let trend = step(own, &ends, repeated.id).or_else(|| reach(own, &ends, repeated.id, plan))?;
                    let start = &before[position];
                    let start = read(start, slot)
                        .filter(|_| !start.may_be_unset || !start.has_value() || start.shape.is_optional())?;
                    Some(Tracked { position, after: carried.after, slot, own: own.clone(), start, trend })
                };
                trends.extend(tracked());
            }
        }
        let mut trends = Self { tracked: trends, ..Self::none(plan) };
        if let LoopKind::While { condition, .. } = repeated.kind {
            let tests = body.conjuncts(condition);
            if let Some((most, is_exact)) =
                tests.iter().find_map(|&test| trends.trips_allowed_by(body.op(test), facts, repeated.id))
            {
                let trips = Dim::or_within(Some(most.clone()), || Range::ANY);
                trends.trips = if is_exact && tests.len() == 1 { trips } else { trips.up_to() };
                trends.most_trips = Some(most);
            }
        }
        trends
    }

    /// The most iterations for which `test`, if it compares a counter with a limit, holds; and whether that is exact.
    fn trips_allowed_by(&self, test: &Op, facts: &[Fact], loop_id: ValueId) -> Option<(Sym, bool)> {
        let (low, high, is_strict) = match *test {
            Op::Binary(op @ (BinaryOp::Less | BinaryOp::LessEqual), a, b) => (a, b, op == BinaryOp::Less),
            Op::Binary(op @ (BinaryOp::Greater | BinaryOp::GreaterEqual), a, b) => (b, a, op == BinaryOp::Greater),
            _ => return None,
        };
        let [low, high] = [low, high].map(|side| read(&facts[side.index()], None)?.sym);
        let room = high?.minus(&low?)?.shifted(-i64::from(is_strict))?;
        self.tracked.iter().find_map(|Tracked { own, start, trend, .. }| {
            let Trend::Step(step) = trend else { return None };
            let slope = room.terms().iter().find(|term| term.atoms[..] == [own.clone()])?.coefficient;
            let used = step.range.times(Range::of(-slope as f64));
            let first = room
                .replaced(own, start.sym.as_ref()?)
                .filter(|first| !first.varies_from(loop_id) && used.min >= 1.0)?;
            Some((first.floor(used.min as i64)?.shifted(1)?.larger(&Sym::of(0))?, used.min == used.max))
        })
    }

    /// A bound on each size after the loop, however it is left.
    pub fn size_bounds(&self) -> impl Iterator<Item = ((ValueId, u8), Sym)> {
        self.tracked.iter().filter_map(|Tracked { after, slot, start, trend, .. }| {
            let most = match trend {
                Trend::Step(step) => {
                    let each = step.sym.clone().or_else(|| Sym::from_number(step.range.max))?.larger(&Sym::of(0))?;
                    start.sym.as_ref()?.plus(&each.times(self.most_trips.as_ref()?)?)
                }
                Trend::Reach { most, .. } => start.sym.as_ref()?.larger(most),
            };
            Some(((*after, (*slot)?), most?))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.tracked.is_empty()
    }

    /// Whether it tracks a size, or a counter that may be one.
    pub fn bounds_sizes(&self, plan: &Plan) -> bool {
        self.tracked.iter().any(|tracked| match &tracked.trend {
            Trend::Step(step) => {
                step.range != Range::ZERO
                    && (tracked.slot.is_some() || step.range.magnitude().max <= 2.0 && self.most_trips.is_some())
            }
            Trend::Reach { each, .. } => reached_before(tracked.start.sym.as_ref(), each.as_ref(), plan).is_some(),
        })
    }

    /// The facts before the loop, but for the quantities that are tracked, which keep those of the fixed point.
    pub fn restarted(&self, start: &[Fact], stable: &[Fact]) -> Vec<Fact> {
        let mut header = start.to_vec();
        for &Tracked { position, slot, .. } in &self.tracked {
            let (start, stable) = (&start[position], &stable[position]);
            let value = if stable.is(Class::Cell) { Value::every_cell(start.any_cell()) } else { stable.value.clone() };
            header[position] =
                Fact { range: if slot.is_some() { start.range } else { stable.range }, value, ..stable.clone() };
        }
        header
    }

    /// Sharpens the facts at the top of an iteration.
    pub fn in_loop(&self, mut header: Vec<Fact>, plan: &Plan) -> Vec<Fact> {
        let done = plan
            .span
            .as_ref()
            .and_then(|span| Sym::from(span.variable.clone()).minus(&span.run.first)?.divided(&Sym::of(span.run.step)));
        let done = Quantity { sym: done, range: Range::whole(0.0, self.trips.range().max - f64::from(plan.is_for)) };
        for tracked in &self.tracked {
            let known = match &tracked.trend {
                Trend::Step(step) => tracked.start.advanced(step, &done),
                Trend::Reach { each, most } => Quantity {
                    sym: reached_before(tracked.start.sym.as_ref(), each.as_ref(), plan),
                    range: tracked.start.range.join(tracked.start.range.larger(most.range())),
                },
            };
            write(&mut header[tracked.position], tracked.slot, known);
        }
        header
    }

    /// Sharpens the facts at the top of an iteration, given that it is the last.
    pub fn on_last_iteration(&self, mut header: Vec<Fact>) -> Vec<Fact> {
        let done = self.trips.sym().and_then(|trips| trips.shifted(-1));
        let done = Quantity { range: done.as_ref().map_or(Range::ANY, Sym::range), sym: done };
        for tracked in &self.tracked {
            if let Trend::Step(step) = &tracked.trend {
                write(&mut header[tracked.position], tracked.slot, tracked.start.advanced(step, &done));
            }
        }
        header
    }

    /// Sharpens the facts after the loop has run to its end.
    pub fn at_exit(&self, mut after: Vec<Fact>, assumed: &Assumptions) -> Vec<Fact> {
        let trips = Quantity { sym: self.trips.sym().cloned(), range: self.trips.range() };
        for Tracked { position, after: merge, slot, start, trend, .. } in &self.tracked {
            let known = match trend {
                Trend::Step(step) => {
                    let end = start.advanced(step, &trips);
                    // An outer loop can still see a trend through this one's slack.
                    let slack = || {
                        start
                            .sym
                            .as_ref()
                            .filter(|start| start.constant().is_none())?
                            .plus(&Sym::atom(AtomKind::Slack(*merge, *slot), step.range.times(trips.range)))
                    };
                    Quantity { sym: end.sym.or_else(slack), ..end }
                }
                Trend::Reach { most, .. } => {
                    let vanishes_with_loop = self.trips.sym().is_some_and(|trips| assumed.exceeds(trips, most, 0));
                    let is_reached = !assumed.may_be(&self.trips, 0) || vanishes_with_loop;
                    let sym = start.sym.as_ref().filter(|_| is_reached).and_then(|start| assumed.larger(start, most));
                    Quantity { sym, range: Range::ANY }
                }
            };
            write(&mut after[*position], *slot, known);
        }
        after
    }
}

impl Quantity {
    fn advanced(&self, step: &Self, times: &Self) -> Self {
        let sym = || self.sym.as_ref()?.plus(&step.sym.as_ref()?.times(times.sym.as_ref()?)?);
        Self { sym: sym(), range: self.range.plus(step.range.times(times.range)) }
    }
}

fn step(own: &Atom, ends: &[Sym], loop_id: ValueId) -> Option<Trend> {
    let gain = |end: &Sym| {
        end.minus(&own.clone().into()).filter(|gain| gain.is_whole() && !gain.mentions(&|atom| atom == own))
    };
    let gains: Vec<Sym> = ends.iter().map(gain).collect::<Option<_>>()?;
    let sym =
        gains.first().filter(|&first| !first.varies_from(loop_id) && gains.iter().all(|gain| gain == first)).cloned();
    Some(Trend::Step(Quantity { sym, range: gains.iter().fold(Range::NONE, |all, gain| all.join(gain.range())) }))
}

fn reach(own: &Atom, ends: &[Sym], loop_id: ValueId, plan: &Plan) -> Option<Trend> {
    let options = ends.first().filter(|&first| ends.iter().all(|end| end == first))?.options(true);
    let is_own = |option: &&Sym| option.as_atom() == Some(own);
    options.iter().find(is_own)?;
    let peak = |option: &Sym| match &plan.span {
        Some(span) if option.varies_from(loop_id) => {
            span.peak(option).map(|(peak, _)| peak).filter(|peak| !peak.varies_from(loop_id))
        }
        _ => (!option.varies_from(loop_id)).then(|| option.clone()),
    };
    let most = options.iter().filter(|option| !is_own(option)).map(peak).reduce(|a, b| a?.larger(&b?))??;
    Some(Trend::Reach { each: options.iter().find(|option| !is_own(option) && options.len() == 2).cloned(), most })
}

/// The size at the top of an iteration, if each raises it further than the last and the start covers "iteration 0".
fn reached_before(start: Option<&Sym>, each: Option<&Sym>, plan: &Plan) -> Option<Sym> {
    let span = plan.span.as_ref()?;
    span.peak(each?).filter(|&(_, is_last)| is_last)?;
    let previous = each?.replaced(&span.variable, &Sym::from(span.variable.clone()).shifted(-span.run.step)?)?;
    let lead = start?.minus(&previous.replaced(&span.variable, &span.run.first)?)?;
    start?.larger(&previous).filter(|_| lead.range().min >= 0.0)
}
