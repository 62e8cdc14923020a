//! A vector compare of a value that a lane mask selects among two constants is that mask or its complement, within exec.

use super::Rewrite;
use crate::analysis::Flags;
use crate::edit::{Draft, Legal, Rule};
use crate::expr::{Op, Subject, Term, Width, evaluate_formula};
use crate::mir::{Operand, RegFlags};
use crate::passes::fold::algebra::{ExprBuilder, TermKind};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Desc, OpcodeFlags};

const MASK_LOGIC: Rule = Rule::Named("mask-logic");

pub(super) const REWRITE: Rewrite =
    Rewrite { rules: &[MASK_LOGIC], stage: Stage::Combine, applies_to, looks_through: 1, looks_at_users: false, run };

/// Four lanes, with each combination of a bit of exec and one of the mask.
const EXEC: u64 = 0b1100;
const MASK: u64 = 0b1010;

fn applies_to(desc: Desc) -> bool {
    desc.is(OpcodeFlags::MASKS_RESULT)
        && desc.meaning().is_some_and(|meaning| meaning.bits == 32 && meaning.value.is_none())
}

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    Ok(context.editor.recompute(context.inst, new, &[MASK_LOGIC])?)
}

fn replacement(context: &mut Context) -> Option<Legal<Draft>> {
    let compare = context.expression?.flag?;
    let result = *context.editor.function().operands(context.inst).first()?;
    if result.defined_vreg().is_none() || context.values.exec().is_widened_later {
        return None;
    }
    let (op, operands) = context.terms.operation(compare)?;
    let builder = &mut context.builder();
    let (mask, lanes) = operands[..op.arity()].iter().find_map(|&term| true_lanes(builder, op, operands, term))?;

    let function = context.editor.function();
    let target = function.target();
    let wave = target.wave_size() as u16;
    let gives_lanes = |desc: &Desc| {
        let value = desc
            .meaning()
            .and_then(|meaning| evaluate_formula(Width::new(wave), &meaning.formula, meaning.value?, &[EXEC, MASK]));
        value == Some(lanes) && !Flags::written_by(target, desc).intersects(context.editor.flags().after(context.inst))
    };
    let scalar = target.selectable(Op::And).iter().filter(|and| (and.unit, and.bits) == (OpcodeFlags::SCALAR, wave));
    let opcode = scalar.map(|and| target.desc(and.opcode)).find(gives_lanes)?.opcode;
    let exec = Operand::physical(target.roles().exec?, RegFlags::empty());
    let mut draft = Draft::new(target, opcode, &[result], &[exec, mask])?;
    draft.mark_other_results_dead();
    draft.judge(function).ok()
}

/// If a mask selects this operand of the compare, that mask and those of the four lanes in which the compare holds.
fn true_lanes(builder: &mut ExprBuilder, op: Op, operands: [Term; 3], selected: Term) -> Option<(Operand, u64)> {
    let [flag, if_set, if_clear] = builder.operands(selected, Op::Select)?;
    let mask = builder.terms[flag].operand?;
    if builder.terms[flag].kind != TermKind::Flag || mask.vreg().is_none() {
        return None;
    }
    let mut lanes = 0;
    for (arm, lanes_of_arm) in [(if_set, MASK), (if_clear, !MASK)] {
        let compare =
            builder.terms.apply(op, operands.map(|operand| if operand == selected { arm } else { operand }))?;
        if builder.terms.as_constant(compare)? != 0 {
            lanes |= EXEC & lanes_of_arm;
        }
    }
    Some((mask, lanes))
}
