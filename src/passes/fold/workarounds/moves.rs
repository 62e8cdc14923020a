//! Remedies for two registers that the coalescer would join.

use hashbrown::HashSet;

use super::is_copy_of;
use crate::analysis::{Placement, Read};
use crate::edit::{Draft, Editor, Legal, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, VReg};
use crate::target::{Bank, Banks, Opcode, OpcodeFlags, SubReg, WORD};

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
            && result.vreg().is_some_and(|vreg| any_copy_may_be_redefined(editor, vreg))
            && let Some(new) = move_on(function, OpcodeFlags::SCALAR, result, source)
        {
            let mut edit = editor.transaction();
            edit.replace_inst(inst, new, InstFlags::all());
            edit.commit_required(rule);
        }
    }
}

/// Once the pass has put exec into a copy to another bank, it goes on with that copy.
fn any_copy_may_be_redefined(editor: &Editor, vreg: VReg) -> bool {
    let function = editor.function();
    let mut work = vec![vreg];
    while let Some(vreg) = work.pop() {
        for Read { inst, .. } in reads_of(editor, vreg) {
            if function.opcode(inst) == Opcode::COPY {
                work.extend(function.operands(inst)[0].vreg());
            } else if redefines_source(function, inst) {
                return true;
            }
        }
    }
    false
}

/// The reads of a register, and of those that the coalescer may join it with by way of the opcodes that it `passes`.
fn reads_after_coalescing(editor: &Editor, vreg: VReg, passes: fn(Opcode) -> bool) -> Vec<Read> {
    let function = editor.function();
    let banks = function.regs[vreg].banks();
    let mut reads = Vec::new();
    let mut joined: HashSet<VReg> = HashSet::from([vreg]);
    let mut work = vec![vreg];
    while let Some(vreg) = work.pop() {
        for read in reads_of(editor, vreg) {
            reads.push(read);
            if passes(function.opcode(read.inst))
                && let Some(result) = function.operands(read.inst)[0].vreg()
                && function.regs[result].banks().intersects(banks)
                && joined.insert(result)
            {
                work.push(result);
            }
        }
    }
    reads
}

fn reads_of(editor: &Editor, vreg: VReg) -> Vec<Read> {
    let function = editor.function();
    let mut users: Vec<Inst> = editor.uses().users(function, vreg).collect();
    users.sort_unstable();
    users.dedup();
    let mut reads = Vec::new();
    for user in users {
        let operands = function.operands(user);
        let positions = (0..operands.len()).filter(|&position| operands[position].used_vreg() == Some(vreg));
        reads.extend(positions.map(|position| Read::new(user, position)));
    }
    reads
}

fn is_copy_or_phi(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::COPY | Opcode::PHI)
}

/// Whether coalescing may give the register another definition, because a PHI or a tied operand reads it or its copy.
fn may_be_redefined(editor: &Editor, vreg: VReg, passes: fn(Opcode) -> bool) -> bool {
    reads_after_coalescing(editor, vreg, passes).iter().any(|read| redefines_source(editor.function(), read.inst))
}

fn redefines_source(function: &Function, inst: Inst) -> bool {
    let desc = function.desc(inst);
    desc.opcode == Opcode::PHI || desc.has_tie || desc.opcode.is_inline_asm()
}

/// For the vector sources whose definition could write an accumulator as well.
pub(super) fn move_out_of_accumulators(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        let Some(source) = function.operands(inst).get(1).and_then(Operand::used_vreg) else { continue };
        let Some(def) = editor.uses().def(source) else { continue };
        let written = function.desc(def).class(0).map(|class| function.target().class(class).banks);
        if function.regs[source].banks().contains(Banks::VECTOR)
            && written.is_none_or(|banks| banks.contains(Banks::ACCUMULATOR))
        {
            insert_move(editor, Read::new(inst, 1), Bank::Vector, Place::Before(inst), rule);
        }
    }
}

/// For the moves of a virtual register whose result may get another definition.
pub(super) fn copy_for_move(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        if let &[Operand::Reg(result), source, ..] = function.operands(inst)
            && source.vreg().is_some()
            && result.vreg().is_some_and(|vreg| may_be_redefined(editor, vreg, Opcode::is_copy_like))
            && let Some(copy) = Draft::copy_or_move(function, result, source)
        {
            let mut edit = editor.transaction();
            edit.replace_inst(inst, copy, InstFlags::empty());
            edit.commit_required(rule);
        }
    }
}

/// For the copies of a scalar to a vector register, if the high half of a word of that is copied on.
pub(super) fn move_for_copy(editor: &mut Editor, copies: &[Inst], rule: Rule) {
    for &inst in copies {
        let function = editor.function();
        let copies_high_half = |read: &Read| {
            function.opcode(read.inst).is_copy_like() && !read.operand(function).sub.offset().is_multiple_of(WORD)
        };
        if let &[result, source, ..] = function.operands(inst)
            && let Some(vreg) = result.vreg()
            && reads_after_coalescing(editor, vreg, Opcode::is_copy_like).iter().any(copies_high_half)
            && let Some(new) = move_on(function, OpcodeFlags::VECTOR, result, source)
        {
            let mut edit = editor.transaction();
            edit.replace_inst(inst, new, InstFlags::empty());
            edit.commit_required(rule);
        }
    }
}

pub(super) fn move_into_tuples(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        let roles = function.target().roles();
        if [roles.carry, roles.index, roles.condition].into_iter().any(|reg| is_copy_of(function, inst, reg))
            && let Some(copy) = function.operands(inst)[0].vreg()
        {
            for read in reads_after_coalescing(editor, copy, is_copy_or_phi) {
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

/// For each vector value that is computed in a strict mode, and that a PHI which is not would share a register with.
pub(super) fn move_into_phis(editor: &mut Editor, roots: &[Inst], rule: Rule) {
    let function = editor.function();
    let (strict, values) = strict_values(editor, roots);
    let leads_to_phi = |user: Inst| {
        let is_phi = |inst: Inst| function.opcode(inst) == Opcode::PHI;
        let reaches_phi =
            |copy| reads_after_coalescing(editor, copy, Opcode::is_copy_like).iter().any(|read| is_phi(read.inst));
        let is_tuple = matches!(function.opcode(user), Opcode::REG_SEQUENCE | Opcode::INSERT_SUBREG);
        is_phi(user) || (is_tuple && function.operands(user)[0].vreg().is_some_and(reaches_phi))
    };
    let mut reads = Vec::new();
    for vreg in values.into_iter().filter(|&vreg| function.regs[vreg].banks() == Banks::VECTOR) {
        // The fold would look through a move before a copy, whereas the inputs of tuples and PHIs stay.
        let after_copies = reads_after_coalescing(editor, vreg, |opcode| opcode == Opcode::COPY);
        reads.extend(after_copies.into_iter().filter(|read| !strict.contains(&read.inst) && leads_to_phi(read.inst)));
    }
    reads.sort_unstable_by_key(|read| (read.inst, read.position()));
    reads.dedup_by_key(|read| (read.inst, read.position()));
    if reads.is_empty() {
        return;
    }
    let placement = Placement::new(function, editor.cfg());
    let places: Vec<Place> = reads.iter().map(|&read| placement.feeding(function, read).0).collect();
    for (read, place) in reads.into_iter().zip(places) {
        let place = reach_past_asm_goto(editor, read, place, rule);
        insert_move(editor, read, Bank::Vector, place, rule);
    }
}

/// LLVM may define a PHI's input after the `asm goto` at the place. A copy there counts on being coalesced, so the PHI
/// takes its source. Anything else is for the edge that falls through, and the move goes after it.
fn reach_past_asm_goto(editor: &mut Editor, read: Read, place: Place, rule: Rule) -> Place {
    let Place::Before(exit) = place else { return place };
    while editor.function().has_asm_goto() && read.edge(editor.function()).is_some() {
        let function = editor.function();
        let input = read.operand(function);
        let mut onwards = std::iter::successors(Some(exit), |&inst| function.next(inst));
        let Some(def) =
            input.vreg().and_then(|vreg| editor.uses().def(vreg)).filter(|&def| onwards.any(|it| it == def))
        else {
            break;
        };
        let source = match *function.operands(def) {
            [_, Operand::Reg(source), ..] if function.opcode(def) == Opcode::COPY && input.sub == SubReg::WHOLE => {
                source
            }
            _ => return Place::After(def),
        };
        let Some(vreg) = source.vreg() else { return Place::After(def) };
        let mut edit = editor.transaction();
        edit.clear_kill_flags(vreg);
        edit.replace_operand(read.inst, read.position(), Operand::read(vreg, source.sub));
        edit.commit_required(rule);
    }
    place
}

/// The instructions that feed one of the roots where that widens exec, and their results.
fn strict_values(editor: &Editor, roots: &[Inst]) -> (HashSet<Inst>, Vec<VReg>) {
    let function = editor.function();
    let mut work: Vec<Inst> = roots.iter().copied().filter(|&inst| function.widens_exec(inst)).collect();
    let mut strict = HashSet::new();
    let mut values = Vec::new();
    while let Some(inst) = work.pop() {
        for def in function.operands(inst).iter().filter_map(|operand| editor.uses().def(operand.used_vreg()?)) {
            if strict.insert(def) {
                values.extend(function.operands(def).iter().filter_map(Operand::defined_vreg));
                work.push(def);
            }
        }
    }
    (strict, values)
}
