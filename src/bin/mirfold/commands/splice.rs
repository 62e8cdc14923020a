//! `mirfold splice`: a compilation by llc, with mirfold in both places of LLVM's fold pass.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};
use mirfold::internals::{Program, cleanup};
use mirfold::{Pass, Target};

use super::args::{TargetOptions, parse_pass, parse_seconds};
use crate::Status;
use crate::compare;
use crate::io::diagnostics::failure_at;
use crate::io::output::{Output, is_standard_output};
use crate::io::{Failure, Streams};
use crate::llc::{Llc, target_arguments};
use crate::splice::{Compiled, PLACES, Splice};

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold splice -mcpu=gfx90a kernel.ll -o kernel.s
  mirfold splice -mcpu=gfx90a --second-pass=regalloc-prepass kernel.bc -o kernel.o
  mirfold splice -mcpu=gfx1030 --compare kernel.ll -- -O3
  mirfold splice -mcpu=gfx90a --plugin target/release/libmirfold_llvm.so kernel.ll -o kernel.o";

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .ll or .bc file, or - for up to 1 GiB of standard input
    file: PathBuf,
    /// Where the result goes [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write [default: obj for an output that ends in .o, else asm]
    #[arg(long, value_name = "TYPE")]
    filetype: Option<FileType>,
    /// The passes to run in each place
    #[arg(long, value_name = "PASSES", value_delimiter = ',', value_parser = parse_pass, default_value = PLACES[0])]
    run_pass: Vec<Pass>,
    /// Other passes for the second place, which is the nearer to register allocation
    #[arg(long, value_name = "PASSES", value_delimiter = ',', value_parser = parse_pass)]
    second_pass: Option<Vec<Pass>>,
    /// Verify each function after mirfold's passes, and after each of llc's
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Print each function's figures beside plain llc's; the result is then written only with -o
    #[arg(long)]
    compare: bool,
    /// The llc to compile with, whose version chooses the tables
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// Compile in one run of llc, with this build of mirfold's LLVM plug-in
    #[arg(long, value_name = "FILE", conflicts_with_all = ["save_temps", "target_file"])]
    plugin: Option<PathBuf>,
    /// How long one run of llc may take
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "3600")]
    timeout: Duration,
    /// Keep the machine IR from before and after each place in this directory
    #[arg(long, value_name = "DIR")]
    save_temps: Option<PathBuf>,
    /// More arguments for each run of llc
    #[arg(last = true, value_name = "LLC_ARGUMENTS")]
    llc_arguments: Vec<OsString>,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum FileType {
    Asm,
    Obj,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let mut llc = Llc::find(Program { path: options.llc.clone(), time_limit: options.timeout })?;
    let target = llc.target(&options.target)?;
    llc.arguments = llc_arguments(options, &target);
    let path = options.output.as_deref().or((!options.compare).then_some(Path::new("-")));
    let output = path.map(Output::create).transpose()?;
    let scratch = cleanup::temporary(tempfile::tempdir).map_err(failure_at(&std::env::temp_dir()))?;
    let directory = options.save_temps.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(directory).map_err(failure_at(directory))?;

    let source = llc.prepare_input(&options.file, &options.target, scratch.path(), streams)?;
    let splice = Splice {
        llc: &llc,
        source: &source,
        passes: &options.run_pass,
        second_passes: options.second_pass.as_deref(),
        verifies: options.verify_machineinstrs,
        wants_object: output.is_some() && file_type(options) == FileType::Obj,
        compares: options.compare,
    };
    let Compiled { result, comparison } = match &options.plugin {
        Some(plugin) => splice.with_plugin(plugin, &options.target.extend_target, streams)?,
        None => splice.through_text(&target, directory, streams)?,
    };
    if let Some(mut output) = output {
        output.write(&result)?;
        output.finish(streams)?;
    }
    if let Some(sides) = comparison {
        let table = compare::table::of_functions(&compare::pair_up(&sides, &target)?);
        let is_taken = options.output.as_deref().is_some_and(is_standard_output);
        let stream = if is_taken { &mut *streams.err } else { &mut *streams.out };
        stream.write_all(table.as_bytes())?;
    }
    Ok(Status::Fine)
}

fn file_type(options: &Options) -> FileType {
    let is_object = options.output.as_deref().and_then(Path::extension).is_some_and(|extension| extension == "o")
        || options.llc_arguments.iter().any(|argument| argument.as_encoded_bytes().ends_with(b"-filetype=obj"));
    options.filetype.unwrap_or(if is_object { FileType::Obj } else { FileType::Asm })
}

fn llc_arguments(options: &Options, target: &Target) -> Vec<OsString> {
    let verify = options.verify_machineinstrs.then(|| "-verify-machineinstrs".into());
    target_arguments(&options.target, target).chain(verify).chain(options.llc_arguments.iter().cloned()).collect()
}
