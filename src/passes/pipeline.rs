//! The one loop over a list of passes, for the command, the C library and the fuzzer.

use super::{Options, Pass, Report};
use crate::legality::verify;
use crate::mir::{Error, Function};

/// Passes to run in order.
pub struct Pipeline<'a> {
    passes: &'a [Pass],
    options: Options,
}

impl<'a> Pipeline<'a> {
    /// A limit on rewrites holds for all the passes together.
    pub fn new(passes: &'a [Pass], options: Options) -> Self {
        Self { passes, options }
    }

    /// Stops at the first pass that fails.
    pub fn run(self, function: &mut Function) -> Result<Report, Error> {
        self.run_by(function, Pass::run_with)
    }

    /// The same with a stand-in for [`Pass::run_with`], which may time each pass or check its output.
    pub fn run_by<E>(
        mut self,
        function: &mut Function,
        mut run_pass: impl FnMut(Pass, &mut Function, &Options) -> Result<Report, E>,
    ) -> Result<Report, E> {
        let mut whole = Report::default();
        for &pass in self.passes {
            let report = run_pass(pass, function, &self.options)?;
            if let Some(left) = &mut self.options.max_rewrites {
                *left = left.saturating_sub(report.rewrites());
            }
            whole.merge(report);
        }
        Ok(whole)
    }

    /// Verifies the function, unless the first pass is meant for illegal input.
    pub fn verify_input(&self, function: &Function) -> Result<(), Error> {
        if self.passes.first().is_some_and(|pass| pass.legalizes()) {
            return Ok(());
        }
        verify(function)
    }

    /// Verifies the function, and blames the pass that has just run.
    pub fn verify_output(pass: Pass, function: &Function) -> Result<(), Error> {
        verify(function).map_err(|error| {
            Error::new(error.line().unwrap_or(0) as u32, format!("after {}: {}", pass.name(), error.message()))
        })
    }
}
