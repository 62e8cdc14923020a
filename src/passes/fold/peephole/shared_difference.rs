//! Compares of `x + c` with one limit, for many constants `c`, share one difference.
//!
//! `x + c < n` is `c < n - x` if the sum does not wrap and the difference saturates. The and of two such compares is one
//! compare with the lesser difference. Each and makes a minimum of its own, and value numbering merges those.

use super::Rewrite;
use crate::edit::{Draft, Rule, Transaction};
use crate::expr::Op;
use crate::mir::{Inst, InstFlags, Operand, has_blank_fields};
use crate::passes::fold::{Attempt, Context, Skip, Stage, emit};
use crate::target::{Bank, Desc, OpcodeFlags, Primitive, Role, SubReg, WORD};

const SHARED_DIFFERENCE: Rule = Rule::Named("shared-difference");
const LESSER_DIFFERENCE: Rule = Rule::Named("lesser-difference");

pub(super) const COMPARE: Rewrite = Rewrite {
    rules: &[SHARED_DIFFERENCE],
    stage: Stage::Combine,
    applies_to: is_signed_compare,
    looks_through: 1,
    looks_at_users: false,
    run: share,
};

pub(super) const AND: Rewrite = Rewrite {
    rules: &[LESSER_DIFFERENCE],
    stage: Stage::Combine,
    applies_to: |desc| {
        desc.is(OpcodeFlags::SCALAR)
            && desc.op == Some(Op::And)
            && desc.meaning().is_some_and(|it| it.is_one_operation())
    },
    looks_through: 2,
    looks_at_users: false,
    run: take_lesser,
};

/// So many sums have to go for each difference that comes.
const LEAST_SUMS: usize = 4;
/// Of a value with more users, none are looked at.
const MOST_USES: u32 = 160;

fn is_signed_compare(desc: Desc) -> bool {
    desc.is(OpcodeFlags::MASKS_RESULT)
        && desc.def_count() == 1
        && matches!(desc.op, Some(Op::LtI | Op::LeI))
        && desc.meaning().is_some_and(|meaning| meaning.bits == WORD)
}

/// An add of a small constant that cannot wrap, and that only compares read.
struct Sum {
    base: Operand,
    constant: i64,
}

fn sum(context: &Context, inst: Inst) -> Option<Sum> {
    let editor = &*context.editor;
    let function = editor.function();
    let desc = function.desc(inst);
    if desc.op != Some(Op::Add) || !desc.is(OpcodeFlags::VECTOR) || desc.meaning()?.bits != WORD {
        return None;
    }
    let [first, second] = context.operands_of_operation(inst)?;
    let (base, constant) = if first.as_imm().is_some() { (second, first) } else { (first, second) };
    let constant =
        constant.as_imm().filter(|number| (0..=function.target().limits().inline_integers[1]).contains(number))?;
    let may_wrap = context.bounds(&base).max.checked_add(constant as i32).is_none();
    let result = function.operands(inst)[0].vreg()?;
    let count = editor.uses().count(result);
    let is_only_compared = count <= 2
        && editor.has_only_uses(result, count)
        && editor.uses().users(function, result).all(|user| is_signed_compare(function.desc(user)));
    (!may_wrap
        && is_only_compared
        && context.runs_here(inst)
        && !editor.needs_other_results(inst)
        && base.vreg().is_some())
    .then_some(Sum { base, constant })
}

/// A compare of a sum with the limit.
struct Compare {
    inst: Inst,
    /// Which operand of its operation the sum is.
    side: usize,
    constant: i64,
}

fn share(context: &mut Context) -> Attempt {
    context.expression.ok_or(Skip::NoMatch)?;
    let operands = context.operands_of_operation(context.inst).ok_or(Skip::NoMatch)?;
    for (own, limit) in [(operands[0], operands[1]), (operands[1], operands[0])] {
        let Some(sum) = limit.vreg().and_then(|_| sum(context, context.producer(&own)?)) else { continue };
        let compares = compares(context, sum.base, limit);
        if compares.len() < LEAST_SUMS {
            continue;
        }
        let earlier = |one, other| if context.values.precedes(context.editor, other, one) { other } else { one };
        let first = compares.iter().map(|compare| compare.inst).fold(compares[0].inst, earlier);
        let mut edit = context.editor.transaction();
        if rewrite_all(&mut edit, first, &compares, [limit, sum.base]).is_some() {
            return Ok(edit.commit(&[SHARED_DIFFERENCE])?);
        }
    }
    Err(Skip::NoMatch)
}

/// Those of the base's sums with the limit.
fn compares(context: &Context, base: Operand, limit: Operand) -> Vec<Compare> {
    let editor = &*context.editor;
    let function = editor.function();
    let mut found = Vec::new();
    let Some(vreg) = base.vreg().filter(|&vreg| editor.uses().count(vreg) <= MOST_USES) else { return found };
    for user in editor.uses().users(function, vreg) {
        let Some(Sum { constant, .. }) = sum(context, user).filter(|sum| sum.base == base) else { continue };
        let Some(result) = function.operands(user)[0].vreg() else { continue };
        let own = Operand::read(result, SubReg::WHOLE);
        for inst in editor.uses().users(function, result).filter(|&inst| context.runs_here(inst)) {
            let operands = context.operands_of_operation(inst);
            let side = [[own, limit], [limit, own]].iter().position(|&wanted| Some(wanted) == operands);
            found.extend(side.map(|side| Compare { inst, side, constant }));
        }
    }
    found.sort_unstable_by_key(|compare| compare.inst);
    found.dedup_by_key(|compare| compare.inst);
    found
}

fn rewrite_all(edit: &mut Transaction, first: Inst, compares: &[Compare], [limit, base]: [Operand; 2]) -> Option<()> {
    let difference = difference(edit, first, limit, base)?;
    for compare in compares {
        let mut sides = [difference; 2];
        sides[compare.side] = Operand::Imm(compare.constant);
        replace_by_compare(edit, compare.inst, edit.function().desc(compare.inst).op?, sides)?;
    }
    Some(())
}

fn is_difference(context: &Context, inst: Inst) -> bool {
    context.editor.function().desc(inst).primitive == Some(Primitive::SaturatingSub)
        && context.field(inst, Role::Clamp) != 0
        && context.runs_here(inst)
}

fn difference(edit: &mut Transaction, user: Inst, from: Operand, less: Operand) -> Option<Operand> {
    emit::value(edit, user, (Bank::Vector, WORD), |target, result| {
        let desc = target.opcodes_for(Primitive::SaturatingSub).next()?;
        Draft::by_names(target, desc, result, &[("src0", from), ("src1", less), ("clamp", Operand::Imm(1))])
    })
}

fn replace_by_compare(edit: &mut Transaction, inst: Inst, op: Op, sides: [Operand; 2]) -> Option<()> {
    let result = edit.function().operands(inst)[0];
    result.vreg()?;
    let new = emit::operation(edit.target(), OpcodeFlags::VECTOR, op, result, &sides)?.judge(edit.function()).ok()?;
    edit.replace_inst(inst, new, InstFlags::empty());
    Some(())
}

fn take_lesser(context: &mut Context) -> Attempt {
    context.expression.ok_or(Skip::NoMatch)?;
    let inst = context.inst;
    let masks = context.operands_of_operation(inst).ok_or(Skip::NoMatch)?;
    let (constant, first) = bound(context, &masks[0]).ok_or(Skip::NoMatch)?;
    let (other_constant, second) = bound(context, &masks[1]).ok_or(Skip::NoMatch)?;
    let step = other_constant - constant;
    if step.abs() > 1 || context.editor.needs_other_results(inst) || context.values.exec().is_widened_later {
        return Err(Skip::NoMatch);
    }
    let mut edit = context.editor.transaction();
    let second = if step == 0 { Some(second) } else { difference(&mut edit, inst, second, Operand::Imm(step)) };
    let lesser = emit::value(&mut edit, inst, (Bank::Vector, WORD), |target, result| {
        emit::operation(target, OpcodeFlags::VECTOR, Op::MinI, result, &[first, second?])
    });
    replace_by_compare(&mut edit, inst, Op::LtI, [Operand::Imm(constant), lesser.ok_or(Skip::NoMatch)?])
        .ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[LESSER_DIFFERENCE])?)
}

/// The constant and the difference, if the mask says that the first is less than the second.
fn bound(context: &Context, mask: &Operand) -> Option<(i64, Operand)> {
    let compare = context.local_producer(mask)?;
    let (_, desc, operands) = context.editor.function().contents(compare);
    if !is_signed_compare(desc) || !has_blank_fields(desc, operands) {
        return None;
    }
    let [constant, limit] = context.operands_of_operation(compare)?;
    let constant =
        constant.as_imm().filter(|&number| i8::try_from(number).is_ok())? - i64::from(desc.op == Some(Op::LeI));
    is_difference(context, context.producer(&limit)?).then_some((constant, limit))
}
