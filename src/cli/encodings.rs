//! `mirfold encodings`: tests that LLVM encodes all that the target tables allow.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use rayon::iter::{IntoParallelRefIterator, ParallelIterator};

use super::args::TargetOptions;
use super::{Failure, Status, Streams};
use crate::encodings::{self, Outcome, Tools};
use crate::{Architecture, Target};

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
    let outcomes = jobs.par_iter().map(|(target, seed)| sweep(options, &architecture, target, *seed));
    let outcomes: Vec<Outcome> = outcomes.collect::<Result<_, _>>()?;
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
    let (cpus, wrong) = (cpus.len(), findings.len());
    writeln!(streams.out, "{wrong} findings in {total} instructions on {cpus} CPUs: {}", counts.join(", "))?;
    Ok(if findings.is_empty() { Status::Fine } else { Status::Finding })
}

/// Tries the opcodes of one CPU, each in the mode that it is meant for.
fn sweep(options: &Options, architecture: &Architecture, target: &Target, seed: u64) -> Result<Outcome, Failure> {
    let is_wanted = |name: &str| options.opcodes.is_empty() || options.opcodes.iter().any(|it| name.starts_with(it));
    let mut opcodes: Vec<_> = target.opcodes().filter(|&opcode| is_wanted(target.opcode_name(opcode))).collect();
    if options.sample.is_some() {
        fastrand::Rng::with_seed(seed).shuffle(&mut opcodes);
    }
    let chosen = opcodes.into_iter().filter(|&opcode| encodings::is_probed(target, opcode));
    let mut by_mode: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for opcode in chosen.take(options.sample.map_or(usize::MAX, usize::from)) {
        by_mode.entry(encodings::mode_of(target.opcode_name(opcode))).or_default().push(opcode);
    }
    let tools = Tools { llc: options.llc.clone(), llvm_mc: options.llvm_mc.clone() };
    by_mode.into_iter().try_fold(Outcome::default(), |all, (mode, opcodes)| {
        let features: Vec<&str> = [target.attributes(), mode].into_iter().filter(|it| !it.is_empty()).collect();
        let target = architecture.target(target.cpu(), &features.join(",")).map_err(Failure::new)?;
        Ok(all.merged(encodings::sweep(&tools, &target, &opcodes).map_err(Failure::new)?))
    })
}
