//! Finding the members of an operation's groups.

use std::ops::Range;

use crate::{Arity, Body, Group, Key, Name, Op, Region, Traits, Value, name};

/// Cuts `range` into the part at `index` of consecutive parts of these sizes. Wrong sizes give a short part.
fn part(range: Range<usize>, sizes: impl Iterator<Item = i64>, index: usize) -> Range<usize> {
    let mut found = range.start..range.start;
    for size in sizes.chain(std::iter::repeat(0)).take(index + 1) {
        found = found.end..found.end.saturating_add(size.max(0) as usize).min(range.end);
    }
    found
}

/// The members of group `index`, when the groups that are not of size one share the rest equally.
#[inline]
fn shared(groups: impl ExactSizeIterator<Item = Group> + Clone, total: usize, index: usize) -> Range<usize> {
    let fixed = groups.clone().filter(|group| group.arity == Arity::One).count();
    if fixed == groups.len() && index < fixed.min(total) {
        return index..index + 1;
    }
    let share = total.saturating_sub(fixed).checked_div(groups.len() - fixed).unwrap_or(0);
    part(0..total, groups.map(|group| if group.arity == Arity::One { 1 } else { share as i64 }), index)
}

impl Body {
    fn segment(&self, op: Op, sizes: Name, range: Range<usize>, index: usize) -> Range<usize> {
        part(
            range,
            self.attr(op, sizes).and_then(|sizes| sizes.as_integer_array()).into_iter().flatten(),
            index,
        )
    }

    /// The indices of the operands in the group at `index`.
    pub fn operand_range(&self, op: Op, index: usize) -> Range<usize> {
        let total = self.operands(op).len();
        if self.has(op, Traits::OPERAND_SEGMENTS) {
            self.segment(op, name!("operandSegmentSizes"), 0..total, index)
        } else {
            shared(self.description(op).operands(), total, index)
        }
    }

    /// The indices of the results in the group at `index`.
    pub fn result_range(&self, op: Op, index: usize) -> Range<usize> {
        let total = self.results(op).len();
        if self.has(op, Traits::RESULT_SEGMENTS) {
            self.segment(op, name!("resultSegmentSizes"), 0..total, index)
        } else {
            shared(self.description(op).results(), total, index)
        }
    }

    /// The indices of the successors in the group at `index`.
    pub fn successor_range(&self, op: Op, index: usize) -> Range<usize> {
        shared(self.description(op).successors(), self.successors(op).len(), index)
    }

    /// The regions in the group at `index`.
    pub fn region_group(&self, op: Op, index: usize) -> &[Region] {
        let regions = self.regions(op);
        &regions[shared(self.description(op).regions(), regions.len(), index)]
    }

    /// The operands in the group of this name; none if the operation has no such group.
    pub fn operand_group(&self, op: Op, name: impl Key) -> &[Value] {
        self.description(op)
            .operand_index(name)
            .map_or(&[], |index| &self.operands(op)[self.operand_range(op, index)])
    }

    /// The indices of the operands in each list of the group at `index`. A group that is not nested is one list.
    pub fn operand_lists(&self, op: Op, index: usize) -> Vec<Range<usize>> {
        let range = self.operand_range(op, index);
        let Some(Group { arity: Arity::Nested(sizes), .. }) = self.description(op).operands().nth(index)
        else {
            return vec![range];
        };
        let sizes = self.attr(op, sizes).and_then(|sizes| sizes.as_integer_array()).into_iter().flatten();
        let mut start = range.start;
        let lists = sizes.map(|size| {
            let list = part(start..range.end, std::iter::once(size), 0);
            start = list.end;
            list
        });
        lists.collect()
    }
}
