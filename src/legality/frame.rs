//! Where a frame index may stand. `docs/internals/frame-indexes.md` gives the facts behind these rules.

use super::{Encoded, Fault, Illegal, canonical, encode_constant};
use crate::mir::{Function, Operand, RegFlags, has_blank_fields};
use crate::target::{Desc, Element, OpcodeFlags, Role};

/// Whether a frame index counts as encodable where no literal would. LLVM's own passes put one in these places.
pub(super) fn lowering_repairs(desc: Desc, operands: &[Operand], position: usize) -> bool {
    let at = |role| desc.position(role) == Some(position);
    if desc.is(OpcodeFlags::BUFFER | OpcodeFlags::SCRATCH) {
        return at(Role::VectorAddress) || at(Role::ScalarAddress);
    }
    let is_number = |role| desc.position(role).is_some_and(|other| operands[other].as_imm().is_some());
    desc.is(OpcodeFlags::FRAME_ARITHMETIC)
        && ((at(Role::Src0) && is_number(Role::Src1)) || (at(Role::Src1) && is_number(Role::Src0)))
}

/// Judges whether frame lowering keeps the whole meaning of an encodable instruction.
/// Passes are held to this. The verifier is not, since LLVM's own output would fail.
pub(crate) fn check_frame_lowering(function: &Function, desc: Desc, operands: &[Operand]) -> Result<(), Illegal> {
    for slot in desc.values() {
        let position = usize::from(slot.position);
        // An operand without a class, as of inline assembly, is never rewritten.
        let is_lowered = slot.class.is_some() && matches!(operands[position], Operand::FrameIndex(_));
        if is_lowered && !is_kept(function, desc, operands, position) {
            return Err(Fault::FrameLowering.at(position));
        }
    }
    Ok(())
}

fn is_kept(function: &Function, desc: Desc, operands: &[Operand], position: usize) -> bool {
    if function.target().limits().any_frame_index {
        return true;
    }
    if !desc.is(OpcodeFlags::TAKES_FRAME_INDEX) {
        return false;
    }
    if desc.is(OpcodeFlags::SCRATCH) {
        return desc.position(Role::ScalarAddress) == Some(position);
    }
    if desc.is(OpcodeFlags::BUFFER) {
        return is_plain_stack_access(function, desc, operands, position);
    }
    let sources = Role::SOURCES.into_iter().filter_map(|role| desc.position(role));
    let mut numbers = sources.filter_map(|source| operands[source].as_imm()).map(|number| canonical(number as u64, 32));
    let keeps_others = if desc.is(OpcodeFlags::FRAME_SUM) {
        // Regrouping the sum changes its carry. A vector one loses the stack pointer where a number cancels the offset.
        let mut flags = operands.iter().filter_map(Operand::as_reg).filter(|reg| reg.is_def()).skip(1);
        flags.all(|flag| flag.is(RegFlags::DEAD)) && (desc.is(OpcodeFlags::SCALAR) || numbers.all(|number| number > 0))
    } else {
        // The offset may become a literal, even if that makes two.
        let is_inline = |number| encode_constant(function.target().limits(), Element::I32, number) == Encoded::Inline;
        numbers.all(is_inline)
    };
    keeps_others && has_blank_fields(desc, operands) && desc.slots()[position].element.is_none_or(|it| it.bits() == 32)
}

/// Lowering puts the stack pointer in place of the scalar offset, and clears every field but the offset.
fn is_plain_stack_access(function: &Function, desc: Desc, operands: &[Operand], position: usize) -> bool {
    let operand = |role| desc.position(role).map(|position| operands[position]);
    let stack = function.scratch_resource.or(function.target().roles().scratch_resource);
    let mut fields = (0..desc.slots().len()).filter(|&field| desc.class(field).is_none());
    desc.position(Role::VectorAddress) == Some(position)
        && stack.is_some()
        && operand(Role::Resource).and_then(|resource| resource.as_reg()?.physical()) == stack
        && operand(Role::ScalarOffset) == Some(Operand::Imm(0))
        && fields.all(|field| Some(field) == desc.position(Role::Offset) || operands[field].is_zero())
}
