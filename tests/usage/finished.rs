//! What `mirfold check` needs to compare a function before the fold with its finished code.

use crate::checking::{assert_outcome, function};
use crate::edited;

const MASK: &str = "%r:vgpr_32 = COPY %b; %m:sreg_64 = V_CMP_LT_U32_e64 9, %a!";
const EXPORT: &str = "EXP 0, %a, %a, %b, %b, 0, 0, 15!";
const WRITES_EXEC: &str = "implicit-def $exec, implicit-def $scc!";

/// Lowering computes masks of its own, so only the side effects count.
#[track_caller]
fn is_lowered_to(before: &str, right: &str, wrong: &str) {
    let arguments = ["check", "--allow-new-values"];
    assert_outcome(&arguments, &[&function(before), &function(right)], 0, "1 equal");
    assert_outcome(&arguments, &[&function(before), &function(wrong)], 1, "f: different");
}

/// Turns off the lanes outside `%m`, as `si-wqm` does it.
fn lowered_kill() -> String {
    format!(
        "$exec = S_AND_B64 $exec, %m, implicit-def $scc; SI_EARLY_TERMINATE_SCC0 implicit $exec, implicit $scc; {EXPORT}"
    )
}

#[test]
fn a_kill_or_a_demotion_turns_lanes_off() {
    let lowered = format!("{MASK}; {}", lowered_kill());
    let inverted = edited(&lowered, "S_AND_B64", "S_ANDN2_B64");
    let demotion = |value| format!("{MASK}; SI_DEMOTE_I1 %m, {value}, {WRITES_EXEC}; {EXPORT}");
    is_lowered_to(&demotion(0), &lowered, &inverted);
    is_lowered_to(&demotion(-1), &inverted, &lowered);
}

#[test]
fn a_kill_by_a_float_follows_its_condition_code() {
    for (code, right, wrong) in [(4, "LT", "NGE"), (12, "NGE", "LT"), (19, "GE", "GT")] {
        let kill = format!("SI_KILL_F32_COND_IMM_PSEUDO %a, 1065353216, {code}, implicit-def $vcc, {WRITES_EXEC}");
        let lowered = |relation| {
            let compare = format!("%m:sreg_64 = V_CMP_{relation}_F32_e64 0, %a, 0, 1065353216, 0!!");
            format!("%r:vgpr_32 = COPY %b; {compare}; {}", lowered_kill())
        };
        is_lowered_to(&format!("%r:vgpr_32 = COPY %b; {kill}; {EXPORT}"), &lowered(right), &lowered(wrong));
    }
}

#[test]
fn an_export_may_pass_a_store_but_not_get_lost() {
    let store = "%r:vgpr_32 = COPY %b; DS_WRITE_B32_gfx9 %a, %b, 0, 0! :: (volatile store (s32), addrspace 3)";
    let before = function(&format!("{EXPORT}; {store}"));
    assert_outcome(&["check"], &[&before, &function(&format!("{store}; {EXPORT}"))], 0, "1 equal");
    assert_outcome(&["check"], &[&before, &function(store)], 1, "f: different");
}

#[test]
fn assembly_may_jump_or_not() {
    let jumping = |value| {
        format!(
            "name: f\nbody: |\n  bb.0:\n    successors: %bb.1, %bb.2\n    %0:sreg_32 = S_MOV_B32 {value}
    INLINEASM_BR &\"\", 1, 13, %bb.2\n  bb.1:\n    successors: %bb.2\n    %1:sreg_32 = S_MOV_B32 2
  bb.2:\n    %2:sreg_32 = PHI %0, %bb.0, %1, %bb.1\n    S_ENDPGM 0, implicit %2\n"
        )
    };
    assert_outcome(&["check"], &[&jumping(1), &jumping(1)], 0, "1 equal, 0 different, 0 undecided; reached 3 of 3");
    assert_outcome(&["check"], &[&jumping(1), &jumping(3)], 1, "f: different");
}
