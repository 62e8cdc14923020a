//! A stack access whose per-lane address is a frame index takes the form with a scalar address.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::mir::Operand;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{OpcodeFlags, Relation, Role};

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[Rule::FRAME_ADDRESS],
    stage: Stage::Price,
    applies_to: |desc| desc.is(OpcodeFlags::SCRATCH),
    looks_through: 0,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    Ok(context.editor.reencode(context.inst, new, &[Rule::FRAME_ADDRESS])?)
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let (_, desc, operands) = function.contents(context.inst);
    let position = desc.position(Role::VectorAddress)?;
    let index @ Operand::FrameIndex(_) = context.values.map.symbol(&context.source(&operands[position])?)? else {
        return None;
    };
    let twin = function.target().desc(desc.twin(Relation::ScalarAddress)?);
    if twin.position(Role::ScalarAddress) != Some(position) || twin.slots().len() != desc.slots().len() {
        return None;
    }
    let mut draft = Draft::with_operands(twin.opcode, operands);
    draft.operands[position] = index;
    draft.judge(function).ok()
}
