//! A unit's open blocks in; a PCODE function out, with no needless `phi` or instruction.

use pcode::{Code, Held, Inst, Instance, Item, Kind, Loop, Op, Signature, Use, VarId, walk};
use rustc_hash::FxHashMap;

use super::unit::{Block, BlockId, Node, Unit, Variable};

/// `improve` runs once there is no dead code.
pub fn function(mut unit: Unit, improve: impl FnOnce(&mut pcode::Block, &mut Vec<Variable>)) -> pcode::Function {
    let mut body = assemble(&mut unit.blocks, 0);
    let mut variables = unit.variables;
    while drop_trivial_phis(&mut body, &variables) {}
    drop_dead(&mut body, &variables);
    improve(&mut body, &mut variables);
    hold_as_floats_throughout(&body, &mut variables);
    lift_tests(&mut body);
    numbered(body, &variables)
}

fn assemble(blocks: &mut [Block], id: BlockId) -> pcode::Block {
    let Block { nodes, jump } = std::mem::take(&mut blocks[id]);
    let mut items = Vec::new();
    for node in nodes {
        base::with_stack(|| match node {
            Node::Inst(inst) => items.push(Item::Inst(inst)),
            Node::Inline(inner) | Node::BeforeTest(inner) => items.extend(assemble(blocks, inner)),
            Node::If(branch, [then, otherwise]) => {
                items.push(Item::If { branch, then: assemble(blocks, then), otherwise: assemble(blocks, otherwise) });
            }
            Node::Loop { head, mut exit, body, directives } => {
                let mut first = Vec::new();
                if let Some(&Node::BeforeTest(leaving)) = blocks[body].nodes.first()
                    && let Some(branch) = exit.take_if(|_| !blocks[leaving].nodes.is_empty())
                {
                    blocks[leaving].jump =
                        Some(Inst { op: Op::Break, defs: Vec::new(), uses: Vec::new(), origin: branch.origin });
                    first.push(Item::If { branch, then: assemble(blocks, leaving), otherwise: Vec::new() });
                }
                first.extend(assemble(blocks, body));
                items.push(Item::Loop(Loop { head, exit, body: first, directives }));
            }
        });
    }
    items.extend(jump.map(Item::Inst));
    items
}

/// Keeps the instructions that pass `keep`, which may change them, and shows it the operands of each branch.
pub fn rewrite(block: &mut pcode::Block, keep: &mut dyn FnMut(&mut Inst) -> bool, operand: &mut dyn FnMut(&mut Use)) {
    block.retain_mut(|item| {
        base::with_stack(|| match item {
            Item::Inst(inst) => keep(inst),
            Item::If { branch, then, otherwise } => {
                [&mut branch.left, &mut branch.right].into_iter().for_each(&mut *operand);
                rewrite(then, keep, operand);
                rewrite(otherwise, keep, operand);
                true
            }
            Item::Loop(Loop { head, exit, body, .. }) => {
                head.retain_mut(&mut *keep);
                exit.iter_mut().flat_map(|exit| [&mut exit.left, &mut exit.right]).for_each(&mut *operand);
                rewrite(body, keep, operand);
                true
            }
        })
    });
}

/// Replaces each `phi` that can only be one other variable. Says whether there was any.
fn drop_trivial_phis(body: &mut pcode::Block, variables: &[Variable]) -> bool {
    let mut same: FxHashMap<VarId, VarId> = FxHashMap::default();
    let resolved = |same: &FxHashMap<VarId, VarId>, operand: &Use| {
        operand.as_var().map(|var| std::iter::successors(Some(var), |var| same.get(var).copied()).last().unwrap_or(var))
    };
    walk(body, &mut |inst| {
        let (Op::Phi, [own]) = (&inst.op, &inst.defs[..]) else { return };
        let mut others = inst.uses.iter().map(|operand| resolved(&same, operand)).filter(|other| *other != Some(*own));
        if let Some(Some(first)) = others.next()
            && others.all(|other| other == Some(first))
            && variables[first.index()].ty.kind() == variables[own.index()].ty.kind()
        {
            same.insert(*own, first);
        }
    });
    let replace = |operand: &mut Use| *operand = resolved(&same, operand).map_or(operand.clone(), Use::Var);
    let mut keep = |inst: &mut Inst| {
        inst.uses.iter_mut().for_each(replace);
        !inst.defs.first().is_some_and(|var| same.contains_key(var))
    };
    rewrite(body, &mut keep, &mut { replace });
    !same.is_empty()
}

/// What the user's code indexes or assigns is kept even if nothing reads it, as it may be where the program fails.
fn drop_dead(body: &mut pcode::Block, variables: &[Variable]) {
    let is_root = |inst: &Inst| match &inst.op {
        Op::Call(_) | Op::GetArguments | Op::Index => true,
        Op::Native(name) => library::natives::find(name).is_some_and(|native| native.has_effect),
        Op::Phi | Op::Alloc | Op::Colon | Op::Move => false,
        op => {
            op.is_jump()
                || inst
                    .defs
                    .iter()
                    .map(|var| &variables[var.index()])
                    .any(|own| !own.name.is_empty() && !own.ty.is_scalar())
        }
    };
    let (mut waiting, mut tested, mut sources) = (Vec::new(), Vec::new(), FxHashMap::default());
    let mut note = |inst: &mut Inst| {
        let operands: Vec<VarId> = inst.uses.iter().filter_map(Use::as_var).collect();
        sources.extend(inst.defs.iter().map(|&var| (var, operands.clone())));
        waiting.extend(operands.into_iter().filter(|_| is_root(inst)));
        true
    };
    rewrite(body, &mut note, &mut |operand| tested.extend(operand.as_var()));
    waiting.extend(tested);
    let mut is_needed = vec![false; variables.len()];
    while let Some(var) = waiting.pop() {
        if !std::mem::replace(&mut is_needed[var.index()], true) {
            waiting.extend(sources.remove(&var).unwrap_or_default());
        }
    }
    rewrite(body, &mut |inst| is_root(inst) || inst.defs.iter().any(|var| is_needed[var.index()]), &mut |_| {});
}

/// The operands whose block the instruction's result may take over.
pub fn carried_on(inst: &Inst) -> impl Iterator<Item = VarId> {
    let operands = match (&inst.op, inst.uses.get(1)) {
        (Op::Phi, _) => &inst.uses[..],
        (Op::Assign | Op::Update | Op::Reach | Op::Reserve | Op::Move | Op::Reshape, _) => &inst.uses[..1],
        (Op::Extend, Some(&Use::Int(position))) => &inst.uses[position as usize + 1..][..1],
        _ => &[],
    };
    operands.iter().filter_map(Use::as_var)
}

/// An array of integers that is later given fractions starts out as floats, which saves converting it.
fn hold_as_floats_throughout(body: &pcode::Block, variables: &mut [Variable]) {
    let (mut sources, mut is_fixed) = (FxHashMap::default(), vec![false; variables.len()]);
    walk(body, &mut |inst| {
        if matches!(inst.op, Op::Call(_) | Op::Map(_) | Op::GetArguments | Op::PutResults) {
            inst.uses
                .iter()
                .filter_map(Use::as_var)
                .chain(inst.defs.iter().copied())
                .for_each(|var| is_fixed[var.index()] = true);
        } else if let [own] = inst.defs[..]
            && !variables[own.index()].ty.is_scalar()
            && (matches!(inst.op, Op::Fill | Op::Declare | Op::Alloc) || carried_on(inst).next().is_some())
        {
            sources.insert(own, carried_on(inst).collect::<Vec<_>>());
        }
    });
    let mut waiting: Vec<VarId> =
        sources.keys().copied().filter(|var| variables[var.index()].ty.held == Held::Float).collect();
    while let Some(var) = waiting.pop() {
        for source in &sources[&var] {
            let held = &mut variables[source.index()].ty.held;
            if *held == Held::Int && sources.contains_key(source) && !is_fixed[source.index()] {
                *held = Held::Float;
                waiting.push(*source);
            }
        }
    }
}

/// Moves the test with which a `while` loop's body begins into the loop's condition.
fn lift_tests(block: &mut pcode::Block) {
    for item in block {
        base::with_stack(|| match item {
            Item::Inst(_) => {}
            Item::If { then, otherwise, .. } => [then, otherwise].into_iter().for_each(lift_tests),
            Item::Loop(Loop { head, exit, body, .. }) => {
                let length =
                    body.iter().take_while(|item| matches!(item, Item::Inst(inst) if !inst.op.is_jump())).count();
                if let (None, Some(Item::If { branch, then, otherwise })) = (&exit, body.get(length))
                    && matches!(&then[..], [Item::Inst(Inst { op: Op::Break, .. })])
                    && otherwise.is_empty()
                    && pcode::leading_phis(&body[length + 1..]).is_empty()
                {
                    *exit = Some(branch.clone());
                    head.extend(
                        body.drain(..=length)
                            .filter_map(|item| if let Item::Inst(inst) = item { Some(inst) } else { None }),
                    );
                }
                lift_tests(body);
            }
        });
    }
}

/// Numbers the variables in the order in which they occur, and names them as Sung does.
fn numbered(mut body: pcode::Block, variables: &[Variable]) -> pcode::Function {
    let (mut order, mut numbers, mut results) = (Vec::new(), FxHashMap::default(), Vec::new());
    walk(&body, &mut |inst| {
        order.extend(&inst.defs);
        if inst.op == Op::PutResults {
            results = inst.uses.iter().filter_map(Use::as_var).map(|var| variables[var.index()].ty.kind()).collect();
        }
    });
    numbers.extend(order.iter().zip(0..).map(|(&var, number): (&VarId, u32)| (var, VarId(number))));
    let renumber = |operand: &mut Use| {
        *operand = operand.as_var().and_then(|var| numbers.get(&var)).map_or(operand.clone(), |&var| var.into())
    };
    let mut keep = |inst: &mut Inst| {
        inst.defs.iter_mut().for_each(|var| *var = numbers[var]);
        inst.uses.iter_mut().for_each(renumber);
        true
    };
    rewrite(&mut body, &mut keep, &mut { renumber });
    let mut versions: FxHashMap<&str, usize> = FxHashMap::default();
    let name = |var: &VarId| {
        let name = variables[var.index()].name.as_str();
        let version = *versions.entry(name).and_modify(|version| *version += 1).or_default();
        if name.is_empty() { format!("t{version}") } else { format!("{name}_ssa{version}") }
    };
    let code = Code { name: String::new(), names: order.iter().map(name).collect(), body };
    let types: Vec<pcode::Type> = order.iter().map(|var| variables[var.index()].ty.clone()).collect();
    let arguments: Vec<Kind> = code.parameters().iter().map(|var| types[var.index()].kind()).collect();
    pcode::Function { code, instances: vec![Instance { signature: Signature { results, arguments }, types }] }
}
