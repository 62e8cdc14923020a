//! `mirfold encodings`, and whether what is folded survives being encoded.

use std::process::Command;

use crate::{MIRFOLD, output, stdout};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn encodings(arguments: &[&str]) -> Command {
    let mut command = Command::new(MIRFOLD);
    command.arg("encodings").args(arguments);
    command
}

#[test]
fn no_pass_may_give_a_matrix_addend_a_constant_that_the_assembler_refuses() {
    assert!(stdout(&mut encodings(&["-mcpu=gfx1200", "--opcodes=V_WMMA_BF16"])).starts_with("0 findings"));
}

#[test]
fn a_sample_of_each_family_is_clean() {
    let cpus = "-mcpu=gfx600,gfx704,gfx803,gfx906,gfx908,gfx90a,gfx950,gfx1010,gfx1030,gfx1100,gfx1201,gfx1250";
    let report = stdout(&mut encodings(&[cpus, "--sample=300", "--seed=1"]));
    assert!(report.starts_with("0 findings") && report.contains(" 3600 opcodes"), "{report}");
}

#[test]
fn tables_that_offer_too_much_are_found_out() {
    let mut command = encodings(&["-mcpu=gfx90a", "--opcodes=V_FMAC_F32_e64,V_MUL_LEGACY_F32_e32"]);
    let files = ["generated/cpus", "generated/registers", "generated/opcodes", "limits"];
    command.args(files.map(|name| format!("--target-file={ROOT}/targets/amdgpu/{name}.yaml")));
    let result = output(&mut command);
    let report = String::from_utf8_lossy(&result.stdout);
    assert_eq!(result.status.code(), Some(1), "{report}");
    let is_reported = |opcode, cause| report.lines().any(|line| line.contains(opcode) && line.contains(cause));
    assert!(is_reported("V_FMAC_F32_e64", "the change is dropped"), "{report}");
    assert!(is_reported("V_MUL_LEGACY_F32_e32", "its bytes are `v_fmac_f64"), "{report}");
}

#[test]
fn a_tool_that_is_missing_or_mute_is_an_error() {
    for tool in ["--llc=/nonexistent", "--llc=false", "--llvm-mc=true"] {
        let result = output(&mut encodings(&["-mcpu=gfx900", "--opcodes=V_NOT_B32_e32", tool]));
        assert_eq!(result.status.code(), Some(2), "{tool}");
    }
}

#[test]
fn a_negated_addend_reaches_the_assembly() {
    for cpu in ["-mcpu=gfx906", "-mcpu=gfx1030", "-mcpu=gfx1100"] {
        let kernel = format!("{ROOT}/tests/llvm/negated-addend.ll");
        let assembly = stdout(Command::new(MIRFOLD).args(["splice", cpu, &kernel]));
        let negates = |line: &str| line.contains("v_xor_b32") || (line.contains("v_fma_f32") && line.contains(", -v"));
        assert!(assembly.lines().any(negates), "{cpu}:\n{assembly}");
    }
}
