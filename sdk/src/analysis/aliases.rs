//! Which buffers may share storage.
//!
//! Values that views, selections, branches and regions connect fall into one class, whatever the order in
//! which things happen. A class knows where its storage may come from, and whether anything that this
//! analysis cannot follow has seen it.

use std::cell::LazyCell;

use rustc_hash::FxHashMap;

use super::Inflows;
use crate::{Attr, Definition, EffectKind, Function, HandleSet, Op, Traits, TypeKind, Use, Value, name};

super::flags::flags! {
    /// Where the storage of a class may come from.
    pub struct Provenance {
        /// An allocation in this function.
        const ALLOCATION = 1;
        /// A global, which is in no other class.
        const GLOBAL = 2;
        /// An argument of the function.
        const ARGUMENT = 4;
        /// Anywhere: it was loaded, returned by a call or made by an unknown operation.
        const UNKNOWN = 8;
        /// Not a source: something that this analysis cannot follow has seen the class.
        const ESCAPED = 16;
    }
}

impl Provenance {
    /// Whether only this function's own accesses, through the class's values, can touch the storage.
    #[inline]
    pub fn is_private(self) -> bool {
        self == Self::ALLOCATION
    }

    /// Whether two distinct classes of these provenances may share storage. Arguments may alias each other
    /// and globals.
    #[inline]
    pub fn may_overlap(self, other: Self) -> bool {
        let one_way = |a: Self, b: Self| {
            a.contains(Self::UNKNOWN) && !b.is_private()
                || a.contains(Self::ARGUMENT) && b.intersects(Self::ARGUMENT | Self::GLOBAL)
        };
        one_way(self, other) || one_way(other, self)
    }
}

/// A set of buffer values that may refer to the same storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AliasClass(u32);

impl AliasClass {
    /// Its number, which is below [`crate::Body::value_bound`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The alias classes of a function's memrefs and pointers. Any other value may alias anything.
pub struct Aliases {
    parents: Vec<u32>,
    provenances: Vec<Provenance>,
}

struct Builder<'a> {
    function: &'a Function,
    inflows: &'a Inflows,
    aliases: Aliases,
    is_buffer: Vec<bool>,
    globals: FxHashMap<Op, Value>,
    allocates: bool,
}

impl Aliases {
    /// Analyses the function.
    pub fn of(function: &Function) -> Self {
        Self::with_inflows(function, &Inflows::of(function))
    }

    /// The same, for a caller that has the function's inflows already.
    pub fn with_inflows(function: &Function, inflows: &Inflows) -> Self {
        let count = function.value_bound();
        let values = || (0..count).map(Value::from_index);
        let mut last = None;
        let is_buffer: Vec<bool> = values()
            .map(|value| function.type_of(value))
            .map(|ty| {
                last.insert(last.filter(|&(known, _)| known == ty).unwrap_or_else(|| (ty, ty.is_buffer()))).1
            })
            .collect();
        let provenances = is_buffer
            .iter()
            .map(|&is_buffer| if is_buffer { Provenance::empty() } else { Provenance::UNKNOWN })
            .collect();
        let aliases = Self { parents: (0..count as u32).collect(), provenances };
        let mut builder = Builder {
            function,
            inflows,
            aliases,
            is_buffer,
            globals: FxHashMap::default(),
            allocates: false,
        };
        for value in values() {
            if builder.is_buffer[value.index()] {
                builder.trace(value);
            }
        }
        builder.find_escapes();
        let mut aliases = builder.aliases;
        (0..count as u32).for_each(|value| aliases.parents[value as usize] = aliases.root(value));
        aliases
    }

    /// The value's class.
    #[inline]
    pub fn class(&self, value: Value) -> AliasClass {
        AliasClass(self.parents[value.index()])
    }

    /// Where the storage of the value's class may come from.
    #[inline]
    pub fn provenance(&self, value: Value) -> Provenance {
        self.class_provenance(self.class(value))
    }

    #[inline]
    pub(crate) fn class_provenance(&self, class: AliasClass) -> Provenance {
        self.provenances[class.index()]
    }

    /// Whether the two values may refer to overlapping storage.
    #[inline]
    pub fn may_alias(&self, a: Value, b: Value) -> bool {
        self.class(a) == self.class(b) || self.provenance(a).may_overlap(self.provenance(b))
    }

    fn root(&mut self, mut member: u32) -> u32 {
        while self.parents[member as usize] != member {
            self.parents[member as usize] = self.parents[self.parents[member as usize] as usize];
            member = self.parents[member as usize];
        }
        member
    }

    fn add(&mut self, value: Value, provenance: Provenance) {
        let root = self.root(value.as_u32());
        self.provenances[root as usize] |= provenance;
    }

    fn unite(&mut self, a: Value, b: Value) {
        let (a, b) = (self.root(a.as_u32()), self.root(b.as_u32()));
        let (kept, merged) = (a.min(b) as usize, a.max(b) as usize);
        self.parents[merged] = kept as u32;
        self.provenances[kept] = self.provenances[kept] | self.provenances[merged];
    }
}

impl Builder<'_> {
    /// Puts a buffer into the class of those that it comes from.
    fn trace(&mut self, value: Value) {
        let function = self.function;
        if let Some(inflows) = self.inflows.get(value) {
            return inflows.iter().for_each(|inflow| self.aliases.unite(value, inflow.value));
        }
        match function.definition(value) {
            Definition::Argument(block, _) if function.body_block(function.root()) == Some(block) => {
                self.aliases.add(value, Provenance::ARGUMENT);
            }
            Definition::Constant(symbol) => self.trace_global(value, function.root(), Some(symbol)),
            Definition::Result(op, _) => self.trace_result(value, op),
            _ => self.aliases.add(value, Provenance::UNKNOWN),
        }
    }

    fn trace_result(&mut self, value: Value, op: Op) {
        let function = self.function;
        let mut views = function.views(op);
        views.retain(|view| view.result == value);
        views.iter().for_each(|view| self.aliases.unite(value, view.source));
        if function
            .effects(op)
            .iter()
            .any(|effect| effect.kind == EffectKind::Allocate && effect.target == Some(value))
        {
            self.aliases.add(value, Provenance::ALLOCATION);
            self.allocates = true;
        } else if views.is_empty() {
            let symbol = function.is(op, "memref.get_global").then(|| function.attr(op, name!("name")));
            self.trace_global(value, op, symbol.flatten());
        }
    }

    fn trace_global(&mut self, value: Value, user: Op, symbol: Option<Attr>) {
        let top = self.function.top_level();
        let global = symbol
            .filter(|symbol| symbol.as_symbol().is_some())
            .and_then(|symbol| self.function.resolve(user, symbol));
        // Any other symbol may be a second name for one of these.
        match global.filter(|&global| matches!(top.name(global), "memref.global" | "ll.global")) {
            Some(global) => {
                let first = *self.globals.entry(global).or_insert(value);
                self.aliases.unite(value, first);
                self.aliases.add(value, Provenance::GLOBAL);
            }
            None => self.aliases.add(value, Provenance::UNKNOWN),
        }
    }

    fn find_escapes(&mut self) {
        let function = self.function;
        // For each block, the innermost operation around it whose regions do not run as the text has them: it
        // may keep them for later, or run them on threads that wait for each other.
        let mut keepers = vec![function.root(); function.block_bound()];
        let with_barriers = LazyCell::new(|| holders_of_barriers(function));
        let mut watches_jumps = function.is_llvm() && self.allocates;
        for op in function.walk() {
            let keeper = function.block_of(op).map_or(op, |block| keepers[block.index()]);
            if !function.regions(op).is_empty() {
                let is_plain = function.runs_regions_in_turn(op)
                    || function.runs_regions_in_place(op) && !with_barriers.contains(op);
                let inner = if is_plain { keeper } else { op };
                function.child_blocks(op).for_each(|block| keepers[block.index()] = inner);
            }
            // Whatever is written later may have been written when the call returns again.
            if watches_jumps && function.has(op, Traits::CALL) && super::calls::returns_twice(function, op) {
                self.aliases.provenances.iter_mut().for_each(|provenance| *provenance |= Provenance::ESCAPED);
                watches_jumps = false;
            }
            if function.has(op, Traits::DEBUG)
                || !function.operands(op).iter().any(|operand| self.is_buffer[operand.index()])
            {
                continue;
            }
            let (borrowed, views) = (function.behaviour(op).borrowed, function.views(op));
            let asks_for_shape = matches!(function.name(op), "memref.dim" | "memref.rank");
            for (&operand, index) in
                function.operands(op).iter().zip(0..).filter(|(operand, _)| self.is_buffer[operand.index()])
            {
                let is_followed = asks_for_shape
                    || self.inflows.is_passed_on(function, Use { op, index })
                    || views.iter().any(|view| view.source == operand)
                        && views.iter().all(|view| self.is_buffer[view.result.index()])
                    || borrowed.contains(&operand) && !may_return_storage(function, op, operand);
                let is_captured =
                    function.defining_block(operand).is_some_and(|home| keepers[home.index()] != keeper);
                if !is_followed || is_captured {
                    self.aliases.add(operand, Provenance::ESCAPED);
                }
            }
        }
    }
}

/// The operations that hold, at any depth, something by which one thread may wait for another.
fn holders_of_barriers(function: &Function) -> HandleSet<Op> {
    let mut holders = HandleSet::new();
    for op in function.walk().filter(|&op| !function.is_always_pure(op)) {
        let effects = function.effects(op);
        if effects.iter().any(|effect| matches!(effect.kind, EffectKind::Unknown | EffectKind::Fence)) {
            _ = function.ancestors(op).all(|ancestor| holders.insert(ancestor));
        }
    }
    holders
}

/// Whether a result may stand for the storage of a memref that the operation accesses, rather than for an
/// element of it, as the result of `bufferization.to_tensor` does.
fn may_return_storage(function: &Function, op: Op, buffer: Value) -> bool {
    let buffer = function.type_of(buffer);
    let is_storage = |ty: crate::Type| {
        ty.is_memref()
            || matches!(
                ty.kind(),
                TypeKind::Tensor { .. } | TypeKind::UnrankedTensor(_) | TypeKind::Opaque { .. }
            )
    };
    buffer.is_memref()
        && function
            .results(op)
            .iter()
            .map(|&result| function.type_of(result))
            .any(|ty| ty != buffer.element() && is_storage(ty))
}
