//! Edits a function while keeping use counts, kill flags and debug values right.

use super::draft::Draft;
use super::{Report, Rule, debug_values};
use crate::legality::Encoding;
use crate::mir::{Function, Id, IdVec, Inst, Operand, Place, Reg, RegFlags, Uses, VReg};
use crate::target::ClassId;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default)]
    struct Marks: u8 {
        /// It is read somewhere new, so its kill flags may be wrong.
        const EXTENDED = 1;
        /// An edit took one of its uses.
        const ABANDONED = 2;
    }
}

/// Call `finish` after the last edit.
pub(super) struct Editor<'a> {
    pub function: &'a mut Function,
    pub uses: Uses,
    pub report: &'a mut Report,
    /// Registers that lost their last use, for `dead_code` to look at.
    pub unused: Vec<VReg>,
    /// How many edits there have been.
    pub edits: usize,
    /// How many of them narrowed a class to fewer banks.
    pub bank_changes: usize,
    marks: IdVec<VReg, Marks>,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, report: &'a mut Report) -> Self {
        let (uses, marks) = (Uses::new(function), IdVec::filled(function.regs.len(), Marks::empty()));
        Self { function, uses, report, unused: Vec::new(), edits: 0, bank_changes: 0, marks }
    }

    pub fn new_vreg(&mut self, class: ClassId) -> VReg {
        self.marks.push(Marks::empty());
        self.uses.new_vreg(self.function, class)
    }

    /// Says that the register's live range may have grown.
    #[inline]
    pub fn extend(&mut self, vreg: VReg) {
        self.marks[vreg] |= Marks::EXTENDED;
    }

    /// Whether an edit took a use of the register.
    #[inline]
    pub fn is_abandoned(&self, vreg: VReg) -> bool {
        self.marks[vreg].contains(Marks::ABANDONED)
    }

    /// Gives an instruction the contents of a draft that was judged legal.
    pub fn commit(&mut self, inst: Inst, draft: &Draft, encoding: &Encoding, rule: Rule) {
        self.report.fired(rule);
        self.rewrite(inst, draft, encoding);
    }

    /// As `commit`, for a caller that counts the rules itself.
    pub fn rewrite(&mut self, inst: Inst, draft: &Draft, encoding: &Encoding) {
        self.narrow(encoding);
        let old = self.function.operands(inst);
        for position in 0..old.len().max(draft.operands.len()) {
            let [before, after] =
                [old, &draft.operands].map(|operands| operands.get(position).and_then(Operand::used_vreg));
            if before != after {
                before.into_iter().for_each(|vreg| self.marks[vreg] |= Marks::ABANDONED);
                after.into_iter().for_each(|vreg| self.marks[vreg] |= Marks::EXTENDED);
                self.unused.extend(before);
            }
        }
        self.uses.rewrite(self.function, inst, draft.opcode, &draft.operands);
        self.edits += 1;
    }

    /// Replaces one source, where the caller knows that to be legal.
    #[inline]
    pub fn replace(&mut self, inst: Inst, position: usize, source: Operand) {
        let before = self.function.operands(inst)[position].used_vreg();
        self.uses.replace(self.function, inst, position, source);
        source.used_vreg().into_iter().for_each(|vreg| self.extend(vreg));
        before.into_iter().for_each(|vreg| self.abandon(vreg));
        self.edits += 1;
    }

    /// Adds an instruction that stands for part of `origin`, whose line it gets.
    pub fn insert(&mut self, place: Place, draft: &Draft, encoding: &Encoding, origin: Inst) -> Inst {
        self.narrow(encoding);
        draft.operands.iter().filter_map(Operand::used_vreg).for_each(|vreg| self.extend(vreg));
        let inst = self.uses.insert(self.function, place, draft.opcode, &draft.operands);
        self.function.inst_mut(inst).line = self.function.inst(origin).line;
        self.edits += 1;
        inst
    }

    pub fn remove(&mut self, inst: Inst) {
        self.uses.remove(self.function, inst);
        if !self.function.opcode(inst).is_debug() {
            for position in 0..self.function.operands(inst).len() {
                self.function.operands(inst)[position].used_vreg().into_iter().for_each(|vreg| self.abandon(vreg));
            }
        }
        self.edits += 1;
    }

    /// Removes an instruction that was dead before any edit, which leaves its sources' marks alone.
    pub fn remove_untouched(&mut self, inst: Inst) {
        self.uses.remove(self.function, inst);
        self.unused.extend(self.function.operands(inst).iter().filter_map(Operand::used_vreg));
        self.edits += 1;
    }

    #[inline]
    fn abandon(&mut self, vreg: VReg) {
        self.marks[vreg] |= Marks::ABANDONED;
        if self.uses.count(vreg) == 0 {
            self.unused.push(vreg);
        }
    }

    #[inline]
    fn narrow(&mut self, encoding: &Encoding) {
        for &(vreg, class, _) in &encoding.narrowings {
            self.bank_changes +=
                usize::from(self.function.banks(Reg::Virtual(vreg)) != self.function.target().class(class).banks);
            self.function.regs[vreg].class = Some(class);
        }
    }

    /// Drops the flags that edits made doubtful, and mends debug values of registers that are gone.
    pub fn finish(self) {
        if self.edits == 0 {
            return;
        }
        let mut debug_insts = Vec::new();
        for inst in (0..self.function.inst_ids()).map(Inst::new) {
            if self.function.block_of(inst).is_none() {
                continue;
            }
            if self.function.opcode(inst).is_debug() {
                debug_insts.push(inst);
            }
            for reg in self.function.operands_mut(inst).iter_mut().filter_map(Operand::as_reg_mut) {
                if reg.is(RegFlags::KILLED | RegFlags::DEAD)
                    && reg.vreg().is_some_and(|vreg| self.marks[vreg].contains(Marks::EXTENDED))
                {
                    reg.flags -= RegFlags::KILLED | RegFlags::DEAD;
                }
            }
        }
        debug_values::mend(self.function, &self.uses, &debug_insts);
    }
}
