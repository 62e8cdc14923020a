//! Chooses inputs that reach the blocks that few runs have reached.
//!
//! A run notes which inputs each branch depended on. To take a branch's other side, a run that got
//! to the branch is repeated with those inputs drawn anew, or set to what they were compared with.

use std::rc::Rc;

use crate::interp::coverage::{Coverage, SavedRun, Taint};
use crate::interp::hash::{combine, mix};
use crate::interp::inputs::{Inputs, Purpose};
use crate::interp::kinds::pick;
use crate::mir::{Block, Function, IdVec};

/// A block that fewer runs have reached is worth another.
const ENOUGH_VISITS: u32 = 2;

#[derive(Clone, Default)]
struct BlockStats<'a> {
    /// By runs of both functions.
    visits: u32,
    /// How often a run has started from this block's saved run.
    attempts: u32,
    saved_run: Option<(Rc<SavedRun<'a>>, Taint)>,
}

pub(super) struct Steering<'a> {
    function: &'a Function,
    blocks: IdVec<Block, BlockStats<'a>>,
}

impl<'a> Steering<'a> {
    pub fn new(function: &'a Function) -> Self {
        Self { function, blocks: IdVec::filled(function.block_capacity(), BlockStats::default()) }
    }

    pub fn blocks_reached(&self) -> usize {
        self.blocks.ids().filter(|&block| self.blocks[block].visits > 0).count()
    }

    fn reached(&self, coverage: &Coverage) -> impl Iterator<Item = Block> {
        self.function.blocks().filter(|&block| coverage.blocks[block].is_some())
    }

    pub fn is_rare(&self, coverage: &Coverage) -> bool {
        self.reached(coverage).any(|block| self.blocks[block].visits < ENOUGH_VISITS)
    }

    /// Takes a run as the one to vary for each block that it reached.
    pub fn learn(&mut self, inputs: &Inputs<'a>, coverage: &Coverage) {
        let saved_run = Rc::new(coverage.save(inputs));
        for block in self.function.blocks() {
            if let Some(taint) = coverage.blocks[block] {
                self.blocks[block].saved_run = Some((saved_run.clone(), taint));
            }
        }
    }

    pub fn count(&mut self, coverage: &Coverage) {
        for block in self.function.blocks() {
            self.blocks[block].visits += u32::from(coverage.blocks[block].is_some());
        }
    }

    fn saved_run_of(&mut self, block: Block) -> Option<(Rc<SavedRun<'a>>, Taint)> {
        self.blocks[block].attempts += 1;
        self.blocks[block].saved_run.clone()
    }

    /// Inputs that may take a branch to a block that is rarely reached, while there is such a branch.
    pub fn explore(&mut self, seed: u64) -> Option<Inputs<'a>> {
        let leads_on = |block| self.function.successors(block).any(|next| self.blocks[next].visits < ENOUGH_VISITS);
        let branches = self.function.blocks().filter(|&block| self.function.successors(block).nth(1).is_some());
        let open = branches.filter(|&block| self.blocks[block].saved_run.is_some() && leads_on(block));
        let block = open.min_by_key(|&block| self.blocks[block].attempts)?;
        let (saved_run, own) = self.saved_run_of(block)?;
        let mut inputs = saved_run.inputs.clone();
        let suggestions: Vec<_> =
            saved_run.suggestions.iter().filter(|suggestion| suggestion.block == Some(block)).collect();
        if !suggestions.is_empty() && seed >> 16 & 1 == 0 {
            match seed >> 17 & 1 {
                0 => {
                    for suggestion in suggestions.iter() {
                        inputs.give(suggestion.input, suggestion.value);
                    }
                }
                _ => pick(&suggestions, seed).follow(&mut inputs, mix(seed)),
            }
            return Some(inputs);
        }
        // A branch on a PHI of constants depends on earlier branches.
        let suspects: Vec<_> =
            saved_run.among(if own == 0 || seed & 7 == 0 { saved_run.deciding } else { own }).collect();
        for random in (0..=seed >> 8 & 1).map(|draw| combine(seed, draw)).filter(|_| !suspects.is_empty()) {
            inputs.redraw(pick(&suspects, random), Purpose::Steer, mix(random));
        }
        Some(inputs)
    }

    /// Inputs that reach the block with the fewest visits again, with other values in what no branch read.
    pub fn revisit(&mut self, seed: u64) -> Option<Inputs<'a>> {
        let known = self.function.blocks().filter(|&block| self.blocks[block].saved_run.is_some());
        let (saved_run, _) = self.saved_run_of(known.min_by_key(|&block| self.blocks[block].visits)?)?;
        let mut inputs = saved_run.inputs.clone();
        let free = !saved_run.deciding | if seed & 1 == 0 { Coverage::DATA } else { 0 };
        for (number, input) in (0..).zip(saved_run.among(free)) {
            inputs.redraw(input, Purpose::Vary, combine(seed, number));
        }
        Some(inputs)
    }
}
