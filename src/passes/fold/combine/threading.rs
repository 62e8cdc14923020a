//! Jump threading: where a predecessor's constants decide a block's branch, that predecessor skips the block.
//!
//! Structurizing leaves many blocks that only branch on a PHI of 0 and -1. Their other PHIs feed those of their
//! successors, and only such blocks are skipped, so no new PHI is needed.

use smallvec::SmallVec;

use super::branch_direction::destination;
use super::branches::remove_unreachable;
use crate::analysis::Cfg;
use crate::edit::{Draft, Editor, Rule};
use crate::legality::Encoding;
use crate::mir::{Block, Function, Inst, Operand, Place, RegFlags, RegOperand, VReg};
use crate::passes::fold::analyses::Freedom;
use crate::passes::fold::values::Values;
use crate::target::{Opcode, OpcodeFlags};

/// Of the block that is skipped, and of the one after it. This keeps the work linear.
const MAX_PREDECESSORS: usize = 12;
/// Besides PHIs.
const MAX_INSTS: usize = 8;

/// Returns whether the graph has changed.
pub(in crate::passes::fold) fn thread_jumps(editor: &mut Editor, values: &Values) -> bool {
    let (cfg, exec, edits) = (editor.cfg, values.map.exec, editor.edits);
    if !exec.is_structured()
        || exec.loops.is_irreducible()
        || editor.function.has_asm_goto()
        || may_branch_without_lanes(editor.function, cfg)
    {
        return false;
    }
    for &block in cfg.order().iter().filter(|&&block| exec.loops.innermost(block) != Some(block)) {
        let Some(predecessors) = predecessors_that_may_skip(editor, values, block) else { continue };
        let skipping = predecessors.into_iter().filter_map(|from| thread(editor, values, from, block)).count();
        if skipping > 0 {
            rename_results(editor, block);
        }
    }
    let has_changed = editor.edits != edits;
    if has_changed {
        remove_unreachable(editor);
    }
    has_changed
}

/// A branch on exec is known only while some lane is on. A wave whose last lane has left goes straight to a block that
/// turns lanes on again, unless the function was written by hand.
fn may_branch_without_lanes(function: &Function, cfg: &Cfg) -> bool {
    let restores_lanes = |block| function.insts(block).any(|inst| function.writes_exec(inst));
    cfg.order().iter().any(|&block| {
        terminators(function, block).filter(|&inst| function.writes_exec(inst)).any(|inst| {
            let named = function.operands(inst).iter().find_map(Operand::as_block);
            let is_loop = named.is_some_and(|named| cfg.rank(named) <= cfg.rank(block));
            !function.successors(block).filter(|&to| (Some(to) == named) != is_loop).all(restores_lanes)
        })
    })
}

fn terminators(function: &Function, block: Block) -> impl Iterator<Item = Inst> {
    let insts = function.insts_backwards(block).filter(|&inst| !function.opcode(inst).is_debug());
    insts.take_while(|&inst| function.is(inst, OpcodeFlags::TERMINATOR))
}

/// `None` unless all that the block leaves behind are inputs of its successors' PHIs.
fn predecessors_that_may_skip(editor: &Editor, values: &Values, block: Block) -> Option<Vec<Block>> {
    let function = &*editor.function;
    let first_phi = function.phis(block).next().filter(|&phi| has_few_inputs(function, phi))?;
    let insts = || function.insts(block).filter(|&inst| !function.opcode(inst).is_debug());
    let is_short = insts().filter(|&inst| function.opcode(inst) != Opcode::PHI).nth(MAX_INSTS).is_none();
    (is_short && function.successors(block).count() == 2 && function.block(block).live_ins.is_empty()).then_some(())?;
    let stays_within = |def: Inst, vreg: VReg, user: Inst| {
        let is_passed_on = |entry: &[Operand]| match entry[0].as_virtual() {
            Some((read, reg)) if read == vreg => reg.sub.is_whole() && entry[1] == Operand::Block(block),
            _ => true,
        };
        let are_phis = [def, user].iter().all(|&inst| function.opcode(inst) == Opcode::PHI);
        function.block_of(user) == Some(block)
            || (are_phis && has_few_inputs(function, user) && entries(function, user).all(is_passed_on))
    };
    let is_private = |inst: Inst| {
        let mut results = function.operands(inst).iter().filter_map(Operand::defined_vreg);
        values.analyses.freedom(inst) == Freedom::Free
            && results.all(|vreg| {
                !function.regs[vreg].tracked
                    && editor.uses.users(function, vreg).all(|user| stays_within(inst, vreg, user))
            })
    };
    let predecessors = entries(function, first_phi).filter_map(|entry| entry[1].as_block());
    insts().all(is_private).then(|| predecessors.filter(|&from| editor.cfg.is_reachable(from)).collect())
}

fn has_few_inputs(function: &Function, phi: Inst) -> bool {
    entries(function, phi).len() <= MAX_PREDECESSORS
}

/// Each input with its predecessor.
fn entries(function: &Function, phi: Inst) -> impl ExactSizeIterator<Item = &[Operand]> {
    function.operands(phi)[1..].chunks_exact(2)
}

fn input(function: &Function, phi: Inst, from: Block) -> Option<Operand> {
    let entry = entries(function, phi).find(|entry| entry[1] == Operand::Block(from))?;
    Some(
        entry[0]
            .as_reg()
            .map_or(entry[0], |reg| Operand::Reg(RegOperand { flags: reg.flags - RegFlags::KILLED, ..*reg })),
    )
}

fn thread(editor: &mut Editor, values: &Values, from: Block, block: Block) -> Option<()> {
    let (function, cfg) = (&*editor.function, editor.cfg);
    // What an operand holds when control comes from there.
    let incoming = |operand: Operand| {
        let def = operand.used_vreg().and_then(|vreg| editor.uses.def(vreg));
        match def.filter(|&def| function.block_of(def) == Some(block) && function.opcode(def) == Opcode::PHI) {
            Some(phi) => input(function, phi, from).filter(|_| operand.as_reg().is_some_and(|it| it.sub.is_whole())),
            None => Some(operand),
        }
    };
    let to = destination(editor, values, block, incoming)?;
    let branches: SmallVec<[Inst; 2]> = terminators(function, from).collect();
    let is_plain = |&inst: &Inst| {
        values.analyses.may_rewrite(inst) && function.desc(inst).meaning().is_some_and(|it| it.taken.is_some())
    };
    let leaves_flags = function.last(block).is_some_and(|last| !editor.flags.after(last).is_empty());
    let is_new_edge = cfg.rank(to) > cfg.rank(block) && function.successors(from).all(|other| other != to);
    (is_new_edge && !leaves_flags && branches.iter().all(is_plain) && function.block(to).live_ins.is_empty())
        .then_some(())?;
    let with_entry = |phi: Inst| {
        let mut draft = Draft::of(function, phi);
        (has_few_inputs(function, phi) && values.analyses.may_rewrite(phi)).then_some(())?;
        draft.operands.extend([incoming(input(function, phi, block)?)?, Operand::Block(from)]);
        draft.encoding(function).map(|encoding| (phi, draft, encoding))
    };
    let phis: Vec<_> = function.phis(to).map(with_entry).collect::<Option<_>>()?;
    let jump = Draft { opcode: function.target().jump()?, operands: [Operand::Block(to)].into_iter().collect() };

    editor.begin(&[Rule::JumpThreading])?;
    phis.iter().for_each(|(phi, draft, encoding)| editor.rewrite(*phi, draft, encoding));
    for branch in branches {
        let position = editor.function.operands(branch).iter().position(|it| *it == Operand::Block(block));
        position.into_iter().for_each(|position| editor.replace(branch, position, Operand::Block(to)));
    }
    if editor.function.fallthrough(from) == Some(block) {
        let neighbour = editor.function.last(block)?;
        editor.insert(Place::End(from), &jump, &Encoding::default(), neighbour);
    }
    let edges = editor.function.block_mut(from).successors.iter_mut();
    edges.filter(|edge| edge.to == block).for_each(|edge| edge.to = to);
    Some(())
}

/// They no longer have a value on every way to the code after the block, where a debug value may name them.
fn rename_results(editor: &mut Editor, block: Block) {
    for inst in editor.function.insts(block).collect::<Vec<_>>() {
        for position in 0..editor.function.operands(inst).len() {
            let mut draft = Draft::of(editor.function, inst);
            let Some(old) = draft.operands[position].defined_vreg() else { continue };
            let Some(new) = editor.function.class(old).map(|class| editor.new_vreg(class)) else { continue };
            draft.operands[position] = Operand::def(new);
            editor.rewrite(inst, &draft, &Encoding::default());
            editor.replace_uses(old, |sub| Operand::read(new, sub));
        }
    }
}
