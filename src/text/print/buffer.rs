//! Appends to text that is kept as bytes, which spares a check for whole characters at each cut.

use std::fmt;
use std::io::Write;

/// Up to seven bytes, and in the top one their number. It is copied whole, without a branch on its length.
#[derive(Clone, Copy, Default)]
pub(super) struct Short(u64);

impl Short {
    /// The digits of a number, if there are no more than seven.
    pub fn decimal(number: usize) -> Option<Self> {
        let number = u64::try_from(number).ok().filter(|&number| number < 10_000_000)?;
        // Splits it into halves of four digits, then of two, then of one, with the first in the lowest byte.
        let fours = (number / 10_000) | ((number % 10_000) << 32);
        let hundreds = ((fours * 10_486) >> 20) & 0x7F_0000_007F;
        let pairs = hundreds | ((fours - 100 * hundreds) << 16);
        let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
        let digits = tens | ((pairs - 10 * tens) << 8);
        let zeros = (digits | 1 << 56).trailing_zeros() / 8;
        Some(Self(((digits | 0x3030_3030_3030_3030) >> (8 * zeros)) | u64::from(8 - zeros) << 56))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

pub(super) trait Buffer {
    fn text(&mut self, text: &str);
    fn short(&mut self, short: Short);
    fn number(&mut self, number: impl itoa::Integer);
    fn formatted(&mut self, arguments: fmt::Arguments);

    fn id(&mut self, number: usize) {
        match Short::decimal(number) {
            Some(digits) => self.short(digits),
            None => self.number(number),
        }
    }

    fn texts<const COUNT: usize>(&mut self, texts: [&str; COUNT]) {
        texts.into_iter().for_each(|text| self.text(text));
    }
}

impl Buffer for Vec<u8> {
    fn text(&mut self, text: &str) {
        self.extend_from_slice(text.as_bytes());
    }

    fn short(&mut self, short: Short) {
        let end = self.len() + (short.0 >> 56) as usize;
        self.extend_from_slice(&short.0.to_le_bytes());
        self.truncate(end);
    }

    fn number(&mut self, number: impl itoa::Integer) {
        self.text(itoa::Buffer::new().format(number));
    }

    fn formatted(&mut self, arguments: fmt::Arguments) {
        // Writing to memory cannot fail.
        _ = self.write_fmt(arguments);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_spelt_as_numbers_are() {
        for number in (0..12_000).chain((12_000..11_000_000).step_by(997)).chain([9_999_999, 10_000_000]) {
            let mut out = Vec::new();
            out.id(number);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }
}
