//! Finds and runs llc.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::Duration;

use crate::cleanup;
use crate::cli::Failure;
use crate::cli::args::TargetOptions;
use crate::fuzz::Program;
use crate::target::{MAIN_LLVM_VERSION, Target};

/// How long llc may take to tell its version.
const PATIENCE: Duration = Duration::from_secs(60);
/// llc prints a whole function when it rejects one, and the cause after that.
const SHOWN_LINES: usize = 20;

/// The end of what llc said, without its stack trace.
pub(in crate::cli) fn last_lines(said: &str) -> Vec<&str> {
    let mut lines: Vec<&str> =
        said.lines().take_while(|line| !line.starts_with("PLEASE submit a bug report")).collect();
    lines.split_off(lines.len().saturating_sub(SHOWN_LINES))
}

pub(in crate::cli) struct Llc<'a> {
    program: &'a Path,
    /// For every run.
    pub arguments: Vec<OsString>,
    environment: Vec<(&'static str, OsString)>,
}

impl<'a> Llc<'a> {
    pub fn find(program: &'a Path) -> Result<Self, Failure> {
        let name = program.display();
        let unfit = |cause: String| {
            Failure::new(format!("{cause}; install LLVM {MAIN_LLVM_VERSION} or name its llc with --llc"))
        };
        let answer = output_of(Command::new(program).arg("--version"));
        let answer = answer.map_err(|error| unfit(format!("cannot run `{name}`: {error}")))?;
        let answer = String::from_utf8_lossy(&answer.stdout);
        if !answer.contains("LLVM version ") {
            Err(unfit(format!("`{name}` does not say that it is part of LLVM")))
        } else if !answer.contains("amdgcn") {
            Err(unfit(format!("`{name}` has no amdgcn target")))
        } else {
            Ok(Self { program, arguments: Vec::new(), environment: Vec::new() })
        }
    }

    /// The target, with the tables of this llc's version.
    pub fn target(&self, options: &TargetOptions) -> Result<Target, Failure> {
        let target = options.for_program(&Program { path: self.program.to_owned(), time_limit: PATIENCE })?.target()?;
        // llc would only warn, and compile for another CPU. One that a user's table adds may be unknown to it.
        if let Some(cpu) = options.mcpu.as_ref().filter(|_| !options.extend_target.is_empty()) {
            let mut command = Command::new(self.program);
            command.args(["-mtriple=amdgcn", &format!("-mcpu={cpu}"), "-filetype=null"]);
            if String::from_utf8_lossy(&output_of(&mut command)?.stderr).contains("not a recognized processor") {
                return Err(Failure::new(format!("`{}` does not know the CPU {cpu}", self.program.display())));
            }
        }
        Ok(target)
    }

    /// The same llc with one more argument, and these variables set.
    pub fn with(&self, argument: OsString, environment: Vec<(&'static str, OsString)>) -> Self {
        Self { program: self.program, arguments: [&[argument], &self.arguments[..]].concat(), environment }
    }

    /// Without a triple, llc would take the host's system, for which it writes no kernel descriptor.
    pub fn default_to_amdhsa(&mut self, input: &Path) -> Result<(), Failure> {
        let module = self.run(input, &["-stop-before=pre-isel-intrinsic-lowering"], &mut io::sink())?;
        let module = String::from_utf8_lossy(&module);
        let triple = module.lines().find_map(|line| line.strip_prefix("  target triple = \"")?.strip_suffix('"'));
        let system = triple.map(|triple| triple.split('-').nth(2).unwrap_or_default());
        if !matches!(system, Some("amdhsa" | "amdpal" | "mesa3d" | "unknown" | "")) {
            self.arguments.insert(0, "-mtriple=amdgcn-amd-amdhsa".into());
        }
        Ok(())
    }

    /// How often the pipeline has the pass, which depends on the optimization level.
    pub fn count_runs(&self, pass: &str) -> Result<usize, Failure> {
        let mut pipeline = Vec::new();
        self.run(Path::new("-"), &["-debug-pass=Arguments", "-filetype=null"], &mut pipeline)?;
        Ok(String::from_utf8_lossy(&pipeline)
            .split_whitespace()
            .filter(|it| it.strip_prefix('-') == Some(pass))
            .count())
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.envs(self.environment.iter().cloned()).args(&self.arguments);
        command
    }

    /// Gives what llc makes of the input, and passes its warnings on.
    pub fn run(&self, input: &Path, arguments: &[&str], warnings: &mut dyn Write) -> Result<Vec<u8>, Failure> {
        let name = self.program.display();
        let mut command = self.command();
        command.args(arguments).args(["-o", "-", "--"]).arg(input);
        let done = output_of(&mut command).map_err(|error| Failure::new(format!("cannot run `{name}`: {error}")))?;
        if done.status.success() {
            warnings.write_all(&done.stderr)?;
            return Ok(done.stdout);
        }
        let said = String::from_utf8_lossy(&done.stderr);
        let shown = last_lines(&said).join("\n");
        Err(Failure::new(format!("`{name} {}` failed ({}):\n{shown}", arguments.join(" "), done.status)))
    }
}

fn output_of(command: &mut Command) -> io::Result<Output> {
    let child = cleanup::spawn(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))?;
    child.value.wait_with_output()
}
