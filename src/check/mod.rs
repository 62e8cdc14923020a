//! Compares two functions by running both on the same inputs.
//!
//! `compare` looks for the first `difference` between their traces, and `steering` chooses inputs that
//! reach more blocks. Where the `value_log` shows that the second function computes something new, the
//! `mutator` varies the inputs, guided by the `features` that each lane shows.

mod blame;
mod compare;
mod difference;
mod features;
mod mutator;
mod outcome;
mod steering;
mod value_log;

pub(crate) use compare::{CompareOptions, Comparison, NewValues, Verdict, compare};
pub use outcome::{Outcome, check};
