//! `mirfold audit`: finds the machine pass of llc that changes what a function does.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use mirfold::internals::{CompareOptions, DEFAULT_FUEL, NewValues, Program};

use super::args::{TargetOptions, parse_seconds};
use super::check::fuel_parser;
use crate::Status;
use crate::audit::subject::{Request, Subject};
use crate::audit::{self, culprit};
use crate::io::diagnostics::failure_at;
use crate::io::output::is_standard_output;
use crate::io::{Failure, Streams, files};
use crate::reduction::{Audience, Reduction};

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold audit -mcpu=gfx90a kernel.ll
  mirfold audit -mcpu=gfx942 --reduce test.mir kernels.hip -- -Iinclude -DTILE=16
  mirfold audit -mcpu=gfx1030 --function blur --save-temps stages kernel.bc -- -O3 -global-isel
  mirfold audit -mcpu=gfx90a --plugin target/release/libmirfold_llvm.so --json kernel.ll";

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .hip, .cl, .ll or .bc file, or - for up to 1 GiB of IR on standard input
    file: PathBuf,
    /// Write a small test of the first finding to this file
    #[arg(long, value_name = "FILE")]
    reduce: Option<PathBuf>,
    /// Write the smallest test so far after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, requires = "reduce")]
    time: Option<Duration>,
    /// Audit only the functions of this name, mangled or plain
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many inputs to try for each function, besides those that steering adds
    #[arg(long, value_name = "N", default_value_t = CompareOptions::THOROUGH.runs, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    runs: u32,
    /// How many steps one run may take
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FUEL, value_parser = fuel_parser())]
    fuel: u64,
    /// Write the report as JSON, with every stage
    #[arg(long)]
    json: bool,
    /// The llc to audit
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// The clang that makes IR of a source file
    #[arg(long, value_name = "PATH", default_value = "clang-22")]
    clang: PathBuf,
    /// Load this build of mirfold's LLVM plug-in into llc
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// How many seconds llc may take before it counts as hanging
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "3600")]
    timeout: Duration,
    /// Keep each stage in this directory, as the .mir file whose lines the report counts
    #[arg(long, value_name = "DIR")]
    save_temps: Option<PathBuf>,
    /// More arguments for clang if the file is source code, and otherwise for llc
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    target: TargetOptions,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    if options.file.extension().is_some_and(|extension| extension == "mir") {
        let file = options.file.display();
        return Err(Failure::new(format!("{file}: this is machine IR, and audit takes LLVM IR; try `mirfold check`")));
    }
    let reduction = options.reduction()?;
    if let Some(directory) = &options.save_temps {
        fs::create_dir_all(directory).map_err(failure_at(directory))?;
    }
    let request = Request {
        file: &options.file,
        function: options.function.as_deref(),
        llc: Program { path: options.llc.clone(), time_limit: options.timeout },
        clang: &options.clang,
        plugin: options.plugin.as_deref(),
        arguments: &options.arguments,
        target: &options.target,
    };
    let subject = Subject::new(&request, streams)?;
    let Options { seed, runs, fuel, .. } = *options;
    let comparison =
        CompareOptions { seed, runs, fuel, new_values: NewValues::Ignore, ..CompareOptions::THOROUGH.clone() };
    let report = audit::audit(&subject, &comparison, options.save_temps.as_deref(), streams)?;
    if options.json {
        writeln!(streams.out, "{:#}", report.as_json())?;
    } else {
        report.write_text(streams.out)?;
    }
    if let Some(reduction) = reduction {
        streams.out.flush()?;
        culprit::reduce_first(&report, &subject, &reduction, streams)?;
    }
    Ok(report.status())
}

impl Options {
    fn reduction(&self) -> Result<Option<Reduction<'_>>, Failure> {
        let Some(test) = &self.reduce else { return Ok(None) };
        files::refuse_same_file(&self.file, test)?;
        if self.json && is_standard_output(test) {
            return Err(Failure::new("the JSON and the test cannot both go to standard output"));
        }
        Reduction::new(test, Audience::LlvmDevelopers, self.time).map(Some)
    }
}
