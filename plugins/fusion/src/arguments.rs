//! Finds the functions to which a call in the module may pass overlapping buffers.

use dynpass_sdk::dependence::{Area, Storage};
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

/// What the operation may call and the values that it may pass, if it is a call or an unknown operation that
/// names a function.
fn as_call(function: &Function, op: Op) -> Option<(Option<Op>, &[Value])> {
    if function.has(op, Traits::CALL) {
        return Some((function.resolve_callee(op), function.call_arguments(op)));
    } else if function.has(op, Traits::KNOWN_EFFECTS) {
        return None;
    }
    let attributes = function.properties(op).iter().chain(function.attributes(op).iter());
    let mut named =
        attributes.filter_map(|(_, value)| value.as_symbol().and_then(|_| function.resolve(op, value)));
    let first = named.next()?;
    Some((named.next().is_none().then_some(first), function.operands(op)))
}

fn risky_calls(function: &Function) -> Vec<Call> {
    let buffers = |values: &[Value]| -> Vec<Value> {
        values.iter().copied().filter(|&value| function.type_of(value).is_buffer()).collect()
    };
    let calls: Vec<(Option<Op>, Vec<Value>)> = function
        .walk()
        .filter_map(|op| as_call(function, op))
        .map(|(callee, arguments)| (callee, buffers(arguments)))
        .filter(|(_, buffers)| buffers.len() > 1)
        .collect();
    if calls.is_empty() {
        return Vec::new();
    }
    let storage = Storage::of(function).with_distinct_arguments(true);
    let judge = |(callee, buffers): (Option<Op>, Vec<Value>)| {
        let is_unconditional = any_pair(&buffers, &storage, |a, b| storage.may_overlap(a, b));
        let with_arguments = |a, b| storage.provenance(a).may_overlap(storage.provenance(b));
        (is_unconditional || any_pair(&buffers, &storage, with_arguments))
            .then_some(Call { callee, is_unconditional })
    };
    calls.into_iter().filter_map(judge).collect()
}

/// Whether two of the buffers have one area, or areas that may overlap.
fn any_pair(buffers: &[Value], storage: &Storage, may_overlap: impl Fn(Area, Area) -> bool) -> bool {
    // One area of each provenance stands for the others.
    let (mut areas, mut samples) = (FxHashSet::default(), Vec::new());
    buffers.iter().map(|&buffer| storage.area(buffer)).any(|area| {
        let overlaps = !areas.insert(area) || samples.iter().any(|&sample| may_overlap(sample, area));
        if samples.iter().all(|&sample| storage.provenance(sample) != storage.provenance(area)) {
            samples.push(area);
        }
        overlaps
    })
}
