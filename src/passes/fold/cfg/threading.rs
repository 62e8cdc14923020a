//! Jump threading: where a predecessor's constants decide a block's branch, that predecessor skips the block.
//!
//! Structurizing leaves many blocks that only branch on a PHI of 0 and -1. Their other PHIs feed those of their
//! successors, and only such blocks are skipped, so no new PHI is needed.

use super::branch_direction::destination;
use super::unreachable::remove_unreachable;
use crate::analysis::Cfg;
use crate::edit::{Draft, Editor, Rule};
use crate::mir::{Block, Function, Inst, InstFlags, Operand, Place, RegFlags, VReg};
use crate::passes::fold::values::Values;
use crate::target::Opcode;

/// Of the block that is skipped, and of the one after it. This keeps the work linear.
const MAX_PREDECESSORS: usize = 12;
/// Besides PHIs.
const MAX_INSTS: usize = 8;

/// Returns whether the graph has changed.
pub(crate) fn thread_jumps(editor: &mut Editor, values: &Values) -> bool {
    let cfg = editor.cfg();
    let exec = values.exec();
    if !exec.is_structured()
        || exec.loops.is_irreducible()
        || editor.function().has_asm_goto()
        || may_branch_without_lanes(editor.function(), cfg)
    {
        return false;
    }
    let mut has_changed = false;
    for &block in cfg.order() {
        let Some(first_phi) = editor.function().phis(block).next() else { continue };
        let is_header = exec.loops.innermost(block) == Some(block);
        if is_header || !has_few_inputs(editor.function(), first_phi) || !may_be_skipped(editor, values, block) {
            continue;
        }
        let predecessors: Vec<Block> =
            entries(editor.function(), first_phi).filter_map(|entry| entry[1].as_block()).collect();
        let mut is_skipped = false;
        for from in predecessors.into_iter().filter(|&from| cfg.is_reachable(from)) {
            is_skipped |= thread(editor, values, from, block).is_some();
        }
        if is_skipped {
            rename_results(editor, block);
            has_changed = true;
        }
    }
    if has_changed {
        remove_unreachable(editor);
    }
    has_changed
}

/// A branch on exec is known only while some lane is on. A wave whose last lane has left goes straight to a block that
/// turns lanes on again, unless the function was written by hand.
fn may_branch_without_lanes(function: &Function, cfg: &Cfg) -> bool {
    let restores_lanes = |block| function.insts(block).any(|inst| function.writes_exec(inst));
    for &block in cfg.order() {
        for inst in function.terminators(block).filter(|&inst| function.writes_exec(inst)) {
            // An `if` without lanes goes to the block that it names, and a loop without lanes goes on.
            let named = function.operands(inst).iter().find_map(Operand::as_block);
            let is_loop = named.is_some_and(|named| cfg.rank(named) <= cfg.rank(block));
            if !function.successors(block).filter(|&to| (Some(to) == named) != is_loop).all(restores_lanes) {
                return true;
            }
        }
    }
    false
}

/// Whether it is short, and all that it leaves behind are inputs of its successors' PHIs.
fn may_be_skipped(editor: &Editor, values: &Values, block: Block) -> bool {
    let function = editor.function();
    if function.successors(block).count() != 2 || !function.block(block).live_ins.is_empty() || is_long(function, block)
    {
        return false;
    }
    function.insts(block).filter(|&inst| !function.opcode(inst).is_debug()).all(|inst| {
        let mut results = function.operands(inst).iter().filter_map(Operand::defined_vreg);
        values.analyses.may_recompute(inst) && results.all(|vreg| is_local(editor, block, inst, vreg))
    })
}

/// Whether only the block reads the result. That of a PHI may also go on to PHIs of the block's successors.
fn is_local(editor: &Editor, block: Block, def: Inst, vreg: VReg) -> bool {
    let function = editor.function();
    let comes_from_block = |entry: &[Operand]| match entry[0].as_virtual() {
        Some((read, reg)) if read == vreg => reg.sub.is_whole() && entry[1] == Operand::Block(block),
        _ => true,
    };
    let is_next_phi = |user: Inst| {
        function.opcode(def) == Opcode::PHI
            && function.opcode(user) == Opcode::PHI
            && has_few_inputs(function, user)
            && entries(function, user).all(comes_from_block)
    };
    let mut users = editor.uses().users(function, vreg);
    !function.regs[vreg].tracked && users.all(|user| function.block_of(user) == Some(block) || is_next_phi(user))
}

fn has_few_inputs(function: &Function, phi: Inst) -> bool {
    entries(function, phi).len() <= MAX_PREDECESSORS
}

/// Each input with its predecessor.
fn entries(function: &Function, phi: Inst) -> impl ExactSizeIterator<Item = &[Operand]> {
    function.operands(phi)[1..].chunks_exact(2)
}

fn input(function: &Function, phi: Inst, from: Block) -> Option<Operand> {
    let mut input = entries(function, phi).find(|entry| entry[1] == Operand::Block(from))?[0];
    if let Operand::Reg(reg) = &mut input {
        reg.flags -= RegFlags::KILLED;
    }
    Some(input)
}

/// What an operand holds in `block` when control comes from `from`.
fn incoming(editor: &Editor, from: Block, block: Block, operand: Operand) -> Option<Operand> {
    let function = editor.function();
    let Some(def) = operand.used_vreg().and_then(|vreg| editor.uses().def(vreg)) else { return Some(operand) };
    if function.block_of(def) != Some(block) || function.opcode(def) != Opcode::PHI {
        return Some(operand);
    }
    if !operand.as_reg()?.sub.is_whole() {
        return None;
    }
    input(function, def, from)
}

/// Where a short block branches to when control comes from `from`, if that decides it.
pub(crate) fn way_on(editor: &Editor, values: &Values, from: Block, block: Block) -> Option<Block> {
    let function = editor.function();
    if !has_few_inputs(function, function.phis(block).next()?) || is_long(function, block) {
        return None;
    }
    destination(editor, values, block, |operand| incoming(editor, from, block, operand))
}

fn is_long(function: &Function, block: Block) -> bool {
    let is_counted = |&inst: &Inst| !function.opcode(inst).is_debug() && function.opcode(inst) != Opcode::PHI;
    function.insts(block).filter(is_counted).nth(MAX_INSTS).is_some()
}

/// Lets `from` skip `block`, and gives the block that it goes to instead.
fn thread(editor: &mut Editor, values: &Values, from: Block, block: Block) -> Option<Block> {
    let function = editor.function();
    let to = way_on(editor, values, from, block)?;
    let last = function.last(block)?;
    let branches: Vec<Inst> = function.terminators(from).collect();
    let is_new_edge =
        editor.cfg().rank(to) > editor.cfg().rank(block) && function.successors(from).all(|other| other != to);
    if !is_new_edge
        || !editor.flags().after(last).is_empty()
        || !function.block(to).live_ins.is_empty()
        || !branches.iter().all(|&inst| values.analyses.may_rewrite(inst) && function.desc(inst).is_branch())
    {
        return None;
    }

    let phis: Vec<Inst> = function.phis(to).collect();
    let mut edit = editor.transaction();
    for phi in phis {
        let function = edit.function();
        if !has_few_inputs(function, phi) || !values.analyses.may_rewrite(phi) {
            return None;
        }
        let mut draft = Draft::of(function, phi);
        draft.operands.extend([incoming(&edit, from, block, input(function, phi, block)?)?, Operand::Block(from)]);
        let longer = draft.judge(function).ok()?;
        edit.replace_inst(phi, longer, InstFlags::all());
    }
    let falls_through = edit.function().fallthrough(from) == Some(block);
    for branch in branches {
        if let Some(position) =
            edit.function().operands(branch).iter().position(|named| *named == Operand::Block(block))
        {
            edit.replace_operand(branch, position, Operand::Block(to));
        }
    }
    if falls_through {
        let jump = Draft::jump(edit.function(), to)?;
        edit.insert_inst(Place::End(from), jump, last);
    }
    edit.redirect_edge(from, block, to);
    edit.commit(&[Rule::JUMP_THREADING]).ok()?;
    Some(to)
}

/// They no longer have a value on every way to the code after the block, where a debug value may name them.
fn rename_results(editor: &mut Editor, block: Block) {
    let insts: Vec<Inst> = editor.function().insts(block).collect();
    let mut edit = editor.transaction();
    for inst in insts {
        for position in 0..edit.function().operands(inst).len() {
            let Some(old) = edit.function().operands(inst)[position].defined_vreg() else { continue };
            let Some(class) = edit.function().class(old) else { continue };
            let new = edit.new_vreg(class);
            edit.replace_operand(inst, position, Operand::def(new));
            edit.replace_uses(old, new);
        }
    }
    edit.commit_follow_up();
}
