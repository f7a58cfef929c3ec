//! The two searches: which values share a buffer where, and where a freed one is used.
//!
//! Both carry facts along edges one at a time, so a fact holds exactly when some path makes it hold.

use std::collections::BTreeMap;

use dynpass_sdk::graph::Lists;
use dynpass_sdk::{Body, Op, Use, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::liveness::Liveness;
use crate::paths::{Paths, Segment, Spot};

/// A use that may come after a free.
pub struct Finding {
    pub operand: Use,
    /// The values as which the freed buffer may have come into being.
    pub origins: Vec<Value>,
    pub frees: Vec<Op>,
}

/// For a value in a segment, the others that may hold the same buffer there.
type Twins = FxHashMap<(Segment, Value), Vec<Value>>;

/// The findings, in the order of the text.
pub fn find(paths: &Paths, frees: &[(Op, Value)]) -> Vec<Finding> {
    let mut frees: Vec<(Op, Value)> = frees
        .iter()
        .map(|&(op, value)| (op, paths.base(value)))
        .filter(|&(_, base)| paths.home(base).is_some())
        .collect();
    frees.sort_unstable_by_key(|&(op, base)| (paths.end(op).order, base));
    frees.dedup();
    let reached = paths.reachable_segments();
    frees.retain(|&(op, _)| reached[paths.end(op).segment as usize]);
    let copies = || paths.edges.iter().flat_map(|edge| edge.copies.iter().copied());
    let sources =
        Lists::new(paths.function.value_bound(), copies().map(|(source, sink)| (sink.as_u32(), source)));
    let mut liveness = Liveness::new(paths);
    let twins =
        twins(paths, &mut liveness, &reached, &upstream(&sources, frees.iter().map(|&(_, base)| base)));

    let mut culprits: BTreeMap<(u32, Use), Vec<(Op, Value)>> = BTreeMap::new();
    for &(op, base) in &frees {
        for (spot, operand) in uses_after(paths, &mut liveness, &twins, paths.end(op), base) {
            culprits.entry((spot.order, operand)).or_default().push((op, base));
        }
    }
    let finding = |((_, operand), culprits): ((u32, Use), Vec<(Op, Value)>)| {
        let used = paths.base(paths.function.operands(operand.op)[operand.index as usize]);
        let freed = upstream(&sources, culprits.iter().map(|&(_, base)| base));
        let mut origins: Vec<Value> = upstream(&sources, [used])
            .into_iter()
            .filter(|origin| freed.contains(origin) && sources.of(origin.as_u32()).is_empty())
            .collect();
        origins.sort_unstable();
        let mut frees: Vec<Op> =
            culprits.into_iter().map(|(op, base)| blamed(paths.function, op, base, operand.op)).collect();
        frees.dedup();
        Finding { operand, origins, frees }
    };
    culprits.into_iter().map(finding).collect()
}

/// The operation to name for a free. As in MLIR, one that holds the consumer of a handle consumes it too, and
/// is the one that a user outside of it sees.
fn blamed(body: &Body, free: Op, freed: Value, user: Op) -> Op {
    let region = |op: Op| body.region_of(body.block_of(op)?);
    let around = |op: Op| std::iter::once(op).chain(body.ancestors(op));
    let is_seen = |&outer: &Op| {
        body.type_of(freed).is_buffer() || around(user).any(|user| region(user) == region(outer))
    };
    around(free).find(is_seen).unwrap_or(free)
}

/// These values, and all that may be copied into them.
fn upstream(sources: &Lists<Value>, values: impl IntoIterator<Item = Value>) -> FxHashSet<Value> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(values));
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(sources.of(value.as_u32()));
        }
    }
    found
}

/// Finds the pairs of which the first may end up being freed.
fn twins(paths: &Paths, liveness: &mut Liveness, reached: &[bool], may_be_freed: &FxHashSet<Value>) -> Twins {
    let (mut seen, mut twins) = (FxHashSet::default(), Twins::default());
    // A value is its own twin, which yields a pair wherever it is copied.
    let seeds = paths
        .edges
        .iter()
        .filter(|edge| reached[edge.from as usize])
        .flat_map(|edge| edge.copies.iter().map(move |&(source, _)| (edge, source, source)));
    let mut pending: Vec<_> = seeds.filter(|(_, source, _)| may_be_freed.contains(source)).collect();
    while let Some((edge, first, second)) = pending.pop() {
        let seconds = liveness.across(edge, second);
        for first in liveness.across(edge, first).into_iter().filter(|first| may_be_freed.contains(first)) {
            for &second in
                seconds.iter().filter(|&&second| second != first && seen.insert((edge.to, first, second)))
            {
                twins.entry((edge.to, first)).or_default().push(second);
                pending.extend(
                    paths
                        .leaving
                        .of(edge.to)
                        .iter()
                        .map(|&next| (&paths.edges[next as usize], first, second)),
                );
            }
        }
    }
    twins
}

/// The uses that some path reaches, from a free of `base` at this spot, with the freed buffer.
fn uses_after(
    paths: &Paths,
    liveness: &mut Liveness,
    twins: &Twins,
    free: Spot,
    base: Value,
) -> Vec<(Spot, Use)> {
    let holders = std::iter::once(&base).chain(twins.get(&(free.segment, base)).into_iter().flatten());
    let mut pending: Vec<(Spot, Value)> =
        holders.map(|&holder| (Spot { order: free.order + 1, ..free }, holder)).collect();
    let (mut seen, mut found) = (FxHashSet::default(), Vec::new());
    while let Some((from, value)) = pending.pop() {
        let uses = paths.uses(value);
        found.extend(
            uses[uses.partition_point(|&(spot, _)| spot < from)..]
                .iter()
                .take_while(|(spot, _)| spot.segment == from.segment),
        );
        for edge in paths.leaving.of(from.segment).iter().map(|&edge| &paths.edges[edge as usize]) {
            let holders =
                liveness.across(edge, value).into_iter().filter(|&holder| seen.insert((edge.to, holder)));
            pending.extend(holders.map(|holder| (Spot { segment: edge.to, order: 0 }, holder)));
        }
    }
    found
}
