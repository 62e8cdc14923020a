//! `mirfold fuzz`: tests the passes, or another folder, on random functions.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use mirfold::internals::fuzz::{self, BackEnd, Finding, Fuzzer, Kind, Reasons, Tally};
use mirfold::internals::{Program, TargetInternals, cleanup, cpu_of_triple};
use mirfold::{Architecture, Target};
use rayon::iter::{IntoParallelIterator, ParallelIterator};

use super::args::{TargetOptions, parse_seconds};
use super::pass_args::PipelineOptions;
use crate::Status;
use crate::io::output::{Output, write_file};
use crate::io::{Failure, Streams};

const DEFAULT_COUNT: u64 = 10_000;
/// So that the file stays below the size that mirfold reads.
const MAX_WRITTEN_INPUTS: u64 = 100_000;
const SHOWN_REASONS: usize = 8;

const EXAMPLES: &str = "\
-mcpu takes a list here. The default is gfx803,gfx900,gfx908,gfx90a,gfx942,gfx1030,gfx1100,gfx1200,
and with --ir a CPU of each family from gfx600 to gfx1250.

Examples:
  mirfold fuzz --count 100000
  mirfold fuzz -mcpu=gfx1100,gfx1250 -run-pass=regalloc-prepass --seed 7 --time 60
  mirfold fuzz --against llc-22 --time 600
  mirfold fuzz --against llc-19 -run-pass=si-peephole-sdwa,si-shrink-instructions
  mirfold fuzz --finish --count 100000
  mirfold fuzz --ir --plugin target/release/libmirfold_llvm.so --count 5000";

#[derive(Args, Clone, Debug)]
#[command(after_help = EXAMPLES)]
pub(super) struct Options {
    #[command(flatten)]
    pipeline: PipelineOptions,
    /// Test the passes of this program, which takes llc's flags, in place of mirfold's
    #[arg(long, value_name = "PROGRAM")]
    against: Option<PathBuf>,
    /// Also have llc finish each output, with its verifier on, and assemble the result
    #[arg(long, group = "runs_llc")]
    finish: bool,
    /// Generate LLVM IR, and have llc compile it to the end
    #[arg(long, group = "runs_llc", conflicts_with_all = ["against", "run_pass", "mtriple", "write_inputs"])]
    pub ir: bool,
    /// With --ir, report what goes wrong only with this build of mirfold's LLVM plug-in
    #[arg(long, value_name = "FILE", requires = "ir")]
    pub plugin: Option<PathBuf>,
    /// The llc for --ir and --finish; for the latter, the llvm-mc beside it assembles
    #[arg(long, value_name = "PROGRAM", default_value = "llc-22", requires = "runs_llc")]
    pub llc: PathBuf,
    /// The same seed, CPUs and passes give the same functions
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// How many functions to test [default: 10000, or no limit with --time]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// With --ir, the number of the first function, to go on with a run or to repeat a part of it
    #[arg(long, value_name = "N", default_value_t = 0, requires = "ir")]
    pub first: u32,
    /// Stop after this long
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// Stop after this many distinct findings
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_findings: u32,
    /// How long the passes may take for a function, or another program for a batch
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds, default_value = "20")]
    timeout: Duration,
    /// Where the reduced tests go
    #[arg(long, value_name = "DIR", default_value = "fuzz-findings")]
    out: PathBuf,
    /// Write the functions to a file, or - for standard output, and test nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = ["against", "finish", "time"])]
    write_inputs: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(short = 'j', long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    pub target: TargetOptions,
}

struct Campaign<'a> {
    options: &'a Options,
    fuzzer: &'a Fuzzer,
    pool: rayon::ThreadPool,
    progress: ProgressBar,
    start: Instant,
    tally: Tally,
    findings: u32,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let mut options = options.clone();
    if let Some(path) = options.against.as_ref().or(options.finish.then_some(&options.llc)) {
        options.target = options.target.for_program(&options.program(path))?;
    }
    let options = &options;
    let fuzzer = options.fuzzer()?;
    let count = options.count();
    if let Some(path) = &options.write_inputs {
        return write_inputs(&fuzzer, count, path, streams);
    }
    let mut campaign = Campaign {
        options,
        fuzzer: &fuzzer,
        pool: options.thread_pool()?,
        progress: progress_bar(count),
        start: Instant::now(),
        tally: Tally::default(),
        findings: 0,
    };
    let (running, finished) = mpsc::channel::<()>();
    let result = std::thread::scope(|scope| {
        scope.spawn(|| watch(options, &fuzzer, finished));
        let _running = running;
        campaign.run(count, streams)
    });
    campaign.progress.finish_and_clear();
    result?;
    campaign.summarize(streams.out)?;
    let Tally { functions, discarded, undecided, failures, .. } = &campaign.tally;
    if !failures.is_empty() {
        Ok(Status::Finding)
    } else if discarded.total() == *functions {
        Err(Failure::new("every function was discarded, so nothing was tested"))
    } else if discarded.total() + undecided.total() == *functions {
        Ok(Status::Undecided)
    } else {
        Ok(Status::Fine)
    }
}

impl Options {
    pub fn program(&self, path: &Path) -> Program {
        Program { path: path.to_owned(), time_limit: self.timeout }
    }

    pub fn count(&self) -> u64 {
        self.count.unwrap_or(if self.time.is_some() { u64::MAX } else { DEFAULT_COUNT })
    }

    pub fn thread_pool(&self) -> Result<rayon::ThreadPool, Failure> {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.unwrap_or(0).into()).build().map_err(Failure::new)
    }

    pub fn is_over(&self, findings: u32, start: Instant) -> bool {
        findings >= self.max_findings || self.time.is_some_and(|time| start.elapsed() >= time)
    }

    /// One for each CPU of the list.
    pub fn targets(&self, default_cpus: &str) -> Result<Vec<Target>, Failure> {
        if !self.target.target_file.is_empty() {
            return Err(unsupported());
        }
        let architecture = self.target.architecture()?;
        let cpus = self.target.mcpu.clone().or_else(|| cpu_of_triple(self.target.mtriple.as_ref()?));
        let cpus = cpus.as_deref().unwrap_or(default_cpus).split(',');
        cpus.map(|cpu| self.target.target_of(&architecture, cpu.trim())).collect()
    }

    fn fuzzer(&self) -> Result<Fuzzer, Failure> {
        let targets = self.targets(fuzz::DEFAULT_CPUS)?;
        let peer = self.against.as_ref().map(|path| self.pipeline.peer(self.program(path), &targets[0])).transpose()?;
        let passes = self.pipeline.own_passes().or_else(|foreign| peer.as_ref().map(|_| Vec::new()).ok_or(foreign))?;
        let mut fuzzer = Fuzzer::new(&targets, &passes, peer, self.seed).ok_or_else(unsupported)?;
        if self.finish {
            let back_end = BackEnd::new(self.program(&self.llc));
            let unnamed =
                || Failure::new("--llc: the name has to hold `llc`, so that `llvm-mc` can be found beside it");
            fuzzer.back_end = Some(back_end.ok_or_else(unnamed)?);
        }
        Ok(fuzzer)
    }

    /// Writes a finding as a test, and returns the line that announces it.
    fn save(&self, fuzzer: &Fuzzer, finding: &Finding) -> Result<String, Failure> {
        let kind = finding.failure.kind.name();
        let name = finding.input.name();
        let folder = self.against.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy());
        let first_pass = self.pipeline.first_pass();
        let cpu = finding.input.target().cpu();
        let stem = format!("{}-{kind}-{cpu}-{name}.mir", folder.as_deref().unwrap_or(first_pass));
        let provenance = format!("`mirfold fuzz` found this in {}.", folder.as_deref().unwrap_or("mirfold"));
        let Finding { input, failure } = finding;
        let tables = self.target.table_flags();
        let test = match (self.pipeline.own_passes(), &fuzzer.peer) {
            (Err(_), Some(peer)) => {
                let run_line = peer.run_line(input.target(), failure.kind, &tables);
                [run_line, failure.as_comment(&provenance), fuzz::file::write(&[input])].join("\n")
            }
            (passes, _) => finding.as_test(&passes?, &tables, &provenance),
        };
        let path = self.write_test(&stem, &test)?;
        Ok(format!("{}: {}", path.display(), finding.headline()))
    }

    /// Returns the path that the test has got.
    pub fn write_test(&self, name: &str, test: &str) -> Result<PathBuf, Failure> {
        let path = self.out.join(name.replace('_', "-"));
        let unwritable = |error| Failure::new(format!("cannot write {}: {error}", self.out.display()));
        std::fs::create_dir_all(&self.out).map_err(unwritable)?;
        write_file(&path, test)?;
        Ok(path)
    }
}

fn unsupported() -> Failure {
    Failure::new("the fuzzer generates AMDGPU code only, so it takes no --target-file")
}

fn write_inputs(fuzzer: &Fuzzer, count: u64, path: &Path, streams: &mut Streams) -> Result<Status, Failure> {
    if count > MAX_WRITTEN_INPUTS {
        return Err(Failure::new(format!("--write-inputs takes a --count of {MAX_WRITTEN_INPUTS} at most")));
    }
    let mut output = Output::create(path)?;
    let functions: Vec<_> = (0..count).map(|number| fuzzer.generate(number)).collect();
    output.write(fuzz::file::write(&functions.iter().collect::<Vec<_>>()).as_bytes())?;
    output.finish(streams).map(|()| Status::Fine)
}

pub(super) fn progress_bar(count: u64) -> ProgressBar {
    let (bar, template) = match count {
        u64::MAX => (ProgressBar::no_length(), "{elapsed} {human_pos} functions {msg}"),
        _ => (ProgressBar::new(count), "{elapsed} {wide_bar} {human_pos}/{human_len} functions {msg}"),
    };
    bar.with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

/// Ends the process if a pass hangs, since nothing else can stop its thread.
fn watch(options: &Options, fuzzer: &Fuzzer, finished: mpsc::Receiver<()>) {
    while finished.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
        if let Some(input) = fuzzer.watchdog.overdue(options.timeout) {
            let failure = fuzz::Failure::new(Kind::Timeout, format!("no result after {:?}", options.timeout));
            let (Ok(line) | Err(Failure(line))) = options.save(fuzzer, &Finding { input, failure });
            _ = writeln!(anstream::stderr(), "{line}");
            cleanup::exit(1);
        }
    }
}

impl Campaign<'_> {
    fn is_over(&self) -> bool {
        self.options.is_over(self.findings, self.start)
    }

    fn run(&mut self, count: u64, streams: &mut Streams) -> Result<(), Failure> {
        let fuzzer = self.fuzzer;
        let threads = self.pool.current_num_threads();
        let round = fuzzer.round() * threads.div_ceil(2) as u64;
        loop {
            let numbers = self.tally.functions..count.min(self.tally.functions + round);
            let failures = self.pool.install(|| fuzzer.test(numbers, &mut self.tally));
            let mut failures = failures.map_err(Failure::new)?.into_iter();
            self.progress.set_position(self.tally.functions);
            // The first failure is reduced however late it is, so that there is always a test to look at.
            while failures.len() > 0 && (self.findings == 0 || !self.is_over()) {
                let some: Vec<Finding> = failures.by_ref().take(threads).collect();
                let reduced = self
                    .pool
                    .install(|| some.into_par_iter().map(|finding| fuzzer.reduce(finding)).collect::<Vec<_>>());
                for finding in reduced {
                    self.record(&finding.map_err(Failure::new)?, streams)?;
                }
            }
            if self.tally.functions == count || self.is_over() {
                return Ok(());
            }
        }
    }

    fn record(&mut self, finding: &Finding, streams: &mut Streams) -> Result<(), Failure> {
        if self.findings < self.options.max_findings && self.tally.is_new(finding) {
            self.findings += 1;
            let line = self.options.save(self.fuzzer, finding)?;
            self.progress.set_message(format!("{} found", self.findings));
            self.progress.suspend(|| writeln!(streams.out, "{line}"))?;
        }
        Ok(())
    }

    fn summarize(&self, out: &mut dyn Write) -> io::Result<()> {
        let tally = &self.tally;
        let seconds = self.start.elapsed().as_secs_f64();
        let rate = tally.functions as f64 / seconds;
        writeln!(out, "{:9}  functions in {seconds:.1} s, {rate:.0} a second", tally.functions)?;
        writeln!(out, "{:9}  instructions", tally.instructions)?;
        write_reasons(out, "discarded", &tally.discarded)?;
        write_reasons(out, "undecided", &tally.undecided)?;
        writeln!(out, "{:9}  failed", tally.failures.values().sum::<u64>())?;
        for (kind, count) in &tally.failures {
            writeln!(out, "{count:13}  {}", kind.name())?;
            let causes = tally.causes.iter().filter(|((of, _), _)| of == kind);
            for ((_, cause), count) in causes {
                writeln!(out, "{count:17}  {cause}")?;
            }
        }
        if self.options.against.is_none() {
            let target = Architecture::amdgpu().target("", "").map_err(io::Error::other)?;
            write_rules(out, &target, |name| tally.times_fired(name))?;
        }
        Ok(())
    }
}

pub(super) fn write_reasons(out: &mut dyn Write, title: &str, reasons: &Reasons) -> io::Result<()> {
    writeln!(out, "{:9}  {title}", reasons.total())?;
    for reason in reasons.commonest_first().iter().take(SHOWN_REASONS) {
        writeln!(out, "{:13}  as {}", reason.count, reason.example)?;
    }
    Ok(())
}

pub(super) fn write_rules(out: &mut dyn Write, target: &Target, count: impl Fn(&str) -> usize) -> io::Result<()> {
    writeln!(out, "Rules fired:")?;
    for name in target.rule_names() {
        writeln!(out, "{:9}  {name}", count(&name))?;
    }
    Ok(())
}
