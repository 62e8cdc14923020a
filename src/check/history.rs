//! Every instruction that a run has executed, with what it read and wrote.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::value_log::signature;
use crate::interp::lanes::{Partial, Value};
use crate::interp::observer::Observer;
use crate::interp::program::OperandWord;
use crate::mir::Inst;

/// Beyond this many words, the rest of a run is not recorded.
const CAPACITY: usize = 1 << 21;

/// One execution of an instruction.
pub(super) struct Step {
    pub inst: Inst,
    /// How many blocks the run had entered.
    pub progress: u64,
    words: Range<usize>,
}

/// A word of a register operand.
#[derive(Clone, Copy)]
pub(super) struct Word {
    pub operand: OperandWord,
    /// In the lane of interest, or in the first active one if that is off.
    pub value: Partial,
    is_active: bool,
    /// Stands for the values in all active lanes.
    signature: u64,
    exec: u64,
    /// For a source, the step that wrote it and the word that it wrote.
    pub writer: Option<(usize, usize)>,
}

pub(super) struct History {
    lane: usize,
    progress: u64,
    pub steps: Vec<Step>,
    pub words: Vec<Word>,
    /// By word of the register file.
    writers: HashMap<usize, (usize, usize)>,
    /// For each value in the lane, the masks and signatures that it came with.
    values: HashMap<(u64, u64), HashSet<(u64, u64)>>,
}

impl Word {
    /// Whether a word of the second function departs from this one of the first.
    pub fn differs_from(&self, other: &Self) -> bool {
        let differs_in_lane = (self.value.bits ^ other.value.bits | other.value.undefined) & !self.value.undefined != 0;
        (self.is_active && other.is_active && differs_in_lane)
            || (self.value.undefined == 0 && self.exec == other.exec && self.signature != other.signature)
    }

    fn key(&self) -> (u64, u64) {
        (self.value.bits & !self.value.undefined, self.value.undefined)
    }
}

impl History {
    pub fn new(lane: usize) -> Self {
        Self {
            lane,
            progress: 0,
            steps: Vec::new(),
            words: Vec::new(),
            writers: HashMap::new(),
            values: HashMap::new(),
        }
    }

    pub fn sources(&self, step: usize) -> impl Iterator<Item = &Word> {
        self.words[self.steps[step].words.clone()].iter().filter(|word| !word.operand.is_result)
    }

    /// Whether any instruction read or wrote what a word of another run holds.
    pub fn has_seen(&self, word: &Word) -> bool {
        let agrees = |&(exec, signature): &(u64, u64)| exec != word.exec || signature == word.signature;
        self.values.get(&word.key()).is_some_and(|seen| seen.iter().any(agrees))
    }
}

impl Observer for History {
    fn enter_block(&mut self) {
        self.progress += 1;
    }

    fn instruction(&mut self, inst: Inst) {
        if self.words.len() < CAPACITY {
            self.steps.push(Step { inst, progress: self.progress, words: self.words.len()..self.words.len() });
        }
    }

    fn operand(&mut self, operand: OperandWord, value: &Value, exec: u64) {
        if self.words.len() >= CAPACITY {
            return;
        }
        let Some(step) = self.steps.last_mut() else { return };
        step.words.end += 1;
        let mask = if operand.place.per_lane { exec } else { 1 };
        let is_active = !operand.place.per_lane || exec >> self.lane & 1 == 1;
        let lane = if mask >> self.lane & 1 == 1 { self.lane } else { mask.trailing_zeros() as usize };
        let register = operand.place.word();
        let writer = self.writers.get(&register).copied().filter(|_| !operand.is_result);
        let word = Word { operand, value: value.get(lane), is_active, signature: signature(value, mask), exec, writer };
        if operand.is_result && (is_active || !self.writers.contains_key(&register)) {
            self.writers.insert(register, (self.steps.len() - 1, self.words.len()));
        }
        self.values.entry(word.key()).or_default().insert((exec, word.signature));
        self.words.push(word);
    }
}
