//! The edits that turn an earlier state of a function into the present one.
//!
//! They are found by comparing the two, so a pass has nothing to record, and cannot forget to.

use hashbrown::HashSet;

use crate::mir::{Block, Function, Id, IdVec, Inst, VReg};

/// One step from an earlier state of a function to the present one. Classes and contents are read from the latter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Edit {
    /// The register is new. These come in the order of their numbers.
    AddRegister(VReg),
    /// The register has another class.
    SetClass(VReg),
    /// The instruction is new, or has moved.
    Insert {
        /// What goes there.
        instruction: Inst,
        /// Where it goes.
        block: Block,
        /// What comes before it; `None` at the start of the block.
        after: Option<Inst>,
    },
    /// The instruction has another opcode, other flags or other operands. Its memory operands stay.
    Change(Inst),
    /// The instruction is gone.
    Remove(Inst),
    /// The second block is no longer a successor of the first.
    RemoveEdge(Block, Block),
    /// An edge leads to another block, and keeps its probability.
    RedirectEdge {
        /// Where it starts.
        from: Block,
        /// Where it led.
        old: Block,
        /// Where it leads.
        new: Block,
    },
    /// The block is gone. Earlier edits have removed its instructions and its edges.
    RemoveBlock(Block),
}

impl Function {
    /// What passes have done since `earlier` was cloned from this function, in an order in which a host can do the same.
    pub fn edits_since(&self, earlier: &Self) -> Vec<Edit> {
        let mut edits = Vec::new();
        for vreg in self.regs.ids() {
            match earlier.regs.get(vreg) {
                None => edits.push(Edit::AddRegister(vreg)),
                Some(old) if old.class() != self.class(vreg) => edits.push(Edit::SetClass(vreg)),
                Some(_) => {}
            }
        }
        self.list_instruction_edits(earlier, &mut edits);
        for from in earlier.blocks() {
            self.list_edge_edits(earlier, from, &mut edits);
        }
        edits.extend(earlier.blocks().filter(|&block| !self.has_block(block)).map(Edit::RemoveBlock));
        edits
    }

    /// For an [`Edit::Change`], a bit for each position whose operand differs from that in `earlier`. `None` if the
    /// opcode, the flags or the number of operands differ too, or if there are too many operands.
    pub fn changed_operands(&self, earlier: &Self, instruction: Inst) -> Option<u32> {
        self.instruction(instruction).and(earlier.instruction(instruction))?;
        let (new, old) = (self.operands(instruction), earlier.operands(instruction));
        if !self.has_header_of(earlier, instruction) || new.len() != old.len() || new.len() >= u32::BITS as usize {
            return None;
        }
        Some(new.iter().zip(old).enumerate().map(|(position, (new, old))| u32::from(new != old) << position).sum())
    }

    /// Each successor that the block has gained takes the place of one that it has lost.
    fn list_edge_edits(&self, earlier: &Self, from: Block, edits: &mut Vec<Edit>) {
        let edges = if self.has_block(from) { &self.block(from).successors[..] } else { &[] };
        if edges == &earlier.block(from).successors[..] {
            return;
        }
        let now: HashSet<Block> = edges.iter().map(|edge| edge.to).collect();
        let then: HashSet<Block> = earlier.successors(from).collect();
        let mut gained = edges.iter().map(|edge| edge.to).filter(|to| !then.contains(to));
        for old in earlier.successors(from).filter(|to| !now.contains(to)) {
            match gained.next() {
                Some(new) => edits.push(Edit::RedirectEdge { from, old, new }),
                None => edits.push(Edit::RemoveEdge(from, old)),
            }
        }
    }

    fn has_header_of(&self, earlier: &Self, inst: Inst) -> bool {
        self.opcode(inst) == earlier.opcode(inst) && self.inst(inst).flags == earlier.inst(inst).flags
    }

    fn has_contents_of(&self, earlier: &Self, inst: Inst) -> bool {
        self.has_header_of(earlier, inst) && self.has_operands_of(earlier, inst)
    }

    fn list_instruction_edits(&self, earlier: &Self, edits: &mut Vec<Edit>) {
        // The place of each old instruction in the layout, from 1.
        let mut ranks = IdVec::filled(earlier.inst_capacity().max(self.inst_capacity()), 0_u32);
        for (inst, rank) in earlier.all_insts().zip(1..) {
            ranks[inst] = rank;
        }
        for block in self.blocks() {
            let mut last_rank = 0;
            for inst in self.insts(block) {
                if ranks[inst] > last_rank && earlier.block_of(inst) == Some(block) {
                    last_rank = ranks[inst];
                } else {
                    edits.push(Edit::Insert { instruction: inst, block, after: self.previous(inst) });
                }
                if ranks[inst] > 0 && !self.has_contents_of(earlier, inst) {
                    edits.push(Edit::Change(inst));
                }
            }
        }
        let is_gone = |&inst: &Inst| inst.index() >= self.inst_capacity() || self.block_of(inst).is_none();
        edits.extend(earlier.all_insts().filter(is_gone).map(Edit::Remove));
    }
}

#[cfg(test)]
mod tests {
    use super::Edit;
    use crate::mir::{Block, Inst, Place};
    use crate::{Architecture, MirFile};

    #[test]
    fn an_instruction_that_moves_is_inserted_again() {
        let text = "name: f\nbody: |\n  bb.0:\n    S_NOP 0\n    S_NOP 1\n  bb.1:\n    S_NOP 2\n";
        let target = Architecture::amdgpu().target("gfx900", "").unwrap();
        let earlier = MirFile::parse(text).unwrap().function(0, &target).unwrap();
        let mut function = earlier.clone();
        let [first, second, third] = [0, 1, 2].map(Inst::from);
        for (inst, place) in [(first, Place::After(second)), (third, Place::After(first))] {
            function.remove(inst);
            function.attach(inst, place);
        }
        let insert = |instruction, after| Edit::Insert { instruction, block: Block::from(0), after: Some(after) };
        assert_eq!(function.edits_since(&earlier), [insert(first, second), insert(third, first)]);
    }
}
