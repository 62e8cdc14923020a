//! Fuzzing of the whole compilation: random LLVM IR, which llc compiles to the end with and without the plug-in.

mod configuration;
mod function;
mod generate;
mod judge;
mod messages;
mod print;
mod reduce;
mod shapes;
#[cfg(test)]
mod tests;
mod types;

use std::ffi::OsString;
use std::io;
use std::ops::Range;

use fastrand::Rng;

use super::{Kind, Reasons};
use crate::interp::hash::combine;
use crate::target::Target;
use crate::tools::program::Program;
use configuration::Configuration;
use function::Function;
use judge::{Compiler, Fault, Outcome};
use messages::RuleCounts;

pub use configuration::DEFAULT_CPUS;

/// How many functions one run of llc compiles. They share a configuration.
pub const BATCH: u64 = 50;

/// The compilers, and the endless series of functions that a seed stands for.
pub struct Fuzzer {
    targets: Vec<Target>,
    seed: u64,
    tested: Compiler,
    /// llc alone, if the tested compiler has the plug-in.
    stock: Option<Compiler>,
}

/// A function that shows a fault.
#[derive(Clone)]
pub struct Finding {
    pub configuration: Configuration,
    function: Function,
    pub fault: Fault,
    /// Those that fire in it, once it is reduced.
    pub rules: Vec<String>,
}

/// What became of a batch.
pub struct Tested {
    functions: u64,
    pub findings: Vec<Finding>,
    /// Each with the name of a function.
    undecided: Vec<(String, String)>,
    stock_faults: Vec<(String, String)>,
    rules: RuleCounts,
}

#[derive(Default)]
pub struct Tally {
    pub functions: u64,
    pub undecided: Reasons,
    /// The functions that llc fails on without the plug-in too.
    pub stock_faults: Reasons,
    pub failures: Reasons,
    pub rules: RuleCounts,
}

impl Fuzzer {
    /// There is at least one target. `plugin` is the argument of llc that loads it.
    pub fn new(targets: Vec<Target>, seed: u64, llc: Program, plugin: Option<OsString>) -> Self {
        let stock = plugin.is_some().then(|| Compiler { llc: llc.clone(), plugin: None });
        Self { targets, seed, tested: Compiler { llc, plugin }, stock }
    }

    /// The CPUs take turns.
    fn configuration(&self, batch: u64) -> Configuration {
        let target = &self.targets[(batch % self.targets.len() as u64) as usize];
        Configuration::random(target, &mut Rng::with_seed(combine(!self.seed, batch)))
    }

    fn generate(&self, configuration: &Configuration, number: u64) -> Function {
        generate::function(configuration, format!("fuzz_{}_{number}", self.seed), combine(self.seed, number))
    }

    /// Fails if llc cannot compile even an empty module, as when the plug-in is no plug-in.
    pub fn check_compiler(&self) -> io::Result<()> {
        self.tested.check(&self.configuration(0))
    }

    /// The numbers are those of one batch, or some of them.
    pub fn test(&self, numbers: Range<u64>) -> io::Result<Tested> {
        let configuration = self.configuration(numbers.start / BATCH);
        let functions: Vec<Function> = numbers.map(|number| self.generate(&configuration, number)).collect();
        let judgement = self.tested.judge(&configuration, &functions.iter().collect::<Vec<_>>())?;
        let mut tested = Tested {
            functions: functions.len() as u64,
            findings: Vec::new(),
            undecided: Vec::new(),
            stock_faults: Vec::new(),
            rules: judgement.rules,
        };
        let mut failed = Vec::new();
        for (function, outcome) in functions.into_iter().zip(judgement.outcomes) {
            match outcome {
                Outcome::Passed => {}
                Outcome::Undecided(reason) => tested.undecided.push((function.name, reason)),
                Outcome::Failed(fault) => failed.push((function, fault)),
            }
        }
        let stock_faults =
            self.stock_faults(&configuration, &failed.iter().map(|failure| &failure.0).collect::<Vec<_>>())?;
        for ((function, fault), stock_fault) in failed.into_iter().zip(stock_faults) {
            match stock_fault {
                Some(of_stock) if excuses(&of_stock, &fault) => {
                    tested.stock_faults.push((function.name, of_stock.headline()))
                }
                _ => {
                    let fault = self.blame(&configuration, &function, fault)?;
                    tested.findings.push(Finding {
                        configuration: configuration.clone(),
                        function,
                        fault,
                        rules: Vec::new(),
                    });
                }
            }
        }
        Ok(tested)
    }

    /// What goes wrong with each function without the plug-in, if that is not what is tested.
    fn stock_faults(&self, configuration: &Configuration, functions: &[&Function]) -> io::Result<Vec<Option<Fault>>> {
        let Some(stock) = &self.stock else { return Ok(vec![None; functions.len()]) };
        let outcomes = stock.judge(configuration, functions)?.outcomes;
        Ok(outcomes.iter().map(|outcome| outcome.fault().cloned()).collect())
    }

    /// Names the pass behind a wrong value, if the stages around that can be compared.
    fn blame(&self, configuration: &Configuration, function: &Function, fault: Fault) -> io::Result<Fault> {
        if fault.kind != Kind::WrongValue {
            return Ok(fault);
        }
        Ok(self.tested.audit(configuration, function)?.unwrap_or(fault))
    }

    /// Shrinks the function for as long as it fails in the same way, and only with the plug-in.
    pub fn reduce(&self, finding: Finding) -> io::Result<Finding> {
        let Finding { configuration, function, fault, .. } = &finding;
        // Each step would take the whole time limit.
        if fault.kind == Kind::Timeout {
            return Ok(finding);
        }
        let is_same =
            |other: &Fault| other.kind == fault.kind && (other.kind == Kind::WrongValue || other.cause == fault.cause);
        let function = reduce::reduce(function.clone(), |candidates| {
            let outcomes = self.tested.judge(configuration, candidates)?.outcomes;
            let mut fails: Vec<bool> = outcomes.iter().map(|outcome| outcome.fault().is_some_and(is_same)).collect();
            let positions: Vec<usize> = (0..candidates.len()).filter(|&position| fails[position]).collect();
            let failing: Vec<&Function> = positions.iter().map(|&position| candidates[position]).collect();
            for (position, stock_fault) in positions.into_iter().zip(self.stock_faults(configuration, &failing)?) {
                fails[position] = !stock_fault.is_some_and(|of_stock| excuses(&of_stock, fault));
            }
            Ok(fails)
        })?;
        let judgement = self.tested.judge(configuration, &[&function])?;
        let Some(fault) = judgement.outcomes[0].fault() else { return Ok(finding) };
        let fault = self.blame(configuration, &function, fault.clone())?;
        Ok(Finding { function, fault, rules: judgement.rules.into_keys().collect(), ..finding })
    }
}

/// Whether a fault of stock llc on a function clears the plug-in of its fault on the same function.
fn excuses(of_stock: &Fault, fault: &Fault) -> bool {
    match fault.kind {
        Kind::Fallback => false,
        // Where stock llc stops, nothing says whether it would have been right.
        Kind::WrongValue => of_stock.kind == Kind::WrongValue,
        _ => of_stock.kind != Kind::WrongValue,
    }
}

impl Tally {
    pub fn add(&mut self, tested: &Tested) {
        self.functions += tested.functions;
        for (function, reason) in &tested.undecided {
            self.undecided.add(function, reason);
        }
        for (function, fault) in &tested.stock_faults {
            self.stock_faults.add(function, fault);
        }
        for finding in &tested.findings {
            self.failures.add(&finding.function.name, &finding.fault.headline());
        }
        for (rule, count) in &tested.rules {
            *self.rules.entry(rule.clone()).or_default() += count;
        }
    }
}

impl Finding {
    pub fn function_name(&self) -> &str {
        &self.function.name
    }

    /// A test for lit, whose RUN line fails for as long as the fault is there.
    pub fn as_test(&self, llc: &Program, has_plugin: bool, table_flags: &[String]) -> String {
        let Self { configuration, function, fault, rules } = self;
        let llc = super::shell_words([llc.path.display().to_string()].iter());
        let target = super::shell_words(configuration.target_flags().iter());
        let pipeline = configuration.pipeline_flags().join(" ");
        let (load, plugin) = if has_plugin { (" -load=%plugin", " --plugin=%plugin") } else { ("", "") };
        let compile = format!("{llc}{load} {target} {pipeline} -verify-machineinstrs -filetype=obj -o /dev/null %s");
        let run = match fault.kind {
            Kind::WrongValue => {
                let flags = super::shell_words(configuration.target_flags().iter().chain(table_flags));
                format!("%mirfold audit --llc={llc}{plugin} {flags} %s -- {pipeline}")
            }
            Kind::Fallback => format!("{compile} 2>&1 | count 0"),
            _ => compile,
        };
        let mut comment = format!("`mirfold fuzz --ir` found this.\n{}\n{}\n", fault.headline(), fault.detail);
        if !rules.is_empty() {
            comment += &format!("The rules that fire: {}\n", rules.join(", "));
        }
        let comment: String =
            comment.lines().filter(|line| !line.is_empty()).flat_map(|line| ["; ", line, "\n"]).collect();
        format!("; RUN: {run}\n\n{comment}\n{}", print::module(configuration, &[function]))
    }
}
