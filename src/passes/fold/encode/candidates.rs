//! What could stand in an operand in place of the register that it reads.

use crate::edit::{Editor, Rule};
use crate::legality::{Encoded, encode_constant};
use crate::mir::modifiers::{ABS, NEG};
use crate::mir::{Function, Operand, Reg};
use crate::passes::fold::immediate::{Immediate, encode_immediate, has_sign_modifiers};
use crate::passes::fold::values::{Map, Reader, Slice, Source};
use crate::target::{Desc, OpcodeFlags, Role, Slot};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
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
        if let Some(bits) = self.modifiers
            && let Some(position) = desc.modifiers_of(position)
        {
            operands[position] = Operand::Imm(operands[position].as_imm().unwrap_or(0) & !0xFF | i64::from(bits));
        }
    }
}

/// One operand of an instruction or a draft, and what it reads.
pub(crate) struct Use<'a> {
    pub desc: Desc<'a>,
    pub slot: &'a Slot,
    pub operands: &'a [Operand],
    pub source: &'a Source,
    pub reader: Reader,
}

impl Use<'_> {
    fn modifiers(&self) -> Option<i64> {
        self.operands[usize::from(self.slot.modifiers?)].as_imm()
    }

    /// Up to two candidates, the most wanted first. None of them is judged yet.
    pub fn candidates(&self, editor: &Editor, map: &Map) -> [Option<Candidate>; 2] {
        let function = editor.function();
        let constant = self.constant(editor, map);
        let inline = constant.filter(|candidate| !candidate.is_literal);
        if inline.is_some() || self.desc.is(OpcodeFlags::INLINE_ONLY) {
            return [inline, None];
        }
        let is_enabled = |candidate: &Candidate| editor.log().is_enabled(candidate.rule);
        let register = self.other_bank(function).filter(is_enabled).or_else(|| self.same_bank(function));
        let literal = constant.filter(|candidate| self.may_take_literal(function, candidate));
        let other = literal.or_else(|| self.symbol(function, map)).or_else(|| self.with_modifiers(editor, map));
        match register.filter(is_enabled) {
            Some(register) => [Some(register), other.filter(is_enabled)],
            None => [other.filter(is_enabled), None],
        }
    }

    /// Rules out early the literals that no form can encode.
    fn may_take_literal(&self, function: &Function, candidate: &Candidate) -> bool {
        let limits = function.target().limits();
        let desc = self.desc;
        let is_wide = match (self.slot.element, candidate.operand.as_imm()) {
            (Some(element), Some(value)) => {
                element.bits() == 64 && encode_constant(limits, element, value) == Encoded::Wide
            }
            _ => false,
        };
        if is_wide && !limits.wide_literal && !desc.is(OpcodeFlags::ANY_CONSTANT) {
            return false;
        }
        if limits.long_literal || !desc.is(OpcodeFlags::LONG) {
            return true;
        }
        let is_modified = |role| desc.position(role).is_some_and(|position| !self.operands[position].is_zero());
        function.target().family(desc, desc).has_short_twin && !Role::MODIFIERS.into_iter().any(is_modified)
    }

    /// Whether some form of the instruction may have a candidate besides an earlier register of the same bank.
    pub fn may_have_others(&self, editor: &Editor, map: &Map, constant: Option<&Candidate>) -> bool {
        let source = self.source;
        let is_source = self.slot.source.is_some();
        let has_other_slot = self.slot.tied.is_some() || !self.desc.is(OpcodeFlags::LONG);
        source.earliest != source.same_bank
            || constant
                .is_some_and(|constant| !constant.is_literal || self.may_take_literal(editor.function(), constant))
            || (is_source && has_other_slot && source.constant().is_some())
            || map.symbol(source).is_some()
            || (is_source && map.without_modifiers(editor.uses(), source, self.reader).is_some())
    }

    pub fn constant(&self, editor: &Editor, map: &Map) -> Option<Candidate> {
        let element = self.slot.element?;
        let is_accumulator = self.source.bits > element.bits().max(32);
        let value = if is_accumulator {
            let value = map.splat(editor.uses(), self.source, element.bits().max(32), self.reader.site)?;
            let repeats_constants = self.desc.is(OpcodeFlags::MATRIX) && element.bits() >= 32 && !element.is_packed();
            if value != 0 && !repeats_constants {
                return None;
            }
            value
        } else if self.source.bits >= element.bits() {
            self.source.constant()?
        } else {
            return None;
        };
        let Immediate { value, modifiers, is_inline } =
            encode_immediate(editor.target(), self.desc, element, value, self.modifiers())?;
        let rule = match modifiers {
            _ if is_accumulator => Rule::SPLAT,
            Some(_) if element.is_packed() => Rule::PACKED_CONSTANT,
            Some(_) => Rule::NEGATED_CONSTANT,
            None if is_inline => Rule::INLINE_CONSTANT,
            None => Rule::LITERAL,
        };
        if (is_accumulator && !is_inline) || !editor.log().is_enabled(rule) {
            return None;
        }
        let modifiers = modifiers.map(|bits| bits as u8);
        Some(Candidate { operand: Operand::Imm(value), modifiers, rule, is_literal: !is_inline })
    }

    /// An earlier register of the same bank.
    pub fn same_bank(&self, function: &Function) -> Option<Candidate> {
        self.register(function, self.source.same_bank, Rule::REGISTER)
    }

    /// An earlier register, by way of another bank.
    fn other_bank(&self, function: &Function) -> Option<Candidate> {
        let earliest = self.source.earliest;
        let may_change_slot = self.slot.source.is_some() && self.slot.tied.is_none();
        let may_fit = may_change_slot || self.slot.banks.intersects(function.banks(Reg::Virtual(earliest.reg)));
        if earliest == self.source.same_bank || !may_fit {
            return None;
        }
        self.register(function, earliest, Rule::OTHER_BANK)
    }

    fn register(&self, function: &Function, slice: Slice, rule: Rule) -> Option<Candidate> {
        if self.operands[usize::from(self.slot.position)].vreg() == Some(slice.reg) {
            return None;
        }
        let operand = slice.operand(function, self.source.bits)?;
        // A tied subregister would only be copied out again.
        if self.slot.tied.is_some() && !operand.as_reg()?.sub.is_whole() {
            return None;
        }
        Some(Candidate::new(operand, rule))
    }

    fn symbol(&self, function: &Function, map: &Map) -> Option<Candidate> {
        let symbol = map.symbol(self.source)?;
        let is_plain =
            self.slot.element.is_none_or(|element| element.bits() == self.source.bits && !element.is_packed());
        match symbol {
            Operand::Reg(_) => Some(Candidate::new(symbol, Rule::OTHER_BANK)),
            Operand::FrameIndex(_) if self.desc.is(OpcodeFlags::BUFFER | OpcodeFlags::SCRATCH) => {
                let candidate = Candidate { is_literal: false, ..Candidate::new(symbol, Rule::FRAME_ADDRESS) };
                self.is_stack_address(function).then_some(candidate)
            }
            Operand::FrameIndex(_) if is_plain && self.source.bits == 32 => {
                Some(Candidate::new(symbol, Rule::FRAME_INDEX))
            }
            Operand::Global(_) if is_plain => Some(Candidate::new(symbol, Rule::GLOBAL)),
            _ => None,
        }
    }

    fn is_stack_address(&self, function: &Function) -> bool {
        if !self.desc.is(OpcodeFlags::BUFFER) {
            return self.desc.position(Role::ScalarAddress) == Some(self.slot.position.into());
        }
        let operand = |role| self.desc.position(role).map(|position| self.operands[position]);
        let stack = function.scratch_resource.or(function.target().roles().scratch_resource);
        let resource = operand(Role::Resource).and_then(|resource| resource.as_reg()?.physical());
        stack.is_some() && resource == stack && operand(Role::ScalarOffset) == Some(Operand::Imm(0))
    }

    /// The value before an instruction changed its sign, with modifiers that do so instead.
    fn with_modifiers(&self, editor: &Editor, map: &Map) -> Option<Candidate> {
        let element = self.slot.element?;
        if element.bits() != self.source.bits || !has_sign_modifiers(self.desc, element) {
            return None;
        }
        let own = self.modifiers()?;
        let (slice, inner) = map.without_modifiers(editor.uses(), self.source, self.reader)?;
        let inner = i64::from(inner);
        let modifiers = if own & ABS != 0 { own } else { (own ^ (inner & NEG)) | (inner & ABS) };
        let operand = slice.operand(editor.function(), self.source.bits)?;
        Some(Candidate { modifiers: Some(modifiers as u8), ..Candidate::new(operand, Rule::SIGN_MODIFIER) })
    }
}
