//! Plain algebra: when an operation gives one of its operands, or a constant.

use super::known::{Known, ones};
use crate::target::Op;

/// A condition on the operands.
#[derive(Clone, Copy)]
enum When {
    /// The first two are one value.
    Same,
    /// The last two are one value.
    SameArms,
    /// The operand at this position is this number.
    Is(usize, i64),
    NotZero(usize),
    /// As a shift count, the operand is 0.
    NoShift(usize),
    /// Each bit that may be set in the one operand is set in the other.
    Within(usize, usize),
    /// The one operand is never above the other.
    AtMost(usize, usize),
    /// The first operand fits in as many bits as the second says, with this many to spare.
    Fits(u64),
}

#[derive(Clone, Copy)]
pub(super) enum Gives {
    Operand(usize),
    Number(i64),
}

use Gives::{Number, Operand};
use When::{AtMost, Fits, Is, NoShift, NotZero, Same, SameArms, Within};

/// Constants that follow from known bits, such as `x & 0`, need no line.
#[rustfmt::skip]
#[inline(always)]
fn identities(op: Op) -> &'static [(When, Gives)] {
    match op {
        Op::And => &[(Same, Operand(0)), (Within(0, 1), Operand(0)), (Within(1, 0), Operand(1))],
        Op::Or => &[(Same, Operand(0)), (Within(0, 1), Operand(1)), (Within(1, 0), Operand(0))],
        Op::Xor => &[(Same, Number(0)), (Is(1, 0), Operand(0)), (Is(0, 0), Operand(1))],
        Op::Add => &[(Is(1, 0), Operand(0)), (Is(0, 0), Operand(1))],
        Op::Sub => &[(Same, Number(0)), (Is(1, 0), Operand(0))],
        Op::Mul => &[(Is(1, 1), Operand(0)), (Is(0, 1), Operand(1))],
        Op::MulHiI => &[(Is(0, 0), Number(0)), (Is(1, 0), Number(0))],
        Op::Shl | Op::Lshr => &[(NoShift(1), Operand(0))],
        Op::Ashr => &[(NoShift(1), Operand(0)), (Is(0, 0), Number(0)), (Is(0, -1), Number(-1))],
        Op::MinU => &[(Same, Operand(0)), (AtMost(0, 1), Operand(0)), (AtMost(1, 0), Operand(1))],
        Op::MaxU => &[(Same, Operand(0)), (AtMost(0, 1), Operand(1)), (AtMost(1, 0), Operand(0))],
        Op::MinI | Op::MaxI => &[(Same, Operand(0))],
        Op::Eq | Op::LeU | Op::LeI => &[(Same, Number(1))],
        Op::Ne | Op::LtU | Op::LtI => &[(Same, Number(0))],
        Op::Zext => &[(Fits(0), Operand(0))],
        Op::Sext => &[(Fits(1), Operand(0))],
        Op::Select => &[(SameArms, Operand(1)), (NotZero(0), Operand(1)), (Is(0, 0), Operand(2))],
        Op::Funnel => &[(NoShift(2), Operand(1))],
        Op::Not | Op::Reverse | Op::Popcount | Op::MulHiU => &[],
    }
}

/// Operands with equal `names` are one value.
#[inline(always)]
pub(super) fn find(op: Op, names: [u8; 3], known: [Known; 3], bits: u16) -> Option<Gives> {
    for &(when, gives) in identities(op) {
        if holds(when, names, known, bits) {
            return Some(gives);
        }
    }
    None
}

#[inline(always)]
fn holds(when: When, names: [u8; 3], known: [Known; 3], bits: u16) -> bool {
    match when {
        Same => names[0] == names[1],
        SameArms => names[1] == names[2],
        Is(position, number) => known[position] == Known::constant(number as u64 & ones(bits)),
        NotZero(position) => known[position].least() != 0,
        NoShift(position) => known[position].most() & u64::from(bits - 1) == 0,
        Within(inner, outer) => known[inner].most() & !known[outer].least() == 0,
        AtMost(low, high) => known[low].most() <= known[high].least(),
        Fits(spare) => {
            let needed = u64::from(64 - known[0].most().leading_zeros()) + spare;
            known[1].least() >= needed.min(bits.into())
        }
    }
}
