//! Marks the writes of the condition and carry registers that nothing reads, which is what lets them fold.

use super::refusal;
use crate::mir::{Block, Error, Function, Operand, Reg, RegFlags};
use crate::target::PhysReg;

pub(super) fn mark_dead(function: &mut Function, block: Block) -> Result<(), Error> {
    let roles = *function.target().roles();
    [roles.condition, roles.carry].into_iter().flatten().try_for_each(|role| mark_register(function, block, role))
}

fn mark_register(function: &mut Function, block: Block, role: PhysReg) -> Result<(), Error> {
    let enters = |function: &Function, block| function.block(block).live_ins.iter().any(|entry| entry.0.overlaps(role));
    let mut is_live = function.successors(block).any(|successor| enters(function, successor));
    // Whether some write, even of a part, comes before every read.
    let mut is_written = true;
    for inst in function.insts_backwards(block).collect::<Vec<_>>() {
        let (mut is_read, mut is_replaced) = (false, false);
        for operand in function.operands_mut(inst).iter_mut().filter_map(Operand::as_reg_mut) {
            let Some(reg) = operand.physical().filter(|reg| reg.overlaps(role)) else { continue };
            if operand.is_def() {
                operand.flags.set(RegFlags::DEAD, !is_live && role.covers(reg));
                is_replaced |= reg.covers(role);
                is_written = true;
            } else {
                is_read |= !operand.is(RegFlags::UNDEF);
            }
        }
        is_live = is_read || (is_live && !is_replaced);
        is_written &= !is_read;
    }
    if !is_written && !enters(function, block) {
        let (name, number) = (function.describe(Reg::Physical(role)), block.number());
        return Err(refusal(format!(
            "bb.{number} reads {name} before writing it, and it is not declared to enter there"
        )));
    }
    Ok(())
}
