//! A solver for dataflow problems over the blocks of a region.

use std::collections::BTreeSet;

use crate::{Block, Cfg};

/// A dataflow problem. `join` and `transfer` must only ever move facts one way, and finitely often.
pub trait Dataflow {
    /// What is known at one point.
    type Fact: Clone;

    /// Whether facts flow from the exits to the entry.
    const IS_BACKWARD: bool = false;

    /// The fact at the entry; or, backwards, at each block without successors.
    fn boundary(&self) -> Self::Fact;

    /// Merges a fact that arrives along an edge, and says whether that changed `known`.
    fn join(&self, known: &mut Self::Fact, arriving: &Self::Fact) -> bool;

    /// Carries a fact through a block.
    fn transfer(&self, block: Block, fact: &mut Self::Fact);

    /// The fact that enters each node: at its start, or backwards at its end. It is `None` where nothing
    /// arrives: in unreachable blocks, or backwards in those that reach no exit.
    fn solve(&self, cfg: &Cfg) -> Vec<Option<Self::Fact>> {
        let mut facts: Vec<Option<Self::Fact>> = vec![None; cfg.blocks.len()];
        let mut order = if facts.is_empty() { Vec::new() } else { cfg.successors.reverse_postorder(0) };
        let onward = if Self::IS_BACKWARD { &cfg.predecessors } else { &cfg.successors };
        if Self::IS_BACKWARD {
            order.reverse();
        }
        let mut ranks = vec![None; facts.len()];
        order.iter().enumerate().for_each(|(rank, &node)| ranks[node as usize] = Some(rank));
        let is_boundary =
            |node: u32| if Self::IS_BACKWARD { cfg.successors.of(node).is_empty() } else { node == 0 };
        let mut pending: BTreeSet<usize> =
            (0..order.len()).filter(|&rank| is_boundary(order[rank])).collect();
        pending.iter().for_each(|&rank| facts[order[rank] as usize] = Some(self.boundary()));

        // Taking the earliest block first settles an inner loop before the code after it is looked at.
        while let Some(node) = pending.pop_first().map(|rank| order[rank]) {
            let Some(mut fact) = facts[node as usize].clone() else { continue };
            self.transfer(cfg.block(node), &mut fact);
            for (next, rank) in
                onward.of(node).iter().filter_map(|&next| Some((next as usize, ranks[next as usize]?)))
            {
                let is_changed = match &mut facts[next] {
                    Some(known) => self.join(known, &fact),
                    unknown => unknown.replace(fact.clone()).is_none(),
                };
                pending.extend(is_changed.then_some(rank));
            }
        }
        facts
    }
}
