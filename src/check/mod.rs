//! Compares two functions by running both on the same inputs.
//!
//! `compare` looks for the first `mismatch` between their traces, which `difference` describes, and `steering` chooses inputs that
//! reach more blocks. Where the `value_log` shows that the second function computes something new, the
//! `mutator` varies the inputs, guided by the `features` that each lane shows.

mod blame;
mod compare;
mod difference;
mod features;
mod mismatch;
mod mutator;
mod outcome;
mod steering;
mod suite;
mod value_log;

pub use compare::{CompareOptions, Comparison, NewValues, Verdict, compare};
pub(crate) use compare::{Guesses, compare_on, find_suite};
pub use outcome::{CheckOptions, Outcome, check, check_with};
