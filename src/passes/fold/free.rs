//! The folds that cost nothing, and so need no use counts.

use smallvec::SmallVec;

use super::Spot;
use super::map::{Map, Reader};
use super::offers::{Offer, Use};
use crate::legality::takes_any_inline;
use crate::mir::{Operand, RegOperand};
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::target::{Banks, Desc, OpcodeFlags};

/// What may be left to do for the instruction.
#[derive(Default)]
pub(super) struct Left {
    /// It may have other offers.
    pub is_open: bool,
    /// Its formula may have become simpler.
    pub has_new_modifiers: bool,
}

/// Takes inline constants and earlier registers of the same bank.
/// `promising` has a bit for each position to look at.
#[inline]
pub(super) fn take(editor: &mut Editor, map: &Map, spot: Spot, desc: Desc, mut promising: u64) -> Left {
    let reader = Reader { site: spot.site, sees_inactive_lanes: desc.is(OpcodeFlags::CROSS_LANE) };
    let mut to_judge: SmallVec<[(usize, Offer); 3]> = SmallVec::new();
    let mut fallbacks: SmallVec<[(usize, Offer); 3]> = SmallVec::new();
    let mut left = Left::default();
    while promising != 0 {
        let position = promising.trailing_zeros() as usize;
        promising &= promising - 1;
        let (function, slot) = (&*editor.function, &desc.slots()[position]);
        let (opcode, operands) = (function.opcode(spot.inst), function.operands(spot.inst));
        let Some(source) = map.source(&editor.uses, &operands[position], reader).filter(|_| slot.class.is_some())
        else {
            continue;
        };
        let operand = Use { opcode, desc, operands, position, source: &source, reader };
        let constant = operand.constant(editor, map);
        let inline = constant.filter(|offer| !offer.is_literal && slot.tied.is_none());
        left.is_open |= inline.is_none() && operand.may_have_others(editor, map, constant);
        let Some(offer) = inline.or_else(|| operand.home(function)) else { continue };
        let is_surely_legal = match (offer.operand, operands[position]) {
            (Operand::Reg(new), Operand::Reg(old)) => {
                let class = |reg: RegOperand| (reg.sub, reg.vreg().and_then(|vreg| function.class(vreg)));
                class(new) == class(old)
                    && function.banks(new.reg) != Banks::SCALAR
                    && !desc.is(OpcodeFlags::REPEATED_SOURCE)
            }
            _ => offer.modifiers.is_none() && takes_any_inline(desc, slot),
        };
        left.has_new_modifiers |= offer.modifiers.is_some();
        if is_surely_legal {
            editor.report.fired(offer.rule);
            editor.replace(spot.inst, position, offer.operand);
        } else {
            to_judge.push((position, offer));
            fallbacks.extend(inline.and_then(|_| Some((position, operand.home(function)?))));
        }
    }
    // What is refused together may do one at a time, and an earlier register where a constant won't.
    if !to_judge.is_empty() && !try_offers(editor, spot, desc, &to_judge) {
        for offer in to_judge.into_iter().chain(fallbacks) {
            if editor.function.operands(spot.inst)[offer.0].vreg().is_some() {
                try_offers(editor, spot, desc, &[offer]);
            }
        }
        left.is_open = true;
    }
    left
}

/// Takes the offers, each at its position, if the instruction is legal with all of them.
fn try_offers(editor: &mut Editor, spot: Spot, desc: Desc, offers: &[(usize, Offer)]) -> bool {
    let mut draft = Draft::of(editor.function, spot.inst);
    offers.iter().for_each(|(position, offer)| offer.apply(desc, *position, &mut draft.operands));
    let Ok(encoding) = draft.check(editor.function) else { return false };
    offers.iter().for_each(|(_, offer)| editor.report.fired(offer.rule));
    editor.rewrite(spot.inst, &draft, &encoding);
    true
}
