//! The options that say which passes `fuzz` and `reduce` test, as llc spells them.

use clap::Args;
use mirfold::internals::Program;
use mirfold::internals::fuzz::Peer;
use mirfold::{Pass, Target};

use super::args::parse_pass;
use crate::io::Failure;

#[derive(Args, Clone, Debug)]
pub(super) struct PipelineOptions {
    /// The passes to test, in order; with --against, any that the program has [default: si-fold-operands]
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    run_pass: Vec<String>,
    /// A pipeline for the program's new pass manager
    #[arg(long, value_name = "PIPELINE", conflicts_with_all = ["run_pass", "start_before"])]
    passes: Option<String>,
    /// Test the program's own pipeline from this pass on
    #[arg(long, value_name = "PASS", requires = "stop_after", conflicts_with = "run_pass")]
    start_before: Option<String>,
    /// The last pass of that
    #[arg(long, value_name = "PASS", requires = "start_before")]
    stop_after: Option<String>,
    /// More arguments for each run of the program
    #[arg(last = true, value_name = "ARGUMENTS")]
    pub arguments: Vec<String>,
}

impl PipelineOptions {
    fn flags(&self) -> Vec<String> {
        match (&self.passes, self.start_before.as_ref().zip(self.stop_after.as_ref())) {
            (Some(pipeline), _) => vec![format!("-passes={pipeline}")],
            (_, Some((first, last))) => vec![format!("-start-before={first}"), format!("-stop-after={last}")],
            _ => vec![format!("-run-pass={}", self.named_passes().join(","))],
        }
    }

    /// The same passes of mirfold's, if it has them all.
    pub fn own_passes(&self) -> Result<Vec<Pass>, Failure> {
        if self.passes.is_some() || self.start_before.is_some() || !self.arguments.is_empty() {
            return Err(Failure::new("only the program of --against takes a pipeline or more arguments"));
        }
        let unknown =
            |name, cause| Failure::new(format!("-run-pass={name}: {cause}; --against tests another program's"));
        self.named_passes().into_iter().map(|name| parse_pass(name).map_err(|cause| unknown(name, cause))).collect()
    }

    pub fn first_pass(&self) -> &str {
        self.named_passes()[0]
    }

    fn named_passes(&self) -> Vec<&str> {
        if self.run_pass.is_empty() {
            vec![Pass::FoldOperands.name()]
        } else {
            self.run_pass.iter().map(String::as_str).collect()
        }
    }

    /// The pass up to which llc has to compile IR, if the user has named any.
    pub fn start(&self) -> Result<Option<&str>, Failure> {
        if self.passes.is_some() {
            return Err(Failure::new("-passes takes machine IR; for LLVM IR, name the passes with -run-pass"));
        }
        Ok(self.start_before.as_ref().or(self.run_pass.first()).map(String::as_str))
    }

    pub fn is_part_of_pipeline(&self) -> bool {
        self.start_before.is_some()
    }

    pub fn peer(&self, program: Program, target: &Target) -> Result<Peer, Failure> {
        let peer = Peer { program, pipeline: self.flags(), arguments: self.arguments.clone() };
        peer.check_pipeline(target).map(|()| peer).map_err(Failure::new)
    }
}
