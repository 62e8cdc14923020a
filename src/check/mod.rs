//! Compares two functions by running both on the same inputs.
//!
//! `compare` looks for the first `mismatch` between their traces, which `difference` describes, and `steering` chooses inputs that
//! reach more blocks. Where the `value_log` shows that the second function computes something new, the
//! `mutator` varies the inputs, guided by the `features` that each lane shows. For a difference, `cause` walks back through
//! the `history` of both runs.

mod allowances;
mod cause;
mod compare;
mod difference;
mod features;
mod history;
mod mismatch;
mod mutator;
mod options;
mod outcome;
mod reruns;
mod steering;
mod suite;
mod value_log;

pub(crate) use allowances::with_return_restored;
pub use compare::{Comparison, Verdict, compare};
pub(crate) use compare::{compare_on, find_suite};
pub(crate) use options::Guesses;
pub use options::{CompareOptions, NewValues};
pub use outcome::{CheckOptions, Outcome, check, check_with};
