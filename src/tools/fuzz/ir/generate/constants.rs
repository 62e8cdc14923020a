//! Constants at the edges of what an operand can encode.

use fastrand::Rng;

use super::pick;
use crate::tools::fuzz::ir::types::Type;

const INTEGERS: [i64; 30] = [
    0,
    0,
    1,
    1,
    -1,
    -1,
    2,
    4,
    8,
    16,
    24,
    31,
    32,
    64,
    65,
    -16,
    -17,
    -32,
    -64,
    255,
    256,
    1000,
    0x7FFF,
    0x8000,
    0xFFFF,
    0x1_0000,
    0xFF_FFFF,
    0x7FFF_FFFF,
    0x8000_0000,
    0xFFFF_0000,
];
/// The last is 1/2π, which newer CPUs have inline.
const FLOATS: [f64; 16] =
    [0.0, -0.0, 0.5, -0.5, 1.0, 1.0, -1.0, 2.0, -2.0, 4.0, 3.0, 10.0, 0.1, -0.3, 255.0, 0.159_154_943_091_895_32];
const HALVES: [u16; 14] =
    [0, 0x8000, 0x3800, 0x3C00, 0x3C00, 0xBC00, 0x4000, 0xC000, 0x4400, 0x4200, 0x4900, 0x2E66, 0x3118, 0x0001];

pub(super) fn random(ty: Type, rng: &mut Rng) -> String {
    let element = ty.element();
    if ty == element {
        return scalar(ty, rng);
    }
    if ty.element_count() > 2 || rng.bool() {
        return ty.splat(&scalar(element, rng));
    }
    format!("<{0} {1}, {0} {2}>", element.name(), scalar(element, rng), scalar(element, rng))
}

fn scalar(ty: Type, rng: &mut Rng) -> String {
    match ty {
        Type::I1 => rng.bool().to_string(),
        Type::F16 => format!("0xH{:04X}", pick(rng, &HALVES)),
        // IR spells a float by the bits of the double that equals it.
        Type::F32 => format!("0x{:016X}", f64::from(pick(rng, &FLOATS) as f32).to_bits()),
        Type::F64 => format!("0x{:016X}", pick(rng, &FLOATS).to_bits()),
        _ => integer(ty.element_bits(), rng).to_string(),
    }
}

/// It is sign-extended from so many bits.
pub(super) fn integer(bits: u32, rng: &mut Rng) -> i64 {
    let value = match rng.u8(..10) {
        0 => rng.i64(..),
        1 if bits == 64 => pick(rng, &FLOATS).to_bits() as i64,
        1 => (pick(rng, &FLOATS) as f32).to_bits().into(),
        2 | 3 if bits == 64 => pick(rng, &INTEGERS) << 32 | pick(rng, &INTEGERS) & 0xFFFF_FFFF,
        _ => pick(rng, &INTEGERS),
    };
    value << (64 - bits) >> (64 - bits)
}
