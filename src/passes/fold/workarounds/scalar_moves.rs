//! Moves in the place of copies of special registers, which the coalescer would join with others.

use hashbrown::HashSet;

use super::is_copy_of;
use crate::analysis::Read;
use crate::edit::{Draft, Editor, Legal, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, VReg};
use crate::target::{Bank, Banks, Opcode, OpcodeFlags, SubReg};

fn scalar_move(function: &Function, result: Operand, source: Operand) -> Option<Legal<Draft>> {
    let target = function.target();
    let moves = target.moves().iter().filter(|&&opcode| target.flags(opcode).contains(OpcodeFlags::SCALAR));
    moves
        .filter_map(|&opcode| Draft::new(target, opcode, &[result], &[source]))
        .find_map(|draft| draft.judge(function).ok())
}

pub(super) fn move_exec(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        if let &[result, source] = function.operands(inst)
            && is_copy_of(function, inst, function.target().roles().exec)
            && result.vreg().is_some_and(|vreg| may_be_redefined(editor, vreg))
            && let Some(new) = scalar_move(function, result, source)
        {
            let mut edit = editor.transaction();
            edit.replace_inst(inst, new, InstFlags::all());
            edit.commit_required(rule);
        }
    }
}

/// The reads of a scalar register, and of those that the coalescer may join it with by way of copies and PHIs.
fn reads_after_coalescing(editor: &Editor, vreg: VReg) -> Vec<Read> {
    let function = editor.function();
    let mut reads = Vec::new();
    let mut joined: HashSet<VReg> = HashSet::from([vreg]);
    let mut work = vec![vreg];
    while let Some(vreg) = work.pop() {
        for user in editor.uses().users(function, vreg) {
            let operands = function.operands(user);
            let positions = (0..operands.len()).filter(|&position| operands[position].used_vreg() == Some(vreg));
            reads.extend(positions.map(|position| Read::new(user, position)));
            if matches!(function.opcode(user), Opcode::COPY | Opcode::PHI)
                && let Some(result) = operands[0].vreg()
                && function.regs[result].banks() == Banks::SCALAR
                && joined.insert(result)
            {
                work.push(result);
            }
        }
    }
    reads
}

/// Whether coalescing may give the register another definition, because a PHI or a tied operand reads it or its copy.
fn may_be_redefined(editor: &Editor, vreg: VReg) -> bool {
    reads_after_coalescing(editor, vreg).iter().any(|read| {
        let desc = editor.function().desc(read.inst);
        desc.opcode == Opcode::PHI || desc.has_tie || desc.opcode.is_inline_asm()
    })
}

pub(super) fn move_into_tuples(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        let roles = function.target().roles();
        if (is_copy_of(function, inst, roles.carry) || is_copy_of(function, inst, roles.index))
            && let Some(copy) = function.operands(inst)[0].vreg()
        {
            for read in reads_after_coalescing(editor, copy) {
                move_into_tuple(editor, read, rule);
            }
        }
    }
}

/// Gives the move, if the read is an input of a scalar tuple.
fn move_into_tuple(editor: &mut Editor, read: Read, rule: Rule) -> Option<Inst> {
    let function = editor.function();
    if !matches!(function.opcode(read.inst), Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG)
        || function.banks(function.operands(read.inst)[0].as_reg()?.reg) != Banks::SCALAR
    {
        return None;
    }
    let input = read.operand(function);
    let class = function.target().plain_class(Bank::Scalar, function.bits(&input))?;
    let mut edit = editor.transaction();
    let moved = edit.new_vreg(class);
    let new = scalar_move(edit.function(), Operand::def(moved), Operand::read(input.vreg()?, input.sub))?;
    let inst = edit.insert_inst(Place::Before(read.inst), new, read.inst);
    edit.replace_operand(read.inst, read.position(), Operand::read(moved, SubReg::WHOLE));
    edit.commit_required(rule);
    Some(inst)
}
