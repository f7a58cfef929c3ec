//! The tables in which the host stores a body of IR, and which plugins read in place.

use crate::{NodeId, OpDescription, Slice};

/// An operation: an index into `Tables::ops`.
pub type OpId = u32;
/// A block: an index into `Tables::blocks`.
pub type BlockId = u32;
/// A region: an index into `Tables::regions`.
pub type RegionId = u32;
/// A value: an index into `Tables::values`.
pub type ValueId = u32;

/// One function, or the top level of a module. Any edit may move the tables, but never this struct.
///
/// Handles are not reused: an erased record stays in its table, marked.
#[repr(C)]
#[derive(Debug)]
pub struct Tables {
    /// `OpRecord`s.
    pub ops: Slice,
    /// `BlockRecord`s.
    pub blocks: Slice,
    /// `RegionRecord`s.
    pub regions: Slice,
    /// `ValueRecord`s.
    pub values: Slice,
    /// Adjacent `uint32_t`s: the lists of handles to which the records point.
    pub lists: Slice,
    /// Bytes. A name is an offset into them, and ends before the next zero.
    pub names: Slice,
    /// The function or module operation that holds all the others.
    pub root: OpId,
}

/// The operation has been erased.
pub const OP_ERASED: u32 = 1;
/// The operation declares a function whose regions live in a body of its own.
pub const OP_OUTLINED: u32 = 2;

/// An operation.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct OpRecord {
    /// What kind of operation it is. Never null and never freed; operations of one name share it.
    pub description: *const OpDescription,
    /// The dictionary of attributes that belong to the operation's meaning.
    pub properties: NodeId,
    /// The dictionary of other attributes.
    pub attributes: NodeId,
    /// The block that holds it; `NONE` for the root.
    pub block: BlockId,
    /// The operation before it in its block, or `NONE`.
    pub previous: OpId,
    /// The operation after it in its block, or `NONE`.
    pub next: OpId,
    /// Where in `Tables::lists` its operands, results, successors and regions stand, in that order.
    pub list: u32,
    /// The number of operands.
    pub operand_count: u32,
    /// The number of results.
    pub result_count: u32,
    /// The number of successors; for a phi, of incoming blocks.
    pub successor_count: u32,
    /// The number of regions.
    pub region_count: u32,
    /// Its byte offset in the input, or `NONE`.
    pub position: u32,
    /// The location written in the input, or `NONE`.
    pub location: NodeId,
    /// `OP_` flags.
    pub flags: u32,
}

/// A block.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct BlockRecord {
    /// The region that holds it; `NONE` once erased.
    pub region: RegionId,
    /// The block before it in its region, or `NONE`.
    pub previous: BlockId,
    /// The block after it in its region, or `NONE`.
    pub next: BlockId,
    /// Its first operation, or `NONE`.
    pub first: OpId,
    /// Its last operation, or `NONE`.
    pub last: OpId,
    /// Where in `Tables::lists` its arguments stand.
    pub list: u32,
    /// The number of arguments.
    pub argument_count: u32,
    /// Its name in `Tables::names`, or `NONE`.
    pub name: u32,
}

/// A region.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct RegionRecord {
    /// The operation that holds it; `NONE` once erased.
    pub op: OpId,
    /// Its place among that operation's regions.
    pub index: u32,
    /// Its entry block, or `NONE`.
    pub first: BlockId,
    /// Its last block, or `NONE`.
    pub last: BlockId,
}

/// The value is erased, or not defined yet.
pub const VALUE_UNDEFINED: u32 = 0;
/// The value is a result of the operation `owner`.
pub const VALUE_RESULT: u32 = 1;
/// The value is an argument of the block `owner`.
pub const VALUE_ARGUMENT: u32 = 2;
/// The value is the attribute `owner`, and is available everywhere, as constants are in LLVM IR.
pub const VALUE_CONSTANT: u32 = 3;

/// A value.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ValueRecord {
    /// Its type.
    pub type_id: NodeId,
    /// A `VALUE_` code.
    pub kind: u32,
    /// What defines it; see `kind`.
    pub owner: u32,
    /// Its place among the owner's results or arguments.
    pub index: u32,
    /// Its name in `Tables::names`, or `NONE`. Only formats in which names matter have them.
    pub name: u32,
}
