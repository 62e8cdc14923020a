//! What `mirfold check` makes of code that acts on the wave as a whole, or whose course is not fixed.

use crate::checking::{assert_outcome, function, tells_apart};
use crate::edited;

const RESULT: &str = "%r:vgpr_32 = COPY %a";
const STORE: &str = "DS_WRITE_B32_gfx9 %a, %b, 0, 0!";

#[test]
fn a_branch_on_an_undefined_value_may_go_either_way() {
    let branch = format!("{RESULT}; S_CBRANCH_SCC1 %bb.2, implicit undef $scc; bb.1:; {STORE}; bb.2:");
    let other_store = format!("{RESULT}; DS_WRITE_B32_gfx9 %b, %a, 0, 0!");
    tells_apart(&branch, RESULT, &other_store);
    tells_apart(&branch, &format!("{RESULT}; {STORE}"), &other_store);
}

#[test]
fn nothing_follows_a_fatal_trap() {
    let trap = format!("{RESULT}; S_TRAP 2");
    tells_apart(&format!("{trap}; {STORE}"), &trap, RESULT);
    let breakpoint = format!("{RESULT}; S_TRAP 3");
    tells_apart(&format!("{breakpoint}; {STORE}"), &format!("{breakpoint}; {STORE}"), &breakpoint);
}

#[test]
fn a_reduction_counts_the_active_lanes() {
    let sum = "%v:vgpr_32 = V_MOV_B32_e32 3!; %r:sgpr_32 = WAVE_REDUCE_ADD_PSEUDO_I32 %v, 0!";
    let product = "%n:sreg_32 = S_BCNT1_I32_B64 $exec, implicit-def dead $scc; %r:sgpr_32 = S_MUL_I32 %n, 3";
    let [sum, right, wrong] = [sum, product, "%r:sgpr_32 = S_MOV_B32 192"].map(function);
    assert_outcome(&["check", "--allow-new-values"], &[&sum, &right], 0, "1 equal");
    assert_outcome(&["check", "--allow-new-values"], &[&sum, &wrong], 1, "f: different");
}

#[test]
fn writes_of_the_mode_count_by_what_they_leave() {
    let write = |value| format!("S_SETREG_IMM32_B32 {value}, 2305, implicit-def $mode, implicit $mode");
    let product = "%r:vgpr_32 = V_MUL_F32_e32 %a, %b!!";
    let twice = format!("{}; {}; {product}", write(0), write(3));
    tells_apart(&twice, &format!("{}; {product}", write(3)), &format!("{}; {product}", write(0)));
}

#[test]
fn a_wide_store_to_a_buffer_wraps_as_its_words_do() {
    let descriptor = "%o:sreg_32 = S_MOV_B32 -4; %h:sreg_32 = S_MOV_B32 65535
        %d:sgpr_128 = REG_SEQUENCE %o, %subreg.sub0, %h, %subreg.sub1, %s, %subreg.sub2, %s, %subreg.sub3";
    let words = format!(
        "{RESULT}; {descriptor}
        BUFFER_STORE_DWORD_OFFSET %a, %d, 0, 0, 0, 0!; BUFFER_STORE_DWORD_OFFSET %b, %d, 0, 4, 0, 0!"
    );
    let pair = format!(
        "{RESULT}; {descriptor}; %p:vreg_64 = REG_SEQUENCE %a, %subreg.sub0, %b, %subreg.sub1
        BUFFER_STORE_DWORDX2_OFFSET %p, %d, 0, 0, 0, 0!"
    );
    tells_apart(&words, &pair, &edited(&pair, "%b, %subreg", "%a, %subreg"));
}

#[test]
fn a_scalar_copy_of_a_vector_register_keeps_its_lanes_right_after_selection() {
    let selected = function("%c:sreg_32 = COPY %a; %n:sreg_32 = S_MUL_I32 %c, %s; %r:vgpr_32 = COPY %n");
    let moved = function("%r:vgpr_32 = V_MUL_LO_U32_e64 %a, %s!");
    let first_lane = edited(&selected, "sreg_32 = COPY %a", "sreg_32_xm0 = V_READFIRSTLANE_B32 %a, implicit $exec");
    assert_outcome(&["check", "--after-selection"], &[&selected, &moved], 0, "1 equal");
    assert_outcome(&["check", "--after-selection"], &[&selected, &first_lane], 1, "f: different");
}

#[test]
fn a_loop_without_an_end_is_undecided() {
    let endless = function(&format!("{RESULT}; bb.1:; {STORE}; S_BRANCH %bb.1; bb.2:"));
    assert_outcome(&["check"], &[&endless, &endless], 3, "no run got to the end");
}
