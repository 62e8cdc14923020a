//! The instructions that have to be looked at again, and for what.

use std::collections::VecDeque;

use crate::mir::{Id, IdVec, Inst};

/// A question about one instruction. The worklist gives out the earliest stage that has work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// One of its results lost its last use. Can it go?
    Unused,
    /// It changed, or what an operand holds did. What do its results hold?
    Values,
    /// A definition that it may look through changed. Is there a cheaper way to compute it?
    Combine,
    /// What would folding its shared operands cost?
    Price,
    /// Which operands get its literal and its places on the constant bus?
    Choose,
    /// It is a copy that its users did not fold. Can it be a cheaper one?
    Copies,
    /// As `Values`, for one with so many operands that a visit after each change of one would take quadratic time.
    Wide,
}

const STAGES: [Stage; 7] =
    [Stage::Unused, Stage::Values, Stage::Combine, Stage::Price, Stage::Choose, Stage::Copies, Stage::Wide];
/// Beside a bit for each stage: the instruction waits for its first visit.
const UNVISITED: u16 = 1 << STAGES.len();
/// Likewise: no rule and no other opcode matched the instruction's formula when it was last combined.
const UNMATCHED: u16 = UNVISITED << 1;

/// `waits_in` says who waits. `cancel` and `push_front` leave stale entries in the queues, which `pop_from` skips.
pub(crate) struct Worklist {
    queues: [VecDeque<Inst>; STAGES.len()],
    waits_in: IdVec<Inst, u16>,
}

impl Stage {
    fn bit(self) -> u16 {
        1 << self as u8
    }
}

impl Worklist {
    pub fn new(inst_capacity: usize) -> Self {
        Self { queues: Default::default(), waits_in: IdVec::filled(inst_capacity, 0) }
    }

    /// Queues the first visit of each instruction. Each comes after the definitions that it reads, but for PHIs.
    pub fn seed(&mut self, insts: Vec<Inst>) {
        insts.iter().for_each(|&inst| self.waits_in[inst] = Stage::Values.bit() | UNVISITED);
        self.queues[Stage::Values as usize] = insts.into();
    }

    pub fn is_unvisited(&self, inst: Inst) -> bool {
        self.waits_in[inst] & UNVISITED != 0
    }

    /// Says that only another formula, new facts or a definition that it has to itself could make it combine.
    pub fn note_unmatched(&mut self, inst: Inst) {
        self.waits_in[inst] |= UNMATCHED;
    }

    pub fn is_unmatched(&self, inst: Inst) -> bool {
        self.waits_in[inst] & UNMATCHED != 0
    }

    /// Makes room for an instruction that is newer than the list.
    pub fn add(&mut self, inst: Inst) {
        self.waits_in.grow(inst.index() + 1, 0);
    }

    pub fn push(&mut self, stage: Stage, inst: Inst) {
        if self.waits_in[inst] & stage.bit() == 0 {
            self.waits_in[inst] |= stage.bit();
            self.queues[stage as usize].push_back(inst);
        }
    }

    /// Puts it ahead of all that waits in its stage.
    pub fn push_front(&mut self, stage: Stage, inst: Inst) {
        self.waits_in[inst] |= stage.bit();
        self.queues[stage as usize].push_front(inst);
    }

    /// For a caller that is about to do the work of that stage.
    pub fn cancel(&mut self, stage: Stage, inst: Inst) {
        self.waits_in[inst] &= !stage.bit();
    }

    pub fn pop(&mut self) -> Option<(Stage, Inst)> {
        STAGES.into_iter().find_map(|stage| Some((stage, self.pop_from(stage)?)))
    }

    pub fn pop_from(&mut self, stage: Stage) -> Option<Inst> {
        loop {
            let inst = self.queues[stage as usize].pop_front()?;
            let waits_in = &mut self.waits_in[inst];
            if *waits_in & stage.bit() != 0 {
                *waits_in &= !(stage.bit() | if stage == Stage::Values { UNVISITED | UNMATCHED } else { 0 });
                return Some(inst);
            }
        }
    }
}
