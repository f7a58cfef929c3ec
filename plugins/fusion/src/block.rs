//! Picks the pairs of nests of one block, and finds them a place.
//!
//! Operations are taken in order, and each nest is offered to the nests before it, nearest first. The block
//! itself is only reordered at the end.

use dynpass_sdk::dependence::{Footprint, Storage};
use dynpass_sdk::{Block, Function, Op, Place};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::interchange::Interchange;
use crate::merge::{Guards, Merge};
use crate::refusal::Refusal;
use crate::slice::Slice;
use crate::{Fusion, Mode, is_loop};

// These three keep the time linear in the length of the block.
/// How many operations back a partner is sought.
const MAX_DISTANCE: usize = 512;
/// How many partners a nest tries in a row.
const MAX_PARTNERS: usize = 16;
/// How many operations may have to move behind a fused nest.
const MAX_DISPLACED: usize = 32;

pub struct Context<'a> {
    pub options: &'a Fusion,
    pub storage: &'a Storage,
    /// Whether the block lies in a nest that was fused.
    pub is_in_fused: bool,
}

/// An operation of the block, with what it touches.
pub struct Node {
    pub op: Op,
    pub footprint: Footprint,
    pub guards: Guards,
}

/// An operation, and the first place in the original block of anything that it holds.
#[derive(Clone, Copy)]
struct Entry {
    op: Op,
    origin: usize,
}

enum Plan {
    Merge(Merge),
    Interchange(Interchange, Merge),
    Slice(Slice),
}

struct Fuser<'a> {
    function: &'a mut Function,
    context: &'a Context<'a>,
    fused: &'a mut FxHashSet<Op>,
    /// The pairs that were refused, with the work that each nest had then.
    refusals: FxHashMap<(Op, Op), ([f64; 2], Refusal)>,
}

/// Fuses what it can, and adds the resulting nests to `fused`.
pub fn fuse(function: &mut Function, context: &Context, block: Block, fused: &mut FxHashSet<Op>) {
    let terminator = function.terminator(block);
    // Freeing a buffer later is always safe, so frees take no part, and are put back at the end.
    let (frees, mut entries): (Vec<Entry>, Vec<Entry>) = function
        .ops(block)
        .filter(|&op| Some(op) != terminator)
        .enumerate()
        .map(|(origin, op)| Entry { op, origin })
        .partition(|entry| function.is(entry.op, "memref.dealloc"));
    let count = entries.len();
    let mut fuser = Fuser { function, context, fused, refusals: FxHashMap::default() };
    // Producers go first, since only they save memory.
    let sweeps = match context.options.mode {
        Mode::Greedy => &[Mode::Producer, Mode::Greedy][..],
        ref mode => std::slice::from_ref(mode),
    };
    for &mode in sweeps {
        if entries.iter().filter(|entry| is_loop(fuser.function, entry.op)).nth(1).is_some() {
            entries = fuser.sweep(entries, mode);
        }
    }
    fuser.report_refusals(&entries);
    if entries.len() < count {
        function.count("fused nests", count - entries.len());
        function.move_ops(&with_frees(&entries, &frees), terminator.map_or(Place::End(block), Place::Before));
    }
}

/// Puts each free as early as it can be while it follows all that it followed before.
fn with_frees(entries: &[Entry], frees: &[Entry]) -> Vec<Op> {
    let mut frees = frees.iter().rev().peekable();
    let mut order = Vec::new();
    for entry in entries.iter().rev() {
        order.extend(
            std::iter::from_fn(|| frees.next_if(|free| free.origin > entry.origin)).map(|free| free.op),
        );
        order.push(entry.op);
    }
    order.extend(frees.map(|free| free.op));
    order.reverse();
    order
}

impl Fuser<'_> {
    fn sweep(&mut self, mut pending: Vec<Entry>, mode: Mode) -> Vec<Entry> {
        pending.reverse();
        let mut done: Vec<(Node, usize)> = Vec::new();
        while let Some(Entry { op, mut origin }) = pending.pop() {
            let footprint = Footprint::of(self.function, self.context.storage, op);
            let mut node = Node { op, footprint, guards: Guards::default() };
            while let Some((partner, displaced, plan)) = self.find_partner(&done, &node, mode) {
                for &index in displaced.iter().rev() {
                    let (Node { op, .. }, origin) = done.remove(index);
                    pending.push(Entry { op, origin });
                }
                let (first, first_origin) = done.remove(partner);
                origin = origin.min(first_origin);
                node = self.apply(plan, first, node);
            }
            done.push((node, origin));
        }
        done.into_iter().map(|(node, origin)| Entry { op: node.op, origin }).collect()
    }

    /// An earlier nest to fuse with, the nodes that must move behind the result, and the schedule.
    fn find_partner(
        &mut self,
        done: &[(Node, usize)],
        second: &Node,
        mode: Mode,
    ) -> Option<(usize, Vec<usize>, Plan)> {
        if second.footprint.band.is_empty() {
            return None;
        }
        let feeds = |first: &Node| mode != Mode::Sibling && first.footprint.feeds(&second.footprint);
        let is_sibling =
            |first: &Node| mode != Mode::Producer && first.footprint.shares_input_with(&second.footprint);
        let nearby = done.iter().map(|(node, _)| node).enumerate().rev().take(MAX_DISTANCE);
        let partners = nearby
            .filter(|(_, first)| !first.footprint.band.is_empty() && (feeds(first) || is_sibling(first)));
        for (index, first) in partners.take(MAX_PARTNERS) {
            let (pair, works) = ((first.op, second.op), [first.footprint.work, second.footprint.work]);
            let is_settled = |(then, refusal): &([f64; 2], Refusal)| {
                *then == works && !matches!(refusal, Refusal::Between(..))
            };
            if self.refusals.get(&pair).is_some_and(is_settled) {
                continue;
            }
            let found = self
                .displaced(done, index, second)
                .and_then(|displaced| Ok((index, displaced, self.plan(first, second, feeds(first))?)));
            match found {
                Ok(found) => return Some(found),
                Err(refusal) => self.refusals.insert(pair, (works, refusal)),
            };
        }
        None
    }

    /// The nodes after `first` that depend on it, at first or second hand. `second` must need none of them.
    fn displaced(&self, done: &[(Node, usize)], first: usize, second: &Node) -> Result<Vec<usize>, Refusal> {
        let dependence = |later: &Node, earlier: &Node| {
            let results = self.function.results(earlier.op);
            later.footprint.dependence_on(&earlier.footprint, results, self.context.storage)
        };
        let mut displaced: Vec<usize> = Vec::new();
        for (index, (node, _)) in done.iter().enumerate().skip(first + 1) {
            if [first].iter().chain(&displaced).any(|&earlier| dependence(node, &done[earlier].0).is_some()) {
                if let Some(dependence) = dependence(second, node) {
                    return Err(Refusal::Between(node.op, dependence));
                }
                if displaced.len() == MAX_DISPLACED {
                    return Err(Refusal::TOO_LARGE);
                }
                displaced.push(index);
            }
        }
        Ok(displaced)
    }

    /// The first legal schedule, trying those that give the plainest code first.
    fn plan(&self, first: &Node, second: &Node, feeds: bool) -> Result<Plan, Refusal> {
        let (function, context) = (&*self.function, self.context);
        if let Some(dependence) = second.footprint.awaits_end_of(&first.footprint, function.results(first.op))
        {
            return Err(Refusal::Breaks(dependence));
        }
        let aligned = |second| Merge::aligned(function, context, &first.footprint, second);
        let guarded = || Merge::guarded(function, context, first, second).map(Plan::Merge);
        let refusal = match aligned(&second.footprint) {
            Ok(merge) => return Ok(Plan::Merge(merge)),
            Err(refusal) if feeds => refusal,
            Err(refusal) if context.options.maximal => return guarded().map_err(|other| refusal.or(other)),
            Err(refusal) => return Err(refusal),
        };
        if let Some(interchange) = Interchange::plan(context, &second.footprint)
            && let Ok(merge) = Merge::aligned(function, context, &first.footprint, &interchange.footprint)
        {
            return Ok(Plan::Interchange(interchange, merge));
        }
        match Slice::plan(function, context, first, second) {
            Ok(slice) if slice.adds_work() && !context.options.maximal => {
                Ok(guarded().unwrap_or(Plan::Slice(slice)))
            }
            Ok(slice) => Ok(Plan::Slice(slice)),
            Err(other) => guarded().map_err(|last| refusal.or(other).or(last)),
        }
    }

    fn apply(&mut self, plan: Plan, first: Node, second: Node) -> Node {
        let (function, storage) = (&mut *self.function, self.context.storage);
        let report = |how: std::fmt::Arguments| {
            function
                .remark(second.op, format_args!("fused with an earlier nest {how}"))
                .note(first.op, "the earlier nest");
        };
        match &plan {
            Plan::Merge(merge) => report(format_args!("{merge}")),
            Plan::Interchange(_, merge) => {
                report(format_args!("{merge}, after sinking its sequential loops"))
            }
            Plan::Slice(slice) => report(format_args!("{slice}")),
        }
        let node = match plan {
            Plan::Merge(merge) => merge.apply(function, storage, first, second),
            Plan::Interchange(interchange, merge) => {
                let second = interchange.apply(function, &second);
                merge.apply(function, storage, first, second)
            }
            Plan::Slice(slice) => slice.apply(function, storage, second.op),
        };
        self.fused.insert(node.op);
        node
    }

    fn report_refusals(&self, entries: &[Entry]) {
        if !self.function.wants_missed() {
            return;
        }
        let places: FxHashMap<Op, usize> =
            entries.iter().enumerate().map(|(place, entry)| (entry.op, place)).collect();
        let mut standing: Vec<_> = self
            .refusals
            .iter()
            .filter_map(|((first, second), &(_, refusal))| {
                Some((places.get(second)?, places.get(first)?, refusal))
            })
            .collect();
        standing.sort_unstable_by_key(|&(second, first, _)| (second, first));
        for (&second, &first, refusal) in standing {
            refusal.report(self.function, entries[first].op, entries[second].op);
        }
    }
}
