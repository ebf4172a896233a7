//! The bounds on this crate's work, each with its reason.

/// Statements followed and runs compared before the program is found too intricate.
pub const MOST_TRACING_WORK: u64 = 6_000_000;
/// Each copy of a table's first values is written out, so they must be few.
pub const MOST_INITIAL_VALUES: usize = 1 << 16;
/// A share of at most this many iterations is traced one iteration at a time, if its addresses follow no rule.
pub const MOST_TRACED_SINGLY: i64 = 16;
/// The contents of a table of at most this many words are followed, since it may hold subscripts.
pub const LARGEST_TABLE_FOLLOWED: usize = 512;
/// A set of more runs than this is not worth telling from the range around it.
pub const MOST_RUNS: usize = 1 << 14;
/// Changes to a plan that are tried. Each costs a sketch, and a lens waits for them.
pub const MOST_TRIALS: usize = 8;
/// The most copies of a body in a loop whose count is not a literal.
pub const MOST_COPIES: usize = 4;
/// Twice the latency of an addition: a body with so many reductions gains little from more copies.
pub const ENOUGH_SUMS: usize = 8;
/// Each round spills at least one variable for good, and a few are enough unless registers are very scarce.
pub const MOST_SPILL_ROUNDS: usize = 64;
/// The instructions that are stepped through before loops are sampled ever more thinly.
pub const MOST_INSTRUCTIONS_WALKED: u64 = 3_000_000;
/// The instructions that may be walked besides, to fill index arrays to their ends.
pub const MOST_INSTRUCTIONS_FOR_INDICES: u64 = 2_000_000;
/// An edit waits for so many, if it cancels an estimate.
pub const INSTRUCTIONS_BETWEEN_POLLS: u64 = 10_000;
/// The instructions that are stepped through to count the turns of `while` loops.
pub const MOST_INSTRUCTIONS_SKIMMED: u64 = 3_000_000;
/// A size can double no more often, and no sample stands for such turns.
pub const MOST_IRREGULAR_TURNS: i64 = 32;
/// An estimate reads a table of at most this many words, as it may hold options and not data.
pub const LONGEST_SAMPLE_READ: usize = 16;
/// It keeps at most this many words of an index array, each of which takes 16 bytes.
pub const LONGEST_INDEX_ARRAY: usize = 1 << 20;
/// The deepest calls that an estimate follows.
pub const DEEPEST_CALL_ESTIMATED: usize = 100;
/// The deepest recursion that it follows on a guess, since each level may double the work.
pub const DEEPEST_GUESS: usize = 6;
/// Each is a build for one tile, and an estimate.
pub const MOST_CHAINS_TRIED: usize = 6;
/// The statements before a divided nest in which a chain looks for the parts of an address.
pub const LONGEST_PRELUDE: usize = 200;
/// The statements that are evaluated to tell which way a search compares.
pub const LONGEST_TEST: usize = 64;
/// Each load that may ask for a single word takes some 50 instructions.
pub const MOST_PROBED_LOADS: usize = 8;
