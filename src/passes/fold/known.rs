//! Integer arithmetic on values of which some bits are known.

use crate::legality::canonical;
use crate::target::Op;

/// A value of up to 64 bits. Bits above its width are known to be 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Known {
    /// The bits that are 1, and those that may be.
    least: u64,
    most: u64,
}

/// The low `bits` bits.
#[inline(always)]
pub(super) fn ones(bits: u16) -> u64 {
    // A load is quicker than a shift that may go past the word.
    static ONES: [u64; 65] = {
        let (mut table, mut bits) = ([0; 65], 1);
        while bits <= 64 {
            table[bits] = u64::MAX >> (64 - bits);
            bits += 1;
        }
        table
    };
    ONES[usize::from(bits.min(64))]
}

impl Known {
    /// 0 or 1.
    pub const BIT: Self = Self { least: 0, most: 1 };

    #[inline(always)]
    pub fn unknown(bits: u16) -> Self {
        Self { least: 0, most: ones(bits) }
    }

    #[inline(always)]
    pub fn constant(value: u64) -> Self {
        Self { least: value, most: value }
    }

    #[inline(always)]
    pub fn as_constant(self) -> Option<u64> {
        (self.least == self.most).then_some(self.least)
    }

    /// Whether the low or the high half of a value of `bits` is known, as all of it must be for a constant part.
    #[inline(always)]
    pub fn has_constant_half(self, bits: u16) -> bool {
        let (doubt, low) = (self.least ^ self.most, ones(bits.min(64) / 2));
        doubt & low == 0 || doubt & !low == 0
    }

    /// The smallest value that it may have, which is the bits known to be 1.
    pub fn least(self) -> u64 {
        self.least
    }

    /// The largest value that it may have, which is the bits not known to be 0.
    pub fn most(self) -> u64 {
        self.most
    }

    /// Nothing is known of bits from 64 on.
    #[inline(always)]
    pub fn slice(self, offset: u16, bits: u16) -> Self {
        if offset + bits > 64 || bits == 0 {
            return Self::unknown(64);
        }
        self.map(|word| (word >> offset) & ones(bits))
    }

    /// `offset` is below 64.
    #[inline(always)]
    pub fn shifted_down(self, offset: u16) -> Self {
        self.map(|word| word.wrapping_shr(offset.into()))
    }

    /// Its low bits, as many as `width` may have set.
    #[inline(always)]
    pub fn cut_to(self, width: Self) -> Self {
        self.map(|word| word & width.most)
    }

    /// With `part` in place of some bits below 64.
    #[inline(always)]
    pub fn with_slice(self, offset: u16, bits: u16, part: Self) -> Self {
        let kept = !(ones(bits) << offset);
        Self {
            least: self.least & kept | part.least << offset & !kept,
            most: self.most & kept | part.most << offset & !kept,
        }
    }

    /// What holds for both.
    #[inline(always)]
    pub fn either(self, other: Self) -> Self {
        Self { least: self.least & other.least, most: self.most | other.most }
    }

    /// Joins two accounts of one value.
    #[inline(always)]
    pub fn both(self, other: Self) -> Self {
        Self { least: self.least | other.least, most: self.most & other.most }
    }

    #[inline(always)]
    fn map(self, move_bits: impl Fn(u64) -> u64) -> Self {
        Self { least: move_bits(self.least), most: move_bits(self.most) }
    }

    /// At most `limit`, with `zeros` low bits clear.
    #[inline(always)]
    fn bounded(limit: u64, zeros: u32) -> Self {
        Self { least: 0, most: ones(64 - limit.leading_zeros() as u16) & !ones(zeros as u16) }
    }

    fn decided(always: bool, never: bool) -> Self {
        Self { least: always.into(), most: (!never).into() }
    }

    /// With the sign bit flipped, which turns the signed order into the unsigned one.
    #[inline(always)]
    fn biased(self, bits: u16) -> Self {
        self.xor(Self::constant(1 << (bits - 1)))
    }

    #[inline(always)]
    fn xor(self, other: Self) -> Self {
        Self {
            least: (self.least & !other.most) | (other.least & !self.most),
            most: (self.most & !other.least) | (other.most & !self.least),
        }
    }

    #[inline(always)]
    fn below(self, other: Self) -> Self {
        Self::decided(self.most < other.least, self.least >= other.most)
    }

    #[inline(always)]
    fn at_most(self, other: Self) -> Self {
        Self::decided(self.most <= other.least, self.least > other.most)
    }
}

/// An operation at a width of `bits`.
#[inline(always)]
pub(super) fn apply(op: Op, [a, b, c]: [Known; 3], bits: u16) -> Known {
    if let (Some(a), Some(b), Some(c)) = (a.as_constant(), b.as_constant(), c.as_constant()) {
        return Known::constant(evaluate(op, [a, b, c], bits));
    }
    let all = ones(bits);
    let count = || b.map(|word| word & u64::from(bits - 1)).as_constant();
    let in_range = |limit: Option<u64>| limit.filter(|&limit| limit <= all).unwrap_or(all);
    let zeros = |value: Known| value.most.trailing_zeros();
    // These only move bits about, so each bound goes the way of a value.
    let moved = |count: u64| a.map(|word| evaluate(op, [word, count, count], bits));
    match op {
        Op::Not => Known { least: !a.most & all, most: !a.least & all },
        Op::And => Known { least: a.least & b.least, most: a.most & b.most },
        Op::Or => Known { least: a.least | b.least, most: a.most | b.most },
        Op::Xor => a.xor(b),
        Op::Reverse => moved(0),
        Op::Shl | Op::Lshr | Op::Ashr => match count() {
            Some(count) => moved(count),
            None if op == Op::Shl => Known::bounded(all, zeros(a)),
            None if op == Op::Lshr => Known::bounded(a.most, 0),
            None => Known::unknown(bits),
        },
        Op::Zext | Op::Sext => b.as_constant().map_or(Known::unknown(bits), moved),
        Op::Add => Known::bounded(in_range(a.most.checked_add(b.most)), zeros(a).min(zeros(b))),
        Op::Mul => Known::bounded(in_range(a.most.checked_mul(b.most)), zeros(a) + zeros(b)),
        Op::MulHiU => Known::bounded(evaluate(op, [a.most, b.most, 0], bits), 0),
        Op::Popcount => Known::bounded(a.most.count_ones().into(), 0),
        Op::MinU => a.either(b).both(Known::bounded(a.most.min(b.most), 0)),
        Op::MaxU | Op::MinI | Op::MaxI => a.either(b),
        Op::Select => b.either(c),
        Op::Eq => Known::decided(false, a.least & !b.most != 0 || b.least & !a.most != 0),
        Op::Ne => Known::decided(a.least & !b.most != 0 || b.least & !a.most != 0, false),
        Op::LtU => a.below(b),
        Op::LeU => a.at_most(b),
        Op::LtI => a.biased(bits).below(b.biased(bits)),
        Op::LeI => a.biased(bits).at_most(b.biased(bits)),
        Op::Sub | Op::MulHiI | Op::Funnel => Known::unknown(bits),
    }
}

#[inline(always)]
fn evaluate(op: Op, [a, b, c]: [u64; 3], bits: u16) -> u64 {
    let signed = |value| canonical(value, bits);
    let count = b & u64::from(bits - 1);
    let width = b.min(bits.into()) as u16;
    let result = match op {
        Op::Not => !a,
        Op::Reverse => a.reverse_bits() >> (64 - bits),
        Op::Popcount => a.count_ones().into(),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::MulHiU => ((u128::from(a) * u128::from(b)) >> bits) as u64,
        Op::MulHiI => ((i128::from(signed(a)) * i128::from(signed(b))) >> bits) as u64,
        Op::Shl => a << count,
        Op::Lshr => a >> count,
        Op::Ashr => (signed(a) >> count) as u64,
        Op::MinU => a.min(b),
        Op::MaxU => a.max(b),
        Op::MinI => signed(a).min(signed(b)) as u64,
        Op::MaxI => signed(a).max(signed(b)) as u64,
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::LtU => (a < b).into(),
        Op::LtI => (signed(a) < signed(b)).into(),
        Op::LeU => (a <= b).into(),
        Op::LeI => (signed(a) <= signed(b)).into(),
        Op::Zext => a & ones(width),
        Op::Sext if width == 0 => 0,
        Op::Sext => canonical(a, width) as u64,
        Op::Select if a != 0 => b,
        Op::Select => c,
        Op::Funnel => ((u128::from(a) << bits | u128::from(b)) >> (c & u64::from(bits - 1))) as u64,
    };
    result & ones(bits)
}
