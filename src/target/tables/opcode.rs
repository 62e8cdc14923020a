//! Opcodes: their operand slots, flags and twins.

use serde::{Deserialize, Serialize};

use super::{PhysReg, TypedField};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Opcode(pub u16);

/// The opcodes of `targets/generic.yaml`, in its order. Every target has them.
impl Opcode {
    pub const COPY: Self = Self(0);
    pub const PHI: Self = Self(1);
    pub const REG_SEQUENCE: Self = Self(2);
    pub const INSERT_SUBREG: Self = Self(3);
    pub const IMPLICIT_DEF: Self = Self(4);
    pub const INLINEASM: Self = Self(5);
    pub const INLINEASM_BR: Self = Self(6);
    pub const DBG_VALUE: Self = Self(7);
    pub const DBG_VALUE_LIST: Self = Self(8);
    pub const DBG_INSTR_REF: Self = Self(9);
    pub const DBG_PHI: Self = Self(10);
    pub const DBG_LABEL: Self = Self(11);

    pub fn is_generic(self) -> bool {
        self <= Self::DBG_LABEL
    }

    /// Whether it is a copy, a PHI, a tuple or an insertion into one.
    pub fn is_copy_like(self) -> bool {
        self.0 <= Self::INSERT_SUBREG.0
    }

    pub fn is_debug(self) -> bool {
        matches!(self, Self::DBG_VALUE | Self::DBG_VALUE_LIST | Self::DBG_INSTR_REF | Self::DBG_PHI | Self::DBG_LABEL)
    }

    pub fn is_inline_asm(self) -> bool {
        matches!(self, Self::INLINEASM | Self::INLINEASM_BR)
    }
}

bitflags::bitflags! {
    /// Tables write these in lower case; `docs/reference/targets.md` says what each means.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    pub(crate) struct OpcodeFlags: u64 {
        const VARIADIC = 1 << 0;
        const META = 1 << 1;
        const RETURN = 1 << 2;
        const CALL = 1 << 3;
        const BARRIER = 1 << 4;
        const TERMINATOR = 1 << 5;
        const BRANCH = 1 << 6;
        const MAY_LOAD = 1 << 7;
        const MAY_STORE = 1 << 8;
        const MAY_RAISE = 1 << 9;
        const SIDE_EFFECTS = 1 << 10;
        const CONVERGENT = 1 << 11;
        const SCALAR = 1 << 12;
        const VECTOR = 1 << 13;
        /// A 4-byte encoding, which a literal may follow.
        const SHORT = 1 << 14;
        /// An 8-byte encoding.
        const LONG = 1 << 15;
        const PACKED_MODIFIERS = 1 << 16;
        const INTERPOLATION = 1 << 17;
        const SDWA = 1 << 18;
        const DPP = 1 << 19;
        const BUFFER = 1 << 20;
        const IMAGE = 1 << 21;
        const FLAT = 1 << 22;
        const LOCAL_MEMORY = 1 << 23;
        const SCRATCH = 1 << 24;
        const MATRIX = 1 << 25;
        const DOT = 1 << 26;
        /// The first two sources may trade places.
        const SYMMETRIC = 1 << 27;
        /// Reads lanes other than the one it writes, active or not.
        const CROSS_LANE = 1 << 28;
        /// Changes exec only so that every lane follows the control-flow graph.
        const STRUCTURED_EXEC = 1 << 29;
        /// Its operands have a meaning that the table does not give, so none is rewritten.
        const FIXED_OPERANDS = 1 << 30;
        const ONE_BUS_SLOT = 1 << 31;
        /// A read of the index register takes no place on the constant bus.
        const FREE_INDEX = 1 << 32;
        /// The first source must be the second or the third.
        const REPEATED_SOURCE = 1 << 33;
        const NO_ABS = 1 << 34;
        /// A pseudo-instruction that takes any constant of its width.
        const ANY_CONSTANT = 1 << 35;
        const ZEROES_HIGH_HALF = 1 << 36;
        /// Its neg and abs modifiers act on the sign bit alone, as an xor or an and would.
        const SIGN_MODIFIERS = 1 << 37;
        /// A modifier bit chooses between an f16 and an f32 source.
        const MIXED_PRECISION = 1 << 38;
        /// Frame lowering repairs a frame index beside a literal.
        const FRAME_ARITHMETIC = 1 << 39;
        /// Frame lowering keeps its meaning when a source or its address is a frame index.
        const TAKES_FRAME_INDEX = 1 << 54;
        /// Frame lowering regroups it as a sum of the stack pointer, an offset and its other source.
        const FRAME_SUM = 1 << 55;
        /// Its float result may be a denormal even where the mode flushes those.
        const PASSES_DENORMALS = 1 << 56;
        /// Other opcodes may not be turned into this one.
        const NEVER_CREATED = 1 << 40;
        /// Its scalar result is a lane mask in which inactive lanes are 0.
        const MASKS_RESULT = 1 << 41;
        /// Its float result is never a signalling NaN, nor a denormal that the mode flushes.
        const CANONICAL_RESULT = 1 << 42;
        /// Its `offset` is added to its first source, which is an address in bytes.
        const BYTE_OFFSET = 1 << 43;
        /// A return that ends the wave, so that no caller expects any register to be kept.
        const ENDS_PROGRAM = 1 << 44;
        /// It joins two 16-bit floats, the first in the low half.
        const PACKS_HALVES = 1 << 45;
        /// It is given no literal and no register of another bank.
        const INLINE_ONLY = 1 << 46;
        /// It turns lanes off, though exec is not among its results.
        const KILLS_LANES = 1 << 47;
        /// Each source has a modifier that takes it from the high half of its register.
        const SELECTS_HALVES = 1 << 48;
        /// A later pass joins two of them that have one base into an opcode with short offsets.
        const PAIRS_UP = 1 << 49;
        /// It accesses two elements, each at a short offset from its base.
        const PAIRED = 1 << 50;
        /// It reads its first source in lanes that are off.
        const FETCHES_INACTIVE = 1 << 59;
        /// It sets exec for its whole block, unless its mask is defined there.
        const REJOINS_LANES = 1 << 60;
        /// A later pass runs it, or what feeds it, with more lanes on than exec shows.
        const WIDENS_EXEC = 1 << 61;
        /// It is expanded or dropped before anything is encoded.
        const PSEUDO = 1 << 62;
        /// Set for the chosen CPU, never in a table.
        const AVAILABLE = 1 << 63;
    }
}

impl OpcodeFlags {
    /// Whether a pass may turn another opcode into one with these flags.
    pub fn is_creatable(self) -> bool {
        self & (Self::AVAILABLE | Self::NEVER_CREATED) == Self::AVAILABLE
    }
}

/// What a slot accepts besides a register of its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Takes {
    /// Nothing else.
    Register,
    /// A number that is part of the encoding, such as an offset.
    Field,
    /// An inline constant or a literal.
    Constant,
    Inline,
    Literal,
    /// A literal that the encoding always carries.
    Embedded,
    /// An inline constant, where the CPU allows one in a matrix accumulator.
    Accumulator,
    /// A 64-bit constant whose halves are both inline.
    InlineHalves,
    /// A constant as wide as the wave, with all lanes or none.
    LaneMask,
    Anything,
}

/// The type that a constant in a slot is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Element {
    I16,
    I32,
    I64,
    F16,
    Bf16,
    F32,
    F64,
    V2i16,
    V2f16,
    V2f16Splat,
    V2bf16,
    V2i32,
    V2f32,
}

impl Element {
    pub fn bits(self) -> u16 {
        match self {
            Self::I16 | Self::F16 | Self::Bf16 => 16,
            Self::I64 | Self::F64 | Self::V2i32 | Self::V2f32 => 64,
            _ => 32,
        }
    }

    /// The integer of 16, 32 or 64 bits.
    pub fn integer(bits: u16) -> Self {
        match bits {
            16 => Self::I16,
            64 => Self::I64,
            _ => Self::I32,
        }
    }

    pub fn is_packed(self) -> bool {
        matches!(self, Self::V2i16 | Self::V2f16 | Self::V2f16Splat | Self::V2bf16 | Self::V2i32 | Self::V2f32)
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::I16 | Self::I32 | Self::I64 | Self::V2i16 | Self::V2i32)
    }
}

/// An operand name that passes know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Src0,
    Src1,
    Src2,
    Src0Modifiers,
    Src1Modifiers,
    Src2Modifiers,
    Clamp,
    Omod,
    /// A scalar result: a scalar instruction's value, or a vector one's lane mask.
    ScalarResult,
    VectorAddress,
    ScalarAddress,
    Resource,
    ScalarOffset,
    Offset,
}

impl Role {
    pub const SOURCES: [Self; 3] = [Self::Src0, Self::Src1, Self::Src2];
    pub const MODIFIERS: [Self; 3] = [Self::Src0Modifiers, Self::Src1Modifiers, Self::Src2Modifiers];
    pub const NAMES: [&str; 14] = [
        "src0",
        "src1",
        "src2",
        "src0_modifiers",
        "src1_modifiers",
        "src2_modifiers",
        "clamp",
        "omod",
        "sdst",
        "vaddr",
        "saddr",
        "srsrc",
        "soffset",
        "offset",
    ];
}

/// One explicit operand of an opcode, before a CPU is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ListedSlot {
    /// A number in `Tables::slot_names`; 0 for none.
    pub name: u16,
    /// A class, or past those an entry of `Tables::mode_classes`.
    pub class: Option<u16>,
    pub takes: Takes,
    pub element: Option<Element>,
    /// The result that shares this source's register.
    pub tied: Option<u8>,
    pub early_clobber: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Signature {
    /// Results first.
    pub slots: Vec<ListedSlot>,
    pub defs: u8,
    /// The slot of each `Role`.
    pub roles: [Option<u8>; Role::NAMES.len()],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Implicit {
    pub reads: Vec<PhysReg>,
    pub writes: Vec<PhysReg>,
}

/// What alike opcodes share. The numbers index the vectors of `Tables`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Record {
    pub signature: u16,
    pub implicit: u16,
    pub flags: OpcodeFlags,
    /// Flags that hold under a condition. `AVAILABLE` is one of them.
    pub conditional_flags: Vec<(u16, OpcodeFlags)>,
    /// Issue costs, each with its condition. The last that holds counts.
    pub issue_costs: Vec<(u16, u8)>,
    pub field_bits: Vec<FieldBits>,
    /// For each position, the last that holds counts.
    pub field_types: Vec<TypedField>,
    pub meaning: Option<u16>,
}

/// The bits of a field that the encoding has, where a condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct FieldBits {
    pub when: u16,
    pub position: u8,
    pub bits: u8,
}

/// Opcodes that compute one function. Two whose marks differ take the first two sources in
/// opposite orders.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TwinGroup(pub Vec<(Opcode, bool)>);

/// Flags that an instruction has where one of its operands is a certain number.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct OperandFlags {
    pub opcode: Opcode,
    pub when: u16,
    pub position: u8,
    pub value: i64,
    pub flags: OpcodeFlags,
}

/// How the second opcode of a pair differs from the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Relation {
    /// It computes the same when its second source is negated. This holds both ways.
    Negated,
    /// It has a scalar address in place of one for each lane.
    ScalarAddress,
    /// It is the SDWA form of an opcode with a canonical 16-bit result.
    HighHalf,
    /// Its result need not share a register with its addend.
    Untied,
    /// It stores from the high half of its register.
    StoresHighHalf,
}
