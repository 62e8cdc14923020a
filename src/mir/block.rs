//! Basic blocks and the edges between them.

use smallvec::SmallVec;

use super::{Block, Function, Id, Inst, Operand, Text};
use crate::target::{Opcode, OpcodeFlags, PhysReg};

/// The probability 1.
const CERTAIN: u64 = 1 << 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Edge {
    pub to: Block,
    pub probability: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BlockAttributes {
    pub is_address_taken: bool,
    pub is_asm_goto_target: bool,
    /// In bytes.
    pub alignment: Option<u32>,
}

impl BlockAttributes {
    /// Whether something besides the function's branches may refer to the block, so that it has to stay.
    pub fn is_pinned(self) -> bool {
        self.is_address_taken || self.is_asm_goto_target
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BlockData {
    /// What followed `bb.N` when it was read, which is only printed. If it is empty, the attributes are printed.
    pub label: Text,
    pub attributes: BlockAttributes,
    pub line: u32,
    pub successors: SmallVec<[Edge; 2]>,
    /// Each with its lane mask as written, if it has one.
    pub live_ins: Vec<(PhysReg, Text)>,
    pub(super) first: Option<Inst>,
    pub(super) last: Option<Inst>,
    removed: bool,
}

impl Function {
    /// Adds a block at the end of the layout.
    pub(crate) fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    /// An upper bound on block ids, for tables.
    pub(crate) fn block_capacity(&self) -> usize {
        self.blocks.len()
    }

    /// In layout order, which is the order of the ids. The first is the entry.
    pub(crate) fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks.ids().filter(|&block| !self.blocks[block].removed)
    }

    /// Whether any id names a block of the layout.
    pub(crate) fn has_block(&self, block: Block) -> bool {
        self.blocks.get(block).is_some_and(|data| !data.removed)
    }

    pub(crate) fn block(&self, block: Block) -> &BlockData {
        &self.blocks[block]
    }

    pub(crate) fn block_mut(&mut self, block: Block) -> &mut BlockData {
        &mut self.blocks[block]
    }

    pub(crate) fn first(&self, block: Block) -> Option<Inst> {
        self.blocks[block].first
    }

    pub(crate) fn last(&self, block: Block) -> Option<Inst> {
        self.blocks[block].last
    }

    pub(crate) fn successors(&self, block: Block) -> impl DoubleEndedIterator<Item = Block> {
        self.blocks[block].successors.iter().map(|edge| edge.to)
    }

    /// The block that follows in the layout.
    pub(crate) fn next_block(&self, block: Block) -> Option<Block> {
        (block.index() + 1..self.blocks.len()).map(Block::new).find(|&next| !self.blocks[next].removed)
    }

    pub(crate) fn phis(&self, block: Block) -> impl Iterator<Item = Inst> {
        self.insts(block).take_while(|&inst| self.opcode(inst) == Opcode::PHI)
    }

    /// Whether control can run off the end of the block.
    pub(crate) fn falls_through(&self, block: Block) -> bool {
        let last = self.insts_backwards(block).find(|&inst| !self.opcode(inst).is_debug());
        last.is_none_or(|inst| !self.is(inst, OpcodeFlags::BARRIER))
    }

    /// The next block, if control can run into it.
    pub(crate) fn fallthrough(&self, block: Block) -> Option<Block> {
        let next = self.next_block(block)?;
        self.falls_through(block).then_some(next)
    }

    /// The blocks that the block's instructions name, and its fallthrough, each once.
    pub(crate) fn implied_successors(&self, block: Block) -> Vec<Block> {
        self.successors_by(block, self.insts(block))
    }

    /// As `implied_successors`, for a caller that knows which of the block's instructions may name a block.
    pub(crate) fn successors_by(&self, block: Block, insts: impl Iterator<Item = Inst>) -> Vec<Block> {
        let branches = insts.filter(|&inst| self.opcode(inst) != Opcode::PHI);
        let named = branches.flat_map(|inst| self.operands(inst)).filter_map(Operand::as_block);
        let mut seen = hashbrown::HashSet::new();
        named.chain(self.fallthrough(block)).filter(|&successor| seen.insert(successor)).collect()
    }

    /// Gives the block its implied successors, all equally likely.
    pub(crate) fn infer_successors(&mut self, block: Block) {
        self.set_successors(block, self.implied_successors(block));
    }

    /// Makes the successors equally likely.
    pub(crate) fn set_successors(&mut self, block: Block, successors: Vec<Block>) {
        self.blocks[block].successors = successors.into_iter().map(|to| Edge { to, probability: 0 }).collect();
        self.normalize_probabilities(block);
    }

    /// Scales the probabilities of the block's edges so that they add up to 1, give or take rounding.
    pub(crate) fn normalize_probabilities(&mut self, block: Block) {
        let edges = &mut self.blocks[block].successors;
        let count = edges.len() as u64;
        let sum: u64 = edges.iter().map(|edge| u64::from(edge.probability)).sum();
        if sum.abs_diff(CERTAIN) <= count {
            return;
        }
        let total = if sum == 0 { count } else { sum };
        for edge in edges {
            let share = if sum == 0 { 1 } else { u64::from(edge.probability) };
            edge.probability = ((share * CERTAIN + total / 2) / total) as u32;
        }
    }

    /// Puts the blocks that were removed back, empty, so that each has the number that it had at first.
    pub(crate) fn restore_blocks(&mut self) {
        for block in self.blocks.values_mut() {
            block.removed = false;
        }
    }

    /// Takes a block out of the layout, with its instructions. Nothing may name it afterwards.
    pub(crate) fn remove_block(&mut self, block: Block) {
        while let Some(inst) = self.first(block) {
            self.remove(inst);
        }
        self.blocks[block] = BlockData { removed: true, ..BlockData::default() };
    }
}
