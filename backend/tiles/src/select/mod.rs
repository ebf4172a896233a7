//! Instruction selection: verified SCODE and a plan in, MCODE whose instructions have no cycle yet out.
//!
//! Whatever has an effect runs on tile 0, which keeps output and faults in program order, and an access
//! runs on its object's home. The serial team follows every branch; the other tiles follow only those
//! that decide whether they reach a spread region.

mod arithmetic;
mod coherence;
mod footprint;
mod loops;
mod memory;
mod mirrored;
mod own_copies;
mod spread;
mod survey;
mod unroll;

pub use footprint::{Footprint, Step, sent_stores};
pub use spread::{Spreadable, divisible_loops, identity, may_fault, spreadable};
pub use survey::Survey;

use raw::isa::Opcode;
use raw::{Hardware, TileId};
use rustc_hash::FxHashMap;
use scode::{Builder, Condition, Expr, FunctionId, ObjectId, Operand, Service, Stmt, StmtKind, Type, Var};

use crate::distribute::{Mirrors, Side};
use crate::flow;
use crate::mcode::*;
use crate::placement::Policy;
use crate::plan::Plan;
use crate::tile_set::TileSet;

pub fn select(
    source: &scode::Program,
    hardware: &Hardware,
    plan: &Plan,
    mirrors: &Mirrors,
    policy: &mut dyn Policy,
) -> Program {
    let survey = Survey::new(source, plan);
    let (mut homes, all) = (policy.homes(&survey.accesses, plan.team), TileSet::all(hardware.grid));
    let keeper = all.iter().last().unwrap_or_default();
    let has_mirrors = mirrors.copies.iter().any(Option::is_some);
    for (object, home) in (0..).zip(&mut homes) {
        if mirrors.of(ObjectId(object)).is_some() || has_mirrors && *home == keeper {
            *home = TileId::FIRST;
        }
    }
    let context = Context { source, hardware, plan, mirrors, survey, homes, keeper, all };
    let functions = (0..source.functions.len() as u32).map(|id| function(&context, FunctionId(id))).collect();
    let (used, copies) = (context.followers(source.entry), mirrors.copies.clone());
    Program { functions, entry: source.entry, team: plan.team, used, homes: context.homes, copies, chain: None }
}

struct Context<'a> {
    source: &'a scode::Program,
    hardware: &'a Hardware,
    plan: &'a Plan,
    mirrors: &'a Mirrors,
    survey: Survey,
    homes: Vec<TileId>,
    /// Allocates and frees the mirrored blocks and no others. The heap keeps each tile's freed blocks apart, so
    /// no other object gets a block whose lines are left in all the caches.
    keeper: TileId,
    all: TileSet,
}

impl Context<'_> {
    fn followers(&self, function: FunctionId) -> TileSet {
        if self.survey.spreads[function.index()] { self.all } else { self.plan.team }
    }
}

fn function(context: &Context, id: FunctionId) -> Function {
    let source = context.source.function(id);
    if !context.survey.reached[id.index()] || context.mirrors.links.contains_key(&id) {
        return Function { name: source.name.clone(), ..Function::default() };
    }
    let mut scratch = Builder::new("", context.source.precision);
    scratch.function.variables = source.variables.clone();
    let mut selector = Selector {
        context,
        function: Function {
            name: source.name.clone(),
            passed_words: source.parameters.len().max(source.results.len()),
            recursive: context.survey.recursive[id.index()],
            ..Function::default()
        },
        scratch,
        team: context.followers(id),
        place: Place::Any,
        enclosing: Vec::new(),
        hoisted: None,
        literals: FxHashMap::default(),
        copy: None,
        stale: None,
        unchanging: context.survey.constant.clone(),
        share: None,
        kept: Vec::new(),
    };
    selector.start_block();
    selector.get_all(&source.parameters, Slot::Incoming);
    selector.track_staleness(id);
    selector.block(&source.body);
    selector.end_block(Exit::Return);
    let mut function = selector.function;
    function.blocks.pop();
    function.variables = selector.scratch.function.variables.len();
    flow::remove_dead_code(function.blocks.iter_mut().map(|block| &mut block.instructions).collect());
    function
}

struct Selector<'a> {
    context: &'a Context<'a>,
    function: Function,
    /// Holds the variables, and the SCODE that selection writes for itself until it is selected.
    scratch: Builder,
    /// The team of the blocks being written.
    team: TileSet,
    /// Where an instruction runs if nothing ties it to a tile.
    place: Place,
    enclosing: Vec<loops::Enclosing>,
    /// The block before the innermost loop, and the literals built there.
    hoisted: Option<(BlockId, FxHashMap<Operand, Var>)>,
    /// The literals built in this block.
    literals: FxHashMap<Operand, Var>,
    copy: Option<(u32, u32)>,
    /// Is 1 at run time if a home's cache may hold lines that a spread region will access.
    stale: Option<Var>,
    /// By object: nothing changes it here, so a region need not flush it.
    unchanging: Vec<bool>,
    share: Option<spread::Share>,
    /// Rewritten nests, whose loops must keep their addresses to keep their keys.
    kept: Vec<scode::Block>,
}

/// The target of a jump forward, until its block exists.
const UNKNOWN: BlockId = usize::MAX;

impl Selector<'_> {
    fn block(&mut self, block: &[Stmt]) {
        for stmt in block {
            self.exchanges(stmt, Side::Before);
            self.scratch.origin = stmt.origin;
            // One note covers all that a serial statement holds.
            let stale = self.stale;
            self.note_staleness(stmt);
            self.statement(stmt);
            self.stale = stale;
            self.exchanges(stmt, Side::After);
        }
    }

    /// Selects what was written to the scratch function.
    fn select_scratch(&mut self) {
        for stmt in std::mem::take(&mut self.scratch.function.body) {
            self.scratch.origin = stmt.origin;
            self.statement(&stmt);
        }
    }

    fn statement(&mut self, stmt: &Stmt) {
        match &stmt.kind {
            StmtKind::Assign(target, Expr::Load(address)) => self.access(Opcode::Lw, Some(*target), address, ZERO),
            StmtKind::Assign(target, expr) => self.assign(*target, *expr),
            StmtKind::Store(address, value) => self.access(Opcode::Sw, None, address, *value),
            &StmtKind::Allocate { target, object, words } => self.allocate(target, object, words),
            &StmtKind::Free { object, pointer } => self.free(object, pointer),
            StmtKind::Check { holds, message } => self.check(*holds, message.index()),
            StmtKind::Service { service: service @ Service::StopCount, .. } => {
                self.end_block(Exit::Next);
                self.emit_at(Place::Own(self.team), Op::Raw(Opcode::Service(*service)), None, &[]);
                self.end_block(Exit::Next);
            }
            StmtKind::Service { service, argument, result } => {
                self.emit_at(self.in_order(), Op::Raw(Opcode::Service(*service)), *result, argument.as_slice());
            }
            StmtKind::Call { function, arguments, results }
                if let Some(&link) = self.context.mirrors.links.get(function) =>
            {
                self.link(link, arguments, results.first().copied())
            }
            StmtKind::Call { function, arguments, results } => self.call(*function, arguments, results),
            StmtKind::If { condition, then, otherwise } => self.conditional(stmt, *condition, then, otherwise),
            StmtKind::For(_) | StmtKind::Loop(_) => self.any_loop(stmt),
            StmtKind::Break | StmtKind::Continue => {
                let jump = self.end_block(Exit::Jump(UNKNOWN));
                self.leave_loop(&stmt.kind, jump);
            }
            StmtKind::Return(values) => {
                self.put_all(values, Slot::Incoming);
                self.end_block(Exit::Return);
            }
            StmtKind::Transfer { .. } => {}
        }
    }

    fn call(&mut self, callee: FunctionId, arguments: &[Operand], results: &[Var]) {
        self.put_all(arguments, Slot::Outgoing);
        self.end_block(Exit::Next);
        self.emit_at(Place::Own(self.context.followers(callee)), Op::Call(callee), None, &[]);
        self.end_block(Exit::Next);
        self.get_all(results, Slot::Outgoing);
    }

    fn link(&mut self, link: Link, operands: &[Operand], target: Option<Var>) {
        match link {
            Link::Enter(nest) => {
                let first = self.end_block(Exit::Next) + 1;
                self.function.regions.push(Region { nest, first, end: first, reductions: Vec::new() });
            }
            Link::Leave => {
                let end = self.end_block(Exit::Next) + 1;
                self.function.regions.last_mut().into_iter().for_each(|region| region.end = end);
            }
            Link::Barrier => _ = self.emit_at(self.in_order(), Op::Barrier, None, &[]),
            _ => _ = self.emit_at(self.in_order(), Op::Link(link), target, operands),
        }
    }

    fn put_all(&mut self, values: &[Operand], slot: fn(usize) -> Slot) {
        for (position, &value) in values.iter().enumerate() {
            self.emit_at(self.in_order(), Op::Put(slot(position)), None, &[value]);
        }
    }

    fn get_all(&mut self, targets: &[Var], slot: fn(usize) -> Slot) {
        for (position, &target) in targets.iter().enumerate() {
            self.emit_at(self.in_order(), Op::Get(slot(position)), Some(target), &[]);
        }
    }

    fn conditional(&mut self, stmt: &Stmt, condition: Condition, then: &[Stmt], otherwise: &[Stmt]) {
        if let Some(holds) = condition.constant() {
            return self.block(if holds { then } else { otherwise });
        }
        let (outer, followers) = (self.team, self.followers(stmt));
        let (holds, first, second) = if then.is_empty() { (false, otherwise, then) } else { (true, then, otherwise) };
        if let ([only @ Stmt { kind: jump @ (StmtKind::Break | StmtKind::Continue), .. }], []) = (first, second)
            && !self.has_exchanges(only)
        {
            let branch = self.branch_when(condition, holds, followers, self.odds(second, first));
            return self.leave_loop(jump, branch);
        }
        let mut skip = self.branch_when(condition, !holds, followers, self.odds(first, second));
        self.set_team(followers);
        self.block(first);
        if !second.is_empty() {
            let over = self.end_block(Exit::Jump(UNKNOWN));
            self.land(std::mem::replace(&mut skip, over));
            self.block(second);
        }
        self.end_block(Exit::Next);
        self.set_team(outer);
        self.land(skip);
    }

    /// The odds of a branch that leads to `taken` and falls through to `fallen`.
    fn odds(&self, fallen: &[Stmt], taken: &[Stmt]) -> Odds {
        let endless = self.enclosing.last().is_some_and(|enclosing| !enclosing.counted);
        let leaving = |arm: &[Stmt], taken: bool| match arm.last()?.kind {
            StmtKind::Break | StmtKind::Return(_) if endless => Some(Odds::Until { taken }),
            StmtKind::Return(_) if self.enclosing.is_empty() => None,
            StmtKind::Break | StmtKind::Return(_) | StmtKind::Service { service: Service::Raise, .. } => {
                Some(if taken { Odds::NotTaken } else { Odds::Taken })
            }
            _ => None,
        };
        leaving(taken, true).or(leaving(fallen, false)).unwrap_or(Odds::Even)
    }

    /// The tiles that must follow the control flow of `stmt`.
    fn followers(&self, stmt: &Stmt) -> TileSet {
        let (serial, statements) = (self.context.plan.team, std::slice::from_ref(stmt));
        if self.team == serial || self.in_region() {
            return self.team;
        }
        let mut concerns_all = scode::has_jump(statements);
        scode::walk(statements, &mut |inner| {
            concerns_all |= match inner.kind {
                StmtKind::Return(_) => true,
                StmtKind::Call { function, .. } => self.context.survey.spreads[function.index()],
                StmtKind::Store(address, _) => self.context.mirrors.is_replicated(address.object),
                StmtKind::Allocate { object, .. } | StmtKind::Free { object, .. } => {
                    self.context.mirrors.of(object).is_some()
                }
                _ => self.context.plan.spread.contains_key(&LoopKey::of(inner)),
            } || !std::ptr::eq(inner, stmt) && self.has_exchanges(inner)
        });
        if concerns_all { self.team } else { serial }
    }

    fn branch_when(&mut self, condition: Condition, holds: bool, followers: TileSet, odds: Odds) -> BlockId {
        let (opcode, operands) = self.branch_for(condition, holds);
        self.branch(opcode, &operands, followers, odds)
    }

    fn branch(&mut self, opcode: Opcode, operands: &[Operand], followers: TileSet, odds: Odds) -> BlockId {
        self.emit_at(self.on(followers), Op::Branch(opcode), None, operands);
        self.end_block(Exit::Branch { target: UNKNOWN, followers, odds })
    }

    fn current(&self) -> BlockId {
        self.function.blocks.len() - 1
    }

    fn start_block(&mut self) {
        self.literals.clear();
        self.function.blocks.push(Block { team: self.team, depth: self.enclosing.len() as u32, ..Block::default() });
    }

    fn end_block(&mut self, exit: Exit) -> BlockId {
        let ended = self.current();
        self.function.blocks[ended].exit = exit;
        self.start_block();
        ended
    }

    /// Changes the team of the block that has just been started, and of those after it.
    fn set_team(&mut self, team: TileSet) {
        let current = self.current();
        (self.team, self.function.blocks[current].team) = (team, team);
    }

    /// Makes the exit of `from` lead to the block that has just been started.
    fn land(&mut self, from: BlockId) {
        self.aim(from, self.current());
    }

    fn aim(&mut self, from: BlockId, to: BlockId) {
        if let Exit::Jump(target) | Exit::Branch { target, .. } = &mut self.function.blocks[from].exit {
            *target = to;
        }
    }

    fn in_region(&self) -> bool {
        matches!(self.place, Place::Own(_))
    }

    /// On `tiles` in serial code; in a spread region, every tile does everything for itself.
    fn on(&self, tiles: TileSet) -> Place {
        if self.in_region() { self.place } else { Place::Each(tiles) }
    }

    fn in_order(&self) -> Place {
        self.on(TileSet::FIRST)
    }

    fn home(&self, object: ObjectId) -> Place {
        self.on(TileSet::of(self.context.homes[object.index()]))
    }

    fn at<T>(&mut self, place: Place, write: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.place, place), self.hoisted.take());
        self.literals.clear();
        let written = write(self);
        (self.place, self.hoisted) = outer;
        self.literals.clear();
        written
    }

    fn fresh(&mut self) -> Var {
        self.scratch.variable(Type::Int)
    }

    /// Appends an instruction, after whatever builds its literal operands.
    fn emit_at(&mut self, place: Place, op: Op, target: Option<Var>, operands: &[Operand]) -> &mut Instruction {
        let mut instruction =
            Instruction { place, origin: self.scratch.origin, ..Instruction::new(op, target, operands) };
        if op != Op::Constant {
            instruction.operands[..2].iter_mut().for_each(|operand| *operand = self.register(*operand));
        }
        let current = self.current();
        self.function.blocks[current].instructions.push_mut(instruction)
    }

    /// A register that holds `operand`. A loop's literals are built before it.
    fn register(&mut self, operand: Operand) -> Operand {
        match operand {
            Operand::Var(_) | Operand::Int(0) => return operand,
            Operand::Float(value) if value.to_bits() == 0 => return ZERO,
            _ => {}
        }
        let known = self.hoisted.as_ref().map_or(&self.literals, |(_, hoisted)| hoisted);
        if let Some(&var) = known.get(&operand) {
            return var.into();
        }
        let (var, team, current) = (self.fresh(), self.context.plan.team, self.current());
        let instruction = Instruction { place: self.on(team), ..Instruction::new(Op::Constant, Some(var), &[operand]) };
        let (block, known) = self.hoisted.as_mut().map_or((current, &mut self.literals), |(at, known)| (*at, known));
        known.insert(operand, var);
        self.function.blocks[block].instructions.push(instruction);
        self.function.constants.insert(var, operand);
        self.function.replicas.insert(var, team);
        var.into()
    }
}
