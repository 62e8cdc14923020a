//! A set of positions in a list of 64 at most, such as an opcode's explicit operands.

/// As an iterator, it gives the lowest position first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Positions(u64);

impl Positions {
    pub(super) fn below(end: usize) -> Self {
        Self(!u64::MAX.unbounded_shl(end as u32))
    }

    pub(super) fn starting_at(self, start: usize) -> Self {
        Self(self.0 & !Self::below(start).0)
    }

    pub fn such_that(self, test: impl Fn(usize) -> bool) -> Self {
        Self(self.fold(0, |kept, position| kept | u64::from(test(position)) << position))
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Iterator for Positions {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let lowest = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(lowest as usize)
    }
}
