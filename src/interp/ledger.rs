//! Notices when the second function computes a value that the first never does.
//!
//! Folding moves values about but makes no new ones. A new value proves nothing, since it may never
//! reach a side effect, but real code hides most wrong values on most inputs: behind a select, in
//! the bits that rounding drops, or in a hash that is only compared. So it is worth a closer look.

use hashbrown::HashSet;

use super::hash::combine;
use super::lanes::{Value, lanes_of};
use super::program::Note;
use crate::mir::Inst;

/// Beyond this many values a run is not judged.
const CAPACITY: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct NewValue {
    pub inst: Option<Inst>,
    /// How many blocks the run had entered.
    pub progress: u64,
}

/// The values of one run of the first function.
#[derive(Default)]
pub(super) struct Ledger {
    seen: HashSet<u64>,
    /// Operations that gave undefined high bits, for which the second function may have anything.
    partly_undefined: HashSet<u64>,
    /// The second function may have anything in any operation.
    excuses_all: bool,
    pub first_new: Option<NewValue>,
}

/// A hash of the defined bits in the lanes of the mask. It doesn't depend on the mask if they agree.
fn signature(value: &Value, mask: u64) -> u64 {
    let defined = |lane| value.bits.get(lane) & !value.undefined.get(lane);
    let first = defined(mask.trailing_zeros() as usize);
    if value.is_uniform() {
        return first;
    }
    let spread =
        lanes_of(mask).fold(0u64, |hash, lane| (hash ^ defined(lane) ^ first).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    if spread == 0 { first } else { combine(combine(spread, first), mask) }
}

impl Ledger {
    pub fn reset(&mut self) {
        self.seen.clear();
        self.partly_undefined.clear();
        (self.excuses_all, self.first_new) = (false, None);
    }

    /// The mask isn't empty.
    pub fn record(&mut self, note: &Note, value: &Value, mask: u64) {
        if value.undefined.nonzero(mask) != 0 {
            self.partly_undefined.insert(note.operation);
            let is_lost = || lanes_of(mask).any(|lane| value.undefined.get(lane) & 0xFFFF != 0);
            self.excuses_all |= note.is_computed && note.is_low_word && is_lost();
        }
        self.excuses_all |= self.seen.len() >= CAPACITY;
        if !self.excuses_all {
            self.seen.insert(signature(value, mask));
        }
    }

    pub fn judge(&mut self, note: &Note, value: &Value, mask: u64, occasion: NewValue) {
        let is_excused = !note.is_computed || self.excuses_all || self.partly_undefined.contains(&note.operation);
        if self.first_new.is_none() && !is_excused && !self.seen.contains(&signature(value, mask)) {
            self.first_new = Some(occasion);
        }
    }
}
