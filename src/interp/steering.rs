//! Chooses inputs that reach the blocks that few runs have reached.
//!
//! A run notes which inputs each branch depended on. To take a branch's other side, a run that got
//! to the branch is repeated with those inputs drawn anew, or set to what they were compared with.

use std::rc::Rc;

use super::hash::{combine, mix};
use super::inputs::{Input, InputId, Inputs, Purpose};
use super::kinds::pick;
use crate::mir::{Block, Function, IdVec};

/// A block that fewer runs have reached is worth another.
const ENOUGH_VISITS: u32 = 2;
const MAX_NOTED_INPUTS: usize = 256;
const MAX_SUGGESTIONS: usize = 512;

/// A set of a run's inputs, with a bit for the position of each, modulo 64.
pub(super) type Influence = u64;

/// A value for an input that may turn a branch, mostly by making the two sides of a comparison equal.
#[derive(Clone, Copy)]
pub(super) struct Suggestion {
    block: Option<Block>,
    input: Input,
    value: u64,
}

impl Suggestion {
    /// Takes the value, or one next to it.
    pub fn follow(self, inputs: &mut Inputs, random: u64) {
        inputs.give(self.input, self.value.wrapping_add(pick(&[0, 0, 1, u64::MAX], random)));
    }
}

/// What one run read and where it went.
pub(super) struct Route {
    inputs: Vec<InputId>,
    /// The blocks that it reached, each with what decided where it went from there.
    blocks: IdVec<Block, Option<Influence>>,
    /// The inputs of all branches and of all scalar addresses.
    deciding: Influence,
    suggestions: Vec<Suggestion>,
    block: Option<Block>,
    /// The latest cell that a lane has loaded, until a branch depends on memory.
    pub loaded: Option<Input>,
}

impl Route {
    /// Memory that lanes read counts as one input.
    pub const DATA: Influence = 1;

    pub fn new(function: &Function) -> Self {
        Self {
            inputs: vec![InputId::DATA],
            blocks: IdVec::filled(function.block_ids(), None),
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

    pub fn read(&mut self, input: InputId) -> Influence {
        let position = self.inputs.iter().position(|&known| known == input).unwrap_or(self.inputs.len());
        if position == self.inputs.len() && position < MAX_NOTED_INPUTS {
            self.inputs.push(input);
        }
        1 << (position % 64)
    }

    pub fn enter(&mut self, block: Block) {
        self.blocks[block].get_or_insert(0);
        self.block = Some(block);
    }

    pub fn decide(&mut self, influence: Influence) {
        self.deciding |= influence;
        if let Some(block) = self.block.filter(|_| influence != 0) {
            self.blocks[block] = Some(influence);
        }
        if let Some(input) = self.loaded.take_if(|_| influence & Self::DATA != 0) {
            // Whichever bits the branch tests, one of these changes them. What a comparison suggests goes last, and wins.
            let start = self.suggestions.iter().rposition(|known| known.block != self.block).map_or(0, |last| last + 1);
            let pair = [0, u64::MAX].map(|value| Suggestion { block: self.block, input, value });
            if self.suggestions.len() < MAX_SUGGESTIONS {
                self.suggestions.splice(start..start, pair);
            }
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

    pub fn witness<'a>(&self, inputs: &Inputs<'a>) -> Witness<'a> {
        let (read, suggestions) = (self.inputs.clone(), self.suggestions.clone());
        Witness { inputs: inputs.clone(), read, deciding: self.deciding, suggestions }
    }

    pub fn pin(&mut self, influence: Influence) {
        self.deciding |= influence;
    }
}

/// A run that is kept to be varied.
pub(super) struct Witness<'a> {
    pub inputs: Inputs<'a>,
    pub read: Vec<InputId>,
    deciding: Influence,
    pub suggestions: Vec<Suggestion>,
}

impl Witness<'_> {
    /// The inputs that no branch read.
    pub fn free(&self) -> impl Iterator<Item = InputId> {
        self.among(!self.deciding)
    }

    fn among(&self, influence: Influence) -> impl Iterator<Item = InputId> {
        let positions = self.read.iter().enumerate();
        positions.filter(move |(position, _)| influence >> (position % 64) & 1 == 1).map(|(_, &input)| input)
    }
}

#[derive(Clone, Default)]
struct Knowledge<'a> {
    /// By runs of both functions.
    visits: u32,
    /// How often a run has started from this block's witness.
    attempts: u32,
    witness: Option<(Rc<Witness<'a>>, Influence)>,
}

pub(super) struct Steering<'a> {
    function: &'a Function,
    blocks: IdVec<Block, Knowledge<'a>>,
}

impl<'a> Steering<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, blocks: IdVec::filled(function.block_ids(), Knowledge::default()) }
    }

    pub fn blocks_reached(&self) -> usize {
        self.blocks.ids().filter(|&block| self.blocks[block].visits > 0).count()
    }

    fn reached(&self, route: &Route) -> impl Iterator<Item = Block> {
        self.function.blocks().filter(|&block| route.blocks[block].is_some())
    }

    pub fn is_rare(&self, route: &Route) -> bool {
        self.reached(route).any(|block| self.blocks[block].visits < ENOUGH_VISITS)
    }

    /// Takes a run as the one to vary for each block that it reached.
    pub fn learn(&mut self, inputs: &Inputs<'a>, route: &Route) {
        let witness = Rc::new(route.witness(inputs));
        for block in self.function.blocks() {
            if let Some(influence) = route.blocks[block] {
                self.blocks[block].witness = Some((witness.clone(), influence));
            }
        }
    }

    pub fn count(&mut self, route: &Route) {
        self.function.blocks().for_each(|block| self.blocks[block].visits += u32::from(route.blocks[block].is_some()));
    }

    fn witness_of(&mut self, block: Block) -> Option<(Rc<Witness<'a>>, Influence)> {
        self.blocks[block].attempts += 1;
        self.blocks[block].witness.clone()
    }

    /// Inputs that may take a branch to a block that is rarely reached, while there is such a branch.
    pub fn scout(&mut self, seed: u64) -> Option<Inputs<'a>> {
        let leads_on = |block| self.function.successors(block).any(|next| self.blocks[next].visits < ENOUGH_VISITS);
        let branches = self.function.blocks().filter(|&block| self.function.successors(block).nth(1).is_some());
        let open = branches.filter(|&block| self.blocks[block].witness.is_some() && leads_on(block));
        let block = open.min_by_key(|&block| self.blocks[block].attempts)?;
        let (witness, own) = self.witness_of(block)?;
        let mut inputs = witness.inputs.clone();
        let suggestions: Vec<_> = witness.suggestions.iter().filter(|it| it.block == Some(block)).collect();
        if !suggestions.is_empty() && seed >> 16 & 1 == 0 {
            match seed >> 17 & 1 {
                0 => suggestions.iter().for_each(|it| inputs.give(it.input, it.value)),
                _ => pick(&suggestions, seed).follow(&mut inputs, mix(seed)),
            }
            return Some(inputs);
        }
        // A branch on a PHI of constants depends on earlier branches.
        let suspects: Vec<_> = witness.among(if own == 0 || seed & 7 == 0 { witness.deciding } else { own }).collect();
        for random in (0..=seed >> 8 & 1).map(|draw| combine(seed, draw)).filter(|_| !suspects.is_empty()) {
            inputs.redraw(pick(&suspects, random), Purpose::Steer, mix(random));
        }
        Some(inputs)
    }

    /// Inputs that reach the block with the fewest visits again, with other values in what no branch read.
    pub fn revisit(&mut self, seed: u64) -> Option<Inputs<'a>> {
        let known = self.function.blocks().filter(|&block| self.blocks[block].witness.is_some());
        let (witness, _) = self.witness_of(known.min_by_key(|&block| self.blocks[block].visits)?)?;
        let mut inputs = witness.inputs.clone();
        let free = !witness.deciding | if seed & 1 == 0 { Route::DATA } else { 0 };
        (0..)
            .zip(witness.among(free))
            .for_each(|(number, input)| inputs.redraw(input, Purpose::Vary, combine(seed, number)));
        Some(inputs)
    }
}
