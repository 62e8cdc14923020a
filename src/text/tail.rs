//! Reads what follows an instruction's operands, such as `debug-location !7 :: (load (s32) from %ir.x)`.

use smallvec::SmallVec;

use super::cursor::Cursor;
use super::syntax::split;
use crate::mir::{AtomicOrdering, Function, Inst, MemoryAccess, Pointee, PointeeKind};

pub(super) const DEBUG_NUMBER: &str = "debug-instr-number";

impl Function {
    /// Gives the instruction the tail that the text describes. What is malformed is kept, for the verifier to find.
    pub(crate) fn set_tail(&mut self, inst: Inst, text: &str) {
        let (notes, memory) = text.split_at(find(text, "::").unwrap_or(text.len()));
        let mut accesses = SmallVec::<[MemoryAccess; 2]>::new();
        if let Some(list) = memory.strip_prefix("::") {
            accesses.extend(split(list, ',').map(|operand| read_access(self, operand)));
        }
        let mut tail = self.new_tail(accesses.into_iter());
        tail.memory_text = self.keep_text(memory);

        let notes = notes.trim_ascii_end();
        match split_at_debug_number(notes) {
            Some((before, number, after)) => {
                tail.before_number = self.keep_text(before);
                tail.debug_number = Some(number);
                tail.after_number = self.keep_text(after);
            }
            None => tail.after_number = self.keep_text(notes),
        }
        self.replace_tail(inst, tail);
    }

    /// Leaves of the tail only the memory operands, without their `from %ir.x + 4` and `, !tbaa !7`.
    pub(crate) fn detach_tail_from_ir(&mut self, inst: Inst) {
        let mut text = self.text(self.tail(inst).memory_text).to_owned();
        for start in [" from %ir.", " into %ir.", " on %ir.", ", !"] {
            while let Some(at) = text.find(start) {
                let mut cursor = Cursor::new(&text[at + start.len()..]);
                let name_end = at + start.len() + cursor.symbol().len();
                let end = text[name_end..].find([',', ')']).map_or(text.len(), |length| name_end + length);
                text.replace_range(at..end, "");
            }
        }
        self.set_tail(inst, &text);
    }
}

/// For so short a text, a substring search takes longer to set up than to run.
fn find(text: &str, word: &str) -> Option<usize> {
    memchr::memchr_iter(word.as_bytes()[0], text.as_bytes()).find(|&at| text[at..].starts_with(word))
}

/// The debug number, and the items before and after it.
fn split_at_debug_number(notes: &str) -> Option<(&str, u32, &str)> {
    let start = find(notes, DEBUG_NUMBER)?;
    let mut cursor = Cursor::new(&notes[start + DEBUG_NUMBER.len()..]);
    cursor.skip_space();
    let number = cursor.id().ok()?;
    cursor.eat_token(b',');
    Some((notes[..start].trim_end_matches([',', ' ', '\t']), number, cursor.rest()))
}

/// Reads one memory operand, such as `(volatile load (s32) from %ir.x + 4, align 8, addrspace 1)`.
fn read_access(function: &mut Function, text: &str) -> MemoryAccess {
    let mut access = MemoryAccess::default();
    let operand = &mut access.operand;
    let mut words = text.split([' ', '\t', '(', ')', ',']).filter(|word| !word.is_empty());
    let mut element_count = 1_u32;
    let mut is_dereferenceable = false;
    while let Some(word) = words.next() {
        match word {
            "load" => operand.loads = true,
            "store" => operand.stores = true,
            "volatile" => operand.is_volatile = true,
            "dereferenceable" => is_dereferenceable = true,
            "invariant" => access.is_invariant = true,
            "non-temporal" => access.is_non_temporal = true,
            "addrspace" => operand.address_space = words.next().and_then(|number| number.parse().ok()).unwrap_or(0),
            _ if word.starts_with(['%', '@']) => {
                access.pointee.get_or_insert_with(|| read_pointee(function, word));
            }
            _ if word.starts_with('<') => element_count = word[1..].parse().unwrap_or(0),
            _ => {
                if let Some(ordering) = read_ordering(word) {
                    operand.ordering = stronger(operand.ordering, ordering);
                } else if let Some(bits) = scalar_bits(word) {
                    operand.bytes = bits.checked_mul(element_count).map(|bits| bits.div_ceil(8));
                }
            }
        }
    }
    access.operand.is_constant = access.is_invariant && is_dereferenceable;
    access
}

fn read_pointee(function: &mut Function, name: &str) -> Pointee {
    let kind = if name.starts_with("%stack.") {
        PointeeKind::StackObject
    } else if name.starts_with("%fixed-stack.") {
        PointeeKind::FixedStackObject
    } else {
        PointeeKind::Value
    };
    Pointee { kind, name: function.keep_text(name) }
}

/// From the weakest to the strongest.
pub(super) const ORDERINGS: [(&str, AtomicOrdering); 6] = [
    ("unordered", AtomicOrdering::Unordered),
    ("monotonic", AtomicOrdering::Monotonic),
    ("acquire", AtomicOrdering::Acquire),
    ("release", AtomicOrdering::Release),
    ("acq_rel", AtomicOrdering::AcquireRelease),
    ("seq_cst", AtomicOrdering::SequentiallyConsistent),
];

pub(super) fn read_ordering(word: &str) -> Option<AtomicOrdering> {
    ORDERINGS.into_iter().find(|&(name, _)| name == word).map(|(_, ordering)| ordering)
}

/// A compare-and-swap has two orderings.
fn stronger(first: AtomicOrdering, second: AtomicOrdering) -> AtomicOrdering {
    match (first, second) {
        (AtomicOrdering::Release, AtomicOrdering::Acquire) => AtomicOrdering::AcquireRelease,
        _ if second as u8 > first as u8 => second,
        _ => first,
    }
}

/// The width of a type such as `s32`, which may end a vector's. That of a pointer depends on the data layout.
fn scalar_bits(word: &str) -> Option<u32> {
    word.strip_prefix(['s', 'i', 'f'])?.trim_end_matches('>').parse().ok()
}

#[cfg(test)]
mod tests {
    use super::ORDERINGS;
    use crate::mir::{Function, MemoryOperand};
    use crate::{Architecture, MirFile};

    fn with_tail(tail: &str) -> Function {
        let target = Architecture::amdgpu().target("gfx900", "").unwrap();
        let text = format!("name: f\nbody: |\n  bb.0:\n    S_NOP 0{tail}\n");
        MirFile::parse(&text).unwrap().function(0, &target).unwrap()
    }

    #[test]
    fn a_printed_memory_operand_reads_back() {
        for (_, ordering) in ORDERINGS {
            for is_volatile in [false, true] {
                let operand = MemoryOperand {
                    loads: true,
                    stores: false,
                    is_volatile,
                    is_constant: !is_volatile,
                    ordering,
                    bytes: Some(8),
                    address_space: 3,
                };
                assert_eq!(with_tail(&format!(" :: {operand}")).memory_accesses(0.into())[0].operand, operand);
            }
        }
    }

    #[test]
    fn the_name_of_an_address_is_no_fact() {
        let function = with_tail(", debug-location !7 :: (load (<2 x s16>) from %ir.volatile.acquire)");
        assert!(function.inst(0.into()).memory.are_plain());
        assert_eq!(function.memory_accesses(0.into())[0].operand.bytes, Some(4));
        assert!(with_tail(", debug-location !DILocation(line: 1, scope: !2)").inst(0.into()).memory.is_empty());
    }

    #[test]
    fn the_debug_number_goes_and_the_rest_stays() {
        let tail = ", pcsections !1, debug-instr-number 3, debug-location !7 :: (load (s32)), (store (s32))";
        let mut function = with_tail(tail);
        assert_eq!(function.inst_text(0.into()), format!("S_NOP 0{tail}"));
        function.set_debug_number(0.into(), None);
        assert_eq!(function.inst_text(0.into()), format!("S_NOP 0{}", tail.replace(" debug-instr-number 3,", "")));
    }
}
