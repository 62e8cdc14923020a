//! Which source modifiers, clamp and omod an encoding has room for.

use crate::mir::{Operand, has_blank_fields, modifiers};
use crate::target::{Desc, Element, OpcodeFlags, Role, Target};

/// The position of the first field that holds a value which the encoding would lose.
pub(crate) fn unencodable_field(target: &Target, desc: Desc, operands: &[Operand]) -> Option<usize> {
    let plain = plain_modifiers(desc);
    if !desc.is(OpcodeFlags::VECTOR) || (plain == 0 && has_blank_fields(desc, operands)) {
        return None;
    }
    let value = |position: usize| operands[position].as_imm().unwrap_or(0);
    let bits = |position: usize| i64::from(desc.slots()[position].field_bits);
    let mut usable = modifiers::ALL;
    if desc.is(OpcodeFlags::NO_ABS) {
        usable &= !modifiers::ABS;
    }
    if desc.flags.contains(OpcodeFlags::DOT | OpcodeFlags::PACKED_MODIFIERS) && !target.limits().dot_op_sel {
        usable &= !modifiers::OP_SEL;
    }
    for (source, &role) in Role::MODIFIERS.iter().enumerate() {
        let Some(position) = desc.position(role) else { continue };
        let lost = (value(position) ^ plain) & !(bits(position) & usable);
        if lost != 0 && lost != idle_modifiers(desc, source) {
            return Some(position);
        }
    }
    // Instruction selection writes a set clamp bit as -1 too.
    let is_bad_clamp = |&position: &usize| value(position).unsigned_abs() & !(bits(position) as u64 & 1) != 0;
    let is_bad_omod = |&position: &usize| value(position) & !(bits(position) & 3) != 0;
    desc.position(Role::Clamp).filter(is_bad_clamp).or_else(|| desc.position(Role::Omod).filter(is_bad_omod))
}

/// The modifiers of a source that is read as it is. An encoding that lacks a bit acts as if it had this value.
pub(crate) fn plain_modifiers(desc: Desc) -> i64 {
    let is_packed = desc.is(OpcodeFlags::PACKED_MODIFIERS) && !desc.is(OpcodeFlags::MIXED_PRECISION);
    if is_packed { modifiers::OP_SEL_HI } else { 0 }
}

/// The modifier that says nothing about a source which is no pair of elements, and that LLVM writes either way.
pub(crate) fn idle_modifiers(desc: Desc, source: usize) -> i64 {
    let element = desc.position(Role::SOURCES[source]).and_then(|position| desc.slots()[position].element);
    let is_pair = element.is_some_and(Element::is_packed) && !desc.is(OpcodeFlags::MATRIX);
    if is_pair { 0 } else { plain_modifiers(desc) }
}
