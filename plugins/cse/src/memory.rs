//! Versions of memory: two reads of one version see the same contents.
//!
//! A write stamps some keys (its alias class, and the kinds of storage that it may touch) with the time. A
//! read's version is the latest stamp among the keys of the writes that may alias it, so no read looks back
//! over the code. Where paths join or loop, every key that is written on the way is stamped at once.

use std::ops::Range;

use dynpass_sdk::analysis::{AliasClass, Aliases, Conduct, Conducts, Provenance};
use dynpass_sdk::graph::DominatorTree;
use dynpass_sdk::{Block, Cfg, Effect, EffectKind, Function, Name, Op};
use rustc_hash::FxHashMap;

type Key = u32;

/// Stamped by every write that others may see.
const SHARED: Key = 0;
/// Stamped by a write that may touch anything but private buffers.
const WILD: Key = 1;
/// Stamped by a write through an argument.
const ARGUMENTS: Key = 2;
/// Stamped by a write to a global.
const GLOBALS: Key = 3;
/// Stamped by what may touch any resource besides memory.
const RESOURCES: Key = 4;
const FIXED_KEYS: Key = 5;

/// What an unknown effect or a fence stamps.
const EVERYTHING: [Key; 3] = [SHARED, WILD, RESOURCES];

const BUCKETS: usize = 256;

/// The work allowed for finding what is written between blocks. A ladder of jumps needs more, and there any
/// write of the region is taken to lie on the way to every join.
const STEPS_PER_BLOCK: usize = 256;

/// A set of keys. Beyond the number of buckets they share bits, which can only cost a merge.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct KeySet([u64; BUCKETS / 64]);

fn bucket(key: Key) -> usize {
    key.checked_sub(FIXED_KEYS).map_or(key, |own| FIXED_KEYS + own % (BUCKETS as Key - FIXED_KEYS)) as usize
}

impl KeySet {
    fn of(keys: &[Key]) -> Self {
        let mut set = Self::default();
        keys.iter().map(|&key| bucket(key)).for_each(|bucket| set.0[bucket / 64] |= 1 << (bucket % 64));
        set
    }

    /// Adds the other's keys, and says whether any was new.
    fn absorb(&mut self, other: Self) -> bool {
        let before = *self;
        self.0.iter_mut().zip(other.0).for_each(|(ours, theirs)| *ours |= theirs);
        *self != before
    }
}

/// The keys that an operation checks and stamps, as ranges of [`Memory::keys`].
#[derive(Clone, Default)]
struct Footprint {
    reads: Range<u32>,
    writes: Range<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Storage {
    Class(AliasClass),
    Resource(Name),
}

#[derive(Default)]
pub struct Memory {
    /// By operation. Empty if the function has no read that could be merged.
    footprints: Vec<Footprint>,
    keys: Vec<Key>,
    /// By block: what it writes, at any depth.
    block_writes: Vec<KeySet>,
    /// The time of the latest stamp: for each bucket, then for each key.
    stamps: Vec<u32>,
    /// The stamps that were overwritten, to put back when the walk leaves a scope.
    undo: Vec<(u32, u32)>,
    time: u32,
}

impl Memory {
    pub fn of(function: &Function, conducts: &Conducts) -> Self {
        let is_plain_read =
            |op| conducts.get(op).contains(Conduct::READS) && conducts.get(op).is_repeatable();
        if function.walk().filter(|&op| is_plain_read(op)).nth(1).is_none() {
            return Self::default();
        }
        let mut memory = Self {
            footprints: vec![Footprint::default(); function.op_bound()],
            block_writes: vec![KeySet::default(); function.block_bound()],
            ..Self::default()
        };
        let (aliases, mut numbers) = (Aliases::of(function), FxHashMap::default());
        for op in function.walk().filter(|&op| !function.is_always_pure(op)) {
            let effects = function.behaviour(op).effects;
            let mut collect = |is_write: bool| {
                let start = memory.keys.len() as u32;
                effects
                    .iter()
                    .for_each(|effect| add_keys(effect, is_write, &aliases, &mut numbers, &mut memory.keys));
                start..memory.keys.len() as u32
            };
            let footprint = Footprint { reads: collect(false), writes: collect(true) };
            let written = KeySet::of(memory.keys_in(&footprint.writes));
            memory.footprints[op.index()] = footprint;
            let mut inner = op;
            while let Some(block) = function.block_of(inner)
                && memory.block_writes[block.index()].absorb(written)
                && let Some(outer) = function.block_parent(block)
            {
                inner = outer;
            }
        }
        memory.stamps = vec![0; BUCKETS + FIXED_KEYS as usize + numbers.len()];
        memory
    }

    fn keys_in(&self, range: &Range<u32>) -> &[Key] {
        &self.keys[range.start as usize..range.end as usize]
    }

    /// The version of what the operation itself reads, at this point of the walk.
    #[inline]
    pub fn version(&self, op: Op) -> u32 {
        let keys =
            self.footprints.get(op.index()).map_or(&[][..], |footprint| self.keys_in(&footprint.reads));
        keys.iter()
            .map(|&key| self.stamps[bucket(key)].max(self.stamps[BUCKETS + key as usize]))
            .max()
            .unwrap_or(0)
    }

    fn stamp(&mut self, slot: usize) {
        self.undo.push((slot as u32, std::mem::replace(&mut self.stamps[slot], self.time)));
    }

    /// Applies the operation's own writes.
    #[inline]
    pub fn pass(&mut self, op: Op) {
        for index in self.footprints.get(op.index()).map_or(0..0, |footprint| footprint.writes.clone()) {
            self.time += 1;
            self.stamp(BUCKETS + self.keys[index as usize] as usize);
        }
    }

    /// Applies writes that may have happened on the way here.
    pub fn clobber(&mut self, keys: KeySet) {
        if keys != KeySet::default() && !self.stamps.is_empty() {
            self.time += 1;
            (0..BUCKETS)
                .filter(|bucket| keys.0[bucket / 64] >> (bucket % 64) & 1 != 0)
                .for_each(|bucket| self.stamp(bucket));
        }
    }

    /// Applies an unknown effect.
    pub fn clobber_everything(&mut self) {
        self.clobber(KeySet::of(&EVERYTHING));
    }

    /// Names the present state, for [`Self::restore`].
    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn restore(&mut self, mark: usize) {
        self.undo.drain(mark..).rev().for_each(|(slot, stamp)| self.stamps[slot as usize] = stamp);
    }

    /// What these blocks write.
    pub fn writes(&self, blocks: impl IntoIterator<Item = Block>) -> KeySet {
        let mut all = KeySet::default();
        blocks
            .into_iter()
            .filter_map(|block| self.block_writes.get(block.index()))
            .for_each(|&keys| _ = all.absorb(keys));
        all
    }

    /// For each block of a region, what may be written between the end of its immediate dominator and its start.
    pub fn writes_on_the_way(&self, cfg: &Cfg, tree: &DominatorTree) -> Vec<KeySet> {
        let mut between = vec![KeySet::default(); cfg.blocks.len()];
        let all = self.writes(cfg.blocks.iter().copied());
        if all == KeySet::default() {
            return between;
        }
        // A path from the dominator runs through the dominators of a predecessor, so those blocks and the
        // paths to them are all that it can meet. In this order, a graph whose loops have one entry settles
        // in one round.
        let mut order = tree.preorder().to_vec();
        order.sort_by_key(|&node| (tree.span(node).end, std::cmp::Reverse(tree.span(node).start)));
        let mut steps_left = STEPS_PER_BLOCK * cfg.blocks.len();
        loop {
            let (mut is_changed, mut visitor) = (false, vec![u32::MAX; cfg.blocks.len()]);
            for &join in &order {
                for &predecessor in cfg.predecessors.of(join).iter().filter(|&&from| tree.is_reachable(from))
                {
                    for node in std::iter::successors(Some(predecessor), |&node| tree.parent(node)) {
                        if Some(node) == tree.parent(join)
                            || std::mem::replace(&mut visitor[node as usize], join) == join
                        {
                            break;
                        }
                        if steps_left == 0 {
                            let is_join = |node| cfg.predecessors.of(node).len() > 1;
                            let nodes = 0..cfg.blocks.len() as u32;
                            return nodes
                                .map(|node| if is_join(node) { all } else { KeySet::default() })
                                .collect();
                        }
                        steps_left -= 1;
                        let on_the_way = [between[node as usize], self.block_writes[cfg.block(node).index()]];
                        on_the_way
                            .into_iter()
                            .for_each(|keys| is_changed |= between[join as usize].absorb(keys));
                    }
                }
            }
            if !is_changed {
                return between;
            }
        }
    }
}

/// Adds the keys that an effect stamps, or those that it checks.
fn add_keys(
    effect: &Effect,
    is_write: bool,
    aliases: &Aliases,
    numbers: &mut FxHashMap<Storage, Key>,
    keys: &mut Vec<Key>,
) {
    match effect.kind {
        EffectKind::Read if !is_write => {}
        EffectKind::Write | EffectKind::Free if is_write => {}
        EffectKind::Read | EffectKind::Write | EffectKind::Free | EffectKind::Allocate => return,
        _ => return keys.extend(if is_write { &EVERYTHING[..] } else { &[] }),
    }
    let mut number = |storage| {
        let next = FIXED_KEYS + numbers.len() as Key;
        *numbers.entry(storage).or_insert(next)
    };
    if let Some(resource) = effect.resource {
        return keys.extend(
            [number(Storage::Resource(resource))].into_iter().chain((!is_write).then_some(RESOURCES)),
        );
    }
    keys.extend(effect.target.map(|target| number(Storage::Class(aliases.class(target)))));
    let provenance = effect.target.map_or(Provenance::UNKNOWN, |target| aliases.provenance(target));
    let is = |kind| provenance.intersects(kind);
    // Each pair that `Provenance::may_overlap` allows meets in one of these keys.
    let shared = match is_write {
        true => [
            (SHARED, !provenance.is_private()),
            (WILD, is(Provenance::UNKNOWN)),
            (ARGUMENTS, is(Provenance::ARGUMENT)),
            (GLOBALS, is(Provenance::GLOBAL)),
        ],
        false => [
            (SHARED, is(Provenance::UNKNOWN)),
            (WILD, !provenance.is_private()),
            (ARGUMENTS, is(Provenance::ARGUMENT | Provenance::GLOBAL)),
            (GLOBALS, is(Provenance::ARGUMENT)),
        ],
    };
    keys.extend(shared.into_iter().filter(|&(_, applies)| applies).map(|(key, _)| key));
}
