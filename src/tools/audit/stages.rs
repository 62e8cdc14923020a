//! Compares each stage of a function with the one before it.

use std::io;

use rayon::prelude::*;

use super::compilation::{Compilation, Dump, History};
use super::excerpt::{Excerpt, Listing};
use crate::check::{CompareOptions, Comparison, Verdict, compare_on, find_suite, with_return_restored};
use crate::interp::decode::awaits_mode;
use crate::interp::hash::combine;
use crate::legality::{check_runnable, unencodable_instructions};
use crate::mir::{IdVec, Inst};
use crate::text::{Finished, Stage};
use crate::{Error, Function, MirFile, Target};

/// What a function has gone through.
pub struct Audit {
    pub steps: Vec<Step>,
    pub invalid: Vec<Invalid>,
    /// A step is different, and yet the finished function is equal to the stage before the first such step.
    pub is_undone: bool,
}

/// The comparison of a function before and after a pass that changed its code.
pub struct Step {
    pub pass: String,
    /// The first of several passes that are judged together, since the stages between them cannot be run.
    pub first_pass: Option<String>,
    pub comparison: Comparison,
    /// The code around the cause of a difference.
    pub excerpt: Option<Excerpt>,
}

/// A pass whose output is no valid code.
pub struct Invalid {
    pub pass: String,
    pub reason: String,
    /// As llc prints it, such as `kernel.cl:4:12 @[ kernel.cl:9:3 ]`.
    pub location: Option<String>,
    /// LLVM's verifier has found it. Otherwise an instruction has no encoding.
    pub fails_verifier: bool,
}

/// Whether messages count the lines of the stages.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lines {
    Shown,
    /// Nobody gets to see the stages.
    Hidden,
}

struct Parsed<'a> {
    pass: &'a str,
    stage: Stage,
    function: Result<Function, Error>,
    /// Where each instruction is in the stage's document.
    lines: IdVec<Inst, u32>,
}

pub fn undecided(pass: &str, reason: String) -> Step {
    let comparison =
        Comparison { verdict: Verdict::Undecided(reason), blocks_reached: 0, blocks: 0, notes: Vec::new() };
    Step { pass: pass.to_owned(), first_pass: None, comparison, excerpt: None }
}

/// One for each of the history's dumps.
pub fn read_stages(compilation: &Compilation, history: &History, finished: &Finished) -> io::Result<Vec<Stage>> {
    let read = |dump: &Dump| Ok(finished.stage(&compilation.read(dump)?, dump.is_lowered));
    history.dumps.par_iter().map(read).collect()
}

/// Reads the document of a stage as a function that can be run.
pub(crate) fn parse(document: &str, target: &Target) -> Result<Function, Error> {
    let function = MirFile::parse(document)?.function(0, target)?;
    check_runnable(&function).map(|()| function)
}

/// Leaves out the stages that differ only in what they say of liveness. `note_progress` is called for each pair.
pub fn compare_stages(
    history: &History,
    stages: Vec<Stage>,
    target: &Target,
    options: &CompareOptions,
    lines: Lines,
    note_progress: impl Fn() + Sync,
) -> Audit {
    let read = |(stage, dump)| Parsed::new(stage, dump, target, lines);
    let mut stages: Vec<Parsed> = stages.into_par_iter().zip(&history.dumps).map(read).collect();
    restore_returns(&mut stages);
    let last = stages.len().saturating_sub(1);
    let can_run = |&index: &usize| index == 0 || index == last || stages[index].can_run();
    let compared: Vec<usize> = (0..stages.len()).into_par_iter().filter(can_run).collect();
    // Straight from instruction selection, a function may end only on inputs that are uniform.
    let is_just_selected = history.starts_before_copy_fixing();
    let mut for_suite = compared.iter().skip(is_just_selected.into()).chain(compared.first());
    let suite = for_suite.find_map(|&index| find_suite(stages[index].function.as_ref().ok()?, options));
    let step = |pair: [usize; 2]| {
        let (before, after) = (&stages[pair[0]], &stages[pair[1]]);
        let options = CompareOptions {
            // Each pair gets some inputs of its own, so that together they try many.
            seed: combine(options.seed, pair[1] as u64),
            is_just_selected: is_just_selected && pair[0] == 0,
            ..options.clone()
        };
        note_progress();
        if before.stage.code == after.stage.code {
            return None;
        }
        let origin = stages.get(usize::from(is_just_selected)).filter(|_| pair[0] > usize::from(is_just_selected));
        let origin = origin.and_then(|stage| stage.function.as_ref().ok());
        let mut step = match (&before.function, &after.function, &suite) {
            (Ok(first), Ok(second), Some(suite)) => {
                Step::new(before, after, compare_on(suite, origin, first, second, &options))
            }
            (_, Err(error), _) => undecided(after.pass, format!("its output cannot be read: {}", error.message())),
            (Err(error), ..) => undecided(after.pass, format!("its input cannot be read: {}", error.message())),
            (.., None) => undecided(after.pass, "no stage can be run".to_owned()),
        };
        step.first_pass = (pair[0] + 1 < pair[1]).then(|| stages[pair[0] + 1].pass.to_owned());
        Some(step)
    };
    let pairs = compared.par_windows(2).with_max_len(1);
    let steps: Vec<(usize, Step)> = pairs.filter_map(|pair| Some((pair[0], step([pair[0], pair[1]])?))).collect();
    let is_different = |step: &Step| matches!(step.comparison.verdict, Verdict::Different(_));
    let last_sound = steps.iter().find(|(_, step)| is_different(step)).map(|(before, _)| *before);
    let across = last_sound.filter(|_| history.is_complete).and_then(|before| step([before, last]));
    Audit {
        steps: steps.into_iter().map(|(_, step)| step).collect(),
        invalid: if history.is_complete { unencodable(&stages) } else { Vec::new() },
        is_undone: across.is_some_and(|step| matches!(step.comparison.verdict, Verdict::Equal)),
    }
}

fn restore_returns(stages: &mut [Parsed]) {
    for index in 1..stages.len() {
        if let [Parsed { function: Ok(before), .. }, Parsed { function: Ok(after), .. }] =
            &mut stages[index - 1..=index]
            && let Some(restored) = with_return_restored(before, after)
        {
            *after = restored;
        }
    }
}

/// Blames each opcode that the finished function cannot encode on the pass from which on it has had such an instruction.
/// Earlier stages may have others, which a later pass repairs.
fn unencodable(stages: &[Parsed]) -> Vec<Invalid> {
    let Some(Ok(finished)) = stages.last().map(|stage| &stage.function) else { return Vec::new() };
    let mut found = Vec::<Invalid>::new();
    let mut traced = Vec::new();
    for (inst, reason) in unencodable_instructions(finished) {
        if traced.contains(&finished.opcode(inst)) {
            continue;
        }
        traced.push(finished.opcode(inst));
        let mut first = (&stages[stages.len() - 1], inst, reason);
        for stage in stages.iter().rev().skip(1) {
            let Ok(function) = &stage.function else { break };
            let is_same = |(earlier, _): &(Inst, String)| function.opcode(*earlier) == finished.opcode(inst);
            let Some((earlier, reason)) = unencodable_instructions(function).find(is_same) else { break };
            first = (stage, earlier, reason);
        }
        let (stage, inst, reason) = first;
        if found.iter().all(|known| known.pass != stage.pass) {
            let location = stage.listing(Some(inst)).location();
            found.push(Invalid { pass: stage.pass.to_owned(), reason, location, fails_verifier: false });
        }
    }
    found
}

impl Step {
    /// The pass, or the passes that are judged together, for a message.
    pub fn passes(&self) -> String {
        self.first_pass.as_ref().map_or(self.pass.clone(), |first| format!("one of {first} to {}", self.pass))
    }

    fn new(before: &Parsed, after: &Parsed, comparison: Comparison) -> Self {
        let excerpt = match &comparison.verdict {
            Verdict::Different(difference) => {
                Excerpt::of([before.listing(difference.insts[0]), after.listing(difference.insts[1])])
            }
            _ => None,
        };
        Self { pass: after.pass.to_owned(), first_pass: None, comparison, excerpt }
    }
}

impl<'a> Parsed<'a> {
    fn new(stage: Stage, dump: &'a Dump, target: &Target, shown: Lines) -> Self {
        let mut function = parse(&stage.document, target);
        let mut lines = IdVec::default();
        if let Ok(function) = &mut function {
            lines = IdVec::filled(function.inst_capacity() + 1, 0);
            for inst in function.all_insts() {
                lines[inst] = function.inst(inst).line;
            }
            if shown == Lines::Hidden {
                function.forget_lines();
            }
        }
        Self { pass: &dump.pass, stage, function, lines }
    }

    fn can_run(&self) -> bool {
        self.function.as_ref().is_ok_and(|function| !awaits_mode(function))
    }

    fn listing(&self, marked: Option<Inst>) -> Listing<'_> {
        let line = marked.and_then(|inst| self.lines.get(inst)).and_then(|&line| (line as usize).checked_sub(1));
        Listing { document: &self.stage.document, marked: line }
    }
}
