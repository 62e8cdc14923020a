//! One number for each lane of a wave, held once while all lanes agree.

use std::ops::Range;

pub(crate) const MAX_LANES: usize = 64;

/// A mask of the low `count` bits.
pub(crate) fn ones(count: u32) -> u64 {
    u64::MAX.checked_shr(64u32.saturating_sub(count)).unwrap_or(0)
}

/// The low `bits` of a value as a signed number. `bits` is 1 to 64.
pub(crate) fn signed(value: u64, bits: u32) -> i64 {
    ((value << (64 - bits)) as i64) >> (64 - bits)
}

pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// From the first lane of the mask to its last.
fn span(mask: u64) -> Range<usize> {
    if mask == 0 { 0..0 } else { mask.trailing_zeros() as usize..MAX_LANES - mask.leading_zeros() as usize }
}

/// Methods that take a mask leave the lanes outside it unspecified, unless they say otherwise.
#[derive(Clone, Debug)]
pub(crate) struct Lanes {
    same: Option<u64>,
    /// Allocated when the lanes first differ.
    each: Vec<u64>,
}

impl Default for Lanes {
    fn default() -> Self {
        Self { same: Some(0), each: Vec::new() }
    }
}

impl Lanes {
    pub fn get(&self, lane: usize) -> u64 {
        self.same.unwrap_or_else(|| self.each[lane])
    }

    /// The lanes, unless they are held once.
    pub fn varied(&self) -> Option<&[u64]> {
        self.same.is_none().then_some(&self.each)
    }

    pub fn fill(&mut self, value: u64) {
        self.same = Some(value);
    }

    /// The lanes, for a caller that writes all those that matter.
    pub fn overwrite(&mut self) -> &mut [u64] {
        self.same = None;
        if self.each.is_empty() {
            self.each = vec![0; MAX_LANES];
        }
        &mut self.each
    }

    /// The lanes, with their values.
    pub fn spread(&mut self) -> &mut [u64] {
        let same = self.same;
        let each = self.overwrite();
        if let Some(value) = same {
            each.fill(value);
        }
        each
    }

    pub fn map(&mut self, mask: u64, change: impl Fn(u64) -> u64) {
        match &mut self.same {
            Some(value) => *value = change(*value),
            None => {
                for value in self.each[span(mask)].iter_mut() {
                    *value = change(*value);
                }
            }
        }
    }

    pub fn assign(&mut self, from: &Self, mask: u64, change: impl Fn(u64) -> u64) {
        match from.same {
            Some(value) => self.fill(change(value)),
            None => {
                let pairs = self.overwrite()[span(mask)].iter_mut().zip(&from.each[span(mask)]);
                for (to, &from) in pairs {
                    *to = change(from);
                }
            }
        }
    }

    /// Sets each lane of the mask from its own value and the other's. The other lanes stay as they are.
    pub fn blend(&mut self, other: &Self, mask: u64, join: impl Fn(u64, u64) -> u64) {
        if let Some(joined) = self.same.zip(other.same).map(|(own, other)| join(own, other))
            && (mask == u64::MAX || self.same == Some(joined))
        {
            return self.fill(joined);
        }
        let each = self.spread();
        for lane in lanes_of(mask) {
            each[lane] = join(each[lane], other.get(lane));
        }
    }

    pub fn zip(&mut self, other: &Self, mask: u64, join: impl Fn(u64, u64) -> u64) {
        match other.same {
            Some(other) => self.map(mask, |own| join(own, other)),
            None => {
                let pairs = self.spread()[span(mask)].iter_mut().zip(&other.each[span(mask)]);
                for (own, &other) in pairs {
                    *own = join(*own, other);
                }
            }
        }
    }

    /// The lanes of the mask whose value isn't 0.
    pub fn nonzero(&self, mask: u64) -> u64 {
        match self.same {
            Some(0) => 0,
            Some(_) => mask,
            None => lanes_of(mask).fold(0, |found, lane| found | u64::from(self.each[lane] != 0) << lane),
        }
    }
}

/// Undefined bits still have a value, which is arbitrary.
#[derive(Clone, Debug, Default)]
pub(crate) struct Value {
    pub bits: Lanes,
    pub undefined: Lanes,
}

impl Value {
    pub fn fill(&mut self, value: Partial) {
        self.bits.fill(value.bits);
        self.undefined.fill(value.undefined);
    }

    pub fn get(&self, lane: usize) -> Partial {
        Partial { bits: self.bits.get(lane), undefined: self.undefined.get(lane) }
    }

    pub fn is_uniform(&self) -> bool {
        self.bits.same.is_some() && self.undefined.same.is_some()
    }

    pub fn set_each(&mut self, mask: u64, mut value_of: impl FnMut(usize) -> Partial) {
        let bits = self.bits.overwrite();
        let undefined = self.undefined.overwrite();
        let mut any_undefined = 0;
        for lane in lanes_of(mask) {
            Partial { bits: bits[lane], undefined: undefined[lane] } = value_of(lane);
            any_undefined |= undefined[lane];
        }
        if any_undefined == 0 {
            self.undefined.fill(0);
        }
    }

    /// Makes the lanes of `undefined` wholly undefined, and the others defined.
    pub fn set_undefined(&mut self, undefined: u64, mask: u64) {
        if undefined == 0 || undefined == mask {
            self.undefined.fill(if undefined == 0 { 0 } else { u64::MAX });
        } else {
            let each = self.undefined.overwrite();
            for lane in lanes_of(mask) {
                each[lane] = (undefined >> lane & 1).wrapping_neg();
            }
        }
    }
}

/// A number of which some bits may be undefined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Partial {
    pub bits: u64,
    pub undefined: u64,
}

impl From<u64> for Partial {
    fn from(bits: u64) -> Self {
        Self { bits, undefined: 0 }
    }
}

/// Turns on each quad that has a lane of the mask.
pub(crate) fn whole_quads(mask: u64) -> u64 {
    ((mask | mask >> 1 | mask >> 2 | mask >> 3) & 0x1111_1111_1111_1111) * 15
}
