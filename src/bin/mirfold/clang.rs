//! Asks clang's driver which programs it would run. That settles what a command line means, whatever its flags,
//! response files and configuration are.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use mirfold::internals::Program;

use crate::commands::args::TargetOptions;
use crate::io::Failure;

const PATIENCE: Duration = Duration::from_secs(60);
/// The flags by which the compiler proper is told what to write.
pub(crate) const ACTIONS: [&str; 6] = ["-E", "-S", "-emit-llvm", "-emit-llvm-bc", "-emit-obj", "-fsyntax-only"];

#[derive(Clone, Copy)]
pub(crate) enum Language {
    OpenCl,
    Hip,
}

/// One program that the driver runs, and its arguments.
pub(crate) struct Job {
    pub words: Vec<String>,
    /// The whole command is for a GPU, and has no host's side.
    is_for_gpu: bool,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// The major version, if the program is clang.
    pub clang_version: Option<u32>,
    pub jobs: Vec<Job>,
    /// What the driver said besides its jobs, if it failed.
    pub errors: Option<String>,
}

impl Language {
    pub fn of(file: &Path) -> Option<Self> {
        match &*file.extension()?.to_str()?.to_ascii_lowercase() {
            "cl" => Some(Self::OpenCl),
            "hip" | "cu" | "cpp" | "cc" | "cxx" => Some(Self::Hip),
            _ => None,
        }
    }
}

impl Job {
    pub fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.words.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    pub fn compiles_for_gpu(&self) -> bool {
        self.has("-cc1") && self.values("-triple").any(|triple| triple.starts_with("amdg"))
    }

    pub fn generates_gpu_code(&self) -> bool {
        self.compiles_for_gpu() && (self.has("-emit-obj") || self.has("-S"))
    }

    /// A linker generates the code of any input that is bitcode.
    pub fn links_for_gpu(&self) -> bool {
        let program = Path::new(&self.words[0]).file_name().unwrap_or_default().to_string_lossy();
        program.contains("clang-linker-wrapper")
            || self.has("elf64_amdgpu")
            || (self.is_for_gpu && program.contains("lld"))
    }
}

pub(crate) fn no_cpu(file: &Path) -> Failure {
    Failure::new(format!("{}: name the CPU to compile for with -mcpu", file.display()))
}

/// The command that makes the GPU's assembly of a source file, at `-O3` unless the arguments say otherwise.
pub(crate) fn command_for(
    clang: &Path,
    file: &Path,
    language: Language,
    options: &TargetOptions,
    arguments: &[OsString],
) -> Result<Vec<OsString>, Failure> {
    let cpu = options.mcpu.as_ref().ok_or_else(|| no_cpu(file))?;
    if !options.mattr.is_empty() {
        return Err(Failure::new("-mattr is for LLVM IR; give clang's flags, such as -mwavefrontsize64, after `--`"));
    }
    let triple = options.mtriple.as_deref().unwrap_or("amdgcn-amd-amdhsa");
    let (name, for_target) = match language {
        Language::Hip => ("hip", [format!("--offload-arch={cpu}"), "--offload-device-only".to_owned()]),
        Language::OpenCl => ("cl", [format!("-mcpu={cpu}"), format!("--target={triple}")]),
    };
    let mut words = vec![clang.into()];
    words.extend(for_target.map(OsString::from));
    words.extend(["-O3", "-S", "-x", name].map(OsString::from));
    words.push(Path::new(".").join(file).into());
    words.extend_from_slice(arguments);
    Ok(words)
}

/// Puts flags after the others, but before `--` and before a response file, which may hold that.
pub(crate) fn with_flags(command: &[OsString], flags: &[OsString]) -> Vec<OsString> {
    let ends_flags = |word: &OsString| word == "--" || word.as_encoded_bytes().starts_with(b"@");
    let (before, after) = command.split_at(command.iter().position(ends_flags).unwrap_or(command.len()));
    [before, flags, after].concat()
}

/// Whether a command is meant to make code for a GPU, as far as its own words tell.
pub(crate) fn names_a_gpu(command: &[OsString]) -> bool {
    let starts = ["--offload-arch", "-mcpu=gfx", "--target=amdgcn", "-mtriple=amdgcn", "amdgcn-amd-"];
    let is_sign = |word: &str| word.ends_with(".hip") || starts.iter().any(|start| word.starts_with(start));
    let program = Path::new(&command[0]).file_name().unwrap_or_default().to_string_lossy();
    let takes_bitcode = ["llc", "ld.lld"].iter().any(|name| program.starts_with(name));
    takes_bitcode || command[1..].iter().any(|word| is_sign(&word.to_string_lossy()))
}

fn major_version(said: &str) -> Option<u32> {
    said.split_once("clang version ")?.1.split('.').next()?.parse().ok()
}

/// It would count each question as a failed compilation.
fn is_cache(program: &OsString) -> bool {
    Path::new(program).file_name().is_some_and(|name| name == "ccache" || name == "sccache")
}

/// `command` starts with the program. Nothing is compiled or written.
pub(crate) fn plan(command: &[OsString], directory: &Path) -> Result<Plan, Failure> {
    let command = match command {
        [cache, compiler @ ..]
            if is_cache(cache) && compiler.first().is_some_and(|word| !word.as_encoded_bytes().starts_with(b"-")) =>
        {
            compiler
        }
        _ => command,
    };
    let program = Program { path: command[0].clone().into(), time_limit: PATIENCE };
    let mut question = program.command();
    question.args(with_flags(&command[1..], &["-###".into()])).current_dir(directory);
    let answer = program.output(&mut question, "").map_err(Failure::new)?;
    let said = String::from_utf8_lossy(&[answer.stderr, answer.stdout].concat()).into_owned();

    let mut jobs = Vec::new();
    let mut errors = Vec::new();
    let mut job = String::new();
    for line in said.split_inclusive('\n') {
        if job.is_empty() && !line.starts_with(" \"") {
            errors.extend(line.contains("error: ").then_some(line));
            continue;
        }
        // A line may end within quotes.
        job += line;
        if let Some(words) = shlex::split(&job) {
            jobs.push(Job { words, is_for_gpu: said.contains("\nTarget: amdg") });
            job.clear();
        }
    }
    let errors = (!answer.status.success() || !errors.is_empty()).then(|| errors.concat().trim_end().to_owned());
    let mut version = major_version(&said);
    // A question such as `-dumpversion`, or a malformed flag, ends clang before it has named itself.
    if version.is_none() && names_a_gpu(command) {
        let answer = program.output(program.command().arg("--version").current_dir(directory), "");
        version = major_version(&String::from_utf8_lossy(&answer.map_err(Failure::new)?.stdout));
    }
    Ok(Plan { clang_version: version, jobs, errors })
}
