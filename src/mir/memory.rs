//! Memory operands, and the summary of them that passes ask for.

use super::Text;

bitflags::bitflags! {
    /// What an instruction's memory operands say, taken together.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct MemoryFacts: u8 {
        /// It has a memory operand. Without one, an access may be anything.
        const DESCRIBED = 1;
        const VOLATILE = 2;
        /// It is atomic, and more than `unordered`.
        const ORDERED = 4;
        /// What it reads may change while the function runs.
        const MAY_CHANGE = 8;
    }
}

impl MemoryFacts {
    /// Whether a load with these facts does nothing but read.
    pub fn are_plain(self) -> bool {
        self - Self::MAY_CHANGE == Self::DESCRIBED
    }

    /// Whether it also reads the same each time.
    pub fn are_constant(self) -> bool {
        self == Self::DESCRIBED
    }
}

/// How an access is ordered among those of other threads, as in LLVM IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "LLVM's language reference defines them")]
pub enum AtomicOrdering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcquireRelease,
    SequentiallyConsistent,
}

/// One access that an instruction makes. A load is removable only if it has one, and none is volatile or ordered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryOperand {
    /// It reads.
    pub loads: bool,
    /// It writes.
    pub stores: bool,
    /// It has to happen as written.
    pub is_volatile: bool,
    /// It reads memory that is always there and never changes, which LLVM calls `dereferenceable invariant`.
    pub is_constant: bool,
    /// Of a compare-and-swap, the stronger of its two.
    pub ordering: AtomicOrdering,
    /// `None` if the size is unknown.
    pub bytes: Option<u32>,
    /// By LLVM's numbers.
    pub address_space: u32,
}

impl MemoryOperand {
    pub(crate) fn facts(&self) -> MemoryFacts {
        let is_ordered = !matches!(self.ordering, AtomicOrdering::NotAtomic | AtomicOrdering::Unordered);
        let mut facts = MemoryFacts::DESCRIBED;
        facts.set(MemoryFacts::VOLATILE, self.is_volatile);
        facts.set(MemoryFacts::ORDERED, is_ordered);
        facts.set(MemoryFacts::MAY_CHANGE, !self.is_constant);
        facts
    }
}

/// A memory operand, with the hints that LLVM IR may add to it. No pass relies on those; the interpreter does.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct MemoryAccess {
    pub operand: MemoryOperand,
    pub is_invariant: bool,
    pub is_non_temporal: bool,
    pub pointee: Option<Pointee>,
}

impl From<MemoryOperand> for MemoryAccess {
    fn from(operand: MemoryOperand) -> Self {
        Self { operand, is_invariant: operand.is_constant, ..Self::default() }
    }
}

/// What the address of an access points into.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pointee {
    pub kind: PointeeKind,
    /// Such as `%ir.out`. It tells one object from another, also between two versions of a function.
    pub name: Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PointeeKind {
    /// A value or a global of the IR.
    Value,
    StackObject,
    FixedStackObject,
}
