//! The prover has to be able to fail. These need `z3`, so they run with `cargo test --lib -- --ignored prove`.

use std::time::Duration;

use super::{Claim, Solver, Verdict, transfers};
use crate::Architecture;
use crate::expr::{BitVectors, Op};
use crate::expr::{demanded_bits, known_bits};

fn verdicts(mut claims: impl Iterator<Item = Claim>, name: &str) -> Vec<Verdict> {
    let solver = Solver { program: "z3".into(), time_limit: Duration::from_secs(120) };
    let claim = claims.find(|claim| claim.name.starts_with(name)).expect("there is such a claim");
    claim.queries.iter().map(|query| solver.solve(query).unwrap()).collect()
}

fn is_refuted(verdicts: &[Verdict]) -> bool {
    verdicts.iter().all(|verdict| matches!(verdict, Verdict::Refuted(_)))
}

fn with_table(table: &str) -> impl Iterator<Item = Claim> {
    let architecture = Architecture::amdgpu().extended(&[("planted.yaml", &format!("format: 1\n{table}"))]).unwrap();
    super::claims(&architecture.target("", "").unwrap()).into_iter()
}

#[test]
#[ignore = "needs z3"]
fn a_rule_that_fails_for_one_value_is_refuted_with_that_value() {
    let rule = r#"rules: [{name: planted, from: "lti(sub(a, 1), a)", to: 1, bits: [32]}]"#;
    let [Verdict::Refuted(values)] = &verdicts(with_table(rule), "planted")[..] else { panic!("it is not refuted") };
    assert!(values.contains(&("a".to_owned(), "0x80000000".to_owned())), "{values:?}");
}

#[test]
#[ignore = "needs z3"]
fn a_float_rule_needs_each_of_its_conditions() {
    let conditions = ["nnan", "nsz", "input_denormals", "output_denormals"];
    let verdicts = |conditions: &[&str]| {
        let when = conditions[1..].iter().fold(conditions[0].to_owned(), |all, next| format!("and({all}, {next})"));
        verdicts(
            with_table(&format!(
                r#"rules: [{{name: planted, from: "fadd(a, 0.0)", to: a, when: "{when}", bits: [16]}}]"#
            )),
            "planted",
        )
    };
    assert_eq!(verdicts(&conditions), [Verdict::Proved]);
    for missing in conditions {
        let others: Vec<&str> = conditions.into_iter().filter(|&condition| condition != missing).collect();
        assert!(is_refuted(&verdicts(&others)), "it holds without {missing}");
    }
}

#[test]
#[ignore = "needs z3"]
fn a_false_twin_is_refuted() {
    let claims = with_table("twins: [{swapped: [S_LSHL_B32, S_LSHR_B32]}]");
    assert!(is_refuted(&verdicts(claims, "S_LSHL_B32 = S_LSHR_B32")));
}

#[test]
#[ignore = "needs z3"]
fn known_bits_that_forget_a_carry_are_refuted() {
    let claims = transfers::known_bits(|script, _, operands| known_bits::transfer(&script, Op::Xor, operands));
    assert!(is_refuted(&verdicts(claims, "add")));
}

#[test]
#[ignore = "needs z3"]
fn demanded_bits_that_forget_the_sign_are_refuted() {
    let claims = transfers::demanded_bits(|script, op, demanded, operands| {
        demanded_bits::transfer(&script, op, demanded, operands).map(|mask| mask & script.not(script.sign_bit()))
    });
    assert!(is_refuted(&verdicts(claims, "ashr")));
}
