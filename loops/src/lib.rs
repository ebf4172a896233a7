//! Loop nests as integer polyhedra: which iterations depend on which, and in what other orders they may run.
//!
//! A front end describes its loops as a [`Nest`]. [`dependences`] says what the outermost loop carries. A [`Schedule`]
//! takes the steps of a directive one at a time and refuses any that would break a dependence; its tree of loops is the
//! transformed nest, with bounds ready to emit. [`choose`] and [`wavefront`] pick steps for a nest that has no
//! directive.
//!
//! [`Affine`] is the one linear form outside the facts of inference. Other crates use it over terms of their own.

mod affine;
mod budgets;
mod choice;
mod dependence;
mod interval;
mod nest;
mod polynomial;
mod product;
mod schedule;
mod scratch;
mod solver;
mod steps;
mod wavefront;

pub use affine::{Affine, Unknown};
pub use choice::{Cache, choose};
pub use dependence::{Dependence, Distance, Kind, Site, dependences, is_parallel, keep_to_windows};
pub use interval::Interval;
pub use nest::{Access, Bound, Effect, Loop, Mode, Nest, Node, numbered};
pub use polynomial::{Polynomial, Product};
pub use product::{Products, products};
pub use schedule::{Refusal, Schedule};
pub use scratch::is_scratch;
pub use steps::{Placing, step_forms};
pub use wavefront::wavefront;
