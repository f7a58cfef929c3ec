//! Weak slots: loads whose answer is known, and slots that are never read.

use dynpass_sdk::analysis::Uses;
use dynpass_sdk::{Op, Traits, Value};
use rustc_hash::FxHashMap;

use crate::calls::{Effects, Kind, is_lifetime_marker};
use crate::flow::Flow;
use crate::plan::Plan;

const COUNTER: &str = "weak calls deleted";

/// What a slot is known to hold.
#[derive(Clone, Copy)]
struct Content {
    value: Value,
    /// Whether a load has put the object in the pool.
    is_pooled: bool,
}

pub fn simplify(flow: &Flow, plan: &mut Plan) {
    if !flow.steps.iter().any(|step| step.kind.is_weak()) {
        return;
    }
    let positions = flow.live_steps().filter(|(_, step)| step.kind != Kind::Gain);
    let slots = Slots {
        flow,
        uses: Uses::of(flow.function),
        positions: positions.map(|(at, it)| (it.op, at)).collect(),
    };
    (0..flow.layout.blocks.len() as u32).for_each(|block| slots.forward_loads(block, plan));
    flow.function
        .walk()
        .filter(|&op| flow.function.is(op, "ll.alloca"))
        .for_each(|op| slots.drop_unread(op, plan));
}

struct Slots<'a> {
    flow: &'a Flow<'a>,
    uses: Uses,
    positions: FxHashMap<Op, u32>,
}

impl Slots<'_> {
    fn forward_loads(&self, block: u32, plan: &mut Plan) {
        let flow = self.flow;
        let mut contents: FxHashMap<Value, Content> = FxHashMap::default();
        for at in flow.span(block) {
            let step = flow.step(at);
            // Any store may be to any slot, and any release may empty one.
            let may_write =
                matches!(step.kind, Kind::Call | Kind::StoreWeak | Kind::CopyWeak | Kind::DestroyWeak);
            if may_write || step.effects.contains(Effects::RELEASES) {
                contents = FxHashMap::default();
            }
            let (Some(slot), &[result]) = (step.object, flow.function.results(step.op)) else { continue };
            let content = match (step.kind, contents.get(&slot).copied()) {
                (Kind::StoreWeak, _) => Content { value: flow.argument(at, 1), is_pooled: false },
                (Kind::LoadWeakRetained, Some(content)) => {
                    plan.retain_before(at, content.value);
                    plan.replace(at, Some(content.value), COUNTER);
                    content
                }
                (Kind::LoadWeak, Some(content)) if content.is_pooled || self.is_used_at_once(at, result) => {
                    plan.replace(at, Some(content.value), COUNTER);
                    content
                }
                (Kind::LoadWeak | Kind::LoadWeakRetained, _) => {
                    Content { value: result, is_pooled: step.kind == Kind::LoadWeak }
                }
                _ => continue,
            };
            contents.insert(slot, content);
        }
    }

    /// Whether a load's result is only stored to weak slots, before anything may be released: then it does not
    /// matter that the load would have put it in the pool.
    fn is_used_at_once(&self, load: u32, result: Value) -> bool {
        let flow = self.flow;
        let block_end = flow.span(flow.step(load).block).end;
        let safe = load..flow.first_threat(load..block_end).unwrap_or(block_end);
        self.uses.get(result).iter().filter(|user| !flow.function.has(user.op, Traits::DEBUG)).all(|user| {
            self.positions.get(&user.op).is_some_and(|&at| {
                let is_unused = |&result: &Value| self.uses.get(result).is_empty();
                safe.contains(&at)
                    && flow.step(at).kind == Kind::StoreWeak
                    && flow.function.results(user.op).iter().all(is_unused)
            })
        })
    }

    /// Deletes the stores to a local slot that nothing reads.
    fn drop_unread(&self, alloca: Op, plan: &mut Plan) {
        let (flow, function) = (self.flow, self.flow.function);
        let mut writes = Vec::new();
        for user in
            self.uses.get(function.result(alloca)).iter().filter(|it| !function.has(it.op, Traits::DEBUG))
        {
            let Some(&at) = self.positions.get(&user.op) else { return };
            match flow.step(at).kind {
                Kind::StoreWeak | Kind::DestroyWeak if user.index == 1 => writes.push(at),
                Kind::Intrinsic if is_lifetime_marker(function, user.op) => {}
                _ => return,
            }
        }
        writes.into_iter().for_each(|at| plan.delete(at, COUNTER));
    }
}
