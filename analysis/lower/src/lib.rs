//! A function and all that it calls in; PCODE and TDFs out, or the constructs that cannot be compiled.
//!
//! Lowering decides how values are held: structs, cells, handles and complex numbers come apart into real arrays of
//! integers or floats. What is known of them comes from `facts`: from its rules, and in the user's code from inference
//! too. Each of these uses only those before it: `value`, `code` and `statics`, `evaluator`, `program`.

mod budgets;
mod code;
mod evaluator;
mod options;
mod outcome;
mod program;
mod statics;
mod value;

pub use options::{Options, Platform};
pub use outcome::{Holding, Lowered, Place, Refusal};
pub use program::{link, lower, obstacles};
