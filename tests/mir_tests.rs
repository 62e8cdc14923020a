//! Runs each file of `mir-tests/` through `mirfold test`, as a test named after it, and the table of FileCheck verdicts.

#[path = "llvm/filecheck_cases.rs"]
mod filecheck_cases;
#[path = "llvm/mir_files.rs"]
mod mir_files;

use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let trials = mir_files::all().into_iter().map(|path| {
        let name = path.strip_prefix(mir_files::DIRECTORY).unwrap().display().to_string();
        Trial::test(name, move || run(&path))
    });
    let verdicts = Trial::test("filecheck_verdicts", || {
        let wrong = filecheck_cases::disagreements(filecheck_cases::mirfold_passes);
        if wrong.is_empty() { Ok(()) } else { Err(wrong.join("\n").into()) }
    });
    libtest_mimic::run(&Arguments::from_args(), trials.chain([verdicts]).collect()).exit_code()
}

fn run(path: &Path) -> Result<(), Failed> {
    let output = Command::new(env!("CARGO_BIN_EXE_mirfold")).args(["test", "--strict"]).arg(path).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}
