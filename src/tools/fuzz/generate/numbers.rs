//! Constants at the boundaries of each type and encoding.

use super::Generator;
use crate::legality::canonical;
use crate::target::Element;

const INTEGERS: [i64; 32] = [
    2,
    4,
    8,
    15,
    16,
    24,
    31,
    32,
    33,
    63,
    64,
    65,
    -2,
    -16,
    -17,
    -32,
    -64,
    127,
    255,
    256,
    1000,
    -1000,
    0x7FFF,
    0x8000,
    0xFFFF,
    0x1_0000,
    -0x1_0000,
    0xFF_FFFF,
    0x80_0000,
    0x7FFF_FFFF,
    -0x8000_0000,
    0x10_0008,
];
const WIDE_INTEGERS: [i64; 8] =
    [0x8000_0000, 0xFFFF_FFFF, 1 << 32, (1 << 32) + 1, -1 << 32, i64::MAX, i64::MIN, 0x3F80_0000];

/// The widths of a float's exponent and fraction.
fn float_format(element: Element) -> (u32, u32) {
    match element {
        Element::F16 | Element::V2f16 | Element::V2f16Splat | Element::I16 | Element::V2i16 => (5, 10),
        Element::Bf16 | Element::V2bf16 => (8, 7),
        Element::F32 | Element::V2f32 | Element::I32 | Element::V2i32 => (8, 23),
        Element::F64 | Element::I64 => (11, 52),
    }
}

/// Two to the power `exponent`, in each element.
pub(super) fn power_of_two(element: Element, exponent: i64) -> u64 {
    let (exponent_bits, fraction_bits) = float_format(element);
    let one = (((1 << (exponent_bits - 1)) - 1 + exponent) as u64) << fraction_bits;
    if element.is_packed() { one | one << (element.bits() / 2) } else { one }
}

pub(super) fn signalling_nan(element: Element) -> u64 {
    let (exponent_bits, fraction_bits) = float_format(element);
    ((1 << exponent_bits) - 1) << fraction_bits | 1
}

pub(super) fn low_bits(value: u64, bits: u16) -> u64 {
    value & (u64::MAX >> (64 - bits.min(64)))
}

impl Generator<'_> {
    /// The contents of a register of up to 64 bits that is read as `element`.
    pub(super) fn number(&mut self, element: Element, bits: u16) -> u64 {
        let own = element.bits();
        let value = if element.is_packed() { self.pair(element) } else { self.single(element) };
        let above = match self.rng.u8(..10) {
            _ if bits <= own => 0,
            0..5 => 0,
            5..7 => canonical(value, own) as u64,
            7 => value << own,
            _ => self.single(element) << own,
        };
        low_bits(value | above, bits)
    }

    fn pair(&mut self, element: Element) -> u64 {
        let half = match element {
            Element::V2i16 => Element::I16,
            Element::V2bf16 => Element::Bf16,
            Element::V2i32 => Element::I32,
            Element::V2f32 => Element::F32,
            _ => Element::F16,
        };
        let bits = half.bits();
        let one = self.single(half);
        let other = self.single(half);
        let negated = one ^ 1 << (bits - 1);
        let sign = low_bits((canonical(one, bits) >> bits) as u64, bits);
        let (low, high) = self.pick([
            (one, one),
            (one, one),
            (one, 0),
            (0, one),
            (one, negated),
            (one, sign),
            (sign, one),
            (one, other),
        ]);
        low | high << bits
    }

    fn single(&mut self, element: Element) -> u64 {
        let float_share = if element.is_float() { 75 } else { 8 };
        let value = match self.rng.u8(..100) {
            _ if self.percent(float_share) => self.float(element),
            0..45 => self.pick([0, 0, 0, -1, -1, 1]) as u64,
            45..58 => self.rng.i64(-17..=65) as u64,
            58..75 if element.bits() == 64 => self.pick(WIDE_INTEGERS) as u64,
            58..92 => self.pick(INTEGERS) as u64,
            _ => self.rng.u64(..),
        };
        low_bits(value, element.bits())
    }

    fn float(&mut self, element: Element) -> u64 {
        let (exponent_bits, fraction_bits) = float_format(element);
        let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
        let limits = self.target.limits();
        let inline = match (exponent_bits, fraction_bits) {
            (5, _) => &limits.inline_f16,
            (_, 7) => &limits.inline_bf16,
            (8, _) => &limits.inline_f32,
            _ => &limits.inline_f64,
        };
        let magnitude = match self.rng.u8(..20) {
            0..10 => self.choose(inline).unwrap_or(0),
            10..13 => 0,
            13..17 => power_of_two(element, self.rng.i64(-3..5)) | self.rng.u64(..4) << (fraction_bits - 2),
            17 => power_of_two(element, 0) + self.pick([1, u64::MAX >> (65 - fraction_bits)]),
            _ => self.pick([
                1,
                1 << fraction_bits,
                infinity - 1,
                infinity,
                infinity + 1,
                infinity | 1 << (fraction_bits - 1),
            ]),
        };
        magnitude ^ u64::from(self.percent(30)) << (exponent_bits + fraction_bits)
    }

    /// The number as an immediate of that width. MIR has two spellings of a negative one.
    pub(super) fn spell(&mut self, value: u64, bits: u16) -> i64 {
        if self.percent(85) { canonical(value, bits) } else { low_bits(value, bits) as i64 }
    }
}
