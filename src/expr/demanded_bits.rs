//! Which bits of its operands an operation reads. `mirfold prove` proves `transfer` for each operation.

use super::known_bits::KnownBits;
use super::{BitVectors, Op};

/// Gives a mask for each operand. If all operands that are no constants change only outside their masks, the
/// `demanded` bits of the result stay as they are.
///
/// Only constants narrow the other operands' masks. Other known bits would not do: two operands can be one value, and
/// a change to it would then take away the very bits that allowed the change.
pub(crate) fn transfer<V: BitVectors>(
    v: &V,
    op: Op,
    demanded: V::Word,
    [a, b, _]: [KnownBits<V::Word>; 3],
) -> [V::Word; 3] {
    let all = v.all_ones();
    let if_constant = |x: KnownBits<V::Word>, then, otherwise| v.select(v.equal(x.min, x.max), then, otherwise);
    let shifted = |bits, if_unknown| [if_constant(b, bits, if_unknown), v.count_mask(), all];
    let (count, low_bits) = (|| b.min & v.count_mask(), || v.not(v.shl(all, b.min)));
    match op {
        Op::Not | Op::Xor | Op::FNeg => [demanded; 3],
        Op::FAbs => [demanded & v.not(v.sign_bit()); 3],
        Op::Reverse => [v.reverse(demanded); 3],
        Op::And => [demanded & if_constant(b, b.min, all), demanded & if_constant(a, a.min, all), all],
        Op::Or => [demanded & if_constant(b, v.not(b.min), all), demanded & if_constant(a, v.not(a.min), all), all],
        // A carry only goes up.
        Op::Add | Op::Sub => [v.fill_down(demanded); 3],
        Op::Shl => shifted(v.lshr(demanded, count()), v.fill_down(demanded)),
        Op::Lshr => shifted(v.shl(demanded, count()), all),
        Op::Ashr => shifted(v.shl(demanded, count()) | v.sign_bit(), all),
        Op::Funnel => [all, all, v.count_mask()],
        Op::Zext => [demanded & if_constant(b, low_bits(), all), all, all],
        Op::Sext => [if_constant(b, low_bits(), all), all, all],
        Op::Select => [all, demanded, demanded],
        _ => [all; 3],
    }
}
