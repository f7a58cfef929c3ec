//! What has been edited, so that verifying and further passes can leave the rest alone.
//!
//! Edits come in *rounds*, one for each run of a pass. [`BodyBuf::settle`] ends a round, and the first one ends reading.

use rustc_hash::FxHashMap;

use super::{BodyBuf, UseIndex};
use crate::{Dictionary, HandleSet, Op};

#[derive(Clone, Default)]
pub(super) struct History {
    /// Counts the writes to its records.
    pub revision: u64,
    /// The revision when reading ended, and when the last round did.
    first: Option<u64>,
    settled: u64,
    /// The operations from this one on count as touched.
    old_op_bound: usize,
    touched: HandleSet<Op>,
    are_all_touched: bool,
    /// For those of them that got other properties or attributes.
    former_properties: FxHashMap<Op, Dictionary>,
}

impl BodyBuf {
    /// A number that grows with every edit.
    pub fn revision(&self) -> u64 {
        self.history.revision
    }

    /// Whether anything was edited in this round.
    pub fn is_changed(&self) -> bool {
        self.history.revision != self.history.settled
    }

    /// Whether anything was edited since reading ended.
    pub fn was_edited(&self) -> bool {
        self.history.first.is_some_and(|first| first != self.history.revision)
    }

    /// Whether the operation is new in this round, is erased, or may have other operands, types, successors,
    /// properties or attributes than before. Its place does not count.
    #[inline]
    pub fn is_touched(&self, op: Op) -> bool {
        self.history.are_all_touched
            || op.index() >= self.history.old_op_bound
            || self.history.touched.contains(op)
    }

    /// Whether it is new in this round, or may have other properties or attributes than before.
    #[inline]
    pub fn is_annotated(&self, op: Op) -> bool {
        op.index() >= self.history.old_op_bound
            || self.history.touched.contains(op) && self.history.former_properties.contains_key(&op)
    }

    /// The properties that an operation had before this round, unless it is new.
    pub fn former_properties(&self, op: Op) -> Option<Dictionary> {
        let former = || self.history.former_properties.get(&op).copied().unwrap_or(self.properties(op));
        (op.index() < self.history.old_op_bound).then(former)
    }

    /// Ends a round of edits: forgets that there were any, and frees what only served them.
    pub fn settle(&mut self) {
        let History { revision, first, .. } = self.history;
        let (first, old_op_bound) = (first.or(Some(revision)), self.op_bound());
        self.history = History { revision, first, settled: revision, old_op_bound, ..History::default() };
        self.uses = UseIndex::default();
    }

    #[inline]
    pub(super) fn touch(&mut self, op: Op) {
        if op.index() < self.history.old_op_bound {
            self.history.touched.insert(op);
        }
    }

    /// For an edit that bears on operations which it does not know.
    pub(super) fn touch_all(&mut self) {
        self.history.are_all_touched = true;
    }

    /// For an operation whose properties or attributes are about to change.
    pub(super) fn annotate(&mut self, op: Op) {
        if let Some(former) = self.former_properties(op) {
            self.history.touched.insert(op);
            self.history.former_properties.insert(op, former);
        }
    }
}
