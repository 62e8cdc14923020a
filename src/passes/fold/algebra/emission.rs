//! Turns a selection into instructions that the judge accepts.

use super::Terms;
use super::selection::{Input, Selection};
use crate::edit::{Draft, Legal, Transaction};
use crate::expr::{BitVectors, Term};
use crate::legality::plain_modifiers;
use crate::mir::{Inst, InstFlags, Operand, Place};
use crate::passes::fold::immediate::encode_immediate;
use crate::passes::fold::outcome::{Code, Reason};
use crate::target::{Bank, Desc, OpcodeFlags, Role, SubReg, WORD};

const NO_FORM: Reason = Reason::new(Code::Encoding, "no form of the opcode takes its operands");

/// Where a constant that is not inline comes from. A new move is folded later if the instruction has room after all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ConstantPlace {
    /// The register that it is in, or else the literal.
    AsItIs,
    NewMove(Bank),
}

impl ConstantPlace {
    /// Cheapest first.
    pub const ALL: [Self; 3] = [Self::AsItIs, Self::NewMove(Bank::Scalar), Self::NewMove(Bank::Vector)];
}

/// What is to be emitted, and where.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub terms: &'a Terms,
    pub selection: &'a Selection,
    pub root: Inst,
    pub constants: ConstantPlace,
    /// For the new instructions.
    pub flags: InstFlags,
}

impl Request<'_> {
    /// Puts the selection in the root's place, with the root's results.
    pub fn replace_root(&self, edit: &mut Transaction, needs_flag: bool) -> Result<(), Reason> {
        let (_, desc, operands) = edit.function().contents(self.root);
        let results = operands[..desc.def_count()].to_vec();
        let mut draft = self.draft(edit, self.selection, results)?;
        if !needs_flag {
            draft.mark_other_results_dead();
        }
        let legal = judge(edit, &draft)?;
        edit.replace_inst(self.root, legal, self.flags);
        Ok(())
    }

    /// Puts the selection before the root, and gives a read of its new result.
    pub fn insert_before_root(&self, edit: &mut Transaction) -> Result<Operand, Reason> {
        let mut draft = self.draft(edit, self.selection, Vec::new())?;
        draft.mark_other_results_dead();
        let legal = judge(edit, &draft)?;
        self.insert(edit, legal)
    }

    /// Results that `results` lacks get new registers. What computes the sources goes into the transaction.
    fn draft(&self, edit: &mut Transaction, selection: &Selection, mut results: Vec<Operand>) -> Result<Draft, Reason> {
        let target = edit.target().clone();
        let desc = target.desc(selection.opcode);
        for position in results.len()..desc.def_count() {
            results.push(new_result(edit, desc, position).ok_or(NO_FORM)?);
        }
        let has_mask_operand = desc.is(OpcodeFlags::VECTOR) && desc.position(Role::Src2).is_some();
        let mut sources = Vec::new();
        for (index, input) in selection.sources.iter().enumerate() {
            match (input, selection.flag) {
                (Some(input), _) => sources.push(self.operand(edit, desc, index, input)?),
                (None, Some(mask)) if index == 2 && has_mask_operand => sources.extend(self.terms[mask].operand),
                (None, _) => break,
            }
        }
        if let Some(flag) = selection.flag
            && !has_mask_operand
        {
            let reg = self.terms[flag].operand.and_then(|operand| operand.as_reg()?.physical());
            if !desc.reads().iter().any(|&read| Some(target.for_wave(read)) == reg) {
                return Err(NO_FORM);
            }
        }

        let mut draft = Draft::new(&target, desc.opcode, &results, &sources).ok_or(NO_FORM)?;
        for (input, role) in selection.sources.iter().zip(Role::MODIFIERS) {
            if let (Some(input), Some(position)) = (input, desc.position(role)) {
                draft.operands[position] = Operand::Imm(input.modifiers | plain_modifiers(desc));
            }
        }
        if let Some(rows) = selection.truth_table {
            draft.operands[desc.fields().last().ok_or(NO_FORM)?] = Operand::Imm(rows.into());
        }
        Ok(draft)
    }

    fn operand(&self, edit: &mut Transaction, desc: Desc, index: usize, input: &Input) -> Result<Operand, Reason> {
        let position = desc.position(Role::SOURCES[index]).ok_or(NO_FORM)?;
        let feeder = if let Some(selection) = &input.computed_by {
            let mut draft = self.draft(edit, selection, Vec::new())?;
            draft.mark_other_results_dead();
            judge(edit, &draft)?
        } else if let Some(value) = self.terms.as_constant(input.term) {
            if let Some(operand) = self.constant_in_place(edit, desc, position, input.term, value) {
                return Ok(operand);
            }
            self.constant_move(edit, desc, position, value).ok_or(NO_FORM)?
        } else {
            return self.terms[input.term].operand.ok_or(NO_FORM);
        };
        // Drafts are judged one by one, so two of them must not narrow one class.
        if feeder.narrows_a_class() {
            return Err(NO_FORM);
        }
        self.insert(edit, feeder)
    }

    /// `None` if it needs a new move.
    fn constant_in_place(
        &self,
        edit: &Transaction,
        desc: Desc,
        position: usize,
        term: Term,
        value: u64,
    ) -> Option<Operand> {
        let slot = &desc.slots()[position];
        let immediate = slot.element.and_then(|element| encode_immediate(edit.target(), desc, element, value, None));
        if let Some(inline) = immediate.filter(|immediate| immediate.is_inline) {
            return Some(Operand::Imm(inline.value));
        }
        if self.constants != ConstantPlace::AsItIs {
            return None;
        }
        // A register of another width has other bits than the term.
        let bits = self.terms.width.bits();
        if let Some(operand) = self.terms[term].operand
            && operand.as_virtual().is_some_and(|(_, reg)| edit.function().bits(reg) == bits)
            && slot.class.is_some_and(|class| edit.target().class(class).bits == bits)
        {
            return Some(operand);
        }
        Some(Operand::Imm(immediate?.value))
    }

    fn constant_move(&self, edit: &mut Transaction, desc: Desc, position: usize, value: u64) -> Option<Legal<Draft>> {
        let ConstantPlace::NewMove(bank) = self.constants else { return None };
        let bits = edit.target().class(desc.class(position)?).bits.max(WORD);
        let class = edit.target().plain_class(bank, bits)?;
        let result = Operand::def(edit.new_vreg(class));
        Draft::constant_move(edit.function(), *result.as_reg()?, Operand::Imm(value as i64))
    }

    fn insert(&self, edit: &mut Transaction, new: Legal<Draft>) -> Result<Operand, Reason> {
        let result = new.operands[0].vreg().ok_or(NO_FORM)?;
        edit.insert_inst_with_flags(Place::Before(self.root), new, self.flags, self.root);
        Ok(Operand::read(result, SubReg::WHOLE))
    }
}

/// A new register for a result of the opcode.
pub(crate) fn new_result(edit: &mut Transaction, desc: Desc, position: usize) -> Option<Operand> {
    let target = edit.target();
    let wanted = desc.class(position)?;
    let bank = if position == 0 && desc.is(OpcodeFlags::VECTOR) { Bank::Vector } else { Bank::Scalar };
    let class = target.plain_class(bank, target.class(wanted).bits)?;
    let class = target.constrain(class, SubReg::WHOLE, Some(wanted))?;
    Some(Operand::def(edit.new_vreg(class)))
}

fn judge(edit: &Transaction, draft: &Draft) -> Result<Legal<Draft>, Reason> {
    draft.judge(edit.function()).map_err(|illegal| {
        if !edit.log().explains {
            return NO_FORM;
        }
        let why = illegal.explain(edit.function(), draft.opcode, &draft.operands);
        Reason::formatted(Code::of(illegal.fault), format!("in {}, {why}", edit.target().opcode_name(draft.opcode)))
    })
}
