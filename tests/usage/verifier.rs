//! Faults that only the verifier or the reader sees, each beside its valid neighbour.

#[path = "../llvm/verifier_cases.rs"]
mod cases;

use crate::{assert_refused, mirfold, result_of};

#[test]
fn each_fault_is_named_and_its_neighbour_passes() {
    for case in cases::all() {
        let verify = |text: &str| mirfold(&["-mcpu", case.cpu, "-run-pass=none", "-verify-machineinstrs"], text);
        result_of(&mut verify(&case.valid));
        assert_refused(&mut verify(&case.faulty), case.cause);
    }
}
