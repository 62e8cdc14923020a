//! Long lists of which the built-in tables decode only the items that a run asks for.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut};
use std::sync::OnceLock;

use serde::de::DeserializeOwned;
use serde::ser::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::Numbers;

/// It acts as a vector, which decodes it whole. `item` does not.
#[derive(Clone, Debug)]
pub(crate) struct Packed<T> {
    bytes: &'static [u8],
    /// Where each item starts in `bytes`.
    starts: Numbers<4>,
    whole: OnceLock<Vec<T>>,
}

impl<T: Clone + DeserializeOwned> Packed<T> {
    pub fn item(&self, index: usize) -> Cow<'_, T> {
        self.whole.get().map_or_else(|| Cow::Owned(self.decode(index)), |whole| Cow::Borrowed(&whole[index]))
    }

    fn decode(&self, index: usize) -> T {
        postcard::from_bytes(&self.bytes[self.starts.get(index)..]).expect("the build script wrote these tables")
    }
}

impl<T> Default for Packed<T> {
    fn default() -> Self {
        Self { bytes: &[], starts: Numbers::default(), whole: OnceLock::new() }
    }
}

impl<T> From<Vec<T>> for Packed<T> {
    fn from(items: Vec<T>) -> Self {
        Self { whole: items.into(), ..Self::default() }
    }
}

impl<T: Clone + DeserializeOwned> Deref for Packed<T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        self.whole.get_or_init(|| (0..self.starts.len()).map(|index| self.decode(index)).collect())
    }
}

impl<T: Clone + DeserializeOwned> DerefMut for Packed<T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        let _decoded: &Vec<T> = self;
        self.whole.get_mut().expect("it has just been decoded")
    }
}

impl<T: Clone + DeserializeOwned + Serialize> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut bytes = Vec::new();
        let mut starts = Numbers::<4>::default();
        for item in self.iter() {
            starts.push(bytes.len());
            bytes = postcard::to_extend(item, bytes).map_err(S::Error::custom)?;
        }
        (bytes, starts).serialize(serializer)
    }
}

impl<'de: 'static, T> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (bytes, starts) = Deserialize::deserialize(deserializer)?;
        Ok(Self { bytes, starts, whole: OnceLock::new() })
    }
}
