//! The functions that the host offers to plugins.

use std::ffi::c_void;

use abi_stable::StableAbi;

use crate::{
    BlockId, HostLevel2, NodeId, NodeKey, NodeRecord, OpDescription, OpId, RegionId, Slice, Tables, Text,
    ValueId,
};

/// A function, or the top level of the module, as lent to one callback. Opaque.
///
/// A unit belongs to the thread that received it, and only until that callback returns.
#[repr(C)]
#[derive(StableAbi)]
pub struct Unit {
    _private: [u8; 0],
}

/// The host's function tables: one for each ABI level, each frozen. A later level appends a field.
#[repr(C)]
pub struct Host {
    /// The host's ABI level.
    pub level: u32,
    /// The functions of level 1.
    pub level1: *const HostLevel1,
    /// The functions of level 2.
    pub level2: *const HostLevel2,
}

/// A place for an operation.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Place {
    /// The block.
    pub block: BlockId,
    /// The operation of that block before which it goes, or `NONE` for the end.
    pub before: OpId,
}

/// An operation to create.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct OpSpec {
    /// The full name, such as `arith.addi`.
    pub name: Text,
    /// Adjacent `ValueId`s.
    pub operands: Slice,
    /// Adjacent `NodeId`s.
    pub result_types: Slice,
    /// Adjacent `BlockId`s.
    pub successors: Slice,
    /// How many empty regions it gets.
    pub region_count: u32,
    /// A dictionary. The host adds the defaults of those properties that it lacks.
    pub properties: NodeId,
    /// A dictionary.
    pub attributes: NodeId,
    /// The operation whose place in the source it shares, or `NONE` for that of its neighbour.
    pub origin: OpId,
}

/// A value and the one that takes its place.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct Replacement {
    /// The old value.
    pub from: ValueId,
    /// The new value.
    pub to: ValueId,
}

/// One use of a value.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct UseRecord {
    /// The user.
    pub op: OpId,
    /// The index among its operands.
    pub index: u32,
}

/// The input is wrong: the run ends with exit code 1.
pub const SEVERITY_ERROR: u32 = 0;
/// The input is suspect.
pub const SEVERITY_WARNING: u32 = 1;
/// Adds to the message before it.
pub const SEVERITY_NOTE: u32 = 2;
/// Says what the pass did. Shown on request.
pub const SEVERITY_REMARK: u32 = 3;
/// Says what the pass did not do, and why. Shown on request.
pub const SEVERITY_MISSED: u32 = 4;

/// Called for one function of the module, with that function's unit and its operation in the top level.
pub type FunctionVisitor = unsafe extern "C" fn(data: *mut c_void, function: *mut Unit, op: OpId);

/// The functions of ABI level 1.
///
/// The host checks every handle and every edit. A wrong one does nothing and returns `NONE`, null or
/// false; `fault` then says why, and the pass has failed. Edits may leave the IR invalid for a while: it is
/// verified after the pass. Returned texts and slices last until the next call with the same unit.
#[repr(C)]
#[derive(StableAbi)]
pub struct HostLevel1 {
    /// The record of a node, or null. It is never freed. Any thread may call this.
    #[sabi(unsafe_opaque_field)]
    pub node: unsafe extern "C" fn(id: NodeId) -> *const NodeRecord,
    /// The node with these contents, or `NONE` if they break their kind's rules. Any thread may call this.
    pub intern: unsafe extern "C" fn(key: *const NodeKey) -> NodeId,
    /// A dictionary with one entry set, or removed for `NONE`; `NONE` if an argument is of the wrong kind. Any
    /// thread may call this.
    pub with_entry: unsafe extern "C" fn(dictionary: NodeId, name: Text, value: NodeId) -> NodeId,
    /// Reads a type in the module's format. `NONE` if it is malformed, which is no fault.
    pub parse_type: unsafe extern "C" fn(unit: *mut Unit, text: Text) -> NodeId,
    /// Reads an attribute in MLIR's syntax. `NONE` if it is malformed, which is no fault.
    pub parse_attribute: unsafe extern "C" fn(unit: *mut Unit, text: Text) -> NodeId,
    /// The text of a type or an attribute.
    pub print_node: unsafe extern "C" fn(unit: *mut Unit, id: NodeId) -> Text,
    /// The description that operations of this name have.
    #[sabi(unsafe_opaque_field)]
    pub describe: unsafe extern "C" fn(unit: *mut Unit, name: Text) -> *const OpDescription,

    /// The unit's IR.
    #[sabi(unsafe_opaque_field)]
    pub tables: unsafe extern "C" fn(unit: *mut Unit) -> *const Tables,
    /// The top level of the module, which holds the declarations of all functions and globals.
    #[sabi(unsafe_opaque_field)]
    pub top_level: unsafe extern "C" fn(unit: *mut Unit) -> *const Tables,
    /// The operation of the top level that stands for this unit.
    pub declaration: unsafe extern "C" fn(unit: *mut Unit) -> OpId,
    /// The operation of the top level that a symbol names, as seen from `from`; `NONE` if there is none.
    pub resolve: unsafe extern "C" fn(unit: *mut Unit, from: OpId, symbol: NodeId) -> OpId,
    /// The current uses of a value, as adjacent `UseRecord`s.
    pub uses: unsafe extern "C" fn(unit: *mut Unit, value: ValueId) -> Slice,

    /// From the module's unit, the unit of an `OP_OUTLINED` operation; null for any other operation.
    pub function: unsafe extern "C" fn(module: *mut Unit, op: OpId) -> *mut Unit,
    /// From the module's unit, visits every function that has a body, in parallel and read-only.
    #[sabi(unsafe_opaque_field)]
    pub visit_functions: unsafe extern "C" fn(module: *mut Unit, visitor: FunctionVisitor, data: *mut c_void),
    /// Whether the pipeline lets the pass change this operation of the top level.
    pub is_selected: unsafe extern "C" fn(unit: *mut Unit, op: OpId) -> bool,

    /// Creates an operation.
    pub create_op: unsafe extern "C" fn(unit: *mut Unit, spec: *const OpSpec, place: Place) -> OpId,
    /// Copies operations (`OpId`s) of `source`, which may be `unit`, with all that they hold, and returns
    /// the copies. Uses of values from outside follow `mapping` (`Replacement`s).
    pub clone_ops: unsafe extern "C" fn(
        unit: *mut Unit,
        source: *mut Unit,
        ops: Slice,
        mapping: Slice,
        place: Place,
    ) -> Slice,
    /// Moves operations (`OpId`s), in the order given.
    pub move_ops: unsafe extern "C" fn(unit: *mut Unit, ops: Slice, place: Place) -> bool,
    /// Erases operations (`OpId`s) with all that they hold. Those already erased are passed over.
    pub erase_ops: unsafe extern "C" fn(unit: *mut Unit, ops: Slice) -> bool,
    /// Changes one operand.
    pub set_operand: unsafe extern "C" fn(unit: *mut Unit, op: OpId, index: u32, value: ValueId) -> bool,
    /// Changes the whole list of operands (`ValueId`s). Segment sizes are the caller's business.
    pub set_operands: unsafe extern "C" fn(unit: *mut Unit, op: OpId, values: Slice) -> bool,
    /// Changes the whole list of successors (`BlockId`s).
    pub set_successors: unsafe extern "C" fn(unit: *mut Unit, op: OpId, blocks: Slice) -> bool,
    /// Changes the dictionary of properties.
    pub set_properties: unsafe extern "C" fn(unit: *mut Unit, op: OpId, dictionary: NodeId) -> bool,
    /// Changes the dictionary of other attributes.
    pub set_attributes: unsafe extern "C" fn(unit: *mut Unit, op: OpId, dictionary: NodeId) -> bool,
    /// Changes the written location; `NONE` removes it.
    pub set_location: unsafe extern "C" fn(unit: *mut Unit, op: OpId, location: NodeId) -> bool,

    /// Redirects all uses, for each `Replacement` in turn.
    pub replace_values: unsafe extern "C" fn(unit: *mut Unit, replacements: Slice) -> bool,
    /// Inserts a result at `index`.
    pub add_result: unsafe extern "C" fn(unit: *mut Unit, op: OpId, index: u32, type_id: NodeId) -> ValueId,
    /// Inserts a block argument at `index`.
    pub add_argument:
        unsafe extern "C" fn(unit: *mut Unit, block: BlockId, index: u32, type_id: NodeId) -> ValueId,
    /// The `VALUE_CONSTANT` of this type and attribute. Only LLVM IR has such values.
    pub constant: unsafe extern "C" fn(unit: *mut Unit, type_id: NodeId, attribute: NodeId) -> ValueId,
    /// Removes results and block arguments (`ValueId`s) from their owners.
    pub erase_values: unsafe extern "C" fn(unit: *mut Unit, values: Slice) -> bool,
    /// Changes the type of a result or a block argument.
    pub set_type: unsafe extern "C" fn(unit: *mut Unit, value: ValueId, type_id: NodeId) -> bool,
    /// Names a value. The printer makes names unique, and ignores them in MLIR.
    pub set_value_name: unsafe extern "C" fn(unit: *mut Unit, value: ValueId, name: Text) -> bool,

    /// Creates an empty block before `before`, or at the region's end for `NONE`.
    pub create_block: unsafe extern "C" fn(unit: *mut Unit, region: RegionId, before: BlockId) -> BlockId,
    /// Copies the blocks of a region of `source` to the end of `to`, as `clone_ops` copies operations.
    pub clone_region: unsafe extern "C" fn(
        unit: *mut Unit,
        source: *mut Unit,
        from: RegionId,
        mapping: Slice,
        to: RegionId,
    ) -> bool,
    /// Moves a block before `before`, or to the region's end for `NONE`.
    pub move_block:
        unsafe extern "C" fn(unit: *mut Unit, block: BlockId, region: RegionId, before: BlockId) -> bool,
    /// Erases blocks (`BlockId`s) with all that they hold. Those already erased are passed over.
    pub erase_blocks: unsafe extern "C" fn(unit: *mut Unit, blocks: Slice) -> bool,
    /// Names a block, as `set_value_name` names a value.
    pub set_block_name: unsafe extern "C" fn(unit: *mut Unit, block: BlockId, name: Text) -> bool,

    /// Reports a message of a `SEVERITY_` at an operation.
    pub emit: unsafe extern "C" fn(unit: *mut Unit, severity: u32, op: OpId, message: Text) -> bool,
    /// Reports a message at the definition of a value.
    pub emit_at_value:
        unsafe extern "C" fn(unit: *mut Unit, severity: u32, value: ValueId, message: Text) -> bool,
    /// Whether anyone will see messages of this severity, so that a pass can skip composing them.
    pub is_heard: unsafe extern "C" fn(unit: *mut Unit, severity: u32) -> bool,
    /// Adds to a named counter of the pass.
    pub count: unsafe extern "C" fn(unit: *mut Unit, name: Text, amount: u64),
    /// Whether anyone will see graphs, so that a pass can skip drawing them.
    pub wants_graphs: unsafe extern "C" fn(unit: *mut Unit) -> bool,
    /// Hands over a graph in the DOT language, for reports.
    pub add_graph: unsafe extern "C" fn(unit: *mut Unit, title: Text, dot: Text),
    /// Declares that the pass has failed through a fault of its own: the run ends with exit code 3.
    pub fail: unsafe extern "C" fn(unit: *mut Unit, message: Text),
    /// Why the pass has failed; empty while it has not.
    pub fault: unsafe extern "C" fn(unit: *mut Unit) -> Text,
}
