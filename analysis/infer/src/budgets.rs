//! The bounds on this crate's work, each with its reason.

/// A number of operations to evaluate, which grows with the body.
#[derive(Clone, Copy)]
pub struct Allowance {
    for_each_operation: usize,
    besides: usize,
}

impl Allowance {
    pub fn for_body_of(self, operations: usize) -> usize {
        self.for_each_operation * operations + self.besides
    }
}

// Calls

/// A check follows calls into this many more files. Each step multiplies the files that must be read.
pub const FULL_REACH: u8 = 2;
/// A call into a file of this size takes two steps of the reach.
pub const LARGE_FILE_BYTES: usize = 8 << 10;
/// A call into a file of this size is not followed, as reading it would delay the first diagnostics.
pub const HUGE_FILE_BYTES: usize = 48 << 10;
/// In operations. Each recursive call in a larger function would have all of it analysed again.
pub const LARGEST_FOLLOWED_RECURSION: usize = 1000;
/// Widening settles a recursion in a few rounds. After this many, its outputs are unknown.
pub const MOST_RECURSION_ROUNDS: u32 = 12;
/// Past this depth of calls a context keeps no constant but sizes, so that similar calls share one.
pub const DEEPEST_WITH_CONSTANTS: u8 = 10;
/// At this depth it keeps no size above 1 either, which ends any recursion.
pub const DEEPEST_CONTEXT: u8 = 14;
/// Calls beside one another deepen their callees. Past this many, a long flat script would lose all its constants.
pub const MOST_COUNTED_CALLS: u32 = 16;
/// So many conditions on a function's inputs are kept, since each is checked at every call.
pub const MOST_NEEDS: usize = 32;

// Loops

/// A compiler needs the sharpest facts.
pub const WORK_TO_COMPILE: Allowance = Allowance { for_each_operation: 60, besides: 60_000 };
/// A check must keep up with typing.
pub const WORK_TO_CHECK: Allowance = Allowance { for_each_operation: 10, besides: 20_000 };
/// Effort on unknown inputs buys little.
pub const WORK_ON_UNKNOWN_INPUTS: Allowance = Allowance { for_each_operation: 3, besides: 2_000 };
/// Probes only look for faults, and each loop of a nest would multiply them.
pub const WORK_ON_PROBES: Allowance = Allowance { for_each_operation: 2, besides: 6_000 };
/// Passes multiply in a nest. Once the work passes this many allowances, a loop starts from its last fixed point.
pub const ALLOWANCES_BEFORE_SHORTCUTS: usize = 1;
/// Past this many, it gives up on its variables.
pub const ALLOWANCES_BEFORE_GIVING_UP: usize = 6;
/// Widening settles a loop in a few rounds. After this many, its variables are unknown.
pub const MOST_LOOP_ROUNDS: usize = 14;
/// A fold that has not settled after so many calls of its operator may give anything.
pub const MOST_FOLD_ROUNDS: usize = 6;

// Entries

/// Each form of each input costs an analysis, so past this many operations for all the inputs none is tried.
pub const MOST_CONFIGURATION_WORK: usize = 16_000;
/// In operations, which is many times what a tile can hold. A larger program is compiled from a check's facts.
pub const LARGEST_PROGRAM: usize = 40_000;
/// Each round analyses the whole program again, to find what its global and persistent variables hold.
pub const MOST_STATICS_ROUNDS: usize = 24;
