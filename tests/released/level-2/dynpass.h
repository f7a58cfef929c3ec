/* dynpass.h: all that a dynpass plugin in C or C++ needs. See docs/c-api.md.
 *
 * Generated from the crate dynpass-abi and from helpers.h.in; do not edit.
 * SPDX-License-Identifier: MIT OR Apache-2.0 */

#ifndef DYNPASS_H
#define DYNPASS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

// The newest ABI level that this definition describes. A host runs plugins of its level and below.
#define DYNPASS_ABI_LEVEL 2

// The handle, index or id that refers to nothing.
#define DYNPASS_NONE 4294967295

// How deeply regions, types, attributes and expressions may nest.
#define DYNPASS_NESTING_LIMIT 2000

// A dialect file describes the operation.
#define DYNPASS_TRAIT_DESCRIBED 1

// Its list of effects is complete. Without this it may do anything.
#define DYNPASS_TRAIT_KNOWN_EFFECTS 2

// It also has the effects of the operations in its regions.
#define DYNPASS_TRAIT_RECURSIVE_EFFECTS 4

// It may run for ever, although it has no effect.
#define DYNPASS_TRAIT_MAY_NOT_END 8

// It is defined for all operands, so it may run where it did not before.
#define DYNPASS_TRAIT_SPECULATABLE 16

// The order of its operands does not matter.
#define DYNPASS_TRAIT_COMMUTATIVE 32

// Its result is its `value` property.
#define DYNPASS_TRAIT_CONSTANT 64

// It applies to vectors and tensors element by element.
#define DYNPASS_TRAIT_ELEMENTWISE 128

// It ends a block.
#define DYNPASS_TRAIT_TERMINATOR 256

// It hands its operands to the operation that holds its region.
#define DYNPASS_TRAIT_RETURN_LIKE 512

// Its regions use no value from outside.
#define DYNPASS_TRAIT_ISOLATED 1024

// In its regions a use may come before the definition, and order means nothing.
#define DYNPASS_TRAIT_GRAPH_REGIONS 2048

// Its blocks need no terminator.
#define DYNPASS_TRAIT_NO_TERMINATOR 4096

// Each of its regions has at most one block.
#define DYNPASS_TRAIT_SINGLE_BLOCK 8192

// It defines the symbol in its `sym_name` property, if it has one.
#define DYNPASS_TRAIT_SYMBOL 16384

// The symbols directly in its region form a scope.
#define DYNPASS_TRAIT_SYMBOL_TABLE 32768

// It is a function, whose signature is its `function_type` property.
#define DYNPASS_TRAIT_FUNCTION 65536

// It calls its operand group `callee`, or else the symbol among its properties. Its first variadic
// operand group holds the arguments.
#define DYNPASS_TRAIT_CALL 131072

// Values defined directly in its regions are affine symbols.
#define DYNPASS_TRAIT_AFFINE_SCOPE 262144

// Stack allocations in its regions end when it does.
#define DYNPASS_TRAIT_ALLOCATION_SCOPE 524288

// It stands at the start of a block, and its result is operand `i` when control came from successor `i`.
#define DYNPASS_TRAIT_PHI 1048576

// It only informs debuggers: it keeps nothing alive, and its operands may be replaced by poison.
#define DYNPASS_TRAIT_DEBUG 2097152

// The property `operandSegmentSizes` gives the size of each operand group. Without this, the groups that
// are not of size one share the remaining operands equally.
#define DYNPASS_TRAIT_OPERAND_SEGMENTS 4194304

// The same for results, with `resultSegmentSizes`.
#define DYNPASS_TRAIT_RESULT_SEGMENTS 8388608

// It has a meaning where it stands, so it is neither merged, moved nor erased, whatever its effects.
#define DYNPASS_TRAIT_PINNED 16777216

// Its regions may run on several threads at once.
#define DYNPASS_TRAIT_CONCURRENT 33554432

// Its result depends on the operation that holds it, so it equals only others in that operation.
#define DYNPASS_TRAIT_POSITIONAL 67108864

// The group has exactly one member.
#define DYNPASS_ARITY_ONE 0

// The group has at most one member.
#define DYNPASS_ARITY_OPTIONAL 1

// The group has any number of members.
#define DYNPASS_ARITY_VARIADIC 2

// The group is a list of lists, whose sizes are in the property `GroupRecord::sizes`.
#define DYNPASS_ARITY_NESTED 3

// Anything at all. A plugin reads a code that it does not know as this one.
#define DYNPASS_EFFECT_UNKNOWN 0

// Reads the target.
#define DYNPASS_EFFECT_READ 1

// Writes the target.
#define DYNPASS_EFFECT_WRITE 2

// Makes the target, distinct from everything that exists.
#define DYNPASS_EFFECT_ALLOCATE 3

// Ends the target's life.
#define DYNPASS_EFFECT_FREE 4

// Orders accesses against other threads, as fences and ordered atomics do.
#define DYNPASS_EFFECT_FENCE 5

// The effect may touch anything in its resource.
#define DYNPASS_TARGET_ANYTHING 0

// The effect is on each member of an operand group.
#define DYNPASS_TARGET_OPERANDS 1

// The effect is on each member of a result group.
#define DYNPASS_TARGET_RESULTS 2

// The effect always applies.
#define DYNPASS_WHEN_ALWAYS 0

// The effect applies to those targets that are buffers (memrefs or pointers).
#define DYNPASS_WHEN_BUFFER 1

// The effect applies when the operation has the property `EffectRecord::property`.
#define DYNPASS_WHEN_PRESENT 2

// The effect applies when the operation lacks the property `EffectRecord::property`.
#define DYNPASS_WHEN_ABSENT 3

// The effect applies when the operation has the property `EffectRecord::property`, and it is not `false` or 0.
#define DYNPASS_WHEN_NONZERO 4

// The effect applies when the property `EffectRecord::property` is absent, `false` or 0.
#define DYNPASS_WHEN_ZERO 5

// The result refers to some part of the operand's storage, indexed in some other way.
#define DYNPASS_VIEW_PART 0

// The result is the operand under another type: the same storage at the same indices.
#define DYNPASS_VIEW_SAME 1

// The result is this operand or that of another such record.
#define DYNPASS_VIEW_CHOICE 2

// A source: an operand group.
#define DYNPASS_FLOW_OPERANDS 0

// A source: the operands of the terminators that leave the regions of a group.
#define DYNPASS_FLOW_EXITS 1

// A sink: the entry arguments of the regions of a group.
#define DYNPASS_FLOW_ARGUMENTS 2

// A sink: a result group.
#define DYNPASS_FLOW_RESULTS 3

// The input is wrong: the run ends with exit code 1.
#define DYNPASS_SEVERITY_ERROR 0

// The input is suspect.
#define DYNPASS_SEVERITY_WARNING 1

// Adds to the message before it.
#define DYNPASS_SEVERITY_NOTE 2

// Says what the pass did. Shown on request.
#define DYNPASS_SEVERITY_REMARK 3

// Says what the pass did not do, and why. Shown on request.
#define DYNPASS_SEVERITY_MISSED 4

// How many of an id's low bits are its place in a page of `HostLevel2::nodes`. The others name the page.
#define DYNPASS_NODE_PAGE_BITS 16

// The tree holds a symbol reference, or unparsed text with an `@` in it.
#define DYNPASS_HOLDS_SYMBOL 1

// A size, stride or offset that is only known at run time.
#define DYNPASS_DYNAMIC (-9223372036854775807 - 1)

// Integers: width, and 0 for signless, 1 for signed or 2 for unsigned.
#define DYNPASS_NODE_INTEGER_TYPE 256

// `index`.
#define DYNPASS_NODE_INDEX_TYPE 257

// Bytes: the format's name in MLIR, such as `f32`, or `ppc_fp128`.
#define DYNPASS_NODE_FLOAT_TYPE 258

// `none`.
#define DYNPASS_NODE_NONE_TYPE 259

// Children: the element type.
#define DYNPASS_NODE_COMPLEX_TYPE 260

// Children: the member types.
#define DYNPASS_NODE_TUPLE_TYPE 261

// Children: input types, then result types. Integers: the number of inputs, and 1 if it takes more.
#define DYNPASS_NODE_FUNCTION_TYPE 262

// Children: the element type. Integers: the shape. Bytes: for each dimension, 1 if it is scalable, else 0.
#define DYNPASS_NODE_VECTOR_TYPE 263

// Children: the element type, encoding?. Integers: the shape.
#define DYNPASS_NODE_TENSOR_TYPE 264

// Children: the element type.
#define DYNPASS_NODE_UNRANKED_TENSOR_TYPE 265

// Children: the element type, layout?, memory space?. Integers: the shape.
#define DYNPASS_NODE_MEMREF_TYPE 266

// Children: the element type, memory space?.
#define DYNPASS_NODE_UNRANKED_MEMREF_TYPE 267

// Integers: the address space.
#define DYNPASS_NODE_POINTER_TYPE 268

// Children: the element type. Integers: the length.
#define DYNPASS_NODE_ARRAY_TYPE 269

// Children: name?, then the field types. Integers: 1 if packed, and 1 if it has no body.
#define DYNPASS_NODE_STRUCT_TYPE 270

// Bytes: its whole text. Children: the `NODE_ALIAS`es that the text names.
#define DYNPASS_NODE_OPAQUE_TYPE 271

// `unit`.
#define DYNPASS_NODE_UNIT 512

// Children: the type. Integers: the value in two's complement, least significant first, in as few words
// as hold it with its sign. Unsigned types and `i1` hold no negative value; other types wrap to signed.
#define DYNPASS_NODE_INTEGER 513

// Children: the type. Integers: the low and the high 64 bits of the encoding.
#define DYNPASS_NODE_FLOAT 514

// Bytes: the string. Children: its type, if it has one. Names are strings without a type.
#define DYNPASS_NODE_STRING 515

// Children: a type.
#define DYNPASS_NODE_TYPE 516

// Children: the elements.
#define DYNPASS_NODE_ARRAY 517

// Children: a name and a value for each entry, sorted by the names' bytes, without repeats.
#define DYNPASS_NODE_DICTIONARY 518

// Children: the names, outermost first.
#define DYNPASS_NODE_SYMBOL 519

// Children: the element type. Bytes: the elements, little-endian, each in whole bytes.
#define DYNPASS_NODE_DENSE_ARRAY 520

// Children: the shaped type. Integers: 1 if one element stands for all. Bytes: as for a dense array.
#define DYNPASS_NODE_DENSE_ELEMENTS 521

// Children: the shaped type, then the strings; one alone stands for all.
#define DYNPASS_NODE_DENSE_STRINGS 522

// Children: the shaped type, the indices and the values.
#define DYNPASS_NODE_SPARSE_ELEMENTS 523

// Children: the shaped type and the resource's name.
#define DYNPASS_NODE_DENSE_RESOURCE 524

// Integers: the offset, then the strides.
#define DYNPASS_NODE_STRIDED_LAYOUT 525

// Children: the result expressions. Integers: the numbers of dimensions and of symbols.
#define DYNPASS_NODE_AFFINE_MAP 526

// Children: the constraints. Integers: as for a map. Bytes: for each constraint, 1 for `== 0`, 0 for `>= 0`.
#define DYNPASS_NODE_INTEGER_SET 527

// Children: the attribute. Integers: a number that sets it apart.
#define DYNPASS_NODE_DISTINCT 528

// Bytes: its whole text. Children: type?, then the `NODE_ALIAS`es that the text names.
#define DYNPASS_NODE_OPAQUE 529

// Bytes: an alias's name with its `#` or `!`. Children: the attribute, or a `NODE_TYPE`.
#define DYNPASS_NODE_ALIAS 530

// Bytes: a keyword, such as `poison` or `getelementptr`. Children: its arguments.
#define DYNPASS_NODE_TAGGED 531

// `loc(unknown)`.
#define DYNPASS_NODE_UNKNOWN_LOCATION 532

// Children: the file's name. Integers: line and column, then those of the end, as far as they were given.
#define DYNPASS_NODE_FILE_LOCATION 533

// Children: a name and a location.
#define DYNPASS_NODE_NAMED_LOCATION 534

// Children: the callee's location and the caller's.
#define DYNPASS_NODE_CALL_LOCATION 535

// Children: metadata?, then the locations.
#define DYNPASS_NODE_FUSED_LOCATION 536

// Integers: the position of the dimension.
#define DYNPASS_NODE_AFFINE_DIMENSION 768

// Integers: the position of the symbol.
#define DYNPASS_NODE_AFFINE_SYMBOL 769

// Integers: the value.
#define DYNPASS_NODE_AFFINE_CONSTANT 770

// Children: the two sides. Integers: 0 to 4 for `+`, `*`, `mod`, `floordiv` and `ceildiv`.
#define DYNPASS_NODE_AFFINE_BINARY 771

// The function phase also runs on the module's top level, after the functions, for code outside of them.
#define DYNPASS_PASS_TOP_LEVEL 1

// The pass only reads: the host refuses its edits.
#define DYNPASS_PASS_READ_ONLY 2

// The pass only optimises, so functions that are `optnone` are not selected for it. Since level 2.
#define DYNPASS_PASS_OPTIMIZES 4

// The pass, with these options, takes distinct buffer arguments of a function not to overlap.
#define DYNPASS_ASSUMES_DISTINCT_ARGUMENTS 1

// `true` or `false`, in `OptionValue::integer` as 1 or 0.
#define DYNPASS_OPTION_FLAG 0

// A whole number, in `OptionValue::integer`.
#define DYNPASS_OPTION_INTEGER 1

// A whole number that is not negative, in `OptionValue::integer`.
#define DYNPASS_OPTION_COUNT 2

// A finite number, in `OptionValue::real`.
#define DYNPASS_OPTION_REAL 3

// Any text, in `OptionValue::text`.
#define DYNPASS_OPTION_TEXT 4

// One of the `choices`: its word in `OptionValue::text` and its index in `OptionValue::integer`.
#define DYNPASS_OPTION_CHOICE 5

// A list of texts. `OptionValue::integer` counts them, and they follow each other from `OptionValue::text`,
// each ending in a zero. A default separates them by commas. Since level 2.
#define DYNPASS_OPTION_LIST 6

// The operation has been erased.
#define DYNPASS_OP_ERASED 1

// The operation declares a function whose regions live in a body of its own.
#define DYNPASS_OP_OUTLINED 2

// The value is erased, or not defined yet.
#define DYNPASS_VALUE_UNDEFINED 0

// The value is a result of the operation `owner`.
#define DYNPASS_VALUE_RESULT 1

// The value is an argument of the block `owner`.
#define DYNPASS_VALUE_ARGUMENT 2

// The value is the attribute `owner`, and is available everywhere, as constants are in LLVM IR.
#define DYNPASS_VALUE_CONSTANT 3

// As a size: any part of the object, before the pointer too.
#define DYNPASS_SIZE_UNKNOWN 18446744073709551615ull

// As a size: some number of bytes, from the pointer on.
#define DYNPASS_SIZE_ONWARD 9223372036854775807

// As a resource: memory.
#define DYNPASS_RESOURCE_MEMORY 4294967295

// As a resource: memory, and every other resource too.
#define DYNPASS_RESOURCE_ANY 4294967294

// The access may read.
#define DYNPASS_ACCESS_READ 1

// The access may write or free.
#define DYNPASS_ACCESS_WRITE 2

// Two locations may overlap.
#define DYNPASS_ALIAS_MAY 0

// They do not overlap.
#define DYNPASS_ALIAS_NO 1

// They start at the same address.
#define DYNPASS_ALIAS_MUST 2

// An interned node. It is valid in every function, until the process ends.
typedef uint32_t DynpassNodeId;

// A function, or the top level of the module, as lent to one callback. Opaque.
//
// A unit belongs to the thread that received it, and only until that callback returns.
typedef struct DynpassUnit DynpassUnit;

// An operation: an index into `Tables::ops`.
typedef uint32_t DynpassOpId;

// An analysis. Its functions may be called on several threads at once, and only read.
typedef struct DynpassAnalysisDescriptor {
  // The interface, as in its `analysis` record.
  const char *name;
  // What it computes; the first line serves as a summary.
  const char *summary;
  // The table of queries.
  const void *table;
  // The size of that table, in bytes.
  size_t table_size;
  // Returns the `state` for one function, or for the top level. Without it, the state is the summary.
  void *(*compute)(void *summary, struct DynpassUnit *function);
  // Frees what `compute` made.
  void (*destroy)(void *state);
  // Reads the whole module before a pass that requires the analysis starts. It may be null.
  void *(*summarize)(struct DynpassUnit *module);
  // Frees what `summarize` made, after every state that was computed from it.
  void (*discard)(void *summary);
  // A number that stands for what a summary says about a symbol of the top level: while it stays the same, so do
  // the results for the functions that name the symbol. Without it, any edit of the module may change any result.
  uint64_t (*digest)(void *summary, DynpassOpId symbol);
} DynpassAnalysisDescriptor;

// A borrowed array. Element `i` starts `i * stride` bytes after `data`, which lets records grow.
typedef struct DynpassSlice {
  // The first element. May be null when `len` is 0.
  const void *data;
  // The number of elements.
  uint32_t len;
  // The distance between elements, in bytes.
  uint32_t stride;
} DynpassSlice;

// Borrowed bytes, usually UTF-8. Not terminated by a zero.
typedef struct DynpassText {
  // The first byte. May be null when `len` is 0.
  const char *data;
  // The number of bytes.
  size_t len;
} DynpassText;

// The contents of a node. Each `NODE_` code says what the three parts hold; `?` marks a child that may be
// `NONE`.
typedef struct DynpassNodeKey {
  // A `NODE_` code.
  uint32_t kind;
  // Adjacent `NodeId`s.
  struct DynpassSlice children;
  // Adjacent `int64_t`s.
  struct DynpassSlice integers;
  // Raw bytes.
  struct DynpassText bytes;
} DynpassNodeKey;

// A node, with facts about the whole tree below it.
typedef struct DynpassNodeRecord {
  // The contents.
  struct DynpassNodeKey key;
  // `HOLDS_` flags. The upper 16 bits are the host's own.
  uint32_t holds;
  // The height of the tree; 1 for a leaf.
  uint32_t depth;
  // The number of nodes in the tree, with repeats, saturating. Sharing can make it exponential.
  uint32_t weight;
} DynpassNodeRecord;

// A kind of operation. One that no dialect file describes has a name and nothing else.
typedef struct DynpassOpDescription {
  // The full name, such as `arith.addi`, in UTF-8.
  struct DynpassText name;
  // `TRAIT_` flags.
  uint64_t traits;
  // `GroupRecord`s for the operands.
  struct DynpassSlice operands;
  // `GroupRecord`s for the results.
  struct DynpassSlice results;
  // `GroupRecord`s for the regions. Only the last may be variadic.
  struct DynpassSlice regions;
  // `GroupRecord`s for the successors. Only the last may be variadic.
  struct DynpassSlice successors;
  // `EffectRecord`s. With `TRAIT_KNOWN_EFFECTS` they are all that the operation does.
  struct DynpassSlice effects;
  // `ViewRecord`s.
  struct DynpassSlice views;
  // `BranchRecord`s.
  struct DynpassSlice branches;
  // `FlowRecord`s.
  struct DynpassSlice flows;
  // `EdgeRecord`s. Without any, the regions may run in any order, any number of times.
  struct DynpassSlice edges;
  // `InterfaceRecord`s. Since level 2.
  struct DynpassSlice interfaces;
} DynpassOpDescription;

// One function, or the top level of a module. Any edit may move the tables, but never this struct.
//
// Handles are not reused: an erased record stays in its table, marked.
typedef struct DynpassTables {
  // `OpRecord`s.
  struct DynpassSlice ops;
  // `BlockRecord`s.
  struct DynpassSlice blocks;
  // `RegionRecord`s.
  struct DynpassSlice regions;
  // `ValueRecord`s.
  struct DynpassSlice values;
  // Adjacent `uint32_t`s: the lists of handles to which the records point.
  struct DynpassSlice lists;
  // Bytes. A name is an offset into them, and ends before the next zero.
  struct DynpassSlice names;
  // The function or module operation that holds all the others.
  DynpassOpId root;
} DynpassTables;

// A value: an index into `Tables::values`.
typedef uint32_t DynpassValueId;

// Called for one function of the module, with that function's unit and its operation in the top level.
typedef void (*DynpassFunctionVisitor)(void *data, struct DynpassUnit *function, DynpassOpId op);

// An operation to create.
typedef struct DynpassOpSpec {
  // The full name, such as `arith.addi`.
  struct DynpassText name;
  // Adjacent `ValueId`s.
  struct DynpassSlice operands;
  // Adjacent `NodeId`s.
  struct DynpassSlice result_types;
  // Adjacent `BlockId`s.
  struct DynpassSlice successors;
  // How many empty regions it gets.
  uint32_t region_count;
  // A dictionary. The host adds the defaults of those properties that it lacks.
  DynpassNodeId properties;
  // A dictionary.
  DynpassNodeId attributes;
  // The operation whose place in the source it shares, or `NONE` for that of its neighbour.
  DynpassOpId origin;
} DynpassOpSpec;

// A block: an index into `Tables::blocks`.
typedef uint32_t DynpassBlockId;

// A place for an operation.
typedef struct DynpassPlace {
  // The block.
  DynpassBlockId block;
  // The operation of that block before which it goes, or `NONE` for the end.
  DynpassOpId before;
} DynpassPlace;

// A region: an index into `Tables::regions`.
typedef uint32_t DynpassRegionId;

// The functions of ABI level 1.
//
// The host checks every handle and every edit. A wrong one does nothing and returns `NONE`, null or
// false; `fault` then says why, and the pass has failed. Edits may leave the IR invalid for a while: it is
// verified after the pass. Returned texts and slices last until the next call with the same unit.
typedef struct DynpassHostLevel1 {
  // The record of a node, or null. It is never freed. Any thread may call this.
  const struct DynpassNodeRecord *(*node)(DynpassNodeId id);
  // The node with these contents, or `NONE` if they break their kind's rules. Any thread may call this.
  DynpassNodeId (*intern)(const struct DynpassNodeKey *key);
  // A dictionary with one entry set, or removed for `NONE`; `NONE` if an argument is of the wrong kind. Any
  // thread may call this.
  DynpassNodeId (*with_entry)(DynpassNodeId dictionary, struct DynpassText name, DynpassNodeId value);
  // Reads a type in the module's format. `NONE` if it is malformed, which is no fault.
  DynpassNodeId (*parse_type)(struct DynpassUnit *unit, struct DynpassText text);
  // Reads an attribute in MLIR's syntax. `NONE` if it is malformed, which is no fault.
  DynpassNodeId (*parse_attribute)(struct DynpassUnit *unit, struct DynpassText text);
  // The text of a type or an attribute.
  struct DynpassText (*print_node)(struct DynpassUnit *unit, DynpassNodeId id);
  // The description that operations of this name have.
  const struct DynpassOpDescription *(*describe)(struct DynpassUnit *unit, struct DynpassText name);
  // The unit's IR.
  const struct DynpassTables *(*tables)(struct DynpassUnit *unit);
  // The top level of the module, which holds the declarations of all functions and globals.
  const struct DynpassTables *(*top_level)(struct DynpassUnit *unit);
  // The operation of the top level that stands for this unit.
  DynpassOpId (*declaration)(struct DynpassUnit *unit);
  // The operation of the top level that a symbol names, as seen from `from`; `NONE` if there is none.
  DynpassOpId (*resolve)(struct DynpassUnit *unit, DynpassOpId from, DynpassNodeId symbol);
  // The current uses of a value, as adjacent `UseRecord`s.
  struct DynpassSlice (*uses)(struct DynpassUnit *unit, DynpassValueId value);
  // From the module's unit, the unit of an `OP_OUTLINED` operation; null for any other operation.
  struct DynpassUnit *(*function)(struct DynpassUnit *module, DynpassOpId op);
  // From the module's unit, visits every function that has a body, in parallel and read-only.
  void (*visit_functions)(struct DynpassUnit *module, DynpassFunctionVisitor visitor, void *data);
  // Whether the pipeline lets the pass change this operation of the top level.
  bool (*is_selected)(struct DynpassUnit *unit, DynpassOpId op);
  // Creates an operation.
  DynpassOpId (*create_op)(struct DynpassUnit *unit,
                           const struct DynpassOpSpec *spec,
                           struct DynpassPlace place);
  // Copies operations (`OpId`s) of `source`, which may be `unit`, with all that they hold, and returns
  // the copies. Uses of values from outside follow `mapping` (`Replacement`s).
  struct DynpassSlice (*clone_ops)(struct DynpassUnit *unit,
                                   struct DynpassUnit *source,
                                   struct DynpassSlice ops,
                                   struct DynpassSlice mapping,
                                   struct DynpassPlace place);
  // Moves operations (`OpId`s), in the order given.
  bool (*move_ops)(struct DynpassUnit *unit, struct DynpassSlice ops, struct DynpassPlace place);
  // Erases operations (`OpId`s) with all that they hold. Those already erased are passed over.
  bool (*erase_ops)(struct DynpassUnit *unit, struct DynpassSlice ops);
  // Changes one operand.
  bool (*set_operand)(struct DynpassUnit *unit, DynpassOpId op, uint32_t index, DynpassValueId value);
  // Changes the whole list of operands (`ValueId`s). Segment sizes are the caller's business.
  bool (*set_operands)(struct DynpassUnit *unit, DynpassOpId op, struct DynpassSlice values);
  // Changes the whole list of successors (`BlockId`s).
  bool (*set_successors)(struct DynpassUnit *unit, DynpassOpId op, struct DynpassSlice blocks);
  // Changes the dictionary of properties.
  bool (*set_properties)(struct DynpassUnit *unit, DynpassOpId op, DynpassNodeId dictionary);
  // Changes the dictionary of other attributes.
  bool (*set_attributes)(struct DynpassUnit *unit, DynpassOpId op, DynpassNodeId dictionary);
  // Changes the written location; `NONE` removes it.
  bool (*set_location)(struct DynpassUnit *unit, DynpassOpId op, DynpassNodeId location);
  // Redirects all uses, for each `Replacement` in turn.
  bool (*replace_values)(struct DynpassUnit *unit, struct DynpassSlice replacements);
  // Inserts a result at `index`.
  DynpassValueId (*add_result)(struct DynpassUnit *unit, DynpassOpId op, uint32_t index, DynpassNodeId type_id);
  // Inserts a block argument at `index`.
  DynpassValueId (*add_argument)(struct DynpassUnit *unit,
                                 DynpassBlockId block,
                                 uint32_t index,
                                 DynpassNodeId type_id);
  // The `VALUE_CONSTANT` of this type and attribute. Only LLVM IR has such values.
  DynpassValueId (*constant)(struct DynpassUnit *unit, DynpassNodeId type_id, DynpassNodeId attribute);
  // Removes results and block arguments (`ValueId`s) from their owners.
  bool (*erase_values)(struct DynpassUnit *unit, struct DynpassSlice values);
  // Changes the type of a result or a block argument.
  bool (*set_type)(struct DynpassUnit *unit, DynpassValueId value, DynpassNodeId type_id);
  // Names a value. The printer makes names unique, and ignores them in MLIR.
  bool (*set_value_name)(struct DynpassUnit *unit, DynpassValueId value, struct DynpassText name);
  // Creates an empty block before `before`, or at the region's end for `NONE`.
  DynpassBlockId (*create_block)(struct DynpassUnit *unit, DynpassRegionId region, DynpassBlockId before);
  // Copies the blocks of a region of `source` to the end of `to`, as `clone_ops` copies operations.
  bool (*clone_region)(struct DynpassUnit *unit,
                       struct DynpassUnit *source,
                       DynpassRegionId from,
                       struct DynpassSlice mapping,
                       DynpassRegionId to);
  // Moves a block before `before`, or to the region's end for `NONE`.
  bool (*move_block)(struct DynpassUnit *unit,
                     DynpassBlockId block,
                     DynpassRegionId region,
                     DynpassBlockId before);
  // Erases blocks (`BlockId`s) with all that they hold. Those already erased are passed over.
  bool (*erase_blocks)(struct DynpassUnit *unit, struct DynpassSlice blocks);
  // Names a block, as `set_value_name` names a value.
  bool (*set_block_name)(struct DynpassUnit *unit, DynpassBlockId block, struct DynpassText name);
  // Reports a message of a `SEVERITY_` at an operation.
  bool (*emit)(struct DynpassUnit *unit, uint32_t severity, DynpassOpId op, struct DynpassText message);
  // Reports a message at the definition of a value.
  bool (*emit_at_value)(struct DynpassUnit *unit,
                        uint32_t severity,
                        DynpassValueId value,
                        struct DynpassText message);
  // Whether anyone will see messages of this severity, so that a pass can skip composing them.
  bool (*is_heard)(struct DynpassUnit *unit, uint32_t severity);
  // Adds to a named counter of the pass.
  void (*count)(struct DynpassUnit *unit, struct DynpassText name, uint64_t amount);
  // Whether anyone will see graphs, so that a pass can skip drawing them.
  bool (*wants_graphs)(struct DynpassUnit *unit);
  // Hands over a graph in the DOT language, for reports.
  void (*add_graph)(struct DynpassUnit *unit, struct DynpassText title, struct DynpassText dot);
  // Declares that the pass has failed through a fault of its own: the run ends with exit code 3.
  void (*fail)(struct DynpassUnit *unit, struct DynpassText message);
  // Why the pass has failed; empty while it has not.
  struct DynpassText (*fault)(struct DynpassUnit *unit);
} DynpassHostLevel1;

// The result of an analysis on one body, as that was when the result was asked for.
typedef struct DynpassAnalysis {
  // The first argument of each query.
  void *state;
  // The table of queries.
  const void *table;
  // The size of that table, in bytes. An older provider's may lack the last queries.
  size_t table_size;
} DynpassAnalysis;

// A node as the host stores it, for plugins to read in place: see `HostLevel2::nodes`. Its integers follow it
// directly, then its children, then its bytes. Since level 2.
typedef struct DynpassPackedNode {
  // A `NODE_` code.
  uint16_t kind;
  // As in `NodeRecord`.
  uint16_t depth;
  // As in `NodeRecord`.
  uint32_t holds;
  // The number of its `int64_t`s.
  uint32_t integer_count;
  // The number of its `NodeId`s.
  uint32_t child_count;
  // The number of its bytes.
  size_t byte_count;
  // As in `NodeRecord`.
  uint32_t weight;
  // The host's own, which it changes at any time.
  uint32_t reserved;
} DynpassPackedNode;

// The functions of ABI level 2.
typedef struct DynpassHostLevel2 {
  // The result of an analysis that the pass requires, for the unit as it is now; null if that fails. The
  // host computes it unless it has one that no edit has outdated. It lasts until it is released.
  const struct DynpassAnalysis *(*analysis)(struct DynpassUnit *unit, struct DynpassText name);
  // Gives back what `analysis` returned, or null. Any thread may call this.
  void (*release)(const struct DynpassAnalysis *analysis);
  // Asks for a symbol beside this function, and returns a reference to it. The operation has a `sym_name`, and
  // no operands, results or successors. It is created when the phase ends, in the order of the functions that
  // asked, unless a symbol has that name by then. With `is_fresh` the name gets a suffix that no other has.
  DynpassNodeId (*request_symbol)(struct DynpassUnit *unit, const struct DynpassOpSpec *spec, bool is_fresh);
  // The pages of all nodes, which is faster than `node`: that of an id is `nodes()[id >> NODE_PAGE_BITS][id & mask]`.
  // A page and an entry are set atomically, once. Where either is null, call `node`: both are set after that, unless
  // no node has the id. Any thread may call this.
  const struct DynpassPackedNode *const *const *(*nodes)(void);
  // From the module's unit, visits these functions (`OpId`s) in parallel. The visitor may edit, as in the function
  // phase.
  void (*edit_functions)(struct DynpassUnit *module,
                         struct DynpassSlice functions,
                         DynpassFunctionVisitor visitor,
                         void *data);
  // In the function phase, says that another run would neither change nor report anything in the function as it is
  // now. The host may then pass it over until it changes, or a symbol that it names does. In the finish phase it
  // says the same of that phase, which holds until anything changes.
  void (*mark_fixpoint)(struct DynpassUnit *unit);
} DynpassHostLevel2;

// The host's function tables: one for each ABI level, each frozen. A later level appends a field.
typedef struct DynpassHost {
  // The host's ABI level.
  uint32_t level;
  // The functions of level 1.
  const struct DynpassHostLevel1 *level1;
  // The functions of level 2.
  const struct DynpassHostLevel2 *level2;
} DynpassHost;

// A plugin. Its strings, and those below it, are UTF-8 and end in a zero; null counts as empty.
typedef struct DynpassPluginDescriptor {
  // The size of this struct, in bytes.
  size_t size;
  // The name, as in the `plugin` record.
  const char *name;
  // The semantic version, as in the `plugin` record.
  const char *version;
  // `PassDescriptor`s.
  struct DynpassSlice passes;
  // Adjacent pointers to the texts of the dialect files that it brings.
  struct DynpassSlice dialects;
  // `AnalysisDescriptor`s. Since level 2.
  struct DynpassSlice analyses;
} DynpassPluginDescriptor;

// Called once, after loading. Both tables live until the process ends.
typedef const struct DynpassPluginDescriptor *(*DynpassPluginEntry)(const struct DynpassHost *host);

// What `PassDescriptor::create` makes of the options. A later level may append fields, for which zero will do.
typedef struct DynpassPassInstance {
  // Given to every phase, from several threads at once.
  void *state;
  // `ASSUMES_` flags.
  uint32_t assumptions;
  // Why the options are refused, or null. It must last until the next call of `create`.
  const char *error;
} DynpassPassInstance;

// A pass. Any of its functions may be null.
typedef struct DynpassPassDescriptor {
  // The name, as in its `pass` record.
  const char *name;
  // What it does; the first line serves as a summary.
  const char *summary;
  // `PASS_` flags.
  uint32_t flags;
  // The passes that must come before it in a list that holds both, separated by commas.
  const char *after;
  // The passes that must come after it, likewise.
  const char *before;
  // `OptionDescriptor`s.
  struct DynpassSlice options;
  // Fills in a zeroed instance from one `OptionValue` for each option. Without it, `state` points to
  // those values, adjacent.
  void (*create)(struct DynpassSlice options, struct DynpassPassInstance *instance);
  // Frees what `create` made.
  void (*destroy)(void *state);
  // The first phase: reads the whole module, and returns the `summary` that the other phases get.
  void *(*summarize)(void *state, struct DynpassUnit *module);
  // The second phase: works on one function that has a body. Runs on several threads at once.
  void (*run)(void *state, void *summary, struct DynpassUnit *function);
  // The third phase: may edit the whole module.
  void (*finish)(void *state, void *summary, struct DynpassUnit *module);
  // Frees what `summarize` made.
  void (*discard)(void *summary);
} DynpassPassDescriptor;

// An option of a pass.
typedef struct DynpassOptionDescriptor {
  // The name, such as `compute-tolerance`.
  const char *name;
  // What it means.
  const char *help;
  // An `OPTION_` code.
  uint32_t kind;
  // The default, as it would be written in `--passes`; null if the option may stay unset.
  const char *default_value;
  // For a choice, its words, separated by commas.
  const char *choices;
} DynpassOptionDescriptor;

// The value of an option. It lasts as long as the instance.
typedef struct DynpassOptionValue {
  // False if it has no default and was not given.
  bool is_set;
  // See the `OPTION_` codes.
  int64_t integer;
  // See the `OPTION_` codes.
  double real;
  // See the `OPTION_` codes. Never null.
  const char *text;
} DynpassOptionValue;

// A value and the one that takes its place.
typedef struct DynpassReplacement {
  // The old value.
  DynpassValueId from;
  // The new value.
  DynpassValueId to;
} DynpassReplacement;

// One use of a value.
typedef struct DynpassUseRecord {
  // The user.
  DynpassOpId op;
  // The index among its operands.
  uint32_t index;
} DynpassUseRecord;

// An operation.
typedef struct DynpassOpRecord {
  // What kind of operation it is. Never null and never freed; operations of one name share it.
  const struct DynpassOpDescription *description;
  // The dictionary of attributes that belong to the operation's meaning.
  DynpassNodeId properties;
  // The dictionary of other attributes.
  DynpassNodeId attributes;
  // The block that holds it; `NONE` for the root.
  DynpassBlockId block;
  // The operation before it in its block, or `NONE`.
  DynpassOpId previous;
  // The operation after it in its block, or `NONE`.
  DynpassOpId next;
  // Where in `Tables::lists` its operands, results, successors and regions stand, in that order.
  uint32_t list;
  // The number of operands.
  uint32_t operand_count;
  // The number of results.
  uint32_t result_count;
  // The number of successors; for a phi, of incoming blocks.
  uint32_t successor_count;
  // The number of regions.
  uint32_t region_count;
  // Its byte offset in the input, or `NONE`.
  uint32_t position;
  // The location written in the input, or `NONE`.
  DynpassNodeId location;
  // `OP_` flags.
  uint32_t flags;
} DynpassOpRecord;

// A block.
typedef struct DynpassBlockRecord {
  // The region that holds it; `NONE` once erased.
  DynpassRegionId region;
  // The block before it in its region, or `NONE`.
  DynpassBlockId previous;
  // The block after it in its region, or `NONE`.
  DynpassBlockId next;
  // Its first operation, or `NONE`.
  DynpassOpId first;
  // Its last operation, or `NONE`.
  DynpassOpId last;
  // Where in `Tables::lists` its arguments stand.
  uint32_t list;
  // The number of arguments.
  uint32_t argument_count;
  // Its name in `Tables::names`, or `NONE`.
  uint32_t name;
} DynpassBlockRecord;

// A region.
typedef struct DynpassRegionRecord {
  // The operation that holds it; `NONE` once erased.
  DynpassOpId op;
  // Its place among that operation's regions.
  uint32_t index;
  // Its entry block, or `NONE`.
  DynpassBlockId first;
  // Its last block, or `NONE`.
  DynpassBlockId last;
} DynpassRegionRecord;

// A value.
typedef struct DynpassValueRecord {
  // Its type.
  DynpassNodeId type_id;
  // A `VALUE_` code.
  uint32_t kind;
  // What defines it; see `kind`.
  uint32_t owner;
  // Its place among the owner's results or arguments.
  uint32_t index;
  // Its name in `Tables::names`, or `NONE`. Only formats in which names matter have them.
  uint32_t name;
} DynpassValueRecord;

// A named run of operands, results, regions or successors.
typedef struct DynpassGroupRecord {
  // The name, a string node.
  DynpassNodeId name;
  // An `ARITY_` code.
  uint32_t arity;
  // For a nested group, the name of a property; else `NONE`.
  DynpassNodeId sizes;
} DynpassGroupRecord;

// One thing that an operation does besides computing its results.
typedef struct DynpassEffectRecord {
  // An `EFFECT_` code.
  uint32_t kind;
  // A `TARGET_` code.
  uint32_t target;
  // The index of the target's group, or `NONE`.
  uint32_t group;
  // The name of the state that is touched, or `NONE` for memory. Distinct resources never overlap.
  DynpassNodeId resource;
  // A `WHEN_` code.
  uint32_t condition;
  // The name of the property on which the condition depends, or `NONE`.
  DynpassNodeId property;
} DynpassEffectRecord;

// Says that results share storage with operands. The operation does not otherwise let them escape.
typedef struct DynpassViewRecord {
  // A `VIEW_` code.
  uint32_t kind;
  // The index of the result group.
  uint32_t result;
  // The index of the operand group.
  uint32_t operand;
} DynpassViewRecord;

// Says which operands become a successor's arguments. A nested operand group serves a variadic successor.
typedef struct DynpassBranchRecord {
  // The index of the successor group.
  uint32_t successor;
  // The index of the operand group.
  uint32_t operand;
} DynpassBranchRecord;

// One end of a channel. Value `i` of each sink of a channel is value `i` of one of its sources, and the
// operation does nothing else with them, so that slot `i` can be removed from all ends at once.
typedef struct DynpassFlowRecord {
  // The channel, counted from 0.
  uint32_t channel;
  // A `FLOW_` code.
  uint32_t kind;
  // The index of the operand, region or result group.
  uint32_t group;
  // How many leading values are not part of the channel.
  uint32_t offset;
} DynpassFlowRecord;

// A way in which control may pass between an operation and its regions.
typedef struct DynpassEdgeRecord {
  // The index of the region group that is left, or `NONE` when the operation starts.
  uint32_t from;
  // The index of the region group that is entered, or `NONE` when the operation ends.
  uint32_t to;
} DynpassEdgeRecord;

// Something that an operation answers to passes, such as `load(memref, indices)`. Since level 2.
typedef struct DynpassInterfaceRecord {
  // The name, a string node.
  DynpassNodeId name;
  // String nodes: the names of groups, attributes or operations.
  struct DynpassSlice arguments;
} DynpassInterfaceRecord;

// Some memory.
typedef struct DynpassMemoryLocation {
  // A pointer or a memref. Without one, all that code elsewhere can reach when `access` runs.
  DynpassValueId pointer;
  // The operation whose alias tags and subscripts apply, if any.
  DynpassOpId access;
  // Bytes from the pointer on, or a `SIZE_` code. For a memref, 1 is the element at the subscripts.
  uint64_t size;
} DynpassMemoryLocation;

// A pointer as `base + index * scale + offset`, in bytes.
typedef struct DynpassAddress {
  // What it is computed from.
  DynpassValueId base;
  // An integer, if a variable takes part.
  DynpassValueId index;
  // The bytes for each step of the index.
  int64_t scale;
  // The constant part.
  int64_t offset;
  // Whether a narrow index is extended with zeroes, rather than with its sign.
  bool is_unsigned;
} DynpassAddress;

// What a pointer points into.
typedef struct DynpassMemoryObject {
  // The earliest value that is known to point into it.
  DynpassValueId value;
  // Whether that is an allocation, a global or a `noalias` argument, and so distinct from all others.
  bool is_identified;
  // Whether nothing can read it once the function has returned.
  bool dies_on_return;
  // Whether nothing can read it once the function has unwound.
  bool dies_on_unwind;
  // The bytes from `value` to its end, or `SIZE_UNKNOWN`.
  uint64_t size;
} DynpassMemoryObject;

// The table of `alias@1` and of `basic-alias@1`.
typedef struct DynpassAliasQueries {
  // An `ALIAS_` code.
  uint32_t (*alias)(void *state,
                    struct DynpassUnit *unit,
                    struct DynpassMemoryLocation a,
                    struct DynpassMemoryLocation b);
  // The `MemoryAccess`es of an operation, without those of its regions.
  struct DynpassSlice (*accesses)(void *state, struct DynpassUnit *unit, DynpassOpId op);
  // How a pointer is computed.
  struct DynpassAddress (*address)(void *state, struct DynpassUnit *unit, DynpassValueId pointer);
  // What a pointer points into.
  struct DynpassMemoryObject (*object)(void *state, struct DynpassUnit *unit, DynpassValueId pointer);
} DynpassAliasQueries;

// One thing that an operation may read or write.
typedef struct DynpassMemoryAccess {
  // Where, if the resource is memory.
  struct DynpassMemoryLocation location;
  // Two accesses that share no bit never conflict. A read of constant memory has none.
  uint64_t groups;
  // The name of a resource, or a `RESOURCE_` code.
  DynpassNodeId resource;
  // `ACCESS_` flags.
  uint8_t mod_ref;
} DynpassMemoryAccess;

// The table of `memory-ssa@1`.
typedef struct DynpassMemorySsaQueries {
  // All `MemoryState`s, by number.
  struct DynpassSlice (*states)(void *state, struct DynpassUnit *unit);
  // The numbers of the states that meet in a phi.
  struct DynpassSlice (*incoming)(void *state, struct DynpassUnit *unit, uint32_t phi);
  // The state in which an operation starts.
  uint32_t (*before)(void *state, struct DynpassUnit *unit, DynpassOpId op);
  // The state in which it ends.
  uint32_t (*after)(void *state, struct DynpassUnit *unit, DynpassOpId op);
  // The state since which nothing has changed what an operation reads.
  uint32_t (*clobber)(void *state, struct DynpassUnit *unit, DynpassOpId op);
  // The same for one access, going back from the state `from`, and no further than to `floor`.
  uint32_t (*clobber_between)(void *state,
                              struct DynpassUnit *unit,
                              struct DynpassMemoryAccess read,
                              uint32_t from,
                              uint32_t floor);
} DynpassMemorySsaQueries;

// A state of memory: that at the function's entry, which is number 0, that after a write, or a phi.
typedef struct DynpassMemoryState {
  // The operation that writes, unless this is the entry or a phi.
  DynpassOpId writer;
  // The block in which the state begins, unless this is the entry.
  DynpassBlockId block;
  // The nearest state that dominates it, which has a lower number.
  uint32_t parent;
} DynpassMemoryState;

// The table of `loops@1`.
typedef struct DynpassLoopQueries {
  // All `Loop`s, by number. Each comes before the loops around it.
  struct DynpassSlice (*loops)(void *state, struct DynpassUnit *unit);
  // The blocks of a loop and of those inside it, each after its dominators.
  struct DynpassSlice (*blocks)(void *state, struct DynpassUnit *unit, uint32_t number);
  // The number of the innermost loop that holds a block, if any.
  uint32_t (*innermost)(void *state, struct DynpassUnit *unit, DynpassBlockId block);
  // Whether a loop holds a block.
  bool (*contains)(void *state, struct DynpassUnit *unit, uint32_t number, DynpassBlockId block);
} DynpassLoopQueries;

// A natural loop.
typedef struct DynpassLoop {
  // The block through which it is entered.
  DynpassBlockId header;
  // The only block outside that leads to the header, if there is one and it leads nowhere else.
  DynpassBlockId preheader;
  // The number of the loop around it, if any.
  uint32_t parent;
  // 1 for an outermost loop of its region.
  uint32_t depth;
} DynpassLoop;

// The table of `post-dominators@1`.
typedef struct DynpassPostDominatorQueries {
  // A `PostDominatorNode` for each block, by handle.
  struct DynpassSlice (*nodes)(void *state, struct DynpassUnit *unit);
  // The blocks that reach an exit, each followed directly by all that it post-dominates.
  struct DynpassSlice (*preorder)(void *state, struct DynpassUnit *unit);
} DynpassPostDominatorQueries;

// A block's place in the post-dominator tree of its region.
typedef struct DynpassPostDominatorNode {
  // Its immediate post-dominator, if that is a block.
  DynpassBlockId parent;
  // Its place in `preorder`.
  uint32_t start;
  // The end of what it post-dominates there. It equals `start` if the block reaches no exit.
  uint32_t end;
} DynpassPostDominatorNode;

// The table of `call-graph@1`. A function is the operation of the top level that declares it.
typedef struct DynpassCallGraphQueries {
  // The functions that one calls by name.
  struct DynpassSlice (*callees)(void *state, struct DynpassUnit *unit, DynpassOpId caller);
  // The functions that call one by name.
  struct DynpassSlice (*callers)(void *state, struct DynpassUnit *unit, DynpassOpId callee);
  // All functions, each after its callees, apart from those that call it back.
  struct DynpassSlice (*bottom_up)(void *state, struct DynpassUnit *unit);
  // Whether calls by name lead from a function back to itself.
  bool (*is_recursive)(void *state, struct DynpassUnit *unit, DynpassOpId function);
  // Whether a function has a call that names no function.
  bool (*calls_indirectly)(void *state, struct DynpassUnit *unit, DynpassOpId caller);
} DynpassCallGraphQueries;

// The empty dictionary.
#define DYNPASS_EMPTY_DICTIONARY 0

// ---- Declaring a plugin -------------------------------------------------------------------------------------
//
//   static void run(void *options, void *summary, DynpassUnit *function) { ... }
//   DYNPASS_PASS(my_pass, "my-pass", .summary = "What it does.", .run = run);
//   DYNPASS_PLUGIN("my-plugin", "0.1.0", my_pass)

#ifdef __cplusplus
#define DYNPASS_EXTERN_ extern "C"
#else
#define DYNPASS_EXTERN_
#endif

#ifdef __APPLE__
#define DYNPASS_RECORD_ __attribute__((used, section("__DATA,dynpass_meta"))) static const char
#elif defined(__has_attribute) && __has_attribute(retain)
#define DYNPASS_RECORD_ __attribute__((used, retain, section("dynpass_meta"))) static const char
#else
#define DYNPASS_RECORD_ __attribute__((used, section("dynpass_meta"))) static const char
#endif

#define DYNPASS_QUOTE_(text) #text
#define DYNPASS_SPELL_(macro) DYNPASS_QUOTE_(macro)

// The host's functions, such as `dynpass->create_op`. `DYNPASS_PLUGIN` defines and sets it.
extern __attribute__((visibility("hidden"))) const DynpassHostLevel1 *dynpass;
extern __attribute__((visibility("hidden"))) const DynpassHostLevel2 *dynpass2;

// The fields of a slice of a whole array, for an initialiser: `.options = DYNPASS_LIST(options)`.
#define DYNPASS_LIST(array) {(array), (uint32_t)(sizeof(array) / sizeof *(array)), (uint32_t)sizeof *(array)}

// Defines `variable` as a pass. The rest are designated fields of `DynpassPassDescriptor`, in its order.
#define DYNPASS_PASS(variable, pass_name, ...)                      \
  DYNPASS_RECORD_ dynpass_record_##variable[] = "pass " pass_name; \
  static const DynpassPassDescriptor variable = {.name = pass_name, __VA_ARGS__}

// Says which analyses a pass asks for, separated by spaces: `DYNPASS_REQUIRES(my_pass, "my-pass", "alias")`. For
// an analysis, the name is its interface with the `@`.
#define DYNPASS_REQUIRES(variable, user_name, interfaces) \
  DYNPASS_RECORD_ dynpass_requires_##variable[] = "requires " user_name " " interfaces

// Defines `variable` as an analysis with this struct of queries. The rest are designated fields of
// `DynpassAnalysisDescriptor`, from `compute` on.
#define DYNPASS_ANALYSIS(variable, interface_name, description, queries, ...)   \
  DYNPASS_RECORD_ dynpass_record_##variable[] = "analysis " interface_name;    \
  static const DynpassAnalysisDescriptor variable = {                          \
      .name = interface_name, .summary = description, .table = &(queries), .table_size = sizeof(queries), __VA_ARGS__}

// Defines the plugin, with its passes. One of these four stands once in a library.
#define DYNPASS_PLUGIN(plugin_name, plugin_version, ...) \
  DYNPASS_ENTRY_(plugin_name, plugin_version, DYNPASS_KEEP_(DynpassPassDescriptor, passes, __VA_ARGS__))

// Defines the plugin, with an array of the texts of its dialect files, and its passes.
#define DYNPASS_PLUGIN_WITH_DIALECTS(plugin_name, plugin_version, dialect_texts, ...)                    \
  DYNPASS_ENTRY_(plugin_name, plugin_version, DYNPASS_KEEP_(DynpassPassDescriptor, passes, __VA_ARGS__); \
                 plugin.dialects = DYNPASS_SLICE(dialect_texts, sizeof(dialect_texts) / sizeof(char *)))

// Defines the plugin, with its analyses.
#define DYNPASS_PLUGIN_OF_ANALYSES(plugin_name, plugin_version, ...) \
  DYNPASS_ENTRY_(plugin_name, plugin_version, DYNPASS_KEEP_(DynpassAnalysisDescriptor, analyses, __VA_ARGS__))

// Defines the plugin, with its analyses in parentheses, and its passes.
#define DYNPASS_PLUGIN_WITH_ANALYSES(plugin_name, plugin_version, analysis_list, ...)                    \
  DYNPASS_ENTRY_(plugin_name, plugin_version, DYNPASS_KEEP_(DynpassPassDescriptor, passes, __VA_ARGS__); \
                 DYNPASS_KEEP_(DynpassAnalysisDescriptor, analyses, DYNPASS_UNPACK_ analysis_list))

#define DYNPASS_UNPACK_(...) __VA_ARGS__

#define DYNPASS_KEEP_(type, field, ...)                             \
  do {                                                              \
    const type listed[] = {__VA_ARGS__};                            \
    static type kept[sizeof listed / sizeof *listed];               \
    memcpy(kept, listed, sizeof listed);                            \
    plugin.field = DYNPASS_SLICE(kept, sizeof kept / sizeof *kept); \
  } while (0)

#define DYNPASS_ENTRY_(plugin_name, plugin_version, ...)                                                \
  DYNPASS_RECORD_ dynpass_record[] =                                                                    \
      "plugin " DYNPASS_SPELL_(DYNPASS_ABI_LEVEL) " " plugin_name " " plugin_version;                   \
  const DynpassHostLevel1 *dynpass;                                                                     \
  const DynpassHostLevel2 *dynpass2;                                                                    \
  DYNPASS_EXTERN_ __attribute__((visibility("default"))) const DynpassPluginDescriptor *dynpass_plugin( \
      const DynpassHost *host) {                                                                        \
    static DynpassPluginDescriptor plugin;                                                              \
    __VA_ARGS__;                                                                                        \
    dynpass = host->level1;                                                                             \
    dynpass2 = host->level2;                                                                            \
    plugin.size = sizeof plugin;                                                                        \
    plugin.name = plugin_name;                                                                          \
    plugin.version = plugin_version;                                                                    \
    return &plugin;                                                                                     \
  }

// ---- Slices and texts ---------------------------------------------------------------------------------------

static inline DynpassSlice dynpass_slice(const void *data, size_t len, size_t stride) {
  DynpassSlice slice = {data, (uint32_t)len, (uint32_t)stride};
  return slice;
}

// A slice of `count` elements from `pointer`.
#define DYNPASS_SLICE(pointer, count) dynpass_slice((pointer), (count), sizeof *(pointer))

// A function, so that a slice that comes from a call is asked for once.
static inline const void *dynpass_at_(DynpassSlice slice, size_t index) {
  return (const char *)slice.data + index * slice.stride;
}

// A pointer to element `index` of a slice, as a `type`. The index is not checked.
#define DYNPASS_AT(type, slice, index) ((const type *)dynpass_at_((slice), (index)))

// A terminated string as a text.
static inline DynpassText dynpass_text(const char *string) {
  DynpassText text = {string, strlen(string)};
  return text;
}

// Whether a text is this string.
static inline bool dynpass_text_is(DynpassText text, const char *string) {
  return text.len == strlen(string) && (text.len == 0 || memcmp(text.data, string, text.len) == 0);
}

// ---- Reading the IR -----------------------------------------------------------------------------------------
//
// `ir` is `dynpass->tables(unit)`. It stays valid, but an edit outdates the pointers that these return.
// Handles are not checked here, unlike in the host's functions.

static inline const DynpassOpRecord *dynpass_op(const DynpassTables *ir, DynpassOpId op) {
  return DYNPASS_AT(DynpassOpRecord, ir->ops, op);
}

static inline const DynpassBlockRecord *dynpass_block(const DynpassTables *ir, DynpassBlockId block) {
  return DYNPASS_AT(DynpassBlockRecord, ir->blocks, block);
}

static inline const DynpassRegionRecord *dynpass_region(const DynpassTables *ir, DynpassRegionId region) {
  return DYNPASS_AT(DynpassRegionRecord, ir->regions, region);
}

static inline const DynpassValueRecord *dynpass_value(const DynpassTables *ir, DynpassValueId value) {
  return DYNPASS_AT(DynpassValueRecord, ir->values, value);
}

// The lists of an operation and of a block. Their records have the counts.
static inline const DynpassValueId *dynpass_operands(const DynpassTables *ir, DynpassOpId op) {
  return DYNPASS_AT(uint32_t, ir->lists, dynpass_op(ir, op)->list);
}

static inline const DynpassValueId *dynpass_results(const DynpassTables *ir, DynpassOpId op) {
  return dynpass_operands(ir, op) + dynpass_op(ir, op)->operand_count;
}

static inline const DynpassBlockId *dynpass_successors(const DynpassTables *ir, DynpassOpId op) {
  return dynpass_results(ir, op) + dynpass_op(ir, op)->result_count;
}

static inline const DynpassRegionId *dynpass_regions(const DynpassTables *ir, DynpassOpId op) {
  return dynpass_successors(ir, op) + dynpass_op(ir, op)->successor_count;
}

static inline const DynpassValueId *dynpass_arguments(const DynpassTables *ir, DynpassBlockId block) {
  return DYNPASS_AT(uint32_t, ir->lists, dynpass_block(ir, block)->list);
}

// Whether the operation has this name.
static inline bool dynpass_is(const DynpassTables *ir, DynpassOpId op, const char *name) {
  return dynpass_text_is(dynpass_op(ir, op)->description->name, name);
}

// Whether the operation has any of these `DYNPASS_TRAIT_` flags.
static inline bool dynpass_has(const DynpassTables *ir, DynpassOpId op, uint64_t traits) {
  return (dynpass_op(ir, op)->description->traits & traits) != 0;
}

// The first operation of these blocks, or of the operation's regions from `index` on.
static inline DynpassOpId dynpass_first_in_(const DynpassTables *ir, DynpassBlockId block, DynpassOpId op, uint32_t index) {
  for (;;) {
    for (; block != DYNPASS_NONE; block = dynpass_block(ir, block)->next)
      if (dynpass_block(ir, block)->first != DYNPASS_NONE) return dynpass_block(ir, block)->first;
    if (index >= dynpass_op(ir, op)->region_count) return DYNPASS_NONE;
    block = dynpass_region(ir, dynpass_regions(ir, op)[index++])->first;
  }
}

// The operation that follows `op` and all that it holds in the text, or `DYNPASS_NONE`.
static inline DynpassOpId dynpass_skip(const DynpassTables *ir, DynpassOpId op) {
  DynpassOpId next;
  while ((next = dynpass_op(ir, op)->next) == DYNPASS_NONE && dynpass_op(ir, op)->block != DYNPASS_NONE) {
    const DynpassBlockRecord *block = dynpass_block(ir, dynpass_op(ir, op)->block);
    const DynpassRegionRecord *region = dynpass_region(ir, block->region);
    op = region->op;
    if ((next = dynpass_first_in_(ir, block->next, op, region->index + 1)) != DYNPASS_NONE) break;
  }
  return next;
}

// The operation that follows `op` in the text, inside it or after it; or `DYNPASS_NONE`.
static inline DynpassOpId dynpass_next(const DynpassTables *ir, DynpassOpId op) {
  DynpassOpId inner = dynpass_first_in_(ir, DYNPASS_NONE, op, 0);
  return inner != DYNPASS_NONE ? inner : dynpass_skip(ir, op);
}

// Loops over every operation below the root. The loop's body may erase `op` if it holds no operations.
#define DYNPASS_FOR_EACH_OP(op, ir)                                                    \
  for (DynpassOpId op = dynpass_next(ir, (ir)->root), op##_next_;                      \
       op != DYNPASS_NONE && (op##_next_ = dynpass_next(ir, op), true); op = op##_next_)

// ---- Types and attributes -----------------------------------------------------------------------------------
//
// `dynpass->parse_type` and `dynpass->parse_attribute` make any of them from text.

// The node of this `DYNPASS_NODE_` kind and contents, or `DYNPASS_NONE` if they break its rules.
static inline DynpassNodeId dynpass_make(uint32_t kind, DynpassSlice children, DynpassSlice integers, const char *bytes) {
  DynpassNodeKey key = {kind, children, integers, dynpass_text(bytes)};
  return dynpass->intern(&key);
}

static inline DynpassNodeId dynpass_string(const char *text) {
  return dynpass_make(DYNPASS_NODE_STRING, dynpass_slice(NULL, 0, 0), dynpass_slice(NULL, 0, 0), text);
}

// `@name`.
static inline DynpassNodeId dynpass_symbol(const char *name) {
  DynpassNodeId string = dynpass_string(name);
  return dynpass_make(DYNPASS_NODE_SYMBOL, DYNPASS_SLICE(&string, 1), dynpass_slice(NULL, 0, 0), "");
}

// An integer of this type. The value must lie in the type's range, read as signed.
static inline DynpassNodeId dynpass_integer(DynpassNodeId type, int64_t value) {
  return dynpass_make(DYNPASS_NODE_INTEGER, DYNPASS_SLICE(&type, 1), DYNPASS_SLICE(&value, 1), "");
}

// Whether the node is an integer that fits `*value`, which then holds it.
static inline bool dynpass_as_integer(DynpassNodeId id, int64_t *value) {
  const DynpassNodeRecord *node = dynpass->node(id);
  if (!node || node->key.kind != DYNPASS_NODE_INTEGER || node->key.integers.len != 1) return false;
  *value = *DYNPASS_AT(int64_t, node->key.integers, 0);
  return true;
}

// The value of a dictionary's entry, or `DYNPASS_NONE`.
static inline DynpassNodeId dynpass_get(DynpassNodeId dictionary, const char *name) {
  DynpassSlice entries = dynpass->node(dictionary)->key.children;
  for (uint32_t index = 0; index + 1 < entries.len; index += 2)
    if (dynpass_text_is(dynpass->node(*DYNPASS_AT(uint32_t, entries, index))->key.bytes, name))
      return *DYNPASS_AT(uint32_t, entries, index + 1);
  return DYNPASS_NONE;
}

// The dictionary with one entry added or replaced; or removed, if `value` is `DYNPASS_NONE`.
static inline DynpassNodeId dynpass_with(DynpassNodeId dictionary, const char *name, DynpassNodeId value) {
  return dynpass->with_entry(dictionary, dynpass_text(name), value);
}

// The operation's property of this name, or else its attribute; or `DYNPASS_NONE`.
static inline DynpassNodeId dynpass_attr(const DynpassTables *ir, DynpassOpId op, const char *name) {
  DynpassNodeId property = dynpass_get(dynpass_op(ir, op)->properties, name);
  return property != DYNPASS_NONE ? property : dynpass_get(dynpass_op(ir, op)->attributes, name);
}

// The attribute of a constant value, in either format; or `DYNPASS_NONE`.
static inline DynpassNodeId dynpass_constant(const DynpassTables *ir, DynpassValueId value) {
  const DynpassValueRecord *record = dynpass_value(ir, value);
  if (record->kind == DYNPASS_VALUE_CONSTANT) return record->owner;
  bool is_constant = record->kind == DYNPASS_VALUE_RESULT && dynpass_has(ir, record->owner, DYNPASS_TRAIT_CONSTANT);
  return is_constant ? dynpass_attr(ir, record->owner, "value") : DYNPASS_NONE;
}

// ---- Editing and reporting ----------------------------------------------------------------------------------

static inline DynpassPlace dynpass_before(const DynpassTables *ir, DynpassOpId op) {
  DynpassPlace place = {dynpass_op(ir, op)->block, op};
  return place;
}

static inline DynpassPlace dynpass_after(const DynpassTables *ir, DynpassOpId op) {
  DynpassPlace place = {dynpass_op(ir, op)->block, dynpass_op(ir, op)->next};
  return place;
}

static inline DynpassPlace dynpass_end_of(DynpassBlockId block) {
  DynpassPlace place = {block, DYNPASS_NONE};
  return place;
}

// An operation of this name with nothing else, to fill in and give to `dynpass->create_op`.
static inline DynpassOpSpec dynpass_spec(const char *name) {
  DynpassSlice none = {NULL, 0, 0};
  DynpassOpSpec spec = {dynpass_text(name), none, none, none, 0, DYNPASS_EMPTY_DICTIONARY, DYNPASS_EMPTY_DICTIONARY, DYNPASS_NONE};
  return spec;
}

static inline bool dynpass_erase(DynpassUnit *unit, DynpassOpId op) {
  return dynpass->erase_ops(unit, DYNPASS_SLICE(&op, 1));
}

// Redirects all uses of a value to another.
static inline bool dynpass_replace(DynpassUnit *unit, DynpassValueId from, DynpassValueId to) {
  DynpassReplacement replacement = {from, to};
  return dynpass->replace_values(unit, DYNPASS_SLICE(&replacement, 1));
}

// Reports a message of a `DYNPASS_SEVERITY_` at an operation.
static inline bool dynpass_emit(DynpassUnit *unit, uint32_t severity, DynpassOpId op, const char *message) {
  return dynpass->emit(unit, severity, op, dynpass_text(message));
}

// Adds to one of the pass's counters.
static inline void dynpass_count(DynpassUnit *unit, const char *counter, uint64_t amount) {
  dynpass->count(unit, dynpass_text(counter), amount);
}

#endif
