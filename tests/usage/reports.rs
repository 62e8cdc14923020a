//! `--stats`, `--diff` and `--explain`.

use serde_json::{Value, json};

use crate::{TYPED, gfx900, mirfold, result_of};

/// Lines count from the `---`.
const CONTESTED: &str = "\
---
name: contested
body: |
  bb.0:
    %0:sreg_32 = COPY $sgpr0
    %1:sreg_32 = COPY $sgpr1
    %2:vgpr_32 = COPY %1
    %3:vgpr_32 = V_ADD_U32_e64 %2, %0, 0, implicit $exec
    %4:sreg_32 = S_MOV_B32 1000
    %5:vgpr_32 = V_MUL_LO_U32_e64 %4, %3, implicit $exec
    %6:sreg_32 = S_MOV_B32 2000
    %7:vgpr_32 = V_XOR_B32_e64 %6, %5, implicit $exec
    S_ENDPGM 0, implicit %7, implicit %6
";

#[test]
fn stats_count_instructions_and_rules() {
    let stats = result_of(&mut mirfold(&["--stats"], TYPED));
    let lines: Vec<&str> = stats.lines().map(str::trim).collect();
    let expected =
        ["1  functions", "4  instructions before", "3  instructions after", "1  dead-move", "1  inline-constant"];
    assert_eq!(lines, expected);
}

#[test]
fn a_diff_has_the_lines_that_change_and_no_colour_in_a_pipe() {
    let diff = result_of(&mut mirfold(&["--diff"], TYPED));
    let changed: Vec<&str> = diff.lines().filter(|line| line.starts_with("- ") || line.starts_with("+ ")).collect();
    let expected = [
        "-    %1:sreg_32 = S_MOV_B32 7",
        "-    %2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec",
        "+    %2:vgpr_32 = V_ADD_U32_e64 7, %0, 0, implicit $exec",
    ];
    assert_eq!(changed, expected);
}

#[test]
fn explain_gives_each_reason_at_its_line() {
    let text = result_of(&mut mirfold(&["--explain"], CONTESTED));
    assert_eq!(text.lines().next(), Some("<stdin>:7: %2 stays for line 8: the constant bus is taken by %0"));

    let report: Value = serde_json::from_str(&result_of(&mut mirfold(&["--explain", "--json"], CONTESTED))).unwrap();
    let brief = |leftover: &Value| json!([leftover["register"], leftover["use_line"], leftover["code"]]);
    let leftovers: Value = report["leftovers"].as_array().unwrap().iter().map(brief).collect();
    let expected =
        json!([["%2", 8, "constant-bus"], ["%4", 10, "no-literal"], ["%6", 12, "cost"], ["%6", 13, "fixed-operand"]]);
    assert_eq!(leftovers, expected);

    let function = mirfold::MirFile::parse(CONTESTED).unwrap().function(0, &gfx900()).unwrap();
    let from_library = mirfold::explain(&function).unwrap();
    assert_eq!((from_library.len(), from_library[0].definition_line()), (4, Some(7)));
}

#[test]
fn an_illegal_instruction_is_left_alone_with_a_warning() {
    let input = CONTESTED.replace("V_MUL_LO_U32_e64 %4, %3", "V_MUL_LO_U32_e64 5000, 1");
    let output = mirfold(&[], input).output().unwrap();
    assert!(output.status.success() && crate::text(&output.stdout).contains("V_MUL_LO_U32_e64 5000, 1"));
    assert!(crate::text(&output.stderr).contains("warning: <stdin>:10: V_MUL_LO_U32_e64"));
}
