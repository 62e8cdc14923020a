//! The CHECK parser and matcher. The input holds the CHECK lines, and its functions are the text to check.

#![no_main]

#[allow(dead_code, unused_imports, reason = "the rest of the test runner is not compiled in")]
#[path = "../../src/bin/mirfold/filetest/filecheck/mod.rs"]
mod filecheck;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let output = text.split_once("\n---\n").map_or(text, |(_, functions)| functions);
    if let Err(error) = filecheck::check(text, output.as_bytes(), &filecheck::Options::default()) {
        assert!(!error.to_string().is_empty());
    }
});
