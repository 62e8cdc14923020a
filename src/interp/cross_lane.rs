//! Runs the steps that move values between lanes: DPP, permutes, single lanes, reductions and matrix products.

use super::lanes::{Partial, Value, lanes_of};
use super::machine::Machine;
use super::program::{Matrix, Permute, Place, Reduction, Shuffle, Source};
use super::semantics::{Format, source_lane};

impl Machine<'_> {
    pub(super) fn shuffle(&mut self, shuffle: &Shuffle) {
        let exec = self.exec;
        let size = self.wave.count_ones();
        let mut enabled = 0;
        let [from, ..] = &mut self.operands;
        let readable = if shuffle.fetches_inactive { self.wave } else { exec };
        self.registers.read(&shuffle.from, readable, from);
        self.result.set_each(exec, |lane| {
            let source = source_lane(shuffle.control, lane as u32, size).filter(|source| readable >> source & 1 == 1);
            let selected = shuffle.row_mask >> (lane / 16) & shuffle.bank_mask >> (lane / 4 % 4) & 1 == 1;
            enabled |= u64::from(selected && (source.is_some() || shuffle.zero_fill)) << lane;
            source.map_or(0.into(), |source| from.get(source as usize))
        });
        self.registers.write(shuffle.to, &self.result, exec);
        self.registers.write_scalar(shuffle.enabled, enabled.into());
    }

    pub(super) fn permute(&mut self, permute: &Permute) {
        let exec = self.exec;
        let last = u64::from(self.wave.count_ones() - 1);
        let readable = if permute.inactive.is_some() { exec } else { self.wave };
        let [from, lanes, inactive] = &mut self.operands;
        self.registers.read(&permute.from, readable, from);
        self.registers.read(&permute.lanes.into(), exec, lanes);
        self.registers.read(&permute.inactive.unwrap_or(Source::constant(0)), exec, inactive);
        self.result.set_each(exec, |lane| {
            let Partial { bits, undefined } = lanes.get(lane);
            let source = (bits & last) as usize;
            let value = if readable >> source & 1 == 1 { from.get(source) } else { inactive.get(lane) };
            if undefined & last == 0 { value } else { Partial { undefined: u64::MAX, ..value } }
        });
        self.registers.write(permute.to, &self.result, exec);
    }

    /// The lane that a scalar names, and whether that is defined.
    fn lane_number(&mut self, source: &Source) -> (usize, bool) {
        let number = self.registers.read_scalar(source);
        let last = u64::from(self.wave.count_ones() - 1);
        ((number.bits & last) as usize, number.undefined & last == 0)
    }

    pub(super) fn read_lane(&mut self, to: Place, from: &Source, lane: Option<&Source>) {
        let first = (self.exec.trailing_zeros() as usize % 64, self.exec != 0);
        let (lane, is_defined) = lane.map_or(first, |lane| self.lane_number(lane));
        let value = self.registers.read_lane(from, lane);
        self.registers.write_scalar(to, if is_defined { value } else { Partial { undefined: u64::MAX, ..value } });
    }

    /// Says whether the active lanes agree in their defined bits.
    pub(super) fn read_uniform(&mut self, to: Place, from: Place) -> bool {
        self.copy(to, &from.into(), self.exec);
        let mut values = lanes_of(self.exec).map(|lane| self.result.get(lane));
        let first = values.next().unwrap_or_default();
        values.all(|value| (value.bits ^ first.bits) & !(value.undefined | first.undefined) == 0)
    }

    pub(super) fn reduce(&mut self, reduction: &Reduction) {
        let Reduction { to, from, step, negates_first } = *reduction;
        self.registers.read(&from, self.exec, &mut self.result);
        let mut values = lanes_of(self.exec).map(|lane| self.result.bits.get(lane));
        let first = values.next().map(|first| if negates_first { first.wrapping_neg() } else { first });
        let bits = values.fold(first.unwrap_or(0), |so_far, value| step(so_far, value, to.bits));
        let is_defined = self.exec != 0 && self.result.undefined.nonzero(self.exec) == 0;
        self.registers.write_scalar(to, Partial { bits, undefined: if is_defined { 0 } else { u64::MAX } });
    }

    pub(super) fn write_lane(&mut self, to: Place, value: &Source, lane: &Source) {
        let (lane, is_defined) = self.lane_number(lane);
        self.copy(to, value, 1 << lane);
        if !is_defined {
            self.registers.read(&to.into(), self.wave, &mut self.result);
            self.result.undefined.fill(u64::MAX);
            self.registers.write(to, &self.result, self.wave);
        }
    }

    /// Each lane's elements in a row, with 0 for the lanes outside the mask, and the lanes that have an undefined one.
    fn elements(&mut self, words: &[Source], format: Format, mask: u64) -> (Vec<f32>, u64) {
        let per_word = 32 / format.bits() as usize;
        let count = words.len() * per_word;
        let mut undefined = 0;
        let mut elements = vec![0.0; 64 * count];
        for (index, word) in words.iter().enumerate() {
            self.registers.read(word, mask, &mut self.result);
            undefined |= self.result.undefined.nonzero(mask);
            for (lane, part) in lanes_of(mask).flat_map(|lane| (0..per_word).map(move |part| (lane, part))) {
                let bits = self.result.bits.get(lane) >> (16 * part) & super::lanes::ones(format.bits());
                elements[lane * count + index * per_word + part] = format.value(bits) as f32;
            }
        }
        (elements, undefined)
    }

    /// Products are added in f32, in the order of their index. The manuals leave the order and the rounding open.
    pub(super) fn matrix_product(&mut self, matrix: &Matrix, seen: u64) {
        let Matrix { size, blocks, format, .. } = *matrix;
        let [(a, a_undefined), (b, b_undefined)] =
            [&matrix.a, &matrix.b].map(|factor| self.elements(factor, format, seen));
        let (addends, c_undefined) = self.elements(&matrix.c, Format::F32, self.exec);
        let per_lane = a.len() / 64;
        let registers = matrix.c.len();
        let exec = self.exec;
        let undefined = if a_undefined | b_undefined == 0 { c_undefined } else { exec };
        let mut value = Value::default();
        for (register, place) in matrix.result.words().enumerate() {
            value.set_each(exec, |lane| {
                // Rows come in groups of four, which go round the lanes before they take the next four registers.
                let group = register / 4 * (64 / size) + lane / size;
                let block = 4 * group / size;
                let row = 4 * group % size + register % 4;
                let column = lane % size;
                let mut sum = addends[lane * registers + register];
                for start in (block * size..64).step_by(blocks * size) {
                    let [x, y] = [(&a, row), (&b, column)].map(|(all, at)| &all[(start + at) * per_lane..][..per_lane]);
                    sum = x.iter().zip(y).fold(sum, |sum, (x, y)| sum + x * y);
                }
                Partial { bits: Format::F32.round(sum.into()), undefined: (undefined >> lane & 1).wrapping_neg() }
            });
            self.registers.write(place, &value, exec);
        }
    }
}
