//! The width and the sign of a number that is part of an encoding.

use serde::{Deserialize, Serialize};

/// Tables write it as `u16` or `i13`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FieldType {
    bits: u8,
    is_signed: bool,
}

impl FieldType {
    /// For a field of which the tables say nothing.
    pub const AS_WRITTEN: Self = Self { bits: 64, is_signed: true };

    pub fn parse(text: &str) -> Option<Self> {
        let bits = text.strip_prefix(['u', 'i'])?.parse().ok()?;
        (1..=32).contains(&bits).then_some(Self { bits, is_signed: text.starts_with('i') })
    }

    /// The value that the hardware reads where MIR has `written`.
    pub fn read(self, written: i64) -> i64 {
        let unused = 64 - self.bits;
        let at_top = written << unused;
        if self.is_signed { at_top >> unused } else { (at_top as u64 >> unused) as i64 }
    }
}

/// The type of one field of an opcode, where a condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TypedField {
    pub when: u16,
    pub position: u8,
    pub field_type: FieldType,
}
