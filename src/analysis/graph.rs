//! A function's blocks and edges as a graph that petgraph's algorithms take.

use hashbrown::HashSet;
use petgraph::visit::{
    Data, GraphBase, GraphProp, GraphRef, IntoEdgeReferences, IntoNeighbors, IntoNodeIdentifiers, IntoNodeReferences,
    NodeIndexable, VisitMap, Visitable,
};

use crate::mir::{Block, Function, Id};

#[derive(Clone, Copy)]
pub(crate) struct FlowGraph<'f>(pub &'f Function);

#[derive(Default)]
pub(crate) struct Visited(HashSet<Block>);

type Items<'f, T> = Box<dyn Iterator<Item = T> + 'f>;

impl GraphBase for FlowGraph<'_> {
    type NodeId = Block;
    type EdgeId = (Block, Block);
}

impl GraphRef for FlowGraph<'_> {}

impl GraphProp for FlowGraph<'_> {
    type EdgeType = petgraph::Directed;
}

impl Data for FlowGraph<'_> {
    type NodeWeight = ();
    type EdgeWeight = ();
}

impl NodeIndexable for FlowGraph<'_> {
    fn node_bound(&self) -> usize {
        self.0.block_capacity()
    }

    fn to_index(&self, block: Block) -> usize {
        block.index()
    }

    fn from_index(&self, index: usize) -> Block {
        Block::new(index)
    }
}

impl<'f> IntoNodeIdentifiers for FlowGraph<'f> {
    type NodeIdentifiers = Items<'f, Block>;

    fn node_identifiers(self) -> Self::NodeIdentifiers {
        Box::new(self.0.blocks())
    }
}

impl<'f> IntoNodeReferences for FlowGraph<'f> {
    type NodeRef = (Block, ());
    type NodeReferences = Items<'f, (Block, ())>;

    fn node_references(self) -> Self::NodeReferences {
        Box::new(self.0.blocks().map(|block| (block, ())))
    }
}

impl<'f> IntoNeighbors for FlowGraph<'f> {
    type Neighbors = Items<'f, Block>;

    fn neighbors(self, block: Block) -> Self::Neighbors {
        Box::new(self.0.successors(block))
    }
}

impl<'f> IntoEdgeReferences for FlowGraph<'f> {
    type EdgeRef = (Block, Block, &'f ());
    type EdgeReferences = Items<'f, Self::EdgeRef>;

    fn edge_references(self) -> Self::EdgeReferences {
        Box::new(self.0.blocks().flat_map(move |from| self.0.successors(from).map(move |to| (from, to, &()))))
    }
}

impl Visitable for FlowGraph<'_> {
    type Map = Visited;

    fn visit_map(&self) -> Visited {
        Visited::default()
    }

    fn reset_map(&self, map: &mut Visited) {
        map.0.clear();
    }
}

impl VisitMap<Block> for Visited {
    fn visit(&mut self, block: Block) -> bool {
        self.0.insert(block)
    }

    fn is_visited(&self, block: &Block) -> bool {
        self.0.contains(block)
    }

    fn unvisit(&mut self, block: Block) -> bool {
        self.0.remove(&block)
    }
}
