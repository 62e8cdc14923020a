//! `mirfold fuzz --ir`, on llc alone and on an llc with a planted fault. The plug-in's tests have the rest.

#![cfg(unix)]

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{MIRFOLD, output, stdout};

/// The exit status, and all that was printed.
fn fuzz(directory: &Path, arguments: &[&str]) -> (Option<i32>, String) {
    let done = output(Command::new(MIRFOLD).current_dir(directory).args(["fuzz", "--ir"]).args(arguments));
    (done.status.code(), String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
}

/// Runs against an llc that passes its machine IR through `sed` with this script. Returns the first test too.
fn fuzz_edited(script: &str, threads: &str) -> (String, String) {
    let directory = tempfile::tempdir().unwrap();
    let edit = format!("llc-22 \"$@\" | sed '{script}'; exit");
    let llc = format!("#!/bin/sh\ncase \"$*\" in *-stop-after*) {edit};; esac\nexec llc-22 \"$@\"\n");
    // A file that this process has open for writing could not be run while other tests fork.
    let write = "printf %s \"$0\" >llc && chmod +x llc";
    stdout(Command::new("sh").current_dir(&directory).args(["-c", write, &llc]));
    let arguments = ["-mcpu=gfx942", "--llc=./llc", "--count=12", "--max-findings=1", "-j", threads];
    let (status, report) = fuzz(directory.path(), &arguments);
    assert_eq!(status, Some(1), "{report}");
    let test = fs::read_dir(directory.path().join("fuzz-findings")).unwrap().next().unwrap().unwrap().path();
    let untimed: Vec<&str> = report.lines().filter(|line| !line.ends_with(" a second")).collect();
    (untimed.join("\n"), fs::read_to_string(test).unwrap())
}

#[test]
fn a_wrong_opcode_in_the_finished_code_is_found_and_reduced_alike_on_any_number_of_threads() {
    let fault = "s/V_AND_B32_e32/V_OR_B32_e32/";
    let (report, test) = fuzz_edited(fault, "1");
    assert!(report.contains("wrong-value: the finished function does something else"), "{report}");
    assert!(test.starts_with("; RUN: %mirfold audit --llc=./llc -mcpu=gfx942 "), "{test}");
    assert!(test.lines().filter(|line| line.starts_with("  ")).count() <= 12, "{test}");
    assert_eq!((report, test), fuzz_edited(fault, "3"));
}

#[test]
fn bad_usage_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("text.so"), "no library").unwrap();
    for (arguments, expected) in [
        (["--plugin", "absent.so"], "absent.so: "),
        (["--plugin", "text.so"], "cannot load text.so as mirfold's plug-in"),
        (["--llc", "./absent"], "cannot run `./absent`"),
        (["-mcpu", "gfx1"], "the CPUs are"),
        (["--against", "llc-22"], "cannot be used with"),
    ] {
        let (status, report) = fuzz(directory.path(), &arguments);
        assert!(status == Some(2) && report.contains(expected), "{status:?}: {report}");
    }
}
