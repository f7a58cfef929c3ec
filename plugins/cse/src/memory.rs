//! What memory is known to hold.
//!
//! Each load and store tells what one *cell* holds: an address, with the type that is read there. A later load of
//! that cell takes the value, if memory SSA shows that nothing in between may have changed it.
//!
//! ```text
//! store i32 %x, ptr %p                  store i32 %x, ptr %p
//! store i32 0, ptr %local         =>    store i32 0, ptr %local
//! %y = load i32, ptr %p                 ret i32 %x
//! ret i32 %y
//! ```
//!
//! Where operations fold, a store of what its cell already holds goes too, and so does one that the very next access
//! overwrites. Any other read gets a *version*, the state that it depends on, and is compared like a computation.

use dynpass_sdk::analysis::{Address, Alias, Conduct, Conducts, MemoryAccess, MemoryLocation, MemorySsa};
use dynpass_sdk::semantics::{self, Overwrite, Transfer};
use dynpass_sdk::{Attr, Dictionary, Function, Op, Optional, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::equality::Numbering;
use crate::values::Values;

/// How many promises of invariance, from the latest back, a load is compared with.
const MAX_FROZEN: usize = 8;

/// An address in terms of leaders, with the type that is there.
#[derive(PartialEq, Eq, Hash)]
struct Cell {
    base: Value,
    index: Option<(Value, i64, bool)>,
    offset: i64,
    subscripts: SmallVec<[Value; 2]>,
    map: Option<Attr>,
    ty: Type,
    /// Those attributes of the access that count.
    attributes: Dictionary,
    barrier: Op,
}

/// What a cell held in some state of memory, and the load or store that shows it.
#[derive(Clone, Copy)]
struct Content {
    witness: Op,
    value: Value,
    state: u32,
    is_constant: bool,
}

/// What becomes of a load or a store.
pub enum Verdict {
    Stays,
    /// The load gives what this earlier one did.
    Repeats(Op),
    /// The load gives what was stored.
    Gives(Value),
    /// This store, or an earlier one, does nothing.
    Needless(Op),
}

/// The lengths of the lists in [`Memory`] at the start of a scope.
#[derive(Clone, Copy, Default)]
pub struct Mark(usize, usize);

pub struct Memory<'a> {
    function: &'a Function,
    alias: Alias,
    ssa: MemorySsa,
    numbers: FxHashMap<Cell, usize>,
    /// By the number of a cell.
    contents: Vec<Option<Content>>,
    /// The contents that were replaced, to put back when the walk leaves a scope.
    undo: Vec<(usize, Option<Content>)>,
    /// The locations that no longer change, each with the state since which that is so.
    frozen: Vec<(MemoryLocation, u32)>,
    /// The latest store with its cell, while nothing can have seen it.
    unseen_store: Option<(Op, usize)>,
    /// Whether a fill or a copy so far writes through a pointer that has turned out to be another.
    has_merged_fill: bool,
    /// Whether the alias analysis may know more once this round's edits are made.
    pub may_sharpen: bool,
}

impl<'a> Memory<'a> {
    /// `None` if the function has no two accesses of which one could go.
    pub fn of(function: &'a Function, conducts: &Conducts) -> Option<Self> {
        let counts = |&op: &Op| match conducts.get(op) {
            conduct if conduct.is_repeatable() => conduct.contains(Conduct::READS),
            _ => Transfer::of(function, op).is_some(),
        };
        function.walk().filter(counts).nth(1)?;
        Some(Self {
            function,
            alias: Alias::of(function),
            ssa: MemorySsa::of(function),
            numbers: FxHashMap::default(),
            contents: Vec::new(),
            undo: Vec::new(),
            frozen: Vec::new(),
            unseen_store: None,
            has_merged_fill: false,
            may_sharpen: false,
        })
    }

    /// The version of what the operation itself reads.
    pub fn version(&self, op: Op) -> u32 {
        self.ssa.clobber(self.function, op)
    }

    /// Opens the scope of a block.
    pub fn mark(&mut self) -> Mark {
        self.unseen_store = None;
        Mark(self.undo.len(), self.frozen.len())
    }

    pub fn restore(&mut self, Mark(undo, frozen): Mark) {
        for (cell, content) in self.undo.drain(undo..).rev() {
            self.contents[cell] = content;
        }
        self.frozen.truncate(frozen);
        self.unseen_store = None;
    }

    /// Passes an operation that has some effect, and is no load or store.
    pub fn pass(&mut self, values: &Values, op: Op, conduct: Conduct) {
        if let Some(fill) = Overwrite::of(self.function, op) {
            let base = self.alias.address(self.function, fill.pointer).base;
            self.has_merged_fill |= values.leader(base) != base;
        }
        let only_waits = conduct == Conduct::MAY_NOT_RETURN && self.function.regions(op).is_empty();
        if !only_waits || semantics::may_leave(self.function, op) {
            self.unseen_store = None;
        }
        if let Some(location) = semantics::frozen_location(self.function, op) {
            self.frozen.push((location, self.ssa.before(self.function, op)));
        }
    }

    /// Passes a load or a store, which stands behind this barrier.
    pub fn transfer(&mut self, numbering: &Numbering, op: Op, transfer: Transfer, barrier: Op) -> Verdict {
        let (function, values) = (self.function, &numbering.values);
        let &[access] = self.alias.accesses(function, op) else {
            self.unseen_store = None;
            return Verdict::Stays;
        };
        let address = self.alias.address(function, transfer.buffer);
        let cell = self.cell(numbering, op, address, transfer, barrier);
        let state = self.ssa.after(function, op);
        let own = Content {
            witness: op,
            value: values.leader(transfer.value),
            state,
            is_constant: access.groups == 0,
        };

        let usable =
            self.contents[cell].filter(|known| self.may_stand_in(numbering, *known, own, transfer.is_store));
        let current = usable.filter(|&known| self.still_holds(known, op, access, address, transfer, values));
        self.undo.push((cell, self.contents[cell]));
        self.contents[cell] = Some(current.map_or(own, |known| Content { state, ..known }));
        match current {
            Some(_) if transfer.is_store => Verdict::Needless(op),
            Some(known) if function.results(known.witness).is_empty() => Verdict::Gives(known.value),
            Some(known) => Verdict::Repeats(known.witness),
            None => {
                let latest = (transfer.is_store && may_erase_store(numbering, op)).then_some((op, cell));
                match std::mem::replace(&mut self.unseen_store, latest) {
                    Some((earlier, same)) if transfer.is_store && same == cell => Verdict::Needless(earlier),
                    _ => Verdict::Stays,
                }
            }
        }
    }

    fn cell(
        &mut self,
        numbering: &Numbering,
        op: Op,
        address: Address,
        transfer: Transfer,
        barrier: Op,
    ) -> usize {
        let (function, values) = (self.function, &numbering.values);
        let (base, index) =
            (values.leader(address.base), address.index.get().map(|index| values.leader(index)));
        // A loaded pointer or index has turned out to be something that the alias analysis can see into.
        let is_revealed = |old: Value, new: Value| {
            let kind = |value: Value| function.defining_op(value).map(|op| function.description(op));
            old != new && (new.index() >= function.value_bound() || kind(old) != kind(new))
        };
        self.may_sharpen |= is_revealed(address.base, base)
            || address.index.get().zip(index).is_some_and(|(old, new)| is_revealed(old, new))
            || transfer.indices.iter().any(|&index| is_revealed(index, values.leader(index)));
        let cell = Cell {
            base,
            index: index.map(|index| (index, address.scale, address.is_unsigned)),
            offset: address.offset,
            subscripts: transfer.indices.iter().map(|&index| values.leader(index)).collect(),
            map: transfer.map,
            ty: function.type_of(transfer.value),
            attributes: numbering.attributes(op),
            barrier,
        };
        *self.numbers.entry(cell).or_insert_with(|| {
            self.contents.push(None);
            self.contents.len() - 1
        })
    }

    /// Whether an access could go for the sake of an earlier one, were nothing between them.
    fn may_stand_in(&self, numbering: &Numbering, known: Content, own: Content, is_store: bool) -> bool {
        let (function, earlier, op) = (self.function, known.witness, own.witness);
        // A store with another tag changes the type of the memory, though not its bytes.
        let changes_nothing = || {
            known.value == own.value
                && may_erase_store(numbering, op)
                && Transfer::type_tag(function, op) == Transfer::type_tag(function, earlier)
        };
        (!Transfer::is_atomic(function, op) || Transfer::is_atomic(function, earlier))
            && (!is_store || changes_nothing())
    }

    /// Whether a cell holds, when `op` starts, what it did earlier.
    fn still_holds(
        &mut self,
        known: Content,
        op: Op,
        mut access: MemoryAccess,
        address: Address,
        transfer: Transfer,
        values: &Values,
    ) -> bool {
        let function = self.function;
        if transfer.is_store {
            // It may be there to undo a store of another type, which tags would hide.
            access.location.access = Optional::NONE;
        }
        let from =
            self.frozen_since(address, access.location).unwrap_or_else(|| self.ssa.before(function, op));
        let clobber =
            if known.is_constant { 0 } else { self.ssa.clobber_between(function, access, from, known.state) };
        self.may_sharpen |= clobber > known.state && self.has_merged_fill;
        if clobber > known.state && !self.may_sharpen {
            // Two addresses that have become equal in part may now be told apart.
            let is_merged = |transfer: Transfer| {
                let Address { base, index, .. } = self.alias.address(function, transfer.buffer);
                transfer
                    .indices
                    .iter()
                    .copied()
                    .chain([base])
                    .chain(index.get())
                    .any(|it| values.leader(it) != it)
            };
            self.may_sharpen = match self.ssa.states(function)[clobber as usize].writer.get() {
                Some(writer) => Transfer::of(function, writer).is_some_and(|store| {
                    let base = |it: Transfer| values.leader(self.alias.address(function, it.buffer).base);
                    (is_merged(store) || is_merged(transfer))
                        && (base(store) == base(transfer) || !transfer.indices.is_empty())
                }),
                None => !transfer.indices.is_empty() && is_merged(transfer),
            };
        }
        clobber <= known.state
    }

    /// The state since which a location is known never to change.
    fn frozen_since(&self, address: Address, location: MemoryLocation) -> Option<u32> {
        let covers = |frozen: MemoryLocation| {
            let start = self.alias.address(self.function, frozen.pointer.get()?).distance_to(address)?;
            Some(u64::try_from(start).ok()? + location.exact_size()? <= frozen.size)
        };
        let recent = &self.frozen[self.frozen.len().saturating_sub(MAX_FROZEN)..];
        recent.iter().find(|&&(frozen, _)| covers(frozen) == Some(true)).map(|&(_, state)| state)
    }
}

fn may_erase_store(numbering: &Numbering, store: Op) -> bool {
    semantics::folds_as(numbering.function, store).is_some() && numbering.attributes(store).is_empty()
}
