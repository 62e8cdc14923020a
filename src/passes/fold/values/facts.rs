//! All that is known of one value: its bits, and for a lane mask how it relates to exec.

use super::known_bits::{KnownBits, transfer};
use crate::expr::{BitVectors, Op, Width, evaluate};

/// The known bits of a wave of two lanes, of which the first is inactive and the second active. Each stands for all
/// lanes of its kind, so logic on masks needs no transfer functions of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::passes::fold) struct Lanes(KnownBits<u8>);

impl Lanes {
    pub const UNKNOWN: Self = Self(KnownBits { min: 0b00, max: 0b11 });
    /// No inactive lane is set.
    pub const IN_EXEC: Self = Self(KnownBits { min: 0b00, max: 0b10 });
    pub const EXEC: Self = Self(KnownBits { min: 0b10, max: 0b10 });
    const NONE: Self = Self(KnownBits { min: 0b00, max: 0b00 });
    const ALL: Self = Self(KnownBits { min: 0b11, max: 0b11 });

    /// The bit that every active lane has.
    pub fn active_bit(self) -> Option<bool> {
        ((self.0.min ^ self.0.max) & 0b10 == 0).then_some(self.0.min & 0b10 != 0)
    }

    pub fn both(self, other: Self) -> Self {
        Self(KnownBits { min: self.0.min | other.0.min, max: self.0.max & other.0.max })
    }

    fn apply(op: Op, operands: [Self; 3]) -> Self {
        match op {
            _ if operands == [Self::UNKNOWN; 3] => Self::UNKNOWN,
            Op::Not | Op::And | Op::Or | Op::Xor => {
                let widen = |lanes: Self| KnownBits { min: lanes.0.min.into(), max: lanes.0.max.into() };
                let known = transfer(&Width::new(2), op, operands.map(widen));
                Self(KnownBits { min: known.min as u8, max: known.max as u8 })
            }
            Op::Select => Self(operands[1].0.either(operands[2].0)),
            _ => Self::UNKNOWN,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::passes::fold) struct Facts {
    pub known: KnownBits,
    pub lanes: Lanes,
}

impl Facts {
    /// What follows from known bits alone.
    pub fn new(width: Width, known: KnownBits) -> Self {
        let lanes = match known {
            _ if known.max == 0 => Lanes::NONE,
            _ if known.min == width.all_ones() => Lanes::ALL,
            _ => Lanes::UNKNOWN,
        };
        Self { known, lanes }
    }

    pub fn unknown(bits: u16) -> Self {
        Self { known: KnownBits::unknown(bits), lanes: Lanes::UNKNOWN }
    }

    pub fn constant(width: Width, value: u64) -> Self {
        Self::new(width, KnownBits::constant(width.number(value)))
    }

    pub fn with_lanes(self, lanes: Lanes) -> Self {
        Self { lanes: self.lanes.both(lanes), ..self }
    }

    pub fn apply(width: Width, op: Op, [a, b, c]: [Self; 3]) -> Self {
        let number = match (op, a.known.as_constant(), b.known.as_constant(), c.known.as_constant()) {
            (Op::InExec, ..) => (a.lanes.both(Lanes::IN_EXEC) == a.lanes).then_some(1),
            (Op::IsConstant, number, ..) => number.map(|_| 1),
            (_, Some(a), Some(b), Some(c)) => evaluate(&width, op, [a, b, c]),
            _ => None,
        };
        match number {
            Some(number) => Self::constant(width, number),
            None => Self::new(width, transfer(&width, op, [a.known, b.known, c.known]))
                .with_lanes(Lanes::apply(op, [a.lanes, b.lanes, c.lanes])),
        }
    }
}
