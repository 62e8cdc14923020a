//! The table loader. What follows the first `---` is a `.mir` file for the tables before it.

#![no_main]

mod properties;

use mirfold::Architecture;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (tables, mir) = text.split_once("\n---\n").unwrap_or((text, ""));
    let Ok(architecture) = Architecture::from_yaml(&[("fuzzed.yaml", tables)]) else { return };
    for cpu in architecture.cpus().take(2) {
        properties::check_text(mir, &architecture.target(cpu, "").unwrap());
    }
});
