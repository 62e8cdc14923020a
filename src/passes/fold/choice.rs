//! The sets of offers that one instruction could take, with their sizes.

use smallvec::SmallVec;

use super::forms::{self, Family, Form, Literal};
use super::map::Map;
use super::offers::{Offer, Use};
use super::{LiveFlags, Spot};
use crate::mir::{Function, Operand, VReg};
use crate::passes::Rule;
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::target::{Banks, OpcodeFlags, Role, Takes};

/// Sizes and gains are in sixteenths of a byte.
const BYTE: i32 = 16;
pub(super) const WORD: i32 = 4 * BYTE;
/// What it is worth to be rid of an instruction, besides its bytes.
pub(super) const INSTRUCTION: i32 = 12 * BYTE;
/// A mask that is left in the carry register has to be copied out about every second time.
const MASK_COPY: i32 = (INSTRUCTION + WORD) / 2;
/// Of more operands, the rest wait until some of these are folded.
pub(super) const MAX_WISHES: usize = 3;

/// An operand that has offers.
pub(super) struct Wish {
    position: usize,
    pub vreg: VReg,
    offers: SmallVec<[Offer; 2]>,
}

/// For each wish, the number of the offer that is taken, counted from 1.
type Picks = [u8; MAX_WISHES];

/// An instruction in a form that can hold any offer, with what it could take.
pub(super) struct Choice {
    pub spot: Spot,
    base: Draft,
    family: Family,
    pub wishes: SmallVec<[Wish; 2]>,
}

impl Choice {
    /// `None` if no operand has an offer.
    pub fn new(editor: &Editor, map: &Map, spot: Spot) -> Option<Self> {
        let function = &*editor.function;
        function.block_of(spot.inst)?;
        let (target, reader, own) = (function.target(), spot.reader(function), function.desc(spot.inst));
        let is_promising = |operand: &Operand| operand.used_vreg().is_some_and(|vreg| !map.is_opaque(vreg));
        let mut slots = own.slots().iter().zip(function.operands(spot.inst));
        let is_general =
            own.is(OpcodeFlags::LONG) && !slots.any(|(slot, operand)| slot.tied.is_some() && is_promising(operand));
        let base = if is_general { Draft::of(function, spot.inst) } else { forms::most_general(function, spot.inst) };
        let (opcode, desc, operands) = (base.opcode, target.desc(base.opcode), &base.operands[..]);
        let mut wishes = SmallVec::new();
        for (position, (slot, operand)) in desc.slots().iter().zip(operands).enumerate() {
            if is_promising(operand)
                && slot.takes != Takes::Anything
                && wishes.len() < MAX_WISHES
                && let Some((source, vreg)) = map.source(&editor.uses, operand, reader).zip(operand.vreg())
            {
                let offers = Use { opcode, desc, operands, position, source: &source, reader }.offers(editor, map);
                if !offers.is_empty() {
                    wishes.push(Wish { position, vreg, offers });
                }
            }
        }
        (!wishes.is_empty()).then(|| Self {
            spot,
            family: Family::of(target, opcode, function.opcode(spot.inst)),
            base,
            wishes,
        })
    }

    /// The least growth with which all uses of one register can be folded, the rest staying as it is.
    pub fn alone(&self, editor: &Editor, live: &LiveFlags, vreg: VReg) -> Option<i32> {
        let function = &*editor.function;
        (1..=2).find_map(|pick| {
            let mut picks = Picks::default();
            for (index, wish) in self.wishes.iter().enumerate().filter(|(_, wish)| wish.vreg == vreg) {
                picks[index] = pick.min(wish.offers.len() as u8);
            }
            // Frame lowering may compute the address anew for each instruction that names it.
            if !picks.contains(&pick) || self.taken(picks).any(|(_, offer)| offer.rule == Rule::FrameIndex) {
                return None;
            }
            let copy = if self.encode(editor, live, picks)?.mask_copy.is_some() { MASK_COPY } else { 0 };
            Some(self.size(function, picks) + copy - self.size(function, Picks::default()))
        })
    }

    /// Takes the legal set of offers with the largest net gain, if any has one.
    pub fn take_best(&self, editor: &mut Editor, live: &LiveFlags, gains: [i32; MAX_WISHES]) -> Option<()> {
        let own_size = self.size(editor.function, Picks::default());
        let mut ranked: SmallVec<[(i32, Picks); 8]> = SmallVec::new();
        let mut picks = Picks::default();
        // Counts through every combination but the empty one.
        while let Some(index) =
            self.wishes.iter().zip(picks).position(|(wish, pick)| usize::from(pick) < wish.offers.len())
        {
            picks[..index].fill(0);
            picks[index] += 1;
            let gain: i32 = self.taken(picks).map(|(index, offer)| gains[index] + side_benefit(offer)).sum();
            let net = gain - (self.size(editor.function, picks) - own_size);
            if net > 0 {
                ranked.push((-net, picks));
            }
        }
        ranked.sort_unstable();
        let (picks, form) = ranked.iter().find_map(|&(_, picks)| Some((picks, self.encode(editor, live, picks)?)))?;
        self.taken(picks).for_each(|(_, offer)| editor.report.fired(offer.rule));
        form.commit(editor, self.spot.inst);
        Some(())
    }

    #[inline]
    fn taken(&self, picks: Picks) -> impl Iterator<Item = (usize, &Offer)> {
        let wishes = self.wishes.iter().zip(picks).enumerate();
        wishes.filter_map(|(index, (wish, pick))| Some((index, &wish.offers[usize::from(pick.checked_sub(1)?)])))
    }

    #[inline]
    fn literal(&self, picks: Picks) -> Literal {
        let is_new = |(_, offer): (usize, &Offer)| offer.is_literal && !self.base.operands.contains(&offer.operand);
        if self.taken(picks).any(is_new) { Literal::Added } else { Literal::Unchanged }
    }

    fn encode(&self, editor: &Editor, live: &LiveFlags, picks: Picks) -> Option<Form> {
        let (desc, mut draft) = (editor.function.target().desc(self.base.opcode), self.base.clone());
        self.taken(picks)
            .for_each(|(index, offer)| offer.apply(desc, self.wishes[index].position, &mut draft.operands));
        // A frame index may stand where no other literal can.
        let is_index = |(_, offer): (usize, &Offer)| offer.rule == Rule::FrameIndex;
        let literal = if self.taken(picks).any(is_index) { Literal::Unchanged } else { self.literal(picks) };
        self.family.first_legal(editor, live, self.spot.inst, &draft, literal)
    }

    /// The likely size in the final code, leaving out a literal that was there already.
    fn size(&self, function: &Function, picks: Picks) -> i32 {
        let adds_literal = self.literal(picks) == Literal::Added;
        let is_long = function.target().flags(self.base.opcode).contains(OpcodeFlags::LONG);
        let is_short = !is_long || (self.family.has_short && self.may_shrink(function, picks, adds_literal));
        WORD * (2 - i32::from(is_short) + i32::from(adds_literal))
    }

    fn may_shrink(&self, function: &Function, picks: Picks, adds_literal: bool) -> bool {
        let desc = function.target().desc(self.base.opcode);
        let operand = |position: usize| {
            let offer = self.taken(picks).find(|&(index, _)| self.wishes[index].position == position);
            offer.map_or(&self.base.operands[position], |(_, offer)| &offer.operand)
        };
        let is_vector =
            |position| operand(position).as_reg().is_some_and(|reg| function.banks(reg.reg) != Banks::SCALAR);
        let has_vector = |role| desc.position(role).is_none_or(is_vector);
        let addend = desc.position(Role::Src2).filter(|&position| desc.slots()[position].takes != Takes::Register);
        let mut slots = desc.slots().iter().zip(&self.base.operands);
        slots.all(|(slot, operand)| slot.takes != Takes::Field || matches!(operand, Operand::Imm(0)))
            && self.taken(picks).all(|(_, offer)| offer.modifiers.is_none_or(|bits| bits == 0))
            && addend
                .is_none_or(|position| is_vector(position) || (adds_literal && operand(position).as_imm().is_some()))
            && (has_vector(Role::Src1) || (self.family.commutes && has_vector(Role::Src0)))
    }
}

/// What an offer is worth though its register's definition stays: a shorter life for that register.
fn side_benefit(offer: &Offer) -> i32 {
    match offer.rule {
        Rule::FrameIndex => -1,
        // The value before its sign was changed lives longer instead.
        Rule::SignModifier => 0,
        Rule::Register | Rule::OtherBank => 2,
        _ if offer.is_literal => 1,
        _ => 3,
    }
}
