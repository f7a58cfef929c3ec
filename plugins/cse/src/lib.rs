//! Common subexpression elimination.
//!
//! Two operations are equal when they are of one kind, have equal attributes, result types and operands (in
//! any order, if they commute), hold equal regions, and read memory that nothing between them may have
//! changed. An operation gives way to an equal one that dominates it.

mod equality;
mod memory;
mod merge;
mod unused;

use dynpass_sdk::analysis::Conducts;
use dynpass_sdk::{Dictionary, Function, Op, Pass, Value, name, pass, plugin};

plugin!("cse");

/// Merges operations that compute the same value, and erases those whose results are unused.
#[pass(top_level)]
struct Cse;

impl Pass for Cse {
    fn run(&self, function: &mut Function) {
        if !function.holds_code() {
            return;
        }
        let conducts = Conducts::of(function);
        // What these leave unused may yet stand in for an equal operation, as it does in MLIR.
        let mut unused = unused::find(function, &conducts, false);
        function.erase_ops(&unused);

        let merges = merge::find(function, &conducts);
        let results = |&(duplicate, leader): &(Op, Op)| {
            function.results(duplicate).iter().copied().zip(function.results(leader).iter().copied())
        };
        let replacements: Vec<(Value, Value)> = merges.iter().flat_map(results).collect();
        if function.is_llvm() {
            merges.iter().for_each(|&(duplicate, leader)| keep_common_promises(function, leader, duplicate));
        }
        function.replace_values(&replacements);
        function.erase_ops(&merges.iter().map(|&(duplicate, _)| duplicate).collect::<Vec<_>>());

        if !unused.is_empty() {
            let orphans = unused::find(function, &conducts, true);
            function.erase_ops(&orphans);
            unused.extend(orphans);
            function.release_debug_uses();
        }
        function.count("merged operations", merges.len());
        function.count("unused operations", unused.len());
    }
}

/// An LLVM instruction that stands for another may only promise what both did, in flags and in metadata.
fn keep_common_promises(function: &mut Function, leader: Op, duplicate: Op) {
    let (key, properties) = (name!("flags"), function.properties(leader));
    if properties != function.properties(duplicate) {
        let flags = |op| {
            function
                .properties(op)
                .get(key)
                .and_then(|flags| Some((flags.value_type()?, flags.as_integer()?)))
        };
        let common = flags(leader)
            .zip(flags(duplicate))
            .map(|((ty, ours), (_, theirs))| (ty, ours & theirs))
            .filter(|&(_, common)| common != 0);
        function.set_properties(
            leader,
            common.map_or_else(
                || properties.without(key),
                |(ty, common)| properties.with(key, dynpass_sdk::Attr::integer(ty, common)),
            ),
        );
    }
    let (ours, theirs) = (function.attributes(leader), function.attributes(duplicate));
    if ours != theirs {
        function.set_attributes(
            leader,
            Dictionary::new(
                ours.iter().filter(|&(kind, node)| kind == name!("dbg") || theirs.get(kind) == Some(node)),
            ),
        );
    }
}
