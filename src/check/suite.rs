//! The inputs that cover a function. Finding them takes far longer than running them, so they are found once and then
//! tried on each stage of that function.

use crate::interp::coverage::Coverage;
use crate::interp::inputs::{Hints, Inputs, SavedInputs};
use crate::mir::{Block, Function, IdVec};

/// An input is kept if it takes a run through a block that fewer have been through. For a long run it is one.
const WANTED_VISITS: u32 = 2;

pub(crate) struct Suite {
    /// The constants that the inputs were drawn from.
    constants: Vec<u64>,
    /// Each with the steps that its run took.
    pub(super) inputs: Vec<(SavedInputs, u64)>,
    visits: IdVec<Block, u32>,
}

impl Suite {
    pub(super) fn new(function: &Function, hints: &Hints) -> Self {
        Self {
            constants: hints.constants.clone(),
            inputs: Vec::new(),
            visits: IdVec::filled(function.block_capacity(), 0),
        }
    }

    pub(super) fn hints(&self) -> Hints {
        Hints::new(self.constants.clone())
    }

    /// Follows a run that got to the end, where others get the budget.
    pub(super) fn offer(&mut self, inputs: &Inputs, coverage: &Coverage, steps: u64, budget: u64) {
        let wanted = if steps > budget { 1 } else { WANTED_VISITS };
        let reached: Vec<Block> = self.visits.ids().filter(|&block| coverage.blocks[block].is_some()).collect();
        if reached.iter().any(|&block| self.visits[block] < wanted) {
            for block in reached {
                self.visits[block] += 1;
            }
            self.inputs.push((inputs.save(), steps));
        }
    }
}
