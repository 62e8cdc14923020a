//! Takes an opcode's name apart. All encodings of one operation give the same parts.

use smallvec::SmallVec;

use super::Format;
use crate::interp::hash::{combine, of_text};

/// Parts of a name that only choose an encoding.
const ENCODINGS: [&str; 28] = [
    "e32",
    "e64",
    "sdwa",
    "dpp",
    "t16",
    "fake16",
    "opsel",
    "ci",
    "gfx9",
    "gfx10",
    "gfx11",
    "gfx12",
    "nsa",
    "pseudo",
    "term",
    "nosdst",
    "vgprcd",
    "mac",
    "twoaddr",
    "threeaddr",
    "ec",
    "mode",
    "PSEUDO",
    "DPP",
    "IMM",
    "IMM32",
    "NC",
    "SADDR",
];

/// The first words of operations whose first two sources may trade places.
const SYMMETRIC: [&str; 30] = [
    "ABSDIFF", "ADD", "ADD3", "ADDC", "AND", "DOT2C", "DOT4C", "DOT8C", "FMA", "LERP", "MAD", "MAX", "MAX3", "MAXIMUM",
    "MAXIMUM3", "MED3", "MIN", "MIN3", "MINIMUM", "MINIMUM3", "MUL", "NAND", "NOR", "OR", "OR3", "SAD", "XAD", "XNOR",
    "XOR", "XOR3",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit {
    Scalar,
    Vector,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Unsigned(u8),
    Signed(u8),
    Float(Format),
}

impl Type {
    fn parse(word: &str) -> Option<Self> {
        let width = || word[1..].parse().ok().filter(|bits| matches!(bits, 4 | 8 | 16 | 24 | 32 | 64));
        match word {
            "F16" => Some(Self::Float(Format::F16)),
            "BF16" => Some(Self::Float(Format::Bf16)),
            "F32" => Some(Self::Float(Format::F32)),
            "F64" => Some(Self::Float(Format::F64)),
            _ if word.starts_with(['B', 'U']) => width().map(Self::Unsigned),
            _ if word.starts_with('I') => width().map(Self::Signed),
            _ => None,
        }
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::Unsigned(bits) | Self::Signed(bits) => bits.into(),
            Self::Float(format) => format.bits(),
        }
    }

    pub fn format(self) -> Option<Format> {
        if let Self::Float(format) = self { Some(format) } else { None }
    }

    /// The least and the greatest value of an integer type.
    pub fn range(self) -> (i128, i128) {
        match self {
            Self::Signed(bits) => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Name {
    pub unit: Unit,
    /// It works on each of two elements.
    pub packed: bool,
    /// The words that are neither types nor encodings, such as `MUL_HI`.
    pub operation: String,
    /// The result's comes first.
    pub types: SmallVec<[Type; 3]>,
    /// The first two sources are in the other order than `operation` takes them.
    pub reversed: bool,
    pub key: u64,
}

impl Name {
    pub fn parse(opcode: &str) -> Self {
        let (unit, rest) = match opcode.split_once('_') {
            Some(("S", rest)) => (Unit::Scalar, rest),
            Some(("V" | "AV", rest)) => (Unit::Vector, rest),
            _ => (Unit::Other, opcode),
        };
        let elementwise = rest.strip_prefix("PK_");
        let packed = elementwise.is_some();
        let mut name = Self { unit, packed, operation: String::new(), types: SmallVec::new(), reversed: false, key: 0 };
        name.key = combine(unit as u64, packed.into());
        for word in elementwise.unwrap_or(rest).split('_').filter(|word| !ENCODINGS.contains(word)) {
            let word = name.plain(word);
            name.key = combine(name.key, of_text(word));
            match Type::parse(word) {
                Some(ty) => name.types.push(ty),
                None => name.operation.extend([if name.operation.is_empty() { "" } else { "_" }, word]),
            }
        }
        name
    }

    fn plain<'a>(&mut self, word: &'a str) -> &'a str {
        match word {
            "FMAC" | "FMAAK" | "FMAMK" => "FMA",
            "MAC" | "MADAK" | "MADMK" => "MAD",
            "ADDK" => "ADD",
            "MULK" => "MUL",
            "CMPK" | "CMPX" | "CMPS" | "CMPSX" => "CMP",
            "SUBREV" | "SUBBREV" | "LSHLREV" | "LSHRREV" | "ASHRREV" => {
                self.reversed = true;
                &word[..word.len() - "REV".len()]
            }
            _ => word,
        }
    }

    pub fn first_word(&self) -> &str {
        self.operation.split('_').next().unwrap_or_default()
    }

    /// Whether it is a dot product whose modifiers say which factors are signed.
    pub fn has_chosen_signs(&self) -> bool {
        matches!(&*self.operation, "DOT4_IU8" | "DOT8_IU4")
    }

    pub fn is_symmetric(&self) -> bool {
        SYMMETRIC.contains(&self.first_word()) || self.operation == "DIV_FMAS"
    }

    pub fn result_type(&self) -> Type {
        // These name the type of their sources only, or that of each half of their result.
        let whole_word = matches!(self.first_word(), "SAD" | "PACK" | "SAT") || self.operation.contains("PK");
        match self.types.first() {
            Some(&first) if !whole_word => first,
            _ => Type::Unsigned(32),
        }
    }

    pub fn source_type(&self) -> Type {
        self.types.last().copied().unwrap_or(Type::Unsigned(32))
    }
}
