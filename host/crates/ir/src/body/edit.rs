//! Changing the parts of operations, blocks and values.

use dynpass_abi::{self as abi};
use smallvec::SmallVec;

use super::{BodyBuf, Origin};
use crate::node::cast;
use crate::{Attr, Block, Definition, Dictionary, Op, Type, Value};

/// The parts of an operation's list, in their order.
#[derive(Clone, Copy)]
enum Part {
    Operands,
    Results,
    Successors,
    Regions,
}

impl BodyBuf {
    /// Puts `words` where the `old_length` words at `start` were, and returns where they now start.
    fn rewrite_list(&mut self, start: u32, old_length: usize, words: &[u32]) -> u32 {
        let mut lists = self.storage.lists();
        let mut start = start as usize;
        if words.len() > old_length {
            // The last list grows in place; any other moves to the end.
            if start + old_length != lists.len() {
                start = lists.len();
            }
            lists.resize(start + words.len(), 0);
        }
        lists[start..start + words.len()].copy_from_slice(words);
        start as u32
    }

    fn set_part(&mut self, op: Op, part: Part, words: &[u32]) {
        let mut parts = [
            cast(self.operands(op)),
            cast(self.results(op)),
            cast(self.successors(op)),
            cast(self.regions(op)),
        ];
        if parts[part as usize] == words {
            return;
        }
        let old_length = parts.iter().map(|part| part.len()).sum();
        parts[part as usize] = words;
        let counts = parts.map(|part| part.len() as u32);
        let list: SmallVec<[u32; 16]> = parts.into_iter().flatten().copied().collect();
        let start = self.rewrite_list(self.op_record(op).list, old_length, &list);
        self.touch(op);
        let record = self.op_mut(op);
        record.list = start;
        [record.operand_count, record.result_count, record.successor_count, record.region_count] = counts;
    }

    /// Changes one operand.
    #[inline]
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        if self.operands(op)[index] != value {
            self.touch(op);
            let start = self.op_mut(op).list as usize;
            self.storage.lists_mut()[start + index] = value.as_u32();
            self.uses.record_one(op, index, value);
        }
    }

    /// Changes all operands, leaving segment sizes as they are.
    pub fn set_operands(&mut self, op: Op, operands: &[Value]) {
        self.set_part(op, Part::Operands, cast(operands));
        self.uses.record(op, operands);
    }

    /// Changes all results: each is one that it has, or a new value. The others become undefined.
    pub fn set_results(&mut self, op: Op, results: &[Value]) {
        for index in 0..self.results(op).len() {
            self.undefine(self.results(op)[index]);
        }
        self.set_part(op, Part::Results, cast(results));
        self.define(results, abi::VALUE_RESULT, op.as_u32());
    }

    /// Changes all successors.
    pub fn set_successors(&mut self, op: Op, successors: &[Block]) {
        self.set_part(op, Part::Successors, cast(successors));
    }

    /// Changes all of a block's arguments, as [`Self::set_results`] changes results.
    pub fn set_arguments(&mut self, block: Block, arguments: &[Value]) {
        let old_length = self.arguments(block).len();
        for index in 0..old_length {
            self.undefine(self.arguments(block)[index]);
        }
        let start = self.rewrite_list(self.block_record(block).list, old_length, cast(arguments));
        let record = self.block_mut(block);
        (record.list, record.argument_count) = (start, arguments.len() as u32);
        self.define(arguments, abi::VALUE_ARGUMENT, block.as_u32());
    }

    /// Removes results and block arguments from their owners, rewriting each owner's list once.
    pub fn erase_values(&mut self, values: &[Value]) {
        let (mut ops, mut blocks) = (Vec::new(), Vec::new());
        for &value in values {
            match self.definition(value) {
                Definition::Result(op, _) => ops.push(op),
                Definition::Argument(block, _) => blocks.push(block),
                Definition::Constant(_) | Definition::Undefined => continue,
            }
            self.undefine(value);
        }
        ops.sort_unstable();
        ops.dedup();
        blocks.sort_unstable();
        blocks.dedup();
        let survivors = |body: &Self, values: &[Value]| -> Vec<Value> {
            values.iter().copied().filter(|&value| body.definition(value) != Definition::Undefined).collect()
        };
        for op in ops {
            self.set_results(op, &survivors(self, self.results(op)));
        }
        for block in blocks {
            self.set_arguments(block, &survivors(self, self.arguments(block)));
        }
    }

    /// Changes the properties.
    pub fn set_properties(&mut self, op: Op, properties: Dictionary) {
        if self.properties(op) != properties {
            self.annotate(op);
            self.op_mut(op).properties = properties.id();
        }
    }

    /// Changes the other attributes.
    pub fn set_attributes(&mut self, op: Op, attributes: Dictionary) {
        if self.attributes(op) != attributes {
            self.annotate(op);
            self.op_mut(op).attributes = attributes.id();
        }
    }

    /// Changes where the operation came from.
    pub fn set_origin(&mut self, op: Op, origin: Origin) {
        if self.origin(op) != origin {
            let record = self.op_mut(op);
            (record.position, record.location) =
                (origin.position.unwrap_or(abi::NONE), Attr::to_raw(origin.location));
        }
    }

    /// Changes the type of a result or a block argument.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        if self.type_of(value) != ty {
            self.touch_all();
            self.value_mut(value).type_id = ty.id();
        }
    }

    /// Marks an operation as the declaration of a function, and erases its regions.
    pub(crate) fn mark_outlined(&mut self, op: Op) {
        for region in self.regions(op).to_vec() {
            while let Some(block) = self.entry(region) {
                self.erase_block(block);
            }
            self.region_mut(region).op = abi::NONE;
        }
        self.set_part(op, Part::Regions, &[]);
        self.op_mut(op).flags |= abi::OP_OUTLINED;
    }
}
