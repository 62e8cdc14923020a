//! What opcodes compute, found from their names alone. Nothing here reads the target's table of
//! meanings or shares code with the passes, so a mistake in either shows as a difference.

mod approximate;
mod constant;
mod dpp;
mod float;
mod format;
mod integer;
pub(super) mod meaning;
mod name;

pub(super) use constant::expand;
pub(super) use dpp::source_lane;
pub(super) use float::{Mode, finish};
pub(super) use format::Format;
pub(super) use name::{Name, Type, Unit};

use super::lanes::signed;

/// One lane's operands. Each source is zero-extended from its own width.
#[derive(Clone, Copy, Debug)]
pub(super) struct Lane {
    pub a: u64,
    pub b: u64,
    pub c: u64,
    /// SCC, or the lane's bit of a mask. A kernel replaces it with the flag that it produces.
    pub flag: bool,
    pub number: u32,
    pub result_type: Type,
    pub source_type: Type,
    pub saturate: bool,
    /// A truth table, or a bit for each factor of a dot product that is signed.
    pub table: u8,
    pub mode: Mode,
}

impl Lane {
    /// A source as the number that the opcode's source type makes of it.
    fn integer(&self, value: u64) -> i128 {
        match self.source_type {
            Type::Signed(bits) => signed(value, bits.into()).into(),
            other => (value & super::lanes::ones(other.bits())).into(),
        }
    }

    /// Makes the outcome of a comparison the flag.
    fn decide(&mut self, outcome: bool) -> u64 {
        self.flag = outcome;
        0
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Kernel {
    pub run: fn(&mut Lane) -> u64,
    /// A bit for each source that is only routed: no result bit depends on two of its bits.
    /// An undefined bit in such a source spoils only the bits that it reaches.
    pub routed: u8,
    /// A bit for each source whose bits reach no lower bit of the result, as in a sum.
    pub carried: u8,
    /// The first two sources are bytes that are multiplied in pairs, so each reaches every bit unless its partner is 0.
    pub multiplies_bytes: bool,
    /// Whether the clamp bit saturates an integer result.
    pub saturates: bool,
    pub reads_lane_number: bool,
}

impl Kernel {
    pub const fn new(run: fn(&mut Lane) -> u64) -> Self {
        Self { run, routed: 0, carried: 0, multiplies_bytes: false, saturates: false, reads_lane_number: false }
    }

    const fn routing(routed: u8, run: fn(&mut Lane) -> u64) -> Self {
        Self { routed, ..Self::new(run) }
    }

    const fn carrying(carried: u8, run: fn(&mut Lane) -> u64) -> Self {
        Self { carried, ..Self::new(run) }
    }

    pub const AND: Self = Self::routing(0b11, |x| x.a & x.b);
    pub const AND_NOT: Self = Self::routing(0b11, |x| x.a & !x.b);
    pub const OR: Self = Self::routing(0b11, |x| x.a | x.b);
    pub const XOR: Self = Self::routing(0b11, |x| x.a ^ x.b);
    pub const SHIFT_RIGHT: Self = Self::routing(0b1, |x| x.a >> (x.b & 63));
    /// `b` where `a` has a bit set, and `c` elsewhere.
    pub const MERGE: Self = Self::routing(0b111, |x| x.a & x.b | !x.a & x.c);
    pub const ADD3: Self = Self::carrying(0b111, |x| x.a.wrapping_add(x.b).wrapping_add(x.c));
    pub const IS_NONZERO: Self = Self::new(|x| (x.a != 0).into());
    pub const SELECT: Self = Self::routing(0b11, |x| if x.flag { x.b } else { x.a });
    /// `b` above the low `c` bits, which come from `a`.
    pub const JOIN: Self = Self::routing(0b11, |x| x.a & super::lanes::ones(x.c as u32) | x.b << x.c);
    /// `a` moved to the field of `b` that the mask `c` covers.
    pub const INSERT: Self = Self::routing(0b11, |x| x.b & !x.c | x.a << x.c.trailing_zeros() & x.c);
}

/// The real semantics of an operation, or of one element of a packed one.
pub(super) fn kernel(name: &Name) -> Option<Kernel> {
    if name.unit == Unit::Other || name.types.is_empty() {
        None
    } else if name.types.iter().any(|ty| ty.format().is_some()) {
        float::kernel(name)
    } else {
        integer::kernel(name)
    }
}
