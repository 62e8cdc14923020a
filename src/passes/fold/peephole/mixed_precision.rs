//! A sum or a product of an f16 that has been made an f32 is one multiply-add that converts its own sources.
//!
//! `a * b` is `fma(a, b, -0)`, and `a + b` is `fma(a, 1, b)`, bit for bit.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::expr::{Op, float_bits};
use crate::mir::modifiers::{ABS, NEG, OP_SEL, OP_SEL_HI};
use crate::mir::{InstFlags, Operand};
use crate::passes::fold::values::Slice;
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Element, Primitive, Role, WORD};

const MIXED_PRECISION: Rule = Rule::Named("mixed-precision");

/// It waits for the rewrites that need the sum or the product as it is.
pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[MIXED_PRECISION],
    stage: Stage::Copies,
    applies_to: |desc| {
        matches!(desc.op, Some(Op::FAdd | Op::FSub | Op::FMul))
            && desc.meaning().is_some_and(|meaning| meaning.float == Some(Element::F32))
    },
    looks_through: 1,
    looks_at_users: false,
    run,
};

/// With `OP_SEL_HI` among its modifiers, it is an f16.
#[derive(Clone, Copy)]
struct Source {
    operand: Operand,
    modifiers: i64,
}

const NEGATIVE_ZERO: Source = Source { operand: Operand::Imm(0), modifiers: NEG };
const ONE: Source = Source { operand: Operand::Imm(0x3C00), modifiers: OP_SEL_HI };

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    let mut edit = context.editor.transaction();
    edit.replace_inst(context.inst, new, InstFlags::all());
    Ok(edit.commit(&[MIXED_PRECISION])?)
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let (_, desc, operands) = function.contents(context.inst);
    let halves = [0, 1].map(|index| converted_half(context, index));
    if halves.iter().all(Option::is_none)
        || !context.has_plain_floats(context.inst)
        || context.field(context.inst, Role::Omod) != 0
        || function.mode.denormals(16) != (true, true)
    {
        return None;
    }
    let source = |index: usize| halves[index].or_else(|| as_it_is(context, index));
    let [a, b, _] = desc.meaning()?.order_of_sources()?;
    let [a, b] = [source(a)?, source(b)?];
    let sources = match desc.op? {
        Op::FMul => [a, b, NEGATIVE_ZERO],
        Op::FAdd => [a, ONE, b],
        _ => [a, ONE, Source { modifiers: b.modifiers ^ NEG, ..b }],
    };
    let mixed = function.target().opcodes_for(Primitive::MixedFma).next()?;
    let mut draft = Draft::new(function.target(), mixed.opcode, &operands[..1], &sources.map(|it| it.operand))?;
    for (source, role) in sources.iter().zip(Role::MODIFIERS) {
        draft.operands[mixed.position(role)?] = Operand::Imm(source.modifiers);
    }
    draft.operands[mixed.position(Role::Clamp)?] = Operand::Imm(context.field(context.inst, Role::Clamp));
    draft.judge(function).ok()
}

/// A register, or a constant that an f16 has exactly.
fn as_it_is(context: &Context, index: usize) -> Option<Source> {
    let operand = context.operand(context.inst, Role::SOURCES[index])?;
    let modifiers = context.field(context.inst, Role::MODIFIERS[index]);
    if modifiers & !(NEG | ABS) != 0 {
        return None;
    }
    let Some(number) = operand.as_imm() else { return Some(Source { operand, modifiers }) };
    let half = float_bits(f32::from_bits(number as u32).into(), 16)?;
    Some(Source { operand: Operand::Imm(half as i64), modifiers: modifiers | OP_SEL_HI })
}

/// The f16 that a source is converted from, if the conversion can go.
fn converted_half(context: &Context, index: usize) -> Option<Source> {
    let function = context.editor.function();
    let conversion = context.local_producer(&context.operand(context.inst, Role::SOURCES[index])?)?;
    if function.desc(conversion).primitive != Some(Primitive::HalfToFloat) || function.may_trap(conversion) {
        return None;
    }
    let inner = context.field(conversion, Role::Src0Modifiers);
    let outer = context.field(context.inst, Role::MODIFIERS[index]);
    let output = context.field(conversion, Role::Clamp) | context.field(conversion, Role::Omod);
    if (inner | outer) & !(NEG | ABS) != 0 || output != 0 {
        return None;
    }
    let signs = if outer & ABS != 0 { outer } else { inner ^ outer };
    let (vreg, &read) = context.operand(conversion, Role::Src0)?.as_virtual()?;
    let offset = read.sub.offset() % WORD;
    if function.regs[vreg].bits() < WORD {
        return None;
    }
    let operand = Slice::new(vreg, read.sub.offset() - offset).operand(function, WORD)?;
    Some(Source { operand, modifiers: signs | OP_SEL_HI | if offset == 0 { 0 } else { OP_SEL } })
}
