//! Tests of the generator and the reducer that need no LLVM.

use std::time::Duration;

use super::*;
use crate::Architecture;

fn fuzzer(seed: u64) -> Fuzzer {
    let architecture = Architecture::amdgpu();
    let targets = DEFAULT_CPUS.split(',').map(|cpu| architecture.target(cpu, "").unwrap()).collect();
    Fuzzer::new(targets, seed, Program { path: "llc".into(), time_limit: Duration::ZERO }, None)
}

/// Each with a configuration of its own.
fn functions(seed: u64, count: u64) -> Vec<(Configuration, Function)> {
    let fuzzer = fuzzer(seed);
    let generate = |number| {
        let configuration = fuzzer.configuration(number);
        let function = fuzzer.generate(&configuration, number);
        (configuration, function)
    };
    (0..count).map(generate).collect()
}

fn text(configuration: &Configuration, function: &Function) -> String {
    print::module(configuration, &[&Function { name: "f".to_owned(), ..function.clone() }])
}

fn texts(seed: u64, count: u64) -> Vec<String> {
    functions(seed, count).iter().map(|(configuration, function)| text(configuration, function)).collect()
}

/// Every name that an instruction reads has to be defined in the text.
#[track_caller]
fn assert_defines_its_values(text: &str) {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"%.".contains(c));
    for name in words.filter(|word| word.starts_with("%v")) {
        assert!(text.contains(&format!("  {name} = ")), "{name} has no definition in:\n{text}");
    }
}

#[test]
fn a_seed_stands_for_its_functions() {
    assert_eq!(texts(1, 30), texts(1, 30));
    assert!(texts(1, 30).iter().zip(texts(2, 30)).all(|(one, other)| *one != other));
}

#[test]
fn functions_have_every_kind_of_code() {
    let texts = texts(0, 1000);
    for text in texts.iter() {
        assert_defines_its_values(text);
    }
    let kinds = [
        "amdgpu_kernel",
        "amdgpu_ps",
        "amdgpu_cs",
        "define amdgpu_gfx",
        "#dbg_value",
        "callbr",
        "phi i1",
        "inverse.ballot",
        "@dynamic",
        "alloca",
        "update.dpp",
        "strict.wwm",
        "mfma",
        "wmma",
        "amdgcn.kill",
        "wqm.demote",
        "image.sample",
    ];
    for kind in kinds {
        assert!(texts.iter().any(|text| text.contains(kind)), "no function has `{kind}`");
    }
}

#[test]
fn the_reducer_keeps_little_more_than_what_fails() {
    let mut reduced_any = false;
    for (configuration, function) in functions(3, 60) {
        let fails = |function: &Function| text(&configuration, function).contains(" = fadd ");
        if !fails(&function) {
            continue;
        }
        let judge = |candidates: &[&Function]| {
            for candidate in candidates.iter() {
                assert_defines_its_values(&text(&configuration, candidate));
            }
            Ok(candidates.iter().map(|candidate| fails(candidate)).collect())
        };
        let reduced = text(&configuration, &reduce::reduce(function, judge).unwrap());
        assert_eq!(reduced.matches(" = fadd ").count(), 1, "{reduced}");
        assert!(reduced.matches("store ").count() <= 1, "{reduced}");
        reduced_any = true;
    }
    assert!(reduced_any);
}

#[test]
fn only_a_like_fault_of_stock_llc_clears_the_plug_in() {
    let fault = |kind| Fault::new(kind, String::new(), String::new());
    assert!(excuses(&fault(Kind::InvalidOutput), &fault(Kind::Crash)));
    assert!(excuses(&fault(Kind::WrongValue), &fault(Kind::WrongValue)));
    assert!(!excuses(&fault(Kind::WrongValue), &fault(Kind::Crash)));
    assert!(!excuses(&fault(Kind::Crash), &fault(Kind::WrongValue)));
    assert!(!excuses(&fault(Kind::Crash), &fault(Kind::Fallback)));
}
