//! Control flow and dominance among blocks and operations. Both are snapshots: edits outdate them.

use rustc_hash::FxHashMap;

use crate::graph::{DominatorTree, Graph};
use crate::{Block, Body, Definition, Op, Region, Traits, Value};

/// The control-flow graph of one region. Nodes count its blocks in order, so the entry is node 0.
#[derive(Debug)]
pub struct Cfg {
    /// The block of each node.
    pub blocks: Vec<Block>,
    /// The edges, one for each successor of each terminator.
    pub successors: Graph,
    /// The edges, turned round.
    pub predecessors: Graph,
    nodes: Nodes,
}

/// The node of each block. A region's blocks mostly have neighbouring handles, and then index a list.
#[derive(Debug)]
enum Nodes {
    Dense { first: usize, nodes: Vec<Option<u32>> },
    Sparse(FxHashMap<Block, u32>),
}

impl Nodes {
    fn of(blocks: &[Block]) -> Self {
        let indices = || blocks.iter().map(|block| block.index());
        let (first, last) = (indices().min().unwrap_or(0), indices().max().unwrap_or(0));
        if last - first > 8 * blocks.len() {
            return Self::Sparse(blocks.iter().copied().zip(0..).collect());
        }
        let mut nodes = vec![None; last - first + 1];
        for (index, node) in indices().zip(0..) {
            nodes[index - first] = Some(node);
        }
        Self::Dense { first, nodes }
    }

    #[inline]
    fn get(&self, block: Block) -> Option<u32> {
        match self {
            Self::Dense { first, nodes } => *nodes.get(block.index().checked_sub(*first)?)?,
            Self::Sparse(nodes) => nodes.get(&block).copied(),
        }
    }
}

impl Cfg {
    /// Builds the graph. Edges that leave the region, which the verifier refuses, are left out.
    pub fn of(body: &Body, region: Region) -> Self {
        let blocks: Vec<Block> = body.blocks(region).collect();
        let nodes = Nodes::of(&blocks);
        let mut edges = Vec::with_capacity(blocks.len() * 2);
        for (from, &block) in (0..).zip(&blocks) {
            edges.extend(body.block_successors(block).iter().filter_map(|&to| Some((from, nodes.get(to)?))));
        }
        let successors = Graph::new(blocks.len(), edges.iter().copied());
        let predecessors = Graph::new(blocks.len(), edges.iter().map(|&(from, to)| (to, from)));
        Self { predecessors, successors, blocks, nodes }
    }

    /// The node of a block. Panics if the block is of another region.
    #[inline]
    pub fn node(&self, block: Block) -> u32 {
        self.nodes.get(block).expect("the block is of another region")
    }

    /// The block of a node.
    #[inline]
    pub fn block(&self, node: u32) -> Block {
        self.blocks[node as usize]
    }

    /// The dominator tree. Panics if the region has no blocks.
    pub fn dominators(&self) -> DominatorTree {
        DominatorTree::new(&self.successors, &self.predecessors, 0)
    }

    /// The post-dominator tree. Its root is an extra node after the blocks, which every block without
    /// successors leads to. Blocks that never reach one count as unreachable.
    pub fn post_dominators(&self) -> DominatorTree {
        let exit = self.blocks.len() as u32;
        let ends = (0..exit).filter(|&node| self.successors.of(node).is_empty()).map(|node| (exit, node));
        let reversed = Graph::new(self.blocks.len() + 1, self.predecessors.pairs().chain(ends));
        DominatorTree::new(&reversed, &reversed.reversed(), exit)
    }
}

/// Answers which blocks, operations and values dominate which, across all regions of a body.
pub struct Dominance<'a> {
    body: &'a Body,
    /// For each block, its span in its region's dominator tree.
    spans: Vec<std::ops::Range<u32>>,
    /// For each operation, its number in a walk of the body.
    order: Vec<u32>,
}

impl<'a> Dominance<'a> {
    /// Analyses the body.
    pub fn of(body: &'a Body) -> Self {
        let (mut spans, mut order) = (vec![0..1; body.block_bound()], vec![0; body.op_bound()]);
        for (op, number) in body.walk_from(body.root()).zip(0..) {
            order[op.index()] = number;
            for &region in body.regions(op).iter().filter(|&&region| body.blocks(region).nth(1).is_some()) {
                let cfg = Cfg::of(body, region);
                let tree = cfg.dominators();
                for (node, block) in (0..).zip(&cfg.blocks) {
                    spans[block.index()] = tree.span(node);
                }
            }
        }
        Self { body, spans, order }
    }

    /// Whether a path leads to the block from the entry of its region.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        !self.spans[block.index()].is_empty()
    }

    /// Whether `a` comes before `b` in the text.
    #[inline]
    pub fn precedes(&self, a: Op, b: Op) -> bool {
        self.order[a.index()] < self.order[b.index()]
    }

    /// Whether every path to `b` passes `a`, for two blocks of one region.
    #[inline]
    pub fn block_dominates(&self, a: Block, b: Block) -> bool {
        !self.is_reachable(b) || self.spans[a.index()].contains(&self.spans[b.index()].start)
    }

    /// `op`, or the operation around it, that stands in the region of `block`; with its own block.
    #[inline]
    fn beside(&self, block: Block, mut op: Op) -> Option<(Op, Block)> {
        loop {
            let own = self.body.block_of(op)?;
            if own == block || self.body.region_of(own) == self.body.region_of(block) {
                return Some((op, own));
            }
            op = self.body.block_parent(own)?;
        }
    }

    /// Whether order means nothing in the block. MLIR assumes so for the only block of an unknown operation.
    pub fn is_graph(&self, block: Block) -> bool {
        self.body.block_parent(block).is_some_and(|parent| {
            self.body.has(parent, Traits::GRAPH_REGIONS)
                || !self.body.has(parent, Traits::DESCRIBED)
                    && self.body.is_entry(block)
                    && self.body.next_block(block).is_none()
        })
    }

    /// Whether `a` has ended whenever `b` starts, so that `b` may use its results.
    #[inline]
    pub fn op_dominates(&self, a: Op, b: Op) -> bool {
        let Some(block) = self.body.block_of(a) else { return false };
        match self.beside(block, b) {
            Some((b, own)) if own == block => {
                self.precedes(a, b) || self.is_graph(block) || !self.is_reachable(block)
            }
            Some((_, own)) => self.block_dominates(block, own),
            None => false,
        }
    }

    /// Whether `user` may have the value as an operand, isolation aside.
    #[inline]
    pub fn is_available(&self, value: Value, user: Op) -> bool {
        match self.body.definition(value) {
            Definition::Result(op, _) => self.op_dominates(op, user),
            Definition::Argument(block, _) => {
                self.beside(block, user).is_some_and(|(_, own)| self.block_dominates(block, own))
            }
            Definition::Constant(_) => true,
            Definition::Undefined => false,
        }
    }
}
