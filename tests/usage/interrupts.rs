//! A signal leaves no temporary file and no child process behind.

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use crate::{MIRFOLD, TYPED, result_of};

/// An llc that holds a named pipe open for as long as it lives.
const SLOW_LLC: &str = r#"#!/bin/sh
[ "$1" = --version ] && echo LLVM version 22.1 amdgcn && exit
exec >alive
for tenth in $(seq 300); do sleep 0.1; done
echo finished
"#;

/// A directory with that llc, an old output, a test that uses both, and an empty `tmp`.
fn workplace() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    // Another process writes the script, so that no thread of this one still holds it open when it runs.
    let script = r#"printf %s "$0" >llc; chmod +x llc; mkfifo alive; mkdir tmp; printf precious >out"#;
    result_of(Command::new("sh").args(["-c", script, SLOW_LLC]).current_dir(&directory));
    fs::write(directory.path().join("in.mir"), format!("# RUN: mirfold splice --llc ./llc %s -o %t\n{TYPED}")).unwrap();
    directory
}

fn start(directory: &Path, script: &str) -> Child {
    let mut command = Command::new("sh");
    command.args(["-c", script, MIRFOLD]).current_dir(directory).env("TMPDIR", directory.join("tmp"));
    command.stdout(Stdio::null()).spawn().unwrap()
}

fn signal(child: &Child, number: i32) {
    result_of(Command::new("sh").args(["-c", &format!("kill -{number} {}", child.id())]));
}

#[test]
fn an_interrupted_command_cleans_up_and_dies_of_the_signal() {
    let commands = [
        "splice --llc ./llc in.mir -o out",
        "fuzz --against ./llc -mcpu=gfx900 -j1 --count 1",
        "test --trusted in.mir",
    ];
    for arguments in commands {
        let directory = workplace();
        let (root, names) = (directory.path(), |path: &Path| fs::read_dir(path).unwrap().count());
        let before = names(root);
        let mut child = start(root, &format!("exec \"$0\" {arguments}"));
        let mut alive = File::open(root.join("alive")).unwrap();
        assert_ne!(names(&root.join("tmp")), 0, "{arguments}");
        signal(&child, libc::SIGTERM);
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM), "{arguments}");
        assert_eq!((names(root), names(&root.join("tmp"))), (before, 0), "{arguments}");
        assert_eq!(fs::read_to_string(root.join("out")).unwrap(), "precious");
        let mut last_words = String::new();
        alive.read_to_string(&mut last_words).unwrap();
        assert_eq!(last_words, "", "{arguments}: llc ran to its end");
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let directory = workplace();
    let mut child = start(directory.path(), "trap '' HUP; exec \"$0\" splice --llc ./llc in.mir");
    let _alive = File::open(directory.path().join("alive")).unwrap();
    signal(&child, libc::SIGHUP);
    signal(&child, libc::SIGTERM);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
}
