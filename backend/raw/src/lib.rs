//! The Raw machine: description, instruction set, assembler and simulator.
//!
//! One assembly text for each tile and a [`Hardware`] description go in; the program's output and a
//! [`Report`] of where the cycles went come out. Nothing here knows of the compiler.

mod assembler;
mod grid;
mod hardware;
pub mod isa;
mod report;
mod simulator;

pub use assembler::{AssemblyError, Program, assemble, quote};
pub use grid::{Direction, Grid, TileId};
pub use hardware::{Cache, Hardware, HardwareError, Latencies, Network, WordSize};
pub use report::{Link, Report, Spent, Stalls, TileReport};
pub use simulator::{Printer, RunError, RunOptions, simulate, simulate_until};
