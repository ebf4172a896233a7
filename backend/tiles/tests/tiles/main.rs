//! The back end from SCODE text to a simulated run, which must do what the interpreter does.

mod estimates;
mod generated;
mod generator;
mod kernels;
mod limits;

use raw::{Grid, Hardware, Report, RunError, RunOptions, WordSize};
use scode::{Fault, InterpretOptions, Origin, Precision, Program};
use tiles::{Compiled, Options};

fn hardware(program: &Program, tiles: usize) -> Hardware {
    let word = if program.precision == Precision::Single { WordSize::Bits32 } else { WordSize::Bits64 };
    Hardware { grid: Grid::of(tiles).unwrap(), word, ..Hardware::chip() }
}

struct Run {
    compiled: Compiled,
    output: String,
    ended: Result<Report, Fault>,
}

/// Compiles and simulates. An error is a disagreement with the interpreter.
fn checked_run(
    program: &Program,
    hardware: &Hardware,
    options: Options,
    miss_jitter: Option<u64>,
) -> Result<Run, String> {
    let expected = scode::interpret(program, InterpretOptions::default());
    let compiled = tiles::compile(program, hardware, &options, &|| false).map_err(|error| error.to_string())?;
    let assembled = raw::assemble(&compiled.assembly, hardware).map_err(|error| error.to_string())?;
    let (mut output, limits) = (String::new(), RunOptions { cycle_limit: 1 << 30, miss_jitter });
    let ended = match raw::simulate(&assembled, limits, &mut |printed, _| output += printed) {
        Ok(report) => Ok(report),
        Err(RunError::Fault { message, origin }) => Err(Fault { message, origin: Origin(origin) }),
        Err(error) => return Err(error.to_string()),
    };
    if ended.as_ref().err() != expected.fault.as_ref() {
        return Err(format!("the fault is {:?}, not {:?}", ended.err(), expected.fault));
    } else if output != expected.output {
        let difference =
            output.lines().zip(expected.output.lines()).enumerate().find(|(_, (got, wanted))| got != wanted);
        return Err(format!("the output differs: {difference:?}"));
    }
    Ok(Run { compiled, output, ended })
}
