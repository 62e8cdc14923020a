//! Bad input gets status 2 and a message with the place and the cause.

use crate::{SAMPLE, TYPED, assert_refused, edited, mirfold, text};

#[test]
fn a_fault_is_named_with_its_line() {
    let cases = [
        ("S_MOV_B32", "S_MOVE", "14: unknown opcode `S_MOVE`"),
        ("S_MOV_B32 7", "S_MOV_B32 7 8", "14: expected a comma, not `8`"),
        ("S_MOV_B32 7", "IMPLICIT_DEF, debug-location !1", "14: an operand is missing before a comma"),
        ("S_MOV_B32 7", "S_MOV_B32 seven", "14: expected an operand, not `seven`"),
        ("S_MOV_B32 7", "S_MOV_B32 0x10", "14: expected a comma"),
        ("S_MOV_B32 7", "S_MOV_B32 18446744073709551616", "14: the number has more than 64 bits"),
        ("S_MOV_B32 7", "S_MOV_B32 @\"open", "14: expected a global's whole name"),
        ("%0, 0,", "%0,", "15: V_ADD_U32_e64 has 4 explicit operands in this target's tables, not 3"),
        (", implicit $exec", "", "15: V_ADD_U32_e64 lacks its operand implicit $exec"),
        ("implicit %2", "impl", "16: expected an operand, not `impl`"),
        ("%2:vgpr_32", "%2:vgpr_33", "15: unknown register class `vgpr_33`"),
        ("%2:vgpr_32", "%2", "15: %2 has no register class"),
        ("%0 = COPY", "%0:sreg_32 = COPY", "13: %0 has class vgpr_32 already, not sreg_32"),
        ("COPY $vgpr0", "COPY $vgpr1024", "13: unknown register `$vgpr1024`"),
        ("%1, %0", "%1.sub99, %0", "15: unknown subregister `sub99`"),
        ("%1, %0", "%4294967295, %0", "15: 4294967295 is above the limit of 4294967294"),
        ("S_ENDPGM 0, implicit %2", "S_BRANCH %bb.7", "16: there is no block bb.7"),
        ("  bb.0:\n", "", "11: expected a block label"),
        ("class: sreg_32", "klass: sreg_32", "6: registers[1]: unknown field `klass`"),
        ("ieee: false", "iee: false", "9: unknown mode setting `iee`"),
        ("ieee: false", "ieee: maybe", "9: machineFunctionInfo.mode.ieee: invalid type"),
        ("name: typed\n", "", "1: the function has no `name`"),
        ("...\n", "name: next\n", "17: `name` is given twice; is a `---` missing?"),
        ("body:", "callSites: [{bb: 0, offset: 1}]\nbody:", "10: `callSites` names places in the body"),
        ("%1 = S_MOV_B32 7", "%0 = COPY $vgpr0", "14: COPY in `typed`: not in SSA form: %0 is defined twice"),
        ("%1 = S_MOV_B32 7", "", "15: V_ADD_U32_e64 in `typed`: not in SSA form: %1 is never defined"),
        ("%1, %0", "%1, %2", "15: V_ADD_U32_e64 in `typed`: not in SSA form: %2 is read where"),
    ];
    for (old, new, expected) in cases {
        assert_refused(&mut mirfold(&[], edited(TYPED, old, new)), &format!("<stdin>:{expected}"));
    }
}

#[test]
fn unknown_arguments_are_named() {
    let cases = [
        ("-mcpu=gfx9000", "-mcpu: unknown CPU `gfx9000`; the CPUs are "),
        ("-mattr=+warp", "-mattr: unknown feature `warp`"),
        ("-mtriple=x86_64", "`x86_64` is no amdgcn triple"),
        ("-run-pass=greedy", "'greedy' for '--run-pass <PASSES>': unknown pass; the passes are "),
        ("absent.mir", "absent.mir: "),
    ];
    for (argument, expected) in cases {
        assert_refused(&mut mirfold(&[argument], TYPED), expected);
    }
}

#[test]
fn what_is_no_machine_ir_is_refused() {
    let utf16: Vec<u8> = "\u{feff}name: f".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(&[u8], &str); 5] = [
        (b"", "the file has no function"),
        (b"# Only a comment.\n---\n...\n", "the file has no function"),
        (include_bytes!("../../examples/kernels.ll"), "1: this is LLVM IR"),
        (&utf16, "1: the text is not UTF-8"),
        (b"- a\n- list\n", "1: expected a field such as `name:`"),
    ];
    for (input, expected) in cases {
        assert_refused(&mut mirfold(&[], input), expected);
    }
}

#[test]
fn yaml_past_the_limits_is_refused() {
    let with_field = |value: &str| edited(TYPED, "ieee: false", &format!("ieee: false\n  other: {value}"));
    for unit in ["[", "[ ']', ", "[ # ]\n   "] {
        assert_refused(
            &mut mirfold(&[], edited(TYPED, "  - { id: 0", &format!("  - {}", unit.repeat(100_000)))),
            "nest more",
        );
    }
    let level = |n: usize| format!("&a{} [{}]", n + 1, format!("*a{n}, ").repeat(9));
    let laughs = format!("[&a0 ha, {}]", (0..12).map(level).collect::<Vec<_>>().join(", "));
    let anchored = edited(&with_field(&laughs), "name: typed", "name: &name typed");
    assert_refused(&mut mirfold(&[], anchored), "10: aliases stand for more than 8 MiB");
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((1 << 30) + 1).unwrap();
    assert_refused(mirfold(&[], "").arg(file.path()), "larger than 1 GiB");
}

#[test]
fn a_file_cut_between_functions_gets_a_warning() {
    let cut = &SAMPLE[..SAMPLE.rfind("---\n").unwrap()];
    let sign = "the file seems cut short: it has machine IR for 2 of the 3 functions";
    let output = mirfold(&[], cut).output().unwrap();
    assert!(output.status.success() && text(&output.stderr).contains(sign), "{output:?}");
    assert_refused(&mut mirfold(&[], cut.trim_end_matches("...\n")), sign);
}

/// LLVM 19 gives these opcodes the same name and as many operands, but whole registers.
#[test]
fn an_opcode_whose_operands_changed_meaning_is_left_alone_and_named() {
    let old = "%3:vgpr_32 = V_FMAC_F16_t16_e64 0, %1, 0, %0, 0, %0, 0, 0, 0, implicit $mode, implicit $exec";
    let input = edited(TYPED, "    S_ENDPGM 0,", &format!("    {old}\n    S_ENDPGM 0, implicit %3,"));
    let output = mirfold(&["-mcpu=gfx1100"], input).output().unwrap();
    assert!(text(&output.stderr).contains("16: V_FMAC_F16_t16_e64 in `typed`: "), "{output:?}");
    assert!(text(&output.stdout).contains(old), "{output:?}");
}

#[test]
fn a_key_within_the_body_is_refused_at_its_line() {
    let with = |key: &str| edited(TYPED, "    S_ENDPGM", &format!("{key}\n    S_ENDPGM"));
    for key in ["isSSA: true", "stack:", "stack: []", "frameInfo:\n  bb.1:", "note: |", "successors: %bb.0"] {
        assert_refused(&mut mirfold(&[], with(key)), "<stdin>:16: the key `");
    }
    for key in ["isSSA: true", "isSSA:\n  true", "stack:\n  - { id: 0, size: 4 }", "frameInfo:\n  maxAlignment: 4"] {
        let output = crate::folded(&edited(TYPED, "...", &format!("{key}\n...")));
        assert!(output.contains(key) && output.contains("S_ENDPGM"), "{output}");
    }
}

#[test]
fn a_huge_token_makes_no_huge_message() {
    let [word, words] = ["é", "x "].map(|piece| piece.repeat(100_000));
    let damage = [
        ("S_MOV_B32", word.clone()),
        ("$vgpr0", format!("${word}")),
        ("sreg_32", format!("'{words}'")),
        ("ieee: false", format!("ieee: {words}")),
    ];
    for (old, new) in damage {
        let output = mirfold(&[], edited(TYPED, old, &new)).output().unwrap();
        assert!(output.status.code() == Some(2) && output.stderr.len() < 3000, "{old}: {}", output.stderr.len());
    }
}
