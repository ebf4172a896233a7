//! Runs a verified program directly. This is the reference that the code generators are tested
//! against, so it also catches a compiler's misuse of memory.

mod memory;

use memory::Memory;
use runtime::{Host, Value};

use crate::budgets::{DEEPEST_CALL, MOST_STATEMENTS_FOR_DATA};
use crate::model::*;

/// `tic` and `toc` count statements at this rate, which keeps runs repeatable.
const STATEMENTS_PER_SECOND: f64 = 425e6;

const STATEMENTS_BETWEEN_POLLS: u64 = 1 << 16;

#[derive(Clone, Copy, Debug, Default)]
pub struct InterpretOptions {
    /// Runs each parallel loop from its last iteration to its first, to test the promise.
    pub reverse_parallel_loops: bool,
    /// Stops with a fault after this many statements.
    pub statement_limit: Option<u64>,
    /// Makes each statement take a second, which shows what in the output is a time.
    pub slow_clock: bool,
}

#[derive(Debug)]
pub struct Outcome {
    pub output: String,
    pub error_output: String,
    pub resizes: u64,
    pub statements: u64,
    /// Blocks that were never freed.
    pub leaked_blocks: usize,
    pub fault: Option<Fault>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub message: String,
    pub origin: Origin,
}

/// Receives what the program prints: to standard output, and to standard error.
type Printer<'a> = &'a mut dyn FnMut(&str, &str);

pub fn interpret(program: &Program, options: InterpretOptions) -> Outcome {
    let (mut output, mut error_output) = (String::new(), String::new());
    let mut keep = |text: &str, error_text: &str| {
        output.push_str(text);
        error_output.push_str(error_text);
    };
    let outcome = interpret_until(program, options, &mut keep, &|| false);
    Outcome { output, error_output, ..outcome }
}

/// Hands each piece of output to `print` at once, and leaves none in the outcome.
pub fn interpret_until(
    program: &Program,
    options: InterpretOptions,
    print: Printer,
    cancelled: &dyn Fn() -> bool,
) -> Outcome {
    let mut host = Host::new(program.texts.clone());
    let (fault, statements, leaked_blocks) = match Memory::new(program) {
        None => (Some(Fault { message: runtime::OUT_OF_MEMORY_MESSAGE.into(), origin: Origin::default() }), 0, 0),
        Some(memory) => {
            let mut machine =
                Machine { program, options, host: &mut host, print, cancelled, memory, statements: 0, depth: 0 };
            let fault = machine.call(program.entry, Vec::new()).err().map(|fault| *fault);
            (fault, machine.statements, machine.memory.live_blocks())
        }
    };
    Outcome {
        output: host.output,
        error_output: host.error_output,
        resizes: host.resizes,
        statements,
        leaked_blocks,
        fault,
    }
}

/// Calls a function that takes nothing. Gives its results, and the memory that they point into.
pub(crate) fn call_for_data(program: &Program, function: FunctionId) -> Result<(Vec<Value>, Memory), Fault> {
    let no_room = || Fault { message: runtime::OUT_OF_MEMORY_MESSAGE.into(), origin: Origin::default() };
    let (mut host, memory) = (Host::new(program.texts.clone()), Memory::new(program).ok_or_else(no_room)?);
    let options = InterpretOptions { statement_limit: Some(MOST_STATEMENTS_FOR_DATA), ..InterpretOptions::default() };
    let (print, cancelled): (Printer, &dyn Fn() -> bool) = (&mut |_, _| {}, &|| false);
    let mut machine = Machine { program, options, host: &mut host, print, cancelled, memory, statements: 0, depth: 0 };
    let results = machine.call(function, Vec::new()).map_err(|fault| *fault)?;
    Ok((results, machine.memory))
}

struct Machine<'a> {
    program: &'a Program,
    options: InterpretOptions,
    host: &'a mut Host,
    print: Printer<'a>,
    cancelled: &'a dyn Fn() -> bool,
    memory: Memory,
    statements: u64,
    depth: usize,
}

struct Frame<'a> {
    function: &'a Function,
    values: Vec<Value>,
    returned: Vec<Value>,
}

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

type Running<T> = Result<T, Box<Fault>>;

impl Machine<'_> {
    fn call(&mut self, id: FunctionId, arguments: Vec<Value>) -> Running<Vec<Value>> {
        let function = self.program.function(id);
        let mut frame = Frame { function, values: vec![Value::Int(0); function.variables.len()], returned: Vec::new() };
        for (parameter, argument) in function.parameters.iter().zip(arguments) {
            frame.values[parameter.index()] = argument;
        }
        self.depth += 1;
        stacker::maybe_grow(1 << 20, 16 << 20, || self.block(&function.body, &mut frame))?;
        self.depth -= 1;
        Ok(frame.returned)
    }

    fn block(&mut self, block: &Block, frame: &mut Frame) -> Running<Flow> {
        for stmt in block {
            let flow = self.statement(stmt, frame)?;
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Counts a statement, or a turn of a loop, whose body may be empty.
    fn count(&mut self) -> Result<(), &'static str> {
        self.statements += 1;
        if self.statements.is_multiple_of(STATEMENTS_BETWEEN_POLLS) && (self.cancelled)() {
            return Err("the run was cancelled");
        }
        let is_over = self.options.statement_limit.is_some_and(|limit| self.statements > limit);
        if is_over { Err("the program ran past its limit of statements") } else { Ok(()) }
    }

    fn statement(&mut self, stmt: &Stmt, frame: &mut Frame) -> Running<Flow> {
        let fault = |message: &str| Box::new(Fault { message: message.to_owned(), origin: stmt.origin });
        self.count().map_err(fault)?;
        match &stmt.kind {
            StmtKind::Assign(target, expr) => {
                frame.values[target.index()] = self.expr(expr, *target, frame).map_err(fault)?
            }
            StmtKind::Store(address, value) => {
                *self.word(address, frame, true).map_err(fault)? = self.read(*value, frame)
            }
            StmtKind::Allocate { target, object, words } => {
                let pointer = self.memory.allocate(*object, self.read(*words, frame).as_int());
                frame.values[target.index()] =
                    Value::Int(pointer.ok_or_else(|| fault(runtime::OUT_OF_MEMORY_MESSAGE))?);
            }
            StmtKind::Free { object, pointer } => {
                self.memory.free(*object, self.read(*pointer, frame).as_int()).map_err(fault)?;
            }
            StmtKind::Check { holds, .. } if self.holds(holds, frame) => {}
            StmtKind::Check { holds, message } => {
                let (left, right) = (self.read(holds.left, frame), self.read(holds.right, frame));
                return Err(fault(&runtime::check_message(&self.program.texts[message.index()], left, right)));
            }
            StmtKind::Service { service: Service::Retain, argument: Some(pointer), .. } => {
                self.memory.retain(self.read(*pointer, frame).as_int()).map_err(fault)?;
            }
            StmtKind::Service { service, argument, result } => {
                let argument = argument.map(|argument| self.read(argument, frame));
                let rate = if self.options.slow_clock { 1.0 } else { STATEMENTS_PER_SECOND };
                let seconds = self.program.precision.round(self.statements as f64 / rate);
                let answer = self.host.call(*service, argument, seconds).map_err(|message| fault(&message))?;
                if matches!(service, Service::Print | Service::PrintError) {
                    (self.print)(&std::mem::take(&mut self.host.output), &std::mem::take(&mut self.host.error_output));
                }
                if let Some((result, answer)) = result.zip(answer) {
                    frame.values[result.index()] = answer;
                }
            }
            StmtKind::Call { .. } if self.depth >= DEEPEST_CALL => return Err(fault(runtime::RECURSION_MESSAGE)),
            StmtKind::Call { function, arguments, results } => {
                let arguments = arguments.iter().map(|&argument| self.read(argument, frame)).collect();
                for (result, value) in results.iter().zip(self.call(*function, arguments)?) {
                    frame.values[result.index()] = value;
                }
            }
            StmtKind::If { condition, then, otherwise } => {
                return self.block(if self.holds(condition, frame) { then } else { otherwise }, frame);
            }
            StmtKind::For(counted) => return self.counted(counted, frame),
            StmtKind::Loop(body) => loop {
                match self.block(body, frame)? {
                    Flow::Break => break,
                    Flow::Return => return Ok(Flow::Return),
                    Flow::Next | Flow::Continue => self.count().map_err(fault)?,
                }
            },
            StmtKind::Break => return Ok(Flow::Break),
            StmtKind::Continue => return Ok(Flow::Continue),
            StmtKind::Return(values) => {
                frame.returned = values.iter().map(|&value| self.read(value, frame)).collect();
                return Ok(Flow::Return);
            }
            StmtKind::Transfer { .. } => return Err(fault("a transfer outlived the optimiser")),
        }
        Ok(Flow::Next)
    }

    fn counted(&mut self, counted: &For, frame: &mut Frame) -> Running<Flow> {
        let trips = self.read(counted.trips, frame).as_int();
        let reversed = self.options.reverse_parallel_loops && counted.parallel.is_some();
        for trip in 0..trips {
            let iteration = i128::from(if reversed { trips - 1 - trip } else { trip });
            for induction in &counted.inductions {
                let [start, step] =
                    [induction.start, induction.step].map(|part| i128::from(self.read(part, frame).as_int()));
                frame.values[induction.var.index()] = Value::Int(self.program.precision.wrap(start + step * iteration));
            }
            match self.block(&counted.body, frame)? {
                Flow::Break => break,
                Flow::Return => return Ok(Flow::Return),
                Flow::Next | Flow::Continue => {}
            }
        }
        Ok(Flow::Next)
    }

    fn expr(&mut self, expr: &Expr, target: Var, frame: &Frame) -> Result<Value, &'static str> {
        let precision = self.program.precision;
        Ok(match *expr {
            Expr::Copy(operand) => self.read(operand, frame),
            Expr::Unary(operator, operand) => operator.apply(self.read(operand, frame), precision),
            Expr::Binary(operator, left, right) => {
                let failure =
                    if operator.is_checked() { runtime::OVERFLOW_MESSAGE } else { "an integer is divided by zero" };
                operator.apply(self.read(left, frame), self.read(right, frame), precision).ok_or(failure)?
            }
            Expr::Test(condition) => Value::Int(self.holds(&condition, frame).into()),
            Expr::Select(condition, yes, no) => self.read(if self.holds(&condition, frame) { yes } else { no }, frame),
            Expr::Math(function, first, second) => {
                let second = second.map_or(0.0, |second| self.read(second, frame).as_float());
                Value::Float(precision.round(function.apply(self.read(first, frame).as_float(), second)))
            }
            Expr::Load(address) => match (*self.word(&address, frame, false)?, frame.function.type_of(target.into())) {
                (word, Type::Float) => Value::Float(word.as_float()),
                (word @ Value::Int(_), Type::Int) => word,
                // What an earlier table left in the word may be copied, but is no use.
                (Value::Float(_), Type::Int) => memory::UNSPECIFIED,
            },
        })
    }

    fn word(&mut self, address: &Address, frame: &Frame, to_store: bool) -> Result<&mut Value, &'static str> {
        let read = |operand| self.read(operand, frame).as_int();
        let mut index = read(address.subscripts.last);
        for Axis { at, size } in address.subscripts.leading().rev() {
            (0..read(size)).contains(&read(at)).then_some(()).ok_or("a subscript lies outside its size")?;
            index = index.wrapping_mul(read(size)).wrapping_add(read(at));
        }
        let bytes = index.wrapping_mul(self.program.precision.word_bytes());
        let at = read(address.base).wrapping_add(address.offset).wrapping_add(bytes);
        self.memory.word(address.object, at, to_store)
    }

    fn holds(&self, condition: &Condition, frame: &Frame) -> bool {
        condition.compare.holds(self.read(condition.left, frame), self.read(condition.right, frame))
    }

    fn read(&self, operand: Operand, frame: &Frame) -> Value {
        match operand {
            Operand::Var(var) => frame.values[var.index()],
            Operand::Int(value) => Value::Int(value),
            Operand::Float(value) => Value::Float(value),
            Operand::Table(table) => Value::Int(self.memory.table(table)),
        }
    }
}
