//! The walk over the dominator tree, with a table of the operations that dominate the present one.
//!
//! Each block opens a scope, which lasts while the walk is in the blocks that it dominates. An operation is looked
//! up in the table. If an equal one is there, it is a duplicate; otherwise it is entered, until its scope closes.
//!
//! ```text
//! ^entry: %a = arith.muli %x, %x     // entered
//!         cf.cond_br %c, ^left, ^right
//! ^left:  %b = arith.muli %x, %x     // gives way to %a
//!         %d = arith.addi %x, %b     // entered, and gone again after ^left
//! ^right: %e = arith.addi %x, %a     // stays, since %d does not dominate it
//! ```
//!
//! An operation with regions is looked up after them, when the duplicates inside it are known.

use dynpass_sdk::analysis::{Conduct, Conducts};
use dynpass_sdk::semantics::{self, Assumption, Facts, Term, Transfer};
use dynpass_sdk::{Attr, Block, Cfg, Function, HandleSet, Op, Region, Traits, Value};
use hashbrown::HashTable;
use rustc_hash::FxHashSet;

use crate::edits::{Edits, Merge};
use crate::equality::{Numbering, hash};
use crate::memory::{Mark, Memory, Verdict};
use crate::{Context, congruence};

#[derive(Default)]
pub struct Found {
    pub edits: Edits,
    /// Whether a graph region uses a value before defining it. Merges may then make whole regions equal.
    pub has_use_before_definition: bool,
    /// Whether the edits may show something new to the alias analysis, or to a phi.
    pub may_sharpen: bool,
}

/// An operation that others may be merged into, if they lie behind the same barrier.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub op: Op,
    pub barrier: Op,
}

/// What is left to do, as an explicit stack.
enum Task {
    /// Opens the scope of a block: its number in its region's walk, and the outcome of the branch that leads to it.
    Enter(Block, u32, Option<(Value, bool)>),
    /// Visits this operation, then those after it.
    Visit(Option<Op>),
    /// Closes the innermost scope.
    Leave,
    /// Visits an operation whose regions are done, back in the surroundings that it stands in.
    Finish(Op, Surroundings),
}

#[derive(Clone, Copy)]
struct Surroundings {
    /// The innermost operation into whose regions no outer value is brought.
    barrier: Op,
    depth: u32,
    /// Whether this may be inside a graph region.
    is_in_graph: bool,
    /// A hash of the operations so far in the regions of the innermost operation.
    contents: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    candidate: Candidate,
}

struct Walk<'a> {
    function: &'a Function,
    context: &'a Context,
    conducts: &'a Conducts,
    numbering: Numbering<'a>,
    memory: Option<Memory<'a>>,
    /// Indices into `entries`: a quarter of their size, so that a large function's table stays in the cache.
    table: HashTable<u32>,
    /// The operations that may be merged into, in the order of their scopes.
    entries: Vec<Entry>,
    /// For each open scope, the length of `entries` and the marks of the values and of memory at its start.
    scopes: Vec<(usize, usize, Mark)>,
    tasks: Vec<Task>,
    here: Surroundings,
    pinned: HandleSet<Op>,
    /// All that was ever entered, in order.
    candidates: Vec<Candidate>,
    phis: Vec<Op>,
    found: Found,
}

/// Finds the edits, without making them.
pub fn find(function: &Function, context: &Context, conducts: &Conducts) -> Found {
    let root = function.root();
    let mut walk = Walk {
        function,
        context,
        conducts,
        numbering: Numbering::new(function, &context.ignored),
        memory: Memory::of(function, conducts),
        table: HashTable::with_capacity(function.op_bound()),
        entries: Vec::with_capacity(function.op_bound()),
        scopes: Vec::new(),
        tasks: Vec::new(),
        here: Surroundings {
            barrier: root,
            depth: 0,
            is_in_graph: function.has(root, Traits::GRAPH_REGIONS),
            contents: 0,
        },
        pinned: semantics::unmergeable(function),
        candidates: Vec::with_capacity(function.op_bound()),
        phis: Vec::new(),
        found: Found::default(),
    };
    walk.schedule_regions(root);
    while let Some(task) = walk.tasks.pop() {
        match task {
            Task::Enter(block, number, outcome) => walk.enter(block, number, outcome),
            Task::Visit(op) => walk.visit(op),
            Task::Leave => walk.leave(),
            Task::Finish(op, outside) => walk.finish(op, outside),
        }
    }
    walk.revisit_early_uses();
    let Walk { mut found, numbering, memory, .. } = walk;
    found.may_sharpen |= memory.is_some_and(|memory| memory.may_sharpen);
    found.edits.constants = numbering.values.into_new_constants();
    found
}

impl Walk<'_> {
    /// Looks again at what uses a value before its definition, now that all values have their leaders.
    fn revisit_early_uses(&mut self) {
        let (function, merges) = (self.function, self.found.edits.merges.len());
        if merges == 0 && self.found.edits.simplified.is_empty() {
            return;
        }
        let simplifies =
            |&phi: &Op| self.context.folder.simplify(function, &self.numbering.values, phi).is_some();
        self.found.may_sharpen |= self.phis.iter().any(simplifies);
        let mut hashes = FxHashSet::default();
        let has_equal_phis = !self.phis.iter().all(|&phi| hashes.insert(self.numbering.hash_of(phi, 0)));
        if self.found.has_use_before_definition || has_equal_phis {
            for index in 0..self.candidates.len() {
                self.set_version(self.candidates[index].op);
            }
            congruence::close(function, &self.numbering, &self.candidates, &mut self.found.edits.merges);
            self.found.may_sharpen |= self.found.edits.merges.len() > merges;
        }
    }

    fn schedule_regions(&mut self, op: Op) {
        for &region in self.function.regions(op).iter().rev() {
            self.schedule(region);
        }
    }

    /// Schedules a region's reachable blocks, each inside the scopes of its dominators.
    fn schedule(&mut self, region: Region) {
        let Some(entry) = self.function.entry(region) else { return };
        if self.function.next_block(entry).is_none() {
            return self.tasks.extend([Task::Leave, Task::Enter(entry, 0, None)]);
        }
        let cfg = Cfg::of(self.function, region);
        let tree = cfg.dominators();
        let (start, mut open_until) = (self.tasks.len(), Vec::new());
        for (&node, number) in tree.preorder().iter().zip(0..) {
            while open_until.pop_if(|end| *end <= number).is_some() {
                self.tasks.push(Task::Leave);
            }
            open_until.push(tree.span(node).end);
            self.tasks.push(Task::Enter(cfg.block(node), number, self.outcome_on_the_way(&cfg, node)));
        }
        self.tasks.extend(open_until.iter().map(|_| Task::Leave));
        self.tasks[start..].reverse();
    }

    /// The condition of the only edge that leads to a block, and its outcome there.
    fn outcome_on_the_way(&self, cfg: &Cfg, node: u32) -> Option<(Value, bool)> {
        let &[from] = cfg.predecessors.of(node) else { return None };
        let branch = self.function.terminator(cfg.block(from))?;
        Some((
            semantics::branch_condition(self.function, branch)?,
            self.function.successors(branch)[0] == cfg.block(node),
        ))
    }

    fn enter(&mut self, block: Block, number: u32, outcome: Option<(Value, bool)>) {
        let memory = self.memory.as_mut().map(Memory::mark).unwrap_or_default();
        self.scopes.push((self.entries.len(), self.numbering.values.mark(), memory));
        if let Some((condition, outcome)) = outcome {
            self.numbering.values.assume(condition, outcome);
        }
        self.numbering.number(self.function.arguments(block), hash((self.here.depth, number, u64::MAX)));
        self.visit(self.function.first_op(block));
    }

    fn leave(&mut self) {
        let (length, values, mark) = self.scopes.pop().expect("every scope is entered before it is left");
        self.numbering.values.restore(values);
        if let Some(memory) = &mut self.memory {
            memory.restore(mark);
        }
        // Nothing looks at the table after the last block.
        if self.tasks.is_empty() {
            return;
        }
        for (gone, index) in self.entries.drain(length..).zip(length as u32..) {
            if let Ok(entry) = self.table.find_entry(gone.hash, |&held| held == index) {
                entry.remove();
            }
        }
    }

    fn visit(&mut self, mut next: Option<Op>) {
        while let Some(op) = next {
            next = self.function.next(op);
            if self.here.is_in_graph && self.numbering.uses_unvisited(op) {
                self.found.has_use_before_definition = true;
            }
            self.numbering.visit(op);
            if self.function.has(op, Traits::DEBUG) && self.here.depth == 0 || self.simplify(op) {
                continue;
            }
            let is_transfer = match self.pass_memory(op) {
                None => false,
                Some(Verdict::Stays) => true,
                Some(Verdict::Repeats(leader)) => {
                    self.merge(op, leader);
                    continue;
                }
                Some(Verdict::Gives(value)) => {
                    self.replace(op, value);
                    continue;
                }
                Some(Verdict::Needless(store)) => {
                    self.found.edits.needless.push(store);
                    true
                }
            };
            self.use_conditions(op);
            if !self.function.regions(op).is_empty() {
                self.set_version(op);
                self.tasks.extend([Task::Visit(next), Task::Finish(op, self.here)]);
                return self.descend(op);
            }
            // Only a region that holds a load needs its hash.
            if !is_transfer || self.here.depth > 0 {
                self.set_version(op);
                self.look_up(op, 0);
            } else if !self.function.results(op).is_empty() {
                self.candidates.push(Candidate { op, barrier: self.here.barrier });
            }
        }
    }

    /// Replaces the operation by what it comes to, if that is known.
    fn simplify(&mut self, op: Op) -> bool {
        if self.here.is_in_graph || self.pinned.contains(op) || self.function.has(op, Traits::PINNED) {
            return false;
        }
        let (function, values) = (self.function, &mut self.numbering.values);
        if let Some(Assumption { condition, says_nothing_else: true, .. }) = Assumption::of(function, op)
            && values.term(condition) == Term::Constant(Attr::boolean(true))
        {
            self.found.edits.needless.push(op);
            return true;
        }
        let term = self.context.folder.simplify(function, values, op);
        let Some(value) = term.and_then(|term| values.value_of(term, function.type_of(function.result(op))))
        else {
            return false;
        };
        self.replace(op, value);
        true
    }

    /// Tells memory of the operation, which has a verdict if it is a load or a store.
    fn pass_memory(&mut self, op: Op) -> Option<Verdict> {
        let memory = self.memory.as_mut().filter(|_| !self.conducts.get(op).is_empty())?;
        let Some(transfer) =
            Transfer::of(self.function, op).filter(|_| !self.here.is_in_graph && !self.pinned.contains(op))
        else {
            memory.pass(&self.numbering.values, op, self.conducts.get(op));
            return None;
        };
        Some(memory.transfer(&self.numbering, op, transfer, self.here.barrier))
    }

    /// Puts constants for the operands that conditions decide, and notes what the operation itself assumes.
    fn use_conditions(&mut self, op: Op) {
        let (function, values) = (self.function, &mut self.numbering.values);
        for (index, &operand) in function.operands(op).iter().enumerate() {
            if let Some(truth) = values.truth(operand)
                && let Some(constant) =
                    values.value_of(Term::Constant(Attr::boolean(truth)), function.type_of(operand))
            {
                self.found.edits.operands.push((op, index, constant));
            }
        }
        if let Some(assumption) = Assumption::of(function, op) {
            values.assume(assumption.condition, true);
        }
    }

    fn set_version(&mut self, op: Op) {
        let conduct = self.conducts.get(op);
        if let Some(memory) =
            self.memory.as_ref().filter(|_| conduct.contains(Conduct::READS) && conduct.is_repeatable())
        {
            self.numbering.set_version(op, memory.version(op));
        }
    }

    fn replace(&mut self, op: Op, value: Value) {
        self.numbering.replace(op, &[value]);
        self.found.edits.simplified.push((op, value));
    }

    fn merge(&mut self, duplicate: Op, leader: Op) {
        self.numbering.replace(duplicate, self.function.results(leader));
        self.found.edits.merges.push(Merge { duplicate, leader });
    }

    fn descend(&mut self, op: Op) {
        let function = self.function;
        let is_sealed =
            function.has(op, Traits::ISOLATED | Traits::PINNED) || !function.has(op, Traits::DESCRIBED);
        self.here = Surroundings {
            barrier: if is_sealed { op } else { self.here.barrier },
            depth: self.here.depth + 1,
            is_in_graph: self.here.is_in_graph
                || function.has(op, Traits::GRAPH_REGIONS)
                || !function.has(op, Traits::DESCRIBED),
            contents: 0,
        };
        self.schedule_regions(op);
    }

    fn finish(&mut self, op: Op, outside: Surroundings) {
        let contents = std::mem::replace(&mut self.here, outside).contents;
        self.look_up(op, contents);
    }

    /// Merges the operation into an equal one, or else enters it into the table.
    #[inline]
    fn look_up(&mut self, op: Op, contents: u64) {
        let function = self.function;
        // A call that has returned once would return again, so it is needless even without a result.
        let is_mergeable = self.conducts.get(op).is_repeatable()
            && (!function.results(op).is_empty() || function.has(op, Traits::CALL))
            && !function.has(op, Traits::TERMINATOR)
            && !self.pinned.contains(op);
        if !is_mergeable && self.here.depth == 0 {
            // Its hash would only go into that of the function, which nothing is compared with.
            return;
        }
        let own = self.numbering.hash_of(op, contents);
        if is_mergeable {
            let holder = if function.has(op, Traits::POSITIONAL) { function.parent(op) } else { None };
            let barrier = holder.unwrap_or(self.here.barrier);
            let entry = Entry { hash: hash((own, barrier)), candidate: Candidate { op, barrier } };
            if let Some(leader) = self.find_equal(entry) {
                return self.merge(op, leader);
            }
            self.insert(entry);
            self.numbering.number(function.results(op), own);
        }
        self.here.contents = hash((self.here.contents, own));
    }

    #[inline]
    fn find_equal(&self, Entry { hash, candidate }: Entry) -> Option<Op> {
        let is_equal = |&index: &u32| {
            let known = self.entries[index as usize];
            known.hash == hash
                && known.candidate.barrier == candidate.barrier
                && self.numbering.are_equal(known.candidate.op, candidate.op)
        };
        self.table.find(hash, is_equal).map(|&index| self.entries[index as usize].candidate.op)
    }

    #[inline]
    fn insert(&mut self, entry: Entry) {
        self.table
            .insert_unique(entry.hash, self.entries.len() as u32, |&index| self.entries[index as usize].hash);
        self.entries.push(entry);
        self.candidates.push(entry.candidate);
        if self.function.has(entry.candidate.op, Traits::PHI) {
            self.phis.push(entry.candidate.op);
        }
    }
}
