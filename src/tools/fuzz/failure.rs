//! What can be wrong with a folder's output, and the test that shows it.

use super::against::shell_words;
use super::file;
use super::finish::LLC_FLAGS;
use super::suspects::suspects;
use crate::mir::{Function, Id};
use crate::passes::Pass;
use crate::target::Bank;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Crash,
    Timeout,
    /// A pass returned an error for a valid function.
    Refusal,
    InvalidOutput,
    WrongValue,
    TrackedRegister,
    SecondRun,
    RoundTrip,
    DebugValues,
    /// llc or the assembler takes the input, but not the output.
    Unfinished,
    /// The plug-in left the function to LLVM's pass.
    Fallback,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Crash => "crash",
            Self::Timeout => "timeout",
            Self::Refusal => "refusal",
            Self::InvalidOutput => "invalid-output",
            Self::WrongValue => "wrong-value",
            Self::TrackedRegister => "tracked-register",
            Self::SecondRun => "second-run",
            Self::RoundTrip => "round-trip",
            Self::DebugValues => "debug-values",
            Self::Unfinished => "unfinished",
            Self::Fallback => "fallback",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub kind: Kind,
    pub detail: String,
    /// What the folder made of the input.
    pub output: Option<Box<Function>>,
    /// What it should have made, where that is known.
    pub expected: Option<Box<Function>>,
}

impl Failure {
    pub fn new(kind: Kind, detail: impl ToString) -> Self {
        Self { kind, detail: detail.to_string(), output: None, expected: None }
    }

    pub(super) fn with_output(self, output: &Function) -> Self {
        Self { output: Some(Box::new(output.clone())), ..self }
    }

    pub(super) fn expecting(self, expected: Function) -> Self {
        Self { expected: Some(Box::new(expected)), ..self }
    }

    /// For a test: what went wrong, and the output.
    pub fn as_comment(&self, provenance: &str) -> String {
        let mut lines = format!("{provenance}\n{}: {}", self.kind.name(), self.detail.trim_end());
        lines.extend(self.output.iter().map(|output| format!("\n\nThe output was:\n{}", output.body_text())));
        lines.lines().map(|line| format!("# {line}").trim_end().to_owned() + "\n").collect()
    }

    /// Whether a reducer may take one for the other.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.kind == other.kind && self.cause() == other.cause()
    }

    /// `None` for a kind whose message doesn't name its cause.
    pub(super) fn cause(&self) -> Option<String> {
        matches!(self.kind, Kind::Crash | Kind::Timeout | Kind::Refusal | Kind::InvalidOutput | Kind::Unfinished)
            .then(|| stable_words(&self.detail))
    }
}

/// The words of a message that stay the same from one input to the next.
pub(super) fn stable_words(message: &str) -> String {
    let is_stable =
        |word: &&str| word.contains(".rs:") || !word.contains(|c: char| c.is_ascii_digit() || "_%$@`".contains(c));
    message.lines().next().unwrap_or_default().split(' ').filter(is_stable).collect::<Vec<_>>().join(" ")
}

/// A reduced input, and how it fails.
pub struct Finding {
    pub input: Function,
    pub failure: Failure,
}

impl Finding {
    /// Findings with one signature most likely show one fault.
    pub(super) fn signature(&self) -> (Kind, String) {
        (
            self.failure.kind,
            self.failure.cause().unwrap_or_else(|| suspects(&self.input, self.failure.output.as_deref())),
        )
    }

    /// One line about it.
    pub fn headline(&self) -> String {
        let first_line = self.failure.detail.lines().next().unwrap_or_default().trim_end_matches(':');
        if self.failure.cause().is_some() {
            first_line.to_owned()
        } else {
            format!("at {}: {first_line}", suspects(&self.input, self.failure.output.as_deref()))
        }
    }

    /// A `.mir` test that fails as long as mirfold's passes have this fault. `tables` are the flags that choose those.
    pub fn as_test(&self, passes: &[Pass], tables: &[String], provenance: &str) -> String {
        let target = self.input.target();
        let failure = &self.failure;
        let mut flags = format!("-mcpu={}", target.cpu());
        if !target.attributes().is_empty() {
            flags += &format!(" -mattr={}", target.attributes());
        }
        if !tables.is_empty() {
            flags += &format!(" {}", shell_words(tables.iter()));
        }
        let names = passes.iter().map(|pass| pass.name()).collect::<Vec<_>>().join(",");
        // The input of the legalizer need not verify.
        let verifies = if crate::verify(&self.input).is_ok() { " -verify-machineinstrs" } else { "" };
        let mut text = format!("# RUN: mirfold {flags} -run-pass={names}{verifies} --check -o - %s | FileCheck %s\n");
        if verifies.is_empty() {
            text += &format!(
                "# RUN: mirfold {flags} -run-pass={names} -o - %s | mirfold {flags} -run-pass=none -verify-machineinstrs\n"
            );
        }
        text += &format!("\n{}", failure.as_comment(provenance));
        if failure.kind == Kind::Unfinished {
            let llc = format!("llc -mtriple=amdgcn-amd-amdhsa {flags} {}", LLC_FLAGS.join(" "));
            text += &format!("#\n# To see it, give the output to: {llc}\n");
        }
        text += &format!("\n# CHECK-LABEL: name: {}\n", self.input.name());
        let expected =
            failure.expected.iter().flat_map(|function| function.all_insts().map(|inst| function.inst_text(inst)));
        for line in expected {
            text += &format!("# CHECK: {line}\n");
        }
        text + "\n" + &file::write(&[&with_tracking_spelt_out(&self.input)])
    }
}

/// A file tracks the registers that it lists as live-ins.
fn with_tracking_spelt_out(function: &Function) -> Function {
    let mut function = function.clone();
    for vreg in super::tracked(&function) {
        let Some(mut physical) = super::liveness::unused_input(&function, Bank::Vector, 32) else { continue };
        physical.first += 2 * vreg.index() as u16;
        function.live_ins.push((physical, Some(vreg)));
    }
    function
}
