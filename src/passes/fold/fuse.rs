//! Folds an operation that has one user into that user, where one opcode does both.

use super::map::Map;
use super::simplify::replace;
use super::{Spot, is_fixed};
use crate::edit::{Draft, Editor, Rule};
use crate::legality::check_as_it_is;
use crate::mir::{Function, Inst, InstFlags, Operand, RegFlags, has_blank_fields};
use crate::target::{Fusion, Op, OpcodeFlags, Role};

/// A quick test for the walk: whether some opcode does the work of both.
#[inline]
pub(super) fn is_candidate(function: &Function, outer: Op, producer: Inst) -> bool {
    function.desc(producer).operation().is_some_and(|inner| function.target().fuses(outer, inner.op))
}

pub(super) fn fold(editor: &mut Editor, map: &Map, spot: Spot) -> Option<()> {
    let function = &*editor.function;
    function.block_of(spot.inst)?;
    if function.is(spot.inst, OpcodeFlags::BYTE_OFFSET) {
        return fold_offset(editor, map, spot);
    }
    let (target, (outer, operands)) = (function.target(), operation(function, spot.inst)?);
    let result = function.operands(spot.inst)[0];
    let (draft, encoding) = (0..2).find_map(|side| {
        let (inner, [first, second]) = operation(function, sole_producer(editor, map, spot, &operands[side])?)?;
        // A later pass merges a lane shuffle into an instruction with two sources.
        let is_shuffled = |operand: &Operand| {
            operand.vreg().and_then(|vreg| editor.uses.def(vreg)).is_some_and(|def| function.is(def, OpcodeFlags::DPP))
        };
        let sources = [first, second, operands[1 - side]];
        if sources.iter().any(is_shuffled) {
            return None;
        }
        let fits = |fusion: &&Fusion| {
            (fusion.outer, fusion.inner) == (outer, inner) && (usize::from(fusion.side) == side || outer.commutes())
        };
        target.fusions().iter().filter(fits).find_map(|fusion| {
            let mut placed = sources;
            (0..3).for_each(|index| placed[usize::from(fusion.sources[index])] = sources[index]);
            let draft = Draft::new(target, fusion.opcode, &[result], &placed)?;
            let encoding = draft.encoding(function)?;
            Some((draft, encoding))
        })
    })?;
    replace(editor, spot.inst, &draft, &encoding, Rule::Fuse);
    Some(())
}

/// Moves a constant that is added to an address into the instruction's offset.
fn fold_offset(editor: &mut Editor, map: &Map, spot: Spot) -> Option<()> {
    let function = &*editor.function;
    let (desc, mut draft) = (function.desc(spot.inst), Draft::of(function, spot.inst));
    let (address, offset) = (desc.def_count(), desc.position(Role::Offset)?);
    let producer = sole_producer(editor, map, spot, &draft.operands[address])?;
    let (Op::Add, [Operand::Imm(addend), base] | [base, Operand::Imm(addend)]) = operation(function, producer)? else {
        return None;
    };
    let sum = draft.operands[offset].as_imm()?.checked_add(addend)?;
    let fits = addend >= 0 && (0..=function.target().limits().byte_offset.into()).contains(&sum);
    if !fits || !function.inst(producer).flags.contains(InstFlags::NO_UNSIGNED_WRAP) {
        return None;
    }
    (draft.operands[address], draft.operands[offset]) = (base, Operand::Imm(sum));
    let encoding = draft.encoding(function)?;
    editor.commit(spot.inst, &draft, &encoding, Rule::AddressOffset);
    Some(())
}

/// The instruction that computes an operand for this use alone, in the same block and under the same exec.
fn sole_producer(editor: &Editor, map: &Map, spot: Spot, operand: &Operand) -> Option<Inst> {
    let function = &*editor.function;
    let value = operand.as_reg().filter(|reg| reg.sub.is_whole() && !reg.is(RegFlags::UNDEF))?.vreg()?;
    let is_only_here =
        editor.uses.count(value) == 1 && !function.regs[value].tracked && map.get(value)?.site == spot.site;
    let producer = editor.uses.def(value).filter(|_| is_only_here)?;
    (!is_fixed(function, producer) && check_as_it_is(function, producer).is_ok()).then_some(producer)
}

/// The operation and its operands, if the instruction is a 32-bit vector one that does nothing else.
fn operation(function: &Function, inst: Inst) -> Option<(Op, [Operand; 2])> {
    let (desc, operands) = (function.desc(inst), function.operands(inst));
    let step = desc.operation().filter(|step| step.bits == 32)?;
    let is_plain = has_blank_fields(desc, operands)
        && desc
            .values()
            .iter()
            .map(|slot| &operands[usize::from(slot.position)])
            .all(|operand| operand.vreg().is_some() || operand.as_imm().is_some());
    let (first, second) = (operands[desc.position(Role::Src0)?], operands[desc.position(Role::Src1)?]);
    is_plain.then_some((step.op, if step.is_reversed { [second, first] } else { [first, second] }))
}
