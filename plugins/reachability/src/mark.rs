//! Marking what the roots need.

use dynpass_sdk::analysis::{AliasClass, Aliases, Conduct, Inflows};
use dynpass_sdk::{Block, EffectKind, Function, Op, Traits, Use, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Scope;
use crate::control::Control;

/// What is live, by handle.
pub struct Liveness {
    pub ops: Vec<bool>,
    pub values: Vec<bool>,
    pub control: Control,
}

enum Item {
    Op(Op),
    Value(Value),
}

struct Marker<'a> {
    function: &'a Function,
    inflows: &'a Inflows,
    scope: Scope,
    live: Liveness,
    live_blocks: Vec<bool>,
    pending: Vec<Item>,
    /// Present if the function allocates.
    aliases: Option<Aliases>,
    /// The operations that only change private buffers. They are needed as soon as one of those is.
    writers: FxHashMap<AliasClass, Vec<Op>>,
}

pub fn from_roots(function: &Function, inflows: &Inflows, scope: Scope) -> Liveness {
    let control =
        if scope == Scope::Global { Control::of(function, inflows) } else { Control::none(function) };
    let conducts: Vec<(Op, Conduct)> = function
        .walk()
        .map(|op| (op, Conduct::of(function, op)))
        .filter(|(_, conduct)| !conduct.is_empty())
        .collect();
    let allocates = conducts.iter().any(|(_, conduct)| {
        conduct.contains(Conduct::ALLOCATES) && !conduct.contains(Conduct::MAY_NOT_RETURN)
    });
    let mut marker = Marker {
        function,
        inflows,
        scope,
        live: Liveness {
            ops: vec![false; function.op_bound()],
            values: vec![false; function.value_bound()],
            control,
        },
        live_blocks: vec![false; function.block_bound()],
        pending: Vec::new(),
        aliases: (allocates && scope == Scope::Global).then(|| Aliases::with_inflows(function, inflows)),
        writers: FxHashMap::default(),
    };
    marker.need_op(function.root());
    for (op, conduct) in conducts
        .into_iter()
        .filter(|&(op, conduct)| !conduct.is_removable() && !function.has(op, Traits::DEBUG))
    {
        match marker.private_targets(op).filter(|_| (conduct - Conduct::CHANGES).is_removable()) {
            Some(classes) => {
                classes.into_iter().for_each(|class| marker.writers.entry(class).or_default().push(op))
            }
            None => marker.need_op(op),
        }
    }
    if scope == Scope::Local {
        marker.need_what_leaves_blocks();
    }
    while let Some(item) = marker.pending.pop() {
        match item {
            Item::Op(op) => marker.follow_op(op),
            Item::Value(value) => marker.follow_value(value),
        }
    }
    marker.live
}

impl Marker<'_> {
    #[inline]
    fn need_op(&mut self, op: Op) {
        if !std::mem::replace(&mut self.live.ops[op.index()], true) {
            self.pending.push(Item::Op(op));
        }
    }

    #[inline]
    fn need_value(&mut self, value: Value) {
        if !std::mem::replace(&mut self.live.values[value.index()], true) {
            self.pending.push(Item::Value(value));
        }
    }

    #[inline]
    fn need_block(&mut self, block: Block) {
        if !std::mem::replace(&mut self.live_blocks[block.index()], true) {
            self.function.block_parent(block).into_iter().for_each(|parent| self.need_op(parent));
            for index in 0..self.live.control.deciders.of(block.as_u32()).len() {
                self.need_op(self.live.control.deciders.of(block.as_u32())[index]);
            }
        }
    }

    /// The buffers that the operation changes, if they are all private.
    fn private_targets(&self, op: Op) -> Option<SmallVec<[AliasClass; 2]>> {
        let aliases = self.aliases.as_ref()?;
        let mut classes = SmallVec::new();
        for effect in
            self.function.behaviour(op).effects.iter().filter(|effect| effect.kind != EffectKind::Read)
        {
            let is_plain =
                effect.resource.is_none() && matches!(effect.kind, EffectKind::Write | EffectKind::Free);
            classes.push(
                aliases.class(
                    effect.target.filter(|&target| is_plain && aliases.provenance(target).is_private())?,
                ),
            );
        }
        Some(classes)
    }

    fn need_what_leaves_blocks(&mut self) {
        let function = self.function;
        for op in function.walk().filter(|&op| !function.has(op, Traits::DEBUG)) {
            let is_from_elsewhere = |&&operand: &&Value| {
                function.has(op, Traits::PHI) || function.defining_block(operand) != function.block_of(op)
            };
            function
                .operands(op)
                .iter()
                .filter(is_from_elsewhere)
                .for_each(|&operand| self.need_value(operand));
        }
    }

    fn follow_op(&mut self, op: Op) {
        let function = self.function;
        function.block_of(op).into_iter().for_each(|block| self.need_block(block));
        let is_phi = function.has(op, Traits::PHI);
        for (&operand, index) in function.operands(op).iter().zip(0..) {
            if is_phi || !self.inflows.is_passed_on(function, Use { op, index }) {
                self.need_value(operand);
            }
        }
        if is_phi {
            function
                .successors(op)
                .iter()
                .filter_map(|&from| function.terminator(from))
                .for_each(|branch| self.need_op(branch));
        }
        if function.regions(op).is_empty() {
            return;
        }
        // The sizes of result groups are not kept up to date, so their members stay.
        if self.scope == Scope::Local || function.has(op, Traits::RESULT_SEGMENTS) {
            function.results(op).iter().for_each(|&result| self.need_value(result));
        }
        for block in function.child_blocks(op) {
            if self.live.control.shortcuts[block.index()].is_none() {
                function.terminator(block).into_iter().for_each(|terminator| self.need_op(terminator));
            }
            if self.scope == Scope::Local {
                function.arguments(block).iter().for_each(|&argument| self.need_value(argument));
            }
        }
    }

    fn follow_value(&mut self, value: Value) {
        self.function.defining_op(value).into_iter().for_each(|op| self.need_op(op));
        for inflow in self.inflows.get(value).unwrap_or_default() {
            self.need_op(inflow.operand.op);
            self.need_value(inflow.value);
        }
        if let Some(aliases) = self.aliases.as_ref().filter(|aliases| aliases.provenance(value).is_private())
        {
            self.writers
                .remove(&aliases.class(value))
                .into_iter()
                .flatten()
                .for_each(|writer| self.need_op(writer));
        }
    }
}
