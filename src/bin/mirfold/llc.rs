//! Finds and runs llc.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mirfold::Target;
use mirfold::internals::{MAIN_LLVM_VERSION, Program, TargetInternals, Version};

use crate::commands::args::TargetOptions;
use crate::io::diagnostics::failure_at;
use crate::io::{Failure, Streams, files};

/// How long llc may take over a question, however long it may take to compile.
const PATIENCE: Duration = Duration::from_secs(60);
/// llc prints a whole function when it rejects one, and the cause after that.
const SHOWN_LINES: usize = 20;

/// The end of what llc said, without its stack trace.
pub(crate) fn last_lines(said: &str) -> Vec<&str> {
    let mut lines: Vec<&str> =
        said.lines().take_while(|line| !line.starts_with("PLEASE submit a bug report")).collect();
    lines.split_off(lines.len().saturating_sub(SHOWN_LINES))
}

#[derive(Clone)]
pub(crate) struct Llc {
    program: Program,
    version: Version,
    /// For every run.
    pub arguments: Vec<OsString>,
    environment: Vec<(&'static str, OsString)>,
}

impl Llc {
    pub fn find(program: Program) -> Result<Self, Failure> {
        let name = program.path.display();
        let unfit = |cause: String| {
            Failure::new(format!("{cause}; install LLVM {MAIN_LLVM_VERSION} or name its llc with --llc"))
        };
        let version = for_a_question(&program).version().map_err(|error| unfit(error.to_string()))?;
        if !version.mentions("LLVM version ") {
            Err(unfit(format!("`{name}` does not say that it is part of LLVM")))
        } else if !version.mentions("amdgcn") {
            Err(unfit(format!("`{name}` has no amdgcn target")))
        } else {
            Ok(Self { program, version, arguments: Vec::new(), environment: Vec::new() })
        }
    }

    /// The options with the tables of this llc's version, unless they name others.
    pub fn tables(&self, options: &TargetOptions) -> Result<TargetOptions, Failure> {
        options.for_version(&self.program, &self.version)
    }

    pub fn target(&self, options: &TargetOptions) -> Result<Target, Failure> {
        let target = self.tables(options)?.target()?;
        // llc would only warn, and compile for another CPU. One that a user's table adds may be unknown to it.
        if let Some(cpu) = &options.mcpu
            && !options.extend_target.is_empty()
        {
            let mut command = self.program.command();
            command.args(["-mtriple=amdgcn", &format!("-mcpu={cpu}"), "-filetype=null"]);
            let answer = for_a_question(&self.program).output(&mut command, "").map_err(Failure::new)?;
            if String::from_utf8_lossy(&answer.stderr).contains("not a recognized processor") {
                return Err(Failure::new(format!("`{}` does not know the CPU {cpu}", self.program.path.display())));
            }
        }
        Ok(target)
    }

    /// The argument that loads the plug-in, which is tried here: llc only warns if `-load` fails.
    pub fn plugin_argument(&self, plugin: &Path) -> Result<OsString, Failure> {
        let mut load = OsString::from("-load=");
        // A bare name would be looked for among the system's libraries.
        load.push(fs::canonicalize(plugin).map_err(failure_at(plugin))?);
        let mut command = self.program.command();
        command.arg(&load).args(["-mtriple=amdgcn", "-debug-pass=Arguments", "-filetype=null"]);
        let answer = for_a_question(&self.program).output(&mut command, "").map_err(Failure::new)?;
        let said = String::from_utf8_lossy(&answer.stderr);
        if answer.status.success() && said.split_whitespace().any(|pass| pass == "-mirfold") {
            return Ok(load);
        }
        let complaints: Vec<&str> = said.lines().filter(|line| !line.starts_with("Pass Arguments:")).collect();
        let cause = if complaints.is_empty() { "it is another library".to_owned() } else { complaints.join("\n") };
        let llc = self.program.path.display();
        Err(Failure::new(format!("`{llc}` cannot load {} as mirfold's plug-in: {cause}", plugin.display())))
    }

    /// The same llc with one more argument, and these variables set.
    pub fn with(&self, argument: OsString, environment: Vec<(&'static str, OsString)>) -> Self {
        Self { arguments: [&[argument], &self.arguments[..]].concat(), environment, ..self.clone() }
    }

    /// Gives the file for llc to read, and gives llc a triple if neither that nor the options have one.
    pub fn prepare_input(
        &mut self,
        path: &Path,
        options: &TargetOptions,
        scratch: &Path,
        streams: &mut Streams,
    ) -> Result<PathBuf, Failure> {
        let source = readable_twice(path, scratch, streams)?;
        if options.mtriple.is_none() {
            self.default_to_amdhsa(&source)?;
        }
        Ok(source)
    }

    /// Without a triple, llc would take the host's system, for which it writes no kernel descriptor.
    pub fn default_to_amdhsa(&mut self, input: &Path) -> Result<(), Failure> {
        let module = self.module(input)?;
        let triple = triple_of(&module);
        let system = triple.map(|triple| triple.split('-').nth(2).unwrap_or_default());
        if !matches!(system, Some("amdhsa" | "amdpal" | "mesa3d" | "unknown" | "")) {
            self.arguments.insert(0, "-mtriple=amdgcn-amd-amdhsa".into());
        }
        Ok(())
    }

    /// The CPU of the first function that has one, be it by its attributes or by our arguments.
    pub fn cpu_of(&self, input: &Path) -> Result<Option<String>, Failure> {
        let module = self.module(input)?;
        Ok(module.split_once(r#""target-cpu"=""#).and_then(|(_, rest)| rest.split('"').next()).map(str::to_owned))
    }

    /// The IR as llc reads it, in a `.mir` file.
    pub fn module(&self, input: &Path) -> Result<String, Failure> {
        let module = self.run(input, &["-stop-before=pre-isel-intrinsic-lowering"], &mut io::sink())?;
        Ok(String::from_utf8_lossy(&module).into_owned())
    }

    /// The triple of IR that is made for another target. Our arguments would have llc take it all the same.
    pub fn foreign_triple(&self, input: &Path) -> Result<Option<String>, Failure> {
        let module = Self { arguments: Vec::new(), ..self.clone() }.module(input).unwrap_or_default();
        let Some(triple) =
            triple_of(&module).filter(|triple| !triple.starts_with("amdgcn") && !triple.starts_with("amdgpu"))
        else {
            return Ok(None);
        };
        // IR without a triple gets the host's.
        let bytes = fs::read(input).map_err(failure_at(input))?;
        Ok(memchr::memmem::find(&bytes, triple.as_bytes()).map(|_| triple.to_owned()))
    }

    /// The pipeline, which depends on the optimization level.
    pub fn passes(&self) -> Result<Vec<String>, Failure> {
        let mut said = Vec::new();
        self.run(Path::new("-"), &["-debug-pass=Arguments", "-filetype=null"], &mut said)?;
        let said = String::from_utf8_lossy(&said);
        Ok(said.split_whitespace().filter_map(|flag| flag.strip_prefix('-')).map(str::to_owned).collect())
    }

    /// How often the pipeline has the pass.
    pub fn count_runs(&self, pass: &str) -> Result<usize, Failure> {
        Ok(self.passes()?.iter().filter(|known| *known == pass).count())
    }

    pub fn command(&self) -> Command {
        let mut command = self.program.command();
        command.envs(self.environment.iter().cloned()).args(&self.arguments);
        command
    }

    /// Gives what llc makes of the input, and passes its warnings on.
    pub fn run(&self, input: &Path, arguments: &[&str], warnings: &mut dyn Write) -> Result<Vec<u8>, Failure> {
        let name = self.program.path.display();
        let mut command = self.command();
        command.args(arguments).args(["-o", "-", "--"]).arg(input);
        let done = self.program.output(&mut command, "").map_err(Failure::new)?;
        if done.status.success() {
            warnings.write_all(&done.stderr)?;
            return Ok(done.stdout);
        }
        let said = String::from_utf8_lossy(&done.stderr);
        let shown = last_lines(&said).join("\n");
        Err(Failure::new(format!("`{name} {}` failed ({}):\n{shown}", arguments.join(" "), done.status)))
    }
}

/// For the IR in a `.mir` file.
pub(crate) fn triple_of(module: &str) -> Option<&str> {
    module.lines().find_map(|line| line.strip_prefix("  target triple = \"")?.strip_suffix('"'))
}

fn for_a_question(program: &Program) -> Program {
    Program { time_limit: PATIENCE, ..program.clone() }
}

pub(crate) fn target_arguments(options: &TargetOptions, target: &Target) -> impl Iterator<Item = OsString> {
    // LLVM 22 doesn't know the triples that name a CPU.
    let system = options.mtriple.as_deref().map(|triple| triple.split_once('-').map_or("", |parts| parts.1));
    let mut own = vec![system.map_or("-march=amdgcn".to_owned(), |system| format!("-mtriple=amdgcn-{system}"))];
    own.extend((!target.is_default_cpu()).then(|| format!("-mcpu={}", target.cpu())));
    own.extend((!target.attributes().is_empty()).then(|| format!("-mattr={}", target.attributes())));
    own.into_iter().map(OsString::from)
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

pub(crate) fn is_ir(file: &Path) -> bool {
    file.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("ll") || extension.eq_ignore_ascii_case("bc"))
}
