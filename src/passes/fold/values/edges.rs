//! The edges and blocks that folded branches have cut off, until the graph is made anew.

use hashbrown::{HashMap, HashSet};

use super::{News, Values};
use crate::edit::Editor;
use crate::mir::Block;

#[derive(Default)]
pub(crate) struct LiveEdges {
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
}

impl Values<'_> {
    /// Notes that control no longer takes the edge, nor those that only it led to. PHIs then have fewer inputs.
    pub fn record_dead_edge(&mut self, editor: &Editor, from: Block, to: Block) {
        let cfg = editor.cfg();
        let mut work = vec![(from, to)];
        while let Some((from, to)) = work.pop() {
            if !self.edges.dead_edges.insert((from, to)) {
                continue;
            }
            self.news.extend(editor.function().phis(to).map(News::Inst));
            // Only a cycle with several entries can be reached by a back edge alone.
            if cfg.rank(from) >= cfg.rank(to) || self.exec().loops.is_irreducible() {
                continue;
            }
            let earlier = || cfg.predecessors(to).iter().filter(|&&from| cfg.rank(from) < cfg.rank(to)).count();
            let left = self.edges.forward_edges.entry(to).or_insert_with(earlier);
            *left -= 1;
            if *left == 0 {
                self.edges.dead_blocks.insert(to);
                work.extend(editor.function().successors(to).map(|successor| (to, successor)));
            }
        }
    }
}
