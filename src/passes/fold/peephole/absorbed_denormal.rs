//! Drops the scaling by which `exp2` gets denormal results right, where a sum absorbs any denormal, as in a sigmoid.
//!
//! ```text
//! m = x < -126
//! r = ldexp(exp2(x + (m ? 64 : 0)), m ? -64 : 0)
//! ```
//!
//! Where `m` is false, `r` is `exp2(x)`. Where it is true, both are far too small to change a sum with 1.

use super::{FEW_USES, Rewrite};
use crate::edit::{Draft, Rule, Transaction};
use crate::expr::Op;
use crate::mir::modifiers::{OP_SEL, OP_SEL_HI};
use crate::mir::{Inst, InstFlags, Operand, Place, VReg, has_blank_fields};
use crate::passes::fold::values::{Reader, Slice};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Element, Opcode, Primitive, Role, WORD};

const ABSORBED_DENORMAL: Rule = Rule::Named("absorbed-denormal");

/// It looks further than the schedule follows, and so waits until all around it has been simplified.
pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[ABSORBED_DENORMAL],
    stage: Stage::Copies,
    applies_to: |desc| desc.primitive == Some(Primitive::Ldexp),
    looks_through: 2,
    looks_at_users: true,
    run,
};

const THRESHOLD: f32 = -126.0;
const SHIFT: i32 = 64;
/// A constant of this size is unchanged by adding a number near the least normal one.
const LEAST_ABSORBING: f32 = 1e-20;

fn run(context: &mut Context) -> Attempt {
    let (exp2, argument) = unscaled(context).ok_or(Skip::NoMatch)?;
    let result = context.editor.function().operands(context.inst)[0].vreg();
    let result = result.filter(|&vreg| is_absorbed(context, vreg)).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    replace(&mut edit, context.inst, result, exp2, argument).ok_or(Skip::NoMatch)?;
    Ok(edit.commit(&[ABSORBED_DENORMAL])?)
}

/// The new result differs where it is tiny, so it needs a register of its own.
fn replace(edit: &mut Transaction, ldexp: Inst, result: VReg, exp2: Inst, argument: Operand) -> Option<()> {
    let plain = edit.new_vreg(edit.function().class(result)?);
    let function = edit.function();
    let draft = Draft::new(function.target(), function.opcode(exp2), &[Operand::def(plain)], &[argument])?;
    let (new, flags) = (draft.judge(function).ok()?, function.inst(exp2).flags - InstFlags::PLACEMENT);
    edit.insert_inst_with_flags(Place::Before(ldexp), new, flags, ldexp);
    edit.replace_uses(result, plain);
    Some(())
}

/// The exponential, and its argument before the scaling.
fn unscaled(context: &Context) -> Option<(Inst, Operand)> {
    let function = context.editor.function();
    let is_plain =
        |inst: Inst| has_blank_fields(function.desc(inst), function.operands(inst)) && context.has_plain_floats(inst);
    let exp2 = context.local_producer(&context.operand(context.inst, Role::Src0)?)?;
    if function.desc(exp2).primitive != Some(Primitive::Exp2) {
        return None;
    }
    let sum = context.local_producer(&context.operand(exp2, Role::Src0)?)?;
    if function.desc(sum).op != Some(Op::FAdd) || ![context.inst, exp2, sum].into_iter().all(is_plain) {
        return None;
    }
    let mask = mask_of_select(context, &context.operand(context.inst, Role::Src1)?, -SHIFT as u32)?;
    let argument = compared_value(context, context.producer(&mask)?)?;
    let [first, second] = [context.operand(sum, Role::Src0)?, context.operand(sum, Role::Src1)?];
    let (_, addend) = [(first, second), (second, first)].into_iter().find(|pair| pair.0 == argument)?;
    (mask_of_select(context, &addend, (SHIFT as f32).to_bits())? == mask).then_some((exp2, argument))
}

/// The mask by which the operand is selected, if it is this constant where the mask is set, and 0 elsewhere.
fn mask_of_select(context: &Context, operand: &Operand, constant: u32) -> Option<Operand> {
    let (mask, arms) = context.select_of_constants(context.producer(operand)?)?;
    (arms == [0, constant]).then_some(mask)
}

/// What the instruction finds to be less than the threshold.
fn compared_value(context: &Context, compare: Inst) -> Option<Operand> {
    let (_, desc, operands) = context.editor.function().contents(compare);
    let (value, limit) = match desc.primitive? {
        Primitive::FloatLess => (Role::Src0, Role::Src1),
        Primitive::FloatGreater => (Role::Src1, Role::Src0),
        _ => return None,
    };
    let limit = context.constant(&context.operand(compare, limit)?)? as u32;
    context.operand(compare, value).filter(|_| limit == THRESHOLD.to_bits() && has_blank_fields(desc, operands))
}

/// Whether all users add a constant that absorbs a denormal, directly or in a pair.
fn is_absorbed(context: &Context, result: VReg) -> bool {
    let function = context.editor.function();
    all_users(context, result, |user| match function.operands(user)[0].vreg() {
        Some(pair) if function.opcode(user) == Opcode::REG_SEQUENCE => all_users(context, pair, |user| {
            function.desc(user).primitive == Some(Primitive::PackedFloatAdd) && adds_constant(context, user, pair)
        }),
        _ => {
            let desc = function.desc(user);
            let is_f32 = desc.meaning().is_some_and(|meaning| meaning.float == Some(Element::F32));
            matches!(desc.op, Some(Op::FAdd | Op::FSub)) && is_f32 && adds_constant(context, user, result)
        }
    })
}

fn all_users(context: &Context, vreg: VReg, holds: impl Fn(Inst) -> bool) -> bool {
    let editor = &*context.editor;
    let count = editor.uses().count(vreg);
    (1..=FEW_USES).contains(&count)
        && editor.has_only_uses(vreg, count)
        && editor.uses().users(editor.function(), vreg).all(|user| context.runs_here(user) && holds(user))
}

/// Whether the source of a sum that is not `term` is a large enough constant in each element.
fn adds_constant(context: &Context, sum: Inst, term: VReg) -> bool {
    let is_packed = context.editor.function().desc(sum).primitive == Some(Primitive::PackedFloatAdd);
    let absorbs = |index: usize| {
        let operand = context.operand(sum, Role::SOURCES[index]).filter(|operand| operand.vreg() != Some(term))?;
        let modifiers = context.field(sum, Role::MODIFIERS[index]);
        let selects: &[i64] = if is_packed { &[OP_SEL, OP_SEL_HI] } else { &[0] };
        for select in selects {
            let offset = if modifiers & select == 0 { 0 } else { WORD };
            let bits = match operand.as_virtual() {
                Some((vreg, read)) => {
                    let element = Slice::new(vreg, read.sub.offset() + offset);
                    let reader = Reader::per_lane(context.site);
                    context.values.map.follow(context.editor.uses(), element, WORD, reader).certain().as_constant()?
                }
                None => operand.as_imm().filter(|_| offset == 0)? as u64,
            };
            (f32::from_bits(bits as u32).abs() >= LEAST_ABSORBING).then_some(())?;
        }
        Some(())
    };
    context.has_plain_floats(sum) && (absorbs(0).is_some() || absorbs(1).is_some())
}
