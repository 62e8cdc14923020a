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
pub(crate) struct TermSet([u64; 2]);

impl TermSet {
    pub fn insert(&mut self, term: Term) {
        self.0[term.index() / 64 % 2] |= 1 << (term.0 % 64);
    }

    pub fn contains(&self, term: Term) -> bool {
        self.0[term.index() / 64 % 2] & 1 << (term.0 % 64) != 0
    }
}

impl FromIterator<Term> for TermSet {
    fn from_iter<Terms: IntoIterator<Item = Term>>(terms: Terms) -> Self {
        let mut set = Self::default();
        terms.into_iter().for_each(|term| set.insert(term));
        set
    }
}

impl Iterator for TermSet {
    type Item = Term;

    fn next(&mut self) -> Option<Term> {
        let word = self.0.iter().position(|&bits| bits != 0)?;
        let first = self.0[word].trailing_zeros();
        self.0[word] &= self.0[word] - 1;
        Some(Term(64 * word as u8 + first as u8))
    }
}

impl DoubleEndedIterator for TermSet {
    fn next_back(&mut self) -> Option<Term> {
        let word = self.0.iter().rposition(|&bits| bits != 0)?;
        let last = self.0[word].ilog2();
        self.0[word] ^= 1 << last;
        Some(Term(64 * word as u8 + last as u8))
    }
}
