//! Keeps on the scalar unit what instruction selection has sent through vector registers, though all lanes agree on it.

use super::Rewrite;
use crate::analysis::Flags;
use crate::edit::{Draft, Rule, Transaction};
use crate::expr::{Op, ones};
use crate::mir::{Inst, InstFlags, Operand};
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Bank, Banks, OpcodeFlags, Role, WORD};

const UNIFORM_SELECT: Rule = Rule::Named("uniform-select");
const UNIFORM_OPERATION: Rule = Rule::Named("uniform-operation");

/// A select among constants, by a mask that a scalar select has made of all lanes or none.
pub(super) const SELECT: Rewrite = Rewrite {
    rules: &[UNIFORM_SELECT],
    stage: Stage::Copies,
    applies_to: |desc| desc.op == Some(Op::Select) && desc.is_on_vector_words(),
    looks_through: 1,
    looks_at_users: false,
    run: select,
};

/// A read of the first lane of an operation on scalars.
pub(super) const OPERATION: Rewrite = Rewrite {
    rules: &[UNIFORM_OPERATION],
    stage: Stage::Combine,
    applies_to: |desc| desc.is_lane_read && desc.position(Role::Src1).is_none(),
    looks_through: 1,
    looks_at_users: false,
    run: operation,
};

fn select(context: &mut Context) -> Attempt {
    let (scalar_select, arms) = uniform_arms(context).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    select_on_scalar_unit(&mut edit, context.inst, scalar_select, arms).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[UNIFORM_SELECT])?)
}

/// The scalar select of the mask, and the values of the instruction at hand where the condition holds and fails.
fn uniform_arms(context: &Context) -> Option<(Inst, [u32; 2])> {
    let (mask, [if_clear, if_set]) = context.select_of_constants(context.inst)?;
    let def = context.local_producer(&mask)?;
    let desc = context.editor.function().desc(def);
    if desc.op != Some(Op::Select)
        || !desc.is(OpcodeFlags::SCALAR)
        || !context.values.analyses.may_recompute(context.inst)
    {
        return None;
    }
    let all = ones(context.editor.target().wave_size() as u16);
    let arm = |role| match context.constant(&context.operand(def, role)?)? & all {
        0 => Some(if_clear),
        lanes => (lanes == all).then_some(if_set),
    };
    Some((def, [arm(Role::Src0)?, arm(Role::Src1)?]))
}

fn select_on_scalar_unit(edit: &mut Transaction, inst: Inst, beside: Inst, arms: [u32; 2]) -> Option<()> {
    let arms = arms.map(|arm| Operand::Imm((arm as i32).into()));
    let selected = emit::value(edit, beside, (Bank::Scalar, WORD), |target, result| {
        let scalar =
            target.selectable(Op::Select).iter().find(|it| (it.unit, it.bits) == (OpcodeFlags::SCALAR, WORD))?;
        Draft::new(target, scalar.opcode, &[result], &arms)
    })?;
    let copy = Draft::copy_or_move(edit.function(), *edit.function().operands(inst)[0].as_reg()?, selected)?;
    edit.replace_inst(inst, copy, InstFlags::empty());
    Some(())
}

fn operation(context: &mut Context) -> Attempt {
    let new = scalar_operation(context).and_then(|draft| draft.judge(context.editor.function()).ok());
    Ok(context.editor.recompute(context.inst, new.ok_or(Skip::NoMatch)?, &[UNIFORM_OPERATION])?)
}

fn scalar_operation(context: &Context) -> Option<Draft> {
    let editor = &*context.editor;
    let function = editor.function();
    let read = context.operand(context.inst, Role::Src0)?;
    let producer = context.local_producer(&read)?;
    let desc = function.desc(producer);
    if !desc.is_on_vector_words()
        || !desc.meaning()?.is_integer()
        || function.operands(producer)[0].vreg() != read.vreg()
        || editor.needs_other_results(producer)
        || !context.values.analyses.may_recompute(context.inst)
    {
        return None;
    }
    let scalar = |operand: Operand| {
        if operand.as_imm().is_some() {
            return Some(operand);
        }
        let source = context.source(&operand).filter(|source| source.is_written)?;
        source.earliest.operand(function, WORD).filter(|_| function.regs[source.earliest.reg].banks() == Banks::SCALAR)
    };
    let [first, second] = context.operands_of_operation(producer)?.map(scalar);
    let result = function.operands(context.inst)[0];
    let mut draft = emit::operation(function.target(), OpcodeFlags::SCALAR, desc.op?, result, &[first?, second?])?;
    draft.mark_other_results_dead();
    let written = Flags::written_by(function.target(), function.target().desc(draft.opcode));
    (!written.intersects(editor.flags().after(context.inst))).then_some(draft)
}
