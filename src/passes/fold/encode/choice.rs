//! The sets of candidates that one instruction could take, with their sizes.

use smallvec::SmallVec;

use super::forms::{self, Form, Literal};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Inst, Operand, VReg, has_blank_fields};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::values::{Candidate, Map, Reader, Use};
use crate::target::{Banks, Desc, OpcodeFlags, Slot, Takes};

/// Sizes and gains are in sixteenths of a byte.
const BYTE: i32 = 16;
pub(super) const WORD: i32 = 4 * BYTE;
/// What it is worth to be rid of an instruction, besides its bytes.
pub(super) const INSTRUCTION: i32 = 20 * BYTE;
/// A mask that is left in the carry register has to be copied out about every second time.
const MASK_COPY: i32 = (INSTRUCTION + WORD) / 2;
/// Of more operands, the rest wait until some of these are folded.
pub(super) const MAX_FOLDABLE: usize = 3;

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

/// An operand that has candidates.
#[derive(Clone, Copy)]
struct Foldable {
    position: u8,
    vreg: VReg,
    /// The first is always there.
    candidates: [Option<Candidate>; 2],
    /// Of the operand as it is, and then of each candidate.
    traits: [Traits; 3],
}

/// For each foldable operand, the number of the candidate that is taken, counted from 1.
type Picks = [u8; MAX_FOLDABLE];

/// An instruction in a form that can hold any candidate, with what it could take.
pub(in crate::passes::fold) struct Choice<'t> {
    inst: Inst,
    own: Desc<'t>,
    base: Desc<'t>,
    /// The instruction in that form, where it has another.
    general: Option<Box<Draft>>,
    commutes: bool,
    has_fixed_frame: bool,
    /// Of all but the foldable operands.
    traits: Traits,
    foldable: [Option<Foldable>; MAX_FOLDABLE],
}

/// The instruction with some candidates folded into it.
pub(in crate::passes::fold) struct Folded {
    draft: Draft,
    form: Form,
    rules: SmallVec<[Rule; 8]>,
}

impl Folded {
    pub fn commit(&self, editor: &mut Editor, inst: Inst) {
        if editor.begin(&self.rules).is_some() {
            self.form.commit(editor, inst, &self.draft);
        }
    }
}

impl<'t> Choice<'t> {
    /// `None` if no operand has a candidate.
    pub fn new(editor: &'t Editor, map: &Map, inst: Inst, site: Site) -> Option<Self> {
        let (function, target) = (&*editor.function, editor.function.target());
        let (own, operands) = (target.desc(function.opcode(inst)), function.operands(inst));
        let is_tied = |slot: &Slot| slot.tied.is_some() && map.is_promising(&operands[usize::from(slot.position)]);
        let is_general = own.is(OpcodeFlags::LONG) && !(own.has_tie && own.values().iter().any(is_tied));
        let general = if is_general { None } else { forms::more_general(function, inst).map(Box::new) };
        let (base, operands) =
            general.as_ref().map_or((own, operands), |draft| (target.desc(draft.opcode), &draft.operands[..]));
        let (reader, mut traits, mut foldable, mut count) =
            (Reader::of(own, site), Traits::empty(), [None; MAX_FOLDABLE], 0);
        for slot in &base.values()[base.def_count()..] {
            let operand = &operands[usize::from(slot.position)];
            let as_it_is = Traits::of_source(function, slot, operand);
            if map.is_promising(operand)
                && slot.takes != Takes::Anything
                && count < MAX_FOLDABLE
                && let Some((source, vreg)) = map.source(&editor.uses, operand, reader).zip(operand.vreg())
                && let candidates @ [Some(_), _] =
                    (Use { desc: base, slot, operands, source: &source, reader }).candidates(editor, map)
            {
                // A copy of a subregister costs nothing once registers are allocated, and keeps the short form.
                let is_piece = |it: &Candidate| {
                    it.rule == Rule::Register && it.operand.as_reg().is_some_and(|reg| !reg.sub.is_whole())
                };
                if own.has_tie
                    && slot.source == Some(2)
                    && candidates[1].is_none()
                    && candidates[0].as_ref().is_some_and(is_piece)
                {
                    traits |= as_it_is;
                    continue;
                }
                let of = |candidate: &Option<Candidate>| {
                    candidate.as_ref().map_or(as_it_is, |it| candidate_traits(function, slot, operands, it))
                };
                let mut traits = [as_it_is, of(&candidates[0]), of(&candidates[1])];
                // The short form overwrites its addend, so a later pass takes the long one if others read that.
                if own.has_tie && slot.source == Some(2) && editor.uses.count(vreg) > 1 {
                    traits[0] |= Traits::STAYS_LONG;
                }
                foldable[count] = Some(Foldable { position: slot.position, vreg, candidates, traits });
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
        Some(Self {
            inst,
            own,
            base,
            general,
            commutes: family.commutes,
            has_fixed_frame: map.has_fixed_frame,
            traits,
            foldable,
        })
    }

    /// The registers that it could do without.
    pub fn registers(&self) -> [Option<VReg>; MAX_FOLDABLE] {
        std::array::from_fn(|index| self.foldable[index].as_ref().map(|operand| operand.vreg))
    }

    /// The least growth with which all uses of one register can be folded, the rest staying as it is.
    pub fn alone(&self, editor: &Editor, vreg: VReg) -> Option<i32> {
        for pick in 1..=2 {
            let mut picks = Picks::default();
            for (own, operand) in picks.iter_mut().zip(&self.foldable) {
                *own = operand
                    .as_ref()
                    .filter(|operand| operand.vreg == vreg)
                    .map_or(0, |operand| pick.min(operand.candidate_count()));
            }
            // In a callee, frame lowering may compute the address anew for each instruction that names it.
            if !picks.contains(&pick) || (self.traits(picks).contains(Traits::FRAME_INDEX) && !self.has_fixed_frame) {
                continue;
            }
            if let Some(form) = self.encode(editor, picks, &mut self.draft(editor.function)) {
                let copy = if form.mask_copy.is_some() { MASK_COPY } else { 0 };
                return Some(self.size(picks) + copy - self.size(Picks::default()));
            }
        }
        None
    }

    /// The legal set of candidates with the largest net gain, if any has one.
    pub fn best(&self, editor: &Editor, gains: [i32; MAX_FOLDABLE]) -> Option<Folded> {
        let own_size = self.size(Picks::default());
        let counts: Picks =
            std::array::from_fn(|index| self.foldable[index].as_ref().map_or(0, Foldable::candidate_count));
        let mut ranked: SmallVec<[(i32, Picks); 8]> = SmallVec::new();
        let mut picks = Picks::default();
        // Counts through every combination but the empty one.
        while let Some(index) = (0..MAX_FOLDABLE).find(|&index| picks[index] < counts[index]) {
            (0..MAX_FOLDABLE).for_each(|earlier| picks[earlier] *= u8::from(earlier >= index));
            picks[index] += 1;
            let mut net = own_size - self.size(picks);
            self.for_each_taken(picks, |index, _, candidate| net += gains[index] + side_benefit(candidate));
            if net > 0 {
                ranked.push((-net, picks));
            }
        }
        ranked.sort_unstable();
        ranked.iter().find_map(|&(_, picks)| {
            let (mut draft, mut rules) = (self.draft(editor.function), SmallVec::new());
            let form = self.encode(editor, picks, &mut draft)?;
            self.for_each_taken(picks, |_, _, candidate| rules.push(candidate.rule));
            rules.extend(form.rules(self.own, editor.function.target().desc(draft.opcode)));
            editor.log.allows(&rules).then_some(Folded { draft, form, rules })
        })
    }

    /// Visits the number and the position of each operand that is folded, with its candidate.
    fn for_each_taken(&self, picks: Picks, mut visit: impl FnMut(usize, usize, &Candidate)) {
        for (index, (operand, pick)) in self.foldable.iter().zip(picks).enumerate() {
            if let Some(operand) = operand.as_ref().filter(|_| pick > 0)
                && let Some(candidate) = &operand.candidates[usize::from(pick > 1)]
            {
                visit(index, operand.position.into(), candidate);
            }
        }
    }

    fn traits(&self, picks: Picks) -> Traits {
        let picked = self
            .foldable
            .iter()
            .zip(picks)
            .filter_map(|(operand, pick)| operand.as_ref()?.traits.get(usize::from(pick)));
        picked.fold(self.traits, |all, &traits| all | traits)
    }

    fn draft(&self, function: &Function) -> Draft {
        self.general.as_deref().map_or_else(|| Draft::of(function, self.inst), Draft::clone)
    }

    fn encode(&self, editor: &Editor, picks: Picks, draft: &mut Draft) -> Option<Form> {
        self.for_each_taken(picks, |_, position, candidate| candidate.apply(self.base, position, &mut draft.operands));
        // A frame index may stand where no other literal can.
        let traits = self.traits(picks);
        // Frame lowering is free to regroup a sum only if its carry is marked dead.
        if traits.contains(Traits::FRAME_INDEX) && !needs_other_results(editor, self.inst) {
            draft.kill_other_results();
        }
        let is_added = traits.contains(Traits::NEW_LITERAL) && !traits.contains(Traits::FRAME_INDEX);
        let literal = if is_added { Literal::Added } else { Literal::Unchanged };
        forms::first_legal(editor, self.inst, self.own, draft, literal)
    }

    /// The likely size in the final code, leaving out a literal that was there already.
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

impl Foldable {
    fn candidate_count(&self) -> u8 {
        1 + u8::from(self.candidates[1].is_some())
    }
}

fn candidate_traits(function: &Function, slot: &Slot, operands: &[Operand], candidate: &Candidate) -> Traits {
    let is_there = || match candidate.operand {
        Operand::Imm(number) => operands.iter().any(|operand| operand.as_imm() == Some(number)),
        _ => operands.contains(&candidate.operand),
    };
    let mut traits = Traits::of_source(function, slot, &candidate.operand);
    traits.set(Traits::NEW_LITERAL, candidate.is_literal && !is_there());
    traits.set(Traits::STAYS_LONG, candidate.modifiers.is_some_and(|bits| bits != 0));
    traits.set(Traits::FRAME_INDEX, candidate.rule == Rule::FrameIndex);
    traits
}

/// What a candidate is worth though its register's definition stays: a shorter life for that register.
fn side_benefit(candidate: &Candidate) -> i32 {
    match candidate.rule {
        Rule::FrameIndex => -1,
        // The value before its sign was changed lives longer instead.
        Rule::SignModifier => 0,
        Rule::Register | Rule::OtherBank => 2,
        _ if candidate.is_literal => 1,
        _ => 3,
    }
}
