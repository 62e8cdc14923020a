//! Notices when the second function computes or reads something that the first never does.
//!
//! Folding moves values about but makes no new ones. A new value proves nothing, since it may never
//! reach a side effect, but real code hides most wrong values on most inputs: behind a select, in
//! the bits that rounding drops, or in a hash that is only compared. So it is worth a closer look.
//! So is a doubt: an operation that gives what it gave in the first function, but from other operands.

use hashbrown::HashSet;

use super::hash::{combine, mix};
use super::lanes::{Value, lanes_of};
use super::machine::Side;
use super::probe::Probe;
use super::program::{Access, Note, Space};
use crate::mir::Inst;

/// Beyond this many values, or words of memory, a run is not judged.
const CAPACITY: usize = 1 << 20;
const MAX_DOUBTS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Occasion {
    pub inst: Option<Inst>,
    /// How many blocks the run had entered.
    pub progress: u64,
}

/// A load from memory that the first function didn't read, and that may therefore not exist.
#[derive(Clone, Copy, Debug)]
pub(super) struct StrayLoad {
    pub inst: Option<Inst>,
    pub lane: usize,
    pub address: u64,
}

/// What an operation is given, in the lanes of a mask that isn't empty.
#[derive(Clone, Copy)]
pub(super) struct Computation<'a> {
    pub inst: Option<Inst>,
    pub operands: &'a [Value],
    /// Clamp and omod.
    pub setting: u64,
    /// The lanes whose carry or condition is set.
    pub flags: u64,
    pub mask: u64,
    /// The key of the operation and its result, except for an output modifier.
    pub outcome: Option<(u64, &'a Value)>,
}

/// What one run of the first function computed and read.
#[derive(Default)]
pub(super) struct Ledger {
    seen: HashSet<u64>,
    /// Operations that gave undefined high bits, for which the second function may have anything.
    partly_undefined: HashSet<u64>,
    /// The second function may have anything in any operation.
    excuses_all: bool,
    words_read: HashSet<u64>,
    excuses_loads: bool,
    /// Their operands, and their outcomes.
    computations: HashSet<u64>,
    pub first_new: Option<Occasion>,
    /// Operations with new operands, up to the first new value.
    pub doubts: Vec<Occasion>,
    /// A value is new, or would be but for its output modifier.
    has_parted: bool,
    pub stray_load: Option<StrayLoad>,
}

/// What looks on while the two functions run. It goes to each machine in turn.
#[derive(Default)]
pub(super) struct Watchers {
    pub ledger: Option<Ledger>,
    pub probe: Option<Probe>,
    pub seeks_doubts: bool,
    pub progress: u64,
}

/// One lane's share of a signature. It is 0 for 0.
#[inline]
fn weighed(bits: u64, lane: usize) -> u64 {
    let product = u128::from(bits) * u128::from(0x9E37_79B9_7F4A_7C15u64.rotate_left(lane as u32));
    (product >> 64) as u64 ^ product as u64
}

/// A hash of the defined bits in the lanes of the mask. It doesn't depend on the mask if they agree.
fn signature(value: &Value, mask: u64) -> u64 {
    let defined = |lane| value.bits.get(lane) & !value.undefined.get(lane);
    let first = defined(mask.trailing_zeros() as usize);
    if value.is_uniform() {
        return first;
    }
    let spread = match (value.bits.varied(), value.undefined.nonzero(mask)) {
        (Some(each), 0) => lanes_of(mask).fold(0, |sum: u64, lane| sum.wrapping_add(weighed(each[lane] ^ first, lane))),
        _ => lanes_of(mask).fold(0, |sum: u64, lane| sum.wrapping_add(weighed(defined(lane) ^ first, lane))),
    };
    if spread == 0 { first } else { combine(combine(spread, first), mask) }
}

impl Computation<'_> {
    /// It is the same for any operation, and any order of the operands.
    fn signature(&self) -> u64 {
        let flags = if self.flags == self.mask { u64::MAX } else { self.flags };
        let operands = self.operands.iter().map(|operand| mix(signature(operand, self.mask)));
        operands.fold(combine(flags, self.setting), u64::wrapping_add)
    }

    fn outcome(&self) -> Option<u64> {
        self.outcome.map(|(operation, result)| combine(operation, signature(result, self.mask)))
    }
}

impl Watchers {
    pub fn reset(&mut self) {
        self.ledger.iter_mut().for_each(Ledger::reset);
        self.probe.iter_mut().for_each(Probe::reset);
    }

    /// A vector result has an active lane.
    pub fn note(&mut self, side: Side, note: &Note, inst: Option<Inst>, value: &Value, exec: u64) {
        let Some(ledger) = &mut self.ledger else { return };
        let mask = if note.place.per_lane { exec } else { 1 };
        if side == Side::Before {
            ledger.record(note, value, mask);
            self.probe.iter_mut().for_each(|probe| probe.record(note, value, exec));
        } else if (ledger.first_new.is_none() || self.probe.is_some()) && ledger.is_new(note, value, mask) {
            ledger.has_parted = true;
            if !note.is_modified {
                ledger.first_new.get_or_insert(Occasion { inst, progress: self.progress });
            }
            self.probe.iter_mut().for_each(|probe| probe.new_value(note, value, exec));
        }
    }

    #[inline]
    pub fn observe(&mut self, side: Side, computation: Computation) {
        match (&mut self.probe, &mut self.ledger, side) {
            (Some(probe), _, Side::After) => probe.profile(computation),
            (None, Some(ledger), _)
                if self.seeks_doubts && !ledger.has_parted && ledger.computations.len() < CAPACITY =>
            {
                ledger.observe(side, computation, self.progress)
            }
            _ => {}
        }
    }

    pub fn load(&mut self, side: Side, inst: Option<Inst>, access: &Access, address: &Value, mask: u64) {
        let can_fault = matches!(access.space, Space::Global | Space::Constant) && mask != 0;
        let Some(ledger) = self.ledger.as_mut().filter(|ledger| can_fault && !ledger.excuses_loads) else { return };
        let lanes = lanes_of(mask).take(if address.is_uniform() { 1 } else { usize::MAX });
        let mut loads =
            lanes.map(|lane| StrayLoad { inst, lane, address: address.bits.get(lane).wrapping_add(access.offset) });
        if side == Side::Before {
            ledger.words_read.extend(loads.map(|load| load.address >> 2));
            ledger.excuses_loads = address.undefined.nonzero(mask) != 0 || ledger.words_read.len() >= CAPACITY;
        } else if ledger.stray_load.is_none() {
            ledger.stray_load = loads.find(|load| !ledger.words_read.contains(&(load.address >> 2)));
        }
    }
}

impl Ledger {
    fn reset(&mut self) {
        for set in [&mut self.seen, &mut self.partly_undefined, &mut self.words_read, &mut self.computations] {
            set.clear();
        }
        self.doubts.clear();
        (self.excuses_all, self.excuses_loads, self.has_parted) = (false, false, false);
        (self.first_new, self.stray_load) = (None, None);
    }

    fn record(&mut self, note: &Note, value: &Value, mask: u64) {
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

    fn observe(&mut self, side: Side, computation: Computation, progress: u64) {
        let Computation { inst, .. } = computation;
        if side == Side::Before {
            self.computations.insert(computation.signature());
            self.computations.extend(computation.outcome());
        } else if !self.computations.contains(&computation.signature())
            && computation.outcome().is_none_or(|outcome| self.computations.contains(&outcome))
            && self.doubts.len() < MAX_DOUBTS
            && self.doubts.iter().all(|doubt| doubt.inst != inst)
        {
            self.doubts.push(Occasion { inst, progress });
        }
    }

    fn is_new(&self, note: &Note, value: &Value, mask: u64) -> bool {
        let is_excused = !note.is_computed || self.excuses_all || self.partly_undefined.contains(&note.operation);
        !is_excused && !self.seen.contains(&signature(value, mask))
    }
}
