//! Copies that stay after their users have had their pick, and that can be made cheaper.

use super::Rewrite;
use crate::analysis::Flags;
use crate::edit::{Draft, Legal, Rule};
use crate::mir::{Operand, Reg, RegFlags, RegOperand};
use crate::passes::fold::values::{Slice, Source};
use crate::passes::fold::{Attempt, Context, Skip, Stage};
use crate::target::{Banks, Opcode, OpcodeFlags, Role};

const COPY_TO_MOVE: Rule = Rule::Named("copy-to-move");
const FRAME_ARITHMETIC: Rule = Rule::Named("frame-arithmetic");

pub(super) const REWRITE: Rewrite = Rewrite {
    rules: &[COPY_TO_MOVE, FRAME_ARITHMETIC, Rule::COPY_OF_COPY],
    stage: Stage::Copies,
    applies_to: |desc| desc.opcode == Opcode::COPY,
    looks_through: 1,
    looks_at_users: false,
    run,
};

struct CopyInst {
    result: RegOperand,
    read: RegOperand,
    source: Source,
}

fn run(context: &mut Context) -> Attempt {
    let (new, rule) = replacement(context).ok_or(Skip::NoMatch)?;
    Ok(context.editor.recompute(context.inst, new, &[rule])?)
}

fn replacement(context: &Context) -> Option<(Legal<Draft>, Rule)> {
    let &[Operand::Reg(result), Operand::Reg(read), ..] = context.editor.function().operands(context.inst) else {
        return None;
    };
    let copy = CopyInst { result, read, source: context.source(&Operand::Reg(read))? };
    if let Some(new) = constant_move(context, &copy) {
        return Some((new, COPY_TO_MOVE));
    }
    if let Some(new) = frame_arithmetic(context, &copy) {
        return Some((new, FRAME_ARITHMETIC));
    }
    let source = whole_scalar(context, &copy).or_else(|| source_in_other_bank(context, &copy))?;
    let mut draft = Draft::of(context.editor.function(), context.inst);
    draft.operands[1] = source;
    Some((draft.judge(context.editor.function()).ok()?, Rule::COPY_OF_COPY))
}

fn constant_move(context: &Context, CopyInst { result, read, source }: &CopyInst) -> Option<Legal<Draft>> {
    let function = context.editor.function();
    let bits = function.bits(result);
    let value = match (source.constant(), context.values.map.symbol(source)) {
        (Some(number), _) if source.bits >= bits => Operand::Imm(number as i64),
        (None, Some(symbol)) if source.bits == bits && symbol.as_reg().is_none() => symbol,
        _ => return None,
    };
    // The register coalescer does better with these, and special registers take no moves.
    if result.physical().is_some() && function.banks(result.reg).intersects(function.banks(read.reg)) {
        return None;
    }
    Draft::constant_move(function, *result, value)
}

/// Scalar arithmetic on a frame index that is only copied to a vector register is done there, under the copy's exec.
fn frame_arithmetic(context: &Context, CopyInst { result, source, .. }: &CopyInst) -> Option<Legal<Draft>> {
    let editor = &*context.editor;
    let function = editor.function();
    let target = function.target();
    if function.banks(result.reg) != Banks::VECTOR || editor.uses().count(source.same_bank.reg) != 1 {
        return None;
    }
    let scalar = editor.uses().def(source.same_bank.reg)?;
    let (_, desc, operands) = function.contents(scalar);
    let (index, other) = match (operands[desc.position(Role::Src0)?], operands[desc.position(Role::Src1)?]) {
        (index @ Operand::FrameIndex(_), other) | (other, index @ Operand::FrameIndex(_)) => (index, other),
        _ => return None,
    };
    let other = match other.as_virtual() {
        Some((vreg, read)) if !read.is(RegFlags::UNDEF) => Operand::read(vreg, read.sub),
        _ => Operand::Imm(other.as_imm()?),
    };
    let meaning = desc.meaning()?;
    if !desc.is(OpcodeFlags::SCALAR) || source.bits != meaning.bits || editor.needs_other_results(scalar) {
        return None;
    }

    for candidate in target.selectable(desc.op?) {
        let vector = target.desc(candidate.opcode);
        if vector.flags.contains(OpcodeFlags::VECTOR | OpcodeFlags::FRAME_ARITHMETIC | OpcodeFlags::SYMMETRIC)
            && vector.meaning().is_some_and(|twin| twin.has_value_of(meaning))
            && !Flags::written_by(target, vector).intersects(editor.flags().after(context.inst))
            && let Some(mut draft) = Draft::new(target, vector.opcode, &[Operand::Reg(*result)], &[other, index])
        {
            draft.mark_other_results_dead();
            if let Ok(legal) = draft.judge(function) {
                return Some(legal);
            }
        }
    }
    None
}

/// A scalar copy of a low half leaves the high half undefined, so it may as well copy both.
fn whole_scalar(context: &Context, CopyInst { result, read, .. }: &CopyInst) -> Option<Operand> {
    let function = context.editor.function();
    let are_scalar = || function.banks(result.reg) == Banks::SCALAR && function.banks(read.reg) == Banks::SCALAR;
    if read.sub.bits(0) != 16 || function.bits(result) != 32 || !are_scalar() {
        return None;
    }
    Slice::new(read.vreg()?, read.sub.offset()).operand(function, 16)
}

/// The register that the value was in before it changed banks, where copying from that saves a move.
fn source_in_other_bank(context: &Context, CopyInst { result, source, .. }: &CopyInst) -> Option<Operand> {
    let function = context.editor.function();
    if source.earliest == source.same_bank || result.vreg().is_none() {
        return None;
    }
    let earliest = context.values.map.get(source.earliest.reg)?;
    let to = function.banks(result.reg);
    let through = function.banks(Reg::Virtual(source.same_bank.reg));
    let needs_vector_step =
        to == Banks::ACCUMULATOR && earliest.banks != Banks::VECTOR && !function.target().limits().unified_accumulators;
    // Later passes would move a plain copy of a changing scalar out of its loop.
    let may_be_moved = earliest.banks == Banks::SCALAR
        && context.values.exec().may_be_stale(earliest.site.block)
        && function.operands(context.inst).len() == 2;
    let saves_move = !to.intersects(through) || context.editor.uses().count(source.same_bank.reg) == 1;
    if needs_vector_step || may_be_moved || !saves_move {
        return None;
    }
    source.earliest.operand(function, source.bits)
}
