//! The main command: runs passes over each function of a file, in parallel, and prints them in order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use clap::Args;
use mirfold::internals::{CompareOptions, FileInternals, FunctionInternals, Pipeline, compare};
use mirfold::{Error, MirFile, Pass, Target};
use rayon::iter::{ParallelBridge, ParallelIterator};
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::args::{TargetOptions, parse_pass};
use crate::Status;
use crate::io::files::{self, Input};
use crate::io::output::{Output, is_standard_output};
use crate::io::{Failure, Streams, diagnostics};
use crate::reports::fold::{Findings, ReportOptions};
use crate::reports::{self, verdicts};

/// How much text one task takes on: enough to be worth a write, and little enough to stay in the cache.
const BATCH_BYTES: usize = 256 << 10;
const SHOWN_WARNINGS: usize = 20;

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .mir file, or - for standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where the result goes; the input itself keeps its comments [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The passes to run, in order
    #[arg(long, value_name = "PASSES", value_delimiter = ',', value_parser = parse_pass, default_value = "si-fold-operands")]
    run_pass: Vec<Pass>,
    /// Verify each function before and after each pass
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    verify_machineinstrs: Option<bool>,
    /// Run each function before and after, as `check` does; a difference writes no result
    #[arg(long)]
    check: bool,
    /// Make no rewrite by these rules, which --stats and --trace name
    #[arg(long, value_name = "RULES", value_delimiter = ',')]
    disable_rule: Vec<String>,
    /// Stop after this many rewrites in the whole file, as --trace numbers them
    #[arg(long, value_name = "N")]
    max_rewrites: Option<usize>,
    /// How many threads to use [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The input's language, as llc asks for it
    #[arg(short = 'x', value_parser = ["mir"], hide = true)]
    language: Option<String>,
    #[command(flatten)]
    reports: ReportOptions,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(Clone)]
enum Task {
    /// A piece of the IR.
    Module(Range<usize>),
    Functions(Range<usize>),
}

struct Job<'a> {
    options: &'a Options,
    input: &'a Input,
    file: &'a MirFile<'a>,
    target: &'a Target,
    /// The output replaces the input.
    keeps_comments: bool,
    /// How many rewrites there have been. A limit on them makes one thread do all the work, in order.
    rewrites: AtomicUsize,
}

/// Takes the results of tasks as they come, and passes them on in order.
#[derive(Default)]
struct Collector {
    output: Option<Output>,
    findings: Findings,
    next: usize,
    waiting: BTreeMap<usize, (Vec<u8>, Result<Findings, Failure>)>,
    /// Buffers to use again, since fresh memory is slow.
    spare: Vec<Vec<u8>>,
    failure: Option<Failure>,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let target = options.target.target()?;
    let unknown_rule = |error: Error| Failure::new(format!("--disable-rule: {}", error.message()));
    options.for_passes(0).check(&target).map_err(unknown_rule)?;
    let input = files::read_input(&options.file, streams)?;
    let file = input.parse()?;
    let default_output = (!options.reports.any()).then_some(Path::new("-"));
    let path = options.output.as_deref().or(default_output);
    let mut output = path.map(Output::create).transpose()?;
    // Any other output has no comments, since FileCheck would find a test's CHECK lines in it.
    let keeps_comments = path.is_some_and(|path| files::is_same_file(&options.file, path));
    if keeps_comments && let Some(output) = &mut output {
        output.write(file.text_before_functions().as_bytes())?;
    }

    let job =
        Job { options, input: &input, file: &file, target: &target, keeps_comments, rewrites: AtomicUsize::new(0) };
    let collector = Collector { output, ..Collector::default() };
    let Collector { output, findings, failure, .. } = job.run_tasks(collector);
    if let Some(failure) = failure {
        return Err(failure);
    }

    if let Some(warning) = file.missing_functions() {
        writeln!(streams.err, "{}", diagnostics::warning(&input, &warning))?;
    }
    let warnings = findings.report.warnings();
    for warning in warnings.iter().take(SHOWN_WARNINGS) {
        writeln!(streams.err, "{}", diagnostics::warning(&input, warning))?;
    }
    if warnings.len() > SHOWN_WARNINGS {
        writeln!(streams.err, "and {} more warnings", warnings.len() - SHOWN_WARNINGS)?;
    }
    let status = if options.check { verdicts::print(&findings.comparisons, streams.err)? } else { Status::Fine };
    if let Some(output) = output
        && status != Status::Finding
    {
        output.finish(streams)?;
    }
    let stream = if path.is_some_and(is_standard_output) { &mut *streams.err } else { &mut *streams.out };
    reports::fold::print(&options.reports, &findings, &input, stream)?;
    Ok(status)
}

impl Options {
    /// `rewrites` have been made in earlier functions.
    fn for_passes(&self, rewrites: usize) -> mirfold::Options {
        let mut options = mirfold::Options::default();
        options.disabled_rules.clone_from(&self.disable_rule);
        options.max_rewrites = self.max_rewrites.map(|most| most.saturating_sub(rewrites));
        options.traces = self.reports.trace;
        options.explains = self.reports.explain;
        options
    }
}

impl Job<'_> {
    fn tasks(&self) -> Vec<Task> {
        let mut tasks = Vec::new();
        if !self.keeps_comments {
            tasks.extend(self.file.module_pieces(BATCH_BYTES).into_iter().map(Task::Module));
        }
        let mut start = 0;
        let mut bytes = 0;
        for index in 0..self.file.function_count() {
            bytes += self.file.function_size(index);
            if bytes >= BATCH_BYTES || index + 1 == self.file.function_count() {
                tasks.push(Task::Functions(start..index + 1));
                (start, bytes) = (index + 1, 0);
            }
        }
        tasks
    }

    fn run_tasks(&self, collector: Collector) -> Collector {
        let tasks = self.tasks();
        let collector = Mutex::new(collector);
        let work = |text: &mut Vec<u8>, (number, task): (usize, &Task)| {
            text.clear();
            let result = self.run_task(task, text);
            let mut collector = collector.lock().unwrap_or_else(PoisonError::into_inner);
            collector.accept(number, text, result);
            collector.failure.is_none()
        };
        let mut numbered = tasks.iter().enumerate();
        if let Some(pool) = self.thread_pool(&tasks) {
            // A bridge hands out the tasks in order, so that few results have to wait.
            pool.install(|| numbered.par_bridge().map_init(Vec::new, work).all(|goes_on| goes_on));
        } else {
            let mut text = Vec::new();
            numbered.all(|task| work(&mut text, task));
        }
        collector.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if one thread is to do the work, or no more can be started.
    fn thread_pool(&self, tasks: &[Task]) -> Option<ThreadPool> {
        let batches = tasks.iter().filter(|task| matches!(task, Task::Functions(_))).count();
        if batches <= 1 || self.options.max_rewrites.is_some() {
            return None;
        }
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        match self.options.threads.map_or_else(cores, usize::from).min(batches) {
            1 => None,
            threads => ThreadPoolBuilder::new().num_threads(threads).build().ok(),
        }
    }

    fn run_task(&self, task: &Task, text: &mut Vec<u8>) -> Result<Findings, Failure> {
        let mut findings = Findings::default();
        match task.clone() {
            Task::Module(piece) => {
                // The buffer is empty, and is lent for its room.
                let mut module = String::from_utf8(std::mem::take(text)).unwrap_or_default();
                self.file.write_module_piece(piece, &mut module);
                *text = module.into_bytes();
            }
            Task::Functions(indexes) => {
                text.reserve(indexes.clone().map(|index| self.file.function_size(index)).sum());
                for index in indexes {
                    self.run_function(index, text, &mut findings).map_err(|error| Failure::at(self.input, &error))?;
                }
            }
        }
        Ok(findings)
    }

    fn run_function(&self, index: usize, text: &mut Vec<u8>, findings: &mut Findings) -> Result<(), Error> {
        let reports = &self.options.reports;
        let verifies = self.options.verify_machineinstrs == Some(true);
        let options = self.options.for_passes(self.rewrites.load(Ordering::Relaxed));
        let pipeline = Pipeline::new(&self.options.run_pass, options);
        let mut function = self.file.function(index, self.target)?;
        if verifies {
            pipeline.verify_input(&function)?;
        }
        let count = reports.any().then(|| function.instruction_count());
        let original = (reports.diff || self.options.check).then(|| function.clone());
        let report = pipeline.run_by(&mut function, |pass, function, options| {
            let start = Instant::now();
            let report = pass.run_with(function, options)?;
            findings.pass_time += start.elapsed();
            if verifies {
                Pipeline::verify_output(pass, function)?;
            }
            Ok::<_, Error>(report)
        })?;
        self.rewrites.fetch_add(report.rewrites(), Ordering::Relaxed);
        findings.add_report(&function, report);
        if let Some(before) = count {
            findings.count(before, &function);
        }
        if let Some(original) = &original
            && reports.diff
        {
            findings.add_diff(original, &function);
        }
        if let Some(original) = &original
            && self.options.check
        {
            let comparison = compare(original, &function, CompareOptions::THOROUGH);
            findings.comparisons.push((original.name().to_owned(), comparison));
        }
        if reports.dot {
            findings.add_graph(&function);
        }
        if self.keeps_comments {
            text.extend(self.file.with_comments(index, &function.to_string()).as_bytes());
        } else {
            function.write_bytes(text);
        }
        Ok(())
    }
}

impl Collector {
    fn accept(&mut self, number: usize, text: &mut Vec<u8>, result: Result<Findings, Failure>) {
        if number != self.next {
            self.waiting.insert(number, (std::mem::replace(text, self.spare.pop().unwrap_or_default()), result));
            return;
        }
        self.pass_on(text, result);
        while let Some((text, result)) = self.waiting.remove(&self.next) {
            self.pass_on(&text, result);
            self.spare.push(text);
        }
    }

    fn pass_on(&mut self, text: &[u8], result: Result<Findings, Failure>) {
        self.next += 1;
        if self.failure.is_some() {
            return;
        }
        match result {
            Ok(findings) => {
                self.findings.merge(findings);
                if let Some(output) = &mut self.output {
                    self.failure = output.write(text).err();
                }
            }
            Err(failure) => self.failure = Some(failure),
        }
    }
}
