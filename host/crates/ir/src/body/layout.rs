//! The order of operations in blocks, and of blocks in regions: placing, moving and erasing them.

use dynpass_abi::{NONE, OP_ERASED, VALUE_UNDEFINED};
use smallvec::SmallVec;

use super::BodyBuf;
use crate::{Block, Op, Region, Value};

/// Defines how one kind of item is put into, and taken out of, its parent's doubly linked list.
macro_rules! linked_list {
    ($(#[$doc:meta])* $insert:ident, $detach:ident: $item:ident($item_record:ident, $item_mut:ident)
     in $parent:ident($field:ident, $parent_record:ident, $parent_mut:ident)) => {
        $(#[$doc])*
        #[inline]
        pub fn $insert(&mut self, item: $item, parent: $parent, before: Option<$item>) {
            if before == Some(item) {
                return;
            }
            self.$detach(item);
            let previous = match before {
                Some(next) => std::mem::replace(&mut self.$item_mut(next).previous, item.as_u32()),
                None => std::mem::replace(&mut self.$parent_mut(parent).last, item.as_u32()),
            };
            match $item::from_raw(previous) {
                Some(previous) => self.$item_mut(previous).next = item.as_u32(),
                None => self.$parent_mut(parent).first = item.as_u32(),
            }
            let record = self.$item_mut(item);
            (record.$field, record.previous, record.next) = (parent.as_u32(), previous, $item::to_raw(before));
        }

        #[inline]
        fn $detach(&mut self, item: $item) {
            let record = *self.$item_record(item);
            let Some(parent) = $parent::from_raw(record.$field) else { return };
            match $item::from_raw(record.previous) {
                Some(previous) => self.$item_mut(previous).next = record.next,
                None => self.$parent_mut(parent).first = record.next,
            }
            match $item::from_raw(record.next) {
                Some(next) => self.$item_mut(next).previous = record.previous,
                None => self.$parent_mut(parent).last = record.previous,
            }
            let record = self.$item_mut(item);
            (record.$field, record.previous, record.next) = (NONE, NONE, NONE);
        }
    };
}

impl BodyBuf {
    linked_list! {
        /// Puts an operation, new or not, before another of the block, or at its end.
        insert, detach: Op(op_record, op_mut) in Block(block, block_record, block_mut)
    }

    linked_list! {
        /// Puts a block, new or not, before another of the region, or at its end.
        insert_block, detach_block: Block(block_record, block_mut) in Region(region, region_record, region_mut)
    }

    /// Erases an operation with all that it holds. Uses of its values stay, for the verifier to find.
    pub fn erase(&mut self, op: Op) {
        let mut pending = SmallVec::<[Op; 8]>::from_slice(&[op]);
        while let Some(op) = pending.pop() {
            self.detach(op);
            self.touch(op);
            self.op_mut(op).flags |= OP_ERASED;
            for index in 0..self.results(op).len() {
                self.undefine(self.results(op)[index]);
            }
            for index in 0..self.regions(op).len() {
                let region = self.regions(op)[index];
                while let Some(block) = self.entry(region) {
                    pending.extend(self.ops(block));
                    self.retire(block);
                }
                self.region_mut(region).op = NONE;
            }
        }
    }

    /// Erases a block with all that it holds.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(op) = self.first_op(block) {
            self.erase(op);
        }
        self.retire(block);
    }

    fn retire(&mut self, block: Block) {
        self.detach_block(block);
        for index in 0..self.arguments(block).len() {
            self.undefine(self.arguments(block)[index]);
        }
    }

    pub(super) fn undefine(&mut self, value: Value) {
        self.value_mut(value).kind = VALUE_UNDEFINED;
    }
}
