//! The command line: a file for each command, with its arguments.

pub(crate) mod args;
mod audit;
mod cc;
mod check;
mod compare;
mod encodings;
mod fold;
mod fuzz;
mod fuzz_ir;
mod pass_args;
mod prove;
mod reduce;
mod run;
mod splice;
mod test;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::Status;
use crate::io::{Failure, Streams};

const EXAMPLES: &str = "\
Examples:
  mirfold -mcpu=gfx1030 kernel.mir                   fold, and print the result
  mirfold -mcpu=gfx1030 --diff --explain kernel.mir  show what folds, and why the rest doesn't
  mirfold test mir-tests                             run .mir tests
  mirfold cc clang++-22 -O3 -c kernel.hip            compile with mirfold in place of LLVM's pass
  mirfold compare -p build                           show what that gains in each kernel of a build
  mirfold splice -mcpu=gfx90a kernel.ll -o kernel.o  compile LLVM IR, even without the plug-in

Options take one dash or two, as llc's do.
Exit status: 0 fine, 1 a finding, 2 bad input or usage, 3 `check`, `audit` or `prove` could not decide.";

/// Folds operands in machine IR for AMDGPU and targets like it.
#[derive(Parser)]
#[command(name = "mirfold", version, after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
#[command(args_override_self = true)]
pub(crate) struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    fold: fold::Options,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run a compiler so that it generates the GPU's code with the plug-in
    #[command(after_help = cc::EXAMPLES)]
    Cc(cc::Options),
    /// Compile with and without the plug-in, and set the kernels side by side
    #[command(after_help = compare::EXAMPLES)]
    Compare(compare::Options),
    /// Run .mir tests by their RUN and CHECK lines
    Test(test::Options),
    /// Compile LLVM IR with llc, and mirfold in place of its fold pass
    #[command(after_help = splice::EXAMPLES)]
    Splice(splice::Options),
    /// Compare two files by running their functions on many inputs
    #[command(after_help = "Example:\n  mirfold check -mcpu=gfx1030 kernel.mir folded.mir")]
    Check(check::Options),
    /// Find the machine pass of llc that changes what a function does
    #[command(after_help = audit::EXAMPLES)]
    Audit(audit::Options),
    /// Run one function, and list its side effects and results
    #[command(
        after_help = "Example:\n  mirfold run -mcpu=gfx1030 --exec 0xf --set vgpr0=1,2,3,4 --set sgpr4=0.5 kernel.mir"
    )]
    Run(run::Options),
    /// Test the passes, or those of another program, on random functions
    Fuzz(fuzz::Options),
    /// Shrink a function that a pass of llc crashes on or miscompiles to a small test
    #[command(after_help = reduce::EXAMPLES)]
    Reduce(reduce::Options),
    /// Test that LLVM encodes all that the target tables allow
    Encodings(encodings::Options),
    /// Have an SMT solver prove the rules, the twins and the analyses of bits
    #[command(after_help = prove::EXAMPLES)]
    Prove(prove::Options),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  mirfold completions bash > ~/.local/share/bash-completion/completions/mirfold")]
    Completions { shell: clap_complete::Shell },
}

pub(crate) fn parse(arguments: impl Iterator<Item = OsString>) -> Result<Arguments, clap::Error> {
    let command = Arguments::command();
    let arguments = args::with_double_dashes(&command, arguments);
    Arguments::from_arg_matches(&command.try_get_matches_from(arguments)?)
}

pub(crate) fn run(arguments: Arguments, streams: &mut Streams) -> u8 {
    let outcome = match arguments.command {
        None => fold::run(&arguments.fold, streams),
        Some(Command::Cc(options)) => cc::run(&options, streams),
        Some(Command::Compare(options)) => compare::run(&options, streams),
        Some(Command::Test(options)) => test::run(&options, streams),
        Some(Command::Splice(options)) => splice::run(&options, streams),
        Some(Command::Check(options)) => check::run(&options, streams),
        Some(Command::Audit(options)) => audit::run(&options, streams),
        Some(Command::Run(options)) => run::run(&options, streams),
        Some(Command::Fuzz(options)) if options.ir => fuzz_ir::run(&options, streams),
        Some(Command::Fuzz(options)) => fuzz::run(&options, streams),
        Some(Command::Reduce(options)) => reduce::run(&options, streams),
        Some(Command::Encodings(options)) => encodings::run(&options, streams),
        Some(Command::Prove(options)) => prove::run(&options, streams),
        Some(Command::Completions { shell }) => completions(shell, streams),
    };
    match outcome.and_then(|status| Ok(streams.out.flush().map(|()| status)?)) {
        Ok(Status::Fine) => 0,
        Ok(Status::Finding) => 1,
        Ok(Status::Undecided) => 3,
        Err(Failure(message)) => {
            // Nothing is left to report to if this fails too.
            _ = writeln!(streams.err, "{message}");
            2
        }
    }
}

fn completions(shell: clap_complete::Shell, streams: &mut Streams) -> Result<Status, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "mirfold", &mut script);
    streams.out.write_all(&script)?;
    Ok(Status::Fine)
}
