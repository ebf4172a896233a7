//! The natives that act on the host: printing, allocation and faults.

use runtime::{Service, Type, Value};

use super::processor::Processor;
use super::{RunError, Shared, Stop};
use crate::assembler::program::Instruction;
use crate::isa::Opcode;

const CYCLES_PER_SECOND: f64 = 425e6;

impl Processor<'_> {
    #[cold]
    pub(super) fn native(&self, instruction: &Instruction, [s, t]: [i64; 2], shared: &mut Shared) -> Result<i64, Stop> {
        let word = self.program.hardware.word;
        match instruction.opcode {
            Opcode::Service(service) => self.service(service, s, shared),
            Opcode::Allocate => match shared.heap.allocate(self.tile, s) {
                Some(address) => Ok(address as i64),
                None => Err(self.fault(runtime::OUT_OF_MEMORY_MESSAGE.into())),
            },
            Opcode::Free if shared.heap.free(self.tile, word.unsigned(s)) => Ok(0),
            Opcode::Free => Err(self.misuse(format!("no allocated block starts at {:#x}", word.unsigned(s)))),
            failure => {
                let kind = if failure == Opcode::FloatFail { Type::Float } else { Type::Int };
                let template = &self.program.texts[instruction.immediate as usize];
                Err(self.fault(runtime::check_message(template, self.value(s, kind), self.value(t, kind))))
            }
        }
    }

    fn service(&self, service: Service, argument: i64, shared: &mut Shared) -> Result<i64, Stop> {
        let host = &mut shared.host;
        let argument = service.parameter().map(|kind| self.value(argument, kind));
        host.listen_to(self.tile.index());
        let result = host.call(service, argument, self.now as f64 / CYCLES_PER_SECOND);
        if !(host.output.is_empty() && host.error_output.is_empty()) {
            (shared.print)(&host.output, &host.error_output);
            host.output.clear();
            host.error_output.clear();
        }
        Ok(match result.map_err(|message| self.fault(message))? {
            Some(Value::Float(value)) => self.program.hardware.word.encode_float(value),
            Some(Value::Int(value)) => value,
            None => 0,
        })
    }

    fn value(&self, word: i64, kind: Type) -> Value {
        match kind {
            Type::Int => Value::Int(word),
            Type::Float => Value::Float(self.program.hardware.word.decode_float(word)),
        }
    }

    fn fault(&self, message: String) -> Stop {
        Stop::Failed(Box::new(RunError::Fault { message, origin: self.place().origin }))
    }
}
