//! An integer that fits in 16 bits becomes an f16 in one step. Its f32 is exact, so there is one rounding either way.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::mir::{InstFlags, has_blank_fields};
use crate::passes::fold::values::Slice;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Banks, Primitive, Role};

const SMALL_INTEGER: Rule = Rule::Named("small-integer");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[SMALL_INTEGER],
    stage: Stage::Combine,
    applies_to: |desc| desc.primitive == Some(Primitive::FloatToHalf),
    looks_through: 1,
    looks_at_users: false,
    run,
};

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    edit.replace_inst(context.inst, new, InstFlags::all());
    Ok(edit.commit(&[SMALL_INTEGER])?)
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let (_, desc, operands) = function.contents(context.inst);
    let producer = context.local_producer(&operands[desc.position(Role::Src0)?])?;
    let (_, first, first_operands) = function.contents(producer);
    let least = match first.primitive? {
        Primitive::SignedToFloat => i16::MIN,
        Primitive::UnsignedToFloat => 0,
        _ => return None,
    };
    let integer = context.operand(producer, Role::Src0)?;
    let bounds = context.bounds(&integer);
    if bounds.min < least.into()
        || bounds.max > i16::MAX.into()
        || !has_blank_fields(desc, operands)
        || !has_blank_fields(first, first_operands)
        || !context.has_plain_floats(context.inst)
        || function.may_trap(producer)
    {
        return None;
    }
    let (vreg, read) = integer.as_virtual()?;
    let bits = function.bits(operands[0].as_reg()?);
    let is_whole = bits > 16 || function.regs[vreg].banks() == Banks::SCALAR;
    let source = if is_whole { integer } else { Slice::new(vreg, read.sub.offset()).operand(function, 16)? };
    let target = function.target();
    let mut conversions = target.opcodes_for(Primitive::ShortToHalf).filter(|it| it.class(0) == desc.class(0));
    conversions.find_map(|it| Draft::new(target, it.opcode, &operands[..1], &[source])?.judge(function).ok())
}
