//! A set of positions among an opcode's explicit operands, of which there are 64 at most.

/// It gives them from the lowest on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Positions(u64);

impl Positions {
    #[inline(always)]
    pub(super) fn below(end: usize) -> Self {
        Self(!u64::MAX.unbounded_shl(end as u32))
    }

    #[inline(always)]
    pub(super) fn starting_at(self, start: usize) -> Self {
        Self(self.0 & !Self::below(start).0)
    }

    #[inline(always)]
    pub fn such_that(self, test: impl Fn(usize) -> bool) -> Self {
        Self(self.fold(0, |kept, position| kept | u64::from(test(position)) << position))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl Iterator for Positions {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let lowest = (!self.is_empty()).then_some(self.0.trailing_zeros())?;
        self.0 &= self.0 - 1;
        Some(lowest as usize)
    }
}
