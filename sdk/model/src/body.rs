//! Reading a body's tables.
#![allow(unsafe_code)]

use dynpass_abi::{self as abi, BlockRecord, OpRecord, RegionRecord, Tables, ValueRecord};

use crate::node::{Word, cast};
use crate::{Attr, Block, Description, Dictionary, Key, Op, Region, Traits, Type, Value, name};

/// One function, or the top level of a module, for reading.
///
/// Every method panics when it is given a handle that the body never had.
#[repr(transparent)]
pub struct Body(Tables);

// SAFETY: the tables cannot change while a `&Body` exists.
unsafe impl Sync for Body {}

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// An operation's result, and its index.
    Result(Op, usize),
    /// A block's argument, and its index.
    Argument(Block, usize),
    /// A constant that belongs to no operation, as in LLVM IR.
    Constant(Attr),
    /// It has been erased, or is not defined yet.
    Undefined,
}

#[cold]
#[track_caller]
fn foreign(handle: impl std::fmt::Display) -> ! {
    panic!("{handle} does not belong to this function")
}

macro_rules! records {
    ($($method:ident, $count:ident: $table:ident[$handle:ident] of $record:ident;)*) => {$(
        #[doc = concat!("The raw `", stringify!($record), "`.")]
        #[inline]
        #[track_caller]
        #[doc(hidden)]
        pub fn $method(&self, handle: $handle) -> &$record {
            // SAFETY: the table holds these records, and cannot change while `self` is borrowed.
            match unsafe { self.0.$table.get(handle.as_u32()) } {
                Some(record) => record,
                None => foreign(handle),
            }
        }

        #[doc = concat!("One more than the highest [`", stringify!($handle), "`], erased ones included: the size for a side table.")]
        #[inline]
        pub fn $count(&self) -> usize {
            self.0.$table.len as usize
        }
    )*};
}

impl Body {
    /// Wraps the host's tables.
    ///
    /// # Safety
    /// They must be as the ABI says, and not change for `'a`.
    #[inline]
    pub unsafe fn from_raw<'a>(tables: *const Tables) -> &'a Self {
        // SAFETY: the wrapper is transparent, and the caller vouches for the tables.
        unsafe { &*tables.cast() }
    }

    /// The tables, as the ABI has them.
    #[doc(hidden)]
    pub fn as_raw(&self) -> *const Tables {
        &self.0
    }

    records! {
        op_record, op_bound: ops[Op] of OpRecord;
        block_record, block_bound: blocks[Block] of BlockRecord;
        region_record, region_bound: regions[Region] of RegionRecord;
        value_record, value_bound: values[Value] of ValueRecord;
    }

    #[inline]
    fn list<T: Word>(&self, start: u32, count: u32) -> &[T] {
        // SAFETY: the table holds adjacent words, and cannot change while `self` is borrowed.
        let lists: &[u32] = unsafe { self.0.lists.packed() };
        cast(&lists[start as usize..start as usize + count as usize])
    }

    fn stored_name(&self, offset: u32) -> Option<&[u8]> {
        // SAFETY: the table holds bytes, and cannot change while `self` is borrowed.
        let names: &[u8] = unsafe { self.0.names.packed() };
        // Names are too short for `memchr` to pay.
        names.get(offset as usize..)?.split(|&byte| byte == 0).next()
    }

    /// The function or module operation that holds all the others.
    #[inline]
    pub fn root(&self) -> Op {
        Op::from_u32(self.0.root)
    }

    /// What kind of operation it is.
    #[inline]
    pub fn description(&self, op: Op) -> &'static Description {
        // SAFETY: the ABI says that a record's description is never null or freed.
        unsafe { Description::from_raw(self.op_record(op).description) }
    }

    /// The operation's full name, such as `arith.addi`.
    #[inline]
    pub fn name(&self, op: Op) -> &'static str {
        self.description(op).name()
    }

    /// Whether the operation has this name.
    #[inline]
    pub fn is(&self, op: Op, name: &str) -> bool {
        self.name(op) == name
    }

    /// The operation's traits.
    #[inline]
    pub fn traits(&self, op: Op) -> Traits {
        self.description(op).traits()
    }

    /// Whether the operation has any of these traits.
    #[inline]
    pub fn has(&self, op: Op, traits: Traits) -> bool {
        self.traits(op).intersects(traits)
    }

    /// The operation's operands.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        let record = self.op_record(op);
        self.list(record.list, record.operand_count)
    }

    /// The operation's results.
    #[inline]
    pub fn results(&self, op: Op) -> &[Value] {
        let record = self.op_record(op);
        self.list(record.list + record.operand_count, record.result_count)
    }

    /// The operation's first result. Panics if it has none.
    #[inline]
    #[track_caller]
    pub fn result(&self, op: Op) -> Value {
        self.results(op)[0]
    }

    /// The blocks to which a terminator may branch, or from which a phi's operands come.
    #[inline]
    pub fn successors(&self, op: Op) -> &[Block] {
        let record = self.op_record(op);
        self.list(record.list + record.operand_count + record.result_count, record.successor_count)
    }

    /// The operation's regions. An [outlined](Self::is_outlined) function has none here.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        let record = self.op_record(op);
        self.list(
            record.list + record.operand_count + record.result_count + record.successor_count,
            record.region_count,
        )
    }

    /// The attributes that belong to the operation's meaning.
    #[inline]
    pub fn properties(&self, op: Op) -> Dictionary {
        Dictionary::from_id(self.op_record(op).properties)
    }

    /// The operation's other attributes.
    #[inline]
    pub fn attributes(&self, op: Op) -> Dictionary {
        Dictionary::from_id(self.op_record(op).attributes)
    }

    /// The operation's property of this name, or else its attribute.
    #[inline]
    pub fn attr(&self, op: Op, key: impl Key) -> Option<Attr> {
        self.properties(op).get(key).or_else(|| self.attributes(op).get(key))
    }

    /// The location that the input gave the operation.
    pub fn location(&self, op: Op) -> Option<Attr> {
        Attr::from_raw(self.op_record(op).location)
    }

    /// The operation's byte offset in the input.
    pub fn position(&self, op: Op) -> Option<u32> {
        Some(self.op_record(op).position).filter(|&position| position != abi::NONE)
    }

    /// Whether the operation has been erased.
    #[inline]
    pub fn is_erased(&self, op: Op) -> bool {
        self.op_record(op).flags & abi::OP_ERASED != 0
    }

    /// Whether the operation declares a function whose regions live in a body of its own.
    #[inline]
    pub fn is_outlined(&self, op: Op) -> bool {
        self.op_record(op).flags & abi::OP_OUTLINED != 0
    }

    /// The block that holds the operation. The root has none.
    #[inline]
    pub fn block_of(&self, op: Op) -> Option<Block> {
        Block::from_raw(self.op_record(op).block)
    }

    /// The region that holds the block. An erased block has none.
    #[inline]
    pub fn region_of(&self, block: Block) -> Option<Region> {
        Region::from_raw(self.block_record(block).region)
    }

    /// The operation that holds the region. An erased region has none.
    #[inline]
    pub fn owner_of(&self, region: Region) -> Option<Op> {
        Op::from_raw(self.region_record(region).op)
    }

    /// The operation after this one in its block.
    #[inline]
    pub fn next(&self, op: Op) -> Option<Op> {
        Op::from_raw(self.op_record(op).next)
    }

    /// The operation before this one in its block.
    #[inline]
    pub fn previous(&self, op: Op) -> Option<Op> {
        Op::from_raw(self.op_record(op).previous)
    }

    /// The block's first operation.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        Op::from_raw(self.block_record(block).first)
    }

    /// The block's last operation.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        Op::from_raw(self.block_record(block).last)
    }

    /// The block after this one in its region.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        Block::from_raw(self.block_record(block).next)
    }

    /// The block's arguments.
    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        let record = self.block_record(block);
        self.list(record.list, record.argument_count)
    }

    /// The block's name, in formats where names matter.
    pub fn block_name(&self, block: Block) -> Option<&[u8]> {
        self.stored_name(self.block_record(block).name)
    }

    /// The region's first block.
    #[inline]
    pub fn entry(&self, region: Region) -> Option<Block> {
        Block::from_raw(self.region_record(region).first)
    }

    /// The value's type.
    #[inline]
    pub fn type_of(&self, value: Value) -> Type {
        Type::from_id(self.value_record(value).type_id)
    }

    /// Where the value comes from.
    #[inline]
    pub fn definition(&self, value: Value) -> Definition {
        let &ValueRecord { kind, owner, index, .. } = self.value_record(value);
        match kind {
            abi::VALUE_RESULT => Definition::Result(Op::from_u32(owner), index as usize),
            abi::VALUE_ARGUMENT => Definition::Argument(Block::from_u32(owner), index as usize),
            abi::VALUE_CONSTANT => Definition::Constant(Attr::from_id(owner)),
            _ => Definition::Undefined,
        }
    }

    /// The operation whose result the value is.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let Definition::Result(op, _) = self.definition(value) { Some(op) } else { None }
    }

    /// The block in which the value is defined. A free-standing constant has none.
    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.definition(value) {
            Definition::Result(op, _) => self.block_of(op),
            Definition::Argument(block, _) => Some(block),
            Definition::Constant(_) | Definition::Undefined => None,
        }
    }

    /// The value's attribute, if it is a free-standing constant or the result of a constant operation.
    pub fn constant(&self, value: Value) -> Option<Attr> {
        match self.definition(value) {
            Definition::Constant(attr) => Some(attr),
            Definition::Result(op, _) if self.has(op, Traits::CONSTANT) => self.attr(op, name!("value")),
            _ => None,
        }
    }

    /// The value as a number, if it is a constant integer that fits an `i64`.
    pub fn constant_integer(&self, value: Value) -> Option<i64> {
        self.constant(value)?.as_integer()
    }

    /// The value's name, in formats where names matter.
    pub fn value_name(&self, value: Value) -> Option<&[u8]> {
        self.stored_name(self.value_record(value).name)
    }
}
