//! Moves that keep apart two registers which the coalescer would join.

use hashbrown::HashSet;

use super::is_copy_of;
use crate::analysis::copies::source_positions;
use crate::analysis::{Placement, Read};
use crate::edit::{Draft, Editor, Legal, Rule};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, VReg};
use crate::passes::fold::analyses::Analyses;
use crate::target::{Bank, Banks, Opcode, OpcodeFlags, SubReg};

fn move_on(function: &Function, unit: OpcodeFlags, result: Operand, source: Operand) -> Option<Legal<Draft>> {
    let target = function.target();
    let moves = target.moves().iter().filter(|&&opcode| target.flags(opcode).contains(unit));
    moves
        .filter_map(|&opcode| Draft::new(target, opcode, &[result], &[source]))
        .find_map(|draft| draft.judge(function).ok())
}

/// Lets the read take its value from a new move at the place, and gives that move.
fn insert_move(editor: &mut Editor, read: Read, bank: Bank, place: Place, rule: Rule) -> Option<Inst> {
    let input = read.operand(editor.function());
    let class = editor.target().plain_class(bank, editor.function().bits(&input))?;
    let unit = if bank == Bank::Scalar { OpcodeFlags::SCALAR } else { OpcodeFlags::VECTOR };
    let mut edit = editor.transaction();
    let moved = edit.new_vreg(class);
    let new = move_on(edit.function(), unit, Operand::def(moved), Operand::read(input.vreg()?, input.sub))?;
    let inst = edit.insert_inst(place, new, read.inst);
    edit.replace_operand(read.inst, read.position(), Operand::read(moved, SubReg::WHOLE));
    edit.commit_required(rule);
    Some(inst)
}

pub(super) fn move_exec(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        if let &[result, source] = function.operands(inst)
            && is_copy_of(function, inst, function.target().roles().exec)
            && result.vreg().is_some_and(|vreg| may_be_redefined(editor, vreg))
            && let Some(new) = move_on(function, OpcodeFlags::SCALAR, result, source)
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
                if is_scalar_tuple(editor.function(), read.inst) {
                    insert_move(editor, read, Bank::Scalar, Place::Before(read.inst), rule);
                }
            }
        }
    }
}

fn is_scalar_tuple(function: &Function, inst: Inst) -> bool {
    matches!(function.opcode(inst), Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG)
        && function.operands(inst)[0].as_reg().is_some_and(|result| function.banks(result.reg) == Banks::SCALAR)
}

/// For the vector PHIs of loops that start with a value that may be computed with more lanes on, and go on with an
/// invariant one.
pub(super) fn move_into_phis(editor: &mut Editor, analyses: &Analyses, rule: Rule) {
    let function = editor.function();
    let loops = &analyses.exec.loops;
    if !analyses.exec.is_widened_later {
        return;
    }
    let def = |read: &Read| editor.uses().def(read.operand(function).vreg()?);
    let mut reads = Vec::new();
    for &header in editor.cfg().order().iter().filter(|&&block| loops.innermost(block) == Some(block)) {
        let is_inside = |block: Option<Block>| block.is_some_and(|block| loops.contains(header, block));
        for phi in function.phis(header).filter(|&phi| !analyses.feeds_wider_lanes(phi)) {
            let inputs = source_positions(function, phi).map(|position| Read::new(phi, position));
            let (repeated, first): (Vec<Read>, Vec<Read>) = inputs.partition(|read| is_inside(read.edge(function)));
            let is_invariant = |def: Inst| function.desc(def).is_move || !is_inside(function.block_of(def));
            if repeated.iter().filter_map(def).any(is_invariant) {
                reads.extend(
                    first.into_iter().filter(|read| def(read).is_some_and(|def| analyses.feeds_wider_lanes(def))),
                );
            }
        }
    }
    reads.retain(|read| function.banks(read.operand(function).reg) == Banks::VECTOR);
    if reads.is_empty() {
        return;
    }
    let placement = Placement::new(function, editor.cfg());
    let places: Vec<Place> = reads.iter().map(|&read| placement.feeding(function, read).0).collect();
    for (read, place) in reads.into_iter().zip(places) {
        insert_move(editor, read, Bank::Vector, place, rule);
    }
}
