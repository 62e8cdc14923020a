//! 32-bit ids, and dense tables keyed by them.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

pub(crate) trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $visibility:vis $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        $visibility struct $name(NonZeroU32);

        impl Id for $name {
            fn new(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl From<u32> for $name {
            fn from(number: u32) -> Self {
                Self::new(number as usize)
            }
        }

        impl From<$name> for u32 {
            fn from(id: $name) -> Self {
                id.index() as u32
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), self.index())
            }
        }
    )*};
}

ids! {
    /// A virtual register of one [`Function`](crate::Function).
    pub VReg;
    /// A basic block of one [`Function`](crate::Function).
    pub Block;
    /// An instruction of one [`Function`](crate::Function). It keeps its id through every pass, and no other gets it.
    pub Inst;
    /// An operand that reads a register, in that register's list.
    pub(super) UseId;
    /// What follows the operands of an instruction.
    pub(crate) TailId;
    /// A global's address with an offset. Equal addresses of one function have one id.
    pub GlobalId;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct IdVec<I, T>(Vec<T>, PhantomData<I>);

impl<I, T> Default for IdVec<I, T> {
    fn default() -> Self {
        Self(Vec::new(), PhantomData)
    }
}

impl<I: Id, T> IdVec<I, T> {
    pub fn filled(len: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self(vec![value; len], PhantomData)
    }

    /// Makes room for ids that were created after the table.
    pub fn grow(&mut self, len: usize, value: T)
    where
        T: Clone,
    {
        if len > self.0.len() {
            self.0.resize(len, value);
        }
    }

    pub fn reserve(&mut self, more: usize) {
        self.0.reserve(more);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn push(&mut self, value: T) -> I {
        self.0.push(value);
        I::new(self.0.len() - 1)
    }

    pub fn pop(&mut self) -> Option<T> {
        self.0.pop()
    }

    pub fn get(&self, id: I) -> Option<&T> {
        self.0.get(id.index())
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + use<I, T> {
        (0..self.0.len()).map(I::new)
    }

    pub fn values(&self) -> &[T] {
        &self.0
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<I, T> FromIterator<T> for IdVec<I, T> {
    fn from_iter<Values: IntoIterator<Item = T>>(values: Values) -> Self {
        Self(values.into_iter().collect(), PhantomData)
    }
}

impl<I: Id, T> Index<I> for IdVec<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.0[id.index()]
    }
}

impl<I: Id, T> IndexMut<I> for IdVec<I, T> {
    fn index_mut(&mut self, id: I) -> &mut T {
        &mut self.0[id.index()]
    }
}

/// A list for each id, all in one allocation.
pub(crate) struct Groups<I, T> {
    starts: Vec<u32>,
    items: Vec<T>,
    key: PhantomData<I>,
}

impl<I: Id, T: Copy> Groups<I, T> {
    /// Each list keeps the order of `pairs`.
    pub fn new(id_count: usize, pairs: &[(I, T)]) -> Self {
        let mut starts = vec![0; id_count + 1];
        for (id, _) in pairs {
            starts[id.index()] += 1;
        }
        for index in 0..id_count {
            starts[index + 1] += starts[index];
        }
        let mut items: Vec<T> = pairs.iter().map(|pair| pair.1).collect();
        for &(id, item) in pairs.iter().rev() {
            starts[id.index()] -= 1;
            items[starts[id.index()] as usize] = item;
        }
        Self { starts, items, key: PhantomData }
    }
}

impl<I: Id, T> Index<I> for Groups<I, T> {
    type Output = [T];

    fn index(&self, id: I) -> &[T] {
        &self.items[self.starts[id.index()] as usize..self.starts[id.index() + 1] as usize]
    }
}
