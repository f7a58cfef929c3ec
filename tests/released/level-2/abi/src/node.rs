//! Types, attributes and affine expressions. All are interned nodes of one shape, so equal ids mean equal
//! contents. Ids vary from run to run: never order anything by them.

use abi_stable::StableAbi;

use crate::{Slice, Text};

/// An interned node. It is valid in every function, until the process ends.
pub type NodeId = u32;

/// The contents of a node. Each `NODE_` code says what the three parts hold; `?` marks a child that may be
/// `NONE`.
#[repr(C)]
#[derive(Clone, Copy, Debug, StableAbi)]
pub struct NodeKey {
    /// A `NODE_` code.
    pub kind: u32,
    /// Adjacent `NodeId`s.
    pub children: Slice,
    /// Adjacent `int64_t`s.
    pub integers: Slice,
    /// Raw bytes.
    pub bytes: Text,
}

/// A node, with facts about the whole tree below it.
#[repr(C)]
#[derive(Debug)]
pub struct NodeRecord {
    /// The contents.
    pub key: NodeKey,
    /// `HOLDS_` flags. The upper 16 bits are the host's own.
    pub holds: u32,
    /// The height of the tree; 1 for a leaf.
    pub depth: u32,
    /// The number of nodes in the tree, with repeats, saturating. Sharing can make it exponential.
    pub weight: u32,
}

/// A node as the host stores it, for plugins to read in place: see `HostLevel2::nodes`. Its integers follow it
/// directly, then its children, then its bytes. Since level 2.
#[repr(C)]
#[derive(Debug)]
pub struct PackedNode {
    /// A `NODE_` code.
    pub kind: u16,
    /// As in `NodeRecord`.
    pub depth: u16,
    /// As in `NodeRecord`.
    pub holds: u32,
    /// The number of its `int64_t`s.
    pub integer_count: u32,
    /// The number of its `NodeId`s.
    pub child_count: u32,
    /// The number of its bytes.
    pub byte_count: usize,
    /// As in `NodeRecord`.
    pub weight: u32,
    /// The host's own, which it changes at any time.
    pub reserved: u32,
}

/// How many of an id's low bits are its place in a page of `HostLevel2::nodes`. The others name the page.
pub const NODE_PAGE_BITS: u32 = 16;

/// The tree holds a symbol reference, or unparsed text with an `@` in it.
pub const HOLDS_SYMBOL: u32 = 1;

/// A size, stride or offset that is only known at run time.
pub const DYNAMIC: i64 = -9_223_372_036_854_775_807 - 1;

/// The empty dictionary.
pub const EMPTY_DICTIONARY: NodeId = 0;

/// Integers: width, and 0 for signless, 1 for signed or 2 for unsigned.
pub const NODE_INTEGER_TYPE: u32 = 0x100;
/// `index`.
pub const NODE_INDEX_TYPE: u32 = 0x101;
/// Bytes: the format's name in MLIR, such as `f32`, or `ppc_fp128`.
pub const NODE_FLOAT_TYPE: u32 = 0x102;
/// `none`.
pub const NODE_NONE_TYPE: u32 = 0x103;
/// Children: the element type.
pub const NODE_COMPLEX_TYPE: u32 = 0x104;
/// Children: the member types.
pub const NODE_TUPLE_TYPE: u32 = 0x105;
/// Children: input types, then result types. Integers: the number of inputs, and 1 if it takes more.
pub const NODE_FUNCTION_TYPE: u32 = 0x106;
/// Children: the element type. Integers: the shape. Bytes: for each dimension, 1 if it is scalable, else 0.
pub const NODE_VECTOR_TYPE: u32 = 0x107;
/// Children: the element type, encoding?. Integers: the shape.
pub const NODE_TENSOR_TYPE: u32 = 0x108;
/// Children: the element type.
pub const NODE_UNRANKED_TENSOR_TYPE: u32 = 0x109;
/// Children: the element type, layout?, memory space?. Integers: the shape.
pub const NODE_MEMREF_TYPE: u32 = 0x10A;
/// Children: the element type, memory space?.
pub const NODE_UNRANKED_MEMREF_TYPE: u32 = 0x10B;
/// Integers: the address space.
pub const NODE_POINTER_TYPE: u32 = 0x10C;
/// Children: the element type. Integers: the length.
pub const NODE_ARRAY_TYPE: u32 = 0x10D;
/// Children: name?, then the field types. Integers: 1 if packed, and 1 if it has no body.
pub const NODE_STRUCT_TYPE: u32 = 0x10E;
/// Bytes: its whole text. Children: the `NODE_ALIAS`es that the text names.
pub const NODE_OPAQUE_TYPE: u32 = 0x10F;

/// `unit`.
pub const NODE_UNIT: u32 = 0x200;
/// Children: the type. Integers: the value in two's complement, least significant first, in as few words
/// as hold it with its sign. Unsigned types and `i1` hold no negative value; other types wrap to signed.
pub const NODE_INTEGER: u32 = 0x201;
/// Children: the type. Integers: the low and the high 64 bits of the encoding.
pub const NODE_FLOAT: u32 = 0x202;
/// Bytes: the string. Children: its type, if it has one. Names are strings without a type.
pub const NODE_STRING: u32 = 0x203;
/// Children: a type.
pub const NODE_TYPE: u32 = 0x204;
/// Children: the elements.
pub const NODE_ARRAY: u32 = 0x205;
/// Children: a name and a value for each entry, sorted by the names' bytes, without repeats.
pub const NODE_DICTIONARY: u32 = 0x206;
/// Children: the names, outermost first.
pub const NODE_SYMBOL: u32 = 0x207;
/// Children: the element type. Bytes: the elements, little-endian, each in whole bytes.
pub const NODE_DENSE_ARRAY: u32 = 0x208;
/// Children: the shaped type. Integers: 1 if one element stands for all. Bytes: as for a dense array.
pub const NODE_DENSE_ELEMENTS: u32 = 0x209;
/// Children: the shaped type, then the strings; one alone stands for all.
pub const NODE_DENSE_STRINGS: u32 = 0x20A;
/// Children: the shaped type, the indices and the values.
pub const NODE_SPARSE_ELEMENTS: u32 = 0x20B;
/// Children: the shaped type and the resource's name.
pub const NODE_DENSE_RESOURCE: u32 = 0x20C;
/// Integers: the offset, then the strides.
pub const NODE_STRIDED_LAYOUT: u32 = 0x20D;
/// Children: the result expressions. Integers: the numbers of dimensions and of symbols.
pub const NODE_AFFINE_MAP: u32 = 0x20E;
/// Children: the constraints. Integers: as for a map. Bytes: for each constraint, 1 for `== 0`, 0 for `>= 0`.
pub const NODE_INTEGER_SET: u32 = 0x20F;
/// Children: the attribute. Integers: a number that sets it apart.
pub const NODE_DISTINCT: u32 = 0x210;
/// Bytes: its whole text. Children: type?, then the `NODE_ALIAS`es that the text names.
pub const NODE_OPAQUE: u32 = 0x211;
/// Bytes: an alias's name with its `#` or `!`. Children: the attribute, or a `NODE_TYPE`.
pub const NODE_ALIAS: u32 = 0x212;
/// Bytes: a keyword, such as `poison` or `getelementptr`. Children: its arguments.
pub const NODE_TAGGED: u32 = 0x213;
/// `loc(unknown)`.
pub const NODE_UNKNOWN_LOCATION: u32 = 0x214;
/// Children: the file's name. Integers: line and column, then those of the end, as far as they were given.
pub const NODE_FILE_LOCATION: u32 = 0x215;
/// Children: a name and a location.
pub const NODE_NAMED_LOCATION: u32 = 0x216;
/// Children: the callee's location and the caller's.
pub const NODE_CALL_LOCATION: u32 = 0x217;
/// Children: metadata?, then the locations.
pub const NODE_FUSED_LOCATION: u32 = 0x218;

/// Integers: the position of the dimension.
pub const NODE_AFFINE_DIMENSION: u32 = 0x300;
/// Integers: the position of the symbol.
pub const NODE_AFFINE_SYMBOL: u32 = 0x301;
/// Integers: the value.
pub const NODE_AFFINE_CONSTANT: u32 = 0x302;
/// Children: the two sides. Integers: 0 to 4 for `+`, `*`, `mod`, `floordiv` and `ceildiv`.
pub const NODE_AFFINE_BINARY: u32 = 0x303;
