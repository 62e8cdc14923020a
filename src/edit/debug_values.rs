//! Keeps debug instructions from naming a value that no longer exists.

use hashbrown::HashSet;

use super::Log;
use crate::analysis::Flags;
use crate::analysis::copies::moved_source;
use crate::mir::{Block, Function, Id, IdVec, Inst, Operand, Reg, RegFlags, RegOperand, Uses, VReg};
use crate::target::{Opcode, Remedy, SubReg};

/// How many removed copies are followed in search of the value.
const MAX_COPIES: usize = 8;

/// Points each operand whose register is gone at the value's constant or original, or else at nothing.
pub(super) fn mend(function: &mut Function, uses: &Uses, log: &Log) {
    if !function.has_debug_insts() {
        return;
    }
    let mut removed_defs = IdVec::filled(function.regs.len(), None);
    for inst in (0..function.inst_capacity()).map(Inst::new).filter(|&inst| function.block_of(inst).is_none()) {
        for vreg in function.operands(inst).iter().filter_map(Operand::defined_vreg) {
            removed_defs[vreg] = Some(inst);
        }
    }
    let debug_insts: Vec<Inst> = function.all_insts().filter(|&inst| function.opcode(inst).is_debug()).collect();
    for inst in debug_insts {
        for position in 0..function.operands(inst).len() {
            let Operand::Reg(reg) = function.operands(inst)[position] else { continue };
            // The writer of a flag may be gone. Frame lowering would take the flag to be live all the same.
            if reg.physical().is_some_and(|reg| !Flags::overlapping(function.target(), reg).is_empty()) {
                function.operands_mut(inst)[position] = nothing();
            }
            if reg.vreg().is_none_or(|vreg| uses.def(vreg).is_some()) {
                continue;
            }
            // The second operand of a debug value makes the first an address.
            let is_direct =
                function.opcode(inst) == Opcode::DBG_VALUE && function.operands(inst).get(1) == Some(&nothing());
            let value = if is_direct { surviving_value(function, uses, log, &removed_defs, reg) } else { None };
            function.operands_mut(inst)[position] = value.unwrap_or_else(nothing);
        }
    }
}

/// Points at nothing those that name a register whose definition has sunk past them.
pub(super) fn forget_early(function: &mut Function, block: Block) {
    if !function.has_debug_insts() {
        return;
    }
    let mut defined_later = HashSet::new();
    let insts: Vec<Inst> = function.insts_backwards(block).collect();
    for inst in insts {
        defined_later.extend(function.operands(inst).iter().filter_map(Operand::defined_vreg));
        if !function.opcode(inst).is_debug() {
            continue;
        }
        for operand in function.operands_mut(inst) {
            if operand.vreg().is_some_and(|vreg| defined_later.contains(&vreg)) {
                *operand = nothing();
            }
        }
    }
}

fn nothing() -> Operand {
    Operand::Reg(RegOperand::new(Reg::None, SubReg::WHOLE, RegFlags::empty()))
}

fn surviving_value(
    function: &Function,
    uses: &Uses,
    log: &Log,
    removed_defs: &IdVec<VReg, Option<Inst>>,
    mut reg: RegOperand,
) -> Option<Operand> {
    for _ in 0..MAX_COPIES {
        let vreg = reg.vreg()?;
        if let Some(def) = uses.def(vreg) {
            let desc = function.desc(def);
            let is_fragile =
                || desc.opcode.is_copy_like() || log.works_around(function.target(), Remedy::WholeDebugValues, desc);
            if !reg.sub.is_whole() && is_fragile() {
                return None;
            }
            return Some(Operand::read(vreg, reg.sub));
        }
        if !reg.sub.is_whole() {
            return None;
        }
        let def = removed_defs[vreg]?;
        match moved_source(function, def)? {
            Operand::Imm(number) if function.desc(def).is_bare_move() => return Some(Operand::Imm(number)),
            // A scalar source may have moved on since a lane copied it.
            Operand::Reg(source)
                if function.opcode(def) == Opcode::COPY
                    && function.banks(source.reg) == function.banks(reg.reg)
                    && function.bits(&source) == function.bits(&reg) =>
            {
                reg = source;
            }
            _ => return None,
        }
    }
    None
}
