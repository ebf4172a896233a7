//! Regions. A `phi` becomes variables that each edge assigns, and a loop that counts becomes a `For`.

use pcode::{Branch, Held, Inst, Item, Op, Relation, Size, Use, VarId, falls_through, leading_phis, walk};

use super::array::{Array, Source, Storage, Value};
use super::plan::Live;
use super::{Expander, Expanding, word_type};
use crate::model::*;

/// A place where edges meet.
#[derive(Clone)]
struct Join<'p> {
    phis: Vec<(&'p Inst, Slot)>,
    live: Live,
    next_edge: usize,
    /// The blocks that stay with their owners across the join.
    kept: Vec<(VarId, Storage)>,
}

/// The variables of one `phi`. For an array, they are its pointer, its capacity and its sizes.
#[derive(Clone)]
struct Slot {
    parts: Vec<Operand>,
    object: Option<ObjectId>,
    /// The sizes are operands from before the region, which no edge assigns.
    is_steady: bool,
}

pub(super) struct OpenLoop<'p> {
    head: Join<'p>,
    exit: Join<'p>,
}

impl<'p> Expander<'p, '_> {
    pub(super) fn block(&mut self, block: &'p pcode::Block) -> Expanding<()> {
        self.frame.live = self.frame.plan.at_start(block);
        self.free_dead();
        self.items(block)
    }

    pub(super) fn items(&mut self, block: &'p [Item]) -> Expanding<()> {
        for (position, item) in block.iter().enumerate() {
            let join = |this: &mut Self| {
                this.join(item, leading_phis(&block[position + 1..]), this.frame.plan.after_region(item))
            };
            match item {
                Item::Inst(inst) if inst.op == Op::Phi => {}
                Item::Inst(inst) if inst.op.is_jump() => self.jump(inst)?,
                Item::Inst(inst) => self.step(inst)?,
                Item::If { branch, then, otherwise } => {
                    let after = join(self);
                    self.conditional(branch, [then, otherwise], after)?;
                }
                Item::Loop(region) => {
                    let after = join(self);
                    self.loop_region(item, region, after)?;
                }
            }
        }
        Ok(())
    }

    fn step(&mut self, inst: &'p Inst) -> Expanding<()> {
        self.frame.live = self.frame.plan.after_inst(inst);
        self.instruction(inst)
    }

    fn jump(&mut self, inst: &'p Inst) -> Expanding<()> {
        self.locate(inst.origin);
        match (&inst.op, self.frame.loops.pop()) {
            (Op::Break | Op::Continue, Some(mut open)) => {
                let leaves = inst.op == Op::Break;
                self.cross(if leaves { &mut open.exit } else { &mut open.head })?;
                self.out.push(if leaves { StmtKind::Break } else { StmtKind::Continue });
                self.frame.loops.push(open);
            }
            (op, open) => {
                self.frame.loops.extend(open);
                if *op == Op::Error {
                    self.push_all(&inst.uses)?;
                    self.out.service(Service::Raise, None);
                } else {
                    self.return_results(&inst.uses)?;
                }
            }
        }
        Ok(())
    }

    fn condition(&mut self, branch: &Branch) -> Expanding<Condition> {
        self.locate(branch.origin);
        let left = match self.value(&branch.left) {
            Value::Array(array)
                if branch.right == Use::Int(0) && matches!(branch.relation, Relation::Eq | Relation::Ne) =>
            {
                self.all_true(&array)?
            }
            left => self.only_element(left)?,
        };
        let right = self.value(&branch.right);
        let right = self.only_element(right)?;
        Ok(self.comparison(branch.relation, left, right))
    }

    fn conditional(&mut self, branch: &Branch, arms: [&'p pcode::Block; 2], mut after: Join<'p>) -> Expanding<()> {
        let condition = self.condition(branch)?;
        if let Some(message) = plain_error(arms[0]) {
            let taken = self.out.compute(Expr::Test(condition));
            if let [Item::Inst(error)] = &arms[0][..] {
                self.locate(error.origin);
            }
            self.check(Compare::Equal, taken, 0, message);
            self.block(arms[1])?;
            if falls_through(arms[1]) {
                self.cross(&mut after)?;
            }
        } else {
            let (before, origin) = (self.frame.owned.clone(), self.out.origin);
            let mut expand = |arm: &'p pcode::Block| {
                self.frame.owned.clone_from(&before);
                self.nested(|this| {
                    this.block(arm)?;
                    if falls_through(arm) { this.cross(&mut after) } else { Ok(()) }
                })
            };
            let (then, otherwise) = (expand(arms[0])?, expand(arms[1])?);
            self.out.origin = origin;
            self.out.push(StmtKind::If { condition, then, otherwise });
        }
        self.arrive(&after);
        self.free_dead();
        Ok(())
    }

    fn loop_region(&mut self, item: &Item, region: &'p pcode::Loop, exit: Join<'p>) -> Expanding<()> {
        let phis: Vec<&Inst> = region.head.iter().filter(|inst| inst.op == Op::Phi).collect();
        let count = phis.len();
        let counter = self.counter(region).filter(|_| count == region.head.len());
        let others = phis.into_iter().filter(|phi| counter.is_none_or(|(counter, _)| !std::ptr::eq(counter, *phi)));
        let mut head = self.join(item, others.collect(), self.frame.plan.at_head(region));
        self.cross(&mut head)?;
        self.arrive(&head);
        let mut open = OpenLoop { head, exit };
        if let (Some((phi, step)), Some(branch)) = (counter, &region.exit) {
            open = self.counted(region, phi, step, branch, open)?;
        } else {
            self.out.open();
            region.head[count..].iter().try_for_each(|inst| self.step(inst))?;
            if let Some(branch) = &region.exit {
                let (condition, before) = (self.condition(branch)?, self.frame.owned.clone());
                let mut then = self.nested(|this| this.cross(&mut open.exit))?;
                then.push(Stmt { kind: StmtKind::Break, origin: self.out.origin });
                self.out.push(StmtKind::If { condition, then, otherwise: Vec::new() });
                self.frame.owned = before;
            }
            let origin = self.out.origin;
            open = self.iteration(region, open)?;
            let body = self.out.close();
            self.out.origin = origin;
            self.out.push(StmtKind::Loop(body));
        }
        self.arrive(&open.exit);
        self.free_dead();
        Ok(())
    }

    fn iteration(&mut self, region: &'p pcode::Loop, open: OpenLoop<'p>) -> Expanding<OpenLoop<'p>> {
        self.frame.loops.push(open);
        stacker::maybe_grow(256 << 10, 4 << 20, || self.block(&region.body))?;
        let Some(mut open) = self.frame.loops.pop() else { return self.refuse("a loop was lost") };
        if falls_through(&region.body) {
            self.cross(&mut open.head)?;
        }
        Ok(open)
    }

    /// The integer `phi` that the exit tests against a fixed limit, and the constant that each iteration adds to it.
    fn counter(&self, region: &'p pcode::Loop) -> Option<(&'p Inst, i64)> {
        let branch = region.exit.as_ref()?;
        let phi = region.head.iter().find(|phi| phi.defs.first().copied() == branch.left.as_var())?;
        let next = phi.uses.get(1).filter(|next| phi.uses[1..].iter().all(|other| other == *next))?.as_var()?;
        let mut step = None;
        walk(&region.body, &mut |inst| match (&inst.op, &inst.uses[..]) {
            (Op::Add, [old, Use::Int(added)]) if inst.defs == [next] && *old == branch.left => step = Some(*added),
            _ => {}
        });
        let is_integer = |operand: &Use| self.type_of(operand).kind() == pcode::Type::scalar(Held::Int).kind();
        let is_fixed = region.head.iter().all(|inst| inst.defs.first().copied() != branch.right.as_var());
        let step = step.filter(|&step| i32::try_from(step).is_ok() && step != 0)?;
        let relation = if step > 0 { Relation::Gt } else { Relation::Lt };
        let are_integers = [&branch.left, &branch.right, &phi.uses[0]].into_iter().all(is_integer);
        (branch.relation == relation && is_fixed && are_integers).then_some((phi, step))
    }

    fn counted(
        &mut self,
        region: &'p pcode::Loop,
        phi: &Inst,
        step: i64,
        branch: &Branch,
        mut open: OpenLoop<'p>,
    ) -> Expanding<OpenLoop<'p>> {
        self.locate(branch.origin);
        let (origin, counter) = (self.out.origin, phi.defs[0]);
        let mut integer = |operand| {
            let value = self.value(operand);
            self.only_element(value).map(|value| self.convert(value, Type::Int, None))
        };
        let (start, limit) = (integer(&phi.uses[0])?, integer(&branch.right)?);
        let trips = self.trips(start, step.into(), limit);
        let var = self.out.variable(Type::Int);
        self.name(var.into(), counter);
        let distance = self.out.binary(Binary::Mul, trips, step);
        let past_end = self.out.binary(Binary::Add, start, distance);
        let last = self.mutable(past_end);
        let breaks = pcode::Edges::at_exit(region) > 1;
        let has_left = self.mutable(0);

        // The edge from the exit test comes first among the operands, but its code follows the loop.
        let (at_head, mut exit) = (self.frame.owned.clone(), open.exit.clone());
        self.frame.values[counter.index()] = Some(Value::Scalar(past_end));
        let finished = self.nested(|this| this.cross(&mut exit))?;
        (self.frame.owned, open.exit) = (at_head, exit);

        self.frame.values[counter.index()] = Some(Value::Scalar(var.into()));
        self.out.open();
        let open = self.iteration(region, open)?;
        let mut body = self.out.close();
        self.out.origin = origin;
        mark_breaks(&mut body, &[(has_left, 1.into()), (last, var.into())]);
        let inductions = vec![Induction { var, start, step: step.into() }];
        self.out.push(StmtKind::For(For {
            trips,
            inductions,
            body,
            parallel: None,
            notes: Notes::of(&region.directives),
        }));
        if breaks {
            let condition = Condition::new(Compare::Equal, has_left, 0);
            self.out.push(StmtKind::If { condition, then: finished, otherwise: Vec::new() });
        } else {
            self.out.function.body.extend(finished);
        }
        self.frame.values[counter.index()] = Some(Value::Scalar(last.into()));
        Ok(open)
    }

    fn join(&mut self, region: &Item, phis: Vec<&'p Inst>, live: Live) -> Join<'p> {
        let steady = self.steady_sizes(region, &phis);
        let slot = |(phi, steady): (&'p Inst, Option<Vec<Operand>>)| {
            let ty = self.result_type(phi);
            let mut parts = Vec::new();
            if ty.is_scalar() {
                parts.push(self.out.variable(word_type(ty.held)).into());
                self.name(parts[0], phi.defs[0]);
            } else {
                parts.extend([(); 2].map(|()| Operand::from(self.out.variable(Type::Int))));
                for (axis, size) in ty.sizes.iter().enumerate() {
                    let before = steady.as_ref().map(|sizes| sizes[axis]);
                    let known = if let Size::Known(size) = *size { Some(self.size_literal(size)) } else { before };
                    parts.push(known.unwrap_or_else(|| self.out.variable(Type::Int).into()));
                }
            }
            (phi, Slot { parts, object: None, is_steady: steady.is_some() })
        };
        Join { phis: phis.into_iter().zip(steady).map(slot).collect(), live, next_edge: 0, kept: Vec::new() }
    }

    /// The code on the next edge into `join`.
    fn cross(&mut self, join: &mut Join<'p>) -> Expanding<()> {
        self.frame.live = join.live.clone();
        for (phi, _) in &join.phis {
            if self.frame.live.contains(&phi.defs[0]) {
                std::rc::Rc::make_mut(&mut self.frame.live).remove(&phi.defs[0]);
            }
        }
        let mut moves = Vec::new();
        for (phi, slot) in &mut join.phis {
            let (ty, operand) = (self.result_type(phi), &phi.uses[join.next_edge]);
            self.frame.defining = Some(phi.defs[0]);
            let value = if *operand == Use::Undefined && !ty.is_scalar() {
                let sizes: Vec<Operand> =
                    slot.parts[2..].iter().map(|size| size.as_int().unwrap_or(0).into()).collect();
                let words = self.words(&sizes);
                Value::Array(Array::new(word_type(ty.held), sizes, Source::Stored(self.allocate(words))))
            } else {
                let value = self.value(operand);
                self.coerce(value, ty)?
            };
            let parts = match value {
                Value::Scalar(value) => vec![value],
                Value::Array(array) => {
                    let array = self.take_to_read(&array)?;
                    let Some(storage) = array.storage() else { continue };
                    self.transfer(storage.object, *slot.object.get_or_insert(storage.object));
                    let sizes = if slot.is_steady { &[][..] } else { &array.sizes };
                    [&[storage.pointer, storage.capacity], sizes].concat()
                }
            };
            let changes = slot.parts.iter().zip(parts).filter(|(part, value)| **part != *value);
            moves.extend(changes.filter_map(|(part, value)| Some((part.as_var()?, value))));
        }
        self.free_dead();
        let targets: Vec<Operand> = moves.iter().map(|(target, _)| Operand::Var(*target)).collect();
        for (_, value) in moves.iter_mut().filter(|(_, value)| targets.contains(value)) {
            *value = self.mutable(*value).into();
        }
        moves.into_iter().for_each(|(target, value)| self.out.assign(target, value));
        join.next_edge += 1;
        join.kept.clone_from(&self.frame.owned);
        Ok(())
    }

    pub(super) fn transfer(&mut self, from: ObjectId, to: ObjectId) {
        if from != to {
            self.out.push(StmtKind::Transfer { from, to });
        }
    }

    fn arrive(&mut self, join: &Join<'p>) {
        self.frame.owned.clone_from(&join.kept);
        self.frame.live = join.live.clone();
        for (phi, Slot { parts, object, .. }) in &join.phis {
            let value = match *object {
                None => Value::Scalar(parts[0]),
                Some(object) => {
                    let storage = Storage { object, pointer: parts[0], capacity: parts[1] };
                    self.frame.owned.push((phi.defs[0], storage));
                    self.naturals.extend(&parts[2..]);
                    let ty = word_type(self.result_type(phi).held);
                    Value::Array(Array::new(ty, parts[2..].to_vec(), Source::Stored(storage)))
                }
            };
            self.bind(phi.defs[0], value);
        }
    }
}

/// The message of a block that only stops the program, with a text that needs no formatting.
fn plain_error(block: &[Item]) -> Option<&str> {
    let [Item::Inst(Inst { op: Op::Error, uses, .. })] = block else { return None };
    let [Use::Str(text)] = &uses[..] else { return None };
    (!text.contains(['%', '\\', '{'])).then_some(text)
}

/// Puts assignments before each `Break` of the loop that directly encloses `block`.
fn mark_breaks(block: &mut Block, assignments: &[(Var, Operand)]) {
    for stmt in block.iter_mut().filter(|stmt| matches!(stmt.kind, StmtKind::If { .. })) {
        stmt.blocks_mut().for_each(|arm| mark_breaks(arm, assignments));
    }
    if let Some(jump) = block.pop_if(|last| last.kind == StmtKind::Break) {
        let assign = |&(var, value)| Stmt { kind: StmtKind::Assign(var, Expr::Copy(value)), origin: jump.origin };
        block.extend(assignments.iter().map(assign));
        block.push(jump);
    }
}
