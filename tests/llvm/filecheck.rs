//! `mirfold test` against FileCheck, and the outputs of `mir-tests/` against llc's verifier.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::filecheck_cases::{disagreements, mirfold_passes};
use crate::{MIRFOLD, llvm, mir_files, output, stdout};

/// Gives a real shell the programs of RUN lines. Each use of mirfold without `not` leaves its arguments, messages and
/// output in `$RECORDS`.
const PRELUDE: &str = r#"
set -eo pipefail
FileCheck() { FileCheck-22 "$@"; }
llc() { mirfold "$@"; }
not() { if RECORDS=$SCRATCH "$@"; then return 1; fi; }
mirfold() {
    local record status=0
    record=$(mktemp -d "$RECORDS/XXXXXX")
    printf '%s\n' "$@" >"$record/args"
    "$MIRFOLD" "$@" >"$record/stdout" 2>"$record/stderr" || status=$?
    cat "$record/stderr" >&2
    cat "$record/stdout"
    return $status
}
"#;

#[test]
fn filecheck_and_mirfold_give_the_tabled_verdicts() {
    let filecheck_passes = |directory: &Path, options: &str| {
        let mut command = llvm("FileCheck");
        command.current_dir(directory).args(["checks", "--input-file=input"]).args(options.split_whitespace());
        output(&mut command).status.success()
    };
    assert_eq!(disagreements(filecheck_passes), [""; 0], "FileCheck");
    assert_eq!(disagreements(mirfold_passes), [""; 0], "mirfold");
}

#[test]
fn mir_tests_pass_under_filecheck_and_llc_accepts_their_output() {
    stdout(llvm("FileCheck").arg("--version"));
    let mut verified = 0;
    for test in mir_files::all() {
        stdout(Command::new(MIRFOLD).arg("test").arg(&test));
        let (records, scratch) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        run_in_shell(&test, records.path(), scratch.path());
        for record in fs::read_dir(&records).unwrap() {
            verified += usize::from(verify(&test, &record.unwrap().path()));
        }
    }
    assert!(verified > 0, "llc was given no output to verify");
}

fn run_in_shell(test: &Path, records: &Path, scratch: &Path) {
    let text = fs::read_to_string(test).unwrap();
    let lines: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim_end())).collect();
    let script = [("%s", r#""$TEST""#), ("%S", r#""${TEST%/*}""#), ("%t", r#""$SCRATCH"/tmp"#)]
        .iter()
        .fold(lines.join("\n"), |script, (from, to)| script.replace(from, to));
    let mut shell = Command::new("bash");
    shell.arg("-c").arg(format!("{PRELUDE}{script}"));
    shell.env("MIRFOLD", MIRFOLD).env("TEST", test).env("RECORDS", records).env("SCRATCH", scratch);
    let result = output(&mut shell);
    assert!(result.status.success(), "{}:\n{}", test.display(), String::from_utf8_lossy(&result.stderr));
}

/// Has llc verify one recorded output. Returns false if that is not MIR for the built-in target, or if mirfold warned
/// that its input was already illegal.
fn verify(test: &Path, record: &Path) -> bool {
    let read = |name: &str| fs::read_to_string(record.join(name)).unwrap();
    let args = read("args");
    let file = record.join(option(&args, "o").filter(|file| *file != "-").unwrap_or("stdout"));
    let is_mir = fs::read_to_string(&file).unwrap().lines().any(|line| line.starts_with("body:"));
    let has_own_tables = ["target-file", "extend-target"].iter().any(|name| option(&args, name).is_some());
    if !is_mir || has_own_tables || read("stderr").contains("warning") {
        return false;
    }
    let mut llc = llvm("llc");
    llc.arg(format!("-mtriple={}", option(&args, "mtriple").unwrap_or("amdgcn")));
    llc.args(["mcpu", "mattr"].iter().filter_map(|name| Some(format!("-{name}={}", option(&args, name)?))));
    let result = output(llc.args(["-x=mir", "-run-pass=none", "-verify-machineinstrs", "-filetype=null"]).arg(file));
    assert!(result.status.success(), "{}: {llc:?}:\n{}", test.display(), String::from_utf8_lossy(&result.stderr));
    true
}

/// The value of an option among arguments that are listed one to a line.
fn option<'a>(args: &'a str, name: &str) -> Option<&'a str> {
    let mut args = args.lines();
    let rest = args.find_map(|arg| {
        let rest = arg.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)?;
        (rest.is_empty() || rest.starts_with('=')).then_some(rest)
    })?;
    rest.strip_prefix('=').or_else(|| args.next())
}
