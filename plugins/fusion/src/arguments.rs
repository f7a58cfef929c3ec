//! Finds the functions to which a call in the module may pass overlapping buffers.

use dynpass_sdk::analysis::Provenance;
use dynpass_sdk::dependence::Storage;
use dynpass_sdk::{Function, Module, Op, Traits, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Overlapping;

/// A call whose buffers may overlap.
struct Call {
    /// `None` for an indirect call, which may reach any function.
    callee: Option<Op>,
    /// Whether they may overlap even if the caller's own arguments do not.
    is_unconditional: bool,
}

pub fn overlapping(module: &Module) -> Overlapping {
    let calls: FxHashMap<Op, Vec<Call>> = module.map_functions(risky_calls).into_iter().collect();
    let outside = risky_calls(module);
    let mut pending: Vec<&Call> =
        calls.values().flatten().chain(&outside).filter(|call| call.is_unconditional).collect();
    let mut found = Overlapping::default();
    while let Some(call) = pending.pop() {
        let Some(callee) = call.callee else { return module.functions().collect() };
        if found.insert(callee) {
            pending.extend(calls.get(&callee).into_iter().flatten());
        }
    }
    found
}

fn risky_calls(function: &Function) -> Vec<Call> {
    let buffers = |call| -> Vec<Value> {
        function
            .call_arguments(call)
            .iter()
            .copied()
            .filter(|&value| function.type_of(value).is_buffer())
            .collect()
    };
    let calls: Vec<(Op, Vec<Value>)> = function
        .walk()
        .filter(|&op| function.has(op, Traits::CALL))
        .map(|call| (call, buffers(call)))
        .filter(|(_, buffers)| buffers.len() > 1)
        .collect();
    if calls.is_empty() {
        return Vec::new();
    }
    let storage = Storage::of(function).with_distinct_arguments(true);
    let judge = |(call, buffers): (Op, Vec<Value>)| {
        let is_unconditional = may_overlap(&buffers, &storage, |a, b| storage.may_mix(a, b));
        (is_unconditional || may_overlap(&buffers, &storage, Provenance::may_overlap))
            .then(|| Call { callee: function.resolve_callee(call), is_unconditional })
    };
    calls.into_iter().filter_map(judge).collect()
}

fn may_overlap(
    buffers: &[Value],
    storage: &Storage,
    may_mix: impl Fn(Provenance, Provenance) -> bool,
) -> bool {
    let (mut areas, mut provenances) = (FxHashSet::default(), Vec::new());
    buffers.iter().map(|&buffer| storage.area(buffer)).any(|area| {
        let provenance = storage.provenance(area);
        let overlaps = !areas.insert(area) || provenances.iter().any(|&seen| may_mix(seen, provenance));
        if !provenances.contains(&provenance) {
            provenances.push(provenance);
        }
        overlaps
    })
}
