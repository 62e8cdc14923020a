//! Arithmetic on words of one width. Code that is written over it runs on numbers in the folder, and on a solver's
//! terms in `mirfold prove`, so the code that is proved is the code that runs.

use std::ops::{BitAnd, BitOr, BitXor, Not};

/// The primitives are those of SMT-LIB's bit vectors.
pub(crate) trait BitVectors {
    type Word: Copy + BitAnd<Output = Self::Word> + BitOr<Output = Self::Word> + BitXor<Output = Self::Word>;
    type Bool: Copy + BitAnd<Output = Self::Bool> + BitOr<Output = Self::Bool> + Not<Output = Self::Bool>;

    fn bits(&self) -> u16;
    /// Its low bits.
    fn number(&self, value: u64) -> Self::Word;
    fn add(&self, a: Self::Word, b: Self::Word) -> Self::Word;
    fn sub(&self, a: Self::Word, b: Self::Word) -> Self::Word;
    fn mul(&self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// The high half of the unsigned product.
    fn mul_high(&self, a: Self::Word, b: Self::Word) -> Self::Word;
    /// A count of the width or more shifts every bit out.
    fn shl(&self, a: Self::Word, count: Self::Word) -> Self::Word;
    fn lshr(&self, a: Self::Word, count: Self::Word) -> Self::Word;
    fn ashr(&self, a: Self::Word, count: Self::Word) -> Self::Word;
    fn reverse(&self, a: Self::Word) -> Self::Word;
    fn popcount(&self, a: Self::Word) -> Self::Word;
    fn leading_zeros(&self, a: Self::Word) -> Self::Word;
    fn equal(&self, a: Self::Word, b: Self::Word) -> Self::Bool;
    /// Unsigned.
    fn less(&self, a: Self::Word, b: Self::Word) -> Self::Bool;
    fn select(&self, condition: Self::Bool, then: Self::Word, otherwise: Self::Word) -> Self::Word;

    fn zero(&self) -> Self::Word {
        self.number(0)
    }

    fn all_ones(&self) -> Self::Word {
        self.number(u64::MAX)
    }

    fn sign_bit(&self) -> Self::Word {
        self.number(1 << (self.bits() - 1))
    }

    /// The bits of a shift count that are read.
    fn count_mask(&self) -> Self::Word {
        self.number(u64::from(self.bits() - 1))
    }

    fn not(&self, a: Self::Word) -> Self::Word {
        a ^ self.all_ones()
    }

    fn is_zero(&self, a: Self::Word) -> Self::Bool {
        self.equal(a, self.zero())
    }

    fn is_negative(&self, a: Self::Word) -> Self::Bool {
        !self.less(a, self.sign_bit())
    }

    /// Flipping the sign bits turns the signed order into the unsigned one.
    fn less_signed(&self, a: Self::Word, b: Self::Word) -> Self::Bool {
        self.less(a ^ self.sign_bit(), b ^ self.sign_bit())
    }

    fn min_signed(&self, a: Self::Word, b: Self::Word) -> Self::Word {
        self.select(self.less_signed(a, b), a, b)
    }

    fn max_signed(&self, a: Self::Word, b: Self::Word) -> Self::Word {
        self.select(self.less_signed(a, b), b, a)
    }

    fn zero_or_one(&self, condition: Self::Bool) -> Self::Word {
        self.select(condition, self.number(1), self.zero())
    }

    /// The highest bit that is set, and all below it.
    fn fill_down(&self, a: Self::Word) -> Self::Word {
        self.lshr(self.all_ones(), self.leading_zeros(a))
    }
}

/// Numbers of 1 to 64 bits, each in a `u64` whose other bits are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Width {
    bits: u16,
    mask: u64,
}

/// The low `bits` bits.
pub(crate) fn ones(bits: u16) -> u64 {
    if bits < 64 { (1 << bits) - 1 } else { u64::MAX }
}

impl Width {
    pub fn new(bits: u16) -> Self {
        Self { bits, mask: ones(bits) }
    }

    fn unused_bits(self) -> u32 {
        u64::BITS - u32::from(self.bits)
    }
}

impl BitVectors for Width {
    type Word = u64;
    type Bool = bool;

    fn bits(&self) -> u16 {
        self.bits
    }

    fn number(&self, value: u64) -> u64 {
        value & self.mask
    }

    fn add(&self, a: u64, b: u64) -> u64 {
        a.wrapping_add(b) & self.mask
    }

    fn sub(&self, a: u64, b: u64) -> u64 {
        a.wrapping_sub(b) & self.mask
    }

    fn mul(&self, a: u64, b: u64) -> u64 {
        a.wrapping_mul(b) & self.mask
    }

    fn mul_high(&self, a: u64, b: u64) -> u64 {
        ((u128::from(a) * u128::from(b)) >> self.bits) as u64
    }

    fn shl(&self, a: u64, count: u64) -> u64 {
        if count < 64 { a << count & self.mask } else { 0 }
    }

    fn lshr(&self, a: u64, count: u64) -> u64 {
        if count < 64 { a >> count } else { 0 }
    }

    fn ashr(&self, a: u64, count: u64) -> u64 {
        let signed = (a << self.unused_bits()) as i64 >> self.unused_bits();
        (signed >> count.min(63)) as u64 & self.mask
    }

    fn reverse(&self, a: u64) -> u64 {
        a.reverse_bits() >> self.unused_bits()
    }

    fn popcount(&self, a: u64) -> u64 {
        a.count_ones().into()
    }

    fn leading_zeros(&self, a: u64) -> u64 {
        (a.leading_zeros() - self.unused_bits()).into()
    }

    fn equal(&self, a: u64, b: u64) -> bool {
        a == b
    }

    fn less(&self, a: u64, b: u64) -> bool {
        a < b
    }

    fn select(&self, condition: bool, then: u64, otherwise: u64) -> u64 {
        if condition { then } else { otherwise }
    }
}
