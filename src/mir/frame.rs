//! The stack frame of a function.

use std::collections::BTreeMap;

use super::Text;
use crate::target::PhysReg;

/// `%stack.N` or `%fixed-stack.N`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FrameIndex {
    pub fixed: bool,
    pub id: u32,
}

/// Sizes and offsets count the bytes of one lane.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FrameObject {
    /// The `alloca` that it comes from; may be empty.
    pub name: Text,
    pub size: u64,
    /// 0 if it is not given.
    pub alignment: u64,
    /// Unless the object is fixed, frame lowering sets this.
    pub offset: i64,
    /// Its place among the objects that share a base register.
    pub local_offset: Option<i64>,
    pub is_spill_slot: bool,
    /// It stands for the memory that the function takes by moving the stack pointer.
    pub is_variable_sized: bool,
    /// It lives in the lanes of a register, as spilled scalars do.
    pub is_in_register: bool,
}

impl FrameObject {
    /// A local variable, which frame lowering has yet to place.
    pub fn local(size: u32, alignment: u32) -> Self {
        Self { size: size.into(), alignment: alignment.into(), ..Self::default() }
    }

    /// Whether the program keeps its data in it, and not the compiler its registers.
    pub fn holds_data(&self) -> bool {
        !self.is_spill_slot && self.is_in_memory()
    }

    pub fn is_in_memory(&self) -> bool {
        !self.is_in_register
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct FrameInfo {
    pub objects: BTreeMap<FrameIndex, FrameObject>,
    /// In bytes for each lane; 0 until frame lowering.
    pub stack_size: u64,
    pub max_alignment: u64,
    pub stack_pointer: Option<PhysReg>,
}

impl FrameInfo {
    /// Gives the object the number after the highest of its kind.
    pub fn add(&mut self, fixed: bool, object: FrameObject) -> FrameIndex {
        let last = self.objects_of_kind(fixed).next_back();
        let index = FrameIndex { fixed, id: last.map_or(0, |(last, _)| last.id + 1) };
        self.objects.insert(index, object);
        index
    }

    /// The fixed objects, or the others, by their numbers.
    pub fn objects_of_kind(&self, fixed: bool) -> impl DoubleEndedIterator<Item = (&FrameIndex, &FrameObject)> {
        self.objects.range(FrameIndex { fixed, id: 0 }..=FrameIndex { fixed, id: u32::MAX })
    }
}
