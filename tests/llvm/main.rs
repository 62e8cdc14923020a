//! Tests that hold mirfold to LLVM 22's own tools. Run them with `cargo test --test llvm`.

mod audit;
mod encodings;
mod faults;
mod filecheck;
mod filecheck_cases;
mod frame_indexes;
mod fuzz;
mod fuzz_ir;
mod host;
mod host_programs;
mod mir_files;
mod miscompiles;
mod reduce;
mod round_trip;
mod splice;
mod verifier;
mod verifier_cases;
mod versions;

use std::process::{Command, Output, Stdio};

const MIRFOLD: &str = env!("CARGO_BIN_EXE_mirfold");

/// An LLVM tool by its plain name, such as `llc`.
fn llvm(tool: &str) -> Command {
    Command::new(format!("{tool}-22"))
}

/// Runs a command to its end, whatever its exit status.
#[track_caller]
fn output(command: &mut Command) -> Output {
    match command.stdin(Stdio::null()).output() {
        Ok(output) => output,
        Err(error) => {
            panic!("cannot run {:?} ({error}); these tests need LLVM 22 and llc-19 on PATH", command.get_program())
        }
    }
}

/// Runs a command that must succeed, and returns what it printed.
#[track_caller]
fn stdout(command: &mut Command) -> String {
    let output = output(command);
    assert!(output.status.success(), "{command:?} failed:\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
