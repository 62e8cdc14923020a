//! The range of a 32-bit value. Wider registers have one for all their words, and narrower ones have none.

use crate::expr::known_bits::KnownBits;
use crate::expr::range::{self, Range};
use crate::expr::{Op, Width};
use crate::target::WORD;

/// Both bounds are included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub min: i32,
    pub max: i32,
}

impl Bounds {
    pub const FULL: Self = Self { min: i32::MIN, max: i32::MAX };

    #[inline(always)]
    pub fn apply(op: Op, operands: [Self; 3]) -> Self {
        Self::of(range::transfer(&Width::new(WORD), op, operands.map(Self::as_range)))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::apply(Op::Add, [self, other, other])
    }

    /// Narrows these and the known bits of the same value by each other.
    #[inline(always)]
    pub fn refine(self, known: KnownBits) -> (KnownBits, Self) {
        let (known, range) = range::refine(&Width::new(WORD), known, self.as_range());
        (known, Self::of(range))
    }

    pub fn meet(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn join(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Rounded outwards to powers of two. Bounds that narrow on each trip round a loop then come to rest soon.
    pub fn rounded(self) -> Self {
        let filled = |magnitude: i32| u32::MAX.unbounded_shr(magnitude.max(0).leading_zeros()) as i32;
        Self { min: if self.min < 0 { !filled(!self.min) } else { 0 }, max: filled(self.max) }
    }

    /// Whether a signed number of so many bits holds every value.
    pub fn fit_signed(self, bits: u32) -> bool {
        bits > 0 && [self.min, self.max].iter().all(|&bound| matches!(bound.unbounded_shr(bits - 1), -1 | 0))
    }

    fn of(range: Range) -> Self {
        Self { min: range.min as i32, max: range.max as i32 }
    }

    fn as_range(self) -> Range {
        Range { min: (self.min as u32).into(), max: (self.max as u32).into() }
    }
}

#[test]
fn rounding_keeps_every_value() {
    let rounded = |min, max| {
        let Bounds { min, max } = Bounds { min, max }.rounded();
        (min, max)
    };
    assert_eq!([rounded(3, 8), rounded(-128, 127), rounded(-129, -5)], [(0, 15), (-128, 127), (-256, 0)]);
    assert_eq!(Bounds::FULL.rounded(), Bounds::FULL);
}
