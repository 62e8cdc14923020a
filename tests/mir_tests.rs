//! Runs each file of `mir-tests/` through `mirfold test`, as a test named after it, and the table of FileCheck verdicts.

#[path = "llvm/filecheck_cases.rs"]
mod filecheck_cases;
#[path = "llvm/mir_files.rs"]
mod mir_files;

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let trials = mir_files::all().into_iter().map(|path| {
        let name = path.strip_prefix(mir_files::DIRECTORY).unwrap().display().to_string();
        Trial::test(name, move || run(&path))
    });
    let hazards =
        mir_files::all().into_iter().filter(|path| path.starts_with(Path::new(mir_files::DIRECTORY).join("hazards")));
    let controls = hazards.map(|path| {
        let name = format!("fails_with_no_pass/{}", path.file_name().unwrap().display());
        Trial::test(name, move || fails_with_no_pass(&path))
    });
    let verdicts = Trial::test("filecheck_verdicts", || {
        let wrong = filecheck_cases::disagreements(filecheck_cases::mirfold_passes);
        if wrong.is_empty() { Ok(()) } else { Err(wrong.join("\n").into()) }
    });
    libtest_mimic::run(&Arguments::from_args(), trials.chain(controls).chain([verdicts]).collect()).exit_code()
}

fn run(path: &Path) -> Result<(), Failed> {
    let output = Command::new(env!("CARGO_BIN_EXE_mirfold")).args(["test", "--strict"]).arg(path).output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into())
}

/// A test that only forbids a fold would pass with a folder that does nothing, so each hazard needs one that must happen.
fn fails_with_no_pass(path: &Path) -> Result<(), Failed> {
    let without_passes = |line: &str| {
        let words: Vec<_> = line.split(' ').filter(|word| !word.contains("-run-pass=")).collect();
        let line = words.join(" ").replace(" llc -", " llc -run-pass=none -");
        line.replace(" mirfold -", " mirfold -run-pass=none -")
    };
    let text = fs::read_to_string(path)?;
    let lines =
        text.split_inclusive('\n').map(|line| if line.contains("RUN:") { without_passes(line) } else { line.into() });
    let copy = tempfile::NamedTempFile::new()?;
    fs::write(&copy, lines.collect::<String>())?;
    match run(copy.path()) {
        Err(failure) if failure.message().is_some_and(|message| message.contains("CHECK")) => Ok(()),
        Err(failure) => Err(failure),
        Ok(()) => Err("its CHECK lines hold with no pass run; add a neighbour that must fold".into()),
    }
}
