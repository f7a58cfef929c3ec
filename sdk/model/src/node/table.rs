//! The process's table of nodes: append-only, and shared by all threads.
//!
//! A large module has a million nodes, and a hash table of that size misses the cache at each insertion. But most
//! nodes are the only one with their number, or the only parent of their newest child, and are made in order. So a
//! node first tries its *home*, a slot that belongs to that number or to that child, and is only hashed if another
//! node lives there.
//!
//! ```text
//! !dbg !7        the integer 7: at home in slot 7 of the numbers
//!                the dictionary {dbg: 7}: at home in the header of that integer
//! ```

use std::cell::Cell;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};

use dynpass_abi::{self as abi, NONE, PackedNode};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Node, Parts, rules, storage};

const SHARDS: usize = 64;
const RECENT_SLOTS: usize = 1024;

/// A home in which no node lives. The node of this id is the empty dictionary, which has no home.
const VACANT: u32 = abi::EMPTY_DICTIONARY;

/// The homes of integers. The system only maps the pages that are used.
static NUMBERS: [AtomicU32; 1 << 22] = [const { AtomicU32::new(VACANT) }; 1 << 22];

/// Far enough above the readers' limit that they can measure a node before they refuse it.
const DEPTH_LIMIT: u32 = 2 * abi::NESTING_LIMIT;

/// Nodes without a home, each with the low half of its hash. It has a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<(u32, u32)>>);

static HOMELESS: LazyLock<[Shard; SHARDS]> = LazyLock::new(|| {
    let (shards, empty) = (std::array::from_fn(|_| Shard::default()), Parts::leaf(abi::NODE_DICTIONARY));
    assert_eq!(find_or_insert(&shards, empty, FxBuildHasher.hash_one(empty)), Some(abi::EMPTY_DICTIONARY));
    shards
});

thread_local! {
    /// Most requests repeat a recent one; answering those here keeps threads off each other's locks.
    static RECENT: [Cell<(u32, u32)>; RECENT_SLOTS] = const { [const { Cell::new((0, 0)) }; RECENT_SLOTS] };
}

/// Makes the first node.
pub(super) fn start() {
    LazyLock::force(&HOMELESS);
}

pub(super) fn intern(parts: Parts) -> Option<u32> {
    let shards = &*HOMELESS;
    if let Some(home) = home(parts) {
        let mut resident = home.load(Ordering::Acquire);
        if resident == VACANT {
            // If another thread is faster, this node is left unused.
            let new = push(parts)?;
            match home.compare_exchange(VACANT, new, Ordering::AcqRel, Ordering::Acquire) {
                Ok(_) => return Some(new),
                Err(faster) => resident = faster,
            }
        }
        if consists_of(resident, parts) {
            return Some(resident);
        }
    }
    let hash = FxBuildHasher.hash_one(parts);
    RECENT.with(|recent| {
        let slot = &recent[(hash >> 40) as usize % RECENT_SLOTS];
        let (known, id) = slot.get();
        if known != hash as u32 || !consists_of(id, parts) {
            slot.set((hash as u32, find_or_insert(shards, parts, hash)?));
        }
        Some(slot.get().1)
    })
}

/// Compares slices. Most are too short for `memcmp`, whose masked loads take hundreds of cycles on an empty one.
#[inline]
fn same<T: PartialEq>(a: &[T], b: &[T]) -> bool {
    a.len() == b.len() && if a.len() <= 4 { a.iter().zip(b).all(|(a, b)| a == b) } else { a == b }
}

#[inline]
fn consists_of(id: u32, parts: Parts) -> bool {
    let known = Node::of(id).parts();
    known.kind == parts.kind
        && same(known.children, parts.children)
        && same(known.integers, parts.integers)
        && same(known.bytes, parts.bytes)
}

#[inline]
fn home(parts: Parts) -> Option<&'static AtomicU32> {
    if let (abi::NODE_INTEGER, &[number]) = (parts.kind, parts.integers) {
        return NUMBERS.get(usize::try_from(number).ok()?);
    }
    let newest = parts.children.iter().copied().filter(|&id| id != NONE).max()?;
    Some(Node::find(newest)?.parent())
}

fn find_or_insert(shards: &[Shard; SHARDS], parts: Parts, hash: u64) -> Option<u32> {
    // The table looks at the highest and the lowest bits.
    let (half, doubled) = (hash as u32, |half: u32| u64::from(half) << 32 | u64::from(half));
    let mut shard = shards[(hash >> 32) as usize % SHARDS].0.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, id)) = shard.find(doubled(half), |&(known, id)| known == half && consists_of(id, parts))
    {
        return Some(id);
    }
    let id = push(parts)?;
    shard.insert_unique(doubled(half), (half, id), |&(half, _)| doubled(half));
    Some(id)
}

fn push(parts: Parts) -> Option<u32> {
    if !rules::allow(parts) {
        return None;
    }
    let (mut holds, mut depth, mut weight) = (rules::holds(parts), 1, 1u32);
    for child in parts.children.iter().filter_map(|&id| Node::find(id)) {
        holds |= child.holds();
        depth = depth.max(child.depth() + 1);
        weight = weight.saturating_add(child.weight());
    }
    let header = PackedNode {
        kind: parts.kind.try_into().ok()?,
        depth: (depth <= DEPTH_LIMIT).then_some(depth as u16)?,
        holds,
        integer_count: parts.integers.len().try_into().ok()?,
        child_count: parts.children.len().try_into().ok()?,
        byte_count: parts.bytes.len(),
        weight,
        reserved: VACANT,
    };
    storage::push(header, parts)
}

#[cfg(test)]
mod tests {
    use crate::{Attr, Type};

    #[test]
    fn threads_that_race_for_a_home_get_one_node() {
        let make = || -> Vec<Attr> {
            let numbers = (5000..25_000)
                .flat_map(|number| [32, 64].map(|width| Attr::integer(Type::integer(width), number)));
            numbers
                .flat_map(|number| [number, Attr::tagged("a", &[number]), Attr::tagged("b", &[number])])
                .collect()
        };
        let lists = std::thread::scope(|scope| {
            [(); 4].map(|()| scope.spawn(make)).map(|thread| thread.join().unwrap())
        });
        assert!(lists.iter().all(|list| *list == make()));
        assert_eq!(std::collections::HashSet::<&Attr>::from_iter(&lists[0]).len(), lists[0].len());
    }
}
