//! Each virtual register's definition and users.

use std::iter::successors;

use super::ids::UseId;
use super::{Function, IdVec, Inst, Operand, Place, VReg, leading_operands};
use crate::target::{ClassId, Opcode};

/// Debug instructions are no uses. An edit is made through this, or else reported to it.
///
/// Counts are exact. A list keeps a use that has gone until it is pruned, so that losing a use takes no search.
#[derive(Debug)]
pub(crate) struct Uses {
    lists: IdVec<VReg, UseList>,
    uses: IdVec<UseId, Use>,
}

#[derive(Clone, Copy, Debug, Default)]
struct UseList {
    def: Option<Inst>,
    count: u32,
    latest: Option<UseId>,
}

#[derive(Clone, Copy, Debug)]
struct Use {
    user: Inst,
    position: u32,
    earlier: Option<UseId>,
}

impl Use {
    fn reads(&self, function: &Function, vreg: VReg) -> bool {
        function.block_of(self.user).is_some()
            && function.operands(self.user).get(self.position as usize).and_then(Operand::used_vreg) == Some(vreg)
    }
}

impl Uses {
    /// The function has to be in SSA form.
    pub fn new(function: &Function) -> Self {
        let mut uses = Self::none(function);
        for inst in function.all_insts() {
            uses.add(function, inst);
        }
        uses
    }

    /// For a caller that notes each definition and use itself.
    pub fn none(function: &Function) -> Self {
        let mut uses = IdVec::default();
        uses.reserve(2 * function.inst_capacity());
        Self { lists: IdVec::filled(function.regs.len(), UseList::default()), uses }
    }

    /// Returns the definition that was noted before.
    pub fn note_def(&mut self, vreg: VReg, inst: Inst) -> Option<Inst> {
        self.lists[vreg].def.replace(inst)
    }

    pub fn note_use(&mut self, vreg: VReg, user: Inst, position: usize) {
        let list = &mut self.lists[vreg];
        list.count += 1;
        list.latest = Some(self.uses.push(Use { user, position: position as u32, earlier: list.latest }));
    }

    pub fn forget_use(&mut self, vreg: VReg) {
        self.lists[vreg].count -= 1;
    }

    /// Does nothing if another instruction defines the register by now.
    pub fn forget_def(&mut self, vreg: VReg, inst: Inst) {
        self.lists[vreg].def.take_if(|def| *def == inst);
    }

    pub fn def(&self, vreg: VReg) -> Option<Inst> {
        self.lists[vreg].def
    }

    /// How many operands read the register.
    pub fn count(&self, vreg: VReg) -> u32 {
        self.lists[vreg].count
    }

    /// The instructions that read the register, the latest to do so first. One may come several times.
    pub fn users(&self, function: &Function, vreg: VReg) -> impl Iterator<Item = Inst> {
        let list = successors(self.lists[vreg].latest, |&id| self.uses[id].earlier).map(|id| &self.uses[id]);
        list.filter(move |it| it.reads(function, vreg)).map(|it| it.user)
    }

    /// Calls `visit` for each of the `users`, and drops the uses that have gone from the list.
    pub fn visit_users(&mut self, function: &Function, vreg: VReg, mut visit: impl FnMut(Inst)) {
        let mut last_kept = None;
        let mut cursor = self.lists[vreg].latest;
        while let Some(id) = cursor {
            let it = self.uses[id];
            cursor = it.earlier;
            if it.reads(function, vreg) {
                last_kept = Some(id);
                visit(it.user);
            } else if let Some(kept) = last_kept {
                self.uses[kept].earlier = cursor;
            } else {
                self.lists[vreg].latest = cursor;
            }
        }
    }

    pub fn new_vreg(&mut self, function: &mut Function, class: ClassId) -> VReg {
        self.lists.push(UseList::default());
        function.new_vreg(class)
    }

    /// Takes back the last `new_vreg`, which nothing names.
    pub fn pop_vreg(&mut self, function: &mut Function) {
        self.lists.pop();
        function.regs.pop();
    }

    pub fn insert(&mut self, function: &mut Function, place: Place, opcode: Opcode, operands: &[Operand]) -> Inst {
        let inst = function.insert(place, opcode, operands);
        self.add(function, inst);
        inst
    }

    /// `lost_use` is told each register that the instruction read.
    pub fn remove(&mut self, function: &mut Function, inst: Inst, mut lost_use: impl FnMut(VReg)) {
        for (vreg, reg) in function.counted_operands(inst).iter().filter_map(Operand::as_virtual) {
            if reg.is_def() {
                self.forget_def(vreg, inst);
            } else {
                self.forget_use(vreg);
                lost_use(vreg);
            }
        }
        function.remove(inst);
    }

    /// Whether the definitions and the counts are those that the function has.
    pub fn is_current(&self, function: &Function) -> bool {
        let fresh = Self::new(function);
        function.regs.ids().all(|vreg| (self.def(vreg), self.count(vreg)) == (fresh.def(vreg), fresh.count(vreg)))
    }

    fn add(&mut self, function: &Function, inst: Inst) {
        for (position, operand) in function.counted_operands(inst).iter().enumerate() {
            let Some((vreg, reg)) = operand.as_virtual() else { continue };
            if reg.is_def() {
                self.note_def(vreg, inst);
            } else {
                self.note_use(vreg, inst, position);
            }
        }
    }
}

impl Function {
    /// The operands among which are all of an instruction's definitions and uses of virtual registers.
    pub(crate) fn counted_operands(&self, inst: Inst) -> &[Operand] {
        let (data, desc, operands) = self.contents(inst);
        if data.opcode.is_debug() { &[] } else { leading_operands(desc, operands) }
    }
}
