//! A 16-bit shift to the right and a mask of its low bits are one extraction of a field.
//!
//! No rule can say so, since the shift and the and have different widths.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::expr::Op;
use crate::mir::{Operand, RegFlags, has_blank_fields};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Desc, OpcodeFlags, Role, WORD};

const HALF_FIELD: Rule = Rule::Named("half-field");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[HALF_FIELD],
    stage: Stage::Combine,
    applies_to: is_and,
    looks_through: 1,
    looks_at_users: false,
    run,
};

/// They have no meaning in the tables, because CPUs differ in what they leave in the high half.
const SHIFTS: [&str; 4] =
    ["V_LSHRREV_B16_e64", "V_LSHRREV_B16_e32", "V_LSHRREV_B16_opsel_e64", "V_LSHRREV_B16_fake16_e64"];
const EXTRACTION: &str = "V_BFE_U32_e64";
const HALF: u32 = 16;

fn is_and(desc: Desc) -> bool {
    desc.is(OpcodeFlags::VECTOR)
        && desc.op == Some(Op::And)
        && desc.meaning().is_some_and(|meaning| meaning.bits == WORD && meaning.is_one_operation())
        && desc.fields().is_empty()
}

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context, Role::Src0, Role::Src1).or_else(|| replacement(context, Role::Src1, Role::Src0));
    Ok(context.editor.recompute(context.inst, new.ok_or(Skip::NoMatch)?, &[HALF_FIELD])?)
}

fn replacement(context: &Context, shifted: Role, mask: Role) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let (_, desc, operands) = function.contents(context.inst);
    let mask = context.constant(&operands[desc.position(mask)?])? as u32;
    let width = mask.trailing_ones();
    if !(1..=HALF).contains(&width)
        || mask.count_ones() != width
        || !context.values.analyses.may_recompute(context.inst)
    {
        return None;
    }
    let (value, count) = shift(context, &operands[desc.position(shifted)?])?;
    // The shift brings in zeros, where the whole word has its high half.
    let sources = [value, Operand::Imm(count.into()), Operand::Imm(width.min(HALF - count).into())];
    let target = function.target();
    Draft::new(target, target.find_opcode(EXTRACTION)?, &operands[..1], &sources)?.judge(function).ok()
}

/// The source and the count of the shift that defines the operand, if that runs beside the and, and goes with it.
fn shift(context: &Context, operand: &Operand) -> Option<(Operand, u32)> {
    let editor = &*context.editor;
    let (vreg, read) = operand.as_virtual()?;
    let def = editor.uses().def(vreg)?;
    let (_, desc, operands) = editor.function().contents(def);
    if desc.meaning().is_some()
        || !editor.has_only_uses(vreg, 1)
        || !SHIFTS.contains(&editor.target().opcode_name(desc.opcode))
        || read.is(RegFlags::UNDEF)
        || !has_blank_fields(desc, operands)
        || context.values.site(editor, def) != Some(context.site)
        || !context.values.analyses.may_recompute(def)
    {
        return None;
    }
    let count = context.constant(&operands[desc.position(Role::Src0)?])? as u32 % HALF;
    let (value, read) = operands[desc.position(Role::Src1)?].as_virtual()?;
    if read.is(RegFlags::UNDEF) {
        return None;
    }
    Some((Operand::read(value, read.sub), count))
}
