//! The LLVM IR that is audited, and the llc that compiles it.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use mirfold::Target;
use mirfold::internals::cleanup::{self, Guarded};
use mirfold::internals::{Program, global_name};
use tempfile::TempDir;

use crate::clang::{self, Language};
use crate::commands::args::TargetOptions;
use crate::io::diagnostics::failure_at;
use crate::io::{Failure, Streams};
use crate::llc::{Llc, last_lines, target_arguments};
use crate::names;

/// Where Debian and Ubuntu keep ROCm's device library. clang doesn't look there, and it is too old for clang's default ABI.
const SYSTEM_LIBRARY: [&str; 2] =
    ["--rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode", "-mcode-object-version=5"];

/// What the user has asked for.
pub(crate) struct Request<'a> {
    pub file: &'a Path,
    pub function: Option<&'a str>,
    pub llc: Program,
    pub clang: &'a Path,
    pub plugin: Option<&'a Path>,
    /// For clang if the file is source code, and otherwise for llc.
    pub arguments: &'a [OsString],
    pub target: &'a TargetOptions,
}

pub(crate) struct Subject {
    /// As the user has named it.
    pub file: PathBuf,
    pub ir: PathBuf,
    pub program: Program,
    pub llc: Llc,
    /// Those of llc's arguments that don't name the target.
    pub options: Vec<OsString>,
    pub tables: TargetOptions,
    pub target: Target,
    /// The symbols of the functions, unless all are wanted.
    pub functions: Option<Vec<String>>,
    pub scratch: Guarded<TempDir>,
}

impl Subject {
    pub fn new(request: &Request, streams: &mut Streams) -> Result<Self, Failure> {
        let mut llc = Llc::find(request.llc.clone())?;
        let target = llc.target(request.target)?;
        let scratch = cleanup::temporary(tempfile::tempdir).map_err(failure_at(&std::env::temp_dir()))?;
        let (file, mut options) = match Language::of(request.file) {
            Some(language) => compile(request, language, &target, scratch.path(), streams)?,
            None => (request.file.to_owned(), request.arguments.to_vec()),
        };
        if options.iter().any(|flag| flag.to_string_lossy().ends_with("-enable-new-pm")) {
            return Err(Failure::new("audit cannot follow llc's new pass manager; leave out -enable-new-pm"));
        }
        options.splice(..0, request.plugin.map(|plugin| llc.plugin_argument(plugin)).transpose()?);
        llc.arguments = target_arguments(request.target, &target).chain(options.iter().cloned()).collect();
        let ir = llc.prepare_input(&file, request.target, scratch.path(), streams)?;
        let in_file = |cause| Failure::new(format!("{}: {cause}", request.file.display()));
        if request.target.mtriple.is_none()
            && let Some(triple) = llc.foreign_triple(&ir)?
        {
            return Err(in_file(format!("this is IR for {triple}, not for an AMD GPU")));
        }
        let functions = match request.function {
            Some(wanted) => {
                let symbols = defined_functions(&llc.module(&ir)?);
                let symbols: Vec<&str> = symbols.iter().map(String::as_str).collect();
                Some(names::select(&symbols, wanted).map_err(in_file)?.into_iter().map(str::to_owned).collect())
            }
            None => None,
        };
        let (file, program, tables) = (request.file.to_owned(), request.llc.clone(), llc.tables(request.target)?);
        Ok(Self { file, ir, program, llc, options, tables, target, functions, scratch })
    }

    pub fn includes(&self, symbol: &str) -> bool {
        self.functions.as_ref().is_none_or(|wanted| wanted.iter().any(|known| known == symbol))
    }
}

fn defined_functions(module: &str) -> Vec<String> {
    let heads = module.lines().filter(|line| line.starts_with("  define "));
    heads.filter_map(|head| Some(global_name(head.split_once('@')?.1)?.0)).collect()
}

/// Gives the optimized IR of a source file, and the options with which llc goes on as clang would.
fn compile(
    request: &Request,
    language: Language,
    target: &Target,
    scratch: &Path,
    streams: &mut Streams,
) -> Result<(PathBuf, Vec<OsString>), Failure> {
    File::open(request.file).map_err(failure_at(request.file))?;
    let ir = scratch.join("source.ll");
    // Line tables change no code. An argument of the user's may still ask for more debug information.
    let mut arguments = vec![OsString::from("-gline-tables-only")];
    if matches!(language, Language::Hip) {
        // HIP's older headers need this macro, which clang no longer defines.
        let is_wide = request.arguments.iter().any(|argument| argument == "-mwavefrontsize64");
        let lanes = if is_wide { 64 } else { target.wave_size() };
        arguments.push(format!("-D__AMDGCN_WAVEFRONT_SIZE={lanes}").into());
    }
    arguments.extend_from_slice(request.arguments);
    let mut words = clang::command_for(request.clang, request.file, language, request.target, &arguments)?;
    words = clang::with_flags(&words, &["-emit-llvm".into(), "-o".into(), ir.clone().into()]);
    let (words, plan) = with_what_is_installed(words, streams)?;

    let program =
        Program { path: request.clang.to_owned(), time_limit: request.llc.time_limit.max(Duration::from_secs(600)) };
    let done = program.output(program.command().args(&words[1..]), "").map_err(Failure::new)?;
    let said = String::from_utf8_lossy(&done.stderr);
    let mut jobs = plan.jobs.iter().filter(|job| job.compiles_for_gpu());
    let (true, Some(job)) = (done.status.success(), jobs.next()) else {
        let shown = last_lines(&said).join("\n");
        return Err(Failure::new(format!(
            "{} does not compile for a GPU ({}):\n{shown}",
            request.file.display(),
            done.status
        )));
    };
    streams.err.write_all(said.as_bytes())?;
    let level = match job.words.iter().rev().find(|word| word.starts_with("-O")).map(String::as_str) {
        None | Some("-O0") => Some("-O0"),
        Some("-O1" | "-Og") => Some("-O1"),
        Some("-O3" | "-O4" | "-Ofast") => Some("-O3"),
        Some(_) => None,
    };
    let is_the_users = |option: &&str| request.arguments.iter().any(|word| word.to_string_lossy().ends_with(option));
    let options = level.into_iter().chain(job.values("-mllvm").filter(is_the_users));
    Ok((ir, options.map(OsString::from).collect()))
}

/// Does without the parts of ROCm that clang cannot find. An audit needs no runtime, and a call may stay a call.
fn with_what_is_installed(
    mut words: Vec<OsString>,
    streams: &mut Streams,
) -> Result<(Vec<OsString>, clang::Plan), Failure> {
    let plan = |words: &[OsString]| clang::plan(words, Path::new("."));
    let lacks = |plan: &clang::Plan, part: &str| plan.errors.as_ref().is_some_and(|errors| errors.contains(part));
    let mut found = plan(&words)?;
    if lacks(&found, "cannot find HIP runtime") {
        words = clang::with_flags(&words, &["-nogpuinc".into()]);
        found = plan(&words)?;
    }
    let names_library = words.iter().any(|word| word.as_encoded_bytes().starts_with(b"--rocm-"));
    if lacks(&found, "cannot find ROCm device library") && !names_library {
        let with_library = clang::with_flags(&words, &SYSTEM_LIBRARY.map(OsString::from));
        words = if plan(&with_library)?.errors.is_none() {
            with_library
        } else {
            writeln!(
                streams.err,
                "note: clang finds no device library for this CPU, so calls of its functions stay calls"
            )?;
            clang::with_flags(&words, &["-nogpulib".into()])
        };
        found = plan(&words)?;
    }
    Ok((words, found))
}
