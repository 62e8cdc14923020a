//! The changes of one rewrite, which are made together or not at all.

use std::ops::Deref;

use super::{Draft, Editor, Legal, Rule};
use crate::mir::{Block, Function, Global, GlobalId, Id, Inst, InstFlags, Operand, Place, VReg};
use crate::target::{ClassId, PhysReg};

/// Collects changes, and makes them in order when it is committed. Until then the function is as it was, but for new
/// registers and classes, which the judge has to see. Dropping the transaction takes those back, so `?` is safe anywhere.
pub(crate) struct Transaction<'e, 'f> {
    editor: &'e mut Editor<'f>,
    steps: Vec<Step>,
    insertions: usize,
    /// What a rollback goes back to.
    register_count: usize,
    old_classes: Vec<(VReg, ClassId)>,
}

/// The user has disabled a rule of the rewrite, or allows no more rewrites.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Forbidden;

pub(super) enum Step {
    ReplaceInst { inst: Inst, new: Legal<Draft>, kept: InstFlags },
    InsertInst { place: Place, new: Legal<Draft>, flags: InstFlags, neighbour: Inst },
    MoveInst { inst: Inst, place: Place },
    RemoveInst { inst: Inst, abandons_sources: bool },
    ReplaceOperand { inst: Inst, position: usize, new: Operand },
    ReplaceUses { old: VReg, new: VReg, keeps_subregisters: bool },
    RemovePhiInputs { phi: Inst, kept: Vec<Operand> },
    RemoveEdges { from: Block, to: Vec<Block> },
    RedirectEdge { from: Block, old: Block, new: Block },
    RemoveBlock(Block),
    NarrowClass(VReg, ClassId),
    ClearKillFlags(VReg),
    ClearPhysicalKillFlags(PhysReg),
}

impl<'f> Editor<'f> {
    pub fn transaction(&mut self) -> Transaction<'_, 'f> {
        let register_count = self.function.regs.len();
        let steps = std::mem::take(&mut self.spare_steps);
        Transaction { editor: self, steps, insertions: 0, register_count, old_classes: Vec::new() }
    }

    /// A whole rewrite that gives an instruction other operands, or the opcode of a twin.
    pub fn reencode(&mut self, inst: Inst, new: Legal<Draft>, rules: &[Rule]) -> Result<(), Forbidden> {
        let mut edit = self.transaction();
        edit.replace_inst(inst, new, InstFlags::all());
        edit.commit(rules)
    }

    /// A whole rewrite that computes an instruction's results in another way. Flags such as `nuw` spoke of the old one.
    pub fn recompute(&mut self, inst: Inst, new: Legal<Draft>, rules: &[Rule]) -> Result<(), Forbidden> {
        let mut edit = self.transaction();
        edit.replace_inst(inst, new, InstFlags::empty());
        edit.commit(rules)
    }
}

impl Transaction<'_, '_> {
    pub fn new_vreg(&mut self, class: ClassId) -> VReg {
        self.editor.push_vreg(class)
    }

    pub fn intern_global(&mut self, global: Global) -> GlobalId {
        self.editor.function.intern_global(global)
    }

    /// Asks a question about a register of the class, which exists only for that long.
    pub fn with_probe<T>(&mut self, class: ClassId, ask: impl FnOnce(&Function, VReg) -> T) -> T {
        let probe = self.editor.push_vreg(class);
        let answer = ask(self.function(), probe);
        self.editor.pop_vreg();
        answer
    }

    pub fn set_class(&mut self, vreg: VReg, class: ClassId) {
        if let Some(old) = self.function().class(vreg) {
            self.old_classes.push((vreg, old));
        }
        self.editor.function.set_class(vreg, class);
    }

    /// To a subclass, which every operand that names the register still takes.
    pub fn narrow_class(&mut self, vreg: VReg, class: ClassId) {
        self.steps.push(Step::NarrowClass(vreg, class));
    }

    /// Of the instruction's flags, only the `kept` ones stay.
    pub fn replace_inst(&mut self, inst: Inst, new: Legal<Draft>, kept: InstFlags) {
        self.steps.push(Step::ReplaceInst { inst, new, kept });
    }

    /// Adds an instruction that stands for part of `neighbour`, whose line it gets. Gives the id that it will have.
    pub fn insert_inst(&mut self, place: Place, new: Legal<Draft>, neighbour: Inst) -> Inst {
        self.insert_inst_with_flags(place, new, InstFlags::empty(), neighbour)
    }

    pub fn insert_inst_with_flags(
        &mut self,
        place: Place,
        new: Legal<Draft>,
        flags: InstFlags,
        neighbour: Inst,
    ) -> Inst {
        let inst = Inst::new(self.function().inst_capacity() + self.insertions);
        self.insertions += 1;
        self.steps.push(Step::InsertInst { place, new, flags, neighbour });
        inst
    }

    /// For an instruction that neither reads nor writes a flag.
    pub fn move_inst(&mut self, inst: Inst, place: Place) {
        self.steps.push(Step::MoveInst { inst, place });
    }

    /// What only it has read is dead code afterwards.
    pub fn remove_inst(&mut self, inst: Inst) {
        self.steps.push(Step::RemoveInst { inst, abandons_sources: true });
    }

    /// For an instruction that was dead in the input. What only it has read was dead too, and is no concern of the pass.
    pub fn remove_dead_input(&mut self, inst: Inst) {
        self.steps.push(Step::RemoveInst { inst, abandons_sources: false });
    }

    /// Names another register of a fitting class, or another block. Anything else takes a draft, but judging that takes
    /// time in the number of operands, and a PHI may have very many.
    pub fn replace_operand(&mut self, inst: Inst, position: usize, new: Operand) {
        self.steps.push(Step::ReplaceOperand { inst, position, new });
    }

    /// The same for each use of a register.
    pub fn replace_uses(&mut self, old: VReg, new: VReg) {
        self.steps.push(Step::ReplaceUses { old, new, keeps_subregisters: true });
    }

    /// The same, where every use reads one subregister, and `new` holds just that.
    pub fn replace_uses_of_part(&mut self, old: VReg, new: VReg) {
        self.steps.push(Step::ReplaceUses { old, new, keeps_subregisters: false });
    }

    /// Keeps the inputs that come from a block that `is_predecessor`.
    pub fn retain_phi_inputs(&mut self, phi: Inst, is_predecessor: impl Fn(Block) -> bool) {
        let operands = self.function().operands(phi);
        let mut kept = vec![operands[0]];
        for entry in operands[1..].chunks(2) {
            if entry.get(1).and_then(Operand::as_block).is_none_or(&is_predecessor) {
                kept.extend(entry);
            }
        }
        if kept.len() < operands.len() {
            self.steps.push(Step::RemovePhiInputs { phi, kept });
        }
    }

    pub fn remove_edges(&mut self, from: Block, to: Vec<Block>) {
        self.steps.push(Step::RemoveEdges { from, to });
    }

    pub fn redirect_edge(&mut self, from: Block, old: Block, new: Block) {
        self.steps.push(Step::RedirectEdge { from, old, new });
    }

    /// Its instructions go with it.
    pub fn remove_block(&mut self, block: Block) {
        self.steps.push(Step::RemoveBlock(block));
    }

    /// For a register whose live range grows though it gets no new use.
    pub fn clear_kill_flags(&mut self, vreg: VReg) {
        self.steps.push(Step::ClearKillFlags(vreg));
    }

    pub fn clear_physical_kill_flags(&mut self, reg: PhysReg) {
        self.steps.push(Step::ClearPhysicalKillFlags(reg));
    }

    /// Makes the changes, as one rewrite that counts for these rules.
    pub fn commit(self, rules: &[Rule]) -> Result<(), Forbidden> {
        if !self.log().allows(rules) {
            return Err(Forbidden);
        }
        self.editor.log.begin(rules);
        self.commit_follow_up();
        Ok(())
    }

    /// The same for a rewrite without which the output would be wrong, and which no limit holds back.
    pub fn commit_required(self, rule: Rule) {
        self.editor.log.begin(&[rule]);
        self.commit_follow_up();
    }

    /// For changes that complete the last rewrite, and that count as part of it.
    pub fn commit_follow_up(mut self) {
        if !self.old_classes.is_empty() {
            self.editor.edit_count += 1;
        }
        for step in self.steps.drain(..) {
            self.editor.apply(step);
        }
        self.register_count = self.function().regs.len();
        self.old_classes.clear();
    }
}

impl<'f> Deref for Transaction<'_, 'f> {
    type Target = Editor<'f>;

    fn deref(&self) -> &Editor<'f> {
        self.editor
    }
}

impl Drop for Transaction<'_, '_> {
    fn drop(&mut self) {
        while let Some((vreg, class)) = self.old_classes.pop() {
            self.editor.function.set_class(vreg, class);
        }
        while self.function().regs.len() > self.register_count {
            self.editor.pop_vreg();
        }
        self.steps.clear();
        self.editor.spare_steps = std::mem::take(&mut self.steps);
    }
}
