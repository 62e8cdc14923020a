//! Where a frame index may stand.

use crate::mir::Operand;
use crate::target::{Desc, OpcodeFlags, Role};

/// Whether a frame index may stand where no literal could.
pub(super) fn lowering_repairs(desc: Desc, operands: &[Operand], position: usize) -> bool {
    let at = |role| desc.position(role) == Some(position);
    if desc.is(OpcodeFlags::BUFFER | OpcodeFlags::SCRATCH) {
        return at(Role::VectorAddress) || at(Role::ScalarAddress);
    }
    let is_number = |role| desc.position(role).is_some_and(|other| operands[other].as_imm().is_some());
    desc.is(OpcodeFlags::FRAME_ARITHMETIC)
        && ((at(Role::Src0) && is_number(Role::Src1)) || (at(Role::Src1) && is_number(Role::Src0)))
}
