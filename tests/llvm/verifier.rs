//! The verifier's cases against llc's verifier.

use std::fs;

use crate::{llvm, output, verifier_cases};

#[test]
fn llc_accepts_what_is_valid_and_rejects_every_fault_but_wide_offsets() {
    let file = tempfile::Builder::new().suffix(".mir").tempfile().unwrap();
    for case in verifier_cases::all() {
        let accepts = |text: &str| {
            fs::write(&file, text).unwrap();
            let flags = ["-mtriple=amdgcn", "-mcpu", case.cpu, "-run-pass=none", "-verify-machineinstrs", "-o", "-"];
            output(llvm("llc").args(flags).arg(file.path()).env("LLVM_DISABLE_SYMBOLIZATION", "1")).status.success()
        };
        assert!(accepts(&case.valid), "{}", case.valid);
        // llc's encoder cuts an offset down to its field without a word.
        assert!(case.cause.starts_with("offset") || !accepts(&case.faulty), "{}", case.faulty);
    }
}
