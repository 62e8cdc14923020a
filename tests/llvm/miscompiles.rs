//! `mirfold check` on what LLVM 22's own pass writes: it reports the wrong folds, and only those.

use std::fs;
use std::process::Command;

use crate::{MIRFOLD, llvm, output, stdout};

const PROLOGUE: &str = "
name: case
tracksRegLiveness: true
stack:
  - { id: 0, size: 256, alignment: 4 }
machineFunctionInfo:
  mode: { ieee: false, fp32-input-denormals: false, fp32-output-denormals: false }
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    %a:vgpr_32 = COPY $vgpr0
    %b:vgpr_32 = COPY $vgpr1
";

/// Runs a pass of llc on the text, and returns the exit status and the output of `check` on the result.
fn check_pass_on(pass: &str, text: &str) -> (Option<i32>, String) {
    let directory = tempfile::tempdir().unwrap();
    let [before, after] = ["before.mir", "after.mir"].map(|name| directory.path().join(name));
    fs::write(&before, text).unwrap();
    let flags = ["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx900", &format!("-run-pass={pass}"), "-o"];
    stdout(llvm("llc").args(flags).args([&after, &before]));
    let result = output(Command::new(MIRFOLD).args(["check", "-mcpu=gfx900"]).args([&before, &after]));
    (result.status.code(), String::from_utf8_lossy(&[result.stdout, result.stderr].concat()).into_owned())
}

/// llc gets `body` wrong, and gets it right once `harmless` replaces `hazard`.
#[track_caller]
fn is_reported(body: &str, hazard: &str, harmless: &str) {
    assert!(body.contains(hazard));
    for (body, expected) in [(body.to_owned(), 1), (body.replace(hazard, harmless), 0)] {
        let lines = body
            .lines()
            .map(str::trim)
            .map(|line| format!("{}{line}\n", if line.starts_with("bb.") { "  " } else { "    " }));
        let (status, report) = check_pass_on(
            "si-fold-operands",
            &format!("{PROLOGUE}{}    S_ENDPGM 0, implicit %r\n", lines.collect::<String>()),
        );
        assert_eq!(status, Some(expected), "{body}\n{report}");
        assert_eq!(report.contains("differs in lane"), expected == 1, "{report}");
    }
}

#[test]
fn or_with_all_ones() {
    is_reported("%k:sreg_32 = S_MOV_B32 -1\n%r:vgpr_32 = V_OR_B32_e64 %a, %k, implicit $exec", "-1", "0");
}

#[test]
fn clamp_with_a_modifier_on_one_source() {
    let body = "%x:vgpr_32 = nofpexcept V_MUL_F32_e64 0, %a, 0, %b, 0, 0, implicit $mode, implicit $exec
        %r:vgpr_32 = nofpexcept V_MAX_F32_e64 1, %x, 0, %x, 1, 0, implicit $mode, implicit $exec";
    is_reported(body, "1, %x, 0", "0, %x, 0");
}

#[test]
fn clamp_through_a_copy_of_a_shared_value() {
    let body = "%x:vgpr_32 = nofpexcept V_MUL_F32_e64 0, %a, 0, %b, 0, 0, implicit $mode, implicit $exec
        %y:vgpr_32 = COPY %x, implicit $exec
        bb.1:
        %z:vgpr_32 = nofpexcept V_MAX_F32_e64 0, %y, 0, %y, 1, 0, implicit $mode, implicit $exec
        %r:vgpr_32 = V_XOR_B32_e64 %z, %x, implicit $exec";
    is_reported(body, "%z, %x", "%z, %a");
}

#[test]
fn clamp_of_another_width() {
    let body = "%x:vgpr_32 = nofpexcept V_ADD_F16_e64 0, %a, 0, %b, 0, 0, implicit $mode, implicit $exec
        %r:vgpr_32 = nofpexcept V_MAX_F32_e64 0, %x, 0, %x, 1, 0, implicit $mode, implicit $exec";
    is_reported(body, "V_ADD_F16", "V_ADD_F32");
}

#[test]
fn output_modifier_on_an_integer_result() {
    let body = "%x:vgpr_32 = nofpexcept V_CVT_I32_F32_e64 0, %a, 0, 0, implicit $mode, implicit $exec
        %r:vgpr_32 = nsz nofpexcept V_MUL_F32_e64 0, %x, 0, 1073741824, 0, 0, implicit $mode, implicit $exec";
    is_reported(body, "V_CVT_I32_F32", "V_FLOOR_F32");
}

#[test]
fn shrunk_add_loses_its_clamp() {
    let body = "%k:sreg_32 = S_MOV_B32 70000
        %r:vgpr_32, dead %carry:sreg_64_xexec = V_ADD_CO_U32_e64 %k, %a, 1, implicit $exec";
    is_reported(body, "%a, 1", "%a, 0");
}

#[test]
fn frame_address_computed_before_exec_widens() {
    let body = "%x:sreg_32 = S_ADD_I32 %stack.0, 128, implicit-def dead $scc
        $exec = S_MOV_B64 -1
        %r:vgpr_32 = COPY %x";
    is_reported(body, "$exec = S_MOV_B64 -1", "S_NOP 0");
}

#[test]
fn scalar_read_after_a_divergent_loop() {
    let body = "%none:sreg_64 = S_MOV_B64 0
        %one:sreg_32 = S_MOV_B32 1
        bb.1:
        %left:sreg_64 = PHI %none, %bb.0, %leaving, %bb.1
        %power:sreg_32 = PHI %one, %bb.0, %next, %bb.1
        %next:sreg_32 = S_MUL_I32 %power, 3
        %kept:vgpr_32 = COPY %next
        %done:sreg_64 = V_CMP_GE_U32_e64 %next, %a, implicit $exec
        %leaving:sreg_64 = SI_IF_BREAK %done, %left, implicit-def dead $scc
        SI_LOOP %leaving, %bb.1, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
        S_BRANCH %bb.2
        bb.2:
        SI_END_CF %leaving, implicit-def dead $exec, implicit-def dead $scc, implicit $exec
        %r:vgpr_32 = V_MAX_U32_e64 %kept, %b, implicit $exec";
    is_reported(body, "COPY %next", "COPY %next, implicit $exec");
}

/// The interpreter has to foresee what `si-wqm` does, so a function equals what that pass makes of it.
#[test]
fn the_lanes_of_strict_modes_are_those_that_llc_turns_on() {
    for mode in ["STRICT_WWM", "STRICT_WQM"] {
        let text = format!(
            "{PROLOGUE}    %m:sreg_64_xexec = V_CMP_LT_U32_e64 9, %a, implicit $exec
    %n:sreg_64 = V_CMP_LT_U32_e64 9, %b, implicit $exec
    %e:sreg_64 = COPY $exec
    %f:sreg_32_xm0 = V_READFIRSTLANE_B32 %b, implicit $exec
    %g:sreg_32 = S_XOR_B32 %e.sub0, %f, implicit-def dead $scc
    %v:vgpr_32 = COPY %g
    %x:vgpr_32 = V_CNDMASK_B32_e64 0, %a, 0, %v, %m, implicit $exec
    early-clobber %r:vgpr_32 = {mode} %x, implicit $exec
    %k:sreg_64 = S_AND_B64 %m, $exec, implicit-def dead $scc
    S_ENDPGM 0, implicit %r, implicit %m, implicit %n, implicit %e, implicit %k
"
        );
        let (status, report) = check_pass_on("si-wqm", &text);
        assert_eq!(status, Some(0), "{report}");
    }
}

#[test]
fn compiled_kernels_raise_no_alarm() {
    let (status, report) = check_pass_on("si-fold-operands", include_str!("../usage/sample.mir"));
    assert_eq!(status, Some(0), "{report}");
}
