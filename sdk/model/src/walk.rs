//! Moving around a body. No walk recurses or allocates.

use std::iter::successors;

use crate::{Block, Body, Op, Place, Region, Traits, Value};

impl Body {
    /// The block's operations, in order.
    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + Clone + '_ {
        successors(self.first_op(block), |&op| self.next(op))
    }

    /// The block's operations, last first.
    #[inline]
    pub fn ops_reversed(&self, block: Block) -> impl Iterator<Item = Op> + Clone + '_ {
        successors(self.last_op(block), |&op| self.previous(op))
    }

    /// The region's blocks, in order.
    #[inline]
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> + Clone + '_ {
        successors(self.entry(region), |&block| self.next_block(block))
    }

    /// The blocks of all the operation's regions, in order.
    #[inline]
    pub fn child_blocks(&self, op: Op) -> impl Iterator<Item = Block> + Clone + '_ {
        self.regions(op).iter().flat_map(|&region| self.blocks(region))
    }

    /// The entry block of the operation's first region: the body of a loop or a function.
    pub fn body_block(&self, op: Op) -> Option<Block> {
        self.entry(*self.regions(op).first()?)
    }

    /// The block's last operation, if it is a terminator or might be one because nothing describes it.
    #[inline]
    pub fn terminator(&self, block: Block) -> Option<Op> {
        self.last_op(block).filter(|&op| self.has(op, Traits::TERMINATOR) || !self.has(op, Traits::DESCRIBED))
    }

    /// The blocks to which control may pass from this one, with repeats.
    #[inline]
    pub fn block_successors(&self, block: Block) -> &[Block] {
        self.terminator(block).map_or(&[], |terminator| self.successors(terminator))
    }

    /// Whether the block is the first of its region.
    #[inline]
    pub fn is_entry(&self, block: Block) -> bool {
        self.block_record(block).previous == dynpass_abi::NONE
    }

    /// The operation that holds the block.
    #[inline]
    pub fn block_parent(&self, block: Block) -> Option<Op> {
        self.owner_of(self.region_of(block)?)
    }

    /// The operation that holds this one.
    #[inline]
    pub fn parent(&self, op: Op) -> Option<Op> {
        self.block_parent(self.block_of(op)?)
    }

    /// The operations that hold this one, innermost first.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> + Clone + '_ {
        successors(self.parent(op), |&op| self.parent(op))
    }

    /// Whether `inner` is `outer` or lies inside it.
    pub fn contains(&self, outer: Op, inner: Op) -> bool {
        inner == outer || self.ancestors(inner).any(|ancestor| ancestor == outer)
    }

    /// Whether the value is defined in one of the regions of `op`, at any depth.
    pub fn is_defined_inside(&self, value: Value, op: Op) -> bool {
        self.defining_block(value)
            .and_then(|block| self.block_parent(block))
            .is_some_and(|parent| self.contains(op, parent))
    }

    /// The block of a place, and the operation before which it lies. The root has no place beside it.
    pub fn locate(&self, place: Place) -> Option<(Block, Option<Op>)> {
        Some(match place {
            Place::Before(op) => (self.block_of(op)?, Some(op)),
            Place::After(op) => (self.block_of(op)?, self.next(op)),
            Place::Start(block) => (block, self.first_op(block)),
            Place::End(block) => (block, None),
        })
    }

    /// Every operation below the root, each before those that it holds.
    #[inline]
    pub fn walk(&self) -> impl Iterator<Item = Op> + Clone + '_ {
        self.walk_from(self.root()).skip(1)
    }

    /// `top`, then every operation inside it, each before those that it holds.
    #[inline]
    pub fn walk_from(&self, top: Op) -> impl Iterator<Item = Op> + Clone + '_ {
        successors(Some(top), move |&op| match self.next(op) {
            Some(next) if op != top && self.op_record(op).region_count == 0 => Some(next),
            _ => self.enter_or_leave(op, top),
        })
    }

    /// The rare step of a walk, kept apart so that the usual one is inlined.
    #[inline(never)]
    fn enter_or_leave(&self, op: Op, top: Op) -> Option<Op> {
        // Most often a block has ended, and the next one goes on.
        if op != top
            && self.op_record(op).region_count == 0
            && let Some(first) = self.block_of(op).and_then(|block| self.first_op(self.next_block(block)?))
        {
            return Some(first);
        }
        self.first_inside(self.regions(op)).or_else(|| self.following(op, top))
    }

    /// The operation that a walk of `top` reaches after `op` and all that it holds.
    #[inline]
    pub fn following(&self, mut op: Op, top: Op) -> Option<Op> {
        while op != top {
            if let Some(next) = self.next(op) {
                return Some(next);
            }
            let block = self.block_of(op)?;
            if let Some(next) =
                successors(self.next_block(block), |&b| self.next_block(b)).find_map(|b| self.first_op(b))
            {
                return Some(next);
            }
            let region = self.region_of(block)?;
            op = self.owner_of(region)?;
            if let Some(next) = self.first_inside(&self.regions(op)[self.region_index(region) + 1..]) {
                return Some(next);
            }
        }
        None
    }

    /// The region's place among those of its operation.
    #[inline]
    pub fn region_index(&self, region: Region) -> usize {
        self.region_record(region).index as usize
    }

    #[inline]
    fn first_inside(&self, regions: &[Region]) -> Option<Op> {
        regions.iter().find_map(|&region| self.blocks(region).find_map(|block| self.first_op(block)))
    }
}
