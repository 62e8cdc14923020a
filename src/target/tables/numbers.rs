//! Long lists of numbers that the built-in tables use where they lie in the program, without decoding them.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Unsigned numbers of `WIDTH` bytes each, up to 4.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Numbers<const WIDTH: usize>(#[serde(borrow)] Cow<'static, [u8]>);

impl<const WIDTH: usize> Numbers<WIDTH> {
    pub fn zeros(len: usize) -> Self {
        Self(vec![0; len * WIDTH].into())
    }

    pub fn len(&self) -> usize {
        self.0.len() / WIDTH
    }

    pub fn get(&self, index: usize) -> usize {
        let mut bytes = [0; 4];
        bytes[..WIDTH].copy_from_slice(&self.0.as_chunks::<WIDTH>().0[index]);
        u32::from_le_bytes(bytes) as usize
    }

    pub fn set(&mut self, index: usize, number: usize) {
        self.0.to_mut()[index * WIDTH..][..WIDTH].copy_from_slice(&number.to_le_bytes()[..WIDTH]);
    }

    /// Adds zeros, up to the length.
    pub fn grow(&mut self, len: usize) {
        let bytes = self.0.len().max(len * WIDTH);
        self.0.to_mut().resize(bytes, 0);
    }

    pub fn push(&mut self, number: usize) {
        self.0.to_mut().extend(&number.to_le_bytes()[..WIDTH]);
    }
}
