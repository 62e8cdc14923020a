//! What the RUN lines of a stranger's test can do.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{MIRFOLD, TYPED, text};

/// The exit status and the report.
fn test(directory: &Path, flags: &[&str], run: &str) -> (Option<i32>, String) {
    fs::write(directory.join("test.mir"), format!("# RUN: {run}\n{TYPED}")).unwrap();
    let output = Command::new(MIRFOLD).args(["test", "test.mir"]).args(flags).current_dir(directory).output().unwrap();
    (output.status.code(), text(&output.stdout))
}

/// Each RUN line makes the file `mark` if it is trusted, and only then.
fn assert_need_trust(directory: &Path, runs: &[&str]) {
    let mark = directory.join("mark");
    for run in runs {
        for flags in [&[][..], &["--update"]] {
            let (status, report) = test(directory, flags, run);
            assert!(status == Some(1) && report.contains("refused without --trusted"), "{run}: {report}");
            assert!(!mark.exists(), "{run}");
        }
        test(directory, &["--trusted"], run);
        assert!(fs::remove_file(&mark).is_ok(), "{run}");
    }
}

#[cfg(unix)]
#[test]
fn only_a_trusted_test_starts_programs() {
    let directory = tempfile::tempdir().unwrap();
    let script = r"printf '#!/bin/sh\n: >mark' >program; chmod +x program";
    crate::result_of(Command::new("sh").args(["-c", script]).current_dir(&directory));
    let runs = [
        "not mirfold splice --llc ./program %s",
        "llc splice -run-pass=none -llc=%S/program %s",
        "mirfold fuzz --against ./program --count 1 --out %t",
    ];
    assert_need_trust(directory.path(), &runs);
}

#[test]
fn only_a_trusted_test_writes_outside_its_temporary_files() {
    let directory = tempfile::tempdir().unwrap();
    let runs = [
        "cat %s > mark",
        "cat %s 2> %S/mark",
        "mirfold -mcpu=gfx900 %s -o mark",
        "llc -mcpu=gfx900 -run-pass=none %s --output=%S/mark",
        "mirfold fuzz --count 1 --write-inputs mark",
    ];
    assert_need_trust(directory.path(), &runs);
    assert!(test(directory.path(), &[], "cat %s > %t/../../mark").1.contains("refused without --trusted"));
    for harmless in ["-o %t", "> %t.mir", "-o /dev/null", "-o -", "2> /dev/null"] {
        assert_eq!(
            test(directory.path(), &[], &format!("mirfold -mcpu=gfx900 %s {harmless}")).0,
            Some(0),
            "{harmless}"
        );
    }
}

#[test]
fn only_regular_files_are_read() {
    let directory = tempfile::tempdir().unwrap();
    assert!(test(directory.path(), &[], "cat %S").1.contains("it is no regular file"));
}
