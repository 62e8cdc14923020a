//! Repeatable scrambling, for inputs and for the results of opcodes without semantics.

/// The finalizer of SplitMix64 (Steele, Lea and Flood, 2014).
pub(crate) fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9E37_79B9_7F4A_7C15);
    let value = (value ^ (value >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let value = (value ^ (value >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    value ^ (value >> 31)
}

pub(crate) fn combine(first: u64, second: u64) -> u64 {
    mix(first.wrapping_mul(0xD6E8_FEB8_6659_FD93).rotate_left(29) ^ second)
}

pub(crate) fn of_text(text: &str) -> u64 {
    text.bytes().fold(0, |hash, byte| combine(hash, byte.into()))
}
