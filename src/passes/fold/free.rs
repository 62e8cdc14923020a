//! The folds that cost nothing, and so need no use counts.

use smallvec::SmallVec;

use super::Spot;
use super::evaluate::Sources;
use super::map::Map;
use super::offers::{Offer, Use};
use crate::legality::{keeps_legal, takes_any_inline};
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::target::Desc;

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
#[inline(never)]
pub(super) fn take(
    editor: &mut Editor,
    map: &Map,
    spot: Spot,
    desc: Desc,
    mut promising: u64,
    sources: Option<&Sources>,
) -> Left {
    let reader = spot.reader(desc);
    let mut doubtful: SmallVec<[Doubtful; 3]> = SmallVec::new();
    let mut left = Left::default();
    while promising != 0 {
        let position = promising.trailing_zeros() as usize;
        promising &= promising - 1;
        let (function, slot) = (&*editor.function, &desc.slots()[position]);
        let operands = function.operands(spot.inst);
        let looked_up;
        let source = match sources.zip(slot.source) {
            Some((sources, index)) => &sources[usize::from(index)],
            None => {
                looked_up = map.source(&editor.uses, &operands[position], reader);
                &looked_up
            }
        };
        let Some(source) = source.as_ref().filter(|_| slot.class.is_some()) else { continue };
        let operand = Use { desc, slot, operands, source, reader };
        let constant = operand.constant(editor, map);
        let inline = constant.filter(|offer| !offer.is_literal && slot.tied.is_none());
        left.is_open |= inline.is_none() && operand.may_have_others(editor, map, constant);
        let Some(offer) = inline.or_else(|| operand.home(function)) else { continue };
        let is_surely_legal = match offer.operand.as_virtual().zip(operands[position].as_virtual()) {
            Some(((new, new_reg), (old, old_reg))) => {
                keeps_legal(function, desc, slot, (old, old_reg.sub), (new, new_reg.sub))
            }
            None => offer.modifiers.is_none() && takes_any_inline(desc, slot),
        };
        left.has_new_modifiers |= offer.modifiers.is_some();
        if is_surely_legal {
            editor.report.fired(offer.rule);
            editor.replace(spot.inst, position, offer.operand);
        } else {
            doubtful.push(Doubtful { position, offer, fallback: inline.and_then(|_| operand.home(function)) });
        }
    }
    if !doubtful.is_empty() {
        left.is_open |= !judge_all(editor, spot, desc, &doubtful);
    }
    left
}

/// An offer that has to be judged.
struct Doubtful {
    position: usize,
    offer: Offer,
    /// An earlier register, where a constant won't do.
    fallback: Option<Offer>,
}

/// Returns whether all were taken together. What is refused together may do one at a time.
#[inline(never)]
fn judge_all(editor: &mut Editor, spot: Spot, desc: Desc, doubtful: &[Doubtful]) -> bool {
    let offers = doubtful.iter().map(|it| (it.position, it.offer));
    if try_offers(editor, spot, desc, offers.clone()) {
        return true;
    }
    for offer in offers.chain(doubtful.iter().filter_map(|it| Some((it.position, it.fallback?)))) {
        if editor.function.operands(spot.inst)[offer.0].vreg().is_some() {
            try_offers(editor, spot, desc, [offer].into_iter());
        }
    }
    false
}

/// Takes the offers, each at its position, if the instruction is legal with all of them.
fn try_offers(
    editor: &mut Editor,
    spot: Spot,
    desc: Desc,
    offers: impl Iterator<Item = (usize, Offer)> + Clone,
) -> bool {
    let mut draft = Draft::of(editor.function, spot.inst);
    offers.clone().for_each(|(position, offer)| offer.apply(desc, position, &mut draft.operands));
    let Ok(encoding) = draft.check(editor.function) else { return false };
    offers.for_each(|(_, offer)| editor.report.fired(offer.rule));
    editor.rewrite(spot.inst, &draft, &encoding);
    true
}
