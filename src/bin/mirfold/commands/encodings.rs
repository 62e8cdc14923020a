//! `mirfold encodings`: tests that LLVM encodes all that the target tables allow.

use std::path::PathBuf;

use clap::Args;
use mirfold::Target;
use mirfold::internals::encodings::{self, Outcome, Selection, Tools};
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::args::TargetOptions;
use crate::Status;
use crate::io::{Failure, Streams};

const EXAMPLES: &str = "\
-mcpu takes a list here. The default is every CPU.

Examples:
  mirfold encodings
  mirfold encodings --sample 100 --seed 7
  mirfold encodings -mcpu=gfx90a,gfx1030 --opcodes V_FMAC,V_MUL";

#[derive(Args, Debug)]
#[command(after_help = EXAMPLES)]
pub(super) struct Options {
    /// Try only the opcodes whose names start with one of these
    #[arg(long, value_name = "PREFIXES", value_delimiter = ',')]
    opcodes: Vec<String>,
    /// Try only this many opcodes on each CPU, chosen at random
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    sample: Option<u16>,
    /// The same seed and CPUs give the same sample
    #[arg(long, value_name = "N", default_value_t = 0, requires = "sample")]
    seed: u64,
    /// LLVM 22's llc
    #[arg(long, value_name = "PATH", default_value = "llc-22")]
    llc: PathBuf,
    /// LLVM 22's llvm-mc
    #[arg(long, value_name = "PATH", default_value = "llvm-mc-22")]
    llvm_mc: PathBuf,
    #[command(flatten)]
    target: TargetOptions,
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    let architecture = options.target.architecture()?;
    let cpus: Vec<&str> = match &options.target.mcpu {
        Some(list) => list.split(',').collect(),
        None => architecture.cpus().collect(),
    };
    let mut rng = fastrand::Rng::with_seed(options.seed);
    let jobs = cpus.iter().map(|cpu| Ok((options.target.target_of(&architecture, cpu)?, rng.u64(..))));
    let jobs: Vec<(Target, u64)> = jobs.collect::<Result<_, Failure>>()?;
    let tools = Tools { llc: options.llc.clone(), llvm_mc: options.llvm_mc.clone() };
    let sweep = |(target, seed): &(Target, u64)| {
        let selection = Selection { prefixes: &options.opcodes, sample: options.sample.map(usize::from), seed: *seed };
        encodings::sweep(&tools, target, &selection).map_err(Failure::new)
    };
    let outcomes: Vec<Outcome> = jobs.par_iter().map(sweep).collect::<Result<_, _>>()?;
    for (cpu, outcome) in cpus.iter().zip(&outcomes) {
        for (instruction, cause) in &outcome.findings {
            writeln!(streams.out, "{cpu}: {instruction}: {cause}")?;
        }
    }
    let Outcome { counts, findings } = outcomes.into_iter().fold(Outcome::default(), Outcome::merged);
    let total: usize = counts.values().sum();
    if total == 0 && findings.is_empty() {
        return Err(Failure::new("no opcode of these CPUs is left to try"));
    }
    let counts: Vec<String> = counts.iter().map(|(kind, count)| format!("{count} {}", kind.label())).collect();
    let cpus = cpus.len();
    let wrong = findings.len();
    writeln!(streams.out, "{wrong} findings in {total} instructions on {cpus} CPUs: {}", counts.join(", "))?;
    Ok(if findings.is_empty() { Status::Fine } else { Status::Finding })
}
