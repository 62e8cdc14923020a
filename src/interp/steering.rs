//! Chooses inputs that reach the blocks that few runs have reached.
//!
//! A run notes which inputs each branch depended on. To take a branch's other side, a run that got
//! to the branch is repeated with those inputs drawn anew.

use std::rc::Rc;

use super::hash::{combine, mix};
use super::inputs::{InputId, Inputs};
use crate::mir::{Block, Function, IdVec};

/// A block that fewer runs have reached is worth another.
const ENOUGH_VISITS: u32 = 2;
const MAX_NOTED_INPUTS: usize = 256;

/// A set of a run's inputs, with a bit for the position of each, modulo 64.
pub(super) type Influence = u64;

/// What one run read and where it went.
pub(super) struct Route {
    inputs: Vec<InputId>,
    /// The blocks that it reached, each with what decided where it went from there.
    blocks: IdVec<Block, Option<Influence>>,
    /// The inputs of all branches and of all scalar addresses.
    deciding: Influence,
}

impl Route {
    /// Memory that lanes read counts as one input.
    pub const DATA: Influence = 1;

    pub fn new(function: &Function) -> Self {
        Self { inputs: vec![InputId::DATA], blocks: IdVec::filled(function.block_ids(), None), deciding: 0 }
    }

    pub fn reset(&mut self) {
        self.inputs.truncate(1);
        self.blocks.values_mut().fill(None);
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
    }

    pub fn decide(&mut self, block: Block, influence: Influence) {
        self.deciding |= influence;
        if influence != 0 {
            self.blocks[block] = Some(influence);
        }
    }

    /// One of the inputs that the run read.
    pub fn any_input(&self, random: u64) -> InputId {
        self.inputs[random as usize % self.inputs.len()]
    }

    pub fn pin(&mut self, influence: Influence) {
        self.deciding |= influence;
    }
}

/// A run that reached some block.
struct Witness<'a> {
    inputs: Inputs<'a>,
    read: Vec<InputId>,
    deciding: Influence,
}

impl Witness<'_> {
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
        let witness = Rc::new(Witness { inputs: inputs.clone(), read: route.inputs.clone(), deciding: route.deciding });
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
        let (witness, own) = self.witness_of(open.min_by_key(|&block| self.blocks[block].attempts)?)?;
        // A branch on a PHI of constants depends on earlier branches.
        let suspects: Vec<_> = witness.among(if own == 0 || seed & 7 == 0 { witness.deciding } else { own }).collect();
        let mut inputs = witness.inputs.clone();
        for random in (0..=seed >> 8 & 1).map(|draw| combine(seed, draw)).filter(|_| !suspects.is_empty()) {
            inputs.steer(suspects[random as usize % suspects.len()], mix(random));
        }
        Some(inputs)
    }

    /// Inputs that reach the block with the fewest visits again, with other values in what no branch read.
    pub fn revisit(&mut self, seed: u64) -> Option<Inputs<'a>> {
        let known = self.function.blocks().filter(|&block| self.blocks[block].witness.is_some());
        let (witness, _) = self.witness_of(known.min_by_key(|&block| self.blocks[block].visits)?)?;
        let mut inputs = witness.inputs.clone();
        let free = !witness.deciding | if seed & 1 == 0 { Route::DATA } else { 0 };
        (0..).zip(witness.among(free)).for_each(|(number, input)| inputs.vary(input, combine(seed, number)));
        Some(inputs)
    }
}
