//! One function on one tile. From its top, a frame holds the passed words, the spills and `$ra`.

use raw::isa::{Form, Opcode, constant_steps};
use scode::{Operand, Origin};

use super::data::makes_calls;
use super::{FLUSH_REGISTER, Writer, recursion_text};
use crate::mcode::*;

/// The assembler puts the data less than this far into memory.
const DATA_START_BOUND: u64 = 8192;

struct Frame<'a> {
    number: usize,
    function: &'a Function,
    code: &'a TileFunction,
    /// Zero if the function has no use for the stack.
    bytes: i64,
    saves_return: bool,
    ends_the_run: bool,
    /// The checks so far; their failures follow the function.
    checks: Vec<&'a Instruction>,
    /// The register to read for the last link's word, if the link brings this tile none.
    in_place_of_port: Option<String>,
}

impl Frame<'_> {
    fn label(&self, block: BlockId) -> String {
        format!("f{}_b{}", self.number, self.code.blocks[self.code.position(block)].id)
    }

    fn operand(&self, instruction: &Instruction, position: usize) -> String {
        match instruction.operands[position] {
            _ if let Some(arrival) = instruction.arrival(position) => {
                self.in_place_of_port.clone().unwrap_or_else(|| arrival.network.input())
            }
            Operand::Var(var) => format!("${}", self.code.registers[&var]),
            _ => "$0".into(),
        }
    }

    fn target(&self, instruction: &Instruction) -> String {
        let unnamed = if instruction.sends { "$csto" } else { "$0" };
        instruction.target.map_or(unnamed.into(), |var| format!("${}", self.code.registers[&var]))
    }

    /// A branch, up to its label.
    fn branch(&self, opcode: Opcode, taken: bool, instruction: &Instruction) -> String {
        let count = if opcode.form() == Form::BranchSt { 2 } else { 1 };
        let operands: Vec<_> = (0..count).map(|position| self.operand(instruction, position)).collect();
        format!("{opcode}{} {}", if taken { '+' } else { '-' }, operands.join(", "))
    }
}

impl<'a> Writer<'a> {
    pub(super) fn function(&mut self, number: usize) {
        let function = &self.program.functions[number];
        let code = &function.tiles[self.tile.index()];
        let ends_the_run = number == self.program.entry.index() && !function.recursive;
        let needs_frame = makes_calls(code) || code.spill_words > 0 || function.recursive;
        let bytes = if needs_frame { self.layout.frames[number] as i64 } else { 0 };
        let saves_return = makes_calls(code) && !ends_the_run;
        let mut frame = Frame {
            number,
            function,
            code,
            bytes,
            saves_return,
            ends_the_run,
            checks: Vec::new(),
            in_place_of_port: None,
        };
        self.text.directive(format!("# {}", function.name.escape_default()));
        self.set_origin(Origin::default());
        self.text.label(format!("f{number}"));
        self.move_stack(-bytes);
        if function.recursive {
            self.load_address("$1", "stack_limit", false);
            self.text.line("slt $1, $sp, $1");
            self.text.line(format!("bne- $1, $0, f{number}_deep"));
        }
        if saves_return {
            self.text.line("sw $ra, 0($sp)");
        }
        let mut is_target = vec![false; code.blocks.len()];
        for block in &code.blocks {
            if let Exit::Jump(target) | Exit::Branch { target, .. } = function.blocks[block.id].exit_on(self.tile) {
                is_target[code.position(target)] = true;
            }
        }
        for (block, is_target) in code.blocks.iter().zip(is_target) {
            if is_target {
                self.text.label(frame.label(block.id));
            }
            self.block(&mut frame, block);
        }
        for (position, check) in frame.checks.iter().enumerate() {
            self.failure(&frame, check, &format!("f{number}_fail{position}"));
        }
        if function.recursive {
            self.text.label(format!("f{number}_deep"));
            self.set_origin(self.origin_of_call(number));
            self.text.line(format!("__fail $0, $0, {}", recursion_text(self.source)));
        }
    }

    /// A call of the function, from itself if there is one, to blame when the stack runs out.
    fn origin_of_call(&self, callee: usize) -> Origin {
        let functions = &self.program.functions;
        let blocks = std::iter::once(&functions[callee]).chain(functions).flat_map(|function| &function.blocks);
        let mut instructions = blocks.flat_map(|block| &block.instructions);
        let call = instructions.find(|instruction| instruction.op == Op::Call(scode::FunctionId(callee as u32)));
        call.map_or(Origin::default(), |call| call.origin)
    }

    fn block(&mut self, frame: &mut Frame<'a>, block: &'a TileBlock) {
        for instruction in &block.instructions {
            self.text.origin = instruction.origin.0;
            self.instruction(frame, block, instruction);
        }
        self.text.origin = 0;
        match frame.function.blocks[block.id].exit {
            Exit::Jump(target) => self.text.line(format!("j {}", frame.label(target))),
            Exit::Return if frame.ends_the_run => self.text.line("halt"),
            Exit::Return => {
                if frame.saves_return {
                    self.text.line("lw $ra, 0($sp)");
                }
                self.move_stack(frame.bytes);
                self.text.line("jr $ra");
            }
            Exit::Next | Exit::Branch { .. } => {}
        }
    }

    fn instruction(&mut self, frame: &mut Frame<'a>, block: &TileBlock, instruction: &'a Instruction) {
        let (d, [s, t]) = (frame.target(instruction), [0, 1].map(|position| frame.operand(instruction, position)));
        let line = match instruction.op {
            Op::Raw(Opcode::Move) if d == s && !instruction.sends => return,
            Op::Raw(Opcode::Sw) if let Some(Access { stride: stride @ 1.., .. }) = instruction.access => {
                return self.store_own(&t, &s, instruction.immediate + stride * self.tile.index() as i64);
            }
            Op::Raw(opcode) => {
                if matches!(opcode, Opcode::Service(_) | Opcode::Allocate) {
                    self.set_origin(instruction.origin);
                }
                let immediate = instruction.immediate;
                let operands = match opcode.form() {
                    Form::D => d,
                    Form::S => s,
                    Form::Ds => format!("{d}, {s}"),
                    Form::St => format!("{s}, {t}"),
                    Form::Dst => format!("{d}, {s}, {t}"),
                    Form::Immediate(_) => format!("{d}, {s}, {immediate}"),
                    Form::Load => format!("{d}, {immediate}({s})"),
                    Form::Store => format!("{t}, {immediate}({s})"),
                    _ => String::new(),
                };
                let also_sends = if instruction.sends && instruction.target.is_some() { "!" } else { "" };
                format!("{opcode}{also_sends} {operands}")
            }
            Op::Unspecified => return,
            Op::Constant => return self.constant(&d, instruction.operands[0]),
            Op::Check { branch, .. } => {
                frame.checks.push(instruction);
                format!(
                    "{}, f{}_fail{}",
                    frame.branch(branch, false, instruction),
                    frame.number,
                    frame.checks.len() - 1
                )
            }
            Op::Branch(opcode) => {
                let Exit::Branch { target, odds, .. } = frame.function.blocks[block.id].exit else { return };
                format!("{}, {}", frame.branch(opcode, odds.predicts_taken(), instruction), frame.label(target))
            }
            Op::Get(slot) => format!("lw {d}, {}", self.slot(frame, slot)),
            Op::Put(slot) => format!("sw {s}, {}", self.slot(frame, slot)),
            Op::Call(callee) => format!("jal f{}", callee.0),
            Op::FlushRange => {
                self.text.line(format!("move $1, {s}"));
                self.text.line(format!("move ${FLUSH_REGISTER}, {t}"));
                "jal flush".into()
            }
            Op::Exchange(position) => return self.exchange(&frame.function.exchanges[position], &s),
            Op::Broadcast(from) => return self.broadcast(from, &s, (instruction.operands[1] != ZERO).then_some(&t)),
            Op::Link(link) => {
                let source = self.link(link, &d, [&s, &t]);
                match source {
                    Some(source) if instruction.target.is_some() && source != d => format!("move {d}, {source}"),
                    _ => return frame.in_place_of_port = source.map(str::to_owned),
                }
            }
            Op::Sweep => "jal sweep".into(),
            Op::Barrier => "jal barrier".into(),
            Op::StartRoutes => {
                self.start_switch_routine(&format!("sw_{}", frame.label(block.id)));
                block.routes.iter().for_each(|route| self.switch.line(format!("nop {route}")));
                return self.switch.line("jr $csto");
            }
            Op::Fetch(_) => unreachable!("the scheduler turns a fetch into routes"),
        };
        self.text.line(line.trim_end());
    }

    fn failure(&mut self, frame: &Frame, check: &Instruction, label: &str) {
        let Op::Check { fail, waits, .. } = check.op else { return };
        self.text.label(label);
        if waits {
            let phase = self.slot(frame, IN_FIRST_PHASE);
            self.text.line(format!("lw $1, {phase}"));
            self.text.line(format!("beq $1, $0, {label}_now"));
            self.text.line("jal barrier");
            self.text.label(format!("{label}_now"));
        }
        let [left, right] = [(2, "$1"), (3, "$ra")].map(|(position, spare)| match check.operands[position] {
            Operand::Var(_) | Operand::Int(0) => frame.operand(check, position),
            literal => {
                self.constant(spare, literal);
                spare.to_owned()
            }
        });
        self.set_origin(check.origin);
        self.text.line(format!("{fail} {left}, {right}, {}", check.immediate));
    }

    pub(super) fn constant(&mut self, register: &str, literal: Operand) {
        let (line, word) = match literal {
            Operand::Table(table) => {
                let is_low = self.layout.tables[table.index()] + DATA_START_BOUND <= u64::from(u16::MAX)
                    && !self.has_own_copy(table.index());
                return self.load_address(register, &format!("table{}", table.0), is_low);
            }
            Operand::Float(value) => (format!("li.s {register}, {value:?}"), self.hardware.word.encode_float(value)),
            other => (format!("li {register}, {}", other.as_int().unwrap_or(0)), other.as_int().unwrap_or(0)),
        };
        self.text.count += constant_steps(word).len() - 1;
        self.text.line(line);
    }

    fn slot(&mut self, frame: &Frame, slot: Slot) -> String {
        let word = i64::from(self.hardware.word.bytes());
        let offset = match slot {
            Slot::Outgoing(position) => -(position as i64 + 1) * word,
            Slot::Incoming(position) => frame.bytes - (position as i64 + 1) * word,
            Slot::Spill(position) => (position as i64 + 1) * word,
        };
        if i16::try_from(offset).is_ok() {
            return format!("{offset}($sp)");
        }
        self.constant("$1", offset.into());
        self.text.line("addu $1, $1, $sp");
        "0($1)".into()
    }

    fn move_stack(&mut self, bytes: i64) {
        if i16::try_from(bytes).is_err() {
            self.constant("$1", bytes.into());
            self.text.line("addu $sp, $sp, $1");
        } else if bytes != 0 {
            self.text.line(format!("addiu $sp, $sp, {bytes}"));
        }
    }

    pub(super) fn set_origin(&mut self, origin: Origin) {
        self.text.directive(format!(".origin {}", origin.0));
    }
}
