//! Arithmetic on values that lie between two bounds. `mirfold prove` proves `transfer` for each operation, and `refine`.

use super::known_bits::KnownBits;
use super::{BitVectors, Op};

/// The least and the greatest value, both signed. A range that does not go from -1 to 0 bounds the unsigned value too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range<Word = u64> {
    pub min: Word,
    pub max: Word,
}

/// The most that the four products of a `dot4` add up to.
const DOT4_LIMIT: u64 = 4 * 0xFF * 0xFF;

pub(crate) fn full<V: BitVectors>(v: &V) -> Range<V::Word> {
    Range { min: v.sign_bit(), max: v.not(v.sign_bit()) }
}

/// What is known of an operation's result.
#[inline]
pub(crate) fn transfer<V: BitVectors>(v: &V, op: Op, [a, b, c]: [Range<V::Word>; 3]) -> Range<V::Word> {
    let choose = |condition, x: Range<V::Word>, y: Range<V::Word>| Range {
        min: v.select(condition, x.min, y.min),
        max: v.select(condition, x.max, y.max),
    };
    let only_if = |condition, x| choose(condition, x, full(v));
    let is_fixed = |x: Range<V::Word>| v.equal(x.min, x.max);
    let is_natural = |x: Range<V::Word>| !v.is_negative(x.min);
    let count = || b.min & v.count_mask();
    let decided = |always, never: V::Bool| Range { min: v.zero_or_one(always), max: v.zero_or_one(!never) };
    let are_apart = || v.less_signed(a.max, b.min) | v.less_signed(b.max, a.min);
    let least = || Range { min: v.min_signed(a.min, b.min), max: v.min_signed(a.max, b.max) };
    let greatest = || Range { min: v.max_signed(a.min, b.min), max: v.max_signed(a.max, b.max) };
    // Whether one is always less than the other, and whether it never is.
    let less = |x: Range<V::Word>, y: Range<V::Word>| {
        if matches!(op, Op::LtI | Op::LeI) {
            return (v.less_signed(x.max, y.min), !v.less_signed(x.min, y.max));
        }
        let (x, y) = (unsigned(v, x), unsigned(v, y));
        (v.less(x.max, y.min), !v.less(x.min, y.max))
    };
    match op {
        Op::Not => Range { min: v.not(a.max), max: v.not(a.min) },
        Op::Add => sum(v, a, b),
        Op::Sub => {
            let overflows = |x: V::Word, y: V::Word| v.is_negative((x ^ y) & (x ^ v.sub(x, y)));
            let difference = Range { min: v.sub(a.min, b.max), max: v.sub(a.max, b.min) };
            only_if(!(overflows(a.min, b.max) | overflows(a.max, b.min)), difference)
        }
        Op::Mul => {
            let length = v.add(magnitude_bits(v, a), magnitude_bits(v, b));
            let limit = v.shl(v.number(1), length);
            only_if(v.less(length, v.count_mask()), Range { min: v.sub(v.zero(), limit), max: limit })
        }
        Op::Dot4 if v.bits() >= 32 => sum(v, c, Range { min: v.zero(), max: v.number(DOT4_LIMIT) }),
        Op::Shl => {
            let fits = v.less(v.add(magnitude_bits(v, a), count()), v.number(v.bits().into()));
            only_if(is_fixed(b) & fits, Range { min: v.shl(a.min, count()), max: v.shl(a.max, count()) })
        }
        Op::Ashr | Op::Lshr => {
            let shifted = Range { min: v.ashr(a.min, count()), max: v.ashr(a.max, count()) };
            let by_any = Range { min: v.min_signed(a.min, v.zero()), max: v.max_signed(a.max, v.all_ones()) };
            let range = choose(is_fixed(b), shifted, by_any);
            if op == Op::Ashr { range } else { only_if(is_natural(a), range) }
        }
        Op::Zext => only_if(is_fixed(b) & is_natural(a) & !v.less(b.min, magnitude_bits(v, a)), a),
        Op::Sext => {
            let min = v.shl(v.all_ones(), v.sub(b.min, v.number(1)));
            let is_narrower = v.less(v.sub(b.min, v.number(1)), v.count_mask());
            let extended = choose(v.less(magnitude_bits(v, a), b.min), a, Range { min, max: v.not(min) });
            only_if(is_fixed(b) & is_narrower, extended)
        }
        Op::And | Op::MinU => {
            let max = |x| v.select(is_natural(x), x.max, v.not(v.sign_bit()));
            only_if(is_natural(a) | is_natural(b), Range { min: v.zero(), max: v.min_signed(max(a), max(b)) })
        }
        Op::MaxU => only_if(is_natural(a) & is_natural(b), greatest()),
        Op::MinI => least(),
        Op::MaxI => greatest(),
        Op::Select => {
            let is_always = v.less_signed(v.zero(), a.min) | v.is_negative(a.max);
            choose(v.is_zero(a.min | a.max), c, choose(is_always, b, join(v, b, c)))
        }
        Op::Eq => decided(!v.equal(a.min, a.min), are_apart()),
        Op::Ne => decided(are_apart(), !v.equal(a.min, a.min)),
        Op::LtU | Op::LtI => {
            let (always, never) = less(a, b);
            decided(always, never)
        }
        Op::LeU | Op::LeI => {
            let (never, always) = less(b, a);
            decided(always, never)
        }
        _ => full(v),
    }
}

/// Narrows each of two accounts of one value by the other.
#[inline]
pub(crate) fn refine<V: BitVectors>(
    v: &V,
    known: KnownBits<V::Word>,
    range: Range<V::Word>,
) -> (KnownBits<V::Word>, Range<V::Word>) {
    let doubtful_sign = (known.min ^ known.max) & v.sign_bit();
    let range = meet(v, range, Range { min: known.min ^ doubtful_sign, max: known.max ^ doubtful_sign });
    // All values have the leading bits that both bounds have.
    let doubt = v.fill_down(range.min ^ range.max);
    (KnownBits { min: known.min | range.min & v.not(doubt), max: known.max & (range.min | doubt) }, range)
}

pub(crate) fn meet<V: BitVectors>(v: &V, a: Range<V::Word>, b: Range<V::Word>) -> Range<V::Word> {
    Range { min: v.max_signed(a.min, b.min), max: v.min_signed(a.max, b.max) }
}

pub(crate) fn join<V: BitVectors>(v: &V, a: Range<V::Word>, b: Range<V::Word>) -> Range<V::Word> {
    Range { min: v.min_signed(a.min, b.min), max: v.max_signed(a.max, b.max) }
}

fn sum<V: BitVectors>(v: &V, a: Range<V::Word>, b: Range<V::Word>) -> Range<V::Word> {
    let (min, max) = (v.add(a.min, b.min), v.add(a.max, b.max));
    let overflows = v.is_negative((min ^ a.min) & (min ^ b.min) | (max ^ a.max) & (max ^ b.max));
    Range { min: v.select(overflows, full(v).min, min), max: v.select(overflows, full(v).max, max) }
}

/// The bounds in the unsigned order.
fn unsigned<V: BitVectors>(v: &V, a: Range<V::Word>) -> Range<V::Word> {
    let wraps = v.is_negative(a.min ^ a.max);
    Range { min: v.select(wraps, v.zero(), a.min), max: v.select(wraps, v.all_ones(), a.max) }
}

/// How many bits the values have besides their sign.
fn magnitude_bits<V: BitVectors>(v: &V, a: Range<V::Word>) -> V::Word {
    let without_sign = |x| x ^ v.ashr(x, v.count_mask());
    v.sub(v.number(v.bits().into()), v.leading_zeros(without_sign(a.min) | without_sign(a.max)))
}
