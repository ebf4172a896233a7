//! MCODE: machine instructions in basic blocks, first for the whole grid and then for each tile.
//!
//! Blocks lie in the order of the source. Each has a team, and a tile's code is the blocks whose team
//! it is in, so a tile passes over a loop or a branch in which it has no part. A virtual register is a
//! [`Var`], and each tile has its own register of that name. The operand `0` is the register `$0`.

mod link;
mod message;
mod text;
mod verify;

pub use link::{Link, Neighbour, gathering, rank_of, tile_of};
pub use message::{Exchange, LONGEST_RUN, Message, Runs, route_tree};
pub use verify::verify;

use raw::isa::Opcode;
use raw::{Direction, Hardware, TileId};
use rustc_hash::FxHashMap;
use scode::{FunctionId, ObjectId, Operand, Origin, Var};

use crate::flow::{self, Liveness};
use crate::tile_set::TileSet;

/// A position in [`Function::blocks`].
pub type BlockId = usize;

pub const ZERO: Operand = Operand::Int(0);
/// Where a failed check learns whether its share is in the first phase. A spread region makes no calls.
pub const IN_FIRST_PHASE: Slot = Slot::Outgoing(0);

#[derive(Debug)]
pub struct Program {
    pub functions: Vec<Function>,
    pub entry: FunctionId,
    /// The tiles that run serial code.
    pub team: TileSet,
    /// The tiles that run anything.
    pub used: TileSet,
    /// By object: the tile that serial code accesses it on, and its copies if it is mirrored.
    pub homes: Vec<TileId>,
    pub copies: Vec<Option<crate::distribute::Copies>>,
    pub chain: Option<Chain>,
}

/// For a program that every tile runs whole.
#[derive(Debug)]
pub struct Chain {
    /// The object of the headers that say who holds a block's words.
    pub header: ObjectId,
    /// By object: each tile has its own copy of its tables; and those have headers.
    pub is_own: Vec<bool>,
    pub is_distributed: Vec<bool>,
}

#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    pub blocks: Vec<Block>,
    pub loops: Vec<Loop>,
    pub cycles: Vec<Cycle>,
    pub regions: Vec<Region>,
    pub exchanges: Vec<Exchange>,
    pub variables: usize,
    /// The variables of which several tiles keep a copy between blocks. Any other has one location.
    pub replicas: FxHashMap<Var, TileSet>,
    /// The variables that only ever hold one literal.
    pub constants: FxHashMap<Var, Operand>,
    /// The words at the top of the frame, in which arguments come and results go.
    pub passed_words: usize,
    pub recursive: bool,
    /// It is one of those with which a chain keeps track of its blocks.
    pub is_routine: bool,
    /// By tile; filled by the scheduler.
    pub tiles: Vec<TileFunction>,
}

#[derive(Debug, Default)]
pub struct Block {
    pub team: TileSet,
    /// How many loops enclose it.
    pub depth: u32,
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Exit {
    #[default]
    Next,
    Jump(BlockId),
    /// The block's last instruction is the [`Op::Branch`]. Tiles that do not follow it go on to their next block.
    Branch {
        target: BlockId,
        followers: TileSet,
        odds: Odds,
    },
    Return,
}

/// What to expect of a branch whose operands are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Odds {
    Even,
    Taken,
    NotTaken,
    /// It goes one way until it ends a loop that has no count.
    Until {
        taken: bool,
    },
}

impl Odds {
    pub fn predicts_taken(self) -> bool {
        matches!(self, Odds::Taken | Odds::Until { taken: false })
    }
}

/// Names a loop of the SCODE program for as long as that is borrowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoopKey(usize);

impl LoopKey {
    pub fn of(stmt: &scode::Stmt) -> LoopKey {
        LoopKey(std::ptr::from_ref(stmt).addr())
    }
}

/// The blocks of one source loop, with all that prepares it and its unrolled copies.
#[derive(Debug)]
pub struct Loop {
    pub key: LoopKey,
    pub origin: Origin,
    /// The block that comes just before them.
    pub entry: BlockId,
    pub end: BlockId,
    /// The source loop's count, if it has one.
    pub trips: Option<Operand>,
    /// If it is a spread nest, the objects that it accesses.
    pub objects: Vec<ObjectId>,
}

/// A cycle of blocks in the code. A loop has none if it is wholly unrolled, and two if it has a remainder.
#[derive(Debug)]
pub struct Cycle {
    pub key: LoopKey,
    pub header: BlockId,
    pub end: BlockId,
    pub trips: Option<Operand>,
    /// The variables that advance in each turn, and by how much.
    pub steps: Vec<(Var, Operand)>,
}

/// A spread region: blocks that every tile runs for its own share, with no routes between them.
#[derive(Debug)]
pub struct Region {
    /// In a chain: the nest of the source that it divides.
    pub nest: Option<LoopKey>,
    pub first: BlockId,
    pub end: BlockId,
    pub reductions: Vec<Var>,
}

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    pub target: Option<Var>,
    /// Only a check has more than two.
    pub operands: [Operand; 4],
    /// For an allocation, the object.
    pub immediate: i64,
    pub place: Place,
    pub access: Option<Access>,
    pub origin: Origin,
    /// The result also goes to the switch.
    pub sends: bool,
    /// For each of the first two operands, if it comes from the switch. It then bears the sender's name for it.
    pub receives: [Option<Arrival>; 2],
}

/// How a word reaches a processor.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrival {
    pub network: Network,
    /// Of the block, if nothing misses.
    pub cycle: u32,
    /// The block's transfers form rounds, in each of which no two words share a FIFO.
    pub round: u32,
}

/// One of the two static networks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Network {
    #[default]
    First,
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Raw(Opcode),
    /// Builds the literal that is its operand.
    Constant,
    /// Emits nothing. It starts the life of a variable that only some paths write.
    Unspecified,
    /// Stops the program if the branch is taken, with the text `immediate`, which shows the last two operands.
    Check {
        branch: Opcode,
        fail: Opcode,
        /// In the first phase of a share it joins the barrier first, so that lower tiles can go on to an earlier fault.
        waits: bool,
    },
    Branch(Opcode),
    Get(Slot),
    Put(Slot),
    Call(FunctionId),
    /// Copies another tile's register.
    Fetch(TileId),
    /// Writes back and drops the lines from one address to another, both included.
    FlushRange,
    /// Writes back and drops every line.
    Sweep,
    Barrier,
    /// The messages at this position in [`Function::exchanges`], for the block at its operand.
    Exchange(usize),
    /// Sends a count of words, or one for `$0`, from an address in that tile's copy to every other copy. Each tile gives
    /// the address in its own, and `immediate` is the stride.
    Broadcast(TileId),
    Link(Link),
    /// Sends the switch to this block's routes.
    StartRoutes,
}

/// A word of the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// An argument or a result of this function.
    Incoming(usize),
    /// An argument or a result of a function that it calls.
    Outgoing(usize),
    Spill(usize),
}

/// Where an instruction runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// On the one tile of the serial team that the scheduler picks.
    Any,
    /// On each of these, with operands routed from wherever they are.
    Each(TileSet),
    /// On each of these, on that tile's own registers, which may differ from the others'.
    Own(TileSet),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub object: ObjectId,
    /// In an unrolled parallel loop: a number for that unrolling, and which copy of the body this is.
    pub copy: Option<(u32, u32)>,
    /// For a store that every tile makes to its own copy of the address: the bytes from one copy to the next.
    pub stride: i64,
}

#[derive(Clone, Debug, Default)]
pub struct TileFunction {
    /// Empty if the tile does not follow calls of the function.
    pub blocks: Vec<TileBlock>,
    pub registers: FxHashMap<Var, u8>,
    pub spill_words: usize,
}

#[derive(Clone, Debug)]
pub struct TileBlock {
    pub id: BlockId,
    pub instructions: Vec<Instruction>,
    /// The switch's instructions.
    pub routes: Vec<SwitchStep>,
}

/// Routes that fire together.
#[derive(Clone, Debug)]
pub struct SwitchStep {
    /// Of the block, if nothing misses.
    pub cycle: u32,
    pub routes: Vec<(Route, Network)>,
}

/// In a switch, a word goes from one port to one or more.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub from: Port,
    pub to: Vec<Port>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port {
    Processor,
    Link(Direction),
}

impl Op {
    /// Whether it may call one of the emitter's routines, and so overwrite `$ra`.
    pub fn calls_routine(self) -> bool {
        self.takes_flush_register() || matches!(self, Op::Sweep | Op::Barrier)
    }

    pub fn takes_flush_register(self) -> bool {
        self == Op::FlushRange || self.moves_words()
    }

    /// Whether it may call the routines that send and receive.
    pub fn moves_words(self) -> bool {
        matches!(
            self,
            Op::Exchange(_)
                | Op::Broadcast(_)
                | Op::Link(Link::Send(_) | Link::Receive(_) | Link::Relay(_) | Link::Pass(_))
        )
    }
}

impl Instruction {
    pub fn new(op: Op, target: Option<Var>, operands: &[Operand]) -> Instruction {
        Instruction {
            op,
            target,
            operands: std::array::from_fn(|position| operands.get(position).copied().unwrap_or(ZERO)),
            immediate: 0,
            place: Place::Any,
            access: None,
            origin: Origin::default(),
            sends: false,
            receives: [None; 2],
        }
    }

    pub fn copy(target: Option<Var>, source: Var) -> Instruction {
        Instruction::new(Op::Raw(Opcode::Move), target, &[source.into()])
    }

    pub fn is(&self, opcode: Opcode) -> bool {
        self.op == Op::Raw(opcode)
    }

    /// The registers that it reads.
    pub fn reads(&self) -> impl Iterator<Item = Var> + '_ {
        let own = self.operands.iter().enumerate().filter(|&(position, _)| self.arrival(position).is_none());
        own.filter_map(|(_, operand)| operand.as_var())
    }

    pub fn rename_reads(&mut self, from: Var, to: Var) {
        for position in 0..self.operands.len() {
            if self.operands[position] == from.into() && self.arrival(position).is_none() {
                self.operands[position] = to.into();
            }
        }
    }

    pub fn arrival(&self, position: usize) -> Option<Arrival> {
        *self.receives.get(position)?
    }

    pub fn is_receiver(&self) -> bool {
        self.receives.iter().any(Option::is_some)
    }

    /// The one operand that reads `var`, if a port can stand there.
    pub fn port_position(&self, var: Var) -> Option<usize> {
        let takes_ports = matches!(self.op, Op::Raw(_) | Op::Branch(_) | Op::Put(_));
        let position = (0..2).find(|&at| self.operands[at] == var.into() && self.receives[at].is_none());
        position.filter(|_| takes_ports && self.reads().filter(|&read| read == var).count() == 1)
    }

    /// Whether its result can go to the switch.
    pub fn can_send(&self) -> bool {
        matches!(self.op, Op::Raw(opcode) if opcode != Opcode::Allocate)
    }

    /// Whether it can go if nothing reads its target.
    pub fn is_pure(&self) -> bool {
        let acts = matches!(self.op, Op::Raw(Opcode::Service(_) | Opcode::Allocate))
            || matches!(self.op, Op::Link(link) if link != Link::Rank);
        self.target.is_some() && !acts && !self.sends && !self.is_receiver()
    }

    /// Cycles for which it keeps the processor busy, leaving out any routine that it calls.
    pub fn issue_cycles(&self, hardware: &Hardware) -> u32 {
        match (self.op, self.operands[0]) {
            (Op::Raw(Opcode::Sw), _) if self.access.is_some_and(|access| access.stride != 0) => {
                Opcode::Sw.issue_cycles(hardware) + 2
            }
            (Op::Raw(opcode), _) => opcode.issue_cycles(hardware),
            (Op::Put(_), _) => Opcode::Sw.issue_cycles(hardware),
            (Op::Constant, Operand::Int(value)) => raw::isa::constant_steps(value).len() as u32,
            (Op::Constant, Operand::Float(value)) => {
                raw::isa::constant_steps(hardware.word.encode_float(value)).len() as u32
            }
            (Op::FlushRange, _) => 3,
            (Op::Unspecified, _) => 0,
            (Op::Link(Link::Give(_) | Link::Announce), _) => 2,
            (Op::Link(Link::Take(_)), _) => 1 + u32::from(self.target.is_some()),
            (Op::Link(Link::Gather(_)), _) => 2 + u32::from(self.target.is_some()),
            _ => 1,
        }
    }

    pub fn latency(&self, hardware: &Hardware) -> u32 {
        match self.op {
            Op::Raw(opcode) => opcode.latency(hardware),
            Op::Get(_) => Opcode::Lw.latency(hardware),
            _ => self.issue_cycles(hardware),
        }
    }
}

impl Program {
    /// Gives `tiles` the code that tile 0 has to itself.
    pub fn copy_to(&mut self, tiles: TileSet) {
        self.used = tiles;
        for function in &mut self.functions {
            function.tiles = vec![function.tiles.first().cloned().unwrap_or_default(); tiles.len()];
            for block in &mut function.blocks {
                block.team = tiles;
                block.instructions.iter_mut().for_each(|instruction| instruction.place = Place::Own(tiles));
                if let Exit::Branch { followers, .. } = &mut block.exit {
                    *followers = tiles;
                }
            }
        }
    }
}

impl Function {
    /// The tiles that follow its calls.
    pub fn followers(&self) -> TileSet {
        self.blocks.first().map_or(TileSet::default(), |block| block.team)
    }
}

impl Block {
    pub fn exit_on(&self, tile: TileId) -> Exit {
        match self.exit {
            Exit::Branch { followers, .. } if !followers.contains(tile) => Exit::Next,
            exit => exit,
        }
    }
}

impl Exit {
    /// Where it may lead from the block `id`.
    pub fn successors(self, id: BlockId) -> Vec<BlockId> {
        match self {
            Exit::Next => vec![id + 1],
            Exit::Jump(target) => vec![target],
            Exit::Branch { target, .. } => vec![id + 1, target],
            Exit::Return => Vec::new(),
        }
    }
}

impl TileFunction {
    /// The position of the tile's first block at or after `id`.
    pub fn position(&self, id: BlockId) -> usize {
        self.blocks.partition_point(|block| block.id < id)
    }

    pub fn liveness(&self, successors: &[Vec<usize>]) -> Liveness {
        flow::liveness(&Vec::from_iter(self.blocks.iter().map(|block| &block.instructions[..])), successors)
    }

    /// For each of the tile's blocks, the positions of those that may follow it.
    pub fn successors(&self, blocks: &[Block], tile: TileId) -> Vec<Vec<usize>> {
        let after = |block: &TileBlock| blocks[block.id].exit_on(tile).successors(block.id);
        self.blocks.iter().map(|block| after(block).into_iter().map(|id| self.position(id)).collect()).collect()
    }
}
