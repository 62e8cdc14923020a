//! Memory operands: what a host says of an access, and the facts that passes keep of it.

use std::fmt;

bitflags::bitflags! {
    /// What an instruction's memory operands say, taken together.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct MemoryFacts: u8 {
        /// It has a memory operand. Without one, an access may be anything.
        const DESCRIBED = 1;
        const VOLATILE = 2;
        /// It is atomic, and more than `unordered`.
        const ORDERED = 4;
    }
}

impl MemoryFacts {
    /// Those of the text that follows an instruction's operands.
    pub fn of_text(tail: &str) -> Self {
        let Some(start) = memchr::memchr(b':', tail.as_bytes()).and_then(|at| tail[at..].split_once("::")) else {
            return Self::empty();
        };
        let fact = |word: &[u8]| match word {
            b"volatile" => Self::VOLATILE,
            b"monotonic" | b"acquire" | b"release" | b"acq_rel" | b"seq_cst" => Self::ORDERED,
            _ => Self::DESCRIBED,
        };
        start.1.as_bytes().split(|byte| matches!(byte, b' ' | b'\t' | b'(' | b')')).map(fact).collect()
    }

    /// Whether a load with these facts does nothing but read.
    pub fn are_plain(self) -> bool {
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
    /// Of a compare-and-swap, the stronger of its two.
    pub ordering: AtomicOrdering,
    /// `None` if the size is unknown.
    pub bytes: Option<u32>,
    /// By LLVM's numbers.
    pub address_space: u32,
}

impl MemoryOperand {
    pub(crate) fn facts(&self) -> MemoryFacts {
        let mut facts = MemoryFacts::DESCRIBED;
        facts.set(MemoryFacts::VOLATILE, self.is_volatile);
        facts
            .set(MemoryFacts::ORDERED, !matches!(self.ordering, AtomicOrdering::NotAtomic | AtomicOrdering::Unordered));
        facts
    }
}

/// As in a `.mir` file.
impl fmt::Display for MemoryOperand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [(true, "("), (self.is_volatile, "volatile "), (self.loads, "load "), (self.stores, "store ")];
        words.into_iter().filter(|word| word.0).try_for_each(|word| f.write_str(word.1))?;
        f.write_str(match self.ordering {
            AtomicOrdering::NotAtomic => "",
            AtomicOrdering::Unordered => "unordered ",
            AtomicOrdering::Monotonic => "monotonic ",
            AtomicOrdering::Acquire => "acquire ",
            AtomicOrdering::Release => "release ",
            AtomicOrdering::AcquireRelease => "acq_rel ",
            AtomicOrdering::SequentiallyConsistent => "seq_cst ",
        })?;
        match self.bytes.filter(|&bytes| bytes > 0) {
            Some(bytes) => write!(f, "(s{})", 8 * u64::from(bytes))?,
            None => f.write_str("unknown-size")?,
        }
        write!(f, ", addrspace {})", self.address_space)
    }
}

#[cfg(test)]
mod tests {
    use super::{AtomicOrdering, MemoryFacts, MemoryOperand};

    #[test]
    fn text_and_data_give_the_same_facts() {
        use AtomicOrdering::*;
        for ordering in [NotAtomic, Unordered, Monotonic, Acquire, Release, AcquireRelease, SequentiallyConsistent] {
            for is_volatile in [false, true] {
                let operand = MemoryOperand { loads: true, is_volatile, ordering, ..MemoryOperand::default() };
                assert_eq!(MemoryFacts::of_text(&format!(":: {operand}")), operand.facts(), "{operand}");
            }
        }
    }

    #[test]
    fn the_name_of_an_address_is_no_fact() {
        assert!(MemoryFacts::of_text("debug-location !7 :: (load (s32) from %ir.volatile.acquire)").are_plain());
        assert!(MemoryFacts::of_text("debug-location !DILocation(line: 1, scope: !2)").is_empty());
    }
}
