//! Branches whose way is known, and the edges, PHI entries and blocks that go with them.

use crate::analysis::Cfg;
use crate::edit::{Draft, Editor, Rule};
use crate::legality::Encoding;
use crate::mir::{Block, Function, IdVec, Inst, Operand};
use crate::target::{Opcode, OpcodeFlags};

/// Removes a conditional branch that is never taken, or makes a jump of one that always is.
pub(super) fn fold(editor: &mut Editor, block: Block, branch: Inst, is_taken: bool) -> Option<()> {
    let function = &*editor.function;
    let target = function.target();
    let is_terminator = |&inst: &Inst| function.is(inst, OpcodeFlags::TERMINATOR);
    let is_known_branch = |inst: Inst| function.desc(inst).meaning().is_some_and(|meaning| meaning.taken.is_some());
    let later: Vec<Inst> =
        std::iter::successors(function.next(branch), |&inst| function.next(inst)).filter(is_terminator).collect();
    if !later.iter().all(|&inst| is_known_branch(inst)) {
        return None;
    }
    let before = function.implied_successors(block);
    if is_taken {
        let destination = *function.operands(branch).iter().find(|operand| operand.as_block().is_some())?;
        let (jump, _) = target.creatable().find(|(_, meaning)| meaning.is_jump())?;
        let draft = Draft { opcode: jump, operands: [destination].into_iter().collect() };
        editor.commit(branch, &draft, &Encoding::default(), Rule::Branch);
        later.into_iter().for_each(|inst| editor.remove(inst));
    } else {
        editor.report.fired(Rule::Branch);
        editor.remove(branch);
    }
    let after = editor.function.implied_successors(block);
    editor.function.block_mut(block).successors.retain(|edge| after.contains(&edge.to) || !before.contains(&edge.to));
    editor.function.normalize_probabilities(block);
    Some(())
}

/// After edges were removed: drops the blocks that can't be reached, and the PHI entries of lost edges.
pub(super) fn prune(editor: &mut Editor) -> Cfg {
    let mut cfg = Cfg::new(editor.function);
    let unreachable: Vec<Block> = editor.function.blocks().filter(|&block| !cfg.is_reachable(block)).collect();
    if !unreachable.is_empty() && !unreachable.iter().any(|&block| is_pinned(editor.function, block)) {
        for block in unreachable {
            while let Some(inst) = editor.function.last(block) {
                editor.remove(inst);
            }
            editor.function.remove_block(block);
        }
        cfg = Cfg::new(editor.function);
    }
    let mut leads_to: IdVec<Block, Option<Block>> = IdVec::filled(editor.function.block_ids(), None);
    for block in editor.function.blocks().collect::<Vec<_>>() {
        cfg.predecessors(block).iter().for_each(|&from| leads_to[from] = Some(block));
        for phi in editor.function.phis(block).collect::<Vec<_>>() {
            let operands = editor.function.operands(phi);
            let entries = operands[1..].chunks(2).filter(|entry| {
                entry.get(1).and_then(Operand::as_block).is_none_or(|from| leads_to[from] == Some(block))
            });
            let kept = Draft {
                opcode: Opcode::PHI,
                operands: operands[..1].iter().chain(entries.flatten()).copied().collect(),
            };
            if kept.operands.len() < operands.len() {
                editor.rewrite(phi, &kept, &Encoding::default());
            }
        }
    }
    cfg
}

/// Whether something outside the body may refer to the block, or to a register that it defines.
fn is_pinned(function: &Function, block: Block) -> bool {
    let mut results = function.insts(block).flat_map(|inst| function.operands(inst)).filter_map(Operand::defined_vreg);
    function.text(function.block(block).label).contains("address-taken")
        || results.any(|vreg| function.regs[vreg].tracked)
}
