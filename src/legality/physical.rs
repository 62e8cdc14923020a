//! Checks that a physical register holds a value where it is read, if the function says `tracksRegLiveness`.

use crate::mir::{Error, Function, Inst, InstFlags, Operand, Reg, RegFlags};
use crate::target::{PhysReg, Target};

pub(super) fn check_physical_reads(function: &Function) -> Result<(), Error> {
    if !function.tracks_liveness {
        return Ok(());
    }
    for (inst, reg) in undefined_reads(function) {
        let mut reserved = function.reserved_registers.iter().chain(&function.scratch_resource);
        if !reserved.any(|reserved| reserved.overlaps(reg)) {
            let name = function.describe(Reg::Physical(reg));
            let cause = format!("{name} has no value here: it is no live-in, and has no live definition");
            return Err(function.error_at(inst, cause));
        }
    }
    Ok(())
}

/// As in llc, a value in any part of a register will do.
fn undefined_reads(function: &Function) -> Vec<(Inst, PhysReg)> {
    let target = function.target();
    let mut undefined = Vec::new();
    // The block in which each unit is live.
    let mut live = vec![None; usize::from(target.registers().unit_count)];
    let units = |reg: PhysReg| usize::from(reg.first)..usize::from(reg.first + reg.len);
    for block in function.blocks() {
        for &(reg, _) in &function.block(block).live_ins {
            live[units(reg)].fill(Some(block));
        }
        for inst in function.insts(block).filter(|&inst| !function.opcode(inst).is_debug()) {
            let regs = || {
                function.operands(inst).iter().filter_map(Operand::as_reg).filter_map(|it| Some((it.physical()?, it)))
            };
            let reads = || regs().filter(|(_, it)| !it.is(RegFlags::DEF | RegFlags::UNDEF | RegFlags::INTERNAL));
            let has_value = |reg| live[units(reg)].contains(&Some(block));
            // An implicit read of a larger register answers for its parts.
            let is_covered =
                |reg| reads().any(|(whole, it)| it.is(RegFlags::IMPLICIT) && whole != reg && whole.covers(reg));
            let faults = reads().filter(|&(reg, _)| !has_value(reg) && is_allocatable(target, reg) && !is_covered(reg));
            undefined.extend(faults.map(|(reg, _)| (inst, reg)));
            // The instructions of a bundle act at once, so none ends a value for the others.
            let is_bundled = function.inst(inst).flags.intersects(InstFlags::BUNDLED);
            for (reg, operand) in regs() {
                if !is_bundled && operand.is(RegFlags::KILLED | RegFlags::DEAD) {
                    live[units(reg)].fill(None);
                }
            }
            for (reg, operand) in regs() {
                if operand.is_def() && (is_bundled || !operand.is(RegFlags::DEAD)) {
                    live[units(reg)].fill(Some(block));
                }
            }
        }
    }
    undefined
}

/// Any other register may be reserved, and then counts as always live.
pub(crate) fn is_allocatable(target: &Target, reg: PhysReg) -> bool {
    let roles = target.roles();
    let mut unreserved = target.registers().files.iter().filter_map(|file| {
        let count = target.limits().unreserved.get(&file.name)?;
        Some(PhysReg { first: file.first_unit, len: 2 * file.count.min(*count) })
    });
    [roles.condition, roles.carry].contains(&Some(reg)) || unreserved.any(|range| range.covers(reg))
}
