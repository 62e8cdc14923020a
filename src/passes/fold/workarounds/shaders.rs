//! Remedies for kills, and for the switches to whole-quad and whole-wave mode.

use crate::analysis::{Access, Exec, Flags};
use crate::edit::{Draft, Editor, Rule, Transaction};
use crate::mir::{Function, Inst, InstFlags, Operand, Place, implicit_operands};
use crate::passes::fold::emit;
use crate::target::{Bank, Opcode, OpcodeFlags, SubReg, WORD, Workaround};

const PLAIN_KILL: &str = "SI_KILL_I1_TERMINATOR";
/// With a mask of 0, it ends the region that a scheduler works on.
const FENCE: &str = "SCHED_BARRIER";
/// For LLVM's condition codes from 1 on, each of which is true in the lanes that stay. Those from 17 on repeat the first
/// six, and leave the result for a NaN open.
const COMPARES: [&str; 14] = ["EQ", "GT", "GE", "LT", "LE", "LG", "O", "U", "NLG", "NLE", "NLT", "NGE", "NGT", "NEQ"];
/// How many instructions from the end of a block a later pass looks for a copy of exec.
const SCANNED_INSTS: usize = 10;

pub(super) fn compare_before_kills(editor: &mut Editor, kills: &[Inst], workaround: &Workaround, rule: Rule) {
    let function = editor.function();
    let is_kill = |inst: &Inst| workaround.starts_at(function.opcode(*inst));
    let names_carry = |inst: Inst| {
        let access = Access::of(function, inst);
        !is_kill(&inst) && (access.reads | access.changes).contains(Flags::CARRY)
    };
    let has_other_carry = !kills.is_empty() && function.all_insts().any(names_carry);
    for &kill in kills {
        if has_other_carry || is_condition_live(editor.function(), kill) {
            compare_before_kill(editor, kill, rule);
        }
    }
}

/// Gives the compare.
fn compare_before_kill(editor: &mut Editor, kill: Inst, rule: Rule) -> Option<Inst> {
    let function = editor.function();
    let target = function.target().clone();
    let &[value, limit, Operand::Imm(code), ..] = function.operands(kill) else { return None };
    if function.previous(kill).is_some_and(|previous| function.is(previous, OpcodeFlags::TERMINATOR)) {
        return None;
    }
    let name = COMPARES.get(usize::try_from(code % 16 - 1).ok()?)?;
    let compare = target.find_opcode(format!("V_CMP_{name}_F32_e64"))?;
    let plain_kill = target.find_opcode(PLAIN_KILL)?;
    let class = target.plain_class(Bank::Scalar, target.wave_size() as u16)?;

    let has_live_condition = is_condition_live(editor.function(), kill);
    let mut edit = editor.transaction();
    if has_live_condition {
        keep_condition(&mut edit, kill)?;
    }
    let stays = edit.new_vreg(class);
    let compare = Draft::new(&target, compare, &[Operand::def(stays)], &[value, limit])?.judge(edit.function()).ok()?;
    let compare = edit.insert_inst_with_flags(Place::Before(kill), compare, InstFlags::NO_FP_EXCEPT, kill);
    // Its second operand is the bit that a lane is killed for.
    let mut new = Draft::with_operands(plain_kill, &[Operand::read(stays, SubReg::WHOLE), Operand::Imm(0)]);
    new.operands.extend(implicit_operands(&target, plain_kill));
    let new = new.judge(edit.function()).ok()?;
    edit.replace_inst(kill, new, InstFlags::empty());
    edit.commit_required(rule);
    Some(compare)
}

/// The live-ins say so exactly, whereas the liveness of flags takes an `asm goto` to read them all.
fn is_condition_live(function: &Function, kill: Inst) -> bool {
    let is_live_in = |next| Flags::listed(function, next).contains(Flags::CONDITION);
    function.block_of(kill).is_some_and(|block| function.successors(block).any(is_live_in))
}

/// Saves the condition before a kill, and sets it again in the block that has been split off after the kill.
fn keep_condition(edit: &mut Transaction, kill: Inst) -> Option<()> {
    let function = edit.function();
    let target = function.target().clone();
    let &[next] = &function.successors(function.block_of(kill)?).collect::<Vec<_>>()[..] else { return None };
    let first = function.insts(next).find(|&inst| function.opcode(inst) != Opcode::PHI)?;
    let (select, compare) = (target.find_opcode("S_CSELECT_B32")?, target.find_opcode("S_CMP_LG_U32")?);
    let saved = emit::value(edit, kill, (Bank::Scalar, WORD), |target, result| {
        Draft::new(target, select, &[result], &[Operand::Imm(1), Operand::Imm(0)])
    })?;
    let restore = Draft::new(&target, compare, &[], &[saved, Operand::Imm(0)])?.judge(edit.function()).ok()?;
    edit.insert_inst(Place::Before(first), restore, first);
    Some(())
}

pub(super) fn pad_entry(editor: &mut Editor, exec: &Exec, workaround: &Workaround, rule: Rule) {
    let function = editor.function();
    let Some(entry) = function.blocks().next() else { return };
    if !exec.is_widened_later || function.successors(entry).next().is_none() {
        return;
    }
    // The coalescer may remove the others.
    let lasts = |&inst: &Inst| {
        let desc = function.desc(inst);
        let is_pseudo = desc.is(OpcodeFlags::META | OpcodeFlags::WIDENS_EXEC | OpcodeFlags::TERMINATOR);
        workaround.starts_at(desc.opcode) || !(desc.opcode.is_generic() || desc.is_move || is_pseudo)
    };
    let missing = SCANNED_INSTS - function.insts(entry).filter(lasts).take(SCANNED_INSTS).count();
    let Some(first) = function.insts(entry).find(|&inst| !function.opcode(inst).is_debug()) else { return };
    if missing > 0
        && let Some(draft) = Draft::new(function.target(), workaround.opcodes[0], &[], &[])
        && let Ok(padding) = draft.judge(function)
    {
        let mut edit = editor.transaction();
        for _ in 0..missing {
            edit.insert_inst(Place::Start(entry), padding.clone(), first);
        }
        edit.commit_required(rule);
    }
}

/// Puts a fence after each export that another access to memory may follow, before any further export does.
pub(super) fn fence_exports(editor: &mut Editor, exports: &[Inst], workaround: &Workaround, rule: Rule) {
    let function = editor.function();
    let is_export = |inst: Inst| workaround.starts_at(function.opcode(inst));
    if exports.len() < 2 {
        return;
    }
    let Some(fence) = function.target().find_opcode(FENCE) else { return };
    let is_access = |inst: Inst| {
        function.is(inst, OpcodeFlags::MAY_LOAD | OpcodeFlags::MAY_STORE) && !function.inst(inst).memory.are_constant()
    };
    // Plain loads may pass each other.
    if !function.all_insts().any(|inst| is_access(inst) && !is_export(inst) && !is_plain_load(function, inst)) {
        return;
    }
    let needs_fence = |&export: &Inst| {
        let mut onwards = std::iter::successors(function.next(export), |&inst| function.next(inst));
        match onwards.find(|&inst| is_access(inst) || is_export(inst) || function.opcode(inst) == fence) {
            Some(next) => !is_export(next) && function.opcode(next) != fence,
            None => function.block_of(export).is_some_and(|block| function.successors(block).next().is_some()),
        }
    };
    let unfenced: Vec<Inst> = exports.iter().copied().filter(needs_fence).collect();
    let Ok(fence) = Draft::with_operands(fence, &[Operand::Imm(0)]).judge(function) else { return };
    for export in unfenced {
        let mut edit = editor.transaction();
        edit.insert_inst(Place::After(export), fence.clone(), export);
        edit.commit_required(rule);
    }
}

fn is_plain_load(function: &Function, inst: Inst) -> bool {
    !function.is(inst, OpcodeFlags::MAY_STORE) && function.inst(inst).memory.are_plain()
}

pub(super) fn drop_debug_values(editor: &mut Editor, workaround: &Workaround, rule: Rule) {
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
