//! Removes a write of the index register, which is M0, that gives it the value that it has.

use super::Rewrite;
use crate::edit::Rule;
use crate::mir::has_blank_fields;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Opcode, PhysReg, Role};

const REPEATED_INDEX: Rule = Rule::Named("repeated-index");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[REPEATED_INDEX],
    stage: Stage::Combine,
    applies_to: |desc| desc.opcode == Opcode::COPY || desc.is_move,
    looks_through: 0,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let index = unchanged_register(context).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    edit.remove_inst(context.inst);
    edit.clear_physical_kill_flags(index);
    Ok(edit.commit(&[REPEATED_INDEX])?)
}

fn unchanged_register(context: &Context) -> Option<PhysReg> {
    let (_, desc, operands) = context.editor.function().contents(context.inst);
    let result = operands[0].as_reg()?;
    let reg = result.physical()?;
    let old = context.values.special.before(context.inst).index?;
    let source = if desc.opcode == Opcode::COPY { 1 } else { desc.position(Role::Src0)? };
    let new = context.values.moved_into_special(context.editor, context.site, result, &operands[source]).index?;
    (new == old && (desc.opcode == Opcode::COPY || has_blank_fields(desc, operands))).then_some(reg)
}
