//! Mends the shapes that LLVM's later passes mishandle, as `targets/amdgpu/later-passes.yaml` lists them.
//!
//! This looks at the finished function, so it does not matter which rewrite has made a shape, and no rewrite has to know
//! of one. The code would be wrong without it, so the limit on rewrites does not hold it back.

use hashbrown::HashSet;

use crate::analysis::{Exec, Read, sees_inactive_lanes};
use crate::edit::{Draft, Editor, Legal, Log, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, RegFlags, RegOperand, VReg};
use crate::target::{
    Bank, Banks, ClassId, Desc, Opcode, OpcodeFlags, PhysReg, Remedy, Restriction, Role, SubReg, Target, Workaround,
};

/// Whether a workaround with this remedy is enabled, and lists the opcode.
pub(super) fn applies(target: &Target, log: &Log, remedy: Remedy, desc: Desc) -> bool {
    desc.has_workaround
        && target.workarounds().any(|(number, workaround)| {
            workaround.remedy == remedy && workaround.starts_at(desc.opcode) && log.is_enabled(Rule::Workaround(number))
        })
}

/// Whether it is a copy that hides its source from a later pass. The fold never looks through one. Its mark is a flag
/// that means nothing else on a copy, and that survives in a `.mir` file.
pub(super) fn is_barrier_copy(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::COPY && function.inst(inst).flags.contains(InstFlags::UNPREDICTABLE)
}

/// Returns whether the function has changed.
pub(super) fn apply(editor: &mut Editor, exec: &Exec) -> bool {
    let edit_count = editor.edit_count();
    let function = editor.function();
    let target = function.target().clone();
    let roles = target.roles();
    let may_start_shape = |&inst: &Inst| {
        function.desc(inst).has_workaround
            || is_copy_of(function, inst, roles.exec)
            || is_copy_of(function, inst, roles.carry)
    };
    let insts: Vec<Inst> = function.all_insts().filter(may_start_shape).collect();
    for (number, workaround) in target.workarounds() {
        let rule = Rule::Workaround(number);
        if !editor.log().is_enabled(rule) {
            continue;
        }
        match workaround.remedy {
            Remedy::Copy => hide_results(editor, exec, &insts, workaround, rule),
            Remedy::MoveExec => move_exec(editor, &insts, rule),
            Remedy::MoveIntoTuple => move_into_tuples(editor, &insts, rule),
            Remedy::DropDebugValues => drop_debug_values(editor, workaround, rule),
            Remedy::NeverCreate | Remedy::KeepCarry | Remedy::KeepAndWithExec => {}
        }
    }
    editor.edit_count() != edit_count
}

fn hide_results(editor: &mut Editor, exec: &Exec, insts: &[Inst], workaround: &Workaround, rule: Rule) {
    let mut first_rank = 0;
    if workaround.only == Some(Restriction::MaskedAfterDivergentLoop) {
        let Some(block) = exec.first_after_divergent_loop(editor.cfg()) else { return };
        first_rank = editor.cfg().rank(block);
    }
    for &inst in insts {
        let function = editor.function();
        if !workaround.starts_at(function.opcode(inst))
            || function.block_of(inst).is_none_or(|block| editor.cfg().rank(block) < first_rank)
        {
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
        if !is_reader {
            continue;
        }
        for (position, operand) in operands.iter().enumerate() {
            let Some(read) = operand.as_reg().filter(|read| read.vreg() == Some(vreg)) else { continue };
            let is_concerned = workaround
                .source
                .is_none_or(|source| desc.position(Role::SOURCES[usize::from(source)]) == Some(position));
            if is_concerned && !(workaround.only == Some(Restriction::HighPart) && read.sub.offset() == 0) {
                reads.push((user, position));
                break;
            }
        }
    }
    reads.sort_unstable();
    reads.dedup();
    reads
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

fn is_read_of(operand: &Operand, reg: Option<PhysReg>) -> bool {
    reg.is_some() && operand.as_reg().is_some_and(|read| !read.is_def() && read.physical() == reg)
}

fn reads_exec(function: &Function, inst: Inst) -> bool {
    function.operands(inst).iter().any(|operand| is_read_of(operand, function.target().roles().exec))
}

fn is_copy_of(function: &Function, inst: Inst, reg: Option<PhysReg>) -> bool {
    function.opcode(inst) == Opcode::COPY && is_read_of(&function.operands(inst)[1], reg)
}

fn scalar_move(function: &Function, result: Operand, source: Operand) -> Option<Legal<Draft>> {
    let target = function.target();
    let moves = target.moves().iter().filter(|&&opcode| target.flags(opcode).contains(OpcodeFlags::SCALAR));
    moves
        .filter_map(|&opcode| Draft::new(target, opcode, &[result], &[source]))
        .find_map(|draft| draft.judge(function).ok())
}

fn move_exec(editor: &mut Editor, insts: &[Inst], rule: Rule) {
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

fn move_into_tuples(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    for &inst in insts {
        let function = editor.function();
        if is_copy_of(function, inst, function.target().roles().carry)
            && let Some(mask) = function.operands(inst)[0].vreg()
        {
            for read in reads_after_coalescing(editor, mask) {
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

fn drop_debug_values(editor: &mut Editor, workaround: &Workaround, rule: Rule) {
    let function = editor.function();
    // A return only counts as widening exec for the sake of an attribute that few shaders have.
    let switches_mode = |inst: Inst| {
        workaround.starts_at(function.opcode(inst))
            || (function.widens_exec(inst) && !function.is(inst, OpcodeFlags::RETURN))
    };
    if !function.has_debug_insts() || !function.all_insts().any(switches_mode) {
        return;
    }
    let debug_values: Vec<Inst> = function.all_insts().filter(|&inst| function.opcode(inst).is_debug()).collect();
    if debug_values.is_empty() {
        return;
    }
    let mut edit = editor.transaction();
    for inst in debug_values {
        edit.remove_inst(inst);
    }
    edit.commit_required(rule);
}
