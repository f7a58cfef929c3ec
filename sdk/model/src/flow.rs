//! How values and control pass along branches, and into and out of regions.

use std::ops::Range;

use dynpass_abi as abi;
use smallvec::SmallVec;

use crate::{Block, Body, Op, Region, ShortList, Traits, Value};

/// Operands that feed a channel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Source {
    /// The operation that holds the regions, or a terminator in one of them.
    pub op: Op,
    /// The indices of its operands, one for each slot.
    pub operands: Range<usize>,
}

/// Values that a channel feeds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Sink<'a> {
    /// The block whose arguments they are, or `None` for the operation's results.
    pub block: Option<Block>,
    /// The values, one for each slot.
    pub values: &'a [Value],
}

/// Ties lists of values together: slot `i` of each sink holds slot `i` of one of the sources.
/// The initial values, yields, carried arguments and results of a loop are one channel.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Channel<'a> {
    /// Where the values come from.
    pub sources: ShortList<Source>,
    /// Where they go.
    pub sinks: ShortList<Sink<'a>>,
}

impl Channel<'_> {
    /// The number of slots, if all ends agree on it.
    pub fn width(&self) -> Option<usize> {
        let sources = self.sources.iter().map(|source| source.operands.len());
        let mut widths = sources.chain(self.sinks.iter().map(|sink| sink.values.len()));
        let first = widths.next().unwrap_or(0);
        widths.all(|width| width == first).then_some(first)
    }
}

/// An end of a control edge between an operation and its regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// The operation itself: its start as an origin, its end as a destination.
    Parent,
    /// One of its regions.
    Region(Region),
}

fn skip(range: Range<usize>, offset: u32) -> Range<usize> {
    (range.start + offset as usize).min(range.end)..range.end
}

impl Body {
    /// For each successor of the terminator, the indices of the operands that become its arguments;
    /// `None` where the description does not say.
    pub fn successor_operands(&self, op: Op) -> ShortList<Option<Range<usize>>> {
        let mut passed = SmallVec::from_elem(None, self.successors(op).len());
        for record in self.description(op).branch_records() {
            let lists = self.operand_lists(op, record.operand as usize);
            for (index, list) in self.successor_range(op, record.successor as usize).zip(lists) {
                passed[index] = Some(list);
            }
        }
        ShortList(passed)
    }

    /// The terminators through which control may pass from the region to its operation.
    pub fn exits(&self, region: Region) -> impl Iterator<Item = Op> + '_ {
        // Such a terminator, like `ub.unreachable`, leads nowhere.
        let is_dead_end = |op| {
            self.traits(op) & (Traits::DESCRIBED | Traits::RETURN_LIKE) == Traits::DESCRIBED
                && self.operands(op).is_empty()
        };
        self.blocks(region)
            .filter_map(|block| self.terminator(block))
            .filter(move |&op| self.successors(op).is_empty() && !is_dead_end(op))
    }

    /// How values pass into, between and out of the operation's regions. Nothing is known about operands,
    /// arguments and results that are in no channel.
    pub fn channels(&self, op: Op) -> Vec<Channel<'_>> {
        let mut channels = Vec::new();
        for &abi::FlowRecord { channel, kind, group, offset } in self.description(op).flow_records() {
            channels.resize_with(channels.len().max(channel as usize + 1), Channel::default);
            let (Channel { sources, sinks }, group) = (&mut channels[channel as usize], group as usize);
            match kind {
                abi::FLOW_OPERANDS => {
                    sources.push(Source { op, operands: skip(self.operand_range(op, group), offset) })
                }
                abi::FLOW_EXITS => {
                    let exits = self.region_group(op, group).iter().flat_map(|&region| self.exits(region));
                    sources.extend(
                        exits.map(|op| Source { op, operands: skip(0..self.operands(op).len(), offset) }),
                    );
                }
                abi::FLOW_ARGUMENTS => {
                    for block in self.region_group(op, group).iter().filter_map(|&region| self.entry(region))
                    {
                        let arguments = self.arguments(block);
                        sinks.push(Sink {
                            block: Some(block),
                            values: &arguments[skip(0..arguments.len(), offset)],
                        });
                    }
                }
                abi::FLOW_RESULTS => {
                    sinks.push(Sink {
                        block: None,
                        values: &self.results(op)[skip(self.result_range(op, group), offset)],
                    });
                }
                _ => return Vec::new(),
            }
        }
        channels
    }

    /// The ways in which control may pass between the operation and its regions; a region without blocks
    /// passes it straight on. `None` means that they may run in any order, any number of times.
    pub fn region_edges(&self, op: Op) -> Option<ShortList<(Point, Point)>> {
        let records = self.description(op).edge_records();
        let points = |group: u32| {
            let regions = if group == abi::NONE { &[] } else { self.region_group(op, group as usize) };
            regions
                .iter()
                .map(|&region| Point::Region(region))
                .chain((group == abi::NONE).then_some(Point::Parent))
        };
        (records.len() != 0).then(|| {
            records
                .flat_map(|edge| {
                    points(edge.from).flat_map(move |from| points(edge.to).map(move |to| (from, to)))
                })
                .collect()
        })
    }
}
