//! The register file, with what is undefined in it.

use super::coverage::{GUESS, Taint};
use super::hash::combine;
use super::lanes::{Partial, Value, lanes_of, ones, signed};
use super::program::{Extend, Place, Source, Storage};
use super::semantics::Format;

const WORD: u64 = 0xFFFF_FFFF;

#[derive(Clone, Debug, Default)]
struct Word {
    value: Value,
    /// The other lanes get arbitrary values when they are first read. Until then the word can stay uniform.
    written: u64,
    taint: Taint,
}

#[derive(Default)]
pub(crate) struct Registers {
    words: Vec<Word>,
    /// The source of the values that undefined bits have.
    noise: u64,
    /// Every lane of the wave.
    wave: u64,
    /// The inputs behind what the current step has read. Whatever it writes inherits them.
    pub taint: Taint,
}

impl Registers {
    pub fn reset(&mut self, words: usize, wave: u64, seed: u64) {
        self.words.resize_with(words, Word::default);
        for word in &mut self.words {
            (word.written, word.taint) = (0, 0);
        }
        (self.wave, self.noise) = (wave, seed);
    }

    fn arbitrary(&mut self) -> u64 {
        self.noise = combine(self.noise, 1);
        self.noise
    }

    /// The word, with a value in each lane of the mask.
    fn initialized(&mut self, index: usize, mask: u64) -> &mut Value {
        if mask & !self.words[index].written != 0 {
            self.initialize(index);
        }
        self.taint |= self.words[index].taint;
        &mut self.words[index].value
    }

    /// The word in which a place starts.
    pub fn word(&mut self, place: Place, mask: u64) -> &Value {
        self.initialized(place.word(), mask)
    }

    #[cold]
    fn initialize(&mut self, index: usize) {
        let noise = self.arbitrary() & WORD;
        let word = &mut self.words[index];
        let missing = !std::mem::replace(&mut word.written, u64::MAX);
        if missing == u64::MAX {
            return word.value.fill(Partial { bits: noise, undefined: WORD });
        }
        let bits = word.value.bits.spread();
        let undefined = word.value.undefined.spread();
        for lane in lanes_of(missing) {
            (bits[lane], undefined[lane]) = (noise, WORD);
        }
    }

    /// Reads a source in the lanes of the mask.
    pub fn read(&mut self, source: &Source, mask: u64, out: &mut Value) {
        let shift = source.shift;
        let field = ones(source.bits);
        match source.storage {
            Storage::Constant(value) => out.fill((value >> shift & field).into()),
            Storage::Undefined => out.fill(Partial { bits: self.arbitrary() & field, undefined: field }),
            Storage::Register(place) => self.read_field(place, shift, field, mask, out),
        }
        match source.extend {
            Extend::Zero => {}
            Extend::Sign => {
                let extend = |value| signed(value, source.bits) as u64 & WORD;
                out.bits.map(mask, extend);
                out.undefined.map(mask, extend);
            }
            Extend::Float(format) => {
                out.bits.map(mask, |value| Format::F32.round(format.value(value)));
                out.undefined.map(mask, |value| if value == 0 { 0 } else { WORD });
            }
        }
        if source.clear | source.flip != 0 {
            out.bits.map(mask, |value| value & !source.clear ^ source.flip);
        }
    }

    fn read_field(&mut self, place: Place, shift: u32, field: u64, mask: u64, out: &mut Value) {
        let start = place.start + shift as usize;
        let field = field & ones(place.bits.saturating_sub(shift));
        if field == 0 {
            return out.fill(0.into());
        }
        let index = start / 32;
        let shift = start % 32;
        let low = self.initialized(index, mask);
        out.bits.assign(&low.bits, mask, |value| value >> shift & field);
        out.undefined.assign(&low.undefined, mask, |value| value >> shift & field);
        if field > WORD >> shift {
            let high = self.initialized(index + 1, mask);
            let join = |low: u64, high: u64| (low | high << (32 - shift)) & field;
            out.bits.zip(&high.bits, mask, join);
            out.undefined.zip(&high.undefined, mask, join);
        }
    }

    /// Reads what has one value for the wave.
    pub fn read_scalar(&mut self, source: &Source) -> Partial {
        self.read_lane(source, 0)
    }

    pub fn read_lane(&mut self, source: &Source, lane: usize) -> Partial {
        let mut value = Value::default();
        self.read(source, 1 << lane, &mut value);
        value.get(lane)
    }

    /// Writes up to 64 bits. A scalar place takes the value of the mask's first lane.
    pub fn write(&mut self, place: Place, value: &Value, mask: u64) {
        if place.per_lane {
            self.write_lanes(place, value, mask);
        } else if mask == 0 {
            let bits = self.arbitrary();
            self.write_scalar(place, Partial { bits, undefined: u64::MAX });
        } else {
            self.write_scalar(place, value.get(mask.trailing_zeros() as usize));
        }
    }

    pub fn write_scalar(&mut self, place: Place, scalar: Partial) {
        let mut value = Value::default();
        value.fill(scalar);
        self.write_lanes(place, &value, u64::MAX);
    }

    fn write_lanes(&mut self, place: Place, value: &Value, mask: u64) {
        let mut done = 0;
        while mask != 0 && done < place.bits.min(64) {
            let start = place.start + done as usize;
            let index = start / 32;
            let shift = start as u32 % 32;
            let bits = (32 - shift).min(place.bits - done);
            // What stays of the word may still be a guess.
            let word = &self.words[index];
            let kept = if bits < 32 || word.written & self.wave & !mask != 0 { word.taint & GUESS } else { 0 };
            if bits == 32 {
                self.write_word(index, value, done, mask);
            } else {
                let field = ones(bits) << shift;
                let join = |old: u64, new: u64| old & !field | (new >> done) << shift & field;
                let word = self.initialized(index, mask);
                word.bits.blend(&value.bits, mask, join);
                word.undefined.blend(&value.undefined, mask, join);
            }
            self.words[index].taint = self.taint | kept;
            done += bits;
        }
    }

    fn write_word(&mut self, index: usize, value: &Value, shift: u32, mask: u64) {
        let word = &mut self.words[index];
        let part = |new: u64| new >> shift & WORD;
        if word.written & !mask == 0 {
            word.value.bits.assign(&value.bits, mask, part);
            word.value.undefined.assign(&value.undefined, mask, part);
        } else {
            word.value.bits.blend(&value.bits, mask, |_, new| part(new));
            word.value.undefined.blend(&value.undefined, mask, |_, new| part(new));
        }
        word.written |= mask;
    }

    pub fn transfer(&mut self, to: Place, from: Place) {
        if let Ok([to, from]) = self.words.get_disjoint_mut([to.word(), from.word()]) {
            to.value.bits.assign(&from.value.bits, from.written, |value| value);
            to.value.undefined.assign(&from.value.undefined, from.written, |value| value);
            (to.written, to.taint) = (from.written, from.taint);
        }
    }

    pub fn clear_taint(&mut self, place: Place) {
        for word in place.words() {
            self.words[word.word()].taint = 0;
        }
    }
}
