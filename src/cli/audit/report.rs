//! What an audit found, as text and as JSON.

use std::io::{self, Write};

use serde_json::json;

use crate::audit::Step;
use crate::check::{Comparison, Verdict};
use crate::cli::Status;

pub(super) struct Audited {
    pub function: String,
    pub steps: Vec<Step>,
}

#[derive(Default)]
pub(super) struct Report {
    pub functions: Vec<Audited>,
    /// How llc crashed or hung.
    pub failure: Option<String>,
}

fn word_and_detail(verdict: &Verdict) -> (&'static str, Option<String>) {
    match verdict {
        Verdict::Equal => ("equal", None),
        Verdict::Different(difference) => ("different", Some(difference.to_string())),
        Verdict::Undecided(reason) => ("undecided", Some(reason.clone())),
    }
}

impl Audited {
    fn culprit(&self) -> Option<&Step> {
        self.steps.iter().find(|step| matches!(step.comparison.verdict, Verdict::Different(_)))
    }
}

impl Report {
    fn comparisons(&self) -> impl Iterator<Item = &Comparison> {
        self.functions.iter().flat_map(|function| &function.steps).map(|step| &step.comparison)
    }

    /// How many are equal, different and undecided.
    fn counts(&self) -> [usize; 3] {
        let words: Vec<&str> = self.comparisons().map(|it| word_and_detail(&it.verdict).0).collect();
        ["equal", "different", "undecided"].map(|word| words.iter().filter(|&&it| it == word).count())
    }

    pub fn status(&self) -> Status {
        match (self.counts(), &self.failure) {
            ([_, 0, 0], None) => Status::Fine,
            ([_, 0, _], None) => Status::Undecided,
            _ => Status::Finding,
        }
    }

    pub fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        if let Some(failure) = &self.failure {
            return writeln!(out, "{failure}");
        }
        for audited in &self.functions {
            let (function, mut is_first) = (&audited.function, true);
            for Step { pass, comparison } in &audited.steps {
                match &comparison.verdict {
                    Verdict::Equal => {}
                    Verdict::Different(difference) => {
                        let lead = if std::mem::take(&mut is_first) {
                            "is the first pass that changes"
                        } else {
                            "also changes"
                        };
                        writeln!(out, "{function}: {pass} {lead} what it does: {difference}")?;
                    }
                    Verdict::Undecided(reason) => writeln!(out, "{function}: {pass} is undecided: {reason}")?,
                }
            }
        }
        let ([equal, different, undecided], functions) = (self.counts(), self.functions.len());
        let (reached, blocks) =
            self.comparisons().fold((0, 0), |sum, it| (sum.0 + it.blocks_reached, sum.1 + it.blocks));
        writeln!(
            out,
            "{functions} function{}, {} pairs of stages: {equal} equal, {different} different, {undecided} undecided; \
             reached {}% of the blocks",
            if functions == 1 { "" } else { "s" },
            equal + different + undecided,
            (100 * reached).checked_div(blocks).unwrap_or(100)
        )
    }

    pub fn as_json(&self) -> serde_json::Value {
        let step = |Step { pass, comparison }: &Step| {
            let (verdict, detail) = word_and_detail(&comparison.verdict);
            let Comparison { blocks, blocks_reached, notes, .. } = comparison;
            json!({"pass": pass, "verdict": verdict, "detail": detail, "notes": notes, "blocks": blocks, "blocks_reached": blocks_reached})
        };
        let function = |it: &Audited| {
            let stages: Vec<_> = it.steps.iter().map(step).collect();
            json!({"function": it.function, "first_different": it.culprit().map(|step| &step.pass), "stages": stages})
        };
        let ([equal, different, undecided], functions) =
            (self.counts(), self.functions.iter().map(function).collect::<Vec<_>>());
        json!({"functions": functions, "equal": equal, "different": different, "undecided": undecided, "llc_failure": self.failure})
    }
}
