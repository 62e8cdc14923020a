//! Edits a function while keeping use counts, kill flags and debug values right.

use super::draft::Draft;
use super::{Report, Rule, debug_values};
use crate::legality::Encoding;
use crate::mir::{Function, IdVec, Inst, Operand, Place, Reg, RegFlags, RegOperand, Uses, VReg, leading_operands};
use crate::target::{ClassId, PhysReg, Positions};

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
pub(crate) struct Editor<'a> {
    pub function: &'a mut Function,
    pub uses: Uses,
    pub report: &'a mut Report,
    /// Registers that lost their last use, for `dead_code` to look at.
    pub unused: Vec<VReg>,
    /// How many edits there have been.
    pub edits: usize,
    /// Registers whose class they left with fewer banks.
    pub narrowed: Vec<VReg>,
    marks: IdVec<VReg, Marks>,
    /// A physical register whose kill flags may be wrong.
    extended_physical: Option<PhysReg>,
}

impl<'a> Editor<'a> {
    pub fn new(function: &'a mut Function, report: &'a mut Report) -> Self {
        Self::with_uses(Uses::new(function), function, report)
    }

    pub fn with_uses(uses: Uses, function: &'a mut Function, report: &'a mut Report) -> Self {
        let marks = IdVec::filled(function.regs.len(), Marks::empty());
        let unused = Vec::with_capacity(function.regs.len() / 2);
        Self { function, uses, report, unused, edits: 0, narrowed: Vec::new(), marks, extended_physical: None }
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

    pub fn extend_physical(&mut self, reg: PhysReg) {
        self.extended_physical = Some(reg);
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
        let old = leading_operands(self.function.desc(inst), self.function.operands(inst));
        let new = leading_operands(self.function.target().desc(draft.opcode), &draft.operands);
        let reads =
            |operands: &[Operand], position, vreg| operands.get(position).and_then(Operand::used_vreg) == Some(vreg);
        for (position, operand) in old.iter().enumerate() {
            match operand.as_virtual() {
                Some((vreg, reg)) if reg.is_def() => self.uses.forget_def(vreg, inst),
                Some((vreg, _)) if !reads(new, position, vreg) => {
                    self.uses.forget_use(vreg);
                    self.marks[vreg] |= Marks::ABANDONED;
                    self.unused.push(vreg);
                }
                _ => {}
            }
        }
        for (position, operand) in new.iter().enumerate() {
            match operand.as_virtual() {
                Some((vreg, reg)) if reg.is_def() => _ = self.uses.note_def(vreg, inst),
                Some((vreg, _)) if !reads(old, position, vreg) => {
                    self.uses.note_use(vreg);
                    self.marks[vreg] |= Marks::EXTENDED;
                }
                _ => {}
            }
        }
        self.function.rewrite(inst, draft.opcode, &draft.operands);
        self.edits += 1;
    }

    /// Replaces one source of an instruction that is no debug instruction, where the caller knows that to be legal.
    #[inline(always)]
    pub fn replace(&mut self, inst: Inst, position: usize, source: Operand) {
        let before = std::mem::replace(&mut self.function.operands_mut(inst)[position], source).used_vreg();
        if let Some(vreg) = source.used_vreg() {
            self.uses.note_use(vreg);
            self.extend(vreg);
        }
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

    #[inline(always)]
    pub fn remove(&mut self, inst: Inst) {
        self.uses.remove(self.function, inst, |vreg, uses_left| {
            self.marks[vreg] |= Marks::ABANDONED;
            if uses_left == 0 {
                self.unused.push(vreg);
            }
        });
        self.edits += 1;
    }

    /// Removes an instruction that was dead before any edit, which leaves its sources' marks alone.
    pub fn remove_untouched(&mut self, inst: Inst) {
        self.uses.remove(self.function, inst, |vreg, _| self.unused.push(vreg));
        self.edits += 1;
    }

    /// Takes away one use.
    #[inline(always)]
    fn abandon(&mut self, vreg: VReg) {
        self.marks[vreg] |= Marks::ABANDONED;
        if self.uses.forget_use(vreg) == 0 {
            self.unused.push(vreg);
        }
    }

    #[inline]
    fn narrow(&mut self, encoding: &Encoding) {
        for &(vreg, class, _) in &encoding.narrowings {
            if self.function.banks(Reg::Virtual(vreg)) != self.function.target().class(class).banks {
                self.narrowed.push(vreg);
            }
            self.function.set_class(vreg, class);
        }
    }

    /// Drops the flags that edits made doubtful, and mends debug values of registers that are gone.
    pub fn finish(self) {
        debug_assert!(self.uses == Uses::new(self.function), "an edit lost count of uses");
        if self.edits == 0 {
            return;
        }
        const ENDS: RegFlags = RegFlags::KILLED.union(RegFlags::DEAD);
        for operands in self.function.all_operands_mut().chunks_mut(u64::BITS as usize) {
            // A branch for each operand would often be guessed wrong.
            for position in Positions::of(operands, |operand| operand.flags().intersects(ENDS)) {
                // An operand that is no longer in any instruction may name a register that is gone.
                if let Operand::Reg(RegOperand { reg: Reg::Virtual(vreg), flags, .. }) = &mut operands[position]
                    && let Some(&marks) = self.marks.get(*vreg)
                {
                    *flags -= if marks.contains(Marks::EXTENDED) { ENDS } else { RegFlags::empty() };
                }
            }
        }
        if let Some(extended) = self.extended_physical {
            let regs = self.function.all_operands_mut().iter_mut().filter_map(Operand::as_reg_mut);
            regs.filter(|reg| reg.physical().is_some_and(|reg| reg.overlaps(extended)))
                .for_each(|reg| reg.flags -= RegFlags::KILLED);
        }
        debug_values::mend(self.function, &self.uses);
    }
}
