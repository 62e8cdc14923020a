//! `mirfold audit`, on LLVM's own pipeline.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{MIRFOLD, output};

/// The exit status, and all that was printed.
fn audit(file: &str, arguments: &[&str]) -> (Option<i32>, String) {
    let done = output(Command::new(MIRFOLD).arg("audit").arg(Path::new("tests/llvm").join(file)).args(arguments));
    (done.status.code(), String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned())
}

#[track_caller]
fn assert_says((status, report): (Option<i32>, String), expected_status: i32, expected: &str) {
    assert!(status == Some(expected_status) && report.contains(expected), "{status:?}: {report}");
}

#[test]
fn frame_lowering_is_blamed_and_its_stages_can_be_checked_again() {
    let directory = tempfile::tempdir().unwrap();
    let found = audit(
        "faults/stack-address-overwrites-scc.ll",
        &["-mcpu=gfx942", "--save-temps", directory.path().to_str().unwrap()],
    );
    assert!(found.1.contains(" 1 different, 0 undecided"), "{}", found.1);
    assert_says(found, 1, ": prologepilog is the first pass that changes what it does: the address differs");

    let mut stages: Vec<_> = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    stages.sort();
    let checked =
        output(Command::new(MIRFOLD).args(["check", "-mcpu=gfx942"]).args([&stages[0], stages.last().unwrap()]));
    assert_eq!(checked.status.code(), Some(1));
}

#[test]
fn the_fold_is_blamed_for_one_function_of_two() {
    let (status, report) = audit("audit/saturating.ll", &["-mcpu=gfx803", "--json"]);
    let report: serde_json::Value = serde_json::from_str(&report).unwrap();
    let culprit = |index: usize| ["function", "first_different"].map(|key| report["functions"][index][key].as_str());
    assert_eq!([culprit(0), culprit(1)], [[Some("saturating"), Some("si-fold-operands")], [Some("wrapping"), None]]);
    assert_eq!((status, report["different"].as_u64()), (Some(1), Some(1)));
    let stages = report["functions"][0]["stages"].as_array().unwrap();
    let difference = &stages.iter().find(|stage| stage["verdict"] == "different").unwrap()["difference"];
    assert_eq!([&difference["kind"], &difference["operand"]], ["value", "$vgpr0"]);
    assert_ne!(difference["before"]["value"], difference["after"]["value"]);

    assert_says(audit("audit/saturating.ll", &["-mcpu=gfx803", "--function=wrapping"]), 0, "1 function, ");
    assert_says(audit("audit/saturating.ll", &["-mcpu=gfx803", "--", "-O0"]), 0, " 0 different, 0 undecided");
}

#[test]
fn sound_passes_are_all_decided() {
    for cpu in ["-mcpu=gfx900", "-mcpu=gfx1200"] {
        assert_says(audit("audit/stages.ll", &[cpu, "--runs=8"]), 0, " 0 different, 0 undecided; reached 100%");
    }
}

#[test]
fn repaired_opcodes_and_merged_loads_are_no_difference() {
    for cpu in ["-mcpu=gfx700", "-mcpu=gfx1030"] {
        assert_says(audit("audit/merged.ll", &[cpu, "--runs=2", "-mtriple=amdgcn-amd-amdpal"]), 0, " 0 undecided");
    }
    assert_says(audit("audit/prologue.ll", &["-mcpu=gfx1250", "--runs=2"]), 0, " 0 undecided");
}

#[test]
fn whole_wave_code_is_compared_across_the_stages_that_cannot_be_run() {
    for llc in ["--llc=llc-22", "--llc=llc-19"] {
        assert_says(audit("audit/whole-wave.ll", &["-mcpu=gfx900", "--runs=2", llc]), 0, " 0 different, 0 undecided");
    }
}

#[test]
fn shaders_traps_and_waterfall_loops_raise_no_alarm() {
    for file in ["audit/shaders.ll", "audit/callees.ll"] {
        assert_says(audit(file, &["-mcpu=gfx1030", "--runs=4"]), 0, " 0 different, 0 undecided");
    }
}

#[test]
fn one_f64_literal_in_two_operands_has_an_encoding() {
    assert_says(audit("audit/shared-literal.ll", &["-mcpu=gfx1250", "--runs=1"]), 0, " 0 undecided");
}

#[test]
fn dpp_on_a_reversed_opcode_is_not_called_equal() {
    assert_says(audit("audit/reversed-dpp.ll", &["-mcpu=gfx900"]), 3, "gcn-dpp-combine is undecided");
}

#[test]
fn one_command_goes_from_opencl_to_a_test_for_llvm() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("test.mir");
    let arguments = ["-mcpu=gfx803", "--function=lower", "--reduce", path.to_str().unwrap(), "--", "-DLIMIT=65535u"];
    let (status, report) = audit("audit/saturating.cl", &arguments);
    for part in ["lower: si-fold-operands is the first", "saturating.cl:4:12", "4 |   out[i] = __builtin", "> %"] {
        assert!(status == Some(1) && report.contains(part), "{part}: {report}");
    }
    assert!(!report.contains("(line ") && !report.contains("by way of"), "{report}");

    let test = fs::read_to_string(&path).unwrap();
    let body = test.split("\nbody:").nth(1).unwrap();
    assert!(body.lines().count() <= 12 && body.contains("V_SUB_CO_U32_e64"), "{test}");
    let line = test.lines().next().unwrap().strip_prefix("# RUN: llc ").unwrap();
    let script = format!("llc-22 {}", line.replace("%s", "\"$0\"").replace("FileCheck", "FileCheck-22"));
    let status_of = |script: &str| output(Command::new("sh").args(["-c", script]).arg(&path)).status.code();
    assert_eq!([status_of(&script), status_of(&script.replace("si-fold-operands", "none"))], [Some(1), Some(0)]);
}

#[test]
fn hip_kernels_have_plain_names_and_their_stages_can_be_reduced() {
    let directory = tempfile::tempdir().unwrap();
    let stages = directory.path().to_str().unwrap();
    let run = |name| {
        let arguments =
            ["-mcpu=gfx803", "--json", "--save-temps", stages, "--function", name, "--", "-nogpuinc", "-nogpulib"];
        audit("audit/saturating.hip", &arguments)
    };
    assert_says(run("absent"), 2, "the functions are image::invert<3>, image::clear");
    let report: serde_json::Value = serde_json::from_str(&run("invert").1).unwrap();
    let [function] = &report["functions"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!([&function["name"], &function["function"]], ["image::invert<3>", "_ZN5image6invertILi3EEEvPj"]);
    let stage = function["stages"].as_array().unwrap().iter().find(|stage| stage["verdict"] == "different").unwrap();
    assert_eq!(stage["source"][0]["line"], 5);
    let cause = stage["difference"]["cause"]["after"]["instruction"].as_str().unwrap();
    let marked = stage["excerpt"].as_array().unwrap().iter().find(|row| row["is_marked"] == true).unwrap();
    assert!(cause.contains("V_SUB_CO_U32_e32") && marked["before"].as_str().unwrap().contains("V_SUB_CO_U32_e64"));

    let mut files: Vec<_> = fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.sort();
    let folded = files.iter().position(|file| file.to_str().unwrap().ends_with("-si-fold-operands.mir")).unwrap();
    let reduced = output(Command::new(MIRFOLD).args(["reduce", "-mcpu=gfx803"]).arg(&files[folded - 1]));
    assert_eq!(reduced.status.code(), Some(1), "{reduced:?}");
}

#[test]
fn an_audit_of_nothing_is_refused() {
    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    for (text, expected) in [
        ("target triple = \"x86_64-linux-gnu\"\ndefine void @f() { ret void }", "not for an AMD GPU"),
        ("declare void @f()", "compiles no function"),
    ] {
        fs::write(&file, text).unwrap();
        assert_says(audit(file.path().to_str().unwrap(), &["-mcpu=gfx900"]), 2, expected);
    }
}

#[test]
fn bundles_with_debug_locations_are_read() {
    let file = tempfile::NamedTempFile::new().unwrap();
    crate::stdout(crate::llvm("opt").args(["-passes=debugify", "tests/llvm/audit/stages.ll", "-o"]).arg(file.path()));
    let found = audit(file.path().to_str().unwrap(), &["-mcpu=gfx1030", "--runs=1"]);
    assert_says(found, 0, " 0 different, 0 undecided");
}

#[test]
fn bad_input_is_refused() {
    assert_says(audit("absent.ll", &["-mcpu=gfx900"]), 2, "absent.ll: ");
    assert_says(audit("audit.rs", &["-mcpu=gfx900", "-mtriple=amdgcn-amd-amdhsa"]), 2, "audit.rs:1:1: error");
    assert_says(audit("audit/saturating.ll", &["-mcpu=gfx900", "--function=absent"]), 2, "no function `absent`");
    assert_says(audit("../../examples/fold.mir", &["-mcpu=gfx900"]), 2, "this is machine IR");
    assert_says(audit("audit/saturating.ll", &["-mcpu=gfx900", "--", "-enable-new-pm"]), 2, "new pass manager");
    let table = tempfile::NamedTempFile::new().unwrap();
    fs::write(&table, "format: 1\ncpus: [{name: gfx1037, features: [gfx1030]}]\n").unwrap();
    let arguments = ["-mcpu=gfx1037", "--extend-target", table.path().to_str().unwrap()];
    assert_says(audit("audit/saturating.ll", &arguments), 2, "does not know the CPU gfx1037");
}

#[cfg(unix)]
#[test]
fn an_llc_that_crashes_or_hangs_is_a_finding() {
    let directory = tempfile::tempdir().unwrap();
    let crash = "echo \"2. Running pass 'Greedy' on function '@f'\" >&2; kill -KILL $$";
    for (name, body, expected) in
        [("crash", crash, "in the pass 'Greedy' on function '@f'"), ("hang", "exec sleep 60", "hangs")]
    {
        let path = directory.path().join(name);
        let script = format!("#!/bin/sh\ncase \"$*\" in *-print-changed*) {body};; esac\nexec llc-22 \"$@\"\n");
        // A file that this process has open for writing could not be run while other tests fork.
        let write = "printf %s \"$1\" >\"$0\" && chmod +x \"$0\"";
        crate::stdout(Command::new("sh").args(["-c", write]).arg(&path).arg(script));
        let arguments = ["-mcpu=gfx900", "--timeout=1", "--llc", path.to_str().unwrap()];
        assert_says(audit("audit/saturating.ll", &arguments), 1, expected);
    }
}
