//! Applies an operation to each active lane, and tracks what is undefined in its results.

use super::coverage::{Coverage, GUESS};
use super::hash::{combine, mix};
use super::inputs::{Input, Inputs, Role};
use super::kinds::moderate_float;
use super::lanes::{Partial, Value, lanes_of, ones, whole_quads};
use super::machine::{Machine, Side};
use super::observer::{Computation, Observer};
use super::program::{Compute, Flag, Place, Shape, Source, Unknown};
use super::semantics::{Format, Kernel, Lane, Mode, meaning};
use super::usage::{Usage, place_of};
use crate::mir::Inst;

fn is_per_lane<T>(flag: &Option<Flag<T>>) -> bool {
    matches!(flag, Some(Flag::PerLane(_)))
}

/// Whether the mask has all of the lanes or none.
fn agrees(mask: u64, lanes: u64) -> bool {
    mask & lanes == 0 || !mask & lanes == 0
}

impl Machine<'_> {
    /// As a lane mask.
    fn read_flag(&mut self, flag: &Option<Flag<Source>>) -> Partial {
        match flag {
            None => Partial::default(),
            Some(Flag::PerLane(source)) => self.registers.read_scalar(source),
            Some(Flag::Scalar(source)) => {
                let Partial { bits, undefined } = self.registers.read_scalar(source);
                Partial { bits: (bits & 1).wrapping_neg(), undefined: (undefined & 1).wrapping_neg() }
            }
        }
    }

    /// Inactive lanes get 0.
    fn write_flag(&mut self, flag: Option<Flag<Place>>, value: Partial, mask: u64) {
        let bits = value.bits & mask;
        let undefined = value.undefined & mask;
        match flag {
            None => {}
            Some(Flag::PerLane(place)) => self.registers.write_scalar(place, Partial { bits, undefined }),
            Some(Flag::Scalar(place)) => {
                self.registers
                    .write_scalar(place, Partial { bits: (bits != 0).into(), undefined: (undefined != 0).into() });
            }
        }
    }

    pub(super) fn compute(&mut self, step: &Compute, inst: Option<Inst>, inputs: &Inputs, observer: &mut dyn Observer) {
        let per_lane = step.result.is_some_and(|place| place.per_lane)
            || is_per_lane(&step.flag_out)
            || step.sources.iter().any(Source::is_per_lane);
        let mask = if per_lane { self.exec } else { 1 };
        for (index, operand) in self.operands.iter_mut().enumerate() {
            match step.sources.get(index) {
                Some(source) => self.registers.read(source, mask, operand),
                None => operand.fill(0.into()),
            }
        }
        let flag_in = self.read_flag(&step.flag_in);
        let flag_out = evaluate(step, self.mode, &self.operands, flag_in, mask, &mut self.result);
        if step.operation.is_some() && mask != 0 {
            let operands = &self.operands[..step.sources.len()];
            let setting = u64::from(step.saturate);
            let outcome = step.operation.map(|operation| (operation, &self.result));
            observer.computation(Computation { inst, operands, setting, flags: flag_in.bits & mask, mask, outcome });
        }
        if step.is_comparison() && mask != 0 {
            let is_scalar = matches!(step.flag_out, Some(Flag::Scalar(_)));
            observer.comparison(
                inst,
                if is_scalar { (flag_out.bits & 1).wrapping_neg() } else { flag_out.bits },
                self.exec,
            );
            if self.side == Side::Before {
                self.suggest_equal_sides(step, inputs, mask);
            }
        }
        if let Some(place) = step.result {
            self.registers.write(place, &self.result, mask);
            if let (None, [source]) = (step.operation, &step.sources[..]) {
                self.pass_input_on(place, source);
            }
        }
        self.write_flag(step.flag_out, flag_out, mask);
    }

    /// Records which inputs would make the sides of a comparison equal in its first lane.
    fn suggest_equal_sides(&mut self, step: &Compute, inputs: &Inputs, mask: u64) {
        let lane = mask.trailing_zeros() as usize;
        for (side, source) in step.sources.iter().enumerate() {
            for (shift, word) in [0, 32].into_iter().zip(place_of(source).into_iter().flat_map(Place::words)) {
                let Some(input) = self.held_inputs[word.word()] else { continue };
                let [own, other] = [side, 1 - side].map(|side| self.operands[side].bits.get(lane) >> shift & ones(32));
                let input = input.in_lane(lane);
                if inputs.value(input) & !source.clear == own {
                    self.coverage.suggest(input, other);
                }
            }
        }
    }

    pub(super) fn unknown(&mut self, step: &Unknown, inst: Option<Inst>, inputs: &Inputs) {
        let per_lane = step.results.iter().any(|(_, place)| place.per_lane)
            || is_per_lane(&step.flag_out)
            || step.sources.iter().any(|(_, source)| source.is_per_lane());
        let mask = if per_lane { self.exec } else { 1 };
        let flag_in = self.read_flag(&step.flag_in);
        let mut undefined = flag_in.undefined & mask;
        let seen = if step.reads_quads { whole_quads(self.exec) } else { self.seen_lanes(inputs) };
        let [hash, operand, _] = &mut self.operands;
        hash.bits.fill(step.key);
        if matches!(step.shape, Shape::Returned) {
            let call = combine(step.key, self.trace.main_events);
            hash.set_each(mask, |lane| combine(call, lane as u64).into());
        }
        for (role, source) in &step.sources {
            self.registers.read(source, mask, operand);
            let role = mix(*role);
            hash.bits.zip(&operand.bits, mask, |sum, bits| sum.wrapping_add(mix(bits ^ role)));
            undefined |= operand.undefined.nonzero(mask);
        }
        for (role, source) in &step.cross_lane_sources {
            self.registers.read(source, seen, operand);
            let of_lane = |lane| combine(combine(*role, lane as u64), operand.bits.get(lane));
            let sum_of = |lanes| lanes_of(lanes).map(of_lane).fold(0, u64::wrapping_add);
            if step.reads_quads {
                undefined |= if step.needs_whole_quads { mask & whole_quads(seen & !self.exec) } else { 0 };
                let each = hash.bits.spread();
                for lane in lanes_of(mask) {
                    each[lane] = each[lane].wrapping_add(sum_of(whole_quads(1 << lane)));
                }
            } else {
                let others = sum_of(seen);
                hash.bits.map(mask, |sum| sum.wrapping_add(others));
            }
            undefined |= match operand.undefined.nonzero(seen) {
                0 => 0,
                lanes if step.reads_quads => mask & whole_quads(lanes),
                _ => mask,
            };
        }
        if flag_in.bits & mask != 0 {
            let each = hash.bits.spread();
            for lane in lanes_of(flag_in.bits & mask) {
                each[lane] = !each[lane];
            }
        }
        if matches!(step.shape, Shape::Data | Shape::Returned) {
            self.registers.taint = self.registers.taint & GUESS | Coverage::DATA;
        }
        if step.is_guess {
            self.registers.taint |= GUESS;
            let opcode = inst.map(|inst| self.function.opcode(inst));
            self.guessed.extend(opcode.filter(|opcode| !self.guessed.contains(opcode)));
        }
        self.result.set_undefined(undefined, mask);
        for &(number, place) in &step.results {
            let mode = self.mode;
            self.result.bits.assign(&hash.bits, mask, |hash| match step.shape {
                Shape::Bits => combine(hash, number),
                Shape::Float(format) => mode.output(format, arbitrary_float(format, mix(hash))),
                Shape::Data | Shape::Returned => {
                    inputs.value(Input { source: hash, word: number, role: Role::Data, usage: Usage::Unknown })
                }
            });
            self.registers.write(place, &self.result, mask);
        }
        if step.flag_out.is_some() {
            hash.bits.map(mask, |hash| mix(!hash) & 1);
            let bits = hash.bits.nonzero(mask);
            self.write_flag(step.flag_out, Partial { bits, undefined }, mask);
        }
    }
}

/// Mostly moderate, so that later arithmetic still depends on it. It is never a signaling NaN.
fn arbitrary_float(format: Format, random: u64) -> u64 {
    match random & 63 {
        0 => format.quiet_nan(),
        1 => random & format.sign(),
        2 => format.round(format.value(random >> 6 & ones(format.bits()))),
        _ => moderate_float(format, random),
    }
}

/// Fills in the result and returns the flags, as a lane mask.
fn evaluate(
    step: &Compute,
    mode: Mode,
    [a, b, c]: &[Value; 3],
    flag_in: Partial,
    mask: u64,
    out: &mut Value,
) -> Partial {
    let Compute { kernel, result_type, source_type, saturate, table, .. } = *step;
    let run = |lane: &mut Lane| match &step.meaning {
        Some(formula) => meaning::run(formula, lane),
        None => (kernel.run)(lane),
    };
    let mut lane = Lane { a: 0, b: 0, c: 0, flag: false, number: 0, result_type, source_type, saturate, table, mode };
    let load = |lane: &mut Lane, number: usize| {
        (lane.a, lane.b, lane.c) = (a.bits.get(number), b.bits.get(number), c.bits.get(number));
        (lane.flag, lane.number) = (flag_in.bits >> number & 1 == 1, number as u32);
    };
    let uniform = [a, b, c].iter().all(|value| value.is_uniform())
        && agrees(flag_in.bits, mask)
        && agrees(flag_in.undefined, mask)
        && !kernel.reads_lane_number;
    let first = mask.trailing_zeros() as usize % 64;
    let mut flags = Partial::default();
    if uniform {
        load(&mut lane, first);
        out.bits.fill(run(&mut lane));
        flags.bits = u64::from(lane.flag).wrapping_neg();
    } else {
        let each = out.bits.overwrite();
        for number in lanes_of(mask) {
            load(&mut lane, number);
            each[number] = run(&mut lane);
            flags.bits |= u64::from(lane.flag) << number;
        }
    }

    let mut poisoned = flag_in.undefined & mask;
    let mut touched = 0;
    let followed = if saturate { 0 } else { kernel.routed | kernel.carried };
    for (index, value) in [a, b, c].iter().enumerate() {
        *(if followed >> index & 1 == 1 { &mut touched } else { &mut poisoned }) |= value.undefined.nonzero(mask);
    }
    out.set_undefined(poisoned, mask);
    flags.undefined = poisoned | touched;
    let mut reach_in = |number| {
        load(&mut lane, number);
        reach(kernel, lane, [a, b, c].map(|value| value.undefined.get(number)))
    };
    match touched & !poisoned {
        0 => {}
        _ if uniform => out.undefined.fill(reach_in(first)),
        lanes => {
            let each = out.undefined.spread();
            for number in lanes_of(lanes) {
                each[number] = reach_in(number);
            }
        }
    }
    flags
}

/// The result bits that depend on undefined bits of routed or carried sources.
fn reach(kernel: Kernel, lane: Lane, undefined: [u64; 3]) -> u64 {
    if kernel.multiplies_bytes {
        let spoils = |byte: u64| {
            let may_be_set = |bits: u64, undefined: u64| (bits | undefined) & byte != 0;
            (undefined[0] | undefined[1]) & byte != 0
                && may_be_set(lane.a, undefined[0])
                && may_be_set(lane.b, undefined[1])
        };
        let lowest = undefined[2] | u64::from((0..4).any(|index| spoils(0xFF << (8 * index))));
        return lowest | lowest.wrapping_neg();
    }
    if kernel.carried != 0 {
        let any = undefined[0] | undefined[1] | undefined[2];
        return any | any.wrapping_neg();
    }
    let present = (0..3).fold(0, |present, index| present | usize::from(undefined[index] != 0) << index);
    let mut always = u64::MAX;
    let mut ever = 0;
    for choice in (0..8).filter(|choice| choice & !present == 0) {
        let force = |index: usize, bits: u64| {
            if choice >> index & 1 == 1 { bits | undefined[index] } else { bits & !undefined[index] }
        };
        let result = (kernel.run)(&mut Lane { a: force(0, lane.a), b: force(1, lane.b), c: force(2, lane.c), ..lane });
        (always, ever) = (always & result, ever | result);
    }
    always ^ ever
}
