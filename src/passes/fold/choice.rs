//! The sets of offers that one instruction could take, with their sizes.

use smallvec::SmallVec;

use super::forms::{self, Form, Literal};
use super::map::Map;
use super::offers::{Offer, Use};
use super::{LiveFlags, Spot};
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Operand, VReg, has_blank_fields};
use crate::target::{Banks, Desc, OpcodeFlags, Slot, Takes, Target};

/// Sizes and gains are in sixteenths of a byte.
const BYTE: i32 = 16;
pub(super) const WORD: i32 = 4 * BYTE;
/// What it is worth to be rid of an instruction, besides its bytes.
pub(super) const INSTRUCTION: i32 = 12 * BYTE;
/// A mask that is left in the carry register has to be copied out about every second time.
const MASK_COPY: i32 = (INSTRUCTION + WORD) / 2;
/// Of more operands, the rest wait until some of these are folded.
pub(super) const MAX_WISHES: usize = 3;

bitflags::bitflags! {
    /// What decides the size of an instruction, and how it is encoded.
    #[derive(Clone, Copy, Default)]
    struct Traits: u8 {
        /// The source is no vector register. These three are in the order of the sources.
        const SCALAR_FIRST = 1;
        const SCALAR_SECOND = 1 << 1;
        const SCALAR_ADDEND = 1 << 2;
        const NUMBER_ADDEND = 1 << 3;
        /// One that the instruction lacks.
        const NEW_LITERAL = 1 << 4;
        const STAYS_LONG = 1 << 5;
        const FRAME_INDEX = 1 << 6;
    }
}

impl Traits {
    #[inline(always)]
    fn of_source(function: &Function, slot: &Slot, operand: &Operand) -> Self {
        let is_vector = || operand.as_reg().is_some_and(|reg| function.banks(reg.reg) != Banks::SCALAR);
        match slot.source {
            Some(2) if slot.takes == Takes::Register => Self::empty(),
            Some(2) if operand.as_imm().is_some() => Self::SCALAR_ADDEND | Self::NUMBER_ADDEND,
            Some(source) if !is_vector() => Self::from_bits_retain(1 << source),
            _ => Self::empty(),
        }
    }
}

/// An operand that has offers.
#[derive(Clone, Copy)]
struct Wish {
    position: u8,
    vreg: VReg,
    /// The first is always there.
    offers: [Option<Offer>; 2],
    /// Of the operand as it is, and then of each offer.
    traits: [Traits; 3],
}

/// For each wish, the number of the offer that is taken, counted from 1.
type Picks = [u8; MAX_WISHES];

/// An instruction in a form that can hold any offer, with what it could take.
pub(super) struct Choice<'t> {
    spot: Spot,
    own: Desc<'t>,
    base: Desc<'t>,
    /// The instruction in that form, where it has another.
    general: Option<Box<Draft>>,
    commutes: bool,
    /// Of all but the wishes.
    traits: Traits,
    wishes: [Option<Wish>; MAX_WISHES],
}

impl<'t> Choice<'t> {
    /// `None` if no operand has an offer.
    #[inline(always)]
    pub fn new(editor: &Editor, map: &Map, target: &'t Target, spot: Spot) -> Option<Self> {
        let function = &*editor.function;
        function.block_of(spot.inst)?;
        let (own, operands) = (target.desc(function.opcode(spot.inst)), function.operands(spot.inst));
        let is_tied = |slot: &Slot| slot.tied.is_some() && map.is_promising(&operands[usize::from(slot.position)]);
        let is_general = own.is(OpcodeFlags::LONG) && !(own.has_tie && own.values().iter().any(is_tied));
        let general = if is_general { None } else { forms::more_general(function, spot.inst).map(Box::new) };
        let (base, operands) =
            general.as_ref().map_or((own, operands), |draft| (target.desc(draft.opcode), &draft.operands[..]));
        let (reader, mut traits, mut wishes, mut count) = (spot.reader(own), Traits::empty(), [None; MAX_WISHES], 0);
        for slot in &base.values()[base.def_count()..] {
            let operand = &operands[usize::from(slot.position)];
            let as_it_is = Traits::of_source(function, slot, operand);
            if map.is_promising(operand)
                && slot.takes != Takes::Anything
                && count < MAX_WISHES
                && let Some((source, vreg)) = map.source(&editor.uses, operand, reader).zip(operand.vreg())
                && let offers @ [Some(_), _] =
                    (Use { desc: base, slot, operands, source: &source, reader }).offers(editor, map)
            {
                let of = |offer: &Option<Offer>| {
                    offer.as_ref().map_or(as_it_is, |it| offer_traits(function, slot, operands, it))
                };
                let traits = [as_it_is, of(&offers[0]), of(&offers[1])];
                wishes[count] = Some(Wish { position: slot.position, vreg, offers, traits });
                count += 1;
            } else {
                traits |= as_it_is;
            }
        }
        if count == 0 {
            return None;
        }
        let family = target.family(base, own);
        traits.set(Traits::STAYS_LONG, family.short == 0 || !has_blank_fields(base, operands));
        Some(Self { spot, own, base, general, commutes: family.commutes, traits, wishes })
    }

    /// The registers that it could do without.
    #[inline(always)]
    pub fn wished(&self) -> [Option<VReg>; MAX_WISHES] {
        std::array::from_fn(|index| self.wishes[index].as_ref().map(|wish| wish.vreg))
    }

    /// The least growth with which all uses of one register can be folded, the rest staying as it is.
    pub fn alone(&self, editor: &Editor, live: &LiveFlags, vreg: VReg) -> Option<i32> {
        for pick in 1..=2 {
            let mut picks = Picks::default();
            for (own, wish) in picks.iter_mut().zip(&self.wishes) {
                *own = wish.as_ref().filter(|wish| wish.vreg == vreg).map_or(0, |wish| pick.min(wish.offer_count()));
            }
            // Frame lowering may compute the address anew for each instruction that names it.
            if !picks.contains(&pick) || self.traits(picks).contains(Traits::FRAME_INDEX) {
                continue;
            }
            if let Some(form) = self.encode(editor, live, picks, &mut self.draft(editor.function)) {
                let copy = if form.mask_copy.is_some() { MASK_COPY } else { 0 };
                return Some(self.size(picks) + copy - self.size(Picks::default()));
            }
        }
        None
    }

    /// Takes the legal set of offers with the largest net gain, if any has one.
    pub fn take_best(&self, editor: &mut Editor, live: &LiveFlags, gains: [i32; MAX_WISHES]) -> Option<()> {
        let own_size = self.size(Picks::default());
        let counts: Picks = std::array::from_fn(|index| self.wishes[index].as_ref().map_or(0, Wish::offer_count));
        let mut ranked: SmallVec<[(i32, Picks); 8]> = SmallVec::new();
        let mut picks = Picks::default();
        // Counts through every combination but the empty one.
        while let Some(index) = (0..MAX_WISHES).find(|&index| picks[index] < counts[index]) {
            (0..MAX_WISHES).for_each(|earlier| picks[earlier] *= u8::from(earlier >= index));
            picks[index] += 1;
            let mut net = own_size - self.size(picks);
            self.for_each_taken(picks, |index, _, offer| net += gains[index] + side_benefit(offer));
            if net > 0 {
                ranked.push((-net, picks));
            }
        }
        ranked.sort_unstable();
        for &(_, picks) in &ranked {
            let mut draft = self.draft(editor.function);
            if let Some(form) = self.encode(editor, live, picks, &mut draft) {
                self.for_each_taken(picks, |_, _, offer| editor.report.fired(offer.rule));
                form.commit(editor, self.spot.inst, &draft);
                return Some(());
            }
        }
        None
    }

    /// Visits the number and the position of each wish that is granted, with its offer.
    #[inline(always)]
    fn for_each_taken(&self, picks: Picks, mut visit: impl FnMut(usize, usize, &Offer)) {
        for (index, (wish, pick)) in self.wishes.iter().zip(picks).enumerate() {
            if let Some(wish) = wish.as_ref().filter(|_| pick > 0)
                && let Some(offer) = &wish.offers[usize::from(pick > 1)]
            {
                visit(index, wish.position.into(), offer);
            }
        }
    }

    #[inline(always)]
    fn traits(&self, picks: Picks) -> Traits {
        let picked =
            self.wishes.iter().zip(picks).filter_map(|(wish, pick)| wish.as_ref()?.traits.get(usize::from(pick)));
        picked.fold(self.traits, |all, &traits| all | traits)
    }

    #[inline(always)]
    fn draft(&self, function: &Function) -> Draft {
        self.general.as_deref().map_or_else(|| Draft::of(function, self.spot.inst), Draft::clone)
    }

    fn encode(&self, editor: &Editor, live: &LiveFlags, picks: Picks, draft: &mut Draft) -> Option<Form> {
        self.for_each_taken(picks, |_, position, offer| offer.apply(self.base, position, &mut draft.operands));
        // A frame index may stand where no other literal can.
        let traits = self.traits(picks);
        let is_added = traits.contains(Traits::NEW_LITERAL) && !traits.contains(Traits::FRAME_INDEX);
        let literal = if is_added { Literal::Added } else { Literal::Unchanged };
        forms::first_legal(editor, live, self.spot.inst, self.own, draft, literal)
    }

    /// The likely size in the final code, leaving out a literal that was there already.
    #[inline(always)]
    fn size(&self, picks: Picks) -> i32 {
        let traits = self.traits(picks);
        let has = |wanted| traits.contains(wanted);
        let may_shrink = !has(Traits::STAYS_LONG)
            & (!has(Traits::SCALAR_ADDEND) | has(Traits::NEW_LITERAL | Traits::NUMBER_ADDEND))
            & (!has(Traits::SCALAR_SECOND) | (self.commutes & !has(Traits::SCALAR_FIRST)));
        let is_short = !self.base.is(OpcodeFlags::LONG) | may_shrink;
        WORD * (2 - i32::from(is_short) + i32::from(has(Traits::NEW_LITERAL)))
    }
}

impl Wish {
    #[inline(always)]
    fn offer_count(&self) -> u8 {
        1 + u8::from(self.offers[1].is_some())
    }
}

#[inline(always)]
fn offer_traits(function: &Function, slot: &Slot, operands: &[Operand], offer: &Offer) -> Traits {
    let is_there = || match offer.operand {
        Operand::Imm(number) => operands.iter().any(|operand| operand.as_imm() == Some(number)),
        _ => operands.contains(&offer.operand),
    };
    let mut traits = Traits::of_source(function, slot, &offer.operand);
    traits.set(Traits::NEW_LITERAL, offer.is_literal && !is_there());
    traits.set(Traits::STAYS_LONG, offer.modifiers.is_some_and(|bits| bits != 0));
    traits.set(Traits::FRAME_INDEX, offer.rule == Rule::FrameIndex);
    traits
}

/// What an offer is worth though its register's definition stays: a shorter life for that register.
#[inline(always)]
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
