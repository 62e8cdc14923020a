//! Mends the shapes that LLVM's later passes mishandle, as `targets/amdgpu/later-passes.yaml` lists them.
//!
//! This looks at the finished function, so it does not matter which rewrite has made a shape, and no rewrite has to know
//! of one. The code would be wrong without it, so the limit on rewrites does not hold it back.

use crate::analysis::{Exec, Flags};
use crate::edit::{Draft, Editor, Log, Rule};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, RegFlags, RegOperand, VReg};
use crate::target::{Bank, Opcode, OpcodeFlags, Remedy, Restriction, Role, SubReg, Workaround};

/// The flags that no rewrite may write in a function that has this instruction.
pub(super) fn reserved_flags(function: &Function, inst: Inst, log: &Log) -> Flags {
    for (number, workaround) in function.target().workarounds() {
        if workaround.remedy == Remedy::KeepCarry
            && workaround.starts_at(function.opcode(inst))
            && log.is_enabled(Rule::Workaround(number))
        {
            return Flags::CARRY;
        }
    }
    Flags::empty()
}

/// Whether it is a copy that hides its source from a later pass. The fold never looks through one. Its mark is a flag
/// that means nothing else on a copy, and that survives in a `.mir` file.
pub(super) fn is_barrier_copy(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::COPY && function.inst(inst).flags.contains(InstFlags::UNPREDICTABLE)
}

/// Returns whether the function has changed.
pub(super) fn apply(editor: &mut Editor, exec: &Exec) -> bool {
    let edits = editor.edits;
    let function = &*editor.function;
    let target = function.target().clone();
    let may_start_shape = |&inst: &Inst| function.desc(inst).has_workaround || is_exec_copy(function, inst);
    let insts: Vec<Inst> = function.all_insts().filter(may_start_shape).collect();
    for (number, workaround) in target.workarounds() {
        let rule = Rule::Workaround(number);
        if !editor.log.is_enabled(rule) {
            continue;
        }
        match workaround.remedy {
            Remedy::Copy => hide_results(editor, exec, &insts, workaround, rule),
            Remedy::MoveExec => move_exec(editor, &insts, rule),
            Remedy::DropDebugValues => drop_debug_values(editor, workaround, rule),
            Remedy::NeverCreate | Remedy::KeepCarry => {}
        }
    }
    editor.edits != edits
}

fn hide_results(editor: &mut Editor, exec: &Exec, insts: &[Inst], workaround: &Workaround, rule: Rule) {
    let mut first_rank = 0;
    if workaround.only == Some(Restriction::MaskedAfterDivergentLoop) {
        let Some(block) = exec.first_after_divergent_loop(editor.cfg) else { return };
        first_rank = editor.cfg.rank(block);
    }
    for &inst in insts {
        let function = &*editor.function;
        if !workaround.starts_at(function.opcode(inst))
            || function.block_of(inst).is_none_or(|block| editor.cfg.rank(block) < first_rank)
        {
            continue;
        }
        let Some(result) = function.operands(inst).first().and_then(Operand::defined_vreg) else { continue };
        for (reader, position) in direct_reads(editor, result, workaround) {
            insert_barrier_copy(editor, reader, position, rule);
        }
    }
}

/// The instructions that complete the shape, each with the position at which it reads the register.
fn direct_reads(editor: &Editor, vreg: VReg, workaround: &Workaround) -> Vec<(Inst, usize)> {
    let function = &*editor.function;
    let mut reads = Vec::new();
    for user in editor.uses.users(function, vreg) {
        let (_, desc, operands) = function.contents(user);
        let is_reader = workaround.has_reader(desc.opcode);
        if workaround.only == Some(Restriction::MaskedAfterDivergentLoop)
            && !(is_reader && operands.iter().any(|operand| is_exec_read(function, operand)))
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

fn insert_barrier_copy(editor: &mut Editor, reader: Inst, position: usize, rule: Rule) -> Option<()> {
    let function = &*editor.function;
    let target = function.target().clone();
    let read = *function.operands(reader)[position].as_reg()?;
    let vreg = read.vreg()?;
    if function.inst(reader).flags.intersects(InstFlags::BUNDLED) {
        return None;
    }
    let class = if read.sub.is_whole() {
        function.class(vreg)?
    } else {
        let bank = Bank::ALL.into_iter().find(|&bank| function.banks(read.reg).contains(bank.into()))?;
        let plain = target.plain_class(bank, function.bits(&read))?;
        target.constrain(plain, SubReg::WHOLE, function.desc(reader).class(position))?
    };
    editor.log.begin(&target, &[rule]);
    let hidden = editor.new_vreg(class);
    // Two reads of one register take one place on the constant bus, and have to go on doing so.
    let operands = editor.function.operands(reader);
    let positions: Vec<usize> =
        (0..operands.len()).filter(|&at| operands[at].same_value(&operands[position])).collect();
    let source = Operand::Reg(RegOperand::new(read.reg, read.sub, read.flags & RegFlags::UNDEF));
    let copy = Draft::copy(Operand::def(hidden), source);
    let copy = editor.insert(Place::Before(reader), &copy, &Default::default(), reader);
    editor.function.inst_mut(copy).flags = InstFlags::UNPREDICTABLE;
    for position in positions {
        editor.replace(reader, position, Operand::read(hidden, SubReg::WHOLE));
    }
    Some(())
}

fn is_exec_read(function: &Function, operand: &Operand) -> bool {
    let physical = operand.as_reg().filter(|reg| !reg.is_def()).and_then(RegOperand::physical);
    physical.is_some() && physical == function.target().roles().exec
}

fn is_exec_copy(function: &Function, inst: Inst) -> bool {
    function.opcode(inst) == Opcode::COPY && is_exec_read(function, &function.operands(inst)[1])
}

fn move_exec(editor: &mut Editor, insts: &[Inst], rule: Rule) {
    let target = editor.function.target().clone();
    for &inst in insts {
        let function = &*editor.function;
        let &[result, source] = function.operands(inst) else { continue };
        if !is_exec_copy(function, inst) || !result.vreg().is_some_and(|vreg| may_be_redefined(editor, vreg)) {
            continue;
        }
        let moves = target.moves().iter().filter(|&&opcode| target.flags(opcode).contains(OpcodeFlags::SCALAR));
        let mut drafts = moves.filter_map(|&opcode| Draft::new(&target, opcode, &[result], &[source]));
        if let Some((encoding, draft)) = drafts.find_map(|draft| Some((draft.encoding(function)?, draft))) {
            editor.log.begin(&target, &[rule]);
            editor.rewrite(inst, &draft, &encoding);
        }
    }
}

/// Whether coalescing may give the register another definition, because a PHI or a tied operand reads it or its copy.
fn may_be_redefined(editor: &Editor, vreg: VReg) -> bool {
    let function = &*editor.function;
    let mut copies = vec![vreg];
    while let Some(vreg) = copies.pop() {
        for user in editor.uses.users(function, vreg) {
            let (_, desc, operands) = function.contents(user);
            if desc.opcode == Opcode::PHI || desc.has_tie || desc.opcode.is_inline_asm() {
                return true;
            }
            if desc.opcode == Opcode::COPY && operands[1].vreg() == Some(vreg) {
                copies.extend(operands[0].vreg());
            }
        }
    }
    false
}

fn drop_debug_values(editor: &mut Editor, workaround: &Workaround, rule: Rule) {
    let function = &*editor.function;
    // A return only counts as widening exec for the sake of an attribute that few shaders have.
    let switches_mode = |inst: Inst| {
        workaround.starts_at(function.opcode(inst))
            || (function.widens_exec(inst) && !function.is(inst, OpcodeFlags::RETURN))
    };
    if !function.has_debug_insts() || !function.all_insts().any(switches_mode) {
        return;
    }
    let debug_values: Vec<Inst> = function.all_insts().filter(|&inst| function.opcode(inst).is_debug()).collect();
    if !debug_values.is_empty() {
        editor.log.begin(function.target(), &[rule]);
    }
    for inst in debug_values {
        editor.remove(inst);
    }
}
