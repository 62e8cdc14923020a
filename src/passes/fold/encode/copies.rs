//! Copies, PHIs and constants that stay after their users had their pick, and that can be made cheaper.

use super::constants;
use crate::analysis::{Flags, Site};
use crate::edit::{Draft, Editor, Rule};
use crate::legality::Encoding;
use crate::mir::{Function, Inst, InstFlags, Operand, Place, Reg, RegFlags, RegOperand};
use crate::passes::dead_code::needs_other_results;
use crate::passes::fold::values::{Map, Reader, Slice, Source};
use crate::target::{Banks, Desc, Opcode, OpcodeFlags, PhysReg, Role};

/// A quick test of whether `improve_copy`, `constant_phi` or `cheaper_constant` may find something.
pub(super) fn may_improve(function: &Function, map: &Map, inst: Inst) -> bool {
    match (function.opcode(inst), function.operands(inst)) {
        (Opcode::COPY, [Operand::Reg(result), source @ Operand::Reg(read), ..]) => {
            map.is_promising(source)
                || (read.vreg().is_some() && function.banks(result.reg) != function.banks(read.reg))
                || is_half_of_scalar(function, result, read)
        }
        (Opcode::PHI, [result, ..]) => {
            result.vreg().and_then(|vreg| map.get(vreg)).is_some_and(|entry| entry.facts.known.as_constant().is_some())
        }
        _ => constants::costly_constant(function, map, inst).is_some(),
    }
}

pub(super) fn cheaper_constant(editor: &mut Editor, map: &Map, inst: Inst) -> Option<()> {
    let (number, result) = (constants::costly_constant(editor.function, map, inst)?, editor.function.operands(inst)[0]);
    let (draft, encoding) = constants::build(editor.function, *result.as_reg()?, number)?;
    editor.begin(&[Rule::CheaperConstant]).map(|()| editor.recompute(inst, &draft, &encoding, InstFlags::empty()))
}

pub(super) fn improve_copy(editor: &mut Editor, map: &Map, inst: Inst, site: Site) -> Option<()> {
    let operands = editor.function.operands(inst);
    let result = *operands[0].as_reg()?;
    let source = map.source(&editor.uses, &operands[1], Reader::per_lane(site))?;
    let (draft, encoding, rule) = constant_move(editor, map, inst, result, &source)
        .or_else(|| frame_arithmetic(editor, inst, result, &source))
        .or_else(|| whole_scalar(editor, inst, result))
        .or_else(|| skip_other_bank(editor, map, inst, result, &source))?;
    editor.begin(&[rule]).map(|()| editor.recompute(inst, &draft, &encoding, InstFlags::empty()))
}

type Replacement = Option<(Draft, Encoding, Rule)>;

fn constant_move(editor: &Editor, map: &Map, inst: Inst, result: RegOperand, source: &Source) -> Replacement {
    let function = &*editor.function;
    let read = function.operands(inst)[1].as_reg()?;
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
fn frame_arithmetic(editor: &Editor, inst: Inst, result: RegOperand, source: &Source) -> Replacement {
    let (function, target) = (&*editor.function, editor.function.target());
    let scalar = editor.uses.def(source.same_bank.reg).filter(|_| editor.uses.count(source.same_bank.reg) == 1)?;
    let desc = function.desc(scalar);
    let operand = |role| Some(function.operands(scalar)[desc.position(role)?]);
    let sources = match (operand(Role::Src0)?, operand(Role::Src1)?) {
        (index @ Operand::FrameIndex(_), other) | (other, index @ Operand::FrameIndex(_)) => match other.as_virtual() {
            Some((vreg, read)) if !read.is(RegFlags::UNDEF) => [Operand::read(vreg, read.sub), index],
            _ => [Operand::Imm(other.as_imm()?), index],
        },
        _ => return None,
    };
    let (own, is_scalar) =
        (desc.meaning()?, desc.is(OpcodeFlags::SCALAR) && function.banks(result.reg) == Banks::VECTOR);
    if !is_scalar || source.bits != own.bits || needs_other_results(editor, scalar) {
        return None;
    }
    let needed = OpcodeFlags::VECTOR | OpcodeFlags::FRAME_ARITHMETIC | OpcodeFlags::SYMMETRIC;
    let is_twin =
        |vector: &Desc| vector.flags.contains(needed) && vector.meaning().is_some_and(|it| it.has_value_of(own));
    target.selectable(desc.op?).iter().map(|it| target.desc(it.opcode)).filter(is_twin).find_map(|vector| {
        let is_free = |&reg: &PhysReg| !editor.flags.unavailable_at(inst).intersects(Flags::overlapping(target, reg));
        let mut draft = Draft::new(target, vector.opcode, &[Operand::Reg(result)], &sources)
            .filter(|_| vector.writes().iter().all(is_free))?;
        draft.kill_other_results();
        let encoding = draft.encoding(function)?;
        Some((draft, encoding, Rule::FrameArithmetic))
    })
}

/// A scalar copy of a low half leaves the high half undefined, so it may as well copy both.
fn whole_scalar(editor: &Editor, inst: Inst, result: RegOperand) -> Replacement {
    let (function, mut draft) = (&*editor.function, Draft::of(editor.function, inst));
    let read = *draft.operands[1].as_reg()?;
    if !is_half_of_scalar(function, &result, &read) {
        return None;
    }
    draft.operands[1] = Slice::new(read.vreg()?, read.sub.offset()).operand(function, 16)?;
    let encoding = draft.encoding(function)?;
    Some((draft, encoding, Rule::CopyOfCopy))
}

fn is_half_of_scalar(function: &Function, result: &RegOperand, read: &RegOperand) -> bool {
    read.sub.bits(0) == 16
        && function.bits(result) == 32
        && [result, read].iter().all(|reg| function.banks(reg.reg) == Banks::SCALAR)
}

/// Copies from the register that the value was in before it changed banks, where that saves a move.
fn skip_other_bank(editor: &Editor, map: &Map, inst: Inst, result: RegOperand, source: &Source) -> Replacement {
    let function = &*editor.function;
    let earliest =
        map.get(source.earliest.reg).filter(|_| source.earliest != source.same_bank && result.vreg().is_some())?;
    let (to, through) = (function.banks(result.reg), function.banks(Reg::Virtual(source.same_bank.reg)));
    let needs_vector_step =
        to == Banks::ACCUMULATOR && earliest.banks != Banks::VECTOR && !function.target().limits().unified_accumulators;
    // Later passes would move a plain copy of a changing scalar out of its loop.
    let may_move = earliest.banks == Banks::SCALAR
        && map.exec.may_be_stale(earliest.site.block)
        && function.operands(inst).len() == 2;
    let is_gain = !to.intersects(through) || editor.uses.count(source.same_bank.reg) == 1;
    if needs_vector_step || may_move || !is_gain {
        return None;
    }
    let mut draft = Draft::of(function, inst);
    draft.operands[1] = source.earliest.operand(function, source.bits)?;
    let encoding = draft.encoding(function)?;
    Some((draft, encoding, Rule::CopyOfCopy))
}

/// Gives the move. It goes after `previous`, the last such move, if that is of the same block.
pub(super) fn constant_phi(editor: &mut Editor, map: &Map, phi: Inst, previous: Option<Inst>) -> Option<Inst> {
    let function = &*editor.function;
    let result = *function.operands(phi)[0].as_reg()?;
    // A vector PHI also writes lanes that are not active where it stands.
    let entry = map.get(result.vreg()?).filter(|entry| entry.banks == Banks::SCALAR || map.exec.is_never_written())?;
    let value = entry.facts.known.as_constant().filter(|_| entry.bits <= 64)?;
    let (draft, encoding) = Draft::constant_move(function, result, Operand::Imm(value as i64))?;
    let onwards = std::iter::successors(Some(phi), |&inst| function.next(inst));
    let last_phi = || onwards.take_while(|&inst| function.opcode(inst) == Opcode::PHI).last();
    let previous = previous.filter(|&it| function.block_of(it) == function.block_of(phi)).or_else(last_phi)?;
    editor.begin(&[Rule::ConstantPhi])?;
    let inst = editor.insert(Place::After(previous), &draft, &encoding, phi);
    editor.remove(phi);
    Some(inst)
}
