//! What a loop runs over, and the facts with which control leaves one iteration of it.

use facts::rules::Span;
use facts::{Dim, Fact};
use hir::body::ValueId;

/// What a loop runs over.
pub(super) struct Plan {
    /// The header of a `while` is also met once more than its body.
    pub is_for: bool,
    pub element: Fact,
    pub trips: Dim,
    pub span: Option<Span>,
}

/// A loop whose body is being interpreted.
pub(super) struct OpenLoop {
    pub id: ValueId,
    pub headers: Vec<ValueId>,
    pub afters: Vec<ValueId>,
    pub span: Option<Span>,
    pub may_not_run: bool,
    pub exits: Exits,
}

/// The carried variables' facts on each way out of an iteration.
#[derive(Default)]
pub(super) struct Exits {
    pub breaks: Vec<Vec<Fact>>,
    pub repeats: Vec<Vec<Fact>>,
    /// When the condition of a `while` is false.
    pub finished: Option<Vec<Fact>>,
}

/// Each variable's fact where these paths meet, or `None` if there is no path.
pub(super) fn join_all(all: impl Iterator<Item = Vec<Fact>>) -> Option<Vec<Fact>> {
    all.reduce(|all, next| all.iter().zip(&next).map(|(a, b)| a.join(b)).collect())
}
