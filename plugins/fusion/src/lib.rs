//! Affine loop fusion.
//!
//! Each transformation is a new schedule for the statement instances of two nests, and is made only when the
//! dependence analysis proves that it keeps their results. [`block`] picks the pairs, [`merge`] and [`slice`]
//! are the two kinds of schedule, and [`buffers`] shrinks the temporaries afterwards.

mod arguments;
mod block;
mod buffers;
mod emit;
mod graphs;
mod interchange;
mod merge;
mod refusal;
mod slice;

use dynpass_sdk::dependence::{MAX_DEPTH, Storage};
use dynpass_sdk::{Block, Choice, Function, Module, ModulePass, Op, Traits, pass, plugin};
use rustc_hash::FxHashSet;

plugin!("fusion");

/// Which nests are fused.
#[derive(Choice, Clone, Copy, Default, PartialEq)]
enum Mode {
    #[default]
    Greedy,
    Producer,
    Sibling,
}

/// Fuses affine loop nests that share a buffer, and shrinks the temporaries between them.
#[pass]
struct Fusion {
    /// `producer` fuses a nest with one that reads what it writes, `sibling` nests that read the same buffer,
    /// and `greedy` both.
    mode: Mode,
    /// Fuses as deeply as is legal, whatever it costs.
    maximal: bool,
    /// The extra computation that fusing two nests may add, as a fraction of theirs.
    #[option(default = 0.3)]
    compute_tolerance: f64,
    /// The memory space for shrunk buffers that are within `local-buf-threshold`.
    fast_mem_space: Option<u32>,
    /// The size, in KiB, up to which a shrunk buffer moves to `fast-mem-space`.
    local_buf_threshold: u64,
    /// Allows for distinct memref arguments that overlap.
    alias_arguments: bool,
    /// Writes the dependence graphs before fusion: to this file if it ends in `.dot`, else into this folder.
    dot: Option<String>,
}

/// The functions to which a call in the module may pass overlapping buffers.
type Overlapping = FxHashSet<Op>;

impl Fusion {
    fn storage(&self, function: &Function, overlapping: &Overlapping) -> Storage {
        let may_overlap = self.alias_arguments || overlapping.contains(&function.declaration());
        Storage::of(function).with_distinct_arguments(!may_overlap)
    }
}

impl ModulePass for Fusion {
    type Summary = Overlapping;

    fn summarize(&self, module: &Module) -> Overlapping {
        let is_moot = self.alias_arguments || module.is_llvm();
        let overlapping = if is_moot { Overlapping::default() } else { arguments::overlapping(module) };
        if let Some(path) = &self.dot {
            graphs::write(module, path.as_ref(), |function| self.storage(function, &overlapping));
        }
        overlapping
    }

    fn run(&self, function: &mut Function, overlapping: &Overlapping) {
        if function.is_llvm() || function.walk().filter(|&op| is_loop(function, op)).nth(1).is_none() {
            return;
        }
        let storage = self.storage(function, overlapping);
        graphs::report(function, &storage);
        let mut fused = FxHashSet::default();
        let mut holders = vec![(function.root(), 0, false)];
        while let Some((holder, depth, is_in_fused)) = holders.pop() {
            for block in function.child_blocks(holder).collect::<Vec<_>>() {
                if has_candidates(function, block) {
                    let context = block::Context { options: self, storage: &storage, is_in_fused };
                    block::fuse(function, &context, block, &mut fused);
                }
                let inner =
                    function.ops(block).filter(|&op| depth < MAX_DEPTH && !function.regions(op).is_empty());
                holders.extend(inner.map(|op| (op, depth + 1, is_in_fused || fused.contains(&op))));
            }
        }
        if !fused.is_empty() {
            let nests: Vec<Op> = function.walk().filter(|op| fused.contains(op)).collect();
            buffers::shrink(function, self, &storage, &nests);
            emit::inline_single_trips(function, &nests);
        }
    }

    fn check(&self) -> Result<(), String> {
        if self.compute_tolerance < 0.0 {
            return Err("compute-tolerance must not be negative".to_owned());
        }
        Ok(())
    }

    fn assumes_distinct_arguments(&self) -> bool {
        !self.alias_arguments
    }
}

fn is_loop(function: &Function, op: Op) -> bool {
    function.is(op, "affine.for")
}

/// Whether the block holds two loops, and is known to run its operations in order.
fn has_candidates(function: &Function, block: Block) -> bool {
    let is_ordered =
        |holder| function.has(holder, Traits::DESCRIBED) && !function.has(holder, Traits::GRAPH_REGIONS);
    function.block_parent(block).is_some_and(is_ordered)
        && function.ops(block).filter(|&op| is_loop(function, op)).nth(1).is_some()
}
