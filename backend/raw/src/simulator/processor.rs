//! A tile's compute processor: in order, one instruction a cycle.
//!
//! An instruction waits for its operands, its unit, its incoming words and room to send, in that
//! order, and each wait is booked under its own kind. Nothing else changes until it issues, so an
//! instruction that has to stop can simply be tried again.

use super::cache::{DataCache, Position};
use super::ledger::{Account, Ledger};
use super::network::{FifoId, Network, Unit};
use super::{Cycle, RunError, Shared, Stop};
use crate::assembler::program::{Instruction, Place, Port, Slot, TileCode, slot};
use crate::isa::Opcode;
use crate::{Program, TileId, WordSize};

/// Every value of [`Slot`] has a place, so indexing needs no check.
const SLOTS: usize = 256;

pub(super) struct Processor<'a> {
    pub tile: TileId,
    pub program: &'a Program,
    /// The cycle in which the next instruction could issue.
    pub now: Cycle,
    ledger: Ledger,
    /// The accounts at its `__stop_count`, which the report gives in place of those at its end.
    counted: Option<Vec<Account>>,
    code: &'a TileCode,
    position: usize,
    registers: [i64; SLOTS],
    ready_at: [Cycle; SLOTS],
    cache: DataCache,
    switch_position: usize,
    outgoing: FifoId,
    incoming: [FifoId; 2],
    /// Whether it may use memory or the host, once.
    has_turn: bool,
}

impl<'a> Processor<'a> {
    pub fn new(tile: TileId, program: &'a Program) -> Processor<'a> {
        let (code, grid) = (&program.tiles[tile.index()], program.hardware.grid);
        Processor {
            tile,
            program,
            now: 0,
            ledger: Ledger::new(&code.places),
            counted: None,
            code,
            position: code.entry,
            registers: [0; SLOTS],
            ready_at: [0; SLOTS],
            cache: DataCache::new(tile, &program.hardware),
            switch_position: 0,
            outgoing: FifoId::of(grid, tile, Port::FromProcessor),
            incoming: [0, 1].map(|network| FifoId::of(grid, tile, Port::ToProcessor(network))),
            has_turn: false,
        }
    }

    pub fn accounts(&mut self) -> Vec<Account> {
        self.counted.take().unwrap_or_else(|| self.ledger.accounts(self.now))
    }

    pub fn place(&self) -> Place {
        self.code.places.get(self.position).or(self.code.places.last()).copied().unwrap_or_default()
    }

    pub fn line(&self) -> u32 {
        self.place().line
    }

    #[cold]
    pub fn misuse(&self, cause: String) -> Stop {
        Stop::Failed(Box::new(RunError::Machine { tile: self.tile, line: self.line(), cause }))
    }

    pub fn run<const WIDE: bool>(&mut self, shared: &mut Shared, has_turn: bool) -> Stop {
        self.has_turn = has_turn;
        let instructions = &self.code.instructions[..];
        loop {
            let Some(instruction) = instructions.get(self.position) else {
                return self.misuse("the processor ran past the end of its code".into());
            };
            self.ledger.start_instruction(self.position, self.now);
            if let Err(stop) = self.step::<WIDE>(instruction, shared) {
                return stop;
            }
        }
    }

    #[inline(always)]
    fn step<const WIDE: bool>(&mut self, instruction: &Instruction, shared: &mut Shared) -> Result<(), Stop> {
        use Opcode::*;
        let word = if WIDE { WordSize::Bits64 } else { WordSize::Bits32 };
        let [first, second] = instruction.sources.map(usize::from);
        wait(&mut self.now, &mut self.ledger.bypass, self.ready_at[first].max(self.ready_at[second]));
        if instruction.uses_ports {
            self.await_ports(instruction, &mut shared.network)?;
        }
        let (s, t, immediate) = (self.registers[first], self.registers[second], i64::from(instruction.immediate));
        let address = word.unsigned(s.wrapping_add(immediate));
        let result = match instruction.opcode {
            Div => self.divide(instruction, s, t)?,
            FloatDivide => {
                self.await_divider(instruction);
                word.encode_float(word.decode_float(s) / word.decode_float(t))
            }
            Lw => *self.access(address, word, false, shared)?,
            Sw => {
                *self.access(address, word, true, shared)? = t;
                0
            }
            Flush | Invalidate | FlushInvalidate | FlushPosition | FlushInvalidatePosition => {
                self.manage_cache(instruction.opcode, address, shared)?
            }
            Beq => return self.branch(instruction, s == t, shared),
            Bne => return self.branch(instruction, s != t, shared),
            Bltz => return self.branch(instruction, s < 0, shared),
            Blez => return self.branch(instruction, s <= 0, shared),
            Bgtz => return self.branch(instruction, s > 0, shared),
            Bgez => return self.branch(instruction, s >= 0, shared),
            J | Jal => return self.jump(instruction, immediate as usize, false, shared),
            Jr | Jalr => return self.jump(instruction, s as usize, true, shared),
            SetSwitchCounter => {
                self.switch_position = immediate as usize;
                0
            }
            StartSwitch => {
                self.issue(instruction, 0, &mut shared.network);
                return Err(Stop::StartsSwitch { position: self.switch_position });
            }
            Halt => {
                self.now += 1;
                return Err(Stop::Halted);
            }
            Service(runtime::Service::StopCount) => {
                self.issue(instruction, 0, &mut shared.network);
                self.counted = Some(self.ledger.accounts(self.now));
                return Ok(());
            }
            Service(_) | Allocate | Free | Fail | FloatFail => {
                self.take_turn()?;
                self.native(instruction, [s, t], shared)?
            }
            arithmetic => arithmetic.compute(s, t, immediate, word).unwrap_or_default(),
        };
        self.issue(instruction, word.wrap(result), &mut shared.network);
        Ok(())
    }

    #[inline(always)]
    fn issue(&mut self, instruction: &Instruction, result: i64, network: &mut Network) {
        let ready_at = self.now + Cycle::from(instruction.latency);
        self.set(instruction.destination, result, ready_at);
        if instruction.uses_ports {
            for &number in instruction.receives.iter().flatten() {
                network.pop(self.incoming[usize::from(number)], self.now);
            }
            if instruction.sends {
                network.push(self.outgoing, result, ready_at + 1);
            }
        }
        self.now += Cycle::from(instruction.issue_cycles);
        self.position += 1;
    }

    #[inline(always)]
    fn set(&mut self, register: Slot, value: i64, ready_at: Cycle) {
        self.registers[usize::from(register)] = value;
        self.ready_at[usize::from(register)] = ready_at;
    }

    fn await_ports(&mut self, instruction: &Instruction, network: &mut Network) -> Result<(), Stop> {
        let unit = Unit::Processor(self.tile);
        self.await_divider(instruction);
        // Of two operands on one port, the one written first takes the first word.
        let taker_of_second_word = usize::from(instruction.opcode != Opcode::Sw);
        for (position, number) in instruction.receives.into_iter().enumerate() {
            let Some(number) = number else { continue };
            let skipped = position == taker_of_second_word && instruction.receives[0] == instruction.receives[1];
            let fifo = self.incoming[usize::from(number)];
            let (word, arrival) = network.peek(fifo, skipped.into(), unit).ok_or(Stop::Blocked)?;
            self.registers[usize::from(slot::RECEIVED) + position] = word;
            wait(&mut self.now, &mut self.ledger.stalls().receive, arrival);
        }
        if instruction.sends {
            let free = network.room(self.outgoing, unit).ok_or(Stop::Blocked)?;
            wait(&mut self.now, &mut self.ledger.stalls().send, free);
        }
        Ok(())
    }

    /// A divider is free once its last result is ready.
    fn await_divider(&mut self, instruction: &Instruction) {
        if instruction.opcode.divider().is_some() {
            wait(
                &mut self.now,
                &mut self.ledger.stalls().resource,
                self.ready_at[usize::from(instruction.destination)],
            );
        }
    }

    fn divide(&mut self, instruction: &Instruction, dividend: i64, divisor: i64) -> Result<i64, Stop> {
        if divisor == 0 {
            return Err(self.misuse("an integer is divided by zero".into()));
        }
        self.await_divider(instruction);
        self.set(slot::REMAINDER, dividend.wrapping_rem(divisor), self.now + Cycle::from(instruction.latency));
        Ok(dividend.wrapping_div(divisor))
    }

    #[inline(always)]
    fn branch(&mut self, instruction: &Instruction, taken: bool, shared: &mut Shared) -> Result<(), Stop> {
        let target = if taken { instruction.immediate as usize } else { self.position + 1 };
        self.jump(instruction, target, taken != instruction.predicts_taken, shared)
    }

    #[inline(always)]
    fn jump(
        &mut self,
        instruction: &Instruction,
        to: usize,
        mispredicted: bool,
        shared: &mut Shared,
    ) -> Result<(), Stop> {
        self.issue(instruction, self.position as i64 + 1, &mut shared.network);
        self.position = to;
        if mispredicted {
            let penalty = Cycle::from(self.program.hardware.latencies.mispredict);
            self.now += penalty;
            self.ledger.stalls().mispredict += penalty;
        }
        if self.now > shared.horizon { Err(Stop::Paused) } else { Ok(()) }
    }

    fn take_turn(&mut self) -> Result<(), Stop> {
        if std::mem::take(&mut self.has_turn) { Ok(()) } else { Err(Stop::NeedsTurn) }
    }

    #[inline(always)]
    fn access(&mut self, address: u64, word: WordSize, to_store: bool, shared: &mut Shared) -> Result<&mut i64, Stop> {
        let position = match self.cache.find(address) {
            Some(position) if address.is_multiple_of(word.bytes().into()) => position,
            _ => self.miss(address, shared)?,
        };
        Ok(self.cache.word(position, address, self.now, to_store))
    }

    #[cold]
    fn miss(&mut self, address: u64, shared: &mut Shared) -> Result<Position, Stop> {
        let hardware = &self.program.hardware;
        if !address.is_multiple_of(hardware.word.bytes().into()) {
            return Err(self.misuse(format!("the address {address:#x} is not aligned to a word")));
        } else if address >= hardware.memory_bytes() {
            return Err(self.misuse(format!("the address {address:#x} lies outside memory")));
        }
        self.take_turn()?;
        let (position, stall) = self.cache.fill(address, self.now, &mut shared.memory);
        self.now += stall;
        self.ledger.stalls().cache += stall;
        Ok(position)
    }

    fn manage_cache(&mut self, opcode: Opcode, address: u64, shared: &mut Shared) -> Result<i64, Stop> {
        let position = match opcode {
            Opcode::FlushPosition | Opcode::FlushInvalidatePosition => Some(self.cache.position(address)),
            _ => self.cache.find(address),
        };
        let Some(position) = position else { return Ok(0) };
        if opcode != Opcode::Invalidate && self.cache.is_dirty(position) {
            self.take_turn()?;
            self.cache.write_back(position, &mut shared.memory);
            let stall = shared.memory.transfer(self.tile, self.now, 1);
            self.now += stall;
            self.ledger.stalls().cache += stall;
        }
        if !matches!(opcode, Opcode::Flush | Opcode::FlushPosition) {
            self.cache.invalidate(position);
        }
        Ok(0)
    }
}

#[inline(always)]
fn wait(now: &mut Cycle, booked_under: &mut u64, until: Cycle) {
    *booked_under += until.saturating_sub(*now);
    *now = until.max(*now);
}
