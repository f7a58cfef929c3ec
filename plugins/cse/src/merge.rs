//! The walk over the dominator tree, with a table of the operations that dominate the present one.

use dynpass_sdk::analysis::Conducts;
use dynpass_sdk::{Block, Cfg, Function, Op, Point, Region, Traits, name};
use hashbrown::HashTable;

use crate::equality::{Numbering, hash};
use crate::memory::{KeySet, Memory};

/// What is left to do, as an explicit stack.
enum Task {
    /// Opens the scope of a block: its number in its region's walk, and what may be written on the way to it.
    Enter(Block, u32, Option<Box<KeySet>>),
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
    /// A hash of the operations so far in the regions of the innermost operation.
    contents: u64,
}

#[derive(Clone, Copy)]
struct Entry {
    hash: u64,
    op: Op,
    barrier: Op,
}

struct Walk<'a> {
    function: &'a Function,
    conducts: &'a Conducts,
    numbering: Numbering<'a>,
    memory: Memory,
    /// Indices into `entries`: a quarter of their size, so that a large function's table stays in the cache.
    table: HashTable<u32>,
    /// The operations that may be merged into, in the order of their scopes.
    entries: Vec<Entry>,
    /// For each open scope, the length of `entries` and the mark of `memory` at its start.
    scopes: Vec<(usize, usize)>,
    tasks: Vec<Task>,
    here: Surroundings,
    /// A coroutine may resume on another thread, where even a call without effects gives another answer.
    may_merge_calls: bool,
    merges: Vec<(Op, Op)>,
}

/// Each operation that an earlier one makes needless, with that one.
pub fn find(function: &Function, conducts: &Conducts) -> Vec<(Op, Op)> {
    let root = function.root();
    let attributes = function.attr(root, name!("fn_attrs")).and_then(|attributes| attributes.as_dictionary());
    let mut walk = Walk {
        function,
        conducts,
        numbering: Numbering::new(function),
        memory: Memory::of(function, conducts),
        table: HashTable::with_capacity(function.op_bound()),
        entries: Vec::with_capacity(function.op_bound()),
        scopes: Vec::new(),
        tasks: Vec::new(),
        here: Surroundings { barrier: root, depth: 0, contents: 0 },
        may_merge_calls: attributes.is_none_or(|attributes| attributes.get("presplitcoroutine").is_none()),
        merges: Vec::new(),
    };
    function.regions(root).iter().rev().for_each(|&region| walk.schedule(region));
    // Nothing looks at the table after the last block, so the scopes around it stay open.
    walk.tasks.drain(..walk.tasks.iter().take_while(|task| matches!(task, Task::Leave)).count());
    while let Some(task) = walk.tasks.pop() {
        match task {
            Task::Enter(block, number, written) => walk.enter(block, number, written),
            Task::Visit(op) => walk.visit(op),
            Task::Leave => walk.leave(),
            Task::Finish(op, outside) => walk.finish(op, outside),
        }
    }
    walk.merges
}

impl Walk<'_> {
    /// Schedules a region's reachable blocks, each inside the scopes of its dominators.
    fn schedule(&mut self, region: Region) {
        let Some(entry) = self.function.entry(region) else { return };
        if self.function.next_block(entry).is_none() {
            return self.tasks.extend([Task::Leave, Task::Enter(entry, 0, None)]);
        }
        let cfg = Cfg::of(self.function, region);
        let tree = cfg.dominators();
        let written = self.memory.writes_on_the_way(&cfg, &tree);
        let (start, mut open_until) = (self.tasks.len(), Vec::new());
        for (&node, number) in tree.preorder().iter().zip(0..) {
            while open_until.pop_if(|end| *end <= number).is_some() {
                self.tasks.push(Task::Leave);
            }
            open_until.push(tree.span(node).end);
            let written = Some(written[node as usize]).filter(|&keys| keys != KeySet::default());
            self.tasks.push(Task::Enter(cfg.block(node), number, written.map(Box::new)));
        }
        self.tasks.extend(open_until.iter().map(|_| Task::Leave));
        self.tasks[start..].reverse();
    }

    fn enter(&mut self, block: Block, number: u32, written: Option<Box<KeySet>>) {
        self.scopes.push((self.entries.len(), self.memory.mark()));
        written.into_iter().for_each(|keys| self.memory.clobber(*keys));
        self.numbering.number(self.function.arguments(block), hash((self.here.depth, number, u64::MAX)));
        self.visit(self.function.first_op(block));
    }

    fn leave(&mut self) {
        let (length, mark) = self.scopes.pop().expect("every scope is entered before it is left");
        self.memory.restore(mark);
        for (gone, index) in self.entries.drain(length..).zip(length as u32..) {
            self.table.find_entry(gone.hash, |&held| held == index).map(|found| found.remove()).ok();
        }
    }

    fn visit(&mut self, mut next: Option<Op>) {
        while let Some(op) = next {
            next = self.function.next(op);
            self.numbering.set_version(op, self.memory.version(op));
            self.memory.pass(op);
            if !self.function.regions(op).is_empty() {
                self.tasks.extend([Task::Visit(next), Task::Finish(op, self.here)]);
                return self.descend(op);
            }
            self.look_up(op, 0);
        }
    }

    fn descend(&mut self, op: Op) {
        let function = self.function;
        let is_sealed =
            function.has(op, Traits::ISOLATED | Traits::PINNED) || !function.has(op, Traits::DESCRIBED);
        self.here = Surroundings {
            barrier: if is_sealed { op } else { self.here.barrier },
            depth: self.here.depth + 1,
            contents: 0,
        };
        let is_inside = |point| point != Point::Parent;
        if function
            .region_edges(op)
            .is_none_or(|edges| edges.iter().any(|&(from, to)| is_inside(from) && is_inside(to)))
        {
            self.memory.clobber(self.memory.writes(function.child_blocks(op)));
        }
        if !function.runs_regions_in_place(op) {
            self.memory.clobber_everything();
        }
        function.regions(op).iter().rev().for_each(|&region| self.schedule(region));
    }

    fn finish(&mut self, op: Op, outside: Surroundings) {
        let contents = std::mem::replace(&mut self.here, outside).contents;
        // What was read inside has gone out of scope, so the operation's own writes, which may come after
        // its regions, are covered by the stamps from before them.
        self.memory.clobber(self.memory.writes(self.function.child_blocks(op)));
        self.look_up(op, contents);
    }

    /// Merges the operation into an equal one, or else enters it into the table.
    #[inline]
    fn look_up(&mut self, op: Op, contents: u64) {
        let function = self.function;
        let holder = function.has(op, Traits::POSITIONAL).then(|| function.parent(op)).flatten();
        let barrier = holder.unwrap_or(self.here.barrier);
        let own = self.numbering.hash_of(op, contents);
        let is_mergeable = self.conducts.get(op).is_repeatable()
            && !function.results(op).is_empty()
            && !function.has(op, Traits::TERMINATOR)
            && (self.may_merge_calls || !function.has(op, Traits::CALL));
        if is_mergeable {
            let new = Entry { hash: hash((own, barrier)), op, barrier };
            let is_equal = |&index: &u32| {
                let entry = self.entries[index as usize];
                entry.hash == new.hash && entry.barrier == barrier && self.numbering.are_equal(entry.op, op)
            };
            if let Some(&index) = self.table.find(new.hash, is_equal) {
                let leader = self.entries[index as usize].op;
                self.numbering.merge(op, leader);
                return self.merges.push((op, leader));
            }
            self.table.insert_unique(new.hash, self.entries.len() as u32, |&index| {
                self.entries[index as usize].hash
            });
            self.entries.push(new);
            self.numbering.number(function.results(op), own);
        }
        self.here.contents = hash((self.here.contents, own));
    }
}
