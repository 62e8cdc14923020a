//! The short seeded run, and passes with faults that the fuzzer has to find.

use super::{DEFAULT_CPUS, Finding, Fuzzer, Kind, Runner, Tally};
use crate::edit::Rule;
use crate::mir::{Error, Function, Inst, Operand, Uses};
use crate::passes::{Pass, Report};
use crate::target::{Architecture, Opcode, Role, Target};

fn targets(cpus: &str, features: &str) -> Vec<Target> {
    cpus.split(',').map(|cpu| Architecture::amdgpu().target(cpu, features).unwrap()).collect()
}

fn passing_run(targets: &[Target], pass: Pass, count: u64) -> Report {
    let fuzzer = Fuzzer::new(targets, &[pass], None, 1).unwrap();
    let mut tally = Tally::default();
    if let Some(finding) = fuzzer.test(0..count, &mut tally).unwrap().into_iter().next() {
        panic!("{}", fuzzer.reduce(finding).unwrap().as_test(&[pass], &[], "The seeded run found this."));
    }
    assert!(tally.discarded.total() == 0, "{:?}", tally.discarded);
    assert!(tally.undecided.total() * 50 <= count, "{:?}", tally.undecided);
    tally.report
}

#[test]
fn the_passes_keep_every_property_and_every_rule_fires() {
    let mut report = Report::default();
    for &pass in Pass::ALL.iter().filter(|&&pass| pass != Pass::None) {
        report.merge(passing_run(
            &targets(DEFAULT_CPUS, ""),
            pass,
            if pass == Pass::FoldOperands { 5000 } else { 600 },
        ));
    }
    let target = &targets("gfx900", "")[0];
    // A workaround mends a shape that is rare in random functions, and has a test through llc instead.
    let names = Rule::all(target).filter(|rule| !matches!(rule, Rule::Workaround(_))).map(|rule| rule.name(target));
    let silent: Vec<_> = names.filter(|name| report.count(name) == 0).collect();
    assert!(silent.is_empty(), "no generated function makes these rules fire: {silent:?}");
}

#[test]
fn the_fold_keeps_every_property_on_other_cpus_and_features() {
    let others = [
        targets("gfx600,gfx700,gfx906,gfx950,gfx1010,gfx1250", ""),
        targets("gfx1030,gfx1100", "+wavefrontsize64"),
        targets("gfx1200,gfx1250", "+real-true16"),
        targets("gfx1100", "-real-true16"),
    ];
    passing_run(&others.concat(), Pass::FoldOperands, 1100);
}

#[test]
fn a_seed_and_a_number_name_one_function() {
    let body = |seed, number| {
        Fuzzer::new(&targets("gfx90a", ""), &[Pass::None], None, seed).unwrap().generate(number).body_text()
    };
    assert_eq!(body(3, 5), body(3, 5));
    assert_ne!(body(3, 5), body(3, 6));
    assert_ne!(body(3, 5), body(4, 5));
    assert_ne!(body(3, 5), body(5, 3));
}

/// The first failure of a pass with a fault, reduced.
fn find(runner: Runner) -> Finding {
    let fuzzer = Fuzzer { runner, ..Fuzzer::new(&targets("gfx900", ""), &[Pass::FoldOperands], None, 0).unwrap() };
    let mut failures =
        (0..60).flat_map(|batch| fuzzer.test(64 * batch..64 * (batch + 1), &mut Tally::default()).unwrap());
    fuzzer.reduce(failures.next().expect("the fault is found")).unwrap()
}

#[track_caller]
fn assert_found(runner: Runner, kind: Kind, most_instructions: usize) -> Finding {
    let finding = find(runner);
    let test = finding.as_test(&[Pass::FoldOperands], &[], "");
    assert_eq!(finding.failure.kind, kind, "{test}");
    assert!(finding.input.instruction_count() <= most_instructions, "{test}");
    let written = crate::MirFile::parse(&test).and_then(|file| file.function(0, finding.input.target())).unwrap();
    assert_eq!(written.body_text(), finding.input.body_text());
    assert_eq!(super::tracked(&written), super::tracked(&finding.input));
    finding
}

fn named(function: &Function, name: &str) -> Vec<Inst> {
    function.all_insts().filter(|&inst| function.target().opcode_name(function.opcode(inst)) == name).collect()
}

fn done() -> Result<Report, Error> {
    Ok(Report::default())
}

#[test]
fn finds_a_panic() {
    let runner: Runner = |_, function| {
        assert!(named(function, "SI_LOOP").is_empty(), "no loops, please");
        done()
    };
    assert!(assert_found(runner, Kind::Crash, 8).failure.detail.contains("no loops, please"));
}

#[test]
fn finds_a_refusal() {
    let runner: Runner =
        |_, function| named(function, "PHI").first().map_or(done(), |&phi| Err(function.error_at(phi, "no")));
    assert_found(runner, Kind::Refusal, 8);
}

#[test]
fn finds_invalid_output() {
    let runner: Runner = |_, function| {
        for inst in named(function, "V_AND_B32_e32") {
            function.operands_mut(inst)[2] = Operand::Imm(1);
        }
        done()
    };
    assert_found(runner, Kind::InvalidOutput, 4);
}

#[test]
fn finds_a_lost_clamp() {
    let runner: Runner = |_, function| {
        for inst in named(function, "V_MAX_F32_e64") {
            let clamp = function.desc(inst).position(Role::Clamp).unwrap();
            function.operands_mut(inst)[clamp] = Operand::Imm(0);
        }
        done()
    };
    assert!(assert_found(runner, Kind::WrongValue, 4).headline().starts_with("at MAX with clamp:"));
}

#[test]
fn finds_a_pass_that_never_settles() {
    let runner: Runner = |_, function| {
        for inst in named(function, "S_AND_B32") {
            function.operands_mut(inst).swap(1, 2);
        }
        done()
    };
    assert_found(runner, Kind::SecondRun, 4);
}

#[test]
fn finds_a_lost_tracked_register() {
    let runner: Runner = |_, function| {
        // From the last one on, so that a second run finds no copy that only a removed one has read.
        for vreg in super::tracked(function).into_iter().rev() {
            let uses = Uses::new(function);
            if let Some(def) =
                uses.def(vreg).filter(|&def| function.opcode(def) == Opcode::COPY && uses.count(vreg) == 0)
            {
                function.remove(def);
            }
        }
        done()
    };
    assert_found(runner, Kind::TrackedRegister, 3);
}

#[test]
fn finds_code_that_depends_on_debug_values() {
    let runner: Runner = |_, function| {
        for inst in
            named(function, "DBG_VALUE").into_iter().filter_map(|inst| function.previous(inst)).collect::<Vec<_>>()
        {
            function.inst_mut(inst).flags = Default::default();
        }
        done()
    };
    assert!(assert_found(runner, Kind::DebugValues, 6).failure.expected.is_some());
}

#[test]
fn finds_a_debug_value_that_names_another_value() {
    let runner: Runner = |_, function| {
        let first = function.regs.ids().next().map(|vreg| Operand::read(vreg, Default::default()));
        for inst in named(function, "DBG_VALUE") {
            function.operands_mut(inst)[0] = first.unwrap();
        }
        done()
    };
    assert!(assert_found(runner, Kind::DebugValues, 8).failure.detail.contains("wrong value"));
}
