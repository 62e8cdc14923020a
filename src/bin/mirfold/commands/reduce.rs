//! `mirfold reduce`: shrinks a function that another program's passes crash on or miscompile to a small test.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use mirfold::internals::{CompareOptions, NewValues, Program};

use super::args::{TargetOptions, parse_seconds};
use super::pass_args::PipelineOptions;
use crate::audit::subject::{Request, Subject};
use crate::audit::{self, culprit};
use crate::clang::Language;
use crate::io::{Failure, Streams, files};
use crate::reduction::{Audience, Outcome, Reduction};
use crate::{Status, llc};

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold reduce -mcpu=gfx90a -o test.mir kernel.ll
  mirfold reduce -mcpu=gfx90a -run-pass=si-peephole-sdwa -o test.mir before.mir
  mirfold reduce -mcpu=gfx90a --against llc-19 -run-pass=machine-sink before.mir -- -verify-machineinstrs

Exit status: 1 a test was written, 0 the passes fail on no function, 2 bad input or usage, 3 undecided.";

/// For a whole module of IR.
const COMPILATION_TIME_LIMIT: Duration = Duration::from_secs(3600);

#[derive(Args, Debug)]
pub(super) struct Options {
    /// A .ll or .bc file, the .mir file from before the passes, or - for that on standard input
    file: PathBuf,
    /// The program whose passes fail, which takes llc's flags
    #[arg(long, value_name = "PROGRAM", default_value = "llc-22")]
    against: PathBuf,
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// Where the test goes
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Reduce the function of this name, mangled or plain [default: the first that fails]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Write the smallest test so far after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// How long one run of the program may take before it counts as hanging
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "20")]
    timeout: Duration,
    #[command(flatten)]
    target: TargetOptions,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    if Language::of(&options.file).is_some() {
        let file = options.file.display();
        return Err(Failure::new(format!("{file}: this is source code; try `mirfold audit --reduce test.mir {file}`")));
    }
    let program = Program { path: options.against.clone(), time_limit: options.timeout };
    let reduction = Reduction::new(&options.output, Audience::User, options.time)?;
    if llc::is_ir(&options.file) {
        return options.reduce_ir(program, &reduction, streams);
    }
    let tables = options.target.for_program(&program)?;
    let target = tables.target()?;
    let input = files::read_input(&options.file, streams)?;
    let peer = options.pipeline.peer(program, &target)?;
    conclude(reduction.run(peer, &input, &tables, options.function.as_deref(), streams)?, streams)
}

fn conclude(outcome: Outcome, streams: &mut Streams) -> Result<Status, Failure> {
    if outcome.is_written {
        return Ok(Status::Finding);
    }
    if let Some(rejection) = outcome.rejection {
        return Err(rejection);
    }
    for line in &outcome.undecided {
        writeln!(streams.err, "{line}")?;
    }
    writeln!(streams.err, "nothing to reduce: no crash, and no difference was found")?;
    Ok(if outcome.undecided.is_empty() { Status::Fine } else { Status::Undecided })
}

impl Options {
    /// The program compiles the IR up to the passes. If none are named, an audit finds them.
    fn reduce_ir(&self, program: Program, reduction: &Reduction, streams: &mut Streams) -> Result<Status, Failure> {
        files::refuse_same_file(&self.file, &self.output)?;
        let arguments: Vec<OsString> = self.pipeline.arguments.iter().map(OsString::from).collect();
        let request = Request {
            file: &self.file,
            function: self.function.as_deref(),
            llc: Program { time_limit: self.timeout.max(COMPILATION_TIME_LIMIT), ..program.clone() },
            clang: Path::new(""),
            plugin: None,
            arguments: &arguments,
            target: &self.target,
        };
        let subject = Subject::new(&request, streams)?;
        let Some(first) = self.pipeline.start()? else {
            let comparison = CompareOptions { new_values: NewValues::Ignore, ..CompareOptions::THOROUGH.clone() };
            let report = audit::audit(&subject, &comparison, None, streams)?;
            report.write_text(streams.err)?;
            let is_written = culprit::reduce_first(&report, &subject, reduction, streams)?;
            return Ok(if is_written { Status::Finding } else { report.status().min(Status::Undecided) });
        };
        let peer = self.pipeline.peer(program, &subject.target)?;
        // A pass may have several places in the pipeline, unless the user has chosen one.
        let places = if self.pipeline.is_part_of_pipeline() { 1 } else { subject.llc.count_runs(first)?.max(1) };
        let mut outcome = Outcome::default();
        for place in 0..places {
            let pass = if place == 0 { first.to_owned() } else { format!("{first},{place}") };
            let input = culprit::stage_before(&subject, &pass)?;
            let found = reduction.run(peer.clone(), &input, &subject.tables, self.function.as_deref(), streams)?;
            if found.is_written || found.rejection.is_some() {
                return conclude(found, streams);
            }
            outcome.undecided.extend(found.undecided);
        }
        conclude(outcome, streams)
    }
}
