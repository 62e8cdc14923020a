//! Each virtual register's definition and number of uses.

use super::{Function, IdVec, Inst, Operand, Place, VReg};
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
        let mut uses = Self(IdVec::filled(function.regs.len(), Entry::default()));
        function.all_insts().for_each(|inst| uses.add(function, inst));
        uses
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

    #[inline]
    pub fn rewrite(&mut self, function: &mut Function, inst: Inst, opcode: Opcode, operands: &[Operand]) {
        self.subtract(function, inst);
        function.rewrite(inst, opcode, operands);
        self.add(function, inst);
    }

    /// Replaces one source of an instruction that is no debug instruction.
    #[inline]
    pub fn replace(&mut self, function: &mut Function, inst: Inst, position: usize, source: Operand) {
        if let Some(vreg) = std::mem::replace(&mut function.operands_mut(inst)[position], source).used_vreg() {
            self.0[vreg].count -= 1;
        }
        if let Some(vreg) = source.used_vreg() {
            self.0[vreg].count += 1;
        }
    }

    #[inline]
    pub fn remove(&mut self, function: &mut Function, inst: Inst) {
        self.subtract(function, inst);
        function.remove(inst);
    }

    #[inline]
    fn add(&mut self, function: &Function, inst: Inst) {
        self.visit(function, inst, |entry| entry.def = Some(inst), |entry| entry.count += 1);
    }

    #[inline]
    fn subtract(&mut self, function: &Function, inst: Inst) {
        self.visit(function, inst, |entry| _ = entry.def.take_if(|def| *def == inst), |entry| entry.count -= 1);
    }

    #[inline]
    fn visit(&mut self, function: &Function, inst: Inst, def: impl Fn(&mut Entry), read: impl Fn(&mut Entry)) {
        if function.opcode(inst).is_debug() {
            return;
        }
        for reg in function.operands(inst).iter().filter_map(Operand::as_reg) {
            match reg.vreg() {
                Some(vreg) if reg.is_def() => def(&mut self.0[vreg]),
                Some(vreg) => read(&mut self.0[vreg]),
                None => {}
            }
        }
    }
}
