//! Rules that users write, and `mirfold prove`.

use std::fs;

use mirfold::{Architecture, ErrorKind, MirFile, Pass};

use crate::{assert_refused, mirfold, result_of, saved_forms, text};

const MASKS: &str = "\
name: masks
body: |
  bb.0:
    %0:sreg_32 = COPY $sgpr0
    %1:sreg_32 = COPY $sgpr1
    %2:sreg_32 = S_AND_B32 %0, %1, implicit-def dead $scc
    %3:sreg_32 = S_AND_B32 %2, %1, implicit-def dead $scc
    %4:sreg_32 = S_OR_B32 %3, 7, implicit-def dead $scc
    S_ENDPGM 0, implicit %4
";

fn table(rules: &[&str]) -> String {
    rules.iter().fold("format: 1\nrules:\n".to_owned(), |table, rule| format!("{table}  - {{{rule}}}\n"))
}

fn extended(rules: &[&str]) -> Result<Architecture, String> {
    Architecture::amdgpu().extended(&[("mine.yaml", &table(rules))]).map_err(|error| error.to_string())
}

#[test]
fn a_rule_is_counted_under_its_name_however_its_file_is_saved() {
    let rules = table(&[r#"name: mask-twice, from: "and(and(a, b), b)", to: "and(a, b)""#]);
    for (form, rules) in saved_forms(&rules) {
        let target = Architecture::amdgpu().extended(&[("mine.yaml", &rules)]).unwrap().target("gfx900", "").unwrap();
        let report = Pass::FoldOperands.run(&mut MirFile::parse(MASKS).unwrap().function(0, &target).unwrap()).unwrap();
        assert!(report.rules().any(|rule| rule == ("mask-twice", 1)), "{form}");
    }
}

/// The shift reads only bits that the and keeps. But the and stays for its other use, so reading past it saves nothing.
const SHARED_MASK: &str = "\
name: shared_mask
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = V_AND_B32_e32 255, %0, implicit $exec
    %2:vgpr_32 = V_LSHLREV_B32_e64 24, %1, implicit $exec
    S_ENDPGM 0, implicit %1, implicit %2
";

fn rewrites_of_shared_mask(architecture: &Architecture) -> usize {
    let target = architecture.target("gfx900", "").unwrap();
    Pass::FoldOperands.run(&mut MirFile::parse(SHARED_MASK).unwrap().function(0, &target).unwrap()).unwrap().rewrites()
}

#[test]
fn a_rule_breaks_even_within_a_formula_only_if_it_says_so() {
    let rule = r#"name: idle-mask, from: "and(a, b)", to: a, when: "eq(and(not(b), demanded), 0)""#;
    assert_eq!(rewrites_of_shared_mask(&extended(&[rule]).unwrap()), 0);
    assert_eq!(rewrites_of_shared_mask(&extended(&[&format!("{rule}, break_even: true")]).unwrap()), 1);
}

#[test]
fn a_built_in_rule_means_the_same_in_a_file_of_ones_own() {
    let again = Architecture::amdgpu().extended(&[("mine.yaml", include_str!("../../targets/rules.yaml"))]).unwrap();
    assert_eq!(rewrites_of_shared_mask(&again), rewrites_of_shared_mask(&Architecture::amdgpu()));
}

#[test]
fn explain_passes_over_a_quiet_rule() {
    let leftovers = |keys: &str| {
        let rule = format!(r#"name: disjoint, from: "or(a, b)", to: "add(a, b)", when: "eq(and(a, b), 0)"{keys}"#);
        let target = extended(&[&rule]).unwrap().target("gfx900", "").unwrap();
        mirfold::explain(&MirFile::parse(MASKS).unwrap().function(0, &target).unwrap()).unwrap().len()
    };
    assert_eq!([leftovers(""), leftovers(", quiet: true")], [1, 0]);
}

#[test]
fn a_bad_rule_is_an_error_with_its_file_and_line() {
    let fine = r#"name: fine, from: "or(a, not(a))", to: -1"#;
    let deep = format!(r#"name: x, from: "{}a{}", to: a"#, "not(".repeat(5000), ")".repeat(5000));
    for (rule, cause) in [
        (r#"name: x, from: "and(a, b", to: a"#, "`and` takes 2 operands"),
        (r#"name: x, from: "nand(a, b)", to: a"#, "unknown operation `nand`"),
        (r#"name: x, from: "and(a, )", to: a"#, "an operand is missing"),
        (r#"name: x, from: a, to: "not(a)""#, "`from` has to be an operation"),
        (r#"name: x, from: "not(a)", to: b"#, "`b` is not in the rule's `from`"),
        (r#"name: x, from: "not(a)", to: flag"#, "`flag` is not defined here"),
        (r#"name: x, from: "and(a, nsz)", to: a"#, "`nsz` is not defined here"),
        (r#"name: x, from: "and(a, constant(a))", to: a"#, "only in the `when`"),
        (r#"name: x, from: "and(a, 1.0)", to: a"#, "`1.0` is a float, where an integer is needed"),
        (r#"name: x, from: "fadd(a, b)", to: "add(a, b)""#, "`a` is a float, where an integer is needed"),
        (r#"name: x, from: "or(a, b)", to: a, when: "sub(a, b)""#, "where a condition is needed"),
        (r#"name: x, from: "or(a, b)", to: a, bits: [24]"#, "a rule has 16, 32 or 64"),
        (r#"name: x, from: "or(a, b)", to: a, unless: nsz"#, "unknown field `unless`"),
        (r#"name: x, from: "or(a, b)""#, "missing field `to`"),
        (r#"name: "x y", from: "or(a, b)", to: a"#, "needs letters, digits"),
        (fine, "rule `fine` is declared twice"),
        (&deep, "more than 200 steps"),
        (r#"name: x, from: "add(a, b)", to: "add(b, a)""#, "without end: its `to` matches its `from`"),
        (r#"name: x, from: "not(a)", to: "not(not(not(a)))""#, "without end"),
    ] {
        let error = extended(&[fine, rule]).unwrap_err();
        assert!(error.starts_with("mine.yaml:4: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn rules_that_undo_each_other_are_refused() {
    let to_add = r#"name: to-add, from: "or(a, b)", to: "add(a, b)", when: "eq(and(a, b), 0)""#;
    let to_or = r#"name: to-or, from: "add(a, b)", to: "or(a, b)", when: "eq(and(a, b), 0)""#;
    assert!(extended(&[to_add]).is_ok() && extended(&[to_or]).is_ok());
    let error = extended(&[to_add, to_or]).unwrap_err();
    assert_eq!(error, "mine.yaml:4: rule `to-or` would repeat without end: `to-add` leads back to its `from`");
}

#[test]
fn endless_rules_that_the_loader_cannot_see_are_stopped_as_they_fold() {
    let rules = [
        r#"name: there, from: "or(a, b)", to: "xor(a, b)", when: "constant(b)""#,
        r#"name: back, from: "xor(a, b)", to: "or(a, b)", when: "constant(b)""#,
    ];
    let target = extended(&rules).unwrap().target("gfx900", "").unwrap();
    let error = Pass::FoldOperands.run(&mut MirFile::parse(MASKS).unwrap().function(0, &target).unwrap()).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::EndlessRule, Some(8)));
    assert!(
        ["`there` of mine.yaml:3 ", "`back` of mine.yaml:4 "].iter().any(|it| error.message().contains(it)),
        "{error}"
    );
}

#[test]
fn explain_names_a_rule_whose_condition_is_not_known_to_hold() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, table(&[r#"name: disjoint, from: "or(a, b)", to: "add(a, b)", when: "eq(and(a, b), 0)""#]))
        .unwrap();
    let report = result_of(mirfold(&["--explain", "--extend-target"], MASKS).arg(file.path()));
    assert_eq!(report, "<stdin>:8: %4 stays for line 8: `disjoint` matches, but its condition is not known to hold\n");
}

fn prove(arguments: &[&str]) -> std::process::Command {
    let mut command = std::process::Command::new(crate::MIRFOLD);
    command.arg("prove").args(arguments);
    command
}

#[test]
fn prove_says_what_to_install_without_a_solver() {
    assert_refused(prove(&[]).env("PATH", ""), "install z3");
    assert_refused(&mut prove(&["--rule", "add-nothing"]), "no rule `add-nothing`");
}

#[cfg(unix)]
#[test]
fn the_status_of_prove_follows_the_answer_of_the_solver() {
    use std::os::unix::fs::PermissionsExt;

    let directory = tempfile::tempdir().unwrap();
    let answers = [
        ("echo unsat", 0, "proved: 1, refuted: 0, timed out: 0"),
        ("echo sat; echo '((a #b101) (nsz true))'", 1, "counterexample at 16 bits: a = 0x5, nsz = true"),
        ("exec sleep 60", 3, "proved: 0, refuted: 0, timed out: 1"),
        ("echo '(error \"line 3\")'; echo unsat", 2, "gave no verdict"),
    ];
    for (number, (script, status, expected)) in answers.into_iter().enumerate() {
        let solver = directory.path().join(number.to_string());
        // A child writes the file, or another test's child could hold it open for writing while it is run.
        let mut write = std::process::Command::new("sh");
        write.args(["-c", r##"printf '#!/bin/sh\n%s\n' "$1" > "$2""##, "sh", script]).arg(&solver).status().unwrap();
        fs::set_permissions(&solver, fs::Permissions::from_mode(0o755)).unwrap();
        let timeout = if status == 3 { "0.05" } else { "60" };
        let output = prove(&["--rule", "add-zero", "--timeout", timeout, "--solver"]).arg(&solver).output().unwrap();
        let printed = text(&[output.stdout, output.stderr].concat());
        assert!(output.status.code() == Some(status) && printed.contains(expected), "{script}: {printed}");
    }
}
