//! The edges between a function's blocks.

use dynpass_ir::graph::Lists;
use dynpass_ir::{Block, Body};

/// For each block, where its incoming edges come from, in the order of the text.
pub(crate) fn predecessors(body: &Body) -> Lists<Block> {
    let edges_from = |from| body.block_successors(from).iter().map(move |to| (to.as_u32(), from));
    Lists::new(body.block_bound(), body.child_blocks(body.root()).flat_map(edges_from))
}
