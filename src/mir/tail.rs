//! What follows an instruction's operands: its debug number, its debug location and its memory operands.

use super::{Function, Inst, MemoryAccess, Text};

/// A tail is never changed in place, so a copy of an `InstData` keeps the tail that it had.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tail {
    /// Debug instructions may name the instruction's results by this number.
    pub debug_number: Option<u32>,
    /// What is only printed: symbols and metadata before the number, and the debug location after it.
    pub before_number: Text,
    pub after_number: Text,
    /// The memory operands as they were read, from the `::` on. It is empty for those that a host gave.
    pub memory_text: Text,
    first_access: u32,
    access_count: u32,
}

impl Function {
    pub(crate) fn tail(&self, inst: Inst) -> Tail {
        self.inst(inst).tail.map_or_else(Tail::default, |id| self.tails[id])
    }

    pub(crate) fn replace_tail(&mut self, inst: Inst, tail: Tail) {
        let facts = self.accesses_in(tail).iter().map(|access| access.operand.facts()).collect();
        let data = &mut self.insts[inst];
        data.tail = Some(self.tails.push(tail));
        data.memory = facts;
    }

    /// A tail that has these memory operands and nothing else.
    pub(crate) fn new_tail(&mut self, accesses: impl Iterator<Item = MemoryAccess>) -> Tail {
        let first_access = self.accesses.len() as u32;
        self.accesses.extend(accesses);
        Tail { first_access, access_count: self.accesses.len() as u32 - first_access, ..Tail::default() }
    }

    /// The instruction's memory operands.
    pub(crate) fn memory_accesses(&self, inst: Inst) -> &[MemoryAccess] {
        self.accesses_in(self.tail(inst))
    }

    fn accesses_in(&self, tail: Tail) -> &[MemoryAccess] {
        &self.accesses[tail.first_access as usize..][..tail.access_count as usize]
    }

    pub(crate) fn set_debug_number(&mut self, inst: Inst, debug_number: Option<u32>) {
        let tail = self.tail(inst);
        if tail.debug_number != debug_number {
            self.replace_tail(inst, Tail { debug_number, ..tail });
        }
    }
}
