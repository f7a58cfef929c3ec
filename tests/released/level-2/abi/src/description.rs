//! What a dialect file says about an operation, as far as passes care.

use crate::{NodeId, Slice, Text};

/// A kind of operation. One that no dialect file describes has a name and nothing else.
#[repr(C)]
#[derive(Debug)]
pub struct OpDescription {
    /// The full name, such as `arith.addi`, in UTF-8.
    pub name: Text,
    /// `TRAIT_` flags.
    pub traits: u64,
    /// `GroupRecord`s for the operands.
    pub operands: Slice,
    /// `GroupRecord`s for the results.
    pub results: Slice,
    /// `GroupRecord`s for the regions. Only the last may be variadic.
    pub regions: Slice,
    /// `GroupRecord`s for the successors. Only the last may be variadic.
    pub successors: Slice,
    /// `EffectRecord`s. With `TRAIT_KNOWN_EFFECTS` they are all that the operation does.
    pub effects: Slice,
    /// `ViewRecord`s.
    pub views: Slice,
    /// `BranchRecord`s.
    pub branches: Slice,
    /// `FlowRecord`s.
    pub flows: Slice,
    /// `EdgeRecord`s. Without any, the regions may run in any order, any number of times.
    pub edges: Slice,
    /// `InterfaceRecord`s. Since level 2.
    pub interfaces: Slice,
}

/// Something that an operation answers to passes, such as `load(memref, indices)`. Since level 2.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct InterfaceRecord {
    /// The name, a string node.
    pub name: NodeId,
    /// String nodes: the names of groups, attributes or operations.
    pub arguments: Slice,
}

/// A dialect file describes the operation.
pub const TRAIT_DESCRIBED: u64 = 0x1;
/// Its list of effects is complete. Without this it may do anything.
pub const TRAIT_KNOWN_EFFECTS: u64 = 0x2;
/// It also has the effects of the operations in its regions.
pub const TRAIT_RECURSIVE_EFFECTS: u64 = 0x4;
/// It may run for ever, although it has no effect.
pub const TRAIT_MAY_NOT_END: u64 = 0x8;
/// It is defined for all operands, so it may run where it did not before.
pub const TRAIT_SPECULATABLE: u64 = 0x10;
/// The order of its operands does not matter.
pub const TRAIT_COMMUTATIVE: u64 = 0x20;
/// Its result is its `value` property.
pub const TRAIT_CONSTANT: u64 = 0x40;
/// It applies to vectors and tensors element by element.
pub const TRAIT_ELEMENTWISE: u64 = 0x80;
/// It ends a block.
pub const TRAIT_TERMINATOR: u64 = 0x100;
/// It hands its operands to the operation that holds its region.
pub const TRAIT_RETURN_LIKE: u64 = 0x200;
/// Its regions use no value from outside.
pub const TRAIT_ISOLATED: u64 = 0x400;
/// In its regions a use may come before the definition, and order means nothing.
pub const TRAIT_GRAPH_REGIONS: u64 = 0x800;
/// Its blocks need no terminator.
pub const TRAIT_NO_TERMINATOR: u64 = 0x1000;
/// Each of its regions has at most one block.
pub const TRAIT_SINGLE_BLOCK: u64 = 0x2000;
/// It defines the symbol in its `sym_name` property, if it has one.
pub const TRAIT_SYMBOL: u64 = 0x4000;
/// The symbols directly in its region form a scope.
pub const TRAIT_SYMBOL_TABLE: u64 = 0x8000;
/// It is a function, whose signature is its `function_type` property.
pub const TRAIT_FUNCTION: u64 = 0x1_0000;
/// It calls its operand group `callee`, or else the symbol among its properties. Its first variadic
/// operand group holds the arguments.
pub const TRAIT_CALL: u64 = 0x2_0000;
/// Values defined directly in its regions are affine symbols.
pub const TRAIT_AFFINE_SCOPE: u64 = 0x4_0000;
/// Stack allocations in its regions end when it does.
pub const TRAIT_ALLOCATION_SCOPE: u64 = 0x8_0000;
/// It stands at the start of a block, and its result is operand `i` when control came from successor `i`.
pub const TRAIT_PHI: u64 = 0x10_0000;
/// It only informs debuggers: it keeps nothing alive, and its operands may be replaced by poison.
pub const TRAIT_DEBUG: u64 = 0x20_0000;
/// The property `operandSegmentSizes` gives the size of each operand group. Without this, the groups that
/// are not of size one share the remaining operands equally.
pub const TRAIT_OPERAND_SEGMENTS: u64 = 0x40_0000;
/// The same for results, with `resultSegmentSizes`.
pub const TRAIT_RESULT_SEGMENTS: u64 = 0x80_0000;
/// It has a meaning where it stands, so it is neither merged, moved nor erased, whatever its effects.
pub const TRAIT_PINNED: u64 = 0x100_0000;
/// Its regions may run on several threads at once.
pub const TRAIT_CONCURRENT: u64 = 0x200_0000;
/// Its result depends on the operation that holds it, so it equals only others in that operation.
pub const TRAIT_POSITIONAL: u64 = 0x400_0000;

/// The group has exactly one member.
pub const ARITY_ONE: u32 = 0;
/// The group has at most one member.
pub const ARITY_OPTIONAL: u32 = 1;
/// The group has any number of members.
pub const ARITY_VARIADIC: u32 = 2;
/// The group is a list of lists, whose sizes are in the property `GroupRecord::sizes`.
pub const ARITY_NESTED: u32 = 3;

/// A named run of operands, results, regions or successors.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct GroupRecord {
    /// The name, a string node.
    pub name: NodeId,
    /// An `ARITY_` code.
    pub arity: u32,
    /// For a nested group, the name of a property; else `NONE`.
    pub sizes: NodeId,
}

/// Anything at all. A plugin reads a code that it does not know as this one.
pub const EFFECT_UNKNOWN: u32 = 0;
/// Reads the target.
pub const EFFECT_READ: u32 = 1;
/// Writes the target.
pub const EFFECT_WRITE: u32 = 2;
/// Makes the target, distinct from everything that exists.
pub const EFFECT_ALLOCATE: u32 = 3;
/// Ends the target's life.
pub const EFFECT_FREE: u32 = 4;
/// Orders accesses against other threads, as fences and ordered atomics do.
pub const EFFECT_FENCE: u32 = 5;

/// The effect may touch anything in its resource.
pub const TARGET_ANYTHING: u32 = 0;
/// The effect is on each member of an operand group.
pub const TARGET_OPERANDS: u32 = 1;
/// The effect is on each member of a result group.
pub const TARGET_RESULTS: u32 = 2;

/// The effect always applies.
pub const WHEN_ALWAYS: u32 = 0;
/// The effect applies to those targets that are buffers (memrefs or pointers).
pub const WHEN_BUFFER: u32 = 1;
/// The effect applies when the operation has the property `EffectRecord::property`.
pub const WHEN_PRESENT: u32 = 2;
/// The effect applies when the operation lacks the property `EffectRecord::property`.
pub const WHEN_ABSENT: u32 = 3;
/// The effect applies when the operation has the property `EffectRecord::property`, and it is not `false` or 0.
pub const WHEN_NONZERO: u32 = 4;
/// The effect applies when the property `EffectRecord::property` is absent, `false` or 0.
pub const WHEN_ZERO: u32 = 5;

/// One thing that an operation does besides computing its results.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct EffectRecord {
    /// An `EFFECT_` code.
    pub kind: u32,
    /// A `TARGET_` code.
    pub target: u32,
    /// The index of the target's group, or `NONE`.
    pub group: u32,
    /// The name of the state that is touched, or `NONE` for memory. Distinct resources never overlap.
    pub resource: NodeId,
    /// A `WHEN_` code.
    pub condition: u32,
    /// The name of the property on which the condition depends, or `NONE`.
    pub property: NodeId,
}

/// The result refers to some part of the operand's storage, indexed in some other way.
pub const VIEW_PART: u32 = 0;
/// The result is the operand under another type: the same storage at the same indices.
pub const VIEW_SAME: u32 = 1;
/// The result is this operand or that of another such record.
pub const VIEW_CHOICE: u32 = 2;

/// Says that results share storage with operands. The operation does not otherwise let them escape.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct ViewRecord {
    /// A `VIEW_` code.
    pub kind: u32,
    /// The index of the result group.
    pub result: u32,
    /// The index of the operand group.
    pub operand: u32,
}

/// Says which operands become a successor's arguments. A nested operand group serves a variadic successor.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct BranchRecord {
    /// The index of the successor group.
    pub successor: u32,
    /// The index of the operand group.
    pub operand: u32,
}

/// A source: an operand group.
pub const FLOW_OPERANDS: u32 = 0;
/// A source: the operands of the terminators that leave the regions of a group.
pub const FLOW_EXITS: u32 = 1;
/// A sink: the entry arguments of the regions of a group.
pub const FLOW_ARGUMENTS: u32 = 2;
/// A sink: a result group.
pub const FLOW_RESULTS: u32 = 3;

/// One end of a channel. Value `i` of each sink of a channel is value `i` of one of its sources, and the
/// operation does nothing else with them, so that slot `i` can be removed from all ends at once.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct FlowRecord {
    /// The channel, counted from 0.
    pub channel: u32,
    /// A `FLOW_` code.
    pub kind: u32,
    /// The index of the operand, region or result group.
    pub group: u32,
    /// How many leading values are not part of the channel.
    pub offset: u32,
}

/// A way in which control may pass between an operation and its regions.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct EdgeRecord {
    /// The index of the region group that is left, or `NONE` when the operation starts.
    pub from: u32,
    /// The index of the region group that is entered, or `NONE` when the operation ends.
    pub to: u32,
}
