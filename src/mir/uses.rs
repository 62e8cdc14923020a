//! Each virtual register's definition and number of uses.

use super::{Function, IdVec, Inst, Operand, Place, VReg, leading_operands};
use crate::target::{ClassId, Opcode};

/// Debug instructions are no uses. Edits made through this keep it right.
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
    #[inline(always)]
    pub fn note_def(&mut self, vreg: VReg, inst: Inst) -> Option<Inst> {
        self.0[vreg].def.replace(inst)
    }

    /// Returns the definition, if it was noted.
    #[inline(always)]
    pub fn note_use(&mut self, vreg: VReg) -> Option<Inst> {
        let entry = &mut self.0[vreg];
        entry.count += 1;
        entry.def
    }

    /// Returns how many uses are left.
    #[inline(always)]
    pub fn forget_use(&mut self, vreg: VReg) -> u32 {
        let entry = &mut self.0[vreg];
        entry.count -= 1;
        entry.count
    }

    /// Unless another instruction defines the register by now.
    #[inline(always)]
    pub fn forget_def(&mut self, vreg: VReg, inst: Inst) {
        self.0[vreg].def.take_if(|def| *def == inst);
    }

    #[inline(always)]
    pub fn def(&self, vreg: VReg) -> Option<Inst> {
        self.0[vreg].def
    }

    /// How many operands read the register.
    #[inline(always)]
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

    #[inline(always)]
    pub fn remove(&mut self, function: &mut Function, inst: Inst) {
        self.subtract(function, inst);
        function.remove(inst);
    }

    #[inline(always)]
    fn add(&mut self, function: &Function, inst: Inst) {
        self.visit(function, inst, |entry| entry.def = Some(inst), |entry| entry.count += 1);
    }

    #[inline(always)]
    fn subtract(&mut self, function: &Function, inst: Inst) {
        self.visit(function, inst, |entry| _ = entry.def.take_if(|def| *def == inst), |entry| entry.count -= 1);
    }

    #[inline(always)]
    fn visit(&mut self, function: &Function, inst: Inst, def: impl Fn(&mut Entry), read: impl Fn(&mut Entry)) {
        if function.opcode(inst).is_debug() {
            return;
        }
        for (vreg, reg) in
            leading_operands(function.desc(inst), function.operands(inst)).iter().filter_map(Operand::as_virtual)
        {
            if reg.is_def() { def(&mut self.0[vreg]) } else { read(&mut self.0[vreg]) }
        }
    }
}
