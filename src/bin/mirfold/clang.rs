//! Asks clang's driver which programs it would run. That settles what a command line means, whatever its flags,
//! response files and configuration are.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use mirfold::internals::Program;

use crate::io::Failure;

const PATIENCE: Duration = Duration::from_secs(60);
/// The flags by which the compiler proper is told what to write.
pub(crate) const ACTIONS: [&str; 6] = ["-E", "-S", "-emit-llvm", "-emit-llvm-bc", "-emit-obj", "-fsyntax-only"];

/// One program that the driver runs, and its arguments.
pub(crate) struct Job(pub Vec<String>);

pub(crate) struct Plan {
    /// The major version, if the program is clang.
    pub clang_version: Option<u32>,
    pub jobs: Vec<Job>,
    /// What the driver said besides its jobs, if it failed.
    pub errors: Option<String>,
}

impl Job {
    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    pub fn values(&self, flag: &str) -> impl Iterator<Item = &str> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_str())
    }

    pub fn compiles_for_gpu(&self) -> bool {
        self.has("-cc1") && self.values("-triple").any(|triple| triple.starts_with("amdg"))
    }

    pub fn generates_gpu_code(&self) -> bool {
        self.compiles_for_gpu() && (self.has("-emit-obj") || self.has("-S"))
    }

    /// A linker generates the code of any input that is bitcode.
    pub fn links_for_gpu(&self) -> bool {
        let program = Path::new(&self.0[0]).file_name().unwrap_or_default().to_string_lossy();
        program.contains("clang-linker-wrapper")
            || self.has("elf64_amdgpu")
            || self.0.iter().any(|word| word.starts_with("-plugin-opt=mcpu=gfx"))
    }
}

/// Puts flags after the others, and before the inputs that follow `--`.
pub(crate) fn with_flags(command: &[OsString], flags: &[OsString]) -> Vec<OsString> {
    let (before, after) = command.split_at(command.iter().position(|word| word == "--").unwrap_or(command.len()));
    [before, flags, after].concat()
}

/// It would count each question as a failed compilation.
fn is_cache(program: &OsString) -> bool {
    Path::new(program).file_name().is_some_and(|name| name == "ccache" || name == "sccache")
}

/// `command` starts with the program. Nothing is compiled or written.
pub(crate) fn plan(command: &[OsString], directory: &Path) -> Result<Plan, Failure> {
    let command = match command {
        [cache, compiler @ ..] if is_cache(cache) && !compiler.is_empty() => compiler,
        _ => command,
    };
    let program = Program { path: command[0].clone().into(), time_limit: PATIENCE };
    let mut question = program.command();
    question.args(with_flags(&command[1..], &["-###".into()])).current_dir(directory);
    let answer = program.output(&mut question, "").map_err(Failure::new)?;
    let said = String::from_utf8_lossy(&answer.stderr);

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
            jobs.push(Job(words));
            job.clear();
        }
    }
    let errors = (!answer.status.success() || !errors.is_empty()).then(|| errors.concat().trim_end().to_owned());
    let version = said.split_once("clang version ").and_then(|(_, rest)| rest.split('.').next()?.parse().ok());
    Ok(Plan { clang_version: version, jobs, errors })
}
