//! The options that say which passes `fuzz` and `reduce` test, as llc spells them.

use clap::Args;
use mirfold::internals::Program;
use mirfold::internals::fuzz::Peer;
use mirfold::{Pass, Target};

use super::args::parse_pass;
use crate::io::Failure;

#[derive(Args, Clone, Debug)]
pub(super) struct PipelineOptions {
    /// The passes to test, in order; with --against, any that the program has
    #[arg(long, value_name = "PASSES", value_delimiter = ',', default_value = "si-fold-operands")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    run_pass: Vec<String>,
    /// A pipeline for the program's new pass manager
    #[arg(long, value_name = "PIPELINE", requires = "against", conflicts_with_all = ["run_pass", "start_before"])]
    passes: Option<String>,
    /// Test the program's own pipeline from this pass on
    #[arg(long, value_name = "PASS", requires_all = ["against", "stop_after"], conflicts_with = "run_pass")]
    start_before: Option<String>,
    /// The last pass of that
    #[arg(long, value_name = "PASS", requires = "start_before")]
    stop_after: Option<String>,
    /// More arguments for each run of the program
    #[arg(last = true, value_name = "ARGUMENTS", requires = "against")]
    pub arguments: Vec<String>,
}

impl PipelineOptions {
    fn flags(&self) -> Vec<String> {
        match (&self.passes, self.start_before.as_ref().zip(self.stop_after.as_ref())) {
            (Some(pipeline), _) => vec![format!("-passes={pipeline}")],
            (_, Some((first, last))) => vec![format!("-start-before={first}"), format!("-stop-after={last}")],
            _ => vec![format!("-run-pass={}", self.run_pass.join(","))],
        }
    }

    /// The same passes of mirfold's, if it has them all.
    pub fn own_passes(&self) -> Result<Vec<Pass>, Failure> {
        if self.passes.is_some() || self.start_before.is_some() || !self.arguments.is_empty() {
            return Err(Failure::new("only another program takes a pipeline or more arguments"));
        }
        let unknown =
            |name, cause| Failure::new(format!("-run-pass={name}: {cause}; --against tests another program's"));
        self.run_pass.iter().map(|name| parse_pass(name).map_err(|cause| unknown(name, cause))).collect()
    }

    pub fn first_pass(&self) -> &str {
        &self.run_pass[0]
    }

    pub fn peer(&self, program: Program, target: &Target) -> Result<Peer, Failure> {
        let peer = Peer { program, pipeline: self.flags(), arguments: self.arguments.clone() };
        peer.check_pipeline(target).map(|()| peer).map_err(Failure::new)
    }
}
