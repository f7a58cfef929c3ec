//! Common subexpression elimination.
//!
//! Two operations are equal when they are of one kind, have equal attributes, result types and operands (in
//! any order, if they commute), hold equal regions, and read memory that nothing between them may have
//! changed. An operation, the *duplicate*, gives way to an equal one that dominates it, the *leader*.
//!
//! ```text
//! %a = arith.addi %x, %y                 %a = arith.addi %x, %y
//! %b = arith.addi %y, %x           =>    %c = arith.muli %a, %a
//! %c = arith.muli %a, %b
//! ```
//!
//! [`merge`] walks the dominator tree. It asks the dialect what an operation simplifies to, given what [`values`]
//! knows; [`memory`] what a load gives; and [`equality`] what is equal. [`congruence`] adds what a single walk misses,
//! and [`edits`] then changes the function.

mod congruence;
mod edits;
mod equality;
mod memory;
mod merge;
mod unused;
mod values;

use dynpass_sdk::analysis::{Conduct, Conducts};
use dynpass_sdk::semantics::Folder;
use dynpass_sdk::{Function, Module, ModulePass, Name, Op, Value, pass, plugin};

plugin!("cse");

/// The rounds that may follow only because the alias analysis, or a phi, has more to go by. A chain of those would
/// take one for each link.
const MAX_SHARPENINGS: usize = 4;

/// Merges operations that compute the same value, and erases those whose results are unused.
#[pass(top_level, optimizes, requires = ["alias", "memory-ssa"])]
struct Cse {
    /// The attributes in which equal operations may differ. The one that stays keeps its own.
    ignore: Vec<String>,
}

/// What holds throughout the module.
struct Context {
    folder: Folder,
    ignored: Vec<Name>,
}

/// What a round leaves for another.
enum Progress {
    Done,
    MaySharpen,
    MayFindMore,
}

impl ModulePass for Cse {
    type Summary = Context;

    fn summarize(&self, module: &Module) -> Context {
        Context { folder: Folder::of(module), ignored: self.ignore.iter().map(Name::new).collect() }
    }

    fn run(&self, function: &mut Function, context: &Context) {
        let mut sharpenings = 0;
        while function.holds_code() {
            match round(function, context) {
                Progress::MayFindMore => {}
                Progress::MaySharpen if sharpenings < MAX_SHARPENINGS => sharpenings += 1,
                Progress::MaySharpen => return,
                Progress::Done => break,
            }
        }
        function.mark_fixpoint();
    }

    fn finish(&self, module: &mut Module, _: &Context) {
        module.mark_fixpoint();
    }
}

fn round(function: &mut Function, context: &Context) -> Progress {
    let conducts = Conducts::of(function);
    // What these leave unused may yet stand in for an equal operation, as it does in MLIR.
    let unused = unused::direct(function, &conducts);
    // The operations around a dead allocation are still taken to allocate, and so do not merge in this round.
    let mut may_find_more =
        unused.iter().any(|&op| is_nested(function, op) && conducts.get(op).contains(Conduct::ALLOCATES));
    function.erase_ops(&unused);

    let merge::Found { edits, has_use_before_definition, mut may_sharpen } =
        merge::find(function, context, &conducts);
    may_find_more |= has_use_before_definition && !edits.merges.is_empty();
    let may_have_orphans = !unused.is_empty() || edits.drop_uses();
    function.count("merged operations", edits.merges.len());
    function.count("simplified operations", edits.simplified.len() + edits.needless.len());
    edits.apply(function);

    let mut orphans = Vec::new();
    if may_have_orphans {
        orphans = unused::transitive(function, &conducts);
        let was_blocked = orphans.iter().any(|&op| may_have_blocked_a_merge(function, op));
        may_find_more |= was_blocked && !unused.is_empty();
        may_sharpen |= was_blocked;
        function.erase_ops(&orphans);
    }
    if !unused.is_empty() || !orphans.is_empty() {
        function.release_debug_uses();
    }
    function.count("unused operations", unused.len() + orphans.len());
    match (may_find_more, may_sharpen) {
        (true, _) => Progress::MayFindMore,
        (false, true) => Progress::MaySharpen,
        (false, false) => Progress::Done,
    }
}

fn is_nested(function: &Function, op: Op) -> bool {
    function.parent(op) != Some(function.root())
}

/// Whether a dead operation may have made two regions differ, or a buffer escape or alias another.
fn may_have_blocked_a_merge(function: &Function, op: Op) -> bool {
    if is_nested(function, op) || !function.regions(op).is_empty() {
        return true;
    }
    let mut buffers = function.operands(op).iter().filter(|&&operand| function.type_of(operand).is_buffer());
    // A read of a buffer, or a view of just one, tells the alias analysis nothing.
    let is_plain_view = |buffer: Value| matches!(&function.views(op)[..], [view] if view.source == buffer && function.type_of(view.result).is_buffer());
    let is_plain_read = |buffer: Value| {
        !function.type_of(buffer).is_memref() && function.behaviour(op).borrowed.contains(&buffer)
    };
    buffers.any(|&buffer| !is_plain_view(buffer) && !is_plain_read(buffer))
}
