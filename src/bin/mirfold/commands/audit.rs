//! `mirfold audit`: finds the machine pass of llc that changes what a function does.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use hashbrown::HashMap;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mirfold::Target;
use mirfold::internals::audit::{Compilation, Dumps, History, Step, compare_stages, read_stages, undecided};
use mirfold::internals::{CompareOptions, DEFAULT_FUEL, FileInternals, Finished, NewValues, Program, cleanup};
use rayon::prelude::*;

use super::args::{TargetOptions, parse_seconds};
use super::check::fuel_parser;
use crate::Status;
use crate::io::diagnostics::failure_at;
use crate::io::output::write_file;
use crate::io::{Failure, Streams, files};
use crate::llc::{Llc, last_lines, target_arguments};
use crate::reports::audit::{Audited, Report};

pub(super) const EXAMPLES: &str = "\
Examples:
  mirfold audit -mcpu=gfx90a kernel.ll
  mirfold audit -mcpu=gfx1030 --function blur --save-temps stages kernel.bc -- -O3 -global-isel
  mirfold audit -mcpu=gfx90a --plugin target/release/libmirfold_llvm.so --json kernel.ll";

/// How much of a function's name goes into that of a file.
const NAME_CHARACTERS: usize = 80;

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .ll or .bc file, or - for up to 1 GiB of standard input
    file: PathBuf,
    /// Audit only the function of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many inputs to try for each function, besides those that steering adds
    #[arg(long, value_name = "N", default_value_t = CompareOptions::THOROUGH.runs, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    runs: u32,
    /// How many steps one run may take
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FUEL, value_parser = fuel_parser())]
    fuel: u64,
    /// Write the report as JSON, with every stage
    #[arg(long)]
    json: bool,
    /// The llc to audit
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// Load this build of mirfold's LLVM plug-in into llc
    #[arg(long, value_name = "FILE")]
    plugin: Option<PathBuf>,
    /// How many seconds llc may take before it counts as hanging
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "3600")]
    timeout: Duration,
    /// Keep each stage in this directory, as the .mir file whose lines the report counts
    #[arg(long, value_name = "DIR")]
    save_temps: Option<PathBuf>,
    /// More arguments for llc
    #[arg(last = true, value_name = "LLC_ARGUMENTS")]
    llc_arguments: Vec<OsString>,
    #[command(flatten)]
    target: TargetOptions,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    if options.file.extension().is_some_and(|extension| extension == "mir") {
        let file = options.file.display();
        return Err(Failure::new(format!("{file}: this is machine IR, and audit takes LLVM IR; try `mirfold check`")));
    }
    if options.llc_arguments.iter().any(|flag| flag.to_string_lossy().ends_with("-enable-new-pm")) {
        return Err(Failure::new("audit cannot follow llc's new pass manager; leave out -enable-new-pm"));
    }
    let program = Program { path: options.llc.clone(), time_limit: options.timeout };
    let mut llc = Llc::find(program.clone())?;
    let target = llc.target(&options.target)?;
    let plugin = options.plugin.as_deref().map(|plugin| llc.plugin_argument(plugin)).transpose()?;
    llc.arguments =
        target_arguments(&options.target, &target).chain(plugin).chain(options.llc_arguments.iter().cloned()).collect();
    let scratch = cleanup::temporary(tempfile::tempdir).map_err(failure_at(&std::env::temp_dir()))?;
    if let Some(directory) = &options.save_temps {
        fs::create_dir_all(directory).map_err(failure_at(directory))?;
    }
    let source = llc.prepare_input(&options.file, &options.target, scratch.path(), streams)?;

    let progress = ProgressBar::new_spinner().with_style(style("{elapsed} {spinner} llc is compiling"));
    let progress = progress.with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(200));
    let mut command = llc.command();
    // The option takes a list, and saves llc the printing of the others.
    command.args(
        options.function.iter().filter(|name| !name.contains(',')).map(|name| format!("-filter-print-funcs={name}")),
    );
    let compilation = Compilation::run(&program, command, Dumps::Changed, &source, scratch.path());
    let compilation = compilation.map_err(failure_at(&options.llc))?;
    let report = match options.failure(&compilation)? {
        Some(failure) => Report { failure: Some(failure), ..Report::default() },
        None => {
            progress.suspend(|| streams.err.write_all(compilation.messages.as_bytes()))?;
            Report { functions: options.audit(&compilation, &target, &progress)?, failure: None }
        }
    };
    drop(progress);
    if options.json {
        writeln!(streams.out, "{:#}", report.as_json())?;
    } else {
        report.write_text(streams.out)?;
    }
    Ok(report.status())
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid")
}

impl Options {
    /// A crash or a hang of llc is a finding. Where it has only refused its input, that is the user's error.
    fn failure(&self, compilation: &Compilation) -> Result<Option<String>, Failure> {
        let llc = self.llc.display();
        let said = &compilation.messages;
        let place = said.rsplit_once("Running pass ").and_then(|(_, rest)| rest.lines().next());
        let place = place.map_or(String::new(), |place| format!(" in the pass {place}"));
        let place = place + &compilation.last_pass.as_ref().map_or(String::new(), |pass| format!(", after {pass}"));
        let status = match compilation.status {
            Some(status) if status.success() => return Ok(None),
            Some(status) => status,
            None => {
                return Ok(Some(format!(
                    "`{llc}` hangs{place}: it has not ended after {} seconds",
                    self.timeout.as_secs_f64()
                )));
            }
        };
        let cause: String = last_lines(said).into_iter().flat_map(|line| ["\n  ", line]).collect();
        if status.code() == Some(1) && !said.contains("LLVM ERROR") {
            return Err(Failure::new(format!("`{llc}` failed ({status}):{cause}")));
        }
        Ok(Some(format!("`{llc}` crashes ({status}){place}{cause}")))
    }

    fn audit(
        &self,
        compilation: &Compilation,
        target: &Target,
        progress: &ProgressBar,
    ) -> Result<Vec<Audited>, Failure> {
        let is_wanted = |history: &&History| {
            !history.dumps.is_empty() && self.function.as_ref().is_none_or(|name| *name == history.function)
        };
        let histories: Vec<&History> = compilation.histories.iter().filter(is_wanted).collect();
        if histories.is_empty() {
            let name = self.function.as_ref().map_or(String::new(), |name| format!(" `{name}`"));
            return Err(Failure::new(format!("{}: llc compiles no function{name}", self.file.display())));
        }
        let input = files::Input { name: "llc's output".to_owned(), ..files::read(&compilation.finished)? };
        let file = input.parse()?;
        let finished = (0..file.function_count()).map(|index| file.finished(index, target));
        let finished = finished.collect::<Result<Vec<_>, _>>().map_err(|error| Failure::at(&input, &error))?;
        let by_name: HashMap<&str, &Finished> =
            finished.iter().map(|finished| (finished.function.name(), finished)).collect();

        progress.set_length(histories.iter().map(|history| history.dumps.len() as u64 - 1).sum());
        progress.set_style(style("{elapsed} {wide_bar} {human_pos}/{human_len} stages"));
        let audit = |(number, history): (usize, &&History)| {
            let steps = match by_name.get(&*history.function) {
                Some(finished) => self.steps(number, history, finished, compilation, progress)?,
                None => vec![Step {
                    pass: "every pass".to_owned(),
                    comparison: undecided("llc's output lacks the function".to_owned()),
                }],
            };
            Ok(Audited { function: history.function.clone(), steps })
        };
        histories.par_iter().with_max_len(1).enumerate().map(audit).collect()
    }

    fn steps(
        &self,
        number: usize,
        history: &History,
        finished: &Finished,
        compilation: &Compilation,
        progress: &ProgressBar,
    ) -> Result<Vec<Step>, Failure> {
        let stages = read_stages(compilation, history, finished);
        let stages = stages.map_err(|error| Failure::new(format!("llc's messages: {error}")))?;
        for (index, (dump, stage)) in history.dumps.iter().zip(&stages).enumerate() {
            self.save(
                &format!("{number}-{}", history.function),
                &format!("{index:02}-{}", dump.pass),
                &stage.document,
            )?;
        }
        let Self { seed, runs, fuel, .. } = *self;
        let options =
            CompareOptions { seed, runs, fuel, new_values: NewValues::Ignore, ..CompareOptions::THOROUGH.clone() };
        Ok(compare_stages(history, stages, finished.function.target(), &options, || progress.inc(1)))
    }

    fn save(&self, function: &str, stage: &str, document: &str) -> Result<(), Failure> {
        let Some(directory) = &self.save_temps else { return Ok(()) };
        let plain = |text: &str| -> String {
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-,".contains(c);
            text.chars().take(NAME_CHARACTERS).map(|c| if is_plain(c) { c } else { '_' }).collect()
        };
        write_file(&directory.join(format!("{}.{}.mir", plain(function), plain(stage))), document)
    }
}
