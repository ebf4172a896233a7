//! The compute processor's instruction set: mnemonics, operand forms and timing.

use runtime::{Math, Service};

use crate::{Hardware, WordSize};

/// The operands that an instruction is written with: `d` is written, `s` and `t` are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Nothing,
    D,
    S,
    Ds,
    St,
    Dst,
    /// `d, s, immediate`
    Immediate(ImmediateKind),
    /// `d, offset(s)`
    Load,
    /// `t, offset(s)`
    Store,
    /// `offset(s)`
    Line,
    /// `label`
    Jump,
    /// `s, label`
    BranchS,
    /// `s, t, label`
    BranchSt,
    /// `s, t, text number`
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImmediateKind {
    Signed,
    Unsigned,
    Shift,
}

impl ImmediateKind {
    pub fn admits(self, value: i64, word: WordSize) -> bool {
        match self {
            ImmediateKind::Signed => i16::try_from(value).is_ok(),
            ImmediateKind::Unsigned => u16::try_from(value).is_ok(),
            ImmediateKind::Shift => (0..i64::from(word.bits())).contains(&value),
        }
    }
}

const SIGNED: Form = Form::Immediate(ImmediateKind::Signed);
const UNSIGNED: Form = Form::Immediate(ImmediateKind::Unsigned);
const SHIFT: Form = Form::Immediate(ImmediateKind::Shift);

macro_rules! opcodes {
    ($($(#[$doc:meta])* $variant:ident $mnemonic:literal $form:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $($(#[$doc])* $variant,)*
            Math(Math),
            Service(Service),
        }

        impl Opcode {
            pub fn from_mnemonic(mnemonic: &str) -> Option<Opcode> {
                match mnemonic {
                    $($mnemonic => Some(Opcode::$variant),)*
                    _ => {
                        let native = mnemonic.strip_prefix("__")?;
                        Math::from_name(native).map(Opcode::Math).or(Service::from_name(native).map(Opcode::Service))
                    }
                }
            }

            pub fn form(self) -> Form {
                use Form::*;
                match self {
                    $(Opcode::$variant => $form,)*
                    Opcode::Math(function) => if function.arity() == 2 { Dst } else { Ds },
                    Opcode::Service(service) => match (service.result(), service.parameter()) {
                        (None, None) => Nothing,
                        (None, Some(_)) => S,
                        (Some(_), None) => D,
                        (Some(_), Some(_)) => Ds,
                    },
                }
            }
        }

        impl std::fmt::Display for Opcode {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self {
                    $(Opcode::$variant => formatter.write_str($mnemonic),)*
                    Opcode::Math(function) => write!(formatter, "__{}", function.name()),
                    Opcode::Service(service) => write!(formatter, "__{}", service.name()),
                }
            }
        }
    };
}

opcodes! {
    Nop "nop" Nothing;
    Halt "halt" Nothing;
    Move "move" Ds;
    Addu "addu" Dst;
    Subu "subu" Dst;
    And "and" Dst;
    Or "or" Dst;
    Xor "xor" Dst;
    Nor "nor" Dst;
    Slt "slt" Dst;
    Sltu "sltu" Dst;
    Sllv "sllv" Dst;
    Srlv "srlv" Dst;
    Srav "srav" Dst;
    Addiu "addiu" SIGNED;
    /// Adds the immediate shifted left by 16.
    Aui "aui" SIGNED;
    Andi "andi" UNSIGNED;
    Ori "ori" UNSIGNED;
    Xori "xori" UNSIGNED;
    Slti "slti" SIGNED;
    Sltiu "sltiu" SIGNED;
    Sll "sll" SHIFT;
    Srl "srl" SHIFT;
    Sra "sra" SHIFT;
    Mullo "mullo" Dst;
    Mulhi "mulhi" Dst;
    /// Leaves the quotient for `mflo` and the remainder for `mfhi`.
    Div "div" St;
    Mflo "mflo" D;
    Mfhi "mfhi" D;
    FloatAdd "add.s" Dst;
    FloatSubtract "sub.s" Dst;
    FloatMultiply "mul.s" Dst;
    /// Leaves the quotient for `mffd`.
    FloatDivide "div.s" St;
    Mffd "mffd" D;
    FloatAbs "abs.s" Ds;
    FloatNegate "neg.s" Ds;
    FloatEqual "c.eq.s" Dst;
    FloatLess "c.lt.s" Dst;
    FloatLessEqual "c.le.s" Dst;
    ToFloat "cvt.s.w" Ds;
    Truncate "trunc.w.s" Ds;
    /// Rounds to single precision, for the 64-bit tile.
    Narrow "narrow.s" Ds;
    Lw "lw" Load;
    Sw "sw" Store;
    /// Writes the line that holds the address back to memory, if it is dirty.
    Flush "afl" Line;
    /// Drops the line, dirty or not.
    Invalidate "ainv" Line;
    FlushInvalidate "aflinv" Line;
    /// As `afl`, but names a line by its position in the cache.
    FlushPosition "tagfl" Line;
    FlushInvalidatePosition "tagflinv" Line;
    Beq "beq" BranchSt;
    Bne "bne" BranchSt;
    Bltz "bltz" BranchS;
    Blez "blez" BranchS;
    Bgtz "bgtz" BranchS;
    Bgez "bgez" BranchS;
    J "j" Jump;
    Jal "jal" Jump;
    Jr "jr" S;
    Jalr "jalr" S;
    /// `mtsri SW_PC, label`
    SetSwitchCounter "mtsri SW_PC," Jump;
    /// `mtsri SW_FREEZE, 0`
    StartSwitch "mtsri SW_FREEZE, 0" Nothing;
    /// Takes a count of words.
    Allocate "__allocate" Ds;
    Free "__free" S;
    /// Stops the program with a text in which two integers are shown.
    Fail "__fail" Fail;
    FloatFail "__fail.s" Fail;
}

/// The two units that are not pipelined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Divider {
    Integer,
    Float,
}

const SQUARE_ROOT_CYCLES: u32 = 30;
const MATH_CYCLES: u32 = 60;
/// A 32-bit generator of good quality takes about so many instructions to step its state and scale the result.
const RANDOM_CYCLES: u32 = 20;
const ALLOCATION_CYCLES: u32 = 40;
const PRINTED_VALUE_CYCLES: u32 = 20;

impl Opcode {
    /// The result, before it is wrapped to the word, of an instruction that only computes from its operands.
    #[inline(always)]
    pub fn compute(self, s: i64, t: i64, immediate: i64, word: WordSize) -> Option<i64> {
        use Opcode::*;
        let (x, y) = (|| word.decode_float(s), || word.decode_float(t));
        let shift = |count: i64| count as u32 & (word.bits() - 1);
        Some(match self {
            Nop => 0,
            Move | Mflo | Mfhi | Mffd => s,
            Addu => s.wrapping_add(t),
            Subu => s.wrapping_sub(t),
            And => s & t,
            Or => s | t,
            Xor => s ^ t,
            Nor => !(s | t),
            Slt => (s < t).into(),
            Sltu => ((s as u64) < t as u64).into(),
            Sllv => s << shift(t),
            Srlv => (word.unsigned(s) >> shift(t)) as i64,
            Srav => s >> shift(t),
            Addiu => s.wrapping_add(immediate),
            Aui => s.wrapping_add(immediate << 16),
            Andi => s & immediate,
            Ori => s | immediate,
            Xori => s ^ immediate,
            Slti => (s < immediate).into(),
            Sltiu => ((s as u64) < immediate as u64).into(),
            Sll => s << shift(immediate),
            Srl => (word.unsigned(s) >> shift(immediate)) as i64,
            Sra => s >> shift(immediate),
            Mullo => s.wrapping_mul(t),
            Mulhi => ((i128::from(s) * i128::from(t)) >> word.bits()) as i64,
            // Rounding a double sum, product or quotient of two singles gives the single result exactly.
            FloatAdd => word.encode_float(x() + y()),
            FloatSubtract => word.encode_float(x() - y()),
            FloatMultiply => word.encode_float(x() * y()),
            FloatAbs => word.encode_float(x().abs()),
            FloatNegate => word.encode_float(-x()),
            FloatEqual => (x() == y()).into(),
            FloatLess => (x() < y()).into(),
            FloatLessEqual => (x() <= y()).into(),
            ToFloat => word.encode_float(s as f64),
            Truncate => x() as i64,
            Narrow => word.encode_float(f64::from(x() as f32)),
            Math(function) => word.encode_float(function.apply(x(), y())),
            _ => return None,
        })
    }

    /// Cycles from issue until a dependent instruction can issue.
    pub fn latency(self, hardware: &Hardware) -> u32 {
        use Opcode::*;
        let latencies = &hardware.latencies;
        match self {
            Lw => latencies.load,
            Subu => latencies.subtract,
            Mullo | Mulhi => latencies.multiply,
            Div => latencies.divide,
            FloatAdd | FloatEqual | FloatLess | FloatLessEqual | ToFloat | Truncate | Narrow => latencies.float_add,
            FloatSubtract => latencies.float_subtract,
            FloatMultiply => latencies.float_multiply,
            FloatDivide => latencies.float_divide,
            Sw | Allocate | Math(_) | Service(_) => self.issue_cycles(hardware),
            _ => latencies.add,
        }
    }

    /// Cycles for which the instruction keeps the processor busy.
    pub fn issue_cycles(self, hardware: &Hardware) -> u32 {
        match self {
            Opcode::Sw => hardware.latencies.store,
            Opcode::Allocate => ALLOCATION_CYCLES,
            Opcode::Math(Math::Sqrt) => SQUARE_ROOT_CYCLES,
            Opcode::Math(_) => MATH_CYCLES,
            Opcode::Service(Service::Random | Service::RandomDouble) => RANDOM_CYCLES,
            Opcode::Service(service) if service.pushes_value() => PRINTED_VALUE_CYCLES,
            _ => 1,
        }
    }

    /// The unit that the instruction closes for its whole latency.
    pub fn divider(self) -> Option<Divider> {
        match self {
            Opcode::Div => Some(Divider::Integer),
            Opcode::FloatDivide => Some(Divider::Float),
            _ => None,
        }
    }

    /// The unit whose result the instruction fetches.
    pub fn fetches_from(self) -> Option<Divider> {
        match self {
            Opcode::Mflo | Opcode::Mfhi => Some(Divider::Integer),
            Opcode::Mffd => Some(Divider::Float),
            _ => None,
        }
    }
}

/// The instructions that `li` stands for. The first reads `$0`, and each other the result before it.
pub fn constant_steps(value: i64) -> Vec<(Opcode, i64)> {
    let (high, low) = (i64::from((value >> 16) as i16), value & 0xffff);
    if i16::try_from(value).is_ok() {
        return vec![(Opcode::Addiu, value)];
    }
    let mut steps = Vec::new();
    if i32::try_from(value).is_err() {
        // `aui` extends its sign, which borrows from the upper half.
        steps = constant_steps(value.wrapping_sub(high << 16) >> 32);
        steps.push((Opcode::Sll, 32));
    }
    steps.extend([(Opcode::Aui, high), (Opcode::Ori, low)].into_iter().filter(|&(_, part)| part != 0));
    steps
}

/// A processor's instruction memory holds this many instructions, and so does a switch's.
pub const INSTRUCTION_MEMORY: usize = 8192;
