//! Writes `x + -32` as `x - 32`, where only the negated constant is inline.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::expr::ones;
use crate::mir::Operand;
use crate::mir::modifiers::{ABS, NEG};
use crate::passes::fold::forms::{self, Literal};
use crate::passes::fold::immediate::encode_immediate;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Element, OpcodeFlags, Relation, Role};

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[Rule::NEGATED_CONSTANT],
    stage: Stage::Price,
    applies_to: |desc| desc.twin(Relation::Negated).is_some(),
    looks_through: 0,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    Ok(context.editor.recompute(context.inst, new, &[Rule::NEGATED_CONSTANT])?)
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let target = function.target();
    let (_, desc, operands) = function.contents(context.inst);
    let first = desc.position(Role::Src0)?;
    let second = desc.position(Role::Src1)?;
    let (position, value) = match context.constant(&operands[second]) {
        Some(value) => (second, value & ones(32)),
        None if desc.is(OpcodeFlags::SYMMETRIC) => (first, context.constant(&operands[first])? & ones(32)),
        None => return None,
    };
    let element = desc.slots()[first].element?;
    let modifiers = desc.modifiers_of(position).and_then(|position| operands[position].as_imm());
    let as_inline = |value| encode_immediate(target, desc, element, value, modifiers).filter(|found| found.is_inline);
    if element.bits() != 32 || as_inline(value).is_some() {
        return None;
    }
    let negated = as_inline(negate(element, value))?;

    let twin = target.desc(desc.twin(Relation::Negated)?);
    if desc.position(Role::Clamp).is_some_and(|clamp| !operands[clamp].is_zero())
        || modifiers.is_some_and(|bits| bits & (NEG | ABS) != 0)
        || !twin.is_creatable()
        || context.editor.needs_other_results(context.inst)
    {
        return None;
    }
    let mut draft = Draft::of(function, context.inst);
    draft.operands[position] = Operand::Imm(negated.value);
    if let (Some(position), Some(bits)) = (desc.modifiers_of(position), negated.modifiers) {
        draft.operands[position] = Operand::Imm(bits);
    }
    if position == first {
        draft = draft.with_sources_swapped(function)?;
    }
    draft.opcode = twin.opcode;
    let form = forms::first_legal(context.editor, context.inst, twin, &draft, Literal::Unchanged)?;
    form.mask_copy.is_none().then_some(form.draft)
}

fn negate(element: Element, value: u64) -> u64 {
    if !element.is_packed() {
        return value.wrapping_neg() & ones(32);
    }
    let [low, high] = [value, value >> 16].map(|half| half.wrapping_neg() & ones(16));
    high << 16 | low
}
