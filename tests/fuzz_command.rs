//! `mirfold fuzz` from outside, with small scripts in the place of another folder.

#![cfg(all(unix, feature = "cli"))]

use std::fs;
use std::path::Path;
use std::process::Command;

const MIRFOLD: &str = env!("CARGO_BIN_EXE_mirfold");

/// The exit status, and both streams.
fn mirfold(directory: &Path, arguments: &[&str]) -> (i32, String) {
    let output = Command::new(MIRFOLD).current_dir(directory).args(arguments).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn fuzz(arguments: &[&str]) -> (i32, String) {
    let directory = tempfile::tempdir().unwrap();
    let result = mirfold(directory.path(), &[&["fuzz"], arguments].concat());
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0, "it leaves no file");
    result
}

/// Runs against a folder that passes its input through `filter`. Returns the tests that were written too.
fn against(filter: &str, options: &[&str]) -> (i32, String, Vec<String>) {
    let directory = tempfile::tempdir().unwrap();
    let script =
        format!("#!/bin/sh\nfor input; do :; done\n[ $3 = -run-pass=none ] && exec cat \"$input\"\n{filter}\n");
    // Another process writes it: a child of this one could inherit the open file, which then cannot be run.
    let write = ["-c", "printf %s \"$0\" > folder; chmod +x folder", &script];
    assert!(Command::new("sh").current_dir(&directory).args(write).status().unwrap().success());
    let arguments = ["fuzz", "-mcpu=gfx900", "--against=./folder", "--count=24", "--max-findings=1", "-j1"];
    let (status, text) = mirfold(directory.path(), &[&arguments, options].concat());
    let files = fs::read_dir(directory.path().join("fuzz-findings")).into_iter().flatten();
    (status, text, files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect())
}

#[track_caller]
fn assert_finds(kind: &str, filter: &str, options: &[&str]) -> String {
    let (status, text, mut tests) = against(filter, options);
    assert_eq!((status, tests.len()), (1, 1), "{text}");
    assert!(text.contains(&format!("folder-{kind}-gfx900-fuzz-0-")), "{text}");
    tests.remove(0)
}

#[test]
fn a_clean_run_counts_functions_and_rules() {
    let (status, text) = fuzz(&["--count=50", "-run-pass=dead-mi-elimination"]);
    assert_eq!(status, 0, "{text}");
    assert!(
        ["50  functions", " 0  discarded", " 0  failed", "  dead-code"].iter().all(|part| text.contains(part)),
        "{text}"
    );
}

#[test]
fn written_inputs_are_the_same_each_time_and_verify() {
    let directory = tempfile::tempdir().unwrap();
    let arguments = ["fuzz", "--count=40", "--seed=9", "--write-inputs"];
    assert_eq!(mirfold(directory.path(), &[&arguments[..], &["inputs.mir"]].concat()).0, 0);
    let (_, printed) = mirfold(directory.path(), &[&arguments[..], &["-"]].concat());
    assert_eq!(printed, fs::read_to_string(directory.path().join("inputs.mir")).unwrap());
    let (status, text) = mirfold(directory.path(), &["-run-pass=none", "-verify-machineinstrs", "inputs.mir"]);
    assert_eq!((status, text.matches("\nbody:").count()), (0, 40), "{text}");
}

#[test]
fn bad_usage_is_refused() {
    for (arguments, cause) in [
        (&["-mcpu=gfx900,gfx1"][..], "unknown CPU `gfx1`"),
        (&["--count=0"], "--count"),
        (&["--time=nan"], "seconds"),
        (&["--against=./missing"], "cannot run `./missing`"),
        (&["--finish", "--llc=./missing/llc", "--count=1"], "cannot run `./missing/llc`"),
        (&["--finish", "--llc=true"], "llvm-mc"),
        (&["-run-pass=machine-cse"], "--against tests another program's"),
        (&["-passes=machine-cse"], "--against"),
        (&["--llc=llc-22"], "--finish"),
        (&["--target-file=other.yaml"], "AMDGPU"),
        (&["--write-inputs=-", "--count=100001"], "100000 at most"),
        (&["--against=false", "--count=3"], "nothing was tested"),
    ] {
        let (status, text) = fuzz(arguments);
        assert!(status == 2 && text.contains(cause), "{arguments:?}: {status}: {text}");
    }
}

#[test]
fn a_folder_that_changes_nothing_passes() {
    let (status, text, tests) = against("cat \"$input\"", &[]);
    assert_eq!((status, tests.len()), (0, 0), "{text}");
}

#[test]
fn a_crash_is_traced_to_its_function_and_reduced() {
    let test = assert_finds("crash", "grep -q REG_SEQUENCE \"$input\" && kill -KILL $$; cat \"$input\"", &[]);
    assert_eq!(test.matches(" = REG_SEQUENCE").count(), 1, "{test}");
}

#[test]
fn any_pipeline_reaches_the_program_and_the_run_line() {
    let filter = "[ \"$4\" = 'a b' ] && sed 's/S_MOV_B32 -1$/S_MOV_B32 -2/' \"$input\"";
    let test = assert_finds("wrong-value", filter, &["-passes=x(y),z", "--", "a b"]);
    let run = "# RUN: ./folder -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 '-passes=x(y),z' 'a b' -o - %s | mirfold check";
    assert!(test.starts_with(run), "{test}");
}

#[test]
fn a_pass_that_the_program_lacks_is_no_crash() {
    let (status, text, tests) = against("echo no pass is called cse >&2; exit 1", &["-run-pass=cse"]);
    assert!(status == 2 && text.contains("no pass is called cse") && tests.is_empty(), "{text}");
}

#[test]
fn a_folder_that_hangs_is_stopped() {
    let (status, text, _) = against("exec sleep 100", &["--timeout=1", "--count=2"]);
    assert!(status == 1 && text.contains("folder-timeout-"), "{text}");
}

#[test]
fn unreadable_and_missing_output_is_invalid() {
    assert!(assert_finds("invalid-output", "sed s/S_MOV_B32/S_MOVE/ \"$input\"", &[]).contains("S_MOVE"));
    assert_finds("invalid-output", "true", &[]);
}

#[test]
fn a_wrong_value_becomes_a_test_that_mirfold_can_run() {
    let test = assert_finds("wrong-value", "sed 's/S_MOV_B32 -1$/S_MOV_B32 -2/' \"$input\"", &[]);
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("found.mir"), &test).unwrap();
    let (status, text) = mirfold(directory.path(), &["test", "found.mir"]);
    assert!(status == 0 && test.contains("S_MOV_B32 -2"), "{text}{test}");
}
