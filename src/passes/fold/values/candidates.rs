//! What could stand in an operand in place of the register that it reads.

use super::constants::{Spelling, has_sign_modifiers, spell_constant};
use super::map::{Map, Reader, Slice, Source};
use crate::edit::{Editor, Rule};
use crate::legality::{Encoded, encode_constant};
use crate::mir::modifiers::{ABS, NEG};
use crate::mir::{Function, Operand, Reg};
use crate::target::{Desc, Element, OpcodeFlags, Role, Slot};

#[derive(Clone, Copy, Debug)]
pub(in crate::passes::fold) struct Candidate {
    pub operand: Operand,
    /// The low byte of the source's modifiers, where they change.
    pub modifiers: Option<u8>,
    pub rule: Rule,
    pub is_literal: bool,
}

impl Candidate {
    fn new(operand: Operand, rule: Rule) -> Self {
        Self { operand, modifiers: None, rule, is_literal: operand.as_reg().is_none() }
    }

    pub fn apply(&self, desc: Desc, position: usize, operands: &mut [Operand]) {
        operands[position] = self.operand;
        if let Some((bits, position)) = self.modifiers.and_then(|bits| Some((bits, desc.modifiers_of(position)?))) {
            operands[position] = Operand::Imm(operands[position].as_imm().unwrap_or(0) & !0xFF | i64::from(bits));
        }
    }
}

/// One operand of an instruction or a draft, and what it reads.
pub(in crate::passes::fold) struct Use<'a> {
    pub desc: Desc<'a>,
    pub slot: &'a Slot,
    pub operands: &'a [Operand],
    pub source: &'a Source,
    pub reader: Reader,
}

impl Use<'_> {
    pub fn modifiers(&self) -> Option<i64> {
        self.operands[usize::from(self.slot.modifiers?)].as_imm()
    }

    /// Up to two candidates, the most wanted first. None of them is judged yet.
    pub fn candidates(&self, editor: &Editor, map: &Map) -> [Option<Candidate>; 2] {
        let constant = self.constant(editor, map);
        let inline = constant.filter(|candidate| !candidate.is_literal);
        if inline.is_some() || self.desc.is(OpcodeFlags::INLINE_ONLY) {
            return [inline, None];
        }
        let is_enabled = |candidate: &Candidate| editor.log.is_enabled(candidate.rule);
        let register = self.other_bank(editor.function).filter(is_enabled).or_else(|| self.same_bank(editor.function));
        let literal = constant.filter(|candidate| self.may_take_literal(editor.function, candidate));
        let other = literal.or_else(|| self.symbol(editor, map)).or_else(|| self.signed(editor, map));
        let [register, other] = [register, other].map(|candidate| candidate.filter(is_enabled));
        if register.is_some() { [register, other] } else { [other, None] }
    }

    /// Rules out early the literals that no form can encode.
    fn may_take_literal(&self, function: &Function, candidate: &Candidate) -> bool {
        let (target, limits, desc) = (function.target(), function.target().limits(), self.desc);
        let is_wide = |(element, value): (Element, i64)| {
            element.bits() == 64 && encode_constant(limits, element, value) == Encoded::Wide
        };
        let has_short_form = || {
            let is_modified = |role| desc.position(role).is_some_and(|position| !self.operands[position].is_zero());
            target.family(desc, desc).has_short_twin && !Role::MODIFIERS.into_iter().any(is_modified)
        };
        (!self.slot.element.zip(candidate.operand.as_imm()).is_some_and(is_wide)
            || limits.wide_literal
            || desc.is(OpcodeFlags::ANY_CONSTANT))
            && (limits.long_literal || !desc.is(OpcodeFlags::LONG) || has_short_form())
    }

    /// Whether some form of the instruction may have a candidate besides an earlier register of the same bank.
    pub fn may_have_others(&self, editor: &Editor, map: &Map, constant: Option<&Candidate>) -> bool {
        let (source, is_source) = (self.source, self.slot.source.is_some());
        let has_other_slot = self.slot.tied.is_some() || !self.desc.is(OpcodeFlags::LONG);
        source.earliest != source.same_bank
            || constant.is_some_and(|constant| !constant.is_literal || self.may_take_literal(editor.function, constant))
            || (is_source && has_other_slot && source.constant().is_some())
            || map.symbol(source).is_some()
            || (is_source && map.signed(&editor.uses, source, self.reader).is_some())
    }

    pub fn constant(&self, editor: &Editor, map: &Map) -> Option<Candidate> {
        let (target, source, element) = (editor.function.target(), self.source, self.slot.element?);
        let is_accumulator = source.bits > element.bits().max(32);
        let value = if is_accumulator {
            let splat = map.splat(&editor.uses, source, element.bits().max(32), self.reader);
            splat.filter(|&value| {
                value == 0 || (self.desc.is(OpcodeFlags::MATRIX) && element.bits() >= 32 && !element.is_packed())
            })?
        } else {
            source.constant().filter(|_| source.bits >= element.bits())?
        };
        let Spelling { value, modifiers, is_inline } =
            spell_constant(target, self.desc, element, value, self.modifiers())?;
        let rule = match modifiers {
            _ if is_accumulator => Rule::Splat,
            Some(_) if element.is_packed() => Rule::PackedConstant,
            Some(_) => Rule::NegatedConstant,
            None if is_inline => Rule::InlineConstant,
            None => Rule::Literal,
        };
        ((is_inline || !is_accumulator) && editor.log.is_enabled(rule)).then_some(Candidate {
            operand: Operand::Imm(value),
            modifiers: modifiers.map(|bits| bits as u8),
            rule,
            is_literal: !is_inline,
        })
    }

    /// An earlier register of the same bank.
    pub fn same_bank(&self, function: &Function) -> Option<Candidate> {
        self.register(function, self.source.same_bank, Rule::Register)
    }

    /// An earlier register, by way of another bank.
    fn other_bank(&self, function: &Function) -> Option<Candidate> {
        let earliest = Some(self.source.earliest).filter(|&earliest| earliest != self.source.same_bank)?;
        let may_move = self.slot.source.is_some() && self.slot.tied.is_none();
        let may_fit = may_move || self.slot.banks.intersects(function.banks(Reg::Virtual(earliest.reg)));
        may_fit.then(|| self.register(function, earliest, Rule::OtherBank))?
    }

    fn register(&self, function: &Function, slice: Slice, rule: Rule) -> Option<Candidate> {
        let own = self.operands[usize::from(self.slot.position)].vreg();
        let operand = (Some(slice.reg) != own).then(|| slice.operand(function, self.source.bits))??;
        // A tied subregister would only be copied out again.
        let is_whole = operand.as_reg().is_some_and(|reg| reg.sub.is_whole());
        (is_whole || self.slot.tied.is_none()).then_some(Candidate::new(operand, rule))
    }

    fn symbol(&self, editor: &Editor, map: &Map) -> Option<Candidate> {
        let (function, symbol) = (&*editor.function, map.symbol(self.source)?);
        let operand_at = |role| self.desc.position(role).map(|position| self.operands[position]);
        let is_plain =
            self.slot.element.is_none_or(|element| element.bits() == self.source.bits && !element.is_packed());
        match symbol {
            Operand::Reg(_) => Some(Candidate::new(symbol, Rule::OtherBank)),
            Operand::FrameIndex(_) if self.desc.is(OpcodeFlags::BUFFER | OpcodeFlags::SCRATCH) => {
                let stack = function.scratch_resource.or(function.target().roles().scratch_resource);
                let resource = operand_at(Role::Resource).and_then(|operand| operand.as_reg()?.physical());
                let is_on_stack = match self.desc.is(OpcodeFlags::BUFFER) {
                    true => {
                        stack.is_some() && resource == stack && operand_at(Role::ScalarOffset) == Some(Operand::Imm(0))
                    }
                    false => self.desc.position(Role::ScalarAddress) == Some(self.slot.position.into()),
                };
                is_on_stack.then_some(Candidate { is_literal: false, ..Candidate::new(symbol, Rule::FrameAddress) })
            }
            Operand::FrameIndex(_) => {
                (is_plain && self.source.bits == 32).then_some(Candidate::new(symbol, Rule::FrameIndex))
            }
            _ => is_plain.then_some(Candidate::new(symbol, Rule::Global)),
        }
    }

    fn signed(&self, editor: &Editor, map: &Map) -> Option<Candidate> {
        let element = self.slot.element.filter(|element| element.bits() == self.source.bits)?;
        let own = self.modifiers().filter(|_| has_sign_modifiers(self.desc, element))?;
        let (slice, inner) = map.signed(&editor.uses, self.source, self.reader)?;
        let inner = i64::from(inner);
        let modifiers = if own & ABS != 0 { own } else { (own ^ (inner & NEG)) | (inner & ABS) };
        Some(Candidate {
            modifiers: Some(modifiers as u8),
            ..Candidate::new(slice.operand(editor.function, self.source.bits)?, Rule::SignModifier)
        })
    }
}
