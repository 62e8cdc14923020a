//! Marks the writes of the condition and carry registers that nothing reads, which is what lets them fold.

use crate::analysis::{Access, Flags};
use crate::mir::{Block, Error, Function, Operand, Reg, RegFlags};
use crate::target::PhysReg;

fn flag_registers(function: &Function) -> impl Iterator<Item = PhysReg> + use<> {
    let roles = function.target().roles();
    [roles.condition, roles.carry].into_iter().flatten()
}

/// A flag is live at the end of the block only if a successor lists it.
pub(super) fn mark_dead(function: &mut Function, block: Block) {
    let mut live: Flags = function.successors(block).map(|successor| Flags::listed(function, successor)).collect();
    let mut cursor = function.last(block);
    while let Some(inst) = cursor {
        for flag in flag_registers(function) {
            if live.intersects(Flags::overlapping(function.target(), flag)) {
                continue;
            }
            for operand in function.operands_mut(inst).iter_mut().filter_map(Operand::as_reg_mut) {
                if operand.is_def() && operand.physical().is_some_and(|written| flag.covers(written)) {
                    operand.flags |= RegFlags::DEAD;
                }
            }
        }
        live = Access::of(function, inst).before(live);
        cursor = function.previous(inst);
    }
}

/// Refuses a read of a flag that the block neither lists nor writes first, since its writer would be marked dead.
pub(super) fn check_reads(function: &Function, block: Block) -> Result<(), Error> {
    for flag in flag_registers(function) {
        let is_listed = Flags::listed(function, block).intersects(Flags::overlapping(function.target(), flag));
        if !is_listed && reads_before_writing(function, block, flag) {
            let name = function.describe(Reg::Physical(flag));
            let number = block.number();
            let cause = format!("bb.{number} reads {name} before writing it, and it is not declared to enter there");
            return Err(Error::invalid_argument(cause));
        }
    }
    Ok(())
}

/// A write of any part counts.
fn reads_before_writing(function: &Function, block: Block, flag: PhysReg) -> bool {
    for inst in function.insts(block) {
        let registers = function.operands(inst).iter().filter_map(Operand::as_reg);
        let mut sources = registers.filter(|operand| !operand.is(RegFlags::DEF | RegFlags::UNDEF));
        if sources.any(|source| source.physical().is_some_and(|read| read.overlaps(flag))) {
            return true;
        }
        if function.writes(inst, Some(flag)) {
            return false;
        }
    }
    false
}
