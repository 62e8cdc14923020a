//! How two functions are compared.

#![allow(missing_docs, reason = "these items are public only to the command")]

use crate::interp::DEFAULT_FUEL;
use crate::mir::VReg;

/// What to make of a value that only the second function computes, and that changes no side effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NewValues {
    Ignore,
    /// Try more inputs, and stay undecided if none shows a difference.
    Search,
}

/// What to make of a difference that may not be real, as it rests on an opcode that is not modelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guesses {
    /// Stay undecided, and name the opcode.
    Doubt,
    /// Report it. That suits a pass that knows no more of such an opcode than the interpreter does.
    Count,
}

#[derive(Clone, Debug)]
pub struct CompareOptions {
    pub seed: u64,
    /// How many inputs to try, besides those that are found to reach more blocks.
    pub runs: u32,
    /// How many steps one run may take. Most instructions are one step.
    pub fuel: u64,
    /// A register of each function; they must agree at the end wherever the first is defined.
    pub watched: Vec<(VReg, VReg)>,
    pub new_values: NewValues,
    pub guesses: Guesses,
    /// The first function comes straight from instruction selection, and `si-fix-sgpr-copies` has yet to run.
    pub is_just_selected: bool,
}

impl CompareOptions {
    /// As `mirfold check` has them unless it is told otherwise.
    pub const THOROUGH: &'static Self = &Self {
        seed: 0,
        runs: 64,
        fuel: DEFAULT_FUEL,
        watched: Vec::new(),
        new_values: NewValues::Search,
        guesses: Guesses::Doubt,
        is_just_selected: false,
    };
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self {
            seed: 0,
            runs: 4,
            fuel: 100_000,
            watched: Vec::new(),
            new_values: NewValues::Ignore,
            guesses: Guesses::Count,
            is_just_selected: false,
        }
    }
}
