//! `mirfold compare`: what the plug-in gains and loses in each function.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mirfold::internals::Program;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::args::{TargetOptions, parse_seconds};
use crate::clang::{self, Language, no_cpu};
use crate::compare::builds::{self, Build, DriverCommand};
use crate::compare::{self, Unit, page, table};
use crate::io::diagnostics::failure_at;
use crate::io::output::Output;
use crate::io::{Failure, Streams, files};
use crate::llc::{self, Llc, target_arguments};
use crate::{Status, plugin};

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold compare -p build --html report.html
  mirfold compare -mcpu=gfx90a,gfx1100 kernel.hip -- -Iinclude
  mirfold compare -mcpu=gfx942 --threshold 2 --losers losers.txt kernels.ll";

#[derive(Args, Debug)]
pub(super) struct Options {
    /// LLVM IR (.ll, .bc), OpenCL (.cl) or HIP (.hip, .cu, .cpp). With -p, only these files of the build
    #[arg(required_unless_present = "build")]
    files: Vec<PathBuf>,
    /// Compile what this compile_commands.json or its directory lists, for each CPU that it names
    #[arg(short = 'p', value_name = "BUILD", conflicts_with_all = ["mcpu", "mattr", "mtriple"])]
    build: Option<PathBuf>,
    /// The plug-in [default: MIRFOLD_PLUGIN, or the one that was built or installed with this program]
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
    /// Also write a page with a chart, a table and the assemblies
    #[arg(long, value_name = "PAGE")]
    html: Option<PathBuf>,
    /// Exit with 1 if a function takes more than this percentage more slots, more scratch memory, or loses occupancy
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    threshold: Option<f64>,
    /// List the functions that lose, for MIRFOLD_SKIP=@FILE
    #[arg(long, value_name = "FILE")]
    losers: Option<PathBuf>,
    /// The compiler for LLVM IR
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// The compiler for OpenCL and HIP
    #[arg(long, value_name = "PATH", default_value = "clang-22")]
    clang: PathBuf,
    /// How long one compilation may take
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "3600")]
    timeout: Duration,
    /// How many compilations run at once [default: one for each core]
    #[arg(short = 'j', long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// More arguments for the compiler
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<OsString>,
    #[command(flatten)]
    target: TargetOptions,
}

fn parse_percent(text: &str) -> Result<f64, String> {
    let number = text.trim_end_matches('%').parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| "expected a percentage of 0 or more".to_owned())
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let plugin = plugin::find(options.plugin.as_deref())?;
    options.check_outputs()?;
    let [html, losers] = [&options.html, &options.losers].map(|path| path.as_deref().map(Output::create).transpose());
    let (html, losers) = (html?, losers?);
    let threads = options.threads.map_or(0, NonZeroUsize::get);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(Failure::new)?;
    let units = pool.install(|| compile(&options.builds(&plugin)?, &options.target))?;
    for unit in &units {
        for warning in &unit.warnings {
            writeln!(streams.err, "{warning}")?;
        }
    }
    if compare::all_pairs(&units).next().is_none() {
        return Err(Failure::new("there is no function for an AMD GPU to compare"));
    }

    let percent = options.threshold.unwrap_or(0.0);
    if options.json {
        writeln!(streams.out, "{:#}", compare::as_json(&units, percent))?;
    } else {
        streams.out.write_all(table::of_units(&units, percent).as_bytes())?;
    }
    if let Some(mut output) = html {
        output.write(page::of_units(&units, percent).as_bytes())?;
        output.finish(streams)?;
    }
    let losing: BTreeMap<&str, &str> = compare::all_pairs(&units)
        .filter(|pair| pair.loses(percent))
        .map(|pair| (pair.symbol(), &*pair.name))
        .collect();
    if let Some(mut output) = losers {
        for (symbol, name) in &losing {
            output.write(format!("{}  # {name}\n", as_pattern(symbol)).as_bytes())?;
        }
        output.finish(streams)?;
    }
    Ok(if options.threshold.is_some() && !losing.is_empty() { Status::Finding } else { Status::Fine })
}

/// A pattern for `MIRFOLD_SKIP` that matches the symbol.
fn as_pattern(symbol: &str) -> String {
    symbol.replace(['\\', '*', '[', '#'], "?")
}

fn compile(builds: &[Build], tables: &TargetOptions) -> Result<Vec<Unit>, Failure> {
    let architecture = tables.architecture()?;
    let style =
        ProgressStyle::with_template("{elapsed} {wide_bar} {pos}/{len} compilations").expect("the template is valid");
    let progress = ProgressBar::new(builds.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(500));
    builds.par_iter().map(|build| Unit::compile(build, &architecture).inspect(|_| progress.inc(1))).collect()
}

impl Options {
    /// A function that is skipped no longer loses, so a new list would lack all that the old one has.
    fn check_outputs(&self) -> Result<(), Failure> {
        let inputs = [&self.files[..], self.build.as_slice(), &plugin::files_of_options()].concat();
        for output in self.html.iter().chain(&self.losers) {
            if inputs.iter().any(|input| files::is_same_file(input, output)) {
                return Err(Failure::new(format!("{} is an input too; name another file to write", output.display())));
            }
        }
        Ok(())
    }

    fn builds(&self, plugin: &Path) -> Result<Vec<Build>, Failure> {
        if let Some(database) = &self.build {
            let commands = self.chosen(builds::read_database(database)?)?;
            let builds: Result<Vec<_>, _> = commands.par_iter().map(|it| it.builds(plugin, self.timeout)).collect();
            return Ok(builds?.into_iter().flatten().collect());
        }
        let mut builds = Vec::new();
        for file in &self.files {
            File::open(file).map_err(failure_at(file))?;
            let cpus: Vec<Option<&str>> = match &self.target.mcpu {
                Some(list) => list.split(',').map(str::trim).filter(|cpu| !cpu.is_empty()).map(Some).collect(),
                None => vec![None],
            };
            for cpu in cpus {
                let target = TargetOptions { mcpu: cpu.map(str::to_owned), ..self.target.clone() };
                match Language::of(file) {
                    Some(language) => {
                        builds.extend(self.with_clang(file, language, &target)?.builds(plugin, self.timeout)?)
                    }
                    None if llc::is_ir(file) => {
                        builds.push(self.with_llc(file, &target, plugin)?);
                    }
                    None => return Err(Failure::new(format!("{}: expected LLVM IR, OpenCL or HIP", file.display()))),
                }
            }
        }
        Ok(builds)
    }

    /// The commands for the files that were named, or else all, with the user's arguments.
    fn chosen(&self, mut commands: Vec<DriverCommand>) -> Result<Vec<DriverCommand>, Failure> {
        let source = |command: &DriverCommand| command.directory.join(&command.file).canonicalize().ok();
        let mut wanted = Vec::new();
        for file in &self.files {
            wanted.push(Some(file.canonicalize().map_err(failure_at(file))?));
            if !commands.iter().any(|command| Some(&source(command)) == wanted.last()) {
                return Err(Failure::new(format!("{}: the build does not compile this file", file.display())));
            }
        }
        commands.retain(|command| wanted.is_empty() || wanted.contains(&source(command)));
        for command in &mut commands {
            command.words = clang::with_flags(&command.words, &self.arguments);
        }
        Ok(commands)
    }

    fn with_llc(&self, file: &Path, options: &TargetOptions, plugin: &Path) -> Result<Build, Failure> {
        let program = Program { path: self.llc.clone(), time_limit: self.timeout };
        let mut llc = Llc::find(program.clone())?;
        llc.arguments =
            target_arguments(options, &llc.target(options)?).chain(self.arguments.iter().cloned()).collect();
        if options.mtriple.is_none() {
            llc.default_to_amdhsa(file)?;
        }
        let cpu = match (llc.cpu_of(file)?, &options.mcpu) {
            (Some(own), Some(asked)) if asked.split(':').next() != Some(&own) => {
                return Err(Failure::new(format!("{}: its functions are for {own}, not {asked}", file.display())));
            }
            (_, Some(asked)) => asked.clone(),
            (Some(own), None) => {
                llc.arguments.push(format!("-mcpu={own}").into());
                own
            }
            (None, None) => return Err(no_cpu(file)),
        };
        let load_plugin = llc.plugin_argument(plugin)?;
        let mut arguments = llc.arguments;
        arguments.extend(["-o".into(), "-".into(), Path::new(".").join(file).into()]);
        let file = file.display().to_string();
        Ok(Build { file, cpu, program, arguments, load_plugin, directory: ".".into() })
    }

    fn with_clang(&self, file: &Path, language: Language, options: &TargetOptions) -> Result<DriverCommand, Failure> {
        let words = clang::command_for(&self.clang, file, language, options, &self.arguments)?;
        Ok(DriverCommand { file: file.display().to_string(), words, directory: ".".into() })
    }
}
