//! Keeps debug instructions from naming a register that no longer exists.

use hashbrown::HashSet;

use crate::mir::{Block, Function, Id, IdVec, Inst, Operand, Reg, RegFlags, RegOperand, Uses, VReg};
use crate::target::{Opcode, Role, SubReg};

/// How many removed copies are followed in search of the value.
const MAX_COPIES: usize = 8;

/// Points each such operand at the value's constant or original, or else at nothing.
pub(super) fn mend(function: &mut Function, uses: &Uses) {
    if !function.has_debug_insts() {
        return;
    }
    let mut removed_defs = IdVec::filled(function.regs.len(), None);
    for inst in (0..function.inst_capacity()).map(Inst::new).filter(|&inst| function.block_of(inst).is_none()) {
        function
            .operands(inst)
            .iter()
            .filter_map(Operand::defined_vreg)
            .for_each(|vreg| removed_defs[vreg] = Some(inst));
    }
    for inst in function.all_insts().filter(|&inst| function.opcode(inst).is_debug()).collect::<Vec<_>>() {
        for position in 0..function.operands(inst).len() {
            let Operand::Reg(reg) = function.operands(inst)[position] else { continue };
            if reg.vreg().is_some_and(|vreg| uses.def(vreg).is_none()) {
                // The second operand of a debug value makes the first an address.
                let is_direct =
                    function.opcode(inst) == Opcode::DBG_VALUE && function.operands(inst).get(1) == Some(&nothing());
                let value = is_direct.then(|| survivor(function, uses, &removed_defs, reg)).flatten();
                function.operands_mut(inst)[position] = value.unwrap_or_else(nothing);
            }
        }
    }
}

/// Points at nothing those that name a register whose definition has sunk past them.
pub(crate) fn forget_early_debug_values(function: &mut Function, block: Block) {
    let mut defined_later = HashSet::new();
    for inst in function.insts_backwards(block).take_while(|_| function.has_debug_insts()).collect::<Vec<_>>() {
        defined_later.extend(function.operands(inst).iter().filter_map(Operand::defined_vreg));
        if function.opcode(inst).is_debug() {
            let is_early = |operand: &&mut Operand| operand.vreg().is_some_and(|vreg| defined_later.contains(&vreg));
            function.operands_mut(inst).iter_mut().filter(is_early).for_each(|operand| *operand = nothing());
        }
    }
}

fn nothing() -> Operand {
    Operand::Reg(RegOperand::new(Reg::None, SubReg::WHOLE, RegFlags::empty()))
}

fn survivor(
    function: &Function,
    uses: &Uses,
    removed_defs: &IdVec<VReg, Option<Inst>>,
    mut reg: RegOperand,
) -> Option<Operand> {
    for _ in 0..MAX_COPIES {
        let vreg = reg.vreg()?;
        if uses.def(vreg).is_some() {
            return Some(Operand::read(vreg, reg.sub));
        }
        let def = removed_defs[vreg].filter(|_| reg.sub.is_whole())?;
        let (desc, operands) = (function.desc(def), function.operands(def));
        if desc.is_bare_move() {
            return operands[desc.position(Role::Src0)?].as_imm().map(Operand::Imm);
        }
        // A scalar source may have moved on since a lane copied it.
        let is_alike = |source: &&RegOperand| {
            function.banks(source.reg) == function.banks(reg.reg) && function.bits(source) == function.bits(&reg)
        };
        reg = *operands.get(1).filter(|_| function.opcode(def) == Opcode::COPY)?.as_reg().filter(is_alike)?;
    }
    None
}
