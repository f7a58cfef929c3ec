//! Where a value may still be used. The searches stay inside those segments, which keeps them short.

use dynpass_sdk::Value;
use dynpass_sdk::graph::{Components, Lists};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::paths::{Edge, Paths, Segment};

struct Range {
    /// The last component, in topological order, that uses the value.
    last: Option<u32>,
    /// The segments, besides its home, at whose start it is live. Found only when `last` does not settle it.
    segments: Option<FxHashSet<Segment>>,
}

pub struct Liveness<'a> {
    paths: &'a Paths<'a>,
    components: Components,
    /// By value: the segments at whose end it is copied.
    copied: Lists<Segment>,
    ranges: FxHashMap<Value, Range>,
}

impl<'a> Liveness<'a> {
    pub fn new(paths: &'a Paths) -> Self {
        let copied = paths
            .edges
            .iter()
            .flat_map(|edge| edge.copies.iter().map(|(source, _)| (source.as_u32(), edge.from)));
        Self {
            paths,
            components: Components::new(&paths.predecessors.reversed(), &paths.predecessors),
            copied: Lists::new(paths.function.value_bound(), copied),
            ranges: FxHashMap::default(),
        }
    }

    /// Whether the meaning that the value had before the segment may be used in it or after it.
    fn survives_into(&mut self, value: Value, segment: Segment) -> bool {
        let (paths, home) = (self.paths, self.paths.home(value));
        let users = || {
            paths
                .uses(value)
                .iter()
                .map(|(spot, _)| spot.segment)
                .chain(self.copied.of(value.as_u32()).iter().copied())
        };
        let range = self.ranges.entry(value).or_insert_with(|| Range {
            last: users().map(|user| self.components.of(user)).max(),
            segments: None,
        });
        let search = || {
            let (mut live, mut pending) = (FxHashSet::default(), users().collect::<Vec<_>>());
            while let Some(segment) = pending.pop() {
                if Some(segment) != home && live.insert(segment) {
                    pending.extend(paths.predecessors.of(segment));
                }
            }
            live
        };
        Some(segment) != home
            && range.last >= Some(self.components.of(segment))
            && range.segments.get_or_insert_with(search).contains(&segment)
    }

    /// The values that hold, after the edge, what this one held before it.
    pub fn across(&mut self, edge: &Edge, value: Value) -> SmallVec<[Value; 2]> {
        let copies = edge.copies[edge.copies.partition_point(|&(source, _)| source < value)..]
            .iter()
            .take_while(|&&(source, _)| source == value);
        copies.map(|&(_, sink)| sink).chain(self.survives_into(value, edge.to).then_some(value)).collect()
    }
}
