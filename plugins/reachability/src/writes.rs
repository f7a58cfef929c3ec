//! Dead writes: those whose every element is overwritten, or dies, before anything reads it.
//!
//! Each block is looked at by itself, for one of its runs. What only fed a dead write is left for the sweep.

use dynpass_sdk::dependence::{Access, Area, Array, Footprint, Instance, Storage};
use dynpass_sdk::{Block, Function, Op, Traits};
use rustc_hash::{FxHashMap, FxHashSet};

/// Blocks that nest deeper than this are passed over, since each level reads all that is below it again.
const MAX_NESTING: usize = 8;
/// How many later accesses are examined for one write.
const MAX_LOOKAHEAD: usize = 64;
/// How many later writes may share the work of overwriting one.
const MAX_COVERS: usize = 8;

/// An access, and the operation of the block that holds it.
type Event<'a> = (Op, &'a Access);

pub fn erase_dead(function: &mut Function) {
    if function.is_llvm() || !function.walk().any(|op| is_store(function, op)) {
        return;
    }
    let storage = Storage::of(function);
    let (mut dead, mut holders) = (Vec::new(), vec![(function.root(), 0)]);
    while let Some((holder, nesting)) = holders.pop() {
        for block in function.child_blocks(holder).filter(|_| !function.has(holder, Traits::GRAPH_REGIONS)) {
            if is_worth_reading(function, &storage, block) {
                find_dead(function, &storage, block, &mut dead);
            }
            let inner =
                function.ops(block).filter(|&op| nesting < MAX_NESTING && function.runs_regions_in_place(op));
            holders.extend(inner.map(|op| (op, nesting + 1)));
        }
    }
    let mut seen = FxHashSet::default();
    dead.retain(|&op| seen.insert(op));
    for &op in &dead {
        function.remark(op, format_args!("removed '{}': nothing reads what it writes", function.name(op)));
    }
    function.count("dead instructions", dead.len());
    function.count("dead accesses", dead.len());
    function.erase_ops(&dead);
}

fn is_store(function: &Function, op: Op) -> bool {
    matches!(function.name(op), "affine.store" | "affine.vector_store" | "memref.store")
}

/// Whether some store in the block has a chance: its buffer is made or freed there, or is stored to again by
/// another of the block's operations.
fn is_worth_reading(function: &Function, storage: &Storage, block: Block) -> bool {
    let mut holders: FxHashMap<Area, Op> = FxHashMap::default();
    function.ops(block).flat_map(|holder| function.walk_from(holder).map(move |op| (holder, op))).any(
        |(holder, op)| {
            let buffer = match function.name(op) {
                _ if is_store(function, op) => function.operands(op)[1],
                "memref.alloc" | "memref.alloca" => function.result(op),
                "memref.dealloc" => function.operands(op)[0],
                _ => return false,
            };
            *holders.entry(storage.area(buffer)).or_insert(holder) != holder
        },
    )
}

fn find_dead(function: &Function, storage: &Storage, block: Block, dead: &mut Vec<Op>) {
    let ops = function.ops(block).filter(|&op| !function.is_always_pure(op));
    let footprints: Vec<(Op, Footprint)> = ops.map(|op| (op, Footprint::of(function, storage, op))).collect();
    // Only a private buffer's own accesses can touch it. All the others share one timeline.
    let mut timelines: FxHashMap<Option<Area>, Vec<Event>> = FxHashMap::default();
    let mut stores = Vec::new();
    for (holder, footprint) in &footprints {
        for access in footprint.accesses() {
            let key = storage.provenance(access.area).is_private().then_some(access.area);
            let timeline = timelines.entry(key).or_default();
            stores.extend(is_store(function, access.op).then_some((key, timeline.len())));
            timeline.push((*holder, access));
        }
    }
    for (key, index) in stores {
        let (timeline, store) = (&timelines[&key], timelines[&key][index].1);
        if is_dead(
            function,
            storage,
            timeline,
            index,
            key.is_some() && ends_with(function, storage, store, block),
        ) {
            dead.push(store.op);
        }
    }
}

/// Whether the private buffer is made in the block, and cannot be reached once the block has run.
fn ends_with(function: &Function, storage: &Storage, store: &Access, block: Block) -> bool {
    let Some(Array::Value(buffer)) = store.array else { return false };
    let hands_on = |end: Op| {
        !function.successors(end).is_empty()
            || function.operands(end).iter().any(|&operand| storage.area(operand) == store.area)
    };
    function.defining_op(buffer).is_some_and(|op| {
        matches!(function.name(op), "memref.alloc" | "memref.alloca") && function.block_of(op) == Some(block)
    }) && !function.terminator(block).is_some_and(hands_on)
}

fn is_dead(
    function: &Function,
    storage: &Storage,
    timeline: &[Event],
    index: usize,
    ends_here: bool,
) -> bool {
    let (holder, store) = timeline[index];
    let is_rival = |access: &Access| !access.writes && storage.may_overlap(access.area, store.area);
    // A loop can bring round a read that stands before the store.
    let before = timeline[..index].iter().rev().take_while(|event| event.0 == holder);
    let comes_round = |read: &Access| {
        let mut carriers = 0..store.common_depth(read);
        is_rival(read)
            && if store.has_exact_domain() {
                carriers
                    .any(|depth| store.may_meet_when(read, &Instance::OWN.precedes(Instance::OTHER, depth)))
            } else {
                store.may_meet(read)
            }
    };
    if before.enumerate().any(|(count, event)| count == MAX_LOOKAHEAD || comes_round(event.1)) {
        return false;
    }
    let (mut covers, mut has_new_cover) = (Vec::new(), false);
    let later = &timeline[index + 1..];
    for (position, &(other, access)) in later.iter().enumerate().take(MAX_LOOKAHEAD) {
        if is_rival(access) {
            let earlier: Vec<(&Access, bool)> = covers.iter().map(|&cover| (cover, true)).collect();
            if store.may_meet(access) && !access.is_preceded_by(&earlier, 0) {
                return false;
            }
        } else if other == access.op && frees(function, other, store) {
            return true;
        } else if other != holder && covers.len() < MAX_COVERS && may_cover(access, store) {
            covers.push(access);
            has_new_cover = true;
        }
        // A cover counts once all the reads of its nest have been seen.
        let ends_nest = later.get(position + 1).is_none_or(|next| next.0 != other);
        if ends_nest && std::mem::take(&mut has_new_cover) && store.is_within(&covers) {
            return true;
        }
    }
    ends_here && later.len() <= MAX_LOOKAHEAD
}

fn may_cover(access: &Access, store: &Access) -> bool {
    access.writes && access.is_exact() && access.array == store.array && access.may_meet(store)
}

fn frees(function: &Function, op: Op, store: &Access) -> bool {
    function.is(op, "memref.dealloc") && store.array == Some(Array::Value(function.operands(op)[0]))
}
