//! Everyday edits, made of the host's basic ones.

use std::ops::Range;

use crate::{Arity, Attr, Block, Definition, Function, Name, Op, Place, Region, Traits, Type, Value, name};

impl Function {
    /// Erases an operation with all that it holds.
    #[track_caller]
    pub fn erase(&mut self, op: Op) {
        self.erase_ops(&[op]);
    }

    /// Moves an operation.
    #[track_caller]
    pub fn move_op(&mut self, op: Op, place: Place) {
        self.move_ops(&[op], place);
    }

    /// Copies an operation with all that it holds.
    #[track_caller]
    pub fn clone_op(&mut self, op: Op, place: Place) -> Op {
        self.clone_ops(&[op], &[], place)[0]
    }

    /// Redirects all uses of a value to another.
    #[track_caller]
    pub fn replace_value(&mut self, old: Value, new: Value) {
        self.replace_values(&[(old, new)]);
    }

    /// Redirects the uses of an operation's results to these values, and erases it.
    #[track_caller]
    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        assert_eq!(
            self.results(op).len(),
            values.len(),
            "an operation is replaced by one value for each result"
        );
        let pairs: smallvec::SmallVec<[_; 2]> =
            self.results(op).iter().copied().zip(values.iter().copied()).collect();
        self.replace_values(&pairs);
        self.erase(op);
    }

    /// Sets one property.
    #[track_caller]
    pub fn set_property(&mut self, op: Op, name: impl Into<Name>, value: impl Into<Attr>) {
        self.set_properties(op, self.properties(op).with(name, value));
    }

    /// Sets one attribute that is not part of the operation's meaning.
    #[track_caller]
    pub fn set_attribute(&mut self, op: Op, name: impl Into<Name>, value: impl Into<Attr>) {
        self.set_attributes(op, self.attributes(op).with(name, value));
    }

    /// Keeps the operands whose indices pass, and updates the sizes of their groups. A phi loses the
    /// incoming blocks of the others.
    #[track_caller]
    pub fn retain_operands(&mut self, op: Op, keep: impl Fn(usize) -> bool) {
        fn kept<T: Copy>(items: &[T], keep: impl Fn(usize) -> bool) -> Vec<T> {
            items.iter().enumerate().filter(|&(index, _)| keep(index)).map(|(_, &item)| item).collect()
        }
        let operands = kept(self.operands(op), &keep);
        if operands.len() == self.operands(op).len() {
            return;
        }
        let size = |range: Range<usize>| range.filter(|&index| keep(index)).count() as i64;
        let (groups, mut properties) = (self.description(op).operands(), self.properties(op));
        if self.has(op, Traits::OPERAND_SEGMENTS) {
            let sizes = (0..groups.len()).map(|group| size(self.operand_range(op, group)));
            properties = properties.with(name!("operandSegmentSizes"), Attr::integer_array(32, sizes));
        }
        for (index, group) in groups.enumerate() {
            if let Arity::Nested(sizes) = group.arity {
                properties = properties.with(
                    sizes,
                    Attr::integer_array(32, self.operand_lists(op, index).into_iter().map(size)),
                );
            }
        }
        if self.has(op, Traits::PHI) {
            self.set_successors(op, &kept(self.successors(op), &keep));
        }
        self.set_properties(op, properties);
        self.set_operands(op, &operands);
    }

    /// Creates a block with arguments of these types at the end of a region.
    #[track_caller]
    pub fn append_block(&mut self, region: Region, argument_types: &[Type]) -> Block {
        let block = self.insert_block(region, None);
        for (index, &ty) in argument_types.iter().enumerate() {
            self.insert_argument(block, index, ty);
        }
        block
    }

    /// Moves `op` and all that follows it into a new block after its own, which is left without a terminator.
    #[track_caller]
    pub fn split_block(&mut self, op: Op) -> Block {
        let block = self.block_of(op).expect("the root is in no block");
        let region = self.region_of(block).expect("a block that holds an operation is in a region");
        let tail = self.insert_block(region, self.next_block(block));
        let ops: Vec<Op> = std::iter::successors(Some(op), |&op| self.next(op)).collect();
        self.move_ops(&ops, Place::End(tail));
        tail
    }

    /// Moves all blocks of a region to the end of another.
    #[track_caller]
    pub fn move_region(&mut self, from: Region, to: Region) {
        for block in self.blocks(from).collect::<Vec<_>>() {
            self.move_block(block, to, None);
        }
    }

    /// Erases all blocks of a region.
    #[track_caller]
    pub fn clear_region(&mut self, region: Region) {
        self.erase_blocks(&self.blocks(region).collect::<Vec<_>>());
    }

    /// Makes debug records that speak of erased values say that those are gone. A pass that erases values
    /// calls this once, at its end.
    pub fn release_debug_uses(&mut self) {
        if !self.is_llvm() {
            return;
        }
        for op in self.walk().filter(|&op| self.has(op, Traits::DEBUG)).collect::<Vec<_>>() {
            for index in 0..self.operands(op).len() {
                let operand = self.operands(op)[index];
                if self.definition(operand) == Definition::Undefined {
                    let poison = self.constant_value(self.type_of(operand), Attr::tagged("poison", &[]));
                    self.set_operand(op, index, poison);
                }
            }
        }
    }
}
