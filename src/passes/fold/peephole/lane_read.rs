//! A read of one lane of a value that all lanes share is a copy or a move of that value.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::mir::Operand;
use crate::passes::fold::values::Reader;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Banks, Role};

const LANE_READ: Rule = Rule::Named("lane-read");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[LANE_READ],
    stage: Stage::Combine,
    applies_to: |desc| desc.is_lane_read,
    looks_through: 0,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    Ok(context.editor.recompute(context.inst, new, &[LANE_READ])?)
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let map = &context.values.map;
    let (_, desc, operands) = function.contents(context.inst);
    // The first active lane is active, whereas a numbered one may not be.
    let reader = Reader { site: context.site, sees_inactive_lanes: desc.position(Role::Src1).is_some() };
    let source = map.source(context.editor.uses(), &operands[desc.position(Role::Src0)?], reader)?;
    let is_scalar = map.get(source.earliest.reg).is_some_and(|entry| entry.banks == Banks::SCALAR);
    let value = match source.constant() {
        Some(number) => Operand::Imm(number as i64),
        None if is_scalar => source.earliest.operand(function, source.bits)?,
        None => map.symbol(&source).filter(|symbol| symbol.as_reg().is_none())?,
    };
    Draft::copy_or_move(function, *operands[0].as_reg()?, value)
}
