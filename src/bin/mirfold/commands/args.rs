//! Arguments that several commands share, spelt as llc spells them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use mirfold::internals::{ArchitectureInternals, LLVM_VERSIONS, MAIN_LLVM_VERSION, Program, Version, cpu_of_triple};
use mirfold::{Architecture, Pass, Target, TargetError};

use crate::io::{Failure, files};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Target")]
pub(crate) struct TargetOptions {
    /// The CPU or a target id such as gfx90a:xnack-, where a function's IR attributes name none
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// The triple; one such as amdgpu10.30-amd-amdhsa names the CPU too
    #[arg(long, value_name = "TRIPLE", alias = "march")]
    pub mtriple: Option<String>,
    /// The LLVM whose built-in tables to use: 19, 21 or 22 [default: that of the llc that is run, or else 22]
    #[arg(long, value_name = "N", conflicts_with_all = ["llvm_tables", "target_file"])]
    pub llvm_version: Option<u32>,
    /// Use the tables that tools/dump-tables.sh has dumped from any other LLVM
    #[arg(long, value_name = "DIR", conflicts_with = "target_file")]
    pub llvm_tables: Option<PathBuf>,
    /// Load the target from these YAML tables in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    pub target_file: Vec<PathBuf>,
    /// Add the opcodes, meanings or CPUs of these YAML tables
    #[arg(long, value_name = "FILE")]
    pub extend_target: Vec<PathBuf>,
}

impl TargetOptions {
    pub fn architecture(&self) -> Result<Architecture, Failure> {
        let read = |paths: &[PathBuf]| paths.iter().map(|path| files::read(path)).collect::<Result<Vec<_>, _>>();
        let own = read(&self.target_file)?;
        let extensions = read(&self.extend_target)?;
        let [own, extensions] =
            [&own, &extensions].map(|files| files.iter().map(|file| (&*file.name, &*file.text)).collect::<Vec<_>>());
        if let Some(triple) = &self.mtriple
            && own.is_empty()
            && !triple.starts_with("amdgcn")
            && !triple.starts_with("amdgpu")
        {
            return Err(Failure::new(format!(
                "-mtriple: `{triple}` is no amdgcn triple; other targets need --target-file"
            )));
        }
        let base = if !own.is_empty() {
            Architecture::from_yaml(&own).map_err(Failure::new)?
        } else if let Some(directory) = &self.llvm_tables {
            Architecture::from_llvm_dump(directory).map_err(Failure::new)?
        } else {
            let version = self.llvm_version.unwrap_or(MAIN_LLVM_VERSION);
            Architecture::amdgpu_of_llvm(version).ok_or_else(|| not_built_in(&format!("--llvm-version {version}")))?
        };
        if extensions.is_empty() { Ok(base) } else { base.extended(&extensions).map_err(Failure::new) }
    }

    /// The same with the tables of the program's LLVM, unless others were asked for or it is no part of LLVM.
    pub fn for_program(&self, program: &Program) -> Result<Self, Failure> {
        if self.names_tables() {
            return Ok(self.clone());
        }
        self.for_version(program, &program.version().map_err(Failure::new)?)
    }

    /// The same for a program that has already told its version.
    pub fn for_version(&self, program: &Program, version: &Version) -> Result<Self, Failure> {
        if self.names_tables() {
            return Ok(self.clone());
        }
        match version.llvm() {
            Some(version) if !LLVM_VERSIONS.contains(&version) => {
                Err(not_built_in(&format!("`{}` is LLVM {version}", program.path.display())))
            }
            llvm_version => Ok(Self { llvm_version, ..self.clone() }),
        }
    }

    fn names_tables(&self) -> bool {
        self.llvm_version.is_some() || self.llvm_tables.is_some() || !self.target_file.is_empty()
    }

    /// The flags that give another run of mirfold the same tables.
    pub fn table_flags(&self) -> Vec<String> {
        let version = self
            .llvm_version
            .filter(|&version| version != MAIN_LLVM_VERSION)
            .map(|version| format!("--llvm-version={version}"));
        let dump = self.llvm_tables.iter().map(|path| format!("--llvm-tables={}", path.display()));
        let extensions = self.extend_target.iter().map(|path| format!("--extend-target={}", path.display()));
        version.into_iter().chain(dump).chain(extensions).collect()
    }

    pub fn target(&self) -> Result<Target, Failure> {
        let cpu = self.mcpu.clone().or_else(|| cpu_of_triple(self.mtriple.as_ref()?)).unwrap_or_default();
        self.target_of(&self.architecture()?, &cpu)
    }

    pub fn target_of(&self, architecture: &Architecture, cpu: &str) -> Result<Target, Failure> {
        architecture.target(cpu, &self.mattr.join(",")).map_err(|error| match error {
            TargetError::UnknownCpu(_) => Failure::new(format!(
                "-mcpu: {error}{}; the CPUs are {}",
                architecture.version_hint(|other| other.target(cpu, "").is_ok()),
                architecture.cpus().collect::<Vec<_>>().join(", ")
            )),
            _ => Failure::new(format!("-mattr: {error}")),
        })
    }
}

fn not_built_in(lead: &str) -> Failure {
    let [older @ .., latest] = LLVM_VERSIONS.map(|version| version.to_string());
    let versions = format!("{} and {latest}", older.join(", "));
    Failure::new(format!(
        "{lead}: only the tables of LLVM {versions} are built in; \
         dump others with tools/dump-tables.sh, and name them with --llvm-tables"
    ))
}

pub(super) fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.001..=1e8).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| "expected from 0.001 to 100000000 seconds".to_owned())
}

pub(super) fn parse_pass(name: &str) -> Result<Pass, String> {
    let names = || Pass::ALL.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(", ");
    Pass::from_name(name).ok_or_else(|| format!("unknown pass; the passes are {}", names()))
}

/// The program's name, then the arguments with llc's `-mcpu` spelt `--mcpu`.
pub(super) fn with_double_dashes(
    command: &clap::Command,
    mut arguments: impl Iterator<Item = OsString>,
) -> Vec<OsString> {
    let mut rewritten = vec![OsString::from("mirfold")];
    let mut is_value = false;
    while let Some(argument) = arguments.next() {
        // All that follows `cc` is for it or for a compiler.
        if (argument == "--" && !is_value) || (argument == "cc" && rewritten.len() == 1) {
            rewritten.push(argument);
            rewritten.extend(arguments);
            break;
        }
        let bytes = argument.as_encoded_bytes();
        let name =
            bytes.strip_prefix(b"-").and_then(|rest| rest.split(|&byte| byte == b'=').next()).unwrap_or_default();
        // `-j2` is a short option with its value, and `-O2` is unknown either way.
        let is_long = !is_value && name.len() > 1 && name[0] != b'-' && !name[1].is_ascii_digit();
        let bare = name.strip_prefix(b"-").unwrap_or(name);
        let takes_hyphens = |option: &clap::Arg| {
            option.is_allow_hyphen_values_set() && option.get_long().is_some_and(|long| long.as_bytes() == bare)
        };
        // Subcommands are not built yet, and have no other such option.
        is_value = !is_value && !bytes.contains(&b'=') && command.get_arguments().any(takes_hyphens);
        let mut spelt = OsString::from(if is_long { "-" } else { "" });
        spelt.push(&argument);
        rewritten.push(spelt);
    }
    rewritten
}
