//! The folds that cost nothing, and so need no use counts.

use super::Spot;
use super::evaluate::Sources;
use super::map::{Map, Source};
use super::offers::{Offer, Use};
use crate::edit::{Draft, Editor};
use crate::legality::{check_as_it_is, keeps_legal, takes_any_inline};
use crate::target::{Desc, Positions, Slot};

/// What may be left to do for the instruction.
#[derive(Default)]
pub(super) struct Left {
    /// It may have other offers.
    pub is_open: bool,
    /// Only another round would see all that it can take.
    pub is_unsettled: bool,
}

/// Takes inline constants and earlier registers of the same bank.
/// `promising` are the operands to look at, and `sources` are those that were looked up already.
#[inline(always)]
pub(super) fn take(
    editor: &mut Editor,
    map: &Map,
    spot: Spot,
    desc: Desc,
    promising: Positions,
    sources: Option<&Sources>,
    doubtful: &mut Vec<Doubtful>,
) -> Left {
    let mut taker = Taker { editor, map, spot, desc, doubtful, left: Left::default() };
    for position in promising {
        let slot = &desc.slots()[position];
        match sources.zip(slot.source) {
            Some((sources, index)) => sources[usize::from(index)].iter().for_each(|source| taker.take(slot, source)),
            None => taker.look_up(slot),
        }
    }
    if !taker.doubtful.is_empty() {
        taker.left.is_open |= !judge_all(taker.editor, spot, desc, taker.doubtful);
        taker.doubtful.clear();
    }
    debug_assert!(check_as_it_is(taker.editor.function, spot.inst).is_ok());
    taker.left
}

struct Taker<'a, 'f> {
    editor: &'a mut Editor<'f>,
    map: &'a Map<'a>,
    spot: Spot,
    desc: Desc<'a>,
    doubtful: &'a mut Vec<Doubtful>,
    left: Left,
}

impl Taker<'_, '_> {
    #[inline(always)]
    fn look_up(&mut self, slot: &Slot) {
        let operand = &self.editor.function.operands(self.spot.inst)[usize::from(slot.position)];
        if let Some(source) = &self.map.source(&self.editor.uses, operand, self.spot.reader(self.desc)) {
            self.take(slot, source);
        }
    }

    #[inline(always)]
    fn take(&mut self, slot: &Slot, source: &Source) {
        match slot.element {
            _ if slot.class.is_none() => {}
            Some(element) if source.constant().is_some() || source.bits > element.bits().max(32) => {
                self.constant(slot, source)
            }
            _ => self.register(slot, source, None),
        }
    }

    #[inline(always)]
    fn operand<'s>(&'s self, slot: &'s Slot, source: &'s Source) -> Use<'s> {
        let (desc, operands) = (self.desc, self.editor.function.operands(self.spot.inst));
        Use { desc, slot, operands, source, reader: self.spot.reader(desc) }
    }

    /// For a source that may be a constant.
    #[inline(never)]
    fn constant(&mut self, slot: &Slot, source: &Source) {
        let (operand, position) = (self.operand(slot, source), usize::from(slot.position));
        let constant = operand.constant(self.editor, self.map);
        let Some(offer) = constant.filter(|offer| !offer.is_literal && slot.tied.is_none()) else {
            return self.register(slot, source, constant.as_ref());
        };
        if offer.modifiers.is_none() && takes_any_inline(self.desc, slot) {
            self.editor.report.fired(offer.rule);
            self.editor.replace(self.spot.inst, position, offer.operand);
        } else {
            let (fallback, had_modifiers) = (operand.home(self.editor.function), operand.modifiers() != Some(0));
            self.doubtful.push(Doubtful { position, offer, fallback });
            // Without its modifiers it may have a short form, or a formula that can be worked out.
            let may_lose_modifiers = had_modifiers && offer.modifiers.is_some();
            self.left.is_open |= may_lose_modifiers;
            self.left.is_unsettled |= may_lose_modifiers && self.desc.has_formula;
        }
    }

    /// For a source that is no inline constant.
    #[inline(never)]
    fn register(&mut self, slot: &Slot, source: &Source, constant: Option<&Offer>) {
        let (function, operand, position) =
            (&*self.editor.function, self.operand(slot, source), usize::from(slot.position));
        let (is_open, home) = (operand.may_have_others(self.editor, self.map, constant), operand.home(function));
        let (old, is_safe) = (
            operand.operands[position],
            home.is_some_and(|offer| keeps_legal(function, self.desc, operand.operands, slot, &offer.operand)),
        );
        self.left.is_open |= is_open;
        match home {
            Some(offer) if is_safe => {
                self.editor.report.fired(offer.rule);
                return self.editor.replace(self.spot.inst, position, offer.operand);
            }
            Some(offer) => self.doubtful.push(Doubtful { position, offer, fallback: None }),
            None => {}
        }
        // A contest is offered the origin in place of the home, until the origin is gone.
        self.left.is_unsettled |= source.origin != source.home && old.vreg() != Some(source.home.reg);
    }
}

/// An offer that has to be judged.
pub(super) struct Doubtful {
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
    let Some(encoding) = draft.encoding(editor.function) else { return false };
    offers.for_each(|(_, offer)| editor.report.fired(offer.rule));
    editor.rewrite(spot.inst, &draft, &encoding);
    true
}
