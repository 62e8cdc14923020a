//! Runs the passes of another program, one that takes llc's flags, on batches of functions.

use std::io::{self, Write};
use std::ops::Range;

use super::failure::{Failure, Kind};
use super::file;
use super::properties::{Outcome, check_values, verify};
use crate::MirFile;
use crate::check::Guesses;
use crate::mir::Function;
use crate::target::Target;
use crate::tools::cleanup;
use crate::tools::program::{Program, names_a_fault};

const NO_PASS: &str = "-run-pass=none";
const NO_FUNCTIONS: &str = "--- |\n  declare void @nothing()\n...\n";
/// What llc writes of a function that has left SSA form.
const NOT_SSA: &str = "\nisSSA:           false";

/// Another program, and the passes of it that are under test.
#[derive(Clone)]
pub struct Peer {
    pub program: Program,
    /// The flags that choose the passes.
    pub pipeline: Vec<String>,
    /// For every run, with or without passes.
    pub arguments: Vec<String>,
}

pub(super) enum Run {
    Printed(String),
    /// With what it wrote to standard error.
    Failed(Failure, String),
}

impl Peer {
    /// Fails if the program objects to the pipeline itself, which would else look like a crash on every function.
    pub fn check_pipeline(&self, target: &Target) -> io::Result<()> {
        let Run::Failed(Failure { kind: Kind::Crash, .. }, messages) = self.run(target, NO_FUNCTIONS)? else {
            return Ok(());
        };
        let values = self.pipeline.iter().chain(&self.arguments).flat_map(|flag| flag.split(['=', ',', '(', ')']));
        let values: Vec<&str> = values.filter(|word| !word.is_empty()).collect();
        // After a crash, llc repeats its arguments.
        let mut said = messages.lines().take_while(|line| !line.contains("Stack dump"));
        let named = said.clone().find(|line| values.iter().any(|word| line.contains(word)));
        let needs_no_function = matches!(self.run_no_pass(target, NO_FUNCTIONS)?, Run::Printed(_));
        match named.or_else(|| said.find(|line| needs_no_function && names_a_fault(line))) {
            Some(line) => {
                Err(io::Error::other(format!("{} refuses its arguments: {line}", self.program.path.display())))
            }
            None => Ok(()),
        }
    }

    pub(super) fn starts_with(&self, pass: &str) -> bool {
        self.pipeline[0].split_once('=').is_some_and(|(_, passes)| passes.starts_with(pass))
    }

    /// The functions are for one CPU, and have different names.
    pub(super) fn judge(&self, inputs: &[&Function]) -> io::Result<Vec<Outcome>> {
        let mut outcomes = Vec::with_capacity(inputs.len());
        let mut waiting: Vec<Range<usize>> = std::iter::once(0..inputs.len()).collect();
        while let Some(range) = waiting.pop() {
            let batch = &inputs[range.clone()];
            if batch.is_empty() {
                continue;
            }
            let (failure, messages) = match self.run(batch[0].target(), &file::write(batch))? {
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
        Ok(match self.run_no_pass(input.target(), &file::write(&[input]))? {
            Run::Printed(_) => Outcome::Failed(failure),
            Run::Failed(refusal, _) => {
                Outcome::Discarded(format!("the program fails without a pass too: {}", refusal.detail))
            }
        })
    }

    /// Runs the passes on the text of a file.
    pub(super) fn run(&self, target: &Target, text: &str) -> io::Result<Run> {
        self.run_pipeline(target, &self.pipeline, text)
    }

    pub(super) fn run_no_pass(&self, target: &Target, text: &str) -> io::Result<Run> {
        self.run_pipeline(target, &[NO_PASS.to_owned()], text)
    }

    fn run_pipeline(&self, target: &Target, pipeline: &[String], text: &str) -> io::Result<Run> {
        let mut source =
            cleanup::temporary(|| tempfile::Builder::new().prefix("mirfold-fuzz").suffix(".mir").tempfile())?;
        source.write_all(text.as_bytes())?;
        let mut command = self.program.command_for("-mtriple", target);
        let exit =
            self.program.run(command.args(pipeline).args(&self.arguments).args(["-o", "-"]).arg(source.path()), "")?;
        let Some(status) = exit.status else {
            let detail = format!("no result after {:?}", self.program.time_limit);
            return Ok(Run::Failed(Failure::new(Kind::Timeout, detail), exit.messages));
        };
        if status.success() {
            return Ok(Run::Printed(exit.output));
        }
        let messages = exit.messages.replace(&*source.path().to_string_lossy(), "input");
        let fault = messages.lines().find(|line| names_a_fault(line));
        let detail = fault.map_or(status.to_string(), |line| format!("{status}: {line}"));
        Ok(Run::Failed(Failure::new(Kind::Crash, detail), messages))
    }

    /// The RUN line of a test that fails as long as the passes have this fault. `tables` are flags for mirfold.
    pub fn run_line(&self, target: &Target, kind: Kind, tables: &[String]) -> String {
        format!("# RUN: {}\n", self.shell_command(target, kind, tables))
    }

    /// The command of that line, with `%s` for the test.
    pub(super) fn shell_command(&self, target: &Target, kind: Kind, tables: &[String]) -> String {
        let program = shell_words([self.program.path.to_string_lossy().into_owned()].iter());
        let own = format!("{program} {}", self.flags(target));
        let ours = shell_words(self.target_flags(target)[1..].iter().chain(tables));
        let stage = if self.starts_with("si-fix-sgpr-copies") { " --after-selection" } else { "" };
        match kind {
            Kind::WrongValue => format!("{own} -o - %s | mirfold check {ours}{stage} --allow-new-values %s -"),
            Kind::InvalidOutput => format!("{own} -o - %s | mirfold {ours} {NO_PASS} -verify-machineinstrs"),
            _ => format!("{own} -o /dev/null %s"),
        }
    }

    /// All that the program is given but its files, for a shell.
    pub(super) fn flags(&self, target: &Target) -> String {
        let has_triple = self.arguments.iter().any(|argument| argument.starts_with("-mtriple="));
        let common = &self.target_flags(target)[usize::from(has_triple)..];
        shell_words([common, &self.pipeline, &self.arguments].into_iter().flatten())
    }

    /// The triple comes first.
    fn target_flags(&self, target: &Target) -> Vec<String> {
        let command = self.program.command_for("-mtriple", target);
        command.get_args().map(|word| word.to_string_lossy().into_owned()).collect()
    }
}

/// As lit and a shell read them back. Flags stay bare, though shlex would quote their `=`, `,` and `+`.
pub(crate) fn shell_words<'a>(words: impl Iterator<Item = &'a String>) -> String {
    let is_plain = |word: &str| word.chars().all(|c| c.is_ascii_alphanumeric() || "+,-./:=_".contains(c));
    let quoted = |word: &String| match word.replace('%', "%%").replace(['\n', '\r'], " ") {
        word if is_plain(&word) && !word.is_empty() => word,
        // Only a NUL cannot be quoted, and no argument holds one.
        word => shlex::try_quote(&word).unwrap_or_default().into_owned(),
    };
    words.map(quoted).collect::<Vec<_>>().join(" ")
}

fn judge_output(inputs: &[&Function], text: &str) -> Vec<Outcome> {
    let file = MirFile::parse(text);
    let is_ssa = !text.contains(NOT_SSA);
    let judge = |(index, &input): (usize, &&Function)| {
        let invalid = |detail: &str| Failure::new(Kind::InvalidOutput, detail);
        let output = file.as_ref().map_err(Clone::clone).and_then(|file| file.function(index, input.target()));
        let mut output = output.map_err(|error| invalid(error.message()))?;
        // Nobody sees the batch whose lines these are.
        output.forget_lines();
        if output.name() != input.name() {
            return Err(invalid("the function is missing from its place in the output"));
        }
        if is_ssa {
            verify(&output).map_err(|error| invalid(error.message()).with_output(&output))?;
        }
        let undecided = check_values(input, &output, Vec::new(), Guesses::Doubt)?;
        Ok(Outcome::Passed { output: Box::new(output), report: Box::default(), undecided })
    };
    inputs.iter().enumerate().map(|input| judge(input).unwrap_or_else(Outcome::Failed)).collect()
}
