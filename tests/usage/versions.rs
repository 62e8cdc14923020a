//! The tables of other LLVM versions, and CPUs that derive from others.

use std::fs;
use std::path::Path;

use mirfold::Architecture;

use crate::{TYPED, assert_refused, edited, mirfold, result_of};

const ADD: &str = "V_ADD_U32_e64 %1, %0, 0, implicit $exec";

#[test]
fn an_error_names_the_version_that_would_read_the_file() {
    let with = |instruction: &str| edited(TYPED, ADD, instruction);
    let (of_19, of_22) =
        (with("V_CNDMASK_B16_e32 %0, %0, implicit $vcc, implicit $exec"), with("V_PRNG_B32_e32 %0, implicit $exec"));
    assert_refused(&mut mirfold(&[], &of_19), "`V_CNDMASK_B16_e32`; LLVM 19's tables would take it");
    assert_refused(&mut mirfold(&["--llvm-version=19"], &of_22), "(--llvm-version 22)");
    assert_refused(&mut mirfold(&[], with("V_NONE %0")), "`V_NONE`\n");
    assert_refused(&mut mirfold(&["-mcpu=gfx940"], TYPED), "`gfx940`; LLVM 19's tables");
    assert_refused(&mut mirfold(&["--llvm-version=20"], TYPED), "--llvm-tables");
}

#[test]
fn llvm_19_folds_by_the_same_meanings_and_gets_no_register_flags() {
    let folded = result_of(&mut mirfold(&["--llvm-version=19", "-mcpu=gfx940"], TYPED));
    assert!(folded.contains("V_ADD_U32_e64 7, %0") && !folded.contains("flags"), "{folded}");
}

/// In LLVM 19 this opcode has whole registers, and leaves the high half of its result alone.
#[test]
fn a_meaning_does_not_follow_an_opcode_to_wider_registers() {
    let input = edited(TYPED, ADD, "V_OR_B16_t16_e64 %0, 0, implicit $exec");
    let folded = result_of(&mut mirfold(&["--llvm-version=19", "-mcpu=gfx1100"], input));
    assert!(folded.contains("V_OR_B16_t16_e64 %0, 0"), "{folded}");
}

#[test]
fn a_dump_gets_the_meanings_of_the_opcodes_that_it_has() {
    let directory = tempfile::tempdir().unwrap();
    let flag = format!("--llvm-tables={}", directory.path().display());
    assert_refused(&mut mirfold(&[&flag], TYPED), "cpus.yaml:1: No such file");
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("targets/amdgpu/generated")).unwrap() {
        let entry = entry.unwrap();
        let text = fs::read_to_string(entry.path()).unwrap();
        let renamed = text.replace("V_FMAC_F32", "V_OTHER_F32").replace("gfx1250-insts", "other-insts");
        fs::write(directory.path().join(entry.file_name()), renamed).unwrap();
    }
    let input = edited(TYPED, ADD, "V_OTHER_F32_e32 %1, %0, %0, implicit $mode, implicit $exec");
    let folded = result_of(&mut mirfold(&[&flag, "-mcpu=gfx1030"], input));
    assert!(folded.contains("V_OTHER_F32_e32 7, %0, %0"), "{folded}");
}

#[test]
fn a_cpu_derives_from_one_that_it_lists() {
    let table = "format: 1
cpus:
  - {name: gfx1037, features: [gfx1030]}
  - {name: wide, features: [gfx1037, wavefrontsize64]}
  - {name: plain, features: [gfx1030, -vop3-literal]}
";
    let architecture = Architecture::amdgpu().extended(&[("new.yaml", table)]).unwrap();
    let input = edited(TYPED, "S_MOV_B32 7", "S_MOV_B32 1000").replace(ADD, "V_MUL_LO_U32_e64 %1, %0, implicit $exec");
    for (cpu, lanes, takes_literal) in [("gfx1037", 32, true), ("wide", 64, true), ("plain", 32, false)] {
        let target = architecture.target(cpu, "").unwrap();
        let mut function = mirfold::MirFile::parse(&input).unwrap().function(0, &target).unwrap();
        mirfold::Pass::FoldOperands.run(&mut function).unwrap();
        assert_eq!((target.wave_size(), !function.to_string().contains("S_MOV_B32")), (lanes, takes_literal), "{cpu}");
    }
    let error = Architecture::amdgpu().extended(&[("new.yaml", &edited(table, "-vop3", "-vop4"))]).unwrap_err();
    assert_eq!(error.to_string(), "new.yaml:5: unknown feature `vop4-literal`");
}

/// They are not in `mir-tests/`, since LLVM 22 has to accept all that comes of those.
#[test]
fn files_of_llvm_23_fold_and_keep_their_spelling() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/usage/llvm-23");
    let report = result_of(std::process::Command::new(crate::MIRFOLD).args(["test", "--strict"]).arg(folder));
    assert!(report.contains("passed: 2,"), "{report}");
}
