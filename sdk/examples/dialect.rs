//! A plugin that brings its own dialect. Whoever loads it can read `bits.*` operations in custom syntax, and
//! every other pass knows what they do.

use dynpass_sdk::{Function, Pass, pass, plugin};

plugin!("bits", dialects = [include_str!("bits.toml")]);

/// Removes a reversal of a reversal.
#[pass]
struct CancelReversals;

impl Pass for CancelReversals {
    fn run(&self, function: &mut Function) {
        function.rewrite(|function, op| {
            let reversed = |op| function.is(op, "bits.reverse").then(|| function.operands(op)[0]);
            let original = reversed(op).and_then(|once| reversed(function.defining_op(once)?));
            original.map(|original| function.replace_op(op, &[original])).is_some()
        });
    }
}
