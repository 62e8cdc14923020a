//! Notices when the second function computes or reads something that the first never does.
//!
//! A fold gives new values only to registers that it adds. A new value proves nothing, since it may never
//! reach a side effect, but real code hides most wrong values on most inputs: behind a select, in
//! the bits that rounding drops, or in a hash that is only compared. So it is worth a closer look.
//! So is a suspect: an operation that gives what it gave in the first function, but from other operands.

use hashbrown::HashSet;

use super::NewValues;
use super::features::FeatureMap;
use crate::interp::hash::{combine, mix};
use crate::interp::lanes::{Value, lanes_of};
use crate::interp::machine::Side;
use crate::interp::observer::{Computation, Observer};
use crate::interp::program::{Access, ResultWord, Space};
use crate::mir::Inst;

/// Beyond this many values, or words of memory, a run is not judged.
const CAPACITY: usize = 1 << 20;
const MAX_SUSPECTS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub(super) struct Location {
    pub inst: Option<Inst>,
    /// How many blocks the run had entered.
    pub progress: u64,
}

/// A load from memory that the first function didn't read, and that may therefore not exist.
#[derive(Clone, Copy, Debug)]
pub(super) struct ExtraLoad {
    pub inst: Option<Inst>,
    pub lane: usize,
    pub address: u64,
}

/// What one run of the first function computed and read.
#[derive(Default)]
pub(super) struct ValueLog {
    seen: HashSet<u64>,
    /// Operations that gave undefined high bits, for which the second function may have anything.
    partly_undefined: HashSet<u64>,
    /// The second function may have anything in any operation.
    excuses_all: bool,
    words_read: HashSet<u64>,
    excuses_loads: bool,
    /// Their operands, and their outcomes.
    computations: HashSet<u64>,
    pub first_new: Option<Location>,
    /// Operations with new operands, up to the first new value.
    pub suspects: Vec<Location>,
    /// A value is new, or would be but for its output modifier.
    has_diverged: bool,
    pub extra_load: Option<ExtraLoad>,
}

/// Observes a run of each function in turn.
#[derive(Default)]
pub(super) struct Monitor {
    pub log: Option<ValueLog>,
    pub feature_map: Option<FeatureMap>,
    pub logs_operands: bool,
    side: Side,
    progress: u64,
}

/// One lane's share of a signature. It is 0 for 0.
fn weighed(bits: u64, lane: usize) -> u64 {
    let product = u128::from(bits) * u128::from(0x9E37_79B9_7F4A_7C15u64.rotate_left(lane as u32));
    (product >> 64) as u64 ^ product as u64
}

/// A hash of the defined bits in the lanes of the mask. It doesn't depend on the mask if they agree.
pub(super) fn signature(value: &Value, mask: u64) -> u64 {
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

impl Monitor {
    pub fn new(new_values: NewValues) -> Self {
        Self { log: (new_values == NewValues::Search).then(ValueLog::default), ..Self::default() }
    }

    /// Prepares for a run of one function. The first starts a new pair of runs.
    pub fn begin(&mut self, side: Side) {
        (self.side, self.progress) = (side, 0);
        if side == Side::Before {
            if let Some(log) = &mut self.log {
                log.reset();
            }
            if let Some(feature_map) = &mut self.feature_map {
                feature_map.reset();
            }
        }
    }
}

impl Observer for Monitor {
    fn enter_block(&mut self) {
        self.progress += 1;
    }

    fn comparison(&mut self, inst: Option<Inst>, holds: u64, exec: u64) {
        if let Some(feature_map) = &mut self.feature_map
            && self.side == Side::After
        {
            feature_map.compared(inst, holds, exec);
        }
    }

    fn result(&mut self, word: &ResultWord, inst: Option<Inst>, value: &Value, exec: u64) {
        let Some(log) = &mut self.log else { return };
        let mask = if word.place.per_lane { exec } else { 1 };
        if self.side == Side::Before {
            log.record(word, value, mask);
            if let Some(feature_map) = &mut self.feature_map {
                feature_map.record(word, value, exec);
            }
        } else if (log.first_new.is_none() || self.feature_map.is_some()) && log.is_new(word, value, mask) {
            log.has_diverged = true;
            if !word.is_modified {
                log.first_new.get_or_insert(Location { inst, progress: self.progress });
            }
            if let Some(feature_map) = &mut self.feature_map {
                feature_map.new_value(word, value, exec);
            }
        }
    }

    fn computation(&mut self, computation: Computation) {
        match (&mut self.feature_map, &mut self.log, self.side) {
            (Some(feature_map), _, Side::After) => feature_map.profile(computation),
            (None, Some(log), _) if self.logs_operands && !log.has_diverged && log.computations.len() < CAPACITY => {
                log.observe(self.side, computation, self.progress)
            }
            _ => {}
        }
    }

    fn load(&mut self, inst: Option<Inst>, access: &Access, address: &Value, mask: u64) {
        let can_fault = matches!(access.space, Space::Global | Space::Constant) && mask != 0;
        let Some(log) = self.log.as_mut().filter(|log| can_fault && !log.excuses_loads) else { return };
        let lanes = lanes_of(mask).take(if address.is_uniform() { 1 } else { usize::MAX });
        let mut loads =
            lanes.map(|lane| ExtraLoad { inst, lane, address: address.bits.get(lane).wrapping_add(access.offset) });
        if self.side == Side::Before {
            log.words_read.extend(loads.map(|load| load.address >> 2));
            log.excuses_loads = address.undefined.nonzero(mask) != 0 || log.words_read.len() >= CAPACITY;
        } else if log.extra_load.is_none() {
            log.extra_load = loads.find(|load| !log.words_read.contains(&(load.address >> 2)));
        }
    }
}

impl ValueLog {
    fn reset(&mut self) {
        for set in [&mut self.seen, &mut self.partly_undefined, &mut self.words_read, &mut self.computations] {
            set.clear();
        }
        self.suspects.clear();
        (self.excuses_all, self.excuses_loads, self.has_diverged) = (false, false, false);
        (self.first_new, self.extra_load) = (None, None);
    }

    fn record(&mut self, word: &ResultWord, value: &Value, mask: u64) {
        if value.undefined.nonzero(mask) != 0 {
            self.partly_undefined.insert(word.operation);
            let is_lost = || lanes_of(mask).any(|lane| value.undefined.get(lane) & 0xFFFF != 0);
            self.excuses_all |= word.is_computed && word.is_low_word && is_lost();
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
            && self.suspects.len() < MAX_SUSPECTS
            && self.suspects.iter().all(|suspect| suspect.inst != inst)
        {
            self.suspects.push(Location { inst, progress });
        }
    }

    fn is_new(&self, word: &ResultWord, value: &Value, mask: u64) -> bool {
        let is_excused = !word.is_computed || self.excuses_all || self.partly_undefined.contains(&word.operation);
        !is_excused && !self.seen.contains(&signature(value, mask))
    }
}
