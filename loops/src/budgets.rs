//! The bounds on this crate's work, each with its reason.

/// The rows that the solver handles for one question, before it answers "perhaps".
pub const BUDGET_OF_QUESTION: usize = 20_000;
/// The same for all the questions about one nest, which a hover waits for.
pub const BUDGET_OF_NEST: usize = 1_500_000;
/// Distances beyond this are given only as directions.
pub const FARTHEST: i64 = 1 << 20;
/// The factors of one term of a polynomial: a position and three sizes are enough for four dimensions.
pub const HIGHEST_DEGREE: usize = 4;
/// Steps multiply loops, and each adds unknowns to every question.
pub const MOST_LOOPS: usize = 64;
/// The same for the bounds of one loop.
pub const MOST_BOUNDS: usize = 32;
/// Each swap of two loops may multiply their bounds, and a reordering makes many.
pub const MOST_BOUNDS_IN_SWAP: usize = 200;
/// Taking each write from a read multiplies the pieces that are left. Past this many, the array is not scratch.
pub const MOST_PIECES: usize = 32;
/// A step's number stays below this, so that products of a few do not overflow.
pub const LARGEST_FACTOR: i64 = 1 << 20;
/// Every order of so many inner loops is tried.
pub const DEEPEST_REORDERED: usize = 3;
/// Only the best candidates by the estimate are proved legal, which costs far more.
pub const MOST_CANDIDATES_PROVED: usize = 12;
