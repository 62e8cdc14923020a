//! Runs another program on a batch of functions, without a shell and within a time limit.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, ExitStatus};
use std::time::Duration;

use crate::cleanup;
use crate::target::Target;

/// How much of each of the program's streams is read.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub(crate) struct Program {
    pub path: PathBuf,
    /// For one run, on a whole batch.
    pub time_limit: Duration,
}

pub(super) struct Exit {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    pub output: String,
    pub messages: String,
}

impl Exit {
    pub fn is_success(&self) -> bool {
        self.status.is_some_and(|status| status.success())
    }
}

/// Whether a line of a program's messages says what went wrong.
pub(super) fn names_a_fault(line: &str) -> bool {
    ["error", "ERROR", "Assertion", "Bad machine code"].iter().any(|word| line.contains(word))
}

impl Program {
    /// The major version, if it says that it is part of LLVM.
    pub fn llvm_version(&self) -> io::Result<Option<u32>> {
        let answer = self.run(Command::new(&self.path).arg("--version"), "")?.output;
        let number = answer.split_once("LLVM version ").and_then(|(_, rest)| rest.split('.').next());
        Ok(number.and_then(|number| number.parse().ok()))
    }

    /// The program with LLVM's flags for the target. `triple` is its name for the flag of the triple.
    pub(super) fn command(&self, triple: &str, target: &Target) -> Command {
        let mut command = Command::new(&self.path);
        command
            .args([format!("{triple}=amdgcn-amd-amdhsa"), format!("-mcpu={}", target.cpu())])
            .args((!target.attributes().is_empty()).then(|| format!("-mattr={}", target.attributes())));
        command
    }

    pub(super) fn run(&self, command: &mut Command, standard_input: &str) -> io::Result<Exit> {
        let (mut input, out, err) = (tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?);
        input.write_all(standard_input.as_bytes())?;
        input.rewind()?;
        let status = self.run_to_end(command.stdin(input).stdout(out.try_clone()?).stderr(err.try_clone()?))?;
        Ok(Exit { status, output: read_back(out)?, messages: read_back(err)? })
    }

    /// For a command that has its streams. `None` if the time ran out.
    pub fn run_to_end(&self, command: &mut Command) -> io::Result<Option<ExitStatus>> {
        let cannot_run = |error| io::Error::other(format!("cannot run {}: {error}", self.path.display()));
        // A stack trace with symbols takes longer than a batch.
        let mut child = cleanup::spawn(command.env("LLVM_DISABLE_SYMBOLIZATION", "1")).map_err(cannot_run)?;
        cleanup::wait_within(&mut child, self.time_limit)
    }
}

fn read_back(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
