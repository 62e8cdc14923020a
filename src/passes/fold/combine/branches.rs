//! Branches whose way is known, and the edges, PHI entries and blocks that go with them.

use std::iter::successors;

use hashbrown::HashSet;
use petgraph::visit::{Dfs, Walker};

use crate::analysis::{Cfg, FlowGraph, Site};
use crate::edit::{Draft, Editor, Rule};
use crate::legality::Encoding;
use crate::mir::{Block, Function, IdVec, Inst, Operand};
use crate::passes::dead_code;
use crate::passes::fold::values::{Terms, Values};
use crate::target::{Opcode, OpcodeFlags};

/// Removes a conditional branch that is never taken, or makes a jump of one that always is. It does the same for the
/// branches after it, so that the block's edges are worked out once.
pub(super) fn fold(editor: &mut Editor, values: &mut Values, terms: &mut Terms, first: Inst, site: Site) -> Option<()> {
    let mut direction = |editor: &Editor, branch| {
        let taken = terms.spell(editor, values, branch, site)?.flag?;
        terms.as_constant(taken).map(|value| value != 0)
    };
    direction(editor, first).filter(|_| editor.log.allows(&[Rule::Branch]))?;
    let function = &*editor.function;
    let is_terminator = |&inst: &Inst| function.is(inst, OpcodeFlags::TERMINATOR);
    let branches: Vec<Inst> = successors(Some(first), |&inst| function.next(inst)).filter(is_terminator).collect();
    let is_understood = |&inst: &Inst| function.desc(inst).meaning().is_some_and(|meaning| meaning.taken.is_some());
    branches.iter().all(is_understood).then_some(())?;

    let mut lost: HashSet<Block> = function.implied_successors(site.block).into_iter().collect();
    for (index, &branch) in branches.iter().enumerate() {
        match direction(editor, branch) {
            Some(true) if jump(editor, branch, &branches[index + 1..]).is_some() => break,
            Some(false) if editor.begin(&[Rule::Branch]).is_some() => editor.remove(branch),
            _ => {}
        }
    }
    editor.function.implied_successors(site.block).iter().for_each(|kept| _ = lost.remove(kept));
    for to in editor.function.successors(site.block).filter(|to| lost.contains(to)).collect::<Vec<_>>() {
        values.edges.remove(editor, &values.analyses.exec.loops, site.block, to);
    }
    editor.function.block_mut(site.block).successors.retain(|edge| !lost.contains(&edge.to));
    editor.function.normalize_probabilities(site.block);
    Some(())
}

fn jump(editor: &mut Editor, branch: Inst, later: &[Inst]) -> Option<()> {
    let destination = *editor.function.operands(branch).iter().find(|operand| operand.as_block().is_some())?;
    let draft = Draft { opcode: editor.function.target().jump()?, operands: [destination].into_iter().collect() };
    editor.commit(branch, &draft, &Encoding::default(), &[Rule::Branch])?;
    later.iter().for_each(|&inst| editor.remove(inst));
    Some(())
}

/// Returns whether folded branches have changed the graph.
pub(in crate::passes::fold) fn remove_dead_edges(editor: &mut Editor, values: &Values) -> bool {
    if values.edges.are_all_live() {
        return false;
    }
    remove_unreachable(editor);
    true
}

/// Drops the blocks that control no longer reaches, and the PHI entries of lost edges.
pub(super) fn remove_unreachable(editor: &mut Editor) {
    let graph = FlowGraph(editor.function);
    let reachable: HashSet<Block> =
        graph.0.blocks().take(1).flat_map(|entry| Dfs::new(graph, entry).iter(graph)).collect();
    let unreachable: Vec<Block> = editor.function.blocks().filter(|block| !reachable.contains(block)).collect();
    if !unreachable.is_empty() && !unreachable.iter().any(|&block| is_pinned(editor.function, block)) {
        for block in unreachable {
            while let Some(inst) = editor.function.last(block) {
                editor.remove(inst);
            }
            editor.function.remove_block(block);
        }
    }
    let cfg = Cfg::new(editor.function);
    let mut leads_to: IdVec<Block, Option<Block>> = IdVec::filled(editor.function.block_capacity(), None);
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
    dead_code::remove_unused(editor);
}

/// Whether something outside the body may refer to the block, or to a register that it defines.
fn is_pinned(function: &Function, block: Block) -> bool {
    let mut results = function.insts(block).flat_map(|inst| function.operands(inst)).filter_map(Operand::defined_vreg);
    function.block(block).attributes.is_pinned() || results.any(|vreg| function.regs[vreg].tracked)
}
