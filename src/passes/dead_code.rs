//! Removes instructions whose results nothing needs.

use crate::analysis::{Access, Cfg, FlagLiveness, Flags};
use crate::edit::{Editor, Report, Rule};
use crate::mir::{Block, Contents, Function, IdVec, Inst, InstData, InstFlags, Reg, RegFlags, leading_operands};
use crate::target::{Opcode, OpcodeFlags};

/// What in a memory operand makes a load more than a read.
const ORDERED: [&str; 6] = ["volatile", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

pub(super) fn run(function: &mut Function, cfg: &Cfg, report: &mut Report) {
    let mut editor = Editor::new(function, report);
    while sweep(&mut editor, cfg, |_, _, _| true) {}
    editor.finish();
}

/// Whether the instruction does nothing but write its results.
#[inline(always)]
fn is_pure(function: &Function, data: &InstData, flags: OpcodeFlags) -> bool {
    const EFFECTS: OpcodeFlags =
        OpcodeFlags::MAY_STORE.union(OpcodeFlags::SIDE_EFFECTS).union(OpcodeFlags::CALL).union(OpcodeFlags::TERMINATOR);
    if flags.intersects(EFFECTS) || data.flags.intersects(InstFlags::BUNDLED) {
        return false;
    }
    if flags.contains(OpcodeFlags::MAY_RAISE) && !data.flags.contains(InstFlags::NO_FP_EXCEPT) {
        return false;
    }
    !flags.contains(OpcodeFlags::MAY_LOAD) || is_plain_load(function.text(data.tail))
}

#[inline(never)]
fn is_plain_load(tail: &str) -> bool {
    tail.contains("::") && !ORDERED.iter().any(|word| tail.contains(word))
}

/// Whether it has results, and nothing needs them. `live` are the flags that may be read after it.
#[inline(always)]
fn is_dead(editor: &Editor, (data, desc, operands): Contents, live: Flags) -> bool {
    let (function, target) = (&*editor.function, editor.function.target());
    let mut has_results = false;
    for operand in if desc.writes().is_empty() { leading_operands(desc, operands) } else { operands } {
        let Some(result) = operand.as_reg().filter(|reg| reg.is_def()) else { continue };
        let is_needed = match result.reg {
            Reg::Virtual(vreg) => editor.uses.count(vreg) > 0 || function.regs[vreg].tracked,
            Reg::Physical(reg) => {
                let is_flag = [target.roles().condition, target.roles().carry].contains(&Some(reg));
                !is_flag || (!result.is(RegFlags::DEAD) && Flags::overlapping(target, reg).intersects(live))
            }
            Reg::None => false,
        };
        if is_needed {
            return false;
        }
        has_results = true;
    }
    has_results && is_pure(function, data, desc.flags)
}

/// Whether it only puts a constant or virtual registers somewhere else.
#[inline(always)]
pub(super) fn is_move((_, desc, operands): Contents) -> bool {
    if desc.opcode == Opcode::COPY { operands[1].vreg().is_some() } else { desc.is_move }
}

/// Removes the definitions that edits left unused, and unused moves, and so on for their sources.
/// Returns whether a `sweep` may find more, because of the flags.
pub(super) fn remove_unused(editor: &mut Editor) -> bool {
    let mut wants_sweep = false;
    while let Some(vreg) = editor.unused.pop() {
        let Some(inst) = editor.uses.def(vreg).filter(|_| editor.uses.count(vreg) == 0) else { continue };
        let (is_abandoned, contents) = (editor.is_abandoned(vreg), editor.function.contents(inst));
        let is_move = is_move(contents) || contents.0.opcode == Opcode::REG_SEQUENCE;
        if !is_abandoned && !is_move {
            continue;
        }
        if !is_dead(editor, contents, Flags::all()) {
            wants_sweep |= is_dead(editor, contents, Flags::empty());
            continue;
        }
        wants_sweep |= !is_move && !Access::of(editor.function, inst).reads.is_empty();
        editor.report.fired(if is_move { Rule::DeadMove } else { Rule::DeadCode });
        if is_abandoned { editor.remove(inst) } else { editor.remove_untouched(inst) }
    }
    wants_sweep
}

/// Walks backwards, and removes the dead instructions that `wanted` picks, with what only they used.
/// `wanted` is told which flags lost a reader in this sweep. Returns whether another sweep may find more.
pub(super) fn sweep(editor: &mut Editor, cfg: &Cfg, wanted: impl Fn(&Editor, Inst, Flags) -> bool) -> bool {
    let liveness = FlagLiveness::new(editor.function, cfg);
    let unreachable: Vec<_> = editor.function.blocks().filter(|&block| !cfg.is_reachable(block)).collect();
    let mut at_start: IdVec<Block, Option<Flags>> = IdVec::filled(editor.function.block_ids(), None);
    let mut again = false;
    for &block in cfg.order().iter().chain(&unreachable).rev() {
        let needs = |successor| at_start[successor].unwrap_or(liveness.at_end(block));
        let mut live = editor.function.successors(block).map(needs).fold(Flags::empty(), Flags::union);
        let mut unread = Flags::empty();
        let mut cursor = editor.function.last(block);
        while let Some(inst) = cursor {
            cursor = editor.function.previous(inst);
            let access = Access::of(editor.function, inst);
            if is_dead(editor, editor.function.contents(inst), live) && wanted(editor, inst, unread & access.changes) {
                editor.report.fired(Rule::DeadCode);
                editor.remove(inst);
                unread = access.before(unread);
            } else {
                (live, unread) = (access.before(live), unread - access.overwrites);
            }
        }
        at_start[block] = Some(live | Flags::listed(editor.function, block));
        again |= !(unread - live).is_empty();
    }
    remove_unused(editor) || again
}
