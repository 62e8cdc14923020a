//! A small set of numbers that threads share, and that may forget any of them.

use std::sync::atomic::{AtomicU64, Ordering};

const PLACE_BITS: u32 = 5;

#[derive(Default)]
pub(crate) struct Memo([AtomicU64; 1 << PLACE_BITS]);

impl Memo {
    #[inline]
    fn place(&self, number: u64) -> &AtomicU64 {
        &self.0[(number.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - PLACE_BITS)) as usize]
    }

    /// `number` is not 0.
    #[inline]
    pub fn contains(&self, number: u64) -> bool {
        self.place(number).load(Ordering::Relaxed) == number
    }

    pub fn insert(&self, number: u64) {
        self.place(number).store(number, Ordering::Relaxed);
    }
}
