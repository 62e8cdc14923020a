//! Families of values from which inputs are drawn.

use super::hash::mix;
use super::lanes::ones;
use super::semantics::Format;

const EDGES_16: [u16; 20] = [
    0, 1, 0x7F, 0x80, 0xFF, 0x3FF, 0x400, 0x3800, 0x3C00, 0x3F80, 0x4000, 0x7BFF, 0x7C00, 0x7D00, 0x7E00, 0x7FFF,
    0x8000, 0xBC00, 0xFC00, 0xFFFF,
];
const EDGES_32: [u32; 28] = [
    0,
    1,
    2,
    15,
    16,
    31,
    32,
    33,
    63,
    64,
    0xFF,
    0x8000,
    0xFFFF,
    0x1_0000,
    0x7F_FFFF,
    0x80_0000,
    0xFF_FFFF,
    0x3F00_0000,
    0x3F80_0000,
    0x7F7F_FFFF,
    0x7F80_0000,
    0x7FA0_0000,
    0x7FC0_0000,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFF80_0000,
    0xFFFF_FFFE,
    0xFFFF_FFFF,
];
/// High words. The low word is all zeros, all ones, or 1.
const EDGES_64: [u32; 12] = [
    0,
    0xF_FFFF,
    0x10_0000,
    0x3FE0_0000,
    0x3FF0_0000,
    0x7FEF_FFFF,
    0x7FF0_0000,
    0x7FF8_0000,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFF0_0000,
    0xFFFF_FFFF,
];

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    /// Sizes and indexes that pass bounds checks and keep loops short.
    Tiny,
    Small,
    /// Sizes that leave room for borders and tiles.
    Medium,
    /// Sizes that leave room for a whole wave.
    Large,
    Edge,
    /// One of the functions' constants, or a neighbour of one.
    Constant,
    /// At any distance from one of the constants.
    Near,
    Random,
    /// Of any length. As floats, most are denormal.
    Short,
    /// What passes a test of any bit.
    Ones,
    Float32,
    /// A positive f32 below 2, such as a colour or a weight.
    Fraction,
    Float64,
    Halves,
}

pub(crate) fn pick<T: Copy>(choices: &[T], random: u64) -> T {
    choices[(((random >> 32) * choices.len() as u64) >> 32) as usize]
}

/// A float of moderate size, on which arithmetic neither overflows nor loses an operand.
pub(crate) fn moderate_float(format: Format, random: u64) -> u64 {
    let fraction_bits = format.fraction_bits();
    let spread = if format.bits() > 16 && random >> 56 & 3 == 0 { 32 } else { 4 };
    let exponent = (format.round(1.0) >> fraction_bits) + (random >> 58) % (2 * spread) - spread;
    let fraction = mix(random) & ones(fraction_bits);
    // Whole numbers and halves take special paths.
    let fraction = if random >> 53 & 7 == 0 { fraction & !ones(fraction_bits - 3) } else { fraction };
    let sign = if random >> 50 & 7 < 3 { format.sign() } else { 0 };
    sign | exponent << fraction_bits | fraction
}

/// A step up or down, whose length is as likely to have few bits as many.
pub(crate) fn nudge(value: u64, bits: u32, random: u64) -> u64 {
    let length = (random >> 8) as u32 % bits;
    let step = 1 << length | mix(random) & ones(length);
    if random & 1 == 0 { value.wrapping_add(step) } else { value.wrapping_sub(step) }
}

impl Kind {
    pub fn any(random: u64) -> Self {
        use Kind::{Constant, Edge, Float32, Float64, Halves, Near, Random, Short, Small, Tiny};
        pick(&[Tiny, Small, Edge, Edge, Constant, Constant, Near, Random, Short, Float32, Float64, Halves], random)
    }

    pub fn moderate(format: Format) -> Self {
        match format {
            Format::F16 => Self::Halves,
            Format::Bf16 | Format::F32 => Self::Float32,
            Format::F64 => Self::Float64,
        }
    }

    /// One word of a pair that may form a 64-bit value. `pair` is random, and the same for both.
    pub fn draw(self, constants: &[u64], pair: u64, word: u64) -> u64 {
        let random = mix(pair ^ word & 1);
        let half = |value: u64| value >> (32 * (word & 1));
        let wide = || Some(pick(constants, pair)).filter(|constant| ![0, ones(32)].contains(&(constant >> 32)));
        let value = match self {
            Self::Tiny => pick(&[0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5, 7, 8, 16, 40], random),
            Self::Small => (random % 96).wrapping_sub(20),
            Self::Medium => random >> 8 & ones(4 + random as u32 % 8),
            Self::Large => 64 + random % 1024,
            Self::Edge if pair & 3 == 0 => {
                half(u64::from(pick(&EDGES_64, pair)) << 32 | pick(&[0, 0, 1, ones(32)], mix(pair)))
            }
            Self::Edge => pick(&EDGES_32, random).into(),
            Self::Constant => {
                let exact = wide().map_or_else(|| pick(constants, random), half);
                exact.wrapping_add(pick(&[0, 0, 0, 0, 1, u64::MAX, 1 << 31], random << 32))
            }
            Self::Near => match wide() {
                Some(constant) => half(nudge(constant, 54, mix(!pair)) ^ u64::from(pair & 3 == 0) << 63),
                None => nudge(pick(constants, random), 25, mix(random)) ^ u64::from(random & 3 == 0) << 31,
            },
            Self::Random => random,
            Self::Short => random >> 32 >> (random & 31) | u64::from(random >> 5 & 3 == 0) << 31,
            Self::Ones => u64::MAX,
            Self::Float32 => moderate_float(Format::F32, random),
            Self::Fraction => Format::F32.round(0.0625) + random % (5 << 23),
            Self::Float64 => half(moderate_float(Format::F64, mix(!pair))),
            Self::Halves => [random, mix(random)].iter().fold(0, |word, &random| {
                word << 16
                    | if random & 3 == 0 { pick(&EDGES_16, random).into() } else { moderate_float(Format::F16, random) }
            }),
        };
        value & ones(32)
    }
}
