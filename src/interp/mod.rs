//! Runs a function on a whole wave, and compares two functions by running them.
//!
//! `decode` turns a function into steps, with the arithmetic of `semantics`; `machine` runs them on
//! `inputs` and leaves a `trace`; `compare` looks for the first difference between two traces.
//! `steering` chooses inputs that reach more blocks. Where the `ledger` finds that the second function
//! computes something new, `pursuit` breeds inputs from what a `probe` sees in each lane.

mod alu;
mod blame;
mod compare;
mod decode;
mod difference;
mod execute;
mod hash;
mod inputs;
mod kinds;
mod lanes;
mod ledger;
mod machine;
mod memory;
mod probe;
mod program;
mod pursuit;
mod registers;
mod semantics;
mod steering;
#[cfg(test)]
mod tests;
mod trace;
mod usage;

pub(crate) use compare::{CompareOptions, Comparison, NewValues, Verdict, compare};
pub(crate) use execute::{Assignment, RunOptions, execute};
