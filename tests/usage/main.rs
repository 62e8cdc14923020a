//! The command and the library, used from outside with input as it really comes.

mod arithmetic;
mod builder;
mod checking;
mod damage;
mod files;
mod finished;
mod host;
#[cfg(unix)]
mod interrupts;
mod kill_flags;
#[cfg(unix)]
mod launcher;
mod layouts;
mod pipes;
mod prepass;
mod refusals;
mod reports;
mod rules;
mod stages;
mod tables;
mod tracing;
mod trust;
mod verifier;
mod versions;
mod waves;

use std::io::{Seek, Write};
use std::process::{Command, Output};

use mirfold::{Architecture, Target};

const MIRFOLD: &str = env!("CARGO_BIN_EXE_mirfold");

/// What `llc-22 -mcpu=gfx900 -stop-before=si-fold-operands` makes of `examples/kernels.ll`.
const SAMPLE: &str = include_str!("sample.mir");
const PEBBLE: &str = include_str!("../../targets/pebble.yaml");

/// As a person types one.
const TYPED: &str = "\
---
name: typed
tracksRegLiveness: true
registers:
  - { id: 0, class: vgpr_32 }
  - { id: 1, class: sreg_32 }
machineFunctionInfo:
  mode:
    ieee: false
body: |
  bb.0:
    liveins: $vgpr0
    %0 = COPY $vgpr0
    %1 = S_MOV_B32 7
    %2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec
    S_ENDPGM 0, implicit %2
...
";

fn gfx900() -> Target {
    Architecture::amdgpu().target("gfx900", "").unwrap()
}

/// The command, about to read `input` on standard input.
fn mirfold(arguments: &[&str], input: impl AsRef<[u8]>) -> Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
    let mut command = Command::new(MIRFOLD);
    command.arg("-mcpu=gfx900").args(arguments).stdin(file);
    command
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What a command printed that has to succeed without a message.
#[track_caller]
fn result_of(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success() && stderr.is_empty(), "{status}: {}", text(&stderr));
    text(&stdout)
}

#[track_caller]
fn folded(input: &str) -> String {
    result_of(&mut mirfold(&[], input))
}

/// Asserts that the command ends with status 2, no output, and `expected` in its message.
#[track_caller]
fn assert_refused(command: &mut Command, expected: &str) {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(text(&stderr).contains(expected), "expected {expected:?} in: {}", text(&stderr));
    assert_eq!((status.code(), &*text(&stdout)), (Some(2), ""), "{expected}");
}

/// `str::replace`, which has to find something.
#[track_caller]
fn edited(text: &str, old: &str, new: &str) -> String {
    assert!(text.contains(old), "{old:?} is not there");
    text.replace(old, new)
}

/// The ways in which editors save one text.
fn saved_forms(text: &str) -> Vec<(&'static str, String)> {
    vec![
        ("CRLF", edited(text, "\n", "\r\n")),
        ("CR", edited(text, "\n", "\r")),
        ("BOM", format!("\u{feff}{text}")),
        ("trailing spaces", edited(text, "\n", "  \n")),
        ("no final newline", text.trim_end().to_owned()),
        ("blank lines", format!("\n\n{}\n", edited(text, "\n", "\n\n"))),
        ("a comment in other scripts", format!("# größer, 大きい\n{text}# 終\n")),
    ]
}
