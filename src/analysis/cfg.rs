//! The control-flow graph: predecessors, reverse post-order and dominators.

use crate::mir::{Block, Function, Groups, IdVec};

const UNREACHED: u32 = u32::MAX;

pub(crate) struct Cfg {
    predecessors: Groups<Block, Block>,
    order: Vec<Block>,
    rank: IdVec<Block, u32>,
    /// The range of pre-order numbers in the dominator tree that a block's subtree takes.
    subtree: IdVec<Block, (u32, u32)>,
    immediate_dominator: IdVec<Block, Option<Block>>,
    edges_by_ancestor: Vec<(Block, (Block, Block))>,
}

/// A depth-first search. Blocks are numbered as they are first seen.
struct DepthFirstSearch {
    blocks: Vec<Block>,
    number: IdVec<Block, u32>,
    parent: Vec<u32>,
    post_order: Vec<Block>,
    edges_by_ancestor: Vec<(Block, (Block, Block))>,
}

impl Cfg {
    pub fn new(function: &Function) -> Self {
        let count = function.block_capacity();
        let edges = function.blocks().flat_map(|from| function.successors(from).map(move |to| (to, from)));
        let predecessors = Groups::new(count, &edges.collect::<Vec<_>>());
        let search = DepthFirstSearch::new(function);
        let dominator = search.dominators(&predecessors);
        let mut order = search.post_order;
        order.reverse();
        let mut rank = IdVec::filled(count, UNREACHED);
        for (&block, position) in order.iter().zip(0..) {
            rank[block] = position;
        }
        let subtree = number_tree(&order, &dominator);
        Self {
            predecessors,
            order,
            rank,
            subtree,
            immediate_dominator: dominator,
            edges_by_ancestor: search.edges_by_ancestor,
        }
    }

    /// Unreachable predecessors are among them.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    /// The reachable blocks in reverse post-order.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Each edge between reachable blocks, with the nearest common ancestor of its ends in the depth-first tree.
    pub(super) fn edges_by_ancestor(&self) -> &[(Block, (Block, Block))] {
        &self.edges_by_ancestor
    }

    /// The block's position in `order`.
    pub fn rank(&self, block: Block) -> u32 {
        self.rank[block]
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.rank[block] != UNREACHED
    }

    /// Whether both are reachable and every path to `block` goes through `dominator`.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (start, end) = self.subtree[dominator];
        (start..end).contains(&self.subtree[block].0)
    }

    /// The nearest block that dominates both, if they are reachable.
    pub fn common_dominator(&self, one: Block, other: Block) -> Option<Block> {
        self.dominators(one).find(|&block| self.dominates(block, other))
    }

    /// From the block itself up to the entry.
    pub fn dominators(&self, block: Block) -> impl Iterator<Item = Block> {
        std::iter::successors(Some(block), |&block| self.immediate_dominator[block])
    }
}

/// Numbers a forest in pre-order, and gives each node its subtree's range. `order` has parents first.
pub(super) fn number_tree(order: &[Block], parent: &IdVec<Block, Option<Block>>) -> IdVec<Block, (u32, u32)> {
    let mut size = IdVec::filled(parent.len(), 1);
    for &block in order.iter().rev() {
        if let Some(parent) = parent[block] {
            size[parent] += size[block];
        }
    }
    let mut range = IdVec::filled(parent.len(), (UNREACHED, UNREACHED));
    let mut next_root = 0;
    for &block in order {
        // Until its children are numbered, the end of a range is the next free number within it.
        let free = parent[block].map_or(&mut next_root, |parent| &mut range[parent].1);
        let start = *free;
        *free += size[block];
        range[block] = (start, start + 1);
    }
    range
}

impl DepthFirstSearch {
    fn new(function: &Function) -> Self {
        let number = IdVec::filled(function.block_capacity(), UNREACHED);
        let mut search = Self {
            blocks: Vec::new(),
            number,
            parent: Vec::new(),
            post_order: Vec::new(),
            edges_by_ancestor: Vec::new(),
        };
        let mut stack = Vec::new();
        let mut unseen = function.blocks().next();
        loop {
            if let Some(block) = unseen.take() {
                search.number[block] = search.blocks.len() as u32;
                search.blocks.push(block);
                search.parent.push(stack.last().map_or(0, |&(parent, _)| search.number[parent]));
                // Last successor first, so that the order stays close to the layout.
                stack.push((block, function.successors(block).rev()));
            }
            let Some(&mut (from, ref mut successors)) = stack.last_mut() else { return search };
            let Some(to) = successors.next() else {
                search.post_order.push(from);
                stack.pop();
                continue;
            };
            // The stack holds the ancestors of `from`, and those that were seen before `to` are its ancestors too.
            let shared = stack.partition_point(|&(ancestor, _)| search.number[ancestor] <= search.number[to]);
            search.edges_by_ancestor.push((stack[shared - 1].0, (from, to)));
            if search.number[to] == UNREACHED {
                unseen = Some(to);
            }
        }
    }

    /// Lengauer and Tarjan, "A Fast Algorithm for Finding Dominators in a Flowgraph" (1979), in its simple form.
    /// The iterative algorithm that petgraph has is quadratic at worst, and serves as the oracle of this one.
    fn dominators(&self, predecessors: &Groups<Block, Block>) -> IdVec<Block, Option<Block>> {
        let count = self.blocks.len();
        let identity = || (0..count as u32).collect::<Vec<_>>();
        let mut forest = Forest { ancestor: vec![UNREACHED; count], least: identity(), semi: identity(), path: vec![] };
        let mut dominator = vec![0; count];
        let mut bucket = vec![UNREACHED; count];
        let mut next_in_bucket = vec![UNREACHED; count];
        for node in (1..count).rev() {
            let numbers = predecessors[self.blocks[node]].iter().map(|&predecessor| self.number[predecessor]);
            for number in numbers.filter(|&number| number != UNREACHED) {
                let least = forest.least_on_path(number as usize);
                forest.semi[node] = forest.semi[node].min(forest.semi[least]);
            }
            next_in_bucket[node] = std::mem::replace(&mut bucket[forest.semi[node] as usize], node as u32);
            let parent = self.parent[node];
            forest.ancestor[node] = parent;
            let mut waiting = std::mem::replace(&mut bucket[parent as usize], UNREACHED);
            while waiting != UNREACHED {
                let node = waiting as usize;
                let least = forest.least_on_path(node);
                dominator[node] = if forest.semi[least] < forest.semi[node] { least as u32 } else { parent };
                waiting = next_in_bucket[node];
            }
        }
        let mut result = IdVec::filled(self.number.len(), None);
        for node in 1..count {
            if dominator[node] != forest.semi[node] {
                dominator[node] = dominator[dominator[node] as usize];
            }
            result[self.blocks[node]] = Some(self.blocks[dominator[node] as usize]);
        }
        result
    }
}

struct Forest {
    ancestor: Vec<u32>,
    least: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator on the way up to, but without, the root.
    fn least_on_path(&mut self, node: usize) -> usize {
        let mut top = node;
        while self.ancestor[top] != UNREACHED && self.ancestor[self.ancestor[top] as usize] != UNREACHED {
            self.path.push(top);
            top = self.ancestor[top] as usize;
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestor[below] as usize;
            if self.semi[self.least[above] as usize] < self.semi[self.least[below] as usize] {
                self.least[below] = self.least[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.least[node] as usize
    }
}

#[cfg(test)]
pub(super) mod tests {
    use petgraph::algo::dominators::simple_fast;

    use super::*;
    use crate::Architecture;
    use crate::analysis::FlowGraph;
    use crate::mir::{Edge, Id};

    pub fn random_graph(seed: u64) -> Function {
        let mut state = seed;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        let mut function = Function::new("graph", &Architecture::amdgpu().target("gfx900", "").unwrap());
        let blocks: Vec<Block> = (0..2 + below(12)).map(|_| function.new_block()).collect();
        for &block in &blocks {
            for _ in 0..1 + below(2) {
                let to = blocks[1 + below(blocks.len() - 1)];
                function.block_mut(block).successors.push(Edge { to, probability: 0 });
            }
        }
        function
    }

    #[test]
    fn dominators_are_those_of_petgraph() {
        for seed in 0..500 {
            let function = random_graph(seed);
            let cfg = Cfg::new(&function);
            let oracle = simple_fast(FlowGraph(&function), Block::new(0));
            for (a, b) in function.blocks().flat_map(|a| function.blocks().map(move |b| (a, b))) {
                let expected = oracle.dominators(b).is_some_and(|mut dominators| dominators.any(|it| it == a));
                assert_eq!(cfg.dominates(a, b), expected, "seed {seed}: {a:?} over {b:?}");
            }
        }
    }
}
