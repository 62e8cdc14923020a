//! A reader that leaves early changes neither the work nor the exit status.

use std::fs;
use std::process::Command;

use crate::{MIRFOLD, SAMPLE, TYPED, edited, mirfold, result_of};

fn closed_pipe() -> std::io::PipeWriter {
    std::io::pipe().unwrap().1
}

fn status_unread(command: &mut Command) -> Option<i32> {
    command.stdout(closed_pipe()).stderr(closed_pipe()).status().unwrap().code()
}

#[test]
fn a_closed_pipe_ends_quietly() {
    assert_eq!(result_of(mirfold(&[], SAMPLE).stdout(closed_pipe())), "");
}

#[test]
fn a_failure_keeps_its_status() {
    let directory = tempfile::tempdir().unwrap();
    fs::write(directory.path().join("a.mir"), TYPED).unwrap();
    fs::write(directory.path().join("b.mir"), edited(TYPED, "S_MOV_B32 7", "S_MOV_B32 8")).unwrap();
    fs::write(directory.path().join("loop.mir"), "name: f\nbody: |\n  bb.0:\n  bb.1:\n    S_BRANCH %bb.1\n").unwrap();
    let cases = [
        ("check -mcpu=gfx900 a.mir a.mir", 0),
        ("check -mcpu=gfx900 a.mir b.mir", 1),
        ("test a.mir", 1),
        ("absent.mir", 2),
        ("run -mcpu=gfx900 --fuel 9 loop.mir", 3),
    ];
    for (arguments, status) in cases {
        let mut command = Command::new(MIRFOLD);
        assert_eq!(
            status_unread(command.args(arguments.split(' ')).current_dir(&directory)),
            Some(status),
            "{arguments}"
        );
    }
}

#[test]
fn the_output_is_written_though_nobody_reads_the_warnings() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let warned_of = edited(TYPED, "_e64 %1,", "_e64 1000,");
    assert_eq!(status_unread(mirfold(&["--check", "-o"], warned_of).arg(file.path())), Some(0));
    assert!(fs::read_to_string(&file).unwrap().contains("V_ADD_U32_e64 1000,"));
}
