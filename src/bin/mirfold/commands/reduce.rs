//! `mirfold reduce`: shrinks a function that another program's passes crash on or miscompile to a small test.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use mirfold::internals::fuzz::{Reducer, Screening};
use mirfold::internals::{FunctionInternals, Program, TargetInternals};
use mirfold::{Function, Target};

use super::args::{TargetOptions, parse_seconds};
use super::pass_args::PipelineOptions;
use crate::Status;
use crate::io::files::{self, Input};
use crate::io::output::Output;
use crate::io::{Failure, Streams};

pub(super) const EXAMPLES: &str = "\
Examples:
  llc-22 -mcpu=gfx90a -stop-before=si-peephole-sdwa -o before.mir kernel.ll
  mirfold reduce -mcpu=gfx90a --against llc-22 -run-pass=si-peephole-sdwa -o test.mir before.mir
  mirfold reduce -mcpu=gfx90a --against llc-19 -run-pass=machine-sink before.mir -- -verify-machineinstrs

Exit status: 1 a test was written, 0 the passes fail on no function, 2 bad input or usage, 3 undecided.";

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .mir file from before the passes, or - for standard input
    file: PathBuf,
    /// The program whose passes fail, which takes llc's flags
    #[arg(long, value_name = "PROGRAM")]
    against: PathBuf,
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// Where the test goes
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Reduce the function of this name [default: the first that fails]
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
    let program = Program { path: options.against.clone(), time_limit: options.timeout };
    let tables = options.target.for_program(&program)?;
    let target = tables.target()?;
    let input = files::read_input(&options.file, streams)?;
    let (module, functions) = read(&input, &target, options.function.as_deref())?;
    let mut peer = options.pipeline.peer(program, &target)?;
    peer.arguments.splice(..0, other_triple(options.target.mtriple.as_deref(), &module));
    let mut output = Output::create(&options.output)?;

    let style = ProgressStyle::with_template("{elapsed} {human_pos} candidates, {msg}").expect("the template is valid");
    let progress = ProgressBar::no_length().with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
    let reducer = Reducer::new(&peer, &module, options.time.map(|time| Instant::now() + time), &progress);
    let mut undecided = Vec::new();
    for function in &functions {
        // The function's own CPU has to outlast the attributes that name it.
        let target = tables.target_of(target.architecture(), function.target().cpu())?;
        match reducer.screen(function, &target).map_err(Failure::new)? {
            Screening::Passes => {}
            Screening::Undecided(reason) => undecided.push(format!("{}: undecided: {reason}", function.name())),
            Screening::Rejected(cause) => return Err(Failure::at(&input, &function.error(cause))),
            Screening::Fails(case) => {
                let reduced = reducer.reduce(*case).map_err(Failure::new)?;
                progress.finish_and_clear();
                let kind = reduced.failure.kind;
                let [before, after] = [function, &reduced.function].map(Function::instruction_count);
                let run_line = peer.run_line(&target, kind, &tables.table_flags());
                let comment = reduced.failure.as_comment("`mirfold reduce` made this.");
                output.write([run_line, comment, reduced.text].join("\n").as_bytes())?;
                output.finish(streams)?;
                writeln!(
                    streams.err,
                    "{}: {}: reduced from {before} instructions to {after}",
                    function.name(),
                    kind.name()
                )?;
                return Ok(Status::Finding);
            }
        }
    }
    progress.finish_and_clear();
    for line in undecided.iter() {
        writeln!(streams.err, "{line}")?;
    }
    writeln!(streams.err, "nothing to reduce: no crash, and no difference was found")?;
    Ok(if undecided.is_empty() { Status::Fine } else { Status::Undecided })
}

/// The document with the IR, and the functions to try.
fn read(input: &Input, target: &Target, name: Option<&str>) -> Result<(String, Vec<Function>), Failure> {
    let file = input.parse()?;
    let mut module = String::new();
    file.write_module(&mut module);
    let mut functions =
        file.functions(target).collect::<Result<Vec<_>, _>>().map_err(|error| Failure::at(input, &error))?;
    functions.retain(|function| name.is_none_or(|name| function.name() == name));
    if functions.is_empty() {
        let named = name.map(|name| format!(" `{name}`")).unwrap_or_default();
        return Err(Failure::new(format!("{}: there is no function{named}", input.name)));
    }
    Ok((module, functions))
}

/// The flag for a system other than amdhsa, which the program is given first.
fn other_triple(asked: Option<&str>, module: &str) -> Option<String> {
    let own = || module.lines().find_map(|line| line.strip_prefix("  target triple = \"")?.strip_suffix('"'));
    let (_, system) = asked.or_else(own)?.split_once('-')?;
    (system != "amd-amdhsa").then(|| format!("-mtriple=amdgcn-{system}"))
}
