//! The nest of natural loops. A loop goes by its header.

use super::Cfg;
use super::cfg::number_tree;
use crate::mir::{Block, Function, IdVec};

pub(crate) struct Loops {
    innermost: IdVec<Block, Option<Block>>,
    /// For a header, the loop around its own; for another block, its innermost loop.
    parent: IdVec<Block, Option<Block>>,
    subtree: IdVec<Block, (u32, u32)>,
    irreducible: bool,
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let count = function.block_ids();
        let mut innermost = IdVec::filled(count, None);
        let mut parent = IdVec::filled(count, None);
        // Each loop that is done stands for its blocks, so that no block is walked twice.
        let mut merged_into: IdVec<Block, Block> = parent.ids().collect();
        let mut irreducible = false;
        let mut work = Vec::new();
        let reachable = |block| cfg.predecessors(block).iter().copied().filter(|&from| cfg.is_reachable(from));
        for &header in cfg.order().iter().rev() {
            for from in reachable(header).filter(|&from| cfg.rank(from) >= cfg.rank(header)) {
                if cfg.dominates(header, from) {
                    innermost[header] = Some(header);
                    work.push(from);
                } else {
                    irreducible = true;
                }
            }
            while let Some(mut block) = work.pop() {
                while merged_into[block] != block {
                    merged_into[block] = merged_into[merged_into[block]];
                    block = merged_into[block];
                }
                if block != header {
                    merged_into[block] = header;
                    parent[block] = Some(header);
                    innermost[block].get_or_insert(header);
                    work.extend(reachable(block));
                }
            }
        }
        Self { subtree: number_tree(cfg.order(), &parent), innermost, parent, irreducible }
    }

    /// Whether some cycle has several entries, and so is no loop of this nest.
    pub fn is_irreducible(&self) -> bool {
        self.irreducible
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block]
    }

    /// The loop around the loop of `header`.
    #[inline]
    pub fn outer(&self, header: Block) -> Option<Block> {
        self.parent[header]
    }

    #[inline]
    pub fn contains(&self, header: Block, block: Block) -> bool {
        let (start, end) = self.subtree[header];
        (start..end).contains(&self.subtree[block].0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::cfg::tests::{random_graph, reaches};

    #[test]
    fn loops_match_their_definition() {
        for seed in 0..500 {
            let function = random_graph(seed);
            let cfg = Cfg::new(&function);
            let loops = Loops::new(&function, &cfg);
            for &header in cfg.order() {
                let latches = || cfg.predecessors(header).iter().filter(|&&from| cfg.dominates(header, from));
                assert_eq!(loops.innermost(header) == Some(header), latches().count() > 0, "seed {seed}");
                for &block in cfg.order().iter().filter(|&&block| block != header) {
                    let expected = latches().any(|&latch| reaches(&function, block, latch, Some(header)));
                    assert_eq!(loops.contains(header, block), expected, "seed {seed}: {block:?} in {header:?}");
                }
            }
        }
    }
}
