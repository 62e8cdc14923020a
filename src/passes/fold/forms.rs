//! Finds a form of an operation, among its twins and with the sources in either order, that takes given operands.

use smallvec::SmallVec;

use crate::analysis::Flags;
use crate::edit::{Draft, Editor, Forbidden, Legal, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, RegFlags, RegOperand};
use crate::target::{Conversion, Desc, OpcodeFlags, Order, Role, Takes};

/// Whether a draft has a literal that its instruction lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Literal {
    Unchanged,
    Added,
}

#[derive(Clone, Debug)]
pub(super) struct Form {
    pub draft: Legal<Draft>,
    order: Order,
    /// If this form leaves a mask in the carry register, the copy from there to the register that is to have it.
    pub mask_copy: Option<Legal<Draft>>,
}

impl Form {
    /// Adds what it takes to get from an opcode to this form.
    pub fn add_rules(&self, function: &Function, old: Desc, rules: &mut SmallVec<[Rule; 8]>) {
        let new = function.target().desc(self.draft.opcode);
        if new.opcode != old.opcode {
            if new.values().iter().any(|slot| slot.takes == Takes::Embedded) {
                rules.push(Rule::EMBEDDED_LITERAL);
            } else if old.has_tie && !new.has_tie {
                rules.push(Rule::UNTIE);
            } else if old.is(OpcodeFlags::LONG) != new.is(OpcodeFlags::LONG) {
                rules.push(if old.is(OpcodeFlags::LONG) { Rule::SHRINK } else { Rule::PROMOTE });
            }
        }
        if self.order == Order::Swapped {
            rules.push(Rule::COMMUTE);
        }
    }

    pub fn commit(self, editor: &mut Editor, inst: Inst, rules: &[Rule]) -> Result<(), Forbidden> {
        let mut edit = editor.transaction();
        edit.replace_inst(inst, self.draft, InstFlags::all());
        if let Some(copy) = self.mask_copy {
            edit.insert_inst(Place::After(inst), copy, inst);
        }
        edit.commit(rules)
    }
}

/// The first legal form of `draft`, which stands for `inst`, among those that promise all that `like` does.
pub(super) fn first_legal(editor: &Editor, inst: Inst, like: Desc, draft: &Draft, literal: Literal) -> Option<Form> {
    let function = editor.function();
    let target = function.target();
    let own = function.opcode(inst);
    let desc = target.desc(draft.opcode);
    let may_be_long = literal == Literal::Unchanged || target.limits().long_literal;
    let is_usable = |member: &&Conversion| {
        let has_room = if member.flags.contains(OpcodeFlags::LONG) {
            may_be_long
        } else {
            may_fit(function, desc, &draft.operands, member)
        };
        has_room && (member.flags.is_creatable() || member.opcode == own)
    };
    let mut members: SmallVec<[&Conversion; 8]> = target.family(desc, like).members.iter().filter(is_usable).collect();

    // A later pass shrinks what it can, but makes a form with an embedded addend only in some cases.
    let prefers_short = literal == Literal::Added
        && desc.position(Role::Src2).is_some_and(|addend| draft.operands[addend].as_imm().is_some());
    members.sort_by_key(|member| {
        let is_short = member.flags.contains(OpcodeFlags::SHORT);
        let is_other = member.opcode != own;
        if prefers_short { (!is_short, is_other) } else { (is_other, is_short) }
    });
    members.into_iter().find_map(|member| try_form(editor, inst, draft, member))
}

fn try_form(editor: &Editor, inst: Inst, draft: &Draft, member: &Conversion) -> Option<Form> {
    let function = editor.function();
    if member.opcode == draft.opcode && member.order == Order::Kept {
        return Some(Form { draft: judge(editor, inst, draft)?, order: Order::Kept, mask_copy: None });
    }
    let mut converted = Draft::convert(function, function.target().desc(draft.opcode), &draft.operands, member)?;
    let mut mask_copy = None;
    if let Some(mask) = converted.mask {
        if editor.flags().after(inst).contains(Flags::CARRY) {
            return None;
        }
        if editor.is_read(inst, &mask) {
            mask_copy = Some(copy_from_carry(function, mask)?);
        } else {
            mark_implicit_results_dead(&mut converted.draft);
        }
    }
    Some(Form { draft: judge(editor, inst, &converted.draft)?, order: member.order, mask_copy })
}

fn judge(editor: &Editor, inst: Inst, draft: &Draft) -> Option<Legal<Draft>> {
    let own = editor.function().desc(inst);
    if draft.opcode != own.opcode && !own.has_tie && ties_a_live_value(editor, inst, draft) {
        return None;
    }
    draft.judge(editor.function()).ok()
}

fn copy_from_carry(function: &Function, mask: RegOperand) -> Option<Legal<Draft>> {
    let carry = Operand::physical(function.target().roles().carry?, RegFlags::KILLED);
    Draft::copy(Operand::Reg(mask), carry).judge(function).ok()
}

fn mark_implicit_results_dead(draft: &mut Draft) {
    for reg in draft.operands.iter_mut().filter_map(Operand::as_reg_mut) {
        if reg.is_def() && reg.is(RegFlags::IMPLICIT) {
            reg.flags |= RegFlags::DEAD;
        }
    }
}

/// A quick test of whether each source is of a kind that its slot in the new opcode takes.
fn may_fit(function: &Function, from: Desc, operands: &[Operand], to: &Conversion) -> bool {
    let source = |role| from.position(role).map(|position| &operands[position]);
    Role::SOURCES.iter().zip(&to.fits).all(|(&role, fit)| match (source(role), fit.banks) {
        (Some(Operand::Reg(reg)), None) => reg.physical().is_some(),
        (Some(Operand::Reg(reg)), Some(banks)) => banks.intersects(function.banks(reg.reg)),
        (Some(Operand::Imm(_)), _) => fit.takes_number,
        _ => true,
    })
}

/// Whether the draft ties a source that may live on, and so need a copy.
fn ties_a_live_value(editor: &Editor, inst: Inst, draft: &Draft) -> bool {
    let function = editor.function();
    let desc = function.target().desc(draft.opcode);
    if !desc.has_tie {
        return false;
    }
    let Some(position) = desc.slots().iter().position(|slot| slot.tied.is_some()) else { return false };
    let Some((vreg, reg)) = draft.operands[position].as_virtual() else { return true };
    let defining_block = editor.uses().def(vreg).and_then(|def| function.block_of(def));
    !reg.sub.is_whole() || editor.uses().count(vreg) != 1 || defining_block != function.block_of(inst)
}
