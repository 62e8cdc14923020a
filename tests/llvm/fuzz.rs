//! LLVM's verifier accepts what the fuzzer generates, and what the passes make of it.

use std::path::Path;
use std::process::Command;

use super::{MIRFOLD, llvm, output, stdout};

const TRIPLE: &str = "-mtriple=amdgcn-amd-amdhsa";

/// `MIRFOLD_FUZZ_SAMPLE` sets another.
fn sample_size() -> u32 {
    std::env::var("MIRFOLD_FUZZ_SAMPLE").map_or(400, |size| size.parse().expect("the sample's size is a number"))
}

/// llc is far slower on one large file than on several small ones.
const BATCH: u32 = 200;

/// What llc has against a file, without its listing of the function.
fn objection(file: &Path) -> Option<String> {
    let flags = [TRIPLE, "-run-pass=none", "-verify-machineinstrs", "-filetype=null"];
    let run = output(llvm("llc").args(flags).arg(file));
    let text = String::from_utf8_lossy(&run.stderr);
    let lines = text[text.find("*** Bad machine code").unwrap_or(0)..].lines().take(6);
    (!run.status.success()).then(|| lines.collect::<Vec<_>>().join("\n"))
}

/// The file names each function's CPU, so neither program needs `-mcpu` to read it.
fn check_sample(target: &[&str], pass: &str, count: u32) {
    let directory = tempfile::tempdir().unwrap();
    let [inputs, outputs] = ["inputs.mir", "outputs.mir"].map(|name| directory.path().join(name));
    let (run_pass, mut objections) = (format!("-run-pass={pass}"), Vec::new());
    for seed in 0..count.div_ceil(BATCH) {
        let size = BATCH.min(count - seed * BATCH);
        let batch = [format!("--seed={seed}"), format!("--count={size}")];
        stdout(
            Command::new(MIRFOLD).args(["fuzz", &run_pass]).args(batch).args(target).arg("--write-inputs").arg(&inputs),
        );
        stdout(Command::new(MIRFOLD).arg(&run_pass).arg(&inputs).arg("-o").arg(&outputs));
        assert_eq!(std::fs::read_to_string(&outputs).unwrap().matches("\nbody:").count(), size as usize);
        // The inputs of the other passes are illegal on purpose.
        let of_input = (pass == "si-fold-operands").then(|| objection(&inputs)).flatten();
        let found = of_input.map(|text| ("input", text)).or_else(|| Some(("output", objection(&outputs)?)));
        objections.extend(found.map(|(side, text)| format!("an {side} of seed {seed}: {text}")));
    }
    assert!(objections.is_empty(), "{}", objections.join("\n\n"));
}

#[test]
fn inputs_and_folded_outputs_verify() {
    check_sample(&[], "si-fold-operands", sample_size());
}

#[test]
fn those_of_other_cpus_and_features_verify() {
    check_sample(&["-mcpu=gfx700,gfx906,gfx950,gfx1010,gfx1250"], "si-fold-operands", sample_size() / 4);
    check_sample(
        &["-mcpu=gfx1100,gfx1200", "-mattr=+wavefrontsize64,+real-true16"],
        "si-fold-operands",
        sample_size() / 4,
    );
}

#[test]
fn the_outputs_of_the_prepass_verify() {
    check_sample(&[], "regalloc-prepass", sample_size() / 2);
}

#[test]
fn the_fuzzer_finds_a_fault_in_llc() {
    let directory = tempfile::tempdir().unwrap();
    let flags = ["fuzz", "--against=llc-22", "--count=1024", "--max-findings=1", "--out"];
    let run = output(Command::new(MIRFOLD).args(flags).arg(directory.path()));
    assert_eq!(run.status.code(), Some(1), "{run:?}");
    assert_eq!(std::fs::read_dir(directory.path()).unwrap().count(), 1);
}

/// llc has faults of its own that show in about one function in 800. This seed's first 400 meet none of them.
#[test]
fn llc_finishes_what_the_fold_makes() {
    let directory = tempfile::tempdir().unwrap();
    let count = sample_size();
    let report = stdout(
        Command::new(MIRFOLD)
            .args(["fuzz", "--finish", "--seed=1", &format!("--count={count}"), "--out"])
            .arg(directory.path()),
    );
    let discarded = report.lines().find_map(|line| line.strip_suffix("  discarded")?.trim().parse::<u32>().ok());
    assert!(discarded.unwrap() * 8 <= count, "{report}");
}

/// Frame lowering needs the stack pointer, of which neither the verifier nor the interpreter knows.
#[cfg(unix)]
#[test]
fn an_output_that_llc_cannot_finish_is_found_and_reduced() {
    let directory = tempfile::tempdir().unwrap();
    let script = "#!/bin/sh\nfor input; do :; done\nsed /stackPtrOffsetReg/d \"$input\"\n";
    stdout(Command::new("sh").current_dir(&directory).args([
        "-c",
        "printf %s \"$0\" > folder; chmod +x folder",
        script,
    ]));
    let flags = ["fuzz", "-mcpu=gfx942", "--against=./folder", "--finish", "--count=60", "--max-findings=1", "-j1"];
    let run = output(Command::new(MIRFOLD).current_dir(&directory).args(flags));
    assert_eq!(run.status.code(), Some(1), "{run:?}");
    let finding = std::fs::read_dir(directory.path().join("fuzz-findings")).unwrap().next().unwrap().unwrap();
    let test = std::fs::read_to_string(finding.path()).unwrap();
    assert!(test.contains("# unfinished: llc:") && test.split("body:").nth(1).unwrap().lines().count() < 12, "{test}");
}

#[test]
fn passes_in_the_wrong_order_are_bad_usage() {
    let flags = ["fuzz", "--against=llc-22", "--count=8", "-start-before=greedy", "-stop-after=machine-cse"];
    let run = output(Command::new(MIRFOLD).args(flags));
    assert!(run.status.code() == Some(2) && String::from_utf8_lossy(&run.stderr).contains("refuses"), "{run:?}");
}
