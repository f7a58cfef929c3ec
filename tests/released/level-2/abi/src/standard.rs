//! The tables of the standard analyses, which `docs/analyses.md` explains. Since level 2.
//!
//! A handle that may be absent is `NONE`.

use std::ffi::c_void;

use crate::{BlockId, NodeId, OpId, Slice, Unit, ValueId};

/// As a size: any part of the object, before the pointer too.
pub const SIZE_UNKNOWN: u64 = 0xffff_ffff_ffff_ffff;
/// As a size: some number of bytes, from the pointer on.
pub const SIZE_ONWARD: u64 = 0x7fff_ffff_ffff_ffff;

/// Some memory.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MemoryLocation {
    /// A pointer or a memref. Without one, all that code elsewhere can reach when `access` runs.
    pub pointer: ValueId,
    /// The operation whose alias tags and subscripts apply, if any.
    pub access: OpId,
    /// Bytes from the pointer on, or a `SIZE_` code. For a memref, 1 is the element at the subscripts.
    pub size: u64,
}

/// As a resource: memory.
pub const RESOURCE_MEMORY: u32 = 0xffff_ffff;
/// As a resource: memory, and every other resource too.
pub const RESOURCE_ANY: u32 = 0xffff_fffe;

/// The access may read.
pub const ACCESS_READ: u8 = 1;
/// The access may write or free.
pub const ACCESS_WRITE: u8 = 2;

/// One thing that an operation may read or write.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MemoryAccess {
    /// Where, if the resource is memory.
    pub location: MemoryLocation,
    /// Two accesses that share no bit never conflict. A read of constant memory has none.
    pub groups: u64,
    /// The name of a resource, or a `RESOURCE_` code.
    pub resource: NodeId,
    /// `ACCESS_` flags.
    pub mod_ref: u8,
}

/// Two locations may overlap.
pub const ALIAS_MAY: u32 = 0;
/// They do not overlap.
pub const ALIAS_NO: u32 = 1;
/// They start at the same address.
pub const ALIAS_MUST: u32 = 2;

/// A pointer as `base + index * scale + offset`, in bytes.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// What it is computed from.
    pub base: ValueId,
    /// An integer, if a variable takes part.
    pub index: ValueId,
    /// The bytes for each step of the index.
    pub scale: i64,
    /// The constant part.
    pub offset: i64,
    /// Whether a narrow index is extended with zeroes, rather than with its sign.
    pub is_unsigned: bool,
}

/// What a pointer points into.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MemoryObject {
    /// The earliest value that is known to point into it.
    pub value: ValueId,
    /// Whether that is an allocation, a global or a `noalias` argument, and so distinct from all others.
    pub is_identified: bool,
    /// Whether nothing can read it once the function has returned.
    pub dies_on_return: bool,
    /// Whether nothing can read it once the function has unwound.
    pub dies_on_unwind: bool,
    /// The bytes from `value` to its end, or `SIZE_UNKNOWN`.
    pub size: u64,
}

/// The table of `alias@1` and of `basic-alias@1`.
#[repr(C)]
pub struct AliasQueries {
    /// An `ALIAS_` code.
    pub alias: unsafe extern "C" fn(
        state: *mut c_void,
        unit: *mut Unit,
        a: MemoryLocation,
        b: MemoryLocation,
    ) -> u32,
    /// The `MemoryAccess`es of an operation, without those of its regions.
    pub accesses: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, op: OpId) -> Slice,
    /// How a pointer is computed.
    pub address: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, pointer: ValueId) -> Address,
    /// What a pointer points into.
    pub object: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, pointer: ValueId) -> MemoryObject,
}

/// A state of memory: that at the function's entry, which is number 0, that after a write, or a phi.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct MemoryState {
    /// The operation that writes, unless this is the entry or a phi.
    pub writer: OpId,
    /// The block in which the state begins, unless this is the entry.
    pub block: BlockId,
    /// The nearest state that dominates it, which has a lower number.
    pub parent: u32,
}

/// The table of `memory-ssa@1`.
#[repr(C)]
pub struct MemorySsaQueries {
    /// All `MemoryState`s, by number.
    pub states: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit) -> Slice,
    /// The numbers of the states that meet in a phi.
    pub incoming: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, phi: u32) -> Slice,
    /// The state in which an operation starts.
    pub before: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, op: OpId) -> u32,
    /// The state in which it ends.
    pub after: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, op: OpId) -> u32,
    /// The state since which nothing has changed what an operation reads.
    pub clobber: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, op: OpId) -> u32,
    /// The same for one access, going back from the state `from`, and no further than to `floor`.
    pub clobber_between: unsafe extern "C" fn(
        state: *mut c_void,
        unit: *mut Unit,
        read: MemoryAccess,
        from: u32,
        floor: u32,
    ) -> u32,
}

/// A natural loop.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The block through which it is entered.
    pub header: BlockId,
    /// The only block outside that leads to the header, if there is one and it leads nowhere else.
    pub preheader: BlockId,
    /// The number of the loop around it, if any.
    pub parent: u32,
    /// 1 for an outermost loop of its region.
    pub depth: u32,
}

/// The table of `loops@1`.
#[repr(C)]
pub struct LoopQueries {
    /// All `Loop`s, by number. Each comes before the loops around it.
    pub loops: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit) -> Slice,
    /// The blocks of a loop and of those inside it, each after its dominators.
    pub blocks: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, number: u32) -> Slice,
    /// The number of the innermost loop that holds a block, if any.
    pub innermost: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, block: BlockId) -> u32,
    /// Whether a loop holds a block.
    pub contains:
        unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, number: u32, block: BlockId) -> bool,
}

/// A block's place in the post-dominator tree of its region.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct PostDominatorNode {
    /// Its immediate post-dominator, if that is a block.
    pub parent: BlockId,
    /// Its place in `preorder`.
    pub start: u32,
    /// The end of what it post-dominates there. It equals `start` if the block reaches no exit.
    pub end: u32,
}

/// The table of `post-dominators@1`.
#[repr(C)]
pub struct PostDominatorQueries {
    /// A `PostDominatorNode` for each block, by handle.
    pub nodes: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit) -> Slice,
    /// The blocks that reach an exit, each followed directly by all that it post-dominates.
    pub preorder: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit) -> Slice,
}

/// The table of `call-graph@1`. A function is the operation of the top level that declares it.
#[repr(C)]
pub struct CallGraphQueries {
    /// The functions that one calls by name.
    pub callees: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, caller: OpId) -> Slice,
    /// The functions that call one by name.
    pub callers: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, callee: OpId) -> Slice,
    /// All functions, each after its callees, apart from those that call it back.
    pub bottom_up: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit) -> Slice,
    /// Whether calls by name lead from a function back to itself.
    pub is_recursive: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, function: OpId) -> bool,
    /// Whether a function has a call that names no function.
    pub calls_indirectly: unsafe extern "C" fn(state: *mut c_void, unit: *mut Unit, caller: OpId) -> bool,
}
