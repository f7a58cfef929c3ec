//! Rewriting to a fixpoint.

use crate::{Function, Op};

/// How many rewrites each of the original operations may cause before the pattern counts as endless.
const REWRITES_PER_OP: usize = 100;

impl Function {
    /// Offers every operation to `pattern` until it changes nothing more, and returns the number of rewrites.
    ///
    /// The pattern returns whether it changed anything. It may make any edit; what it creates is offered to
    /// it too. To apply several patterns, join them with `||`. Panics if they never settle.
    #[track_caller]
    pub fn rewrite(&mut self, mut pattern: impl FnMut(&mut Function, Op) -> bool) -> usize {
        let (limit, mut rewrites) = (REWRITES_PER_OP * (self.op_bound() + 100), 0);
        loop {
            let (before, mut pending) = (rewrites, self.walk().collect::<Vec<Op>>());
            pending.reverse();
            while let Some(op) = pending.pop() {
                if self.is_erased(op) {
                    continue;
                }
                let first_new = self.op_bound();
                let producers: smallvec::SmallVec<[Op; 4]> =
                    self.operands(op).iter().filter_map(|&operand| self.defining_op(operand)).collect();
                if pattern(self, op) {
                    rewrites += 1;
                    assert!(
                        rewrites < limit,
                        "the patterns never settle: they still rewrite '{}'",
                        self.name(op)
                    );
                    // Users mostly come later in this round. Producers may have lost a use, and have had their turn.
                    pending.extend(
                        producers
                            .into_iter()
                            .chain([op])
                            .chain((first_new..self.op_bound()).rev().map(Op::from_index)),
                    );
                }
            }
            if rewrites == before {
                return rewrites;
            }
        }
    }
}
