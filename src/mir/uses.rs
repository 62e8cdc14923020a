//! Each virtual register's definition and number of uses.

use super::{Function, IdVec, Inst, Operand, Place, VReg, leading_operands};
use crate::target::{ClassId, Opcode};

/// Debug instructions are no uses. An edit is made through this, or else reported to it.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Uses(IdVec<VReg, Entry>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Entry {
    def: Option<Inst>,
    count: u32,
}

impl Uses {
    /// Of a function in SSA form.
    pub fn new(function: &Function) -> Self {
        let mut uses = Self::none(function);
        function.all_insts().for_each(|inst| uses.add(function, inst));
        uses
    }

    /// For a caller that notes each definition and use itself.
    pub fn none(function: &Function) -> Self {
        Self(IdVec::filled(function.regs.len(), Entry::default()))
    }

    /// Returns the definition that was noted before.
    #[inline]
    pub fn note_def(&mut self, vreg: VReg, inst: Inst) -> Option<Inst> {
        self.0[vreg].def.replace(inst)
    }

    /// Returns the definition, if it was noted.
    #[inline]
    pub fn note_use(&mut self, vreg: VReg) -> Option<Inst> {
        let entry = &mut self.0[vreg];
        entry.count += 1;
        entry.def
    }

    /// Returns how many uses are left.
    #[inline]
    pub fn forget_use(&mut self, vreg: VReg) -> u32 {
        let entry = &mut self.0[vreg];
        entry.count -= 1;
        entry.count
    }

    /// Unless another instruction defines the register by now.
    #[inline]
    pub fn forget_def(&mut self, vreg: VReg, inst: Inst) {
        self.0[vreg].def.take_if(|def| *def == inst);
    }

    #[inline]
    pub fn def(&self, vreg: VReg) -> Option<Inst> {
        self.0[vreg].def
    }

    /// How many operands read the register.
    #[inline]
    pub fn count(&self, vreg: VReg) -> u32 {
        self.0[vreg].count
    }

    pub fn new_vreg(&mut self, function: &mut Function, class: ClassId) -> VReg {
        self.0.push(Entry::default());
        function.new_vreg(class)
    }

    pub fn insert(&mut self, function: &mut Function, place: Place, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = function.insert(place, opcode, operands);
        self.add(function, inst);
        inst
    }

    /// `lost_use` is told each register that the instruction read, and how many uses that has left.
    #[inline(always)]
    pub fn remove(&mut self, function: &mut Function, inst: Inst, mut lost_use: impl FnMut(VReg, u32)) {
        for operand in counted(function, inst) {
            match operand.as_virtual() {
                Some((vreg, reg)) if reg.is_def() => self.forget_def(vreg, inst),
                Some((vreg, _)) => lost_use(vreg, self.forget_use(vreg)),
                None => {}
            }
        }
        function.remove(inst);
    }

    fn add(&mut self, function: &Function, inst: Inst) {
        for (vreg, reg) in counted(function, inst).iter().filter_map(Operand::as_virtual) {
            _ = if reg.is_def() { self.note_def(vreg, inst) } else { self.note_use(vreg) };
        }
    }
}

#[inline(always)]
fn counted(function: &Function, inst: Inst) -> &[Operand] {
    let (data, desc, operands) = function.contents(inst);
    if data.opcode.is_debug() { &[] } else { leading_operands(desc, operands) }
}
