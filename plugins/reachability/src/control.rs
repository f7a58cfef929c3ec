//! Control dependence: which branches decide whether a block runs.

use dynpass_sdk::analysis::Inflows;
use dynpass_sdk::graph::Lists;
use dynpass_sdk::{Block, Cfg, Function, Op};

use crate::blocks;

/// In a ladder of jumps each branch decides most blocks. Beyond this average the remaining branches just stay.
const DECISIONS_PER_BLOCK: usize = 64;

pub struct Control {
    /// By block: the terminators that decide whether it runs.
    pub deciders: Lists<Op>,
    /// By block: where its terminator may jump instead if it is dead; `None` if it has to stay as it is.
    pub shortcuts: Vec<Option<Block>>,
}

/// The unconditional branch that can take the place of this terminator, if it does nothing but choose.
pub fn jump_for(function: &Function, terminator: Op) -> Option<&'static str> {
    match function.name(terminator) {
        "cf.br" | "cf.cond_br" | "cf.switch" => Some("cf.br"),
        "ll.br" | "ll.cond_br" | "ll.switch" => Some("ll.br"),
        _ => None,
    }
}

impl Control {
    /// The analysis in which every terminator stays.
    pub fn none(function: &Function) -> Self {
        Self {
            deciders: Lists::new(function.block_bound(), std::iter::empty()),
            shortcuts: vec![None; function.block_bound()],
        }
    }

    pub fn of(function: &Function, inflows: &Inflows) -> Self {
        let mut control = Self::none(function);
        if !blocks::are_pinned(function) {
            let mut decisions = Vec::new();
            blocks::branching_regions(function).for_each(|region| {
                control.add(function, inflows, &Cfg::of(function, region), &mut decisions)
            });
            control.deciders = Lists::new(function.block_bound(), decisions.iter().copied());
        }
        control
    }

    fn add(&mut self, function: &Function, inflows: &Inflows, cfg: &Cfg, decisions: &mut Vec<(u32, Op)>) {
        let tree = cfg.post_dominators();
        let mut ranks = vec![0; cfg.blocks.len()];
        cfg.successors
            .reverse_postorder(0)
            .into_iter()
            .enumerate()
            .for_each(|(rank, node)| ranks[node as usize] = rank);
        let takes_known_arguments: Vec<bool> = cfg
            .blocks
            .iter()
            .map(|&block| function.arguments(block).iter().all(|&argument| inflows.get(argument).is_some()))
            .collect();
        let most_decisions = decisions.len() + DECISIONS_PER_BLOCK * cfg.blocks.len();
        let mut visitor = vec![u32::MAX; cfg.blocks.len() + 1];
        for (node, &block) in (0..).zip(&cfg.blocks) {
            let Some(terminator) = function.terminator(block) else { continue };
            let (successors, join) = (cfg.successors.of(node), tree.parent(node));
            // A loop of branches may never end, so its back edge stays, and so does any way into one that cannot.
            let is_plain = |&next: &u32| {
                ranks[next as usize] > ranks[node as usize]
                    && tree.is_reachable(next)
                    && takes_known_arguments[next as usize]
            };
            if jump_for(function, terminator).is_none() || !successors.iter().all(is_plain) {
                // It is live in any case, so nobody needs to know what it decides.
                continue;
            }
            if decisions.len() > most_decisions {
                break;
            }
            self.shortcuts[block.index()] = join.and_then(|join| cfg.blocks.get(join as usize)).copied();
            for &successor in successors {
                for decided in std::iter::successors(Some(successor), |&decided| tree.parent(decided)) {
                    if Some(decided) == join
                        || std::mem::replace(&mut visitor[decided as usize], node) == node
                    {
                        break;
                    }
                    decisions.push((cfg.block(decided).as_u32(), terminator));
                }
            }
        }
    }
}
