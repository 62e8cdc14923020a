//! `--trace`, `--disable-rule`, `--max-rewrites`, `--dot`, and what `--explain` says of rewrites.

use serde_json::{Value, json};

use crate::{SAMPLE, TYPED, assert_refused, edited, folded, mirfold, result_of};

fn report(arguments: &[&str], input: &str) -> Value {
    serde_json::from_str(&result_of(mirfold(arguments, input).arg("--json"))).unwrap()
}

#[test]
fn a_trace_has_each_rewrite_with_its_rule_before_and_after() {
    let expected = "\
<stdin>:15: rewrite 1 in typed: inline-constant
- %2:vgpr_32 = V_ADD_U32_e64 %1, %0, 0, implicit $exec
+ %2:vgpr_32 = V_ADD_U32_e64 7, %0, 0, implicit $exec
<stdin>:14: rewrite 2 in typed: dead-move
- %1:sreg_32 = S_MOV_B32 7
";
    assert_eq!(result_of(&mut mirfold(&["--trace"], TYPED)), expected);
    assert_eq!(
        report(&["--trace"], &edited(TYPED, "B32 7", "B32 0"))["trace"][2]["rules"],
        json!(["add-zero", "identity"])
    );
}

#[test]
fn a_disabled_rule_never_fires_and_the_result_is_still_right() {
    let all = report(&[], SAMPLE);
    for rule in all["rules"].as_object().unwrap().keys() {
        let fired = report(&["--disable-rule", rule, "-verify-machineinstrs"], SAMPLE);
        assert!(fired["rules"].get(rule).is_none() && fired["rewrites"] != 0, "{rule}");
    }
    let zero = edited(TYPED, "B32 7", "B32 0");
    assert!(!folded(&zero).contains("V_ADD"));
    assert!(result_of(&mut mirfold(&["--disable-rule=add-zero,fuse"], zero)).contains("V_ADD_U32_e64 0, %0"));
    assert_refused(&mut mirfold(&["--disable-rule=add-nothing"], TYPED), "unknown rule `add-nothing`");
    assert_refused(&mut mirfold(&["--disable-rule=legalize"], TYPED), "would be illegal");
}

#[test]
fn a_limit_makes_just_the_first_rewrites_of_the_trace() {
    let whole = report(&["--trace"], SAMPLE)["trace"].as_array().unwrap().clone();
    assert!(whole.len() > 10 && whole[0]["function"] != whole[whole.len() - 1]["function"]);
    let steps = |trace: &[Value]| trace.iter().map(|it| json!([it["line"], it["rules"]])).collect::<Vec<_>>();
    for limit in 0..=whole.len() {
        let some = report(&["--trace", "-verify-machineinstrs", &format!("--max-rewrites={limit}")], SAMPLE);
        assert_eq!(steps(some["trace"].as_array().unwrap()), steps(&whole[..limit]));
    }
    assert_eq!(
        result_of(&mut mirfold(&["--max-rewrites=0"], SAMPLE)),
        result_of(&mut mirfold(&["-run-pass=none"], SAMPLE))
    );
}

#[test]
fn a_graph_has_the_blocks_and_the_edges() {
    let looping =
        edited(TYPED, "    S_ENDPGM", "  bb.1:\n    S_CBRANCH_EXECNZ %bb.1, implicit $exec\n  bb.2:\n    S_ENDPGM");
    let dot = result_of(&mut mirfold(&["--dot"], edited(&looping, "name: typed", r#"name: 'a"b'"#)));
    let lines: Vec<&str> = dot.lines().map(str::trim).collect();
    assert_eq!((lines[0], lines[lines.len() - 1]), (r#"digraph "a\"b" {"#, "}"));
    assert!(lines.contains(&r#"1 [ label = "bb.1:\lS_CBRANCH_EXECNZ %bb.1, implicit $exec\l" ]"#), "{dot}");
    let edges: Vec<&str> = lines.into_iter().filter(|line| line.contains("->")).collect();
    assert_eq!(edges, ["0 -> 1 [ ]", "1 -> 1 [ style = dashed ]", "1 -> 2 [ ]"]);
}

#[test]
fn explain_gives_the_reason_for_each_refused_rewrite_and_skips_tuples() {
    let input = "\
name: refused
stack: [{id: 0, size: 4, alignment: 4}]
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = nofpexcept V_SUB_F32_e64 0, 0, 0, %0, 0, 0, implicit $mode, implicit $exec
    %2:vgpr_32 = nsz nofpexcept V_MUL_F32_e64 0, %1, 0, 1056964608, 0, 0, implicit $mode, implicit $exec
    %3:vgpr_32 = nofpexcept V_MAX_F32_e64 0, %2, 0, %2, 1, 0, implicit $mode, implicit $exec
    %4:sreg_32 = COPY $sgpr0
    %5:sreg_32 = S_AND_B32 %4, %4, implicit-def $scc
    %6:sreg_32 = S_MOV_B32 1000
    %7:sreg_64 = REG_SEQUENCE %6, %subreg.sub0, %5, %subreg.sub1
    S_NOP 0, implicit $scc
    %8:sreg_32 = S_MOV_B32 %stack.0
    %9:sreg_32 = S_ADD_I32 %8, %4, implicit-def dead $scc
    %10:sreg_32 = S_ADD_I32 %8, %5, implicit-def dead $scc
    SI_RETURN implicit %2, implicit %3, implicit %7, implicit %9, implicit %10
";
    let brief = |leftover: &Value| json!([leftover["register"], leftover["use_line"], leftover["code"]]);
    let leftovers: Value = report(&["--explain"], input)["leftovers"].as_array().unwrap().iter().map(brief).collect();
    let expected = json!([
        ["%1", 7, "float-mode"],
        ["%2", 8, "other-uses"],
        ["%5", 10, "flag"],
        ["%8", 15, "shared-frame-index"],
        ["%8", 16, "shared-frame-index"],
    ]);
    assert_eq!(leftovers, expected);
}
