//! `mirfold splice`: a compilation by llc, with mirfold in both places of LLVM's fold pass.

mod compare;
mod descriptors;
mod llc;
mod module;
mod plugin;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::{io, panic, thread};

use clap::{Args, ValueEnum};

use super::args::{TargetOptions, parse_pass};
use super::files;
use super::output::{Output, is_standard_output};
use super::{Failure, Status, Streams, diagnostics};
use crate::{Pass, Target, cleanup, verify};
pub(super) use llc::{Llc, last_lines};
pub(super) use plugin::plugin_argument;

/// How llc names the two runs of its pass.
const PLACES: [&str; 2] = ["si-fold-operands", "si-fold-operands,1"];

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
    let mut llc = Llc::find(&options.llc)?;
    let target = llc.target(&options.target)?;
    llc.arguments = llc_arguments(options, &target);
    let path = options.output.as_deref().or((!options.compare).then_some(Path::new("-")));
    let output = path.map(Output::create).transpose()?;
    let scratch = cleanup::temporary(tempfile::tempdir).map_err(failure_at(&std::env::temp_dir()))?;
    let directory = options.save_temps.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(directory).map_err(failure_at(directory))?;

    let source = prepare_input(&mut llc, &options.file, &options.target, scratch.path(), streams)?;
    if let Some(plugin) = &options.plugin {
        return plugin::compile(options, plugin, &llc, &source, output, streams);
    }
    let places = places(options, &llc)?;
    let (plain, folded) = thread::scope(|scope| {
        let plain = scope.spawn(|| llc.run(&source, &["-filetype=asm"], &mut io::sink()));
        let folded = through_places(options, &places, &target, &llc, &source, directory, streams);
        (plain.join().unwrap_or_else(|cause| panic::resume_unwind(cause)), folded)
    });
    let (folded, plain) = (folded?, String::from_utf8_lossy(&plain?).into_owned());
    let mir = module::with_dynamic_lds(&files::read(&folded)?.text, &descriptors::users_of_dynamic_lds(&plain));
    let mir = module::with_preload_headers(&mir, &descriptors::preload_headers(&plain));
    fs::write(&folded, mir).map_err(failure_at(&folded))?;

    let start = format!("-start-after={}", PLACES[places.len() - 1]);
    let finished = llc.run(&folded, &[&start, "-filetype=asm"], streams.err)?;
    let assembly = descriptors::restore_assembly(&plain, &String::from_utf8_lossy(&finished))?;
    if let Some(mut output) = output {
        if file_type(options) == FileType::Obj {
            let mut object = llc.run(&folded, &[&start, "-filetype=obj"], &mut io::sink())?;
            if assembly.as_bytes() != finished {
                descriptors::restore_object(&llc.run(&source, &["-filetype=obj"], &mut io::sink())?, &mut object)?;
            }
            output.write(&object)?;
        } else {
            output.write(assembly.as_bytes())?;
        }
        output.finish(streams)?;
    }
    if options.compare {
        print_comparison(options, &plain, &assembly, streams)?;
    }
    Ok(Status::Fine)
}

fn print_comparison(options: &Options, plain: &str, folded: &str, streams: &mut Streams) -> io::Result<()> {
    let is_taken = options.output.as_deref().is_some_and(is_standard_output);
    let stream = if is_taken { &mut *streams.err } else { &mut *streams.out };
    stream.write_all(compare::table(plain, folded).as_bytes())
}

fn file_type(options: &Options) -> FileType {
    let is_object = options.output.as_deref().and_then(Path::extension).is_some_and(|extension| extension == "o")
        || options.llc_arguments.iter().any(|argument| argument.as_encoded_bytes().ends_with(b"-filetype=obj"));
    options.filetype.unwrap_or(if is_object { FileType::Obj } else { FileType::Asm })
}

/// The passes for each place that llc's pipeline has.
fn places(options: &Options, llc: &Llc) -> Result<Vec<Vec<Pass>>, Failure> {
    let (first, second) = (&options.run_pass, options.second_pass.as_ref());
    match llc.count_runs(PLACES[0])? {
        1 => Ok(vec![first.iter().chain(second.into_iter().flatten()).copied().collect()]),
        2 => Ok(vec![first.clone(), second.unwrap_or(first).clone()]),
        _ => Err(Failure::new("with these arguments llc has no fold pass to replace; it has none at -O0")),
    }
}

pub(super) fn failure_at(path: &Path) -> impl Fn(io::Error) -> Failure {
    move |error| Failure::new(format!("{}: {error}", path.display()))
}

fn llc_arguments(options: &Options, target: &Target) -> Vec<OsString> {
    let verify = options.verify_machineinstrs.then(|| "-verify-machineinstrs".into());
    target_arguments(&options.target, target).chain(verify).chain(options.llc_arguments.iter().cloned()).collect()
}

pub(super) fn target_arguments(options: &TargetOptions, target: &Target) -> impl Iterator<Item = OsString> {
    // LLVM 22 doesn't know the triples that name a CPU.
    let system = options.mtriple.as_deref().map(|triple| triple.split_once('-').map_or("", |parts| parts.1));
    let mut own = vec![system.map_or("-march=amdgcn".to_owned(), |system| format!("-mtriple=amdgcn-{system}"))];
    own.extend((!target.is_default_cpu()).then(|| format!("-mcpu={}", target.cpu())));
    own.extend((!target.attributes().is_empty()).then(|| format!("-mattr={}", target.attributes())));
    own.into_iter().map(OsString::from)
}

/// Gives the file for llc to read, and gives llc a triple if neither that nor the options have one.
pub(super) fn prepare_input(
    llc: &mut Llc,
    path: &Path,
    options: &TargetOptions,
    scratch: &Path,
    streams: &mut Streams,
) -> Result<PathBuf, Failure> {
    let source = readable_twice(path, scratch, streams)?;
    if options.mtriple.is_none() {
        llc.default_to_amdhsa(&source)?;
    }
    Ok(source)
}

/// The input as a regular file, which a stream is copied to.
fn readable_twice(path: &Path, scratch: &Path, streams: &mut Streams) -> Result<PathBuf, Failure> {
    let bytes = if files::is_dash(path) {
        files::read_bytes("<stdin>", streams.input, 0)?
    } else {
        let mut opened = File::open(path).map_err(failure_at(path))?;
        if path.is_file() {
            return Ok(path.to_owned());
        }
        files::read_bytes(&path.display().to_string(), &mut opened, 0)?
    };
    let copy = scratch.join("input");
    fs::write(&copy, bytes).map_err(failure_at(&copy))?;
    Ok(copy)
}

/// Gives the file of machine IR from which llc finishes.
fn through_places(
    options: &Options,
    places: &[Vec<Pass>],
    target: &Target,
    llc: &Llc,
    source: &Path,
    directory: &Path,
    streams: &mut Streams,
) -> Result<PathBuf, Failure> {
    let (mut current, mut range) = (source.to_owned(), Vec::new());
    for ((place, passes), name) in PLACES.iter().zip(places).zip(["first", "second"]) {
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
    let (mut ir, mut names, mut text) = (String::new(), Vec::new(), String::new());
    file.write_module(&mut ir);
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
        names.push(function.name().to_owned());
    }
    Ok(module::in_order(&ir, &names) + &text)
}
