//! The words in which LLVM spells out the numbers among the operands of inline assembly.

/// The bits of its second operand.
const PROPERTIES: [(&str, u32); 7] = [
    ("attdialect", 0),
    ("sideeffect", 1),
    ("alignstack", 2),
    ("inteldialect", 4),
    ("mayload", 8),
    ("maystore", 16),
    ("isconvergent", 32),
];
/// The kinds of its other operands, numbered from 1.
pub(super) const KINDS: [&str; 6] = ["reguse", "regdef", "regdef-ec", "clobber", "imm", "mem"];

/// The number for the properties that the text names.
#[cfg(feature = "check")]
pub(crate) fn asm_properties(text: &str) -> u32 {
    PROPERTIES.iter().filter(|(word, _)| text.contains(word)).map(|(_, bit)| bit).sum()
}

/// From LLVM 23 on, an operand may start with such a word in place of its number.
pub(super) fn starts_operand(word: &str) -> bool {
    KINDS.contains(&word) || PROPERTIES.iter().any(|&(known, _)| known == word)
}
