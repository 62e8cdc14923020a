//! Copies and PHIs that stay after their users had their pick, and that can be made cheaper.

use super::map::{Map, Part, Reader, Source};
use super::simplify::{needs_flag, replace};
use super::walk::Agenda;
use super::{LiveFlags, Spot};
use crate::analysis::Flags;
use crate::edit::{Draft, Editor, Rule};
use crate::legality::Encoding;
use crate::mir::{Function, Inst, Operand, Place, Reg, RegFlags, RegOperand};
use crate::target::{Banks, Meaning, Opcode, OpcodeFlags, PhysReg, Role};

/// Moves those that change from the agenda to `edited`.
pub(super) fn improve(editor: &mut Editor, map: &Map, live: &LiveFlags, agenda: &mut Agenda, edited: &mut Vec<Spot>) {
    // The last move that took a PHI's place, after which the next one of its block can go.
    let mut anchor = None;
    agenda.copies.retain(|&spot| {
        let function = &*editor.function;
        let banks = |position| {
            function
                .operands(spot.inst)
                .get(position)
                .and_then(Operand::as_reg)
                .map(|reg: &RegOperand| function.banks(reg.reg))
        };
        let leaves_scalars = (banks(0), banks(1)) == (Some(Banks::VECTOR), Some(Banks::SCALAR));
        let changed = match function.block_of(spot.inst).map(|_| function.opcode(spot.inst)) {
            Some(Opcode::PHI) => constant_phi(editor, map, spot, anchor).map(|inst| anchor = Some(inst)),
            Some(Opcode::COPY) => improve_copy(editor, map, live, spot),
            _ => return false,
        };
        // Any other result becomes a new origin for the copies that are made of it.
        agenda.is_stale |= changed.is_some() && !leaves_scalars;
        edited.extend(changed.map(|()| spot));
        changed.is_none()
    });
}

fn improve_copy(editor: &mut Editor, map: &Map, live: &LiveFlags, spot: Spot) -> Option<()> {
    let operands = editor.function.operands(spot.inst);
    let result = *operands[0].as_reg()?;
    let source = map.source(&editor.uses, &operands[1], Reader::per_lane(spot.site))?;
    let (draft, encoding, rule) = constant_move(editor, map, spot, result, &source)
        .or_else(|| frame_arithmetic(editor, live, spot, result, &source))
        .or_else(|| whole_scalar(editor, spot, result))
        .or_else(|| skip_other_bank(editor, map, spot, result, &source))?;
    replace(editor, spot.inst, &draft, &encoding, rule);
    Some(())
}

type Replacement = Option<(Draft, Encoding, Rule)>;

fn constant_move(editor: &Editor, map: &Map, spot: Spot, result: RegOperand, source: &Source) -> Replacement {
    let function = &*editor.function;
    let read = function.operands(spot.inst)[1].as_reg()?;
    // The register coalescer does better with these, and special registers take no moves.
    let is_left = result.physical().is_some() && function.banks(result.reg).intersects(function.banks(read.reg));
    if is_left || source.bits < function.bits(&result) {
        return None;
    }
    let symbol =
        || map.symbol(source).filter(|symbol| symbol.as_reg().is_none() && source.bits == function.bits(&result));
    let value = source.constant().map(|number| Operand::Imm(number as i64)).or_else(symbol)?;
    let (draft, encoding) = Draft::constant_move(function, result, value)?;
    Some((draft, encoding, Rule::CopyToMove))
}

/// Scalar arithmetic on a frame index that is only copied to a vector register is done there, under the copy's exec.
fn frame_arithmetic(editor: &Editor, live: &LiveFlags, spot: Spot, result: RegOperand, source: &Source) -> Replacement {
    let (function, target) = (&*editor.function, editor.function.target());
    let scalar = editor.uses.def(source.home.reg).filter(|_| editor.uses.count(source.home.reg) == 1)?;
    let desc = function.desc(scalar);
    let operand = |role| Some(function.operands(scalar)[desc.position(role)?]);
    let sources = match (operand(Role::Src0)?, operand(Role::Src1)?) {
        (index @ Operand::FrameIndex(_), number @ Operand::Imm(_))
        | (number @ Operand::Imm(_), index @ Operand::FrameIndex(_)) => [number, index],
        _ => return None,
    };
    let (own, is_scalar) =
        (desc.meaning()?, desc.is(OpcodeFlags::SCALAR) && function.banks(result.reg) == Banks::VECTOR);
    if !is_scalar || source.bits != own.bits || needs_flag(editor, live, scalar) {
        return None;
    }
    let formula = |meaning: &Meaning| meaning.value.map(|value| meaning.nodes[..=usize::from(value)].to_vec());
    let needed = OpcodeFlags::VECTOR | OpcodeFlags::FRAME_ARITHMETIC | OpcodeFlags::SYMMETRIC;
    let mut twins = target
        .creatable()
        .filter(|&(opcode, other)| target.flags(opcode).contains(needed) && formula(other) == formula(own));
    twins.find_map(|(opcode, _)| {
        let vector = target.desc(opcode);
        let is_free = |&reg: &PhysReg| !live.any_after(function, spot.inst, Flags::overlapping(target, reg));
        let mut draft = Draft::new(target, opcode, &[Operand::Reg(result)], &sources)
            .filter(|_| vector.writes().iter().all(is_free))?;
        let carries = draft.operands[1..].iter_mut().filter_map(Operand::as_reg_mut).filter(|reg| reg.is_def());
        carries.for_each(|carry| carry.flags |= RegFlags::DEAD);
        let encoding = draft.encoding(function)?;
        Some((draft, encoding, Rule::FrameArithmetic))
    })
}

/// A scalar copy of a low half leaves the high half undefined, so it may as well copy both.
fn whole_scalar(editor: &Editor, spot: Spot, result: RegOperand) -> Replacement {
    let (function, mut draft) = (&*editor.function, Draft::of(editor.function, spot.inst));
    let read = *draft.operands[1].as_reg()?;
    if !is_half_of_scalar(function, &result, &read) {
        return None;
    }
    draft.operands[1] = Part::new(read.vreg()?, read.sub.offset()).operand(function, 16)?;
    let encoding = draft.encoding(function)?;
    Some((draft, encoding, Rule::CopyOfCopy))
}

#[inline]
pub(super) fn is_half_of_scalar(function: &Function, result: &RegOperand, read: &RegOperand) -> bool {
    read.sub.bits(0) == 16
        && function.bits(result) == 32
        && [result, read].iter().all(|reg| function.banks(reg.reg) == Banks::SCALAR)
}

/// Copies from the register that the value was in before it changed banks, where that saves a move.
fn skip_other_bank(editor: &Editor, map: &Map, spot: Spot, result: RegOperand, source: &Source) -> Replacement {
    let function = &*editor.function;
    let origin = map.get(source.origin.reg).filter(|_| source.origin != source.home && result.vreg().is_some())?;
    let (to, through) = (function.banks(result.reg), function.banks(Reg::Virtual(source.home.reg)));
    let needs_vector_step =
        to == Banks::ACCUMULATOR && origin.banks != Banks::VECTOR && !function.target().limits().unified_accumulators;
    // Later passes would move a plain copy of a changing scalar out of its loop.
    let may_move = origin.banks == Banks::SCALAR
        && map.exec.may_be_stale(origin.site.block)
        && function.operands(spot.inst).len() == 2;
    let is_gain = !to.intersects(through) || editor.uses.count(source.home.reg) == 1;
    if needs_vector_step || may_move || !is_gain {
        return None;
    }
    let mut draft = Draft::of(function, spot.inst);
    draft.operands[1] = source.origin.operand(function, source.bits)?;
    let encoding = draft.encoding(function)?;
    Some((draft, encoding, Rule::CopyOfCopy))
}

fn constant_phi(editor: &mut Editor, map: &Map, spot: Spot, anchor: Option<Inst>) -> Option<Inst> {
    let function = &*editor.function;
    let result = *function.operands(spot.inst)[0].as_reg()?;
    let entry = map.get(result.vreg()?)?;
    // A vector PHI also writes lanes that are not active where it stands.
    let value = entry.known.as_constant().filter(|_| entry.banks == Banks::SCALAR || map.exec.is_never_written())?;
    let (draft, encoding) = Draft::constant_move(function, result, Operand::Imm(value as i64))?;
    let onwards = std::iter::successors(Some(spot.inst), |&inst| function.next(inst));
    let last_phi = || onwards.take_while(|&inst| function.opcode(inst) == Opcode::PHI).last();
    let previous = anchor.filter(|&anchor| function.block_of(anchor) == Some(spot.site.block)).or_else(last_phi)?;
    editor.report.fired(Rule::ConstantPhi);
    let inst = editor.insert(Place::After(previous), &draft, &encoding, spot.inst);
    editor.remove(spot.inst);
    editor.unused.extend(result.vreg());
    Some(inst)
}
