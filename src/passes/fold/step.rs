//! A short way through `evaluate.rs` for a vector instruction that is one operation, and stays what it is.

use super::evaluate::{Evaluation, SIGN, Sources};
use super::identities;
use super::known::{self, Known};
use super::map::{Lanes, Map, Source};
use crate::analysis::Site;
use crate::mir::{Operand, has_blank_fields};
use crate::target::{Desc, Op, Role, Step};

/// What is known of the result. `None` wherever a full evaluation might find more than that.
#[inline(always)]
pub(super) fn result(
    map: &Map,
    site: Site,
    desc: Desc,
    step: Step,
    operands: &[Operand],
    sources: &Sources,
) -> Option<Known> {
    let width = Known::unknown(step.bits);
    let input = |role: Role, source: &Option<Source>| {
        let slot = &desc.slots()[desc.position(role)?];
        let known = match source {
            Some(source) if source.bits <= 64 => source.certain(),
            _ => Known::constant(operands[usize::from(slot.position)].as_imm()? as u64),
        };
        Some(known.cut_to(width).cut_to(Known::unknown(slot.element?.bits())))
    };
    let (first, second) = (input(Role::Src0, &sources[0])?, input(Role::Src1, &sources[1])?);
    let may_be_one = matches!(sources, [Some(first), Some(second), _] if first.origin.reg == second.origin.reg);
    if may_be_one || !has_blank_fields(desc, operands) {
        return None;
    }
    let (a, b) = if step.is_reversed { (second, first) } else { (first, second) };
    let changes_sign =
        || [a, b].iter().any(|input| input.as_constant().is_some_and(|mask| mask == SIGN || mask == SIGN - 1));
    // Each of the commonest operations gets code of its own, with its identities written out.
    let known = match step.op {
        Op::Select => {
            let mask = sources[2].as_ref().filter(|mask| mask.constant().is_none() && mask.bits <= 64)?;
            Some(a.either(b)).filter(|_| map.lanes(mask, site) != Lanes::AllActive)
        }
        Op::And | Op::Or | Op::Xor if changes_sign() => None,
        Op::And => apply(Op::And, a, b, step.bits),
        Op::Or => apply(Op::Or, a, b, step.bits),
        Op::Xor => apply(Op::Xor, a, b, step.bits),
        Op::Add => apply(Op::Add, a, b, step.bits),
        Op::Sub => apply(Op::Sub, a, b, step.bits),
        Op::Shl => apply(Op::Shl, a, b, step.bits),
        Op::Lshr => apply(Op::Lshr, a, b, step.bits),
        op => apply_any(op, a, b, step.bits),
    };
    known.filter(|known| known.as_constant().is_none())
}

/// Whether the full evaluation finds just what `result` did.
pub(super) fn agrees(known: Known, full: &Evaluation) -> bool {
    let last = full.meaning.value.or(full.meaning.flag);
    !full.is_simpler() && full.holds().is_none() && last.is_some_and(|node| full.terms.get(node).known == known)
}

#[inline(always)]
fn apply(op: Op, a: Known, b: Known, bits: u16) -> Option<Known> {
    if identities::find(op, [0, 1, 1], [a, b, b], bits).is_some() {
        None
    } else {
        Some(known::apply(op, [a, b, b], bits))
    }
}

#[inline(never)]
fn apply_any(op: Op, a: Known, b: Known, bits: u16) -> Option<Known> {
    apply(op, a, b, bits)
}
