//! The bounds on this crate's work, each with its reason.

/// How much source a `Finder` keeps as trees, which take some twenty times as much room.
pub const MOST_KEPT_BYTES: usize = 1 << 20;
/// How many brackets, calls and variables are followed to tell what a text may spell.
pub const DEEPEST_PATTERN: u32 = 6;
/// How many pieces of one text are read, so that nested ones cannot multiply without bound.
pub const MOST_PIECES: usize = 48;
/// The uses of a script's variable among which a read may precede its first assignment, as in `n = n + 1`.
pub const MOST_EARLY_USES: usize = 8;
