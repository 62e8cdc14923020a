//! Two conversions that are packed into a word: the second writes the high half of the first's result instead.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::mir::{Function, Inst, Operand, RegFlags, RegOperand, has_blank_fields, implicit_operands};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Desc, OpcodeFlags, Relation, Role};

const PACK_HALVES: Rule = Rule::Named("pack-halves");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[PACK_HALVES],
    stage: Stage::Combine,
    applies_to: |desc| desc.is(OpcodeFlags::PACKS_HALVES),
    looks_through: 1,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let (new, high) = replacement(context).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    let flags = edit.function().inst(high).flags;
    edit.replace_inst(context.inst, new, flags);
    Ok(edit.commit(&[PACK_HALVES])?)
}

/// With the conversion whose work it does.
fn replacement(context: &Context) -> Option<(Legal<Draft>, Inst)> {
    let function = context.editor.function();
    let target = function.target();
    let (_, desc, operands) = function.contents(context.inst);
    // The pack would flush denormals and quiet NaNs, which the conversions have done.
    let (input_denormals, output_denormals) = function.mode.denormals(16);
    if (output_denormals && !input_denormals)
        || !context.has_plain_floats(context.inst)
        || !has_blank_fields(desc, operands)
    {
        return None;
    }
    let low = *operands[desc.position(Role::Src0)?].as_reg()?;
    conversion(context, &low)?;
    let high = conversion(context, operands[desc.position(Role::Src1)?].as_reg()?)?;
    let twin = target.desc(function.desc(high).twin(Relation::HighHalf)?);
    if !twin.is_creatable() {
        return None;
    }

    let mut draft = Draft::with_operands(twin.opcode, &operands[..1]);
    for position in 1..twin.slots().len() {
        draft.operands.push(operand_of_twin(function, high, twin, position)?);
    }
    draft.operands.extend(implicit_operands(target, twin.opcode));
    draft.operands.push(Operand::Reg(RegOperand { flags: RegFlags::IMPLICIT, tied: Some(0), ..low }));
    Some((draft.judge(function).ok()?, high))
}

/// The definition of a source, if that is a conversion beside the pack which nothing else reads.
fn conversion(context: &Context, read: &RegOperand) -> Option<Inst> {
    let function = context.editor.function();
    let def = context.local_producer(&Operand::Reg(*read))?;
    (function.desc(def).twin(Relation::HighHalf).is_some() && !function.may_trap(def)).then_some(def)
}

/// A field that selects the high half, or else the conversion's operand of the same name.
fn operand_of_twin(function: &Function, conversion: Inst, twin: Desc, position: usize) -> Option<Operand> {
    let name = twin.slot_name(position);
    if let Some(&value) = function.target().limits().high_half_fields.get(name) {
        return Some(Operand::Imm(value));
    }
    let (_, desc, operands) = function.contents(conversion);
    let Some(own) = desc.position_of(name) else {
        return (twin.position(Role::Src0Modifiers) == Some(position)).then_some(Operand::Imm(0));
    };
    Some(operands[own]).filter(|operand| !operand.is_physical())
}
