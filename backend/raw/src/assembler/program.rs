//! An assembled program, decoded so that the simulator need look nothing up.

use smallvec::SmallVec;

use crate::isa::Opcode;
use crate::{Direction, Hardware};

#[derive(Debug)]
pub struct Program {
    pub(crate) hardware: Hardware,
    pub(crate) tiles: Vec<TileCode>,
    /// Addresses and words; all other memory starts as zero.
    pub(crate) data: Vec<(u64, i64)>,
    pub(crate) heap_start: u64,
    pub(crate) texts: Vec<String>,
}

#[derive(Debug, Default)]
pub(crate) struct TileCode {
    pub instructions: Vec<Instruction>,
    pub places: Vec<Place>,
    pub entry: usize,
    /// Of several faults, that of the lowest rank is reported.
    pub rank: u8,
    pub switch: Vec<SwitchInstruction>,
}

/// Where an instruction stands in its file, and the `.origin` in force there.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub line: u32,
    pub origin: u32,
}

/// A position in the simulator's register file, which extends the 32 that a program can name.
pub(crate) type Slot = u8;

pub(crate) mod slot {
    use super::Slot;

    pub const ZERO: Slot = 0;
    pub const ASSEMBLER: Slot = 1;
    pub const RETURN_ADDRESS: Slot = 31;
    /// Takes the results that no register keeps.
    pub const DISCARD: Slot = 32;
    /// Holds the word that an instruction's first operand takes from the network; the next, its second's.
    pub const RECEIVED: Slot = 33;
    pub const QUOTIENT: Slot = 35;
    pub const REMAINDER: Slot = 36;
    pub const FLOAT_QUOTIENT: Slot = 37;
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction {
    pub opcode: Opcode,
    pub destination: Slot,
    pub sources: [Slot; 2],
    /// For each source, the static network from which it takes a word.
    pub receives: [Option<u8>; 2],
    pub sends: bool,
    pub uses_ports: bool,
    pub predicts_taken: bool,
    pub latency: u16,
    pub issue_cycles: u16,
    /// A constant, an offset or a branch's target.
    pub immediate: i32,
}

/// A FIFO as one switch sees it. The number is the static network, 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Port {
    /// `$csto`
    FromProcessor,
    /// `$csti`
    ToProcessor(u8),
    In(Direction, u8),
    Out(Direction, u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SwitchOperand {
    Register(u8),
    Port(Port),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SwitchOperation {
    Nop,
    Halt,
    Move,
    Jump,
    JumpRegister,
    BranchIfZero,
    BranchUnlessZero,
    /// Branches unless the operand is zero, and writes it less one.
    CountDown,
}

#[derive(Clone, Debug)]
pub(crate) struct SwitchInstruction {
    pub operation: SwitchOperation,
    pub destination: u8,
    pub operand: Option<SwitchOperand>,
    pub target: usize,
    pub routes: SmallVec<[(SwitchOperand, Port); 2]>,
    pub line: u32,
}

impl std::fmt::Display for Port {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let suffix = |network: u8| if network == 0 { "" } else { "2" };
        match *self {
            Port::FromProcessor => write!(formatter, "$csto"),
            Port::ToProcessor(network) => write!(formatter, "$csti{}", suffix(network)),
            Port::In(direction, network) => write!(formatter, "$c{}i{}", direction.letter(), suffix(network)),
            Port::Out(direction, network) => write!(formatter, "$c{}o{}", direction.letter(), suffix(network)),
        }
    }
}
