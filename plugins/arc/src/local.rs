//! Rewrites of single calls, and of neighbours.

use dynpass_sdk::Value;
use rustc_hash::FxHashMap;

use crate::calls::{Kind, tail_marker};
use crate::flow::Flow;
use crate::objects::Origin;
use crate::plan::Plan;

/// Deletes casts, and calls on null and on inert objects.
pub fn drop_idle_calls(flow: &Flow, plan: &mut Plan) {
    for (at, step) in flow.live_steps().filter(|(_, step)| step.kind.takes_object()) {
        if step.kind == Kind::Cast || step.object.is_some_and(|object| flow.objects.is_inert(object)) {
            plan.delete(at, "idle calls deleted");
        }
    }
}

/// Deletes a release and the retain that soon follows it: the object lives through the gap, or it could not be
/// retained. Returns whether there was one.
pub fn bridge_gaps(flow: &Flow, plan: &mut Plan) -> bool {
    // For each object, its last release. Those before `barrier` no longer count.
    let mut releases: FxHashMap<Value, u32> = FxHashMap::default();
    let (mut barrier, mut has_bridged) = (0, false);
    for (at, step) in flow.live_steps() {
        match (step.kind, step.object) {
            (Kind::Release, Some(object)) => drop(releases.insert(object, at)),
            (Kind::Retain, Some(object)) => {
                let earliest = flow.span(step.block).start.max(barrier);
                if let Some(release) = releases.remove(&object).filter(|&release| release >= earliest) {
                    [release, at].into_iter().for_each(|at| plan.delete(at, "paired calls deleted"));
                    has_bridged = true;
                }
            }
            // It may unwind past the retain.
            (Kind::Call, _) => barrier = at,
            _ => {}
        }
    }
    has_bridged
}

/// Marks the calls that are always safe as tail calls. A plain autorelease must never be one, or the runtime
/// could take it for the autorelease of a result.
pub fn mark_tails(flow: &Flow, plan: &mut Plan) {
    for (_, step) in flow.live_steps() {
        let is_on_stack =
            || step.object.is_some_and(|object| flow.objects.origin(object).contains(Origin::STACK));
        match step.kind {
            Kind::Retain | Kind::RetainResult | Kind::ClaimResult | Kind::AutoreleaseResult
                if tail_marker(flow.function, step.op).is_none() && !is_on_stack() =>
            {
                plan.set_tail(step.op, true);
            }
            Kind::Autorelease if tail_marker(flow.function, step.op) == Some("tail") => {
                plan.set_tail(step.op, false)
            }
            _ => {}
        }
    }
}
