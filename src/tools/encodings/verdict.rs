//! Decides whether instructions survived their way to bytes and back.

use hashbrown::HashMap;

use super::llvm::RoundTrip;
use super::probe::Probe;
use crate::legality::Encoded;

/// The first of an opcode's probes that went wrong, and how. The plain form is the first of all.
pub(super) fn first_fault<'p>(probes: &'p [Probe], trips: &[RoundTrip]) -> Option<(&'p Probe, String)> {
    let mut owners = HashMap::new();
    probes.iter().zip(trips).find_map(|(probe, trip)| {
        let text = &trip.emitted.text;
        let bytes = &trip.emitted.bytes;
        // The assembler may choose another encoding for the same text, and always does if there are no operands.
        let assembler_decides = trip.disassembled.is_none() && text.contains(' ');
        let cause = if let Some(other) = owners.insert(bytes, &probe.line) {
            format!("the change is dropped: it has the bytes of `{other}`")
        } else if let Some(read) = trip.disassembled.as_ref().filter(|read| *read != text) {
            format!("it is meant as `{text}`, but its bytes are `{read}`")
        } else if let Err(cause) = &trip.assembled {
            format!("the assembler refuses `{text}`: {cause}")
        } else if assembler_decides && trip.assembled.as_ref() != Ok(bytes) {
            format!("the assembler gives `{text}` other bytes than llc does")
        } else if !carries(probe.constant?, bytes, trips[0].emitted.bytes.len()) {
            format!("the constant is not encoded as legality expects: `{text}`")
        } else {
            return None;
        };
        Some((probe, cause))
    })
}

/// Whether the bytes end with the literal that legality expects, or have none if it expects none.
fn carries((value, encoded): (i64, Encoded), bytes: &[u8], plain_size: usize) -> bool {
    let added = bytes.get(plain_size..).unwrap_or_default();
    match encoded {
        Encoded::Inline => added.is_empty(),
        // Where llc's verifier takes a small integer for a literal, legality does too, but its inline code is right.
        Encoded::Literal(bits) => added == bits.to_le_bytes() || (added.is_empty() && (-16..=64).contains(&value)),
        Encoded::Wide => added == value.to_le_bytes(),
        Encoded::Overflow | Encoded::Misread => false,
    }
}
