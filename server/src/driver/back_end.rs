//! PCODE in; SCODE out, and from that the assembly for each tile and an estimate.

use tiles::genetic::{self, Genes};

use super::{Cancelled, Failure, Message, Places, Program};

pub struct Built {
    pub scode: scode::Program,
    pub tiles: tiles::Compiled,
    pub warnings: Vec<Message>,
}

impl Program {
    /// With `genes`, data and work are placed as a search found best.
    pub fn build(&self, genes: Option<&Genes>, cancelled: Cancelled) -> Result<Built, Failure> {
        let scode = self.scode(cancelled)?;
        let tiles = match genes {
            Some(genes) => genetic::compile_with(&scode, &self.target.hardware, genes)?,
            None => tiles::compile(&scode, &self.target.hardware, &self.target.placement, cancelled)?,
        };
        let mut warnings = self.warnings_of(&scode);
        warnings.extend(tiles.ignored.iter().map(|warning| self.places.message(warning.origin.0, &warning.message)));
        warnings.extend(tiles.warnings.iter().map(Message::without_line));
        Ok(Built { scode, tiles, warnings })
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
