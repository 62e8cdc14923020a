//! The comparison as a user of the library sees it.

use super::{CompareOptions, NewValues, Verdict, compare};
use crate::legality::check_runnable;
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

/// The options of `mirfold check`, for [`check_with`].
#[derive(Clone, Debug)]
pub struct CheckOptions(CompareOptions);

impl Default for CheckOptions {
    fn default() -> Self {
        Self(CompareOptions::THOROUGH.clone())
    }
}

impl CheckOptions {
    /// Chooses the inputs.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self(CompareOptions { seed, ..self.0 })
    }

    /// How many inputs to try, besides those that steering adds. At least one is.
    #[must_use]
    pub fn runs(self, runs: u32) -> Self {
        Self(CompareOptions { runs: runs.max(1), ..self.0 })
    }

    /// How many steps one run may take. An instruction takes a few.
    #[must_use]
    pub fn fuel(self, fuel: u64) -> Self {
        Self(CompareOptions { fuel, ..self.0 })
    }

    /// Judges by side effects and memory alone, for a pass that may compute other values on the way.
    #[must_use]
    pub fn allow_new_values(self) -> Self {
        Self(CompareOptions { new_values: NewValues::Ignore, ..self.0 })
    }
}

/// Runs two functions on the same inputs, as `mirfold check` does. It needs the feature `check`.
#[doc = example!(
    "let before = function.clone();"
    "mirfold::Pass::FoldOperands.run(&mut function)?;"
    "assert_eq!(mirfold::check(&before, &function)?, mirfold::Outcome::Equal);"
)]
pub fn check(before: &Function, after: &Function) -> Result<Outcome, Error> {
    check_with(before, after, &CheckOptions::default())
}

/// The same as [`check`], with options.
#[doc = example!(
    r#"let wrong = mirfold::MirFile::parse(&text.replace("B32 7", "B32 8"))?.function(0, &target)?;"#
    "let options = mirfold::CheckOptions::default().runs(4).allow_new_values();"
    "assert!(matches!(mirfold::check_with(&function, &wrong, &options)?, mirfold::Outcome::Different(_)));"
)]
pub fn check_with(before: &Function, after: &Function, options: &CheckOptions) -> Result<Outcome, Error> {
    check_runnable(before)?;
    check_runnable(after)?;
    Ok(match compare(before, after, &options.0).verdict {
        Verdict::Equal => Outcome::Equal,
        Verdict::Different(difference) => Outcome::Different(difference.to_string()),
        Verdict::Undecided(reason) => Outcome::Undecided(reason),
    })
}
