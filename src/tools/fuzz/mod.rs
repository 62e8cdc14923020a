//! Fuzzing: random valid functions, the properties that a folder has to keep, and the reducer.

mod against;
mod failure;
mod feeders;
pub mod file;
mod finish;
mod generate;
pub mod ir;
mod liveness;
mod properties;
mod reasons;
mod reduce;
mod suspects;
#[cfg(test)]
mod tests;
mod watchdog;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::ops::Range;

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use crate::analysis::Cfg;
use crate::legality::check_ssa;
use crate::mir::check_shape;
use crate::mir::{Function, Inst, Operand, VReg};
use crate::passes::{Pass, Report};
use crate::target::{Banks, OpcodeFlags, Target};
pub use against::Peer;
use against::shell_words;
pub use failure::{Failure, Finding, Kind};
pub use finish::BackEnd;
use generate::{Extras, OpcodeSets};
use properties::{Outcome, Runner};
pub use reasons::Reasons;
pub use reduce::{Case, Extent, Module, Reducer, Screening};
pub use watchdog::Watchdog;

pub const DEFAULT_CPUS: &str = "gfx803,gfx900,gfx908,gfx90a,gfx942,gfx1030,gfx1100,gfx1200";
/// How many functions one task, and one run of another program, takes on.
const BATCH: u64 = 128;
/// How many failures with one message are reduced. They may still have different causes.
const REDUCTIONS_PER_CAUSE: usize = 2;

/// A folder, and the endless series of functions that a seed stands for.
pub struct Fuzzer {
    opcode_sets: Vec<OpcodeSets>,
    /// Empty if mirfold lacks one of the peer's.
    passes: Vec<Pass>,
    /// `None` for mirfold's own passes.
    pub peer: Option<Peer>,
    /// What finishes the outputs, if anything does.
    pub back_end: Option<BackEnd>,
    runner: Runner,
    seed: u64,
    extras: Extras,
    pub watchdog: Watchdog,
}

/// What has happened so far.
#[derive(Default)]
pub struct Tally {
    pub functions: u64,
    pub instructions: usize,
    pub report: Report,
    pub discarded: Reasons,
    pub undecided: Reasons,
    pub failures: BTreeMap<Kind, u64>,
    /// How many of those had each message that names a cause.
    pub causes: BTreeMap<(Kind, String), usize>,
    signatures: BTreeSet<(Kind, String)>,
}

impl Fuzzer {
    /// `None` without targets, or with one that is not AMDGPU.
    pub fn new(targets: &[Target], passes: &[Pass], peer: Option<Peer>, seed: u64) -> Option<Self> {
        let opcode_sets = targets
            .iter()
            .map(OpcodeSets::new)
            .collect::<Option<Vec<_>>>()
            .filter(|opcode_sets| !opcode_sets.is_empty())?;
        let legalizes = passes.first().is_some_and(|pass| pass.legalizes());
        let extras = Extras { illegal_operands: legalizes, tracked_registers: peer.is_none() };
        Some(Self {
            opcode_sets,
            passes: passes.to_vec(),
            peer,
            back_end: None,
            runner: Pass::run,
            seed,
            extras,
            watchdog: Watchdog::default(),
        })
    }

    /// How many functions make a full batch for each CPU.
    pub fn round(&self) -> u64 {
        BATCH * self.opcode_sets.len().max(4) as u64
    }

    /// The CPUs take turns.
    pub fn generate(&self, number: u64) -> Function {
        let sets = &self.opcode_sets[(number % self.opcode_sets.len() as u64) as usize];
        let seed = fastrand::Rng::with_seed(self.seed).u64(..) ^ fastrand::Rng::with_seed(!number).u64(..);
        let mut function = generate::function(sets, &format!("fuzz_{}_{number}", self.seed), seed, self.extras);
        if let Some(peer) = &self.peer
            && self.passes.is_empty()
            && !seed.is_multiple_of(4)
        {
            let mut fed = function.clone();
            feeders::add(&mut fed, seed, peer.starts_with("si-fix-sgpr-copies"));
            if self.validate(&fed).is_ok() {
                function = fed;
            }
        }
        reduce::renumber(&mut function);
        function
    }

    /// Tests the functions with these numbers in parallel, and returns the failures that are worth reducing.
    pub fn test(&self, numbers: Range<u64>, tally: &mut Tally) -> io::Result<Vec<Finding>> {
        let cpus = self.opcode_sets.len();
        let by_cpu = (0..cpus).map(|cpu| numbers.clone().skip(cpu).step_by(cpus).collect::<Vec<_>>());
        let batches: Vec<Vec<u64>> =
            by_cpu.flat_map(|all| all.chunks(BATCH as usize).map(Vec::from).collect::<Vec<_>>()).collect();
        let test = |batch: Vec<u64>| {
            let inputs: Vec<Function> = batch.iter().map(|&number| self.generate(number)).collect();
            let outcomes = self.judge(&inputs, self.back_end.as_ref())?;
            Ok(batch.into_iter().zip(inputs.into_iter().zip(outcomes)).collect())
        };
        let results: Vec<Vec<_>> = batches.into_par_iter().map(test).collect::<io::Result<_>>()?;
        let in_order: BTreeMap<u64, _> = results.into_iter().flatten().collect();
        Ok(in_order.into_values().filter_map(|(input, outcome)| tally.add(input, outcome)).collect())
    }

    /// Shrinks the input for as long as it fails in the same way.
    pub fn reduce(&self, finding: Finding) -> io::Result<Finding> {
        // Each step would take the whole time limit.
        if finding.failure.kind == Kind::Timeout {
            return Ok(finding);
        }
        let needs_back_end = finding.failure.kind == Kind::Unfinished;
        let back_end = if needs_back_end { self.back_end.as_ref() } else { None };
        let batch = if self.peer.is_some() || needs_back_end { 24 } else { 1 };
        reduce::reduce(finding, |candidates| self.judge(candidates, back_end), batch)
    }

    fn judge(&self, inputs: &[Function], back_end: Option<&BackEnd>) -> io::Result<Vec<Outcome>> {
        let faults: Vec<Option<String>> = inputs.iter().map(|input| self.validate(input).err()).collect();
        let valid: Vec<&Function> =
            inputs.iter().zip(&faults).filter(|pair| pair.1.is_none()).map(|pair| pair.0).collect();
        let mut outcomes: Vec<Outcome> = match &self.peer {
            Some(peer) => peer.judge(&valid)?,
            None => valid
                .iter()
                .map(|input| self.watchdog.watch(input, || properties::judge(input, &self.passes, self.runner)))
                .collect(),
        };
        if let Some(back_end) = back_end {
            back_end.judge(&valid, &mut outcomes)?;
        }
        let mut outcomes = outcomes.into_iter();
        Ok(faults.into_iter().filter_map(|fault| fault.map(Outcome::Discarded).or_else(|| outcomes.next())).collect())
    }

    fn validate(&self, input: &Function) -> Result<(), String> {
        if !self.extras.illegal_operands {
            return properties::verify(input).map_err(|error| error.to_string());
        }
        for inst in input.all_insts() {
            check_shape(input.target(), input.opcode(inst), input.operands(inst))?;
        }
        if input.all_insts().any(|inst| has_lanes_in_scalar_operand(input, inst)) {
            return Err("a scalar operand has a value per lane".to_owned());
        }
        check_ssa(input, &Cfg::new(input)).map(drop).map_err(|error| error.to_string())
    }
}

fn tracked(function: &Function) -> Vec<VReg> {
    function.regs.ids().filter(|&vreg| function.regs[vreg].tracked).collect()
}

/// No legalizer can repair this.
fn has_lanes_in_scalar_operand(function: &Function, inst: Inst) -> bool {
    let desc = function.desc(inst);
    let operands = function.operands(inst);
    let banks = |operand: &Operand| operand.as_reg().map(|reg| function.banks(reg.reg));
    let is_generic = !desc.is(OpcodeFlags::SCALAR | OpcodeFlags::VECTOR);
    operands.iter().enumerate().any(|(position, operand)| {
        let of_class = desc.class(position).map(|class| function.target().class(class).banks);
        let wanted = of_class.or_else(|| banks(&operands[0]).filter(|_| is_generic && desc.def_count() > 0));
        wanted == Some(Banks::SCALAR) && banks(operand).is_some_and(|banks| banks != Banks::SCALAR)
    })
}

impl Tally {
    fn add(&mut self, input: Function, outcome: Outcome) -> Option<Finding> {
        self.functions += 1;
        self.instructions += input.instruction_count();
        match outcome {
            Outcome::Passed { report, undecided, .. } => {
                self.report.merge(*report);
                if let Some(reason) = undecided {
                    self.undecided.add(input.name(), &reason);
                }
            }
            Outcome::Discarded(reason) => self.discarded.add(input.name(), &reason),
            Outcome::Failed(failure) => {
                *self.failures.entry(failure.kind).or_default() += 1;
                if let Some(cause) = failure.cause() {
                    let count = self.causes.entry((failure.kind, cause)).or_default();
                    *count += 1;
                    if *count > REDUCTIONS_PER_CAUSE {
                        return None;
                    }
                }
                return Some(Finding { input, failure });
            }
        }
        None
    }

    pub fn times_fired(&self, rule: &str) -> usize {
        self.report.count(rule)
    }

    /// Whether a reduced finding is the first of its sort.
    pub fn is_new(&mut self, finding: &Finding) -> bool {
        self.signatures.insert(finding.signature())
    }
}
