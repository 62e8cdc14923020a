//! Notices when the second function computes a value that the first never does.
//!
//! Folding moves values about but makes no new ones. A new value proves nothing, since it may never
//! reach a side effect, but real code hides most wrong values on most inputs: behind a select, in
//! the bits that rounding drops, or in a hash that is only compared. So it is worth a closer look.

use hashbrown::HashSet;

use super::hash::mix;
use super::lanes::{MAX_LANES, Partial, Value, lanes_of};
use super::program::Note;
use crate::mir::Inst;

/// The lane of a value that the whole wave has.
const EVERY_LANE: usize = MAX_LANES;

#[derive(Clone, Copy, Debug)]
pub(super) struct NewValue {
    pub inst: Option<Inst>,
    pub value: Partial,
    /// How many blocks the run had entered.
    pub progress: u64,
}

/// The values of one run of the first function.
pub(super) struct Ledger {
    /// A bit for each hash of a value and its lane. A collision only lets a new value pass.
    seen: Vec<u64>,
    /// Operations that gave undefined bits, for which the second function may have anything.
    undefined: HashSet<u64>,
    pub first_new: Option<NewValue>,
}

impl Ledger {
    pub fn new(steps: usize) -> Self {
        let words = (8 * steps).next_power_of_two().clamp(1 << 8, 1 << 17);
        Self { seen: vec![0; words], undefined: HashSet::new(), first_new: None }
    }

    pub fn reset(&mut self) {
        self.seen.fill(0);
        self.undefined.clear();
        self.first_new = None;
    }

    /// The word of `seen`, and the bit in it.
    #[inline]
    fn slot(&self, value: Partial, lane: usize) -> (usize, u64) {
        let hash = mix(value.bits & !value.undefined | (lane as u64) << 32);
        (hash as usize & (self.seen.len() - 1), 1 << (hash >> 58))
    }

    pub fn record(&mut self, note: &Note, value: &Value, mask: u64) {
        if value.undefined.nonzero(mask) != 0 {
            self.undefined.insert(note.operation);
        }
        let uniform = value.is_uniform();
        for lane in lanes_of(if uniform { 1 } else { mask }) {
            let (word, bit) = self.slot(value.get(lane), if uniform { EVERY_LANE } else { lane });
            self.seen[word] |= bit;
        }
    }

    pub fn judge(&mut self, note: &Note, inst: Option<Inst>, value: &Value, exec: u64, progress: u64) {
        if !note.is_computed || self.first_new.is_some() || self.undefined.contains(&note.operation) {
            return;
        }
        let has = |value, lane| {
            let (word, bit) = self.slot(value, lane);
            self.seen[word] & bit != 0
        };
        let lanes = lanes_of(exec).take(if value.is_uniform() { 1 } else { MAX_LANES });
        let mut defined = lanes.map(|lane| (lane, value.get(lane))).filter(|(_, value)| value.undefined as u16 == 0);
        let new = defined.find(|&(lane, value)| !has(value, lane) && !has(value, EVERY_LANE));
        self.first_new = new.map(|(_, value)| NewValue { inst, value, progress });
    }
}
