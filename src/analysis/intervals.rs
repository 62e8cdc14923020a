//! Live intervals over the instructions in reverse post-order: a rough measure of pressure that takes one walk.
//!
//! They are those of Poletto and Sarkar, "Linear Scan Register Allocation" (1999).

use super::{Cfg, Loops};
use crate::mir::{Block, Function, IdVec, Inst, Operand, VReg};

/// From one position to another, both included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Interval {
    pub start: u32,
    pub end: u32,
}

impl Interval {
    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// Of the code that control can reach.
pub(crate) struct Intervals {
    position: IdVec<Inst, u32>,
    /// The header of the outermost loop around a block.
    outermost: IdVec<Block, Option<Block>>,
    /// For the header of such a loop.
    of_loop: IdVec<Block, Option<Interval>>,
}

impl Intervals {
    pub fn new(function: &Function, cfg: &Cfg, loops: &Loops) -> Self {
        let (mut position, mut count) = (IdVec::filled(function.inst_capacity(), 0), 0);
        let mut outermost = IdVec::filled(function.block_capacity(), None);
        let mut of_loop: IdVec<Block, Option<Interval>> = IdVec::filled(function.block_capacity(), None);
        for &block in cfg.order() {
            let start = count;
            for inst in function.insts(block) {
                count += 1;
                position[inst] = count;
            }
            outermost[block] = loops.outer(block).and_then(|outer| outermost[outer]).or(loops.innermost(block));
            if let Some(header) = outermost[block] {
                of_loop[header].get_or_insert(Interval { start, end: count }).end = count;
            }
        }
        Self { position, outermost, of_loop }
    }

    pub fn position(&self, inst: Inst) -> u32 {
        self.position[inst]
    }

    /// Where a value from outside any loop has to be live for the instruction to read it.
    pub fn needed_by(&self, function: &Function, inst: Inst) -> Interval {
        let around = function.block_of(inst).and_then(|block| self.of_loop[self.outermost[block]?]);
        around.unwrap_or(Interval { start: self.position[inst], end: self.position[inst] })
    }

    /// The greatest sum of the weights of registers whose intervals overlap.
    pub fn peak(&self, function: &Function, cfg: &Cfg, weight: impl Fn(VReg) -> u32) -> u32 {
        let mut live: IdVec<VReg, Option<Interval>> = IdVec::filled(function.regs.len(), None);
        let insts = cfg.order().iter().flat_map(|&block| function.insts(block));
        for inst in insts {
            let (position, around) = (self.position[inst], self.needed_by(function, inst));
            for vreg in function.counted_operands(inst).iter().filter_map(Operand::vreg) {
                let interval = live[vreg].get_or_insert(Interval { start: position, end: position });
                interval.end = if interval.start <= around.start { around.end } else { position };
            }
        }
        let mut changes = vec![0_i64; function.inst_capacity() + 1];
        for (vreg, interval) in live.ids().filter_map(|vreg| Some((vreg, live[vreg]?))) {
            let weight = i64::from(weight(vreg));
            changes[interval.start as usize] += weight;
            changes[interval.end as usize] -= weight;
        }
        let sums = changes.iter().scan(0, |sum, change| {
            *sum += change;
            Some(*sum)
        });
        sums.max().unwrap_or(0) as u32
    }
}
