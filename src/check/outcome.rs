//! The comparison as a user of the library sees it.

use super::{CompareOptions, Verdict, compare};
use crate::analysis::Cfg;
use crate::legality::check_ssa;
use crate::mir::{Error, Function};

/// What [`check`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// No run showed a difference, and at least one got to the end.
    Equal,
    /// How the two differ, and on which input.
    Different(String),
    /// Why neither could be shown.
    Undecided(String),
}

/// Runs two functions in SSA form on the same inputs, as `mirfold check` does. It needs the feature `check`.
#[doc = example!(
    "let before = function.clone();"
    "mirfold::Pass::FoldOperands.run(&mut function)?;"
    "assert_eq!(mirfold::check(&before, &function)?, mirfold::Outcome::Equal);"
)]
pub fn check(before: &Function, after: &Function) -> Result<Outcome, Error> {
    [before, after].into_iter().try_for_each(|function| check_ssa(function, &Cfg::new(function)).map(drop))?;
    Ok(match compare(before, after, CompareOptions::THOROUGH).verdict {
        Verdict::Equal => Outcome::Equal,
        Verdict::Different(difference) => Outcome::Different(difference.to_string()),
        Verdict::Undecided(reason) => Outcome::Undecided(reason),
    })
}
