//! The process's table of nodes: append-only, and shared by all threads.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::{LazyLock, Mutex, PoisonError};

use bumpalo::Bump;
use dynpass_abi::{self as abi, NodeRecord};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Node, Parts, rules};

const SHARDS: usize = 32;
const RECENT_SLOTS: usize = 1024;

/// Far enough above the readers' limit that they can measure a node before they refuse it.
const DEPTH_LIMIT: u32 = 2 * abi::NESTING_LIMIT;

struct Record(NodeRecord);

// SAFETY: a record points only to memory that is never changed or freed.
unsafe impl Send for Record {}
// SAFETY: as above.
unsafe impl Sync for Record {}

#[derive(Default)]
struct Shard {
    ids: HashTable<(u64, u32)>,
    storage: Bump,
}

struct Table {
    records: boxcar::Vec<Record>,
    shards: [Mutex<Shard>; SHARDS],
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let table = Table { records: boxcar::Vec::new(), shards: Default::default() };
    let empty = Parts::leaf(abi::NODE_DICTIONARY);
    let id = table.insert(empty, FxBuildHasher.hash_one(empty));
    assert_eq!(id, Some(abi::EMPTY_DICTIONARY));
    table
});

thread_local! {
    /// Most requests repeat a recent one; answering those here keeps threads off each other's locks.
    static RECENT: [Cell<u32>; RECENT_SLOTS] = const { [const { Cell::new(0) }; RECENT_SLOTS] };
}

#[inline]
pub(super) fn record(id: u32) -> Option<&'static NodeRecord> {
    TABLE.records.get(id as usize).map(|record| &record.0)
}

pub(super) fn intern(parts: Parts) -> Option<u32> {
    let hash = FxBuildHasher.hash_one(parts);
    RECENT.with(|recent| {
        let slot = &recent[hash as usize % RECENT_SLOTS];
        if !TABLE.holds(slot.get(), parts) {
            slot.set(TABLE.insert(parts, hash)?);
        }
        Some(slot.get())
    })
}

/// Compares slices, but keeps empty ones from `memcmp`: on their dangling pointers, its masked loads take
/// hundreds of cycles.
#[inline]
fn same<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && (a.is_empty() || a == b)
}

impl Table {
    fn holds(&self, id: u32, parts: Parts) -> bool {
        self.records.get(id as usize).is_some_and(|record| {
            // SAFETY: a record's slices are never changed or freed.
            let known = unsafe { Parts::from_key(&record.0.key) };
            known.kind == parts.kind
                && same(known.children, parts.children)
                && same(known.integers, parts.integers)
                && same(known.bytes, parts.bytes)
        })
    }

    fn insert(&self, parts: Parts, hash: u64) -> Option<u32> {
        let mut shard =
            self.shards[(hash >> 32) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, id)) = shard.ids.find(hash, |&(known, id)| known == hash && self.holds(id, parts)) {
            return Some(id);
        }
        if !rules::allow(parts) {
            return None;
        }
        let mut record = NodeRecord { key: parts.key(), holds: rules::holds(parts), depth: 1, weight: 1 };
        for child in parts.children.iter().filter_map(|&id| Node::find(id)) {
            record.holds |= child.0.holds;
            record.depth = record.depth.max(child.depth() + 1);
            record.weight = record.weight.saturating_add(child.weight());
        }
        if record.depth > DEPTH_LIMIT {
            return None;
        }
        // The table is a static and its storage is never reset, so these copies live for ever.
        record.key = Parts {
            kind: parts.kind,
            children: shard.storage.alloc_slice_copy(parts.children),
            integers: shard.storage.alloc_slice_copy(parts.integers),
            bytes: shard.storage.alloc_slice_copy(parts.bytes),
        }
        .key();
        let id = u32::try_from(self.records.push(Record(record))).ok()?;
        shard.ids.insert_unique(hash, (hash, id), |&(hash, _)| hash);
        Some(id)
    }
}
