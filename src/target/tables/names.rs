//! Numbered names with a hash index that survives serialization, so that start-up hashes nothing.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Names {
    text: String,
    ends: Vec<u32>,
    /// Open addressing, a power of two long. A bucket holds a number plus one, or 0 when empty.
    buckets: Vec<u16>,
}

impl Names {
    pub const CAPACITY: usize = 60_000;

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn name(&self, number: u16) -> &str {
        let number = usize::from(number);
        let start = number.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.text[start as usize..self.ends[number] as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|number| self.name(number as u16))
    }

    pub fn find(&self, name: &str) -> Option<u16> {
        if self.buckets.is_empty() {
            return None;
        }
        self.buckets[self.bucket(name)].checked_sub(1)
    }

    /// The number of `name`, which is added if it is new. `None` when the table is full.
    pub fn intern(&mut self, name: &str) -> Option<u16> {
        if let Some(number) = self.find(name) {
            return Some(number);
        }
        if self.len() == Self::CAPACITY {
            return None;
        }
        self.text.push_str(name);
        self.ends.push(u32::try_from(self.text.len()).ok()?);
        let count = self.len() as u16;
        let mut unplaced = count - 1..count;
        if self.buckets.len() < 2 * self.len() {
            self.buckets = vec![0; (2 * self.len()).next_power_of_two()];
            unplaced = 0..count;
        }
        for number in unplaced {
            let bucket = self.bucket(self.name(number));
            self.buckets[bucket] = number + 1;
        }
        Some(count - 1)
    }

    /// The bucket that holds `name`, or the empty one where it belongs.
    fn bucket(&self, name: &str) -> usize {
        let mask = self.buckets.len() - 1;
        let mut bucket = hash(name.as_bytes()) & mask;
        while self.buckets[bucket] != 0 && self.name(self.buckets[bucket] - 1) != name {
            bucket = (bucket + 1) & mask;
        }
        bucket
    }
}

fn hash(bytes: &[u8]) -> usize {
    let mix = |state: u64, word: u64| (state.rotate_left(23) ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let (words, tail) = bytes.as_chunks::<8>();
    let state = words.iter().fold(0, |state, word| mix(state, u64::from_le_bytes(*word)));
    let tail = tail.iter().fold(1, |word, &byte| word << 8 | u64::from(byte));
    (mix(state, tail) >> 40) as usize
}
