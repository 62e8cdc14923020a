//! Relations between register classes, worked out from their members on first use.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{Bank, Class, ClassId, SubReg, Target};

const CACHE_BITS: u32 = 12;
/// Stands for any class in a question, and for none in an answer.
const NO_CLASS: u16 = u16::MAX;

/// A direct-mapped cache that threads share. An entry is a 48-bit question and its answer.
pub(super) struct ClassCache([AtomicU64; 1 << CACHE_BITS]);

impl Default for ClassCache {
    fn default() -> Self {
        Self([const { AtomicU64::new(u64::MAX) }; 1 << CACHE_BITS])
    }
}

impl Target {
    pub(crate) fn class(&self, id: ClassId) -> &Class {
        self.registers().class(id)
    }

    /// The largest class within `class` whose part `sub` lies in `wanted`: `class` itself when that
    /// already holds. Without `wanted`, the part only has to be a register.
    pub(crate) fn constrain(&self, class: ClassId, sub: SubReg, wanted: Option<ClassId>) -> Option<ClassId> {
        if sub.is_whole() && wanted.is_none_or(|wanted| wanted == class) {
            return Some(class);
        }
        let question =
            u64::from(class.0) << 32 | u64::from(sub.key()) << 16 | u64::from(wanted.map_or(NO_CLASS, |id| id.0));
        self.cached(question, || self.search(class, sub, wanted))
    }

    /// The largest class of one bank and width that instructions take, as far as alignment goes.
    pub(crate) fn plain_class(&self, bank: Bank, bits: u16) -> Option<ClassId> {
        let aligned = self.limits().aligned_tuples && bank != Bank::Scalar && bits > 32;
        let question = u64::from(NO_CLASS) << 32 | u64::from(bits) << 16 | (bank as u64) << 1 | u64::from(aligned);
        self.cached(question, || {
            let fitting = self.registers().class_ids().filter(|&id| {
                let class = self.class(id);
                (class.allocatable && class.bits == bits && class.banks == bank.into())
                    && (!aligned || self.registers().is_even_class(class, SubReg::WHOLE))
            });
            fitting.min_by_key(|&id| std::cmp::Reverse(self.class(id).member_count()))
        })
    }

    fn cached(&self, question: u64, answer: impl FnOnce() -> Option<ClassId>) -> Option<ClassId> {
        let bucket = question.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - CACHE_BITS);
        let cell = &self.0.architecture.0.class_cache.0[bucket as usize];
        let mut entry = cell.load(Ordering::Relaxed);
        if entry >> 16 != question {
            entry = question << 16 | u64::from(answer().map_or(NO_CLASS, |id| id.0));
            cell.store(entry, Ordering::Relaxed);
        }
        match entry as u16 {
            NO_CLASS => None,
            class => Some(ClassId(class)),
        }
    }

    #[cold]
    fn search(&self, class: ClassId, sub: SubReg, wanted: Option<ClassId>) -> Option<ClassId> {
        let own = self.class(class);
        // A register is no subregister of itself.
        if !sub.is_whole() && sub.bits(0) >= own.bits {
            return None;
        }
        let fits = |candidate: &Class| match wanted {
            Some(wanted) => candidate.part_fits(sub, self.class(wanted)),
            None => self.registers().classes.iter().any(|any| any.bits == sub.bits(0) && candidate.part_fits(sub, any)),
        };
        if fits(own) {
            return Some(class);
        }
        let narrower = self.registers().class_ids().filter(|&id| {
            let candidate = self.class(id);
            candidate.allocatable
                && candidate.bits == own.bits
                && !candidate.runs.is_empty()
                && candidate.part_fits(SubReg::WHOLE, own)
                && fits(candidate)
        });
        narrower.min_by_key(|&id| std::cmp::Reverse(self.class(id).member_count()))
    }
}
