//! Which buffers may share storage.
//!
//! Values that views, selections, branches and regions connect fall into one class, whatever the order in
//! which things happen. A class knows where its storage may come from, and whether it has *escaped*: whether
//! code that this analysis cannot follow may reach it.
//!
//! ```text
//! func.func @f(%argument: memref<4xf32>, %c: i1) {
//!   %a = memref.alloc()                    // {%a, %view}: an allocation, and private
//!   %view = memref.subview %a
//!   %b = memref.alloc()                    // {%b}: an allocation that has escaped
//!   call @unseen(%b)
//!   %d = memref.alloc()                    // {%argument, %d, %either}: an allocation or an argument
//!   %either = arith.select %c, %d, %argument
//! ```
//!
//! One pass over the values unites each with those that it comes from, and one over the operations looks for
//! escapes. Two values may alias if they are in one class, or if their classes' provenances may overlap.

use std::cell::{LazyCell, OnceCell};

use rustc_hash::FxHashMap;

use super::{Inflows, Linkage, UnionFind};
use crate::{
    Attr, Definition, Effect, EffectKind, Function, HandleSet, Op, ShortList, Traits, TypeKind, Use, Value,
    llvm, semantics,
};

super::flags::flags! {
    /// Where the storage of a class may come from.
    pub struct Provenance {
        /// An allocation in this function.
        const ALLOCATION = 1;
        /// A global that the module defines for good, and that is therefore in no other class.
        const GLOBAL = 2;
        /// An argument of the function.
        const ARGUMENT = 4;
        /// Anywhere: it was loaded, returned by a call or made by an unknown operation, or is a global
        /// that the linker supplies.
        const UNKNOWN = 8;
        /// Not a source: something that this analysis cannot follow has seen the class, or other threads
        /// may share it.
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
    /// By value.
    classes: Vec<AliasClass>,
    /// By class.
    provenances: Vec<Provenance>,
    escapes: Vec<(Value, Op)>,
}

struct Builder<'a> {
    function: &'a Function,
    inflows: &'a Inflows,
    classes: UnionFind,
    /// By the representative of a class.
    provenances: Vec<Provenance>,
    is_buffer: Vec<bool>,
    /// The first value that stands for each global.
    globals: FxHashMap<Op, Value>,
    linkage: OnceCell<Linkage>,
    escapes: Vec<(Value, Op)>,
}

impl Aliases {
    /// Analyses the function.
    pub fn of(function: &Function) -> Self {
        Self::with_inflows(function, &Inflows::of(function))
    }

    /// The same, for a caller that has the function's inflows already.
    pub fn with_inflows(function: &Function, inflows: &Inflows) -> Self {
        let count = function.value_bound();
        let is_buffer = buffer_values(function);
        let provenances = is_buffer
            .iter()
            .map(|&is_buffer| if is_buffer { Provenance::empty() } else { Provenance::UNKNOWN })
            .collect();
        let mut builder = Builder {
            function,
            inflows,
            classes: UnionFind::new(count),
            provenances,
            is_buffer,
            globals: FxHashMap::default(),
            linkage: OnceCell::new(),
            escapes: Vec::new(),
        };
        for index in 0..count {
            if builder.is_buffer[index] {
                builder.trace(Value::from_index(index));
            }
        }
        builder.find_escapes();
        let classes = (0..count as u32).map(|value| AliasClass(builder.classes.find(value))).collect();
        Self { classes, provenances: builder.provenances, escapes: builder.escapes }
    }

    /// Each buffer that escapes, with an operation at which it does. The root stands for any time.
    pub fn escapes(&self) -> &[(Value, Op)] {
        &self.escapes
    }

    /// The value's class.
    #[inline]
    pub fn class(&self, value: Value) -> AliasClass {
        self.classes[value.index()]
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
}

/// For each value, whether it is a memref or a pointer.
fn buffer_values(function: &Function) -> Vec<bool> {
    let mut is_buffer = Vec::with_capacity(function.value_bound());
    // Neighbours mostly share a type, and comparing two is cheaper than looking into one.
    let (mut last_type, mut last_answer) = (None, false);
    for index in 0..function.value_bound() {
        let ty = function.type_of(Value::from_index(index));
        if last_type != Some(ty) {
            (last_type, last_answer) = (Some(ty), ty.is_buffer());
        }
        is_buffer.push(last_answer);
    }
    is_buffer
}

impl Builder<'_> {
    fn add(&mut self, value: Value, provenance: Provenance) {
        self.provenances[self.classes.find(value.as_u32()) as usize] |= provenance;
    }

    fn escape(&mut self, buffer: Value, op: Op) {
        self.add(buffer, Provenance::ESCAPED);
        self.escapes.push((buffer, op));
    }

    fn unite(&mut self, a: Value, b: Value) {
        let (a, b) = (self.classes.find(a.as_u32()), self.classes.find(b.as_u32()));
        let both = self.provenances[a as usize] | self.provenances[b as usize];
        self.provenances[self.classes.union(a, b) as usize] = both;
    }

    /// Puts a buffer into the class of those that it comes from.
    fn trace(&mut self, value: Value) {
        let function = self.function;
        if let Some(inflows) = self.inflows.get(value) {
            for inflow in inflows {
                self.unite(value, inflow.value);
            }
            return;
        }
        match function.definition(value) {
            Definition::Argument(block, _) if function.body_block(function.root()) == Some(block) => {
                self.add(value, Provenance::ARGUMENT);
            }
            Definition::Constant(mut base) => {
                while let Some(("getelementptr", &[_, _, inner, ..])) = base.as_tagged() {
                    base = inner;
                }
                self.trace_global(value, function.root(), Some(base));
            }
            Definition::Result(op, _) => self.trace_result(value, op),
            _ => self.add(value, Provenance::UNKNOWN),
        }
    }

    fn trace_result(&mut self, value: Value, op: Op) {
        let function = self.function;
        let mut views = function.views(op);
        views.retain(|view| view.result == value);
        for view in &views {
            self.unite(value, view.source);
        }
        let allocates = |effect: &Effect| effect.kind == EffectKind::Allocate && effect.target == Some(value);
        if !function.is_always_pure(op) && function.effects(op).iter().any(allocates) {
            self.add(value, Provenance::ALLOCATION);
            if !function.is_in_thread_memory(value) {
                self.escape(value, function.root());
            }
        } else if views.is_empty() {
            self.trace_global(value, op, semantics::addressed_symbol(function, value));
        }
    }

    fn trace_global(&mut self, value: Value, user: Op, symbol: Option<Attr>) {
        let top = self.function.top_level();
        let global = symbol
            .filter(|symbol| symbol.as_symbol().is_some())
            .and_then(|symbol| self.function.resolve(user, symbol));
        let Some(global) = global.filter(|&global| semantics::is_variable(top, global)) else {
            return self.add(value, Provenance::UNKNOWN);
        };
        let first = *self.globals.entry(global).or_insert(value);
        self.unite(value, first);
        // The linker may give two names one address, as it does `environ` and `__environ`.
        let is_replaceable =
            self.linkage.get_or_init(|| Linkage::at_a_glance(top)).is_replaceable(top, global);
        self.add(value, if is_replaceable { Provenance::UNKNOWN } else { Provenance::GLOBAL });
    }

    fn find_escapes(&mut self) {
        let function = self.function;
        // For each block, the innermost operation around it whose regions do not run as the text has them: it
        // may keep them for later, or run them on threads that wait for each other.
        let mut capturers = vec![function.root(); function.block_bound()];
        let with_barriers = LazyCell::new(|| holders_of_barriers(function));
        let mut watches_jumps = function.is_llvm();
        for op in function.walk() {
            let capturer = function.block_of(op).map_or(op, |block| capturers[block.index()]);
            if !function.regions(op).is_empty() {
                let is_plain = function.runs_regions_in_turn(op)
                    || function.runs_regions_in_place(op) && !with_barriers.contains(op);
                let inner = if is_plain { capturer } else { op };
                for block in function.child_blocks(op) {
                    capturers[block.index()] = inner;
                }
            }
            // Whatever is written later may have been written when the call returns again.
            if watches_jumps && function.has(op, Traits::CALL) && super::calls::returns_twice(function, op) {
                for index in 0..self.is_buffer.len() {
                    if self.is_buffer[index] {
                        self.escape(Value::from_index(index), function.root());
                    }
                }
                watches_jumps = false;
            }
            if function.has(op, Traits::DEBUG)
                || !function.operands(op).iter().any(|operand| self.is_buffer[operand.index()])
            {
                continue;
            }
            let borrowed =
                if function.is_always_pure(op) { ShortList::new() } else { function.behaviour(op).borrowed };
            let views = function.views(op);
            let is_null = |&operand: &Value| function.constant(operand).is_some_and(llvm::is_null);
            let only_inspects = match function.name(op) {
                "memref.dim" | "memref.rank" => true,
                "ll.icmp" => function.operands(op).iter().any(is_null),
                _ => false,
            };
            for (&operand, index) in function.operands(op).iter().zip(0..) {
                if !self.is_buffer[operand.index()] {
                    continue;
                }
                let is_followed = only_inspects
                    || self.inflows.is_passed_on(function, Use { op, index })
                    || views.iter().any(|view| view.source == operand)
                        && views.iter().all(|view| self.is_buffer[view.result.index()])
                    || borrowed.contains(&operand) && !may_return_storage(function, op, operand);
                let is_captured =
                    function.defining_block(operand).is_some_and(|home| capturers[home.index()] != capturer);
                if !is_followed || is_captured {
                    self.escape(operand, op);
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
            for ancestor in function.ancestors(op) {
                if !holders.insert(ancestor) {
                    break;
                }
            }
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
