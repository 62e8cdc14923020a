//! The `.mir` reader, the verifier, the passes and the printer. The input's `-mcpu=` picks the CPU.

#![no_main]

mod properties;

use std::sync::LazyLock;

use mirfold::{Architecture, Target};

static TARGETS: LazyLock<[Target; 8]> = LazyLock::new(|| {
    ["gfx900", "gfx803", "gfx908", "gfx90a", "gfx1030", "gfx1100", "gfx1200", "gfx1250"]
        .map(|cpu| Architecture::amdgpu().target(cpu, "").unwrap())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let asked = text.split_once("-mcpu=").map_or("", |(_, rest)| rest);
    let target = TARGETS.iter().find(|target| asked.starts_with(target.cpu()));
    properties::check_text(text, target.unwrap_or(&TARGETS[0]));
});
