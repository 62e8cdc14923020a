//! `mirfold reduce` on what llc writes, with the IR, the attributes and all the fields.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{MIRFOLD, output};

const SAMPLE: &str = include_str!("../usage/sample.mir");

/// The exit status, the messages, and the test if one was written.
fn reduce(directory: &Path, input: &str, arguments: &[&str]) -> (Option<i32>, String, Option<String>) {
    fs::write(directory.join("in.mir"), input).unwrap();
    let common = ["reduce", "-mcpu=gfx900", "in.mir", "-o", "test.mir"];
    let run = output(Command::new(MIRFOLD).current_dir(directory).args(common).args(arguments));
    let test = fs::read_to_string(directory.join("test.mir")).ok();
    (run.status.code(), String::from_utf8_lossy(&run.stderr).into_owned(), test)
}

fn run_line_passes(directory: &Path, test: &str) -> bool {
    let line = test.lines().next().unwrap().strip_prefix("# RUN: ").unwrap();
    let script = line.replace("%s", "test.mir").replace("| mirfold ", "| \"$0\" ");
    let status =
        output(Command::new("bash").current_dir(directory).args(["-o", "pipefail", "-c", &script, MIRFOLD])).status;
    assert!(!matches!(status.code(), Some(2 | 127)), "{script}");
    status.success()
}

#[test]
fn a_miscompile_in_a_kernel_becomes_a_small_test() {
    let planted = "    %900:sreg_64 = S_MOV_B64_IMM_PSEUDO 8589934593
    %901:vgpr_32 = COPY $vgpr0
    %902:vgpr_32 = V_XOR_B32_e64 %900.sub1, %901, implicit $exec
    S_NOP 0, implicit %902
";
    let at = SAMPLE.rfind("\nbody:").unwrap();
    let at = at + SAMPLE[at..].find("    %").unwrap();
    let (directory, input) = (tempfile::tempdir().unwrap(), [&SAMPLE[..at], planted, &SAMPLE[at..]].concat());
    let (status, messages, test) =
        reduce(directory.path(), &input, &["--against=llc-22", "-run-pass=si-shrink-instructions"]);
    assert_eq!(status, Some(1), "{messages}");
    let test = test.unwrap();
    assert!(test.lines().filter(|line| !line.starts_with('#')).count() < 18 && test.contains(".sub1"), "{test}");
    assert!(!run_line_passes(directory.path(), &test));
    assert!(run_line_passes(directory.path(), &test.replacen("si-shrink-instructions", "none", 1)));
}

#[test]
fn a_crash_keeps_the_global_that_it_needs() {
    let input = "--- |
  @unused = addrspace(3) global i32 poison
  @needed = addrspace(3) global i32 poison
  define void @f() { ret void }
...
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    %0:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @unused
    %1:sreg_32 = S_MOV_B32 target-flags(amdgpu-abs32-lo) @needed
    %2:sreg_32 = S_ADD_I32 %0, %1, implicit-def dead $scc
    S_ENDPGM 0, implicit %2
...
";
    let directory = tempfile::tempdir().unwrap();
    let script = r#"#!/bin/sh
for input; do :; done
[ "$3" = -run-pass=frail ] && grep -q ') @needed' "$input" && kill -KILL $$
[ $# = 1 ] && exec llc-22 "$1"
exec llc-22 "$1" "$2" -run-pass=none -o - "$input"
"#;
    output(Command::new("sh").current_dir(&directory).args(["-c", "printf %s \"$0\" > llc; chmod +x llc", script]));
    let (status, messages, test) = reduce(directory.path(), input, &["--against=./llc", "-run-pass=frail"]);
    assert!(status == Some(1) && messages.contains("f: crash"), "{messages}");
    let test = test.unwrap();
    assert!(test.contains("@needed =") && !test.contains("@unused") && !test.contains("S_ADD"), "{test}");
    assert!(!run_line_passes(directory.path(), &test));
}

#[test]
fn without_a_fault_no_test_is_written() {
    let directory = tempfile::tempdir().unwrap();
    let unreadable = SAMPLE.replace("\nexposesReturnsTwice:", "\nexposes:");
    for (input, argument, status, message) in [
        (SAMPLE, "-run-pass=machine-cse", 0, "nothing to reduce"),
        (SAMPLE, "-run-pass=machine-csx", 2, "machine-csx is not registered"),
        (SAMPLE, "--function=absent", 2, "no function `absent`"),
        (&unreadable, "-run-pass=machine-cse", 2, "unknown key 'exposes'"),
    ] {
        let result = reduce(directory.path(), input, &["--against=llc-22", argument]);
        assert!(result.0 == Some(status) && result.1.contains(message) && result.2.is_none(), "{result:?}");
    }
}

const SATURATING: &str = "name: f
tracksRegLiveness: true
machineFunctionInfo:
  mode: {fp32-input-denormals: false, fp32-output-denormals: false}
body: |
  bb.0:
    liveins: $vgpr0
    %0:vgpr_32 = COPY $vgpr0
    %1:sreg_32 = S_MOV_B32 65535
    %2:sreg_64 = V_CMP_NE_U32_e64 7, %0, implicit $exec
    %3:sreg_64 = SI_IF %2, %bb.2, implicit-def $exec, implicit-def dead $scc, implicit $exec
    S_BRANCH %bb.1
  bb.1:
    %4:vgpr_32, %5:sreg_64 = V_SUB_CO_U32_e64 %1, %0, -1, implicit $exec
    DS_WRITE_B32_gfx9 %0, %4, 0, 0, implicit $exec
  bb.2:
    SI_END_CF %3, implicit-def $exec, implicit-def dead $scc, implicit $exec
    S_ENDPGM 0
";

#[test]
fn it_ends_in_any_float_mode_and_keeps_branches_whole() {
    let (status, messages, test) = reduce(tempfile::tempdir().unwrap().path(), SATURATING, &[]);
    assert_eq!(status, Some(1), "{messages}");
    let test = test.unwrap();
    let body = test.split("\nbody:").nth(1).unwrap();
    assert!(body.contains("V_SUB_CO_U32_e64") && body.contains("SI_IF") == body.contains("SI_END_CF"), "{test}");
}

#[test]
fn ir_is_reduced_without_naming_a_pass() {
    let run = output(Command::new(MIRFOLD).args(["reduce", "-mcpu=gfx803", "tests/llvm/faults/sign-of-a-half.ll"]));
    let test = String::from_utf8_lossy(&run.stdout);
    assert!(run.status.code() == Some(1) && test.lines().next().unwrap().contains("si-peephole-sdwa"), "{run:?}");
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_best_test_so_far() {
    // This llc interrupts its caller once a step has removed the mode.
    let script = r#"#!/bin/sh
for input; do :; done
if [ "$3" = -run-pass=si-fold-operands ] && grep -q V_SUB "$input" && ! grep -q denormals "$input"
then kill -TERM $PPID; sleep 20; fi
exec llc-22 "$@"
"#;
    let directory = tempfile::tempdir().unwrap();
    output(Command::new("sh").current_dir(&directory).args(["-c", "printf %s \"$0\" > llc; chmod +x llc", script]));
    let (status, messages, test) = reduce(directory.path(), SATURATING, &["--against=./llc"]);
    assert!(status.is_none() && messages.contains("interrupted"), "{status:?}: {messages}");
    assert!(test.unwrap().contains("V_SUB_CO_U32_e64"));
}
