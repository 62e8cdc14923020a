//! Gives a 32-bit opcode the work of a 64-bit one: a shift of which only one half is read, a multiply-add of which only
//! the low half is, or a compare that one half of each source decides.

use smallvec::SmallVec;

use super::{FEW_USES, Rewrite, multiply_add};
use crate::edit::Rule;
use crate::expr::Op;
use crate::mir::{Inst, InstFlags, Operand, VReg};
use crate::passes::fold::algebra::{ConstantPlace, Equivalents, ExprBuilder, Half, LOOK_THROUGH, Request};
use crate::passes::fold::algebra::{Selection, Selector, Terms};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Bank, Desc, WORD};

const NARROW: Rule = Rule::Named("narrow");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[NARROW],
    stage: Stage::Combine,
    applies_to,
    looks_through: LOOK_THROUGH,
    looks_at_users: true,
    run,
};

fn applies_to(desc: Desc) -> bool {
    let Some(meaning) = desc.meaning() else { return false };
    meaning.bits == 64
        && !desc.is_branch()
        && (desc.op.is_some_and(Op::is_shift) || meaning.value.is_none() || multiply_add::extension_of(desc).is_some())
}

fn run(context: &mut Context) -> Attempt {
    let Some(expression) = context.expression else { return Err(Skip::NoMatch) };
    let (_, desc, operands) = context.editor.function().contents(context.inst);
    let result = operands.first().and_then(Operand::defined_vreg);
    if desc.def_count() > 0 && result.is_none() {
        return Err(Skip::NoMatch);
    }
    let shifted = if expression.value.is_some() { result } else { None };
    let half = match shifted {
        Some(result) => only_read_half(context, result).ok_or(Skip::NoMatch)?,
        None => Half::Low,
    };

    let mut terms = Terms::default();
    let builder = &mut ExprBuilder { terms: &mut terms, ..context.builder() };
    let (selection, rules) = select(builder, expression.inst, half).ok_or(Skip::NoMatch)?;
    for constants in ConstantPlace::ALL {
        let request =
            Request { terms: &terms, selection: &selection, root: context.inst, constants, flags: InstFlags::empty() };
        let mut edit = context.editor.transaction();
        if let Some(whole) = shifted {
            // The shift is left without uses, and so goes.
            let Ok(Some(word)) = request.insert_before_root(&mut edit).map(|read| read.vreg()) else { continue };
            edit.replace_uses_of_part(whole, word);
        } else if request.replace_root(&mut edit, true).is_err() {
            continue;
        }
        return Ok(edit.commit(&rules)?);
    }
    Err(Skip::NoMatch)
}

/// The half that all uses read, if any vector register may stand in each of them.
fn only_read_half(context: &Context, result: VReg) -> Option<Half> {
    let editor = &*context.editor;
    let function = editor.function();
    if function.class(result) != function.target().plain_class(Bank::Vector, 64)
        || function.regs[result].tracked
        || editor.uses().count(result) > FEW_USES
        || editor.needs_other_results(context.inst)
    {
        return None;
    }
    let mut only = None;
    for user in editor.uses().users(function, result) {
        if !context.values.analyses.may_rewrite(user) {
            return None;
        }
        for (vreg, read) in function.operands(user).iter().filter_map(Operand::as_virtual) {
            if vreg == result && (read.sub.bits(64) != WORD || *only.get_or_insert(read.sub) != read.sub) {
                return None;
            }
        }
    }
    Half::at(only?.offset())
}

/// The cheapest single instruction for the half, if it is no slower than the one that there is.
fn select(builder: &mut ExprBuilder, inst: Inst, half: Half) -> Option<(Selection, SmallVec<[Rule; 8]>)> {
    let time = builder.editor.function().desc(inst).issue_cost.into();
    let root = match multiply_add::extension_of(builder.editor.function().desc(inst)) {
        Some(_) if half == Half::Low => builder.low_half_of_multiply_add(inst)?,
        _ => builder.half_of(inst, half)?,
    };
    let mut equivalents = Equivalents::default();
    equivalents.find(builder, &root);
    let mut selector = Selector { builder, root: &root };
    let mut found = Vec::new();
    for goal in &equivalents.list {
        for selection in selector.select(goal) {
            if selection.is_one_instruction() && selection.cost.time <= time {
                found.push((selection, goal));
            }
        }
    }
    let (selection, goal) = found.into_iter().min_by_key(|(selection, _)| selection.cost)?;
    let mut rules = equivalents.rules(goal);
    rules.push(NARROW);
    Some((selection, rules))
}
