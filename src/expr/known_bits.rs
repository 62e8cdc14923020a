//! Arithmetic on values of which some bits are known. `mirfold prove` proves `transfer` for each operation.

use super::{BitVectors, Op, evaluate, ones};

/// A value of up to 64 bits. Bits above its width are known to be 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct KnownBits<Word = u64> {
    /// The least value that it may have, which is the bits known to be 1.
    pub min: Word,
    /// The greatest, which is the bits not known to be 0.
    pub max: Word,
}

impl KnownBits {
    /// 0 or 1.
    pub const BIT: Self = Self { min: 0, max: 1 };

    pub fn unknown(bits: u16) -> Self {
        Self { min: 0, max: ones(bits) }
    }

    pub fn constant(value: u64) -> Self {
        Self { min: value, max: value }
    }

    pub fn as_constant(self) -> Option<u64> {
        (self.min == self.max).then_some(self.min)
    }

    /// Whether the low or the high half of a value of `bits` is known, as all of it must be for a constant part.
    pub fn has_constant_half(self, bits: u16) -> bool {
        let (doubt, low) = (self.min ^ self.max, ones(bits.min(64) / 2));
        doubt & low == 0 || doubt & !low == 0
    }

    /// Nothing is known of bits from 64 on.
    pub fn slice(self, offset: u16, bits: u16) -> Self {
        if offset + bits > 64 || bits == 0 { Self::unknown(64) } else { self.map(|word| word >> offset & ones(bits)) }
    }

    /// With `part` in place of some bits below 64.
    pub fn with_slice(self, offset: u16, bits: u16, part: Self) -> Self {
        let kept = !(ones(bits) << offset);
        Self { min: self.min & kept | part.min << offset & !kept, max: self.max & kept | part.max << offset & !kept }
    }

    /// All that two accounts of one value say together.
    pub fn meet(self, other: Self) -> Self {
        Self { min: self.min | other.min, max: self.max & other.max }
    }
}

impl<Word: Copy + std::ops::BitAnd<Output = Word> + std::ops::BitOr<Output = Word>> KnownBits<Word> {
    /// What holds for a value that is one or the other.
    pub fn join(self, other: Self) -> Self {
        Self { min: self.min & other.min, max: self.max | other.max }
    }

    /// For a function that only moves bits about, each bound goes the way of a value.
    fn map(self, move_bits: impl Fn(Word) -> Word) -> Self {
        Self { min: move_bits(self.min), max: move_bits(self.max) }
    }
}

/// What is known of an operation's result.
#[inline]
pub(crate) fn transfer<V: BitVectors>(v: &V, op: Op, [a, b, c]: [KnownBits<V::Word>; 3]) -> KnownBits<V::Word> {
    let at_most = |max| KnownBits { min: v.zero(), max };
    let unknown = || at_most(v.all_ones());
    let choose = |condition, x: KnownBits<V::Word>, y: KnownBits<V::Word>| KnownBits {
        min: v.select(condition, x.min, y.min),
        max: v.select(condition, x.max, y.max),
    };
    let doubt = |x: KnownBits<V::Word>| x.min ^ x.max;
    let xor = |x: KnownBits<V::Word>, y: KnownBits<V::Word>| around(v, x.min ^ y.min, doubt(x) | doubt(y));
    let is_fixed_count = |count| v.is_zero(doubt(count) & v.count_mask());
    let moved = |x, y, z| evaluate(v, op, [x, y, z]).unwrap_or(x);
    let moved_by_b = || a.map(|word| moved(word, b.min, b.min));
    let decided = |always, never: V::Bool| KnownBits { min: v.zero_or_one(always), max: v.zero_or_one(!never) };
    let less = |x: KnownBits<V::Word>, y: KnownBits<V::Word>| (v.less(x.max, y.min), !v.less(x.min, y.max));
    // Flipping the sign bits turns the signed order into the unsigned one.
    let biased = |x| xor(x, KnownBits { min: v.sign_bit(), max: v.sign_bit() });
    let differ = || !v.is_zero(a.min & v.not(b.max) | b.min & v.not(a.max));
    let never = || !v.equal(a.min, a.min);
    match op {
        Op::Not => KnownBits { min: v.not(a.max), max: v.not(a.min) },
        Op::And => KnownBits { min: a.min & b.min, max: a.max & b.max },
        Op::Or => KnownBits { min: a.min | b.min, max: a.max | b.max },
        Op::Xor => xor(a, b),
        Op::Reverse | Op::FAbs => moved_by_b(),
        Op::FNeg => biased(a),
        Op::Popcount => at_most(v.number(2 * u64::from(v.bits()) - 1)),
        // A carry is known wherever the least and the greatest result agree on it.
        Op::Add => {
            let (least, greatest) = (v.add(a.min, b.min), v.add(a.max, b.max));
            around(v, least, least ^ greatest | doubt(a) | doubt(b))
        }
        Op::Sub => {
            let (least, greatest) = (v.sub(a.min, b.max), v.sub(a.max, b.min));
            around(v, least, least ^ greatest | doubt(a) | doubt(b))
        }
        // z3 cannot prove the next case at 64 bits, and what is not proved is not claimed.
        Op::Mul if v.bits() > 32 => choose(v.is_zero(a.max), a, choose(v.is_zero(b.max), b, unknown())),
        Op::Mul => {
            let length = |x| v.sub(v.number(v.bits().into()), v.leading_zeros(x));
            let trailing_zeros = |x| v.leading_zeros(v.reverse(x));
            let from_bit = |first| v.shl(v.all_ones(), first);
            let low = v.add(trailing_zeros(a.max), trailing_zeros(b.max));
            at_most(from_bit(low) & v.not(from_bit(v.add(length(a.max), length(b.max)))))
        }
        Op::Shl => choose(is_fixed_count(b), moved_by_b(), at_most(a.max | v.sub(v.zero(), a.max))),
        Op::Lshr => choose(is_fixed_count(b), moved_by_b(), at_most(v.fill_down(a.max))),
        Op::Ashr => choose(is_fixed_count(b), moved_by_b(), unknown()),
        Op::Funnel => {
            let shifted = KnownBits { min: moved(a.min, b.min, c.min), max: moved(a.max, b.max, c.min) };
            choose(is_fixed_count(c), shifted, unknown())
        }
        Op::Perm => {
            let selected = KnownBits { min: moved(a.min, b.min, c.min), max: moved(a.max, b.max, c.min) };
            choose(v.is_zero(doubt(c)), selected, unknown())
        }
        Op::Zext => choose(v.is_zero(doubt(b)), moved_by_b(), at_most(a.max)),
        Op::Sext => choose(v.is_zero(doubt(b)), moved_by_b(), unknown()),
        Op::MinU => KnownBits { max: a.join(b).max & v.fill_down(moved(a.max, b.max, b.max)), ..a.join(b) },
        Op::MaxU | Op::MinI | Op::MaxI => a.join(b),
        Op::Select => choose(v.is_zero(a.max), c, choose(v.is_zero(a.min), b.join(c), b)),
        Op::Eq => decided(never(), differ()),
        Op::Ne => decided(differ(), never()),
        Op::LtU | Op::LtI => {
            let (always, never) = if op == Op::LtU { less(a, b) } else { less(biased(a), biased(b)) };
            decided(always, never)
        }
        Op::LeU | Op::LeI => {
            let (never, always) = if op == Op::LeU { less(b, a) } else { less(biased(b), biased(a)) };
            decided(always, never)
        }
        Op::InExec | Op::IsConstant => at_most(v.number(1)),
        Op::MulHiU | Op::MulHiI | Op::Dot4 => unknown(),
        Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMad | Op::FMin | Op::FMax | Op::FMedian => unknown(),
    }
}

/// The values that differ from `value` in the `doubtful` bits at most.
fn around<V: BitVectors>(v: &V, value: V::Word, doubtful: V::Word) -> KnownBits<V::Word> {
    KnownBits { min: value & v.not(doubtful), max: value | doubtful }
}
