//! The one place that starts another program: without a shell, and always with a time limit.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Output};
use std::time::Duration;

use wait_timeout::ChildExt;

use super::cleanup::{self, Guarded};
use crate::target::Target;

/// How much is read of each stream of a program that is under test.
const MAX_OUTPUT_BYTES: u64 = 64 << 20;

#[derive(Clone)]
pub struct Program {
    pub path: PathBuf,
    /// For one run.
    pub time_limit: Duration,
}

/// A program that has been started. Its time limit is enforced by waiting for it.
#[must_use]
pub(super) struct Running {
    child: Guarded<Child>,
    time_limit: Duration,
}

/// How to end a program whose time has run out.
#[derive(PartialEq)]
pub(super) enum Overdue {
    /// This makes llc name its pass and function.
    Abort,
    Kill,
}

pub(super) struct Exit {
    /// `None` if the time ran out.
    pub status: Option<ExitStatus>,
    pub output: String,
    pub messages: String,
}

/// What a program says to `--version`.
#[derive(Clone)]
pub struct Version(String);

impl Version {
    /// The major version, if the program says that it is part of LLVM.
    pub fn llvm(&self) -> Option<u32> {
        let (_, number) = self.0.split_once("LLVM version ")?;
        number.split('.').next()?.parse().ok()
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.0.contains(words)
    }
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
    pub fn version(&self) -> io::Result<Version> {
        Ok(Version(self.run(self.command().arg("--version"), "")?.output))
    }

    pub fn command(&self) -> Command {
        Command::new(&self.path)
    }

    /// The program with LLVM's flags for the target. `triple` is its name for the flag of the triple.
    pub(super) fn command_for(&self, triple: &str, target: &Target) -> Command {
        let mut command = self.command();
        command.args([format!("{triple}=amdgcn-amd-amdhsa"), format!("-mcpu={}", target.cpu())]);
        if !target.attributes().is_empty() {
            command.arg(format!("-mattr={}", target.attributes()));
        }
        command
    }

    /// For a program that is under test, and so may hang or print without end.
    pub(super) fn run(&self, command: &mut Command, input: &str) -> io::Result<Exit> {
        let (status, [output, messages]) = self.capture(command, input, MAX_OUTPUT_BYTES)?;
        let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).into_owned();
        Ok(Exit { status, output: text(output), messages: text(messages) })
    }

    /// For a program whose whole output is needed. Running out of time is an error.
    pub fn output(&self, command: &mut Command, input: &str) -> io::Result<Output> {
        let (Some(status), [stdout, stderr]) = self.capture(command, input, u64::MAX)? else {
            return Err(io::Error::other(format!(
                "`{}` has not ended after {:?}",
                self.path.display(),
                self.time_limit
            )));
        };
        Ok(Output { status, stdout, stderr })
    }

    /// The streams are files, which need no thread to drain them.
    fn capture(&self, command: &mut Command, input: &str, most: u64) -> io::Result<(Option<ExitStatus>, [Vec<u8>; 2])> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let stdout = tempfile::tempfile()?;
        let stderr = tempfile::tempfile()?;
        let status = self.run_to_end(command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?))?;
        Ok((status, [read_back(stdout, most)?, read_back(stderr, most)?]))
    }

    /// For a command that has its streams. `None` if the time ran out.
    pub(super) fn run_to_end(&self, command: &mut Command) -> io::Result<Option<ExitStatus>> {
        let cannot_run = |error| io::Error::other(format!("cannot run `{}`: {error}", self.path.display()));
        // A stack trace with symbols takes longer than most runs.
        self.start(command.env("LLVM_DISABLE_SYMBOLIZATION", "1")).map_err(cannot_run)?.wait(Overdue::Abort)
    }

    pub(super) fn start(&self, command: &mut Command) -> io::Result<Running> {
        Ok(Running { child: cleanup::spawn(command)?, time_limit: self.time_limit })
    }
}

impl Running {
    /// `None` if the time ran out.
    pub fn wait(mut self, overdue: Overdue) -> io::Result<Option<ExitStatus>> {
        if let Some(status) = self.child.wait_timeout(self.time_limit)? {
            return Ok(Some(status));
        }
        if overdue == Overdue::Abort {
            #[cfg(unix)]
            // SAFETY: `kill` touches no memory.
            unsafe {
                libc::kill(self.child.id() as libc::pid_t, libc::SIGABRT)
            };
            self.child.wait_timeout(Duration::from_secs(1))?;
        }
        self.child.kill()?;
        self.child.wait()?;
        Ok(None)
    }
}

pub(super) fn read_back(mut file: File, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Lets the command take this process's place, with its streams, its signals and its exit status. Whoever started this
/// process thus decides how long it may take. Returns only if the program cannot be run.
pub fn hand_over_to(words: &[OsString], environment: &[(&str, &str)]) -> io::Error {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).envs(environment.iter().copied());
    #[cfg(unix)]
    let error = std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    let error = command.status().map_or_else(|error| error, |status| std::process::exit(status.code().unwrap_or(1)));
    io::Error::other(format!("cannot run `{}`: {error}", words[0].display()))
}
