//! Finds the cheapest way to write a constant in an operand: as it is, negated, or with halves chosen anew.

use crate::expr::ones;
use crate::legality::{Encoded, canonical, encode_constant};
use crate::mir::modifiers::{ABS, NEG, OP_SEL, OP_SEL_HI};
use crate::target::{Desc, Element, OpcodeFlags, Target};

#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct Spelling {
    pub value: i64,
    /// The source's modifiers, where they change.
    pub modifiers: Option<i64>,
    pub is_inline: bool,
}

/// `value` is what the source's register holds, and `modifiers` are the source's, if it has any.
pub(in crate::passes::fold) fn spell_constant(
    target: &Target,
    desc: Desc,
    element: Element,
    value: u64,
    modifiers: Option<i64>,
) -> Option<Spelling> {
    let spell = if element.is_packed() { spell_packed } else { spell_single };
    spell(target, desc, element, value, modifiers)
}

fn spell_single(target: &Target, desc: Desc, element: Element, value: u64, modifiers: Option<i64>) -> Option<Spelling> {
    let bits = modifiers.unwrap_or(0);
    let reads_high_half = element.bits() == 16 && bits & OP_SEL != 0;
    let reads_f32 = desc.is(OpcodeFlags::MIXED_PRECISION) && bits & OP_SEL_HI == 0;
    if (reads_high_half || reads_f32) && value != 0 {
        return None;
    }
    let value = value & ones(element.bits());
    let plain = as_it_is(target, element, value);
    if plain.is_some_and(|plain| plain.is_inline) || modifiers.is_none() || !has_sign_modifiers(desc, element) {
        return plain;
    }
    let sign = 1 << (element.bits() - 1);
    if let Some(negated) = as_it_is(target, element, value ^ sign).filter(|negated| negated.is_inline) {
        // Under abs, the constant's own sign makes no difference.
        return Some(Spelling { modifiers: (bits & ABS == 0).then_some(bits ^ NEG), ..negated });
    }
    if bits & (NEG | ABS) == 0 || element.bits() < 64 {
        return plain;
    }
    // LLVM's assembler reads no 64-bit literal under neg or abs, so the literal takes them in.
    let signed = if bits & ABS != 0 { value & !sign } else { value } ^ if bits & NEG != 0 { sign } else { 0 };
    as_it_is(target, element, signed).map(|signed| Spelling { modifiers: Some(bits & !(NEG | ABS)), ..signed })
}

/// Whether neg and abs on a source of this type act on its top bit alone.
pub(in crate::passes::fold) fn has_sign_modifiers(desc: Desc, element: Element) -> bool {
    let selects = || desc.meaning().is_some_and(|meaning| meaning.is_integer());
    desc.is(OpcodeFlags::SIGN_MODIFIERS) && (matches!(element, Element::F32 | Element::F64) || selects())
}

fn as_it_is(target: &Target, element: Element, pattern: u64) -> Option<Spelling> {
    let limits = target.limits();
    let signed = canonical(pattern, element.bits());
    let is_small = (limits.inline_integers[0]..=limits.inline_integers[1]).contains(&signed);
    let value = if element.bits() == 16 && element.is_float() && !is_small { pattern as i64 } else { signed };
    let is_inline = encode_constant(limits, element, value) == Encoded::Inline;
    // Which half of the register an inline bf16 fills is not settled.
    let is_doubtful = is_inline && !is_small && matches!(element, Element::Bf16 | Element::V2bf16);
    (!is_doubtful).then_some(Spelling { value, modifiers: None, is_inline })
}

fn spell_packed(target: &Target, desc: Desc, element: Element, value: u64, modifiers: Option<i64>) -> Option<Spelling> {
    let half = element.bits() / 2;
    let may_select = desc.is(OpcodeFlags::PACKED_MODIFIERS)
        && !desc.is(OpcodeFlags::MATRIX)
        && (!desc.is(OpcodeFlags::DOT) || target.limits().dot_op_sel);
    let plain = if half == 16 {
        as_it_is(target, element, value)
    } else {
        as_it_is(target, Element::I32, 0).filter(|_| value == 0)
    };
    let Some(bits) = modifiers.filter(|_| may_select && !plain.is_some_and(|plain| plain.is_inline)) else {
        return plain;
    };

    let lanes_of = |image: u64, bits: i64| {
        [OP_SEL, OP_SEL_HI].map(|select| (image >> if bits & select != 0 { half } else { 0 }) & ones(half))
    };
    let lanes = lanes_of(value, bits);
    let sign = if matches!(element, Element::V2f16 | Element::V2f32) && !desc.is(OpcodeFlags::DOT) {
        1 << (half - 1)
    } else {
        0
    };
    // The low and the high element each have a bit that negates them.
    for flips in [0, ABS, NEG, NEG | ABS].into_iter().take(if sign == 0 { 1 } else { 4 }) {
        let [low, high] =
            [(lanes[0], NEG), (lanes[1], ABS)].map(|(lane, flip)| if flips & flip != 0 { lane ^ sign } else { lane });
        let kept = (bits & !(OP_SEL | OP_SEL_HI)) ^ flips;
        if half == 32 {
            // CPUs differ in what a constant's upper element holds, so only the lower one is read.
            let single = as_it_is(target, Element::F32, low).filter(|single| low == high && single.is_inline);
            if let Some(single) = single {
                return Some(Spelling { modifiers: Some(kept), ..single });
            }
            continue;
        }
        let images = [high << 16 | low, low, canonical(low, 16) as u64 & ones(32), low << 16, low << 16 | high];
        for image in images {
            let Some(inline) = as_it_is(target, element, image).filter(|spelling| spelling.is_inline) else { continue };
            let mut choices = [OP_SEL_HI, 0, OP_SEL | OP_SEL_HI, OP_SEL].into_iter();
            if let Some(selects) = choices.find(|&selects| lanes_of(image, selects) == [low, high]) {
                return Some(Spelling { modifiers: Some(kept | selects), ..inline });
            }
        }
    }
    plain
}
