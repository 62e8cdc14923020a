//! Breeds inputs that make a new value, or a doubted operation, matter.
//!
//! For each feature that a lane has shown, the latest such lane and its run are kept. The next run
//! varies the one with the rarest feature: either its arguments, differently in each lane of the
//! wave, or what the whole wave shares.

use std::rc::Rc;

use hashbrown::HashMap;

use super::hash::{combine, mix};
use super::inputs::{Input, InputId, Inputs, Purpose, Role};
use super::kinds::{nudge, pick};
use super::lanes::{lanes_of, ones};
use super::machine::{Machine, register_input};
use super::probe::{Feature, Group};
use super::steering::Witness;

/// What varying a feature's run adds to its count, so that one that cannot be repeated is given up.
const ATTEMPT_WEIGHT: u64 = 16;
/// Beyond this many, a vector register on entry is left as it is.
const MAX_ARGUMENTS: usize = 32;

struct Parent<'a> {
    witness: Witness<'a>,
    steps: u64,
    /// The values of the arguments, lane after lane.
    arguments: Vec<u64>,
}

struct Holder<'a> {
    group: Group,
    parent: Rc<Parent<'a>>,
    lanes: u64,
    /// How many lanes have shown the feature.
    count: u64,
}

pub(super) struct Pursuit<'a> {
    arguments: Vec<Input>,
    wave: u64,
    holders: Vec<Holder<'a>>,
    positions: HashMap<Feature, usize>,
}

impl<'a> Pursuit<'a> {
    pub fn new(before: &Machine) -> Self {
        let (program, wave) = (before.program, ones(before.function.target().wave_size()));
        let vectors = program.physicals.iter().filter(|entry| entry.1.per_lane).take(MAX_ARGUMENTS);
        let arguments =
            vectors.map(|&(register, place)| register_input(register, Role::Argument(0), program.usages.of(place)));
        Self { arguments: arguments.collect(), wave, holders: Vec::new(), positions: HashMap::new() }
    }

    /// Follows a run of both functions.
    pub fn learn(&mut self, inputs: &Inputs<'a>, before: &Machine, features: &[(Feature, u64)]) {
        let each = lanes_of(self.wave).flat_map(|lane| self.arguments.iter().map(move |input| input.in_lane(lane)));
        let arguments = each.map(|input| inputs.value(input)).collect();
        let parent = Rc::new(Parent { witness: before.route.witness(inputs), steps: before.steps, arguments });
        for &(feature, lanes) in features {
            let position = *self.positions.entry(feature).or_insert(self.holders.len());
            let count = self.holders.get(position).map_or(0, |known| known.count) + u64::from(lanes.count_ones());
            let holder = Holder { group: feature.group, parent: parent.clone(), lanes, count };
            match self.holders.get_mut(position) {
                Some(known) => *known = holder,
                None => self.holders.push(holder),
            }
        }
    }

    /// The next inputs to try, and the steps that their parent took.
    pub fn breed(&mut self, seed: u64) -> Option<(Inputs<'a>, u64)> {
        let group = pick(&[Group::Spread, Group::Spread, Group::Operands, Group::Operands, Group::Outcome], seed);
        // Of equally rare features, the last lies deepest.
        let holder = self.holders.iter_mut().rev().min_by_key(|holder| (holder.group != group, holder.count))?;
        holder.count += ATTEMPT_WEIGHT;
        let (parent, lanes) = (holder.parent.clone(), holder.lanes);
        let mut inputs = parent.witness.inputs.clone();
        // A function that reads little but its arguments gains nothing from other shared inputs.
        let shared = parent.witness.read.len().saturating_sub(self.arguments.len());
        if !self.arguments.is_empty() && seed & 7 < if shared > 12 { 2 } else { 7 } {
            self.vary_lanes(&mut inputs, &parent, lanes, mix(seed));
        } else {
            vary_shared(&mut inputs, &parent.witness, mix(seed));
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
        let (models, count): (Vec<usize>, _) = (lanes_of(lanes).collect(), self.arguments.len());
        inputs.exec = self.wave;
        for lane in lanes_of(self.wave) {
            let seed = combine(seed, lane as u64);
            let mut values = parent.arguments[pick(&models, seed) * count..][..count].to_vec();
            for change in 0..=seed % (count as u64).min(3) {
                let random = combine(seed, change);
                let (index, other) = ((random >> 8) as usize % count, (random >> 24) as usize % count);
                values[index] = match random & 7 {
                    0 | 1 => inputs.fresh(self.arguments[index], mix(random)),
                    2 => values[index] ^ 1 << (mix(random) % 32),
                    3 if other != index => values[other],
                    3 | 4 => values[index] ^ 1 << pick(&[15, 31, 31], random),
                    _ => nudge(values[index], 28, mix(random)),
                };
            }
            self.arguments.iter().zip(values).for_each(|(input, value)| inputs.give(input.in_lane(lane), value));
        }
    }
}

fn vary_shared(inputs: &mut Inputs, witness: &Witness, seed: u64) {
    let random = |number: u64| combine(seed, number);
    if seed & 1 == 0 {
        inputs.redraw(InputId::DATA, Purpose::Vary, random(0));
    }
    match seed >> 1 & 3 {
        0 if !witness.suggestions.is_empty() => pick(&witness.suggestions, random(1)).follow(inputs, random(2)),
        0 | 1 => {
            for number in 1..=1 + (seed >> 3 & 3) {
                inputs.redraw(pick(&witness.read, random(number)), Purpose::Steer, random(!number));
            }
        }
        _ => {
            let share = ones(seed as u32 >> 3 & 3);
            for (number, input) in (1..).zip(witness.free()).filter(|entry| random(entry.0) & share == 0) {
                inputs.redraw(input, Purpose::Vary, random(!number));
            }
        }
    }
}
