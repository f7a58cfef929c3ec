//! Blocks that no path reaches.

use dynpass_sdk::{Block, Cfg, Function, HandleSet, Op, Region, Traits, name};

/// Whether the function's blocks must all stay, because a constant holds the address of one.
pub fn are_pinned(function: &Function) -> bool {
    function.attr(function.root(), name!("address_taken")).is_some()
}

/// The regions that have more than one block.
pub fn branching_regions(function: &Function) -> impl Iterator<Item = Region> {
    let regions = (0..function.region_bound() as u32).map(Region::from_u32);
    regions.filter(|&region| function.owner_of(region).is_some() && function.blocks(region).nth(1).is_some())
}

/// Erases the unreachable blocks, and what phis take from them.
pub fn erase_unreachable(function: &mut Function) {
    if are_pinned(function) {
        return;
    }
    let mut unreachable: Vec<Block> = Vec::new();
    for region in branching_regions(function) {
        let cfg = Cfg::of(function, region);
        let mut is_reached = vec![false; cfg.blocks.len()];
        cfg.successors.reverse_postorder(0).into_iter().for_each(|node| is_reached[node as usize] = true);
        unreachable.extend(
            cfg.blocks.iter().zip(is_reached).filter(|(_, is_reached)| !is_reached).map(|(&block, _)| block),
        );
    }
    if unreachable.is_empty() {
        return;
    }
    function.count("unreachable blocks", unreachable.len());
    function.erase_blocks(&unreachable);
    let mut is_gone = HandleSet::new();
    is_gone.extend(unreachable);
    for phi in function.walk().filter(|&op| function.has(op, Traits::PHI)).collect::<Vec<Op>>() {
        let incoming = function.successors(phi).to_vec();
        function.retain_operands(phi, |index| !is_gone.contains(incoming[index]));
    }
}
