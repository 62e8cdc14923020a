//! Arguments that several commands share, spelt as llc spells them.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;

use super::{Failure, files};
use crate::text::cpu_of_triple;
use crate::{Architecture, Pass, Target};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Target")]
pub(super) struct TargetOptions {
    /// The CPU, where a function's IR attributes name none
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// Features to turn on or off, such as +wavefrontsize64
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
    /// The triple; one such as amdgpu10.30-amd-amdhsa names the CPU too
    #[arg(long, value_name = "TRIPLE", alias = "march")]
    pub mtriple: Option<String>,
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
        let (own, extensions) = (read(&self.target_file)?, read(&self.extend_target)?);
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
        let base = if own.is_empty() {
            Architecture::amdgpu()
        } else {
            Architecture::from_yaml(&own).map_err(Failure::new)?
        };
        if extensions.is_empty() { Ok(base) } else { base.extended(&extensions).map_err(Failure::new) }
    }

    pub fn target(&self) -> Result<Target, Failure> {
        let cpu = self.mcpu.clone().or_else(|| cpu_of_triple(self.mtriple.as_ref()?)).unwrap_or_default();
        self.target_of(&self.architecture()?, &cpu)
    }

    pub fn target_of(&self, architecture: &Architecture, cpu: &str) -> Result<Target, Failure> {
        architecture.target(cpu, &self.mattr.join(",")).map_err(|error| match error {
            crate::TargetError::UnknownCpu(_) => Failure::new(format!(
                "-mcpu: {error}; the CPUs are {}",
                architecture.cpus().collect::<Vec<_>>().join(", ")
            )),
            _ => Failure::new(format!("-mattr: {error}")),
        })
    }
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
        if argument == "--" && !is_value {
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
