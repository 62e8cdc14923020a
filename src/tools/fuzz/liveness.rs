//! Works out the live-in lists and the `dead` and `killed` flags of a generated or reduced function.

use crate::analysis::{Cfg, Loops};
use crate::mir::{Block, Function, IdVec, Inst, Operand, RegFlags, Text, Uses, VReg};
use crate::target::{Bank, Opcode, PhysReg};

const WIDEST_INPUT: u16 = 1024;

/// A physical register that the function doesn't start with yet.
pub(super) fn unused_input(function: &Function, bank: Bank, bits: u16) -> Option<PhysReg> {
    // The other scalar registers have roles in the calling conventions, or are saved by the callee.
    let (first, count) = match bank {
        Bank::Scalar => ("sgpr8", 20),
        Bank::Vector => ("vgpr0", 64),
        Bank::Accumulator => ("agpr0", 64),
    };
    let first = function.target().registers().find(first)?.first;
    let len = bits / 16;
    let taken = &function.block(function.blocks().next()?).live_ins;
    let fits = |&unit: &u16| (32..=WIDEST_INPUT).contains(&bits) && unit + len <= 2 * count;
    let candidates = (0..2 * count).step_by(len.next_power_of_two().into()).filter(fits);
    candidates
        .map(|unit| PhysReg { first: first + unit, len })
        .find(|reg| !taken.iter().any(|live_in| live_in.0.overlaps(*reg)))
}

/// Lists each block's live-ins. `marks_dead` says, for each unread write of a flag, whether it gets `dead`.
pub(super) fn update_physical(function: &mut Function, mut marks_dead: impl FnMut() -> bool) {
    let blocks: Vec<Block> = function.blocks().rev().collect();
    for &block in blocks.iter() {
        function.block_mut(block).live_ins.clear();
    }
    let mut writes = Vec::new();
    let mut changed = true;
    while changed {
        changed = false;
        writes.clear();
        for &block in &blocks {
            let live = live_in(function, block, &mut writes);
            changed |= live.len() != function.block(block).live_ins.len();
            function.block_mut(block).live_ins = live.into_iter().map(|reg| (reg, Text::default())).collect();
        }
    }
    for (inst, position, is_read) in writes {
        if let Operand::Reg(reg) = &mut function.operands_mut(inst)[position] {
            reg.flags.set(RegFlags::DEAD, !is_read && (reg.is(RegFlags::DEAD) || marks_dead()));
        }
    }
}

/// Adds the writes of flags to `writes`, each with whether it is read.
fn live_in(function: &Function, block: Block, writes: &mut Vec<(Inst, usize, bool)>) -> Vec<PhysReg> {
    let registers = function.target().registers();
    let roles = function.target().roles();
    let is_flag = |reg| [roles.condition, roles.carry].contains(&Some(reg));
    let mut live: Vec<PhysReg> =
        function.successors(block).flat_map(|next| &function.block(next).live_ins).map(|entry| entry.0).collect();
    for inst in function.insts_backwards(block) {
        let physical = || {
            let regs =
                function.operands(inst).iter().enumerate().filter_map(|(at, operand)| Some((at, operand.as_reg()?)));
            let regs = regs.filter_map(|(position, reg)| Some((position, reg.physical()?, reg.is_def())));
            // The other special registers are reserved, and so always live.
            regs.filter(|&(_, reg, _)| is_flag(reg) || !registers.is_special(reg))
        };
        for (position, reg, _) in physical().filter(|entry| entry.2) {
            writes.extend(is_flag(reg).then_some((inst, position, live.contains(&reg))));
            live.retain(|&other| !reg.covers(other));
        }
        live.extend(physical().filter(|entry| !entry.2).map(|entry| entry.1));
    }
    live.sort_unstable();
    live.dedup();
    live
}

/// Offers `marks` each register's last use for `killed`, or its definition for `dead`.
/// The layout has to have each block after those that lead to it, but for back edges.
pub(super) fn mark_last_uses(function: &mut Function, mut marks: impl FnMut() -> bool) {
    let uses = Uses::new(function);
    let loops = Loops::new(function, &Cfg::new(function));
    let mut last: IdVec<VReg, Option<(Inst, usize)>> = IdVec::filled(function.regs.len(), None);
    let mut feeds_phi = IdVec::filled(function.regs.len(), false);
    for inst in function.all_insts().filter(|&inst| !function.opcode(inst).is_debug()) {
        for (position, operand) in function.operands(inst).iter().enumerate() {
            let Some(vreg) = operand.vreg() else { continue };
            last[vreg] = Some((inst, position));
            feeds_phi[vreg] |= function.opcode(inst) == Opcode::PHI;
        }
    }
    for vreg in function.regs.ids().filter(|&vreg| !feeds_phi[vreg]) {
        let Some(((inst, position), def)) = last[vreg].zip(uses.def(vreg)) else { continue };
        let [Some(block), Some(def_block)] = [inst, def].map(|inst| function.block_of(inst)) else { continue };
        let comes_again = loops.innermost(block).is_some_and(|header| !loops.contains(header, def_block));
        let is_marked = !comes_again && !function.regs[vreg].tracked && marks();
        if let Some(reg) = function.operands_mut(inst)[position].as_reg_mut()
            && is_marked
        {
            reg.flags |= if inst == def { RegFlags::DEAD } else { RegFlags::KILLED };
        }
    }
}

pub(super) fn untrack_undefined(function: &mut Function) {
    let uses = Uses::new(function);
    for vreg in function.regs.ids() {
        function.regs[vreg].tracked &= uses.def(vreg).is_some();
    }
}
