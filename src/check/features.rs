//! Sees, lane by lane, how close a run comes to showing a difference.

use hashbrown::HashMap;

use crate::interp::hash::{combine, mix};
use crate::interp::lanes::{Value, lanes_of};
use crate::interp::observer::Computation;
use crate::interp::program::ResultWord;
use crate::mir::{Id, Inst};

/// Something that a lane of the second function did. Inputs that do a rare thing are worth varying.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Feature {
    pub group: Group,
    key: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Group {
    /// A new value got as far as some instruction.
    Spread,
    /// A suspect operation had operands of some size, or at some distance from each other.
    Operands,
    /// A comparison came out one way, in a lane with a new value or one that has passed a suspect operation.
    Outcome,
}

pub(super) struct FeatureMap {
    suspects: Vec<Option<Inst>>,
    /// By a hash of operation and value, the lanes in which the first function had it. A collision only hides a feature.
    held: Vec<u64>,
    /// The lanes that have had a new value, and those that have passed a suspect operation.
    diverged: u64,
    passed: u64,
    /// With their lanes, in the order in which they were first seen.
    pub features: Vec<(Feature, u64)>,
    positions: HashMap<Feature, usize>,
}

/// Sign and magnitude of an integer or of a float, roughly.
fn size_class(value: u64) -> u64 {
    let length = u64::BITS - value.leading_zeros();
    let class = match length {
        27..=32 => value >> 26,
        59.. => value >> 58,
        _ => 0,
    };
    class << 8 | u64::from(length / 2)
}

fn site(inst: Option<Inst>) -> u64 {
    inst.map_or(0, |inst| mix(inst.index() as u64))
}

impl FeatureMap {
    pub fn new(words: usize, suspects: Vec<Option<Inst>>) -> Self {
        let held = vec![0; (16 * words).next_power_of_two().min(1 << 17)];
        Self { suspects, held, diverged: 0, passed: 0, features: Vec::new(), positions: HashMap::new() }
    }

    pub fn reset(&mut self) {
        self.held.fill(0);
        self.features.clear();
        self.positions.clear();
        (self.diverged, self.passed) = (0, 0);
    }

    fn holders(&mut self, word: &ResultWord, bits: u64) -> &mut u64 {
        let slot = ((bits ^ word.operation).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize & (self.held.len() - 1);
        &mut self.held[slot]
    }

    fn see(&mut self, group: Group, key: u64, lanes: u64) {
        if lanes != 0 {
            let feature = Feature { group, key };
            let position = *self.positions.entry(feature).or_insert(self.features.len());
            match self.features.get_mut(position) {
                Some(known) => known.1 |= lanes,
                None => self.features.push((feature, lanes)),
            }
        }
    }

    /// A result of the first function.
    pub fn record(&mut self, word: &ResultWord, value: &Value, exec: u64) {
        if !word.is_computed {
            return;
        }
        if value.is_uniform() || !word.place.per_lane {
            *self.holders(word, value.bits.get(0)) |= exec;
        } else {
            for lane in lanes_of(exec) {
                *self.holders(word, value.bits.get(lane)) |= 1 << lane;
            }
        }
    }

    /// A result of the second function that is new in some lane.
    pub fn new_value(&mut self, word: &ResultWord, value: &Value, exec: u64) {
        let lanes = lanes_of(exec).fold(0, |new, lane| new | !*self.holders(word, value.bits.get(lane)) & 1 << lane);
        // A lane mask doesn't tell which of its lanes changed.
        if word.place.per_lane || self.diverged == 0 {
            self.see(Group::Spread, word.place.start as u64, lanes);
        }
        if word.place.per_lane {
            self.diverged |= lanes;
        }
    }

    pub fn compared(&mut self, inst: Option<Inst>, holds: u64, exec: u64) {
        for (kind, lanes) in [(0, self.diverged & exec), (2, self.passed & exec)] {
            self.see(Group::Outcome, site(inst) ^ kind, lanes & holds);
            self.see(Group::Outcome, site(inst) ^ kind ^ 1, lanes & !holds);
        }
    }

    pub fn profile(&mut self, Computation { inst, operands, flags, mask, .. }: Computation) {
        if !self.suspects.contains(&inst) {
            return;
        }
        self.passed |= mask;
        for lane in lanes_of(mask) {
            let site = site(inst) ^ flags >> lane & 1;
            for (index, operand) in (0..).zip(operands) {
                self.see(Group::Operands, combine(site, size_class(operand.bits.get(lane)) << 2 | index), 1 << lane);
            }
            if let [a, b, ..] = operands {
                let [a, b] = [a, b].map(|operand| operand.bits.get(lane));
                let distance = u64::from(a.abs_diff(b).leading_zeros()) << 1 | u64::from(a < b);
                self.see(Group::Operands, combine(site, distance << 2 | 3), 1 << lane);
            }
        }
    }
}
