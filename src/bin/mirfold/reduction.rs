//! Reduces a function of a `.mir` file, and writes the test. An interrupt writes the best one so far.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mirfold::internals::fuzz::{Case, Peer, Reducer, Screening};
use mirfold::internals::{FunctionInternals, TargetInternals, cleanup};
use mirfold::{Function, Target};

use crate::commands::args::TargetOptions;
use crate::io::files::Input;
use crate::io::output::Output;
use crate::io::{Failure, Streams};
use crate::names;

/// Who is to run a test.
#[derive(Clone, Copy)]
pub(crate) enum Audience {
    /// They have the program that was tested, and mirfold.
    User,
    /// They have their own build of llc, and FileCheck.
    LlvmDevelopers,
}

pub(crate) struct Reduction<'a> {
    output: &'a Path,
    audience: Audience,
    deadline: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct Outcome {
    pub is_written: bool,
    /// A line for each function that could not be compared.
    pub undecided: Vec<String>,
    /// Why the program takes the function for no valid input.
    pub rejection: Option<Failure>,
}

impl<'a> Reduction<'a> {
    /// Fails at once if the test could not be written.
    pub fn new(output: &'a Path, audience: Audience, time: Option<Duration>) -> Result<Self, Failure> {
        Output::create(output)?;
        Ok(Self { output, audience, deadline: time.map(|time| Instant::now() + time) })
    }

    /// Takes the first function of that name on which the peer's passes fail.
    pub fn run(
        &self,
        mut peer: Peer,
        input: &Input,
        tables: &TargetOptions,
        name: Option<&str>,
        streams: &mut Streams,
    ) -> Result<Outcome, Failure> {
        let target = tables.target()?;
        let (module, functions) = read(input, &target, name)?;
        peer.arguments.splice(..0, other_triple(tables.mtriple.as_deref(), &module));
        let style =
            ProgressStyle::with_template("{elapsed} {human_pos} candidates, {msg}").expect("the template is valid");
        let progress = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);

        let best = Arc::new(Mutex::new(None::<String>));
        let keep =
            |case: &Case| *best.lock().unwrap_or_else(PoisonError::into_inner) = Some(self.test(&peer, case, tables));
        let _on_interrupt = cleanup::before_interrupt({
            let (best, path) = (best.clone(), self.output.to_owned());
            move || write_best(&best, &path)
        });
        let reducer = Reducer::new(&peer, &module, self.deadline, &progress, &keep);
        let mut outcome = Outcome::default();
        for function in &functions {
            // The function's own CPU has to outlast the attributes that name it.
            let target = tables.target_of(target.architecture(), function.target().cpu())?;
            let name = names::plain_name(function.name());
            match reducer.screen(function, &target).map_err(Failure::new)? {
                Screening::Passes => {}
                Screening::Undecided(reason) => outcome.undecided.push(format!("{name}: undecided: {reason}")),
                Screening::Rejected(cause) => {
                    outcome.rejection = Some(Failure::at(input, &function.error(cause)));
                    break;
                }
                Screening::Fails(case) => {
                    let reduced = reducer.reduce(*case).map_err(Failure::new)?;
                    progress.finish_and_clear();
                    write(self.output, &self.test(&peer, &reduced, tables), streams)?;
                    let kind = reduced.failure.kind.name();
                    let [before, after] = [function, &reduced.function].map(Function::instruction_count);
                    writeln!(streams.err, "{name}: {kind}: reduced from {before} instructions to {after}")?;
                    return Ok(Outcome { is_written: true, ..Outcome::default() });
                }
            }
        }
        Ok(outcome)
    }

    fn test(&self, peer: &Peer, case: &Case, tables: &TargetOptions) -> String {
        match self.audience {
            Audience::User => case.as_test(peer, &tables.table_flags()),
            Audience::LlvmDevelopers => case.as_test_for_llvm(peer, &tables.table_flags()),
        }
    }
}

fn write(path: &Path, test: &str, streams: &mut Streams) -> Result<(), Failure> {
    let mut output = Output::create(path)?;
    output.write(test.as_bytes())?;
    output.finish(streams)
}

/// The command is about to end, so an error can only be printed.
fn write_best(best: &Mutex<Option<String>>, path: &Path) {
    let Some(test) = best.lock().unwrap_or_else(PoisonError::into_inner).clone() else { return };
    let mut streams =
        Streams { input: &mut io::empty(), out: &mut io::stdout(), err: &mut anstream::stderr(), raw_out: None };
    _ = match write(path, &test, &mut streams) {
        Ok(()) => writeln!(streams.err, "interrupted: the smallest test so far is written"),
        Err(Failure(message)) => writeln!(streams.err, "{message}"),
    };
}

/// The document with the IR, and the functions to try.
fn read(input: &Input, target: &Target, name: Option<&str>) -> Result<(String, Vec<Function>), Failure> {
    let file = input.parse()?;
    let mut module = String::new();
    file.write_module(&mut module);
    let functions =
        file.functions(target).collect::<Result<Vec<_>, _>>().map_err(|error| Failure::at(input, &error))?;
    Ok((module, names::functions_called(functions, name, &input.name)?))
}

/// The flag for a system other than amdhsa, which the program is given first.
fn other_triple(asked: Option<&str>, module: &str) -> Option<String> {
    let (_, system) = asked.or_else(|| crate::llc::triple_of(module))?.split_once('-')?;
    (system != "amd-amdhsa").then(|| format!("-mtriple=amdgcn-{system}"))
}
