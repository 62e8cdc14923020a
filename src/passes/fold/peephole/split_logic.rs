//! Scalar logic on a pair needs only a word, if one half of a source leaves the other source as it is.

use super::Rewrite;
use crate::edit::{Rule, Transaction};
use crate::expr::Op;
use crate::mir::{Inst, InstFlags, Operand};
use crate::passes::fold::algebra::Half;
use crate::passes::fold::values::{Reader, Slice};
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Bank, Opcode, OpcodeFlags, WORD};

const SPLIT_LOGIC: Rule = Rule::Named("split-logic");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[SPLIT_LOGIC],
    stage: Stage::Combine,
    applies_to: |desc| {
        desc.is(OpcodeFlags::SCALAR)
            && matches!(desc.op, Some(Op::And | Op::Or | Op::Xor))
            && desc.meaning().is_some_and(|meaning| meaning.bits == 64 && meaning.is_one_operation())
    },
    looks_through: 1,
    looks_at_users: false,
    run,
};

struct Split {
    op: Op,
    /// The half that has to be computed, and its sources.
    half: Half,
    sources: [Operand; 2],
    kept: Operand,
}

fn run(context: &mut Context) -> Attempt {
    context.expression.ok_or(Skip::NoMatch)?;
    let [first, second] = context.operands_of_operation(context.inst).ok_or(Skip::NoMatch)?;
    let split = find(context, &first, &second).or_else(|| find(context, &second, &first)).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    rewrite(&mut edit, context.inst, &split).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[SPLIT_LOGIC])?)
}

/// The tuple goes, and with it the move of its constant.
fn find(context: &Context, tuple: &Operand, other: &Operand) -> Option<Split> {
    let editor = &*context.editor;
    let function = editor.function();
    if function.opcode(context.local_producer(tuple)?) != Opcode::REG_SEQUENCE
        || editor.needs_other_results(context.inst)
        || context.constant(tuple).is_some()
    {
        return None;
    }
    let op = function.desc(context.inst).op?;
    let identity = if op == Op::And { u32::MAX.into() } else { 0 };
    let word = |operand: &Operand, half: Half| {
        let (vreg, read) = operand.as_virtual()?;
        let slice = Slice::new(vreg, read.sub.offset() + half.offset());
        Some(context.values.map.follow(editor.uses(), slice, WORD, Reader::per_lane(context.site)))
    };
    let register = |operand, half| word(operand, half)?.same_bank.operand(function, WORD);
    let is_identity = |half| word(tuple, half).and_then(|word| word.constant()) == Some(identity);
    let (idle, half) = [(Half::Low, Half::High), (Half::High, Half::Low)].into_iter().find(|it| is_identity(it.0))?;
    Some(Split { op, half, sources: [register(other, half)?, register(tuple, half)?], kept: register(other, idle)? })
}

fn rewrite(edit: &mut Transaction, inst: Inst, split: &Split) -> Option<()> {
    let computed = emit::value(edit, inst, (Bank::Scalar, WORD), |target, result| {
        emit::operation(target, OpcodeFlags::SCALAR, split.op, result, &split.sources)
    })?;
    let words = if split.half == Half::Low { [computed, split.kept] } else { [split.kept, computed] };
    let result = edit.function().operands(inst)[0];
    result.vreg()?;
    let tuple = emit::pair(result, words, WORD)?.judge(edit.function()).ok()?;
    edit.replace_inst(inst, tuple, InstFlags::empty());
    Some(())
}
