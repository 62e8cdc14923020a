//! Seeded truncations and corruptions of valid files. `MIRFOLD_DAMAGE_CASES` asks for more of them.

use std::panic::catch_unwind;

use mirfold::{Architecture, MirFile, Pass, Target, verify};

use crate::{PEBBLE, SAMPLE, TYPED, gfx900};

const WORDS: [&str; 16] = [
    "%4000000000",
    "-9223372036854775808",
    "%bb.0",
    "bb.9:\n",
    ".sub1",
    "undef ",
    "$exec",
    "$noreg",
    "(tied-def 0)",
    "\n---\n",
    "&a ",
    "*a",
    "[",
    "{",
    "\"",
    "é",
];

/// SplitMix64.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ mixed >> 31) % limit as u64) as usize
    }
}

fn damaged(text: &str, seed: u64) -> String {
    let mut random = Random(seed);
    let mut bytes = text.as_bytes().to_vec();
    // Most of a file from llc is text that is only copied, so most damage goes to the lines that name registers.
    let registers: Vec<usize> = text.match_indices("    %").map(|found| found.0).collect();
    for _ in 0..=random.below(3) {
        let near_register = !registers.is_empty() && random.below(3) > 0;
        let at = if near_register {
            registers[random.below(registers.len())] + random.below(60)
        } else {
            random.below(text.len())
        };
        let at = at.min(bytes.len());
        let (length, other) = (random.below(40), random.below(text.len() - 40));
        let (removed, added) = match random.below(6) {
            0 => (bytes.len(), vec![]),
            1 => (length, vec![]),
            2 => (1, vec![random.below(128) as u8]),
            3 => (1, vec![b'0' + random.below(10) as u8]),
            4 => (0, WORDS[random.below(WORDS.len())].into()),
            _ => (length, text.as_bytes()[other..other + length].into()),
        };
        bytes.splice(at..bytes.len().min(at + removed), added);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// Whether some function was still valid. Every pass has to keep such a one valid.
fn survives(text: &str, target: &Target) -> bool {
    let Ok(file) = MirFile::parse(text) else { return false };
    file.write_module(&mut String::new());
    let mut any_valid = false;
    for function in file.functions(target).flatten() {
        let is_valid = verify(&function).is_ok();
        any_valid |= is_valid;
        for pass in Pass::ALL {
            let mut result = function.clone();
            let outcome = pass.run(&mut result).and_then(|_| verify(&result));
            let printed = result.to_string();
            assert!(outcome.is_ok() || !is_valid, "{}: {outcome:?}\n{printed}", pass.name());
        }
    }
    any_valid
}

fn run_cases(case: fn(u64) -> bool) {
    let count = std::env::var("MIRFOLD_DAMAGE_CASES").map_or(400, |count| count.parse().unwrap());
    let accepted =
        (0..count).filter(|&seed| catch_unwind(|| case(seed)).unwrap_or_else(|_| panic!("seed {seed}"))).count();
    assert!(0 < accepted && accepted < count as usize, "{accepted} of {count} got through, so one side is untested");
}

#[test]
fn damaged_files_never_panic() {
    run_cases(|seed| survives(&damaged(if seed % 4 == 0 { TYPED } else { SAMPLE }, seed), &gfx900()));
}

#[test]
fn damaged_tables_never_panic() {
    run_cases(|seed| {
        let Ok(architecture) = Architecture::from_yaml(&[("pebble.yaml", &damaged(PEBBLE, seed))]) else {
            return false;
        };
        survives(include_str!("../../mir-tests/targets/pebble.mir"), &architecture.target("", "").unwrap())
    });
}

/// Only the last instruction of the file, and the end of a function, can be cut without a trace.
#[test]
fn a_truncated_file_does_not_pass_for_a_whole_one() {
    let target = gfx900();
    let last_instruction = SAMPLE.rfind("S_ENDPGM").unwrap();
    let line_ends = SAMPLE.match_indices('\n').flat_map(|(at, _)| [at, at + 1]);
    for end in (0..last_instruction).step_by(7).chain(line_ends).filter(|&end| end < last_instruction) {
        let cut = &SAMPLE[..end];
        let read = MirFile::parse(cut).and_then(|file| file.functions(&target).collect::<Result<Vec<_>, _>>());
        assert!(read.is_err() || cut.trim_end().ends_with("\n..."), "{}", &cut[end.saturating_sub(200)..]);
    }
}
