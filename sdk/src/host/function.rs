//! A function as lent to a pass, and what it can ask about its surroundings.

use dynpass_abi::{NONE, Tables, Text, Unit, UseRecord};

use super::{api, text};
use crate::llvm::Metadata;
use crate::{Attr, Body, Callee, Description, Op, SourceLocation, Type, Use, Value};

/// A function, or the top level of a module, as lent to a pass.
///
/// It dereferences to the [`Body`] through which it is read. Edits take `&mut self`, so nothing that was
/// read can be outdated. An edit with a wrong handle panics, which the host reports as the pass's fault;
/// otherwise edits may leave the IR invalid until the pass ends.
pub struct Function {
    pub(super) unit: *mut Unit,
    /// The module's unit in the phases that have it, else null.
    pub(super) module: *mut Unit,
    tables: *const Tables,
}

impl std::ops::Deref for Function {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        // SAFETY: the tables live as long as the unit, and only change through `&mut self`.
        unsafe { Body::from_raw(self.tables) }
    }
}

impl Function {
    /// # Safety
    /// The units must be lent to this thread for as long as the result lives.
    pub(crate) unsafe fn new(unit: *mut Unit, module: *mut Unit) -> Self {
        // SAFETY: the caller vouches for the unit.
        Self { unit, module, tables: unsafe { (api().tables)(unit) } }
    }

    pub(super) fn copy_text(returned: Text) -> String {
        // SAFETY: a text from the host lasts until the next call, and is copied before that.
        String::from_utf8_lossy(unsafe { returned.bytes() }).into_owned()
    }

    /// The module's top level, which declares all functions and globals.
    pub fn top_level(&self) -> &Body {
        let tables = call!(self, top_level());
        // SAFETY: while a function is borrowed the top level is frozen, or is that very borrow.
        unsafe { Body::from_raw(tables) }
    }

    /// The operation of the [top level](Self::top_level) that declares this function. For the top level
    /// itself, its root.
    pub fn declaration(&self) -> Op {
        Op::from_u32(call!(self, declaration()))
    }

    /// Whether the module was read from LLVM IR, rather than from MLIR.
    pub fn is_llvm(&self) -> bool {
        self.name(self.root()).starts_with("ll.")
    }

    /// The operation of the [top level](Self::top_level) that a symbol reference on `user` names.
    pub fn resolve(&self, user: Op, symbol: Attr) -> Option<Op> {
        Op::from_raw(call!(self, resolve(user.as_u32(), symbol.id())))
    }

    /// The operation of the [top level](Self::top_level) that a call names directly.
    pub fn resolve_callee(&self, call: Op) -> Option<Op> {
        match self.callee(call)? {
            Callee::Symbol(symbol) => self.resolve(call, symbol),
            Callee::Value(_) => None,
        }
    }

    /// The value's uses as they are now. To ask about many values without editing, [`crate::analysis::Uses`]
    /// is faster.
    pub fn uses(&self, value: Value) -> Vec<Use> {
        let uses = call!(self, uses(value.as_u32()));
        // SAFETY: the host returns these records, and they are copied before the next call.
        unsafe { uses.iter() }.map(|&UseRecord { op, index }| Use { op: Op::from_u32(op), index }).collect()
    }

    /// Where an operation stands in the program's source, if the module says.
    pub fn source_location(&self, op: Op) -> Option<SourceLocation> {
        let location = self.debug_location(op)?;
        SourceLocation::chain(location, Metadata::of(self.top_level())).into_iter().next()
    }

    /// The description that operations of this name have.
    #[track_caller]
    pub fn describe(&self, name: &str) -> &'static Description {
        let description = call!(self, describe(text(name)));
        self.require(!description.is_null());
        // SAFETY: the host never frees a description.
        unsafe { Description::from_raw(description) }
    }

    /// Reads a type in the module's format, such as `memref<4xf32>`.
    pub fn parse_type(&self, source: &str) -> Option<Type> {
        Some(call!(self, parse_type(text(source)))).filter(|&id| id != NONE).map(Type::from_id)
    }

    /// Reads an attribute in MLIR's syntax, such as `dense<1> : vector<4xi32>`.
    pub fn parse_attribute(&self, source: &str) -> Option<Attr> {
        Attr::from_raw(call!(self, parse_attribute(text(source))))
    }

    /// A type as the module's format writes it.
    pub fn type_text(&self, ty: Type) -> String {
        Self::copy_text(call!(self, print_node(ty.id())))
    }

    /// An attribute as MLIR writes it.
    pub fn attribute_text(&self, attr: Attr) -> String {
        Self::copy_text(call!(self, print_node(attr.id())))
    }

    /// Panics with the host's reason if it refused a call.
    #[track_caller]
    pub(super) fn require(&self, accepted: bool) {
        assert!(accepted, "{}", Self::copy_text(call!(self, fault())));
    }
}
