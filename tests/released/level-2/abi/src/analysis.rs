//! Analyses: what a plugin computes about a body, for passes of any plugin to ask. Since level 2.
//!
//! An analysis implements an interface, which is written `NAME@MAJOR`, or `NAME` for major version 1. An
//! interface is a table of queries. Each is a function that takes the result's `state` and the unit, then its
//! own arguments. Within one major version a table only grows at its end.
//!
//! A plugin has a record `analysis INTERFACE` for each analysis. A record `requires USER INTERFACE...` names
//! those that a pass asks for; for an analysis, `USER` is its interface with the `@`.

use std::ffi::{c_char, c_void};

use abi_stable::StableAbi;

use crate::{FunctionVisitor, NodeId, OpId, OpSpec, PackedNode, Slice, Text, Unit};

/// An analysis. Its functions may be called on several threads at once, and only read.
#[repr(C)]
pub struct AnalysisDescriptor {
    /// The interface, as in its `analysis` record.
    pub name: *const c_char,
    /// What it computes; the first line serves as a summary.
    pub summary: *const c_char,
    /// The table of queries.
    pub table: *const c_void,
    /// The size of that table, in bytes.
    pub table_size: usize,
    /// Returns the `state` for one function, or for the top level. Without it, the state is the summary.
    pub compute: Option<unsafe extern "C" fn(summary: *mut c_void, function: *mut Unit) -> *mut c_void>,
    /// Frees what `compute` made.
    pub destroy: Option<unsafe extern "C" fn(state: *mut c_void)>,
    /// Reads the whole module before a pass that requires the analysis starts. It may be null.
    pub summarize: Option<unsafe extern "C" fn(module: *mut Unit) -> *mut c_void>,
    /// Frees what `summarize` made, after every state that was computed from it.
    pub discard: Option<unsafe extern "C" fn(summary: *mut c_void)>,
    /// A number that stands for what a summary says about a symbol of the top level: while it stays the same, so do
    /// the results for the functions that name the symbol. Without it, any edit of the module may change any result.
    pub digest: Option<unsafe extern "C" fn(summary: *mut c_void, symbol: OpId) -> u64>,
}

/// The result of an analysis on one body, as that was when the result was asked for.
#[repr(C)]
pub struct Analysis {
    /// The first argument of each query.
    pub state: *mut c_void,
    /// The table of queries.
    pub table: *const c_void,
    /// The size of that table, in bytes. An older provider's may lack the last queries.
    pub table_size: usize,
}

/// The functions of ABI level 2.
#[repr(C)]
#[derive(StableAbi)]
pub struct HostLevel2 {
    /// The result of an analysis that the pass requires, for the unit as it is now; null if that fails. The
    /// host computes it unless it has one that no edit has outdated. It lasts until it is released.
    #[sabi(unsafe_opaque_field)]
    pub analysis: unsafe extern "C" fn(unit: *mut Unit, name: Text) -> *const Analysis,
    /// Gives back what `analysis` returned, or null. Any thread may call this.
    #[sabi(unsafe_opaque_field)]
    pub release: unsafe extern "C" fn(analysis: *const Analysis),
    /// Asks for a symbol beside this function, and returns a reference to it. The operation has a `sym_name`, and
    /// no operands, results or successors. It is created when the phase ends, in the order of the functions that
    /// asked, unless a symbol has that name by then. With `is_fresh` the name gets a suffix that no other has.
    pub request_symbol: unsafe extern "C" fn(unit: *mut Unit, spec: *const OpSpec, is_fresh: bool) -> NodeId,
    /// The pages of all nodes, which is faster than `node`: that of an id is `nodes()[id >> NODE_PAGE_BITS][id & mask]`.
    /// A page and an entry are set atomically, once. Where either is null, call `node`: both are set after that, unless
    /// no node has the id. Any thread may call this.
    #[sabi(unsafe_opaque_field)]
    pub nodes: unsafe extern "C" fn() -> *const *const *const PackedNode,
    /// From the module's unit, visits these functions (`OpId`s) in parallel. The visitor may edit, as in the function
    /// phase.
    #[sabi(unsafe_opaque_field)]
    pub edit_functions: unsafe extern "C" fn(
        module: *mut Unit,
        functions: Slice,
        visitor: FunctionVisitor,
        data: *mut c_void,
    ),
    /// In the function phase, says that another run would neither change nor report anything in the function as it is
    /// now. The host may then pass it over until it changes, or a symbol that it names does. In the finish phase it
    /// says the same of that phase, which holds until anything changes.
    pub mark_fixpoint: unsafe extern "C" fn(unit: *mut Unit),
}
