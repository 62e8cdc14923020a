//! Copies that hide a result from its reader.

use super::reads_exec;
use crate::analysis::{Exec, Read, sees_inactive_lanes};
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, RegFlags, RegOperand, VReg};
use crate::target::{Bank, Banks, ClassId, Opcode, Restriction, Role, SubReg, Workaround};

/// Whether it is a copy that hides its source from a later pass. The fold never looks through one. Its mark is a flag
/// that means nothing else on a copy, and that survives in a `.mir` file.
pub(crate) fn is_barrier_copy(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::COPY && function.inst(inst).flags.contains(InstFlags::UNPREDICTABLE)
}

pub(super) fn hide_results(editor: &mut Editor, exec: &Exec, insts: &[Inst], workaround: &Workaround, rule: Rule) {
    let mut first_rank = 0;
    if workaround.only == Some(Restriction::MaskedAfterDivergentLoop) {
        let Some(block) = exec.first_after_divergent_loop(editor.cfg()) else { return };
        first_rank = editor.cfg().rank(block);
    }
    for &inst in insts {
        let function = editor.function();
        if function.block_of(inst).is_none_or(|block| editor.cfg().rank(block) < first_rank) {
            continue;
        }
        if workaround.only == Some(Restriction::OfExec) && !reads_exec(function, inst) {
            continue;
        }
        let Some(result) = function.operands(inst).first().and_then(Operand::defined_vreg) else { continue };
        for (reader, position) in direct_reads(editor, result, workaround) {
            insert_barrier_copy(editor, inst, Read::new(reader, position), rule);
        }
    }
}

/// The instructions that complete the shape, each with the position at which it reads the register.
fn direct_reads(editor: &Editor, vreg: VReg, workaround: &Workaround) -> Vec<(Inst, usize)> {
    let function = editor.function();
    let mut reads = Vec::new();
    for user in editor.uses().users(function, vreg) {
        let (_, desc, operands) = function.contents(user);
        let is_reader = workaround.has_reader(desc.opcode);
        if workaround.only == Some(Restriction::MaskedAfterDivergentLoop) && !(is_reader && reads_exec(function, user))
        {
            return Vec::new();
        }
        if !is_reader || (workaround.only == Some(Restriction::BesideScalar) && !has_scalar_source(function, user)) {
            continue;
        }
        for (position, operand) in operands.iter().enumerate() {
            let Some(read) = operand.as_reg().filter(|read| read.vreg() == Some(vreg)) else { continue };
            let is_concerned = workaround
                .source
                .is_none_or(|source| desc.position(Role::SOURCES[usize::from(source)]) == Some(position));
            let is_excepted = match workaround.only {
                Some(Restriction::HighPart) => read.sub.offset() == 0,
                Some(Restriction::OfATupleReadOtherwise) => !is_read_otherwise(editor, Read::new(user, position)),
                _ => false,
            };
            if is_concerned && !is_excepted {
                reads.push((user, position));
                break;
            }
        }
    }
    reads.sort_unstable();
    reads.dedup();
    reads
}

/// Whether the read is of a piece of a tuple, or puts one into a tuple, and another read takes more than that piece.
fn is_read_otherwise(editor: &Editor, read: Read) -> bool {
    let function = editor.function();
    let operands = function.operands(read.inst);
    let (tuple, piece) = match operands.get(read.position() + 1) {
        Some(&Operand::SubRegIndex(piece)) => (operands[0].vreg(), piece),
        _ => (operands[read.position()].vreg(), read.operand(function).sub),
    };
    let Some(tuple) = tuple.filter(|_| !piece.is_whole()) else { return false };
    let bits_of = |sub: SubReg| sub.offset()..sub.offset() + sub.bits(function.regs[tuple].bits());
    let takes_more = |other: &RegOperand| {
        let (own, others) = (bits_of(piece), bits_of(other.sub));
        other.vreg() == Some(tuple) && other.sub != piece && others.start < own.end && own.start < others.end
    };
    let mut users = editor.uses().users(function, tuple);
    users.any(|user| function.operands(user).iter().filter_map(Operand::as_reg).any(takes_more))
}

/// Among its first two. A constant counts.
fn has_scalar_source(function: &Function, inst: Inst) -> bool {
    let (_, desc, operands) = function.contents(inst);
    let mut sources = [Role::Src0, Role::Src1].into_iter().filter_map(|role| desc.position(role));
    sources.any(|position| operands[position].as_reg().is_none_or(|read| function.banks(read.reg) == Banks::SCALAR))
}

fn insert_barrier_copy(editor: &mut Editor, def: Inst, read: Read, rule: Rule) -> Option<Inst> {
    let function = editor.function();
    let reader = read.inst;
    let source = read.operand(function);
    // Two reads of one register take one place on the constant bus, and have to go on doing so.
    let operands = function.operands(reader);
    let positions: Vec<usize> =
        (0..operands.len()).filter(|&other| operands[other].same_value(&Operand::Reg(source))).collect();
    let class = class_of_copy(function, reader, &positions, &source)?;
    // A copy writes only the active lanes, and more of them may be active at the definition.
    let beside = if sees_inactive_lanes(function, reader) { def } else { reader };
    let place = if beside == def { Place::After(def) } else { Place::Before(reader) };
    if function.inst(beside).flags.intersects(InstFlags::BUNDLED) {
        return None;
    }

    let mut edit = editor.transaction();
    let hidden = edit.new_vreg(class);
    let source = Operand::Reg(RegOperand::new(source.reg, source.sub, source.flags & RegFlags::UNDEF));
    let copy = Draft::copy(Operand::def(hidden), source).judge(edit.function()).ok()?;
    let copy = edit.insert_inst_with_flags(place, copy, InstFlags::UNPREDICTABLE, beside);
    for position in positions {
        edit.replace_operand(reader, position, Operand::read(hidden, SubReg::WHOLE));
    }
    edit.commit_required(rule);
    Some(copy)
}

/// A class for what `source` reads, which the reader takes at all of these positions.
fn class_of_copy(function: &Function, reader: Inst, positions: &[usize], source: &RegOperand) -> Option<ClassId> {
    let target = function.target();
    if source.sub.is_whole() {
        return function.class(source.vreg()?);
    }
    let bank = Bank::ALL.into_iter().find(|&bank| function.banks(source.reg).contains(bank.into()))?;
    let mut class = target.plain_class(bank, function.bits(source))?;
    for &position in positions {
        class = target.constrain(class, SubReg::WHOLE, function.desc(reader).class(position))?;
    }
    Some(class)
}
