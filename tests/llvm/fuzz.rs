//! LLVM's verifier accepts what the fuzzer generates, and what the passes make of it.

use std::path::Path;
use std::process::Command;

use super::{MIRFOLD, llvm, stdout};

/// `MIRFOLD_FUZZ_SAMPLE` sets another.
fn sample_size() -> u32 {
    std::env::var("MIRFOLD_FUZZ_SAMPLE").map_or(400, |size| size.parse().expect("the sample's size is a number"))
}

fn assert_verifies(file: &Path) {
    let flags = ["-mtriple=amdgcn-amd-amdhsa", "-run-pass=none", "-verify-machineinstrs", "-filetype=null"];
    stdout(llvm("llc").args(flags).arg(file));
}

/// The file names each function's CPU, so neither program needs `-mcpu` to read it.
fn check_sample(target: &[&str], pass: &str, count: u32) {
    let directory = tempfile::tempdir().unwrap();
    let [inputs, outputs] = ["inputs.mir", "outputs.mir"].map(|name| directory.path().join(name));
    let (run_pass, size) = (format!("-run-pass={pass}"), format!("--count={count}"));
    stdout(Command::new(MIRFOLD).args(["fuzz", &run_pass, &size]).args(target).arg("--write-inputs").arg(&inputs));
    stdout(Command::new(MIRFOLD).arg(run_pass).arg(&inputs).arg("-o").arg(&outputs));
    assert_eq!(std::fs::read_to_string(&outputs).unwrap().matches("\nbody:").count(), count as usize);
    if pass == "si-fold-operands" {
        assert_verifies(&inputs);
    }
    assert_verifies(&outputs);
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
