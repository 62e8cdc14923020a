//! Compares each stage of a function with the one before it.

use std::io;

use rayon::prelude::*;

use super::compilation::{Compilation, Dump, History};
use crate::check::{CompareOptions, Comparison, Verdict, compare_on, find_suite};
use crate::interp::hash::combine;
use crate::legality::check_runnable;
use crate::text::{Finished, Stage};
use crate::{Error, Function, MirFile, Target};

/// The comparison of a function before and after a pass that changed its code.
pub struct Step {
    pub pass: String,
    pub comparison: Comparison,
}

pub fn undecided(reason: String) -> Comparison {
    Comparison { verdict: Verdict::Undecided(reason), blocks_reached: 0, blocks: 0, notes: Vec::new() }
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
    note_progress: impl Fn() + Sync,
) -> Vec<Step> {
    let stages: Vec<_> = stages.into_par_iter().map(|stage| (parse(&stage.document, target), stage.code)).collect();
    let suite = stages.iter().find_map(|stage| find_suite(stage.0.as_ref().ok()?, options));
    let step = |index: usize| {
        let (before, old_code) = &stages[index - 1];
        let (after, code) = &stages[index];
        // Each pair gets some inputs of its own, so that together they try many.
        let options = CompareOptions { seed: combine(options.seed, index as u64), ..options.clone() };
        let comparison = (old_code != code).then(|| match (before, after, &suite) {
            (Ok(before), Ok(after), Some(suite)) => compare_on(suite, before, after, &options),
            (_, Err(error), _) => undecided(format!("its output cannot be read: {error}")),
            (Err(error), ..) => undecided(format!("its input cannot be read: {error}")),
            (.., None) => undecided("no stage can be run".to_owned()),
        });
        note_progress();
        Some(Step { pass: history.dumps[index].pass.clone(), comparison: comparison? })
    };
    (1..stages.len()).into_par_iter().with_max_len(1).filter_map(step).collect()
}
