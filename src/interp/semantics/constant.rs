//! What the hardware reads when an immediate stands in an operand of each type.

use super::{Format, Name, Type};
use crate::interp::lanes::{ones, signed};
use crate::target::{Element, Opcode, OpcodeFlags, Target};

const INLINE_INTEGERS: std::ops::RangeInclusive<i64> = -16..=64;

/// The value of an inline float constant, given as a pattern of the format.
fn inline_float(format: Format, bits: u64) -> Option<f64> {
    let inverse_two_pi = match format {
        Format::F16 => 0x3118,
        Format::Bf16 => 0x3E22,
        Format::F32 => 0x3E22_F983,
        Format::F64 => 0x3FC4_5F30_6DC9_C882,
    };
    let value = format.value(bits);
    match bits {
        _ if bits == inverse_two_pi => Some(0.5 * std::f64::consts::FRAC_1_PI),
        _ => Some(value).filter(|value| bits <= ones(format.bits()) && [0.5, 1.0, 2.0, 4.0].contains(&value.abs())),
    }
}

/// The contents of a register that would give the operand the same value. Selectors apply to it.
pub(crate) fn expand(target: &Target, opcode: Opcode, name: &Name, element: Element, immediate: i64) -> u64 {
    let bits = immediate as u64;
    let low = immediate as u64 & ones(32);
    let is_integer = INLINE_INTEGERS.contains(&immediate);
    match element {
        Element::I64 | Element::F64 if is_integer || inline_float(Format::F64, bits).is_some() => bits,
        Element::I64 | Element::F64 if keeps_64_bits(target, opcode) => bits,
        Element::F64 => bits & !ones(32),
        Element::I64 if name.types.contains(&Type::Signed(64)) => signed(low, 32) as u64,
        Element::V2f32 | Element::V2i32 if target.has_feature("gfx1250-insts") => low << 32 | low,
        Element::V2f32 | Element::V2i32 if INLINE_INTEGERS.contains(&signed(low, 32)) => signed(low, 32) as u64,
        Element::V2bf16 if target.has_feature("gfx1250-insts") => {
            inline_float(Format::Bf16, low).map_or(low, |value| Format::F32.round(value))
        }
        // Here `element` is F32 for a source that a modifier says is one, yet MIR spells its constants as f16.
        Element::F32 if name.operation.contains("MIX") => {
            inline_float(Format::F16, low).map_or(low, |value| Format::F32.round(value))
        }
        _ => low,
    }
}

/// Whether a 64-bit literal survives: a pseudo-instruction is split in two, or the encoding has room.
fn keeps_64_bits(target: &Target, opcode: Opcode) -> bool {
    target.opcode_name(opcode).ends_with("_PSEUDO")
        || (target.has_feature("64-bit-literals") && !target.flags(opcode).contains(OpcodeFlags::LONG))
}
