//! Records which blocks a run reached, and which inputs each branch depended on.

use super::inputs::{Input, InputId, Inputs};
use super::kinds::pick;
use crate::mir::{Block, Function, IdVec};

const MAX_NOTED_INPUTS: usize = 256;
const MAX_SUGGESTIONS: usize = 512;

/// A set of a run's inputs, with a bit for the position of each, modulo `INPUT_BITS`.
pub(crate) type Taint = u64;

const INPUT_BITS: usize = 63;
/// The last bit of a taint: the value comes from an opcode that is not modelled.
pub(crate) const GUESS: Taint = 1 << INPUT_BITS;

/// A value for an input that may turn a branch, mostly by making the two sides of a comparison equal.
#[derive(Clone, Copy)]
pub(crate) struct Suggestion {
    pub block: Option<Block>,
    pub input: Input,
    pub value: u64,
}

impl Suggestion {
    /// Takes the value, or one next to it.
    pub fn follow(self, inputs: &mut Inputs, random: u64) {
        inputs.give(self.input, self.value.wrapping_add(pick(&[0, 0, 1, u64::MAX], random)));
    }
}

/// What one run read and where it went.
pub(crate) struct Coverage {
    inputs: Vec<InputId>,
    /// The blocks that it reached, each with what decided where it went from there.
    pub blocks: IdVec<Block, Option<Taint>>,
    /// The inputs of all branches and of all scalar addresses.
    deciding: Taint,
    suggestions: Vec<Suggestion>,
    block: Option<Block>,
    /// The latest cell that a lane has loaded, until a branch depends on memory.
    pub loaded: Option<Input>,
}

impl Coverage {
    /// Memory that lanes read counts as one input.
    pub const DATA: Taint = 1;

    pub fn new(function: &Function) -> Self {
        Self {
            inputs: vec![InputId::DATA],
            blocks: IdVec::filled(function.block_capacity(), None),
            deciding: 0,
            suggestions: Vec::new(),
            block: None,
            loaded: None,
        }
    }

    pub fn reset(&mut self) {
        self.inputs.truncate(1);
        self.blocks.values_mut().fill(None);
        self.suggestions.clear();
        self.loaded = None;
        self.deciding = 0;
    }

    pub fn read(&mut self, input: InputId) -> Taint {
        let position = self.inputs.iter().position(|&known| known == input).unwrap_or(self.inputs.len());
        if position == self.inputs.len() && position < MAX_NOTED_INPUTS {
            self.inputs.push(input);
        }
        1 << (position % INPUT_BITS)
    }

    pub fn enter(&mut self, block: Block) {
        self.blocks[block].get_or_insert(0);
        self.block = Some(block);
    }

    pub fn decide(&mut self, taint: Taint) {
        self.deciding |= taint;
        if let Some(block) = self.block
            && taint & !GUESS != 0
        {
            self.blocks[block] = Some(taint);
        }
        if let Some(input) =
            self.loaded.take_if(|_| taint & Self::DATA != 0 && self.suggestions.len() < MAX_SUGGESTIONS)
        {
            // Whichever bits the branch tests, one of these changes them. What a comparison suggests goes last, and wins.
            let start = self.suggestions.iter().rposition(|known| known.block != self.block).map_or(0, |last| last + 1);
            let pair = [0, u64::MAX].map(|value| Suggestion { block: self.block, input, value });
            self.suggestions.splice(start..start, pair);
        }
    }

    pub fn suggest(&mut self, input: Input, value: u64) {
        // A loop compares its bound again and again.
        let repeats = |known: &Suggestion| {
            (known.block, known.input.source, known.input.word) == (self.block, input.source, input.word)
        };
        let repeated = self.suggestions.iter().rev().take(16).filter(|known| repeats(known)).count();
        if self.suggestions.len() < MAX_SUGGESTIONS && repeated < 4 {
            self.suggestions.push(Suggestion { block: self.block, input, value });
        }
    }

    /// One of the values that the run's comparisons were looking for.
    pub fn suggestion(&self, random: u64) -> Option<Suggestion> {
        (!self.suggestions.is_empty()).then(|| pick(&self.suggestions, random))
    }

    pub fn save<'a>(&self, inputs: &Inputs<'a>) -> SavedRun<'a> {
        let read = self.inputs.clone();
        let suggestions = self.suggestions.clone();
        SavedRun { inputs: inputs.clone(), read, deciding: self.deciding, suggestions }
    }

    pub fn pin(&mut self, taint: Taint) {
        self.deciding |= taint & !GUESS;
    }

    /// Whether an opcode that is not modelled has had a say in a branch, or in exec.
    pub fn is_guessing(&self) -> bool {
        self.deciding & GUESS != 0
    }
}

/// A run that is kept to be varied.
pub(crate) struct SavedRun<'a> {
    pub inputs: Inputs<'a>,
    pub read: Vec<InputId>,
    pub deciding: Taint,
    pub suggestions: Vec<Suggestion>,
}

impl SavedRun<'_> {
    /// The inputs that no branch read.
    pub fn free(&self) -> impl Iterator<Item = InputId> {
        self.among(!self.deciding)
    }

    pub fn among(&self, taint: Taint) -> impl Iterator<Item = InputId> {
        let positions = self.read.iter().enumerate();
        positions.filter(move |(position, _)| taint >> (position % INPUT_BITS) & 1 == 1).map(|(_, &input)| input)
    }
}
