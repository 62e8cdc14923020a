//! A PHI whose inputs are all one constant is a move of that constant.

use std::iter::successors;

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::mir::{Inst, Operand, Place};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::Opcode;

const CONSTANT_PHI: Rule = Rule::Named("constant-phi");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[CONSTANT_PHI],
    stage: Stage::Copies,
    applies_to: |desc| desc.opcode == Opcode::PHI,
    looks_through: 0,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    let place = Place::After(end_of_phis(context));
    let mut edit = context.editor.transaction();
    let inst = edit.insert_inst(place, new, context.inst);
    edit.remove_inst(context.inst);
    edit.commit(&[CONSTANT_PHI])?;
    context.memo.last_phi_move = Some(inst);
    Ok(())
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let (vreg, &result) = function.operands(context.inst)[0].as_virtual()?;
    let entry = context.values.map.get(vreg).filter(|entry| context.values.is_constant_phi(entry))?;
    let value = entry.facts.known.as_constant()?;
    Draft::constant_move(function, result, Operand::Imm(value as i64))
}

/// The block's last PHI, or the last move that has taken the place of one. That saves a walk past very many PHIs.
fn end_of_phis(context: &Context) -> Inst {
    let function = context.editor.function();
    if let Some(previous) = context.memo.last_phi_move
        && function.block_of(previous) == Some(context.site.block)
    {
        return previous;
    }
    let onwards = successors(Some(context.inst), |&inst| function.next(inst));
    onwards.take_while(|&inst| function.opcode(inst) == Opcode::PHI).last().unwrap_or(context.inst)
}
