//! Takes the growth out of a counted loop whose every iteration stores at subscripts that move steadily. The array is
//! grown once to reach the first and the last of them, so the loop only updates it and its iterations can be spread.

use pcode::{Branch, Inst, Item, Loop, Op, Relation, Use, VarId, walk};
use rustc_hash::FxHashMap;

use crate::code::unit::Variable;

pub(super) fn grow_ahead(block: &mut pcode::Block, variables: &mut Vec<Variable>) {
    for mut item in std::mem::take(block) {
        base::with_stack(|| match &mut item {
            Item::Inst(_) => {}
            Item::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| grow_ahead(arm, variables))
            }
            Item::Loop(region) => {
                grow_ahead(&mut region.body, variables);
                for position in 1..region.head.len() {
                    block.extend(take_growth_out(region, position, variables).into_iter().flatten());
                }
            }
        });
        block.push(item);
    }
}

/// The code to put before the loop, if it applies to the array whose `phi` is at `position`.
fn take_growth_out(region: &mut Loop, position: usize, variables: &mut Vec<Variable>) -> Option<[Item; 2]> {
    let (exit, counter, phi) = (region.exit.clone()?, region.head[0].clone(), region.head[position].clone());
    let ([start, Use::Var(next)], [entering, Use::Var(last)]) = (&counter.uses[..], &phi.uses[..]) else { return None };
    if variables[phi.defs[0].index()].ty.is_scalar()
        || pcode::Edges::at_exit(region) > 1
        || !pcode::falls_through(&region.body)
    {
        return None;
    }
    let survey = Survey::of(region);
    let chain = survey.chain(phi.defs[0], *last)?;
    let grows: Vec<&Inst> = chain.iter().copied().filter(|inst| inst.op == Op::Assign).collect();
    let is_steady =
        |subscript: &Use| survey.degree(subscript, counter.defs[0], variables).is_some_and(|degree| degree <= 1);
    let has_unit_step = matches!(survey.certain.get(next)?.uses[..], [_, Use::Int(1 | -1)]);
    if grows.is_empty() || !has_unit_step || !grows.iter().flat_map(|inst| &inst.uses[2..]).all(is_steady) {
        return None;
    }
    let (mut then, mut array) = (Vec::new(), entering.clone());
    for end in [&exit.right, start] {
        let mut copies = FxHashMap::from_iter([(counter.defs[0], end.clone())]);
        for inst in &grows {
            let subscripts: Vec<Use> = inst.uses[2..]
                .iter()
                .map(|subscript| survey.copy(subscript, &mut copies, variables, &mut then))
                .collect();
            let grown = like(phi.defs[0], variables);
            then.push(Item::Inst(Inst {
                op: Op::Reach,
                defs: vec![grown],
                uses: [vec![array], subscripts].concat(),
                origin: inst.origin,
            }));
            array = grown.into();
        }
    }
    let updated: Vec<VarId> = grows.iter().map(|inst| inst.defs[0]).collect();
    for item in &mut region.body {
        match item {
            Item::Inst(inst) if inst.defs.first().is_some_and(|var| updated.contains(var)) => inst.op = Op::Update,
            _ => {}
        }
    }
    let merged = like(phi.defs[0], variables);
    region.head[position].uses[0] = merged.into();
    let relation = if exit.relation == Relation::Gt { Relation::Le } else { Relation::Ge };
    let runs = Item::If { branch: Branch { relation, left: start.clone(), ..exit }, then, otherwise: Vec::new() };
    Some([runs, Item::Inst(Inst { defs: vec![merged], uses: vec![array, entering.clone()], ..phi.clone() })])
}

fn like(var: VarId, variables: &mut Vec<Variable>) -> VarId {
    variables.push(variables[var.index()].clone());
    VarId(variables.len() as u32 - 1)
}

struct Survey<'a> {
    /// The definitions that every iteration runs.
    certain: FxHashMap<VarId, &'a Inst>,
    /// How often the body's instructions use each variable that the loop defines.
    uses: FxHashMap<VarId, usize>,
    tested: Vec<&'a Use>,
}

impl<'a> Survey<'a> {
    fn of(region: &'a Loop) -> Self {
        let defined =
            |item: &'a Item| if let Item::Inst(inst) = item { Some((*inst.defs.first()?, inst)) } else { None };
        let mut uses: FxHashMap<VarId, usize> = region.head.iter().map(|phi| (phi.defs[0], 0)).collect();
        walk(&region.body, &mut |inst| uses.extend(inst.defs.iter().map(|&var| (var, 0))));
        let mut count = |inst: &Inst| {
            inst.uses.iter().filter_map(Use::as_var).for_each(|var| _ = uses.entry(var).and_modify(|count| *count += 1))
        };
        walk(&region.body, &mut count);
        region.head.iter().for_each(count);
        Survey {
            certain: region.body.iter().filter_map(defined).collect(),
            uses,
            tested: pcode::branch_operands(&region.body),
        }
    }

    /// The stores that lead from the array at the head to the one at the body's end, if nothing else looks at it.
    fn chain(&self, header: VarId, mut last: VarId) -> Option<Vec<&'a Inst>> {
        let is_unseen = |var: VarId| self.uses.get(&var) == Some(&1) && !self.tested.contains(&&Use::Var(var));
        let mut chain = Vec::new();
        while last != header {
            let inst =
                self.certain.get(&last).filter(|inst| matches!(inst.op, Op::Assign | Op::Update) && is_unseen(last))?;
            chain.insert(0, *inst);
            last = inst.uses[0].as_var()?;
        }
        // A subscript of one kind could mean another place once a subscript of the other has grown the array.
        (is_unseen(header) && chain.iter().all(|inst| inst.uses.len() == chain[0].uses.len())).then_some(chain)
    }

    /// The degree of a scalar as a polynomial in the counter.
    fn degree(&self, operand: &Use, counter: VarId, variables: &[Variable]) -> Option<usize> {
        match operand {
            Use::Str(_) | Use::Undefined => None,
            Use::Var(var) if !variables[var.index()].ty.is_scalar() => None,
            Use::Var(var) if *var == counter => Some(1),
            Use::Var(var) if self.uses.contains_key(var) => {
                let inst =
                    self.certain.get(var).filter(|inst| matches!(inst.op, Op::Add | Op::Sub | Op::Mul | Op::Move))?;
                // Only a short expression is followed, so that shared parts cannot multiply the work.
                let is_short =
                    inst.uses.iter().filter_map(Use::as_var).filter(|var| self.certain.contains_key(var)).count() <= 1;
                let degrees = inst.uses.iter().map(|part| self.degree(part, counter, variables).filter(|_| is_short));
                degrees
                    .into_iter()
                    .try_fold(0, |all, next| Some(if inst.op == Op::Mul { all + next? } else { all.max(next?) }))
            }
            _ => Some(0),
        }
    }

    /// Computes a subscript again in `out`, with `copies` standing for variables.
    fn copy(
        &self,
        operand: &Use,
        copies: &mut FxHashMap<VarId, Use>,
        variables: &mut Vec<Variable>,
        out: &mut pcode::Block,
    ) -> Use {
        let Some(var) = operand.as_var() else { return operand.clone() };
        if let (None, Some(&inst)) = (copies.get(&var), self.certain.get(&var)) {
            let uses = inst.uses.iter().map(|part| self.copy(part, copies, variables, out)).collect();
            let own = like(var, variables);
            out.push(Item::Inst(Inst { defs: vec![own], uses, ..inst.clone() }));
            copies.insert(var, own.into());
        }
        copies.get(&var).unwrap_or(operand).clone()
    }
}
