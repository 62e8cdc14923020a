//! Compiles functions with one build of llc, and says what goes wrong.
//!
//! Printing a function after every pass takes several times as long as compiling it. So a batch is judged by its
//! first and last stages, which is what a user gets, and only a function that needs it is audited stage by stage.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{fs, io};

use super::configuration::Configuration;
use super::function::Function;
use super::messages::{self, RuleCounts};
use super::print;
use crate::check::{CompareOptions, NewValues, Verdict, compare};
use crate::legality::{check_runnable, unencodable_instructions};
use crate::text::Finished;
use crate::tools::audit::{self, Compilation, Dumps, History, LAST_PASS, Lines};
use crate::tools::cleanup;
use crate::tools::fuzz::Kind;
use crate::tools::fuzz::failure::stable_words;
use crate::tools::program::Program;
use crate::{MirFile, Target};

/// The last pass that runs once, and before the plug-in's first place. The plug-in changes nothing up to here.
const BEFORE_THE_PLUGIN: [&str; 1] = ["localstackalloc"];
/// Without the plug-in, the function is taken after instruction selection, and again once its copies are legal.
const AFTER_SELECTION: [&str; 2] = ["amdgpu-isel", "si-fix-sgpr-copies"];
/// For GlobalISel only the later of these counts, since it may leave a function to SelectionDAG.
const AFTER_GLOBAL_SELECTION: [&str; 2] = ["instruction-select", "si-fix-sgpr-copies"];
/// The inputs for each comparison, besides those that steering adds. Each fills a wave.
const RUNS: u32 = 16;
/// No generated loop has many trips.
const FUEL: u64 = 200_000;

/// llc, with or without the plug-in.
pub(crate) struct Compiler {
    pub llc: Program,
    /// The argument that loads it.
    pub plugin: Option<OsString>,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: Kind,
    /// One line, which is the same for most functions that show the fault.
    pub cause: String,
    pub detail: String,
}

#[derive(Clone, Debug)]
pub(super) enum Outcome {
    Passed,
    Undecided(String),
    Failed(Fault),
}

pub(super) struct Judgement {
    /// One for each function.
    pub outcomes: Vec<Outcome>,
    pub rules: RuleCounts,
}

/// How llc fared on some functions together.
enum Batch {
    Compiled(Vec<Outcome>),
    /// The status is `None` if the time ran out.
    Stopped {
        status: Option<ExitStatus>,
        messages: String,
    },
}

impl Fault {
    pub(super) fn new(kind: Kind, cause: String, detail: String) -> Self {
        Self { kind, cause, detail }
    }

    pub fn headline(&self) -> String {
        format!("{}: {}", self.kind.name(), self.cause)
    }
}

impl Outcome {
    pub fn fault(&self) -> Option<&Fault> {
        if let Self::Failed(fault) = self { Some(fault) } else { None }
    }
}

fn compare_options() -> CompareOptions {
    CompareOptions { runs: RUNS, fuel: FUEL, new_values: NewValues::Ignore, ..CompareOptions::THOROUGH.clone() }
}

impl Compiler {
    fn command(&self, configuration: &Configuration) -> Command {
        let mut command = self.llc.command();
        command.args(&self.plugin).args(configuration.target_flags()).args(configuration.pipeline_flags());
        command
    }

    /// Fails unless llc compiles an empty module.
    pub(super) fn check(&self, configuration: &Configuration) -> io::Result<()> {
        let exit =
            self.llc.run(self.command(configuration).arg("-filetype=null"), &print::module(configuration, &[]))?;
        if exit.is_success() {
            return Ok(());
        }
        let cause = exit.messages.lines().next().unwrap_or("it says nothing");
        Err(io::Error::other(format!("`{}` fails on an empty module: {cause}", self.llc.path.display())))
    }

    /// The functions have different names.
    pub(super) fn judge(&self, configuration: &Configuration, functions: &[&Function]) -> io::Result<Judgement> {
        let mut judgement = Judgement { outcomes: vec![Outcome::Passed; functions.len()], rules: RuleCounts::new() };
        let mut batches: Vec<Vec<usize>> = vec![(0..functions.len()).collect()];
        while let Some(mut positions) = batches.pop() {
            let batch: Vec<&Function> = positions.iter().map(|&position| functions[position]).collect();
            if batch.is_empty() {
                continue;
            }
            let (status, said) = match self.judge_together(configuration, &batch, &mut judgement.rules)? {
                Batch::Compiled(outcomes) => {
                    for (position, outcome) in positions.into_iter().zip(outcomes) {
                        judgement.outcomes[position] = outcome;
                    }
                    continue;
                }
                Batch::Stopped { status, messages } => (status, messages),
            };
            let names: Vec<&str> = batch.iter().map(|function| &*function.name).collect();
            let blamed = if batch.len() == 1 { Some(0) } else { messages::blamed(&said, &names) };
            match blamed {
                // The time may have run out on a function that has no fault.
                Some(blamed) if status.is_none() && batch.len() > 1 => batches.push(positions.split_off(blamed.max(1))),
                Some(blamed) => {
                    let fault = messages::fault(status, &said);
                    judgement.outcomes[positions.remove(blamed)] = if messages::is_about_a_clause_of_halves(&fault) {
                        Outcome::Undecided("LLVM's verifier refuses LLVM's own clause of two 16-bit loads".to_owned())
                    } else {
                        Outcome::Failed(fault)
                    };
                }
                None => batches.push(positions.split_off(batch.len() / 2)),
            }
            batches.push(positions);
        }
        // Most single stages can be compared even where the two ends cannot.
        for (function, outcome) in functions.iter().zip(&mut judgement.outcomes) {
            if matches!(outcome, Outcome::Undecided(_))
                && let Some(fault) = self.audit(configuration, function)?
            {
                *outcome = Outcome::Failed(fault);
            }
        }
        Ok(judgement)
    }

    /// llc can write either the finished machine IR or an object, so it runs twice. The verifier needs only one run.
    fn judge_together(
        &self,
        configuration: &Configuration,
        functions: &[&Function],
        rules: &mut RuleCounts,
    ) -> io::Result<Batch> {
        let module = print::module(configuration, functions);
        let mut command = self.command(configuration);
        let object =
            self.llc.run(command.args(["-filetype=obj", "-o", "-", "-"]).env("MIRFOLD_STATS", "1"), &module)?;
        if !object.is_success() {
            return Ok(Batch::Stopped { status: object.status, messages: object.messages });
        }
        let directory = cleanup::temporary(tempfile::tempdir)?;
        let mut command = self.command(configuration);
        command.arg("-verify-machineinstrs");
        let dumps = Dumps::After(match (&self.plugin, configuration.uses_global_isel) {
            (Some(_), _) => &BEFORE_THE_PLUGIN,
            (None, false) => &AFTER_SELECTION,
            (None, true) => &AFTER_GLOBAL_SELECTION,
        });
        let compilation = self.compile(command, dumps, &module, directory.path())?;
        if !compilation.is_success() {
            return Ok(Batch::Stopped { status: compilation.status, messages: compilation.messages });
        }
        messages::count_rules(&object.messages, rules);
        let text = fs::read_to_string(&compilation.finished)?;
        let output = Output::read(&text, &compilation, &configuration.target)?;
        let mut outcomes = Vec::new();
        for function in functions {
            outcomes.push(match messages::fallback(&object.messages, &function.name) {
                Some(fault) => Outcome::Failed(fault),
                None => output.compare_ends(&function.name)?,
            });
        }
        Ok(Batch::Compiled(outcomes))
    }

    fn compile(&self, command: Command, dumps: Dumps, module: &str, directory: &Path) -> io::Result<Compilation> {
        let source = directory.join("fuzz.ll");
        fs::write(&source, module)?;
        Compilation::run(&self.llc, command, dumps, &source, directory)
    }

    /// Compares each stage of the function with the one before it, and names the first pass that makes a difference.
    pub(super) fn audit(&self, configuration: &Configuration, function: &Function) -> io::Result<Option<Fault>> {
        let directory = cleanup::temporary(tempfile::tempdir)?;
        let module = print::module(configuration, &[function]);
        let compilation =
            self.compile(self.command(configuration), Dumps::Changed { stop: LAST_PASS }, &module, directory.path())?;
        if !compilation.is_success() {
            return Ok(None);
        }
        let text = fs::read_to_string(&compilation.finished)?;
        let output = Output::read(&text, &compilation, &configuration.target)?;
        let Some((history, index)) = output.find(&function.name) else { return Ok(None) };
        let stages = audit::read_stages(&compilation, history, &output.finished[index])?;
        let audit =
            audit::compare_stages(history, stages, &configuration.target, &compare_options(), Lines::Hidden, || ());
        for step in audit.steps {
            if let Verdict::Different(difference) = &step.comparison.verdict {
                let place = difference.faulty_opcode.as_ref().map_or(String::new(), |opcode| format!(", at {opcode}"));
                let cause = format!("{} changes what the function does{place}", step.passes().replace(",1", ""));
                return Ok(Some(Fault::new(Kind::WrongValue, cause, difference.to_string())));
            }
        }
        Ok(None)
    }
}

/// What a run of llc that succeeded has printed.
struct Output<'a> {
    compilation: &'a Compilation,
    file: MirFile<'a>,
    /// For each function of the file.
    finished: Vec<Finished>,
}

impl<'a> Output<'a> {
    /// The text is that of the finished functions.
    fn read(text: &'a str, compilation: &'a Compilation, target: &Target) -> io::Result<Self> {
        let unreadable = |error| io::Error::other(format!("llc's output: {error}"));
        let file = MirFile::parse(text).map_err(unreadable)?;
        let finished = (0..file.function_count()).map(|index| file.finished(index, target));
        let finished = finished.collect::<Result<_, _>>().map_err(unreadable)?;
        Ok(Self { compilation, file, finished })
    }

    /// The function's history, and its index in the file.
    fn find(&self, name: &str) -> Option<(&'a History, usize)> {
        let history =
            self.compilation.histories.iter().find(|history| history.function == name && !history.dumps.is_empty())?;
        Some((history, self.finished.iter().position(|finished| finished.function.name() == name)?))
    }

    /// Compares the function's first stages with each other, and with the finished function.
    fn compare_ends(&self, name: &str) -> io::Result<Outcome> {
        let Some((history, index)) = self.find(name) else {
            return Ok(Outcome::Undecided("llc's output lacks the function".to_owned()));
        };
        let finished = &self.finished[index];
        let target = finished.function.target();
        let mut stages = Vec::new();
        let first = if history.starts_before_copy_fixing() { 0 } else { history.dumps.len() - 1 };
        for dump in &history.dumps[first..] {
            stages.push(audit::parse(&finished.stage(&self.compilation.read(dump)?, false).document, target));
        }
        stages.push(self.file.function(index, target).and_then(|last| check_runnable(&last).map(|()| last)));
        let mut stages = match stages.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(stages) => stages,
            Err(error) => return Ok(Outcome::Undecided(format!("a stage cannot be read: {}", error.message()))),
        };
        if let Some((_, reason)) = stages.last().and_then(|last| unencodable_instructions(last).next()) {
            return Ok(Outcome::Failed(Fault::new(Kind::InvalidOutput, stable_words(&reason), reason)));
        }
        stages.iter_mut().for_each(crate::Function::forget_lines);
        let mut verdict = Verdict::Equal;
        for (number, pair) in stages.windows(2).enumerate() {
            let is_just_selected = number == 0 && history.starts_before_copy_fixing();
            if matches!(verdict, Verdict::Equal) {
                verdict =
                    compare(&pair[0], &pair[1], &CompareOptions { is_just_selected, ..compare_options() }).verdict;
            }
        }
        Ok(match verdict {
            Verdict::Equal => Outcome::Passed,
            Verdict::Undecided(reason) => Outcome::Undecided(reason),
            Verdict::Different(difference) => {
                let cause = "the finished function does something else".to_owned();
                Outcome::Failed(Fault::new(Kind::WrongValue, cause, difference.to_string()))
            }
        })
    }
}
