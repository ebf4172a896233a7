//! What each kind of stall means, and what to do about it.

use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct StallKind {
    pub kind: &'static str,
    pub meaning: &'static str,
    pub remedy: &'static str,
}

/// In the order of [`raw::Stalls::by_kind`].
pub const STALL_KINDS: [StallKind; 7] = [
    StallKind {
        kind: "cache",
        meaning: "waiting for memory",
        remedy: "go down columns in the inner loop, reuse an array while it is small enough to stay, or use single precision",
    },
    StallKind {
        kind: "resource",
        meaning: "waiting for the divider",
        remedy: "divide once before the loop, and multiply by the result",
    },
    StallKind {
        kind: "bypass",
        meaning: "waiting for an earlier result",
        remedy: "give each iteration more to do that is independent, as by working on several channels at once",
    },
    StallKind {
        kind: "mispredict",
        meaning: "after a branch that went the unexpected way",
        remedy: "write `min`, `max` or a mask for a short `if`, and make the longest loop the inner one",
    },
    StallKind { kind: "interrupt", meaning: "serving interrupts", remedy: "compiled code takes none" },
    StallKind {
        kind: "send",
        meaning: "waiting for room on the network",
        remedy: "read an array by the same columns as it was written, or use fewer tiles",
    },
    StallKind {
        kind: "receive",
        meaning: "waiting for a word from another tile",
        remedy: "do more work in each parallel loop, keep to the columns that a tile wrote, or use fewer tiles",
    },
];
