//! Extracts a field from where it lies, and not from a 16-bit shift or a tuple of halves that has moved it.
//!
//! No rule can say so, since those have other widths than the extraction.

use super::Rewrite;
use crate::edit::{Draft, Legal, Rule};
use crate::expr::{Op, Term};
use crate::mir::modifiers::{OP_SEL, OP_SEL_HI};
use crate::mir::{Inst, Operand, has_blank_fields};
use crate::passes::fold::algebra::{TermKind, Terms};
use crate::passes::fold::values::{Reader, Slice};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Banks, Desc, OpcodeFlags, Primitive, Role, WORD};

const HALF_FIELD: Rule = Rule::Named("half-field");

pub(super) const REWRITE: Rewrite =
    Rewrite { rules: &[HALF_FIELD], stage: Stage::Combine, applies_to, looks_through: 1, looks_at_users: false, run };

const HALF: u16 = 16;

#[derive(Clone, Copy)]
struct Field {
    start: Slice,
    bits: u16,
    is_signed: bool,
}

fn applies_to(desc: Desc) -> bool {
    desc.is_on_vector_words() && matches!(desc.op, Some(Op::And | Op::Lshr | Op::Ashr | Op::Zext | Op::Sext))
}

fn run(context: &mut Context) -> Attempt {
    let new = replacement(context).ok_or(Skip::NoMatch)?;
    Ok(context.editor.recompute(context.inst, new, &[HALF_FIELD])?)
}

fn replacement(context: &Context) -> Option<Legal<Draft>> {
    let field = extracted(context.terms, context.expression?.value?)?;
    let offset = field.start.offset() % HALF;
    if offset + field.bits > HALF {
        return None;
    }
    let half = Slice::new(field.start.reg, field.start.offset() - offset);
    let source = context.values.map.follow(context.editor.uses(), half, HALF, Reader::per_lane(context.site));
    if !source.is_written {
        return None;
    }
    let moved = Field { start: source.same_bank.plus(offset), ..field };
    match before_shift(context, moved) {
        Some(field) => extraction(context, field),
        None if moved.start != field.start => extraction(context, moved),
        None => None,
    }
}

/// The field of a register that the term is.
fn extracted(terms: &Terms, term: Term) -> Option<Field> {
    let (op, [first, second, _]) = terms.operation(term)?;
    let count = |term| terms.as_constant(term).map(|count| (count % 32) as u16);
    let (word, offset, bits) = match op {
        Op::And => {
            let (word, mask) = if terms.as_constant(first).is_some() { (second, first) } else { (first, second) };
            let mask = terms.as_constant(mask).filter(|mask| mask & (mask + 1) == 0)?;
            (word, 0, mask.count_ones() as u16)
        }
        Op::Lshr | Op::Ashr => (first, count(second)?, WORD - count(second)?),
        _ => {
            let (Op::Lshr | Op::Ashr, [word, offset, _]) = terms.operation(first)? else { return None };
            (word, count(offset)?, terms.as_constant(second)?.min(WORD.into()) as u16)
        }
    };
    let TermKind::Value(Some(_), WORD) = terms[word].kind else { return None };
    let (vreg, read) = terms[word].operand.as_ref()?.as_virtual()?;
    let start = Slice::new(vreg, read.sub.offset() + offset);
    (bits > 0 && offset + bits <= WORD).then_some(Field { start, bits, is_signed: matches!(op, Op::Ashr | Op::Sext) })
}

/// The same field in the source of the shift that defines its register, if the shift may go.
fn before_shift(context: &Context, field: Field) -> Option<Field> {
    let editor = &*context.editor;
    let shift = editor.uses().def(field.start.reg)?;
    let (_, desc, operands) = editor.function().contents(shift);
    let is_packed = desc.is(OpcodeFlags::PACKED_MODIFIERS);
    let is_high = field.start.offset() >= HALF;
    if desc.primitive != Some(Primitive::ShiftHalvesRight)
        || editor.uses().count(field.start.reg) > 1 + u32::from(is_packed)
        || !context.runs_here(shift)
        || (is_high && !is_packed)
        || !(has_blank_fields(desc, operands) || (is_packed && context.field(shift, Role::Clamp) == 0))
    {
        return None;
    }
    let count = context.constant(&context.operand(shift, Role::Src0)?)?;
    let count = (count >> selected_half(context, shift, Role::Src0Modifiers, is_high)?) as u16 % HALF;
    let (vreg, &read) = context.operand(shift, Role::Src1)?.as_virtual()?;
    let offset = field.start.offset() % HALF + count;
    // The shift brings in zeros, where the source goes on.
    let bits = field.bits.min(HALF.checked_sub(offset).filter(|&left| left > 0)?);
    let half = read.sub.offset() + selected_half(context, shift, Role::Src1Modifiers, is_high)?;
    Some(Field { start: Slice::new(vreg, half + offset), bits, is_signed: field.is_signed && bits == field.bits })
}

/// Where the half of a source starts that goes into one half of the result.
fn selected_half(context: &Context, shift: Inst, modifiers: Role, is_high: bool) -> Option<u16> {
    let bits = context.field(shift, modifiers);
    let select = if is_high { OP_SEL_HI } else { OP_SEL };
    (bits & !(OP_SEL | OP_SEL_HI) == 0).then_some(if bits & select == 0 { 0 } else { HALF })
}

fn extraction(context: &Context, field: Field) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let target = function.target();
    let offset = field.start.offset() % WORD;
    let info = &function.regs[field.start.reg];
    if info.bits() < WORD || info.banks() == Banks::ACCUMULATOR {
        return None;
    }
    let word = Slice::new(field.start.reg, field.start.offset() - offset).operand(function, WORD)?;
    let extensions = target.selectable(if field.is_signed { Op::Sext } else { Op::Zext }).iter();
    let opcode = extensions.map(|it| it.opcode).find(|&opcode| target.desc(opcode).is(OpcodeFlags::VECTOR))?;
    let sources = [word, Operand::Imm(offset.into()), Operand::Imm(field.bits.into())];
    Draft::new(target, opcode, &function.operands(context.inst)[..1], &sources)?.judge(function).ok()
}
