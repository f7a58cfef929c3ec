//! Removing what was not marked.
//!
//! A dead operation is erased. A dead block argument or result goes with the operands that fed it, and a dead
//! branch becomes a jump to its join.

use dynpass_sdk::analysis::{Conduct, Inflows};
use dynpass_sdk::semantics::{insert_jump, jump_for};
use dynpass_sdk::{Block, Function, Op, ShortList, Traits, Use, Value};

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

/// Whether the operation does more with a buffer than access it, or make one view of it.
pub fn blurs_aliasing(function: &Function, op: Op) -> bool {
    let mut buffers = function.operands(op).iter().filter(|&&operand| function.type_of(operand).is_buffer());
    let is_viewed = |buffer: Value| matches!(function.views(op)[..], [view] if view.source == buffer && function.type_of(view.result).is_buffer());
    buffers.any(|buffer| !is_viewed(*buffer) && !function.behaviour(op).borrowed.contains(buffer))
}

impl Sweep {
    pub fn plan(function: &Function, inflows: &Inflows, live: &Liveness) -> Self {
        let (mut sweep, mut holders) = (Self::default(), vec![function.root()]);
        while let Some(holder) = holders.pop() {
            sweep.add_channels(function, inflows, live, holder);
            for block in function.child_blocks(holder) {
                if !function.is_entry(block) {
                    for &argument in function.arguments(block) {
                        sweep.add_slot(inflows, live, &[argument]);
                    }
                }
                for op in function.ops(block) {
                    if !live.ops[op.index()] {
                        sweep.add_dead_op(function, op, live.control.join(block));
                    } else if !function.regions(op).is_empty() {
                        holders.push(op);
                    }
                }
            }
        }
        sweep
    }

    fn add_dead_op(&mut self, function: &Function, op: Op, join: Option<Block>) {
        if let Some(join) = join
            && function.next(op).is_none()
        {
            let is_jump_already = jump_for(function, op) == Some(function.name(op));
            if !is_jump_already {
                self.branches.push((op, join));
            }
        } else if !function.has(op, Traits::DEBUG) {
            self.ops.push(op);
        }
    }

    fn add_channels(&mut self, function: &Function, inflows: &Inflows, live: &Liveness, op: Op) {
        for channel in function.channels(op) {
            for slot in 0..channel.width().unwrap_or(0) {
                let sinks: ShortList<Value> = channel.sinks.iter().map(|sink| sink.values[slot]).collect();
                self.add_slot(inflows, live, &sinks);
            }
        }
    }

    /// Drops values that are fed by the same operands, with those operands, if all of them are dead.
    fn add_slot(&mut self, inflows: &Inflows, live: &Liveness, sinks: &[Value]) {
        let is_dead = |&sink: &Value| !live.values[sink.index()] && inflows.get(sink).is_some();
        if let Some(&first) = sinks.first()
            && sinks.iter().all(is_dead)
        {
            self.values.extend(sinks);
            self.operands.extend(inflows.get(first).unwrap_or_default().iter().map(|inflow| inflow.operand));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.ops.is_empty() && self.values.is_empty() && self.branches.is_empty()
    }

    /// Whether fewer buffers may alias or escape once these edits are made.
    pub fn sharpens_aliasing(&self, function: &Function) -> bool {
        let mut erased = self.ops.iter().flat_map(|&op| function.walk_from(op));
        self.values.iter().any(|&value| function.type_of(value).is_buffer())
            || erased.any(|op| blurs_aliasing(function, op))
    }

    pub fn apply(mut self, function: &mut Function) {
        let erased = || self.ops.iter().flat_map(|&op| function.walk_from(op));
        let is_access = |&op: &Op| Conduct::of(function, op).intersects(Conduct::READS | Conduct::CHANGES);
        function.count("dead instructions", erased().count());
        function.count("dead accesses", erased().filter(is_access).count());
        function.count("dead arguments and results", self.values.len());
        function.count("dead branches", self.branches.len());
        for &op in &self.ops {
            function.remark(
                op,
                format_args!("removed '{}': nothing observable depends on it", function.name(op)),
            );
        }

        self.operands.sort_unstable();
        for dropped in self.operands.chunk_by(|a, b| a.op == b.op) {
            function.retain_operands(dropped[0].op, |index| {
                dropped.binary_search_by_key(&(index as u32), |at| at.index).is_err()
            });
        }
        function.erase_values(&self.values);
        for &(branch, join) in &self.branches {
            insert_jump(function, branch, join);
            self.ops.push(branch);
        }
        function.erase_ops(&self.ops);
        if !self.branches.is_empty() {
            crate::blocks::erase_unreachable(function);
        }
    }
}
