//! The `mirfold` command.
//!
//! `commands` has the arguments of each command, and prints what it finds with the help of `io` and `reports`. `splice`,
//! `compare`, `launcher` and `filetest` are tools that need little of the library's insides. The other tools are in
//! the library's `tools`, and `audit` and `reduction` drive two of them.

mod audit;
mod clang;
mod commands;
mod compare;
mod filetest;
mod io;
mod launcher;
mod llc;
mod names;
mod plugin;
mod reduction;
mod reports;
mod splice;

use std::process::ExitCode;

use io::Streams;
use io::output::Pipe;

/// How a command ended, if its input was good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Fine,
    Undecided,
    Finding,
}

fn main() -> ExitCode {
    let arguments = commands::parse(std::env::args_os().skip(1)).unwrap_or_else(|error| error.exit());
    let mut streams = Streams {
        input: &mut std::io::stdin(),
        out: &mut Pipe(anstream::stdout()),
        err: &mut Pipe(anstream::stderr()),
        raw_out: Some(&mut Pipe(std::io::stdout())),
    };
    ExitCode::from(commands::run(arguments, &mut streams))
}
