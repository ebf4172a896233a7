//! A function's code in; out, which arrays need no storage, and which are live where.
//!
//! A lazy array is computed where it is used, so each use of it is also a use of the arrays that it is made from.
//! Any choice of lazy arrays is correct. The choice here avoids computing an element twice, and avoids keeping an
//! array alive past an assignment that could otherwise change it in place.

mod liveness;

use std::collections::BTreeSet;
use std::rc::Rc;

use pcode::{Code, Inst, Item, Loop, Op, Size, Type, Use, VarId};
use rustc_hash::FxHashMap;

use super::natives::has_effect;
use crate::budgets::{LONGEST_CHAIN, MOST_LAZY_READERS};

pub(super) type Live = Rc<BTreeSet<VarId>>;

#[derive(Default)]
pub(super) struct Plan {
    variables: Vec<Variable>,
    /// By address: of an instruction, a region (after its `phi`s), a block (at its start) or a loop (at its head).
    live: FxHashMap<(Point, usize), Live>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Point {
    AfterInst,
    AfterRegion,
    BlockStart,
    LoopHead,
}

#[derive(Clone, Default)]
struct Variable {
    position: usize,
    /// How many loops are around its definition.
    depth: usize,
    is_lazy: bool,
    /// An element costs no more than a load.
    is_cheap: bool,
    /// It is a range of integers, perhaps shifted or stretched.
    is_range: bool,
    /// It is a subscript, or a range from which one is made.
    is_subscript: bool,
    /// It is one addition or product of a row and a column, which costs less than a load that misses the cache.
    is_outer: bool,
    /// Some one use reads each element many times.
    is_repeated: bool,
    /// The element-wise operations that read each element once.
    readers: Vec<VarId>,
    /// If it is lazy for several readers: the array from whose elements they all come to it.
    pass: Option<VarId>,
    needs_linear: bool,
    needs_storage: bool,
    /// Where its block may be taken over.
    consumed_at: Vec<usize>,
    /// Uses of all its elements, and of single ones.
    sweeps: usize,
    picks: usize,
    last_use: usize,
    /// The uses that lie in loops: for each, the outermost such loop.
    used_in: Vec<usize>,
    sources: Vec<VarId>,
    chain: usize,
}

impl Variable {
    fn is_range_for_subscript(&self) -> bool {
        self.is_range && self.is_subscript
    }
}

impl Plan {
    pub fn new(code: &Code, types: &[Type]) -> Plan {
        let variables = vec![Variable::default(); types.len()];
        let mut survey = Survey { types, variables, ..Survey::default() };
        if types.iter().all(Type::is_scalar) {
            return Plan { variables: survey.variables, live: FxHashMap::default() };
        }
        survey.block(&code.body);
        survey.choose();
        let plan = Plan { variables: survey.variables, live: FxHashMap::default() };
        liveness::recorded_in(plan, code, types)
    }

    pub fn is_lazy(&self, var: VarId) -> bool {
        self.variables[var.index()].is_lazy
    }

    /// Whether single elements are picked from it by their linear index.
    pub fn needs_linear(&self, var: VarId) -> bool {
        self.variables[var.index()].needs_linear
    }

    pub fn is_range_for_subscript(&self, var: VarId) -> bool {
        self.variables[var.index()].is_range_for_subscript()
    }

    pub fn is_consumed(&self, var: VarId) -> bool {
        !self.variables[var.index()].consumed_at.is_empty()
    }

    pub fn after_inst(&self, inst: &Inst) -> Live {
        self.at(Point::AfterInst, inst)
    }

    pub fn after_region(&self, region: &Item) -> Live {
        self.at(Point::AfterRegion, region)
    }

    pub fn at_start(&self, block: &pcode::Block) -> Live {
        self.at(Point::BlockStart, block)
    }

    /// Leaves out the loop's own `phi`s.
    pub fn at_head(&self, region: &Loop) -> Live {
        self.at(Point::LoopHead, region)
    }

    fn at<T>(&self, point: Point, node: &T) -> Live {
        self.live.get(&(point, std::ptr::from_ref(node).addr())).cloned().unwrap_or_default()
    }

    fn record<T>(&mut self, point: Point, node: &T, live: &Live) {
        self.live.insert((point, std::ptr::from_ref(node).addr()), live.clone());
    }
}

#[derive(Default)]
struct Survey<'p> {
    types: &'p [Type],
    variables: Vec<Variable>,
    position: usize,
    /// The arrays that could be lazy, in order.
    candidates: Vec<VarId>,
    effects: Vec<usize>,
    loop_ends: Vec<usize>,
    /// The number and the `phi`s of each loop around here.
    open: Vec<(usize, Vec<VarId>)>,
}

impl Survey<'_> {
    fn block(&mut self, block: &[Item]) {
        for item in block {
            stacker::maybe_grow(256 << 10, 4 << 20, || match item {
                Item::Inst(inst) => self.instruction(inst),
                Item::If { branch, then, otherwise } => {
                    self.sweep_all([&branch.left, &branch.right]);
                    self.block(then);
                    self.block(otherwise);
                }
                Item::Loop(region) => self.loop_region(region),
            });
        }
    }

    fn loop_region(&mut self, region: &Loop) {
        let phis: Vec<&Inst> = region.head.iter().filter(|inst| inst.op == Op::Phi).collect();
        self.position += 1;
        phis.iter().for_each(|phi| self.consume(&phi.uses[0]));
        let number = self.loop_ends.len();
        self.loop_ends.push(0);
        self.open.push((number, phis.iter().map(|phi| phi.defs[0]).collect()));
        for inst in &region.head {
            if inst.op == Op::Phi { self.define(inst) } else { self.instruction(inst) }
        }
        self.sweep_all(region.exit.iter().flat_map(|exit| [&exit.left, &exit.right]));
        self.block(&region.body);
        self.position += 1;
        phis.iter().flat_map(|phi| &phi.uses[1..]).for_each(|operand| self.consume(operand));
        self.open.pop();
        self.loop_ends[number] = self.position;
    }

    fn instruction(&mut self, inst: &Inst) {
        self.position += 1;
        let uses = &inst.uses;
        let subscripts = match inst.op {
            Op::Index => &uses[1..],
            Op::Assign | Op::Update => &uses[2..],
            _ => &[],
        };
        subscripts.iter().filter_map(Use::as_var).for_each(|var| self.variables[var.index()].is_subscript = true);
        match &inst.op {
            Op::Size => {}
            Op::Phi | Op::Return | Op::PutResults => uses.iter().for_each(|operand| self.consume(operand)),
            Op::Assign | Op::Update | Op::Reach => {
                self.consume(&uses[0]);
                self.sweep_all(&uses[1..]);
            }
            Op::Extend => {
                self.sweep_all(uses);
                extended(inst).into_iter().for_each(|operand| self.consume(operand));
            }
            Op::Index if uses[1..].iter().all(|operand| self.is_single(operand)) => self.pick(&uses[0], &uses[1..]),
            Op::Call(_) => {
                self.effects.push(self.position);
                for operand in uses {
                    self.note(operand).into_iter().for_each(|variable| variable.needs_storage = true);
                }
            }
            op => {
                if matches!(op, Op::Native(name) if has_effect(name)) {
                    self.effects.push(self.position);
                }
                self.sweep_all(uses);
                if is_elementwise(op) {
                    self.note_expansion(inst);
                }
            }
        }
        self.define(inst);
    }

    fn is_single(&self, operand: &Use) -> bool {
        !matches!(operand, Use::Str(_)) && Type::of(operand, self.types).is_scalar()
    }

    /// An operand that is expanded along a dimension is read many times over.
    fn note_expansion(&mut self, inst: &Inst) {
        let Some(result) = inst.defs.first().map(|var| &self.types[var.index()].sizes) else { return };
        let mut expanded = 0;
        for var in inst.uses.iter().filter_map(Use::as_var) {
            let own = &self.types[var.index()].sizes;
            let is_unit = |axis: usize| own.get(axis).is_none_or(|size| *size == Size::Known(1));
            let variable = &mut self.variables[var.index()];
            if result.iter().enumerate().any(|(axis, size)| is_unit(axis) && *size != Size::Known(1)) {
                (variable.sweeps, variable.is_repeated) = (variable.sweeps + 1, true);
                expanded += usize::from(!own.is_empty());
            } else if inst.defs.len() == 1 {
                variable.readers.push(inst.defs[0]);
            }
        }
        self.variables[inst.defs[0].index()].is_outer =
            expanded == 2 && matches!(inst.op, Op::Add | Op::Sub | Op::MulElements);
    }

    fn define(&mut self, inst: &Inst) {
        let is_view = matches!(inst.op, Op::Move | Op::Reshape | Op::Transpose | Op::Permute | Op::Index);
        let is_generator = matches!(inst.op, Op::Colon | Op::Fill);
        for &var in &inst.defs {
            let arrays = inst.uses.iter().filter_map(Use::as_var).filter(|used| !self.types[used.index()].is_scalar());
            let keeps_range = matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Move | Op::Transpose)
                && matches!(Vec::from_iter(arrays.clone())[..], [only] if self.variables[only.index()].is_range);
            let is_range = self.types[var.index()].held == pcode::Held::Int && (inst.op == Op::Colon || keeps_range);
            let variable = &mut self.variables[var.index()];
            (variable.position, variable.depth) = (self.position, self.open.len());
            if !self.types[var.index()].is_scalar() && (is_view || is_generator || is_elementwise(&inst.op)) {
                (variable.is_cheap, variable.is_range) = (is_view || is_generator, is_range);
                variable.sources = arrays.collect();
                self.candidates.push(var);
            }
        }
    }

    fn note(&mut self, operand: &Use) -> Option<&mut Variable> {
        let var = operand.as_var().filter(|var| !self.types[var.index()].is_scalar())?;
        let variable = &mut self.variables[var.index()];
        variable.last_use = self.position;
        variable.used_in.extend(self.open.get(variable.depth).map(|(number, _)| number));
        Some(variable)
    }

    fn consume(&mut self, operand: &Use) {
        let position = self.position;
        if let Some(variable) = self.note(operand) {
            variable.consumed_at.push(position);
        }
    }

    fn sweep_all<'u>(&mut self, operands: impl IntoIterator<Item = &'u Use>) {
        let depth = self.open.len();
        for operand in operands {
            if let Some(variable) = self.note(operand) {
                variable.sweeps += if depth > variable.depth { 2 } else { 1 };
                variable.is_repeated |= depth > variable.depth;
            }
        }
    }

    /// Picks in a nest sweep the array once if each loop's counter is one of the subscripts.
    fn pick(&mut self, base: &Use, subscripts: &[Use]) {
        let Some(var) = base.as_var() else { return };
        let loops = self.open.get(self.variables[var.index()].depth..).unwrap_or_default();
        let counts = |(_, phis): &(usize, Vec<VarId>)| phis.iter().any(|&phi| subscripts.contains(&phi.into()));
        let sweeps = if loops.is_empty() { 0 } else { 2 - usize::from(loops.iter().all(counts)) };
        let is_folded = subscripts.len() < self.types[var.index()].sizes.len();
        if let Some(variable) = self.note(base) {
            variable.sweeps += sweeps;
            variable.is_repeated |= sweeps > 1;
            variable.picks += 1;
            variable.needs_linear |= is_folded;
        }
    }

    /// Goes from last to first, as a lazy array passes its uses on to its sources.
    fn choose(&mut self) {
        for &var in self.candidates.iter().rev() {
            let variable = &self.variables[var.index()];
            let loop_ends = variable.used_in.iter().map(|&number| self.loop_ends[number]);
            let last_use = loop_ends.fold(variable.last_use, usize::max);
            let lies_between = |positions: &[usize]| {
                let next = positions.partition_point(|&position| position <= variable.position);
                positions.get(next).is_some_and(|&position| position < last_use)
            };
            let (pass, is_range) = (self.only_pass(variable), variable.is_range_for_subscript());
            let is_light = variable.is_outer && !variable.is_repeated && variable.sweeps <= MOST_LAZY_READERS;
            let sweeps = if pass.is_some() { 1 } else { variable.sweeps };
            let is_worth_it = (sweeps <= 1 || is_light) && variable.picks <= 3 && !lies_between(&self.effects);
            let is_lazy = (variable.is_cheap || is_range || is_worth_it)
                && variable.consumed_at.is_empty()
                && !variable.needs_storage
                && variable.chain < LONGEST_CHAIN
                && !variable.sources.iter().any(|source| lies_between(&self.variables[source.index()].consumed_at));
            if !is_lazy {
                continue;
            }
            // Each reader of a shared array is one more way down the chain, so few may follow one another.
            let links = if pass.is_some() && variable.sweeps > 1 { LONGEST_CHAIN / 4 } else { 1 };
            let picks = variable.picks.div_ceil(if pass.is_some() { variable.sweeps } else { 1 });
            let (repeats, chain) = (sweeps.saturating_sub(1), variable.chain + links);
            for source in variable.sources.clone() {
                let source = &mut self.variables[source.index()];
                source.last_use = source.last_use.max(last_use);
                source.sweeps += repeats.min(2);
                source.is_repeated |= repeats > 0;
                source.is_subscript |= is_range;
                source.picks = (source.picks + picks).min(4);
                source.chain = source.chain.max(chain);
            }
            let variable = &mut self.variables[var.index()];
            (variable.is_lazy, variable.pass) = (true, pass);
        }
    }

    /// The array for whose elements all the uses of this one are made, each at the same place. Then an element is
    /// computed once for them all, as `r` is in `r .* sqrt(r)`.
    fn only_pass(&self, variable: &Variable) -> Option<VarId> {
        let mut passes = variable.readers.iter().map(|&reader| self.variables[reader.index()].pass.unwrap_or(reader));
        let are_all = variable.sweeps == variable.readers.len() && variable.sweeps <= MOST_LAZY_READERS;
        passes.next().filter(|&first| are_all && passes.all(|other| other == first))
    }
}

fn is_elementwise(op: &Op) -> bool {
    use Op::*;
    match op {
        Native(name) => !has_effect(name),
        Add | Sub | Mul | LeftDivide | RightDivide | Pow | And | Nor | Xor | Or | Negate | Not => true,
        MulElements | LeftDivideElements | RightDivideElements | PowElements | Compare(_) | Map(_) => true,
        _ => false,
    }
}

/// The part of an `extend` that grows.
pub(super) fn extended(inst: &Inst) -> Option<&Use> {
    let Use::Int(position @ 1..) = inst.uses[1] else { return None };
    inst.uses[2..].get(position as usize - 1)
}
