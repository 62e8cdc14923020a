//! Holds the legality of instructions to LLVM's encoder, disassembler and assembler, which don't read our tables.

mod llvm;
mod probe;
mod verdict;

use std::collections::BTreeMap;

use rayon::iter::ParallelIterator;
use rayon::slice::ParallelSlice;

pub use llvm::Tools;
pub use probe::Kind;

use crate::legality::{check, check_as_it_is};
use crate::target::Opcode;
use crate::{MirFile, Target};
use probe::Probe;

/// Enough to make up for starting three programs.
const OPCODES_IN_A_BATCH: usize = 1000;

#[derive(Default)]
pub struct Outcome {
    /// How many legal instructions were judged.
    pub counts: BTreeMap<Kind, usize>,
    /// An instruction as MIR spells it, and what is wrong with it. One for each opcode at most.
    pub findings: Vec<(String, String)>,
}

impl Outcome {
    pub fn merged(mut self, other: Self) -> Self {
        for (kind, count) in other.counts {
            *self.counts.entry(kind).or_default() += count;
        }
        self.findings.extend(other.findings);
        self
    }
}

/// Which opcodes to try.
pub struct Selection<'a> {
    /// How their names start. With none, any name will do.
    pub prefixes: &'a [String],
    /// How many to choose at random, if not all.
    pub sample: Option<usize>,
    pub seed: u64,
}

/// Tries the opcodes of one CPU, each in the mode that it is meant for. An error means that nothing could be judged.
pub fn sweep(tools: &Tools, target: &Target, selection: &Selection) -> Result<Outcome, String> {
    let Selection { prefixes, sample, seed } = *selection;
    let is_wanted = |name: &str| prefixes.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix));
    let mut opcodes: Vec<_> = target.opcodes().filter(|&opcode| is_wanted(target.opcode_name(opcode))).collect();
    if sample.is_some() {
        fastrand::Rng::with_seed(seed).shuffle(&mut opcodes);
    }
    let chosen = opcodes.into_iter().filter(|&opcode| probe::is_probed(target, opcode));
    let mut by_mode: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for opcode in chosen.take(sample.unwrap_or(usize::MAX)) {
        by_mode.entry(probe::mode_of(target.opcode_name(opcode))).or_default().push(opcode);
    }
    let mut outcome = Outcome::default();
    for (mode, opcodes) in by_mode {
        let features: Vec<&str> = [target.attributes(), mode].into_iter().filter(|list| !list.is_empty()).collect();
        let target = target.architecture().target(target.cpu(), &features.join(","));
        outcome = outcome.merged(try_opcodes(tools, &target.map_err(|error| error.to_string())?, &opcodes)?);
    }
    Ok(outcome)
}

/// Tries each opcode with every change that legality allows in it.
fn try_opcodes(tools: &Tools, target: &Target, opcodes: &[Opcode]) -> Result<Outcome, String> {
    let batches = opcodes.par_chunks(OPCODES_IN_A_BATCH).map(|opcodes| {
        let probes = opcodes.iter().flat_map(|&opcode| probe::probes(target, opcode)).collect();
        let legal = only_legal(target, probes)?;
        let mut outcome = Outcome::default();
        for probe in &legal {
            *outcome.counts.entry(probe.kind).or_default() += 1;
        }
        let groups: Vec<&[Probe]> = legal.chunk_by(|left, right| left.opcode == right.opcode).collect();
        let lacks_plain =
            |opcode: &&Opcode| !groups.iter().any(|group| (group[0].opcode, group[0].kind) == (**opcode, Kind::Plain));
        let unjudged = opcodes.iter().filter(lacks_plain).map(|&opcode| target.opcode_name(opcode).to_owned());
        outcome.findings.extend(unjudged.map(|name| (name, "its plain form is not legal".to_owned())));
        outcome.findings.extend(judge(tools, target, &groups)?);
        Ok(outcome)
    });
    batches.try_reduce(Outcome::default, |left, right| Ok(left.merged(right)))
}

fn function_of<'p>(probes: impl Iterator<Item = &'p Probe>) -> String {
    // A function that failed selection is not verified: only the encoder is asked here.
    let mut text = "---\nname: probes\nfailedISel: true\nbody: |\n  bb.0:\n".to_owned();
    for probe in probes {
        text.extend(["    ", &probe.line, "\n"]);
    }
    text + "...\n"
}

fn only_legal(target: &Target, probes: Vec<Probe>) -> Result<Vec<Probe>, String> {
    let text = function_of(probes.iter());
    let function = MirFile::parse(&text).and_then(|file| file.function(0, target)).map_err(|error| {
        let line = error.line().and_then(|line| text.lines().nth(line - 1)).unwrap_or_default();
        format!("cannot read `{}`: {}", line.trim(), error.message())
    })?;
    let may_be_made = |inst| {
        check_as_it_is(&function, inst).is_ok()
            && check(&function, function.opcode(inst), function.operands(inst)).is_ok()
    };
    let legal = probes.into_iter().zip(function.all_insts()).filter(|pair| may_be_made(pair.1));
    Ok(legal.map(|pair| pair.0).collect())
}

/// Each group has the probes of one opcode. Where llc gives up, halves the groups until one is left to blame.
fn judge(tools: &Tools, target: &Target, groups: &[&[Probe]]) -> Result<Vec<(String, String)>, String> {
    let probes = || groups.iter().copied().flatten();
    let emitted = match (tools.emit(target, &function_of(probes()), probes().count())?, groups) {
        (Ok(emitted), _) => emitted,
        (Err(cause), []) => return Err(cause),
        (Err(cause), [group]) => {
            // An llc that fails on anything is at fault itself.
            judge(tools, target, &[])?;
            return Ok(vec![(group[0].line.clone(), cause)]);
        }
        (Err(_), _) => {
            let (first, second) = groups.split_at(groups.len() / 2);
            return Ok([judge(tools, target, first)?, judge(tools, target, second)?].concat());
        }
    };
    let trips = tools.read_back(target, emitted)?;
    let mut rest = &trips[..];
    let finding = |group: &&[Probe]| {
        let (probe, cause) = verdict::first_fault(group, rest.split_off(..group.len())?)?;
        Some((probe.line.clone(), cause))
    };
    Ok(groups.iter().filter_map(finding).collect())
}
