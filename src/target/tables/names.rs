//! Numbered names with a hash index that survives serialization, so that start-up hashes nothing.
//!
//! The built-in index is used where it lies in the program. hashbrown's `HashTable` cannot be stored like that, and
//! filling one would hash tens of thousands of opcode names at each start.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Numbers;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Names {
    /// UTF-8. As a string, all of it would be checked at start-up.
    #[serde(borrow)]
    text: Cow<'static, [u8]>,
    /// Each name's start, then the last one's end.
    bounds: Numbers<4>,
    /// Open addressing, a power of two long. A bucket holds a number plus one, or 0 when empty.
    buckets: Numbers<2>,
}

impl Names {
    pub const CAPACITY: usize = 60_000;

    pub fn len(&self) -> usize {
        self.bounds.len().saturating_sub(1)
    }

    fn range(&self, number: usize) -> Range<usize> {
        self.bounds.get(number)..self.bounds.get(number + 1)
    }

    pub fn name(&self, number: u16) -> &str {
        str::from_utf8(self.bytes(number)).expect("only whole strings are interned")
    }

    pub fn bytes(&self, number: u16) -> &[u8] {
        &self.text[self.range(number.into())]
    }

    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<u16> {
        if self.buckets.len() == 0 { None } else { self.probe(name.as_ref()).1 }
    }

    /// The number of `name`, which is added if it is new. `None` when the table is full.
    pub fn intern(&mut self, name: &str) -> Option<u16> {
        if let Some(number) = self.find(name) {
            return Some(number);
        }
        if self.len() == Self::CAPACITY || u32::try_from(self.text.len() + name.len()).is_err() {
            return None;
        }
        if self.bounds.len() == 0 {
            self.bounds.push(0);
        }
        self.text.to_mut().extend(name.as_bytes());
        self.bounds.push(self.text.len());
        let count = self.len() as u16;
        let mut unplaced = count - 1..count;
        if self.buckets.len() < 2 * self.len() {
            self.buckets = Numbers::zeros((2 * self.len()).next_power_of_two());
            unplaced = 0..count;
        }
        for number in unplaced {
            self.buckets.set(self.probe(self.bytes(number)).0, usize::from(number) + 1);
        }
        Some(count - 1)
    }

    /// The bucket that holds `name`, with its number, or the empty one where it belongs.
    fn probe(&self, name: &[u8]) -> (usize, Option<u16>) {
        let mask = self.buckets.len() - 1;
        let mut bucket = hash(name) & mask;
        loop {
            match (self.buckets.get(bucket) as u16).checked_sub(1) {
                Some(number) if self.bytes(number) != name => bucket = (bucket + 1) & mask,
                found => return (bucket, found),
            }
        }
    }
}

fn hash(bytes: &[u8]) -> usize {
    let mix = |state: u64, word: u64| (state.rotate_left(23) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let state = bytes.as_chunks::<8>().0.iter().fold(0, |state, word| mix(state, u64::from_le_bytes(*word)));
    // The pieces may overlap, which spares a loop over the last bytes.
    let tail = match (bytes.last_chunk::<8>(), bytes.first_chunk::<4>().zip(bytes.last_chunk::<4>())) {
        (Some(last), _) => u64::from_le_bytes(*last),
        (None, Some((first, last))) => {
            u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
        }
        (None, None) => bytes.iter().fold(1, |word, &byte| word << 8 | u64::from(byte)),
    };
    (mix(state, tail) >> 40) as usize
}
