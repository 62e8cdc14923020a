//! Where work that two blocks do may go, so that no path gets longer.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::edit::Editor;
use crate::mir::{Block, Inst, Operand};
use crate::passes::fold::cfg;
use crate::passes::fold::values::Values;
use crate::target::OpcodeFlags;

/// How many edges may lie between the dominator and the blocks. This keeps the work linear, and a value's life short.
const MAX_EDGES: usize = 32;

/// The answers so far, since two blocks often have many duplicates.
#[derive(Default)]
pub(super) struct Paths(HashMap<[Block; 2], Option<Block>>);

impl Paths {
    /// A third block, in the loop of the two, from which every path comes to one of them.
    pub fn dominator_of(&mut self, editor: &Editor, values: &Values, blocks: [Block; 2]) -> Option<Block> {
        *self.0.entry(blocks).or_insert_with(|| {
            let cfg = editor.cfg();
            let loops = &values.exec().loops;
            let top = cfg.dominators(blocks[0]).take(MAX_EDGES).find(|&block| cfg.dominates(block, blocks[1]))?;
            let is_in_one_loop = blocks.iter().all(|&block| loops.innermost(block) == loops.innermost(top));
            (!blocks.contains(&top) && is_in_one_loop && always_leads_to(editor, values, top, blocks)).then_some(top)
        })
    }
}

/// Whether every path that a wave can take from the end of `top` comes to one of the goals, before it comes round again.
fn always_leads_to(editor: &Editor, values: &Values, top: Block, goals: [Block; 2]) -> bool {
    let function = editor.function();
    let last_rank = editor.cfg().rank(goals[0]).max(editor.cfg().rank(goals[1]));
    let mut edges = SmallVec::<[(Block, Block); MAX_EDGES]>::new();
    let (mut block, mut only_way) = (top, None);
    for next in 0.. {
        let mut ways = function.successors(block).filter(|&to| only_way.is_none_or(|only| to == only)).peekable();
        if ways.peek().is_none() {
            return false;
        }
        for to in ways {
            let rank = editor.cfg().rank(to);
            if rank <= editor.cfg().rank(top) || rank > last_rank || edges.len() == MAX_EDGES {
                return false;
            }
            if !goals.contains(&to) && !edges.contains(&(block, to)) {
                edges.push((block, to));
            }
        }
        let Some(&(from, to)) = edges.get(next) else { break };
        // Structurizing puts a block between the two branches of an if, which sends a wave to the one that it has missed.
        only_way = else_branch(editor, from, to).or_else(|| cfg::way_on(editor, values, from, to));
        block = to;
    }
    true
}

fn divergent_branch(editor: &Editor, block: Block) -> Option<Inst> {
    editor.function().terminators(block).find(|&inst| editor.function().is(inst, OpcodeFlags::STRUCTURED_EXEC))
}

/// Where a wave goes if the block's divergent branch leaves it no lane.
fn skip_of(editor: &Editor, block: Block) -> Option<Block> {
    editor.function().operands(divergent_branch(editor, block)?).iter().find_map(Operand::as_block)
}

/// A wave that skips the first branch of a divergent if has all its lanes in the second. If the edge is such a skip,
/// this gives the start of that second branch.
fn else_branch(editor: &Editor, from: Block, to: Block) -> Option<Block> {
    let function = editor.function();
    let (first, second) = (divergent_branch(editor, from)?, divergent_branch(editor, to)?);
    let mask = function.operands(first).first()?.defined_vreg()?;
    let reads_mask = function.operands(second).iter().any(|operand| operand.used_vreg() == Some(mask));
    if skip_of(editor, from) != Some(to) || !reads_mask || !function.is(second, OpcodeFlags::REJOINS_LANES) {
        return None;
    }
    function.successors(to).find(|&block| Some(block) != skip_of(editor, to))
}
