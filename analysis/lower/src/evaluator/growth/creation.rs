//! Reserves room where an array is first made, if the size that it grows to has a constant bound.

use pcode::{Inst, Item, Op, Use, VarId, walk};
use rustc_hash::FxHashMap;

use crate::budgets::MOST_RESERVED;
use crate::code::finish::{carried_on, rewrite};
use crate::code::unit::Variable;

pub(super) fn reserve_at_creation(body: &mut pcode::Block, variables: &mut Vec<Variable>) {
    let (mut sources, mut waiting) = (FxHashMap::default(), Vec::new());
    walk(body, &mut |inst| {
        let Some(&own) = inst.defs.first().filter(|own| !variables[own.index()].ty.is_scalar()) else { return };
        let need = match (&inst.op, inst.uses.get(1)) {
            (Op::Assign | Op::Reach | Op::Extend, _) => variables[own.index()].most_elements,
            (Op::Reserve, Some(&Use::Int(words))) => words as u64,
            _ => u64::MAX,
        };
        waiting.extend((need <= MOST_RESERVED).then_some((own, need)));
        let carried: Vec<VarId> = carried_on(inst).filter(|var| !variables[var.index()].ty.is_scalar()).collect();
        sources.extend((!carried.is_empty()).then_some((own, carried)));
    });
    let mut needs: FxHashMap<VarId, u64> = FxHashMap::default();
    while let Some((var, need)) = waiting.pop() {
        if needs.get(&var).is_none_or(|&known| known < need) {
            needs.insert(var, need);
            waiting.extend(sources.get(&var).into_iter().flatten().map(|&source| (source, need)));
        }
    }
    let mut created: Vec<(VarId, u64)> = needs.into_iter().filter(|(var, _)| !sources.contains_key(var)).collect();
    created.sort_unstable();
    let mut reserved = FxHashMap::default();
    for (var, need) in created {
        let Variable { name, ty, most_elements } = &variables[var.index()];
        if ty.sizes.contains(&pcode::Size::Unknown) || *most_elements < need {
            variables.push(Variable { name: name.clone(), ty: ty.clone(), most_elements: *most_elements });
            reserved.insert(var, (VarId(variables.len() as u32 - 1), need));
        }
    }
    let mut redirect = |inst: &mut Inst| {
        let carried: Vec<VarId> = carried_on(inst).collect();
        for operand in &mut inst.uses {
            if let Some(&(roomy, _)) =
                operand.as_var().filter(|var| carried.contains(var)).and_then(|var| reserved.get(&var))
            {
                *operand = roomy.into();
            }
        }
        true
    };
    rewrite(body, &mut redirect, &mut |_| {});
    insert_reserves(body, &reserved);
}

/// Puts each `reserve` after the definition of its array, and after any `phi`s beside that.
fn insert_reserves(block: &mut pcode::Block, reserved: &FxHashMap<VarId, (VarId, u64)>) {
    let reserves_for = |inst: &Inst| -> Vec<Item> {
        let reserve = |var: &VarId| {
            let &(roomy, need) = reserved.get(var)?;
            Some(Item::Inst(Inst {
                op: Op::Reserve,
                defs: vec![roomy],
                uses: vec![(*var).into(), Use::Int(need as i64)],
                origin: inst.origin,
            }))
        };
        inst.defs.iter().filter_map(reserve).collect()
    };
    let mut pending = Vec::new();
    for mut item in std::mem::take(block) {
        if !matches!(&item, Item::Inst(inst) if inst.op == Op::Phi) {
            block.append(&mut pending);
        }
        base::with_stack(|| match &mut item {
            Item::Inst(inst) => pending.extend(reserves_for(inst)),
            Item::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| insert_reserves(arm, reserved))
            }
            Item::Loop(region) => insert_reserves(&mut region.body, reserved),
        });
        block.push(item);
    }
    block.append(&mut pending);
}
