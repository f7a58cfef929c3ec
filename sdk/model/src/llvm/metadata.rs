//! Looking up numbered metadata.

use crate::{Attr, AttrKind, Body, name};

/// The numbered nodes of a module, as they were when this was made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Metadata {
    /// Rising, as little-endian words.
    numbers: &'static [[u8; 8]],
    nodes: &'static [Attr],
}

impl Metadata {
    /// Finds the table, given the top level. In a module without one this looks at every symbol.
    pub fn of(top: &Body) -> Self {
        let mut ops = top.body_block(top.root()).into_iter().flat_map(|block| top.ops_reversed(block));
        let Some(table) = ops.find(|&op| top.is(op, "ll.metadata")) else { return Self::default() };
        let numbers = match top.attr(table, name!("numbers")).map(Attr::kind) {
            Some(AttrKind::DenseArray { bytes, .. }) => bytes.as_chunks().0,
            _ => &[],
        };
        Self { numbers, nodes: top.attr(table, name!("nodes")).and_then(Attr::as_array).unwrap_or_default() }
    }

    /// What `!name = !{...}` lists, given the top level. A name may be defined in several parts.
    pub fn named(top: &Body, name: &str) -> Vec<Attr> {
        let name = Some(Attr::string(name));
        let parts =
            top.walk().filter(|&op| top.is(op, "ll.named_metadata") && top.attr(op, name!("name")) == name);
        parts.filter_map(|op| top.attr(op, name!("nodes"))?.as_array()).flatten().copied().collect()
    }

    /// The node that `!7` refers to. Any other metadata stands for itself.
    pub fn node(self, metadata: Attr) -> Option<Attr> {
        metadata.as_integer().map_or(Some(metadata), |number| self.numbered(number))
    }

    pub(super) fn numbered(self, number: i64) -> Option<Attr> {
        // Most modules number their nodes from 0, without a gap.
        let index = match self.numbers.get(number as usize) {
            Some(&own) if i64::from_le_bytes(own) == number => number as usize,
            _ => self.numbers.binary_search_by_key(&number, |&word| i64::from_le_bytes(word)).ok()?,
        };
        self.nodes.get(index).copied()
    }

    pub(super) fn count(self) -> usize {
        self.nodes.len()
    }

    /// The number after the highest in use.
    pub fn next_number(self) -> i64 {
        self.numbers.last().map_or(0, |&last| i64::from_le_bytes(last) + 1)
    }

    /// The members of the tuple, distinct or not, that the metadata is or refers to.
    pub fn tuple(self, metadata: Attr) -> Option<&'static [Attr]> {
        let node = match self.node(metadata)?.as_tagged()? {
            ("distinct", &[inner]) => inner.as_tagged()?,
            node => node,
        };
        (node.0 == "tuple").then_some(node.1)
    }

    /// The constant in metadata such as `i64 8`.
    pub fn constant(metadata: Attr) -> Option<Attr> {
        match metadata.as_tagged()? {
            ("value", &[_, constant]) => Some(constant),
            _ => None,
        }
    }
}
