//! Runs a function on a whole wave.
//!
//! `decode` turns a function into micro-ops, with the arithmetic of `semantics`. `machine` runs them on
//! `inputs`, and leaves a `trace` of side effects and the run's `coverage`.

mod alu;
pub(crate) mod coverage;
mod cross_lane;
pub(crate) mod decode;
pub(crate) mod display;
mod execute;
mod frame;
pub(crate) mod hash;
pub(crate) mod inputs;
mod integer_matrix;
pub(crate) mod kinds;
pub(crate) mod lanes;
pub(crate) mod machine;
pub(crate) mod memory;
pub(crate) mod observer;
pub(crate) mod program;
mod registers;
mod semantics;
#[cfg(test)]
mod tests;
pub(crate) mod trace;
mod usage;

pub(crate) use execute::DEFAULT_FUEL;
pub use execute::{Execution, Run, SideEffect};
