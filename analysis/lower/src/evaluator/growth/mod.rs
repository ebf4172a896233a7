//! Arrays that grow. `checks::growth` finds them and their final sizes, and this module spares them their copying.
//!
//! | where | when | what is done |
//! | --- | --- | --- |
//! | `reserve` | the final size can be computed before the loop | room for it is reserved there |
//! | `inspector` | a `while` loop's trips can be counted first | the same, after counting them |
//! | `versions` | stores may fit after all | the nest gets a version that only updates |
//! | `reach` | subscripts move steadily with a counter | the array grows once, before the loop |
//! | `creation` | the final size has a constant bound | room is reserved where the array is made |
//!
//! The last two work on finished PCODE. In what is left, the back end doubles an array's room when it runs out.

mod creation;
mod inspector;
mod reach;
mod reserve;
mod versions;

use checks::growth::Grown;
use facts::Sym;
use hir::body::ValueId;
use inspector::Inspection;
use versions::Version;

use crate::code::unit::Variable;

/// What is known of growth in one call of a body.
#[derive(Default)]
pub struct Growth {
    /// The arrays that grow in its loops and outside them, once they have been asked for.
    grown: Option<Vec<Grown>>,
    final_sizes: Option<Vec<(ValueId, Sym)>>,
    inspection: Option<Inspection>,
    version: Version,
}

impl Growth {
    /// Whether a test before the nest has shown that the store stays within its array.
    pub fn fits(&self, store: ValueId) -> bool {
        matches!(&self.version, Version::Fitting(stores) if stores.contains(&store))
    }

    /// Whether this copy of a loop is the one that its directive applies to.
    pub fn follows_directives(&self) -> bool {
        !matches!(self.version, Version::Undirected) && self.inspection.is_none()
    }
}

/// The passes over a finished function.
pub fn hoist(body: &mut pcode::Block, variables: &mut Vec<Variable>) {
    reach::grow_ahead(body, variables);
    creation::reserve_at_creation(body, variables);
}
