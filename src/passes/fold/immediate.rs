//! Finds the cheapest way to write a constant in an operand: as it is, negated, or with halves chosen anew.

use crate::expr::ones;
use crate::legality::{Encoded, canonical, encode_constant};
use crate::mir::modifiers::{ABS, NEG, OP_SEL, OP_SEL_HI};
use crate::target::{Desc, Element, OpcodeFlags, Target};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Immediate {
    pub value: i64,
    /// The source's modifiers, where they change.
    pub modifiers: Option<i64>,
    pub is_inline: bool,
}

/// `value` is what the source's register holds, and `modifiers` are the source's, if it has any.
pub(super) fn encode_immediate(
    target: &Target,
    desc: Desc,
    element: Element,
    value: u64,
    modifiers: Option<i64>,
) -> Option<Immediate> {
    if element.is_packed() {
        encode_packed(target, desc, element, value, modifiers)
    } else {
        encode_single(target, desc, element, value, modifiers)
    }
}

/// Whether neg and abs on a source of this type act on its top bit alone.
pub(super) fn has_sign_modifiers(desc: Desc, element: Element) -> bool {
    let is_select = || desc.meaning().is_some_and(|meaning| meaning.is_integer());
    desc.is(OpcodeFlags::SIGN_MODIFIERS) && (matches!(element, Element::F32 | Element::F64) || is_select())
}

fn encode_single(
    target: &Target,
    desc: Desc,
    element: Element,
    value: u64,
    modifiers: Option<i64>,
) -> Option<Immediate> {
    let bits = modifiers.unwrap_or(0);
    let reads_high_half = element.bits() == 16 && bits & OP_SEL != 0;
    let reads_f32 = desc.is(OpcodeFlags::MIXED_PRECISION) && bits & OP_SEL_HI == 0;
    if (reads_high_half || reads_f32) && value != 0 {
        return None;
    }
    let mut value = value & ones(element.bits());
    let plain = as_it_is(target, element, value);
    if plain.is_some_and(|plain| plain.is_inline) || modifiers.is_none() || !has_sign_modifiers(desc, element) {
        return plain;
    }
    let sign = 1 << (element.bits() - 1);
    if let Some(negated) = as_inline(target, element, value ^ sign) {
        // Under abs, the constant's own sign makes no difference.
        return Some(if bits & ABS != 0 { negated } else { Immediate { modifiers: Some(bits ^ NEG), ..negated } });
    }
    if bits & (NEG | ABS) == 0 || element.bits() < 64 {
        return plain;
    }
    // LLVM's assembler reads no 64-bit literal under neg or abs, so the literal takes them in.
    if bits & ABS != 0 {
        value &= !sign;
    }
    if bits & NEG != 0 {
        value ^= sign;
    }
    Some(Immediate { modifiers: Some(bits & !(NEG | ABS)), ..as_it_is(target, element, value)? })
}

fn encode_packed(
    target: &Target,
    desc: Desc,
    element: Element,
    value: u64,
    modifiers: Option<i64>,
) -> Option<Immediate> {
    let half = element.bits() / 2;
    let plain = match half {
        16 => as_it_is(target, element, value),
        _ if value == 0 => as_it_is(target, Element::I32, 0),
        _ => None,
    };
    let may_select = desc.is(OpcodeFlags::PACKED_MODIFIERS)
        && !desc.is(OpcodeFlags::MATRIX)
        && (!desc.is(OpcodeFlags::DOT) || target.limits().dot_op_sel);
    let Some(bits) = modifiers else { return plain };
    if !may_select || plain.is_some_and(|plain| plain.is_inline) {
        return plain;
    }

    // In a packed source, neg negates the low element and abs the high one.
    let may_negate = matches!(element, Element::V2f16 | Element::V2f32) && !desc.is(OpcodeFlags::DOT);
    let negations: &[i64] = if may_negate { &[0, ABS, NEG, NEG | ABS] } else { &[0] };
    let sign = 1 << (half - 1);
    for &negation in negations {
        let [mut low, mut high] = selected_elements(value, half, bits);
        if negation & NEG != 0 {
            low ^= sign;
        }
        if negation & ABS != 0 {
            high ^= sign;
        }
        if let Some((inline, selects)) = inline_pair(target, element, low, high) {
            let other_bits = (bits & !(OP_SEL | OP_SEL_HI)) ^ negation;
            return Some(Immediate { modifiers: Some(other_bits | selects), ..inline });
        }
    }
    plain
}

/// An inline constant, and the selects with which it gives these elements.
fn inline_pair(target: &Target, element: Element, low: u64, high: u64) -> Option<(Immediate, i64)> {
    if element.bits() == 64 {
        // CPUs differ in what a constant's upper element holds, so only the lower one is read.
        return if low == high { Some((as_inline(target, Element::F32, low)?, 0)) } else { None };
    }
    let sign_extended = canonical(low, 16) as u64 & ones(32);
    for word in [high << 16 | low, low, sign_extended, low << 16, low << 16 | high] {
        let Some(inline) = as_inline(target, element, word) else { continue };
        for selects in [OP_SEL_HI, 0, OP_SEL | OP_SEL_HI, OP_SEL] {
            if selected_elements(word, 16, selects) == [low, high] {
                return Some((inline, selects));
            }
        }
    }
    None
}

fn selected_elements(pair: u64, half: u16, modifiers: i64) -> [u64; 2] {
    [OP_SEL, OP_SEL_HI].map(|select| (pair >> if modifiers & select != 0 { half } else { 0 }) & ones(half))
}

fn as_inline(target: &Target, element: Element, pattern: u64) -> Option<Immediate> {
    as_it_is(target, element, pattern).filter(|immediate| immediate.is_inline)
}

fn as_it_is(target: &Target, element: Element, pattern: u64) -> Option<Immediate> {
    let limits = target.limits();
    let signed = canonical(pattern, element.bits());
    let is_small = (limits.inline_integers[0]..=limits.inline_integers[1]).contains(&signed);
    let value = if element.bits() == 16 && element.is_float() && !is_small { pattern as i64 } else { signed };
    let is_inline = encode_constant(limits, element, value) == Encoded::Inline;
    // Which half of the register an inline bf16 fills is not settled.
    if is_inline && !is_small && matches!(element, Element::Bf16 | Element::V2bf16) {
        return None;
    }
    Some(Immediate { value, modifiers: None, is_inline })
}
