//! Runs another folder, one that takes llc's flags, on batches of functions.

use std::io::{self, Write};
use std::ops::Range;

use super::failure::{Failure, Kind};
use super::file;
use super::process::{Program, names_a_fault};
use super::properties::{Outcome, check_values, verify};
use crate::mir::Function;
use crate::passes::Pass;
use crate::{MirFile, cleanup};

enum Run {
    Printed(String),
    /// With what it wrote to standard error.
    Failed(Failure, String),
}

impl Program {
    /// The functions are for one CPU, and have different names.
    pub(super) fn judge(&self, inputs: &[&Function], passes: &[Pass]) -> io::Result<Vec<Outcome>> {
        let mut outcomes = Vec::with_capacity(inputs.len());
        let mut waiting: Vec<Range<usize>> = std::iter::once(0..inputs.len()).collect();
        while let Some(range) = waiting.pop() {
            let batch = &inputs[range.clone()];
            if batch.is_empty() {
                continue;
            }
            let (failure, messages) = match self.fold(batch, passes)? {
                Run::Printed(text) => {
                    outcomes.extend(judge_output(batch, &text));
                    continue;
                }
                Run::Failed(failure, messages) => (failure, messages),
            };
            if batch.len() == 1 {
                outcomes.push(self.blame(batch[0], failure)?);
                // Each further function that hangs would cost several time limits.
                if matches!(outcomes.last(), Some(Outcome::Failed(Failure { kind: Kind::Timeout, .. }))) {
                    outcomes.resize_with(inputs.len(), || Outcome::Discarded("its batch had a timeout".to_owned()));
                    break;
                }
                continue;
            }
            // One function stops the whole batch. The program may say which; if not, halving finds it.
            let words: Vec<&str> = messages.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
            match batch.iter().position(|input| words.contains(&input.name())).map(|found| range.start + found) {
                Some(culprit) => waiting.extend([culprit + 1..range.end, culprit..culprit + 1, range.start..culprit]),
                None => waiting
                    .extend([range.start + batch.len() / 2..range.end, range.start..range.start + batch.len() / 2]),
            }
        }
        Ok(outcomes)
    }

    /// A failure is the pass's only if the program can read the input.
    fn blame(&self, input: &Function, failure: Failure) -> io::Result<Outcome> {
        Ok(match self.fold(&[input], &[Pass::None])? {
            Run::Printed(_) => Outcome::Failed(failure),
            Run::Failed(refusal, _) => {
                Outcome::Discarded(format!("the program fails without a pass too: {}", refusal.detail))
            }
        })
    }

    fn fold(&self, inputs: &[&Function], passes: &[Pass]) -> io::Result<Run> {
        let target = inputs[0].target();
        let mut source =
            cleanup::temporary(|| tempfile::Builder::new().prefix("mirfold-fuzz").suffix(".mir").tempfile())?;
        source.write_all(file::write(inputs).as_bytes())?;
        let names = passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",");
        let mut command = self.command("-mtriple", target);
        let exit = self.run(command.args([&format!("-run-pass={names}"), "-o", "-"]).arg(source.path()), "")?;
        let Some(status) = exit.status else {
            let detail = format!("no result after {:?}", self.time_limit);
            return Ok(Run::Failed(Failure::new(Kind::Timeout, detail), String::new()));
        };
        if status.success() {
            return Ok(Run::Printed(exit.output));
        }
        let messages = exit.messages.replace(&*source.path().to_string_lossy(), "input");
        let fault = messages.lines().find(|line| names_a_fault(line));
        let detail = fault.map_or(status.to_string(), |line| format!("{status}: {line}"));
        Ok(Run::Failed(Failure::new(Kind::Crash, detail), messages))
    }
}

fn judge_output(inputs: &[&Function], text: &str) -> Vec<Outcome> {
    let file = MirFile::parse(text);
    let judge = |(index, &input): (usize, &&Function)| {
        let invalid = |detail: &str| Failure::new(Kind::InvalidOutput, detail);
        let output = file.as_ref().map_err(Clone::clone).and_then(|file| file.function(index, input.target()));
        let mut output = output.map_err(|error| invalid(error.message()))?;
        // Nobody sees the batch whose lines these are.
        output.all_insts().collect::<Vec<_>>().into_iter().for_each(|inst| output.inst_mut(inst).line = 0);
        if output.name() != input.name() {
            return Err(invalid("the function is missing from its place in the output"));
        }
        verify(&output).map_err(|error| invalid(error.message()).with_output(&output))?;
        let undecided = check_values(input, &output, Vec::new())?;
        Ok(Outcome::Passed { output: Box::new(output), report: Box::default(), undecided })
    };
    inputs.iter().enumerate().map(|input| judge(input).unwrap_or_else(Outcome::Failed)).collect()
}
