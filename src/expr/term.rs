//! Names for the nodes of an expression, and sets of them.

use serde::{Deserialize, Serialize};

/// The position of a node, in a `Formula` or in another `Subject`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Term(u8);

impl Term {
    pub const CAPACITY: usize = u128::BITS as usize;

    pub fn new(index: usize) -> Option<Self> {
        (index < Self::CAPACITY).then_some(Self(index as u8))
    }

    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// It gives its terms in order, and so operands before the operations on them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TermSet(u128);

impl TermSet {
    pub fn insert(&mut self, term: Term) {
        self.0 |= 1 << term.0;
    }

    pub fn contains(&self, term: Term) -> bool {
        self.0 & 1 << term.0 != 0
    }
}

impl FromIterator<Term> for TermSet {
    fn from_iter<Terms: IntoIterator<Item = Term>>(terms: Terms) -> Self {
        Self(terms.into_iter().fold(0, |bits, term| bits | 1 << term.0))
    }
}

impl Iterator for TermSet {
    type Item = Term;

    fn next(&mut self) -> Option<Term> {
        let first = Term::new(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(first)
    }
}

impl DoubleEndedIterator for TermSet {
    fn next_back(&mut self) -> Option<Term> {
        let last = self.0.checked_ilog2()?;
        self.0 ^= 1 << last;
        Some(Term(last as u8))
    }
}
