//! PCODE in; SCODE out, and from that the assembly for each tile and an estimate.

use std::collections::BTreeMap;

use serde::Serialize;
use tiles::genetic::{self, Genes};

use super::profile::{self, Remarks};
use super::{Cancelled, Failure, Message, Places, Program};

pub struct Built {
    pub scode: scode::Program,
    pub tiles: tiles::Compiled,
    /// That of `tiles`, marked so that a run can tell each line's cycles.
    pub assembly: Vec<String>,
    pub remarks: Remarks,
    pub warnings: Vec<Message>,
}

/// What a profile needs of a build.
#[derive(PartialEq)]
pub struct Schedule {
    pub estimate: tiles::Estimate,
    pub handling: BTreeMap<scode::Origin, tiles::Handling>,
}

/// The estimate on one number of tiles.
#[derive(Clone, Serialize)]
pub struct Scaled {
    pub tiles: usize,
    pub cycles: u64,
}

impl Program {
    pub fn schedule(&self, genes: Option<&Genes>, cancelled: Cancelled) -> Result<Schedule, Failure> {
        let tiles::Compiled { estimate, handling, .. } = self.compiled(&self.scode(cancelled)?, genes, cancelled)?;
        Ok(Schedule { estimate, handling })
    }

    fn compiled(
        &self,
        scode: &scode::Program,
        genes: Option<&Genes>,
        cancelled: Cancelled,
    ) -> Result<tiles::Compiled, Failure> {
        Ok(match genes {
            Some(genes) => genetic::compile_with(scode, &self.target.hardware, genes)?,
            None => tiles::compile(scode, &self.target.hardware, &self.target.placement, cancelled)?,
        })
    }

    /// On each grid for which it compiles.
    pub fn scaling(&self, cancelled: Cancelled) -> Vec<Scaled> {
        let scaled = |tiles| {
            let program = Program::new(self.code.clone(), self.target.on_tiles(tiles)?, Places::default());
            Some(Scaled { tiles, cycles: program.schedule(None, cancelled).ok()?.estimate.report.cycles })
        };
        (0..=6).filter_map(|power| scaled(1 << power)).collect()
    }

    /// With `genes`, data and work are placed as a search found best.
    pub fn build(&self, genes: Option<&Genes>, cancelled: Cancelled) -> Result<Built, Failure> {
        let scode = self.scode(cancelled)?;
        let tiles = self.compiled(&scode, genes, cancelled)?;
        let mut warnings = self.warnings_of(&scode);
        warnings.extend(tiles.ignored.iter().map(|warning| self.places.message(warning.origin.0, &warning.message)));
        warnings.extend(tiles.warnings.iter().map(Message::without_line));
        let remarks = Remarks::new(&tiles.handling, &tiles.estimate.report, &self.places, &self.loops);
        let marked =
            |(text, origins): (&String, &Vec<u32>)| profile::with_origins(text, origins, &self.places, &remarks);
        let assembly = tiles.assembly.iter().zip(&tiles.line_origins).map(marked).collect();
        Ok(Built { scode, tiles, assembly, remarks, warnings })
    }

    pub fn estimated_lines(&self, built: &Built) -> Vec<profile::Line> {
        profile::lines(&built.tiles.estimate.report, &self.places, &built.remarks, true)
    }

    pub(super) fn scode(&self, cancelled: Cancelled) -> Result<scode::Program, Failure> {
        to_scode(&self.code, self.target.scode_options(), &self.places, cancelled)
    }

    pub(super) fn warnings_of(&self, scode: &scode::Program) -> Vec<Message> {
        scode.warnings.iter().map(|warning| self.places.message(warning.origin.0, &warning.message)).collect()
    }
}

pub(super) fn to_scode(
    program: &pcode::Program,
    options: scode::CompileOptions,
    places: &Places,
    cancelled: Cancelled,
) -> Result<scode::Program, Failure> {
    let bug = |cause: String| Failure::Fault(Message::without_line(format!("a bug in matile: {cause}")));
    for (name, function) in &program.functions {
        let verdict = pcode::verify_code(&function.code).and_then(|()| {
            function.instances.iter().try_for_each(|instance| pcode::verify_types(&function.code, instance))
        });
        verdict.map_err(|mistake| bug(format!("in the PCODE of `{name}`, {mistake}")))?;
    }
    scode::compile(program, options, &mut |_, _| !cancelled()).map_err(|error| match error {
        scode::CompileError::Cancelled => Failure::Cancelled,
        scode::CompileError::Exceeded(budget) => Failure::Exceeded(budget),
        scode::CompileError::Refused(refusal) => Failure::Fault(places.message(refusal.origin.0, refusal.message)),
        invalid => bug(invalid.to_string()),
    })
}
