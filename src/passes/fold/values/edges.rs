//! The edges and blocks that folded branches have cut off, until the graph is made anew.

use hashbrown::{HashMap, HashSet};

use crate::analysis::Loops;
use crate::edit::{Editor, Stage};
use crate::mir::Block;

#[derive(Default)]
pub(in crate::passes::fold) struct LiveEdges {
    dead_edges: HashSet<(Block, Block)>,
    dead_blocks: HashSet<Block>,
    /// For a block that has lost one, how many earlier blocks still lead to it.
    forward_edges: HashMap<Block, usize>,
}

impl LiveEdges {
    pub fn are_all_live(&self) -> bool {
        self.dead_edges.is_empty()
    }

    pub fn is_live(&self, from: Block, to: Block) -> bool {
        !self.dead_edges.contains(&(from, to))
    }

    /// Of a block that could be reached at first.
    pub fn reaches(&self, block: Block) -> bool {
        self.dead_blocks.is_empty() || !self.dead_blocks.contains(&block)
    }

    /// Notes that control no longer takes the edge, nor those that only it led to. PHIs then have fewer inputs.
    pub fn remove(&mut self, editor: &mut Editor, loops: &Loops, from: Block, to: Block) {
        let (cfg, mut work) = (editor.cfg, vec![(from, to)]);
        while let Some((from, to)) = work.pop() {
            if !self.dead_edges.insert((from, to)) {
                continue;
            }
            editor.function.phis(to).for_each(|phi| editor.worklist.push(Stage::Values, phi));
            // Only a cycle with several entries can be reached by a back edge alone.
            if cfg.rank(from) < cfg.rank(to) && !loops.is_irreducible() {
                let earlier = || cfg.predecessors(to).iter().filter(|&&from| cfg.rank(from) < cfg.rank(to)).count();
                let left = self.forward_edges.entry(to).or_insert_with(earlier);
                *left -= 1;
                if *left == 0 {
                    self.dead_blocks.insert(to);
                    work.extend(editor.function.successors(to).map(|successor| (to, successor)));
                }
            }
        }
    }
}
