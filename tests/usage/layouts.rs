//! Other spellings of a file give the result of the clean one.

use crate::{SAMPLE, TYPED, assert_refused, edited, folded, mirfold, result_of, saved_forms};

/// The register lists and the body of the last function.
fn modelled(output: &str) -> Vec<&str> {
    let lists = output.lines().filter(|line| line.starts_with("  - { id: ") && line.contains("class"));
    lists.chain(output.rsplit_once("\nbody:").unwrap().1.lines()).collect()
}

#[test]
fn a_file_saved_another_way_gives_the_same_bytes() {
    for clean in [SAMPLE, TYPED] {
        let expected = folded(clean);
        let mut forms = saved_forms(clean);
        forms.extend([
            ("no closing dots", edited(clean, "\n...\n", "\n")),
            ("neither dots nor newline", clean.trim_end_matches(['.', '\n']).to_owned()),
            ("a directive", format!("%YAML 1.2\n{clean}")),
            ("comments after markers", edited(clean, "---\n", "--- # a function\n")),
            ("stripped blocks", edited(clean, " |\n", " |-\n")),
            ("kept blocks", edited(clean, " |\n", " |+\n")),
            ("an indentation indicator", edited(clean, " |\n", " |2 # the code\n")),
            ("quoted keys", edited(&edited(clean, "\nname:", "\n\"name\":"), "\nbody:", "\n'body' :")),
            ("an indented file", clean.lines().map(|line| format!("{}{line}\n", margin(line))).collect()),
        ]);
        for (name, form) in forms {
            assert_eq!(folded(&form), expected, "{name}");
        }
    }
}

fn margin(line: &str) -> &str {
    if line.starts_with(['-', '.']) { "" } else { "   " }
}

#[test]
fn other_yaml_means_the_same() {
    let list = "  - { id: 0, class: vgpr_32 }\n  - { id: 1, class: sreg_32 }\n";
    let (fields, body) = TYPED.trim_end_matches("...\n").split_once("body: |\n").unwrap();
    let forms = [
        edited(TYPED, list, "- id: 0\n  class: vgpr_32\n- class: 'sreg_32' # scalar\n  id: 1\n"),
        edited(TYPED, &format!("\n{list}"), " [{id: 0, class: vgpr_32},\n  {\"id\": 1, class: sreg_32}]\n"),
        edited(TYPED, "\n  ", "\n      "),
        edited(TYPED, "\n    %", "\n  \t%"),
        edited(TYPED, ", %0, 0, ", " ,%0,\t0 /* clamp */ ,"),
        edited(&edited(TYPED, "Liveness: true", "Liveness: &yes true"), "body:", "isSSA: *yes\nbody:"),
        format!("{fields}body: {body:?}\n"),
        format!("body: |\n{body}{}", fields.trim_start_matches("---\n")),
        format!(
            r#"{{"name": "typed", "registers": [{{"id": 0, "class": "vgpr_32"}}, {{"id": 1, "class": "sreg_32"}}],
                "body": {body:?}}}"#
        ),
    ];
    let expected = folded(TYPED);
    for form in forms {
        assert_eq!(modelled(&folded(&form)), modelled(&expected), "{form}");
    }
}

#[test]
fn names_may_be_in_any_script() {
    let output = folded(&edited(&edited(TYPED, "typed", "größe_大"), "%2", "%süm"));
    assert!(output.contains("name: größe_大\n") && output.contains("S_ENDPGM 0, implicit %süm\n"), "{output}");
}

#[test]
fn numbers_of_every_length_are_read_and_printed() {
    let numbers = (0..19)
        .flat_map(|power| [10_i64.pow(power) - 1, 10_i64.pow(power), 1_234_567_890_123_456_789 / 10_i64.pow(power)]);
    let numbers: Vec<i64> = numbers.chain([i64::MIN, i64::MAX]).collect();
    let moves =
        (0..12_000).map(|id| format!("    %{id}:sreg_64 = S_MOV_B64_IMM_PSEUDO {}\n", numbers[id % numbers.len()]));
    let body = format!("  bb.0:\n{}...\n", moves.collect::<String>());
    let output = result_of(&mut mirfold(&["-run-pass=none"], format!("name: f\nbody: |\n{body}")));
    assert!(output.ends_with(&body));
}

#[test]
fn classes_that_start_alike_are_kept_apart() {
    let classes = ["sreg_64_xexec_xnull", "sreg_64_xexec", "vreg_1024_align2", "vreg_1024", "areg_1024_align2"];
    let entry = |id: usize| {
        let hint = if id % 7 == 6 { "%0" } else { "" };
        format!("  - {{ id: {id}, class: {}, preferred-register: '{hint}', flags: [  ] }}\n", classes[id * id % 11 % 5])
    };
    for count in [6, 60] {
        let registers: String = (0..count).map(entry).collect();
        let input = format!("name: f\nregisters:\n{registers}body: |\n  bb.0:\n");
        assert!(result_of(&mut mirfold(&["-run-pass=none"], input)).contains(&registers));
    }
}

#[test]
fn only_a_register_without_a_definition_is_read_with_its_class() {
    let body = "  bb.0:\n    %0:sreg_32 = S_OR_B32 %1, %2:sreg_32, implicit-def $scc\n    %1:sreg_32 = COPY %0\n...\n";
    assert!(result_of(&mut mirfold(&["-run-pass=none"], format!("name: f\nbody: |\n{body}"))).ends_with(body));
}

#[test]
fn an_empty_list_of_successors_is_written_only_where_others_would_be_implied() {
    let blocks = [
        ("S_CBRANCH_SCC1 %bb.3, implicit undef $scc", "successors: %bb.3(0x40000000), %bb.1(0x40000000)"),
        ("successors:\n    S_NOP 0", "successors:"),
        ("successors:\n    S_BRANCH %bb.4", "successors:"),
        ("%0:sreg_32 = PHI undef %0, %bb.0\n    S_ENDPGM 0", "%0:sreg_32 = PHI undef %0, %bb.0"),
        ("S_BRANCH %bb.4", "successors: %bb.4(0x80000000)"),
    ];
    let body: String =
        blocks.iter().zip(0..).map(|(block, number)| format!("  bb.{number}:\n    {}\n", block.0)).collect();
    let output = result_of(&mut mirfold(&["-run-pass=none"], format!("name: f\nbody: |\n{body}")));
    for (number, (_, first_line)) in blocks.iter().enumerate() {
        assert!(output.contains(&format!("  bb.{number}:\n    {first_line}\n")), "bb.{number} in {output}");
    }
}

#[test]
fn a_second_mode_is_refused() {
    let info = "machineFunctionInfo:\n  mode:\n    ieee: false\n  mode:\n    dx10-clamp: true\n";
    assert_refused(&mut mirfold(&[], format!("name: f\n{info}body: |\n  bb.0:\n")), "duplicate");
}

#[test]
fn large_numbers_are_renumbered_without_large_tables() {
    let large = edited(&edited(TYPED, "%2", "%4000000000"), "bb.0", "bb.4000000000");
    assert_eq!(folded(&large), folded(TYPED));
}

#[test]
fn registers_listed_as_llvm_19_does_are_written_that_way() {
    let old = |text: &str| edited(text, "'', flags: [  ] }", "'' }");
    let unwrapped = SAMPLE.replace(", \n      flags:", ", flags:");
    assert_eq!(folded(&old(&unwrapped)), old(&folded(SAMPLE)));
}
