//! Builds a 64-bit scalar constant with one instruction, where a tuple or a move would take two.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::expr::{Op, Width, evaluate_formula};
use crate::mir::{Function, Operand, RegOperand};
use crate::passes::fold::cost::{builds_constants, needs_two_moves};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Banks, Opcode, OpcodeFlags};

const CHEAPER_CONSTANT: Rule = Rule::Named("cheaper-constant");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[CHEAPER_CONSTANT],
    stage: Stage::Copies,
    applies_to: |desc| desc.opcode == Opcode::REG_SEQUENCE || desc.is(OpcodeFlags::ANY_CONSTANT),
    looks_through: 0,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    Ok(context.editor.recompute(context.inst, new, &[CHEAPER_CONSTANT])?)
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let (_, desc, operands) = function.contents(context.inst);
    let (vreg, &result) = operands.first()?.as_virtual()?;
    let entry = context.values.map.get(vreg)?;
    let number = entry.facts.known.as_constant()?;
    // Without algebra, the constant would no longer be known in the next round.
    if entry.bits != 64 || entry.banks != Banks::SCALAR || !context.values.analyses.may_recompute(context.inst) {
        return None;
    }
    if needs_two_moves(function, number as i64) {
        let field = [number.count_ones().into(), number.trailing_zeros().into()];
        return build(function, result, number, Op::Shl, field)
            .or_else(|| build(function, result, number, Op::Reverse, [number.reverse_bits(), 0]));
    }
    if desc.is_move {
        return None;
    }
    Draft::constant_move(function, result, Operand::Imm(number as i64))
}

/// An instruction with this outermost operation that makes the number of these sources, if there is one.
fn build(function: &Function, result: RegOperand, number: u64, op: Op, sources: [u64; 2]) -> Option<Legal<Draft>> {
    let target = function.target();
    let operands = sources.map(|source| Operand::Imm(source as i64));
    for candidate in target.selectable(op) {
        let desc = target.desc(candidate.opcode);
        if builds_constants(desc)
            && let Some(meaning) = desc.meaning()
            && let Some(value) = meaning.value
            && evaluate_formula(Width::new(64), &meaning.formula, value, &sources) == Some(number)
            && let Some(draft) = Draft::new(target, desc.opcode, &[Operand::Reg(result)], &operands)
            && let Ok(legal) = draft.judge(function)
        {
            return Some(legal);
        }
    }
    None
}
