//! The commands that make the GPU's assembly of a file, with and without the plug-in.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use mirfold::internals::Program;
use serde::Deserialize;

use crate::clang::{self, Job};
use crate::io::{Failure, files};
use crate::llc::last_lines;

/// Flags of the compiler proper that are followed by a file for it to write, or that make sense only with one.
const OUTPUT_FLAGS: [&str; 9] = [
    "-o",
    "-dependency-file",
    "-MT",
    "-header-include-file",
    "-opt-record-file",
    "-serialize-diagnostic-file",
    "-split-dwarf-file",
    "-split-dwarf-output",
    "-stack-usage-file",
];
/// The starts of flags that write other files, put off the code to a linker, or drop the comments that have the figures.
const UNWANTED: [&str; 8] = [
    "-ftime-trace",
    "-stats-file=",
    "-coverage-notes-file=",
    "-fthin-link-bitcode=",
    "-flto",
    "-emit-llvm-uselists",
    "-fno-verbose-asm",
    "-fcolor-diagnostics",
];
/// The starts of flags by which the driver itself writes files, or splits the compilation.
const UNWANTED_OF_DRIVER: [&str; 4] = ["-save-temps", "--save-temps", "-MJ", "-gen-cdb-fragment-path"];

/// One file, for one CPU.
pub(crate) struct Build {
    pub file: String,
    /// Its name or its target id.
    pub cpu: String,
    pub program: Program,
    /// With these it prints assembly.
    pub arguments: Vec<OsString>,
    pub load_plugin: OsString,
    pub directory: PathBuf,
}

/// An entry of `compile_commands.json`.
#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: String,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// A run of clang's driver on one file.
pub(crate) struct DriverCommand {
    pub file: String,
    pub words: Vec<OsString>,
    pub directory: PathBuf,
}

impl Build {
    /// Gives the assembly and the messages.
    pub fn run(&self, has_plugin: bool) -> Result<(String, String), Failure> {
        let mut command: Command = self.program.command();
        command.args(&self.arguments).args(has_plugin.then_some(&self.load_plugin)).current_dir(&self.directory);
        if !has_plugin {
            // The build may load the plug-in itself, in some way that we have not noticed.
            command.env("MIRFOLD_SKIP", "*");
        }
        let done =
            self.program.output(&mut command, "").map_err(|error| Failure::new(format!("{}: {error}", self.file)))?;
        let said = String::from_utf8_lossy(&done.stderr).into_owned();
        if !done.status.success() {
            let side = if has_plugin { "with" } else { "even without" };
            let shown = last_lines(&said).join("\n");
            return Err(Failure::new(format!(
                "{} does not compile {side} the plug-in ({}):\n{shown}",
                self.file, done.status
            )));
        }
        Ok((String::from_utf8_lossy(&done.stdout).into_owned(), said))
    }
}

/// `path` is a `compile_commands.json`, or its directory.
pub(crate) fn read_database(path: &Path) -> Result<Vec<DriverCommand>, Failure> {
    let path = if path.is_dir() { path.join("compile_commands.json") } else { path.to_owned() };
    let input = files::read(&path)?;
    let entries: Vec<Entry> = serde_json::from_str(input.text.trim_start_matches('\u{feff}'))
        .map_err(|error| Failure::new(format!("{}:{}: {error}", input.name, error.line())))?;
    let mut commands = Vec::new();
    for Entry { directory, file, arguments, command } in entries {
        let words = arguments.or_else(|| shlex::split(&command?)).filter(|words| !words.is_empty());
        let words =
            words.ok_or_else(|| Failure::new(format!("{}: the entry for {file} has no command", input.name)))?;
        let directory = path.parent().unwrap_or(&path).join(directory);
        commands.push(DriverCommand { file, words: words.into_iter().map(OsString::from).collect(), directory });
    }
    Ok(commands)
}

impl DriverCommand {
    /// One for each of its CPUs, and none if it has no code for a GPU.
    pub fn builds(&self, plugin: &Path, time_limit: Duration) -> Result<Vec<Build>, Failure> {
        let is_for_gpu = clang::names_a_gpu(&self.words);
        let refuse = |cause: &str| Err(Failure::new(format!("{} does not compile: {cause}", self.file)));
        // The other files of a build may need compilers that are missing, or sources that are not generated yet.
        let plan = match clang::plan(&self.without_own_outputs(), &self.directory) {
            Err(failure) if is_for_gpu => return Err(failure),
            plan => plan.unwrap_or_default(),
        };
        if is_for_gpu && plan.clang_version.is_none() {
            return refuse(&format!("`{}` does not answer as clang does", self.words[0].display()));
        }
        if let Some(errors) = plan.errors.filter(|_| is_for_gpu || plan.jobs.iter().any(Job::compiles_for_gpu)) {
            return refuse(&errors);
        }
        let made_on_the_way: Vec<&str> = plan.jobs.iter().flat_map(|job| job.values("-o")).collect();
        let reads_source =
            |job: &&Job| job.words.last().is_some_and(|input| !made_on_the_way.contains(&input.as_str()));
        let mut load_plugin = OsString::from("-fpass-plugin=");
        load_plugin.push(plugin);
        let build = |job: &Job| Build {
            file: self.file.clone(),
            cpu: target_id(job).unwrap_or_else(|| "generic".to_owned()),
            program: Program { path: job.words[0].clone().into(), time_limit },
            arguments: printing_assembly(job, plugin),
            load_plugin: load_plugin.clone(),
            directory: self.directory.clone(),
        };
        Ok(plan.jobs.iter().filter(|job| job.compiles_for_gpu()).filter(reads_source).map(build).collect())
    }

    fn without_own_outputs(&self) -> Vec<OsString> {
        let mut kept = Vec::new();
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            if word == "-MJ" || word == "-gen-cdb-fragment-path" {
                words.next();
            } else if !UNWANTED_OF_DRIVER.iter().any(|start| word.as_encoded_bytes().starts_with(start.as_bytes())) {
                kept.push(word.clone());
            }
        }
        kept
    }
}

fn target_id(job: &Job) -> Option<String> {
    let mut id = job.values("-target-cpu").last()?.to_owned();
    for feature in job.values("-target-feature") {
        if let Some((sign, name @ ("sramecc" | "xnack"))) = feature.split_at_checked(1) {
            id += &format!(":{name}{sign}");
        }
    }
    Some(id)
}

/// The job's arguments, changed so that it writes no file, and does not load a plug-in of ours that the build has.
fn printing_assembly(job: &Job, plugin: &Path) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut words = job.words[1..].iter();
    while let Some(word) = words.next() {
        let is_ours = word
            .strip_prefix("-fpass-plugin=")
            .is_some_and(|path| path.contains("mirfold") || plugin == Path::new(path));
        if OUTPUT_FLAGS.contains(&word.as_str()) {
            words.next();
        } else if !is_ours
            && !clang::ACTIONS.contains(&word.as_str())
            && !UNWANTED.iter().any(|start| word.starts_with(start))
        {
            kept.push(word.into());
        }
    }
    kept.extend(["-S", "-o", "-"].map(OsString::from));
    kept
}
