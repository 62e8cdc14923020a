//! Nothing is lost on the way through.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{MIRFOLD, llvm, stdout};

#[test]
fn llc_reads_our_copy_of_its_output_as_it_reads_its_own() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/kernels.ll");
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("kernels.mir");
    for (cpu, selector) in [("gfx803", "0"), ("gfx942", "0"), ("gfx1100", "0"), ("gfx1030", "1")] {
        let cpu = format!("-mcpu={cpu}");
        let flags = [&cpu, &format!("-global-isel={selector}"), "-stop-before=si-fold-operands", "-o", "-"];
        let original = stdout(llvm("llc").args(flags).arg(&source));
        let reread = |text: &str| {
            fs::write(&path, text).unwrap();
            stdout(llvm("llc").args([&cpu, "-run-pass=none", "-o", "-"]).arg(&path))
        };
        // llc cannot read back the implicit operand that it prints on wave32.
        let expected = reread(&original.replace("implicit $vcc_lo", "implicit $vcc"));
        fs::write(&path, original).unwrap();
        let copy = stdout(Command::new(MIRFOLD).args([&cpu, "-run-pass=none", "-verify-machineinstrs"]).arg(&path));
        assert_eq!(reread(&copy), expected, "{cpu}");
    }
}
