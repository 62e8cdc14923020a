//! `mirfold check`: compares the functions of two files by running them.

use std::path::PathBuf;

use clap::Args;
use hashbrown::HashMap;
use mirfold::internals::{CompareOptions, DEFAULT_FUEL, FunctionInternals, NewValues, check_runnable, compare};
use mirfold::{Function, MirFile, Target};
use rayon::iter::{IndexedParallelIterator, IntoParallelIterator, IntoParallelRefIterator, ParallelIterator};

use super::args::TargetOptions;
use crate::Status;
use crate::io::files::{self, Input};
use crate::io::{Failure, Streams};
use crate::names;
use crate::reports::verdicts;

const DEFAULT_RUNS: u32 = CompareOptions::THOROUGH.runs;

#[derive(Args, Debug)]
pub(super) struct Options {
    /// The .mir file before a pass, or - for standard input
    before: PathBuf,
    /// The .mir file after it, or - for standard input
    after: PathBuf,
    /// Check only the function of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many inputs to try for each function
    #[arg(long, value_name = "N", default_value_t = DEFAULT_RUNS, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    runs: u32,
    /// How many steps one run may take
    #[arg(long, value_name = "N", default_value_t = DEFAULT_FUEL, value_parser = fuel_parser())]
    fuel: u64,
    /// Judge by side effects alone, for a pass that may compute other values on the way
    #[arg(long)]
    allow_new_values: bool,
    /// The first file comes straight from instruction selection, before si-fix-sgpr-copies
    #[arg(long)]
    after_selection: bool,
    #[command(flatten)]
    target: TargetOptions,
}

pub(super) fn fuel_parser() -> impl clap::builder::TypedValueParser<Value = u64> {
    clap::value_parser!(u64).range(1..=10 * DEFAULT_FUEL)
}

/// The functions of a file that a command is to run: all of them, or the one that is named.
pub(super) fn functions(input: &Input, target: &Target, wanted: Option<&str>) -> Result<Vec<Function>, Failure> {
    let file: MirFile = input.parse()?;
    let results: Vec<_> =
        (0..file.function_count()).into_par_iter().map(|index| file.function(index, target)).collect();
    let in_file = |error| Failure::at(input, &error);
    let functions = results.into_iter().collect::<Result<_, _>>().map_err(in_file)?;
    let functions = names::functions_called(functions, wanted, &input.name)?;
    let faults: Vec<_> = functions.par_iter().map(check_runnable).collect();
    faults.into_iter().collect::<Result<(), _>>().map_err(in_file)?;
    Ok(functions)
}

pub(super) fn run(options: &Options, streams: &mut Streams) -> Result<Status, Failure> {
    if files::is_dash(&options.before) && files::is_dash(&options.after) {
        return Err(Failure::new("only one of the files can be standard input"));
    }
    let target = options.target.target()?;
    let inputs = [files::read_input(&options.before, streams)?, files::read_input(&options.after, streams)?];
    let read = |input| functions(input, &target, options.function.as_deref());
    let before = read(&inputs[0])?;
    let after = read(&inputs[1])?;
    let others = by_name(&inputs[1], &after)?;
    for (functions, names, other) in
        [(&before, &others, &inputs[1]), (&after, &by_name(&inputs[0], &before)?, &inputs[0])]
    {
        if let Some(alone) = functions.iter().find(|function| !names.contains_key(function.name())) {
            return Err(Failure::new(format!("{}: there is no function `{}`", other.name, alone.name())));
        }
    }
    let Options { seed, runs, fuel, after_selection: is_just_selected, .. } = *options;
    let new_values = if options.allow_new_values { NewValues::Ignore } else { NewValues::Search };
    let options = CompareOptions { seed, runs, fuel, new_values, is_just_selected, ..CompareOptions::THOROUGH.clone() };
    let comparisons: Vec<_> = before
        .par_iter()
        .with_max_len(1)
        .map(|function| (function.name().to_owned(), compare(function, others[function.name()], &options)))
        .collect();
    Ok(verdicts::print(&comparisons, streams.out)?)
}

fn by_name<'a>(input: &Input, functions: &'a [Function]) -> Result<HashMap<&'a str, &'a Function>, Failure> {
    let mut names = HashMap::new();
    match functions.iter().find(|function| names.insert(function.name(), *function).is_some()) {
        Some(twice) => Err(Failure::new(format!(
            "{}:{}: a second function is called `{}`",
            input.name,
            twice.line(),
            twice.name()
        ))),
        None => Ok(names),
    }
}
