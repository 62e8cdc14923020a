//! Records what an instruction that is no copy leaves in its results.

use super::evaluate::Evaluation;
use super::known::Known;
use super::map::{Entry, Holds, Lanes, Map};
use super::{SpecialRegisters, Spot};
use crate::mir::{Function, Operand, modifiers};
use crate::target::{Desc, OpcodeFlags, Role};

/// `after` gets what it is known to leave in special registers.
#[inline(always)]
pub(super) fn record(
    function: &Function,
    map: &mut Map,
    spot: Spot,
    desc: Desc,
    evaluation: Option<&Evaluation>,
    after: &mut SpecialRegisters,
) {
    let operands = function.operands(spot.inst);
    if evaluation.is_some() || desc.is(OpcodeFlags::MASKS_RESULT | OpcodeFlags::ZEROES_HIGH_HALF) {
        return record_facts(function, map, spot, desc, evaluation, after);
    }
    for vreg in operands[..desc.def_count()].iter().filter_map(Operand::vreg) {
        map.define(function, vreg, spot.site);
    }
}

/// For an instruction with one result, which is a value of its own.
#[inline(always)]
pub(super) fn record_known(function: &Function, map: &mut Map, spot: Spot, known: Known) {
    if let Some(vreg) = function.operands(spot.inst)[0].vreg()
        && let Some(mut entry) = Entry::blank(function, vreg, spot.site)
    {
        entry.known = known;
        map.set(vreg, entry);
    }
}

#[inline(never)]
fn record_facts(
    function: &Function,
    map: &mut Map,
    spot: Spot,
    desc: Desc,
    evaluation: Option<&Evaluation>,
    after: &mut SpecialRegisters,
) {
    let operands = function.operands(spot.inst);
    let flag = evaluation.and_then(Evaluation::flag);
    let wave = function.target().wave_size() as u16;
    let mask = match (flag, desc.is(OpcodeFlags::MASKS_RESULT)) {
        (Some(false), _) => (Known::constant(0), Lanes::Active),
        (Some(true), true) => (Known::unknown(wave), Lanes::AllActive),
        (_, true) => (Known::unknown(wave), Lanes::Active),
        (_, false) => (Known::unknown(wave), Lanes::Any),
    };
    let is_vector = desc.is(OpcodeFlags::VECTOR);
    let has_mask = is_vector && (flag.is_some() || desc.is(OpcodeFlags::MASKS_RESULT));
    let results = if desc.writes().is_empty() { &operands[..desc.def_count()] } else { operands };
    for (position, result) in results.iter().enumerate() {
        let Some(result) = result.as_reg().filter(|reg| reg.is_def()) else { continue };
        let Some(vreg) = result.vreg() else {
            let roles = function.target().roles();
            after.condition = after.condition.or(flag.filter(|_| !is_vector && result.physical() == roles.condition));
            after.carry = after.carry.or((has_mask && result.physical() == roles.carry).then_some(mask));
            continue;
        };
        let Some(mut entry) = Entry::blank(function, vreg, spot.site) else { continue };
        let value = evaluation
            .filter(|_| position == 0)
            .and_then(|evaluation| Some((evaluation, evaluation.terms.get(evaluation.meaning.value?))));
        if let Some((evaluation, term)) = value {
            (entry.known, entry.lanes, entry.holds) =
                (term.known, term.lanes, evaluation.holds().unwrap_or(Holds::Own));
        } else if has_mask && desc.position(Role::ScalarResult) == Some(position) {
            (entry.known, entry.lanes) = mask;
        } else if desc.is(OpcodeFlags::ZEROES_HIGH_HALF) && entry.bits == 32 && !selects_halves(desc, operands) {
            entry.known = Known::unknown(16);
        }
        map.set(vreg, entry);
    }
}

fn selects_halves(desc: Desc, operands: &[Operand]) -> bool {
    let bits = desc.position(Role::Src0Modifiers).and_then(|position| operands[position].as_imm());
    bits.is_some_and(|bits| bits & modifiers::OP_SEL_HI != 0)
}
