//! The nest of loops. A loop goes by its header, which is the first of its blocks that a depth-first search reaches.
//!
//! This is Havlak's forest, in which a cycle with several entries is a loop too, found in almost linear time as in
//! Ramalingam, "Identifying Loops in Almost Linear Time" (1999). In a reducible graph it has just the natural loops.

use hashbrown::HashMap;

use super::Cfg;
use super::cfg::number_tree;
use crate::mir::{Block, Function, Groups, IdVec};

pub(crate) struct Loops {
    innermost: IdVec<Block, Option<Block>>,
    /// For a header, the loop around its own; for another block, its innermost loop.
    parent: IdVec<Block, Option<Block>>,
    subtree: IdVec<Block, (u32, u32)>,
    /// For each edge that enters a loop beside its header, the outermost loop that it enters.
    side_entries: HashMap<(Block, Block), Block>,
}

/// A union-find in which the header of each finished loop stands for its blocks, so that no block is walked twice.
struct Collapsed(IdVec<Block, Block>);

impl Collapsed {
    fn find(&mut self, mut block: Block) -> Block {
        while self.0[block] != block {
            self.0[block] = self.0[self.0[block]];
            block = self.0[block];
        }
        block
    }
}

impl Loops {
    pub fn new(function: &Function, cfg: &Cfg) -> Self {
        let count = function.block_capacity();
        let mut innermost = IdVec::filled(count, None);
        let mut parent = IdVec::filled(count, None);
        let mut collapsed = Collapsed(parent.ids().collect());
        let mut side_entries = HashMap::new();
        // An edge can be within a loop only once the header is an ancestor of both its ends, so it waits until then.
        let waiting = Groups::new(count, cfg.edges_by_ancestor());
        let mut sources = IdVec::filled(count, Vec::new());
        let mut work = Vec::new();
        for &header in cfg.order().iter().rev() {
            for &(from, to) in &waiting[header] {
                let entered = collapsed.find(to);
                if entered != to {
                    side_entries.insert((from, to), entered);
                }
                if to == header { work.push(from) } else { sources[entered].push(from) }
            }
            innermost[header] = if work.is_empty() { None } else { Some(header) };
            while let Some(from) = work.pop() {
                let block = collapsed.find(from);
                if block != header {
                    collapsed.0[block] = header;
                    parent[block] = Some(header);
                    innermost[block].get_or_insert(header);
                    work.append(&mut sources[block]);
                }
            }
        }
        Self { subtree: number_tree(cfg.order(), &parent), innermost, parent, side_entries }
    }

    /// Whether some loop has several entries, so that its header does not dominate it.
    pub fn is_irreducible(&self) -> bool {
        !self.side_entries.is_empty()
    }

    /// The edge's target, or where it enters loops from the side, the header of the outermost of those.
    pub fn entry_of(&self, from: Block, to: Block) -> Block {
        self.side_entries.get(&(from, to)).copied().unwrap_or(to)
    }

    pub fn innermost(&self, block: Block) -> Option<Block> {
        self.innermost[block]
    }

    /// The loop around the loop of `header`.
    pub fn outer(&self, header: Block) -> Option<Block> {
        self.parent[header]
    }

    pub fn contains(&self, header: Block, block: Block) -> bool {
        let (start, end) = self.subtree[header];
        (start..end).contains(&self.subtree[block].0)
    }
}

#[cfg(test)]
mod tests {
    use petgraph::algo::tarjan_scc;
    use petgraph::visit::NodeFiltered;

    use super::*;
    use crate::analysis::FlowGraph;
    use crate::analysis::cfg::tests::random_graph;

    /// The loops among some blocks are their strongly connected components, and so on within each without its header.
    fn check_nest(function: &Function, loops: &Loops, blocks: &[Block], outer: Option<Block>) {
        let graph = NodeFiltered::from_fn(FlowGraph(function), |block| blocks.contains(&block));
        for mut component in tarjan_scc(&graph) {
            let first = component[0];
            if component.len() == 1 && !function.successors(first).any(|to| to == first) {
                assert_eq!(loops.innermost(first), outer);
                continue;
            }
            let header = *component.iter().find(|&&block| loops.outer(block) == outer).unwrap();
            assert_eq!(loops.innermost(header), Some(header));
            assert!(blocks.iter().all(|&block| loops.contains(header, block) == component.contains(&block)));
            component.retain(|&block| block != header);
            check_nest(function, loops, &component, Some(header));
        }
    }

    #[test]
    fn loops_are_the_nested_strongly_connected_components() {
        let mut irreducible = 0;
        for seed in 0..1000 {
            let function = random_graph(seed);
            let cfg = Cfg::new(&function);
            let loops = Loops::new(&function, &cfg);
            check_nest(&function, &loops, cfg.order(), None);
            let is_natural = |&block: &Block| loops.outer(block).is_none_or(|header| cfg.dominates(header, block));
            assert_eq!(loops.is_irreducible(), !cfg.order().iter().all(is_natural), "seed {seed}");
            irreducible += usize::from(loops.is_irreducible());
        }
        assert!(irreducible > 50, "only {irreducible} graphs are irreducible");
    }
}
