//! Runs a program on the simulator or the interpreter. Its output goes to `print` as it comes.

use anyhow::{Result, anyhow};
use raw::{Hardware, Report, RunError};

use super::precision::Printed;
use super::profile::{self, Line, Remarks};
use super::{Built, Cancelled, Failure, NEVER_CANCELLED, Places, Program, Reference};
use crate::budgets;

/// Takes text for standard output and for standard error.
type Print<'a> = &'a mut dyn FnMut(&str, &str);

/// Assembly, from a build or from a folder, and the machine to run it on.
pub struct Simulation<'a> {
    pub assembly: &'a [String],
    pub hardware: &'a Hardware,
    pub places: &'a Places,
    pub remarks: &'a Remarks,
    pub reference: &'a Reference,
}

#[derive(Clone)]
pub struct Run {
    pub report: Report,
    pub lines: Vec<Line>,
    /// The start of both streams, in the order that they were printed.
    pub output: String,
    /// Where it differs from its reference.
    pub warnings: Vec<String>,
}

/// A run that did not come to its end.
pub struct Stopped {
    pub output: String,
    /// A [`Failure`], unless the assembly cannot be read.
    pub cause: anyhow::Error,
}

impl Stopped {
    pub fn at_start(cause: impl Into<anyhow::Error>) -> Stopped {
        Stopped { output: String::new(), cause: cause.into() }
    }
}

impl Simulation<'_> {
    pub fn run(&self, cycle_limit: u64, print: Print, cancelled: Cancelled) -> Result<Run, Stopped> {
        let program = raw::assemble(self.assembly, self.hardware).map_err(|it| Stopped::at_start(anyhow!("{it}")))?;
        let (mut output, mut printed) = (String::new(), Printed::default());
        let mut record = |text: &str, error_text: &str| {
            printed.add(text, error_text);
            if output.len() <= budgets::OUTPUT_BYTES {
                output.extend([text, error_text]);
            }
            print(text, error_text);
        };
        let options = raw::RunOptions { cycle_limit, ..Default::default() };
        let result = raw::simulate_until(&program, options, &mut record, cancelled);
        let output = excerpt(&output);
        match result {
            Ok(report) => {
                let lines = profile::lines(&report, self.places, self.remarks, false);
                Ok(Run { warnings: self.reference.warnings(&printed, report.busy(), cancelled), report, lines, output })
            }
            Err(error) => Err(Stopped { output, cause: self.failure(error).into() }),
        }
    }

    fn failure(&self, error: RunError) -> Failure {
        let origin = if let RunError::Fault { origin, .. } = error { origin } else { 0 };
        let message = self.places.message(origin, &error);
        match error {
            RunError::Cancelled => Failure::Cancelled,
            RunError::CycleLimit(_) => Failure::OutOfCycles(message),
            _ if error.is_out_of_memory() => {
                Failure::OutOfMemory { message, megabytes: self.hardware.memory_megabytes }
            }
            _ => Failure::Fault(message),
        }
    }
}

impl Program {
    pub fn simulation<'a>(&'a self, built: &'a Built) -> Simulation<'a> {
        let Program { target, places, reference, .. } = self;
        Simulation { assembly: &built.assembly, hardware: &target.hardware, places, remarks: &built.remarks, reference }
    }

    /// Gives warnings where the output differs from its reference.
    pub fn interpret(&self, statement_limit: u64, print: Print) -> Result<Vec<String>, Failure> {
        let (scode, mut printed) = (self.scode(NEVER_CANCELLED)?, Printed::default());
        let options = scode::InterpretOptions { statement_limit: Some(statement_limit), ..Default::default() };
        let mut record = |text: &str, error_text: &str| {
            printed.add(text, error_text);
            print(text, error_text);
        };
        let outcome = scode::interpret_until(&scode, options, &mut record, NEVER_CANCELLED);
        match outcome.fault.map(|fault| self.places.message(fault.origin.0, fault.message)) {
            None => Ok(self.reference.warnings(&printed, outcome.statements, NEVER_CANCELLED)),
            Some(message) if outcome.statements > statement_limit => Err(Failure::OutOfCycles(message)),
            Some(message) => Err(Failure::Fault(message)),
        }
    }
}

fn excerpt(output: &str) -> String {
    let kept = &output[..output.floor_char_boundary(budgets::OUTPUT_BYTES)];
    let ending = if kept.len() < output.len() { "\n[the rest is left out; `matile run` prints it all]\n" } else { "" };
    format!("{kept}{ending}")
}
