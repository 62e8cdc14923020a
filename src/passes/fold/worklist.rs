//! A queue of instructions for each stage.

use std::collections::VecDeque;

use crate::mir::{Id, IdVec, Inst};

/// The head of `mod.rs` says what each asks. The worklist gives out the earliest stage that has work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Visit,
    Combine,
    Price,
    Choose,
    Copies,
}

const STAGES: [Stage; 5] = [Stage::Visit, Stage::Combine, Stage::Price, Stage::Choose, Stage::Copies];
/// One more queue has the visits that wait until all else is done.
const DEFERRED: usize = STAGES.len();
/// Beside a bit for each queue: the instruction waits for its first visit.
const UNVISITED: u8 = 2 << DEFERRED;

/// `waits_in` says who waits. `push_front` leaves stale entries in the queues, which `pop_from` skips.
pub(super) struct Worklist {
    queues: [VecDeque<Inst>; DEFERRED + 1],
    waits_in: IdVec<Inst, u8>,
}

impl Worklist {
    /// Each of `insts` waits for its first visit, in that order.
    pub fn new(inst_capacity: usize, insts: Vec<Inst>) -> Self {
        let mut waits_in = IdVec::filled(inst_capacity, 0);
        for &inst in &insts {
            waits_in[inst] = 1 << Stage::Visit as u8 | UNVISITED;
        }
        let mut queues: [VecDeque<Inst>; DEFERRED + 1] = Default::default();
        queues[Stage::Visit as usize] = insts.into();
        Self { queues, waits_in }
    }

    pub fn is_unvisited(&self, inst: Inst) -> bool {
        self.waits_in[inst] & UNVISITED != 0
    }

    /// Makes room for an instruction that is newer than the list.
    pub fn add(&mut self, inst: Inst) {
        self.waits_in.grow(inst.index() + 1, 0);
    }

    pub fn push(&mut self, stage: Stage, inst: Inst) {
        self.push_to(stage as usize, inst);
    }

    /// Queues a visit for when nothing else is left.
    pub fn defer(&mut self, inst: Inst) {
        self.push_to(DEFERRED, inst);
    }

    /// Queues a visit ahead of all else.
    pub fn push_front(&mut self, inst: Inst) {
        self.waits_in[inst] |= 1 << Stage::Visit as u8;
        self.queues[Stage::Visit as usize].push_front(inst);
    }

    pub fn pop(&mut self) -> Option<(Stage, Inst)> {
        for stage in STAGES {
            if let Some(inst) = self.pop_from(stage as usize) {
                self.waits_in[inst] &= !UNVISITED;
                return Some((stage, inst));
            }
        }
        Some((Stage::Visit, self.pop_from(DEFERRED)?))
    }

    fn push_to(&mut self, queue: usize, inst: Inst) {
        if self.waits_in[inst] & 1 << queue == 0 {
            self.waits_in[inst] |= 1 << queue;
            self.queues[queue].push_back(inst);
        }
    }

    fn pop_from(&mut self, queue: usize) -> Option<Inst> {
        while let Some(inst) = self.queues[queue].pop_front() {
            if self.waits_in[inst] & 1 << queue != 0 {
                self.waits_in[inst] &= !(1 << queue);
                return Some(inst);
            }
        }
        None
    }
}
