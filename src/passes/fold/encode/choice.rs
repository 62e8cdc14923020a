//! The choice of operands: which candidates one instruction takes, and in which form.
//!
//! An instruction has one literal at most, and one or two places on the constant bus, so its operands compete. Each has
//! up to two candidates. Every combination of them is given a net gain: what the definitions that may then go are worth,
//! less the bytes that the instruction grows by. The combinations are tried from the largest gain down, each in every
//! form of the opcode, and the first that the judge accepts is taken. So the order of use lists decides nothing.
//!
//! ```text
//! %1:sreg_32 = S_MOV_B32 1000
//! %2:vgpr_32 = COPY %s
//! %3:vgpr_32 = V_SUB_U32_e64 %2, %1
//! ```
//!
//! Here `%2` has the candidate `%s`, and `%1` has 1000. If this is their only user, each is worth 28 bytes. Taking both
//! gains most, and gfx1030 can encode that. On gfx900 both would need the one place on the bus, so the judge refuses every
//! form. It also refuses `%s` alone, beside the scalar `%1`. That leaves 1000 alone, which no long form has room for, and
//! which a short one takes only as its first source. The result is `V_SUBREV_U32_e32 1000, %2`.

use smallvec::SmallVec;

use super::candidates::{Candidate, Use};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Inst, Operand, VReg, has_blank_fields};
use crate::passes::fold::cost::{FOUR_BYTES, MASK_COPY, Size, tie_breaker};
use crate::passes::fold::forms::{self, Form, Literal};
use crate::passes::fold::values::{Map, Reader};
use crate::target::{Banks, Desc, OpcodeFlags, Slot, Takes};

/// Of more operands, the rest wait until some of these are folded.
pub(super) const MAX_FOLDABLE: usize = 3;

bitflags::bitflags! {
    /// What decides the size of an instruction, and how it is encoded.
    #[derive(Clone, Copy, Default)]
    struct Traits: u8 {
        /// The source is no vector register.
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
        if operand.as_reg().is_some_and(|reg| function.banks(reg.reg) != Banks::SCALAR) {
            return Self::empty();
        }
        match slot.source {
            Some(0) => Self::SCALAR_FIRST,
            Some(1) => Self::SCALAR_SECOND,
            // A third source that takes only a register is a lane mask.
            Some(_) if slot.takes == Takes::Register => Self::empty(),
            Some(_) if operand.as_imm().is_some() => Self::SCALAR_ADDEND | Self::NUMBER_ADDEND,
            Some(_) => Self::SCALAR_ADDEND,
            None => Self::empty(),
        }
    }

    fn of_candidate(function: &Function, slot: &Slot, operands: &[Operand], candidate: &Candidate) -> Self {
        let mut traits = Self::of_source(function, slot, &candidate.operand);
        traits.set(Self::NEW_LITERAL, candidate.is_literal && !operands.contains(&candidate.operand));
        traits.set(Self::STAYS_LONG, candidate.modifiers.is_some_and(|bits| bits != 0));
        traits.set(Self::FRAME_INDEX, candidate.rule == Rule::FRAME_INDEX);
        traits
    }
}

/// An operand that has candidates.
struct Foldable {
    position: usize,
    vreg: VReg,
    /// Of the operand as it is.
    traits: Traits,
    candidates: SmallVec<[(Candidate, Traits); 2]>,
}

/// For each foldable operand, the index of the candidate that is taken, if one is.
type Picks = [Option<u8>; MAX_FOLDABLE];

/// An instruction in a form that can hold any candidate, with what it could take.
pub(crate) struct Choice<'t> {
    inst: Inst,
    own: Desc<'t>,
    general: Desc<'t>,
    /// The instruction in the general form.
    draft: Draft,
    commutes: bool,
    has_fixed_frame: bool,
    /// Of all but the foldable operands.
    traits: Traits,
    foldable: SmallVec<[Foldable; MAX_FOLDABLE]>,
}

impl<'t> Choice<'t> {
    /// `None` if no operand has a candidate.
    pub fn new(editor: &'t Editor, map: &Map, inst: Inst, site: Site) -> Option<Self> {
        let function = editor.function();
        let (_, own, operands) = function.contents(inst);
        if own.opcode.is_copy_like() {
            return None;
        }
        let is_tied = |slot: &Slot| slot.tied.is_some() && map.may_fold(&operands[usize::from(slot.position)]);
        let is_general = own.is(OpcodeFlags::LONG) && !(own.has_tie && own.values().iter().any(is_tied));
        let draft = if is_general { Draft::of(function, inst) } else { Draft::in_most_general_form(function, inst) };
        let general = function.target().desc(draft.opcode);
        let family = function.target().family(general, own);
        let mut choice = Self {
            inst,
            own,
            general,
            commutes: family.commutes,
            has_fixed_frame: map.has_fixed_frame,
            traits: Traits::empty(),
            foldable: SmallVec::new(),
            draft,
        };
        for slot in &general.values()[general.def_count()..] {
            match choice.foldable_operand(editor, map, slot, Reader::of(own, site)) {
                Some(foldable) => choice.foldable.push(foldable),
                None => {
                    choice.traits |=
                        Traits::of_source(function, slot, &choice.draft.operands[usize::from(slot.position)])
                }
            }
        }
        if choice.foldable.is_empty() {
            return None;
        }
        choice
            .traits
            .set(Traits::STAYS_LONG, !family.has_short_member || !has_blank_fields(general, &choice.draft.operands));
        Some(choice)
    }

    fn foldable_operand(&self, editor: &Editor, map: &Map, slot: &Slot, reader: Reader) -> Option<Foldable> {
        let function = editor.function();
        let operands = &self.draft.operands;
        let position = usize::from(slot.position);
        let operand = &operands[position];
        if !map.may_fold(operand) || slot.takes == Takes::Anything || self.foldable.len() == MAX_FOLDABLE {
            return None;
        }
        let vreg = operand.vreg()?;
        let source = map.source(editor.uses(), operand, reader)?;
        let [first, second] =
            Use { desc: self.general, slot, operands, source: &source, reader }.candidates(editor, map);
        let first = first?;
        let mut traits = Traits::of_source(function, slot, operand);
        if self.own.has_tie && slot.source == Some(2) {
            // A copy of a subregister costs nothing once registers are allocated, and keeps the short form.
            let is_piece =
                first.rule == Rule::REGISTER && first.operand.as_reg().is_some_and(|reg| !reg.sub.is_whole());
            if is_piece && second.is_none() {
                return None;
            }
            // The short form overwrites its addend, so a later pass takes the long one if others read that.
            traits.set(Traits::STAYS_LONG, editor.uses().count(vreg) > 1);
        }
        let mut candidates = SmallVec::new();
        for candidate in [Some(first), second].into_iter().flatten() {
            candidates.push((candidate, Traits::of_candidate(function, slot, operands, &candidate)));
        }
        Some(Foldable { position, vreg, traits, candidates })
    }

    /// The registers that it could do without, one for each foldable operand.
    pub fn registers(&self) -> impl Iterator<Item = VReg> {
        self.foldable.iter().map(|operand| operand.vreg)
    }

    /// The least growth with which all uses of one register can be folded, the rest staying as it is.
    pub fn growth_for(&self, editor: &Editor, vreg: VReg) -> Option<Size> {
        for wanted in 0..2 {
            let mut picks = Picks::default();
            for (pick, operand) in picks.iter_mut().zip(&self.foldable) {
                if operand.vreg == vreg {
                    *pick = Some(wanted.min(operand.candidates.len() as u8 - 1));
                }
            }
            // In a callee, frame lowering may compute the address anew for each instruction that names it.
            let repeats_address = self.traits(picks).contains(Traits::FRAME_INDEX) && !self.has_fixed_frame;
            if !picks.contains(&Some(wanted)) || repeats_address {
                continue;
            }
            if let Some(form) = self.first_legal_form(editor, picks) {
                let copy = if form.mask_copy.is_some() { MASK_COPY } else { 0 };
                return Some(self.size(picks) + copy - self.size(Picks::default()));
            }
        }
        None
    }

    /// The legal combination with the largest net gain, if any has one. `gains` has one for each foldable operand.
    pub(super) fn best(&self, editor: &Editor, gains: [Size; MAX_FOLDABLE]) -> Option<(Form, SmallVec<[Rule; 8]>)> {
        let own_size = self.size(Picks::default());
        let mut ranked = SmallVec::<[(Size, Picks); 8]>::new();
        for picks in self.combinations() {
            let mut net = own_size - self.size(picks);
            for (index, candidate) in self.taken(picks) {
                net += gains[index] + tie_breaker(candidate.rule, candidate.is_literal);
            }
            if net > 0 {
                ranked.push((net, picks));
            }
        }
        ranked.sort_unstable_by_key(|&(net, picks)| (-net, picks));
        for (_, picks) in ranked {
            let Some(form) = self.first_legal_form(editor, picks) else { continue };
            let mut rules = self.taken(picks).map(|(_, candidate)| candidate.rule).collect();
            form.add_rules(editor.function(), self.own, &mut rules);
            if editor.log().allows(&rules) {
                return Some((form, rules));
            }
        }
        None
    }

    fn combinations(&self) -> SmallVec<[Picks; 8]> {
        let mut all = SmallVec::from_slice(&[Picks::default()]);
        for (index, operand) in self.foldable.iter().enumerate() {
            for earlier in 0..all.len() {
                for pick in 0..operand.candidates.len() as u8 {
                    let mut picks: Picks = all[earlier];
                    picks[index] = Some(pick);
                    all.push(picks);
                }
            }
        }
        all
    }

    /// The candidates that are picked, each with the index of its operand.
    fn taken(&self, picks: Picks) -> impl Iterator<Item = (usize, &Candidate)> {
        let operands = self.foldable.iter().enumerate();
        operands.filter_map(move |(index, operand)| Some((index, &operand.candidates[usize::from(picks[index]?)].0)))
    }

    fn traits(&self, picks: Picks) -> Traits {
        let mut traits = self.traits;
        for (operand, pick) in self.foldable.iter().zip(picks) {
            traits |= pick.map_or(operand.traits, |pick| operand.candidates[usize::from(pick)].1);
        }
        traits
    }

    fn first_legal_form(&self, editor: &Editor, picks: Picks) -> Option<Form> {
        let mut draft = self.draft.clone();
        for (index, candidate) in self.taken(picks) {
            candidate.apply(self.general, self.foldable[index].position, &mut draft.operands);
        }
        let traits = self.traits(picks);
        // Frame lowering is free to regroup a sum only if its carry is marked dead.
        if traits.contains(Traits::FRAME_INDEX) && !editor.needs_other_results(self.inst) {
            draft.mark_other_results_dead();
        }
        // A frame index may stand where no other literal can.
        let is_added = traits.contains(Traits::NEW_LITERAL) && !traits.contains(Traits::FRAME_INDEX);
        let literal = if is_added { Literal::Added } else { Literal::Unchanged };
        forms::first_legal(editor, self.inst, self.own, &draft, literal)
    }

    /// The likely size in the final code, leaving out a literal that was there already.
    fn size(&self, picks: Picks) -> Size {
        let traits = self.traits(picks);
        let has = |wanted| traits.contains(wanted);
        let addend_fits = !has(Traits::SCALAR_ADDEND) || has(Traits::NEW_LITERAL | Traits::NUMBER_ADDEND);
        let second_fits = !has(Traits::SCALAR_SECOND) || (self.commutes && !has(Traits::SCALAR_FIRST));
        let may_shrink = !has(Traits::STAYS_LONG) && addend_fits && second_fits;
        let mut size = FOUR_BYTES;
        if self.general.is(OpcodeFlags::LONG) && !may_shrink {
            size += FOUR_BYTES;
        }
        if has(Traits::NEW_LITERAL) {
            size += FOUR_BYTES;
        }
        size
    }
}
