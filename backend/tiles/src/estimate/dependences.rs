//! Which values flow into which, through the whole program and whatever the order of its instructions.
//!
//! That says what an estimate must follow: all that decides a branch, a count or an address. It follows a value through
//! memory only to a count or an address, and only in an array that is short or holds nothing but whole numbers.

use raw::isa::Opcode;
use rustc_hash::FxHashSet;
use scode::{ObjectId, Operand, Var};

use crate::budgets::LONGEST_SAMPLE_READ;
use crate::mcode::*;

/// A variable, the contents of an object, a passed word, or the words that a function gives to the next tile.
pub type Node = usize;

#[derive(Clone, Copy, PartialEq)]
enum Flow {
    /// The value itself, or one made by logic that takes flags to flags.
    Logic,
    Arithmetic,
    /// The result is a whole number, whatever the operand.
    Rounding,
    /// From an address to the word that is loaded, or from an operand to a comparison's flag.
    Choice,
}

/// The edges that leave each node, as linked lists.
#[derive(Default)]
struct Edges {
    first: Vec<Option<u32>>,
    all: Vec<(Node, Flow, Option<u32>)>,
}

#[derive(Default)]
pub struct Dependences {
    /// By function: the node of its first variable. Its arguments, its results and its link follow the last.
    starts: Vec<Node>,
    forwards: Edges,
    backwards: Edges,
    /// The operands that are a count or the condition of a branch, and those that are an address.
    decisions: Vec<Node>,
    addresses: Vec<Node>,
    /// The other operands that say where or how much.
    extents: Vec<Node>,
    fractions: Vec<Node>,
    non_flags: Vec<Node>,
    /// By node: a count or an address depends on it; a branch or one of those does; it may be other than 0 and 1.
    pub is_index: Vec<bool>,
    pub is_needed: Vec<bool>,
    pub is_no_flag: Vec<bool>,
    /// The addresses of the loads of sample arguments. Their tables may be put to other uses afterwards.
    sample_loads: FxHashSet<usize>,
}

impl Dependences {
    pub fn new(program: &Program, source: &scode::Program) -> Dependences {
        let (mut own, mut nodes) = (Dependences::default(), source.objects.len());
        for function in &program.functions {
            own.starts.push(nodes);
            nodes += function.variables + 2 * function.passed_words + 1;
        }
        (own.forwards.first, own.backwards.first) = (vec![None; nodes], vec![None; nodes]);
        own.sample_loads = sample_loads(&program.functions[program.entry.index()], source);
        (0..program.functions.len()).for_each(|number| own.add_function(program, number));
        // A scalar sample that is no whole number makes fractions of what it goes into.
        for instruction in program.functions[program.entry.index()].blocks.iter().flat_map(|block| &block.instructions)
        {
            let is_own = |table: &&scode::Table| instruction.access.is_some_and(|it| it.object == table.object);
            if own.loads_sample(instruction)
                && source.tables.iter().filter(is_own).any(|it| it.values.iter().any(is_fraction))
            {
                own.fractions.extend(instruction.target.map(|var| own.node(program.entry.index(), var)));
            }
        }
        let mut is_short = vec![false; source.objects.len()];
        source.tables.iter().for_each(|table| is_short[table.object.index()] = true);
        for table in &source.tables {
            is_short[table.object.index()] &= table.words <= LONGEST_SAMPLE_READ;
            let telling =
                [table.values.iter().find(|it| is_fraction(it)), table.values.iter().find(|it| is_no_flag(it))];
            telling.into_iter().flatten().for_each(|value| own.add_literal(value, table.object.index(), Flow::Logic));
        }
        let is_fraction =
            own.forwards.reached(&own.fractions, |_, flow| matches!(flow, Flow::Logic | Flow::Arithmetic));
        own.is_no_flag = own.forwards.reached(&own.non_flags, |_, flow| flow == Flow::Logic);
        let indices = [&own.addresses[..], &own.extents].concat();
        own.is_index =
            own.backwards.reached(&indices, |node, _| is_short.get(node).is_none_or(|&it| it || !is_fraction[node]));
        let needed = [indices, own.decisions.clone()].concat();
        own.is_needed = own.backwards.reached(&needed, |node, _| node >= is_short.len() || own.is_index[node]);
        own
    }

    pub fn node(&self, function: usize, var: Var) -> Node {
        self.starts[function] + var.index()
    }

    /// By object: whether its words are kept. Those of a short sample may decide branches too.
    pub fn kept(&self, program: &Program, source: &scode::Program) -> Vec<bool> {
        let mut is_kept = self.is_index[..source.objects.len()].to_vec();
        let samples = source.tables.iter().filter(|it| !it.values.is_empty() && it.words <= LONGEST_SAMPLE_READ);
        let objects = samples.map(|table| table.object).chain(program.chain.as_ref().map(|chain| chain.header));
        objects.for_each(|object| is_kept[object.index()] = true);
        is_kept
    }

    pub fn loads_sample(&self, instruction: &Instruction) -> bool {
        self.sample_loads.contains(&std::ptr::from_ref(instruction).addr())
    }

    /// By node: whether it depends on one of `sources`.
    pub fn dependents(&self, sources: &[Node]) -> Vec<bool> {
        self.forwards.reached(sources, |_, _| true)
    }

    /// Whether a count or a branch depends on one of `sources`, and whether an address does.
    pub fn effects(&self, sources: &[Node]) -> [bool; 2] {
        let dependents = self.dependents(sources);
        [&self.decisions, &self.addresses].map(|nodes| nodes.iter().any(|&node| dependents[node]))
    }

    /// The node of an argument or a result.
    fn passed(&self, program: &Program, function: usize, position: usize, is_result: bool) -> Option<Node> {
        let Function { variables, passed_words, .. } = program.functions[function];
        (position < passed_words).then(|| self.starts[function] + variables + 2 * position + usize::from(is_result))
    }

    fn add_function(&mut self, program: &Program, number: usize) {
        let (function, start) = (&program.functions[number], self.starts[number]);
        let node = |operand: Operand| operand.as_var().map(|var| start + var.index());
        let link = start + function.variables + 2 * function.passed_words;
        let counts = function.loops.iter().map(|each| each.trips).chain(function.cycles.iter().map(|each| each.trips));
        for count in counts.flatten().filter_map(node) {
            self.decisions.push(count);
            self.extents.push(count);
        }
        let mut is_latch = vec![false; function.blocks.len()];
        function.cycles.iter().for_each(|cycle| is_latch[cycle.end - 1] = cycle.trips.is_some());
        let (mut arguments, mut called) = (Vec::new(), None);
        for (block, is_latch) in function.blocks.iter().zip(is_latch) {
            for instruction in &block.instructions {
                let ([s, t, ..], target) = (instruction.operands, instruction.target.and_then(|var| node(var.into())));
                let object = instruction.access.map(|access| access.object);
                let in_header = program.chain.as_ref().is_some_and(|chain| Some(chain.header) == object);
                match instruction.op {
                    Op::Check { .. } | Op::Unspecified => {}
                    Op::Branch(_) => self.decisions.extend([s, t].into_iter().filter(|_| !is_latch).filter_map(node)),
                    Op::Raw(Opcode::Lw) if self.loads_sample(instruction) => {
                        self.addresses.extend(node(s));
                        self.non_flags.extend(target);
                    }
                    Op::Raw(Opcode::Lw) => {
                        self.addresses.extend(node(s));
                        self.add(node(s), target, Flow::Choice);
                        self.add(object.filter(|_| !in_header).map(ObjectId::index), target, Flow::Logic);
                        self.non_flags.extend(target.filter(|_| in_header));
                    }
                    Op::Raw(Opcode::Sw) => {
                        self.addresses.extend(node(s));
                        match in_header {
                            true => self.extents.extend(node(t)),
                            false => self.add_operand(number, t, object.map(ObjectId::index), Flow::Logic),
                        }
                    }
                    Op::Put(Slot::Outgoing(position)) => arguments.push((position, s)),
                    Op::Call(callee) => {
                        for (position, value) in arguments.drain(..) {
                            let argument = self.passed(program, callee.index(), position, false);
                            self.extents.extend(argument.filter(|_| program.functions[callee.index()].is_routine));
                            self.add_operand(number, value, argument, Flow::Logic);
                        }
                        called = Some(callee.index());
                    }
                    Op::Put(Slot::Incoming(position)) => {
                        self.add_operand(number, s, self.passed(program, number, position, true), Flow::Logic);
                    }
                    Op::Get(Slot::Incoming(position)) => {
                        self.add(self.passed(program, number, position, false), target, Flow::Logic)
                    }
                    Op::Get(Slot::Outgoing(position)) => {
                        self.add(
                            called.and_then(|callee| self.passed(program, callee, position, true)),
                            target,
                            Flow::Logic,
                        );
                    }
                    Op::Link(Link::Give(_)) => self.add_operand(number, s, Some(link), Flow::Logic),
                    Op::Link(Link::Take(_)) => self.add(Some(link), target, Flow::Logic),
                    Op::Constant | Op::Fetch(_) | Op::Link(Link::Gather(_) | Link::Announce) => {
                        [s, t].into_iter().for_each(|operand| self.add_operand(number, operand, target, Flow::Logic));
                    }
                    Op::Link(Link::Likely) => {
                        self.decisions.extend(node(s));
                        self.add(node(s), target, Flow::Choice);
                    }
                    Op::Raw(Opcode::Service(_)) => {
                        self.fractions.extend(target);
                        self.non_flags.extend(target);
                    }
                    Op::Raw(opcode) if instruction.is_pure() => {
                        let (flow, makes_fraction) = flow_through(opcode, instruction.immediate);
                        self.fractions.extend(target.filter(|_| makes_fraction));
                        self.non_flags.extend(target.filter(|_| matches!(flow, Flow::Arithmetic | Flow::Rounding)));
                        [s, t].into_iter().for_each(|operand| self.add_operand(number, operand, target, flow));
                    }
                    _ => {
                        self.extents.extend([s, t].into_iter().filter_map(node));
                        self.non_flags.extend(target);
                    }
                }
            }
        }
    }

    fn add_operand(&mut self, function: usize, operand: Operand, to: Option<Node>, flow: Flow) {
        match (operand, to) {
            (Operand::Var(var), _) => self.add(Some(self.node(function, var)), to, flow),
            (_, Some(to)) => self.add_literal(&operand, to, flow),
            _ => {}
        }
    }

    fn add_literal(&mut self, value: &Operand, to: Node, flow: Flow) {
        self.fractions.extend((is_fraction(value) && matches!(flow, Flow::Logic | Flow::Arithmetic)).then_some(to));
        self.non_flags.extend((is_no_flag(value) && flow == Flow::Logic).then_some(to));
    }

    fn add(&mut self, from: Option<Node>, to: Option<Node>, flow: Flow) {
        if let Some((from, to)) = from.zip(to) {
            self.forwards.add(from, to, flow);
            self.backwards.add(to, from, flow);
        }
    }
}

impl Edges {
    fn add(&mut self, from: Node, to: Node, flow: Flow) {
        let next = self.first[from].replace(self.all.len() as u32);
        self.all.push((to, flow, next));
    }

    /// By node: whether a path leads there from `sources`, by edges that it `may_enter` nodes by.
    fn reached(&self, sources: &[Node], may_enter: impl Fn(Node, Flow) -> bool) -> Vec<bool> {
        let (mut is_reached, mut pending) = (vec![false; self.first.len()], sources.to_vec());
        while let Some(node) = pending.pop() {
            let mut edge = self.first[node].filter(|_| !std::mem::replace(&mut is_reached[node], true));
            is_reached[node] = true;
            while let Some((to, flow, next)) = edge.map(|edge| self.all[edge as usize]) {
                pending.extend((!is_reached[to] && may_enter(to, flow)).then_some(to));
                edge = next;
            }
        }
        is_reached
    }
}

/// Those outside loops that come before any store to their object.
fn sample_loads(entry: &Function, source: &scode::Program) -> FxHashSet<usize> {
    let samples = source.tables.iter().filter(|table| table.values.len() == 1);
    let (mut unchanged, mut loads) = (FxHashSet::from_iter(samples.map(|table| table.object)), FxHashSet::default());
    let instructions = entry.blocks.iter().flat_map(|block| block.instructions.iter().map(|it| (block.depth, it)));
    for (depth, instruction) in instructions {
        match (instruction.op, instruction.access) {
            (Op::Raw(Opcode::Sw), Some(access)) => _ = unchanged.remove(&access.object),
            (_, Some(access)) if depth == 0 && unchanged.contains(&access.object) => {
                loads.insert(std::ptr::from_ref(instruction).addr());
            }
            _ => {}
        }
    }
    loads
}

/// And whether it can make a fraction from whole numbers.
fn flow_through(opcode: Opcode, immediate: i64) -> (Flow, bool) {
    use Opcode::*;
    match opcode {
        Move | And | Or | Xor => (Flow::Logic, false),
        Xori | Andi if immediate == 1 => (Flow::Logic, false),
        Slt | Sltu | Slti | Sltiu | FloatEqual | FloatLess | FloatLessEqual => (Flow::Choice, false),
        Truncate => (Flow::Rounding, false),
        Math(function) => (Flow::Arithmetic, !matches!(function, scode::Math::Fmod | scode::Math::Pow)),
        _ => (Flow::Arithmetic, opcode == FloatDivide),
    }
}

fn is_fraction(value: &Operand) -> bool {
    matches!(value, Operand::Float(value) if value.is_finite() && value.fract() != 0.0)
}

fn is_no_flag(value: &Operand) -> bool {
    !matches!(value, Operand::Int(0 | 1))
}
