//! `mirfold fuzz --ir`: tests llc's whole pipeline, with the plug-in or without, on random LLVM IR.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::time::Instant;

use indicatif::ProgressBar;
use mirfold::Target;
use mirfold::internals::fuzz::ir::{BATCH, DEFAULT_CPUS, Finding, Fuzzer, Tally};
use rayon::prelude::*;

use super::fuzz::{Options, progress_bar, write_reasons, write_rules};
use crate::Status;
use crate::io::{Failure, Streams};
use crate::llc::Llc;

/// How many batches are tested before their findings are looked at. It doesn't depend on the threads, so neither does
/// the output.
const BATCHES_PER_ROUND: u64 = 16;
/// How many failures with one message are reduced. They may still have different causes.
const REDUCTIONS_PER_CAUSE: u32 = 3;

struct Campaign<'a> {
    options: &'a Options,
    fuzzer: Fuzzer,
    pool: rayon::ThreadPool,
    progress: ProgressBar,
    start: Instant,
    tally: Tally,
    /// By the message, how many failures have been chosen for reducing.
    reductions: BTreeMap<String, u32>,
    /// The message and the rules of each test that was written.
    written: BTreeSet<(String, Vec<String>)>,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let llc = options.program(&options.llc);
    let mut options = options.clone();
    let found = Llc::find(llc.clone())?;
    options.target = found.tables(&options.target)?;
    let mut targets = options.targets(DEFAULT_CPUS)?;
    if options.target.llvm_version == Some(21) && options.target.mcpu.is_none() {
        // The plug-in leaves that CPU to LLVM 21, which does not finish it.
        targets.retain(|target| target.cpu() != "gfx1250");
    }
    let plugin = options.plugin.as_deref().map(|plugin| found.plugin_argument(plugin)).transpose()?;
    let fuzzer = Fuzzer::new(targets.clone(), options.seed, llc, plugin);
    fuzzer.check_compiler().map_err(Failure::new)?;
    let mut campaign = Campaign {
        options: &options,
        fuzzer,
        pool: options.thread_pool()?,
        progress: progress_bar(options.count()),
        start: Instant::now(),
        tally: Tally::default(),
        reductions: BTreeMap::new(),
        written: BTreeSet::new(),
    };
    let result = campaign.run(streams);
    campaign.progress.finish_and_clear();
    result?;
    campaign.summarize(&targets[0], streams.out)?;
    let Tally { functions, undecided, stock_faults, failures, .. } = &campaign.tally;
    if failures.total() > 0 {
        Ok(Status::Finding)
    } else if undecided.total() + stock_faults.total() == *functions {
        Ok(Status::Undecided)
    } else {
        Ok(Status::Fine)
    }
}

impl Campaign<'_> {
    fn is_over(&self) -> bool {
        self.options.is_over(self.written.len() as u32, self.start)
    }

    fn run(&mut self, streams: &mut Streams) -> Result<(), Failure> {
        loop {
            let failures = self.test_round()?;
            for some in failures.chunks(self.pool.current_num_threads()) {
                // The first failure is reduced however late it is, so that there is always a test to look at.
                if self.is_over() && !self.written.is_empty() {
                    break;
                }
                let reduce = || {
                    some.par_iter().map(|finding| self.fuzzer.reduce(finding.clone())).collect::<io::Result<Vec<_>>>()
                };
                for finding in self.pool.install(reduce).map_err(Failure::new)? {
                    self.record(&finding, streams)?;
                }
            }
            if self.tally.functions == self.options.count() || self.is_over() {
                return Ok(());
            }
        }
    }

    /// Returns the failures that are worth reducing.
    fn test_round(&mut self) -> Result<Vec<Finding>, Failure> {
        let first = u64::from(self.options.first) + self.tally.functions;
        let end = first + (self.options.count() - self.tally.functions).min(BATCHES_PER_ROUND * BATCH);
        let batches: Vec<u64> = (first / BATCH..end.div_ceil(BATCH)).collect();
        let test = |&batch: &u64| {
            let numbers = first.max(batch * BATCH)..end.min((batch + 1) * BATCH);
            let tested = self.fuzzer.test(numbers.clone());
            self.progress.inc(numbers.end - numbers.start);
            tested
        };
        let batches =
            self.pool.install(|| batches.par_iter().with_max_len(1).map(test).collect::<io::Result<Vec<_>>>());
        let mut failures = Vec::new();
        for tested in batches.map_err(Failure::new)? {
            self.tally.add(&tested);
            for finding in tested.findings {
                let reductions = self.reductions.entry(finding.fault.headline()).or_default();
                if *reductions < REDUCTIONS_PER_CAUSE {
                    *reductions += 1;
                    failures.push(finding);
                }
            }
        }
        Ok(failures)
    }

    fn record(&mut self, finding: &Finding, streams: &mut Streams) -> Result<(), Failure> {
        let options = self.options;
        let headline = finding.fault.headline();
        let has_room = (self.written.len() as u32) < options.max_findings;
        if !has_room || !self.written.insert((headline.clone(), finding.rules.clone())) {
            return Ok(());
        }
        let cpu = finding.configuration.target.cpu();
        let name = format!("{}-{cpu}-{}.ll", finding.fault.kind.name(), finding.function_name());
        let test =
            finding.as_test(&options.program(&options.llc), options.plugin.is_some(), &options.target.table_flags());
        let path = options.write_test(&name, &test)?;
        self.progress.set_message(format!("{} found", self.written.len()));
        self.progress.suspend(|| writeln!(streams.out, "{}: {headline}", path.display()))?;
        Ok(())
    }

    fn summarize(&self, target: &Target, out: &mut dyn Write) -> io::Result<()> {
        let tally = &self.tally;
        let seconds = self.start.elapsed().as_secs_f64();
        let rate = tally.functions as f64 / seconds;
        writeln!(out, "{:9}  functions in {seconds:.1} s, {rate:.0} a second", tally.functions)?;
        write_reasons(out, "undecided", &tally.undecided)?;
        if self.options.plugin.is_none() {
            return write_reasons(out, "failed", &tally.failures);
        }
        write_reasons(out, "failed without the plug-in too", &tally.stock_faults)?;
        write_reasons(out, "failed", &tally.failures)?;
        write_rules(out, target, |rule| tally.rules.get(rule).copied().unwrap_or(0))
    }
}
