//! The functions at the root of a program, which are made of what the evaluator gives for a call.

mod entry;
mod gateway;
mod link;
mod naming;
mod persistent;

use base::Db;
use hir::items::FunctionId;
pub use link::link;

use crate::evaluator::Lowerer;
use crate::options::{Options, Platform};
use crate::outcome::{Lowered, Lowering, Refusal};

/// The result holds no positions, so an edit that only moves text leaves it equal.
pub fn lower(db: &dyn Db, function: &FunctionId, options: &Options) -> Result<Lowered, Refusal> {
    let attempt = |program: &dyn Fn(&mut Lowerer<'_>) -> Lowering<entry::Entry>| {
        let mut lowerer = Lowerer::new(db, function, options);
        let entry = program(&mut lowerer).map_err(|stop| lowerer.out.refusal(stop))?;
        let program = naming::program(lowerer.specialisations.finished, entry);
        Ok(Lowered { program, places: lowerer.out.places, ..lowerer.report })
    };
    if options.platform == Platform::Mex {
        // Code that takes only vectors with the orientation of their samples is still worth having.
        return attempt(&|it| gateway::gateway(it, function, true))
            .or_else(|_: Refusal| attempt(&|it| gateway::gateway(it, function, false)));
    }
    attempt(&|it| entry::program(it, function))
}
