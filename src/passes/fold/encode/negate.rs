//! `x + -32` as `x - 32`, where only the negated constant is inline.

use super::forms::{self, Literal};
use crate::analysis::Site;
use crate::edit::{Draft, Editor, Rule};
use crate::expr::ones;
use crate::mir::modifiers::{ABS, NEG};
use crate::mir::{Function, Inst, InstFlags, Operand};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::values::{Map, Reader, spell_constant};
use crate::target::{OpcodeFlags, Role};

/// Whether it has a twin that negates, and a source that may be a constant which is not inline.
pub(super) fn may_fold(function: &Function, map: &Map, inst: Inst) -> bool {
    let ((_, desc, operands), [least, most]) = (function.contents(inst), function.target().limits().inline_integers);
    let may_be_literal =
        |operand: &Operand| operand.as_imm().map_or(map.is_promising(operand), |it| it < least || it > most);
    desc.negated_twin.is_some() && desc.source_positions().any(|position| may_be_literal(&operands[position]))
}

pub(super) fn fold(editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> Option<()> {
    let function = &*editor.function;
    let (target, (_, desc, operands)) = (function.target(), function.contents(inst));
    let twin = desc.negated_twin?;
    let constant = |role| {
        let position = desc.position(role)?;
        let operand = &operands[position];
        let in_register = || map.source(&editor.uses, operand, Reader::of(desc, site))?.constant();
        let value = operand.as_imm().map(|value| value as u64 & ones(32));
        Some((position, value.or_else(|| map.is_promising(operand).then(in_register)?)?))
    };
    let (position, value) =
        constant(Role::Src1).or_else(|| desc.is(OpcodeFlags::SYMMETRIC).then(|| constant(Role::Src0))?)?;
    let element = desc.slots()[desc.position(Role::Src0)?].element.filter(|element| element.bits() == 32)?;
    let bits = desc.modifiers_of(position).and_then(|position| operands[position].as_imm());
    let negated = match element.is_packed() {
        true => u64::from((value as u16).wrapping_neg()) | u64::from(((value >> 16) as u16).wrapping_neg()) << 16,
        false => value.wrapping_neg() & ones(32),
    };
    let inline = |value| spell_constant(target, desc, element, value, bits).filter(|spelling| spelling.is_inline);
    let spelling = inline(value).is_none().then(|| inline(negated))??;
    let is_clamped = desc.position(Role::Clamp).is_some_and(|clamp| !operands[clamp].is_zero());
    if is_clamped
        || bits.is_some_and(|bits| bits & (NEG | ABS) != 0)
        || !target.desc(twin).is_creatable()
        || needs_other_results(editor, inst)
    {
        return None;
    }
    let mut draft = Draft::of(function, inst);
    draft.operands[position] = Operand::Imm(spelling.value);
    if let Some((position, bits)) = desc.modifiers_of(position).zip(spelling.modifiers) {
        draft.operands[position] = Operand::Imm(bits);
    }
    if desc.position(Role::Src0) == Some(position) {
        draft = forms::swapped(function, &draft)?;
    }
    draft.opcode = twin;
    let form = forms::first_legal(editor, inst, target.desc(twin), &mut draft, Literal::Unchanged);
    let form = form.filter(|form| form.mask_copy.is_none())?;
    editor.begin(&[Rule::NegatedConstant]).map(|()| editor.recompute(inst, &draft, &form.encoding, InstFlags::empty()))
}
