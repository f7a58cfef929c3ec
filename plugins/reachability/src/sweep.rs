//! Removing what was not marked.

use dynpass_sdk::analysis::{Conduct, Inflows};
use dynpass_sdk::{Block, Function, Op, Place, Traits, Use, Value};

use crate::control::jump_for;
use crate::mark::Liveness;

/// The edits, all found before any is made.
#[derive(Default)]
pub struct Sweep {
    ops: Vec<Op>,
    /// Block arguments, and results of operations that stay.
    values: Vec<Value>,
    /// The operands that only fed those values.
    operands: Vec<Use>,
    /// Branches whose choice makes no difference, each with the block where its paths meet.
    branches: Vec<(Op, Block)>,
}

impl Sweep {
    pub fn plan(function: &Function, inflows: &Inflows, live: &Liveness) -> Self {
        let (mut sweep, mut holders) = (Self::default(), vec![function.root()]);
        while let Some(holder) = holders.pop() {
            sweep.add_channels(function, inflows, live, holder);
            for block in function.child_blocks(holder) {
                if !function.is_entry(block) {
                    function
                        .arguments(block)
                        .iter()
                        .for_each(|&argument| sweep.add_slot(inflows, live, [argument].into_iter()));
                }
                for op in function.ops(block) {
                    match live.control.shortcuts[block.index()] {
                        _ if live.ops[op.index()] => {
                            holders.extend((!function.regions(op).is_empty()).then_some(op))
                        }
                        Some(join) if function.next(op).is_none() => sweep.branches.extend(
                            (jump_for(function, op) != Some(function.name(op))).then_some((op, join)),
                        ),
                        _ if function.has(op, Traits::DEBUG) => {}
                        _ => sweep.ops.push(op),
                    }
                }
            }
        }
        sweep
    }

    fn add_channels(&mut self, function: &Function, inflows: &Inflows, live: &Liveness, op: Op) {
        for channel in function.channels(op) {
            for slot in 0..channel.width().unwrap_or(0) {
                self.add_slot(inflows, live, channel.sinks.iter().map(|sink| sink.values[slot]));
            }
        }
    }

    /// Drops values that are fed by the same operands, with those operands, if all of them are dead.
    fn add_slot(&mut self, inflows: &Inflows, live: &Liveness, sinks: impl Iterator<Item = Value> + Clone) {
        if sinks.clone().all(|sink| !live.values[sink.index()] && inflows.get(sink).is_some()) {
            self.values.extend(sinks.clone());
            self.operands.extend(
                sinks
                    .take(1)
                    .flat_map(|sink| inflows.get(sink).unwrap_or_default())
                    .map(|inflow| inflow.operand),
            );
        }
    }

    pub fn apply(mut self, function: &mut Function) {
        let erased = || self.ops.iter().flat_map(|&op| function.walk_from(op));
        let is_access = |&op: &Op| Conduct::of(function, op).intersects(Conduct::READS | Conduct::CHANGES);
        function.count("dead instructions", erased().count());
        function.count("dead accesses", erased().filter(is_access).count());
        function.count("dead arguments and results", self.values.len());
        function.count("dead branches", self.branches.len());
        self.ops.iter().for_each(|&op| {
            _ = function
                .remark(op, format_args!("removed '{}': nothing observable depends on it", function.name(op)))
        });

        self.operands.sort_unstable();
        for dropped in self.operands.chunk_by(|a, b| a.op == b.op) {
            function.retain_operands(dropped[0].op, |index| {
                dropped.binary_search_by_key(&(index as u32), |at| at.index).is_err()
            });
        }
        function.erase_values(&self.values);
        for &(branch, join) in &self.branches {
            let jump =
                jump_for(function, branch).expect("only branches that a jump can replace have a shortcut");
            let place = function.attributes(branch).get("dbg").filter(|_| function.is_llvm());
            let attributes = dynpass_sdk::Dictionary::new(place.map(|place| ("dbg".into(), place)));
            function.build(jump).successors(&[join]).attributes(attributes).at(Place::Before(branch));
            self.ops.push(branch);
        }
        function.erase_ops(&self.ops);
        if !self.branches.is_empty() {
            crate::blocks::erase_unreachable(function);
        }
    }
}
