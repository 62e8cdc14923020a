//! How a number is encoded in an operand of each type.

use crate::target::{Element, Limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoded {
    Inline,
    /// With these bits after the instruction.
    Literal(u32),
    /// It needs all 64 bits.
    Wide,
    /// It has more bits than the operand.
    Overflow,
    /// A 16-bit float that gets the code of an inline constant, on a CPU where those are 32-bit floats.
    Misread,
}

/// The low `bits` of a value as MIR writes them, which is sign-extended.
pub(crate) fn canonical(value: u64, bits: u16) -> i64 {
    let unused = 64 - u32::from(bits.clamp(1, 64));
    ((value << unused) as i64) >> unused
}

pub(crate) fn encode_constant(limits: &Limits, element: Element, value: i64) -> Encoded {
    let is_small = |value| (limits.inline_integers[0]..=limits.inline_integers[1]).contains(&value);
    let may_be_inline = || limits.inline_16_bit_floats || !matches!(element, Element::F16 | Element::Bf16);
    if is_small(value) && may_be_inline() {
        return Encoded::Inline;
    }
    let bits = element.bits();
    let pattern = value as u64 & (u64::MAX >> (64 - bits));
    let signed = canonical(pattern, bits);
    if value != signed && value != pattern as i64 {
        return Encoded::Overflow;
    }
    let inline = match element {
        // LLVM tests an i16 untruncated, so 65535 is a literal.
        Element::I16 => false,
        _ if !may_be_inline() => false,
        _ if is_small(signed) => true,
        Element::V2f16Splat if limits.splat_fills_both_halves => {
            pattern >> 16 == pattern & 0xFFFF && limits.inline_f16.contains(&(pattern >> 16))
        }
        Element::F16 | Element::V2f16 | Element::V2f16Splat => limits.inline_f16.contains(&pattern),
        Element::Bf16 | Element::V2bf16 => limits.inline_bf16.contains(&pattern),
        Element::I32 | Element::F32 | Element::V2i16 => limits.inline_f32.contains(&pattern),
        Element::I64 | Element::F64 => limits.inline_f64.contains(&pattern),
        Element::V2i32 | Element::V2f32 => {
            let low = pattern & 0xFFFF_FFFF;
            (value == low as i64 || value == canonical(low, 32))
                && (is_small(canonical(low, 32)) || limits.inline_f32.contains(&low))
        }
    };
    match element {
        _ if inline => Encoded::Inline,
        Element::F16 if limits.inline_f16.contains(&pattern) => Encoded::Misread,
        Element::F64 if pattern as u32 == 0 => Encoded::Literal((pattern >> 32) as u32),
        // Opcodes differ in how they extend a literal, so only those on which both ways agree are safe.
        Element::I64 if pattern < 1 << 31 => Encoded::Literal(pattern as u32),
        Element::F64 | Element::I64 => Encoded::Wide,
        Element::V2i32 | Element::V2f32 if pattern >> 32 != 0 => Encoded::Overflow,
        _ => Encoded::Literal(pattern as u32),
    }
}
