//! `mirfold splice`: a compilation by llc, with mirfold in both places of LLVM's fold pass.

mod compare;
mod llc;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::args::{TargetOptions, parse_pass};
use super::files;
use super::output::{Output, is_standard_output};
use super::{Failure, Status, Streams, diagnostics};
use crate::{Pass, Target, cleanup, verify};
use llc::Llc;

/// How llc names the two runs of its pass.
const PLACES: [&str; 2] = ["si-fold-operands", "si-fold-operands,1"];

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold splice -mcpu=gfx90a kernel.ll -o kernel.s
  mirfold splice -mcpu=gfx90a --second-pass=regalloc-prepass kernel.bc -o kernel.o
  mirfold splice -mcpu=gfx1030 --compare kernel.ll -- -O3";

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .ll or .bc file, or - for standard input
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
    /// LLVM 22's llc
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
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
    let target = options.target.target()?;
    let llc = Llc::find(&options.llc, llc_arguments(options, &target))?;
    let path = options.output.as_deref().or((!options.compare).then_some(Path::new("-")));
    let output = path.map(Output::create).transpose()?;
    let scratch = cleanup::temporary(tempfile::tempdir).map_err(failure_at(&std::env::temp_dir()))?;
    let directory = options.save_temps.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(directory).map_err(failure_at(directory))?;

    let source = readable_twice(&options.file, scratch.path(), streams)?;
    let folded = through_both_places(options, &target, &llc, &source, directory, streams)?;
    let start = format!("-start-after={}", PLACES[1]);
    let is_object = path.and_then(Path::extension).is_some_and(|extension| extension == "o");
    let file_type = options.filetype.unwrap_or(if is_object { FileType::Obj } else { FileType::Asm });
    let object = (file_type == FileType::Obj).then(|| llc.run(&folded, &[&start, "-filetype=obj"], streams.err));
    let object = object.transpose()?;
    let assembly = (object.is_none() || options.compare).then(|| llc.run(&folded, &[&start], streams.err));
    let assembly = assembly.transpose()?.unwrap_or_default();
    let plain = options.compare.then(|| llc.run(&source, &[], &mut io::sink())).transpose()?;

    if let Some(mut output) = output {
        output.write(object.as_ref().unwrap_or(&assembly))?;
        output.finish(streams)?;
    }
    if let Some(plain) = plain {
        let stream = if path.is_some_and(is_standard_output) { &mut *streams.err } else { &mut *streams.out };
        let table = compare::table(&String::from_utf8_lossy(&plain), &String::from_utf8_lossy(&assembly));
        stream.write_all(table.as_bytes())?;
    }
    Ok(Status::Fine)
}

fn failure_at(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(format!("{}: {error}", path.display()))
}

fn llc_arguments(options: &Options, target: &Target) -> Vec<OsString> {
    // LLVM 22 doesn't know the triples that name a CPU.
    let system = options.target.mtriple.as_deref().map(|triple| triple.split_once('-').map_or("", |parts| parts.1));
    let mut own = vec![system.map_or("-march=amdgcn".to_owned(), |system| format!("-mtriple=amdgcn-{system}"))];
    own.extend((!target.is_default_cpu()).then(|| format!("-mcpu={}", target.cpu())));
    own.extend((!target.attributes().is_empty()).then(|| format!("-mattr={}", target.attributes())));
    own.extend(options.verify_machineinstrs.then(|| "-verify-machineinstrs".to_owned()));
    own.into_iter().map(OsString::from).chain(options.llc_arguments.iter().cloned()).collect()
}

/// The input as a regular file, which a stream is copied to.
fn readable_twice(path: &Path, scratch: &Path, streams: &mut Streams) -> Result<PathBuf, Failure> {
    let mut opened = (!files::is_dash(path)).then(|| File::open(path)).transpose().map_err(failure_at(path))?;
    if opened.is_some() && path.is_file() {
        return Ok(path.to_owned());
    }
    let copy = scratch.join("input");
    let mut file = File::create(&copy).map_err(failure_at(&copy))?;
    let copied = match &mut opened {
        Some(stream) => io::copy(stream, &mut file),
        None => io::copy(streams.input, &mut file),
    };
    copied.map(|_| copy).map_err(failure_at(path))
}

/// Gives the file of machine IR from which llc finishes.
fn through_both_places(
    options: &Options,
    target: &Target,
    llc: &Llc,
    source: &Path,
    directory: &Path,
    streams: &mut Streams,
) -> Result<PathBuf, Failure> {
    let passes = [&options.run_pass, options.second_pass.as_ref().unwrap_or(&options.run_pass)];
    let (mut current, mut range) = (source.to_owned(), Vec::new());
    for ((place, passes), name) in PLACES.iter().zip(passes).zip(["first", "second"]) {
        let [before, after] = ["before", "after"].map(|side| directory.join(format!("{side}-{name}.mir")));
        range.push(format!("-stop-before={place}"));
        let mir = llc.run(&current, &range.iter().map(String::as_str).collect::<Vec<_>>(), streams.err)?;
        fs::write(&before, mir).map_err(failure_at(&before))?;
        fs::write(&after, run_passes(options, passes, target, &before, streams)?).map_err(failure_at(&after))?;
        (current, range) = (after, vec![format!("-start-after={place}")]);
    }
    Ok(current)
}

fn run_passes(
    options: &Options,
    passes: &[Pass],
    target: &Target,
    path: &Path,
    streams: &mut Streams,
) -> Result<String, Failure> {
    let input = files::read(path)?;
    let (file, blame) = (input.parse()?, |error| Failure::at(&input, &error));
    let mut text = String::new();
    file.write_module(&mut text);
    for function in file.functions(target) {
        let mut function = function.map_err(blame)?;
        for pass in passes {
            for warning in pass.run(&mut function).map_err(blame)?.warnings() {
                writeln!(streams.err, "{}", diagnostics::warning(&input, warning))?;
            }
        }
        if options.verify_machineinstrs {
            verify(&function).map_err(blame)?;
        }
        text += &function.to_string();
    }
    Ok(text)
}
