//! What an audit found, as text and as JSON.

use std::io::{self, Write};

use mirfold::internals::audit::Step;
use mirfold::internals::{Comparison, Verdict};
use serde_json::json;

use super::verdicts::Counts;
use crate::Status;

pub(crate) struct Audited {
    pub function: String,
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub(crate) struct Report {
    pub functions: Vec<Audited>,
    /// How llc crashed or hung.
    pub failure: Option<String>,
}

impl Audited {
    fn culprit(&self) -> Option<&Step> {
        self.steps.iter().find(|step| matches!(step.comparison.verdict, Verdict::Different(_)))
    }
}

impl Report {
    fn counts(&self) -> Counts {
        Counts::of(self.functions.iter().flat_map(|function| &function.steps).map(|step| &step.comparison))
    }

    pub fn status(&self) -> Status {
        if self.failure.is_some() { Status::Finding } else { self.counts().status() }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(failure) = &self.failure {
            return writeln!(out, "{failure}");
        }
        for audited in &self.functions {
            let function = &audited.function;
            let mut is_first = true;
            for Step { pass, comparison } in &audited.steps {
                match &comparison.verdict {
                    Verdict::Equal => {}
                    Verdict::Different(difference) => {
                        let lead = if is_first { "is the first pass that changes" } else { "also changes" };
                        is_first = false;
                        writeln!(out, "{function}: {pass} {lead} what it does: {difference}")?;
                    }
                    Verdict::Undecided(reason) => writeln!(out, "{function}: {pass} is undecided: {reason}")?,
                }
            }
        }
        let counts = self.counts();
        let functions = self.functions.len();
        writeln!(
            out,
            "{functions} function{}, {} pairs of stages: {counts}; reached {}% of the blocks",
            if functions == 1 { "" } else { "s" },
            counts.equal + counts.different + counts.undecided,
            counts.percent_reached()
        )
    }

    pub fn as_json(&self) -> serde_json::Value {
        let counts = self.counts();
        json!({
            "functions": self.functions.iter().map(function_as_json).collect::<Vec<_>>(),
            "equal": counts.equal,
            "different": counts.different,
            "undecided": counts.undecided,
            "llc_failure": self.failure,
        })
    }
}

fn function_as_json(audited: &Audited) -> serde_json::Value {
    json!({
        "function": audited.function,
        "first_different": audited.culprit().map(|step| &step.pass),
        "stages": audited.steps.iter().map(step_as_json).collect::<Vec<_>>(),
    })
}

fn step_as_json(Step { pass, comparison }: &Step) -> serde_json::Value {
    let Comparison { verdict, blocks, blocks_reached, notes } = comparison;
    let difference = if let Verdict::Different(difference) = verdict { Some(difference) } else { None };
    json!({
        "pass": pass,
        "verdict": verdict.name(),
        "detail": verdict.detail(),
        "difference": difference,
        "notes": notes,
        "blocks": blocks,
        "blocks_reached": blocks_reached,
    })
}
