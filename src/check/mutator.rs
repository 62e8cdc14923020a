//! Mutates inputs, as a coverage-guided fuzzer does, until a new value or a suspect operation matters.
//!
//! For each feature that a lane has shown, the latest such lane and its run are kept. The next run
//! varies the one with the rarest feature: either its arguments, differently in each lane of the
//! wave, or what the whole wave shares.

use std::rc::Rc;

use hashbrown::HashMap;

use super::features::{Feature, Group};
use crate::interp::coverage::SavedRun;
use crate::interp::hash::{combine, mix};
use crate::interp::inputs::{Input, InputId, Inputs, Purpose, Role};
use crate::interp::kinds::{nudge, pick};
use crate::interp::lanes::{lanes_of, ones};
use crate::interp::machine::{Machine, register_input};

/// What varying a feature's run adds to its count, so that one that cannot be repeated is given up.
const ATTEMPT_WEIGHT: u64 = 16;
/// Beyond this many, a vector register on entry is left as it is.
const MAX_ARGUMENTS: usize = 32;

struct Parent<'a> {
    saved_run: SavedRun<'a>,
    steps: u64,
    /// The values of the arguments, lane after lane.
    arguments: Vec<u64>,
}

struct CorpusEntry<'a> {
    group: Group,
    parent: Rc<Parent<'a>>,
    lanes: u64,
    /// How many lanes have shown the feature.
    count: u64,
}

pub(super) struct Mutator<'a> {
    arguments: Vec<Input>,
    wave: u64,
    corpus: Vec<CorpusEntry<'a>>,
    positions: HashMap<Feature, usize>,
}

impl<'a> Mutator<'a> {
    pub fn new(before: &Machine) -> Self {
        let program = before.program;
        let wave = ones(before.function.target().wave_size());
        let vectors = program.arguments.iter().filter(|entry| entry.1.per_lane).take(MAX_ARGUMENTS);
        let arguments =
            vectors.map(|&(register, place)| register_input(register, Role::Argument(0), program.usages.of(place)));
        Self { arguments: arguments.collect(), wave, corpus: Vec::new(), positions: HashMap::new() }
    }

    /// Follows a run of both functions.
    pub fn learn(&mut self, inputs: &Inputs<'a>, before: &Machine, features: &[(Feature, u64)]) {
        let each = lanes_of(self.wave).flat_map(|lane| self.arguments.iter().map(move |input| input.in_lane(lane)));
        let arguments = each.map(|input| inputs.value(input)).collect();
        let parent = Rc::new(Parent { saved_run: before.coverage.save(inputs), steps: before.steps, arguments });
        for &(feature, lanes) in features {
            let position = *self.positions.entry(feature).or_insert(self.corpus.len());
            let count = self.corpus.get(position).map_or(0, |known| known.count) + u64::from(lanes.count_ones());
            let entry = CorpusEntry { group: feature.group, parent: parent.clone(), lanes, count };
            match self.corpus.get_mut(position) {
                Some(known) => *known = entry,
                None => self.corpus.push(entry),
            }
        }
    }

    /// The next inputs to try, and the steps that their parent took.
    pub fn mutate(&mut self, seed: u64) -> Option<(Inputs<'a>, u64)> {
        let group = pick(&[Group::Spread, Group::Spread, Group::Operands, Group::Operands, Group::Outcome], seed);
        // Of equally rare features, the last lies deepest.
        let entry = self.corpus.iter_mut().rev().min_by_key(|entry| (entry.group != group, entry.count))?;
        entry.count += ATTEMPT_WEIGHT;
        let parent = entry.parent.clone();
        let lanes = entry.lanes;
        let mut inputs = parent.saved_run.inputs.clone();
        // A function that reads little but its arguments gains nothing from other shared inputs.
        let shared = parent.saved_run.read.len().saturating_sub(self.arguments.len());
        if !self.arguments.is_empty() && seed & 7 < if shared > 12 { 2 } else { 7 } {
            self.vary_lanes(&mut inputs, &parent, lanes, mix(seed));
        } else {
            vary_shared(&mut inputs, &parent.saved_run, mix(seed));
            // A branch on a lane mask may depend on a lane being alone.
            inputs.exec = match seed >> 3 & 7 {
                0 => lanes & lanes.wrapping_neg(),
                1 => inputs.exec,
                _ => self.wave,
            };
        }
        Some((inputs, parent.steps))
    }

    /// Fills the wave with variants of some of the parent's lanes.
    fn vary_lanes(&self, inputs: &mut Inputs, parent: &Parent, lanes: u64, seed: u64) {
        let models: Vec<usize> = lanes_of(lanes).collect();
        let count = self.arguments.len();
        inputs.exec = self.wave;
        for lane in lanes_of(self.wave) {
            let seed = combine(seed, lane as u64);
            let mut values = parent.arguments[pick(&models, seed) * count..][..count].to_vec();
            for change in 0..=seed % (count as u64).min(3) {
                let random = combine(seed, change);
                let index = (random >> 8) as usize % count;
                let other = (random >> 24) as usize % count;
                values[index] = match random & 7 {
                    0 | 1 => inputs.fresh(self.arguments[index], mix(random)),
                    2 => values[index] ^ 1 << (mix(random) % 32),
                    3 if other != index => values[other],
                    3 | 4 => values[index] ^ 1 << pick(&[15, 31, 31], random),
                    _ => nudge(values[index], 28, mix(random)),
                };
            }
            for (input, value) in self.arguments.iter().zip(values) {
                inputs.give(input.in_lane(lane), value);
            }
        }
    }
}

fn vary_shared(inputs: &mut Inputs, saved_run: &SavedRun, seed: u64) {
    let random = |number: u64| combine(seed, number);
    if seed & 1 == 0 {
        inputs.redraw(InputId::DATA, Purpose::Vary, random(0));
    }
    match seed >> 1 & 3 {
        0 if !saved_run.suggestions.is_empty() => pick(&saved_run.suggestions, random(1)).follow(inputs, random(2)),
        0 | 1 => {
            for number in 1..=1 + (seed >> 3 & 3) {
                inputs.redraw(pick(&saved_run.read, random(number)), Purpose::Steer, random(!number));
            }
        }
        _ => {
            let share = ones(seed as u32 >> 3 & 3);
            for (number, input) in (1..).zip(saved_run.free()).filter(|entry| random(entry.0) & share == 0) {
                inputs.redraw(input, Purpose::Vary, random(!number));
            }
        }
    }
}
