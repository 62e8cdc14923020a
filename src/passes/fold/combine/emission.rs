//! Turns a selection into instructions that the judge accepts.

use super::Reason;
use super::selection::{Input, Selection};
use crate::edit::{Draft, Editor};
use crate::expr::{BitVectors, Term};
use crate::legality::{Encoding, plain_modifiers};
use crate::mir::{Function, Inst, InstFlags, Operand, Place};
use crate::passes::fold::explain::code_of;
use crate::passes::fold::values::{Terms, spell_constant};
use crate::target::{Bank, Desc, OpcodeFlags, Role, SubReg, WORD};

/// Where a constant that is not inline comes from. `encode` folds the new move if the instruction has room after all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Constants {
    /// The register that it is in, or else the literal.
    AsTheyAre,
    NewMove(Bank),
}

impl Constants {
    pub const ALL: [Self; 3] = [Self::AsTheyAre, Self::NewMove(Bank::Scalar), Self::NewMove(Bank::Vector)];
}

/// What takes the place of one instruction.
pub(super) struct Replacement {
    /// They go before it, and each defines a new register.
    pub feeders: Vec<Draft>,
    pub draft: Draft,
    pub encoding: Encoding,
}

impl Replacement {
    /// Of the root's flags, only the `kept` ones apply to it.
    pub fn commit(&self, editor: &mut Editor, root: Inst, kept: InstFlags) {
        editor.recompute(root, &self.draft, &self.encoding, kept);
        // The worklist takes the latest edit first, so the feeders go in from the last to the first.
        self.feeders.iter().rev().fold(root, |next, feeder| {
            let inst = editor.insert(Place::Before(next), feeder, &Encoding::default(), root);
            editor.function.inst_mut(inst).flags = kept;
            inst
        });
    }
}

struct Emitter<'e, 'f> {
    editor: &'e mut Editor<'f>,
    terms: &'e Terms,
    constants: Constants,
    feeders: Vec<Draft>,
}

const NO_FORM: Reason = Reason::Plain { code: "encoding", text: "no form of the opcode takes its operands" };

pub(super) fn own_results(function: &Function, inst: Inst) -> Vec<Operand> {
    function.operands(inst)[..function.desc(inst).def_count()].to_vec()
}

/// A new register for a result of the opcode.
pub(super) fn new_result(editor: &mut Editor, desc: Desc, position: usize) -> Option<Operand> {
    let (target, wanted) = (editor.function.target(), desc.class(position)?);
    let is_per_lane = position == 0 && desc.is(OpcodeFlags::VECTOR);
    let class = target.plain_class(if is_per_lane { Bank::Vector } else { Bank::Scalar }, target.class(wanted).bits)?;
    let class = target.constrain(class, SubReg::WHOLE, Some(wanted))?;
    Some(Operand::def(editor.new_vreg(class)))
}

/// It leaves new registers behind, which the caller takes back unless it commits the result.
pub(super) fn emit(
    editor: &mut Editor,
    terms: &Terms,
    results: Vec<Operand>,
    selection: &Selection,
    needs_flag: bool,
    constants: Constants,
) -> Result<Replacement, Reason> {
    let mut emitter = Emitter { editor, terms, constants, feeders: Vec::new() };
    let mut draft = emitter.draft(selection, results)?;
    if !needs_flag {
        draft.kill_other_results();
    }
    let encoding = emitter.judge(&draft)?;
    Ok(Replacement { feeders: emitter.feeders, draft, encoding })
}

impl Emitter<'_, '_> {
    /// Results that `results` lacks get new registers.
    fn draft(&mut self, selection: &Selection, mut results: Vec<Operand>) -> Result<Draft, Reason> {
        let target = self.editor.function.target().clone();
        let desc = target.desc(selection.opcode);
        for position in results.len()..desc.def_count() {
            results.push(new_result(self.editor, desc, position).ok_or(NO_FORM)?);
        }
        let mut sources = Vec::new();
        for (index, input) in selection.sources.iter().enumerate() {
            match (input, selection.flag) {
                (Some(input), _) => sources.push(self.operand(desc, index, input)?),
                (None, Some(mask)) if index == 2 && is_explicit(desc) => sources.extend(self.terms[mask].operand),
                (None, _) => break,
            }
        }
        let is_implied = |flag: Term| {
            let reg = self.terms[flag].operand.and_then(|operand| operand.as_reg()?.physical());
            desc.reads().iter().any(|&read| Some(target.for_wave(read)) == reg)
        };
        if selection.flag.is_some_and(|flag| !is_explicit(desc) && !is_implied(flag)) {
            return Err(NO_FORM);
        }
        let mut draft = Draft::new(&target, desc.opcode, &results, &sources).ok_or(NO_FORM)?;
        for (input, role) in selection.sources.iter().zip(Role::MODIFIERS) {
            if let Some((input, position)) = input.as_ref().zip(desc.position(role)) {
                draft.operands[position] = Operand::Imm(input.modifiers | plain_modifiers(desc));
            }
        }
        if let Some(rows) = selection.truth_table {
            draft.operands[desc.fields().last().ok_or(NO_FORM)?] = Operand::Imm(rows.into());
        }
        Ok(draft)
    }

    fn operand(&mut self, desc: Desc, index: usize, input: &Input) -> Result<Operand, Reason> {
        let feeder = match (&input.computed_by, self.terms.as_constant(input.term)) {
            (Some(selection), _) => self.draft(selection, Vec::new())?,
            (None, None) => return self.terms[input.term].operand.ok_or(NO_FORM),
            (None, Some(value)) => match self.constant(desc, index, input.term, value) {
                Some(operand) => return Ok(operand),
                None => self.constant_move(desc, index, value).ok_or(NO_FORM)?,
            },
        };
        self.feed(feeder)
    }

    /// `None` if it needs a new move.
    fn constant(&self, desc: Desc, index: usize, term: Term, value: u64) -> Option<Operand> {
        let (function, slot) = (&*self.editor.function, &desc.slots()[desc.position(Role::SOURCES[index])?]);
        let spelling = slot.element.and_then(|element| spell_constant(function.target(), desc, element, value, None));
        // A register of another width has other bits than the term.
        let has_width = |operand: &Operand| {
            let wanted = slot.class.map(|class| function.target().class(class).bits);
            operand.as_virtual().is_some_and(|(_, reg)| Some(function.bits(reg)) == wanted)
                && wanted == Some(self.terms.width.bits())
        };
        match (spelling, self.constants) {
            (Some(spelling), _) if spelling.is_inline => Some(Operand::Imm(spelling.value)),
            (_, Constants::AsTheyAre) => {
                self.terms[term].operand.filter(has_width).or(spelling.map(|spelling| Operand::Imm(spelling.value)))
            }
            (_, Constants::NewMove(_)) => None,
        }
    }

    fn constant_move(&mut self, desc: Desc, index: usize, value: u64) -> Option<Draft> {
        let Constants::NewMove(bank) = self.constants else { return None };
        let target = self.editor.function.target();
        let wanted = desc.class(desc.position(Role::SOURCES[index])?)?;
        let class = target.plain_class(bank, target.class(wanted).bits.max(WORD))?;
        let result = Operand::def(self.editor.new_vreg(class));
        Draft::constant_move(self.editor.function, *result.as_reg()?, Operand::Imm(value as i64)).map(|found| found.0)
    }

    fn feed(&mut self, mut feeder: Draft) -> Result<Operand, Reason> {
        feeder.kill_other_results();
        // Drafts are judged one by one, so two of them must not narrow one class.
        let is_plain = self.judge(&feeder)?.narrowings.is_empty();
        let result = feeder.operands[0].vreg().filter(|_| is_plain).ok_or(NO_FORM)?;
        self.feeders.push(feeder);
        Ok(Operand::read(result, SubReg::WHOLE))
    }

    fn judge(&self, draft: &Draft) -> Result<Encoding, Reason> {
        let function = &*self.editor.function;
        draft.check(function).map_err(|illegal| {
            let (name, why) =
                (function.target().opcode_name(draft.opcode), illegal.explain(function, draft.opcode, &draft.operands));
            Reason::Illegal { code: code_of(illegal.fault), text: format!("in {name}, {why}") }
        })
    }
}

/// Whether an opcode that reads a flag has an operand for the mask.
fn is_explicit(desc: Desc) -> bool {
    desc.is(OpcodeFlags::VECTOR) && desc.position(Role::Src2).is_some()
}
