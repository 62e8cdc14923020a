//! The cost model: decides which operands get an instruction's literal and its places on the constant bus.
//!
//! A definition goes only when all its uses are folded. So each round first asks, for every shared register,
//! whether all its uses could be and at what cost in bytes, and then lets each instruction take the offers
//! that gain most.

use smallvec::SmallVec;

use super::forms::{self, Family, Form};
use super::map::Map;
use super::offers::{Offer, Use};
use super::{LiveFlags, Spot};
use crate::legality::Illegal;
use crate::mir::{Function, IdVec, Operand, VReg};
use crate::passes::Rule;
use crate::passes::draft::Draft;
use crate::passes::editor::Editor;
use crate::target::{Banks, Desc, OpcodeFlags, Role, Takes};

/// Gains are in sixteenths of a byte.
const BYTE: i32 = 16;
/// What it is worth to be rid of an instruction, besides its bytes.
const INSTRUCTION: i32 = 12 * BYTE;
const WORD: i32 = 4 * BYTE;
/// A mask that is left in the carry register has to be copied out about every second time.
const MASK_COPY: i32 = (INSTRUCTION + WORD) / 2;
/// Of more operands, the rest wait for the next round.
const MAX_WISHES: usize = 3;

/// An operand that has offers.
pub(super) struct Wish {
    pub position: usize,
    pub vreg: VReg,
    pub offers: SmallVec<[Offer; 3]>,
}

/// For each wish, the number of the offer that is taken, counted from 1.
type Picks = [u8; MAX_WISHES];

/// An instruction in its most general form, with what it could take.
pub(super) struct Choice {
    spot: Spot,
    pub base: Draft,
    family: Family,
    pub wishes: SmallVec<[Wish; MAX_WISHES]>,
}

/// Of the uses of one register.
#[derive(Clone, Copy, Default)]
struct Account {
    foldable: u32,
    /// What folding them all adds.
    growth: i32,
}

/// One round over the instructions. Those that can never take anything leave the list.
pub(super) fn round(editor: &mut Editor, map: &Map, live: &LiveFlags, open: &mut Vec<Spot>) {
    let mut accounts: IdVec<VReg, Account> = IdVec::filled(editor.function.regs.len(), Account::default());
    let mut growths = Vec::with_capacity(open.len());
    open.retain(|&spot| {
        let Some(choice) = Choice::new(editor, map, spot) else { return false };
        // The growth at each wish, or `None` where it is stuck. A lone use is simply tried later.
        let mut growth = [Some(0); MAX_WISHES];
        for (index, wish) in choice.wishes.iter().enumerate().filter(|(_, wish)| editor.uses.count(wish.vreg) > 1) {
            let sharers = choice.wishes.iter().filter(|other| other.vreg == wish.vreg).count() as i32;
            growth[index] = choice.alone(editor, live, wish.vreg).ok().map(|growth| growth / sharers);
            if let Some(growth) = growth[index] {
                accounts[wish.vreg].foldable += 1;
                accounts[wish.vreg].growth += growth;
            }
        }
        let is_hopeless = growth[..choice.wishes.len()].iter().all(Option::is_none) && !choice.repeats_a_source(editor);
        growths.extend((!is_hopeless).then_some(growth));
        !is_hopeless
    });

    let mut growths = growths.into_iter();
    open.retain(|&spot| {
        let growth = growths.next().unwrap_or_default();
        let Some(choice) = Choice::new(editor, map, spot) else { return false };
        let mut gains = [0; MAX_WISHES];
        for (index, wish) in choice.wishes.iter().enumerate() {
            let (count, account) = (editor.uses.count(wish.vreg), accounts[wish.vreg]);
            let worth = worth(editor.function, map, wish.vreg);
            gains[index] = match growth[index] {
                _ if count == 1 => worth,
                Some(own) if account.foldable >= count && worth >= account.growth => {
                    own + (worth - account.growth) / count as i32 + 1
                }
                _ => 0,
            };
        }
        let Some((picks, form)) = choice.best(editor, live, gains) else {
            return choice.wishes.iter().any(|wish| editor.uses.count(wish.vreg) > 1);
        };
        for (index, wish) in choice.wishes.iter().enumerate() {
            let account = &mut accounts[wish.vreg];
            account.foldable = account.foldable.saturating_sub(1);
            account.growth -= growth[index].unwrap_or(0);
            if let Some(offer) = picks[index].checked_sub(1).map(|pick| wish.offers[usize::from(pick)]) {
                editor.report.fired(offer.rule);
            }
        }
        form.commit(editor, spot.inst);
        true
    });
}

/// What is saved when the register's definition goes.
pub(super) fn worth(function: &Function, map: &Map, vreg: VReg) -> i32 {
    let Some(entry) = map.get(vreg).filter(|_| !function.regs[vreg].tracked) else { return 0 };
    i32::from(entry.bits.div_ceil(32)) * (INSTRUCTION + WORD) + WORD
}

impl Choice {
    /// `None` if no operand has an offer.
    pub fn new(editor: &Editor, map: &Map, spot: Spot) -> Option<Self> {
        let function = &*editor.function;
        function.block_of(spot.inst)?;
        let (target, reader) = (function.target(), spot.reader(function));
        let base = forms::most_general(function, spot.inst);
        let desc = target.desc(base.opcode);
        let mut wishes = SmallVec::new();
        for position in
            (desc.def_count()..desc.slots().len()).filter(|&position| desc.slots()[position].takes != Takes::Anything)
        {
            let operand = &base.operands[position];
            let Some((source, vreg)) = map.source(&editor.uses, operand, reader).zip(operand.vreg()) else { continue };
            let offers = Use { desc, operands: &base.operands, position, source: &source, reader }.offers(editor, map);
            if !offers.is_empty() && wishes.len() < MAX_WISHES {
                wishes.push(Wish { position, vreg, offers });
            }
        }
        (!wishes.is_empty()).then(|| Self { spot, family: Family::of(target, base.opcode), base, wishes })
    }

    /// Whether wishes for different registers may succeed only together.
    fn repeats_a_source(&self, editor: &Editor) -> bool {
        self.wishes.len() > 1 && editor.function.target().flags(self.base.opcode).contains(OpcodeFlags::REPEATED_SOURCE)
    }

    /// The least growth with which all uses of one register can be folded, the rest staying as it is.
    /// The error comes with the draft that it is about.
    pub fn alone(&self, editor: &Editor, live: &LiveFlags, vreg: VReg) -> Result<i32, Box<(Illegal, Draft)>> {
        let mut failure = None;
        let own_bytes = self.bytes(editor.function, &self.base.operands, false);
        for pick in 1..=3 {
            let mut picks = Picks::default();
            for (index, wish) in self.wishes.iter().enumerate().filter(|(_, wish)| wish.vreg == vreg) {
                picks[index] = pick.min(wish.offers.len() as u8);
            }
            if !picks.contains(&pick) {
                break;
            }
            let (draft, adds_literal) = self.draft(editor.function, picks);
            match self.encode(editor, live, &draft, adds_literal) {
                Ok(form) => {
                    let copy = if form.mask_copy.is_some() { MASK_COPY } else { 0 };
                    return Ok(self.bytes(editor.function, &draft.operands, adds_literal) + copy - own_bytes);
                }
                Err(illegal) => failure = Some((illegal, draft)),
            }
        }
        Err(Box::new(failure.unwrap_or_else(|| (crate::legality::Fault::NeedsRegister.at(0), self.base.clone()))))
    }

    /// The legal set of offers with the largest net gain, if any has one.
    fn best(&self, editor: &Editor, live: &LiveFlags, gains: [i32; MAX_WISHES]) -> Option<(Picks, Form)> {
        let function = &*editor.function;
        let own_bytes = self.bytes(function, &self.base.operands, false);
        let mut ranked: SmallVec<[(i32, Picks); 8]> = SmallVec::new();
        let mut picks = Picks::default();
        // Counts through every combination but the empty one.
        while let Some(index) =
            (0..self.wishes.len()).find(|&index| usize::from(picks[index]) < self.wishes[index].offers.len())
        {
            picks[..index].fill(0);
            picks[index] += 1;
            let (draft, adds_literal) = self.draft(function, picks);
            let gain: i32 = self.taken(picks).map(|(index, offer)| gains[index] + side_benefit(offer)).sum();
            let net = gain - (self.bytes(function, &draft.operands, adds_literal) - own_bytes);
            if net > 0 {
                ranked.push((-net, picks));
            }
        }
        ranked.sort_unstable();
        ranked.into_iter().find_map(|(_, picks)| {
            let (draft, adds_literal) = self.draft(function, picks);
            Some((picks, self.encode(editor, live, &draft, adds_literal).ok()?))
        })
    }

    fn taken(&self, picks: Picks) -> impl Iterator<Item = (usize, &Offer)> {
        let wishes = self.wishes.iter().enumerate();
        wishes.filter_map(move |(index, wish)| Some((index, &wish.offers[usize::from(picks[index].checked_sub(1)?)])))
    }

    /// The base with offers taken, and whether that adds a literal.
    fn draft(&self, function: &Function, picks: Picks) -> (Draft, bool) {
        let (desc, mut draft) = (function.target().desc(self.base.opcode), self.base.clone());
        let mut adds_literal = false;
        for (index, offer) in self.taken(picks) {
            adds_literal |= offer.is_literal && !self.base.operands.contains(&offer.operand);
            offer.apply(desc, self.wishes[index].position, &mut draft.operands);
        }
        (draft, adds_literal)
    }

    fn encode(&self, editor: &Editor, live: &LiveFlags, draft: &Draft, adds_literal: bool) -> Result<Form, Illegal> {
        let target = editor.function.target();
        // A later pass shrinks what it can, but only makes a form with an embedded literal in some cases.
        let has_addend = target
            .desc(draft.opcode)
            .position(Role::Src2)
            .is_some_and(|position| draft.operands[position].as_imm().is_some());
        self.family.first_legal(editor, live, self.spot.inst, draft, adds_literal && has_addend)
    }

    /// The likely size in the final code, leaving out a literal that was there already.
    fn bytes(&self, function: &Function, operands: &[Operand], adds_literal: bool) -> i32 {
        let desc = function.target().desc(self.base.opcode);
        let is_short = !desc.is(OpcodeFlags::LONG)
            || (self.family.has_short && self.may_shrink(function, desc, operands, adds_literal));
        WORD * (2 - i32::from(is_short) + i32::from(adds_literal))
    }

    fn may_shrink(&self, function: &Function, desc: Desc, operands: &[Operand], adds_literal: bool) -> bool {
        let is_vector =
            |position: usize| operands[position].as_reg().is_some_and(|reg| function.banks(reg.reg) != Banks::SCALAR);
        let has_vector = |role| desc.position(role).is_none_or(is_vector);
        let is_data = |&position: &usize| desc.slots()[position].element.is_some();
        let addend_fits = desc
            .position(Role::Src2)
            .filter(is_data)
            .is_none_or(|position| is_vector(position) || (adds_literal && operands[position].as_imm().is_some()));
        let is_plain = desc
            .slots()
            .iter()
            .zip(operands)
            .all(|(slot, operand)| slot.takes != Takes::Field || *operand == Operand::Imm(0));
        is_plain && addend_fits && (has_vector(Role::Src1) || (self.family.commutes && has_vector(Role::Src0)))
    }
}

/// What an offer is worth though its register's definition stays: a shorter life for that register.
fn side_benefit(offer: &Offer) -> i32 {
    match offer.rule {
        // The value before its sign was changed lives longer instead.
        Rule::SignModifier => 0,
        Rule::Register | Rule::OtherBank => 2,
        _ if offer.is_literal => 1,
        _ => 3,
    }
}
