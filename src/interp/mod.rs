//! Runs a function on a whole wave, and compares two functions by running them.

use std::fmt;

use crate::mir::{Function, VReg};
use crate::target::{Opcode, Target};

#[derive(Clone, Debug)]
pub(crate) struct CompareOptions {
    pub seed: u64,
    /// How many inputs to try.
    pub runs: u32,
    /// How many instructions one run may execute.
    pub fuel: u64,
    /// A register of each function; they must agree at the end wherever the first is defined.
    pub watched: Vec<(VReg, VReg)>,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { seed: 0, runs: 4, fuel: 100_000, watched: Vec::new() }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Comparison {
    pub verdict: Verdict,
    pub blocks_reached: usize,
    pub blocks: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Verdict {
    Equal,
    Different(Difference),
    Undecided(String),
}

#[derive(Clone, Debug)]
pub(crate) struct Difference {
    text: String,
    blamed: Option<Opcode>,
}

impl Difference {
    /// The opcode of the first function's instruction that is most likely at fault.
    pub fn blamed_opcode(&self) -> Option<Opcode> {
        self.blamed
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

pub(crate) fn compare(before: &Function, _after: &Function, _options: &CompareOptions) -> Comparison {
    let verdict = Verdict::Undecided("no opcode can be executed yet".to_owned());
    Comparison { verdict, blocks_reached: 0, blocks: before.blocks().count() }
}

/// Whether the opcode computes its real result, as opposed to an unknown function of its operands.
pub(crate) fn has_semantics(_target: &Target, _opcode: Opcode) -> bool {
    false
}
