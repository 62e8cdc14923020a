//! Removes the blocks and the inputs of PHIs that go with a lost edge.

use hashbrown::HashSet;
use petgraph::visit::{Dfs, Walker};

use crate::analysis::{Cfg, FlowGraph};
use crate::edit::Editor;
use crate::mir::{Block, Function, IdVec, Inst, Operand};
use crate::passes::dead_code;
use crate::passes::fold::values::Values;

/// Returns whether folded branches have changed the graph.
pub(crate) fn remove_dead_edges(editor: &mut Editor, values: &Values) -> bool {
    if values.edges.are_all_live() {
        return false;
    }
    remove_unreachable(editor);
    true
}

pub(super) fn remove_unreachable(editor: &mut Editor) {
    remove_blocks(editor);
    remove_phi_inputs(editor);
    dead_code::remove_abandoned(editor);
}

fn remove_blocks(editor: &mut Editor) {
    let function = editor.function();
    let Some(entry) = function.blocks().next() else { return };
    let graph = FlowGraph(function);
    let reachable: HashSet<Block> = Dfs::new(graph, entry).iter(graph).collect();
    let unreachable: Vec<Block> = function.blocks().filter(|block| !reachable.contains(block)).collect();
    if unreachable.iter().any(|&block| is_pinned(function, block)) {
        return;
    }
    let mut edit = editor.transaction();
    for block in unreachable {
        edit.remove_block(block);
    }
    edit.commit_follow_up();
}

fn remove_phi_inputs(editor: &mut Editor) {
    let cfg = Cfg::new(editor.function());
    let blocks: Vec<Block> = editor.function().blocks().collect();
    let mut leads_to: IdVec<Block, Option<Block>> = IdVec::filled(editor.function().block_capacity(), None);
    let mut edit = editor.transaction();
    for block in blocks {
        for &from in cfg.predecessors(block) {
            leads_to[from] = Some(block);
        }
        let phis: Vec<Inst> = edit.function().phis(block).collect();
        for phi in phis {
            edit.retain_phi_inputs(phi, |from| leads_to[from] == Some(block));
        }
    }
    edit.commit_follow_up();
}

/// Whether something outside the body may refer to the block, or to a register that it defines.
fn is_pinned(function: &Function, block: Block) -> bool {
    let mut results = function.insts(block).flat_map(|inst| function.operands(inst)).filter_map(Operand::defined_vreg);
    function.block(block).attributes.is_pinned() || results.any(|vreg| function.regs[vreg].tracked)
}
